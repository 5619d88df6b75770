"""Compiling a user's plain Python function, with the helpers that it calls."""

from collections.abc import Callable, Sequence
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit, types
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted, overload

from abm.cognition import maths
from abm.compiler.fast_maths import register_equations
from abm.compiler.jit import INLINED, INTERNAL
from abm.compiler.single_precision import SinglePrecisionCompiler, find_float32_substitute
from abm.introspection import DottedName, list_dotted_names

SCALAR_OPTIONS = INLINED | {"pipeline_class": SinglePrecisionCompiler}
ARRAY_OPTIONS = INTERNAL | {"_nrt": True, "boundscheck": True}


@njit(**ARRAY_OPTIONS)  # type: ignore[untyped-decorator]
def _clip_values(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    """Numba's own `np.clip` rejects a scalar."""
    raised = a if a_min is None else np.maximum(a, a_min)
    return raised if a_max is None else np.minimum(raised, a_max)


class RuleCompilationError(Exception):
    """The message is Numba's, which names the file and the line."""


def compile_rule(function: FunctionType, argument_types: Sequence[Any]) -> tuple[Any, bool]:
    """The compiled function, and whether it always returns a number.

    A function of scalars works in float32, so that it vectorises. One that takes an array has NumPy's usual arithmetic.
    """
    register_equations()
    try:
        rule = _Cloner(any(isinstance(each, types.Array) for each in argument_types)).clone_function(function)
        rule.compile(tuple(argument_types))
    except (NumbaError, UnsupportedBytecodeError, AttributeError, ValueError) as error:
        raise RuleCompilationError(str(error)) from error
    return rule, isinstance(rule.nopython_signatures[0].return_type, types.Float | types.Integer | types.Boolean)


def defer_rule(get_rule: Callable[[Sequence[Any]], Any]) -> Callable[[tuple[Any, ...]], Any]:
    """A compiled function of a tuple of arguments. A caller that is loaded from the disk cache never gets the rule."""

    def call_rule(_arguments: tuple[Any, ...]) -> None: ...

    @overload(call_rule, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
    def build_call(_arguments: Any) -> Any:
        rule = get_rule(tuple(_arguments))
        return lambda _arguments: np.float32(rule(*_arguments))

    return call_rule


class _Cloner:
    """Makes compiled copies of functions, in which the names that they use stand for what can be compiled."""

    def __init__(self, takes_arrays: bool) -> None:
        self._takes_arrays, self._clones = takes_arrays, dict[FunctionType, Any]()

    def clone_function(self, function: FunctionType) -> Any:
        if function in self._clones:
            return self._clones[function]
        code, names = function.__code__, ({} if self._takes_arrays else {"float": np.float32}) | function.__globals__
        # Loading from the disk cache imports the module named here, which a plugin's name would not allow.
        names["__name__"] = __name__
        cells = tuple(CellType() for _ in code.co_freevars)
        # Numba passes every argument by position.
        by_position = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        clone = FunctionType(by_position, names, function.__name__, defaults, cells)
        self._clones[function] = njit(**ARRAY_OPTIONS if self._takes_arrays else SCALAR_OPTIONS)(clone)
        used = list_dotted_names(code)
        self._substitute_names(names, used)
        for name, cell, original in zip(code.co_freevars, cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._substitute_value(original.cell_contents, _get_attributes(name, used))
        return self._clones[function]

    def _substitute_names(self, names: dict[str, Any], used: Sequence[DottedName]) -> None:
        for name in {each[0] for each in used} & names.keys():
            names[name] = self._substitute_value(names[name], _get_attributes(name, used))

    def _substitute_value(self, value: Any, attributes: Sequence[DottedName]) -> Any:
        if isinstance(value, ModuleType):
            module = ModuleType(value.__name__)
            vars(module).update(vars(value))
            self._substitute_names(vars(module), attributes)
            return module
        if not self._takes_arrays and (substitute := find_float32_substitute(value)) is not value:
            return substitute
        if value is np.clip:
            return _clip_values
        value = value.py_func if is_jitted(value) else value
        if isinstance(value, FunctionType) and value not in maths.EQUATIONS and value.__module__ != maths.__name__:
            if (value.__module__ or "").startswith("abm."):
                raise ValueError(f"{value.__name__} is for Python only. The engine's equations include update_log_odds")
            if not (value.__module__ or "").startswith("numpy"):
                return self.clone_function(value)
        return value


def _get_attributes(name: str, used: Sequence[DottedName]) -> list[DottedName]:
    return [each[1:] for each in used if each[0] == name and each[1:]]
