"""Collecting a graph file's nodes and edges into a `RawGraph`."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from abm.errors import InputError
from abm.io.tables.table import describe_skipped_lines
from abm.networks.importers.ids import infer_id_type
from abm.networks.importers.raw_graph import Column, RawGraph

MAX_FILE_BYTES = 2_000_000_000
MAX_VALUES = 200_000_000


def make_unique_name(name: str, existing: Collection[str]) -> str:
    if name not in existing:
        return name
    return next(other for number in count(2) if (other := f"{name}_{number}") not in existing)


class AttributeTable:
    """The attributes of nodes, or of edges. They are stored sparsely until `build_columns`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.defaults: dict[str, str] = {}
        self._sparse_columns: dict[str, tuple[array[int], list[str]]] = defaultdict(lambda: (array("i"), []))

    def add_row(self, row: int, attributes: Mapping[str, str]) -> None:
        for name, value in attributes.items():
            rows, values = self._sparse_columns[name]
            rows.append(row)
            values.append(value)

    def build_columns(self, length: int) -> dict[str, Column]:
        """By lower-case name. Of `weight` and `Weight`, the second becomes `weight_2`."""
        names = sorted({**self._sparse_columns, **self.defaults}, key=lambda name: name != name.lower())
        if len(names) * length > MAX_VALUES:
            raise InputError(
                f"{self.path} has {len(names):,} attributes for {length:,} nodes or edges; the limit is "
                f"{MAX_VALUES:,} values. Save it without the attributes that you do not need."
            )
        columns: dict[str, Column] = {}
        for name in names:
            column = [self.defaults.get(name)] * length
            for row, value in zip(*self._sparse_columns.pop(name, ((), ())), strict=True):
                column[row] = value
            columns[make_unique_name(name.lower(), columns)] = column
        return columns


def build_line_error(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}")


def parse_ids(names: Collection[str]) -> NDArray[Any]:
    return infer_id_type(pa.array(list(names), pa.string()))


def resolve_direction(directed_flags: bytearray, directed_if_empty: bool) -> tuple[bool, NDArray[np.bool_]]:
    """Whether the graph is directed, which it is if any edge is, and the mask of undirected edges."""
    undirected = ~np.array(directed_flags, dtype=bool)
    return not undirected.all() if len(undirected) else directed_if_empty, undirected


class GraphBuilder:
    """Collects nodes with ids and edges that refer to them, in any order. `line` is where each one starts."""

    def __init__(self, path: Path, normalise_id: Callable[[str], str] = str) -> None:
        self.path, self._normalise_id = path, normalise_id
        self.build_error = partial(build_line_error, path)
        self.nodes, self.edges = AttributeTable(path), AttributeTable(path)
        self.node_indices: dict[str, int] = {}
        self.directed_flags = bytearray()
        self._endpoints: dict[str, list[str | None]] = {"source": [], "target": []}
        self._edge_lines = array("q")

    def add_node(self, name: str | None, attributes: Mapping[str, str], line: int) -> None:
        if not name:
            raise self.build_error(line, "this node has no id.")
        index = len(self.node_indices)
        if self.node_indices.setdefault(self._normalise_id(name), index) != index:
            raise self.build_error(line, f"an earlier node has the id {_format_id(name)} too. Ids must differ.")
        self.nodes.add_row(index, attributes)

    def add_edge(
        self, source: str | None, target: str | None, directed: bool, attributes: Mapping[str, str], line: int
    ) -> None:
        self.edges.add_row(len(self.directed_flags), attributes)
        self._endpoints["source"].append(source)
        self._endpoints["target"].append(target)
        self.directed_flags.append(directed)
        self._edge_lines.append(line)

    def build_graph(self, directed_if_empty: bool, comment_line_count: int) -> RawGraph:
        sources, targets = (np.fromiter(self._iter_node_indices(end), np.int32) for end in self._endpoints)
        nodes, edges = self.nodes.build_columns(len(self.node_indices)), self.edges.build_columns(len(sources))
        direction = resolve_direction(self.directed_flags, directed_if_empty)
        notes = describe_skipped_lines(self.path, {"comment": comment_line_count})
        return RawGraph(parse_ids(self.node_indices), nodes, sources, targets, edges, *direction, notes=notes)

    def _iter_node_indices(self, end: str) -> Iterator[int]:
        for name, line in zip(self._endpoints[end], self._edge_lines, strict=True):
            if not name:
                raise self.build_error(line, f"this edge has no {end}.")
            index = self.node_indices.get(name if name in self.node_indices else self._normalise_id(name))
            if index is None:
                raise self.build_error(line, f"this edge's {end} is {_format_id(name)}, but no node has that id.")
            yield index


def _format_id(name: str) -> str:
    return name if name.isalnum() and len(name) < 80 else repr(name[:80])
