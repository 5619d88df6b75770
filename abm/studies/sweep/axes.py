"""The values that a sweep gives one key, and their labels in the results."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from math import floor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from abm.errors import InputError
from abm.extend import is_annotated_int
from abm.scenario import Scenario
from abm.scenario.keys import WILDCARD, split_key
from abm.scenario.overrides.parsing import format_setting
from abm.scenario.schema.sweeps import Span, is_labelled
from abm.scenario.validation.extensions import list_extensions
from abm.scenario.validation.messages import format_validation_error


def parse_span(key: str, table: Mapping[str, Any]) -> Span:
    try:
        return Span.model_validate(table)
    except ValidationError as error:
        raise InputError(format_validation_error(error, f"The range of {key}")) from None


def is_integer_setting(scenario: Scenario, key: str) -> bool:
    """Whether a key, which the scenario has a value for, takes integers only."""
    if (parts := split_key(key))[0] == "parameters" and parts[1:]:
        takers = (each.parameters.get(parts[1]) for each in list_extensions(scenario))
        return any(map(is_annotated_int, filter(None, takers)))
    node: Any = scenario
    for part in parts:
        items = dict(enumerate(node)) if isinstance(node, tuple) else node if isinstance(node, dict) else vars(node)
        node = next(item for name, item in items.items() if part in (str(name), WILDCARD))
    return isinstance(node[0] if isinstance(node, tuple) else node, int)


def space_values(key: str, span: Span, is_integer: bool) -> list[Any]:
    if span.count is None:
        raise InputError(
            f"The range of {key} needs a count, as in {span.low:g}:{span.high:g}:5 or count = 5. "
            "For a Latin hypercube, give the number of samples instead."
        )
    values = (np.geomspace if span.log else np.linspace)(span.low, span.high, span.count)
    return list(dict.fromkeys(round(value) if is_integer else _round_value(value) for value in values))


def interpolate_values(span: Span, is_integer: bool, fractions: NDArray[np.float64]) -> list[Any]:
    """The values at some shares of the way. Integers at the ends get as many as those between."""
    low, high = span.low, span.high + is_integer
    values = low * (high / low) ** fractions if span.log else low + (high - low) * fractions
    return [floor(min(value, span.high)) if is_integer else _round_value(value) for value in values]


def _round_value(value: float) -> float:
    return float(f"{value:.12g}")


def strip_label(value: Any) -> Any:
    return value["value"] if is_labelled(value) else value


def build_labels(key: str, values: Sequence[Any], repeats: bool) -> list[Any]:
    """Numbers if all are, and otherwise short texts that tell the values apart."""
    shown = [_unwrap_singleton(value) for value in values]
    if all(isinstance(each, int | float) and not isinstance(each, bool) for each in shown):
        labels = shown
    else:
        labels = [
            format_setting(value["label"]) if is_labelled(value) else short
            for value, short in zip(
                values, _abbreviate_values([_unwrap_singleton(strip_label(value)) for value in values]), strict=True
            )
        ]
    meanings: dict[Any, Any] = {}
    for label, value in zip(labels, values, strict=True):
        if label in meanings and meanings[label] != _unwrap_singleton(value):
            raise InputError(
                f'{key}: two values would both be called {label}. Name them, as in {{label = "a", value = ...}}.'
            )
        meanings[label] = _unwrap_singleton(value)
    if not repeats and len(meanings) < len(labels):
        raise InputError(f"{key}: the value {Counter(labels).most_common(1)[0][0]} is listed twice.")
    return labels


def _unwrap_singleton(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _abbreviate_values(values: list[Any]) -> list[str]:
    if all(isinstance(value, Path) for value in values):
        common = os.path.commonpath([value.parent for value in values])
        names = [value.name for value in values]
        return (
            names if len(set(names)) == len(set(values)) else [each.relative_to(common).as_posix() for each in values]
        )
    if len(values) < 2 or not all(isinstance(value, dict) for value in values):
        return [format_setting(value) for value in values]
    for name in ("kind", "path", "dist"):
        if all(name in value for value in values):
            texts = _abbreviate_values([value[name] for value in values])
            if len(set(texts)) == len(values):
                return texts
    of_tables = all(isinstance(item, dict | list) for value in values for item in value.values())
    if of_tables and len({tuple(value) for value in values}) == len(values):  # such as sets of arms
        return [", ".join(value) or "none" for value in values]
    shared = [name for name, item in values[0].items() if all(value.get(name) == item for value in values)]
    return [
        format_setting({name: item for name, item in value.items() if name not in shared})[1:-1] or "default"
        for value in values
    ]
