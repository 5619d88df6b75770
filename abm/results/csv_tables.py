"""Tables as CSV files that keep their column types, and that a spreadsheet cannot execute."""

import os
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
FORMULA_START = r"^(?=\s*[=+\-@'])"
ROWS_PER_WRITE = 20_000
TYPES = {"f": "float64", "i": "int64", "u": "int64", "b": "bool"}


def get_column_types(table: pd.DataFrame) -> dict[str, str]:
    return {str(name): TYPES.get(dtype.kind, "str") for name, dtype in table.dtypes.items()}


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text = [name for name, kind in get_column_types(table).items() if kind == "str"]
    header = list(_escape_formulas(table.columns.to_series()))
    with path.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, max(len(table), 1), ROWS_PER_WRITE):
            rows = table.iloc[start : start + ROWS_PER_WRITE]
            safe = rows.assign(**{name: _escape_formulas(rows[name].astype("str")) for name in text})
            safe.to_csv(file, index=False, header=False if start else header, lineterminator="\n")


def read_csv(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    """A name may be NA or 007, so no type is inferred."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read() != b"\n":
            raise ValueError("it is truncated")
    stored = dict(zip(_escape_formulas(pd.Series(list(types), dtype="str")), types.values(), strict=True))
    columns = {name: pa.type_for_alias("string" if kind == "str" else kind) for name, kind in stored.items()}
    converting = csv.ConvertOptions(column_types=columns, null_values=[""], include_columns=list(stored))
    parsing = csv.ParseOptions(newlines_in_values=True)
    table: pd.DataFrame = csv.read_csv(path, None, parsing, converting).rename_columns(list(types)).to_pandas()
    return table.assign(**{name: table[name].str.removeprefix("'") for name, kind in types.items() if kind == "str"})


def _escape_formulas(cells: pd.Series[str]) -> pd.Series[str]:
    return cells.str.replace(FORMULA_START, "'", regex=True)
