import numpy as np
import pandas as pd
import pytest
from support.scenarios import select_rows, start_simulation

import abm
from abm.cognition.maths import to_log_odds

UNBIASED = {"myside": 0, "forgetting": 0, "false_share": 0, "false_alarm": 0}
GROUPS = {"a": {"share": 0.5, "favours": True}, "b": {"share": 0.5, "favours": False}}


def test_unlinked_claims_are_uncorrelated_within_a_group():
    size = 10_000
    scenario = {"claims": {"x": {}, "y": {}}, "agents": {"myside": 0.12}, "groups": GROUPS, "network": {"size": size}}
    simulation = start_simulation(abm.load_scenario(scenario))
    simulation.take_steps(40)
    for rows in np.split(np.arange(size), 2):
        x, y = (simulation.get_values("credence", rows, claim) for claim in range(2))
        assert abs(np.corrcoef(x, y)[0, 1]) < 4 / np.sqrt(len(rows))


def test_adding_an_unlinked_claim_leaves_the_others_unchanged():
    claims = {"x": {"links": {"y": 0.5}}, "y": {"gateway": "x"}}
    arms = {"treated": [{"kind": kind, "at": 3, "coverage": 0.5} for kind in ("fact_check", "norm_correction")]}
    scenario = {"steps": 20, "replicates": 1, "network": {"size": 200}, "groups": GROUPS, "arms": arms}
    scenario["feed"] = {"ranking": "popular"}
    before, after = (abm.run(scenario | {"claims": each}) for each in (claims, {"first": {}} | claims))
    for claim in claims:
        expected, actual = (
            each.select_claim(claim).timeseries.drop(columns="issue_alignment") for each in (before, after)
        )
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize("truth", [True, False])
def test_unbiased_readers_of_calibrated_media_gain_trust_in_them(truth):
    claims = {"fact": {"truth": truth, "gateway": "trust"}, "trust": {}}
    readers = UNBIASED | {"prior": 0.5, "media_share": 1}
    groups = {"readers": {"claims": {"trust": {"media_share": 0}}}}
    simulation = start_simulation(abm.load_scenario({"claims": claims, "agents": readers, "groups": groups}))
    simulation.take_steps(50)
    trust = simulation.get_values("credence", claim=1)
    assert trust.mean() > 0.5 + 4 * trust.std() / np.sqrt(len(trust))


@pytest.mark.parametrize(
    ("trust", "credence", "strength", "shift"), [(0.9, 0.1, 0.885462, -0.461549), (0.1, 0.9, 0.092489, 0.314587)]
)
def test_a_message_passes_through_the_gateway(trust, credence, strength, shift):
    scenario = {
        "claims": {"fact": {"gateway": "trust"}, "trust": {}},
        "agents": UNBIASED | {"media_share": 0},
        "groups": {"readers": {"claims": {"fact": {"prior": credence}, "trust": {"prior": trust}}}},
        "arms": {"message": {"kind": "evidence_message", "at": 1, "claims": "fact"}},
    }
    simulation = start_simulation(abm.load_scenario(scenario), "message")
    simulation.take_steps(1)
    for claim, expected in enumerate([to_log_odds(credence) + strength, to_log_odds(trust) + shift]):
        np.testing.assert_allclose(simulation.get_values("log_odds", claim=claim), expected, atol=3e-6)


def test_a_constant_credence_adds_0_to_the_alignment():
    groups = {"a": {"share": 0.5, "prior": 0.2}, "b": {"share": 0.5, "prior": 0.7}}
    series = abm.run({"claims": {"x": {}, "y": {}}, "groups": groups, "steps": 1, "replicates": 1}).timeseries
    assert select_rows(series, step=0, claim="x")["issue_alignment"].tolist() == pytest.approx([1, 0, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"claims.x.links": {"z": 1}}, "claims.x.links: there is no claim 'z'"),
        ({"claims.x.gateway": "z"}, "claims.x.gateway: there is no claim 'z'"),
        ({"groups.everyone.claims": {"z": {}}}, "groups.everyone.claims: there is no claim 'z'"),
        ({"campaigns": {"doubt": 1, "claims": "z"}}, "campaigns.0.claims: there is no claim 'z'"),
        ({"arms.a": {"kind": "inoculation", "at": 1, "claims": "z"}}, "arms.a.0.claims: there is no claim 'z'"),
        ({"rules.rewire_claim": "z"}, "rules.rewire_claim: there is no claim 'z'"),
        ({"claims.x.gateway": "x"}, "claims.x.gateway: 'x' is this claim itself"),
        ({"claims.x.links": {"x": 1}}, "claims.x.links: 'x' is this claim itself"),
        ({"world": {"truth": False}}, r"world cannot stand beside \[claims\]"),
        ({"claims.x.links": {"y": 1, "w": -0.6}}, "claims.x.links: the absolute weights sum to 1.6; the limit is 1.5"),
        ({"claims": {f"c{index}": {} for index in range(9)}}, "claims: there are 9; the limit is 8"),
    ],
)
def test_invalid_claims_get_a_clear_error(overrides, message):
    with pytest.raises(abm.InputError, match=message):
        abm.load_scenario({"claims": {"x": {}, "y": {}, "w": {}}, "groups": {"everyone": {}}}, overrides)
