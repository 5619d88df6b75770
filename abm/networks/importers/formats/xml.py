"""Reading GraphML and GEXF 1.1 to 1.3, distinguished by their root element.

NetworkX's readers are not used: they refuse a mix of directed and undirected edges, apply no defaults, merge repeats
that share an id, invent a node for a mistyped endpoint, and hold the whole document as a tree.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partialmethod
from pathlib import Path
from typing import ClassVar
from xml.parsers import expat

from abm.errors import InputError, join_items
from abm.io.files import read_data
from abm.networks.importers.formats.builder import MAX_FILE_BYTES, GraphBuilder, build_line_error
from abm.networks.importers.raw_graph import RawGraph

type Attributes = dict[str, str]


@dataclass(slots=True)
class Element:
    """A node or an edge that is not yet closed."""

    kind: str
    attributes: Attributes
    values: dict[str, str]
    line: int


class XmlHandler:
    """Handles a parser's events by calling `start_TAG` and `end_TAG` for each element that has them."""

    DIRECTIONS: ClassVar[Mapping[str, bool]]
    EDGE_DIRECTION: ClassVar[str]
    INLINE_VALUES: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """The XML attributes of a node or an edge that are data."""

    def __init__(self, path: Path, parser: expat.XMLParserType, prefix: str) -> None:
        self.parser, self.builder = parser, GraphBuilder(path)
        self.open: list[Element] = []
        self.directed: list[bool | None] = []
        """The default direction of each graph that is open, after that of the outermost. None for `mixed`."""
        self.names: dict[tuple[str, str], str] = {}
        """An attribute's name, by whether it is of a node or an edge, and by its id."""
        self.declaring: list[tuple[str, str]] = []
        self._text: list[str] = []
        self._starts: dict[str, Callable[[Attributes], None]] = self._collect_handlers("start_", prefix)
        self._ends: dict[str, Callable[[], None]] = self._collect_handlers("end_", prefix)
        parser.StartElementHandler, parser.EndElementHandler = self._handle_start, self._handle_end

    def _collect_handlers(self, stem: str, prefix: str) -> dict[str, Callable[..., None]]:
        return {prefix + name.removeprefix(stem): getattr(self, name) for name in dir(self) if name.startswith(stem)}

    def _handle_start(self, tag: str, attributes: Attributes) -> None:
        if handler := self._starts.get(tag):
            handler(attributes)

    def _handle_end(self, tag: str) -> None:
        if handler := self._ends.get(tag):
            handler()

    def build_error(self, problem: str) -> InputError:
        return self.builder.build_error(self.parser.CurrentLineNumber, problem)

    def begin_capture(self) -> None:
        self._text = []
        self.parser.CharacterDataHandler = self._text.append

    def finish_capture(self) -> str | None:
        self.parser.CharacterDataHandler = None
        text, self._text = "".join(self._text), []
        return text if text.strip() else None

    def parse_direction(self, text: str) -> bool:
        directed = self.DIRECTIONS.get(text.strip().lower())
        if directed is None:
            raise self.build_error(f"{text[:40]!r} is not a direction. Allowed: {join_items(self.DIRECTIONS)}.")
        return directed

    def enter_graph(self, direction: str) -> None:
        if len(self.directed) == 1:
            raise self.build_error("a second graph starts here. Keep one graph in a file.")
        default = None if direction.strip().lower() == "mixed" else self.parse_direction(direction)
        self.directed += [default] * (1 if self.directed else 2)

    def end_graph(self) -> None:
        self.directed.pop()

    def declare_attribute(self, kinds: list[str], key: str, name: str) -> None:
        self.declaring = [(kind, name) for kind in kinds if kind in ("node", "edge")]
        self.names.update({(kind, key): name for kind in kinds})

    def get_attribute_name(self, key: str) -> str:
        """An attribute that was never declared is named by its id."""
        return self.names.get((self.open[-1].kind, key), key)

    def start_default(self, _attributes: Attributes) -> None:
        self.begin_capture()

    def end_default(self) -> None:
        if text := self.finish_capture():
            for kind, name in self.declaring:
                (self.builder.nodes if kind == "node" else self.builder.edges).defaults[name] = text

    def open_element(self, kind: str, attributes: Attributes) -> None:
        if len(self.directed) < 2:
            raise self.build_error(f"this {kind} is outside any <graph>.")
        values = {name: attributes[name] for name in self.INLINE_VALUES.get(kind, ()) if name in attributes}
        self.open.append(Element(kind, attributes, values, self.parser.CurrentLineNumber))

    start_node, start_edge = partialmethod(open_element, "node"), partialmethod(open_element, "edge")

    def end_node(self) -> None:
        node = self.open.pop()
        if "yfiles.foldertype" not in node.attributes:  # yEd's box around some nodes is not an agent
            self.builder.add_node(node.attributes.get("id"), node.values, node.line)

    def end_edge(self) -> None:
        edge = self.open.pop()
        own = edge.attributes.get(self.EDGE_DIRECTION)
        directed = self.parse_direction(own) if own else self.directed[-1]
        if directed is None:
            raise self.build_error(
                f"the graph's default direction is 'mixed', so this edge needs `{self.EDGE_DIRECTION}`."
            )
        self.builder.add_edge(
            edge.attributes.get("source"), edge.attributes.get("target"), directed, edge.values, edge.line
        )


