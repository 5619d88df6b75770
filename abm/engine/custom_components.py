"""Users' compiled functions, as components beside the built-in ones or in their place."""

import dis
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Lock
from types import FunctionType
from typing import Any

from abm.compiler import inlined
from abm.compiler.cache import hash_sources
from abm.compiler.user_functions import RuleCompilationError, compile_rule, defer_rule
from abm.engine.layout import LAYOUT
from abm.errors import InputError, join_items, suggest_names
from abm.extend import Extension, Kind, find_extension
from abm.introspection import find_references, is_user_file
from abm.model import custom
from abm.model.beliefs import BELIEF_MODELS
from abm.model.beliefs.myside import MYSIDE
from abm.model.component import Component, Parameter
from abm.model.feeds.rankings import RANKINGS, list_rankings
from abm.model.settings import ScenarioSettings
from abm.model.utilities import UTILITIES

MAX_PARAMETERS, MAX_STATES, MAX_RANKINGS = 40, 8, 4
RESULT_COLUMNS = ("arm", "replicate", "claim", "id", "label", "group", "degree", "perceived_support", "false_post")
RESERVED_PREFIXES = ("model_", "candidate_", "author_")
SOURCES_HASH = hash_sources(__name__)
DECLARERS: dict[Kind, Callable[[custom.UserFunction], Component]] = {
    "update_rule": custom.declare_update_rule,
    "social_utility": custom.declare_social_utility,
    "belief_model": custom.declare_belief_model,
    "feed_ranking": custom.declare_feed_ranking,
}
REPLACED: dict[Kind, Component] = {"update_rule": MYSIDE, "social_utility": UTILITIES}
_lock = Lock()
_components: dict[str, Component] = {}


def _list_functions(scenario: ScenarioSettings) -> list[tuple[Kind, str]]:
    rules = scenario.rules
    named: list[tuple[Kind, str | None]] = [("update_rule", rules.update), ("social_utility", rules.social)]
    named.append(("belief_model", None if rules.belief in BELIEF_MODELS else rules.belief))
    rankings = [name for name in list_rankings(scenario) if name not in RANKINGS]
    if len(rankings) > MAX_RANKINGS:
        raise InputError(f"The scenario uses {len(rankings)} rankings of your own; the limit is {MAX_RANKINGS}.")
    named += [("feed_ranking", name) for name in rankings]
    return [(kind, name) for kind, name in named if name]


def add_custom_components(scenario: ScenarioSettings, built_in: tuple[Component, ...]) -> tuple[Component, ...]:
    components = list(built_in)
    for kind, name in _list_functions(scenario):
        extension = find_extension(kind, name)
        # Compiling freezes a function's helpers and global values, so the fingerprint covers them too.
        key = f"{kind}/{name}/{list(extension.parameters)}/{extension.state}/{extension.fingerprint}/{SOURCES_HASH}"
        with _lock:
            if key not in _components:
                _components[key] = _build_component(extension, key)
        if kind in REPLACED:
            components[components.index(REPLACED[kind])] = _components[key]
        else:
            components.append(_components[key])
    return tuple(components)


