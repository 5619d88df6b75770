"""Where utility enters: in the report, in the prior, or in both."""

from math import inf
from typing import NamedTuple

from abm.cognition.decision import utility_margin
from abm.cognition.maths import ZERO, Flag, Real, clip, equation, log, rounding_error, where


class Reasoner(NamedTuple):
    directs_prior: bool
    weighs_report: bool


DECISION = Reasoner(directs_prior=False, weighs_report=True)
MOTIVATED = Reasoner(directs_prior=True, weighs_report=False)
BOTH = Reasoner(directs_prior=True, weighs_report=True)
REASONERS = {"decision": DECISION, "motivated": MOTIVATED, "both": BOTH}


@equation
def anchor(
    reasoner: Reasoner,
    prior_log_odds: Real,
    accuracy_utility: Real,
    social_for: Real,
    social_against: Real,
    cap: Real = inf,
) -> Real:
    """The log odds that an agent starts at and forgets toward: the prior, or eq. 12's directional prior."""
    if not reasoner.directs_prior:
        return prior_log_odds
    directed = prior_log_odds + log((accuracy_utility + social_for) / (accuracy_utility + social_against))
    # Utilities that cancel the prior leave a credence of exactly 1/2, not a side picked by rounding.
    return where(abs(directed) <= rounding_error(directed), ZERO, clip(directed, cap))


@equation
def margin(
    reasoner: Reasoner,
    log_odds: Real,
    accuracy_utility: Real,
    social_for: Real,
    social_against: Real,
    always: Flag = False,
    sign_only: bool = False,
) -> Real:
    """How far an agent leans to reporting H. A motivated agent says what it has come to believe."""
    if not reasoner.weighs_report:
        return log_odds
    return utility_margin(log_odds, accuracy_utility, social_for, social_against, always, sign_only)