class GraphMlHandler(XmlHandler):
    DIRECTIONS = {"directed": True, "undirected": False, "true": True, "false": False, "1": True, "0": False}
    EDGE_DIRECTION = "directed"

    def __init__(self, path: Path, parser: expat.XMLParserType, prefix: str) -> None:
        super().__init__(path, parser, prefix)
        self._key: str | None = None
        """The key of the open <data>, if it belongs to a node or an edge."""
        self._port_depth = 0
        self._graphics_keys: set[str] = set()
        self._starts["y:NodeLabel"], self._ends["y:NodeLabel"] = (
            lambda _: self.begin_capture(),
            self._end_graphics_label,
        )

    def start_key(self, attributes: Attributes) -> None:
        key, kind = attributes.get("id", ""), attributes.get("for", "all")
        if "yfiles.type" in attributes:
            self._graphics_keys.add(key)
        self.declare_attribute(["node", "edge"] if kind == "all" else [kind], key, attributes.get("attr.name", key))

    def start_graph(self, attributes: Attributes) -> None:
        # The format demands an edgedefault. Without one, arcs are the safe default: a run then asks what they mean.
        self.enter_graph(attributes.get("edgedefault", "directed"))

    def start_hyperedge(self, _attributes: Attributes) -> None:
        raise self.build_error("a hyperedge cannot be read, since a tie joins two agents. List its pairs as edges.")

    def start_port(self, _attributes: Attributes) -> None:
        self._port_depth += 1

    def end_port(self) -> None:
        self._port_depth -= 1

    def start_data(self, attributes: Attributes) -> None:
        key = attributes.get("key", "")
        # The data of a port or a graph inside a node is not the node's.
        is_nested = self._port_depth or len(self.open) < len(self.directed) - 1
        if self.open and not is_nested and key not in self._graphics_keys:
            self._key = key
            self.begin_capture()

    def end_data(self) -> None:
        if self._key is not None:  # an explicitly empty value overrides the default
            self.open[-1].values[self.get_attribute_name(self._key)] = self.finish_capture() or ""
        self._key = None

    def _end_graphics_label(self) -> None:
        """yEd stores a label inside the node's graphics."""
        if (text := self.finish_capture()) and self.open and not self.open[-1].values.get("label"):
            self.open[-1].values["label"] = text.strip()


# Not a number, so that it is refused as a weight or a trait, and does no harm where the attribute is not used.
DYNAMIC_VALUE = "(changes over time)"


class GexfHandler(XmlHandler):
    DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}
    EDGE_DIRECTION = "type"
    INLINE_VALUES = {"node": ("label",), "edge": ("weight", "label", "kind")}
    _declared_kind = "node"

    def start_graph(self, attributes: Attributes) -> None:
        self.enter_graph(attributes.get("defaultedgetype", "undirected"))

    def start_attributes(self, attributes: Attributes) -> None:
        self._declared_kind = attributes.get("class", "node")

    def start_attribute(self, attributes: Attributes) -> None:
        key = attributes.get("id", "")
        # Gephi declares a weight that changes over time with this id and the title "Weight".
        self.declare_attribute([self._declared_kind], key, key if key == "weight" else attributes.get("title", key))

    def start_attvalue(self, attributes: Attributes) -> None:
        if not self.open or "value" not in attributes:
            return
        element, value = self.open[-1], attributes["value"]
        name = self.get_attribute_name(attributes.get("for") or attributes.get("id", ""))
        if not value:
            element.values.setdefault(name, "")  # an explicitly empty value overrides the default
        else:
            # The element's own attributes remember its first value, under a name that XML cannot have.
            first = element.attributes.setdefault(f"first {name}", value)
            if element.values.get(name) != DYNAMIC_VALUE:
                element.values[name] = value if value == first else DYNAMIC_VALUE


HANDLERS: dict[str, type[XmlHandler]] = {"graphml": GraphMlHandler, "gexf": GexfHandler}


def read_xml(path: Path) -> RawGraph:
    content = read_data(path, MAX_FILE_BYTES, "xml")
    parser = expat.ParserCreate()
    parser.buffer_text = True
    handler: XmlHandler | None = None
    comment_line_counts: list[int] = []

    def build_error(problem: str) -> InputError:
        return build_line_error(path, parser.CurrentLineNumber, problem)

    def select_handler(tag: str, _attributes: Attributes) -> None:
        nonlocal handler
        name = tag.rpartition(":")[2]
        if name not in HANDLERS:
            raise build_error(f"expected <graphml> or <gexf>, but found <{tag[:40]}>.")
        handler = HANDLERS[name](path, parser, prefix=tag.removesuffix(name))

    # Expat fetches nothing unless it is given a handler that does. Only a DOCTYPE's own declarations can expand.
    def check_doctype(_name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
        if has_declarations:
            raise build_error("a DOCTYPE with declarations of its own is not read. Save the file without it.")

    def reject_unknown_entity(name: str, _is_parameter: bool) -> None:
        raise build_error(f"&{name[:40]}; is not defined. Write the character itself.")

    parser.StartElementHandler = select_handler
    parser.StartDoctypeDeclHandler = check_doctype
    parser.SkippedEntityHandler = reject_unknown_entity
    parser.CommentHandler = lambda text: comment_line_counts.append(text.count("\n") + 1)
    problem = "this is not the XML of a GraphML or GEXF file ({})."
    try:
        parser.Parse(content, False)
        problem = "the file ends before its XML is complete. Is it empty, or cut short?"
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise build_line_error(path, error.lineno, problem.format(expat.ErrorString(error.code))) from None
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise build_line_error(path, 1, f"its encoding cannot be read ({error}). Save the file as UTF-8.") from None
    if handler is None or not handler.builder.node_indices:
        raise InputError(f"{path} holds no graph with nodes.")
    return handler.builder.build_graph(handler.directed[0] is not False, sum(comment_line_counts))
