"""Writing GEXF and GraphML a line at a time. NetworkX's writers would hold a graph and a whole XML tree in memory."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import escape

from numpy.typing import NDArray

from abm.errors import InputError
from abm.networks.graph import IndexArray

type Value = bool | int | float | str

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# Both formats have these names for types.
TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# An XML reader would turn bare tabs and line ends into spaces.
ESCAPES = {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
CHUNK_SIZE = 65_536


@dataclass(frozen=True)
class TypedGraph:
    description: str
    ids: list[Value]
    attributes: Mapping[str, list[Value | None]]
    """Each has values of one type, and None where a node has none."""
    sources: IndexArray
    targets: IndexArray
    weights: NDArray[Any] | None
    directed: bool

    def infer_types(self) -> dict[str, str]:
        return {
            name: next((TYPES[type(value)] for value in values if value is not None), "string")
            for name, values in self.attributes.items()
        }

    def iter_nodes(self) -> Iterator[dict[str, Value]]:
        for index in range(len(self.ids)):
            yield {name: value for name, values in self.attributes.items() if (value := values[index]) is not None}

    def iter_edges(self) -> Iterator[tuple[int, int, float | None]]:
        for start in range(0, len(self.sources), CHUNK_SIZE):
            part = slice(start, start + CHUNK_SIZE)
            sources, targets = self.sources[part].tolist(), self.targets[part].tolist()
            weights = [None] * len(sources) if self.weights is None else self.weights[part].tolist()
            yield from zip(sources, targets, weights, strict=True)


def _to_xml(value: Value) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if found := NOT_IN_XML.search(value):
        raise InputError(f"{value[:80]!r} has the character {found[0]!r}, which XML cannot hold. Remove it.")
    return escape(value, ESCAPES)


def iter_gexf_lines(graph: TypedGraph) -> Iterator[str]:
    """Version 1.2, under the name that both Gephi and NetworkX know."""
    ids = list(map(_to_xml, graph.ids))
    keys = {name: _to_xml(name) for name in graph.attributes if name != "label"}
    types = graph.infer_types()
    yield DECLARATION
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield f"<meta><creator>abm</creator><description>{_to_xml(graph.description)}</description></meta>\n"
    yield f'<graph mode="static" defaultedgetype="{"directed" if graph.directed else "undirected"}">\n'
    yield '<attributes class="node" mode="static">\n'
    for name, key in keys.items():
        yield f'  <attribute id="{key}" title="{key}" type="{types[name]}"/>\n'
    yield "</attributes>\n<nodes>\n"
    for node, values in zip(ids, graph.iter_nodes(), strict=True):
        label = _to_xml(values.pop("label")) if "label" in values else node
        inner = "".join(f'<attvalue for="{keys[name]}" value="{_to_xml(value)}"/>' for name, value in values.items())
        yield f'  <node id="{node}" label="{label}"><attvalues>{inner}</attvalues></node>\n'
    yield "</nodes>\n<edges>\n"
    for number, (source, target, weight) in enumerate(graph.iter_edges()):
        weight_attribute = "" if weight is None else f' weight="{weight}"'
        yield f'  <edge id="{number}" source="{ids[source]}" target="{ids[target]}"{weight_attribute}/>\n'
    yield "</edges>\n</graph>\n</gexf>\n"


def iter_graphml_lines(graph: TypedGraph) -> Iterator[str]:
    ids = list(map(_to_xml, graph.ids))
    keys = {name: _to_xml(name) for name in graph.attributes}
    yield DECLARATION
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for name, kind in graph.infer_types().items():
        yield f'<key id="{keys[name]}" for="node" attr.name="{keys[name]}" attr.type="{kind}"/>\n'
    if graph.weights is not None:
        yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n'
    yield f'<graph edgedefault="{"directed" if graph.directed else "undirected"}">\n'
    yield f"  <desc>{_to_xml(graph.description)}</desc>\n"
    for node, values in zip(ids, graph.iter_nodes(), strict=True):
        inner = "".join(f'<data key="{keys[name]}">{_to_xml(value)}</data>' for name, value in values.items())
        yield f'  <node id="{node}">{inner}</node>\n'
    for source, target, weight in graph.iter_edges():
        ending = "/>" if weight is None else f'><data key="weight">{weight}</data></edge>'
        yield f'  <edge source="{ids[source]}" target="{ids[target]}"{ending}\n'
    yield "</graph>\n</graphml>\n"


WRITERS: dict[str, Callable[[TypedGraph], Iterator[str]]] = {".gexf": iter_gexf_lines, ".graphml": iter_graphml_lines}
