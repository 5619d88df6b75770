"""Where each agent of a network is drawn."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import ceil, isqrt, pi, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy import networkx as nx
lazy from scipy.spatial import KDTree

from abm.networks import Network
from abm.randomness import build_generator

type Points = NDArray[np.float64]
MAX_SPRING_LAYOUT_SIZE = 150
ROUNDS, SMOOTHINGS = 8, 6
GAP = 0.15  # between discs, as a share of the widest
GOLDEN_ANGLE = pi * (3 - sqrt(5))


@dataclass(frozen=True, eq=False)
class NetworkLayout:
    xy: Points
    """By the network's rows."""
    spacing: float
    """About how far each agent is from the nearest."""
    centres: Points | None = None
    """Of each group's disc, if groups have discs of their own."""

    label_gap: float = 0.0
    """The gap above a disc."""
    gap: float = np.inf
    """The minimum gap between two discs."""

    @property
    def extent(self) -> Points:
        extent: Points = np.ptp(self.xy, axis=0) + 2 * self.spacing
        return extent


def compute_layout(network: Network) -> NetworkLayout:
    """A disc for each group, evenly filled, in which agents lie near those they are tied to.

    A small network of one group gets a spring layout. The same network always gives the same layout.
    """
    ties = sparse.csr_array(network.listens, dtype=np.float32)
    ties = ties if network.mutual else ties + ties.T
    if len(network.group_sizes) == 1 and 2 < network.size <= MAX_SPRING_LAYOUT_SIZE:
        return _compute_spring_layout(ties)
    discs, (centres, label_gap) = (
        [_build_disc(size) for size in network.group_sizes],
        _compute_centres(network.group_sizes),
    )
    xy = np.empty((network.size, 2))
    for (start, stop), disc, centre in zip(
        pairwise([0, *accumulate(network.group_sizes)]), discs, centres, strict=True
    ):
        xy[start:stop] = centre + _assign_points(ties[start:stop, start:stop], disc)
    return NetworkLayout(
        xy, 1.0, centres, label_gap, GAP * _compute_max_diameter(network.group_sizes) if len(discs) > 1 else np.inf
    )


def build_layout(xy: Points) -> NetworkLayout:
    distinct = np.unique(xy, axis=0)
    if len(distinct) == 1:
        return NetworkLayout(xy, 1.0)
    nearest, span = KDTree(distinct).query(distinct, 2)[0][:, 1], np.ptp(xy, axis=0).max()
    return NetworkLayout(xy, float(np.clip(np.quantile(nearest, 0.25), span / (3 * sqrt(len(xy))), span / 12)))


def _compute_spring_layout(ties: sparse.csr_array) -> NetworkLayout:
    # Disconnected components get a finite distance, so that they do not compress the rest.
    path_lengths = sparse.csgraph.shortest_path(ties, unweighted=True)
    path_lengths = np.where(np.isfinite(path_lengths), path_lengths, path_lengths[np.isfinite(path_lengths)].mean() + 1)
    distances = {row: dict(enumerate(each)) for row, each in enumerate(path_lengths)}
    xy = np.array(list(nx.kamada_kawai_layout(nx.empty_graph(len(path_lengths)), distances).values()))
    return build_layout(xy)


def _build_disc(size: int) -> Points:
    """A disc of points, each with one unit of area."""
    indices = np.arange(size)
    radius, angle = np.sqrt((indices + 0.5) / pi), indices * GOLDEN_ANGLE
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _compute_max_diameter(sizes: list[int]) -> float:
    return 2 * sqrt(max(sizes) / pi) + 1


def _compute_centres(sizes: list[int]) -> tuple[Points, float]:
    """In rows, with a gap above each disc for its name."""
    column_count = len(sizes) if len(sizes) < 3 else ceil(sqrt(len(sizes)))
    diameter = _compute_max_diameter(sizes)
    row, column = np.divmod(np.arange(len(sizes)), column_count)
    in_row = np.minimum(len(sizes) - row * column_count, column_count)
    label_gap = diameter * 0.11 * column_count
    return np.column_stack(
        [(column - (in_row - 1) / 2) * diameter * (1 + GAP), -row * (diameter + label_gap)]
    ), label_gap


def _assign_points(ties: sparse.csr_array, points: Points) -> Points:
    """Assign each agent one of `points`: in each round, average positions over neighbours, then reassign by rank."""
    if len(points) < 3:
        return points
    degree = ties.sum(axis=1)[:, np.newaxis]
    points = points[_sort_by_strips(points)]
    xy = build_generator(0, 0, "layout").permutation(points)
    # Sparse networks, such as rings, mix slowly. Small ones can afford the time that this takes.
    smoothings = int(np.clip(3e6 / (ties.nnz + len(points)), SMOOTHINGS, 60))
    for _ in range(ROUNDS):
        smoothed = xy.astype(np.float32)
        for _ in range(smoothings):
            smoothed = (smoothed * np.maximum(degree / 3, 1e-9) + ties @ smoothed) / (
                np.maximum(degree / 3, 1e-9) + degree
            )
        # Without this, both axes would settle on the one slowest direction.
        xy[_sort_by_strips(np.linalg.qr(smoothed - smoothed.mean(axis=0))[0])] = points
    return xy


def _sort_by_strips(xy: NDArray[np.floating]) -> NDArray[np.intp]:
    """The points in order: strips of equal count from left to right, each from bottom to top."""
    by_x = np.argsort(xy[:, 0])
    y = xy[by_x, 1].astype(np.float64)
    strip = np.arange(len(xy)) // isqrt(len(xy))
    return np.asarray(by_x[np.argsort(strip * (2 * np.ptp(y) + 1e-30) + y)])
