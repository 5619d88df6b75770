import numpy as np
import pytest
from support.scenarios import load_small_scenario, select_rows, start_simulation, write_gml

import abm
from abm.measures import MEASURES


def test_unbiased_readers_of_honest_media_are_calibrated():
    bayesians = {"prior": 0.5, "myside": 0, "forgetting": 0, "false_share": 0, "media_share": 1}
    scenario = {"steps": 8, "replicates": 1, "network": {"size": 100_000, "mean_degree": 0}, "agents": bayesians}
    worlds = [{"world.truth": True, "seed": 1}, {"world.truth": False, "seed": 2}]
    credence = np.concatenate([abm.run(abm.load_scenario(scenario, world)).agents["credence"] for world in worlds])
    truth = np.repeat([1, 0], 100_000)
    for tenth in range(10):
        inside = (credence * 10).astype(int) == tenth
        stated = credence[inside].mean()
        assert abs(truth[inside].mean() - stated) < 4 * np.sqrt(stated * (1 - stated) / inside.sum())


def compute_mirror_distance(rule):
    """How far, in standard errors, each final measure is from its mirror image."""
    swapped = {
        "world.truth": False,
        "groups.believers.favours": False,
        "groups.sceptics.favours": True,
        "groups.believers.prior.mean": 0.38,
        "groups.sceptics.prior.mean": 0.48,
        "seed": 2,
    }
    common = {"network.size": 500, "replicates": 100, "rules.myside": rule, "arms.nudge.0.kind": "second_order_nudge"}
    ours, theirs = (
        select_rows(abm.run(abm.load_scenario("conspiracy", common | change)).timeseries, step=70)
        for change in ({}, swapped)
    )
    for name in ("mean_credence", "private_support", "public_support", "perceived_support"):
        theirs[name] = 1 - theirs[name]
    ours, theirs = (table.groupby(["arm", "group"], observed=True)[list(MEASURES)] for table in (ours, theirs))
    return ((ours.mean() - theirs.mean()).abs() / np.hypot(ours.sem(), theirs.sem())).max().max()


def test_swapping_the_labels_mirrors_the_results_under_the_symmetric_rule_only():
    assert compute_mirror_distance("symmetric") < 4.5 < compute_mirror_distance("published")


@pytest.mark.parametrize("rule", ["symmetric", "published"])
@pytest.mark.parametrize("most", [0.999, 1 - 1e-16])
def test_10_000_steps_of_extreme_bias_stay_finite(rule, most):
    extreme = {"agents.myside": 0.99, "agents.forgetting": 0, "rules.myside": rule, "rules.max_credence": most}
    results = abm.run(load_small_scenario("baseline", steps=10_000, **extreme))
    assert np.isfinite(select_rows(results.timeseries, group="all")[list(MEASURES)]).all().all()
    assert results.agents["credence"].between(0.99 * (1 - most), most + 1e-7).all()


@pytest.mark.parametrize("reasoner", ["decision", "motivated"])
def test_utilities_that_cancel_the_prior_toss_a_fair_coin(reasoner):
    group = {"prior": 0.6, "favours": False, "identity_utility": 1, "reasoner": reasoner}
    simulation = start_simulation(abm.load_scenario({"network": {"size": 4000}, "groups": {"torn": group}}))
    assert simulation.get_values("report").mean() == pytest.approx(0.5, abs=0.03)


def test_a_cue_cannot_move_a_motivated_agent():
    motivated = {f"groups.{group}.reasoner": "motivated" for group in ("believers", "sceptics")}
    with pytest.warns(abm.ScenarioWarning, match="cue_weight"):
        effects = abm.run(
            load_small_scenario(arms={"cue": {"kind": "custom", "at": 1, "cue_weight": 1}}, **motivated)
        ).effects
    assert (effects["effect"] == 0).all()


@pytest.mark.parametrize(("direction", "hub", "leaves"), [("influences", 0.5, 1), ("listens_to", 0.25, 0.5)])
def test_direction_and_weight_decide_who_hears_whom(direction, hub, leaves):
    path = write_gml({0: "yes", 1: "yes", 2: "no", 3: "no"}, [(0, 1, 1), (0, 2, 2), (0, 3, 1)])
    network = {"path": path, "direction": direction, "group_by": "side"}
    groups = {"yes": {"prior": 0.99}, "no": {"prior": 0.01}}
    agents = abm.run({"steps": 1, "replicates": 1, "network": network, "groups": groups}).agents
    assert agents["perceived_support"].tolist() == [hub, leaves, leaves, leaves]


def test_a_fading_leaning_keeps_its_side_and_decides_the_report():
    traits = {"prior": 0.5, "forgetting": 0.9, "media_share": 0}
    simulation = start_simulation(abm.load_scenario({"network": {"size": 2, "mean_degree": 0}, "agents": traits}))
    simulation.take_steps(1)
    for reported, credence in [(True, 0.9), (False, 0.1)]:
        simulation.set_credence(0, credence)
        simulation.take_steps(500)
        simulation.state.signals[0, 0] = not reported
        simulation.take_steps(1)
        assert np.sign(simulation.get_values("log_odds")[0]) == np.sign(credence - 0.5)
        assert simulation.get_values("report")[0] == reported


