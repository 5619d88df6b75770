import copy
import gc
import weakref

import mesa
import numpy as np
import pandas as pd
import pytest
from support.claim_scenarios import CLAIMS_AND_FEED
from support.scenarios import load_small_scenario, select_rows, write_gml

import abm
from abm.measures import MEASURES, get_measures


@pytest.mark.parametrize(("arm", "replicate"), [("control", 0), ("second_order", 2)])
def test_the_model_gives_the_same_numbers_as_a_study(arm, replicate):
    scenario = load_small_scenario(**{"record.agent_replicates": 3})
    results, model = abm.run(scenario), abm.PolarizationModel(scenario, arm, replicate)
    assert isinstance(model, mesa.Model)
    model.run_model()
    series = select_rows(results.timeseries, arm=arm, replicate=replicate)
    collected = model.datacollector.get_model_vars_dataframe()
    pd.testing.assert_frame_equal(collected, select_rows(series, group="all")[list(MEASURES)], check_exact=True)
    assert model.measures("sceptics")["brier"] == select_rows(series, group="sceptics")["brier"].iloc[-1]
    agents = select_rows(results.agents, arm=arm, replicate=replicate)
    for column in ("id", "group", "credence", "report", "perceived_support"):
        assert model.agents.get(column) == agents[column].tolist()


def test_a_credence_set_between_steps_takes_effect():
    model = abm.PolarizationModel(load_small_scenario("baseline", **{"agents.media_share": 0, "agents.forgetting": 0}))
    model.step()
    model.agents.set("credence", 0.02)
    model.agents[0].credence = 1
    assert model.agents[0].credence == pytest.approx(0.999)
    model.step()
    assert model.agents.get("report") == [True] + [False] * 119
    assert model.mean_credence == pytest.approx((0.999 + 119 * 0.02) / 120, abs=1e-6)
    with pytest.raises(abm.InputError, match="credence = nan"):
        model.agents[0].credence = np.nan


def test_neighbours_are_those_heard_under_the_files_own_ids():
    path = write_gml({30: "b", 10: "a", 20: "b"}, [(30, 10, 2), (30, 20, 1), (10, 20, 1)])
    network = {"path": path, "direction": "listens_to", "group_by": "side"}
    model = abm.PolarizationModel({"network": network, "groups": {"a": {}, "b": {}}})
    assert [(agent.id, agent.group) for agent in model.agents] == [(30, "b"), (10, "a"), (20, "b")]
    assert [[other.id for other in agent.neighbours] for agent in model.agents] == [[10, 20], [20], []]
    assert all(set(agent.cell.neighborhood.agents) == set(agent.neighbours) for agent in model.agents)
    assert model.grid.G[30][10]["weight"] == 2


def test_a_users_own_collector_keeps_each_steps_values():
    model = abm.PolarizationModel(load_small_scenario())
    model.datacollector = mesa.DataCollector({"polarization": "polarization"}, {"credence": "credence"})
    for _ in range(3):
        model.step()
    variances = model.datacollector.get_agent_vars_dataframe().groupby("Step")["credence"].var(ddof=0)
    np.testing.assert_allclose(4 * variances, model.datacollector.model_vars["polarization"], atol=1e-6)


@pytest.mark.parametrize("processes", [1, 2])
def test_batch_run(processes):
    parameters = {
        "scenario": load_small_scenario(),
        "arm": ["control", "nudge"],
        "replicate": range(2),
        "world.evidence": [0.2],
    }
    rows = mesa.batch_run(abm.PolarizationModel, parameters, number_processes=processes, display_progress=False)
    series = abm.run(load_small_scenario(**{"world.evidence": 0.2})).timeseries
    assert len(rows) == 4
    for row in rows:
        expected = select_rows(series, arm=row["arm"], replicate=row["replicate"], step=row["Step"], group="all")
        assert row["polarization"] == expected["polarization"].item()


