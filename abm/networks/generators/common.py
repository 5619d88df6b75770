"""What the generators share: their context, and the two ways to obtain homophily.

`draw_partners` draws ties between given groups. `assign_rows` assigns groups to given ties.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee

from abm.errors import InputError
from abm.networks.graph import IndexArray, Network
from abm.randomness import build_generator
from abm.scenario import Scenario
from abm.scenario.schema.network_base import PlacedNetwork
from abm.scenario.schema.networks import (
    compute_mixed_homophily,
    describe_infeasible_homophily,
)
lazy from abm.networks.generators.kernels import build_mutual_network, fill_partners  # Numba is slow to import

SMOOTHING_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class GeneratorContext:
    scenario: Scenario
    replicate: int
    group_sizes: list[int]
    rng: np.random.Generator

    @cached_property
    def placement_rng(self) -> np.random.Generator:
        """A separate stream, so that another placement of groups does not change the ties' draws."""
        return build_generator(self.scenario.seed, self.replicate, "placement")

    @property
    def size(self) -> int:
        return sum(self.group_sizes)

    def get_group_indices(self) -> IndexArray:
        return np.arange(len(self.group_sizes), dtype=np.int32).repeat(self.group_sizes)

    def build_network(self, first: IndexArray, second: IndexArray) -> Network:
        """With a mutual tie between each pair of rows."""
        return build_mutual_network(first, second, self.group_sizes)


def draw_in_group_mask(settings: PlacedNetwork, context: GeneratorContext, first: IndexArray) -> NDArray[np.bool_]:
    """Whether each tie from the rows `first` stays inside its group."""
    uniforms = context.rng.random(len(first))
    if len(context.group_sizes) == 1 or settings.placement == "clustered":
        return uniforms < 1
    if settings.homophily is None:
        group_shares: NDArray[np.float64] = np.array(context.group_sizes) / context.size
        return uniforms < group_shares[context.get_group_indices()[first]]
    return uniforms < settings.homophily


def draw_partners(context: GeneratorContext, first: IndexArray, inside: NDArray[np.bool_]) -> IndexArray:
    """For each row, a random member of its own group, or else a random outsider."""
    bounds, partners = np.array([0, *accumulate(context.group_sizes)], dtype=np.int32), np.empty_like(first)
    fill_partners(first, inside, context.rng.random(len(first)), context.get_group_indices(), bounds, partners)
    return partners


def check_homophily_range(settings: PlacedNetwork, lowest: float, highest: float) -> None:
    if problem := describe_infeasible_homophily(settings, lowest, highest):
        raise InputError(f"network.homophily{problem}")


def assign_rows(
    settings: PlacedNetwork, context: GeneratorContext, first: IndexArray, second: IndexArray, search: bool = False
) -> IndexArray:
    """The row of each node, and so its group.

    Clustered groups take the nodes in order or, with `search`, in a better order if one is found.
    """
    rows = np.arange(context.size, dtype=np.int32)
    if len(context.group_sizes) == 1 or str(settings.placement) == "in_order":
        return rows
    if not len(first) or (settings.homophily is None and settings.placement != "clustered"):
        return context.placement_rng.permutation(rows)

    def compute_homophily(rows: IndexArray) -> float:
        group = context.get_group_indices()[rows]
        return float(np.mean(group[first] == group[second]))

    if search:
        rows = max(rows, _order_by_proximity(context.size, first, second), key=compute_homophily)
    if settings.homophily is None:
        return rows
    mixed = compute_mixed_homophily(context.group_sizes)
    clustered = max(compute_homophily(rows), mixed)
    check_homophily_range(settings, mixed, clustered)
    # A tie keeps its excess over chance only if neither endpoint is moved.
    retained_excess = np.clip((settings.homophily - mixed) / (clustered - mixed), 0, 1) if clustered > mixed else 0
    moved = context.placement_rng.permutation(context.size)[: round(context.size * (1 - sqrt(retained_excess)))]
    rows[np.sort(moved)] = rows[moved]
    return rows


def _order_by_proximity(size: int, first: IndexArray, second: IndexArray) -> IndexArray:
    """Each node's rank in a breadth-first order, smoothed by repeated averaging over its neighbours."""
    ties = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(size, size))
    ties = ties + ties.T
    degree = ties.sum(axis=1)
    position = np.argsort(reverse_cuthill_mckee(ties, symmetric_mode=True)).astype(float)
    for _ in range(SMOOTHING_ROUNDS):
        position = (position + ties @ position / np.maximum(degree, 1)) / 2
        position -= np.average(position, weights=degree)
    return np.argsort(np.argsort(position, kind="stable")).astype(np.int32)
