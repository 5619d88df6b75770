"""The ranges of effects over plausible settings, and the settings that drive them."""

from itertools import product
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from abm.errors import InputError
from abm.plot.labels import describe_direction, format_effect_label, format_key, get_measure_label
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.legends import Legend
from abm.plot.layout.options import Ax, FigureOptions
from abm.plot.layout.style import use_style
from abm.plot.layout.text import LINE_HEIGHT, measure_width, wrap_text
from abm.plot.selection import (
    choose_arm_styles,
    choose_names,
    choose_one,
    find_first_claim,
    prepare_figure,
    select_largest_arms,
)
from abm.scenario import CONTROL
from abm.stats.descriptions import describe_group, describe_steps
from abm.stats.levels import Names
from abm.stats.verdicts import get_min_effect
from abm.studies.robustness.descriptions import HIGH_NOISE_SHARE, Row, describe_condition, select_main_names
from abm.studies.robustness.results import RobustnessResults

MAX_ROWS, MAX_DRIVER_ARMS, DRIVER_COLUMNS = 28, 4, 3
BAND_COLOUR, BIN_COUNT, JITTER = "0.88", 10, 0.25


@use_style()
def robustness(
    results: RobustnessResults,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Each arm's effect over plausible settings: its median, and its range from 5% to 95% of draws."""
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.levels), options)
    scenario, models = results.scenario, results.models
    table = results.robustness[results.robustness["arm"] != CONTROL] if scenario.arms else results.levels
    if table.empty:
        raise InputError("These results have no values for this claim, group and measure.")
    columns = 2 if setup.narrow else 3
    measures = _choose_available(results, "measure", measures, ax, columns)
    groups = _choose_available(results, "group", groups, ax, 2 if len(models) == 1 else 1)
    table = table[table["measure"].isin(measures) & table["group"].isin(groups)]
    available_arms, arms_note = list(table["arm"].unique()), ""
    if arms is None:
        max_arms = max(MAX_ROWS // (len(models) * len(groups)), 1)
        arms, arms_note = select_largest_arms(available_arms, table.assign(effect=table["median"]), max_arms)
    arms = choose_names("arm", arms, available_arms, available_arms)
    table, styles = table[table["arm"].isin(arms)], choose_arm_styles(setup, scenario.arm_names, arms)
    rows = list(product(arms, models))
    labels = [
        wrap_text(f"{arm}, {model}" if models[1:] else arm, 1.2 if setup.narrow else 2.2, 1) for arm, model in rows
    ]
    height = max(len(rows) * (LINE_HEIGHT + 0.06), 0.45)
    columns = min(columns, len(measures))
    grid = FigureGrid(setup, len(groups) * len(measures), columns, height, max(map(measure_width, labels)) + 0.1)

    for index, (axes, (group, measure)) in enumerate(zip(grid.axes, product(groups, measures), strict=True)):
        panel = table[(table["group"] == group) & (table["measure"] == measure)]
        depths = [rows.index(row) for row in zip(panel["arm"], panel["model"], strict=True)]
        colours = [styles[arm]["color"] for arm in panel["arm"]]
        fills = np.where(panel["noise_share"] > HIGH_NOISE_SHARE, "white", colours)
        if scenario.arms:
            axes.axvspan(-(bound := get_min_effect(scenario, measure)), bound, color=BAND_COLOUR, linewidth=0)
            axes.axvline(0, color="black", linewidth=0.5)
        axes.hlines(depths, panel["low"], panel["high"], colors=colours, linewidth=1.4)
        axes.scatter(panel["median"], depths, 13, facecolors=fills, edgecolors=colours, linewidths=0.8, zorder=3)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_yticks(range(len(rows)), labels if index % grid.columns == 0 else [""] * len(rows))
        axes.spines["left"].set_visible(False)
        axes.tick_params(left=False)
        axes.xaxis.set_major_locator(MaxNLocator(2 if setup.narrow else 3, steps=[1, 2, 5, 10]))
        grid.set_title(axes, get_measure_label(measure) + (f", {describe_group(group)}" if groups[1:] else ""))
        grid.set_xlabel(axes, f"Effect{describe_direction(scenario, measure)}" if scenario.arms else "Level")

    legend: Legend = [(Line2D([], [], marker="o", color="0.3"), "median, with 5% to 95% of draws")]
    if (table["noise_share"] > HIGH_NOISE_SHARE).any():
        legend = [*legend, (Line2D([], [], marker="o", color="0.3", mfc="white"), "mostly noise: range unresolved")]
    if scenario.arms:
        legend = [*legend, (Patch(color=BAND_COLOUR), "negligible")]
    return grid.finish_figure(table, legend, _describe_draws(results, groups) + arms_note)


@use_style()
def robustness_drivers(
    results: RobustnessResults,
    ax: Ax = None,
    *,
    measure: str | None = None,
    arms: Names = None,
    group: str | None = None,
    model: str | None = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Each draw's effect against the settings that most change the verdict: a row of panels for each arm."""
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.drivers), options)
    drivers, scenario, cell = results.drivers, results.scenario, {}
    if arms is not None:
        drivers = drivers[drivers["arm"].isin(choose_names("arm", arms, list(scenario.arms), []))]
    if drivers.empty:
        raise InputError("No setting clearly changes a verdict here, so there are no drivers to draw.")
    # The group that is singled out comes first, since the whole society dilutes it.
    preferred = {"model": results.models, "measure": select_main_names(results, "measure")}
    preferred["group"] = select_main_names(results, "group")[1::-1]
    for (column, names), requested in zip(preferred.items(), (model, measure, group), strict=True):
        available = list(drivers[column].unique())
        default = next(name for name in [*names, *available] if name in available)
        cell[column] = choose_one(f"{column} with drivers named", requested, available, default)
        drivers = drivers[drivers[column] == cell[column]]
    available_arms = list(drivers["arm"].unique())
    shown = available_arms if arms else available_arms[:MAX_DRIVER_ARMS]
    max_columns = 1 if isinstance(ax, Axes) else DRIVER_COLUMNS - setup.narrow
    drivers = drivers[drivers["arm"].isin(shown)].groupby("arm").head(max_columns)
    ranks = drivers.groupby("arm").cumcount()
    columns = int(ranks.max()) + 1
    positions = [shown.index(arm) * columns + rank for arm, rank in zip(drivers["arm"], ranks, strict=True)]
    grid, styles = FigureGrid(setup, positions, columns, 1.15), choose_arm_styles(setup, scenario.arm_names, shown)
    effects = results.effects.merge(pd.DataFrame([cell])).merge(results.draws[["model", "draw"]].reset_index())

    plotted, remaining, bound = [], effects, get_min_effect(scenario, cell["measure"])
    for axes, rank, driver in zip(grid.axes, ranks, drivers.to_dict("records"), strict=True):
        # As in the search, each later driver is shown in the draws that meet no earlier condition.
        points = remaining if rank else effects[effects["arm"] == driver["arm"]]
        values = results.draws.loc[points["index"], driver["setting"]].to_numpy()
        remaining = points[~_evaluate_condition(driver, values)]
        points = points[[*cell, "arm", "draw", "effect"]].assign(setting=driver["setting"], value=values)
        axes.axhspan(-bound, bound, color=BAND_COLOUR, linewidth=0, zorder=0)
        _draw_points(grid, axes, points, driver["threshold"], styles[driver["arm"]]["color"])
        change = f"turns {driver['flips_to']}" if driver["flips_to"] else f"less often {driver['verdict']}"
        grid.set_title(axes, f"{'Otherwise' if rank else driver['arm']}: {change} if this {describe_condition(driver)}")
        grid.set_xlabel(axes, format_key(driver["setting"]))
        if not rank:
            grid.set_ylabel(axes, format_effect_label(cell["measure"])[0])
        plotted.append(points)

    legend: Legend = [
        (Line2D([], [], marker=".", color="0.5", linestyle=""), "a draw"),
        (Line2D([], [], color="black", linewidth=1), "median"),
        (Line2D([], [], color="black", linewidth=0.7, linestyle="--"), "threshold"),
        (Patch(color=BAND_COLOUR), "negligible"),
    ]
    note = _describe_draws(results, [cell["group"]]) + " The other settings vary too, which gives the scatter."
    note += " Each panel leaves out the draws that meet a condition to its left." * (columns > 1)
    note += f" Belief model: {cell['model']}." * (len(results.models) > 1)
    note += f" Arms shown: {len(shown)} of {len(available_arms)} with drivers." * (len(shown) < len(available_arms))
    return grid.finish_figure(pd.concat(plotted, ignore_index=True), legend, note)


