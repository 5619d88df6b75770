"""Maps of a sweep over two settings: a heat map, and the best arm."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError
from abm.measures import Values
from abm.plot.labels import describe_direction, get_measure_label
from abm.plot.layout.colours import DIFFERENCES, LEVELS, get_marker, lighten_colour
from abm.plot.layout.facets import mark_empty
from abm.plot.layout.options import Ax, FigureOptions
from abm.plot.layout.style import use_style
from abm.plot.layout.text import LINE_HEIGHT, measure_width
from abm.plot.selection import MAX_LINES, Names, choose_arm_styles, find_first_claim, prepare_figure
from abm.plot.sweep.axes import UNCERTAIN_STYLE, SettingMap
from abm.plot.sweep.view import Quantity, SweepView, Where
from abm.stats.descriptions import EXCLUSION_RULE
from abm.studies.sweep.results import SweepResults


@use_style()
def heat_map(
    results: SweepResults,
    ax: Ax = None,
    *,
    keys: Names = None,
    measure: str | None = None,
    arms: Names = None,
    group: str | None = None,
    quantity: Quantity | None = None,
    where: Where = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """One measure's effect, or its level if there are no arms, over two `keys`: a panel for each arm."""
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.outcomes), options)
    view = SweepView(results, group, where, quantity)
    measure, *others = view.choose_measures(measure, 1, ax)
    if others:
        raise InputError("A heat map shows one measure at a time.")
    arms, arms_note = view.choose_arms(arms, measure, 1 if isinstance(ax, Axes) else 4 if setup.narrow else MAX_LINES)
    chart = SettingMap(view, keys, setup, arms if len(view.all_arms) > 1 else [""])
    table, (value, low, high) = view.select_rows([measure], arms), view.columns
    if view.quantity == "level":
        colours = ScalarMappable(Normalize(table[value].min(), table[value].max()), setup.choose_colour_map(LEVELS))
        uncertain, meaning = table["lower"].notna(), "runs end in two distinct outcomes"
    else:
        limit = table[value].abs().max() or 0.01
        colours = ScalarMappable(Normalize(-limit, limit), setup.choose_colour_map(DIFFERENCES))
        uncertain, meaning = (table[low] <= 0) & (table[high] >= 0), "interval includes 0"
    if view.quantity == "effect":
        negligible = results.effects.loc[table.index, "verdict"] == "negligible"
        if (negligible & ~uncertain).any():
            uncertain, meaning = uncertain | negligible, f"{meaning} or is negligible"
    bar = chart.grid.add_colour_bar(colours, " ".join(view.format_label(measure)))
    bar.locator = MaxNLocator(5, steps=[1, 2, 5, 10])

    for arm, axes in zip(arms, chart.grid.axes, strict=True):
        rows = table[table["arm"] == arm]
        faces, marked = colours.to_rgba(rows[value].to_numpy()), uncertain[rows.index].to_numpy()
        if rows.empty:
            mark_empty(axes)
        elif chart.cells:
            chart.fill_cells(axes, rows, facecolors=faces, edgecolors=faces, linewidths=0.2)
            chart.fill_cells(axes, rows[marked], **UNCERTAIN_STYLE)
            _write_values(axes, chart, rows, value, faces, float(table[value].abs().max()))
        else:
            markers = np.where(marked, "X", np.where(rows[value] < 0, "v", "o"))
            for marker in np.unique(markers):
                selected = markers == marker
                x, y = chart.locate_points(rows[selected]).T
                axes.scatter(x, y, chart.marker_size**2, faces[selected], marker=marker, ec="0.2", lw=0.3)

    cross, down, dot = (Line2D([], [], marker=each, ms=5, linestyle="", color="0.2", mfc="0.9") for each in "Xvo")
    legend = [(Patch(**UNCERTAIN_STYLE) if chart.cells else cross, meaning)] * bool(uncertain.any())
    legend += [(dot, "0 or above")] * bool(not chart.cells and (table[value][~uncertain] >= 0).any())
    legend += [(down, "below 0")] * bool(not chart.cells and (table[value][~uncertain] < 0).any())
    if chart.cells and (table[value] < 0).any() and not any(axes.texts for axes in chart.grid.axes):
        legend.append((Line2D([], [], marker="_", linestyle="", color="black"), "below 0"))
    note = view.describe_intervals("the intervals")
    if view.quantity == "level" and view.replicates > 1:
        note = f"Means of {view.replicates:,} replicates."
    note = f"{view.describe_selection()} {note}{arms_note}"
    return chart.grid.finish_figure(table, legend, note)