def run_threshold_society(initial_norm, conformity):
    """Frozen credences on a complete graph. An agent reports H once the share who do passes its threshold."""
    frozen = {"media_share": 0, "conformity_utility": conformity, "initial_norm": initial_norm}
    agents = frozen | {"prior": {"dist": "beta", "mean": 0.53, "concentration": 6}}
    return abm.run({"network": {"kind": "complete", "size": 600}, "agents": agents, "replicates": 1, "steps": 60})


@pytest.mark.parametrize(("conformity", "fixed_points"), [(0.5, 1), (8, 2)])
def test_public_support_settles_at_the_threshold_models_fixed_point(conformity, fixed_points):
    ends = []
    for share in (0.1, 0.9):
        results = run_threshold_society(share, conformity)
        credence = results.agents["credence"].to_numpy()
        # b (1 + c q) > (1 - b) (1 + c (1 - q)), solved for q.
        thresholds = ((1 - credence) * (1 + conformity) - credence) / conformity
        for _ in range(60):
            share = (thresholds < share).mean()
        ends.append(select_rows(results.timeseries, group="all")["public_support"].iloc[-1])
        assert ends[-1] == pytest.approx(share, abs=0.01)  # an agent does not hear itself
    assert (ends[1] - ends[0] > 0.5) if fixed_points == 2 else (ends[1] - ends[0] < 0.02)


def test_with_no_reading_log_odds_return_to_the_anchor_geometrically():
    simulation = start_simulation(
        load_small_scenario("baseline", **{"agents.media_share": 0, "agents.forgetting": 0.2})
    )
    anchors = simulation.get_values("log_odds")
    simulation.set_credence(np.arange(120), 0.99)
    gaps = simulation.get_values("log_odds") - anchors
    for step in range(1, 20):
        simulation.take_steps(1)
        np.testing.assert_allclose(simulation.get_values("log_odds") - anchors, gaps * 0.8**step, atol=1e-5)


@pytest.mark.parametrize("truth", [True, False])
def test_an_unbiased_readers_log_odds_drift_at_the_evidence_rate(truth):
    reader = {"prior": 0.5, "myside": 0, "forgetting": 0, "media_share": 1, "false_share": 0, "false_alarm": 0}
    world = {"truth": truth, "evidence": 0.02}
    simulation = start_simulation(abm.load_scenario({"agents": reader, "world": world, "network": {"size": 40_000}}))
    for steps in (10, 20):
        simulation.take_steps(10)
        log_odds, drift = simulation.get_values("log_odds"), 0.02 * steps
        assert log_odds.mean() == pytest.approx(drift if truth else -drift, abs=4 * np.sqrt(2 * drift / 40_000))
        assert log_odds.var() == pytest.approx(2 * drift, rel=0.03)


def test_with_noise_1_silence_is_chosen_by_its_relative_utility():
    agent = {"prior": 0.7, "conformity_utility": 0, "choice_noise": 1, "silence_utility": 0.6, "media_share": 0}
    last = abm.run({"agents": agent, "network": {"size": 40_000}, "steps": 1, "replicates": 1}).timeseries.iloc[-1]
    assert [last["public_support"], last["silence"]] == pytest.approx([0.7 / 1.6, 0.6 / 1.6], abs=0.01)


def test_silence_spirals():
    """Those who fall silent drop out of the norm, which silences more of their side. No belief changes."""
    groups = {"many": {"share": 0.6, "prior": 0.9}, "few": {"share": 0.4, "prior": 0.1}}
    agents_by_trait = {"media_share": 0, "silence_utility": {"dist": "uniform", "low": 1.3, "high": 1.8}}
    scenario = {
        "network": {"mean_degree": 60, "homophily": 0.5},
        "groups": groups,
        "agents": agents_by_trait,
        "steps": 20,
    }
    mean = abm.run(scenario | {"replicates": 2}).timeseries.groupby(["group", "step"], observed=True).mean(True)
    few = mean.loc["few", "silence"]
    assert few[0] < few[1] < few[2] < few[3] < few[20]
    assert (few[20] > 0.95, mean.loc[("many", 20), "silence"]) == (True, 0)
    assert mean.loc[("all", 20), ["private_support", "perceived_support"]].tolist() == pytest.approx([0.6, 1], abs=0.02)


def test_a_change_of_utilities_reaches_a_motivated_agent_at_once():
    traits = {"prior": 0.5, "forgetting": 0, "media_share": 0, "conformity_utility": 0, "identity_utility": 2}
    campaign = {"start": 3, "end": 4, "identity_threat": 1}
    scenario = {"steps": 6, "replicates": 1, "network": {"size": 20}, "agents": traits, "campaigns": [campaign]}
    series = abm.run(scenario | {"groups": {"a": {"favours": True, "reasoner": "motivated"}}}).timeseries
    # Eq. 12 gives odds of 1 + identity_utility.
    np.testing.assert_allclose(
        select_rows(series, group="all")["mean_credence"], [3 / 4] * 3 + [5 / 6] * 2 + [3 / 4] * 2, atol=1e-5
    )
