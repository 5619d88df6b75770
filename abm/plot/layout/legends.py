"""What accompanies a figure's panels: its legend, its note, and the table of plotted numbers."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.animation import Animation
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from abm.errors import InputError
from abm.plot.layout.text import add_fallback_fonts, measure_height, measure_width, wrap_text

type Legend = Sequence[tuple[Artist, str]]
# In inches: a legend's handle with its gaps, and the longest line of a label.
HANDLE_WIDTH, MAX_LABEL_WIDTH = 0.44, 3.0


def _arrange_legend(legend: Legend, width: float) -> tuple[list[Artist], list[str], int]:
    """The handles, the wrapped labels, and as many columns as fit."""
    label_width = width / 2 - HANDLE_WIDTH - 0.05 if len(legend) > 4 else width - HANDLE_WIDTH
    labels = [wrap_text(label, float(np.clip(label_width, 0.8, MAX_LABEL_WIDTH))) for _, label in legend]
    widths, columns = np.array([measure_width(label) + HANDLE_WIDTH for label in labels]), 1
    for rows in range(1, len(labels) + 1):
        columns = ceil(len(labels) / rows)
        if sum(column.max() for column in np.array_split(widths, columns)) <= width:
            break
    return [handle for handle, _ in legend], labels, columns


def add_outer_legend(figure: Figure, legend: Legend, note: str) -> float:
    """On a new figure: the legend above and the note below. Returns their height in inches."""
    width, height = figure.get_figwidth(), 0.0
    if legend:
        handles, labels, columns = _arrange_legend(legend, width)
        drawn = figure.legend(handles, labels, loc="outside upper center", ncols=columns, borderaxespad=0.2)
        add_fallback_fonts(drawn)
        height += drawn.get_window_extent().height / figure.dpi + 0.08
    if note:
        note = wrap_text(note, width - 0.1, 30)
        add_fallback_fonts(figure.supxlabel(note, x=0.04 / width, ha="left", color="0.25"))
        height += measure_height(note) + 0.08
    return height


def add_legend_below(
    figure: Figure, panels: Sequence[Axes], anchor: Axes, offset: float, legend: Legend, note: str
) -> None:
    """In the user's figure: both as one legend, `offset` inches under the last row's first panel."""
    if not legend and not note:
        return
    width = (max(axes.bbox.x1 for axes in panels) - anchor.bbox.x0) / figure.dpi
    handles, labels, columns = _arrange_legend(legend, width)
    drawn = anchor.legend(
        handles,
        labels,
        title=wrap_text(note, width, 30),
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=offset_copy(anchor.transAxes, figure, y=-offset),
        ncols=columns,
        alignment="left",
        borderaxespad=0,
        borderpad=0,
    )
    add_fallback_fonts(drawn)
    if figure.get_layout_engine() is None:
        _shrink_panels(panels, (drawn.get_window_extent().height + 0.05 * figure.dpi) / anchor.figure.bbox.height)


def _shrink_panels(panels: Sequence[Axes], fraction: float) -> None:
    """Free `fraction` of the figure's height below `panels`, for a figure that has no layout engine."""
    boxes = [axes.get_position(original=True) for axes in panels]
    top, bottom = max(box.y1 for box in boxes), min(box.y0 for box in boxes)
    scale = max(1 - fraction / (top - bottom), 0.4)
    for axes, box in zip(panels, boxes, strict=True):
        axes.set_position((box.x0, top - (top - box.y0) * scale, box.width, box.height * scale))
        axes.set_in_layout(True)


type DrawnObject = Figure | Axes | Animation
_KEY = "abm_plot"


def attach_data(owner: Axes | Animation, table: pd.DataFrame, note: str, letter: str = "") -> None:
    """`letter` is that of the panel, in a figure from `create_panels`."""
    vars(owner)[_KEY] = (table, note, letter)


def _get_attached_data(drawn: DrawnObject) -> list[tuple[pd.DataFrame, str, str]]:
    owners = drawn.axes if isinstance(drawn, Figure) else [drawn]
    if not (attached := [vars(owner)[_KEY] for owner in owners if _KEY in vars(owner)]):
        raise InputError("The object has no data from abm.plot. Give the figure that a plot function returned.")
    return attached


def numbers(drawn: DrawnObject) -> pd.DataFrame:
    """The numbers behind a figure, as a tidy table. Where several plots share one, give a plot's first axes."""
    tables = [table.assign(panel=letter) if letter else table for table, _, letter in _get_attached_data(drawn)]
    return pd.concat(tables, ignore_index=True)


def caption(drawn: DrawnObject) -> str:
    """The note under a figure, which says what its marks and bands are."""
    attached = _get_attached_data(drawn)
    if any(letter for *_, letter in attached):
        return join_notes({letter: note for _, note, letter in attached})
    return " ".join(note for _, note, _ in attached)


def join_notes(notes: dict[str, str]) -> str:
    """Each distinct note once, after the letters of its panels."""
    letters_by_note: dict[str, list[str]] = {}
    for letter, note in sorted(notes.items()):
        letters_by_note.setdefault(note, []).append(letter)
    return " ".join(f"({', '.join(letters)}) {note}" for note, letters in letters_by_note.items() if note)
