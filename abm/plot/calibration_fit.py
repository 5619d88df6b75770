"""How a calibration fits its targets, and which settings fit about as well."""

from itertools import combinations
from typing import Unpack

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError
from abm.plot.labels import format_effect_label, format_keys, format_level_label
from abm.plot.layout.colours import get_group_marker
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import use_style
from abm.plot.layout.text import format_group
from abm.plot.selection import choose_group_styles, find_first_claim, prepare_figure
from abm.scenario import CONTROL
from abm.stats.levels import Names, select_names
from abm.studies.calibration.results import CalibrationResults

MAX_PANELS, MAX_GROUPS, MAX_PAIRS = 12, 6, 6
SERIES = ["arm", "against", "group", "measure"]
REGION_COLOUR, BEST_COLOUR = "#B5D9F0", "#D55E00"
POOR_FIT_NOTE = " The fit is poor: the model misses the targets by more than their errors allow."


@use_style()
def calibration(
    results: CalibrationResults,
    ax: Ax = None,
    *,
    measures: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """The fitted scenario on fresh seeds, against the targets: a panel for each measure, and each arm or effect."""
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.fit), options)
    if results.fit.empty:
        raise InputError(f"The claim {setup.claim!r} has no targets.")
    scenario = results.scenario
    # `against` is the reference arm of a target that is an effect. Without such targets, there is no column.
    fit, curves = (
        table.assign(against=table.get("against", "")).fillna({"against": ""})
        for table in (results.fit, results.curves)
    )
    names = select_names("group with targets", groups, fit["group"].unique())[: None if groups else MAX_GROUPS]
    fit, styles = fit[fit["group"].isin(names)], choose_group_styles(setup, scenario, names)
    fit = fit[fit["measure"].isin(select_names("measure with targets", measures, fit["measure"].unique()))]
    panels = fit[["measure", "arm", "against"]].drop_duplicates().head(MAX_PANELS)
    fit = fit.merge(panels)
    curves = curves.merge(fit[SERIES].drop_duplicates())
    grid = FigureGrid(setup, len(panels), 1 if setup.narrow else 2 if len(panels) == 4 else 3, 1.3)

    for axes, (measure, arm, against) in zip(grid.axes, panels.itertuples(index=False), strict=True):
        for group in names:
            cell = pd.DataFrame([(arm, against, group, measure)], columns=SERIES)
            curve, targets, style = curves.merge(cell), fit.merge(cell), styles[group]
            axes.plot(curve["step"], curve["mean"], **style)
            axes.fill_between(curve["step"], curve["ci_low"], curve["ci_high"], color=style["color"], alpha=0.2, lw=0)
            marks = {"fmt": get_group_marker(scenario, group), "color": style["color"], "mfc": "white", "zorder": 3}
            axes.errorbar(targets["step"], targets["value"], 1.96 * targets["standard_error"], lw=0.8, **marks)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        grid.set_xlabel(axes, "Step")
        grid.set_ylabel(axes, *(format_effect_label if against else format_level_label)(measure))
        if against:
            axes.axhline(0, color="black", linewidth=0.5, zorder=1)
            grid.set_title(axes, f"{arm} minus {against}")
        elif set(panels["arm"]) != {CONTROL}:
            grid.set_title(axes, arm)

    def build_handle(group: str) -> Line2D:
        return Line2D([], [], marker=get_group_marker(scenario, group), mfc="white", **styles[group])

    legend = [(build_handle(group), format_group(group)) for group in fit["group"].unique()]
    legend.append((Line2D([], [], marker="o", linestyle="", color="0.3", mfc="white"), "open marks: targets"))
    note = (
        f"Marks are targets, with bars of 1.96 standard errors. Lines are means of {results.check['replicates']:,} "
        "fresh replicates of the fitted scenario, with bands for their 95% t intervals."
    )
    has_effects = (fit["against"] != "").any()
    note += " Effects are paired by replicate." if has_effects else ""
    note += f" Shown: {len(fit):,} of {len(results.fit):,} targets." if len(fit) < len(results.fit) else ""
    targets = fit[[*SERIES, "step", "value", "standard_error"]].rename(columns={"value": "target"})
    table = curves.merge(targets, how="left").drop(columns=[] if has_effects else ["against"])
    return grid.finish_figure(table, legend, note + POOR_FIT_NOTE * results.check["poor"])


@use_style()
def calibration_ranges(results: CalibrationResults, ax: Ax = None, **options: Unpack[FigureOptions]) -> Figure:
    """The misfit of every trial along each setting, and then the pairs of settings that trade off."""
    setup = FigureSetup(ax, **options)
    best_colour, region_colour = setup.choose_colours(best=BEST_COLOUR, region=REGION_COLOUR)
    settings, trials = results.settings.set_index("setting"), results.trials
    partners = settings["trades_with"].str.split(", ")
    pairs = [(one, other) for one, other in combinations(settings.index, 2) if other in partners[one]][:MAX_PAIRS]
    count, labels = len(settings) + len(pairs), format_keys(settings.index)
    grid = FigureGrid(setup, count, 2 if setup.narrow or count == 4 else 3 if count < 10 else 4, 1.2)

    for axes, (name, row) in zip(grid.axes, settings.iterrows(), strict=False):
        axes.axvspan(row["low"], row["high"], color=region_colour, linewidth=0.5)
        axes.plot(trials[name], 1 + trials["misfit"] - trials["misfit"].min(), ".", color="0.25", markersize=1.5)
        axes.axvline(row["best"], color=best_colour, linewidth=0.9)
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
        _set_limits(axes, "x", row)
        grid.set_title(axes, row["status"].capitalize())
        grid.set_xlabel(axes, labels[str(name)])
        grid.set_ylabel(axes, "Excess misfit + 1", "(log scale)")
    for axes, (one, other) in zip(grid.axes[len(settings) :], pairs, strict=True):
        axes.plot(results.region[one], results.region[other], "o", color=region_colour, markersize=2.5)
        axes.plot(
            settings["best"][one], settings["best"][other], "+", color=best_colour, markersize=7, markeredgewidth=1.1
        )
        _set_limits(axes, "x", settings.loc[one])
        _set_limits(axes, "y", settings.loc[other])
        grid.set_title(axes, "Trade-off")
        grid.set_xlabel(axes, labels[one])
        grid.set_ylabel(axes, labels[other])

    legend = [
        (Line2D([], [], color=best_colour, marker="+" if pairs else "", markersize=7), "Best"),
        (Patch(color=region_colour), "Fits about as well"),
        (Line2D([], [], marker=".", linestyle="", color="0.25"), "Trial"),
    ]
    note = "Excess misfit is a trial's chi-squared minus the least. "
    note += "Shading is what an emulator of the trials cannot rule out at about the 95% level."
    return grid.finish_figure(results.settings, legend, note + POOR_FIT_NOTE * results.check["poor"])


def _set_limits(axes: Axes, which: str, setting: pd.Series[float] | pd.DataFrame) -> None:
    low, high = setting["lower_limit"], setting["upper_limit"]
    axes.set(**{f"{which}lim": (low - 0.03 * (high - low), high + 0.03 * (high - low))})
    getattr(axes, f"{which}axis").set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
