"""The extensions that a scenario names."""

import random
from collections.abc import Iterator, Sequence
from inspect import Parameter
from numbers import Real
from typing import Any

import numpy as np

from abm.errors import InputError, suggest_names
from abm.extend import REGISTRY, Extension, Kind, find_extension
from abm.introspection import find_references
from abm.model.beliefs import BELIEF_MODELS
from abm.model.feeds.rankings import RANKINGS
from abm.scenario.schema.networks import CustomNetwork
from abm.scenario.schema.recording import BUILT_IN_MEASURES
from abm.scenario.schema.scenario import Scenario

COMPILED_KINDS = ("update_rule", "social_utility", "belief_model", "feed_ranking")


def list_extensions(scenario: Scenario) -> list[Extension]:
    """Without duplicates. A name that is not registered is an error."""
    return list(dict.fromkeys(_find_extensions(scenario)))


def _find_extensions(scenario: Scenario) -> Iterator[Extension]:
    if isinstance(scenario.network, CustomNetwork):
        yield scenario.network.find_generator()
    for name in scenario.record.measures:
        yield from _find_unless_built_in("measure", name, "record.measures", BUILT_IN_MEASURES)
    yield from _find_unless_built_in("belief_model", scenario.rules.belief, "rules.belief", tuple(BELIEF_MODELS))
    if scenario.feed:
        yield from _find_unless_built_in("feed_ranking", scenario.feed.ranking, "feed.ranking", tuple(RANKINGS))
    for index, process in enumerate(scenario.processes):
        yield find_extension("process", process.action, f"processes.{index}.action")
    if scenario.rules.update:
        yield find_extension("update_rule", scenario.rules.update, "rules.update")
    if scenario.rules.social:
        yield find_extension("social_utility", scenario.rules.social, "rules.social")
    lists: dict[str, Sequence[Any]] = {f"arms.{name}": arm for name, arm in scenario.arms.items()}
    lists["optimization.options"] = scenario.optimization.options if scenario.optimization else ()
    for prefix, interventions in lists.items():
        for index, intervention in enumerate(interventions):
            if intervention.action:
                yield find_extension("intervention", intervention.action, f"{prefix}.{index}.action")
            if intervention.ranking:
                key = f"{prefix}.{index}.ranking"
                yield from _find_unless_built_in("feed_ranking", intervention.ranking, key, tuple(RANKINGS))


def _find_unless_built_in(kind: Kind, name: str, key: str, built_in: tuple[str, ...]) -> Iterator[Extension]:
    if name not in built_in:
        yield find_extension(kind, name, key, built_in)
    elif (kind, name) in REGISTRY:
        raise InputError(f"{key}: {name!r} is a built-in {kind.replace('_', ' ')}. Give your function another name.")


def check_extensions(scenario: Scenario) -> None:
    """Separate from validation, so that stored results open without the code that made them."""
    extensions = list_extensions(scenario)
    known = [name for each in extensions for name in each.parameters]
    for name in scenario.parameters:
        if name not in known:
            raise InputError(f"parameters.{name}: no extension in this scenario takes it. {suggest_names(name, known)}")
    for each in extensions:
        _check_no_global_generator(each)
        for name, value in each.resolve_arguments(scenario.parameters).items():
            if value is Parameter.empty:
                raise InputError(f"parameters.{name} is missing. The {each.kind} {each.name!r} needs a number for it.")
            if each.kind in COMPILED_KINDS and not isinstance(value, Real):
                raise InputError(f"The {each.kind} {each.name!r} has {name}={value!r}: a parameter must be a number.")


def _check_no_global_generator(extension: Extension) -> None:
    """What a shared generator gives depends on what any thread drew before."""
    generators = random.Random | np.random.RandomState | np.random.Generator
    for value in find_references(extension.function, contents=False):
        if isinstance(value, generators) or isinstance(getattr(value, "__self__", None), generators):
            raise extension.build_nondeterminism_error("uses a global random generator")
