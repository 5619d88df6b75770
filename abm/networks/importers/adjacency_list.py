"""Reading an adjacency list: each row is an id followed by its neighbours, as in a survey's nominations.

Rows differ in length, so they are not padded to a table: one hub would make its size quadratic.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from abm.errors import InputError, join_items
from abm.io.files import decode_text, read_data
from abm.io.tables import MAX_FILE_BYTES, Cells, Table
from abm.io.tables.cells import is_number, match_pattern, to_mask
from abm.io.tables.dialect import SEPARATORS
from abm.io.tables.table import describe_skipped_lines, normalise_name
from abm.networks.importers.edge_list import ENDPOINT_NAMES, reject_commented_ids
from abm.networks.importers.ids import ID_NAMES, factorise_ids, warn_of_case_variants
from abm.networks.importers.raw_graph import RawGraph
from abm.scenario import FileNetwork

COMMENT = re.compile(r"[#%](\s|$)|sep=.$")
MISSING_VALUE_CODE = r"^(0|-\d+|99+)$"
# As in `2;3`, `2 3`, `1:`, `Note: x` and NetworkX's `{'weight': 2}`.
MALFORMED_ID = r"[;|]|^\d+([, ]+\d+)+$|:(\s|$)|^\{"


@dataclass(frozen=True)
class RaggedRows:
    rows: list[list[str]]
    locate_row: Callable[[int], str]
    skipped: Counter[str]


def read_ragged_text(path: Path) -> RaggedRows:
    content = decode_text(read_data(path, MAX_FILE_BYTES, "adjacency_list"), path)
    lines = [line.strip(" ") for line in content.split("\n")]
    comments = {index for index, line in enumerate(lines) if COMMENT.match(line)}
    if lines[1:] and lines[1].startswith("# GMT"):
        comments.add(0)  # NetworkX writes the command line with no space after the #
    indices = [index for index, line in enumerate(lines) if line.strip() and index not in comments]
    text = "\n".join(lines[index] for index in indices)
    separator = max((each for each in SEPARATORS if each in text), key=text.count, default=" ")
    if separator != " ":  # below the first row, a line with several cells is data, whatever it starts with
        comments = {index for index in comments if index < indices[0] or separator not in lines[index]}
        indices = [index for index, line in enumerate(lines) if line.strip() and index not in comments]
    rows = []
    for index in indices:
        line = lines[index].partition(" # ")[0] if separator == " " else lines[index]
        try:
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
        except csv.Error as error:
            raise InputError(f"{path}, line {index + 1}: a quote is unbalanced or misplaced ({error}).") from None
        rows.append([cell.strip() for cell in cells])
    return RaggedRows(rows, lambda row: f"{path}, line {indices[row] + 1}", Counter(comment=len(comments)))


def convert_table(table: Table) -> RaggedRows:
    """For a workbook or Parquet file."""
    top = [*table.rows_above, *([table.header] if table.header else [])]
    rows = top + table.get_first_rows(len(table))
    return RaggedRows(
        rows, lambda row: table.locate_row(row - len(top)) if row >= len(top) else table.source, table.skipped
    )


def read_adjacency_list(ragged: RaggedRows, settings: FileNetwork) -> RawGraph:
    source = str(settings.path)
    header_index = _find_header(ragged, settings)
    start = 0 if header_index is None else header_index + 1
    indices = [index for index in range(start, len(ragged.rows)) if any(ragged.rows[index])]
    rows = [ragged.rows[index] for index in indices]
    notes = describe_skipped_lines(source, ragged.skipped + Counter(title=header_index or 0))
    if header_index is not None:
        header = ragged.rows[header_index]
        columns = _select_columns(header, settings)
        if unused := [name for index, name in enumerate(header) if name and index not in columns]:
            notes += (f"{source}: unused columns: {join_items(unused)}.",)
        # Cells beyond the header are neighbours too, as under `id,friends`.
        rows = [[row[index] if index < len(row) else "" for index in columns] + row[len(header) :] for row in rows]

    def build_cells(name: str, values: list[str], row_indices: np.ndarray) -> Cells:
        text = pa.chunked_array([values], pa.string())
        return Cells(name, text, lambda index: ragged.locate_row(indices[row_indices[index]]))

    row_indices = np.repeat(np.arange(len(rows)), [len(row) - 1 for row in rows])
    nodes = build_cells("the id", [row[0] for row in rows], np.arange(len(rows)))
    cells = build_cells("a neighbour", [cell for row in rows for cell in row[1:]], row_indices)
    # NA pads a row, unless it has a row of its own.
    is_padding = cells.find_missing() & ~to_mask(pc.is_in(cells.text, nodes.text.combine_chunks()))
    row_indices = row_indices[~is_padding]
    neighbours = build_cells(cells.name, cells.text.filter(~is_padding).to_pylist(), row_indices)
    if not len(neighbours):
        raise InputError(f"{source} lists no ties. Each row must be an id followed by its neighbours, as in `1 2 3`.")

    ids, (node_indices, targets) = factorise_ids([nodes, neighbours])
    if settings.nodes is None:
        _check_ids(nodes, neighbours, has_row=np.isin(targets, node_indices))
        if ids.dtype == object:
            warn_of_case_variants(ids, source)
    return RawGraph(ids, {}, node_indices[row_indices], targets, {}, directed=True, lists_nodes=False, notes=notes)


def _find_header(ragged: RaggedRows, settings: FileNetwork) -> int | None:
    """Return the header's index. Rows above it that have one cell are a title."""
    rows = ragged.rows
    index = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    if index is None or settings.header is False:
        return None
    first = [normalise_name(cell) for cell in rows[index] if cell]
    if settings.header or settings.source is not None:
        return index
    below = {normalise_name(cell) for row in rows[index + 1 :] for cell in row if cell}
    if below.intersection(first):
        return None
    if first[0] in (*ID_NAMES, *ENDPOINT_NAMES):
        return index
    if is_number(first[0]) or ".adjlist" in settings.path.name.lower():
        return None
    if 2 * sum(map(is_number, below)) > len(below):
        return index
    raise InputError(
        f"{ragged.locate_row(index)}: is {join_items(map(repr, rows[index]), 6)} a header, or the first row of data? "
        "Set network.header to true if it is a header, and to false if not."
    )


