"""Compiling a plain Python function so that it works in float32 and vectorises, as the built-in equations do.

Left to itself, Numba widens a sum to float64 at the first literal, and calls the C library for one exp at a time.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import overload

from abm.cognition import maths
from abm.cognition.maths import ONE, ZERO, Real, clip, where
from abm.compiler.jit import INLINED, inlined
from abm.compiler.pipeline import WideVectorCompiler

f32 = np.float32
EXP_LIMIT, TWO, NAN, INFINITY = f32(87), f32(2), f32(np.nan), f32(np.inf)


@inlined
def _compute_exp(x: Real) -> Real:
    return where(x == x, maths.exp(clip(f32(x), EXP_LIMIT)), NAN)


@inlined
def _compute_natural_log(x: Real) -> Real:
    return where(x > ZERO, maths.log(f32(x)), where(x == ZERO, -INFINITY, NAN))


@inlined
def _compute_log(x: Real, base: Real = None) -> Real:
    if base is None:
        return _compute_natural_log(x)
    return _compute_natural_log(x) / _compute_natural_log(base)


@inlined
def _compute_tanh(x: Real) -> Real:
    """Near 0 the quotient cancels, and would lose the sign of decayed log odds, so a series takes over."""
    x = f32(x)
    series = x * (ONE - x * x * (f32(1 / 3) - x * x * (f32(2 / 15) - x * x * f32(17 / 315))))
    return where(abs(x) < f32(0.25), series, ONE - TWO / (_compute_exp(TWO * x) + ONE))


@inlined
def _compute_power(x: Real, y: Real) -> Real:
    x, y = f32(x), f32(y)
    size = where(x == ZERO, where(y > ZERO, ZERO, INFINITY), _compute_exp(y * _compute_natural_log(abs(x))))
    # A negative number has integer powers only.
    sign = where(np.floor(y) != y, NAN, where(np.floor(y / TWO) == y / TWO, ONE, -ONE))
    return where(y == ZERO, ONE, where(x < ZERO, sign * size, size))


@inlined
def _clip_range(a: Real, a_min: Real = None, a_max: Real = None) -> Real:
    raised = f32(a) if a_min is None else where(a < a_min, f32(a_min), f32(a))
    return raised if a_max is None else where(raised > a_max, f32(a_max), raised)


@inlined
def _compute_integer_power(x: int, y: int) -> Real:
    """Numba's gives 0 for a negative power."""
    return f32(np.float64(x) ** y)


def _build_float32_operator(operation: Callable[[Any, Any], Any], fast: Callable[[Any, Any], Any] | None = None) -> Any:
    """An operator that works in float32 unless both of its operands are integers."""
    on_floats = fast or operation

    def apply_operator(_a: Any, _b: Any) -> None: ...

    @overload(apply_operator, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
    def select_implementation(a: Any, b: Any) -> Any:
        if isinstance(a, types.Float) or isinstance(b, types.Float):
            return lambda a, b: on_floats(f32(a), f32(b))
        return lambda a, b: operation(a, b)

    return apply_operator


FUNCTIONS = {
    "exp": _compute_exp,
    "log": _compute_log,
    "tanh": _compute_tanh,
    "pow": _compute_power,
    "power": _compute_power,
}
OPERATORS = {
    each: _build_float32_operator(each) for each in (operator.add, operator.sub, operator.mul, operator.truediv)
}
OPERATORS[operator.pow] = _build_float32_operator(_compute_integer_power, _compute_power)


class _ReplaceOperators(FunctionPass):  # type: ignore[misc]
    _name = "float32_operators"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in list(block.find_insts(ir.Assign)):
                value, at = assignment.value, assignment.loc
                if isinstance(value, ir.Expr) and value.op in ("binop", "inplace_binop"):
                    operation = value.fn if value.op == "binop" else value.immutable_fn
                    if operation in OPERATORS:
                        name = block.scope.redefine("$operator", at)
                        found = ir.Assign(ir.Global(operation.__name__, OPERATORS[operation], at), name, at)
                        block.body.insert(block.body.index(assignment), found)
                        assignment.value = ir.Expr.call(name, [value.lhs, value.rhs], (), at)
        return True


register_pass(mutates_CFG=False, analysis_only=False)(_ReplaceOperators)


class SinglePrecisionCompiler(WideVectorCompiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        position = [step for step, _ in pipeline.passes].index(IRProcessing)
        pipeline.passes.insert(position, (_ReplaceOperators, "work in float32"))
        pipeline.finalize()
        return [pipeline]


def find_float32_substitute(value: Any) -> Any:
    """The vectorisable version of one of `math`'s or NumPy's functions, or else `value` itself."""
    for name, fast in FUNCTIONS.items():
        if any(value is getattr(module, name, fast) for module in (math, np, maths)):
            return fast
    if value is np.clip or value is np.where:  # Numba's own need arrays
        return _clip_range if value is np.clip else where
    return value