@contextmanager
def wrap_custom_errors(scenario: ScenarioSettings) -> Iterator[None]:
    """Compiled code has no traceback, so the message names every function that may have raised."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        if not (functions := _list_functions(scenario)):
            raise
        labels = " or ".join(f"{kind} {name!r}" for kind, name in functions)
        raise InputError(f"The {labels} failed: {type(error).__name__}: {error}") from error


def _build_component(extension: Extension, key: str) -> Component:
    kind, name = extension.kind, extension.name
    if len(extension.parameters) > MAX_PARAMETERS:
        problem = f"has {len(extension.parameters)} parameters; the limit is {MAX_PARAMETERS}"
        raise InputError(f"The {kind} {name!r} {problem}.")
    if kind == "belief_model":
        _check_state(extension)

    def declare_parameter(parameter: str) -> Parameter:
        # Looked up for each scenario, since a default can change without a change to the machine code.
        return Parameter(
            f"{kind}/{name}/{parameter}",
            "float32",
            lambda scenario, _: find_extension(kind, name).resolve_arguments(scenario.parameters)[parameter],
        )

    parameters = tuple(map(declare_parameter, extension.parameters))
    call_rule = defer_rule(lambda argument_types: _compile_extension(extension, argument_types))
    rule: custom.BoundRule = inlined(lambda _group, arguments: call_rule(arguments))
    for parameter in reversed(parameters):
        rule = _bind_parameter(rule, parameter.name)
    component = DECLARERS[kind](custom.UserFunction(name, rule, extension.state))
    for stage in component.stages:
        if (function := getattr(stage, "function", None)) and function.__closure__:
            function.cache_key = f"{key}/{function.__name__}"
    return replace(component, parameters=component.parameters + parameters)


def _bind_parameter(rule: custom.BoundRule, name: str) -> custom.BoundRule:
    return inlined(lambda group, arguments: rule(group, (*arguments, group[name])))


def _check_state(extension: Extension) -> None:
    label, state = f"The belief_model {extension.name!r}", extension.state
    reserved_names = {*LAYOUT.indices, *RESULT_COLUMNS, *custom.AGENT_FIELDS, *custom.AGENT_FIELDS.values()}
    if len(state) > MAX_STATES:
        raise InputError(f"{label} has {len(state)} names in its state; the limit is {MAX_STATES}.")
    for name in state:
        if (
            not isinstance(name, str)
            or not name.isidentifier()
            or name in reserved_names
            or name.startswith(RESERVED_PREFIXES)
        ):
            raise InputError(f"{label} has {name!r} in its state: must be an identifier that the model does not use.")
        if state.count(name) > 1:
            raise InputError(f"{label} has {name!r} in its state twice.")
    for _, instruction in _iter_instructions(extension, "STORE_ATTR"):
        if instruction.argval not in state:
            raise InputError(
                f"{label} sets {instruction.argval!r}, which is not in its state ({join_items(state) or 'none'}). "
                "Return the new credence, and name values of your own as in belief_model(state=[...])."
            )


def _iter_instructions(extension: Extension, opname: str) -> Iterator[tuple[str, dis.Instruction]]:
    """Each such instruction of the function and of the user's helpers, with the name of its file."""
    for each in find_references(extension.function, contents=False):
        if isinstance(each, FunctionType) and is_user_file(each.__globals__.get("__file__")):
            file = Path(each.__code__.co_filename).name
            yield from (
                (file, instruction) for instruction in dis.get_instructions(each) if instruction.opname == opname
            )


def _compile_extension(extension: Extension, argument_types: Sequence[Any]) -> Any:
    label = f"The {extension.kind} {extension.name!r}"
    try:
        rule, returns_number = compile_rule(extension.function, argument_types)
    except (RuleCompilationError, KeyError) as error:
        problem = _describe_unknown_attribute(extension, error) or _describe_compilation_error(extension, str(error))
        raise InputError(f"{label} cannot be compiled{problem}") from error
    if not returns_number:
        raise InputError(f"{label} must return a number, whichever branch it takes.")
    return rule


def _describe_unknown_attribute(extension: Extension, error: Exception) -> str | None:
    """Numba raises a bare `KeyError` for a record, and names no alternatives for a named tuple."""
    if isinstance(error, KeyError):
        name, allowed = error.args[0], [*custom.AGENT_FIELDS, *extension.state]
    elif match := re.search(r"Unknown attribute '(\w+)' of type (Reader|Author|Item)\(", str(error)):
        name, allowed = match[1], getattr(custom, match[2])._fields
    else:
        return None
    uses = (
        (file, each.line_number) for file, each in _iter_instructions(extension, "LOAD_ATTR") if each.argval == name
    )
    return f"{_format_location(uses)}: there is no attribute {name!r}. {suggest_names(name, allowed)}"


def _describe_compilation_error(extension: Extension, message: str) -> str:
    cause = next(line for line in message.splitlines() if line.strip() and not line.startswith("Failed in"))
    if match := re.match(r"No implementation of function Function\(<\D*?(\w+)'?(?: at \w+)?>", cause):
        cause = f"{match[1]} does not take these arguments"
    locations = re.findall(r'File "(.*)", line (\d+)', message)
    in_user_code = ((Path(file).name, line) for file, line in locations if is_user_file(os.path.abspath(file)))
    allowed = (
        "loops, lists, `math` and most of NumPy, but no generator expression"
        if extension.kind == "belief_model"
        else "tuples, `math`, NumPy's scalar functions and other such functions, but no list, dictionary"
    )
    return (
        f"{_format_location(in_user_code)}: {cause.rstrip('.:')}. "
        f"It may use numbers, `if`, {allowed} or import of its own."
    )


def _format_location(locations: Iterator[tuple[str, Any]]) -> str:
    return next((f" at {file}, line {line}" for file, line in locations), "")