def _select_columns(header: list[str], settings: FileNetwork) -> list[int]:
    """Return the index of the id column, then those of the neighbour columns."""
    names = [normalise_name(name) for name in header]
    named = [index for index, name in enumerate(names) if name]
    if settings.source is None or settings.target is None:
        # A column such as `age` beside Friend1 and Friend2 must not be read as ids.
        if len({re.sub(r"[\W\d_]", "", names[index]) for index in named[1:]}) <= 1:
            return list(range(named[0], len(names)))
        problem = "the columns after the first are not one numbered series, so some may not hold neighbours"
    else:
        id_name, pattern = normalise_name(settings.source), normalise_name(settings.target)
        neighbours = [index for index in named if names[index] != id_name and fnmatchcase(names[index], pattern)]
        if id_name in names and neighbours:
            return [names.index(id_name), *neighbours]
        key, value = ("target", settings.target) if id_name in names else ("source", settings.source)
        problem = f"no column matches network.{key} = {value!r}"
    raise InputError(
        f"{settings.path} has the columns {join_items(filter(None, header), 12)}: {problem}. Set network.source to "
        'the id column and network.target to a pattern for the neighbour columns, as in "friend*", or "*" for all '
        "others."
    )


def _check_ids(nodes: Cells, neighbours: Cells, has_row: np.ndarray) -> None:
    reject_commented_ids(nodes, neighbours)
    for column in (nodes, neighbours):
        advice = "Each cell must hold one id. Start a note with `# `. If this is an id, list it in network.nodes."
        column.reject_rows(match_pattern(column.text, MALFORMED_ID), advice)
    advice = "It has no row, so it may be a missing-value code. Empty those cells or, if it is an id, add its row."
    neighbours.reject_rows(match_pattern(neighbours.text, MISSING_VALUE_CODE) & ~has_row, advice)
