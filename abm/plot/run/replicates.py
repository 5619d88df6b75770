"""Each replicate's outcome, so that two distinct outcomes do not hide behind their mean."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from abm.measures import Values
from abm.plot.labels import BOUNDED_MEASURES, MAIN_MEASURES, NO_INTERVALS, describe_truth, get_measure_label
from abm.plot.layout.facets import FacetGrid, fit_x_axis, mark_empty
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
    prepare_figure,
)
from abm.stats import estimate, two_outcomes
from abm.stats.descriptions import describe_steps
from abm.stats.levels import Steps, build_tidy_table, compute_levels, resolve_steps
from abm.studies.run.results import Results

SWARM_BINS = 45
# Within an arm's row, whose height is 1: where the swarm lies, how far it spreads, and where the mean lies.
SWARM, SPREAD, MEAN = -0.12, 0.5, 0.28


@use_style()
def outcomes(
    results: Results,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    steps: Steps = "last",
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """A dot for each replicate of each arm. Where they fall into two distinct outcomes, both are marked."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario, narrow = results.scenario, setup.narrow
    measures = choose_measures(scenario, measures, MAIN_MEASURES[: 2 if narrow else 4], ax)
    arms, arms_note = choose_arms(results, arms, measures, groups)
    colours = [style["color"] for style in choose_arm_styles(setup, scenario.arm_names, arms).values()]
    names = [wrap_text(arm, 0.9 if narrow else 1.6, 3) for arm in arms]
    height = max(len(arms) * max(0.3, 0.04 + LINE_HEIGHT * max(len(name.splitlines()) for name in names)), 0.8)
    groups = choose_groups(scenario, groups, ax, max(int(7.5 / height), 1))
    values = compute_levels(results, measures, groups, steps).select_arms(arms)
    splits = two_outcomes(results, arms, measures=measures, groups=groups, steps=steps)
    titles, averaged = [get_measure_label(measure) for measure in measures], resolve_steps(scenario, steps)
    labels, tick_label_width = [[format_group(group)] for group in groups], max(map(measure_width, names)) - 0.2
    grid = FacetGrid(
        setup, labels, titles, f"Level {describe_steps(*averaged)}", height, tick_label_width, min_width=0.9
    )

    for column, measure in enumerate(measures):
        panels, ends = [row[column] for row in grid.panels], []
        for group, axes, samples in zip(groups, panels, values[:, :, column].swapaxes(0, 1), strict=True):
            axes.set_yticks(range(len(arms)), names)
            axes.set_ylim(len(arms) - 0.5, -0.55)
            axes.tick_params(left=False)
            ends += _draw_panel(axes, samples, colours)
            for outcome in splits[(splits["group"] == group) & (splits["measure"] == measure)].to_dict("records"):
                _mark_split(
                    axes, arms.index(outcome["arm"]), outcome["lower"], outcome["upper"], outcome["upper_share"]
                )
        span_shown = np.clip(ends or [0, 1], *((0, 1) if measure in BOUNDED_MEASURES else (-np.inf, np.inf)))
        fit_x_axis(panels, span_shown, grid.panel_width)

    legend = [
        (Line2D([], [], marker="o", markersize=2, linestyle="", color="0.4"), "a replicate"),
        (Line2D([], [], marker="|", color="black"), "mean" + ", with 95% t interval" * (scenario.replicates > 1)),
    ]
    if len(splits):
        split = Line2D([], [], marker="D", linestyle="", color="black", mfc="white")
        legend.append((split, "one of two distinct outcomes, with its share of replicates"))
    cells: dict[str, Sequence[Any]] = {
        "arm": arms,
        "group": groups,
        "measure": measures,
        "replicate": range(scenario.replicates),
    }
    note = NO_INTERVALS if scenario.replicates == 1 else f"{scenario.replicates:,} replicates of each arm."
    note += f" {describe_truth(scenario)}{arms_note}{describe_omitted_groups(scenario, groups)}"
    table = build_tidy_table([{name: each} for name, each in cells.items()], ~np.isnan(values), level=values)
    return grid.finish_figure(table, legend, note)


def _draw_panel(axes: Axes, samples: Values, colours: list[str]) -> list[float]:
    """From samples by [arm, replicate]. Returns the minimum and maximum drawn, if there are any."""
    if np.isnan(samples).all():
        mark_empty(axes)
        return []
    bins = np.linspace(np.nanmin(samples), np.nanmax(samples), SWARM_BINS)
    for row, (values, colour) in enumerate(zip(samples, colours, strict=True)):
        values = np.sort(values[~np.isnan(values)])
        size = np.clip(120 / max(len(values), 1), 1, 7)
        heights = row + SWARM + _compute_swarm_offsets(np.digitize(values, bins))
        axes.scatter(values, heights, size, color=colour, linewidths=0, rasterized=len(values) > 1000)
    mean, low, high = estimate(samples, axis=1)[:3]
    rows = np.arange(len(samples)) + MEAN
    axes.hlines(rows, low, high, color="black")
    axes.plot(mean, rows, "|", color="black")
    return [np.nanmin([*samples.flat, *low]), np.nanmax([*samples.flat, *high])]


def _compute_swarm_offsets(bins: NDArray[np.integer]) -> Values:
    """Offsets that stack the dots of each bin about the middle. `bins` are in order."""
    _, firsts, counts = np.unique(bins, return_index=True, return_counts=True)
    ranks = np.arange(len(bins)) - np.repeat(firsts + (counts - 1) / 2, counts)
    offsets: Values = ranks * min(0.1, SPREAD / counts.max(initial=1))
    return offsets


def _mark_split(axes: Axes, row: int, lower: float, upper: float, upper_share: float) -> None:
    axes.plot([lower, upper], [row + MEAN] * 2, "D", color="black", mfc="white")
    # Each share is written in the empty space between the two swarms.
    for level, share, side, shift in ((lower, 1 - upper_share, "left", 6), (upper, upper_share, "right", -6)):
        anchor = level, row + SWARM
        axes.annotate(f"{share:.0%}", anchor, (shift, 0), textcoords="offset points", ha=side, va="center", fontsize=6)
