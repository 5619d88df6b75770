"""One column of a user's table: text as written, and parsed as numbers."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError

type Text = Any
"""An Arrow array of strings, chunked or not, without nulls."""

MISSING_VALUES = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-")
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
ANY_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?")
THOUSANDS = r"^[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{point}]\d*)?$"
SPACED_THOUSANDS = " '\u00a0\u202f\u2019"


def is_number(cell: str) -> bool:
    """With a decimal point or comma."""
    return bool(ANY_NUMBER.fullmatch(cell))


def to_mask(mask: Any) -> NDArray[np.bool_]:
    return np.asarray(mask, dtype=bool)


def match_pattern(text: Text, pattern: str) -> NDArray[np.bool_]:
    return to_mask(pc.match_substring_regex(text, pattern))


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    text: Text
    """Without the spaces around it. An empty cell is ""."""
    locate_row: Callable[[int], str]
    """Describes the location of a row, as in "people.csv, line 12"."""
    decimal_comma: bool | None = False
    """Whether the file's separator shows that 1,234 is a fraction. None where it shows nothing, as in a workbook."""
    value_labels: Mapping[str, str] = field(default_factory=dict)
    """The label of each code, in a column from SPSS or Stata."""

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, row: int) -> str:
        return str(self.text[int(row)].as_py())

    def tolist(self) -> list[str]:
        return list(self.text.to_pylist())

    def apply_labels(self) -> Self:
        """The same cells, with each code that has a value label replaced by it."""
        if not self.value_labels:
            return self
        indices = pc.index_in(self.text, pa.array(list(self.value_labels)))
        labels = pc.take(pa.array(list(self.value_labels.values())), indices)
        return replace(self, text=pc.coalesce(labels, self.text), value_labels={})

    def find_empty(self) -> NDArray[np.bool_]:
        return to_mask(pc.equal(self.text, ""))

    def find_missing(self) -> NDArray[np.bool_]:
        """Which cells are empty, or say NA or the like."""
        return to_mask(pc.is_in(pc.ascii_lower(self.text), pa.array(MISSING_VALUES)))

    def reject_rows(self, invalid: NDArray[np.bool_], requirement: str) -> None:
        """Raise an error about the first invalid cell, if there is one."""
        if count := np.count_nonzero(invalid):
            row = int(invalid.argmax())
            value = repr(self[row][:60]) if self[row] else "empty"
            more = f" ({count:,} such in all)" if count > 1 else ""
            raise InputError(f"{self.locate_row(row)}: {self.name} is {value}{more}. {requirement}")

    def parse_numbers(self) -> NDArray[np.float64]:
        """NaN for a missing value. Anything else that is not a finite number is an error."""
        values = self.parse_numbers_or_nan()
        if np.isnan(values).any():
            self.reject_rows(np.isnan(values) & ~self.find_missing(), "It must be a number, as in 2.5.")
        return values

    def parse_numbers_or_nan(self) -> NDArray[np.float64]:
        """NaN for whatever is not a finite number."""
        try:
            values = pc.cast(self.text, pa.float64())
        except pa.ArrowInvalid:
            text = self._normalise_decimal_marks()
            values = pc.cast(pc.if_else(pc.match_substring_regex(text, NUMBER), text, "nan"), pa.float64())
        if self._may_have_thousands_points():
            self.check_thousands_points()
        numbers = np.asarray(values)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def _may_have_thousands_points(self) -> bool:
        if self.decimal_comma is None:
            # A program that writes 250 without decimals writes no 1.250 with them.
            padded = to_mask(pc.ends_with(self.text, "0")) & to_mask(pc.match_substring(self.text, "."))
            return bool(padded.any() and match_pattern(self.text, r"^[1-9]\d*$").any())
        return self.decimal_comma and not to_mask(pc.match_substring(self.text, ",")).any()

    def check_thousands_points(self) -> None:
        """As in 1.000 among integers, with no other use of the point to say what it means."""
        has_point = to_mask(pc.match_substring(self.text, "."))
        grouped = match_pattern(self.text.filter(has_point), THOUSANDS.format(mark=".", point=","))
        if grouped.all() and has_point.any() and match_pattern(self.text, r"^\d+$").any():
            advice = "Write 1000 for a thousand, or 1.0 for one."
            self.reject_rows(has_point, f"The point may mark decimals or thousands. {advice}")

    def _normalise_decimal_marks(self) -> Text:
        text = _remove_thousands_marks(pc.replace_substring(self.text, "\u2212", "-"), SPACED_THOUSANDS, ".,")
        commas = match_pattern(text, r"^[+-]?[\d.]*,[\d.,]+([eE][+-]?\d+)?$")
        if not commas.any():
            return text
        grouped = match_pattern(text, THOUSANDS.format(mark=",", point="."))
        if (commas & ~grouped).any():
            if not self.decimal_comma and not match_pattern(text, r"\.\d{3},").any():
                advice = "Other cells have a decimal comma, so the point may mark decimals or thousands. Use one mark."
                self.reject_rows(match_pattern(text, r"^[+-]?[1-9]\d{0,2}\.\d{3}$"), advice)
            return pc.replace_substring(_remove_thousands_marks(text, ".", ","), ",", ".")
        if match_pattern(text, r"^[+-]?\d*(,\d+)*\.\d+$|,\d+,").any() and not self.decimal_comma:
            return _remove_thousands_marks(text, ",", ".")
        if not self.decimal_comma or match_pattern(text, r"\d\.\d").any():
            self.reject_rows(commas, "The comma may mark decimals or thousands. Write numbers as in 1234.5.")
        return pc.replace_substring(text, ",", ".")


def _remove_thousands_marks(text: Text, marks: str, points: str) -> Text:
    grouped = pc.match_substring_regex(text, THOUSANDS.format(mark=marks, point=points))
    if not pc.any(grouped).as_py():
        return text
    return pc.if_else(grouped, pc.replace_substring_regex(text, f"[{marks}]", ""), text)
