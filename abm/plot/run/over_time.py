"""Figures over time: levels, effects, and the gaps between belief, report and perceived support."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from abm.plot.labels import (
    BOUNDED_MEASURES,
    describe_intervals,
    describe_truth,
    format_effect_label,
    format_level_label,
)
from abm.plot.layout.colours import get_band_opacity, lighten_colour
from abm.plot.layout.facets import FacetGrid, count_page_rows, mark_empty, share_y_axis
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import Width, use_style
from abm.plot.layout.text import format_group
from abm.plot.run.timeline import Curve, Curves, EventMarks, set_step_axis
from abm.plot.selection import (
    MAX_LINES,
    Names,
    choose_arm_styles,
    choose_arms,
    choose_group_styles,
    choose_groups,
    choose_measures,
    describe_omitted_groups,
    list_extra_measures,
    prepare_figure,
)
from abm.scenario import WHOLE
from abm.studies.run.results import Results

DEFAULT_MEASURES = ("private_support", "public_support", "perceived_support", "polarization")
LINE_STYLES: dict[str, dict[str, Any]] = {
    "private_support": {"label": "believe H", "linestyle": "-", "linewidth": 1.2},
    "public_support": {"label": "say H", "linestyle": (0, (3.5, 1.3)), "linewidth": 1.0},
    "perceived_support": {"label": "are thought to say H", "linestyle": (0, (1, 1.3)), "linewidth": 0.9},
}
GAP_OPACITY = 0.42
ERROR_BAR_COUNT = 3


@use_style()
def trajectories(
    results: Results,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Measures over time: a line for each arm, and a panel for each measure and group."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario = results.scenario
    arms, arms_note = choose_arms(results, arms, measures, groups)
    groups = choose_groups(scenario, groups, ax)
    measures = choose_measures(scenario, measures, _list_default_measures(results, setup.width, len(groups)), ax)
    return _draw_curves(results, setup, measures, arms, groups, arms_note)


@use_style()
def group_trajectories(
    results: Results,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Measures over time: a line for each group, and a panel for each measure and arm."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario = results.scenario
    arms, arms_note = choose_arms(results, arms, measures, groups, ax)
    measures = choose_measures(scenario, measures, _list_default_measures(results, setup.width, len(arms)), ax)
    groups = choose_groups(scenario, list(scenario.groups)[:MAX_LINES] if groups is None else groups)
    return _draw_curves(results, setup, measures, arms, groups, arms_note, lines_are_groups=True)


@use_style()
def effect_over_time(
    results: Results,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Each arm minus control at every step, paired by replicate."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario = results.scenario
    arms, arms_note = choose_arms(results, arms, measures, groups, control=False)
    groups = choose_groups(scenario, groups, ax)
    measures = choose_measures(scenario, measures, _list_default_measures(results, setup.width, len(groups)), ax)
    return _draw_curves(results, setup, measures, arms, groups, arms_note, paired=True)


def _list_default_measures(results: Results, width: Width, columns: int) -> list[str]:
    return [*DEFAULT_MEASURES, *list_extra_measures(results)][: count_page_rows(width, columns)]


def _draw_curves(
    results: Results,
    setup: FigureSetup,
    measures: Sequence[str],
    arms: Sequence[str],
    groups: Sequence[str],
    arms_note: str,
    lines_are_groups: bool = False,
    paired: bool = False,
) -> Figure:
    scenario = results.scenario
    label = format_effect_label if paired else format_level_label
    if lines_are_groups:
        styles = choose_group_styles(setup, scenario, groups)
        titles, lines = arms, [(format_group(group), styles[group]) for group in groups]
        panels = [[(arm, group) for group in groups] for arm in arms]
    else:
        styles = choose_arm_styles(setup, scenario.arm_names, arms)
        titles, lines = [format_group(group) for group in groups], list(styles.items())
        panels = [[(arm, group) for arm in arms] for group in groups]
    grid = FacetGrid(setup, [label(measure) for measure in measures], titles, "Step")
    events, tables = EventMarks(scenario, arms, None if lines_are_groups else styles), []

    for measure, row in zip(measures, grid.panels, strict=True):
        curves = Curves(results, measure, paired)
        for axes, panel in zip(row, panels, strict=True):
            for (arm, group), (name, style) in zip(panel, lines, strict=True):
                curve = curves(arm, group)
                curve.draw_on(axes, name, style, get_band_opacity(len(lines)))
                tables.append(curve.build_table(arm=arm, group=group, measure=measure))
            if all(table.empty for table in tables[-len(lines) :]):
                mark_empty(axes)
            elif paired:
                axes.axhline(0, color="black", linewidth=0.5, zorder=1)
                axes.update_datalim([(0, 0)])
            events.draw_marks(axes, *((WHOLE, arm) if lines_are_groups else (group, None)))
        strip_height = events.row_height if lines_are_groups else events.strip_height
        share_y_axis(row, strip_height, bounded=not paired and measure in BOUNDED_MEASURES)
    set_step_axis(grid, 0, scenario.steps)

    note = "Arm minus control. " if paired else ""
    note += f"{describe_intervals(scenario.replicates, 'bands', paired)} {describe_truth(scenario)}"
    legend = [(Line2D([], [], **style), name) for name, style in lines]
    table = pd.concat(tables).rename(columns={"mean": "effect"} if paired else {})
    note += arms_note + describe_omitted_groups(scenario, groups)
    return grid.finish_figure(table, [*legend, *events.build_legend()], note)


@use_style()
def beliefs(
    results: Results,
    ax: Ax = None,
    *,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Private, public and perceived support over time, with the gaps between them shaded."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario = results.scenario
    arms, arms_note = choose_arms(results, arms, None, groups, ax)
    styles = choose_arm_styles(setup, scenario.arm_names, arms)
    groups = choose_groups(scenario, groups, ax, count_page_rows(setup.width, len(arms)))
    grid = FacetGrid(setup, [(format_group(group), "(share for H)") for group in groups], arms, "Step")
    curves = {measure: Curves(results, measure) for measure in LINE_STYLES}
    events, tables = EventMarks(scenario, arms), []
    for group, row in zip(groups, grid.panels, strict=True):
        for arm, axes in zip(arms, row, strict=True):
            panel = {measure: each(arm, group) for measure, each in curves.items()}
            _draw_belief_panel(axes, panel, styles[arm]["color"])
            events.draw_marks(axes, group, only_arm=arm)
            tables += [curve.build_table(arm=arm, group=group, measure=measure) for measure, curve in panel.items()]
        share_y_axis(row, events.row_height, bounded=True)
    set_step_axis(grid, 0, scenario.steps)

    shade = styles[arms[0]]["color"]
    legend = [
        *((Line2D([], [], color="black", **style), style["label"]) for style in LINE_STYLES.values()),
        (Patch(facecolor=shade, alpha=GAP_OPACITY), "gap from belief to speech"),
        (Patch(**_build_perception_gap_style(shade)), "gap from speech to perception"),
        *[(Line2D([], [], marker="|", markersize=7, linestyle="", color="0.35"), "95% interval")]
        * (scenario.replicates > 1),
        *events.build_legend(),
    ]
    note = describe_intervals(scenario.replicates, "vertical bars")
    note += " A line may hide a short bar." * (scenario.replicates > 1) + f" {describe_truth(scenario)}"
    return grid.finish_figure(pd.concat(tables), legend, note + arms_note + describe_omitted_groups(scenario, groups))


def _draw_belief_panel(axes: Axes, curves: dict[str, Curve], colour: str) -> None:
    believe, say, perceive = curves.values()
    if not len(believe.step):
        mark_empty(axes)
        return
    for index, (measure, curve) in enumerate(curves.items()):
        axes.plot(curve.step, curve.mean, color="black", **LINE_STYLES[measure])
        # Bands would be mistaken for the shaded gaps. Each line has its error bars at different steps.
        indices = ((np.arange(ERROR_BAR_COUNT) + (index + 1) / 4) / ERROR_BAR_COUNT * len(curve.step)).astype(int)
        axes.vlines(curve.step[indices], curve.ci_low[indices], curve.ci_high[indices], color="0.35", linewidth=0.5)
    axes.fill_between(say.step, believe.mean, say.mean, facecolor=colour, alpha=GAP_OPACITY, linewidth=0)
    axes.fill_between(say.step, say.mean, perceive.mean, zorder=0.5, **_build_perception_gap_style(colour))


def _build_perception_gap_style(colour: str) -> dict[str, Any]:
    return {"facecolor": "none", "edgecolor": lighten_colour(colour, 0.5), "hatch": "//////", "linewidth": 0}
