"""Reading Pajek's networks (.net) and projects (.paj).

NetworkX's reader is not used: it takes comments for nodes, merges nodes that share a label, and reads neither lists of
neighbours nor partitions.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np

from abm.errors import InputError, ScenarioWarning
from abm.networks.importers.formats.builder import AttributeTable, make_unique_name, parse_ids
from abm.networks.importers.formats.gml import unescape_entities
from abm.networks.importers.formats.lines import LineParser
from abm.networks.importers.raw_graph import Column, RawGraph

HEADING = re.compile(r"\*\s*([a-zA-Z]*)\s*(.*)")
WORD = re.compile(r'"([^"]*)"|(\S+)')
RELATION = re.compile(r":\s*(\d+)")
SHAPES = {"ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman"}
TIE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
VALUE_SECTIONS = ("partition", "vector")
UNUSED_SECTIONS = ("permutation", "cluster", "hierarchy")
# Drawing parameters of a line, which can be in the weight's column.
STYLE_PARAMETERS = {"w", "c", "p", "s", "a", "ap", "l", "lp", "lr", "lphi", "lc", "la", "fos", "font"}
STYLE_PARAMETERS |= {"h1", "h2", "a1", "a2", "k1", "k2"}
TAIL_LENGTH = 2000


class _PajekParser(LineParser):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "pajek")
        self.nodes, self.size = AttributeTable(path), 0
        self.first_mode = 0
        """In a two-mode network, the number of vertices of the first mode."""
        self.values: dict[str, Column] = {}
        self.relations: set[str] = set()
        self.ends_in_ties = False
        self.heading: str | None = None

    def iter_body(self) -> Iterator[str]:
        """The lines up to the next heading."""
        self.heading = None
        for line in self:
            if line[0] == "*":
                self.heading = line
                return
            yield line

    def skip_body(self, reason: str) -> None:
        line_count = sum(1 for _ in self.iter_body())
        self.skipped[reason] += line_count

    def parse_file(self) -> None:
        owner, title = "network", ""
        self.skip_body("title")
        while self.heading is not None:
            match = HEADING.match(self.heading)
            section, rest = (match[1].lower(), match[2]) if match else ("", "")
            self.ends_in_ties = section in TIE_SECTIONS and section != "matrix"
            if section in UNUSED_SECTIONS or (section == "vertices" and owner in UNUSED_SECTIONS):
                owner = section if section in UNUSED_SECTIONS else owner
                self.skip_body("unused section")
            elif section in ("network", *VALUE_SECTIONS):
                owner, title = section, rest
                for line in self.iter_body():
                    raise self.build_error(f"expected `*Vertices` and their number, but found {line[:40]!r}.")
                if self.heading is None:
                    raise self.build_error("the file ends before this heading's `*Vertices`. Is it cut short?")
            elif section == "vertices" and owner == "network":
                self.read_vertices(rest.split() or [""])
            elif section == "vertices" and owner in VALUE_SECTIONS:
                self.read_values(title.strip('"') or owner, self.parse_count((rest.split() or [""])[0], "nodes"))
            elif section in TIE_SECTIONS:
                self.read_ties(section, rest)
            else:
                expected = "a Pajek heading such as *Vertices, *Arcs or *Edges"
                raise self.build_error(f"expected {expected}, but found {self.heading[:40]!r}.")

    def read_vertices(self, counts: list[str]) -> None:
        if self.size:
            raise self.build_error("a second network starts here. Keep one network in a file.")
        self.size = size = self.parse_size(counts[0])
        self.first_mode = self.parse_node_index(counts[1], size) + 1 if counts[1:] and counts[1].isdecimal() else 0
        seen = set()
        for line in self.iter_body():
            number, *words = (quoted or bare for quoted, bare in WORD.findall(line))
            index = self.parse_node_index(number, size)
            if index in seen:
                raise self.build_error(f"vertex {number} is listed twice. Is *Arcs or *Edges missing above?")
            seen.add(index)
            if words and words[0]:
                self.nodes.add_row(index, _parse_parameters(words[1:]) | {"label": unescape_entities(words[0])})

    def read_values(self, title: str, expected_count: int) -> None:
        column: Column = [value for line in self.iter_body() for value in line.split()]
        if len(column) != expected_count:
            raise self.build_error(f"{title[:40]!r} has {len(column):,} values for its {expected_count:,} vertices.")
        self.values[make_unique_name(re.sub(r"\.(clu|vec)\b.*", "", title.lower()), self.values)] = column

    def read_ties(self, section: str, rest: str) -> None:
        if not self.size:
            raise self.build_error("`*Vertices` and their number must come before the ties.")
        self.relations.update(RELATION.findall(rest.partition('"')[0]))
        if len(self.relations) > 1:
            raise self.build_error("a second relation starts here. Keep only the one along which opinions travel.")
        directed = section.startswith("arcs")
        if section == "matrix":
            self.read_matrix()
        elif section.endswith("list"):
            for line in self.iter_body():
                source, *targets = (self.parse_node_index(field, self.size) for field in line.split())
                for target in targets:
                    self.add_edge(source, target, None, directed)
        else:
            for line in self.iter_body():
                fields = line.split(None, 3)
                if len(fields) < 2:
                    raise self.build_error(f"expected the numbers of two vertices, but found {line[:40]!r}.")
                weighted = len(fields) > 2 and fields[2][0] not in "[%" and fields[2].lower() not in STYLE_PARAMETERS
                self.add_entry(fields, self.size, weighted, directed)

    def read_matrix(self) -> None:
        """A matrix that is symmetric, or that joins two modes, is undirected."""
        height, width = self.first_mode or self.size, self.size - self.first_mode
        cells: dict[tuple[int, int], str] = {}
        count = 0
        for line in self.iter_body():
            for text in line.split():
                if self.parse_number(text) and width:
                    cells[count // width, self.first_mode + count % width] = text
                count += 1
        if count != height * width:
            raise self.build_error(f"the matrix ends after {count:,} values, but must be {height:,} by {width:,}.")
        directed = not self.first_mode and any(
            float(cells.get((column, row), 0)) != float(text) for (row, column), text in cells.items()
        )
        for (row, column), text in cells.items():
            if directed or row <= column:
                self.add_edge(row, column, text, directed)

    def check_end(self) -> None:
        """Pajek states no number of ties, so only a last line without a line break can reveal truncation."""
        *above, last = (line.split() for line in self.text[-TAIL_LENGTH:].split("\n"))
        if not last or not last[0].isdecimal() or not self.ends_in_ties:
            return
        widths = [len(line) for line in takewhile(lambda line: line and line[0].isdecimal(), reversed(above[1:]))]
        if len(widths) > 1 and len(set(widths)) == 1 and len(last) < widths[0]:
            raise self.build_error("the file ends inside this line. Is it cut short? If not, end it with a line break.")
        message = f"{self.path} has no line break at its end, so it may be cut short. If it is complete, add one."
        warnings.warn(message, ScenarioWarning, stacklevel=1)


def _parse_parameters(words: list[str]) -> dict[str, str]:
    """The names and values that follow the coordinates and the shape. NetworkX writes attributes there."""
    parameters = list(dropwhile(lambda word: not word[:1].isalpha() or word.lower() in SHAPES, words))
    return dict(zip(parameters[::2], parameters[1::2], strict=False))


def read_pajek(path: Path) -> RawGraph:
    """The ids are the labels if every vertex has its own, and otherwise the vertices' numbers."""
    parser = _PajekParser(path)
    parser.parse_file()
    if not parser.sources:
        expected = "`*Vertices`, and then ties below `*Arcs`, `*Edges` or `*Matrix`"
        raise InputError(f"{path} holds no Pajek network: expected {expected}. Is it empty, or cut short?")
    parser.check_end()
    nodes = parser.nodes.build_columns(parser.size)
    for name, column in parser.values.items():
        if len(column) == parser.size:  # a project may also hold the partitions of other networks
            nodes[make_unique_name(name, nodes)] = column
        else:
            parser.skipped["unused section"] += len(column)
    labels = dict.fromkeys(filter(None, nodes.get("label", ())))
    ids = parse_ids(labels) if len(labels) == parser.size else np.arange(1, parser.size + 1)
    return parser.build_graph(ids, nodes, directed_if_empty=False)
