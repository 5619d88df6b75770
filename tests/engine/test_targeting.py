import numpy as np
import pandas as pd
import pytest
from support.scenarios import load_small_scenario, select_rows, start_simulation, write_gml

import abm

POLL = {"kind": "norm_correction", "at": [45], "coverage": 0.3}
TARGETS = ("random", "hubs", "bridges", "extreme", "undecided")


def compute_scores(simulation):
    listens, group = simulation.network.listens.toarray(), simulation.network.get_group_indices()
    certainty = abs(simulation.get_values("credence") - 0.5)
    across = listens * (group[:, None] != group)
    across = across.sum(axis=0) + across.sum(axis=1)
    return {"hubs": listens.sum(axis=0), "bridges": across, "extreme": certainty, "undecided": -certainty}


@pytest.mark.parametrize("target", TARGETS[1:])
def test_a_target_gets_the_random_budget_and_the_highest_scores_just_before_delivery(target):
    arms = {name: [POLL | {"target": name, "groups": ["sceptics"], "at": [45, 60]}] for name in ("random", target)}
    scenario = load_small_scenario(arms=arms, **{"agents.rewire_rate": 0.05})
    simulation = start_simulation(scenario, target)
    simulation.take_steps(44)
    score = compute_scores(simulation)[target][60:]
    simulation.take_steps(30)
    reached = simulation.schedule.reached[0]
    assert reached.sum() == reached[60:].sum() == start_simulation(scenario, "random").schedule.reached[0].sum() > 0
    assert score[reached[60:]].min() >= score[~reached[60:]].max()


def test_on_a_directed_network_a_hub_is_one_whom_many_hear():
    edges = [(leaf, 0) for leaf in range(1, 30)] + [(29, leaf) for leaf in range(1, 29)]
    network = {"path": write_gml(dict.fromkeys(range(30), "a"), edges), "direction": "listens_to"}
    scenario = {"network": network, "replicates": 1, "arms": {"hubs": [POLL | {"target": "hubs"}]}}
    reached = select_rows(abm.run(scenario).agents, arm="hubs")["reached"]
    assert (reached[0], reached[29]) == (True, False)


def test_listed_ids_are_reached_in_order_as_far_as_the_budget_goes():
    ids = [f"u{number}" for number in range(40)]
    network = {"path": write_gml(dict.fromkeys([f'"{each}"' for each in ids], "a"), [], directed=False)}
    arms = {"two": [POLL | {"ids": ["u7", "u3"], "coverage": 1}], "some": [POLL | {"ids": ids[::-1]}], "any": [POLL]}
    agents = abm.run({"network": network, "replicates": 1, "arms": arms}).agents
    two, some, anyone = (select_rows(agents, arm=arm, reached=True)["id"].tolist() for arm in arms)
    assert (two, some) == (["u3", "u7"], ids[-len(anyone) :])


def test_an_unknown_id_is_named():
    with pytest.raises(abm.InputError, match=r"arms.poll.0.ids: no agent has the id 120, x\."):
        abm.run(load_small_scenario(arms={"poll": [POLL | {"ids": [119, 120, "x"]}]}))


def test_a_target_with_full_coverage_gets_a_warning():
    with pytest.warns(abm.ScenarioWarning, match="target cannot have any effect"):
        load_small_scenario(arms={"poll": [POLL | {"target": "hubs", "coverage": 1}]})


@pytest.mark.parametrize("target", ["random", "undecided"])
def test_reach_compares_the_same_agents_in_the_arm_and_in_control(target):
    arms = {
        "early": [POLL | {"at": [10], "coverage": 0.6}],
        "poll": [POLL | {"target": target}],
        "all_": [POLL | {"coverage": 1}],
    }
    scenario = load_small_scenario(arms=arms, window=[40, 50], **{"record.snapshots": list(range(45, 51))})
    results = abm.run(scenario, jobs=1)
    assert set(results.reach["arm"]) == {"early", "poll"}
    agents, reach = select_rows(results.agents, arm="poll"), select_rows(results.reach, arm="poll", replicate=0)
    for reached in (True, False):
        ids = select_rows(agents, reached=reached, group="sceptics")["id"]
        row = select_rows(reach, group="sceptics", reached=reached, measure="public_support").iloc[0]
        seen = results.snapshots[results.snapshots["id"].isin(ids)].groupby("arm", observed=True)["report"].mean()
        assert row[["agents", "control", "treated"]].tolist() == pytest.approx(
            [len(ids), seen["control"], seen["poll"]]
        )
    pd.testing.assert_frame_equal(abm.run(scenario, jobs=12).reach, results.reach, check_exact=True)


