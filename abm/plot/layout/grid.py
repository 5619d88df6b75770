"""The grid of a figure's panels: on a new figure of a journal's column width, or on the user's axes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

from abm.errors import InputError
from abm.plot.layout.legends import Legend, add_legend_below, add_outer_legend, attach_data
from abm.plot.layout.options import Ax, FigureSetup
from abm.plot.layout.panels import PanelFigure
from abm.plot.layout.style import FONT_SIZE, StyledFigure, convert_to_inches
from abm.plot.layout.text import LINE_HEIGHT, add_fallback_fonts, measure_height, measure_width, wrap_text

MAX_PANELS = 120
# In inches: a y axis with its label, and the ticks of an x axis.
Y_AXIS_WIDTH, X_TICKS_HEIGHT = 0.55, 0.25
FALSIFICATION_NOTE = "Preference falsification is the share who say what they disbelieve."


class FigureGrid:
    """`count` panels in `axes`, row by row. Make and use it under `use_style()`.

    `height` is that of a panel's plotting area and `margin` what the labels at the left take, both in inches.
    To leave cells of the grid empty, give as `count` the positions of those that are used.
    """

    def __init__(
        self,
        setup: FigureSetup,
        count: int | Sequence[int] = 1,
        columns: int = 1,
        height: float = 1.3,
        margin: float = Y_AXIS_WIDTH,
    ) -> None:
        self.setup, ax = setup, setup.ax
        self.cells = range(count) if isinstance(count, int) else count
        if len(self.cells) > MAX_PANELS:
            raise InputError(f"The figure has {len(self.cells):,} panels. The maximum is {MAX_PANELS}: choose fewer.")
        self.columns, self.panel_height = min(columns, self.cells[-1] + 1), height
        self.width = convert_to_inches(setup.width)
        self.rows, self.owns_figure = self.cells[-1] // self.columns + 1, ax is None
        self._colour_bar_height, self._tick_label_heights = 0.0, dict[Axes, float]()
        self._parent_axes: Axes | None = None
        self.axes = self._create_axes() if ax is None else self._adopt_axes(ax)
        self.figure: Figure = self.axes[0].get_figure(root=True)  # type: ignore[assignment]
        self.panel_width = (self.width - margin) / self.columns - 0.12
        if not self.owns_figure:
            self.panel_width, self.panel_height = np.divide(self.axes[0].bbox.size, self.figure.dpi)
        if isinstance(self.figure, PanelFigure):  # before layout, its axes also cover the legend and the note
            self.panel_height = min(self.panel_height, self.figure.panel_height)

    def _create_axes(self) -> list[Axes]:
        figure = StyledFigure(figsize=(self.width, self.rows * (self.panel_height + 0.5)))
        figure.set_layout_engine("constrained", hspace=0, wspace=0, w_pad=0.055)
        FigureCanvasAgg(figure)
        grid = figure.add_gridspec(self.rows, self.columns)
        return [figure.add_subplot(grid[cell]) for cell in self.cells]

    def _adopt_axes(self, ax: Ax) -> list[Axes]:
        user_axes = list(np.ravel(np.array(ax, dtype=object)))
        if not all(isinstance(each, Axes) for each in user_axes):
            raise InputError(f"ax must be Matplotlib axes, not {ax!r}. Give other arguments by name.")
        if len(user_axes) == len(self.cells):
            return user_axes
        if len(user_axes) != 1 or (area := user_axes[0].get_subplotspec()) is None:
            raise InputError(f"The figure has {len(self.cells)} panels, but ax holds {len(user_axes)} axes.")
        self._parent_axes = user_axes[0]
        user_axes[0].set_axis_off()
        grid = area.subgridspec(self.rows, self.columns)
        return [user_axes[0].figure.add_subplot(grid[cell]) for cell in self.cells]

    @property
    def data_axes(self) -> Axes:
        """The axes to which the plotted numbers and the note are attached."""
        return self._parent_axes or self.axes[0]

    def set_title(self, axes: Axes, text: str) -> None:
        axes.set_title(wrap_text(text, self.panel_width, bold=True))

    def set_xlabel(self, axes: Axes, text: str) -> None:
        axes.set_xlabel(wrap_text(text, self.panel_width, 4))

    def set_ylabel(self, axes: Axes, *texts: str) -> None:
        """Each text starts a line."""
        axes.set_ylabel("\n".join(wrap_text(text, self.panel_height) for text in texts if text))

    def set_category_ticks(self, axes: Axes, positions: Sequence[float], names: Sequence[str], spacing: float) -> None:
        """Tick labels that are `spacing` inches apart: horizontal if their words fit, otherwise vertical."""
        horizontal = [wrap_text(name, spacing - 0.05, 30) for name in names]
        words = (word for name in names for word in re.split(r"(?<=[ _])", name))
        if max(map(measure_width, words)) < spacing - 0.05 and max(map(measure_height, horizontal)) < 3.5 * LINE_HEIGHT:
            axes.set_xticks(positions, horizontal)
            height = max(map(measure_height, horizontal))
        else:
            vertical = [wrap_text(name, 1.1, min(max(int(spacing / LINE_HEIGHT), 1), 3)) for name in names]
            axes.set_xticks(positions, vertical, rotation=90, multialignment="right")
            height = max(map(measure_width, vertical))
        if axes.get_xlabel():
            self._tick_label_heights[axes] = height - LINE_HEIGHT

    def add_colour_bar(self, colours: ScalarMappable, label: str, under: Sequence[Axes] = ()) -> Colorbar:
        """Under some panels, or under all. In the user's figure it stands at their right."""
        if not self.owns_figure:
            bar = self.figure.colorbar(colours, ax=under or self.axes, shrink=0.8, aspect=25)
            bar.set_label(wrap_text(label, self.panel_height * self.rows))
            add_fallback_fonts(bar.ax.yaxis.label)
            return bar
        span = self.panel_width * (min(len(under), self.columns) or self.columns)
        length, height = min(span, 2.4), self.panel_height * (1 if under else self.rows)
        bar = self.figure.colorbar(
            colours,
            ax=under or self.axes,
            location="bottom",
            shrink=length / span,
            aspect=length / 0.08,
            pad=0.06 / height,
            panchor=False,
        )
        bar.set_label(wrap_text(label, span))
        add_fallback_fonts(bar.ax.xaxis.label)
        self._colour_bar_height = max(self._colour_bar_height, 0.35 + measure_height(bar.ax.get_xlabel()))
        return bar

    def finish_figure(self, numbers: pd.DataFrame, legend: Legend = (), note: str = "") -> Figure:
        """Add the legend above and the note below, set the figure's height, and attach `numbers` to it."""
        if (claim := self.setup.claim) is not None:
            numbers, note = numbers.assign(claim=claim)[["claim", *numbers]], f"Claim H: {claim}. {note}"
        if "measure" in numbers and (numbers["measure"] == "falsification").any():
            note = f"{note} {FALSIFICATION_NOTE}".strip()
        letter = self.figure.find_letter(self.axes[0]) if isinstance(self.figure, PanelFigure) else ""
        attach_data(self.data_axes, numbers, note, letter)
        legend, note = legend if self.setup.legend else (), note if self.setup.note else ""
        for axes in self.axes:
            add_fallback_fonts(axes)
        if not self.owns_figure:
            for axes in self.axes:
                _restyle_axes(axes)
            if isinstance(self.figure, PanelFigure) and letter:
                self.figure.add_legend_and_note(letter, legend, note)
            else:
                last = self._get_row(self.rows - 1)
                add_legend_below(self.figure, self.axes, last[0], self._measure_x_axes(last), legend, note)
            return self.figure
        height = self._colour_bar_height + add_outer_legend(self.figure, legend, note) + 0.05
        for panels in map(self._get_row, range(self.rows)):
            title_height = max(measure_height(axes.get_title()) for axes in panels)
            height += title_height + self.panel_height + self._measure_x_axes(panels)
        self.figure.set_figheight(height)
        return self.figure

    def _get_row(self, row: int) -> list[Axes]:
        return [axes for cell, axes in zip(self.cells, self.axes, strict=True) if cell // self.columns == row]

    def _measure_x_axes(self, panels: Sequence[Axes]) -> float:
        """The height in inches of the x tick labels and x labels of `panels`."""
        labels = max(measure_height(axes.get_xlabel()) + self._tick_label_heights.get(axes, 0) for axes in panels)
        return labels + (X_TICKS_HEIGHT if labels else 0.13)


def _restyle_axes(axes: Axes) -> None:
    """The user's axes were made outside our style, where a dollar sign starts a formula."""
    axes.tick_params(labelsize=FONT_SIZE)
    for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *axes.get_xticklabels(), *axes.get_yticklabels()):
        text.set(fontsize=FONT_SIZE, parse_math=False, usetex=False)
