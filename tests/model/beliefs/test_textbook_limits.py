"""Without media, forgetting or social utilities, each belief model is the textbook one."""

import networkx as nx
import numpy as np
import pytest
from support.scenarios import select_rows, start_simulation

import abm

TEXTBOOK = {"media_share": 0, "forgetting": 0, "identity_utility": 0, "conformity_utility": 0}
KARATE = {
    "network": {"graph": nx.karate_club_graph(), "group_by": "club", "weight": False},
    "groups": {"Officer": {"prior": 0.8}, "Mr. Hi": {"prior": 0.2}},
}


def load_textbook_scenario(belief, society, **traits):
    return abm.load_scenario({"rules": {"belief": belief}, "agents": TEXTBOOK | traits, "replicates": 1} | society)


def test_degroot_converges_to_the_degree_weighted_mean():
    agents = abm.run(load_textbook_scenario("degroot", KARATE, peer_trust=1)).agents
    np.testing.assert_allclose(agents["credence"], 0.488462, atol=1e-5)


def test_under_degroot_a_society_that_agrees_stays_where_it_is():
    series = abm.run(load_textbook_scenario("degroot", {"steps": 500}, prior=0.73)).timeseries
    assert select_rows(series, group="all")["mean_credence"].nunique() == 1


def test_friedkin_johnsen_converges_to_its_fixed_point():
    agents = abm.run(load_textbook_scenario("friedkin_johnsen", KARATE)).agents.set_index("id")
    assert agents["credence"][[0, 33]].tolist() == pytest.approx([0.238191, 0.733833], abs=2e-6)


def test_hegselmann_krause_forms_two_clusters():
    graph = nx.complete_graph(100)
    nx.set_node_attributes(graph, dict(enumerate(np.linspace(0.1, 0.9, 100).tolist())), "opinion")
    traits = {
        "prior": {"column": "opinion", "scale": [0, 1], "onto": [0, 1]},
        "confidence_bound": 0.16,
        "peer_trust": 1,
    }
    agents = abm.run(load_textbook_scenario("hegselmann_krause", {"network": {"graph": graph}}, **traits)).agents
    np.testing.assert_allclose(np.sort(agents["credence"]), np.repeat([0.345105, 0.654895], 50), atol=2e-6)


@pytest.mark.parametrize(("bound", "expected", "sd"), [(0.1, 4.00, 0.46), (0.2, 1.96, 0.07), (0.3, 1.04, 0.19)])
def test_deffuant_forms_the_expected_number_of_clusters(bound, expected, sd):
    replicates, prior = 15, {"dist": "uniform", "low": 0, "high": 1}
    society = {"network": {"kind": "complete", "size": 1000}, "steps": 500, "replicates": replicates}
    scenario = load_textbook_scenario("deffuant", society, prior=prior, confidence_bound=bound)
    counts = []
    for replicate in range(replicates):
        simulation = start_simulation(scenario, replicate=replicate)
        simulation.take_steps(scenario.steps)
        gaps = np.diff(np.sort(simulation.get_values("credence"))) > 0.01
        sizes = np.bincount(np.cumsum([0, *gaps]))
        counts.append(sizes.sum() ** 2 / (sizes**2).sum())
    # The expected values are means of 50 runs. The median ignores the rare run with a further cluster.
    assert np.median(counts) == pytest.approx(expected, abs=3 * sd * np.sqrt(1 / replicates + 1 / 50))


def test_in_the_voter_model_a_side_wins_with_its_share_of_the_degrees():
    replicates = 400
    scenario = load_textbook_scenario("voter", KARATE | {"steps": 600, "replicates": replicates})
    support = select_rows(abm.run(scenario).timeseries, group="all", step=600)["private_support"]
    assert support.isin([0, 1]).all()
    assert support.mean() == pytest.approx(75 / 156, abs=3 * 0.5 / np.sqrt(replicates))


@pytest.mark.parametrize(
    ("bias", "steps", "expected", "tolerance"),
    [(0.5, 40, 0.5, 1e-3), (0.8, 200, 0.959491, 1e-5), (1.2, 200, 0.999, 1e-6)],
)
def test_biased_assimilation_polarizes_two_islands_if_the_bias_is_strong(bias, steps, expected, tolerance):
    graph = nx.circular_ladder_graph(5)  # each agent has two ties inside its ring, and one across
    nx.set_node_attributes(graph, {node: "ab"[node // 5] for node in graph}, "side")
    society = {"network": {"graph": graph, "group_by": "side"}, "groups": {"a": {"prior": 0.7}, "b": {"prior": 0.3}}}
    scenario = load_textbook_scenario(
        "biased_assimilation", society | {"steps": steps}, assimilation_bias=bias, peer_trust=1
    )
    credence = abm.run(scenario).agents["credence"]
    np.testing.assert_allclose(credence, np.repeat([expected, 1 - expected], 5), atol=tolerance)


def test_with_no_information_only_the_bounded_push_leaves_polarization_at_the_priors_level():
    def compute_rise(rule):
        scenario = {"world": {"evidence": 1e-12}, "agents": {"false_share": 0}, "rules": {"myside": rule}}
        series = select_rows(abm.run(scenario | {"replicates": 1}).timeseries, group="all")["polarization"]
        return series.iloc[-1] - series.iloc[0]

    assert abs(compute_rise("bounded")) < 1e-5
    assert compute_rise("symmetric") > 0.03
