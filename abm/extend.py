"""Users' own Python functions, which a scenario names. A scenario file alone never runs code."""

import hashlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import FunctionType
from typing import Any, Literal

import numpy as np

from abm.errors import InputError, suggest_names
from abm.introspection import PLUGIN_MODULE_NAME, fingerprint_function

__all__ = [
    "belief_model",
    "feed_ranking",
    "intervention",
    "load_plugin",
    "measure",
    "network_generator",
    "process",
    "social_utility",
    "update_rule",
]

type Kind = Literal[
    "update_rule",
    "social_utility",
    "intervention",
    "measure",
    "network_generator",
    "belief_model",
    "feed_ranking",
    "process",
]
ARGUMENTS: dict[Kind, tuple[str, ...]] = {
    "update_rule": ("log_odds", "strength", "myside"),
    "social_utility": ("identity_utility", "favoured", "conformity_utility", "agreeing"),
    "intervention": ("agents", "dose"),
    "belief_model": ("agent", "opinions", "weights"),
    "feed_ranking": ("reader", "author", "item"),
    "process": ("agents",),
    "measure": ("agents",),
    "network_generator": ("size", "mean_degree", "rng"),
}
DETERMINISM_ADVICE = {
    "intervention": "Draw from agents.rng, and keep nothing between calls.",
    "process": "Draw from agents.rng, and keep nothing between calls.",
    "belief_model": "Use agent.draw.",
    "network_generator": "Draw from its argument rng, which NetworkX takes as seed=rng.",
}


@dataclass(frozen=True)
class Extension:
    kind: Kind
    name: str
    function: FunctionType
    file_sha256: str | None
    """Of the function's file when it was registered. A notebook's function has none."""
    state: tuple[str, ...] = ()
    """The names of a belief model's own per-agent values."""

    @property
    def fingerprint(self) -> str:
        """Changes with the function, and with the helpers and global values that it uses."""
        return fingerprint_function(self.function)

    @property
    def sha256(self) -> str:
        return self.file_sha256 or self.fingerprint

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The arguments after those of its kind."""
        return dict(list(inspect.signature(self.function).parameters.items())[len(ARGUMENTS[self.kind]) :])

    def resolve_arguments(self, parameters: Mapping[str, float]) -> dict[str, Any]:
        """The value of each further argument, given a scenario's `[parameters]`."""
        return {
            name: _convert_to_declared_type(each, parameters[name]) if name in parameters else each.default
            for name, each in self.parameters.items()
        }

    def call_function(self, parameters: Mapping[str, float], *arguments: Any) -> Any:
        with wrap_plugin_errors(f"The {self.kind} {self.name!r}", self.function.__code__.co_filename):
            return self.function(*arguments, **self.resolve_arguments(parameters))

    def check_determinism(self, first: Sequence[Any], second: Sequence[Any]) -> None:
        """Compare the arrays that two calls with the same arguments gave. Libraries may use unseeded generators."""
        if len(first) != len(second) or not all(
            np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-6, atol=1e-9, equal_nan=True)
            for one, other in zip(first, second, strict=True)
        ):
            raise self.build_nondeterminism_error("gave two results for the same arguments")

    def build_nondeterminism_error(self, cause: str) -> InputError:
        advice = DETERMINISM_ADVICE.get(self.kind, "Give anything random in it a fixed seed.")
        return InputError(
            f"The {self.kind} {self.name!r} {cause}, so arms would not be paired and no run could be repeated. {advice}"
        )


def is_annotated_int(parameter: inspect.Parameter) -> bool:
    return parameter.annotation in (int, "int")


def _convert_to_declared_type(parameter: inspect.Parameter, value: float) -> float:
    """A scenario holds floats, but `range` and indices need integers."""
    is_integer = type(parameter.default) is int or is_annotated_int(parameter)
    return int(value) if is_integer and value % 1 == 0 else value


REGISTRY: dict[tuple[Kind, str], Extension] = {}


def _build_decorator[Function: Callable[..., Any]](
    kind: Kind, state: tuple[str, ...] = ()
) -> Callable[[Function], Function]:
    def register_function(function: Function) -> Function:
        plain = _check_signature(kind, function)
        source = Path(plain.__code__.co_filename)
        sha256 = hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else None
        register_extension(Extension(kind, plain.__name__, plain, sha256, state))
        return function

    register_function.__doc__ = (
        f"Register a function of ({', '.join(ARGUMENTS[kind])}) under its name, for scenarios to use."
    )
    return register_function


def _check_signature(kind: Kind, function: Any) -> FunctionType:
    """Arguments go by position, so one that is left out or out of order would get another's value."""
    names = ARGUMENTS[kind]
    requirement = (
        f"@abm.extend.{kind} needs a plain function of ({', '.join(names)}), and then of any parameters of its own"
    )
    if not inspect.isfunction(function):
        raise InputError(f"{requirement}. This is of the type {type(function).__name__}.")
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())
    matches = [
        each.name == name or (each.name not in names and each.default is each.empty)
        for each, name in zip(parameters, names, strict=False)
        if each.kind != each.KEYWORD_ONLY
    ]
    if sum(matches) < len(names) or any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in parameters):
        raise InputError(f"{requirement}. {function.__name__} takes {signature}.")
    return function


update_rule = _build_decorator("update_rule")
social_utility = _build_decorator("social_utility")
intervention = _build_decorator("intervention")
process = _build_decorator("process")
feed_ranking = _build_decorator("feed_ranking")
measure = _build_decorator("measure")
network_generator = _build_decorator("network_generator")


def belief_model(function: Any = None, /, *, state: str | Sequence[str] = ()) -> Any:
    """Register a function of (agent, opinions, weights). `state` names its per-agent numbers, which start at 0."""
    register = _build_decorator("belief_model", (state,) if isinstance(state, str) else tuple(state))
    return register if function is None else register(function)


def register_extension(extension: Extension) -> None:
    """A later function of the same kind and name replaces the earlier one, as when a notebook cell is rerun."""
    REGISTRY[extension.kind, extension.name] = extension


def find_extension(kind: Kind, name: str, key: str = "", built_in: tuple[str, ...] = ()) -> Extension:
    """The extension that a scenario names at `key`, where the names `built_in` are allowed too."""
    if (kind, name) not in REGISTRY:
        allowed = [*built_in, *(other for other_kind, other in REGISTRY if other_kind == kind)]
        raise InputError(
            f"{key or kind} = {name!r} is unknown. {suggest_names(name, allowed)} For a function of your own, "
            f"mark it with @abm.extend.{kind} and, on the command line, give its file with --plugin."
        )
    return REGISTRY[kind, name]


def load_plugin(path: str | Path) -> None:
    """Run a Python file, so that the functions it decorates are registered. It may import the modules beside it."""
    if not Path(path).is_file():
        raise InputError(f"--plugin {path}: there is no such file.")
    # Last, so that a file in that directory cannot shadow a library.
    if (directory := str(Path(path).resolve().parent)) not in sys.path:
        sys.path.append(directory)
    with wrap_plugin_errors(f"The plugin {path}", str(path)):
        runpy.run_path(str(path), run_name=PLUGIN_MODULE_NAME)


@contextmanager
def wrap_plugin_errors(label: str, file: str) -> Iterator[None]:
    """Convert an exception in users' code to an `InputError` that names its line."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        location = f" at {Path(file).name}, line {lines[-1]}" if lines else ""
        raise InputError(f"{label} failed{location}: {type(error).__name__}: {error}") from error
