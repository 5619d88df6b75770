"""Varied settings as axes: one along an axis, or two as a map."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from abm.measures import Values
from abm.plot.labels import format_key
from abm.plot.layout.facets import FacetGrid, fit_x_axis
from abm.plot.layout.grid import FigureGrid
from abm.plot.layout.options import FigureSetup
from abm.plot.layout.text import LINE_HEIGHT, format_number, measure_width, wrap_text
from abm.plot.selection import Names
from abm.plot.sweep.view import SweepView

MAX_NAME_WIDTH = 1.1
GOLDEN_RATIO = (1 + 5**0.5) / 2


class SettingAxis:
    """Numbers lie on a scale. Names, and any values that are to be `cells`, lie at 0, 1, 2 and so on."""

    def __init__(self, view: SweepView, key: str, cells: bool = False) -> None:
        self.key, self.values, self.labels = key, view.list_values(key), view.format_values(key)
        self.numeric, self.scattered = view.is_numeric(key), not view.results.grid
        self.on_scale = self.numeric and not cells
        self.logarithmic = self.on_scale and view.is_logarithmic(key)
        self.title = format_key(key) + " (log scale)" * self.logarithmic

    def locate_rows(self, table: pd.DataFrame, jitter: float = 0.6) -> Values:
        column = table[self.key]
        if self.on_scale:
            return column.to_numpy(float)
        # Many points of a Latin hypercube share a name, so they are spread a little.
        spread = jitter * ((table["point"].to_numpy() * GOLDEN_RATIO) % 1 - 0.5) * self.scattered
        positions: Values = pd.Index(self.values).get_indexer(pd.Index(column)) + spread
        return positions

    @property
    def tick_label_width(self) -> float:
        """As a y axis, beyond what short numbers take."""
        return 0.0 if self.on_scale else max(min(max(map(measure_width, self.labels)), MAX_NAME_WIDTH) - 0.25, 0)

    def set_x_axis(self, grid: FigureGrid, axes: Axes) -> None:
        if self.logarithmic:
            axes.set_xscale("log")
            self._set_log_ticks(axes.xaxis, grid.panel_width)
        elif self.on_scale:
            fit_x_axis([axes], self.values, grid.panel_width)
        else:
            spacing = grid.panel_width / len(self.values)
            needed = max(map(measure_width, self.labels)) + 0.07 if self.numeric else LINE_HEIGHT
            stride = ceil(needed / spacing)
            grid.set_category_ticks(axes, range(0, len(self.values), stride), self.labels[::stride], spacing * stride)
            axes.set_xlim(-0.5, len(self.values) - 0.5)

    def set_y_axis(self, grid: FigureGrid, axes: Axes) -> None:
        if self.logarithmic:
            axes.set_yscale("log")
            self._set_log_ticks(axes.yaxis, 2 * grid.panel_height)
        elif not self.on_scale:
            spacing = grid.panel_height / len(self.values)
            stride, lines = ceil(LINE_HEIGHT / spacing), min(max(int(spacing / LINE_HEIGHT), 1), 3)
            labels = [wrap_text(label, MAX_NAME_WIDTH, lines) for label in self.labels[::stride]]
            axes.set_yticks(range(0, len(self.values), stride), labels)
            axes.set_ylim(-0.5, len(self.values) - 0.5)
            axes.yaxis.set_inverted(isinstance(self.values[0], str))  # names read downward

    def _set_log_ticks(self, axis: Any, inches: float) -> None:
        decades = np.log10(self.values[-1] / self.values[0])
        widest = max(
            measure_width(format_number(10.0 ** round(np.log10(end)))) for end in (self.values[0], self.values[-1])
        )
        tick_count = inches / (widest + 0.1)
        axis.set_major_locator(
            LogLocator(subs=(1, 3) if tick_count > 2.3 * decades else (1,), numticks=max(int(tick_count) + 1, 3))
        )
        axis.set_major_formatter(FuncFormatter(lambda value, _: format_number(value)))
        axis.set_minor_locator(NullLocator())


CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
UNCERTAIN_STYLE: dict[str, Any] = {"facecolor": "none", "edgecolor": "0.45", "hatch": "//////", "linewidth": 0}


class SettingMap:
    """Cells for a grid, and dots for a Latin hypercube."""

    def __init__(self, view: SweepView, keys: Names, setup: FigureSetup, titles: list[str]) -> None:
        shown, self.cells = (view.choose_keys(keys, view.free_keys) or view.results.axes)[:2], view.results.grid
        view.fix_other_keys(shown)
        self.x, *others = (SettingAxis(view, key, self.cells) for key in shown)
        self.y = others[0] if others else None
        height = (
            0.4
            if self.y is None
            else 1.5
            if self.y.numeric
            else np.clip(2.1 * LINE_HEIGHT * len(self.y.values), 1.1, 3)
        )
        # Many panels are narrower, so that they still fit on a page.
        min_width = 1.3 if len(titles) <= (3 if setup.narrow else 8) else 0.9
        ylabel, tick_width = ([self.y.title], self.y.tick_label_width) if self.y else ([], 0.0)
        xlabel = self.x.title
        self.grid = grid = FacetGrid(setup, [ylabel], titles, xlabel, height, tick_width, min_width, grow=bool(self.y))
        for axes in grid.axes:
            self.x.set_x_axis(grid, axes)
            if self.y:
                self.y.set_y_axis(grid, axes)
            else:
                axes.set(yticks=[], ylim=(-0.5, 0.5))
            axes.spines[:].set_visible(True)
        rows = len(self.y.values) if self.y else 1
        self.cell_inches = grid.panel_width / len(self.x.values), grid.panel_height / rows
        self.marker_size = float(
            np.clip(50 * min(grid.panel_width, grid.panel_height) / np.sqrt(len(view.points)), 1.5, 6)
        )
        if self.cells:
            self.marker_size = min(0.55 * 72 * min(self.cell_inches), 6)

    def locate_points(self, rows: pd.DataFrame) -> Values:
        return np.column_stack([self.x.locate_rows(rows), self.y.locate_rows(rows) if self.y else np.zeros(len(rows))])

    def fill_cells(self, axes: Axes, rows: pd.DataFrame, **style: Any) -> None:
        squares = self.locate_points(rows)[:, np.newaxis] + CORNERS
        axes.add_collection(PolyCollection(squares, rasterized=len(rows) > 2000, **style), autolim=False)
