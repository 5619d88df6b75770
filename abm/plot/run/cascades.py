"""The distribution of cascade sizes."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from abm.errors import InputError
from abm.plot.layout.colours import DASHES, Styles
from abm.plot.layout.facets import FacetGrid, mark_empty
from abm.plot.layout.options import Ax, FigureOptions
from abm.plot.layout.style import use_style
from abm.plot.layout.text import format_group
from abm.plot.selection import Names, choose_arms, choose_groups, prepare_figure
from abm.scenario import WHOLE
from abm.studies.run.results import Results

ITEM_STYLES: Styles = {
    "genuine": {"color": "#0072B2", "linestyle": DASHES[0], "marker": "o", "markersize": 2},
    "fabricated": {"color": "#D55E00", "linestyle": DASHES[1], "marker": "s", "markersize": 2},
}


@use_style()
def cascade_sizes(
    results: Results,
    ax: Ax = None,
    *,
    arms: Names = None,
    groups: Names = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """The share of genuine and of fabricated items whose cascade reaches each size: a panel for each arm."""
    results, setup = prepare_figure(results, ax, claim, options)
    scenario, cascades = results.scenario, results.cascades
    if cascades.empty:
        raise InputError("These results hold no cascades. Run again with record.cascades = true.")
    arms, arms_note = choose_arms(results, arms, None, groups, ax)
    groups = choose_groups(scenario, WHOLE if groups is None else groups)
    labels = [
        [format_group(group) * (groups != [WHOLE]), "Share of items", "(this size or larger)"] for group in groups
    ]
    grid = FacetGrid(setup, labels, arms, "Cascade size (posts)", 1.4, tick_label_width=0.15)
    styles, tables = setup.apply_colours(ITEM_STYLES), []
    for group, row in zip(groups, grid.panels, strict=True):
        started = cascades if group == WHOLE else cascades[cascades["group"] == group]
        for arm, axes in zip(arms, row, strict=True):
            items = started[started["arm"] == arm]
            for kind, style in styles.items():
                curve = _compute_tail_shares(items.loc[items["fabricated"] == (kind == "fabricated"), "size"])
                # The share that reaches a size holds for every size above the previous one.
                axes.plot(curve["size"], curve["share_at_least"], drawstyle="steps-pre", label=kind, **style)
                tables.append(curve.assign(arm=arm, group=group, kind=kind)[["arm", "group", "kind", *curve]])
            if items.empty:
                mark_empty(axes)
    table = pd.concat(tables)
    _set_log_axes(grid, table["size"].to_numpy().max(initial=2), table["share_at_least"].to_numpy().min(initial=0.1))

    replicate_count = cascades["replicate"].nunique()
    note = (
        f"Items of {replicate_count:,} replicate{'s, pooled' * (replicate_count > 1)}. A cascade's size is the first "
        "post plus its reshares, up to the last step. Both scales are logarithmic."
    )
    note += " A group is that of the first post's author." * (groups != [WHOLE])
    legend = [(Line2D([], [], **style), f"{kind} items") for kind, style in styles.items()]
    return grid.finish_figure(table, legend, note + arms_note)


def _compute_tail_shares(sizes: pd.Series[int]) -> pd.DataFrame:
    values, counts = np.unique(sizes, return_counts=True)
    return pd.DataFrame({"size": values, "items": counts, "share_at_least": counts[::-1].cumsum()[::-1] / len(sizes)})


def _set_log_axes(grid: FacetGrid, max_size: float, min_share: float) -> None:
    for axes in grid.axes:
        axes.set(xlim=(0.85, 1.25 * max_size), ylim=(0.7 * min_share, 1.3), xscale="log", yscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if max_size < 20 else (1, 3) if max_size < 80 else (1,)))
        axes.yaxis.set_major_locator(LogLocator(numticks=8))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.9f}".rstrip("0").rstrip(".")))
            axis.set_minor_locator(NullLocator())
