"""Reading typed formats: Parquet, which also stores data from Python, and SPSS and Stata files with value labels."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy import pyarrow.parquet as pq
lazy import pyreadstat

from abm.errors import InputError
from abm.io.files import require_read_memory
from abm.io.tables.cells import Text
from abm.io.tables.table import Table
lazy from abm.io.tables.from_python import to_array


def read_parquet(content: bytes, source: str) -> Table:
    return from_arrow(read_arrow(content, source), source)


def read_arrow(content: bytes, source: str) -> Any:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        require_read_memory(source, "parquet", len(content), file.metadata.num_rows, file.metadata.num_columns)
        return file.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source} cannot be read as Parquet: {error}") from None


def from_arrow(arrow: Any, source: str) -> Table:
    if not arrow.num_columns:
        raise InputError(f"{source} holds no table: it is empty.")
    header = ["" if name == "__index_level_0__" else name for name in arrow.column_names]
    return Table(source, list(map(cast_to_text, arrow.columns)), lambda row: f"{source}, row {row + 1}", header)


def cast_to_text(column: Any) -> Text:
    try:
        text = pc.utf8_trim_whitespace(pc.cast(column, pa.string()).fill_null(""))
    except pa.ArrowException:  # lists and the like
        return pa.chunked_array([["" if value is None else str(value) for value in column.to_pylist()]], pa.string())
    if pa.types.is_float64(column.type) and pc.any(pc.match_substring(text, "e+")).as_py():
        # Integers in full, as far as a float holds them exactly: they may be ids.
        exact = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53)).fill_null(False)
        return pc.if_else(exact, pc.if_else(exact, column, 0.0).cast(pa.int64()).cast(pa.string()), text)
    return text


def read_labelled_file(content: bytes, path: Path, suffix: str) -> Table:
    """Cells hold the codes. A value that the file declares missing is an empty cell."""
    program, read = ("Stata", pyreadstat.read_dta) if suffix == ".dta" else ("SPSS", pyreadstat.read_sav)
    try:
        _, metadata = read(BytesIO(content), metadataonly=True)
        require_read_memory(path, "labelled", len(content), metadata.number_rows or 0, len(metadata.column_names))
        values, metadata = read(BytesIO(content), output_format="dict")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as a file of {program}: {error}.") from None
    table = from_arrow(pa.table({name: to_array(values[name]) for name in metadata.column_names}), str(path))
    value_labels = {
        name: {cast_to_text(pa.array([code]))[0].as_py(): label.strip() for code, label in labels.items()}
        for name, labels in metadata.variable_value_labels.items()
    }
    return replace(table, value_labels=value_labels)