def test_rng_replaces_the_seed():
    assert (
        abm.PolarizationModel(load_small_scenario(), rng=5).brier
        == abm.PolarizationModel(load_small_scenario(seed=5)).brier
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arm": "nuge"}, "Did you mean 'nudge'"),
        ({"replicate": -1}, "0 or more"),
        ({"rng": -1}, "rng = -1"),
        ({"rng": 0.5}, "rng = 0.5"),
        ({"rng": 1, "seed": 2}, "either rng or seed"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(abm.InputError, match=message):
        abm.PolarizationModel(load_small_scenario(), **arguments)


def test_a_finished_model_is_freed():
    model = weakref.ref(abm.PolarizationModel(load_small_scenario()))
    gc.collect()
    assert model() is None


def test_a_poll_counts_credences_set_just_before_it():
    model = abm.PolarizationModel(
        load_small_scenario(arms={"poll": {"kind": "custom", "at": 1, "norm_weight": 1}}), "poll"
    )
    for agent in model.agents:
        agent.credence = 0.5 if agent.group == "believers" else 0.01
    model.step()
    assert [model.measures(group)["perceived_support"] for group in ("believers", "sceptics")] == [0.5, 0]


def test_the_model_is_a_study_with_every_further_behaviour_and_extension_too():
    @abm.extend.intervention
    def reduce_myside(agents, dose):
        agents.myside *= 1 - dose * agents.rng.random(len(agents))
        agents.credence += dose * (0.5 - agents.credence) / 10

    @abm.extend.measure
    def steps(agents):  # which is also the name of an attribute of Mesa's
        return agents.degree.max()

    arm = [{"kind": "contact", "action": "reduce_myside", "at": [5, 9], "coverage": 0.5, "target": "extreme"}]
    conduct = {"agents.rewire_rate": 0.1, "agents.silence_utility": 2.2, "groups.sceptics.committed": 0.1}
    record = {"measures": ["steps", "modularity"], "null": True}
    scenario = load_small_scenario(arms={"mixed": arm}, record=record, **conduct)
    results, model = abm.run(scenario), abm.PolarizationModel(scenario, "mixed")
    model.run_model()
    series = select_rows(results.timeseries, arm="mixed", replicate=0, group="all").drop(columns="step")
    pd.testing.assert_frame_equal(model.datacollector.get_model_vars_dataframe(), series, check_exact=True)
    agents = select_rows(results.agents, arm="mixed")
    for column in ("credence", "report", "silent", "committed"):
        assert model.agents.get(column) == agents[column].tolist()
        assert agents[column].nunique() > 1


def test_what_the_engine_would_ignore_does_not_seem_to_change():
    model = abm.PolarizationModel(
        load_small_scenario(**{"groups.sceptics.committed": 1, "groups.sceptics.myside": 0.25})
    )
    zealot = model.agents[119]
    zealot.credence = 0.9
    assert (zealot.credence, zealot.myside) == pytest.approx((0.001, 0.25), rel=1e-5)
    with pytest.raises(AttributeError, match="only credence can"):
        zealot.myside = 0


def test_a_moment_shows_a_credence_set_before_it():
    model = abm.PolarizationModel(load_small_scenario())
    model.agents[3].credence = 0.25
    assert model.moment().credence[3] == pytest.approx(0.25)


def test_a_copy_goes_on_as_the_model_does():
    model = abm.PolarizationModel(load_small_scenario(**{"agents.rewire_rate": 0.1}))
    model.agents[0].credence = 0.01
    twin = copy.deepcopy(model)
    for each in (model, twin):
        each.run_model()
    assert twin.agents.get("credence") == model.agents.get("credence")


def run_batch(parameters=None, **options):
    parameters = {"scenario": load_small_scenario(), **(parameters or {})}
    return mesa.batch_run(abm.PolarizationModel, parameters, max_steps=2, display_progress=False, **options)


def test_batch_run_with_rng_none_gives_independent_runs_that_their_seeds_reproduce():
    rows = run_batch(rng=[None] * 3)
    assert len({row["brier"] for row in rows}) == 3
    repeated_rows = run_batch(rng=[row["seed"] for row in rows])
    assert [row["brier"] for row in repeated_rows] == [row["brier"] for row in rows]


def test_rng_none_keeps_an_explicit_seed():
    assert run_batch({"seed": [5]})[0]["brier"] == run_batch(rng=5)[0]["brier"]


@pytest.mark.parametrize(
    "make_rng",
    [np.random.default_rng, np.random.PCG64, np.random.SeedSequence, np.uint64, lambda n: [n, 1], lambda n: n << 100],
)
def test_rng_accepts_every_type_that_mesa_documents(make_rng):
    first, repeated, other = (
        abm.PolarizationModel(load_small_scenario(), rng=make_rng(seed)).brier for seed in (5, 5, 6)
    )
    assert first == repeated != other


def test_models_that_share_a_generator_differ():
    generator = np.random.default_rng(0)
    assert len({abm.PolarizationModel(load_small_scenario(), rng=generator).brier for _ in range(2)}) == 2


def test_cached_neighborhoods_follow_rewiring():
    model = abm.PolarizationModel(load_small_scenario(**{"agents.rewire_rate": 0.5}))
    initial_ties = set(model.grid.G.edges)
    for _ in range(3):
        assert all(set(agent.cell.neighborhood.agents) == set(agent.neighbours) for agent in model.agents)
        model.step()
    assert set(model.grid.G.edges) != initial_ties


def test_each_claim_has_the_same_measures_and_agents_as_a_study():
    scenario = abm.load_scenario(CLAIMS_AND_FEED, {"record.measures": ["extremity"]})
    results, model = abm.run(scenario, jobs=1), abm.PolarizationModel(scenario, "labels")
    model.run_model()
    collected, names = model.datacollector.get_model_vars_dataframe(), list(get_measures(scenario))
    assert {"false_exposure", "cross_group_exposure", "issue_alignment", "extremity"} < set(names)
    for claim in scenario.claim_names:
        series = select_rows(results.timeseries, arm="labels", replicate=0, claim=claim)
        expected = select_rows(series, group="all")[names].to_numpy()
        np.testing.assert_array_equal(collected[[f"{claim}.{name}" for name in names]], expected)
        assert model.measures("right", claim)["brier"] == select_rows(series, group="right")["brier"].iloc[-1]
        agents = select_rows(results.agents, arm="labels", replicate=0, claim=claim)
        for column in ("credence", "report", "perceived_support", "false_post"):
            assert [getattr(agent.select_claim(claim), column) for agent in model.agents] == agents[column].tolist()
        assert model.moment(claim).credence.tolist() == agents["credence"].tolist()
    assert model.false_exposure == collected["warming.false_exposure"].iloc[-1]
    assert model.agents[0].select_claim("hoax").myside == pytest.approx(0.2)
    with pytest.raises(abm.InputError, match=r"claim = 'hoaks' is unknown.*hoax"):
        model.measures(claim="hoaks")


def test_a_credence_set_for_one_claim_leaves_unlinked_claims_unchanged():
    edited, unedited = abm.PolarizationModel(CLAIMS_AND_FEED), abm.PolarizationModel(CLAIMS_AND_FEED)
    for agent in edited.agents:
        agent.select_claim("hoax").credence = 0.99
    edited.step()
    unedited.step()
    assert edited.measures(claim="hoax")["private_support"] == 1 > unedited.measures(claim="hoax")["private_support"]
    assert edited.agents.get("credence") == unedited.agents.get("credence")


def test_a_post_names_its_origin_by_id():
    path = write_gml({30: "b", 10: "a"}, [(10, 30)])
    groups = {"a": {"media_share": 0, "prior": 0.9}, "b": {"committed": 1, "favours": True}}
    table = {"network": {"path": path, "direction": "listens_to", "group_by": "side"}, "groups": groups}
    model = abm.PolarizationModel(table | {"feed": {}})
    reader = model.agents[1]
    assert (reader.post, reader.post_origin) == (0, None)
    model.run_model()
    assert (reader.post > 0, reader.false_post, reader.post_origin, reader.post_depth) == (True, False, 30, 1)
    assert reader.post_step == reader.post_created + 1
    with pytest.raises(AttributeError, match=r"record\.cascades"):
        _ = abm.PolarizationModel(table).agents[0].post_depth


def test_neighbours_hear_a_credence_set_under_a_classical_model():
    traits = {"peer_trust": 1, **dict.fromkeys(("media_share", "forgetting", "conformity_utility"), 0)}
    model = abm.PolarizationModel({"network": {"size": 50}, "rules": {"belief": "degroot"}, "agents": traits})
    model.agents.set("credence", 0.9)
    model.step()
    assert model.mean_credence == pytest.approx(0.9, abs=1e-5)
