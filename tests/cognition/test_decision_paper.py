"""Priniski, Solanki & Horne 2022."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenarios import ROOT, load_small_scenario, select_rows

import abm
from abm import cognition

FACTS = np.arange(6)
THREE = [0.5, 0.3, 0.2]


def test_the_posterior_over_several_hypotheses():
    assert cognition.posterior(THREE, [0.1, 0.5, 1]) == pytest.approx([0.125, 0.375, 0.5])
    assert cognition.posterior(THREE, [1, 5, 10]) == pytest.approx([0.125, 0.375, 0.5])
    assert cognition.posterior([0.3, 0.7], [0.8, 0.2])[0] == pytest.approx(cognition.bayes_update(0.3, 0.25))


def test_expected_utility_from_outcome_tables():
    utilities = cognition.utility_of_outcomes([[1, 0.5], [0.25, 0], [0.5, 0.5]], [[2, -2], [8, 0], [4, 12]])
    assert utilities.tolist() == [1, 2, 8]
    assert cognition.expected_utilities(THREE, utilities) == pytest.approx([0.5, 0.6, 1.6])
    assert cognition.expected_utilities(THREE, utilities, regardless=[2, 0, 0]) == pytest.approx([2.5, 0.6, 1.6])


def test_relative_utilities_are_shares_of_the_expected():
    shares = cognition.relative_utilities(THREE, [[1, 2, 8], [7, 7, 7]])
    np.testing.assert_allclose(shares, [[5 / 27, 6 / 27, 16 / 27], THREE])


def test_the_best_report_states_its_own_credence():
    report = cognition.best_report(THREE, [[1, 1, 1], [1, 2, 1], [1, 2, 8], [-3, -1, -2]])
    assert report.hypothesis.tolist() == [0, 1, 2, 1]
    assert report.reported_credence.tolist() == [0.5, 0.3, 0.2, 0.3]
    assert cognition.reported_credence([0.75, 0.75], [True, False]).tolist() == [0.75, 0.25]


def test_a_tie_goes_to_the_last_report_or_the_first():
    assert cognition.best_report([0.6, 0.4], [2, 3], last_report=[0, 1]).hypothesis.tolist() == [0, 1]
    assert cognition.best_report([0.2, 0.4, 0.4], 1).hypothesis == 1


@given(st.floats(0.1, 10), st.floats(0.1, 10))
def test_data_wins_when_its_bayes_factor_outweighs_the_utilities(bayes_factor, utility):
    credences = cognition.posterior([0.5, 0.5], [bayes_factor, 1])
    assert cognition.expected_utilities(credences, [1, utility]) * (1 + bayes_factor) == pytest.approx(
        [bayes_factor, utility]
    )
    assert cognition.best_report(credences, [1, utility]).hypothesis == (bayes_factor < utility * (1 - 1e-14))


def test_sampled_reports_follow_the_relative_utilities():
    credences = np.tile([0.5, 0.1, 0.2, 0.2], (20_000, 1))
    report = cognition.sample_report(credences, [1, 0, 1.5, 6], seed=1)
    assert np.bincount(report.hypothesis) / len(credences) == pytest.approx([0.25, 0, 0.15, 0.6], abs=0.01)
    assert 1 not in report.hypothesis
    assert np.array_equal(report.reported_credence, credences[0, report.hypothesis])
    assert np.array_equal(report.hypothesis, cognition.sample_report(credences, [1, 0, 1.5, 6], seed=1).hypothesis)


@given(st.floats(0.01, 0.99), st.floats(0, 10), st.floats(0, 10))
def test_the_directional_prior_is_the_engines_anchor(b, yes, no):
    anchor = cognition.anchor(cognition.MOTIVATED, cognition.to_log_odds(b), 1, yes, no)
    assert cognition.directional_prior([b, 1 - b], [1 + yes, 1 + no])[0] == pytest.approx(cognition.to_credence(anchor))
    assert cognition.directional_prior([0.5, 0.5], [3, 1]).tolist() == [0.75, 0.25]


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("payoff", ["if_true", "always"])
def test_the_engines_report_is_the_general_one(payoff, noise):
    settings = {"rules.payoff": payoff, "agents.choice_noise": noise, "network.size": 8000, "steps": 5, "replicates": 1}
    agents = abm.run(load_small_scenario("baseline", **settings), jobs=1).agents
    b, q, believer = agents["credence"].astype(float), agents["perceived_support"], agents["group"] == "believers"
    credences = np.stack([b, 1 - b], axis=-1)
    social = np.stack([0.5 * believer + 2 * q, 0.5 * ~believer + 2 * (1 - q)], axis=-1)
    utilities = {"utilities": 1 + social} if payoff == "if_true" else {"utilities": 1, "regardless": social}
    if noise:
        shares = cognition.relative_utilities(credences, **utilities)[:, 0]
        for half in (shares < 0.5, shares >= 0.5):
            assert agents["report"][half].mean() == pytest.approx(shares[half].mean(), abs=0.025)
    else:
        report = cognition.best_report(credences, **utilities)
        assert np.array_equal(agents["report"], report.hypothesis == 0)
        assert (agents["report"] != (b > 0.5)).any()
        np.testing.assert_allclose(agents["reported_credence"], report.reported_credence, atol=1e-6)


def test_the_toy_credences():
    assert cognition.toy_experiment(FACTS).mean_credence == pytest.approx((FACTS + 1) / 7)
    motivated = cognition.toy_experiment(FACTS, reasoner="motivated")
    assert motivated.mean_credence == pytest.approx((FACTS + 3) / 9)
    assert motivated.sample_credences(5000, seed=1).mean(axis=0) == pytest.approx((FACTS + 3) / 9, abs=0.01)


def test_the_toy_reports():
    expected = [0.1780, 0.5339, 0.8306, 0.9624, 0.9954, 0.9998]
    assert cognition.toy_experiment(FACTS).report_probability == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("reasoner", "utilities"), [("decision", [3, 1]), ("motivated", 1), ("both", [3, 1])])
def test_the_toy_reports_are_best_reports_of_sampled_credences(reasoner, utilities):
    toy = cognition.toy_experiment(FACTS, reasoner=reasoner)
    b = toy.sample_credences(10_000, seed=2)
    reports_h = cognition.best_report(np.stack([b, 1 - b], axis=-1), utilities).hypothesis == 0
    assert reports_h.mean(axis=0) == pytest.approx(toy.report_probability, abs=0.02)


@given(st.floats(0.05, 0.95), st.floats(0, 1), st.floats(0, 1), st.floats(1, 10))
def test_the_stag_hunt_flips_where_it_says(b, true, perceived, stag):
    def reports_h(support):
        return (
            cognition.best_report([b, 1 - b], cognition.stag_hunt_utilities(np.clip(support, 0, 1), stag, 1)).hypothesis
            == 0
        )

    game, either_side = cognition.stag_hunt(b, true, perceived, stag, 1), np.array([-1e-6, 1e-6])
    assert game.tipping_point == pytest.approx((1 - b) / (b * stag))
    if np.isnan(game.misperception):
        assert not reports_h(1 - 1e-6)
    else:
        assert reports_h(true + game.misperception + either_side).tolist() == [False, True]
    if game.correction:
        assert reports_h(perceived + game.correction + either_side).tolist() == [False, True]
        assert perceived + game.norm_weight * (true - perceived) == pytest.approx(game.tipping_point)
        assert 0 < game.norm_weight <= 1
    else:
        assert reports_h(true) == reports_h(perceived) or np.isclose([true, perceived], game.tipping_point).any()


@pytest.fixture(scope="module")
def incentive():
    return abm.run(abm.load_scenario("incentive"), jobs=1)


def test_the_two_societies_report_alike_and_believe_differently(incentive):
    assert incentive.scenario.network.homophily == 1
    before = incentive.timeseries.query("arm == 'incentive' and step < 50")
    means = before.groupby(["group", "step"], observed=True)[["public_support", "private_support"]].mean()
    gap = means.loc["decision"] - means.loc["motivated"]
    assert gap["public_support"].abs().max() < 0.04
    assert gap["private_support"].min() > 0.3
    assert means.loc["decision", "public_support"].between(0.2, 0.8).all()


def test_the_incentive_moves_reports_alike_and_only_motivated_beliefs_at_once(incentive):
    means = select_rows(incentive.timeseries, step=50).groupby(["arm", "group"], observed=True).mean(numeric_only=True)
    at_once = means.loc["incentive"] - means.loc["control"]
    assert at_once.loc["decision", "mean_credence"] == 0 < at_once.loc["motivated", "mean_credence"]
    assert at_once.loc["decision", "public_support"] > 0.1
    assert at_once.loc["motivated", "public_support"] == pytest.approx(
        at_once.loc["decision", "public_support"], abs=0.02
    )


def test_the_page_gives_the_incentives_effects(incentive):
    page = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8").replace("\N{MINUS SIGN}", "-")
    for measure in ("public_support", "private_support", "mean_credence", "falsification", "polarization"):
        row = re.search(rf"^\| effect on `{measure}` (.*)", page, re.MULTILINE)[1]
        effects = select_rows(incentive.effects, measure=measure).set_index("group").loc[["motivated", "decision"]]
        stated = [float(number) for number in re.findall(r"[-+]?\d\.\d+", row)[:6]]
        # Wide enough for a release of NumPy that draws other networks.
        assert stated == pytest.approx(effects[["effect", "ci_low", "ci_high"]].to_numpy().ravel(), abs=0.03)
