"""Colours. Each comes with a dash and a marker, so that no distinction depends on hue alone."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, hsv_to_rgb, to_hex, to_rgb

from abm.scenario import WHOLE, Scenario

type Styles = dict[str, dict[str, Any]]
"""Arguments for `Axes.plot`, by the name of a series."""

# Six of Okabe and Ito's colours, then Tol's indigo and wine.
ARM_COLOURS = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#882255")
# Tol's muted scheme, alternately dark and light.
GROUP_COLOURS = ("#332288", "#CC6677", "#117733", "#88CCEE", "#882255", "#44AA99", "#999933", "#AA4499", "#DDCC77")
# For a figure with more series than a palette has colours.
SPARE_COLOURS = ("#8C8C8C", "#9ACD32", "#8B4513", "#B030E0")
DASHES = (
    "-",
    (0, (4, 1.3)),
    (0, (1, 1)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (2.2, 1)),
    (0, (8, 1.5)),
    (0, (3.5, 1, 1, 1, 1, 1)),
    (0, (1, 2.4)),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p", "h", "d")
CAMPAIGN_SHADE = "0.93"
FALSIFIER = "#D7191C"

# Lightness rises all the way from certain of not H to certain of H.
CREDENCE = LinearSegmentedColormap.from_list("credence", ["#10265E", "#2F5DA0", "#94949C", "#E5AE38", "#FFD94A"])
DENSITY = LinearSegmentedColormap.from_list("density", ["white", "#C6DBEF", "#4292C6", "#08306B", "black"])
LEVELS = mpl.colormaps["viridis"]
VALUES = mpl.colormaps["plasma"]
DIFFERENCES = ListedColormap(mpl.colormaps["PuOr_r"](np.linspace(0.08, 0.92, 255)))


def get_series_style(index: int, colours: tuple[str, ...] = ARM_COLOURS) -> dict[str, Any]:
    """`color` and `linestyle` for one of a series. The dashes shift each time that the colours repeat."""
    cycle, colour = divmod(index, len(colours))
    return {"color": colours[colour], "linestyle": DASHES[(colour + 3 * cycle) % len(DASHES)]}


def get_marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def arm_style(scenario: Scenario, arm: str, arms: Sequence[str] = ()) -> dict[str, Any]:
    """`color`, `linestyle` and the like, for `Axes.plot`, as in a figure that shows `arms`."""
    return build_arm_styles(scenario.arm_names, [arm, *arms])[arm]


def build_arm_styles(all_arms: Sequence[str], arms: Sequence[str]) -> Styles:
    """Styles with distinct colours. `all_arms` starts with control."""
    indices = {arm: all_arms.index(arm) for arm in arms}
    styles = {arm: get_series_style(index - 1) if index else _get_reference_style() for arm, index in indices.items()}
    return _replace_repeated_colours(styles, all_arms, ARM_COLOURS)


def build_group_styles(scenario: Scenario, groups: Sequence[str]) -> Styles:
    styles = {group: group_style(scenario, group) for group in groups}
    return _replace_repeated_colours(styles, [WHOLE, *scenario.groups], GROUP_COLOURS)


def _replace_repeated_colours(styles: Styles, order: Sequence[str], palette: Sequence[str]) -> Styles:
    """Of the series that share a colour, the first in `order` keeps it, and the others take unused colours."""
    names = sorted(styles, key=order.index)
    owners = {styles[name]["color"]: name for name in reversed(names)}
    unused = (colour for colour in _generate_colours(palette) if colour not in owners)
    replacements = {name: {"color": next(unused)} for name in names if name not in owners.values()}
    return {name: style | replacements.get(name, {}) for name, style in styles.items()}


def _generate_colours(palette: Sequence[str]) -> Iterator[str]:
    yield from (*palette, *SPARE_COLOURS)
    for index in count():  # steps of the golden ratio never repeat a hue
        yield to_hex(tuple(hsv_to_rgb((index * 0.618034 % 1, 0.75, 0.5 + 0.2 * (index % 3)))))


def group_style(scenario: Scenario, group: str) -> dict[str, Any]:
    if group == WHOLE:
        return _get_reference_style()
    style = get_series_style(list(scenario.groups).index(group), GROUP_COLOURS)
    # The first colour is nearly as dark as the black of all agents, so it must not be solid too.
    return style | {"linestyle": DASHES[(DASHES.index(style["linestyle"]) + 1) % len(DASHES)]}


def get_group_marker(scenario: Scenario, group: str) -> str:
    return get_marker([WHOLE, *scenario.groups].index(group))


def get_value_style(index: int, value_count: int) -> dict[str, Any]:
    """For one of a setting's values: dark to light in their order, and not in colours that stand for arms."""
    colour = to_hex(VALUES(0.72 * index / max(value_count - 1, 1)))
    return {"color": colour, "linestyle": DASHES[index % len(DASHES)], "marker": get_marker(index)}


def lighten_colour(colour: str, white_fraction: float) -> str:
    return to_hex(white_fraction + (1 - white_fraction) * np.array(to_rgb(colour)))


def get_band_opacity(lines: int) -> float:
    """Fainter where many bands may overlap."""
    return min(0.22, 0.55 / lines)


def _get_reference_style() -> dict[str, Any]:
    # Thin and on top, so that it neither hides a line that equals it nor is hidden.
    return {"color": "black", "linestyle": "-", "linewidth": 0.7, "zorder": 2.5}
