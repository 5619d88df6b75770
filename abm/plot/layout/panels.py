"""A figure of lettered panels that share one legend and one note."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from abm.errors import InputError
from abm.plot.layout.legends import Legend, add_outer_legend, join_notes
from abm.plot.layout.style import FONT_SIZE, StyledFigure, Width, convert_to_inches, use_style

MIN_MILLIMETRES, MAX_MILLIMETRES = 15, 250
# In inches: the padding above and below a panel, which holds its letter, and what its title and x axis take.
LETTER_PAD, LABELS_HEIGHT = 0.07, 0.55


class PanelFigure(StyledFigure):
    """Collects the legend and the note of each plot that is drawn into one of `panels`."""

    def add_panels(self, layout: str, height: float, legend: bool, note: bool, **mosaic_options: Any) -> None:
        """`height` is that of a panel's plotting area, in inches."""
        self.panels: dict[str, Axes] = dict(sorted(self.subplot_mosaic(layout, **mosaic_options).items()))
        self.panel_height, self._has_legend, self._has_note = height, legend, note
        self._legends, self._notes = dict[str, Legend](), dict[str, str]()
        self._shared_legends: list[Any] = []
        rows = {letter: _get_cell(axes).rowspan for letter, axes in self.panels.items()}
        self._panels_height = max(row.stop for row in rows.values()) * (height + LABELS_HEIGHT + 2 * LETTER_PAD) + 0.1
        for letter, axes in self.panels.items():
            row = [self.panels[other] for other in rows if rows[other].start == rows[letter].start]
            boxes = partial(self._measure_panels, [axes]), partial(self._measure_panels, row)
            label = Annotation(letter, (0, 1), xycoords=boxes, va="center", fontsize=FONT_SIZE + 2, fontweight="bold")
            self.add_artist(label).set_in_layout(False)
        self._update_legend_and_note()

    def _measure_panels(self, panels: Sequence[Axes], renderer: RendererBase) -> Bbox:
        """The bounding box of `panels` with their labels, and of any axes into which they were divided."""
        cells = [_get_cell(axes) for axes in panels]
        boxes = (axes.get_tightbbox(renderer) for axes in self.axes if _get_cell(axes) in cells)
        return Bbox.union([box for box in boxes if box])

    def find_letter(self, axes: Axes) -> str:
        return next((letter for letter, panel in self.panels.items() if _get_cell(panel) == _get_cell(axes)), "")

    def add_legend_and_note(self, letter: str, legend: Legend, note: str) -> None:
        self._legends[letter], self._notes[letter] = legend, note
        self._update_legend_and_note()

    def _update_legend_and_note(self) -> None:
        for legend in self._shared_legends:
            legend.remove()
        legend_count = len(self.legends)
        entries = _merge_legends(self._legends) if self._has_legend else []
        height = add_outer_legend(self, entries, join_notes(self._notes) if self._has_note else "")
        self._shared_legends = self.legends[legend_count:]
        self.set_figheight(self._panels_height + height)


def _get_cell(axes: Axes) -> Any:
    cell = axes.get_subplotspec()
    return cell and cell.get_topmost_subplotspec()


def _merge_legends(legends: dict[str, Legend]) -> Legend:
    """One entry for each label and colour. A label that has several colours names the panels of each."""
    variants: dict[str, dict[str, tuple[Artist, list[str]]]] = {}
    for letter, legend in sorted(legends.items()):
        for handle, label in legend:
            variants.setdefault(label, {}).setdefault(_get_colour(handle), (handle, []))[1].append(letter)
    return [
        (handle, f"{label} ({', '.join(letters)})" if len(by_colour) > 1 else label)
        for label, by_colour in variants.items()
        for handle, letters in by_colour.values()
    ]


def _get_colour(handle: Artist) -> str:
    if isinstance(handle, Line2D):
        return to_hex(handle.get_color())
    return to_hex(handle.get_facecolor()) if isinstance(handle, Patch) else ""


@use_style()
def create_panels(
    layout: str,
    *,
    width: Width = "double",
    height: float = 40,
    legend: bool = True,
    note: bool = True,
    **mosaic_options: Any,
) -> tuple[PanelFigure, dict[str, Axes]]:
    """A figure in the journal style, and its axes by letter. Plots that are drawn into them share a legend and a note.

    `layout` has a letter for each cell and `;` between rows, as in "ab;cc". `height` is a row's, in millimetres.
    `mosaic_options`, such as `width_ratios`, go to `Figure.subplot_mosaic`.
    """
    if not isinstance(layout, str) or not any(map(str.isalpha, layout)):
        raise InputError(f"layout = {layout!r} must have a letter for each panel, as in 'abc' or 'ab;cc'.")
    if not MIN_MILLIMETRES <= height <= MAX_MILLIMETRES:
        raise InputError(f"height = {height:g} must be from {MIN_MILLIMETRES} to {MAX_MILLIMETRES} millimetres.")
    figure = PanelFigure(figsize=(convert_to_inches(width), 1))
    figure.set_layout_engine("constrained", hspace=0, wspace=0, w_pad=0.055, h_pad=LETTER_PAD)
    FigureCanvasAgg(figure)
    try:
        figure.add_panels(layout, height / 25.4, legend, note, **mosaic_options)
    except ValueError as error:
        raise InputError(f"layout = {layout!r} is invalid: {error}") from None
    return figure, figure.panels
