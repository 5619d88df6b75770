"""Baccini & Hartmann 2022. Expected values are the paper's formulas in probabilities, not the code's log odds."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from abm import cognition

# On grids, so that unequal values differ by more than rounding.
credences = st.integers(1, 99).map(lambda n: n / 100)
ratios = st.integers(-30, 30).map(lambda n: 1.1**n)
biases = st.integers(1, 99).map(lambda n: n / 100)
chances = st.floats(0.01, 0.99)
either_rule = pytest.mark.parametrize("rule", ["published", "symmetric"])


def compute_sign(difference):
    return 0 if abs(difference) < 1e-13 else np.sign(difference)


@given(credences, chances, chances)
def test_bayes_is_equations_1_and_2(b, p, q):
    assert cognition.bayes_update(b, cognition.likelihood_ratio(p, q)) == pytest.approx(b * p / (b * p + (1 - b) * q))


@given(credences, ratios, biases)
def test_the_perceived_ratio_is_equation_3(b, x, g):
    perceived = cognition.perceived_likelihood_ratio(b, x, g, "published")
    assert perceived == pytest.approx(2 * x * (1 - b) ** g / (b**g + (1 - b) ** g))
    assert cognition.perceived_likelihood_ratio(b, x, g) == pytest.approx(
        perceived if b >= 0.5 else 1 / cognition.perceived_likelihood_ratio(1 - b, 1 / x, g, "published")
    )


@either_rule
@given(b=credences, x=ratios, g=biases)
def test_equation_4_is_bayes_with_the_perceived_ratio(rule, b, x, g):
    perceived = cognition.perceived_likelihood_ratio(b, x, g, rule)
    assert cognition.myside_update(b, x, g, rule) == pytest.approx(b / (b + perceived * (1 - b)))


def test_equation_9_holds_with_b_and_1_minus_b_swapped():
    factor = cognition.perceived_likelihood_ratio(0.9, 1, 0.5, "published")
    assert factor == pytest.approx(2 / (1 + (0.9 / 0.1) ** 0.5))
    assert factor != pytest.approx(2 / (1 + (0.1 / 0.9) ** 0.5))


@given(credences, ratios | st.just(0))
@example(0.3, 1)
def test_proposition_1(b, x):
    assert compute_sign(cognition.bayes_update(b, x) - b) == compute_sign(1 - x)


def test_proposition_1_does_not_carry_over_to_a_biased_update():
    assert cognition.myside_update(0.9, 1.5, 0.5, "published") > 0.9
    assert cognition.myside_update(0.1, 2 / 3, 0.5, "symmetric") < 0.1


@either_rule
@given(b=credences, x=ratios, g=biases)
@example(b=0.5, x=2, g=0.5)
def test_proposition_2(rule, b, x, g):
    assert compute_sign(x - cognition.perceived_likelihood_ratio(b, x, g, rule)) == compute_sign(b - 0.5)


@either_rule
@given(b=credences, other=credences, x=ratios, g=biases)
def test_proposition_3(rule, b, other, x, g):
    first, second = cognition.perceived_likelihood_ratio([b, other], x, g, rule)
    assert compute_sign(first - second) == compute_sign(other - b)


@either_rule
@given(b=credences, x=ratios, g=biases)
@example(b=0.5, x=2, g=0.5)
def test_proposition_4(rule, b, x, g):
    assert compute_sign(cognition.myside_update(b, x, g, rule) - cognition.bayes_update(b, x)) == compute_sign(b - 0.5)


@either_rule
@given(b=credences, x1=ratios, x2=ratios, g=biases)
def test_proposition_5(rule, b, x1, x2, g):
    in_order, swapped = cognition.update_sequence(b, [[x1, x2], [x2, x1]], g, rule)[:, -1]
    assert compute_sign(swapped - in_order) == compute_sign(x1 - x2)


@given(credences, ratios, ratios, biases)
def test_equation_10_gives_the_difference_its_sign(b, x1, x2, g):
    assume(x1 != x2)
    (_, b1, b2), (_, c1, c2) = cognition.update_sequence(b, [[x1, x2], [x2, x1]], g, "published")
    assert (c2 - b2) / (((1 - b1) * c1 / (b1 * (1 - c1))) ** g - 1) > 0


@either_rule
def test_propositions_2_to_5_fail_for_a_proof(rule):
    assert cognition.perceived_likelihood_ratio([0.2, 0.8], 0, 0.5, rule).tolist() == [0, 0]
    assert cognition.myside_update(0.8, 0, 0.5, rule) == cognition.bayes_update(0.8, 0) == 1
    assert cognition.update_sequence(0.5, [[2, 0], [0, 2]], 0.5, rule)[:, -1].tolist() == [1, 1]


def test_a_biased_posterior_can_be_less_extreme():
    assert (cognition.bayes_update(0.9, 18), cognition.myside_update(0.9, 18, 0.5)) == pytest.approx((1 / 3, 1 / 2))


@given(credences, chances, chances, chances, chances)
def test_the_joint_distribution_is_equations_5_and_6(b, p1, q1, p2, q2):
    joint = cognition.coherence_network(b, (p1, q1), (p2, q2))
    for belief, argument, coheres in product((0, 1), repeat=3):
        prior, a, e = (b, p1, p2) if belief else (1 - b, q1, q2)
        expected = prior * (a if argument else 1 - a) * (e if coheres else 1 - e)
        assert joint[belief, argument, coheres] == pytest.approx(expected)
    assert cognition.posterior_by_enumeration(joint, None, None) == pytest.approx(b)
    assert cognition.posterior_by_enumeration(joint, False, None) == pytest.approx(
        cognition.bayes_update(b, (1 - q1) / (1 - p1))
    )


@given(credences, chances, chances, chances, chances)
def test_proposition_6(b, p1, q1, p2, q2):
    joint = cognition.coherence_network(b, (p1, q1), (p2, q2))
    assert cognition.posterior_by_enumeration(joint) == pytest.approx(b / (b + q1 / p1 * q2 / p2 * (1 - b)))


@given(credences, biases)
def test_the_coherence_likelihoods_are_equations_7_and_8(b, g):
    p2, q2 = cognition.coherence_likelihoods(b, g, "published")
    assert (p2, q2) == pytest.approx(((b**g + (1 - b) ** g) / 2, (1 - b) ** g))
    assert q2 / p2 == pytest.approx(cognition.perceived_likelihood_ratio(b, 1, g, "published"))


@either_rule
@given(b=credences, p1=chances, q1=chances, g=biases)
def test_enumerating_the_network_gives_equation_4(rule, b, p1, q1, g):
    joint = cognition.coherence_network(b, (p1, q1), cognition.coherence_likelihoods(b, g, rule))
    assert cognition.posterior_by_enumeration(joint) == pytest.approx(cognition.myside_update(b, q1 / p1, g, rule))


def test_the_printed_network_does_not_give_the_symmetric_rule():
    joint = cognition.coherence_network(0.1, (0.5, 0.5), cognition.coherence_likelihoods(0.1, 0.5, "published"))
    assert (cognition.posterior_by_enumeration(joint), cognition.myside_update(0.1, 1, 0.5)) == pytest.approx(
        (2 / 29, 1 / 19)
    )


@given(credences, biases)
def test_coherence_supports_the_belief_only_above_a_half(b, g):
    joint = cognition.coherence_network(b, (0.5, 0.5), cognition.coherence_likelihoods(b, g, "published"))
    coheres, does_not = (cognition.posterior_by_enumeration(joint, None, value) for value in (True, False))
    assert compute_sign(coheres - does_not) == compute_sign(b - 0.5)


@either_rule
@given(b=credences, xs=st.lists(ratios, max_size=3), g=biases)
def test_a_sequence_is_one_update_after_another(rule, b, xs, g):
    path = [b]
    for x in xs:
        path.append(cognition.myside_update(path[-1], x, g, rule))
    assert cognition.update_sequence(b, xs, g, rule) == pytest.approx(path)


def test_a_sequence_comes_back_from_a_credence_rounded_to_1():
    assert cognition.update_sequence(0.5, [1e-30, 1e30], 0) == pytest.approx([0.5, 1, 0.5])
    assert cognition.update_sequence([0.3, 0.7], np.ones(3000), 0.9)[:, -1].tolist() == [0, 1]


@either_rule
def test_certainty_and_proofs_give_numbers(rule):
    b, x, g = np.meshgrid([0, 0.3, 1], [0, 1, math.inf], [0, 0.5, 1], indexing="ij")
    assert (cognition.perceived_likelihood_ratio(b, x, g, rule) >= 0).all()
    assert cognition.myside_update(b, x, g, rule)[:, ::2, 1].tolist() == [[0, 0], [1, 0], [1, 1]]
    assert cognition.likelihood_ratio([0, 1], [1, 0]).tolist() == [math.inf, 0]
