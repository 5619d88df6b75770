"""Reading CSV, TSV and columns between spaces.

The text is first normalised, with every line number preserved, and Arrow's reader then splits it.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from abm.errors import InputError
from abm.io.files import NOT_TEXT, decode_text, require_read_memory
from abm.io.tables import dialect
from abm.io.tables.dialect import DICTIONARY, SPACE, measure_rows, split_lines
from abm.io.tables.footer import MAX_NOTE_ROWS, count_notes
from abm.io.tables.table import RaggedRowError, Table, trim_empty_cells

SAMPLE_LINES = 60
MAX_COLUMNS = 50_000
DECIMAL_COMMA = {";": True, ",": False, SPACE: False}
BLOCK_BYTES = 1 << 24
# A mark with a word straight after it, as in #vote, may be an id. Markdown and databases draw a rule below the header.
COMMENT = rb"[ \t]*[#%](?:[ \t#%=*-][^\n]*)?$"
DECORATION = rb"[ \t]*(?:```\w*|sep=.|[|+: ]*---[-|+: ]*)$"
TOP_COMMENTS = re.compile(rb"(?:(?:%s|%s|[ \t]*)\n)*+" % (COMMENT, DECORATION), re.MULTILINE)
MARKUP = re.compile(rb'\s*+(?:\{\s*"|\[\s*[\[{]|<!doctype|<html|<\?xml)', re.IGNORECASE)
# Byte-order marks, of which joined files hold several, and the marks that come with text pasted from a page.
INVISIBLE = "\ufeff\u200b\u200e\u200f"
QUOTED = rb'(?<![^\n\t ,;|])"(?:[^"]|"")*+"'


def read_delimited(content: bytes, path: Path) -> Table:
    content = _normalise_text(content, path)
    line_count = content.count(b"\n")
    comments, content = _split_top_comments(content)
    sample = _sample_lines(content)
    if not "".join(sample).strip(",; \t"):
        raise InputError(f"{path} holds no table: it is empty.")
    try:
        separator = dialect.find_separator(sample, named_csv=".csv" in path.name.lower())
        has_dictionaries = 2 * sum(bool(DICTIONARY.search(line)) for line in sample) >= len(sample)
        content = _normalise_separators(content, separator, has_dictionaries)
        filled_width, width = measure_rows(dialect.split_sample(_sample_lines(content), separator))
        require_read_memory(path, "text", len(content), line_count, width)
        content, comment_count = _remove_comments(content, separator, filled_width, width)
        if b'"' in content:
            content = dialect.escape_stray_quotes(content, separator.encode(), width, path)
        content, note_count = _remove_notes(content, separator, path)
        table, record_line_count = _parse_table(content, path, separator)
        comment_rows = split_lines([line.replace('"', "") for line in comments], separator)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} cannot be read as a table. Is a quote left open? ({str(error)[:80]})") from None
    skipped = Counter(comment=len(comments) + comment_count, note=note_count)
    skipped["blank"] = line_count - record_line_count - skipped.total()
    return replace(table, comments=comment_rows, skipped=skipped).trim_margins()


def _normalise_text(content: bytes, path: Path) -> bytes:
    """UTF-8, in which each line ends in a line feed."""
    if content.startswith(b"PK\3\4"):
        raise InputError(f"{path} is a zip file. Unpack it or, if it is an Excel workbook, end its name in .xlsx.")
    content = decode_text(content, path).encode()
    if not content.isascii():
        for mark in INVISIBLE:
            content = content.replace(mark.encode(), b"")
    if MARKUP.match(content):
        raise InputError(f"{path} holds JSON or a web page, not a table.")
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise InputError(f"{path}, line {line}: {NOT_TEXT}")
    content = content.removesuffix(b"\x1a")  # Windows ends with it the files that it joins
    return content if content.endswith(b"\n") else content + b"\n"


def _sample_lines(content: bytes) -> list[str]:
    """The first lines that are not blank, without any that may be comments."""
    lines = islice(filter(bytes.strip, BytesIO(content)), SAMPLE_LINES)
    return [line.decode().rstrip("\n") for line in lines if not re.match(COMMENT + b"|" + DECORATION, line)]


def _split_top_comments(content: bytes) -> tuple[list[str], bytes]:
    """The comments above the first row, and the text with their lines left empty."""
    top = found[0] if (found := TOP_COMMENTS.match(content)) else b""
    if top:
        content = b"\n" * top.count(b"\n") + content[len(top) :]
    return [line.strip("#% \t") for line in top.decode().split("\n") if line.strip()], content


def _remove_comments(content: bytes, separator: str, filled_width: int, width: int) -> tuple[bytes, int]:
    """The text with each comment's line left empty, and the number of comments.

    A line that starts with # or % is data if it has a row's cells, except in columns between spaces, where a mark
    and a space always start a comment.
    """
    if not any(mark in content for mark in (b"#", b"%", b"`", b"---")):
        return content, 0
    escaped = re.escape(separator.encode())
    cell = rb'(?:"(?:[^"]|"")*+")?+[^\n%s]*+' % escaped
    row = rb"%s(?:%s%s){%d,%d}[ %s]*$" % (cell, escaped, cell, max(filled_width, 1) - 1, width - 1, escaped)
    # A spreadsheet pads a comment with separators.
    padded = rb"[#%%] [^\n%s]*+%s[ %s]*$" % (escaped, escaped, escaped)
    comment = rb"(?:%s|%s|(?= *[#%%])(?!%s).*)" % (DECORATION, COMMENT if separator == SPACE else padded, row)
    if not re.search(b"(?m)^" + comment, content):
        return content, 0
    parts = re.split(rb"(?m)(%s)|^%s" % (QUOTED, comment), content)
    return b"".join(filter(None, parts)), parts.count(None)


def _remove_notes(content: bytes, separator: str, path: Path) -> tuple[bytes, int]:
    """The text without the notes below the table, and the number of their lines that are not blank."""
    start = len(content) - 1
    for _ in range(MAX_NOTE_ROWS):
        start = content.rfind(b"\n", 0, max(start, 0))
    lines = content[start + 1 : -1].split(b"\n")
    rows = [split_lines([line.decode()], separator)[0] for line in lines]

    def locate_line(index: int) -> str:
        return f"{path}, line {content.count(b'\n', 0, start + 1) + index + 1}"

    if not (count := count_notes(split_lines(_sample_lines(content), separator), rows, locate_line)):
        return content, 0
    table = content[: -sum(len(line) + 1 for line in lines[-count:])]
    ends_inside_a_cell = table.count(b'"') % 2 and not content.count(b'"') % 2
    return (content, 0) if ends_inside_a_cell else (table, sum(map(any, rows[-count:])))


def _remove_outside_quotes(pattern: bytes, content: bytes) -> bytes:
    return re.sub(rb"(?m)(%s)|%s" % (QUOTED, pattern), rb"\1", content)


def _normalise_separators(content: bytes, separator: str, has_dictionaries: bool) -> bytes:
    if has_dictionaries:
        content = _quote_dictionaries(content.replace(b'"', b"'"))
    if separator == SPACE:
        content = content.replace(b"\t", b" ")
        if b" # " in content:
            content = _remove_outside_quotes(rb"(?<=\S) +# [^\n]*", content)
        while b"  " in content:
            content = content.replace(b"  ", b" ")
        return content.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")
    if b'"' in content and f'{separator} "'.encode() in content:
        return _remove_outside_quotes(rb'(?<=[%s]) +(?=")' % separator.encode(), content)
    return content


def _quote_dictionaries(content: bytes) -> bytes:
    if content.count(b"{") == content.count(b"}\n"):  # none is nested, which allows a much quicker way
        return content.replace(b"{", b'"{').replace(b"}\n", b'}"\n')
    return re.sub(rb"\{.*\}", rb'"\g<0>"', content)


def _iterate_records(content: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not an empty line, with the line that it starts on. Slow, so for samples and errors."""
    reader, line = csv.reader(map(bytes.decode, BytesIO(content)), delimiter=separator), 1
    for record in reader:
        if record:
            yield line, [cell.strip() for cell in record]
        line = reader.line_num + 1


