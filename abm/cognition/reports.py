"""The hypothesis that an agent reports, and the credence it states (Priniski, Solanki & Horne 2022, eqs. 8 and 11)."""

from typing import NamedTuple

import numpy as np

from abm.cognition.checks import (
    PROBABILITY,
    TRUTH,
    Domain,
    broadcast_arguments,
    build_rng,
    check_arguments,
    check_domain,
)
from abm.cognition.hypotheses import expected_utilities, relative_utilities
from abm.cognition.maths import Flag, Real, rounding_error, where


class Report(NamedTuple):
    hypothesis: Real
    """The index of the reported hypothesis, h*, from 0."""
    reported_credence: Real
    """P(h*). Utility chooses the hypothesis, and leaves the credence in it as it was."""


def reported_credence(credence: Real, report: Flag) -> Real:
    """P(h*) with two sides: the credence in H for a report of H, and the credence in not H otherwise."""
    b, for_h = check_arguments(credence=(credence, PROBABILITY), report=(report, TRUTH))
    return where(for_h == 1, b, 1 - b)


def best_report(credences: Real, utilities: Real, *, regardless: Real = 0, last_report: Real = 0) -> Report:
    """Eqs. 8 and 11: the hypothesis of greatest expected utility.

    A tie, to within rounding, goes to the index `last_report` if that is among the best, and else to the first.
    """
    expected = expected_utilities(credences, utilities, regardless=regardless)
    indices, maximum = np.arange(expected.shape[-1]), expected.max(axis=-1)
    domain = Domain(f"an index from 0 to {indices[-1]}", lambda x: np.isin(x, indices))
    last, maximum = broadcast_arguments(last_report=check_domain("last_report", last_report, domain), agents=maximum)
    best = expected >= (maximum - rounding_error(maximum) * abs(maximum))[..., None]
    retained = best & (indices == last[..., None])
    return _build_report(credences, where(retained.any(axis=-1), retained.argmax(axis=-1), best.argmax(axis=-1)))


def sample_report(credences: Real, utilities: Real, *, seed: int | np.random.Generator, regardless: Real = 0) -> Report:
    """A hypothesis drawn, for each agent, with its relative utility z(h) as the probability."""
    cumulative = relative_utilities(credences, utilities, regardless=regardless).cumsum(axis=-1)
    draws = build_rng(seed).random((*cumulative.shape[:-1], 1)) * cumulative[..., -1:]
    return _build_report(credences, (draws < cumulative).argmax(axis=-1))


def _build_report(credences: Real, hypothesis: Real) -> Report:
    p = np.asarray(credences, dtype=float)
    return Report(hypothesis, (p * (np.arange(p.shape[-1]) == hypothesis[..., None])).sum(axis=-1))
