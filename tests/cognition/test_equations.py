import math
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm
from abm import cognition

credences = st.floats(0.001, 0.999)
ratios = st.floats(0.01, 100)
biases = st.floats(0, 1)


@pytest.mark.parametrize(
    ("credence", "rule", "posterior"),
    [
        (0.9, "published", 0.947368),
        (0.9, "symmetric", 0.947368),
        (0.1, "published", 0.068966),
        (0.1, "symmetric", 0.052632),
    ],
)
def test_an_irrelevant_argument_still_pushes(credence, rule, posterior):
    assert cognition.myside_update(credence, 1, 0.5, rule) == pytest.approx(posterior, abs=1e-6)


@given(credences, ratios, biases)
def test_the_published_rule_is_equations_3_and_4_to_float64_precision(b, x, g):
    perceived = 2 * x * (1 - b) ** g / (b**g + (1 - b) ** g)
    assert cognition.myside_update(b, x, g, "published") == pytest.approx(
        b / (b + perceived * (1 - b)), rel=1e-12, abs=0
    )


@given(credences, ratios, biases)
def test_the_symmetric_rule_does_not_care_which_side_is_called_h(b, x, g):
    assert cognition.myside_update(b, x, g) == pytest.approx(1 - cognition.myside_update(1 - b, 1 / x, g), abs=1e-12)


@given(credences, ratios, st.sampled_from(["symmetric", "published"]))
def test_no_bias_is_bayes(b, x, rule):
    assert cognition.myside_update(b, x, 0, rule) == pytest.approx(b / (b + x * (1 - b)), rel=1e-12, abs=0)


def test_a_probability_reaches_1_within_13_updates_and_stays():
    credence = 0.7
    for _ in range(13):
        credence = cognition.myside_update(credence, 1, 0.5)
    assert credence == 1
    assert cognition.myside_update([0, 1], 5, 0).tolist() == [0, 1]


def test_arrays_broadcast_and_scalars_stay_scalars():
    b, g = np.linspace(0.1, 0.9, 5), np.array([[0], [0.4]])
    expected = [[cognition.myside_update(each, 2, bias) for each in b] for bias in (0, 0.4)]
    np.testing.assert_allclose(cognition.myside_update(b, 2, g), expected, rtol=1e-14)
    assert isinstance(expected[0][0], float)


@pytest.mark.parametrize(
    "arguments", [(1.1, 1, 0), (0.5, -1, 0), (0.5, 1, 1.5), (math.nan, 1, 0), (0.5, 1, 0, "other")]
)
def test_impossible_arguments_are_rejected(arguments):
    with pytest.raises(abm.InputError):
        cognition.myside_update(*arguments)


def test_utilities():
    assert cognition.social_utility(0.5, np.array([True, False]), 2, 0.25).tolist() == [1, 0.5]
    assert cognition.expected_utility(0.25, 1, 2) == 0.75
    assert cognition.expected_utility(0.25, 1, 2, always=True) == 2.25


@given(credences, st.floats(0, 10), st.floats(0, 10))
def test_the_margin_is_the_log_ratio_of_expected_utilities(b, yes, no):
    log_odds = cognition.to_log_odds(b)
    if_true, always = b * (1 + yes) / ((1 - b) * (1 + no)), (b + yes) / (1 - b + no)
    for reasoner in (cognition.DECISION, cognition.BOTH):
        assert cognition.margin(reasoner, log_odds, 1, yes, no) == pytest.approx(math.log(if_true), abs=1e-12)
        assert cognition.margin(reasoner, log_odds, 1, yes, no, True) == pytest.approx(math.log(always), abs=1e-12)
    assert cognition.margin(cognition.MOTIVATED, log_odds, 1, yes, no) == log_odds


def test_the_directional_prior_of_equation_12():
    anchors = [
        cognition.anchor(reasoner, 0.0, 1, 2, 0)
        for reasoner in (cognition.DECISION, cognition.MOTIVATED, cognition.BOTH)
    ]
    assert cognition.to_credence(np.array(anchors)) == pytest.approx([0.5, 0.75, 0.75])
    assert cognition.anchor(cognition.MOTIVATED, 0.0, 1, 2, 0, cap=0.5) == 0.5


