"""A network on a pair of axes, which can be given new opinions many times a second."""

from collections.abc import Sequence
from math import sqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import Colormap, to_rgba_array
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Circle
from matplotlib.transforms import AffineDeltaTransform
from scipy import sparse

from abm.networks import Network
from abm.plot.agents.network_layout import NetworkLayout, compute_layout
from abm.plot.agents.network_marks import AgentMarks, CellMarks, Layer
from abm.plot.agents.opinions import HasOpinions
from abm.plot.layout.colours import CREDENCE
from abm.plot.layout.style import FONT_SIZE, use_style
from abm.plot.layout.text import wrap_text
from abm.randomness import build_generator

# In points: the minimum size at which a marker is legible in print, and a cell's minimum and maximum width.
MIN_DOT_SIZE, MIN_CELL_SIZE, MAX_CELL_SIZE = 2.5, 5.0, 12.0
PAD = 3.0
MAX_TIES = 1500
MIN_NAME_WIDTH = 0.45


class NetworkView:
    """Private beliefs on one axes and public reports on the other. Either may be None.

    Agents are pooled into cells if each would be too small to see in a panel of `size` inches (default: the axes').
    """

    @use_style()
    def __init__(
        self,
        private: Axes | None,
        public: Axes | None,
        network: Network,
        group_names: Sequence[str] = (),
        layout: NetworkLayout | None = None,
        size: Sequence[float] | None = None,
        colour_map: Colormap = CREDENCE,
    ) -> None:
        self.panels = {bool(side): axes for side, axes in enumerate((private, public)) if axes is not None}
        self.layout = layout = layout or compute_layout(network)
        first = next(iter(self.panels.values()))
        inches = np.divide(first.bbox.size, first.figure.dpi) if size is None else np.array(size)
        self.points_per_unit = 72 * min(inches / layout.extent)
        self.pooled = layout.spacing * self.points_per_unit < MIN_DOT_SIZE
        # Cells are narrower than the gap between two discs, if they can still be seen, so that none mixes groups.
        cell = float(np.clip(0.85 * layout.gap * self.points_per_unit, MIN_CELL_SIZE, MAX_CELL_SIZE))
        self.marks = (
            CellMarks(layout, cell / self.points_per_unit, colour_map)
            if self.pooled
            else AgentMarks(layout, colour_map)
        )
        self.tie_count = self.drawn_tie_count = 0
        self.has_group_labels = False
        self._drawn: list[PathCollection] = []
        for axes in self.panels.values():
            self._draw_frame(axes, network, group_names)
            (self._draw_bundles if self.pooled else self._draw_ties)(axes, network)

    def show(self, opinions: HasOpinions) -> None:
        for collection in self._drawn:
            collection.remove()
        self._drawn = [
            self._draw_layer(axes, layer)
            for public, axes in self.panels.items()
            for layer in self.marks.build_layers(opinions, public)
        ]

    def _draw_layer(self, axes: Axes, layer: Layer) -> PathCollection:
        shown, marker = layer.size > 0, MarkerStyle(layer.marker)
        face, edge = (to_rgba_array(colours) for colours in (layer.face, layer.edge))
        widths = layer.size[shown] * self.marks.spacing
        collection = _DataScaledCollection(
            [marker.get_path().transformed(marker.get_transform())],
            sizes=widths**2,
            offsets=self.marks.xy[shown],
            offset_transform=axes.transData,
            transform=AffineDeltaTransform(axes.transData),  # type: ignore[arg-type]
            facecolors=face[shown] if len(face) == len(shown) else face,
            edgecolors=edge[shown] if len(edge) == len(shown) else edge,
            linewidths=np.minimum(0.14 * widths * self.points_per_unit, 0.5 if self.pooled else 0.9),
            zorder=3,
        )
        axes.add_collection(collection, autolim=False)
        return collection

    def _draw_frame(self, axes: Axes, network: Network, names: Sequence[str]) -> None:
        xy, centres, spacing = self.marks.xy, self.layout.centres, self.marks.spacing
        (left, bottom), (right, top) = xy.min(axis=0) - 0.7 * spacing, xy.max(axis=0) + 0.7 * spacing
        if centres is not None and len(names) > 1:
            available_width = abs(centres[1, 0] - centres[0, 0]) * self.points_per_unit / 72 - 0.05
            tops = centres[:, 1] + np.sqrt(np.array(network.group_sizes) / np.pi) + 0.6 * spacing
            self.has_group_labels = available_width > MIN_NAME_WIDTH
            if self.has_group_labels:
                line_count = int(np.clip(self.layout.label_gap * self.points_per_unit / (1.15 * FONT_SIZE), 1, 2))
                labels = [wrap_text(name, available_width, line_count) for name in names]
                for label, x, y in zip(labels, centres[:, 0], tops, strict=True):
                    background = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.3}
                    axes.text(x, y, label, ha="center", va="bottom", bbox=background, in_layout=False)
                    top = max(top, y + 1.2 * FONT_SIZE * len(label.splitlines()) / self.points_per_unit)
        pad = PAD / self.points_per_unit
        axes.set(xlim=(left - pad, right + pad), ylim=(bottom - pad, top + pad), xticks=[], yticks=[])
        axes.set_aspect("equal")
        axes.spines[:].set(visible=True, color="0.8")

    def _draw_ties(self, axes: Axes, network: Network) -> None:
        ties = (sparse.triu(network.listens) if network.mutual else network.listens).tocoo()
        self.tie_count, self.drawn_tie_count = ties.nnz, min(ties.nnz, MAX_TIES)
        selected = build_generator(0, 0, "ties shown").choice(self.tie_count, self.drawn_tie_count, replace=False)
        segments = self.layout.xy[np.column_stack([ties.row[selected], ties.col[selected]])]
        opacity = float(np.clip(5 / sqrt(self.drawn_tie_count + 1), 0.12, 0.5))
        axes.add_collection(LineCollection(list(segments), colors="0.3", alpha=opacity, linewidths=0.1 + opacity))

    def _draw_bundles(self, axes: Axes, network: Network) -> None:
        """A line between each two groups, with a width proportional to their number of ties."""
        if (centres := self.layout.centres) is None:
            return
        member = sparse.csr_array((np.ones(network.size), (np.arange(network.size), network.get_group_indices())))
        between = member.T @ network.listens.astype(bool) @ member
        pairs = sparse.triu(between + between.T, 1).tocoo()
        selected = np.argsort(-pairs.data)[:MAX_TIES]
        segments = centres[np.column_stack([pairs.row[selected], pairs.col[selected]])]
        widths = pairs.data[selected] / max(between.sum(), 1) * 0.5 * min(self.layout.extent) * self.points_per_unit
        axes.add_collection(LineCollection(list(segments), colors="0.78", linewidths=widths))
        for centre, size in zip(centres, network.group_sizes, strict=True):
            axes.add_artist(Circle(centre, sqrt(size / np.pi), color="white", linewidth=0, zorder=2.5))


class _DataScaledCollection(PathCollection):
    """Sizes are in the data's units, so that marks scale with the figure."""

    def set_sizes(self, sizes: object, dpi: float = 72.0) -> None:
        super().set_sizes(sizes)  # type: ignore[arg-type]
