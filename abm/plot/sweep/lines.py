"""A sweep's results against one setting."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from abm.plot.labels import BOUNDED_MEASURES
from abm.plot.layout.colours import get_band_opacity, get_marker, get_value_style
from abm.plot.layout.facets import FacetGrid, count_page_rows, mark_empty, share_y_axis
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.plot.layout.style import use_style
from abm.plot.selection import Names, choose_arm_styles, choose_names, find_first_claim, prepare_figure
from abm.plot.sweep.axes import SettingAxis
from abm.plot.sweep.view import Quantity, SweepView, Where
from abm.studies.sweep.results import SweepResults

MAX_SERIES, MAX_PANELS, MAX_MARKERS = 7, 10, 15
JITTER = 0.08
UNJOINED: dict[str, Any] = {"linestyle": ""}
SPLIT_MARK: dict[str, Any] = {"marker": "D", "markersize": 3, "linestyle": "", "mfc": "white"}


@dataclass(frozen=True)
class Subset:
    """A line or a panel: the rows whose `column` holds `value`, or all rows."""

    label: str = ""
    column: str | None = None
    value: Any = None

    def select_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.column is None else table[table[self.column] == self.value]


@use_style()
def sweep_lines(
    results: SweepResults,
    ax: Ax = None,
    *,
    keys: Names = None,
    measures: Names = None,
    arms: Names = None,
    group: str | None = None,
    quantity: Quantity | None = None,
    where: Where = None,
    claim: str | None = None,
    **options: Unpack[FigureOptions],
) -> Figure:
    """Effects, or levels if there are no arms, against a varied setting.

    Each arm is a line, and the second key makes panels. With one arm, the second makes lines and the third panels.
    A Latin hypercube has a panel for each key.
    """
    results, setup = prepare_figure(results, ax, claim or find_first_claim(results.outcomes), options)
    view = SweepView(results, group, where, quantity)
    arms, arms_note = view.choose_arms(arms, measures)
    keys_by_resolution = sorted(view.free_keys, key=lambda key: (not view.is_numeric(key), -len(view.list_values(key))))
    shown, note = view.choose_keys(keys, keys_by_resolution if results.grid else view.free_keys) or results.axes[:1], ""
    subsets = [Subset(arm, "arm", arm) for arm in arms]
    if results.grid:
        x, *rest = shown
        if len(arms) == 1 and rest:
            subsets, note = _build_subsets(view, rest.pop(0), MAX_SERIES), f" Arm {arms[0]}." * (len(view.all_arms) > 1)
        max_count = 1 if isinstance(ax, Axes) else 3 if setup.narrow else 5
        panels = [(subset, x) for subset in (_build_subsets(view, rest[0], max_count) if rest else [Subset()])]
        view.fix_other_keys([x, *(subset.column for subset in (subsets[0], panels[0][0]) if subset.column)])
    else:
        x_keys = choose_names("varied key", keys, results.keys, shown[:MAX_PANELS], ax)
        panels = [(Subset(), key) for key in x_keys]
    measures = view.choose_measures(measures, min(count_page_rows(setup.width, len(panels)), 3), ax)

    lines = list(zip(subsets, _choose_line_styles(setup, view, subsets), strict=True))
    table, tables = view.select_rows(measures, arms), []
    labels, titles = [view.format_label(measure) for measure in measures], [subset.label for subset, _ in panels]
    setting_axes = {key: SettingAxis(view, key) for _, key in panels}
    grid = FacetGrid(setup, labels, titles, [setting_axes[key].title for _, key in panels])
    for measure, row in zip(measures, grid.panels, strict=True):
        measured = table[table["measure"] == measure]
        for (panel, key), axes in zip(panels, row, strict=True):
            cells = panel.select_rows(measured)
            cells = cells.iloc[np.argsort(setting_axes[key].locate_rows(cells, JITTER))]
            for index, (line, style) in enumerate(lines):
                tables.append(line.select_rows(cells))
                shift = (index - (len(lines) - 1) / 2) * min(0.15, 0.7 / len(lines))
                _draw_series(axes, view, tables[-1], setting_axes[key], style, shift, get_band_opacity(len(lines)))
            if cells.empty:
                mark_empty(axes)
            elif view.quantity != "level":
                axes.axhline(0, color="black", linewidth=0.5, zorder=1)
            setting_axes[key].set_x_axis(grid, axes)
        share_y_axis(row, bounded=view.quantity == "level" and measure in BOUNDED_MEASURES)

    table, joined = pd.concat(tables).drop_duplicates(), results.grid and setting_axes[panels[0][1]].on_scale
    legend = [(Line2D([], [], **style if joined else style | UNJOINED), line.label) for line, style in lines]
    legend = legend if len(view.all_arms) > 1 or len(legend) > 1 else []
    if "lower" in table and table["lower"].notna().any():
        legend.append((Line2D([], [], color="black", **SPLIT_MARK), "two distinct outcomes"))
    if (drawn := table["point"].nunique()) < len(results.points):
        note += f" Points shown: {drawn:,} of {len(results.points):,}."
    intervals = view.describe_intervals("bands" if joined else "bars")
    note = f"{view.describe_selection()} {intervals}{note}{arms_note}"
    return grid.finish_figure(table, legend, note)


def _choose_line_styles(setup: FigureSetup, view: SweepView, lines: list[Subset]) -> list[dict[str, Any]]:
    names = [str(line.value) for line in lines]
    if lines[0].column == "arm":
        styles = choose_arm_styles(setup, view.all_arms, names)
        return [style | {"marker": get_marker(view.all_arms.index(arm))} for arm, style in styles.items()]
    styles = {name: get_value_style(index, len(names)) for index, name in enumerate(names)}
    return list(setup.apply_colours(styles).values())


def _build_subsets(view: SweepView, key: str, max_count: int) -> list[Subset]:
    """Every name, or about `max_count` numbers evenly spaced by rank."""
    values = view.list_values(key)
    if max_count == 1 or (view.is_numeric(key) and len(values) > max_count + 1):
        values = [values[round(index)] for index in np.linspace(0, len(values) - 1, max_count)]
    return [Subset(view.describe_setting(key, value), key, value) for value in values]


def _draw_series(
    axes: Axes,
    view: SweepView,
    rows: pd.DataFrame,
    axis: SettingAxis,
    style: dict[str, Any],
    shift: float,
    opacity: float,
) -> None:
    x = axis.locate_rows(rows, JITTER) + (0 if axis.on_scale else shift)
    mean, low, high = (rows[column].to_numpy() for column in view.columns)
    if view.results.grid and axis.on_scale and len(x) > 1:
        axes.plot(x, mean, markersize=2.8, markevery=-(-len(x) // MAX_MARKERS), **style)
        axes.fill_between(x, low, high, color=style["color"], alpha=opacity, linewidth=0)
    else:
        sparse = view.results.grid
        size = 3.5 if sparse else float(np.clip(18 / np.sqrt(len(x) + 1), 1, 3))
        axes.plot(x, mean, **style | UNJOINED, markersize=size, markeredgewidth=0, rasterized=len(x) > 2000)
        axes.vlines(x, low, high, color=style["color"], linewidth=0.9 if sparse else 0.4, rasterized=len(x) > 2000)
    if "lower" in rows and rows["lower"].notna().any():
        axes.plot(np.tile(x, 2), [*rows["lower"], *rows["upper"]], color=style["color"], **SPLIT_MARK)
