"""Updating with myside bias (Baccini & Hartmann 2022, eqs. 3 and 4)."""

from typing import Literal

from abm.cognition.maths import HALF, ZERO, Flag, Real, clip, equation, exp, log, where

Rule = Literal["symmetric", "published"]


@equation
def myside_push(log_odds: Real, myside: Real, symmetric: Flag = True) -> Real:
    """What the bias adds to the log odds with any accepted argument: -ln(x'/x) of eq. 3."""
    mirrored = symmetric & (log_odds < ZERO)
    push = log(HALF + HALF * exp(myside * where(mirrored, -log_odds, log_odds)))
    return where(mirrored, -push, push)


@equation
def update_log_odds(log_odds: Real, strength: Real, myside: Real, symmetric: Flag = True) -> Real:
    """Eq. 4 in log odds, for an argument of strength -ln x."""
    return log_odds + strength + myside_push(log_odds, myside, symmetric)


@equation
def bounded_push(log_odds: Real, strength: Real, myside: Real) -> Real:
    """The symmetric push, clipped to the size of the argument's strength. The bound is our assumption."""
    return clip(myside_push(log_odds, myside, True), abs(strength))
