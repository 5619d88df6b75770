import gc
import re
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from support.scenarios import ROOT, load_small_scenario

import abm
from abm import extend, measures
from abm.measures import laplacian, structure
from abm.measures.optional import OPTIONAL_MEASURES, compute_optional_measures, get_measure_steps, get_optional_measures
from abm.measures.snapshot import Snapshot
from abm.networks import build_network_source
from abm.networks.graph import build_from_arcs
from abm.scenario.schema.recording import BUILT_IN_MEASURES, NETWORK_MEASURES, RESERVED_COLUMNS

KARATE = nx.karate_club_graph()
CLUBS = [club == "Officer" for _, club in KARATE.nodes(data="club")]


def build_snapshot(pairs, credence, sizes=None, mutual=True, record=(), **given):
    credence, sizes = np.array(credence, dtype=float), sizes or [len(credence)]
    network = build_from_arcs(*np.array(pairs, dtype=np.int32).reshape(-1, 2).T, None, sizes, mutual)
    groups = {f"g{index}": {"share": 1 / len(sizes)} for index in range(len(sizes))}
    scenario = abm.load_scenario({"groups": groups, "record": {"measures": BUILT_IN_MEASURES, **dict(record)}})
    nobody = np.zeros(len(credence), dtype=bool)
    states = {"report": credence > 0.5, "silent": nobody, "committed": nobody}
    states |= {name: np.array(values, dtype=bool) for name, values in given.items()}
    states |= {"post": np.zeros(len(credence), np.float32), "false_post": np.zeros(len(credence), bool)}
    return Snapshot(scenario, 0, 0, network, credence, perceived_support=credence.astype(np.float32), **states)


def compute_values(snapshot, group=0):
    return dict(
        zip(get_optional_measures(snapshot.scenario), compute_optional_measures(snapshot)[:, group], strict=True)
    )


@pytest.mark.parametrize(
    ("graph", "sides", "expected"),
    [
        (nx.path_graph(4), [0, 0, 1, 1], (2.449490, -0.333333, 0.707107)),
        (nx.barbell_graph(5, 0), [0] * 5 + [1] * 5, (5.744563, -0.904762, 0.985212)),
        (nx.to_numpy_array(KARATE, weight=None), CLUBS, (7.450298, -0.717949, 0.913344)),
    ],
)
def test_known_values_of_the_network_measures(graph, sides, expected):
    opinions = 2 * np.array(sides) - 1
    found = (
        measures.generalized_euclidean(graph, opinions),
        measures.ei_index(graph, sides),
        measures.neighbour_correlation(graph, opinions),
    )
    assert found == pytest.approx(expected, abs=1e-6)
    in_a_run = compute_values(build_snapshot(list(nx.Graph(graph).edges), sides))
    for prefix in ("", "public_"):
        names = ("generalized_euclidean", "ei_index", "neighbour_correlation")
        assert [in_a_run[prefix + name] for name in names] == pytest.approx(expected, abs=1e-6)


def test_known_values_of_the_opinion_measures():
    answers = np.repeat(np.arange(1, 12), [2, 26, 14, 6, 2, 0, 2, 6, 14, 26, 2])
    assert measures.bimodality(answers) == pytest.approx((0.794689, 1), abs=1e-6)
    assert measures.bimodality([0] * 99 + [1]) == pytest.approx((0.98, 0.02), abs=0.005)
    for alpha in (0, 1, 1.6):
        assert measures.esteban_ray([0, 0, 1, 1], alpha) == pytest.approx(2 ** -(1 + alpha))
    assert measures.esteban_ray([0.21, 0.23, 0.22, 0.72]) == pytest.approx((0.75**2 * 0.25 + 0.25**2 * 0.75) * 0.5)
    assert measures.extremity([0, 0.5, 0.75, 1]) == 0.625


def test_opinion_measures_agree_with_scipy():
    rng = np.random.default_rng(1)
    one, other = rng.beta(2, 5, 37), rng.beta(0.5, 0.5, 90)
    kurtosis = stats.kurtosis(one, bias=False) + 3 * 36**2 / (35 * 34)
    assert measures.bimodality(one).coefficient == pytest.approx((stats.skew(one, bias=False) ** 2 + 1) / kurtosis)
    assert measures.group_distance(one, other) == pytest.approx(stats.wasserstein_distance(one, other))
    assert measures.group_distance(one, one + 0.1, [], one + 0.3) == pytest.approx(0.3)


@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("directed", [False, True])
def test_modularity_agrees_with_networkx(count, directed):
    rng, graph = np.random.default_rng(1), nx.gnm_random_graph(60, 200, seed=1, directed=directed)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, rng.random(200), strict=True)), "weight")
    sides = rng.integers(count, size=60)
    expected = nx.community.modularity(graph, [np.flatnonzero(sides == side) for side in range(count)])
    assert measures.modularity(graph, [f"side {side}" for side in sides]) == pytest.approx(expected)


