"""Credence and utility over any number of hypotheses (Priniski, Solanki & Horne 2022, eqs. 1 to 7, 9, 10 and 12).

Hypotheses run along the last axis. Any axes before it stand for several agents, and broadcast.
"""

import numpy as np

from abm.cognition.checks import FINITE, PROBABILITY, Domain, Values, broadcast_arguments, check_arguments, check_domain
from abm.cognition.decision import expected_utility
from abm.cognition.maths import Real
from abm.errors import InputError

SUM_TOLERANCE = 1e-6  # enough for credences that were stored in float32
WEIGHT = Domain("finite, and 0 or more", lambda x: np.isfinite(x) & (x >= 0))


def posterior(credences: Real, likelihoods: Real) -> Real:
    """Eqs. 1 and 2: the credences after data that has these likelihoods, P(d | h)."""
    priors, given = _check_hypotheses(credences, likelihoods=(likelihoods, WEIGHT))
    return _normalize_weights(
        priors * given, "The data is impossible: its likelihood is 0 wherever the credence is above 0."
    )


def utility_of_outcomes(probabilities: Real, utilities: Real) -> Real:
    """The sum in eqs. 6 and 10: each hypothesis's utility, from tables of P(c | h) and U(c) by [hypothesis, outcome].

    Outcomes can occur together, so a row need not sum to 1. Fill a short row with zeros.
    """
    chances, values = check_arguments(probabilities=(probabilities, PROBABILITY), utilities=(utilities, FINITE))
    if chances.ndim < 2:
        raise InputError("probabilities and utilities must be tables: a row a hypothesis, and a column an outcome.")
    return (chances * values).sum(axis=-1)


def expected_utilities(credences: Real, utilities: Real, *, regardless: Real = 0) -> Real:
    """Eqs. 4, 6, 9 and 10: P(h) U(h). `regardless`, which the paper lacks, is paid even for a false report."""
    p, if_true, always = _check_hypotheses(credences, utilities=(utilities, FINITE), regardless=(regardless, FINITE))
    return expected_utility(p, if_true, always, always=True)


def relative_utilities(credences: Real, utilities: Real, *, regardless: Real = 0) -> Real:
    """Eq. 7: z(h), each hypothesis's share of the expected utility."""
    expected = expected_utilities(credences, utilities, regardless=regardless)
    if (expected < 0).any():
        raise InputError(
            f"An expected utility is {expected.min():g}, but shares need all to be 0 or more. "
            "expected_utilities and best_report take negative ones."
        )
    return _normalize_weights(expected, "Every expected utility is 0, so none has a share.")


def directional_prior(credences: Real, utilities: Real) -> Real:
    """Eqs. 3 and 12: a motivated agent's prior, which is the relative utility under its normative one."""
    return relative_utilities(credences, utilities)


def _check_hypotheses(credences: Real, **others: tuple[Real, Domain]) -> tuple[Values, ...]:
    p = check_domain("credences", credences, PROBABILITY)
    if p.ndim == 0 or p.shape[-1] < 2:
        raise InputError(f"credences = {p}: give one for each of two or more hypotheses, as in [0.6, 0.4].")
    totals = np.atleast_1d(p.sum(axis=-1))
    invalid = abs(totals - 1) > SUM_TOLERANCE
    if invalid.any():
        raise InputError(f"credences sum to {totals[invalid][0]:.7g}: they must sum to 1 along the last axis.")
    return broadcast_arguments(credences=p, **{name: check_domain(name, *other) for name, other in others.items()})


def _normalize_weights(weights: Values, zero_message: str) -> Real:
    totals = weights.sum(axis=-1, keepdims=True)
    if (totals == 0).any():
        raise InputError(zero_message)
    return weights / totals
