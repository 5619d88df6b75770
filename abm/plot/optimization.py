"""What a budget buys: effect against budget, the finalists, and the Pareto front."""

from itertools import combinations
from typing import Any, Unpack

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError
from abm.plot.labels import format_effect_label, get_measure_label
from abm.plot.layout.colours import ARM_COLOURS, DASHES
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.legends import Legend
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import use_style
from abm.plot.layout.text import LINE_HEIGHT, measure_height, measure_width, wrap_text
from abm.plot.selection import choose_names
from abm.stats.descriptions import lowercase_label
from abm.stats.levels import Names
from abm.studies.optimization.results import ANY_PLAN, SINGLE_OPTION, OptimizationResults

MAX_PLANS = 12
ORANGE, BLUE, GREY = *ARM_COLOURS[:2], "0.55"


@use_style()
def budget_curve(
    results: OptimizationResults, ax: Ax = None, *, measures: Names = None, **options: Unpack[FigureOptions]
) -> Figure:
    """The effect of the best plan, and of the best single option, against the budget."""
    setup, objectives = FigureSetup(ax, **options), results.settings.measures
    measures = choose_names("objective", measures, objectives, objectives, ax)
    table = results.budgets[results.budgets["measure"].isin(measures)]
    blue, orange = setup.choose_colours(any_plan=BLUE, single_option=ORANGE)
    styles: dict[str, dict[str, Any]] = {
        SINGLE_OPTION: {"color": orange, "linestyle": DASHES[1], "marker": "s", "markersize": 6, "mfc": "none"},
        ANY_PLAN: {"color": blue, "marker": "o", "markersize": 3},
    }
    grid = FigureGrid(setup, len(measures), 1 if setup.narrow else 2, 2.0)
    for axes, measure in zip(grid.axes, measures, strict=True):
        axes.axhline(0, color="black", linewidth=0.5)
        for scope, style in styles.items():
            rows = table[(table["measure"] == measure) & (table["scope"] == scope)]
            axes.plot([0, *rows["budget"]], [0, *rows["effect"]], markevery=slice(1, None), **style)
            axes.vlines(rows["budget"], rows["ci_low"], rows["ci_high"], color=style["color"], linewidth=0.9)
        axes.set_xticks([0, *table["budget"].unique()])
        grid.set_xlabel(axes, "Budget")
        grid.set_ylabel(axes, *format_effect_label(measure))
    labels = {ANY_PLAN: "Best plan", SINGLE_OPTION: "Best single option"}
    legend: Legend = [(Line2D([], [], **styles[scope]), label) for scope, label in labels.items()]
    label = lowercase_label(get_measure_label(objectives[0]))
    note = f"Each marker is the plan with the best effect on {label} for that budget, {results.describe_scope()}. "
    return grid.finish_figure(table, legend, f"{note}{results.describe_effects()} Vertical lines are the intervals.")


