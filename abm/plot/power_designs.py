"""The power and the bias of each design of a field experiment."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation

from abm.errors import InputError
from abm.plot.labels import format_effect_label, get_measure_label
from abm.plot.layout.colours import DASHES, Styles
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import use_style
from abm.plot.selection import find_first_claim, prepare_figure
from abm.stats.descriptions import lowercase_label
from abm.studies.power.results import PowerResults

TARGET_POWER, HEIGHT, SHIFT_INCHES = 0.8, 1.9, 0.03
# Not the first arms' colours, since these figures are often set beside a run's.
STYLES: Styles = {
    "individual": {"color": "#332288", "marker": "o", "linestyle": DASHES[0]},
    "cluster": {"color": "#CC6677", "marker": "s", "linestyle": DASHES[1]},
}
BAND_COLOUR = "#CDE7DF"  # grey stands for a campaign
KEYS = ["assignment", "sample_size"]


@use_style()
def power_curve(
    results: PowerResults, ax: Ax = None, *, claim: str | None = None, **options: Unpack[FigureOptions]
) -> Figure:
    """The share of experiments that find a significant effect, by sample size and assignment."""
    results, setup = _prepare_results(results, ax, claim, options)
    grid, table = FigureGrid(setup, height=HEIGHT), results.power[[*KEYS, "power", "ci_low", "ci_high"]]
    axes, legend = grid.axes[0], _draw_assignments(grid, table)
    legend.append((axes.axhline(TARGET_POWER, color="0.5", linewidth=0.7, linestyle=":"), f"{TARGET_POWER:.0%} power"))
    axes.set_ylim(0, 1.02)
    grid.set_ylabel(axes, "Power")
    return grid.finish_figure(table, legend, _describe_study(results, "Power to detect"))


@use_style()
def spillover_bias(
    results: PowerResults, ax: Ax = None, *, claim: str | None = None, **options: Unpack[FigureOptions]
) -> Figure:
    """Each design's mean estimate, beside the true effect of treating everyone."""
    results, setup = _prepare_results(results, ax, claim, options)
    columns = [name + suffix for name in ("mean_estimate", "true_effect") for suffix in ("", "_low", "_high")]
    grid, table = FigureGrid(setup, height=HEIGHT), results.power[[*KEYS, *columns, "bias"]]
    axes, legend = grid.axes[0], _draw_assignments(grid, table)
    effect, low, high = table[columns[3:]].iloc[0]
    axes.use_sticky_edges = False
    axes.axhline(0, color="0.5", linewidth=0.5)
    axes.axhspan(low, high, color=BAND_COLOUR, linewidth=0, zorder=0)
    legend.append((axes.axhline(effect, color="black", linewidth=1), "True effect of treating everyone"))
    legend.append((Patch(color=BAND_COLOUR), "95% interval of the true effect"))
    grid.set_ylabel(axes, *format_effect_label(results.design.measure))
    note = _describe_study(results, "Mean estimate of") + " The distance to the true effect is the bias from spillover."
    return grid.finish_figure(table, legend, note)


def _prepare_results(
    results: PowerResults, ax: Ax, claim: str | None, options: FigureOptions
) -> tuple[PowerResults, FigureSetup]:
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.power), options)
    if results.power.empty:
        raise InputError(f"This power analysis does not cover the claim {setup.claim!r}.")
    return results, setup


def _draw_assignments(grid: FigureGrid, table: pd.DataFrame) -> list[tuple[Artist, str]]:
    """After its `KEYS`, `table` has the value to draw and the ends of its interval."""
    axes, legend = grid.axes[0], list[tuple[Artist, str]]()
    styles = grid.setup.apply_colours({name: STYLES[name] for name in table["assignment"].unique()}, STYLES)
    for index, (assignment, style) in enumerate(styles.items()):
        # Two assignments are shifted apart, so that their intervals do not hide each other.
        shift = (index - (len(styles) - 1) / 2) * SHIFT_INCHES
        transform = axes.transData + ScaledTranslation(shift, 0, grid.figure.dpi_scale_trans)
        sizes, values, lows, highs = table[table["assignment"] == assignment].iloc[:, 1:5].to_numpy(np.float64).T
        (line,) = axes.plot(sizes, values, markersize=3, **style)
        for artist in (line, axes.vlines(sizes, lows, highs, color=style["color"], linewidth=0.7)):
            artist.set_transform(transform)  # after drawing, since only plain data coordinates set the limits
        legend.append((line, f"{assignment.capitalize()} assignment"))
    axes.set_xlim(0, 1.05 * table["sample_size"].max())
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    grid.set_xlabel(axes, "Sample size")
    return [*legend, (Line2D([], [], color="0.3", marker="|", markersize=6, linestyle=""), "95% interval")]


def _describe_study(results: PowerResults, prefix: str) -> str:
    design = results.design
    return (
        f"{prefix} the effect of {design.arm} on {lowercase_label(get_measure_label(design.measure))}, with 95% "
        f"intervals over {results.provenance['experiments']:,} simulated experiments. {results.describe_survey()}"
    )
