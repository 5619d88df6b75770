import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from abm.networks.people.communities import find_communities


def detect_communities(graph):
    ties = nx.to_scipy_sparse_array(graph, dtype=np.float64)
    labels, nodes = find_communities(ties, np.random.default_rng(1)), np.array(graph)
    return [set(nodes[labels == label].tolist()) for label in np.unique(labels)]


@pytest.mark.parametrize(
    "graph",
    [
        nx.karate_club_graph(),
        nx.les_miserables_graph(),
        nx.planted_partition_graph(6, 50, 0.2, 0.02, seed=1),
        nx.gnm_random_graph(300, 1200, seed=1),
        nx.barabasi_albert_graph(300, 2, seed=1),
        nx.star_graph(20),
    ],
)
def test_modularity_matches_networkx_and_communities_are_connected(graph):
    communities = detect_communities(graph)
    expected = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=1))
    assert nx.community.modularity(graph, communities) >= expected - 0.01
    assert all(nx.is_connected(graph.subgraph(members)) for members in communities)


@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
def test_weights_decide_the_communities_at_any_scale(scale):
    graph = nx.complete_graph(6)
    for first, second, attributes in graph.edges(data=True):
        attributes["weight"] = scale * (20 if first % 2 == second % 2 else 1)
    assert detect_communities(graph) == [{0, 2, 4}, {1, 3, 5}]


def test_without_ties_each_node_is_a_community():
    assert find_communities(sparse.csr_array((3, 3)), np.random.default_rng(1)).tolist() == [0, 1, 2]
