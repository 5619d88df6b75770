"""The marks that stand for agents: one each, or one for all who lie in a cell."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.colors import Colormap, to_rgba
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from abm.measures import Values
from abm.plot.agents.network_layout import NetworkLayout, Points
from abm.plot.agents.opinions import HasOpinions, find_falsifiers
from abm.plot.layout.colours import FALSIFIER


@dataclass(frozen=True)
class Layer:
    """Marks of one shape. `size` is relative to the spacing, and 0 hides a mark."""

    marker: str
    size: NDArray[np.floating]
    face: Any
    edge: Any = "none"


def _build_legend_entry(marker: str, face: Any, edge: Any, label: str) -> tuple[Artist, str]:
    return Line2D([], [], linestyle="", marker=marker, markersize=5, mfc=face, mec=edge), label


class AgentMarks:
    """A mark for each agent."""

    def __init__(self, layout: NetworkLayout, colour_map: Colormap) -> None:
        self.xy, self.spacing, self.colour_map = layout.xy, layout.spacing, colour_map

    def build_layers(self, opinions: HasOpinions, public: bool) -> list[Layer]:
        recorded, falsifiers = ~np.isnan(opinions.credence), find_falsifiers(opinions)
        face = self.colour_map(opinions.report.astype(float) if public else opinions.credence)
        edge = np.zeros_like(face)
        if public:
            face[opinions.silent], edge[opinions.silent] = to_rgba("white"), to_rgba("0.35")
        return [
            Layer("o", 0.86 * (recorded & ~falsifiers & ~opinions.committed), face, edge),
            Layer("P", 1.0 * opinions.committed, face, "black"),
            Layer("^", 0.95 * falsifiers, face, FALSIFIER),
        ]

    def build_legend(self, silent: bool, committed: bool) -> list[tuple[Artist, str]]:
        return [
            _build_legend_entry("o", self.colour_map(1.0), "none", "says H"),
            _build_legend_entry("o", self.colour_map(0.0), "none", "says not H"),
            *[_build_legend_entry("o", "white", "0.35", "silent")] * silent,
            _build_legend_entry("^", "white", FALSIFIER, "falsifier: says what it disbelieves"),
            *[_build_legend_entry("P", "white", "black", "committed")] * committed,
        ]

    def build_table(self, opinions: HasOpinions) -> pd.DataFrame:
        columns = {name: getattr(opinions, name) for name in ("credence", "report", "silent", "committed")}
        return pd.DataFrame({"x": self.xy[:, 0], "y": self.xy[:, 1], **columns, "falsifier": find_falsifiers(opinions)})


class CellMarks:
    """A mark for each cell of a hexagonal grid that holds agents."""

    def __init__(self, layout: NetworkLayout, spacing: float, colour_map: Colormap) -> None:
        self.spacing, self.colour_map = spacing, colour_map
        centres, self.cell = np.unique(_find_nearest_centres(layout.xy / spacing), return_inverse=True)
        self.xy: Points = np.column_stack([centres.real, centres.imag]) * spacing

    def _average_by_cell(self, values: NDArray[Any], mask: NDArray[np.bool_]) -> Values:
        counts = np.bincount(self.cell[mask], minlength=len(self.xy))
        sums = np.bincount(self.cell[mask], values[mask], minlength=len(self.xy))
        return sums / np.where(counts > 0, counts, np.nan)

    def build_table(self, opinions: HasOpinions) -> pd.DataFrame:
        recorded = ~np.isnan(opinions.credence)
        uncommitted = recorded & ~opinions.committed
        return pd.DataFrame(
            {
                "x": self.xy[:, 0],
                "y": self.xy[:, 1],
                "agents": np.bincount(self.cell[recorded], minlength=len(self.xy)),
                "mean_credence": self._average_by_cell(opinions.credence, uncommitted),
                "speakers_for_h": self._average_by_cell(opinions.report, uncommitted & ~opinions.silent),
                "silence": self._average_by_cell(opinions.silent, uncommitted),
                "falsification": self._average_by_cell(find_falsifiers(opinions), uncommitted),
                "committed": self._average_by_cell(opinions.committed, recorded),
            }
        )

    def build_layers(self, opinions: HasOpinions, public: bool) -> list[Layer]:
        table = self.build_table(opinions)
        face = self.colour_map(table["speakers_for_h" if public else "mean_credence"].to_numpy())
        # Cells at the edge hold fewer agents, and are drawn smaller so that their noise does not stand out.
        agents = table["agents"].to_numpy()
        scale = np.sqrt(np.minimum(agents / np.median(agents[agents > 0]) * 1.3, 1))
        silence, falsifiers, committed = table[["silence", "falsification", "committed"]].fillna(0).to_numpy().T
        if not public:
            return [Layer("h", 1.1 * scale, face), Layer("P", 0.7 * scale * np.sqrt(committed), "white", "black")]
        return [
            Layer("h", 1.1 * scale * (silence > 0), "white", "0.35"),
            Layer("h", 1.1 * scale * np.sqrt(1 - silence), face),
            Layer("^", 0.8 * scale * np.sqrt(falsifiers), "white", FALSIFIER),
        ]

    def build_legend(self, silent: bool, committed: bool) -> list[tuple[Artist, str]]:
        return [
            _build_legend_entry("h", self.colour_map(0.5), "none", "a cell of agents"),
            _build_legend_entry("^", "white", FALSIFIER, "falsifiers (area: their share)"),
            *[_build_legend_entry("h", "white", "0.35", "silent (the empty part of a cell)")] * silent,
            *[_build_legend_entry("P", "white", "black", "committed (area: their share)")] * committed,
        ]


def _find_nearest_centres(xy: Points) -> NDArray[np.complex128]:
    """A hexagonal grid of unit spacing is two rectangular grids, offset by half a cell."""
    cell, point = np.array([1, sqrt(3)]), np.array([1, 1j])
    first, second = (np.round(xy / cell) * cell) @ point, ((np.floor(xy / cell) + 0.5) * cell) @ point
    nearest: NDArray[np.complex128] = np.where(abs(first - xy @ point) < abs(second - xy @ point), first, second)
    return nearest
