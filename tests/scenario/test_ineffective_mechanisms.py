"""Warnings about the settings of belief models, claims and feeds."""

import pytest

import abm

SOCIETY = {"steps": 10, "replicates": 1, "network.size": 200}
DEGROOT, NO_MEDIA = {"rules.belief": "degroot"}, {"agents.media_share": 0}
MESSAGE = {"kind": "evidence_message", "at": 5}


def compute_effect(intervention, overrides):
    arm = {"arms.x": {"at": 2} | intervention}
    effects = abm.run(abm.load_scenario("baseline", SOCIETY | arm | overrides)).effects
    return effects.query("measure == 'mean_credence'")["effect"].abs().max()


@pytest.mark.parametrize(
    ("intervention", "ineffective", "effective", "message"),
    [
        ({"kind": "friction"}, DEGROOT, {}, " on beliefs: reshare_reduction acts only on posts"),
        ({"kind": "deplatforming"}, {"rules.belief": "voter"}, {}, " on beliefs: mute_share acts only on posts"),
        ({"kind": "fact_check"}, DEGROOT, DEGROOT | {"arms.x.0.label_delay": 0}, " on beliefs: .* label_delay"),
        (
            {"kind": "fact_check", "label_share": 0},
            {"arms.x.0.false_label_share": 0},
            {"arms.x.0.false_label_share": 0.5},
            ": label_share and",
        ),
        ({"kind": "feed_change", "ranking": "diverse"}, {"feed.candidates": 1}, {"feed": {}}, ": .* one candidate"),
        ({"kind": "feed_change", "ranking": "random"}, {"feed": {}}, {"feed.ranking": "diverse"}, ": .* already"),
        ({"kind": "norm_correction"}, {"agents.norm_learning_rate": 0}, {"agents.norm_learning_rate": 0.5}, ": "),
        ({"kind": "custom", "bias_reduction": 1}, DEGROOT, {"rules.belief": "biased_assimilation"}, ": .* not used"),
    ],
)
def test_an_arm_gets_a_warning_if_and_only_if_it_moves_no_credence(intervention, ineffective, effective, message):
    with pytest.warns(abm.ScenarioWarning, match=f"Arm 'x' cannot have any effect{message}"):
        assert compute_effect(intervention, ineffective) == 0
    assert compute_effect(intervention, effective) > 0


def test_a_rejected_message_still_displaces_other_items():
    assert compute_effect(MESSAGE, {"agents.false_alarm": 1}) > 0


def test_trust_acts_on_messages_without_other_media():
    scenario = abm.load_scenario("baseline", SOCIETY | NO_MEDIA | {"agents.science_trust": 0.5, "arms.x": MESSAGE})
    abm.sweep(scenario, {"agents.science_trust": [0.2, 0.8]})  # a warning is an error in these tests


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (DEGROOT | {"agents.myside": 0.3}, "agents.myside cannot have any effect: rules.belief = 'degroot'"),
        (DEGROOT | {"rules.myside": "bounded"}, "rules.myside cannot have any effect"),
        (DEGROOT | {"feed.ranking": "popular"}, "feed.ranking cannot have any effect on beliefs"),
        ({"feed": {"ranking": "popular", "candidates": 1}}, "feed.ranking cannot have any effect: feed.candidates"),
        ({"agents.confidence_bound": 0.1}, "agents.confidence_bound cannot have any effect"),
        ({"claims": {"x": {}}, "arms.a": MESSAGE | {"target_claim": "x"}}, "arms.a.0.target_claim cannot"),
        ({"claims": {"x": {"prior": 0.2}}, "agents.prior": 0.4}, "agents.prior cannot .* every claim sets its own"),
    ],
)
def test_a_setting_without_effect_gets_a_warning(overrides, message):
    with pytest.warns(abm.ScenarioWarning, match=message):
        abm.load_scenario({}, overrides)


def test_a_trait_that_a_process_may_read_gets_no_warning():
    abm.extend.process(lambda agents: None)
    assert abm.load_scenario({}, DEGROOT | {"agents.myside": 0.3, "processes": {"action": "<lambda>"}}).processes


def test_an_update_rule_needs_the_myside_model():
    with pytest.raises(abm.InputError, match=r"rules\.update replaces the myside update"):
        abm.load_scenario({"rules": {"belief": "degroot", "update": "mine"}})
