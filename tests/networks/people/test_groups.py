from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from support.networks import load_source, make_node_table_scenario

import abm
from abm.networks import build_network_source


def test_spaces_inside_a_value_make_no_other_group():
    source = load_source(make_node_table_scenario(range(4), ["far left", "far left", "far  left", "Far\u00a0left"]))
    assert list(source.scenario.groups) == ["far left"]


def test_a_final_period_or_another_unicode_form_makes_no_other_group():
    values = ["Dem", "Dem", "Dem.", "\uff24em", "\u00d6VP", "\u00d6VP", "O\u0308VP"]
    source = load_source(make_node_table_scenario(range(7), values))
    assert dict(zip(source.scenario.groups, source(0).group_sizes, strict=True)) == {"Dem": 4, "\u00d6VP": 3}


def test_each_value_becomes_a_group():
    source = load_source(make_node_table_scenario(range(7), ["10", "2.0", "all", "", "Red", "red", "red"]))
    sizes = dict(zip(source.scenario.groups, source(0).group_sizes, strict=True))
    assert list(sizes.items()) == [("2", 1), ("10", 1), ("all_", 1), ("red", 3), ("missing", 1)]
    assert build_network_source(source.scenario)(0).group_sizes == source(0).group_sizes


def test_arms_can_name_groups_from_data_and_results_open_without_the_files():
    scenario = make_node_table_scenario(range(4), arms={"poll": {"kind": "norm_correction", "at": 1, "groups": "b"}})
    abm.run(scenario, out="out", figures=False)
    with pytest.raises(abm.InputError, match=r"there is no group 'c'\. Allowed: a, b"):
        abm.run(abm.load_scenario(scenario, {"arms.poll.0.groups": "c"}))
    Path("e.csv").unlink(), Path("n.csv").unlink()
    results = abm.load_results("out")
    assert list(results.scenario.groups) == ["a", "b"]
    assert set(results.provenance["input_sha256"]) == {"e.csv", "n.csv"}


@pytest.mark.parametrize(("communities", "sizes"), [(True, [8, 8, 8, 1]), (2, [8, 8, 9])])
def test_detected_communities_are_the_cliques(communities, sizes):
    graph = nx.ring_of_cliques(3, 8)
    graph.add_node(24)
    source = load_source({"network": {"graph": graph, "communities": communities}})
    network = source(0)
    assert list(source.scenario.groups) == [*(f"community_{n}" for n in range(1, len(sizes))), "other"]
    assert network.get_group_indices()[network.listed_rows].tolist() == np.repeat(range(len(sizes)), sizes).tolist()


def test_communities_follow_their_own_seed():
    def detect_rows(seed, **network):
        graph = nx.gnm_random_graph(60, 200, seed=1)
        return load_source({"network": {"graph": graph, "communities": True} | network, "seed": seed})(0).listed_rows

    assert detect_rows(1).tolist() == detect_rows(2).tolist() != detect_rows(1, community_seed=5).tolist()


def test_a_bundled_graph_can_give_the_groups():
    source = load_source({"network": {"kind": "networkx", "generator": "karate_club_graph", "group_by": "club"}})
    assert (list(source.scenario.groups), source(0).group_sizes) == (["Mr. Hi", "Officer"], [17, 17])