@pytest.mark.parametrize("max_direct_cycles", [0, 10**9], ids=["iterated", "factorized"])
def test_the_sparse_solve_equals_the_pseudo_inverse(max_direct_cycles, monkeypatch):
    """On a directed, weighted network with several components and isolates."""
    monkeypatch.setattr(laplacian, "MAX_DIRECT_CYCLES", max_direct_cycles)
    rng = np.random.default_rng(1)
    weights = rng.lognormal(0, 2, (90, 90)) * (rng.random((90, 90)) < 0.05) * (1 - np.eye(90))
    weights[:40, 40:] = weights[40:, :40] = weights[85:] = weights[:, 85:] = 0
    both, opinions = (weights + weights.T) / 2, rng.uniform(-1, 1, 90)
    expected = np.sqrt(opinions @ np.linalg.pinv(np.diag(both.sum(axis=1)) - both, rcond=1e-12) @ opinions)
    assert measures.generalized_euclidean(weights, opinions) == pytest.approx(expected, rel=1e-7)


def test_correlation_is_with_those_heard_by_weight():
    hears = np.array([[0, 3, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
    expected = np.corrcoef([1, 2, 4], [2.5, 4, 9])[0, 1]
    assert measures.neighbour_correlation(hears, [1, 2, 4, 9]) == pytest.approx(expected)


def test_a_network_object_is_read_in_the_order_of_its_listed_agents():
    settings = {"kind": "networkx", "generator": "karate_club_graph", "weight": False}
    network = build_network_source(abm.load_scenario("baseline", {"network": settings}))(0)
    assert measures.ei_index(network, CLUBS) == pytest.approx(-0.717949, abs=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measures.ei_index(KARATE, np.linspace(0, 1, 34)), "must be labels"),
        (lambda: measures.modularity(KARATE, [0, 1]), "There are 2 opinions"),
        (lambda: measures.neighbour_correlation(-np.ones((2, 2)), [0, 1]), "not negative"),
        (lambda: measures.extremity([1, 7]), "holds 7, but must be from 0 to 1"),
        (lambda: measures.bimodality([1, np.nan]), "must be finite"),
        (lambda: load_small_scenario(**{"record.measures": ["modularty"]}), "Did you mean 'modularity'?"),
        (lambda: load_small_scenario(**{"record.measures": ["polarization"]}), "a column of every time series"),
        (lambda: load_small_scenario(**{"record.measures": ["modularity_null"]}), "null = true adds"),
        (lambda: load_small_scenario(**{"record.null": True}), "needs a network measure"),
        (lambda: load_small_scenario(**{"record.measure_steps": [999]}), "step 999 is after the last"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        call()


def test_unanimity_and_one_group():
    values = compute_values(build_snapshot(list(KARATE.edges), [0.7] * 34))
    undefined = {name for name, value in values.items() if np.isnan(value)}
    assert undefined == {"bimodality", "group_distance", "neighbour_correlation", "public_neighbour_correlation"}
    assert [values[name] for name in ("ei_index", "modularity", "generalized_euclidean", "esteban_ray")] == [
        -1,
        0,
        0,
        0,
    ]


def test_with_no_ties_or_nobody_to_measure():
    alone = compute_values(build_snapshot([], [0.1, 0.9, 0.4], record={"null": True}))
    assert np.isnan([alone[name] for name in NETWORK_MEASURES]).all()
    assert np.isnan(
        compute_optional_measures(build_snapshot([(0, 1)], [0.1, 0.9], record={"null": True}, committed=[1, 1]))
    ).all()


def test_the_committed_and_their_ties_are_left_out():
    credence = np.random.default_rng(1).random(34)
    with_bots = build_snapshot(
        [*KARATE.edges, (34, 0), (35, 3), (34, 35)],
        [*credence, 1, 1],
        [20, 14, 2],
        record={"null": True},
        committed=[0] * 34 + [1, 1],
    )
    values = compute_optional_measures(with_bots)
    plain = build_snapshot(list(KARATE.edges), credence, [20, 14], record={"null": True})
    np.testing.assert_allclose(values[:, :3], compute_optional_measures(plain))
    assert np.isnan(values[:, 3]).all()


def test_the_silent_are_midway_and_on_no_side():
    path = nx.path_graph(5)
    values = compute_values(build_snapshot(list(path.edges), [0.9] * 5, report=[1, 0, 0, 0, 0], silent=[0, 0, 0, 0, 1]))
    assert values["public_ei_index"] == pytest.approx(-1 / 3)
    assert values["public_neighbour_correlation"] == measures.neighbour_correlation(path, [1, -1, -1, -1, 0])


def test_the_null_is_drawn_once_for_a_network_and_keyed_by_replicate(monkeypatch):
    calls, shuffle = [], structure.shuffle_ties
    monkeypatch.setattr(structure, "shuffle_ties", lambda *given: calls.append(1) or shuffle(*given))
    snapshot = build_snapshot(list(KARATE.edges), CLUBS, record={"null": True, "null_draws": 30})
    values = compute_values(snapshot)
    assert values["modularity"] > 0.35 and abs(values["modularity_null"]) < 0.05
    assert (
        compute_values(replace(snapshot, step=5))["modularity_null"] == values["modularity_null"] and len(calls) == 30
    )
    assert (
        compute_values(replace(snapshot, network=replace(snapshot.network)))["modularity_null"]
        == values["modularity_null"]
    )
    assert compute_values(replace(snapshot, replicate=1))["modularity_null"] != values["modularity_null"]
    kept = weakref.ref(structure.get_measured_network(snapshot))
    del snapshot
    gc.collect()
    assert kept() is None


def test_threads_that_share_a_network_get_what_one_thread_does():
    snapshot = build_snapshot(list(KARATE.edges), CLUBS, record={"null": True})
    moments = [replace(snapshot, replicate=each % 3) for each in range(9)]
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(
            list(pool.map(compute_optional_measures, moments)), list(map(compute_optional_measures, moments))
        )


def test_columns_and_steps():
    record = {"measures": ["bimodality", "ei_index", "bimodality"], "null": True}
    scenario = load_small_scenario("baseline", record=record, window=[71, 73], steps=100)
    assert list(get_optional_measures(scenario)) == ["bimodality", "size_parity", "ei_index", "ei_index_null"]
    assert get_measure_steps(scenario) == [0, 10, 20, 30, 40, 50, 60, 70, 71, 72, 73, 80, 90, 100]
    assert get_measure_steps(load_small_scenario(record={"measures": "extremity", "measure_steps": [90, 2, 90]})) == [
        2,
        90,
    ]
    assert get_measure_steps(load_small_scenario()) == []


def test_the_names_in_the_settings_the_code_and_the_manual_agree():
    assert set(measures.MEASURES) <= set(RESERVED_COLUMNS)
    assert {name.removesuffix("_null") for name in OPTIONAL_MEASURES} == set(BUILT_IN_MEASURES)
    page = (ROOT / "docs" / "measures.md").read_text(encoding="utf-8")
    assert [name for name in BUILT_IN_MEASURES if f"`{name.removeprefix('public_')}`" not in page] == []


def test_a_measure_of_ones_own_sees_the_whole_and_each_group():
    seen = {}

    @extend.measure
    def own_measure(agents):
        seen[agents.name] = agents
        return agents.credence.max()

    pairs, record = [(0, 1), (1, 2), (2, 3)], {"measures": "own_measure"}
    snapshot = build_snapshot(pairs, [0.1, 0.2, 0.3, 0.4], [2, 2], record=record, committed=[0, 0, 0, 1])
    assert compute_optional_measures(snapshot).tolist() == [[0.3, 0.2, 0.3]]
    whole = seen["all"]
    assert (whole.group.tolist(), whole.id.tolist(), whole.degree.tolist()) == (
        ["g0", "g0", "g1"],
        [0, 1, 2],
        [1, 2, 2],
    )
    assert seen["g0"].ties.toarray().tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda agents: None, "returned None"),
        (lambda agents: "1", "returned '1'"),
        (lambda agents: np.inf, "returned inf"),
        (lambda agents: agents.credence, "an array of the shape (2,)"),
        (lambda agents: agents.credence.sort(), "read-only"),
    ],
)
def test_what_a_measure_does_is_checked(body, message):
    @extend.measure
    def own_measure(agents):
        return body(agents)

    with pytest.raises(abm.InputError, match=re.escape(message)):
        compute_optional_measures(build_snapshot([(0, 1)], [0.2, 0.1], record={"measures": "own_measure"}))


def test_a_run_records_chosen_measures_and_opens_without_the_plugin():
    @extend.measure
    def share_above(agents, level):
        return np.mean(agents.credence > level)

    record = {"measures": ["share_above", "modularity"], "null": True}
    abm.run(load_small_scenario(record=record, parameters={"level": 0.5}), out="out")
    extend.REGISTRY.clear()
    results = abm.load_results("out")
    rows = results.timeseries.dropna(subset="share_above")
    assert sorted(set(rows["step"])) == get_measure_steps(results.scenario)
    np.testing.assert_allclose(rows["share_above"], rows["private_support"], atol=1e-6)
    assert set(rows.query("step == 0").groupby("replicate")["modularity_null"].nunique()) == {1}
    assert {"share_above", "modularity_null"} <= set(results.effects.dropna(subset="effect")["measure"])
