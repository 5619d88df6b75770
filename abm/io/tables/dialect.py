"""The dialect of delimited text: its separator, its row width, and which quotes enclose cells."""

import csv
import re
from collections import Counter
from pathlib import Path

from abm.errors import InputError
from abm.io.tables.cells import is_number
from abm.io.tables.table import trim_empty_cells

SPACE = " "
MIN_WORD_COUNT = 3
# In order of preference: a file with semicolons may hold decimal commas too.
SEPARATORS = ("\t", ";", ",", "|")
# NetworkX ends each line with a dictionary, as in {'weight': 0.5}.
DICTIONARY = re.compile(r"(?<=[ \t,;|])\{(?:['\"].*)?\}$", re.MULTILINE)


def split_lines(lines: list[str], separator: str) -> list[list[str]]:
    """The cells of each record."""
    if separator == SPACE:
        lines = [line.replace("\t", SPACE).strip() for line in lines]
    records = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in record] for record in records]


def find_modal_width(rows: list[list[str]]) -> tuple[int, int]:
    """The most common cell count, and how many rows have it. Later rows break a tie: titles come first."""
    return (Counter(len(row) for row in reversed(rows) if any(row)).most_common(1) or [(1, 0)])[0]


def measure_rows(rows: list[list[str]]) -> tuple[int, int]:
    """The number of cells up to the last filled one, and the number of cells, in rows of the modal width."""
    width, _ = find_modal_width(rows)
    return max((len(trim_empty_cells(row)) for row in rows if len(row) == width), default=width), width


def split_sample(lines: list[str], separator: str) -> list[list[str]]:
    """As `split_lines`, but a line with an unmatched quote is one record if it and the next resemble an earlier one."""
    counts = [line.count(separator) for line in lines]
    cleaned, in_quotes, record_counts = list(lines), False, set(counts[:1])
    for index, line in enumerate(lines):
        if not line.count('"') % 2:
            if not in_quotes:
                record_counts.add(counts[index])
        elif not in_quotes and counts[index] in record_counts - {0} and len(set(counts[index : index + 2])) == 1:
            cleaned[index] = line.replace('"', "")
        else:
            in_quotes = not in_quotes
    return split_lines(cleaned, separator)


def find_separator(lines: list[str], named_csv: bool) -> str:
    lines = [DICTIONARY.sub("0", line) for line in lines]
    samples = {separator: split_sample(lines, separator) for separator in SEPARATORS}
    shapes = {separator: find_modal_width(rows) for separator, rows in samples.items()}
    # Where two fit as many rows, the one that joins the lines of quoted cells leaves fewer others.
    best = max(SEPARATORS, key=lambda each: (shapes[each][1] if shapes[each][0] > 1 else 0, -len(samples[each])))
    width, words = shapes[best][0], split_lines(lines, SPACE)
    if width > 1:
        # As in "1 2 0,5", or in columns that are lined up with both tabs and spaces.
        last = words[-1]
        return SPACE if len(last) > width and all(map(is_number, last)) else best
    # A single column may hold names with spaces in them.
    is_single_column = find_modal_width(words)[0] == 1 or (named_csv and len(words[0]) == 1)
    return "\t" if is_single_column else SPACE


def escape_stray_quotes(content: bytes, separator: bytes, width: int, path: Path) -> bytes:
    """Quote each cell that starts with a stray quote, which a CSV parser would otherwise extend over later rows.

    `content` ends in a line feed, and its rows have `width` cells.
    """
    escaped = re.escape(separator)
    # Stops at a quote that starts a cell and is not closed on its line.
    regular_text = re.compile(rb'(?:[^"]++|(?<=[^\n%s])"|"(?:[^"\n]++|"")*+")*+' % escaped)
    quoted_cell = re.compile(rb'"(?:[^"]++|"")*+"(?= *[\n%s])' % escaped)
    unquoted_cell = re.compile(rb"[^\n%s]*" % escaped)
    parts, copied, start = [], 0, 0
    while (start := _find_end(regular_text, content, start)) < len(content):
        quoted_end, end = (_find_end(pattern, content, start) for pattern in (quoted_cell, unquoted_cell))
        is_closed = quoted_end > start
        if is_closed and not _spans_full_rows(content, start, quoted_end, separator, width):
            start = quoted_end
            continue
        cell = content[start:end]
        is_last_text = content[end] == ord("\n") and len(cell.split()) >= MIN_WORD_COUNT
        # Many programs write tab-separated files without any quoting.
        if separator != b"\t" and (is_closed or not is_last_text):
            problem = "encloses lines that look like rows of the table" if is_closed else "is never closed"
            raise InputError(
                f"{path}, line {content.count(b'\n', 0, start) + 1}: a quote opens here and {problem}. "
                "Close it on this line, or remove it."
            )
        parts += [content[copied:start], b'"%s"' % cell.replace(b'"', b'""')]
        copied = start = end
    return b"".join([*parts, content[copied:]])


def _find_end(pattern: re.Pattern[bytes], content: bytes, start: int) -> int:
    return match.end() if (match := pattern.match(content, start)) else start


def _spans_full_rows(content: bytes, start: int, end: int, separator: bytes, width: int) -> bool:
    """Whether each line from `start` to `end` has `width` cells, and nothing suggests that they are one cell."""
    text = content[content.rfind(b"\n", 0, start) + 1 : content.find(b"\n", end)]
    # In prose a space follows a comma, and further quotes show that the file's writer quotes cells.
    if separator != b"\t" and (separator + b" " in content[start:end] or text.count(b'"') > 2):
        return False
    return width > 1 and all(line.count(separator) == width - 1 for line in text.split(b"\n"))
