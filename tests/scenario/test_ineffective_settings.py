import pytest

import abm

NUDGE = {"kind": "accuracy_nudge", "at": [1]}


def test_ineffective_measure_steps_get_a_warning():
    with pytest.warns(abm.ScenarioWarning, match="no step in the window, .* so no effect on extremity"):
        abm.load_scenario("conspiracy", {"record": {"measures": "extremity", "measure_steps": [0, 1]}})
    with pytest.warns(abm.ScenarioWarning, match="record.measures is empty"):
        abm.load_scenario("conspiracy", {"record.measure_steps": 100})


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"agents.prior": 0.9}, "agents.prior cannot have any effect"),
        ({"campaigns": {"start": 5}}, "campaigns.0 cannot"),
        ({"arms.a": NUDGE | {"cue": 0.5}}, "arms.a.0.cue cannot have any effect: cue_weight is 0"),
        ({"arms.a": NUDGE | {"poll": "reports"}}, "arms.a.0.poll cannot have any effect: norm_weight is 0"),
        ({"arms.a": NUDGE | {"exclusive": True}}, "arms.a.0.exclusive cannot have any effect: no earlier"),
        ({"arms.a": [NUDGE | {"at": 2}, NUDGE | {"exclusive": True}]}, "arms.a.1.exclusive cannot"),
        ({"arms.a": [NUDGE, NUDGE | {"exclusive": True}]}, "arms.a.1 cannot have any effect: it is exclusive"),
    ],
)
def test_other_ineffective_settings_get_a_warning(overrides, message):
    with pytest.warns(abm.ScenarioWarning, match=message):
        abm.load_scenario("baseline", overrides)


@pytest.mark.parametrize(
    ("lever", "ineffective", "effective"),
    [
        ("trust_gain", {}, {"agents.science_trust": 0.9}),
        ("trust_gain", {"campaigns": {"doubt": 0.5, "end": 9}}, {"campaigns": {"doubt": 0.5, "end": 10}}),
        ("doubt_resistance", {"campaigns": {"doubt": 1, "groups": "believers"}}, {"campaigns": {"doubt": 1}}),
        ("threat_resistance", {"campaigns": {"doubt": 1}}, {"campaigns": {"identity_threat": 2}}),
        (
            "threat_resistance",
            {"campaigns": {"identity_threat": 2}, "groups.sceptics.identity_utility": 0},
            {"campaigns": {"identity_threat": 2, "start": 50}},
        ),
        ("consensus_resistance", {}, {"campaigns": {"false_consensus": 0.1, "start": 90}}),
        ("bias_reduction", {"groups.sceptics.myside": 0}, {"groups.believers.myside": 0}),
        ("discernment_gain", {"agents.false_share": 0}, {"groups.sceptics.false_share": 0}),
        ("false_alarm_gain", {"agents.false_alarm": 1}, {}),
        ("identity_reduction", {"groups.sceptics.favours": None}, {}),
        ("conformity_reduction", {"agents.conformity_utility": 0}, {}),
        (
            "accuracy_gain",
            {"agents.conformity_utility": 0, "agents.identity_utility": 0},
            {"agents.identity_utility": 0},
        ),
        ("cue_weight", {"agents.conformity_utility": 0}, {}),
        ("trust_gain", {"campaigns": {"doubt": 1, "start": 21}, "window": [5, 20]}, {"campaigns": {"doubt": 1}}),
        ("bias_reduction", {"agents.media_share": 0}, {"groups.sceptics.media_share": 0}),
        (
            "identity_reduction",
            {"groups.sceptics.reasoner": "motivated", "agents.identity_utility": 0},
            {"groups.sceptics.reasoner": "motivated", "agents.forgetting": 0},
        ),
        ("norm_weight", {"window": [1, 9]}, {"window": [1, 10]}),
    ],
)
def test_arm_gets_a_warning_if_and_only_if_ineffective(lever, ineffective, effective):
    arm = {"arms.x": {"kind": "custom", "at": 10, "groups": "sceptics", lever: 1}, "replicates": 1}
    with pytest.warns(abm.ScenarioWarning, match="Arm 'x' cannot"):
        assert abm.run(abm.load_scenario("baseline", arm | ineffective)).effects["effect"].abs().max() < 1e-6
    assert abm.run(abm.load_scenario("baseline", arm | effective)).effects["effect"].abs().max() > 1e-6
