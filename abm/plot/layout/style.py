"""The style and the widths that all figures share. The style applies only while a figure is drawn or saved."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import RLock
from typing import Any, Literal, cast

import matplotlib as mpl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure

from abm.errors import InputError, suggest_names

FONT_SIZE = 7.0
FRAMES_PER_SECOND = 4
STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    **dict.fromkeys(["axes.labelsize", "axes.titlesize", "figure.labelsize", "legend.title_fontsize"], FONT_SIZE),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], FONT_SIZE),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["xtick.major.pad", "ytick.major.pad"], 2),
    **dict.fromkeys(["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], "black"),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": False,
    "axes.grid": False,
    "axes.labelpad": 3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlepad": 4,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "hatch.linewidth": 0.5,
    "legend.columnspacing": 1.4,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.7,
    "lines.markersize": 3.5,
    # Users' names stay text, whatever dollar signs they hold.
    "text.parse_math": False,
    "text.usetex": False,
    # Journals refuse Type 3 fonts, and editors want SVG text as text.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "abm",
    "savefig.bbox": None,
    "savefig.dpi": 300,
    "savefig.facecolor": "auto",
}
# Matplotlib's settings are global, so two threads could otherwise restore each other's.
_STYLE_LOCK = RLock()


@contextmanager
def use_style() -> Iterator[None]:
    """Apply the style within the context. As `@use_style()`, it decorates a function that draws."""
    with _STYLE_LOCK, mpl.rc_context(STYLE):
        yield


class StyledFigure(Figure):
    """A figure that keeps the style whenever it is shown or saved: ticks and fonts are settled only then."""

    @use_style()
    def draw(self, renderer: RendererBase) -> None:
        super().draw(renderer)

    @use_style()
    def savefig(self, *args: Any, **kwargs: Any) -> None:
        super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """Lets Jupyter show the figure, which pyplot knows nothing of."""
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()


type Width = Literal["single", "double"] | float
MILLIMETRES = {"single": 89, "double": 183}
MIN_MILLIMETRES, MAX_MILLIMETRES = 80, 500


def convert_to_inches(width: Width) -> float:
    if isinstance(width, str):
        if width not in MILLIMETRES:
            raise InputError(
                f"width = {width!r} is not a width. {suggest_names(width, MILLIMETRES)} Or give millimetres."
            )
        return MILLIMETRES[width] / 25.4
    if not MIN_MILLIMETRES <= width <= MAX_MILLIMETRES:
        raise InputError(f"width = {width:g} must be from {MIN_MILLIMETRES} to {MAX_MILLIMETRES} millimetres.")
    return width / 25.4


def parse_width(text: str) -> Width:
    text = text.strip().lower()
    width: Any = float(text.removesuffix("mm")) if re.fullmatch(r"\d+(\.\d*)? ?(mm)?", text) else text
    convert_to_inches(width)
    return cast(Width, width)


def is_narrow(width: Width) -> bool:
    return convert_to_inches(width) < 5
