"""Measures of how opinions lie on a network. Each is NaN where it is undefined."""

import threading
from functools import cached_property
from math import nan, sqrt
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
lazy import networkx as nx
lazy import pandas as pd

from abm.errors import InputError
from abm.measures.opinion import convert_to_floats
from abm.measures.snapshot import Snapshot
from abm.measures.standard import Values
from abm.networks import Network
from abm.randomness import build_generator
lazy from abm.measures.laplacian import Laplacian  # SciPy's solvers are slow to import
lazy from abm.networks.shuffling import shuffle_ties

type Sides = NDArray[np.integer[Any]]
NO_SIDE = -1
# Threads share a network from a file but not a replicate, so each has its own cache.
_thread_local = threading.local()


class Structure:
    """A network prepared for repeated measurements. Row i of the matrix holds those whom i hears."""

    def __init__(self, listens: sparse.csr_array) -> None:
        self.listens = listens.astype(np.float64)
        self._in_strength = self.listens.sum(axis=1)

    @cached_property
    def _laplacian(self) -> Laplacian:
        return Laplacian(sparse.csr_array((self.listens + self.listens.T) / 2))

    def compute_neighbour_correlation(self, opinions: Values) -> float:
        has_neighbours = self._in_strength > 0
        own, neighbour_means = (
            opinions[has_neighbours],
            (self.listens @ opinions)[has_neighbours] / self._in_strength[has_neighbours],
        )
        if len(own) < 2 or min(np.ptp(own), np.ptp(neighbour_means)) <= 1e-12 * np.abs(opinions).max():
            return nan
        return float(np.corrcoef(own, neighbour_means)[0, 1])

    def compute_ei_index(self, sides: Sides) -> float:
        return 1 - 2 * self._compute_mixing(sides)[0]

    def compute_modularity(self, sides: Sides) -> float:
        inside, expected = self._compute_mixing(sides)
        return inside - expected

    def compute_generalized_euclidean(self, opinions: Values) -> float:
        return sqrt(self._laplacian.compute_energy(opinions)) if self.listens.nnz else nan

    def _compute_mixing(self, sides: Sides) -> tuple[float, float]:
        """Among agents who have a side: the share of tie weight inside sides, and what chance would give."""
        sided = np.flatnonzero(sides != NO_SIDE)
        if not len(sided):
            return nan, nan
        members = sparse.csr_array((np.ones(len(sided)), (sided, sides[sided])), shape=(len(sides), sides.max() + 1))
        # For the usual two sides, a dense product is several times faster.
        between = members.T @ (self.listens @ (members.toarray() if members.shape[1] <= 4 else members))
        if not (total := between.sum()):
            return nan, nan
        return float(between.trace() / total), float((between.sum(axis=0) / total) @ (between.sum(axis=1) / total))


class MeasuredNetwork:
    """The ties among the agents who are not committed. It holds no `Network`, which is its weak key in the cache."""

    def __init__(self, snapshot: Snapshot, key: tuple[int, int, int]) -> None:
        self.key, self.committed, self._mutual = key, snapshot.committed.copy(), snapshot.network.mutual
        free, listens = ~snapshot.committed, snapshot.network.listens
        self._listens = listens if free.all() else listens[free][:, free]
        self.observed = Structure(self._listens)

    @cached_property
    def nulls(self) -> list[Structure]:
        """Keyed by neither arm nor step: arms with the same ties have the same null."""
        seed, replicate, draw_count = self.key
        streams = (build_generator(seed, replicate, f"null/{draw}") for draw in range(draw_count))
        return [Structure(shuffle_ties(self._listens.sorted_indices(), self._mutual, rng)) for rng in streams]


def get_measured_network(snapshot: Snapshot) -> MeasuredNetwork:
    """Cached until a tie changes."""
    cache = vars(_thread_local).setdefault("cache", WeakKeyDictionary())
    key = snapshot.scenario.seed, snapshot.replicate, snapshot.scenario.record.null_draws
    cached: MeasuredNetwork | None = cache.get(snapshot.network)
    if cached is None or cached.key != key or not np.array_equal(cached.committed, snapshot.committed):
        cached = cache[snapshot.network] = MeasuredNetwork(snapshot, key)
    return cached


def neighbour_correlation(network: Any, opinions: ArrayLike) -> float:
    """Pearson's r between an agent's opinion and the weighted mean of those it hears, over agents who hear anyone."""
    values = convert_to_floats(opinions, "opinions")
    return _build_structure(network, len(values)).compute_neighbour_correlation(values)


def ei_index(network: Any, sides: ArrayLike) -> float:
    """Ties between sides minus ties inside them, over all ties, by weight. Sides are labels; NaN or None is no side."""
    codes = _encode_sides(sides)
    return _build_structure(network, len(codes)).compute_ei_index(codes)


def modularity(network: Any, sides: ArrayLike) -> float:
    """The share of tie weight inside sides, less what the degrees would give by chance. Sides are as in `ei_index`."""
    codes = _encode_sides(sides)
    return _build_structure(network, len(codes)).compute_modularity(codes)


def generalized_euclidean(network: Any, opinions: ArrayLike) -> float:
    """sqrt(o' L+ o), for the pseudo-inverse of the Laplacian. Opinions usually run from -1 to 1."""
    values = convert_to_floats(opinions, "opinions")
    return _build_structure(network, len(values)).compute_generalized_euclidean(values)


def _encode_sides(sides: ArrayLike) -> Sides:
    if np.ndim(sides) != 1:
        raise InputError("sides must be a list of labels, one an agent.")
    codes, labels = pd.factorize(pd.Series(np.asarray(sides, dtype=object)))
    if any(isinstance(label, float | np.floating) and label % 1 for label in labels):
        raise InputError("sides holds fractions, but must be labels, such as credence > 0.5 or the names of groups.")
    return codes


def _build_structure(network: Any, agent_count: int) -> Structure:
    """From a `Network`, in the order of its listed agents; a NetworkX graph, in the order of its nodes; or a matrix."""
    if isinstance(network, Network):
        rows, _ = network.get_listed_agents()
        network = network.listens[rows][:, rows]
    elif hasattr(network, "is_directed"):
        network = nx.to_scipy_sparse_array(network) if len(network) else np.empty((0, 0))
    if np.shape(network) != (agent_count, agent_count):
        raise InputError(
            f"There are {agent_count:,} opinions, so the network must be a graph of {agent_count:,} nodes or a "
            f"square matrix with that many rows. Its shape is {np.shape(network)}."
        )
    ties = sparse.csr_array(network, dtype=np.float64)
    if not np.all(np.isfinite(ties.data) & (ties.data >= 0)):
        raise InputError("The network's weights must be finite, and not negative.")
    return Structure(ties - sparse.diags_array(ties.diagonal()))
