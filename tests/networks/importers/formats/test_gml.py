import re
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.networks import (
    build_network,
    get_arc_weights,
)

import abm

CLEAN = """graph [
  directed 1
  node [ id 10 label "Zoë" side 1 ]
  node [ id 20 label "B & [C] #1" side 0 ]
  node [ id 30 label "D" side 1 ]
  edge [ source 10 target 20 weight 0.00001 ]
  edge [ source 20 target 30 weight 2 ]
]
"""


SIDES = {"left": {"match": 0}, "right": {"match": 1}}


def read_gml_text(text, groups=SIDES, **network):
    Path("net.gml").write_bytes(text.encode())
    return build_network(groups, **{"path": "net.gml", "direction": "listens_to", "group_by": "side"} | network)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: 'Creator "someone [x]"\nVersion 1\n# a comment\n\n' + text.replace(" [ ", "\n\t[\n"),
        lambda text: " ".join(text.split()).replace(" [ ", "[").replace(" ]", "]"),
        lambda text: text.replace("0.00001", "1e-05").replace("weight 2", "weight NP.FLOAT64(2.0)"),
        lambda text: text.replace("directed 1", "node [ id 5 isGroup 1 ]").replace("edge [", "edge [ directed 1"),
        lambda text: text.replace("weight", "Weight").replace("side", "SIDE").replace("source", "Source"),
        lambda text: text.replace("directed 1", "directed true"),
        lambda text: text.replace("ë", "&#235;").replace("& ", "&amp; "),
        lambda text: text.replace("side 1", 'side "1"').replace("side 0", "side 0.0").replace("id 10", "id 10.0"),
        lambda text: text.replace("side 0", 'side 0 graphics [ id 99 label "x" center [ x 1.5 ] ]'),
        lambda text: "\n".join(text.splitlines()[line] for line in (0, 5, 6, 2, 3, 4, 1, 7)),
    ],
)
def test_gml_as_programs_and_people_write_it(change):
    network = read_gml_text(change(CLEAN))
    assert get_arc_weights(network) == {(10, 20): 1e-5, (20, 30): 2}
    assert network.names["label"].tolist() == ["Zoë", "B & [C] #1", "D"]
    assert network.get_group_indices()[network.listed_rows].tolist() == [1, 0, 1]


def test_gml_written_by_networkx_gives_the_same_graph():
    graph = nx.karate_club_graph()
    nx.write_gml(graph, "karate.gml")
    network = build_network({"Officer": {}, "Mr. Hi": {}}, path="karate.gml", group_by="club")
    assert get_arc_weights(network) == nx.get_edge_attributes(graph.to_directed(), "weight")
    assert network.group_sizes == [17, 17]


@pytest.mark.parametrize(("literal", "label"), [(r'"a \"b\" c"', 'a "b" c'), ('"C:\\"\n', "C:\\")])
def test_backslashes_in_text(literal, label):
    assert read_gml_text(CLEAN.replace('"D"', literal)).names["label"][2] == label


def test_ids_are_preserved():
    assert read_gml_text(CLEAN.replace(" 10 ", ' "007" ')).names["id"].tolist() == ["007", "20", "30"]


def test_weights_under_another_name_are_not_silently_lost():
    text = CLEAN.replace("weight", "value")
    with pytest.warns(abm.ScenarioWarning, match='network.weight = "value"'):
        assert not read_gml_text(text).weighted
    assert get_arc_weights(read_gml_text(text, weight="value"))[20, 30] == 2
    with pytest.raises(abm.InputError, match="Did you mean 'value'"):
        read_gml_text(text, weight="valeu")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("id 30", "id 20", "line 5: an earlier node has the id 20"),
        ("id 30", "", "line 5: this node has no id"),
        ("target 30", "target 31", "line 7: this edge's target is 31, but no node has that id"),
        ("source 20", "", "line 7: this edge has no source"),
        ("2 ]\n]", "2", "line 7: the file ends before this `edge [` is closed"),
        ('label "D"', "label", "line 5: expected a GML key and its value"),
        ("weight 2", "weight -2", "from 20 to 30 has the weight '-2'"),
        ("weight 2", "weight two", "has the weight 'two'"),
        ("weight 2", "weight INF", "has the weight 'INF'"),
        ("side 0", "side 0.5", "Their 'side' is '0.5'"),
        ("weight 2", "weight NAN", "has the weight 'NAN'"),
        ("directed 1", "directed 0", "is undirected"),
        ("side 0", "side 2", "id 20: no group matches 1 of the agents, from here on. Their 'side' is '2' (1)"),
        ("side 0", "", "Their 'side' is no value"),
        ("side 0", "side 1", "groups.left.match: no agent"),
        ("side", "sides", "Did you mean 'sides'?"),
        (CLEAN, "", "holds no GML graph"),
        (CLEAN, "1,2\n2,3\n", "line 1: expected a GML key"),
        (CLEAN, CLEAN + CLEAN, "line 9: a second graph"),
    ],
)
def test_an_error_in_a_file_is_named(old, new, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        read_gml_text(CLEAN.replace(old, new))


def test_two_groups_cannot_match_one_value():
    with pytest.raises(abm.InputError, match="group 'a' matches '1' too"):
        read_gml_text(CLEAN, {"a": {"match": [0, 1]}, "b": {"match": "1"}})


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.text('[]"# \n0a-.e', max_size=3))
def test_any_corruption_gives_a_network_or_an_input_error(start, length, insert):
    try:
        network = read_gml_text(CLEAN[:start] + insert + CLEAN[start + length :])
    except abm.InputError as error:
        assert "net.gml" in str(error)
    else:
        assert network.size == 3