def test_snapshots_are_every_agent_on_request_and_a_sample_by_default():
    large = {"network.size": 6000, "replicates": 1, "steps": 60}
    chosen = abm.run(load_small_scenario("baseline", **large, **{"record.snapshots": [0, 60]}))
    last = select_rows(chosen.snapshots, step=60)
    pd.testing.assert_frame_equal(last, chosen.agents[last.columns])
    default = abm.run(load_small_scenario("baseline", **large))
    assert default.snapshots.groupby("step").size().to_dict() == dict.fromkeys(range(0, 61, 2), 5000)
    sample = select_rows(default.snapshots, step=60)
    np.testing.assert_array_equal(sample["credence"], last["credence"][sample["id"]])
    pd.testing.assert_frame_equal(default.timeseries, chosen.timeseries, check_exact=True)


@pytest.mark.parametrize("target", ["hubs", "bridges"])
def test_targets_rank_by_the_weight_of_ties_in_either_direction(target):
    rng = np.random.default_rng(3)
    edges = [(*rng.integers(60, size=2), rng.lognormal(0, 2)) for _ in range(300)]
    path = write_gml({node: "ab"[node // 30] for node in range(60)}, edges)
    network = {"path": path, "direction": "listens_to", "group_by": "side"}
    arms = {"aimed": [POLL | {"target": target}]}
    simulation = start_simulation(
        load_small_scenario("baseline", network=network, groups={"a": {}, "b": {}}, arms=arms), "aimed"
    )
    simulation.take_steps(45)
    score, reached = compute_scores(simulation)[target], simulation.schedule.reached[0]
    assert score[reached].min() > score[~reached].max()


def test_equal_scores_are_settled_by_lot_and_the_committed_are_passed_over():
    arms = {"any": [POLL], "hubs": [POLL | {"target": "hubs"}]}
    scenario = load_small_scenario(
        arms=arms, network={"kind": "complete", "size": 400}, **{"groups.believers.committed": 0.2}
    )
    for arm in arms:
        agents = select_rows(abm.run(scenario).agents, arm=arm, reached=True)
        assert not agents["committed"].any()
        assert (agents["group"] == "sceptics").mean() == pytest.approx(200 / 360, abs=0.15)


@pytest.mark.parametrize("second_step", [30, 45, 50])
@pytest.mark.parametrize("target", TARGETS)
def test_an_exclusive_intervention_spends_its_budget_on_other_agents(target, second_step):
    first, second = POLL | {"target": target}, POLL | {"target": target, "at": [second_step]}
    exclusive = [first | {"exclusive": True}, second] if second_step < 45 else [first, second | {"exclusive": True}]
    scenario = load_small_scenario(arms={"shared": [first, second], "exclusive": exclusive})
    agents = abm.run(scenario).agents
    budget = start_simulation(scenario, "shared").schedule.reached.sum()
    assert (
        select_rows(agents, arm="exclusive")["reached"].sum()
        == budget
        > select_rows(agents, arm="shared")["reached"].sum()
    )


def test_an_exclusive_intervention_skips_the_agents_that_an_action_reached():
    @abm.extend.intervention
    def reach_first_agents(agents, dose):
        agents.reached = np.arange(len(agents)) < 30

    arm = [{"kind": "custom", "action": "reach_first_agents", "at": [45]}, POLL | {"coverage": 1, "exclusive": True}]
    simulation = start_simulation(load_small_scenario(arms={"both": arm}), "both")
    simulation.take_steps(45)
    assert simulation.schedule.reached[1].tolist() == [False] * 30 + [True] * 90
