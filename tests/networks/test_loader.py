import json
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support.networks import (
    EDGES,
    NODES,
    QUICK,
    SCALE,
    SURVEY,
    build_network,
    load_source,
    make_node_table_scenario,
    make_survey_scenario,
)
from support.scenarios import write_gml
from support.tables import write_file
from typer.testing import CliRunner

import abm
from abm.cli.main import app

THREE = dict.fromkeys([1, 2, 3], "a")


def test_the_report_counts_those_who_hear_nobody():
    network = build_network(path=write_gml(THREE, [(1, 2), (1, 3)]), direction="listens_to")
    assert network.build_report(["everyone"])["without_neighbours"] == 2


def test_a_path_is_relative_to_its_scenario_file():
    Path("study").mkdir()
    write_gml(THREE, [], path="study/net.gml")
    Path("study/s.toml").write_text('[network]\nkind = "file"\npath = "net.gml"')
    assert len(abm.run("study/s.toml").agents) == 3
    with pytest.raises(abm.InputError, match=r"network\.path = '.*net\.gml': there is no such file"):
        abm.run(abm.load_scenario("study/s.toml", {"network.path": "net.gml"}))


KARATE = nx.karate_club_graph()


def test_a_stored_result_from_python_reruns_and_holds_no_unused_column():
    graph = KARATE.copy()
    nx.set_node_attributes(graph, "private", "address")
    nodes = pd.DataFrame({"id": range(34), "answer": np.arange(34) % 7 + 1, "email": "private"})
    network = {"graph": graph, "nodes": nodes, "group_by": "club"}
    scenario = {"network": network, "agents": {"prior": {"column": "answer", "scale": [1, 7]}}, "replicates": 2}
    first = abm.run(scenario, out="one", figures=False)
    Path("one").rename("moved")
    again = abm.run("moved/scenario.toml")
    pd.testing.assert_frame_equal(again.timeseries, first.timeseries)
    assert again.provenance["input_sha256"] == first.provenance["input_sha256"]
    stored = [pd.read_parquet(f"moved/{name}.parquet") for name in ("network", "nodes")]
    assert not any((table == "private").any(axis=None) for table in stored)


def test_the_command_says_what_was_read():
    write_file(EDGES + "1,1,1\n1,2,1\n", "e.csv"), write_file(NODES, "n.csv")
    command = ["network", "e.csv", "--nodes", "n.csv", "--group-by", "party"]
    report = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    expected = {"agents": 5, "ties": 4, "groups": {"left": 3, "right": 2}, "loops_dropped": 1, "repeats_merged": 1}
    expected |= {"isolates": 1, "components": 2, "homophily": 0.25, "homophily_by_chance": 0.5}
    assert report | expected == report
    assert report["degrees"] == {"least": 0, "median": 1, "mean": 0.8, "greatest": 1}
    assert "A run will need network.direction" in CliRunner().invoke(app, command).stdout
    assert "will need" not in CliRunner().invoke(app, [*command, "--direction", "mutual"]).stdout


@pytest.mark.parametrize(
    "make", [lambda: make_node_table_scenario([1, 2, 3, 4], agents={"prior": SCALE}), make_survey_scenario]
)
def test_scenarios_share_cached_input_and_a_source_needs_no_file(make):
    scenario, cache = make(), {}
    first = load_source(scenario, cache)
    for path in Path().glob("*.csv"):
        path.unlink()
    assert load_source(scenario | {"steps": 9}, cache).input_data is first.input_data
    other = load_source(abm.load_scenario(scenario, {"agents.prior.scale": [7, 1]}), cache)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(other))(0).traits["prior"], 1 - first(0).traits["prior"])


