import networkx as nx
import pandas as pd
import pytest
from support.networks import EDGES, build_network, get_arc_weights, read_tables
from support.scenarios import write_gml
from support.tables import write_file

import abm

THREE = dict.fromkeys([1, 2, 3], "a")


@pytest.mark.parametrize(
    ("direction", "weights", "expected"),
    [
        ("listens_to", False, {(1, 2): 1, (2, 1): 1, (2, 3): 1}),
        ("influences", False, {(1, 2): 1, (2, 1): 1, (3, 2): 1}),
        ("mutual", False, {(1, 2): 1, (2, 1): 1, (2, 3): 1, (3, 2): 1}),
        ("listens_to", None, {(1, 2): 3, (2, 1): 4, (2, 3): 8}),
        ("mutual", None, {(1, 2): 7, (2, 1): 7, (2, 3): 8, (3, 2): 8}),
    ],
)
def test_loops_are_dropped_isolates_kept_and_repeats_merged(direction, weights, expected):
    path = write_gml(THREE | {4: "a"}, [(1, 2, 1), (1, 2, 2), (2, 1, 4), (2, 3, 8), (3, 3, 16)])
    network = build_network(path=path, direction=direction, weight=weights)
    assert get_arc_weights(network) == expected
    assert (network.size, network.loops_dropped, network.repeats_merged) == (4, 1, 2 if direction == "mutual" else 1)


def test_a_weight_of_0_is_no_tie_and_a_missing_one_is_1():
    assert get_arc_weights(build_network(path=write_gml(THREE, [(1, 2, 0), (2, 3)]), direction="listens_to")) == {
        (2, 3): 1
    }


@pytest.mark.parametrize(
    ("edges", "directed"), [([(1, 2)], False), ([(1, 2), (2, 1)], True), ([(1, 2, 1), (2, 1, 1)], True)]
)
def test_direction_is_not_needed_where_it_cannot_matter(edges, directed):
    network = build_network(path=write_gml(THREE, edges, directed))
    assert get_arc_weights(network) == {(1, 2): 1, (2, 1): 1}
    assert network.build_report(["everyone"])["ties"] == 1


@pytest.mark.parametrize("edges", [[(1, 2)], [(1, 2, 1), (2, 1, 2)]])
def test_direction_is_needed_where_it_can(edges):
    with pytest.raises(abm.InputError, match=r"network\.direction is missing.*listens_to"):
        build_network(path=write_gml(THREE, edges))


@pytest.mark.parametrize(
    "value",
    ["1082040961", "1.08e+09", "20210307", "202103", "2021", "2021-03-07T10:00Z", "7/3/21", "7 Mar 2021", "9:30"],
)
def test_dates_are_not_read_as_weights(value):
    text = f"5,6,{value}\n6,7,{value}\n7,8,{value}\n8,5,{value}\n"
    with pytest.raises(abm.InputError, match=r"holds dates.*network\.weight = false"):
        read_tables(text)
    assert get_arc_weights(read_tables(text, weight=False)) == {(5, 6): 1, (6, 7): 1, (7, 8): 1, (8, 5): 1}


def test_weights_that_only_partly_resemble_dates_are_kept():
    assert get_arc_weights(read_tables("1,2,2021\n2,3,40\n")) == {(1, 2): 2021, (2, 3): 40}


def build_dyad_table(tie, non_tie):
    rows = [f"{u},{v},{tie if v == u + 1 else non_tie}\n" for u in range(4) for v in range(4)]
    return "ego,alter,trusts\n" + "".join(rows)


@pytest.mark.parametrize(
    "text",
    [
        build_dyad_table(1, 0),
        build_dyad_table(1, "NA"),
        build_dyad_table("TRUE", "FALSE"),
        "source;target;trusts;time\n1;2;0,5;0\n2;3;-0,5;1\n",
        "source,target,weight,trusts\n1,2,3,1\n2,3,2,-1\n",
        "source,target,weight,trusts\n1,2,1,1\n2,3,1,0.0\n",
        "1 2 {'trusts': 1}\n2 3 {'trusts': -1}\n",
        "graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 trusts -1 ] ]",
    ],
)
def test_an_unused_column_that_may_mark_non_ties_needs_a_weight_setting(text):
    with pytest.raises(abm.InputError, match=r"may not be ties: trusts \([^)]*\)\. Set network\.weight"):
        read_tables(text)
    assert (1, 2) in get_arc_weights(read_tables(text, weight=False))


