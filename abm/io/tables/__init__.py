"""The one reader of users' tables: delimited text, Excel workbooks, Parquet, SPSS and Stata."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from abm.errors import InputError
from abm.io.files import read_data
from abm.io.tables.binary import read_labelled_file, read_parquet
from abm.io.tables.cells import Cells, is_number
from abm.io.tables.delimited import read_delimited
from abm.io.tables.header import detect_header
from abm.io.tables.table import Table
lazy from abm.io.tables.workbook import read_workbook

__all__ = ["MAX_FILE_BYTES", "Cells", "Table", "detect_header", "read_rows", "read_table"]

MAX_FILE_BYTES = 4_000_000_000
FILE_KINDS = {"parquet": (".parquet",), "workbook": (".xlsx", ".xlsm"), "labelled": (".sav", ".zsav", ".dta")}
OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".sas7bdat", ".por", ".rds", ".rdata", ".json", ".zip", ".npz")


def read_table(path: Path, known: Collection[str] = ()) -> Table:
    """A table that has a header. `known` holds names that its columns may have, which tell the header from a title."""
    return detect_header(read_rows(path), known, header=True)


def read_rows(path: Path, sheet: str | None = None, sheet_key: str = "", default_sheets: Collection[str] = ()) -> Table:
    """A file's rows, before any is taken for a header.

    Of a workbook, `sheet` is read, which the setting `sheet_key` gives, or else one of `default_sheets`.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files cannot be read. Save it as .csv or .xlsx.")
    file_kind = next((kind for kind, suffixes in FILE_KINDS.items() if suffix in suffixes), "text")
    content = read_data(path, MAX_FILE_BYTES, file_kind)
    if file_kind == "parquet":
        return read_parquet(content, str(path))
    if file_kind == "labelled":
        return read_labelled_file(content, path, suffix)
    if file_kind == "workbook":
        return _split_single_column(read_workbook(content, path, sheet, sheet_key, default_sheets), path)
    return _split_single_column(read_delimited(content, path), path)


def _split_single_column(rows: Table, path: Path) -> Table:
    """A spreadsheet that expects another separator puts each line of a CSV file into one cell, and saves it so."""
    first = rows.get_column_at(0)[0]
    if len(rows.columns) == 1 and re.search(r"[,;]\S", first) and not is_number(first):
        table = read_delimited("\n".join(rows.columns[0].to_pylist()).encode(), path)
        return replace(table, skipped=table.skipped + rows.skipped + Counter(title=len(rows.rows_above)))
    return rows
