"""What figures over time share: mean curves, the axis of steps, campaigns and deliveries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from abm.measures import Values
from abm.plot.layout.colours import CAMPAIGN_SHADE, Styles
from abm.plot.layout.facets import choose_ticks
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.text import measure_width
from abm.results.tables import get_measure_values
from abm.scenario import WHOLE, Scenario
from abm.stats import estimate
from abm.studies.run.results import Results

# More than a printer resolves across a panel.
MAX_STEPS = 3000
DELIVERY_MARK: dict[str, Any] = {"marker": "^", "markersize": 3.5, "markeredgewidth": 0, "linestyle": ""}


@dataclass(frozen=True)
class Curve:
    """A mean and its interval, at the steps where there is one."""

    step: NDArray[np.intp]
    mean: Values
    ci_low: Values
    ci_high: Values

    def build_table(self, **names: str) -> pd.DataFrame:
        return pd.DataFrame(names | vars(self))

    def draw_on(self, axes: Axes, label: str, style: dict[str, Any], opacity: float) -> None:
        axes.plot(self.step, self.mean, label=label, marker="o" if len(self.step) == 1 else "", **style)
        if len(self.step) == 1:
            axes.vlines(self.step, self.ci_low, self.ci_high, color=style["color"], linewidth=0.7)
        elif not np.isnan(self.ci_low).all():
            axes.fill_between(self.step, self.ci_low, self.ci_high, color=style["color"], alpha=opacity, linewidth=0)


class Curves:
    """A measure's curve for any arm and group: its level or, if `paired`, its difference from control."""

    def __init__(self, results: Results, measure: str, paired: bool = False) -> None:
        self.scenario, self.paired = results.scenario, paired
        self.values = get_measure_values(results.scenario, results.timeseries, measure)

    def __call__(self, arm: str, group: str) -> Curve:
        values = self.values[..., [WHOLE, *self.scenario.groups].index(group)]
        samples = values[self.scenario.arm_names.index(arm)] - (values[0] if self.paired else 0)
        steps = np.flatnonzero(~np.isnan(samples).all(axis=0))
        if len(steps) > MAX_STEPS:
            steps = steps[np.linspace(0, len(steps) - 1, MAX_STEPS).astype(int)]
        return Curve(steps, *estimate(samples[:, steps], axis=0)[:3])


def set_step_axis(grid: FigureGrid, first: float, last: float) -> None:
    tick_count = grid.panel_width / (measure_width(f"{last:.0f}") + 0.12)
    ticks = choose_ticks(first, last, int(np.clip(tick_count, 2, 6)), integer=True)
    for axes in grid.axes:
        axes.set_xticks(ticks)
        axes.set_xlim(first, last)


class EventMarks:
    """Shades the campaigns, and marks deliveries in a strip that takes the share `strip_height` of a panel's height."""

    def __init__(self, scenario: Scenario, arms: Sequence[str], styles: Styles | None = None) -> None:
        """With the arms' `styles`, deliveries at different steps are marked in the arms' colours."""
        self.scenario, self.arms = scenario, [arm for arm in arms if arm in scenario.arms]
        schedules = {tuple(self._list_delivery_steps(arm, group) for group in scenario.groups) for arm in self.arms}
        self.same_schedule = len(schedules) == 1
        self.styles = None if self.same_schedule else styles
        rows = len(schedules) if self.same_schedule else len(self.arms)
        self.row_height = min(0.045, 0.3 / max(rows, 1))
        self.strip_height, self.shaded, self.marked = rows * self.row_height, False, False

    def _list_delivery_steps(self, arm: str, group: str) -> tuple[int, ...]:
        scenario = self.scenario
        on_claim = filter(scenario.is_acted_on, scenario.arms[arm])
        applicable = (each for each in on_claim if group in (WHOLE, *scenario.get_target_groups(each)))
        return tuple(sorted({step for each in applicable for step in each.at}))

    def draw_marks(self, axes: Axes, group: str, only_arm: str | None = None) -> None:
        """Mark the events of `group`, for every arm or for `only_arm`."""
        scenario = self.scenario
        for campaign in scenario.campaigns:
            if group in (WHOLE, *scenario.get_target_groups(campaign)):
                end = campaign.end or scenario.steps
                axes.axvspan(campaign.start - 0.5, end + 0.5, color=CAMPAIGN_SHADE, linewidth=0, zorder=0)
                self.shaded = True
        arms = [arm for arm in self.arms if only_arm in (None, arm)]
        for row, arm in enumerate(arms[:1] if self.same_schedule else arms):
            if steps := self._list_delivery_steps(arm, group):
                colour = self.styles[arm]["color"] if self.styles else "0.3"
                heights = np.full(len(steps), (row + 0.6) * self.row_height)
                marks = Line2D(steps, heights, color=colour, transform=axes.get_xaxis_transform(), **DELIVERY_MARK)
                axes.add_artist(marks).set(clip_on=False, in_layout=False)
                self.marked = True

    def build_legend(self) -> list[tuple[Artist, str]]:
        """Entries for the kinds of event that have been drawn."""
        entries: list[tuple[Artist, str]] = []
        if self.marked:
            label = "delivery, in its arm's colour" if self.styles else "delivery"
            entries.append((Line2D([], [], color="0.3", **DELIVERY_MARK), label))
        if self.shaded:
            entries.append((Patch(color=CAMPAIGN_SHADE), "campaign"))
        return entries
