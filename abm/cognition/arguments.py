"""Weighing arguments, in probabilities (Baccini & Hartmann 2022, eqs. 1 to 4).

A likelihood ratio is x = P(A | not H) / P(A | H), so an argument for H has x < 1.
"""

import numpy as np

from abm.cognition.checks import PROBABILITY, RATIO, broadcast_arguments, check_arguments, check_domain, is_symmetric
from abm.cognition.maths import Real, exp, log, to_credence, to_log_odds, where
from abm.cognition.myside import Rule, myside_push, update_log_odds
from abm.errors import InputError


def likelihood_ratio(if_true: Real, if_false: Real) -> Real:
    """Eq. 2: x, from the probabilities of the argument if H is true and if it is false."""
    p, q = check_arguments(if_true=(if_true, PROBABILITY), if_false=(if_false, PROBABILITY))
    if ((p == 0) & (q == 0)).any():
        raise InputError("if_true and if_false are both 0: an impossible argument has no likelihood ratio.")
    with np.errstate(divide="ignore", over="ignore"):
        return q / p


def bayes_update(credence: Real, likelihood_ratio: Real) -> Real:
    """Eq. 1: the credence after an argument, with no bias. Certainty stays certain."""
    return myside_update(credence, likelihood_ratio, 0)


def perceived_likelihood_ratio(credence: Real, likelihood_ratio: Real, myside: Real, rule: Rule = "symmetric") -> Real:
    """Eq. 3: the ratio x' that a biased agent takes x to be. A proof, x = 0 or infinity, is seen for what it is."""
    b, x, g = _check_update_arguments(credence, likelihood_ratio, myside)
    with np.errstate(all="ignore"):
        perceived = x * exp(-myside_push(to_log_odds(b), g, is_symmetric(rule)))
    return where((g == 0) | (x == 0) | np.isinf(x), x, perceived)


def myside_update(credence: Real, likelihood_ratio: Real, myside: Real, rule: Rule = "symmetric") -> Real:
    """Eq. 4: the credence after an argument with x = P(A | not H) / P(A | H). Certainty stays certain."""
    b, x, g = _check_update_arguments(credence, likelihood_ratio, myside)
    with np.errstate(all="ignore"):
        return to_credence(_apply_argument(to_log_odds(b), x, g, is_symmetric(rule)))


def update_sequence(credence: Real, likelihood_ratios: Real, myside: Real, rule: Rule = "symmetric") -> Real:
    """The prior, and the credence after each argument in turn. Arguments, and the result, run along the last axis.

    It works in log odds throughout, so a credence that has been rounded to 1 on the way can still come back.
    """
    symmetric = is_symmetric(rule)
    ratios = np.atleast_1d(check_domain("likelihood_ratios", likelihood_ratios, RATIO))
    b, g, _ = broadcast_arguments(
        credence=check_domain("credence", credence, PROBABILITY),
        myside=check_domain("myside", myside, PROBABILITY),
        sequences=np.empty(ratios.shape[:-1]),
    )
    with np.errstate(all="ignore"):
        path = [to_log_odds(b)]
        for x in np.moveaxis(ratios, -1, 0):
            path.append(_apply_argument(path[-1], x, g, symmetric))
        return to_credence(np.stack(path, axis=-1))


def _check_update_arguments(credence: Real, likelihood_ratio: Real, myside: Real) -> tuple[Real, ...]:
    return check_arguments(
        credence=(credence, PROBABILITY), likelihood_ratio=(likelihood_ratio, RATIO), myside=(myside, PROBABILITY)
    )


def _apply_argument(log_odds: Real, x: Real, g: Real, symmetric: bool) -> Real:
    updated = where((x == 0) | np.isinf(x), -log(x), update_log_odds(log_odds, -log(x), g, symmetric))
    return where(np.isinf(log_odds), log_odds, updated)
