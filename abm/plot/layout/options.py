"""The options that all figures share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypedDict

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_hex
from matplotlib.typing import ColorType
from numpy.typing import NDArray

from abm.errors import InputError
from abm.plot.layout.colours import Styles
from abm.plot.layout.style import Width, is_narrow
from abm.stats.levels import select_names

type Ax = Axes | Sequence[Axes] | NDArray[Any] | None
type Colours = Mapping[Any, ColorType] | Sequence[ColorType] | Colormap | str | None


class FigureOptions(TypedDict, total=False):
    """The keyword arguments that every plot function passes to `FigureSetup`."""

    width: Width
    legend: bool
    note: bool
    colours: Colours


@dataclass(frozen=True)
class FigureSetup:
    """Where a figure is drawn, and how."""

    ax: Ax = None
    claim: str | None = None
    """The claim that the figure shows, if the scenario has `[claims]`."""
    _: KW_ONLY
    width: Width = "double"
    legend: bool = True
    note: bool = True
    colours: Colours = None

    @property
    def narrow(self) -> bool:
        return is_narrow(self.width)

    def apply_colours(self, styles: Styles, allowed: Iterable[str] = ()) -> Styles:
        """`styles` with `colours` substituted, by name or in order. A mapping may also name any of `allowed`."""
        colours = [self.colours] if isinstance(self.colours, str) else self.colours
        if colours is None:
            return styles
        if isinstance(colours, Mapping):
            by_name = {str(name): colour for name, colour in colours.items()}
            select_names("series for colours named", list(by_name), dict.fromkeys([*styles, *allowed]))
        elif isinstance(colours, Colormap) or len(colours) < len(styles):
            raise InputError(f"colours must be a dict by name, or a list with a colour for each of {list(styles)}.")
        else:
            by_name = dict(zip(styles, colours, strict=False))
        overrides = {name: {"color": _parse_colour(colour)} for name, colour in by_name.items()}
        return {name: style | overrides.get(name, {}) for name, style in styles.items()}

    def choose_colours(self, **defaults: str) -> list[str]:
        """The colour of each named series, in the order of `defaults`."""
        styles = self.apply_colours({name: {"color": colour} for name, colour in defaults.items()})
        return [style["color"] for style in styles.values()]

    def choose_colour_map(self, default: Colormap) -> Colormap:
        """For a figure that has a colour scale instead of series."""
        match self.colours:
            case None:
                return default
            case Colormap():
                return self.colours
            case str() if self.colours in mpl.colormaps:
                return mpl.colormaps[self.colours]
            case [_, _, *_]:
                return LinearSegmentedColormap.from_list("colours", [_parse_colour(each) for each in self.colours])
        raise InputError(
            f"colours = {self.colours!r}: this figure has a colour scale. "
            "Give a Matplotlib colormap, its name, or a list of two or more colours from low to high."
        )


def _parse_colour(colour: Any) -> str:
    if not is_color_like(colour):
        raise InputError(f"colours has {colour!r}, which is not a Matplotlib colour such as 'teal' or '#0072B2'.")
    return to_hex(colour)
