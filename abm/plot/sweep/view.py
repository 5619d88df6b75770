"""The part of a sweep that a figure shows."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from abm.errors import InputError, join_items
from abm.plot.labels import (
    describe_intervals,
    format_effect_label,
    format_key,
    format_level_label,
    get_measure_label,
)
from abm.plot.layout.options import Ax
from abm.plot.layout.text import format_number
from abm.plot.selection import MAX_LINES, Names, choose_names, choose_one, select_largest_arms
from abm.scenario import CONTROL
from abm.scenario.overrides.parsing import format_setting
from abm.stats.descriptions import describe_group, describe_steps
from abm.stats.levels import select_names
from abm.studies.sweep.results import SweepResults

type Quantity = Literal["effect", "level", "difference"]
type Where = Mapping[str, Any] | None
# Each quantity's table, and its columns there.
QUANTITIES = {
    "effect": ("effects", ["effect", "ci_low", "ci_high"]),
    "level": ("outcomes", ["level", "level_low", "level_high"]),
    "difference": ("outcomes", ["difference", "ci_low", "ci_high"]),
}


def format_value(value: Any) -> str:
    return value if isinstance(value, str) else format_number(value, 3 if 0 < abs(value) < 100 else 9)


class SweepView:
    """One group, at the points that `where` leaves. `free_keys` are the keys that still vary."""

    def __init__(self, results: SweepResults, group: Names, where: Where, quantity: str | None = None) -> None:
        self.results, self.scenario = results, results.scenario
        default = "level" if results.effects.empty else "effect"
        self.quantity = choose_one("quantity", quantity, list(QUANTITIES), default)
        name, self.columns = QUANTITIES[self.quantity]
        table: pd.DataFrame = getattr(results, name)
        if table.empty:
            raise InputError("The sweep has no arm besides control, so it has no effects.")
        groups = list(table["group"].unique())
        self.group = choose_one(
            "group", group, groups, next((each for each in results.groups if each in groups), groups[0])
        )
        self._table = table[table["group"] == self.group]
        # Arms that only some points have come after the scenario's own, which keep their colours.
        self.all_arms = list(dict.fromkeys([*self.scenario.arm_names, *results.outcomes["arm"].unique()]))
        self._arms = sorted(self._table["arm"].unique(), key=self.all_arms.index)
        self.points, self.fixed_values = results.points, dict[str, Any]()
        for key, value in (where or {}).items():
            self.fix_key(select_names("varied key", key, results.keys)[0], value)

    @property
    def free_keys(self) -> list[str]:
        keys = [key for key in self.results.axes if self.points[key].nunique() > 1]
        return keys if self.results.grid else sorted(keys, key=lambda key: not self.is_numeric(key))

    def list_values(self, key: str) -> list[Any]:
        """Numbers in order, and names as they were given."""
        values = self.points[key].unique().tolist()
        return values if isinstance(values[0], str) else sorted(values)

    def format_values(self, key: str) -> list[str]:
        """Rounded, unless that would make two labels equal."""
        labels = [format_value(value) for value in self.list_values(key)]
        return labels if len(set(labels)) == len(labels) else [str(value) for value in self.list_values(key)]

    def is_numeric(self, key: str) -> bool:
        return self.points[key].dtype.kind in "iuf" and bool(np.isfinite(self.points[key]).all())

    def is_logarithmic(self, key: str) -> bool:
        """Whether the values span a wide ratio, and lie more evenly by ratio than by difference."""
        values = np.array(self.list_values(key))
        if not self.is_numeric(key) or len(values) < 3 or not 0 < 15 * values[0] <= values[-1]:
            return False
        by_ratio, by_difference = (np.diff(each).max() / np.ptp(each) for each in (np.log(values), values))
        return bool(by_ratio < by_difference)

    def fix_key(self, key: str, value: Any) -> None:
        column = self.points[key]
        if column.dtype.kind in "iuf" and isinstance(value, int | float | np.number):
            matches = np.isclose(column, value, rtol=1e-6, atol=0)
        else:
            matches = (column.astype(str) == format_setting(value)).to_numpy()
        if not matches.any():
            raise InputError(f"No point has {key} = {value}. Allowed: {join_items(self.list_values(key))}.")
        self.points, self.fixed_values[key] = self.points[matches], column[matches].iloc[0]

    def fix_other_keys(self, shown: Sequence[str]) -> None:
        """On a grid, fix the keys not in `shown` to their values at the reference point."""
        if self.results.grid:
            for key in (key for key in self.free_keys if key not in shown):
                self.fix_key(key, self.results.points[key].iloc[self.results.reference])

    def choose_keys(self, requested: Names, default: Sequence[str]) -> list[str]:
        """The `requested` keys, then as many of the default ones as are still needed."""
        names = choose_names("varied key", requested, self.results.keys, [])
        # A requested key replaces the default key that it varies with.
        taken = [key for key in default if any(self._is_linked(key, name) for name in names)]
        return [*names, *(key for key in default if key not in taken)]

    def _is_linked(self, key: str, other: str) -> bool:
        if key == other or other in self.results.axes:
            return key == other
        return bool((self.results.points.groupby(key)[other].nunique() == 1).all())

    def choose_measures(self, requested: Names, max_count: int, ax: Ax, known: Sequence[str] = ()) -> list[str]:
        known = known or list(self._table["measure"].unique())
        default = [each for each in self.results.measures if each in known] or known
        return choose_names("measure", requested, known, default[:max_count], ax)

    def choose_arms(self, requested: Names, measures: Names, max_count: int = MAX_LINES) -> tuple[list[str], str]:
        """The `requested` arms or else those with the largest effects on `measures`, and a sentence for the note."""
        if requested is not None:
            return select_names("arm", requested, self._arms), ""
        control, effects = [CONTROL] * (CONTROL in self._arms), self.results.effects
        if len(control) == max_count or control == self._arms:
            return control, ""
        rows = effects["measure"].isin(self.choose_measures(measures, 3, None)) & (effects["group"] == self.group)
        effects = effects[rows & effects["point"].isin(self.points["point"])]
        arms, note = select_largest_arms(self._arms[len(control) :], effects, max_count - len(control))
        return control + arms, note

    def select_rows(self, measures: Sequence[str], arms: Sequence[str]) -> pd.DataFrame:
        table = self._table
        rows = table["point"].isin(self.points["point"]) & table["measure"].isin(measures) & table["arm"].isin(arms)
        splits = ["lower", "upper", "upper_share"] if self.quantity == "level" else []
        return table.loc[rows, ["point", *self.results.keys, "arm", "group", "measure", *self.columns, *splits]]

    def format_label(self, measure: str) -> list[str]:
        if self.quantity == "difference":
            return [get_measure_label(measure), "(minus the reference point)"]
        return (format_level_label if self.quantity == "level" else format_effect_label)(measure)

    def describe_setting(self, key: str, value: Any) -> str:
        return f"{format_key(key)} = {format_value(value)}"

    @property
    def replicates(self) -> int:
        return int(self._table["replicates"].max())

    def describe_selection(self, lead: str = "") -> str:
        """What the numbers are, and where in the sweep."""
        results = self.results
        reference = ", ".join(
            self.describe_setting(key, results.points[key].iloc[results.reference]) for key in results.axes
        )
        leads = {"effect": "Arm minus control", "level": "Levels", "difference": f"Differences from {reference}"}
        steps = describe_steps(*results.window) if results.window else "averaged over each point's window"
        note = f"{lead or leads[self.quantity]}, {steps}, among {describe_group(self.group)}."
        if self.fixed_values:
            note += f" {'; '.join(self.describe_setting(*each) for each in self.fixed_values.items())}."
        if not results.grid:
            note += f" {len(self.points):,} points of a Latin hypercube: the other settings vary from point to point."
        if linked_keys := [format_key(key) for key in results.keys if key not in results.axes]:
            note += f" Varied in step with another setting: {join_items(linked_keys, 5)}."
        return note

    def describe_intervals(self, marks: str) -> str:
        note = describe_intervals(self.replicates, marks, paired=self.quantity != "level")
        adjusted = self.scenario.sweep and self.scenario.sweep.adjust and self.quantity != "level"
        return note + " They are widened to hold all together." * bool(adjusted and self.replicates > 1)
