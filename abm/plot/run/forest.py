"""A forest plot of the effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from abm.plot.labels import MAIN_MEASURES, SHARE_MEASURES, describe_direction, describe_intervals, get_measure_label
from abm.plot.layout.colours import Styles
from abm.plot.layout.facets import fit_x_axis, mark_empty
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.legends import Legend
from abm.plot.layout.options import Ax, FigureOptions
from abm.plot.layout.style import use_style
from abm.plot.layout.text import LINE_HEIGHT, format_group, measure_width, wrap_text
from abm.plot.selection import (
    Names,
    choose_arm_styles,
    choose_arms,
    choose_groups,
    choose_measures,
    describe_omitted_groups,
    list_extra_measures,
    prepare_figure,
)
from abm.scenario import Scenario
from abm.stats.descriptions import describe_group, describe_steps
from abm.stats.verdicts import get_min_effect, judge_effect
from abm.studies.run.results import Results

FURTHER_MEASURES = ("perceived_support", "mean_credence", "brier", "false_posts")
MIN_HEIGHT, MAX_HEIGHT = 0.4, 7.0


@dataclass(frozen=True)
class Row:
    """An arm's heading if it has no group. `depth` is in inches from the top."""

    arm: str
    group: str | None
    label: str
    depth: float


@use_style()
def effects(
    results: Results,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Each arm's effect over the window, with its interval: a panel for each measure."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario, narrow = results.scenario, setup.narrow
    arms, arms_note = choose_arms(results, arms, measures, groups, control=False)
    groups, styles = choose_groups(scenario, groups), choose_arm_styles(setup, scenario.arm_names, arms)
    rows, height = _build_rows(arms, groups, 1.15 if narrow else 1.9)
    columns = 2 if narrow else 4
    default = [*MAIN_MEASURES, *list_extra_measures(results), *FURTHER_MEASURES]
    measures = choose_measures(scenario, measures, default[: columns * (1 + (2 * height < MAX_HEIGHT))], ax)
    margin = max(measure_width(row.label, bold=row.group is None) for row in rows) + 0.1
    grid = FigureGrid(setup, len(measures), columns, height, margin)

    table = results.effects
    table = table[table["arm"].isin(arms) & table["group"].isin(groups) & table["measure"].isin(measures)]
    for index, (measure, axes) in enumerate(zip(measures, grid.axes, strict=True)):
        _draw_panel(axes, scenario, table[table["measure"] == measure], rows, styles, grid.panel_width)
        grid.set_title(axes, get_measure_label(measure))
        grid.set_xlabel(axes, f"Effect{describe_direction(scenario, measure)}")
        labelled = rows if index % grid.columns == 0 else []
        axes.set_yticks([row.depth for row in labelled], [row.label for row in labelled])
        for row, label in zip(labelled, axes.get_yticklabels(), strict=True):
            label.set_fontweight("bold" if row.group is None else "normal")
        axes.set_ylim(height, 0)

    note = f"Arm minus control, {describe_steps(*scenario.effect_window)}"
    note += f", among {describe_group(groups[0])}. " if len(groups) == 1 else ". "
    if SHARE_MEASURES & set(measures):
        note += "On a share of agents, an effect of 0.01 is one percentage point. "
    note += describe_intervals(scenario.replicates, "bars", paired=True)
    note += " A mark may hide a narrow interval." * (scenario.replicates > 1)
    note += arms_note + describe_omitted_groups(scenario, groups)
    return grid.finish_figure(table, _build_legend(scenario, measures), note)


def _build_legend(scenario: Scenario, measures: Sequence[str]) -> Legend:
    filled_mark, open_mark = (Line2D([], [], marker="o", color="0.3", mfc=face) for face in ("0.3", "white"))
    if scenario.replicates == 1:
        filled_mark.set_linestyle("")
        return [(filled_mark, "effect")]
    open_label = "interval includes 0"
    if any(get_min_effect(scenario, measure) for measure in measures):
        open_label += f" or is within ±{scenario.min_effect:g}"
    return [(filled_mark, "effect, with 95% interval"), (open_mark, open_label)]


def _build_rows(arms: Sequence[str], groups: Sequence[str], max_label_width: float) -> tuple[list[Row], float]:
    """The rows, and the height that they take."""
    entries: list[tuple[str, str | None, str]] = []
    for arm in arms:
        if len(groups) == 1:
            entries.append((arm, groups[0], wrap_text(arm, max_label_width, 3)))
        else:
            entries.append((arm, None, wrap_text(arm, max_label_width, 3, bold=True)))
            entries += [(arm, group, wrap_text(format_group(group), max_label_width, 1)) for group in groups]
    heights = np.array([LINE_HEIGHT * len(label.splitlines()) for *_, label in entries])
    gaps = np.array([0.08 if len(groups) == 1 else 0.05 * (group is None) for _, group, _ in entries])
    ends = np.cumsum(heights + gaps)
    padding = max(MIN_HEIGHT - ends[-1], 0) / 2
    ends += padding
    rows = [Row(*entry, depth) for entry, depth in zip(entries, ends - heights / 2, strict=True)]
    return rows, float(ends[-1] + padding) + 0.06


def _draw_panel(
    axes: Axes, scenario: Scenario, table: pd.DataFrame, rows: list[Row], styles: Styles, width: float
) -> None:
    axes.spines["left"].set_visible(False)
    axes.tick_params(left=False)
    if table.empty:
        mark_empty(axes)
        axes.set_xticks([])
        return
    depths_by_row = {(row.arm, row.group): row.depth for row in rows}
    depths = [depths_by_row[cell] for cell in zip(table["arm"], table["group"], strict=True)]
    colours = [styles[arm]["color"] for arm in table["arm"]]
    effect, low, high = values = table[["effect", "ci_low", "ci_high"]].to_numpy().T
    verdicts = [judge_effect(scenario, *row) for row in zip(table["measure"], low, high, strict=True)]
    fills = np.where(np.isin(verdicts, ["negligible", "unclear", "none"]), "white", colours)
    axes.hlines(depths, 0, 1, transform=axes.get_yaxis_transform(), color="0.92", linewidth=0.5, zorder=0)
    axes.axvline(0, color="black", linewidth=0.5)
    axes.hlines(depths, low, high, colors=colours, linewidth=1.2)
    axes.scatter(effect, depths, 11, facecolors=fills, edgecolors=colours, linewidths=0.8, zorder=3)

    fit_x_axis([axes], np.append(values, 0), width)
