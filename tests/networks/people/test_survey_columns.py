"""Columns by claim and by group, and respondents on a fixed network."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support.networks import QUICK, load_source, make_node_table_scenario
from support.tables import write_file

import abm

POLL = pd.DataFrame(
    {
        "party": ["a", "a", "b", "b", "c"],
        "warming": [1, 2, 3, 4, 5],
        "vaccines": [9, 8, 6, 7, 5],
        "trust": [2, 4, 6, 8, 0],
    }
)


def make_column(name, **settings):
    return {"column": name, "scale": [0, 10], "onto": [0, 1]} | settings


def make_claims():
    return {name: {"prior": make_column(name)} for name in ("warming", "vaccines")}


def make_scenario(poll=POLL, **settings):
    survey = {"path": write_file(poll.to_csv(index=False), "poll.csv"), "group_by": "party"}
    return QUICK | {"network": {"size": 100}, "survey": survey} | settings


def make_fixed_network(parties="ab" * 20):
    graph = nx.cycle_graph(len(parties))
    nx.set_node_attributes(graph, dict(enumerate(parties)), "party")
    return {"graph": graph, "group_by": "party"}


def get_respondents(network):
    """By the network's row."""
    rows, names = network.get_listed_agents()
    return POLL.iloc[names["survey_row"][np.argsort(rows)] - 1]


@pytest.mark.parametrize("network", [{"size": 100}, make_fixed_network()])
def test_one_respondent_supplies_every_claims_columns(network):
    scenario = make_scenario(network=network, claims=make_claims(), agents={"peer_trust": make_column("trust")})
    agents = abm.run(scenario).agents
    respondents = POLL.iloc[agents["survey_row"] - 1]
    expected = np.where(agents["claim"] == "warming", respondents["warming"], respondents["vaccines"])
    assert agents["prior"].tolist() == pytest.approx(expected / 10)
    assert agents["peer_trust"].tolist() == pytest.approx(respondents["trust"] / 10)
    assert agents["group"].tolist() == respondents["party"].tolist()


def test_a_groups_setting_overrides_the_claims_in_a_node_table():
    groups = {
        "a": {"claims": {"second": {"prior": make_column("answer", scale=[10, 0])}}},
        "b": {"claims": {"first": {"prior": 0.5}}},
    }
    claims = {"first": {"prior": make_column("answer", onto=[0, 0.5])}, "second": {}}
    settings = {"groups": groups, "claims": claims, "agents": {"prior": make_column("answer")}}
    agents = abm.run(make_node_table_scenario([1, 2, 3, 4], "baba", **settings)).agents
    priors = agents.pivot(index="claim", columns="id", values="prior").to_numpy()
    assert priors == pytest.approx(np.array([[0.5, 0.1, 0.5, 0.2], [0.1, 0.8, 0.3, 0.6]]))


def test_a_missing_answer_drops_the_respondent_from_every_claim():
    claims = make_claims() | {"vaccines": {"prior": make_column("vaccines", codes=9, missing="drop")}}
    network = load_source(make_scenario(claims=claims))(0)
    assert set(network.names["survey_row"]) == {2, 3, 4, 5}
    assert "claims.vaccines.prior: 1 of 5 answers in 'vaccines' missing, and dropped." in network.notes


def test_an_error_names_the_claims_key():
    groups = {"everyone": {"claims": {"warming": {"prior": make_column("absent")}}}}
    scenario = make_scenario(claims={"warming": {}}, groups=groups)
    del scenario["survey"]["group_by"]
    with pytest.raises(abm.InputError, match=re.escape("groups.everyone.claims.warming.prior.column")):
        load_source(scenario)


def test_groups_that_share_all_respondents_keep_their_own_columns():
    groups = {name: {"share": 0.5, "prior": make_column(name)} for name in ("warming", "vaccines")}
    scenario = make_scenario(groups=groups)
    del scenario["survey"]["group_by"]
    network = load_source(scenario)(0)
    respondents = get_respondents(network)
    expected = np.where(network.get_group_indices(), respondents["vaccines"], respondents["warming"])
    assert network.traits["prior"] == pytest.approx(expected / 10)


def test_a_fixed_network_keeps_its_ties_and_redraws_its_respondents():
    scenario = make_scenario(POLL.assign(weight=[3, 1, 1, 0, 1]), agents={"prior": make_column("warming")})
    scenario["survey"]["weight"] = "weight"
    source = load_source(scenario | {"network": make_fixed_network("ba" * 1000)})
    first, second = source(0), source(1)
    assert first.listens is second.listens
    assert first.names["id"].tolist() == list(range(2000))
    assert (first.names["survey_row"] != second.names["survey_row"]).any()
    assert np.bincount(first.names["survey_row"], minlength=6)[1:] == pytest.approx([750, 250, 1000, 0, 0], abs=40)
    assert first.notes == (
        "poll.csv: 5 respondents, 1 dropped.",
        "survey.group_by: respondents who match no group of the network are dropped: 'c' (1).",
    )


def test_a_bundled_graph_takes_respondents_by_match():
    network = {"kind": "networkx", "generator": "karate_club_graph", "group_by": "club"}
    groups = {"hi": {"match": ["Mr. Hi", "a"]}, "officer": {"match": ["Officer", "b", "c"]}}
    network = load_source(make_scenario(network=network, groups=groups, agents={"prior": make_column("warming")}))(0)
    assert (get_respondents(network)["party"] != "a").tolist() == network.get_group_indices().tolist()
    assert list(network.input_hashes) == ["poll.csv"]


def test_results_store_only_the_used_columns_and_can_be_rerun(tmp_path):
    network = make_fixed_network()
    nx.set_node_attributes(network["graph"], 7, "warming")
    survey = {"table": POLL, "group_by": "party"}
    scenario = QUICK | {"network": network, "survey": survey, "agents": {"prior": make_column("warming")}}
    results = abm.run(scenario, out=tmp_path / "results", figures=False)
    assert list(pd.read_parquet(tmp_path / "results/survey.parquet")) == ["party", "warming"]
    assert not any("warming" in name for name in pd.read_parquet(tmp_path / "results/network.parquet"))
    rerun = abm.run(tmp_path / "results/scenario.toml")
    assert rerun.timeseries.equals(results.timeseries)
    assert rerun.provenance["input_sha256"] == results.provenance["input_sha256"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": make_fixed_network("abd")}, "no respondent matches the network's group 'd'"),
        ({"network": {"graph": nx.path_graph(3)}}, "network.group_by is missing"),
        ({"network": make_fixed_network(), "agents": {}}, "survey is not used. Take a trait from it"),
    ],
)
def test_a_survey_that_does_not_fit_the_network_is_rejected(settings, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        load_source(make_scenario(agents={"prior": make_column("warming")}) | settings)
