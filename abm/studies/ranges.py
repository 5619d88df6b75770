"""Settings that may take any value between two ends, as a unit cube."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from abm.errors import InputError, ScenarioWarning
from abm.execution.inputs import check_networks
from abm.execution.runner import StudyRunner
from abm.measures import Values
from abm.scenario import Scenario, ScenarioSource
from abm.scenario.keys import split_key
from abm.scenario.schema.rules import Feed
from abm.scenario.schema.sweeps import Span
from abm.studies.sweep.axes import interpolate_values, is_integer_setting
from abm.studies.variants import Variants, format_overrides, load_without_warnings

type Bounds = Mapping[str, Sequence[float]]
NON_MODEL_KEYS = ("seed", "replicates", "format")


@dataclass(frozen=True)
class Interval:
    key: str
    low: float
    high: float
    is_integer: bool

    def compute_value(self, unit: float) -> float:
        span = Span(low=self.low, high=self.high)
        return interpolate_values(span, self.is_integer, np.array([unit]))[0]  # type: ignore[no-any-return]

    def snap_units(self, units: Values) -> Values:
        """For an integer setting, move each of `units` to the middle of its integer's bin."""
        bin_count = self.high + 1 - self.low
        return (np.minimum(np.floor(units * bin_count), bin_count - 1) + 0.5) / bin_count if self.is_integer else units

    def to_fractions(self, units: Values) -> Values:
        """The values at `units`, rescaled so that `low` is 0 and `high` is 1."""
        if not self.is_integer:
            return units
        return (np.vectorize(self.compute_value, otypes=[float])(units) - self.low) / (self.high - self.low)  # type: ignore[no-any-return]


def load_base_scenario(source: ScenarioSource) -> Scenario:
    """The scenario whose settings are to have ranges."""
    scenario = load_without_warnings(source)
    if scenario.sweep and scenario.sweep.vary:
        message = "The scenario's [sweep] is left out: only the settings that are given ranges vary."
        warnings.warn(message, ScenarioWarning, stacklevel=4)
    return scenario.model_copy(update={"sweep": None})


def add_ranged_feed(scenario: Scenario, keys: Collection[str]) -> Scenario:
    """A range for a key of `[feed]` gives every point a feed, and so the feed's measures."""
    needs_feed = scenario.feed is None and any(split_key(key)[0] == "feed" for key in keys)
    return scenario.model_copy(update={"feed": Feed()}) if needs_feed else scenario


def validate_ranges(bounds: Bounds, max_count: int) -> dict[str, tuple[float, float]]:
    if not isinstance(bounds, Mapping) or not 1 <= len(bounds) <= max_count:
        raise InputError(f"Give from 1 to {max_count} settings, each with its range, as in agents.forgetting=0.05:0.3.")
    return {key: _validate_range(key, pair) for key, pair in bounds.items()}


def build_intervals(runner: StudyRunner, ends: Mapping[str, tuple[float, float]]) -> list[Interval]:
    """Check the ranges at their corners, and learn from the scenario which settings are integers."""
    # Every pair of settings meets in all four of its corners.
    corners = [
        {key: pair[side if key != flipped else 1 - side] for key, pair in ends.items()}
        for flipped in (None, *ends)
        for side in (0, 1)
    ]
    variants = Variants(runner.scenario, corners)
    check_networks(map(runner.inputs.get_source, variants), lambda index: format_overrides(corners[index]))
    return [Interval(key, low, high, is_integer_setting(variants[0], key)) for key, (low, high) in ends.items()]


def build_overrides(intervals: Sequence[Interval], units: Values) -> dict[str, float]:
    return {each.key: each.compute_value(unit) for each, unit in zip(intervals, units, strict=True)}


def select_arms(scenario: Scenario, arms: Collection[str]) -> Scenario:
    """Drop the other arms, on which no trajectory depends, but keep the window that all the arms determined."""
    kept = {name: arm for name, arm in scenario.arms.items() if name in arms}
    return scenario.model_copy(update={"arms": kept, "window": scenario.effect_window})


def _validate_range(key: str, pair: Any) -> tuple[float, float]:
    if key in NON_MODEL_KEYS:
        raise InputError(f"{key} is not a setting of the model, so it cannot have a range.")
    ends = list(pair) if isinstance(pair, Sequence | np.ndarray) else []
    if (
        len(ends) != 2
        or not all(isinstance(end, Real) and abs(float(end)) < 1e30 for end in ends)
        or ends[0] >= ends[1]
    ):
        raise InputError(f"{key} = {pair!r}: a range is two numbers, the lower first.")
    low, high = (int(end) if float(end).is_integer() else float(end) for end in ends)
    return low, high
