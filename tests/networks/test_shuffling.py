from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import abm
from abm.networks import build_network_source
from abm.networks.graph import build_from_arcs
from abm.networks.shuffling import shuffle_network


def build_from_pairs(pairs, size, mutual, weights=None):
    first, second = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    return build_from_arcs(first, second, weights, [size], mutual)


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 14)), max_size=150), st.booleans(), st.booleans())
def test_degrees_and_weights_are_kept(pairs, mutual, weighted):
    network = build_from_pairs(pairs, 15, mutual, np.arange(1.0, len(pairs) + 1) if weighted else None)
    before = network.listens.toarray()
    after = shuffle_network(network, np.random.default_rng(1)).listens.toarray()
    assert np.array_equal(network.listens.toarray(), before)
    for axis in (0, 1):
        assert np.array_equal(np.count_nonzero(after, axis), np.count_nonzero(before, axis))
    assert after.dtype == before.dtype and not after.diagonal().any()
    assert sorted(after.ravel()) == sorted(before.ravel())
    assert np.array_equal(after, after.T) if mutual else np.array_equal(after.sum(axis=1), before.sum(axis=1))


@pytest.mark.parametrize(("size", "mutual", "possible"), [(6, True, 70), (4, False, 9)])
def test_every_network_with_these_degrees_is_as_likely(size, mutual, possible):
    """A ring of six can be 60 rings or 10 pairs of triangles. A directed ring of four can be any derangement."""
    ring, rng = build_from_pairs([(i, (i + 1) % size) for i in range(size)], size, mutual), np.random.default_rng(1)
    seen = Counter(shuffle_network(ring, rng).listens.toarray().tobytes() for _ in range(8 * 70))
    assert len(seen) == possible
    assert stats.chisquare(list(seen.values())).pvalue > 0.01


@pytest.mark.parametrize("kind", ["small_world", "scale_free"])
def test_shuffled_ties_are_independent_of_groups_and_original_ties(kind):
    changes = {"network.kind": kind, "network.size": 20_000, "network.homophily": 0.95}
    plain, null = (
        build_network_source(abm.load_scenario("baseline", changes | {"network.shuffle": on}))(0)
        for on in (False, True)
    )
    arcs, group = null.listens.tocoo(), null.get_group_indices()
    assert np.array_equal(null.listens.indptr, plain.listens.indptr)
    assert np.mean(group[arcs.row] == group[arcs.col]) == pytest.approx(0.5, abs=0.006)
    again = shuffle_network(null, np.random.default_rng(1))
    kept, by_chance = (null.listens.multiply(other.listens).nnz for other in (plain, again))
    assert kept < 1.5 * by_chance


def test_a_dense_network_is_mixed_too():
    cliques = nx.complement(nx.disjoint_union(nx.cycle_graph(30), nx.cycle_graph(30)))
    null = shuffle_network(build_from_pairs(list(cliques.edges), 60, True), np.random.default_rng(1))
    assert np.count_nonzero(~null.listens.toarray()[:30, 30:]) > 15  # of the 60 gaps, about half now lie across
