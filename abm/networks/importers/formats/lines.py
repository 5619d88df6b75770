"""What Pajek and Matrix Market share: lines of numbers, with nodes counted from 1."""

from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError
from abm.io.files import decode_text, read_data
from abm.io.tables.table import describe_skipped_lines
from abm.networks.importers.formats.builder import MAX_FILE_BYTES, build_line_error, resolve_direction
from abm.networks.importers.raw_graph import Column, RawGraph
from abm.scenario.schema.fields import MAX_AGENTS

CHUNK_LENGTH = 1 << 20


class LineParser:
    """Iterates once over the lines that are neither empty nor comments, and collects the edges found in them."""

    def __init__(self, path: Path, file_kind: str) -> None:
        self.path, self.text, self.number = path, decode_text(read_data(path, MAX_FILE_BYTES, file_kind), path), 1
        self.skipped: Counter[str] = Counter()
        """The number of skipped lines, by reason."""
        self.sources, self.targets, self.directed_flags = array("i"), array("i"), bytearray()
        self.weights: Column = []
        self._remaining = self._iter_lines()

    def __iter__(self) -> Iterator[str]:
        return self._remaining

    def _iter_lines(self) -> Iterator[str]:
        start, line_number = 0, 0
        while start < len(self.text):
            end = self.text.find("\n", start + CHUNK_LENGTH)
            end = len(self.text) if end < 0 else end
            for line in self.text[start:end].split("\n"):
                line_number += 1
                if (line := line.strip()) and line[0] not in "%#":
                    self.number = line_number
                    yield line
                elif line:
                    self.skipped["comment"] += 1
            start = end + 1

    def build_error(self, problem: str) -> InputError:
        return build_line_error(self.path, self.number, problem)

    def parse_count(self, text: str, noun: str) -> int:
        if not (text.isdecimal() and len(text) < 19):
            raise self.build_error(f"expected the number of {noun}, but found {text[:40]!r}.")
        return int(text)

    def parse_size(self, text: str) -> int:
        size = self.parse_count(text, "nodes")
        if not 1 <= size <= MAX_AGENTS:
            raise self.build_error(f"the network has {size:,} nodes. It must have from 1 to {MAX_AGENTS:,}.")
        return size

    def parse_node_index(self, text: str, size: int) -> int:
        try:
            if 0 < (number := int(text)) <= size:
                return number - 1
        except ValueError:
            pass
        raise self.build_error(f"expected a node's number, from 1 to {size:,}, but found {text[:40]!r}.")

    def parse_number(self, text: str) -> float:
        try:
            return float(text)
        except ValueError:
            raise self.build_error(f"expected a number, as in 2.5, but found {text[:40]!r}.") from None

    def add_edge(self, source: int, target: int, weight: str | None, directed: bool) -> None:
        self.sources.append(source)
        self.targets.append(target)
        self.weights.append(weight)
        self.directed_flags.append(directed)

    def add_entry(self, fields: list[str], size: int, weighted: bool, directed: bool) -> None:
        """Add the edge of a line `source target [weight]`."""
        source, target = self.parse_node_index(fields[0], size), self.parse_node_index(fields[1], size)
        self.add_edge(source, target, fields[2] if weighted else None, directed)

    def build_graph(self, ids: NDArray[Any], nodes: dict[str, Column], directed_if_empty: bool) -> RawGraph:
        sources, targets = np.array(self.sources, dtype=np.int32), np.array(self.targets, dtype=np.int32)
        edges = {"weight": self.weights} if any(self.weights) else {}
        direction = resolve_direction(self.directed_flags, directed_if_empty)
        notes = describe_skipped_lines(self.path, self.skipped)
        return RawGraph(ids, nodes, sources, targets, edges, *direction, notes=notes)