@use_style()
def finalist_plans(
    results: OptimizationResults, ax: Ax = None, *, measures: Names = None, **options: Unpack[FigureOptions]
) -> Figure:
    """The effects of the finalists, and which of them cannot be told from the best."""
    setup, objectives = FigureSetup(ax, **options), results.settings.measures
    measures, plans = choose_names("objective", measures, objectives, objectives[:2], ax), results.plans
    table = plans[((plans["plan"] <= MAX_PLANS) | plans["best_single"]) & plans["measure"].isin(measures)]
    best, tied, other = setup.choose_colours(best=BLUE, tied=BLUE, other=GREY)
    styles: dict[str, dict[str, Any]] = {
        "Best": {"color": best, "marker": "D"},
        "Cannot be told from the best": {"color": tied, "marker": "o", "mfc": "white"},
        "Worse": {"color": other, "marker": "o"},
        "Worsens the Brier score": {"color": other, "marker": "X"},
    }
    statuses = np.array(list(styles))[
        np.select([table["plan"] == 1, table["tied"], ~table["worsens_brier"]], [0, 1, 2], 3)
    ]
    labels = [
        _format_plan_label(row, 1.8 if setup.narrow else 3.6) for row in table.drop_duplicates("plan").itertuples()
    ]
    row_heights = np.array([measure_height(each) + 0.6 * LINE_HEIGHT for each in labels])
    positions, height = row_heights.cumsum() - row_heights / 2, row_heights.sum()
    grid = FigureGrid(setup, len(measures), 1 if setup.narrow else 2, height, max(map(measure_width, labels)) + 0.1)
    for index, (axes, measure) in enumerate(zip(grid.axes, measures, strict=True)):
        is_shown = table["measure"] == measure
        axes.axvline(0, color="black", linewidth=0.5)
        for position, row, status in zip(
            positions, table[is_shown].to_dict("records"), statuses[is_shown], strict=True
        ):
            axes.plot([row["ci_low"], row["ci_high"]], [position] * 2, color=styles[status]["color"], linewidth=0.9)
            axes.plot([row["effect"]], [position], markersize=4, **styles[status])
        axes.set_yticks(positions, labels if index % grid.columns == 0 else [""] * len(labels))
        axes.set_ylim(height, 0)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        grid.set_xlabel(axes, " ".join(format_effect_label(measure)))
    legend: Legend = [(Line2D([], [], ls="none", **styles[each]), each) for each in styles if each in statuses]
    note = f"Plans are in the search's order, and measured {results.describe_scope()}. {results.describe_effects()} "
    note += "Plans are compared by paired differences, so two whose lines overlap may still differ."
    if len(labels) < plans["plan"].max():
        note += f" Shown: {len(labels)} of {plans['plan'].max()} finalists."
    return grid.finish_figure(table, legend, note)


def _format_plan_label(row: Any, width: float) -> str:
    """A line for each intervention."""
    parts = f"{row.plan}. {row.description}".split("; ") + ["(best single option)"] * row.best_single
    return "\n".join(wrap_text(part, width) for part in parts)


@use_style()
def pareto_front(results: OptimizationResults, ax: Ax = None, **options: Unpack[FigureOptions]) -> Figure:
    """The trade-off between the objectives: a panel for each pair, with the plans that no other dominates."""
    setup, table = FigureSetup(ax, **options), results.plans
    if not (pairs := list(combinations(results.settings.measures, 2))):
        raise InputError("A Pareto front needs two or more objectives in optimization.minimize and maximize.")
    colours = setup.choose_colours(front=BLUE, dominated=GREY)
    styles: list[dict[str, Any]] = [
        {"color": colour, "marker": marker, "markersize": 4, "linestyle": "none"}
        for colour, marker in zip(colours, "ox", strict=True)
    ]
    grid = FigureGrid(setup, len(pairs), 1 if setup.narrow else 3, 2.8 if len(pairs) == 1 else 1.8)
    for axes, pair in zip(grid.axes, pairs, strict=True):
        for rows, style in zip((table[table["pareto"]], table[~table["pareto"]]), styles, strict=True):
            x, y = (rows[rows["measure"] == measure] for measure in pair)
            axes.hlines(y["effect"], x["ci_low"], x["ci_high"], color=style["color"], linewidth=0.5)
            axes.vlines(x["effect"], y["ci_low"], y["ci_high"], color=style["color"], linewidth=0.5)
            axes.plot(x["effect"], y["effect"], **style)
            for number, *point in zip(x["plan"], x["effect"], y["effect"], strict=True) if style is styles[0] else ():
                axes.annotate(str(number), (point[0], point[1]), (3, 3), textcoords="offset points")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        grid.set_xlabel(axes, " ".join(format_effect_label(pair[0])))
        grid.set_ylabel(axes, *format_effect_label(pair[1]))
    labels = "On the Pareto front, with its number", "Other finalists"
    legend: Legend = [(Line2D([], [], **style), label) for style, label in zip(styles, labels, strict=True)]
    note = f"The plans {results.describe_objectives()}. {results.describe_effects()} Lines are the intervals."
    return grid.finish_figure(table, legend, note)
