"""Opening a scenario's input, a file or an in-memory table, with the reader for its format."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from abm.errors import InputError
from abm.io.files import read_data
from abm.io.tables import MAX_FILE_BYTES, Cells, Table, read_rows
from abm.io.tables.binary import cast_to_text, from_arrow, read_arrow, read_parquet
from abm.io.tables.from_python import GRAPH_KEY
from abm.io.tables.table import RaggedRowError, normalise_name
from abm.networks.importers.adjacency_list import convert_table, read_adjacency_list, read_ragged_text
from abm.networks.importers.edge_list import ADJACENCY_LIST_HINT, read_edge_list
from abm.networks.importers.formats import find_graph_reader
from abm.networks.importers.ids import infer_id_type
from abm.networks.importers.matrix import detect_matrix, read_matrix
from abm.networks.importers.raw_graph import RawGraph
from abm.scenario import FileNetwork
from abm.scenario.schema.input_files import InMemoryTable, InputFile

EDGE_SHEETS = ("edges", "edge list", "edgelist", "ties", "links", "matrix", "network")


def read_raw_graph(settings: FileNetwork) -> RawGraph:
    file = _require_file(settings.path, "network.path")
    try:
        return replace(_read_by_format(file, settings), source=_describe_file(file, "network.graph"))
    except RaggedRowError as error:
        raise InputError(f"{error} {ADJACENCY_LIST_HINT}") from None


def read_input_rows(
    file: InputFile, key: str, sheet: str | None, sheet_key: str, default_sheets: Collection[str]
) -> Table:
    if isinstance(file, InMemoryTable):
        return read_parquet(file.content, _describe_file(file, key))
    _require_file(file, key)
    return read_rows(file, sheet, sheet_key, default_sheets)


def _describe_file(file: InputFile, key: str) -> str:
    return key.replace("survey.path", "survey.table") if isinstance(file, InMemoryTable) else str(file)


def _require_file(file: InputFile, key: str) -> InputFile:
    if isinstance(file, Path) and not file.is_file():
        raise InputError(f"{key} = {str(file)!r}: there is no such file.")
    return file


def _read_by_format(file: InputFile, settings: FileNetwork) -> RawGraph:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    is_adjacency_list = settings.layout == "adjacency_list" or (settings.layout is None and suffix == ".adjlist")
    if isinstance(file, InMemoryTable) or file.suffix.lower() == ".parquet":
        source = _describe_file(file, "network.graph")
        arrow = read_arrow(
            file.content if isinstance(file, InMemoryTable) else read_data(file, MAX_FILE_BYTES, "parquet"), source
        )
        if GRAPH_KEY in (arrow.schema.metadata or {}):
            return _read_stored_graph(arrow, source)
        rows = from_arrow(arrow, source)
    elif reader := find_graph_reader(file):
        return reader(file)
    elif is_adjacency_list and suffix not in (".xlsx", ".xlsm", ".parquet", ".dta", ".sav"):
        return read_adjacency_list(read_ragged_text(file), settings)
    else:
        rows = read_rows(file, settings.sheet, "network.sheet", EDGE_SHEETS)
    if is_adjacency_list:
        return read_adjacency_list(convert_table(rows), settings)
    matrix = detect_matrix(rows, settings)
    return read_edge_list(rows, settings) if matrix is None else read_matrix(matrix)


def _read_stored_graph(arrow: Any, source: str) -> RawGraph:
    """See `abm.io.tables.from_python` for the layout."""
    size = arrow["source"].null_count
    nodes, edges = arrow.slice(0, size), arrow.slice(size)
    if not size:
        raise InputError(f"{source} has no nodes.")
    if pc.count_distinct(nodes["id"]).as_py() < size:
        raise InputError(f'{source} has nodes that differ but are written alike, as 1 and "1" are. Keep one kind.')
    ids = infer_id_type(nodes["id"])

    def read_columns(table: Any, prefix: str) -> dict[str, Cells]:
        def locate_row(row: int) -> str:
            return f"{source}, id {ids[row]}" if table is nodes else source

        names = [name.removeprefix(prefix) for name in table.column_names if name.startswith(prefix)]
        return {normalise_name(name): Cells(name, cast_to_text(table[prefix + name]), locate_row) for name in names}

    sources, targets = (np.asarray(edges[end], dtype=np.int32) for end in ("source", "target"))
    directed = arrow.schema.metadata[GRAPH_KEY] == b"directed"
    return RawGraph(ids, read_columns(nodes, "node:"), sources, targets, read_columns(edges, "edge:"), directed)
