"""Sample networks and surveys, and helpers that load and inspect them."""

import numpy as np

import abm
from abm.networks import build_network_source
from support.tables import write_file

TIES = {(1, 2): 0.5, (2, 3): 2, (100000, 1): 3, (3, 1): 1}
ROWS = "1,2,0.5\n2,3,2\n100000,1,3\n3,1,1\n"
EDGES = "source,target,weight\n" + ROWS
NODES = "id,party\n1,left\n2,right\n3,left\n7,left\n100000,right\n"
QUICK = {"steps": 2, "replicates": 1}
SCALE = {"column": "answer", "scale": [1, 7]}
SURVEY = "party,answer,trust,weight\nleft,1,7,1\nleft,2,6,3\nright,7,1,4\nright,99,2,2\n"


def build_network(groups=None, **network):
    return build_network_source(abm.load_scenario({"network": network} | ({"groups": groups} if groups else {})))(0)


def get_arc_weights(network):
    """(listener's id, speaker's id) to weight."""
    rows, names = network.get_listed_agents()
    ids, arcs = names["id"][np.argsort(rows)], network.listens.tocoo()
    return {(ids[i], ids[j]): float(weight) for i, j, weight in zip(arcs.row, arcs.col, arcs.data, strict=True)}


def read_tables(text, nodes=None, **network):
    tables = {"path": write_file(text, "e.csv")} | ({"nodes": write_file(nodes, "n.csv")} if nodes else {})
    return build_network(**{"direction": "listens_to"} | tables | network)


def get_groups_by_id(network):
    rows, names = network.get_listed_agents()
    return dict(zip(names["id"].tolist(), network.get_group_indices()[rows].tolist(), strict=True))


def make_node_table_scenario(answers, parties="aabb", **settings):
    rows = [f"{index},{party},{answer}" for index, (party, answer) in enumerate(zip(parties, answers, strict=True))]
    nodes = write_file("\n".join(["id,party,answer", *rows]), "n.csv")
    network = {"path": write_file("0,1\n1,2\n", "e.csv"), "nodes": nodes, "group_by": "party", "direction": "mutual"}
    return QUICK | {"network": network} | settings


def make_survey_scenario(survey=None, prior=None, **settings):
    agents = {
        "prior": SCALE | {"missing": "drop"} | (prior or {}),
        "peer_trust": {"column": "trust", "scale": [1, 7], "onto": [0, 0.6]},
    }
    survey = {"path": write_file(SURVEY), "weight": "weight"} | (survey or {})
    return QUICK | {"network": {"size": 8000}, "survey": survey, "agents": agents} | settings


def load_source(scenario, cache=None):
    return build_network_source(abm.load_scenario(scenario), cache)
