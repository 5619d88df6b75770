"""What a sweep keeps of one claim at one point."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from abm.execution.replicate import ReplicateOutput
from abm.measures import Measure, Values, get_measures
from abm.results.tables import Columns
from abm.scenario import WHOLE, Scenario
from abm.scenario.schema.sweeps import Sweep
from abm.stats import compute_window_mean
from abm.stats.verdicts import BRIER


def summarise_replicate(scenario: Scenario, outcome: ReplicateOutput) -> list[Any]:
    """Levels by [window or last step, measure, arm, claim and group], the rows of reach, and agents reached by arm."""
    levels = np.stack([compute_window_mean(outcome.values, scenario.effect_window, axis=2), outcome.values[:, :, -1]])
    parts = outcome.rows.get("reach")
    reach = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts else {}
    counts = {int(part["arm"][0]): part["agents"][0] for part in outcome.rows.get("agents_reached", ())}
    return [levels, reach, np.array([counts[arm] for arm in sorted(counts)], np.int64)]


@dataclass(frozen=True, eq=False)
class Point:
    scenario: Scenario
    """With `[claims]`, the view of one claim."""
    groups: list[str]
    measures: dict[str, Measure]
    values: Values
    """By [window or last step, arm, group, measure, replicate]."""
    reach: list[Columns]
    """By replicate."""
    agents_reached: NDArray[np.int64]
    """By [arm other than control, replicate]."""
    brier: Values
    """Over the window, by [arm, claim, group, replicate], for every claim and group even if the point is narrowed."""

    @classmethod
    def split_replicates(cls, scenario: Scenario, summaries: list[Any]) -> list[Self]:
        """One for each claim, from the result of `summarise_replicate` for each replicate."""
        levels, reach, counts = zip(*summaries, strict=True)
        all_values = np.stack(levels, axis=-1).transpose(0, 2, 3, 1, 4)
        values = np.ascontiguousarray(np.split(all_values, scenario.claim_count, axis=2))
        groups, measures, agents_reached = [WHOLE, *scenario.groups], get_measures(scenario), np.stack(counts, axis=-1)
        brier = values[:, 0, :, :, list(measures).index(BRIER)].swapaxes(0, 1)
        return [
            cls(
                view,
                groups,
                measures,
                values[claim],
                [_select_rows(each, claim) for each in reach],
                agents_reached,
                brier,
            )
            for claim, view in enumerate(scenario.split_claims())
        ]

    @property
    def names(self) -> list[list[str]]:
        return [list(self.scenario.arm_names), self.groups, list(self.measures)]

    def select_requested(self, settings: Sweep) -> Self:
        """With only the groups and measures that the sweep asks for."""
        groups, measures = select_groups_and_measures(self.scenario, settings)
        values = self.align_values([self.names[0], groups, list(measures)])
        return replace(self, groups=groups, measures=measures, values=values)

    def align_values(self, names: list[list[str]]) -> Values:
        """The values for other lists of arms, groups and measures, with NaN for those that this point lacks."""
        values = self.values
        for axis, (own, requested) in enumerate(zip(self.names, names, strict=True), start=1):
            if own != requested:
                indices = {name: index for index, name in enumerate(own)}
                padded = np.insert(values, len(own), np.nan, axis)
                values = padded.take(np.array([indices.get(name, -1) for name in requested], dtype=np.intp), axis)
        return values


def _select_rows(rows: Columns, claim: int) -> Columns:
    return {name: values[rows["claim"] == claim] for name, values in rows.items()} if "claim" in rows else rows


def select_groups_and_measures(scenario: Scenario, settings: Sweep) -> tuple[list[str], dict[str, Measure]]:
    """Those of a point's groups and measures that go into the tables."""
    groups, measures = [WHOLE, *scenario.groups], get_measures(scenario)
    return (
        [name for name in dict.fromkeys(settings.groups or groups) if name in groups],
        {name: measures[name] for name in settings.measures or measures if name in measures},
    )
