"""The ways to compile a function.

There is no `fastmath`: every operation is IEEE's, so results do not depend on a processor's vector width.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from numba import njit
from numba.core import event

from abm.compiler.cache import enable_cache, hash_sources
from abm.compiler.pipeline import WideVectorCompiler

# Without NumPy's error model each division has a branch to raise ZeroDivisionError, which stops vectorising.
# Compiled code allocates nothing, so `_nrt` can turn off the atomic reference counting of every array.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": False, "pipeline_class": WideVectorCompiler}
INTERNAL: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INLINED: dict[str, Any] = {**INTERNAL, "forceinline": True}


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return cast(Function, njit(**INTERNAL)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """The same, but copied into each caller, so that a loop around it can be vectorised."""
    return cast(Function, njit(**INLINED)(function))


def entry_point[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code on disk."""
    dispatcher = njit(**OPTIONS, no_cfunc_wrapper=True)(function)
    enable_cache(dispatcher, function, hash_sources(function.__module__))
    return cast(Function, dispatcher)


_results: list[Any] = []
"""Keeps alive the machine code whose addresses have been handed out."""


def compile_to_address(function: Callable[..., None], argument_types: tuple[Any, ...], key: str) -> int:
    """Compile a function for `intrinsics.call_address`. The `key` must identify all that its closure holds."""
    dispatcher = njit(**INTERNAL)(function)
    enable_cache(dispatcher, function, key)
    dispatcher.compile(argument_types)
    _results.append(result := dispatcher.overloads[argument_types])
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@contextmanager
def on_first_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once if anything is compiled, and not merely loaded from disk."""

    class FirstCompileListener(event.Listener):  # type: ignore[misc]
        called = False

        def on_start(self, _event: Any) -> None:
            if not self.called:
                self.called = True
                callback()

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompileListener()):
        yield
