"""Reading Matrix Market. The entry in row i and column j is an edge from i to j.

SciPy's reader is not used: as of 1.17 it reads the weight `2,5` as 2, fills a symmetric array that is cut short with
zeros, and crashes the interpreter on a file that ends inside a number such as `2e`.
"""

import re
from pathlib import Path

import numpy as np

from abm.networks.importers.formats.lines import LineParser
from abm.networks.importers.raw_graph import RawGraph

# The Network Repository's files often start with one % in place of two.
BANNER = re.compile(r"\s*%+[ \t]*MatrixMarket[ \t]+matrix[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)", re.IGNORECASE)
FIELDS = "real", "double", "integer", "unsigned-integer", "pattern"
ALLOWED = ("coordinate", "array"), FIELDS, ("general", "symmetric")


def read_matrix_market(path: Path) -> RawGraph:
    lines = LineParser(path, "matrix_market")
    layout, field, symmetry = _parse_banner(lines)
    numbers, directed = next(iter(lines), "").split(), symmetry == "general"
    expected = "rows columns entries" if layout == "coordinate" else "rows columns"
    if len(numbers) != len(expected.split()):
        raise lines.build_error(f"expected the size, as `{expected}`, but found {' '.join(numbers)[:40]!r}.")
    size, width = lines.parse_size(numbers[0]), lines.parse_count(numbers[1], "columns")
    if size != width:
        raise lines.build_error(f"the matrix is {size:,} by {width:,}. It needs a row and a column for each agent.")
    if layout == "coordinate":
        expected_count = lines.parse_count(numbers[2], "entries")
        count = _read_coordinates(lines, size, field != "pattern", directed)
    else:
        expected_count = size * size if directed else size * (size + 1) // 2
        count = _read_array(lines, size, directed)
    if count != expected_count:
        problem = f"the file ends after {count:,} entries, but its size line calls for {expected_count:,}."
        advice = "Is it cut short?" if count < expected_count else "Correct the size line."
        raise lines.build_error(f"{problem} {advice}")
    lines.skipped["comment"] -= 1  # the banner
    return lines.build_graph(np.arange(1, size + 1), {}, directed)


def _parse_banner(lines: LineParser) -> list[str]:
    banner = BANNER.match(lines.text)
    if banner is None:
        raise lines.build_error("a Matrix Market file starts like `%%MatrixMarket matrix coordinate real general`.")
    words = [word.lower() for word in banner.groups()]
    for word, allowed in zip(words, ALLOWED, strict=True):
        if word not in allowed:
            raise lines.build_error(
                f"a matrix that is {word[:40]!r} cannot be a network. Allowed: {', '.join(allowed)}."
            )
    return words


def _read_coordinates(lines: LineParser, size: int, weighted: bool, directed: bool) -> int:
    """Return the number of entries."""
    for line in lines:
        fields = line.split()
        if len(fields) != 2 + weighted:
            shape = "row column value" if weighted else "row column"
            raise lines.build_error(f"by the file's first line an entry is `{shape}`, but this is {line[:40]!r}.")
        lines.add_entry(fields, size, weighted, directed)
    return len(lines.sources)


def _read_array(lines: LineParser, size: int, directed: bool) -> int:
    """Return the number of entries. They are in column-major order; a symmetric matrix has only the lower triangle."""
    count = row = column = 0
    for line in lines:
        for text in line.split():
            if lines.parse_number(text):
                lines.add_edge(row, column, text, directed)
            count, row = count + 1, row + 1
            if row >= size:
                column += 1
                row = 0 if directed else column
    return count