def _write_values(axes: Axes, chart: SettingMap, rows: pd.DataFrame, column: str, faces: Values, limit: float) -> None:
    """The numbers if they fit, and else a minus where one is negative, which greyscale would not show."""
    values, (cell_width, cell_height) = rows[column].to_numpy(), chart.cell_inches
    decimals = int(np.clip(1 - np.floor(np.log10(limit or 1)), 0, 8))
    labels = [f"{round(value, decimals) + 0:.{decimals}f}".replace("-", "\N{MINUS SIGN}") for value in values]
    colours = np.where(faces[:, :3] @ (0.3, 0.6, 0.1) > 0.5, "black", "white")
    if measure_width(f"\N{MINUS SIGN}{limit:.{decimals}f}") * 6 / 7 + 0.03 < cell_width and cell_height > LINE_HEIGHT:
        for (x, y), label, colour, face in zip(chart.locate_points(rows), labels, colours, faces, strict=True):
            background = {"facecolor": face, "linewidth": 0, "pad": 0.4}
            axes.text(x, y, label, color=colour, fontsize=6, ha="center", va="center", bbox=background, in_layout=False)
    else:
        x, y = chart.locate_points(rows[values < 0]).T
        axes.scatter(x, y, chart.marker_size**2, colours[values < 0], marker="_", linewidths=0.6)


@use_style()
def best_arm(
    results: SweepResults,
    ax: Ax = None,
    *,
    keys: Names = None,
    measures: Names = None,
    group: str | None = None,
    where: Where = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Which arm does best at each point, control included. Points where that is uncertain are marked."""
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.outcomes), options)
    view = SweepView(results, group, where, "effect")
    table = results.best[results.best["group"] == view.group]
    if not (known := list(table["measure"].unique())):
        raise InputError("No measure of this sweep is tied to the truth, so no arm is best.")
    measures = view.choose_measures(measures, 1 if setup.narrow else 3, ax, known)
    titles = [get_measure_label(each) for each in measures]
    if not any(
        key.endswith(".truth") for key in results.keys
    ):  # otherwise the direction that helps differs between points
        titles = [title + describe_direction(view.scenario, each) for title, each in zip(titles, measures, strict=True)]
    chart = SettingMap(view, keys, setup, titles)
    table = table[table["measure"].isin(measures) & table["point"].isin(view.points["point"])]
    size = chart.marker_size

    legend: list[tuple[Line2D | Patch, str]] = []
    arms = [arm for arm in view.all_arms if len(view.all_arms) <= MAX_LINES + 1 or (table["best"] == arm).any()]
    for arm, style in choose_arm_styles(setup, view.all_arms, arms).items():
        colour, marker, wins = style["color"], get_marker(view.all_arms.index(arm)), table[table["best"] == arm]
        mark: dict[str, Any] = {"marker": marker, "linestyle": "", "mec": "black", "mew": 0.4}
        for measure, axes in zip(measures, chart.grid.axes, strict=True):
            rows = wins[wins["measure"] == measure]
            certain, uncertain = rows[rows["sure"]], rows[~rows["sure"]]
            if chart.cells:
                face = lighten_colour(colour, 0.35)
                chart.fill_cells(axes, certain, facecolors=face, edgecolors="white", linewidths=size / 12)
                chart.fill_cells(axes, uncertain, **UNCERTAIN_STYLE | {"edgecolor": lighten_colour(colour, 0.45)})
            axes.plot(*chart.locate_points(certain).T, markersize=size, mfc=colour, label=arm, **mark)
            axes.plot(*chart.locate_points(uncertain).T, marker, markersize=size, mfc="white", mec=colour, mew=0.7)
        legend.append((Line2D([], [], markersize=5, color=colour, **mark), arm))
    note = view.describe_selection("The arm with the best mean")
    if view.replicates == 1:
        note += " With one replicate, no winner is certain."
    else:
        note += (
            f" {EXCLUSION_RULE} A winner is certain if its lead over each remaining arm is not negligible and has an "
            f"adjusted 95% interval above 0, from {view.replicates:,} paired replicates."
        )
    if not table["sure"].all():
        open_mark = Line2D([], [], marker="o", markersize=5, linestyle="", color="0.45", mfc="white")
        legend.append((open_mark, f"open{', on hatching' * chart.cells}: winner uncertain"))
    return chart.grid.finish_figure(table, legend, note)
