"""An experiment's responses beside the predictions of each fitted rule."""

from typing import Any, Unpack

from matplotlib.figure import Figure

from abm.estimation.results import OBSERVED, Estimates
from abm.plot.layout.colours import get_series_style
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import use_style


@use_style()
def draw_fit(estimates: Estimates, ax: Ax = None, **options: Unpack[FigureOptions]) -> Figure:
    """Mean responses with their intervals, and a line for each rule."""
    setup, (table, x_label, y_label, x_ticks) = FigureSetup(ax, **options), estimates.curves
    rules = [name for name in table["series"].unique() if name != OBSERVED]
    styles = setup.apply_colours({rule: get_series_style(index) for index, rule in enumerate(rules)})
    panels = table.groupby("panel", sort=False)
    grid = FigureGrid(setup, len(panels), 1 if setup.narrow else len(panels), height=1.9)
    handles: dict[str, Any] = {}
    for axes, (title, rows) in zip(grid.axes, panels, strict=True):
        observed = rows[rows["series"] == OBSERVED]
        axes.vlines(observed["x"], observed["ci_low"], observed["ci_high"], color="black", linewidth=0.7)
        (handles[OBSERVED],) = axes.plot(observed["x"], observed["y"], "o", color="black", zorder=3)
        for rule, style in styles.items():
            predicted = rows[rows["series"] == rule]
            (handles[rule],) = axes.plot(predicted["x"], predicted["y"], **style)
        if axes is not grid.axes[0]:
            axes.sharey(grid.axes[0])
        if x_ticks:
            axes.set_xticks(range(len(x_ticks)), x_ticks)
            axes.set_xlim(-0.5, len(x_ticks) - 0.5)
        grid.set_title(axes, str(title))
        grid.set_xlabel(axes, x_label)
        grid.set_ylabel(axes, y_label)
    lowest, highest = (table[["y", "ci_low", "ci_high"]].agg(end).agg(end) for end in ("min", "max"))
    padding = 0.05 * (highest - lowest) or 0.05
    grid.axes[0].set_ylim(lowest - padding, highest + padding)
    note = f"{estimates.describe_sample()}. Points are means, with 95% intervals clustered by participant."
    return grid.finish_figure(table, [(handle, name) for name, handle in handles.items()], note)
