"""Users' processes, and users' interventions under several claims."""

import numpy as np
import pytest
from support.scenarios import select_rows, start_simulation

import abm
from abm import extend

FROZEN = {
    "steps": 6,
    "replicates": 1,
    "network": {"size": 40},
    "agents": {"media_share": 0, "forgetting": 0, "prior": 0.3},
    "groups": {"a": {"share": 0.5, "favours": True}, "b": {"share": 0.5}},
}
CLAIMS = FROZEN | {"claims": {"x": {}, "y": {"truth": False}}}


@extend.process
def raise_credence(agents, increment=0.1):
    agents.credence += increment


def test_a_process_acts_in_every_arm_on_its_groups_from_start_to_end():
    process = {"action": "raise_credence", "start": 2, "end": 4, "groups": "a"}
    arms = {"poll": {"kind": "norm_correction", "at": 3}}
    series = abm.run(FROZEN | {"processes": [process], "arms": arms, "parameters": {"increment": 0.2}}).timeseries
    for arm in ("control", "poll"):
        a, b = (select_rows(series, arm=arm, group=group)["mean_credence"] for group in "ab")
        np.testing.assert_allclose([a, b], [[0.3, 0.3, 0.5, 0.7, 0.9, 0.9, 0.9], [0.3] * 7], atol=1e-5)


def test_a_process_skips_committed_agents_and_other_claims():
    changes = {"processes": {"action": "raise_credence", "claims": "y", "start": 0}, "groups.a.committed": 0.5}
    changes["agents.false_alarm"] = 1  # so that their posts move nobody
    simulation = start_simulation(abm.load_scenario(CLAIMS, changes))
    simulation.take_steps(3)
    for claim, expected in enumerate([0.3, 0.6]):
        credence = np.where(simulation.context.committed, 0.999, expected)
        np.testing.assert_allclose(simulation.get_values("credence", claim=claim), credence, atol=1e-5)


def test_a_processs_draws_are_shared_by_arms_and_differ_between_claims():
    @extend.process
    def redraw_credence(agents):
        agents.credence = agents.rng.random(len(agents))

    arms = {"poll": {"kind": "norm_correction", "at": 3}}
    agents = abm.run(CLAIMS | {"processes": {"action": "redraw_credence"}, "arms": arms}).agents
    x, y, paired = (
        select_rows(agents, arm=arm, claim=claim)["credence"]
        for arm, claim in [("control", "x"), ("control", "y"), ("poll", "x")]
    )
    assert (x == paired).all()
    assert (x != y).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda agents: agents.credence * 2, "process '<lambda>' returned a value"),
        (lambda agents: agents.credence.fill(2), "process '<lambda>' set credence to 2"),
        (lambda agents: agents.post.fill(0), r"test_actions.py, line \d+: .*read-only"),
        (lambda agents: agents.outgroup_trust.fill(0), "set outgroup_trust, which the scenario does not use"),
        (lambda agents: agents.credence.fill(np.random.default_rng().random()), "gave two results"),
    ],
)
def test_an_error_in_a_process_is_named(function, message):
    extend.process(function)
    with pytest.raises(abm.InputError, match=message):
        abm.run(FROZEN | {"processes": {"action": "<lambda>"}})


def test_an_action_sees_each_claim_and_sets_a_trait_for_that_claim_and_arm_only():
    seen = set()

    @extend.intervention
    def set_bias(agents, dose):
        seen.add((agents.claim, agents.truth))
        if agents.claim == "y":
            agents.myside, agents.credence = 0.9, 0.6

    simulation = start_simulation(
        abm.load_scenario(CLAIMS, {"arms.a": {"kind": "custom", "action": "set_bias", "at": 1}})
    )
    drawn, treated = simulation.get_values("myside"), simulation.fork_arm("a")
    treated.take_steps(2)
    assert seen == {("x", True), ("y", False)}
    for claim, (myside, credence) in enumerate([(drawn, 0.3), (0.9, 0.6)]):
        np.testing.assert_allclose(treated.get_values("myside", claim=claim), myside, atol=1e-6)
        np.testing.assert_allclose(treated.get_values("credence", claim=claim), credence, atol=1e-6)
        np.testing.assert_array_equal(simulation.get_values("myside", claim=claim), drawn)


def test_an_action_can_aim_a_mute_at_the_authors_of_fabrications():
    @extend.intervention
    def reach_spreaders(agents, dose):
        agents.reached = agents.false_post

    bots = {"groups.a.committed": 0.5, "groups.a.committed_posts": "fabricated", "agents.discernment": 1}
    arm = {"arms.a": {"kind": "deplatforming", "action": "reach_spreaders", "at": 2}}
    simulation = start_simulation(abm.load_scenario(FROZEN, bots | arm), "a")
    counts = []
    for _ in range(4):
        simulation.take_steps(1)
        counts.append(simulation.get_values("false_post").sum())
    assert counts == [10, 0, 10, 0]  # a muted bot has no post, so the function skips it in the next step
