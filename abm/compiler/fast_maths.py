"""Float32 arithmetic that LLVM can vectorise, put in place of `cognition.maths` when compiling.

The coefficients are Chebyshev and least-squares fits, good to float32 rounding.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload, register_jitable, typeof_impl

from abm.cognition import maths
from abm.cognition.maths import HALF, ONE, Real
from abm.compiler.intrinsics import fma
from abm.compiler.jit import INLINED, inlined

f32 = np.float32
LN2, LOG2_E = f32(math.log(2)), f32(1 / math.log(2))
ROOT_HALF_BITS = f32(math.sqrt(0.5)).view(np.int32)
# Adding 1.5 * 2**23 rounds to a whole number, which is then the low bits of the float.
ROUNDER = f32(1.5 * 2**23)
ROUNDING_ERROR = f32(maths.ROUNDING_STEPS * np.finfo(f32).eps)

# Highest power first. (e^r - 1) / r in r; ln((1 + s) / (1 - s)) / s in s^2; the quantile's ratio in w.
EXP = tuple(map(f32, (0.0083631731, 0.041875644, 0.16666577, 0.49999372, 1.0)))
LOG = tuple(map(f32, (0.41294909, 0.66652267, 2.0000002)))
QUANTILE_TOP = tuple(map(f32, (3.4763524e-5, 9.1842259e-4, 0.011026628, 0.0844567, 0.43389152, 1.2533142)))
QUANTILE_BOTTOM = tuple(map(f32, (1.3088945e-6, 1.8118728e-4, 1.8921169e-3, 0.032256717, 0.084396862, 1.0)))


@inlined
def evaluate_polynomial(x: Real, coefficients: tuple[f32, ...]) -> Real:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = fma(total, x, coefficient)
    return total


def exp(x: Real) -> Real:
    """For x within 87 of 0. Log odds never pass 37."""
    shifted = fma(x, LOG2_E, ROUNDER)
    rest = fma(ROUNDER - shifted, LN2, x)
    bits = f32(fma(rest, evaluate_polynomial(rest, EXP), ONE)).view(np.int32)
    return np.int32(bits + (f32(shifted).view(np.int32) << 23)).view(f32)


def log(x: Real) -> Real:
    """Exactly 0 at 1, and finite even at 0 and infinity."""
    bits = f32(x).view(np.int32)
    power = np.int32(bits - ROOT_HALF_BITS) >> 23
    rest = np.int32(bits - (power << 23)).view(f32)
    s = (rest - ONE) / (rest + ONE)
    return fma(f32(np.int32(power)), LN2, s * evaluate_polynomial(s * s, LOG))


def where(condition: Real, then: Real, otherwise: Real) -> Real:
    return then if condition else otherwise


def clip(x: Real, cap: Real) -> Real:
    x = x if x < cap else cap
    return x if x > -cap else -cap


def rounding_error(x: Real) -> Real:
    return ROUNDING_ERROR


def normal_quantile(u: Real) -> Real:
    """The standard normal's inverse distribution function, for u at least 2**-24 from 0 and from 1."""
    w = -maths.log(f32(4) * u * (ONE - u))
    return f32(2) * (u - HALF) * evaluate_polynomial(w, QUANTILE_TOP) / evaluate_polynomial(w, QUANTILE_BOTTOM)


def register_equations() -> None:
    """Let compiled code call each function that has been marked with `@equation` so far."""
    for equation in maths.EQUATIONS:
        _register_equation(equation)


@cache
def _register_equation(equation: Callable[..., Any]) -> None:
    register_jitable(**INLINED)(equation)


def _substitute_function(fast: Callable[..., Any]) -> None:
    overload(getattr(maths, fast.__name__), jit_options=INLINED, strict=False)(lambda *_types: fast)


typeof_impl.register(maths.Constant)(lambda _value, _context: types.float32)
for _fast in (exp, log, where, clip, normal_quantile, rounding_error):
    _substitute_function(_fast)
