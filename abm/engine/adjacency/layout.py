"""A network laid out for the two things that a step does with it: pick a neighbour, and propagate a signal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from abm.compiler import compiled, entry_point, inlined
from abm.engine.adjacency.weights import TieWeights, allocate_weights, build_alias_table

type Indices = NDArray[np.uint32]
SPARE_ARCS = 8
NO_INDICES: Indices = np.empty(0, np.uint32)


class Adjacency(NamedTuple):
    starts: Indices
    """Agent i hears `neighbours[starts[i]:ends[i]]`, in ascending order. Up to `starts[i + 1]` is spare capacity."""
    ends: Indices
    neighbours: Indices
    """Ends with one more entry, the number of agents, which stands for no neighbour."""
    total_weights: NDArray[np.int32]
    """The weight of all of each agent's neighbours."""
    weights: TieWeights
    mutual: int
    """1 or 0. Numba cannot read a tuple that holds a bool through a pointer."""
    listener_starts: Indices = NO_INDICES
    """The transpose: who hears each agent. Empty where rewiring would have to keep it up to date separately."""
    listener_ends: Indices = NO_INDICES
    listeners: Indices = NO_INDICES
    listener_weights: NDArray[np.int32] = np.empty(0, np.int32)


def build_adjacency(listens: sparse.csr_array, mutual: bool, editable: bool = False) -> Adjacency:
    size, weighted = listens.shape[0], listens.dtype != np.bool_
    # Only rewiring mutual ties changes how many neighbours an agent has.
    capacity = listens.nnz + (listens.nnz // 2 + SPARE_ARCS * size if editable and mutual else 0)
    starts, degrees = listens.indptr.astype(np.uint32), np.diff(listens.indptr).astype(np.int32, copy=False)
    neighbours = np.zeros(capacity + 1, dtype=np.uint32)
    neighbours[: listens.nnz], neighbours[-1] = listens.indices, size
    weights = allocate_weights(listens.data, capacity, size) if weighted else TieWeights()
    adjacency = Adjacency(
        starts, starts[1:].copy() if editable else starts[1:], neighbours, degrees, weights, int(mutual)
    )
    if weighted:
        _update_all_weights(adjacency)
    if mutual and not weighted:
        return adjacency._replace(listener_starts=starts, listener_ends=adjacency.ends, listeners=neighbours)
    if editable:
        return adjacency
    values = weights.scaled[:-1] if weighted else listens.data
    transpose = sparse.csr_array((values, listens.indices, listens.indptr), listens.shape).tocsc()
    listener_starts = transpose.indptr.astype(np.uint32)
    return adjacency._replace(
        listener_starts=listener_starts,
        listener_ends=listener_starts[1:],
        listeners=transpose.indices.astype(np.uint32),
        listener_weights=transpose.data if weighted else adjacency.listener_weights,
    )


def to_matrix(adjacency: Adjacency) -> sparse.csr_array:
    """The inverse of `build_adjacency`."""
    degrees = (adjacency.ends - adjacency.starts[:-1]).astype(np.int64)
    starts = np.concatenate([[0], np.cumsum(degrees)])
    arcs = np.arange(starts[-1]) + np.repeat(adjacency.starts[:-1] - starts[:-1], degrees)
    values = adjacency.weights.given[arcs] if len(adjacency.weights.given) else np.ones(len(arcs), dtype=bool)
    indices = adjacency.neighbours[arcs].astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array((values, *indices), shape=(len(degrees), len(degrees)))


@inlined
def is_weighted(adjacency: Adjacency) -> bool:
    return len(adjacency.weights.given) > 0


@compiled
def update_weights(adjacency: Adjacency, agent: int) -> None:
    """Recompute all that is derived from the weights of an agent's ties."""
    first = np.int64(adjacency.starts[agent])
    degree = np.int64(adjacency.ends[agent]) - first
    if is_weighted(adjacency) and degree > 0:
        adjacency.total_weights[agent] = build_alias_table(adjacency.weights, adjacency.neighbours, first, degree)
    else:
        adjacency.total_weights[agent] = degree


@entry_point
def _update_all_weights(adjacency: Adjacency) -> None:
    for agent in range(len(adjacency.ends)):
        update_weights(adjacency, agent)
