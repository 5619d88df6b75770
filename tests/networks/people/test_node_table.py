import re

import networkx as nx
import pytest
from support.networks import EDGES, NODES, TIES, build_network, get_arc_weights, get_groups_by_id, read_tables
from support.tables import write_file

import abm


@pytest.mark.parametrize(
    ("nodes", "group_by"),
    [
        (NODES, "party"),
        (NODES.replace("id,", "Person,").replace("1,left", "1.0,LEFT"), "Party"),
        (NODES.replace("id,", ","), "party"),
        (NODES.removeprefix("id,party\n").replace(",", " "), 2),
        (
            '"","who","party"\n' + "".join(f'"{index}",{row}\n' for index, row in enumerate(NODES.split()[1:], 1)),
            "party",
        ),
    ],
)
def test_a_node_table_gives_groups_and_isolates(nodes, group_by):
    network = read_tables(EDGES, nodes, group_by=group_by)
    assert get_arc_weights(network) == TIES
    assert get_groups_by_id(network) == {1: 0, 2: 1, 3: 0, 7: 0, 100000: 1}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (NODES.replace("3,left\n", ""), "n.csv has no row for 1 of the 4 ids in"),
        (NODES.replace("3,", "03,"), "e.csv: 3. Its id holds '1', '2', '03'"),
        (NODES + "2,left\n", "line 7: id is '2'. An earlier row has this id too"),
        (NODES.replace("party", "parti"), "n.csv has it. Did you mean 'parti'?"),
    ],
)
def test_ids_that_fail_to_join_are_named(nodes, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        read_tables(EDGES, nodes, group_by="party")


def test_a_node_table_joins_a_graph_file_by_id_or_by_label():
    def join_table(labels, rows, **network):
        nx.write_gml(nx.path_graph(labels), "g.gml")
        return get_groups_by_id(
            build_network(path="g.gml", nodes=write_file("id,side\n" + rows), group_by="side", **network)
        )

    assert join_table("abc", "2,y\n0,x\n1,x\n") == join_table("abc", "c,y\na,x\nb,x\n") == {0: 0, 1: 0, 2: 1}
    assert join_table([2, 1, 0], "2,y\n0,x\n1,x\n", join_on="label") == {0: 1, 1: 0, 2: 0}
    with pytest.raises(abm.InputError, match="fits both the id and the label"):
        join_table([2, 1, 0], "2,y\n0,x\n1,x\n")
    with pytest.raises(abm.InputError, match=r"line 5: id is '3'\. .*g\.gml has no such node"):
        join_table("abc", "2,y\n0,x\n1,x\n3,x\n")