def _choose_available(results: RobustnessResults, column: str, requested: Names, ax: Ax, max_count: int) -> list[str]:
    default = select_main_names(results, column)[:max_count]
    return choose_names(f"analysed {column}", requested, list(results.levels[column].unique()), default, ax)


def _evaluate_condition(driver: Row, values: NDArray[Any]) -> NDArray[np.bool_]:
    if driver["relation"] == "is":
        return np.asarray(values == driver["choice"])
    return np.asarray((values < driver["threshold"]) == (driver["relation"] == "below"))


def _draw_points(grid: FigureGrid, axes: Axes, points: pd.DataFrame, threshold: float, colour: str) -> None:
    """`threshold` is NaN for a setting whose values are names."""
    effects = points["effect"].to_numpy()
    if np.isnan(threshold):
        names, bins = np.unique(points["value"].to_numpy(str), return_inverse=True)
        positions = bins + np.linspace(-JITTER, JITTER, len(bins))
        medians = pd.Series(effects).groupby(bins).median()
        axes.hlines(medians, medians.index - JITTER, medians.index + JITTER, color="black", linewidth=1, zorder=3)
        grid.set_category_ticks(axes, range(len(names)), list(names), grid.panel_width / len(names))
    else:
        positions = points["value"].to_numpy(float)
        bins = np.ceil(pd.Series(positions).rank(pct=True) * min(BIN_COUNT, len(effects) // 5))
        line = pd.DataFrame({"x": positions, "y": effects}).groupby(bins).median()
        axes.plot(line["x"], line["y"], color="black", linewidth=1, zorder=3)
        axes.axvline(threshold, color="black", linewidth=0.7, linestyle="--")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.scatter(positions, effects, 4, color=colour, alpha=0.5, linewidths=0)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


def _describe_draws(results: RobustnessResults, groups: list[str]) -> str:
    scenario, settings = results.scenario, results.settings
    note = f"{'Arm minus control' if scenario.arms else 'Levels'}, {describe_steps(*scenario.effect_window)}"
    note += f", among {describe_group(groups[0])}" if len(groups) == 1 else ""
    return (
        f"{note}, in {settings.draws:,} draws of the settings with {settings.replicates:,} replicates each, corrected "
        "for Monte Carlo error."
    )
