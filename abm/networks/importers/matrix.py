"""Reading an adjacency matrix, and distinguishing it from an edge list."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abm.errors import InputError, join_items
from abm.io.tables import Cells, Table
from abm.io.tables.cells import MISSING_VALUES, is_number
from abm.io.tables.header import apply_header, skip_title
from abm.networks.importers.edge_list import ENDPOINT_NAMES, MAX_UNNAMED_COLUMNS, has_pandas_default_header
from abm.networks.importers.ids import factorise_ids, find_indices, format_ids
from abm.networks.importers.raw_graph import RawGraph, canonicalise_value
from abm.scenario import FileNetwork

SAMPLE_ROWS = 40


def detect_matrix(rows: Table, settings: FileNetwork) -> Table | None:
    """The table under its columns' labels, if it has any, or None if it is an edge list."""
    named = settings.source is not None or settings.header is not None
    if settings.layout == "edges" or (settings.layout is None and named):
        return None
    is_explicit, table = settings.layout == "matrix", _apply_column_labels(rows)
    labels, width = table.header or [], len(table.columns)
    if not is_explicit and len(ENDPOINT_NAMES.intersection(table.names)) > 1 and not _has_matching_row_labels(table):
        return None
    if not is_explicit and has_pandas_default_header(table) and len(table) >= width:
        return None
    if table.header is not None and len(table):
        square = len(table) == width - 1 and (is_explicit or not is_number(labels[0]))
        if _has_matching_row_labels(table) and (square or not labels[0] or width > MAX_UNNAMED_COLUMNS):
            return table
        if len(table) == width - 1 > 1 and not labels[0] and _is_unambiguous_matrix(table, is_explicit, 1):
            return table
        if len(table) == width and _is_unambiguous_matrix(table, is_explicit, 0):
            return table
    table = rows if rows.header is not None else skip_title(rows)
    if len(table) in (width, width - 1) and _is_unambiguous_matrix(table, is_explicit, width - len(table)):
        return table
    if is_explicit:
        raise InputError(f"{rows.source} has {len(table):,} rows and {width:,} columns, so it is no square matrix.")
    return None


def _apply_column_labels(rows: Table) -> Table:
    """With the first row taken for labels."""
    if rows.header is not None:
        return rows
    if rows.rows_above and len(rows.columns) - 1 == len(rows.rows_above[-1]) == len(rows):
        return replace(rows, header=["", *rows.rows_above[-1]])
    rows = skip_title(rows)
    (first,) = rows.get_first_rows(1)
    return replace(rows.slice_rows(1), header=first) if all(map(_is_value, first)) else apply_header(rows, first, 1)


def _has_matching_row_labels(table: Table) -> bool:
    """Whether the first column mostly repeats the columns' labels, which differ."""
    labels = [canonicalise_value(label) for label in (table.header or [])[1:]]
    firsts = [canonicalise_value(cell) for cell in table.columns[0][: len(labels) + 1].to_pylist()]
    distinct = len(set(labels)) == len(labels) > 1 and len(set(firsts)) == len(firsts)
    return distinct and 2 * len(set(firsts) & set(labels)) > len(firsts)


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in (*MISSING_VALUES, "true", "false")


def _is_unambiguous_matrix(table: Table, is_explicit: bool, label_columns: int) -> bool:
    """For a table whose cells are square. A few ties in as many columns are too."""
    cells = [row[label_columns:] for row in table.get_first_rows(SAMPLE_ROWS)]
    if is_explicit or not all(_is_value(cell) for row in cells for cell in row):
        return is_explicit
    if len(cells) > MAX_UNNAMED_COLUMNS:
        return True
    values = [["0" if cell.lower() in MISSING_VALUES else canonicalise_value(cell) for cell in row] for row in cells]
    empty_diagonal = all(row[index] == "0" for index, row in enumerate(values))
    labels = table.header or (table.get_column_at(0).tolist() if label_columns else [])
    labelled = bool(labels) and not (labels[0] and is_number(labels[0]))
    if len(cells) < 3 or "weight" in table.names:
        return False
    if {cell for row in values for cell in row} <= {"0", "1"} or (labelled and empty_diagonal):
        return True
    if empty_diagonal:
        raise InputError(
            f"{table.source} could be {len(cells)} ties, or a matrix of {len(cells)} agents. "
            'Set network.layout to "edges" or "matrix".'
        )
    return False


