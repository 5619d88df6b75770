"""The arithmetic that the equations are written in.

Called from Python it is NumPy's. The engine substitutes branch-free float32 versions of `exp`, `log`,
`where`, `clip`, `normal_quantile` and `rounding_error`, so that each equation is written once for both.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from scipy.special import ndtri

# A scalar or an array. NumPy's own types cannot say "whichever was passed in".
type Real = Any
type Flag = Any

EQUATIONS: list[Callable[..., Any]] = []


def equation[Function: Callable[..., Any]](function: Function) -> Function:
    """List a function for the engine to compile, and leave it plain Python."""
    EQUATIONS.append(function)
    return function


class Constant(float):
    """A float that is float32 when compiled, where a bare literal would widen the sum to float64."""


ZERO, HALF, ONE = Constant(0), Constant(0.5), Constant(1)
ROUNDING_STEPS = 16


def exp(x: Real) -> Real:
    return np.exp(x)


def log(x: Real) -> Real:
    return np.log(x)


def where(condition: Flag, then: Real, otherwise: Real) -> Real:
    return np.asarray(np.where(condition, then, otherwise))[()]


def clip(x: Real, cap: Real) -> Real:
    return np.clip(x, -cap, cap)


def normal_quantile(u: Real) -> Real:
    return ndtri(u)


def rounding_error(x: Real) -> Real:
    """How far from 0 rounding can leave a sum of logs, of the type of `x`, that is 0 on paper."""
    return ROUNDING_STEPS * np.finfo(np.result_type(x, 1.0)).eps


@equation
def to_log_odds(credence: Real) -> Real:
    """ln(b / (1 - b))."""
    return log(credence) - log(ONE - credence)


@equation
def to_credence(log_odds: Real) -> Real:
    """The probability b that has these log odds."""
    return ONE / (ONE + exp(-log_odds))


@equation
def to_uniform(bits: Any) -> Real:
    """From 32 random bits, the middle of one of 2**23 equal slices of (0, 1)."""
    return (np.float32(np.int32(bits >> np.uint32(9))) + HALF) * np.float32(2.0**-23)
