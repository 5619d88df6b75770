"""Panels by row and column, labelled along the outer edges."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from abm.plot.layout.grid import Y_AXIS_WIDTH, FigureGrid
from abm.plot.layout.options import FigureSetup
from abm.plot.layout.style import Width, convert_to_inches, is_narrow
from abm.plot.layout.text import LINE_HEIGHT, format_number, measure_width, wrap_text

MIN_PANEL_WIDTH = 0.85
MAX_COLUMNS = 5
GRID_ROWS_PER_PAGE = 4
MIN_STRIP_FRACTION = 0.05  # a single row of marks sits on the x axis, and needs no rule above it


class FacetGrid(FigureGrid):
    """`panels[row][column]`. A row's texts label its y axis, and a column's is its title.

    Columns that do not fit wrap onto further grid rows, and the rows of a single column are placed side by side.
    """

    def __init__(
        self,
        setup: FigureSetup,
        rows: Sequence[Sequence[str]],
        columns: Sequence[str],
        xlabel: str | Sequence[str],
        height: float = 1.25,
        tick_label_width: float = 0.0,
        min_width: float = MIN_PANEL_WIDTH,
        grow: bool = True,
    ) -> None:
        """`xlabel` is for all columns or for each. `tick_label_width` is in inches, for names along the y axis."""
        label_lines = max(sum(len(wrap_text(text, height).splitlines()) for text in texts) for texts in rows)
        margin = Y_AXIS_WIDTH - LINE_HEIGHT + tick_label_width + LINE_HEIGHT * label_lines
        inches, single_column = convert_to_inches(setup.width), len(columns) == 1
        if single_column:
            column_count = _count_columns(len(rows), inches / (1.6 * min_width + margin))
            cells, margin = list(range(len(rows))), margin * column_count
        else:
            column_count = _count_columns(len(columns), (inches - margin) / min_width)
            stride = column_count * ceil(len(columns) / column_count)
            cells = [row * stride + column for row in range(len(rows)) for column in range(len(columns))]
        if grow:  # few and wide panels are taller, so that they do not look like strips
            height = max(height, min(0.55 * (inches - margin) / column_count, 2.6, 5 / (cells[-1] // column_count + 1)))
        super().__init__(setup, cells, column_count, height, margin)
        self.panels = [self.axes[start : start + len(columns)] for start in range(0, len(cells), len(columns))]

        xlabels = [xlabel] * len(columns) if isinstance(xlabel, str) else xlabel
        for index, (cell, axes) in enumerate(zip(cells, self.axes, strict=True)):
            row, column = divmod(index, len(columns))
            if cell < column_count or len(columns) > column_count:
                self.set_title(axes, columns[column])
            if single_column or cell % column_count == 0:
                self.set_ylabel(axes, *rows[row])
            else:
                axes.tick_params(labelleft=False)
            below = cell + column_count
            if below in cells and xlabels[cells.index(below) % len(columns)] == xlabels[column]:
                axes.tick_params(labelbottom=False)
            else:
                self.set_xlabel(axes, xlabels[column])


def count_page_rows(width: Width, columns: int) -> int:
    """The maximum number of rows in a default figure."""
    column_count = _count_columns(columns, (convert_to_inches(width) - Y_AXIS_WIDTH - LINE_HEIGHT) / MIN_PANEL_WIDTH)
    return max((GRID_ROWS_PER_PAGE - (is_narrow(width) and columns > column_count)) // ceil(columns / column_count), 1)


def _count_columns(count: int, capacity: float) -> int:
    """The number of columns, up to `capacity`, that distributes `count` panels evenly over the fewest rows."""
    return ceil(count / ceil(count / min(max(int(capacity), 1), MAX_COLUMNS)))


def choose_ticks(low: float, high: float, max_count: int, integer: bool = False) -> list[float]:
    steps = [1, 2, 4, 5, 10] if max_count < 6 and not integer else [1, 2, 5, 10]
    ticks = MaxNLocator(max_count, steps=steps, integer=integer).tick_values(low, high)
    tolerance = 1e-9 * (high - low)
    return [float(tick) for tick in ticks if low - tolerance <= tick <= high + tolerance]


def share_y_axis(panels: Sequence[Axes], strip_height: float = 0.0, bounded: bool = False) -> None:
    """One scale that holds the data of all the panels, with the fraction `strip_height` left empty at the bottom.

    If `bounded`, it stays within 0 and 1, which an interval from few replicates may not.
    """
    spans = [axes.dataLim.intervaly for axes in panels if axes.dataLim.y0 <= axes.dataLim.y1] or [(0.0, 1.0)]
    low, high = min(span[0] for span in spans), max(span[1] for span in spans)
    if bounded:
        low, high = max(low, 0), min(high, 1)
    pad = 0.05 * (high - low) if high - low > 1e-9 else 0.05
    low, high = low - pad, high + pad
    ticks = choose_ticks(low, high, 7)
    for axes in panels:
        axes.set_yticks(ticks)
        axes.set_ylim(low - (high - low) * strip_height / (1 - strip_height), high)
        if strip_height > MIN_STRIP_FRACTION:  # the scale stops above the strip, whose marks are no values
            axes.spines["left"].set_bounds(low, high)
            axes.add_artist(Line2D([0, 1], [strip_height] * 2, transform=axes.transAxes, color="0.75", linewidth=0.4))


def fit_x_axis(panels: Sequence[Axes], values: ArrayLike, inches: float) -> None:
    """One scale that holds the values, with as many ticks as can be read in that width."""
    low, high = np.nanmin(values := np.asarray(values, np.float64)), np.nanmax(values)
    pad = 0.08 * (high - low) if high - low > 1e-9 else 0.01
    for count in (7, 5, 4, 3, 2):
        ticks = choose_ticks(low - pad, high + pad, count)
        labels = [format_number(tick) for tick in ticks]
        spacing = inches * np.diff(ticks).min(initial=np.inf) / (high - low + 2 * pad)
        if max(map(measure_width, labels)) + 0.07 < spacing:
            break
    for axes in panels:
        axes.set_xticks(ticks, labels)
        axes.set_xlim(low - pad, high + pad)


def mark_empty(axes: Axes) -> None:
    axes.text(0.5, 0.5, "no values", transform=axes.transAxes, ha="center", va="center", color="0.35", style="italic")