def read_matrix(table: Table) -> RawGraph:
    """The cell in row u and column v is the arc u -> v. 0, NA and an empty cell are no tie."""
    has_row_labels = len(table.columns) != len(table) or (table.header is not None and not table.header[0])
    columns = [table.get_column_at(index) for index in range(has_row_labels, len(table.columns))]
    if len(columns) != len(table):
        raise InputError(
            f"{table.source} has {len(table):,} rows and {len(columns):,} columns. A matrix must be square."
        )
    names = [str(number + 1) for number in range(len(table))] if table.header is None else table.header[has_row_labels:]
    labels = Cells("a column's label", pa.chunked_array([names], pa.string()), lambda _row: table.source)
    ids = _parse_labels(table.get_column_at(0) if has_row_labels else labels)
    order = np.arange(len(ids), dtype=np.int32)
    if has_row_labels and table.header is not None:
        order = _match_columns_to_rows(table, _parse_labels(labels), ids)

    ties = [_read_column_ties(column, diagonal) for column, diagonal in zip(columns, order.tolist(), strict=True)]
    sources, weights = (np.concatenate(part) for part in zip(*ties, strict=True))
    targets = np.repeat(order, [len(rows) for rows, _ in ties])
    text = pa.chunked_array([pa.array(weights).cast(pa.string())])
    weight = Cells("weight", text, lambda edge: table.locate_row(int(sources[edge])))
    return RawGraph(ids, {}, sources.astype(np.int32), targets, {"weight": weight}, directed=True, notes=table.notes)


def _parse_labels(labels: Cells) -> np.ndarray:
    labels.reject_rows(
        labels.find_empty(), "A label of the matrix is empty. Give each row and its column the agent's id."
    )
    ids, (indices,) = factorise_ids([labels])
    labels.reject_rows(np.bincount(indices)[indices] > 1, "Labels must differ.")
    return np.asarray(ids[indices])


def _match_columns_to_rows(table: Table, labels: np.ndarray, ids: np.ndarray) -> np.ndarray:
    order = find_indices(format_ids(labels), format_ids(ids))
    if (order >= 0).all():
        return order
    # R renames columns, as in X1 and V1 for 1, and Ana.Li for Ana Li.
    pairs = zip(map(_normalise_label, labels), map(_normalise_label, ids), strict=True)
    if all(label in (name, f"x{name}", f"v{name}") for label, name in pairs):
        return np.arange(len(ids), dtype=np.int32)
    raise InputError(
        f"{table.source}: no row has the label of the columns {join_items(labels[order < 0], 5)}. "
        "A matrix's rows and columns must be the same agents."
    )


def _normalise_label(label: object) -> str:
    return "".join(filter(str.isalnum, str(label))).casefold()


def _read_column_ties(column: Cells, diagonal: int) -> tuple[np.ndarray, np.ndarray]:
    if not _is_value(column[diagonal]):  # people cross out the cell of an agent with itself
        column = replace(column, text=pc.if_else(np.arange(len(column)) == diagonal, "0", column.text))
    if any(cell.lower() in ("true", "false") for cell in column.text[:SAMPLE_ROWS].to_pylist()):
        words = {"true": "1", "false": "0"}
        column = replace(column, text=pa.array([words.get(cell.lower(), cell) for cell in column.tolist()]))
    values = np.nan_to_num(column.parse_numbers())
    return np.flatnonzero(values), values[values != 0]
