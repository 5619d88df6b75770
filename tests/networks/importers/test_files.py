import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support.networks import (
    EDGES,
    NODES,
    TIES,
    build_network,
    get_arc_weights,
    get_groups_by_id,
)
from support.tables import write_file, write_workbook

import abm
from abm import memory_limits as memory
from abm.networks import build_network_source


def test_one_workbook_holds_both_tables_and_gzip_is_unpacked():
    sheets = {
        name: [line.split(",") for line in text.split()] for name, text in {"Edges": EDGES, "Nodes": NODES}.items()
    }
    path = write_workbook(**sheets)
    network = build_network(path=path, nodes=path, group_by="party", direction="listens_to")
    assert (get_arc_weights(network), network.group_sizes) == (TIES, [3, 2])
    assert (
        get_arc_weights(
            build_network(path=write_file(gzip.compress(EDGES.encode()), "e.csv.gz"), direction="listens_to")
        )
        == TIES
    )


@pytest.mark.parametrize("name", ["e.csv", "e.csv.gz", "e.parquet", "e.xlsx", "e.gml", "e.graphml", "e.net"])
def test_a_file_too_large_for_the_memory_is_refused(name, monkeypatch):
    frame = pd.DataFrame({"source": [1] * 5000, "target": 2})
    if name == "e.parquet":
        frame.to_parquet(name)
    elif name == "e.xlsx":
        write_workbook(name, edges=frame.to_numpy().tolist()[:1000])
    else:
        frame.to_csv(name)
    monkeypatch.setattr(memory, "_list_remaining_quotas", lambda: [100_000])
    with pytest.raises(abm.InputError, match=rf"Reading .*{name} needs about"):
        build_network(path=name)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([(1, 2, {"weight": np.nan})]), "from 1 to 2 has the weight 'nan'"),
        (nx.Graph([(1, "1")]), "written alike"),
        (nx.Graph(), "has no nodes"),
        (np.ones((3, 2)), "must be a square matrix"),
        (pd.DataFrame({"source": [1, 2], "target": [2, None]}), "row 2: target is empty"),
    ],
)
def test_an_error_in_a_network_from_python_is_named(graph, message):
    with pytest.raises(abm.InputError, match=message):
        build_network(graph=graph)


KARATE = nx.karate_club_graph()


@pytest.mark.parametrize(
    "network",
    [
        {"graph": KARATE},
        {"graph": nx.MultiDiGraph(KARATE)},
        {"graph": nx.to_scipy_sparse_array(KARATE)},
        {"graph": sparse.dok_matrix(nx.to_numpy_array(KARATE))},
        {"graph": nx.to_numpy_array(KARATE)},
        {"graph": nx.to_pandas_adjacency(KARATE)},
        {"graph": nx.to_pandas_edgelist(KARATE).astype(float), "direction": "mutual"},
    ],
)
def test_a_network_from_python(network):
    clubs = pd.DataFrame({"club": dict(KARATE.nodes(data="club"))})[::-1]
    network = build_network(**network, nodes=clubs, group_by="club")
    assert get_arc_weights(network) == nx.get_edge_attributes(KARATE.to_directed(), "weight")
    assert get_groups_by_id(network) == {node: int(club == "Officer") for node, club in KARATE.nodes(data="club")}


def test_any_networkx_graph_can_be_the_network():
    graph = nx.grid_2d_graph(2, 2)
    graph.add_node("alone", position=[1, 2], odd=object())
    network = build_network_source(abm.load_scenario("baseline", {"network": graph, "groups": {"everyone": {}}}))(0)
    assert (network.names["id"][0], network.size, network.listens.nnz) == ("(0, 0)", 5, 8)
