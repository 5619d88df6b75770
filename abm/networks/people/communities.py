"""Community detection by the Louvain method (Blondel et al. 2008), with linear work on each level."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from abm.compiler import entry_point
from abm.networks.graph import IndexArray

type Values = NDArray[np.float64]

# Bounds the passes over one level. Without community structure, nodes would keep moving for negligible gains.
MAX_ROUNDS = 32
# As a share of a node's strength. It keeps rounding errors from moving a node.
MIN_GAIN = 1e-12
# Consecutive nodes are visited together, in random order, so that their arcs are in the processor's cache.
BLOCK_SIZE = 64


def find_communities(ties: sparse.csr_array, rng: np.random.Generator) -> IndexArray:
    """Each node's community label. `ties` is symmetric, with positive float64 weights. Communities are connected."""
    labels = _maximise_modularity(ties, rng)
    inside = ties.copy()
    inside.data *= np.repeat(labels, np.diff(ties.indptr)) == labels[ties.indices]
    inside.eliminate_zeros()
    components: IndexArray = connected_components(inside, directed=False)[1]
    return components


def _maximise_modularity(ties: sparse.csr_array, rng: np.random.Generator) -> IndexArray:
    """Move nodes, recurse on the graph of their communities, and refine the result by moving nodes again."""
    size = ties.shape[0]
    nodes = np.arange(size, dtype=np.int32)
    if not ties.nnz:
        return nodes
    distinct, labels = np.unique(_move_nodes(ties, nodes.copy(), rng), return_inverse=True)
    if len(distinct) == size:
        return nodes
    membership = sparse.csr_array((np.ones(size), (nodes, labels.astype(np.int32))), shape=(size, len(distinct)))
    coarse_labels = _maximise_modularity(membership.T.tocsr() @ ties @ membership, rng)
    return _move_nodes(ties, coarse_labels[labels], rng)


def _move_nodes(ties: sparse.csr_array, labels: IndexArray, rng: np.random.Generator) -> IndexArray:
    """Update `labels` in place. After the first round, a node is visited only if a neighbour has moved."""
    size, strengths = len(labels), ties.sum(axis=1)
    graph = ties.indptr.astype(np.int64), ties.indices.astype(np.int32, copy=False), ties.data, strengths
    shares = strengths / strengths.sum()
    totals = np.bincount(labels, shares, size)
    scratch = np.zeros(size), np.empty(size, dtype=np.int32)
    block_ranks = rng.permutation(size // BLOCK_SIZE + 1).repeat(BLOCK_SIZE)[:size]
    order, is_pending = np.argsort(block_ranks + rng.random(size)).astype(np.int32), np.ones(size, dtype=bool)
    for _ in range(MAX_ROUNDS):
        _run_round(graph, shares, order, is_pending, labels, totals, scratch)
        if not is_pending.any():
            break
    return labels


@entry_point
def _run_round(
    graph: tuple[NDArray[np.int64], IndexArray, Values, Values],
    shares: Values,
    order: IndexArray,
    is_pending: NDArray[np.bool_],
    labels: IndexArray,
    totals: Values,
    scratch: tuple[Values, IndexArray],
) -> None:
    """Move each pending node to the adjacent community that increases modularity most.

    `shares` and `totals` are the nodes' and the communities' shares of the total strength.
    """
    starts, neighbours, weights, strengths = graph
    weight_by_label, candidates = scratch
    for node in order:
        if not is_pending[node]:
            continue
        is_pending[node] = False
        candidate_count = 0
        for arc in range(starts[node], starts[node + 1]):
            if neighbours[arc] != node:
                label = labels[neighbours[arc]]
                if weight_by_label[label] == 0:
                    candidates[candidate_count] = label
                    candidate_count += 1
                weight_by_label[label] += weights[arc]
        current = best = labels[node]
        totals[current] -= shares[node]
        best_gain = weight_by_label[current] + strengths[node] * (MIN_GAIN - totals[current])
        for index in range(candidate_count):
            label = candidates[index]
            gain = weight_by_label[label] - strengths[node] * totals[label]
            if gain > best_gain:
                best, best_gain = label, gain
            weight_by_label[label] = 0
        totals[best] += shares[node]
        if best != current:
            labels[node] = best
            for arc in range(starts[node], starts[node + 1]):
                if labels[neighbours[arc]] != best:
                    is_pending[neighbours[arc]] = True
