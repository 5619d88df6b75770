"""Which settings drive an effect or a measure."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from abm.errors import InputError
from abm.plot.labels import format_keys, get_measure_label
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import Ax, FigureOptions
from abm.plot.layout.style import use_style
from abm.plot.layout.text import LINE_HEIGHT, format_group, measure_width, wrap_text
from abm.plot.selection import find_first_claim, prepare_figure, select_largest_arms
from abm.stats.descriptions import describe_group, lowercase_label
from abm.stats.levels import Names, select_names
from abm.studies.sensitivity.results import NOISE, OUTPUT, SensitivityResults

MAX_PANELS, MAX_SETTINGS = 6, 15
DARK, LIGHT, GREY, PALE = "#0072B2", "#B5D9F0", "0.5", "0.85"
BARS = {
    "sobol": {"first_order": "Alone (first order)", "total": "With interactions (total)"},
    "morris": {"mu_star": "Mean absolute change (μ*)", "sigma": "SD of the change (\N{GREEK SMALL LETTER SIGMA})"},
}
AXIS = {"sobol": "Share of variance", "morris": "Change over the setting's range"}


@use_style()
def sensitivity(
    results: SensitivityResults,
    ax: Ax = None,
    *,
    measures: Names = None,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Each setting's indices as bars, beside the simulation's noise: a panel for each effect or level."""
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.indices), options)
    table, bars, narrow = _select_indices(results, measures, arms, groups), BARS[results.method], setup.narrow
    colours = setup.choose_colours(**dict(zip(bars, (DARK, LIGHT), strict=True)))
    shown = outputs = table[OUTPUT].drop_duplicates()
    max_panels, arms_note = MAX_PANELS // (1 + narrow), ""
    if not arms:
        effects = results.noise.merge(outputs).query("quantity == 'effect'").rename(columns={"mean": "effect"})
        largest, arms_note = select_largest_arms(list(effects["arm"].unique()), effects, max_panels)
        shown = outputs[outputs["arm"].isin(largest)] if arms_note else outputs
    if not (measures or arms or groups):
        # Of too many outputs, each arm's first comes before any arm's second.
        ranks = shown.groupby("arm", sort=False).cumcount()
        shown = shown[shown.index.isin(ranks.sort_values(kind="stable").index[:max_panels])]
    table = table.merge(shown)
    sizes = table[table["setting"] != NOISE].groupby("setting", sort=False)["value"].max()
    settings = [*sizes.sort_values(ascending=False, kind="stable").index[:MAX_SETTINGS], NOISE]
    table = table[table["setting"].isin(settings)]
    names = [*format_keys(settings[:-1]).values(), "Simulation noise"]
    labels = [wrap_text(name, 1.4 if narrow else 1.9, 2) for name in names]
    columns = 1 if narrow else 2 if len(shown) == 4 else 3
    height = len(settings) * (2 * LINE_HEIGHT + 0.02)
    grid = FigureGrid(setup, len(shown), columns, height, max(map(measure_width, labels)) + 0.1)

    for index, (axes, output) in enumerate(zip(grid.axes, shown.to_dict("records"), strict=True)):
        _draw_bars(axes, table.merge(pd.DataFrame([output])), settings, list(bars), colours)
        axes.set_yticks(range(len(settings)), labels if index % grid.columns == 0 else [""] * len(labels))
        axes.set_xlim(0, max(1, table["ci_high"].max()) if results.method == "sobol" else None)
        label = get_measure_label(output["measure"])
        effect = output["quantity"] == "effect"
        title = f"Effect of {output['arm']} on {lowercase_label(label)}" if effect else f"{label} in {output['arm']}"
        group_suffix = "" if shown["group"].nunique() == 1 else f", {format_group(output['group'])}"
        grid.set_title(axes, title + group_suffix)
        grid.set_xlabel(axes, AXIS[results.method])

    note = f"{results.method.title()} indices from {results.provenance['samples']:,} samples, {results.when}"
    note += f", among {describe_group(shown['group'].iloc[0])}. " if shown["group"].nunique() == 1 else ". "
    note += "Lines are 95% bootstrap intervals, cut off at 0. Grey bars are for a change of seed alone."
    if len(shown) < len(outputs) or len(sizes) > MAX_SETTINGS:
        note += f" Shown: {len(shown)} of {len(outputs)} outputs, and {len(settings) - 1} of {len(sizes)} settings."
    legend: list[tuple[Artist, str]] = [
        (Patch(color=colour), label) for colour, label in zip(colours, bars.values(), strict=True)
    ]
    legend += [(Patch(color=GREY), "A change of seed alone"), (Line2D([], [], color="black", lw=0.7), "95% interval")]
    return grid.finish_figure(table, legend, note + arms_note)


def _select_indices(results: SensitivityResults, measures: Names, arms: Names, groups: Names) -> pd.DataFrame:
    table = results.indices[results.indices["index"].isin(list(BARS[results.method]))]
    if table.empty:
        raise InputError("Nothing varied in this study, so there are no indices to draw.")
    for column, names in {"measure": measures, "arm": arms, "group": groups}.items():
        table = table[table[column].isin(select_names(f"analysed {column}", names, table[column].unique()))]
    return table


def _draw_bars(axes: Axes, table: pd.DataFrame, settings: list[str], indices: list[str], colours: list[str]) -> None:
    for index, offset, colour, grey in zip(indices, (-0.18, 0.18), colours, (GREY, PALE), strict=True):
        rows, depths = table[table["index"] == index].set_index("setting").loc[settings], np.arange(len(settings))
        axes.barh(depths + offset, rows["value"], 0.36, color=[colour] * (len(settings) - 1) + [grey])
        axes.hlines(depths + offset, rows["ci_low"], rows["ci_high"], color="black", linewidth=0.7)
    axes.set_ylim(len(settings) - 0.5, -0.5)
    axes.tick_params(left=False)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
