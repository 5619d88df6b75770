"""Reading a sheet of an Excel workbook."""

import zlib
from collections.abc import Collection
from datetime import date
from functools import partial
from io import BytesIO
from itertools import dropwhile
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from abm.errors import InputError, join_items, suggest_names
from abm.io.files import require_read_memory
from abm.io.tables.cells import match_pattern, to_mask
from abm.io.tables.footer import MAX_NOTE_ROWS, count_notes
from abm.io.tables.table import Table, is_empty, normalise_name

MAX_UNPACKED_BYTES = 1_000_000_000
SAMPLE_ROWS = 100


def read_workbook(content: bytes, path: Path, sheet_name: str | None, key: str, defaults: Collection[str]) -> Table:
    try:
        unpacked = sum(member.file_size for member in ZipFile(BytesIO(content)).infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} unpacks to {unpacked:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}. Use CSV.")
        require_read_memory(path, "workbook", unpacked)
        with CalamineWorkbook.from_filelike(BytesIO(content)) as book:
            sheet = _choose_sheet(book, path, sheet_name, key, defaults)
        source = f"{path}, sheet {sheet.name!r}"
        # A stray cell far from the table makes `to_python` allocate every cell in between.
        last_row, last_column = sheet.end or (0, 0)
        require_read_memory(source, "workbook", unpacked, last_row + 1, last_column + 1)
        values = zip(*sheet.to_python(skip_empty_area=False), strict=True)
        columns = list(dropwhile(is_empty, (pa.chunked_array([list(map(_format_cell, each))]) for each in values)))
    except (CalamineError, BadZipFile, zlib.error, NotImplementedError, UnicodeError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as an Excel workbook: {error}.") from None
    if not columns:
        raise InputError(f"{source} holds no table: it is empty.")
    table = Table(source, columns, lambda row: f"{source}, row {row + 1}", decimal_comma=None)
    return _skip_comments(_skip_notes(table)).trim_margins()


def _choose_sheet(book: Any, path: Path, requested: str | None, key: str, defaults: Collection[str]) -> Any:
    load_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    worksheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    titles = [each.name for each in worksheets]
    if requested is not None:
        for title in titles:
            if normalise_name(title) == normalise_name(requested):
                return load_sheet(title)
        raise InputError(f"{key} = {requested!r}: {path} has no such sheet. {suggest_names(requested, titles)}")
    sheets = {each.name: load_sheet(each.name) for each in worksheets if each.visible == SheetVisibleEnum.Visible}
    filled = [title for title, sheet in sheets.items() if sheet.height]
    # A sheet of notes has one column.
    tables = [title for title in filled if _count_wide_rows(sheets[title]) > 1]
    candidates = [title for title in filled if normalise_name(title) in defaults] or tables or filled or titles[:1]
    if not candidates:
        raise InputError(f"{path} holds no table: it has no worksheet.")
    if len(candidates) > 1:
        advice = f"Name one in {key}." if key else "Save the one to read in a file of its own."
        raise InputError(f"{path} has several sheets: {join_items(map(repr, filled))}. {advice}")
    return sheets.get(candidates[0]) or load_sheet(candidates[0])


def _count_wide_rows(sheet: CalamineSheet) -> int:
    return sum(sum(cell != "" for cell in row) > 1 for row in sheet.to_python(nrows=SAMPLE_ROWS))


def _format_cell(value: Any) -> str:
    if isinstance(value, int | float) and abs(value) >= 1e15:
        return f"{value:.14e}"  # Excel keeps 15 digits, and the exponent shows that a longer id has lost the rest
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return f"{value} 00:00:00" if type(value) is date else str(value).strip()


def _skip_notes(table: Table) -> Table:
    start = max(len(table) - MAX_NOTE_ROWS, 0)
    last_rows = table.slice_rows(start).get_first_rows(MAX_NOTE_ROWS)
    note_count = count_notes(table.get_first_rows(SAMPLE_ROWS), last_rows, lambda row: table.locate_row(start + row))
    return table.skip_where(np.arange(len(table)) >= len(table) - note_count, "note")


def _skip_comments(table: Table) -> Table:
    is_comment = match_pattern(table.columns[0], "^[#%] ") & (len(table.columns) > 1)
    for column in table.columns[1:]:
        is_comment &= to_mask(pc.equal(column, ""))
    return table.skip_where(is_comment, "comment")