def test_noise_1_reports_with_the_relative_utility_of_equation_7():
    draws = (np.arange(10_000) + 0.5) / 10_000
    margin = cognition.noisy_margin(cognition.utility_margin(cognition.to_log_odds(0.4), 1, 2, 0), 1, draws)
    assert cognition.choose_report(margin, False).mean() == pytest.approx(1.2 / (1.2 + 0.6), abs=1e-4)


def test_a_tie_on_paper_keeps_the_last_report():
    margin = cognition.utility_margin(cognition.to_log_odds(0.6), 1, 1, 2)
    assert cognition.choose_report(margin, np.array([True, False])).tolist() == [True, False]
    assert cognition.choose_report(np.array([1e-9, -1e-9]), np.array([False, True])).tolist() == [True, False]


def test_certainty():
    with np.errstate(divide="ignore"):
        log_odds = np.array([cognition.to_log_odds(0.0), cognition.to_log_odds(1.0)])
        assert cognition.utility_margin(log_odds, 1, 2, 0).tolist() == [-math.inf, math.inf]
    assert cognition.utility_margin(log_odds, 1, 2, 1, always=True) == pytest.approx([0, math.log(3)])


JOINT = np.full((2, 2, 2), 1 / 8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cognition.bayes_update([0.5, 60], 1), "credence = 60.0: must be from 0 to 1"),
        (lambda: cognition.bayes_update("half", 1), "credence = 'half': must be a number"),
        (lambda: cognition.bayes_update(None, 1), "credence = None"),
        (lambda: cognition.bayes_update([0.1, 0.2], [1, 2, 3]), "credence (2,), likelihood_ratio (3,)"),
        (lambda: cognition.likelihood_ratio(0, 0), "both 0"),
        (lambda: cognition.perceived_likelihood_ratio(0.5, 1, 0.5, "Published"), "Did you mean 'published'?"),
        (lambda: cognition.update_sequence(0.5, [1, -2], 0), "likelihood_ratios = -2.0"),
        (lambda: cognition.coherence_likelihoods(0.5, 2), "myside = 2"),
        (lambda: cognition.coherence_network(0.5, 0.5, (1, 1)), "argument = 0.5: must be two probabilities"),
        (lambda: cognition.coherence_network(0.5, (1, 1), (1, 2)), "coherence[1] = 2"),
        (lambda: cognition.posterior_by_enumeration(2 * JOINT), "sums to 1"),
        (lambda: cognition.posterior_by_enumeration(JOINT, 2), "argument = 2"),
        (lambda: cognition.posterior_by_enumeration(cognition.coherence_network(0.5, (0, 0), (1, 1))), "probability 0"),
        (lambda: cognition.posterior([1, 0], [0, 1]), "impossible"),
        (lambda: cognition.expected_utilities(0.6, [3, 1]), "two or more hypotheses"),
        (lambda: cognition.expected_utilities([0.6, 0.6], [3, 1]), "credences sum to 1.2"),
        (lambda: cognition.expected_utilities([0.6, 0.4], [3, math.nan]), "utilities = nan"),
        (lambda: cognition.utility_of_outcomes([[1], [1, 1]], 1), "rows of equal length"),
        (lambda: cognition.utility_of_outcomes([1, 1], [3, 1]), "must be tables"),
        (lambda: cognition.relative_utilities([0.5, 0.5], [-3, -1]), "is -1.5"),
        (lambda: cognition.directional_prior([0.5, 0.5], 0), "Every expected utility is 0"),
        (lambda: cognition.best_report([0.5, 0.5], 1, last_report=2), "from 0 to 1"),
        (lambda: cognition.sample_report([0.5, 0.5], 1, seed=None), "seed = None"),
        (lambda: cognition.reported_credence(0.5, -1), "report = -1: must be true or false"),
        (lambda: cognition.toy_experiment(6), "at most facts, which is 5"),
        (lambda: cognition.toy_experiment(1.5), "an integer"),
        (lambda: cognition.toy_experiment(1, reasoner="motivate"), "Did you mean 'motivated'?"),
        (lambda: cognition.stag_hunt(0.6, 75, 33), "true_support = 75"),
    ],
)
def test_an_error_names_the_argument_and_what_is_allowed(call, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        call()


def test_importing_needs_numpy_alone():
    code = "import sys, abm.cognition; print({'scipy', 'pandas', 'numba', 'pydantic', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