@pytest.mark.parametrize("values", [(1, 0), (1, "NA"), (1, ""), ("TRUE", "FALSE")])
def test_the_weight_setting_selects_the_ties_of_a_dyad_table(values):
    text = build_dyad_table(*values)
    if values[1] in ("NA", ""):  # ambiguous: unknown, or no tie
        with pytest.raises(abm.InputError, match="line 2"):
            read_tables(text, weight="trusts")
    else:
        assert get_arc_weights(read_tables(text, weight="trusts")) == {(0, 1): 1, (1, 2): 1, (2, 3): 1}


@pytest.mark.parametrize("weight_name", ["weight", "Edge Weight", "edge_weight"])
def test_the_load_report_names_unused_numeric_columns_and_counts_skipped_lines(weight_name):
    network = read_tables(f"# wave 1\nfrom,to,Edge ID,km,kind,{weight_name}\n1,2,0,0,x,4\n2,3,1,7,y,5\n")
    assert get_arc_weights(network) == {(1, 2): 4, (2, 3): 5}
    notes = [note.partition("e.csv: ")[2] for note in network.build_report(["everyone"])["notes"]]
    assert notes == ["skipped 1 line (1 comment).", "unused numeric edge columns: Edge ID, km."]


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Type,Weight\n1,2,Undirected,2\n2,3,Directed,3\n",
        "*Vertices 3\n*Edges\n1 2 2\n*Arcs\n2 3 3\n",
    ],
)
def test_an_undirected_edge_among_arcs_keeps_its_weight_in_both_directions(text):
    assert get_arc_weights(read_tables(text)) == {(1, 2): 2, (2, 1): 2, (2, 3): 3}
    assert get_arc_weights(read_tables(text, direction="mutual")) == {(1, 2): 2, (2, 1): 2, (2, 3): 3, (3, 2): 3}


def test_counts_are_not_silently_ignored():
    with pytest.warns(abm.ScenarioWarning, match='network.weight = "retweets"'):
        read_tables(EDGES.replace("weight", "retweets"))


@pytest.mark.parametrize(("direction", "moved"), [("influences", True), ("listens_to", False)])
def test_the_hub_of_a_directed_star_moves_the_leaves_or_they_move_it(direction, moved):
    nodes = pd.DataFrame({"id": range(6), "side": ["hub"] + ["leaf"] * 5})
    network = {"path": write_file("".join(f"0,{leaf}\n" for leaf in range(1, 6))), "nodes": nodes, "group_by": "side"}
    scenario = {
        "network": network | {"direction": direction},
        "agents": {"conformity_utility": 0, "media_share": 0},
        "groups": {"hub": {"prior": 0.9}, "leaf": {"prior": 0.1}},
        "steps": 1,
        "replicates": 1,
    }
    assert abm.run(scenario).agents["perceived_support"].tolist() == ([0.5] + [1] * 5 if moved else [0] + [0.5] * 5)


def test_a_tie_of_weight_2_counts_twice():
    graph = nx.DiGraph([("me", "for", {"weight": 2}), ("me", "against", {"weight": 1})])
    nx.set_node_attributes(graph, {"me": 0.5, "for": 0.9, "against": 0.1}, "belief")
    agents = {"prior": {"column": "belief", "scale": [0, 1], "onto": [0, 1]}, "conformity_utility": 0}
    scenario = {"network": {"graph": graph, "direction": "listens_to"}, "agents": agents, "steps": 1, "replicates": 1}
    assert abm.run(scenario).agents["perceived_support"][0] == pytest.approx(2 / 3, abs=1e-4)
