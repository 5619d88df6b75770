"""Each estimator recovers the values planted in simulated experiments."""

import numpy as np
import pandas as pd
import pytest
from support.experiments import simulate_intervention, simulate_reporting, simulate_updating

import abm
from abm.estimation import intervention, reporting, updating
from abm.estimation.fitting import estimate_mean, fit_model

EXPERIMENT_COUNT = 100


def get_columns(data):
    return {name: data[name].to_numpy(float) for name in data}, data["participant"].to_numpy()


def check_coverage(fit_experiment, planted):
    """Over 100 experiments, a coverage of 95% has a standard error of 2.2 points."""
    rng = np.random.default_rng(1)
    fits = [fit_experiment(rng) for _ in range(EXPERIMENT_COUNT)]
    for name, value in planted.items():
        estimate, low, high, error = np.array([fit.intervals[name] for fit in fits]).T
        assert np.mean((low <= value) & (value <= high)) >= 0.88, name
        assert error.mean() == pytest.approx(estimate.std(), rel=0.2), name
        assert abs(estimate.mean() - value) < 0.4 * estimate.std(), name


@pytest.mark.parametrize("rule", updating.MYSIDE_RULES)
def test_updating_intervals_cover_the_planted_values(rule):
    def fit_experiment(rng):
        columns, clusters = get_columns(simulate_updating(rng, rule))
        prior, posterior = (updating.convert_credences(columns[name]) for name in ("prior", "posterior"))
        return fit_model(updating.build_models(prior, columns["strength"])[rule], posterior, clusters)

    check_coverage(fit_experiment, {"myside": 0.5, "evidence_weight": 0.8})


@pytest.mark.parametrize(
    ("payoff", "column", "planted"),
    [
        ("if_true", "credence", {"conformity_utility": 1, "choice_noise": 0.5}),
        ("if_true", "initial_report", {"conformity_utility": 1}),
        ("always", "initial_report", {"conformity_utility": 0.4}),
        ("if_true", None, {"conformity_utility": 1, "prior": 0.6}),
    ],
)
def test_reporting_intervals_cover_the_planted_values(payoff, column, planted):
    def fit_experiment(rng):
        columns, clusters = get_columns(simulate_reporting(rng, column, payoff, **planted))
        return fit_model(reporting.build_models(columns)[payoff], columns["report"], clusters)

    check_coverage(fit_experiment, planted)


@pytest.mark.parametrize("has_baseline", [False, True])
def test_intervention_intervals_cover_the_planted_values(has_baseline):
    def fit_experiment(rng):
        data = simulate_intervention(rng, has_baseline=has_baseline)
        return intervention.fit_acceptance(*get_columns(data[data["item_true"] == 0]))

    check_coverage(fit_experiment, {"rejection": 0.4, "gain": 0.25})


@pytest.mark.parametrize("rule", updating.MYSIDE_RULES)
def test_cross_validation_selects_the_planted_myside_rule(rule):
    result = abm.estimate_updating(simulate_updating(np.random.default_rng(2), rule, 300))
    assert result.settings["rules"] == {"myside": rule}
    assert result.settings["agents"] == pytest.approx({"myside": 0.5, "evidence_weight": 0.8}, abs=0.08)
    assert result.comparison.set_index("rule").loc[rule, "ci_high"] < 0
    assert not any("no support" in note or "discounted" in note for note in result.notes)


def test_without_noise_the_payoffs_are_equivalent_and_the_default_is_selected():
    result = abm.estimate_reporting(simulate_reporting(np.random.default_rng(6), "initial_report", "always", 0.4))
    if_true, always = result.estimates["estimate"]
    assert always == pytest.approx(if_true / (2 + if_true), abs=1e-4)
    assert result.settings["rules"] == {"payoff": "if_true"}


def test_a_discounted_prior_is_not_taken_for_myside_bias():
    result = abm.estimate_updating(simulate_updating(np.random.default_rng(3), myside=0, prior_weight=0.6))
    assert result.comparison.set_index("rule")["rmse"].idxmin() in ("discounted", "unconstrained")
    assert result.fits["discounted"].intervals["prior_weight"].estimate == pytest.approx(0.6, abs=0.1)
    assert (result.settings["rules"]["myside"], result.settings["agents"]["myside"]) == ("symmetric", 0)
    assert "no support for a myside above 0" in result.notes[0]
    assert "A discounted prior predicts better" in result.notes[1]


def test_intervention_levers_are_the_relative_cuts_in_acceptance():
    data = simulate_intervention(np.random.default_rng(4))
    means = data.groupby(["item_true", "treated"])["response"].mean()
    assert abm.estimate_intervention(data).fits["screening"].get_identified_values() == pytest.approx(
        {
            "discernment": 1 - means[0, 0],
            "discernment_gain": 1 - means[0, 1] / means[0, 0],
            "false_alarm": 1 - means[1, 0],
            "false_alarm_gain": 1 - means[1, 1] / means[1, 0],
        },
        abs=1e-5,
    )


def test_repeating_each_response_does_not_narrow_an_interval():
    data = simulate_intervention(np.random.default_rng(5))
    repeated = abm.estimate_intervention(pd.concat([data] * 4))
    pd.testing.assert_frame_equal(repeated.estimates, abm.estimate_intervention(data).estimates, atol=1e-5)


def test_one_response_a_participant_gives_the_textbook_t_interval():
    interval = estimate_mean(np.array([1.0, 2, 3, 4, 5]), np.arange(5))
    assert interval == pytest.approx((3, 1.036757, 4.963243, 0.707107), abs=1e-6)
