import re

import networkx as nx
import pandas as pd
import pytest
from support.networks import build_network, get_arc_weights, read_tables
from support.tables import write_workbook

import abm

NOMINATIONS = "id,pal1,pal2,pal3\n1,2,3,5\n2,1,,\n3,,2,\n4,,,\n"


@pytest.mark.parametrize(
    ("text", "network"),
    [
        (NOMINATIONS, {}),
        ("Class 7b;;\n" + NOMINATIONS.replace(",", ";").replace("id", "pupil").replace("\n", "\r\n"), {}),
        ('"","id","pal.1","pal.2","pal.3"\n"1",1,2,3,5\n"2",2,1,NA,NA\n"3",3,2.0,NA,NA\n"4",4,NA,NA,NA\n', {}),
        ("# wave 1\n4\n1  2 3 5 # checked\n2 1\n3 2", {}),
        ("id,pals\n1,2,3,5\n2,1\n3,2\n4\n", {}),
        ("age,id,a pal,b pal,c pal\n9,1,2,3,5\n8,2,1\n9,3,2\n7,4\n", {"source": "id", "target": "*pal"}),
    ],
)
def test_adjacency_lists_are_read(text, network):
    network = read_tables(text, layout="adjacency_list", **network)
    assert get_arc_weights(network) == {(1, 2): 1, (1, 3): 1, (1, 5): 1, (2, 1): 1, (3, 2): 1}
    assert network.names["id"].tolist() == [1, 2, 3, 4, 5]


def test_an_adjacency_list_may_be_a_workbook_and_join_a_node_table():
    path = write_workbook(ties=[line.split(",") for line in NOMINATIONS.split()])
    nodes = pd.DataFrame({"id": range(1, 7)})
    network = build_network(path=path, nodes=nodes, layout="adjacency_list", direction="listens_to")
    assert (get_arc_weights(network), network.size) == (
        get_arc_weights(read_tables(NOMINATIONS, layout="adjacency_list")),
        6,
    )


@pytest.mark.parametrize("name", ["g.adjlist", "g.adjlist.gz"])
@pytest.mark.parametrize("label", [int, "p{}".format])
def test_the_adjlist_suffix_implies_the_layout(name, label):
    graph = nx.relabel_nodes(nx.gnp_random_graph(20, 0.06, seed=1, directed=True), label)
    nx.write_adjlist(graph, name)
    network = build_network(path=name, direction="listens_to")
    assert (set(get_arc_weights(network)), network.size) == (set(graph.edges), 20)
    assert network.notes[0].endswith("skipped 3 lines (3 comment).")


@pytest.mark.parametrize(
    "text",
    [NOMINATIONS, "1 2\n2 3\n3 1 2\n", "1 2 3\n2 3\n3 1\n", "1,2,3\n2,3,\n3,1,\n4,1,\n", "0 1 2 3\n1 2 3\n2 3\n3\n"],
)
def test_errors_offer_the_adjacency_list_layout(text):
    with pytest.raises(abm.InputError, match='layout = "adjacency_list"'):
        read_tables(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NOMINATIONS.replace("pal3", "age"), "network.target to a pattern"),
        (NOMINATIONS.replace(",5", ",99"), "line 2: a neighbour is '99'. It has no row"),
        (NOMINATIONS + ",1,,\n", "line 6: the id is empty"),
        (NOMINATIONS + '5,"1,2",,\n', "line 6: a neighbour is '1,2'"),
        (NOMINATIONS + '5,"1,,\n', "line 6: a quote is unbalanced"),
        (NOMINATIONS + "#5,1,,\n", "line 6: the id is '#5'"),
        (NOMINATIONS + "# 5,1,,\n", "line 6: the id is '# 5'"),
        (NOMINATIONS + "Source: Li\n", "line 6: the id is 'Source: Li'"),
        ("ana,bo\ncy,di\n", "Set network.header"),
        ("id,pal\n", "lists no ties"),
        ("\n", "lists no ties"),
    ],
)
def test_an_error_in_an_adjacency_list_is_named(text, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        read_tables(text, layout="adjacency_list")