def _parse_table(content: bytes, path: Path, separator: str) -> tuple[Table, int]:
    """The table, and the number of lines that its rows and the rows above it take."""
    sample = list(islice(_iterate_records(content, separator), SAMPLE_LINES))
    filled, width = measure_rows([row for _, row in sample])
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    start = next((line for line, row in sample if _fits_width(row, filled, width)), 1)
    above = [trim_empty_cells(row) for line, row in sample if line < start and any(row)]

    def iterate_body() -> Iterator[tuple[int, list[str]]]:
        return ((line, row) for line, row in _iterate_records(content, separator) if line >= start)

    def locate_row(row: int) -> str:
        try:
            line_numbers = (line for line, cells in iterate_body() if len(cells) == width)
            return f"{path}, line {next(islice(line_numbers, row, None))}"
        except csv.Error:
            return f"{path}, row {row + 1}"

    offset = sum(map(len, islice(BytesIO(content), start - 1)))
    try:
        columns = _read_columns(content, offset, separator, width)
    except pa.ArrowInvalid:
        lines = content.split(b"\n")
        for line, row in iterate_body():
            if len(row) == width or _is_blank(separator.join(row), separator):
                continue
            if not _fits_width(row, filled, width):
                raise RaggedRowError(
                    f"{path}, line {line}: {separator.join(row)[:60]!r} has {len(row)} cells, where other rows have "
                    f'{width}. Give every row all its cells, put "quotes" around a cell that holds {separator!r}, '
                    "and start a note with `# `."
                ) from None
            last = line - 1 + sum(cell.count("\n") for cell in row)
            ending = separator.encode() * (width - len(row))
            lines[last] = lines[last].rsplit(separator.encode(), max(len(row) - width, 0))[0] + ending
        content = b"\n".join(lines)
        columns = _read_columns(content, offset, separator, width)
    line_count = len(above) + len(columns[0])
    if b'"' in content:
        line_count += sum(pc.sum(pc.count_substring(column, "\n"), min_count=0).as_py() for column in columns)
    if not content.isascii() or any(gap.encode() in content for gap in {SPACE, "\t", '"'} - {separator}):
        columns = [pc.utf8_trim_whitespace(column) for column in columns]
    table = Table(str(path), columns, locate_row, rows_above=above, decimal_comma=DECIMAL_COMMA.get(separator))
    return table, line_count


def _fits_width(row: list[str], filled: int, width: int) -> bool:
    """Whether a row differs from the modal one, which fills `filled` cells, only in the separators at its end."""
    return filled <= len(row) and not any(row[width:])


def _is_blank(line: str, separator: str) -> bool:
    return not line.replace(separator, "").strip()


def _read_columns(content: bytes, offset: int, separator: str, width: int) -> list[Any]:
    names = [str(index) for index in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(pa.py_buffer(content).slice(offset)),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in content,
            invalid_row_handler=lambda row: "skip" if _is_blank(row.text, separator) else "error",
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return list(table.columns)
