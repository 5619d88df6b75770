"""Finding a table's header, below any title, or finding that it has none."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from abm.errors import format_count, join_items
from abm.io.tables.cells import MISSING_VALUES, Text, is_number
from abm.io.tables.table import RaggedRowError, Table, normalise_name

SAMPLE_ROWS = 40
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
# What pandas and R call a column of row numbers when they read one back.
UNNAMED = re.compile(r"Unnamed: \d+|\.\.\.1|#")
# Qualtrics' metadata columns, as its row of question texts names them.
QUALTRICS_LABELS = {"responsetype", "responseset", "startdate", "enddate", "recordeddate", "ipaddress"}
SENTENCE = re.compile(r"\S \S.*[?.:]$", re.DOTALL)


def detect_header(
    rows: Table, known: Collection[str] = (), header: bool | None = None, key: str = "", min_known_count: int = 1
) -> Table:
    """The table below its header and any title.

    A row that has `min_known_count` of the `known` names is the header. Otherwise `header` says whether there is
    one. If that is None the cells decide, or else an error asks for the setting `key`.
    """
    if rows.header is not None:
        # Skipping them would depend on columns that the stored copy of a data frame leaves out.
        if count := _count_question_rows(rows, rows.header):
            remedy = f"Remove the first {format_count(count, 'row')}."
            raise rows.build_error(0, f"this holds question texts, not answers. {remedy}")
        return rows
    names = {normalise_name(name) for name in known if not is_number(name)}
    if header is not False and (table := _find_known_header(rows, names, min_known_count, key)) is not None:
        return table
    rows = skip_title(rows) if header is False else _skip_full_width_title(skip_title(rows))
    first = rows.get_first_rows(1)[0]
    if header is not False and rows.rows_above and _may_name_columns(rows.rows_above[-1], rows):
        return apply_header(replace(rows, rows_above=rows.rows_above[:-1]), rows.rows_above[-1], 0)
    if header is None:
        header = _starts_with_header(rows, first, key)
    if header:
        return apply_header(rows, first, 1)
    for row in rows.rows_above:
        if len(row) > 1 and (all(map(is_number, row)) or _occurs_in_table(row, rows)):
            raise RaggedRowError(
                f"{rows.source}: the row {join_items(row, 6)} at the top has {len(row)} cells, where other rows have "
                f"{len(first)}. Give it all its cells or, if it is no data, start it with `# `."
            )
    return rows


def skip_title(rows: Table) -> Table:
    """Leave out the first rows, if a spreadsheet has padded them: words in too few cells to be a header."""
    sample = rows.get_first_rows(SAMPLE_ROWS)
    if len(sample) > 1 and not sample[0][0] and sample[1][:2] == ["Vertex 1", "Vertex 2"]:
        return rows.skip_rows(1, "title")  # NodeXL names groups of columns above its header
    filled = [sum(map(bool, row)) for row in sample]
    for index, row in enumerate(sample):
        is_single_word = filled[index] == 1 < max(filled) and not is_number(max(row))
        is_detail = filled[index] < max(filled) and row[0].endswith(":")
        if not (is_detail or (is_single_word and (row[0] or len(row) > 2))):
            return rows.skip_rows(index, "title")
    return rows


def _skip_full_width_title(rows: Table) -> Table:
    """Leave out a title that has as many cells as the table, as `Friends, wave 2` may."""
    sample = rows.get_first_rows(SAMPLE_ROWS)
    for index, row in enumerate(sample[:-1]):
        is_all_text = all(row) and not any(map(is_number, row))
        if index and is_all_text and _count_numeric_variables(rows.slice_rows(index)) > 1:
            return rows.skip_rows(index, "title")
        if is_number(row[0]) or _is_data_row(row, rows.slice_rows(index + 1)):
            break
    return rows


def _is_data_row(row: list[str], below: Table) -> bool:
    """Whether a row is no title: it fills every cell, with single words or with a value that recurs `below`."""
    return all(row) and not row[0].endswith(":") and (" " not in "".join(row) or _occurs_in_table(row, below))


def _count_question_rows(table: Table, names: list[str]) -> int:
    """The number of rows that Qualtrics or SurveyMonkey wrote between the header `names` and the answers."""
    top = table.get_first_rows(2)
    for index, row in enumerate(top):
        if any(cell.startswith('{"ImportId"') for cell in row):
            return index + 1
    if not top or any(map(is_number, top[0])):
        return 0
    labels, first_name = ([cell.replace(" ", "").lower() for cell in cells] for cells in (top[0], names[:1]))
    is_qualtrics = "responseid" in labels or len(QUALTRICS_LABELS.intersection(labels)) > 1
    is_surveymonkey = not labels[0] and (
        "open-endedresponse" in labels or (first_name == ["respondentid"] and "response" in labels)
    )
    return int(is_qualtrics or is_surveymonkey)


def _looks_like_questions(row: list[str], below: Table) -> bool:
    """Whether `row` has a sentence above a column of numbers, or only sentences above columns that have none."""
    if not any(map(SENTENCE.search, row)) or any(map(is_number, row)) or _occurs_in_table(row, below):
        return False
    answers = [_sample_values(column) for cell, column in zip(row, below.columns, strict=True) if SENTENCE.search(cell)]
    if any(values and all(map(is_number, values)) for values in answers):
        return True
    only_sentences = len(answers) == sum(map(bool, row)) > 1
    return only_sentences and all(values and not any(map(SENTENCE.search, values)) for values in answers)


def apply_header(rows: Table, cells: list[str], first_row: int) -> Table:
    """The rows from `first_row` on, under these names."""
    width, title_count = len(rows.columns), len(rows.rows_above) + max(first_row - 1, 0)
    table = rows.slice_rows(first_row).count_skipped(title_count, "title")
    if len(cells) == width - 1 and _has_row_names(table):
        cells = ["", *cells]
    if len(cells) != width:
        raise RaggedRowError(
            f"{rows.source}: the header ({join_items(cells, 6)}) has {len(cells)} cells, but the rows have {width}. "
            'Name every column, and put "quotes" around a cell that holds the separator.'
        )
    if not all(map(is_number, filter(None, cells))):
        table = table.skip_matching_rows(cells)  # files that were joined end to end repeat their header
        table = table.skip_rows(_count_question_rows(table, cells), "question text")
        for first in table.get_first_rows(1):
            if _looks_like_questions(first, table.slice_rows(1)):
                texts = join_items(map(repr, filter(None, first)), 3)[:120]
                problem = f"{texts} looks like question texts, not answers."
                raise table.build_error(0, f"{problem} Remove the row or, if it is data, move it below the next one.")
    for last in table.slice_rows(max(len(table) - 1, 0)).get_first_rows(1):
        if last[0].lower().rstrip(":") in TOTALS and (not all(last) or all(map(is_number, last[1:] or [""]))):
            raise table.build_error(len(table) - 1, "this looks like a row of totals. Remove it.")
    if any(cell != _strip_quotes(cell) for cell in cells):
        table = replace(table, columns=[pc.replace_substring_regex(each, "^'(.*)'$", r"\1") for each in table.columns])
    names = ["" if UNNAMED.fullmatch(cell) else _strip_quotes(cell) for cell in cells]
    return replace(table, header=names, rows_above=())


def _find_known_header(rows: Table, known: set[str], min_count: int, key: str) -> Table | None:
    def count_known(row: list[str]) -> int:
        return len({normalise_name(_strip_quotes(cell).lstrip("#%")) for cell in row} & known)

    sample = rows.get_first_rows(SAMPLE_ROWS)
    data_start = next((index for index, row in enumerate(sample) if all(map(is_number, row))), len(sample))
    # Each with the row that follows it. NumPy and SNAP write the header as a comment.
    candidates = [(row, index + 1) for index, row in enumerate(sample[:data_start])]
    candidates += [(row, 0) for row in reversed(rows.rows_above)]
    counts_rows = [row[0] for row in sample] == [str(number + 1) for number in range(len(sample))]
    widths = len(rows.columns), len(rows.columns) - counts_rows  # the mark itself may head the row numbers
    candidates += [(row, 0) for row in rows.comments[-1:] if len(row) in widths]
    cells, first_row = max(candidates, key=lambda candidate: count_known(candidate[0]), default=([], 0))
    if count_known(cells) < min_count:
        return None
    for index, row in enumerate(sample[: max(first_row - 1, 0)]):
        if _is_data_row(row, rows.slice_rows(first_row)):
            remedy = f", or set {key} = false if there is no header" if key else ""
            problem = f"this looks like data, but the header ({join_items(cells, 6)}) is below it."
            raise rows.build_error(index, f"{problem} Move the row below the header or remove it{remedy}.")
    if any(cells is row for row in rows.rows_above):
        rows = replace(rows, rows_above=[row for row in rows.rows_above if row is not cells])
    elif not first_row:
        rows = replace(rows, skipped=rows.skipped - Counter(comment=1))
    if normalise_name(cells[0].lstrip("#%")) in known:
        cells = [cells[0].lstrip("#%"), *cells[1:]]
    return apply_header(rows, cells, first_row)


def _may_name_columns(row: list[str], rows: Table) -> bool:
    """Whether a row of another length is the header: it ends in a separator, or R left out the first cell."""
    if any(map(is_number, row)) or _occurs_in_table(row, rows):
        return False
    lacks_first = 1 < len(row) == len(rows.columns) - 1 and _has_row_names(rows) and not _count_numeric_variables(rows)
    return len(row) == len(rows.columns) or lacks_first


def _has_row_names(table: Table) -> bool:
    return bool(pc.count_distinct(table.columns[0]).as_py() == len(table))


def _starts_with_header(rows: Table, first: list[str], key: str) -> bool:
    if not first[0] and all(first[1:]):
        return True
    below, numeric_count = rows.slice_rows(1), _count_numeric_variables(rows)
    first_cells = _sample_values(below.columns[0])
    if first == list(map(str, range(len(first)))) and first_cells and not any(map(is_number, first_cells)):
        return True  # pandas numbers the columns that have no names
    if any(map(is_number, first)):
        return numeric_count > 1
    if numeric_count:
        return True
    if _occurs_in_table(first, below.skip_matching_rows(first)):
        return False
    question = f"is {join_items(map(repr, first), 6)} a header, or the first row of data?"
    raise rows.build_error(0, f"{question} Set {key} to true if it is a header, and to false if not.")


def _count_numeric_variables(rows: Table) -> int:
    """How many columns have a word in the first row, and only numbers below."""
    words = (column for column in rows.columns if any(not is_number(cell) for cell in _sample_values(column[:1])))
    return sum(bool(below := _sample_values(column[1:])) and all(map(is_number, below)) for column in words)


def _sample_values(column: Text) -> list[str]:
    return [cell for cell in column[:1000].to_pylist() if cell.lower() not in MISSING_VALUES]


def _occurs_in_table(row: list[str], rows: Table) -> bool:
    """Whether one of a row's cells is a value in the table, as a name of a column would not be."""
    cells = pa.array([cell for cell in row if cell], pa.string())
    return any(pc.any(pc.is_in(column, cells)).as_py() for column in rows.columns)


def _strip_quotes(cell: str) -> str:
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell
