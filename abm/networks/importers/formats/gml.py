"""Reading GML.

NetworkX's reader is not used: it refuses repeated edges and text that is not ASCII, and it reads the
weight `1e-05` as 1.
"""

import html
import re
from pathlib import Path

from abm.errors import InputError
from abm.io.files import decode_text, read_data
from abm.networks.importers.formats.builder import MAX_FILE_BYTES, GraphBuilder
from abm.networks.importers.raw_graph import RawGraph, canonicalise_value

SPACE = r"(?:\s++|\#[^\n]*+)*+"
# GML has no escapes, yet some programs write \" for a quote. It ends the text only where the line or list ends too.
TEXT = r"""(?: [^"\\]++ | \\" (?! [ \t]*+ (?: [\n\]] | \Z ) ) | \\ )*+"""
ENTRY = re.compile(
    rf"""{SPACE} (?:
        (?P<key> [^\W\d][^\s\[\]"]*+ ) {SPACE} (?: (?P<open> \[ ) | "(?P<text> {TEXT} )" | (?P<bare> [^\s\[\]"]++ ) )
        | (?P<close> \] ) | (?P<end> \Z ) | (?P<invalid> \S++ )
    )""",
    re.VERBOSE,
)
TEXT_OR_COMMENT = re.compile(rf'"{TEXT}" | (?P<comment_line> ^[ \t]*+ \#.* ) | \#.*', re.VERBOSE | re.MULTILINE)
# Only complete entities: html.unescape alone would also turn the "&reg" of "a&region=1" into a character.
ENTITY = re.compile(r"&#?\w{1,32};")
# NetworkX writes a NumPy 2 number as NP.FLOAT64(0.5).
NUMPY_NUMBER = re.compile(r"NP\.\w+\((.*)\)")
FLAGS = {"0": False, "false": False, "1": True, "true": True}


class _GmlParser:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, decode_text(read_data(path, MAX_FILE_BYTES, "gml"), path)
        self.builder = GraphBuilder(path, canonicalise_value)
        self.directed: bool | None = None
        self.default_direction_edges: list[int] = []
        self._offset, self._line = 0, 1

    def get_line_number(self, offset: int) -> int:
        """Offsets must come in order, so that each line is counted once."""
        self._line += self.text.count("\n", self._offset, offset)
        self._offset = offset
        return self._line

    def parse_file(self) -> None:
        attributes: dict[str, str] = {}
        enclosing: list[tuple[str, int, dict[str, str]]] = []
        for entry in ENTRY.finditer(self.text):
            kind = entry.lastgroup
            if kind == "bare":
                wrapped = NUMPY_NUMBER.match(entry[kind])
                attributes[entry["key"].lower()] = wrapped[1] if wrapped else entry[kind]
            elif kind == "text":
                attributes[entry["key"].lower()] = unescape_entities(entry[kind].replace('\\"', '"'))
            elif kind == "open":
                name, line = entry["key"].lower(), self.get_line_number(entry.start("key"))
                if name == "graph" and not enclosing and self.directed is not None:
                    raise self.builder.build_error(line, "a second graph starts here. Keep one graph in a file.")
                enclosing.append((name, line, attributes))
                attributes = {}
            elif kind == "close" and enclosing:
                name, line, outer = enclosing.pop()
                if len(enclosing) == 1 and enclosing[0][0] == "graph":
                    self.add_element(name, attributes, line)
                elif not enclosing and name == "graph":
                    self.directed = self.parse_flag(attributes.get("directed", "0"), line)
                attributes = outer
            elif kind != "end":
                problem = f"expected a GML key and its value, but found {entry[kind or 0][:40]!r}."
                raise self.builder.build_error(self.get_line_number(entry.end()), problem)
        if enclosing:
            name, line, _ = enclosing[-1]
            raise self.builder.build_error(line, f"the file ends before this `{name} [` is closed. Is it cut short?")

    def add_element(self, name: str, attributes: dict[str, str], line: int) -> None:
        if name == "node" and attributes.get("isgroup") != "1":  # yEd's box around some nodes is not an agent
            self.builder.add_node(attributes.pop("id", None), attributes, line)
        elif name == "edge":
            # Gephi gives each edge a direction. The graph's own may come after its edges.
            flag = attributes.pop("directed", None)
            if flag is None:
                self.default_direction_edges.append(len(self.builder.directed_flags))
            source, target = attributes.pop("source", None), attributes.pop("target", None)
            self.builder.add_edge(source, target, flag is not None and self.parse_flag(flag, line), attributes, line)

    def parse_flag(self, text: str, line: int) -> bool:
        flag = FLAGS.get(canonicalise_value(text).lower())
        if flag is None:
            raise self.builder.build_error(line, f"`directed` is {text[:40]!r}. It must be 0 or 1.")
        return flag


def unescape_entities(text: str) -> str:
    return ENTITY.sub(lambda name: html.unescape(name[0]), text)


def read_gml(path: Path) -> RawGraph:
    parser = _GmlParser(path)
    parser.parse_file()
    if parser.directed is None or not parser.builder.node_indices:
        raise InputError(f"{path} holds no GML graph with nodes: expected `graph [ node [ id 1 ] ... ]`.")
    for edge in parser.default_direction_edges:
        parser.builder.directed_flags[edge] = parser.directed
    matches = TEXT_OR_COMMENT.finditer(parser.text) if "#" in parser.text else ()
    return parser.builder.build_graph(parser.directed, sum(match.lastgroup is not None for match in matches))
