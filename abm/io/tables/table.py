"""A user's table, as columns of text."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError, format_count, suggest_names
from abm.io.tables.cells import Cells, Text, to_mask


class RaggedRowError(InputError):
    """A row or header with another number of cells than the other rows."""


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """The file, for messages."""
    columns: list[Text]
    locate_row: Callable[[int], str]
    """Describes the location of a row, as in "people.csv, line 12". It may be slow, so it is for errors."""
    header: list[str] | None = None
    """The columns' names as written, with "" for one that has none."""
    rows_above: Sequence[list[str]] = ()
    """The rows at the top of the file that have another number of cells, such as a title."""
    comments: Sequence[list[str]] = ()
    """The comments at the top of the file, without their marks, as cells."""
    decimal_comma: bool | None = False
    skipped: Counter[str] = field(default_factory=Counter)
    """The number of lines of the file that are neither header nor data, by kind, such as "comment"."""
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column name, the label of each code."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def __contains__(self, name: str) -> bool:
        return normalise_name(name) in self.names

    @cached_property
    def names(self) -> list[str]:
        """In lower case. Without a header they are "1", "2" and so on."""
        if self.header is None:
            return [str(number + 1) for number in range(len(self.columns))]
        return [normalise_name(name) for name in self.header]

    @property
    def notes(self) -> tuple[str, ...]:
        """The load report's sentence on skipped lines, if there are any."""
        return describe_skipped_lines(self.source, self.skipped + Counter(title=len(self.rows_above)))

    def get_column(self, name: str, key: str = "") -> Cells:
        """The column of this name, in any letter case. `key` is the setting that names it, if one does."""
        return self.get_column_at(self.get_column_index(name, key))

    def get_column_index(self, name: str, key: str = "") -> int:
        names, prefix = self.names, f"{key} = {name!r}: " if key else ""
        if (count := names.count(normalise_name(name))) > 1:
            raise InputError(f"{prefix}{self.source} has {count} columns called {name!r}. Rename all but one.")
        if not count:
            numbered = "" if self.header else "It has no header, so its columns go by number. "
            hint = suggest_names(name, filter(None, self.header or names))
            raise InputError(f"{prefix}{self.source} has no column {name!r}. {numbered}{hint}")
        return names.index(normalise_name(name))

    def get_column_at(self, index: int) -> Cells:
        name = self.header[index] if self.header else ""
        labels = self.value_labels.get(name, {})
        return Cells(name or f"column {index + 1}", self.columns[index], self.locate_row, self.decimal_comma, labels)

    def get_first_rows(self, count: int) -> list[list[str]]:
        return [list(row) for row in zip(*(column[:count].to_pylist() for column in self.columns), strict=True)]

    def build_error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.locate_row(row)}: {problem}")

    def slice_rows(self, first: int) -> Self:
        columns, locate_row = [each[first:] for each in self.columns], self.locate_row
        return replace(self, columns=columns, locate_row=lambda row: locate_row(row + first))

    def skip_rows(self, count: int, kind: str) -> Self:
        """Drop the first `count` rows, and count them as skipped lines of this `kind`."""
        return self.slice_rows(count).count_skipped(count, kind)

    def count_skipped(self, count: int, kind: str) -> Self:
        return replace(self, skipped=self.skipped + Counter({kind: count}))

    def skip_where(self, mask: NDArray[np.bool_], kind: str) -> Self:
        """Drop the rows where `mask` is true, and count them as skipped lines of this `kind`."""
        if not mask.any():
            return self
        locate_row, rows = self.locate_row, np.flatnonzero(~mask)
        columns = [each.take(rows) for each in self.columns]
        table = replace(self, columns=columns, locate_row=lambda row: locate_row(rows[row]))
        return table.count_skipped(len(self) - len(rows), kind)

    def skip_matching_rows(self, cells: list[str], kind: str = "repeated header") -> Self:
        is_match = np.ones(len(self), dtype=bool)
        for column, cell in zip(self.columns, cells, strict=True):
            same = pc.equal(column, cell)
            if not pc.any(same).as_py():
                return self
            is_match &= to_mask(same)
        return self.skip_where(is_match, kind)

    def trim_margins(self) -> Self:
        """Drop empty rows, and the empty columns at either side."""
        table = self.skip_matching_rows([""] * len(self.columns), "blank")
        if not len(table):
            raise InputError(f"{self.source} holds no table: it is empty.")
        columns = list(table.columns)
        # Rows above may be a header for columns that are empty here, so these keep their indices.
        min_width = max(map(len, self.rows_above), default=0)
        while len(columns) > min_width and is_empty(columns[-1]):
            columns.pop()
        while not min_width and is_empty(columns[0]):
            columns.pop(0)
        return replace(table, columns=columns)


def describe_skipped_lines(source: object, skipped: Mapping[str, int]) -> tuple[str, ...]:
    """The load report's sentence for the line counts in `skipped`, by kind, or none if all are 0."""
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in skipped.items() if count)
    return (f"{source}: skipped {format_count(sum(skipped.values()), 'line')} ({kinds}).",) if kinds else ()


def is_empty(column: Text) -> bool:
    return not len(column) or not (column[0].as_py() or pc.max(pc.binary_length(column)).as_py())


def normalise_name(name: str) -> str:
    return " ".join(name.lower().split())


def trim_empty_cells(row: list[str]) -> list[str]:
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]