def test_load_report_counts_skipped_lines_and_missing_answers():
    write_file("# wave 1\n" + SURVEY + "\nright,,2,1\nSource: a poll\n", "poll.csv")
    write_file(
        'steps = 2\nreplicates = 1\nnetwork.size = 40\nsurvey.path = "poll.csv"\n'
        'agents.prior = { column = "answer", scale = [1, 7], missing = "drop" }\n'
        'agents.science_trust = { column = "trust", scale = [1, 7], codes = 6, missing = "mean" }\n',
        "poll.toml",
    )
    expected = [
        "poll.csv: 5 respondents, 2 dropped.",
        "poll.csv: skipped 3 lines (1 comment, 1 note, 1 blank).",
        "agents.prior: 2 of 5 answers in 'answer' missing, and dropped.",
        "agents.science_trust: 1 of 5 answers in 'trust' missing, and filled with the group's mean.",
    ]
    assert list(load_source("poll.toml")(0).notes) == expected
    for command in (["check", "poll.toml"], ["run", "poll.toml", "--no-figures"]):
        output = CliRunner().invoke(app, command).stdout
        assert [note for note in expected if note not in output] == []


def test_network_command_counts_skipped_lines_of_both_tables():
    write_file("Ties\nsource,target\na,b\nsource,target\nb,c\n", "e.csv"), write_file("id\na\n\nb\nc\n", "n.csv")
    lines = CliRunner().invoke(app, ["network", "e.csv", "--nodes", "n.csv"]).stdout.splitlines()
    assert "e.csv: skipped 2 lines (1 title, 1 repeated header)." in lines
    assert "n.csv: skipped 1 line (1 blank)." in lines


PEOPLE = pd.DataFrame({"full_name": list("wxyz"), "name": list("WXYZ"), "rank": [3, 2, 1, 0], "party": list("aabb")})
EDGE_FRAME = pd.DataFrame({"text": "private", "type": "private", "source": [0, 1, 2], "target": [1, 2, 3], "weight": 2})


def make_graph():
    graph = nx.from_pandas_edgelist(EDGE_FRAME.assign(party="private"), edge_attr=True)
    nx.set_node_attributes(graph, PEOPLE.to_dict("index"))
    return graph


@pytest.mark.parametrize(
    ("network", "expected"),
    [
        (
            {"graph": EDGE_FRAME, "nodes": PEOPLE, "group_by": "rank"},
            {"network": ["source", "target", "weight"], "nodes": ["id", "rank"]},
        ),
        (
            {"graph": EDGE_FRAME, "nodes": PEOPLE.assign(node=range(4)), "weight": False},
            {"network": ["source", "target"], "nodes": ["node"]},
        ),
        (
            {"graph": make_graph(), "group_by": "party"},
            {"network": ["id", "node:party", "source", "target", "edge:weight"]},
        ),
        (
            {"graph": make_graph(), "nodes": PEOPLE[["name", "party"]], "group_by": "party", "weight": False},
            {"network": ["id", "node:name", "source", "target"], "nodes": ["name", "party"]},
        ),
        (
            {"graph": pd.DataFrame({"who": list("abc"), "a": [0, 1, 1], "b": [1, 0, 0], "c": [1, 0, 0]})},
            {"network": ["who", "a", "b", "c"]},
        ),
    ],
)
def test_results_store_only_used_columns_and_rerun_alike(network, expected):
    first = abm.run(QUICK | {"network": network | {"direction": "mutual"}}, out="out", figures=False)
    assert {name: list(pd.read_parquet(f"out/{name}.parquet")) for name in expected} == expected
    again = abm.run("out/scenario.toml")
    pd.testing.assert_frame_equal(again.agents, first.agents)
    assert all(again.provenance[key] == first.provenance[key] for key in ("input_sha256", "ties_crc32"))


def test_sweep_stores_the_columns_of_every_point():
    network = {"graph": EDGE_FRAME, "nodes": PEOPLE, "group_by": "party", "direction": "mutual"}
    abm.sweep(QUICK | {"network": network}, {"network.group_by": ["party", "rank"]}, out="out", figures=False)
    assert list(pd.read_parquet("out/nodes.parquet")) == ["id", "rank", "party"]
