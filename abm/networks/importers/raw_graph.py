"""A network as a file lists it, before a scenario says what its arcs and attributes mean."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa

from abm.errors import InputError, suggest_names
from abm.networks.graph import IndexArray
lazy from abm.io.tables import Cells
lazy from abm.io.tables.table import normalise_name

type Column = list[str | None]

INTEGER = re.compile(r"(-?[0-9]+)(?:\.0*|,00?)")
EXPONENT = re.compile(r"[0-9](?:[.,]([0-9]+))?[eE]\+([0-9]{1,2})")
# R writes 100000 as 1e+05. From here on, a spreadsheet's short form has lost digits.
MIN_ROUNDED_EXPONENT = 11


@dataclass(frozen=True)
class RawGraph:
    """Attributes are text as written, by lower-case name, with None where a node or an edge has none."""

    ids: NDArray[Any]
    node_attributes: Mapping[str, Column | Cells]
    sources: IndexArray
    """Each edge's first endpoint, as an index into `ids`."""
    targets: IndexArray
    edge_attributes: Mapping[str, Column | Cells]
    directed: bool
    undirected_edges: NDArray[np.bool_] | None = None
    """In a directed graph, a mask of the edges that stand for an arc each way."""
    lists_nodes: bool = True
    """False for an edge list, which cannot show an isolate."""
    source: str = "the network"
    """The file, for messages."""
    nodes_source: str | None = None
    """The table of nodes that has been joined to it."""
    notes: tuple[str, ...] = ()
    """Sentences for the load report, about input that was skipped or unused."""

    def get_node_column(self, name: str, key: str) -> Cells:
        """`key` is the setting that names it."""
        attributes = self.node_attributes
        if name.lower() == "id" and "id" not in attributes:
            attributes = {"id": list(map(str, self.ids))}
        return self._get_column("node", attributes, name, key)

    def get_edge_column(self, name: str, key: str) -> Cells:
        return self._get_column("edge", self.edge_attributes, name, key)

    def _get_column(self, kind: str, columns: Mapping[str, Any], name: str, key: str) -> Cells:
        column = columns.get(name.lower(), columns.get(normalise_name(name)))
        if column is None:
            where = self.nodes_source if kind == "node" and self.nodes_source else self.source
            hint = (
                suggest_names(name, columns) if columns or kind == "edge" else "Give a table of nodes as network.nodes."
            )
            raise InputError(f"{key} = {name!r}: no {kind} in {where} has it. {hint}")
        if isinstance(column, Cells):
            return column
        text = pa.chunked_array([[(value or "").strip() for value in column]], pa.string())
        return Cells(name, text, lambda row: f"{self.source}, id {self.ids[row]}" if kind == "node" else self.source)


def canonicalise_value(value: object) -> str:
    """One spelling for 1, 1.0, 1e+00 and " 1", and for é as one code point or two, so that equal values match."""
    text = unicodedata.normalize("NFC", str(value).strip())
    if integer := INTEGER.fullmatch(text):
        return integer[1]
    if short := EXPONENT.fullmatch(text):
        number, exponent = Decimal(text.replace(",", ".")), int(short[2])
        exact = exponent < MIN_ROUNDED_EXPONENT or exponent <= min(len(short[1] or ""), 14)
        return str(int(number)) if exact and number == int(number) else text
    return text
