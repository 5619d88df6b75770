"""Choosing a public report by expected utility (Priniski, Solanki & Horne 2022, eqs. 6 to 11)."""

from abm.cognition.maths import (
    ONE,
    ZERO,
    Constant,
    Flag,
    Real,
    clip,
    equation,
    exp,
    log,
    rounding_error,
    to_credence,
    to_log_odds,
    where,
)

MAX_SCALED_MARGIN = Constant(40)


@equation
def social_utility(identity_utility: Real, favoured: Flag, conformity_utility: Real, agreeing: Real) -> Real:
    """The approval for a report, given whether one's group favours it and the share of peers who make it."""
    return where(favoured, identity_utility, ZERO) + conformity_utility * agreeing


@equation
def expected_utility(probability: Real, accuracy_utility: Real, social: Real, always: Flag = False) -> Real:
    """Eq. 10 for one report. With `always`, peers reward it even if it turns out false."""
    return probability * accuracy_utility + where(always, social, probability * social)


@equation
def utility_margin(
    log_odds: Real,
    accuracy_utility: Real,
    social_for: Real,
    social_against: Real,
    always: Flag = False,
    sign_only: bool = False,
) -> Real:
    """ln(EU(H) / EU(not H)). With `sign_only`, some number of the same sign, which is quicker to find."""
    # Both utilities are divided by the likelier side's probability, which keeps every digit even near certainty.
    other = exp(-abs(log_odds))
    scale = where(always, ONE + other, ONE)
    yes = expected_utility(where(log_odds > ZERO, ONE, other), accuracy_utility, scale * social_for, always)
    no = expected_utility(where(log_odds > ZERO, other, ONE), accuracy_utility, scale * social_against, always)
    margin = yes - no if sign_only else log(yes / no)
    # Rounding must not pick a side. Utilities that cancel the credence are a tie, and equal ones leave its sign.
    rounding = rounding_error(margin)
    tied = where(social_for == social_against, clip(log_odds, rounding), ZERO)
    return where(abs(yes - no) > rounding * no, margin, tied)


@equation
def silence_margin(
    silence_utility: Real,
    margin: Real,
    choice_noise: Real,
    log_odds: Real,
    accuracy_utility: Real,
    social_for: Real,
    social_against: Real,
    always: Flag = False,
) -> Real:
    """The log of silence's utility over that of speaking, for an agent whose `margin` says which side it would take.

    With noise, speaking is worth more than its likelier report, so that noise 1 is eq. 7 over all three options.
    """
    yes = expected_utility(to_credence(log_odds), accuracy_utility, social_for, always)
    no = expected_utility(to_credence(-log_odds), accuracy_utility, social_against, always)
    lead = log(silence_utility / where((margin > ZERO) | ((margin == ZERO) & (yes > no)), yes, no))
    lead = where(abs(lead) > rounding_error(lead), lead, ZERO)
    scaled_margin = abs(margin) / where(choice_noise > ZERO, choice_noise, ONE)
    return lead + choice_noise * log(to_credence(clip(scaled_margin, MAX_SCALED_MARGIN)))


@equation
def noisy_margin(margin: Real, choice_noise: Real, draw: Real) -> Real:
    """The margin plus logistic noise from a uniform draw. Noise 1 samples the report from eq. 7."""
    return margin + choice_noise * to_log_odds(draw)


@equation
def choose_report(margin: Real, last_report: Flag) -> Flag:
    """Eq. 11: true for a report of H. A tie keeps the last report."""
    return (margin > ZERO) | ((margin == ZERO) & last_report)


@equation
def contradicts(report: Flag, log_odds: Real) -> Flag:
    """Whether a report goes against a credence. Exactly 1/2 contradicts neither report."""
    return where(report, log_odds < ZERO, log_odds > ZERO)
