"""Graphs, matrices and data frames as Parquet, so that they are read, hashed and stored as files are.

A graph is one table: a row for each node, with `id` and `node:NAME`, then one for each edge, with `edge:NAME`
and the indices of its `source` and `target`. The metadata key `abm.graph` says whether it is directed.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
lazy from scipy import sparse

from abm.io.tables.table import normalise_name

GRAPH_KEY = b"abm.graph"
type Columns = Mapping[str, Any]


def to_parquet(data: Any, role: str) -> bytes:
    if not hasattr(data, "columns"):
        if role != "network":
            raise ValueError("must be a path or a data frame")
        table = _convert_graph(data) if hasattr(data, "is_directed") else _convert_matrix(data, range(data.shape[0]))
    elif role == "network" and _is_adjacency(data):
        table = _convert_matrix(data[list(data.index)].to_numpy(float), list(data.index))
    else:
        table = _convert_frame(data, role)
    return _write_parquet(table)


def read_column_names(content: bytes) -> tuple[list[str], bool]:
    """The normalised name of each column, and whether the file holds a graph."""
    schema = pq.read_schema(pa.BufferReader(content))
    is_graph = GRAPH_KEY in (schema.metadata or {})
    return [":".join(map(normalise_name, name.split(":", int(is_graph)))) for name in schema.names], is_graph


def select_columns(content: bytes, indices: Sequence[int], index_name: str = "") -> bytes:
    """The same file with only these columns. One without a name gets `index_name`."""
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False).select(indices)
    renamed = table.rename_columns([name or index_name for name in table.column_names])
    return _write_parquet(renamed.replace_schema_metadata(table.schema.metadata))


def _write_parquet(table: Any) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return bytes(sink.getvalue())


def _is_adjacency(frame: Any) -> bool:
    square = frame.shape[0] == frame.shape[1] and hasattr(frame, "index")
    if not square or set(frame.index) != set(frame.columns):
        return False
    if type(frame.columns).__name__ == "RangeIndex" and len(frame) <= 3:
        raise ValueError("could be edges or a matrix. Name its columns source and target, or pass frame.to_numpy()")
    return True


def _convert_frame(frame: Any, role: str) -> Any:
    if not hasattr(frame, "iloc"):
        raise ValueError("must be a pandas data frame")
    columns = [(str(name), frame.iloc[:, index]) for index, name in enumerate(frame.columns)]
    levels = [(name, frame.index.get_level_values(level)) for level, name in enumerate(frame.index.names)]
    column_names = {name for name, _ in columns}
    # An index without a name may still hold the ids of nodes.
    index = [(str(name or ""), each) for name, each in levels if name not in column_names and (name or role == "nodes")]
    return pa.table([to_array(each) for _, each in index + columns], [name for name, _ in index + columns])


def to_array(values: Any) -> Any:
    """Numbers and text as they are, and anything else as Python prints it."""
    try:
        array = pa.array(values)
        if not pa.types.is_nested(array.type) and not isinstance(array.type, pa.BaseExtensionType):
            return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    except pa.ArrowException, OverflowError, TypeError:
        pass
    return pa.array([None if value is None or str(value) == "nan" else str(value) for value in values], pa.string())


def _convert_graph(graph: Any) -> Any:
    indices = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = [np.fromiter((indices[edge[end]] for edge in edges), np.int32, len(edges)) for end in (0, 1)]
    node_data = _collect_attributes(list(graph.nodes.values()))
    edge_data = _collect_attributes([edge[2] for edge in edges])
    return _build_graph_table(list(indices), node_data, ends, edge_data, graph.is_directed())


def _collect_attributes(rows: list[Mapping[Any, Any]]) -> Columns:
    names = dict.fromkeys(name for row in rows for name in row)
    return {str(name): to_array([row.get(name) for row in rows]) for name in names}


def _convert_matrix(matrix: Any, ids: Sequence[Any]) -> Any:
    if matrix.shape[0] != matrix.shape[1] or matrix.dtype.kind not in "biuf":
        raise ValueError(f"must be a square matrix of numbers, but is {matrix.shape} of {matrix.dtype}")
    arcs = sparse.coo_array(matrix, dtype=np.float64)
    kept = ~np.isnan(arcs.data)
    ends = [end[kept].astype(np.int32) for end in (arcs.row, arcs.col)]
    return _build_graph_table(ids, {}, ends, {"weight": pa.array(arcs.data[kept])}, directed=True)


def _build_graph_table(ids: Sequence[Any], nodes: Columns, ends: list[Any], edges: Columns, directed: bool) -> Any:
    names = pa.array(list(map(str, ids)), pa.string())
    node_table = pa.table({"id": names, **{f"node:{name}": each for name, each in nodes.items()}})
    edge_table = pa.table({"source": ends[0], "target": ends[1], **{f"edge:{n}": each for n, each in edges.items()}})
    table = pa.concat_tables([node_table, edge_table], promote_options="default")
    return table.replace_schema_metadata({GRAPH_KEY: b"directed" if directed else b"undirected"})
