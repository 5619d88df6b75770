"""Finding the notes that people write below a table."""

import re
from collections.abc import Callable

from abm.errors import InputError
from abm.io.tables.cells import is_number
from abm.io.tables.dialect import measure_rows
from abm.io.tables.table import trim_empty_cells

MAX_NOTE_ROWS = 30
LABEL = re.compile(
    r"(notes?|sources?|data( sources?)?|n\.?b\.?|legend|key|base|comments?) ?(:( |$)|\. )"
    r"|n ?= ?\d|\(\d+ rows?( affected)?\)|[*†©]+ \w+ \D",
    re.IGNORECASE,
)
MIN_SENTENCE_WORDS = 3


def count_notes(first_rows: list[list[str]], last_rows: list[list[str]], locate: Callable[[int], str]) -> int:
    """The number of `last_rows`, which include the empty ones, that are notes or lie below one.

    `locate` gives the file and line of an index of `last_rows`.
    """
    rows = [row for row in first_rows if sum(map(bool, row)) > 1 and not _is_labelled(row)]
    first_cells = [row[0] for row in rows[1:]]
    if not first_cells:
        return 0
    filled_width, width = measure_rows(rows)
    numbered = 2 * sum(map(is_number, first_cells)) > len(first_cells)
    max_word_count = max(len(cell.split()) for cell in first_cells)
    count = 0
    for index, row in reversed(list(enumerate(last_rows))):
        filled = list(filter(None, row))
        if not filled:
            continue
        if not (_is_labelled(row) or (len(filled) == 1 and not is_number(filled[0]))):
            break
        is_separate = len(row) < filled_width or not any(last_rows[max(index - 1, 0)])
        if len(filled) > 1 and len(trim_empty_cells(row)) <= width and (len(filled) >= filled_width or not is_separate):
            if numbered or row[0].endswith(":"):
                raise InputError(
                    f"{locate(index)}: {' '.join(filled)[:60]!r} looks like a note, but has as many cells as a row of "
                    "data. Remove it."
                )
            break
        # A single cell may as well be an id whose other cells are empty, or a row that is cut short.
        word_count = len(filled[0].split())
        is_sentence = (
            word_count > 1 if numbered else is_separate and word_count >= max(MIN_SENTENCE_WORDS, max_word_count + 1)
        )
        if _is_labelled(row) or (row[0] and is_sentence):
            count = len(last_rows) - index
    return count


def _is_labelled(row: list[str]) -> bool:
    return bool(LABEL.match(" ".join(row).strip()))
