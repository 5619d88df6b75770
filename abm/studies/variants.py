"""Many variants of one scenario, all checked before any runs."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from abm.errors import InputError, ScenarioWarning, join_items
from abm.scenario import Scenario, ScenarioSource, load_scenario
from abm.scenario.keys import WILDCARD, covers_key, expand_key, split_key
from abm.scenario.loading import build_scenario, check_runnable
from abm.scenario.overrides.parsing import format_setting
from abm.scenario.schema.input_files import to_builtin
from abm.scenario.validation.ineffective_settings import (
    IneffectiveSetting,
    find_ineffective_settings,
    list_ineffective_warnings,
)


class Variants(list[Scenario]):
    """With `check=False`, for a study that has already run, variants are only validated."""

    def __init__(
        self, scenario: Scenario, overrides: Iterable[Mapping[str, Any]], warn: bool = True, check: bool = True
    ) -> None:
        base, points = scenario.model_copy(update={"sweep": None}), list(overrides)
        # A side effect at even one point spoils its comparison with the others.
        side_effects: dict[str, None] = {}
        for each in points:
            variant, messages = _build_variant(base, each, check)
            self.append(variant)
            side_effects |= dict.fromkeys(messages)
        for message in [*_describe_ineffective_settings(self, points), *side_effects] if warn and points else ():
            warnings.warn(message, ScenarioWarning, stacklevel=1)


def list_common_warnings(variants: list[Scenario]) -> list[str]:
    """The warnings of ineffective settings that hold in every variant."""
    common = list(list_ineffective_warnings(variants[0]))
    for variant in variants[1:]:
        if not common:
            break
        messages = set(list_ineffective_warnings(variant))
        common = [message for message in common if message in messages]
    return common


def _describe_ineffective_settings(variants: list[Scenario], points: list[Mapping[str, Any]]) -> Iterator[str]:
    """Only those that are ineffective in every variant: a range may well start at 0."""
    common = list_common_warnings(variants)
    yield from common
    for key, first_value in points[0].items():
        if any(each.get(key) != first_value for each in points):
            causes = _find_causes(variants, key)
            if any(each.message not in common for each in causes):
                reasons = "; ".join(dict.fromkeys(each.reason for each in causes))
                yield f"Varying {key} cannot have any effect: {reasons}."
            elif not causes and _has_constant_levers(variants, key):
                yield f"Varying {key} cannot have any effect: with the stated levers, every kind has the same values."


def _has_constant_levers(variants: list[Scenario], key: str) -> bool:
    """Whether `key` is the kind of interventions, and no lever differs between the variants."""
    parts = split_key(key)
    if (parts[0], parts[3:]) != ("arms", ["kind"]):
        return False
    levers = ([each.levers for arm in variant.arms.values() for each in arm] for variant in variants)
    return all(one == other for one, other in pairwise(levers))


def _find_causes(variants: list[Scenario], key: str) -> list[IneffectiveSetting]:
    """The ineffective settings that contain `key`. There are none if it may act in some variant."""
    causes = {}
    for variant in variants:
        outermost_first = sorted(find_ineffective_settings(variant), key=lambda each: len(each.key))
        for parts in expand_key(to_builtin(variant), split_key(key)):
            cause = next((each for each in outermost_first if covers_key(each.key, parts)), None)
            if cause is None:
                return []
            causes[cause.message] = cause
    return list(causes.values())


def load_without_warnings(source: ScenarioSource, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """For a scenario that is only the base of variants: a setting that is ineffective there need not be in them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ScenarioWarning)
        return load_scenario(source, overrides)


def unify_windows(points: list[Scenario]) -> list[Scenario]:
    """Each point's own default starts at its own first delivery, which would flatter a late one."""
    first = min((step for point in points for arm in point.arms if (step := point.get_first_delivery(arm))), default=1)
    return [
        point if point.window else point.model_copy(update={"window": (min(first, point.steps), point.steps)})
        for point in points
    ]


def _build_variant(base: Scenario, overrides: Mapping[str, Any], check: bool) -> tuple[Scenario, list[str]]:
    # A table is set before any setting in it, and `*` before a name.
    order = sorted(overrides, key=lambda key: (len(parts := split_key(key)), WILDCARD not in parts))
    try:
        variant, messages = build_scenario(base, {key: overrides[key] for key in order})
        if check:
            check_runnable(variant)
    except InputError as error:
        raise InputError(f"With {format_overrides(overrides)}: {str(error).removeprefix('scenario: ')}") from None
    # Sharing what is unchanged keeps thousands of variants small.
    changed = {split_key(key)[0] for key in order}
    same = {name: value for name, value in vars(base).items() if name not in changed and value == vars(variant)[name]}
    return variant.model_copy(update=same), messages


def format_overrides(overrides: Mapping[str, Any]) -> str:
    return join_items(f"{key} = {format_setting(value)}" for key, value in overrides.items())
