"""Drawing parameter sets from a scenario's `[uncertainty]` and the default ranges."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError, suggest_names
from abm.io.tables import read_table
from abm.measures import Values
from abm.randomness import build_generator
from abm.scenario import Scenario
from abm.scenario.keys import covers_key, expand_key, split_key
from abm.scenario.saving import resolve_settings
from abm.scenario.schema.uncertainty import UNVARIABLE_KEYS, Uncertainty
from abm.scenario.validation.ineffective_settings import find_ineffective_settings
from abm.studies.robustness.parameters import Parameter, list_default_parameters
from abm.studies.sweep.axes import build_labels, is_integer_setting, parse_span, space_values, strip_label
from abm.studies.variants import Variants


@dataclass(frozen=True, eq=False)
class ParameterSets:
    parameters: list[Parameter]
    overrides: list[dict[str, Any]]
    """For each draw, the values by dotted key, for `Variants`."""
    labels: dict[str, list[Any]]
    """By dotted key, each draw's value as a number or a short text."""


def draw_parameter_sets(scenario: Scenario, count: int, fixed: Collection[str] = ()) -> ParameterSets:
    """A Latin hypercube of `count` draws. Keys that `fixed` covers are not varied, as with `uncertainty.fixed`.

    Any groups that come from data must be filled in, as in `runner.scenario`. Each setting has its own random stream,
    so its values do not depend on which others vary.
    """
    parameters = _list_parameters(scenario, fixed)
    overrides: list[dict[str, Any]] = [{} for _ in range(count)]
    labels = {}
    for parameter in parameters:
        quantiles = _draw_quantiles(scenario.seed, parameter.stream or parameter.key, count)
        labels[parameter.key] = parameter.compute_labels(quantiles)
        for draw, value in zip(overrides, parameter.compute_values(quantiles), strict=True):
            draw[parameter.key] = value
    return ParameterSets(parameters, overrides, labels)


def _draw_quantiles(seed: int, stream: str, count: int) -> Values:
    rng = build_generator(seed, 0, f"uncertainty/{stream}")
    # The margin keeps values off an end that the setting's allowed range excludes.
    return (rng.permutation(count) + rng.uniform(0.01, 0.99, count)) / count


def _list_parameters(scenario: Scenario, further_fixed: Collection[str]) -> list[Parameter]:
    settings = scenario.uncertainty or Uncertainty()
    stated = [_parse_parameter(scenario, key, values) for key, values in settings.vary.items()]
    for key in settings.vary:
        if _is_covered(key, settings.fixed):
            raise InputError(f"uncertainty.vary has {key}, and uncertainty.fixed holds it. Remove it from one of them.")
    from_source = list(_read_parameters(settings.source)) if settings.source else []
    stated += [each for each in from_source if not _is_covered(each.key, settings.vary)]
    defaults = list_default_parameters(scenario)
    _check_fixed_keys(scenario, settings.fixed, [each.key for each in stated + defaults])
    if stated and not settings.defaults:
        defaults = []
    keys = [each.key for each in stated]
    defaults = [
        each
        for each in defaults
        if not _is_covered(each.key, keys) and not any(_is_covered(key, [each.key]) for key in keys)
    ]
    parameters = [each for each in stated + defaults if not _is_covered(each.key, [*settings.fixed, *further_fixed])]
    # One range may give another setting an effect, so this is decided at the medians, and not in the scenario itself.
    medians = {each.key: each.compute_values(np.array([0.5]))[0] for each in parameters}
    ineffective = [each.key for each in find_ineffective_settings(Variants(scenario, [medians], warn=False)[0])]
    return [
        each
        for each in parameters
        if each.key in keys or not any(covers_key(key, split_key(each.key)) for key in ineffective)
    ]


def _is_covered(key: str, patterns: Iterable[str]) -> bool:
    return any(covers_key(split_key(pattern), split_key(key)) for pattern in patterns)


def _check_fixed_keys(scenario: Scenario, fixed: Iterable[str], varied: list[str]) -> None:
    """A misspelt key would hold nothing."""
    table = resolve_settings(scenario)

    def has_setting(parts: list[str]) -> bool:
        node: Any = table
        for part in parts:
            children = dict(enumerate(node)) if isinstance(node, list | tuple) else node
            children = {str(name): item for name, item in children.items()} if isinstance(children, dict) else {}
            if (node := children.get(part)) is None:
                return False
        return True

    for key in fixed:
        is_varied = any(_is_covered(each, [key]) for each in varied)
        if not is_varied and not any(map(has_setting, expand_key(table, split_key(key)))):
            raise InputError(f"uncertainty.fixed: the scenario has no setting {key}. {suggest_names(key, varied)}")


def _parse_parameter(scenario: Scenario, key: str, values: Any) -> Parameter:
    if isinstance(values, Mapping):
        span = parse_span(key, values)
        ends = Variants(scenario, [{key: span.low}, {key: span.high}], warn=False)
        is_integer = is_integer_setting(ends[0], key)
        if span.count is None:
            return Parameter(key, "stated", span.low, span.high, "log" if span.log else "linear", is_integer)
        values = space_values(key, span, is_integer)
    labels = tuple(build_labels(key, values, repeats=True))
    return Parameter(key, "stated", scale="choice", choices=tuple(map(strip_label, values)), labels=labels)


def _read_parameters(path: Path) -> Iterator[Parameter]:
    """The columns share a stream, so each draw is a whole row, and the settings keep their correlations."""
    table = read_table(path)
    if not len(table):
        raise InputError(f"{path} has no rows. It needs a row for each parameter set.")
    for index, key in enumerate(table.header or ()):
        if (name := split_key(key)[0]) in UNVARIABLE_KEYS or name not in Scenario.model_fields:
            raise InputError(
                f"{path}: the column {key!r} is not a setting of the model. Each column's name must be a dotted key "
                "such as agents.forgetting, as in a calibration's region.csv."
            )
        table.get_column_index(key)  # rejects a repeated name
        cells = table.get_column_at(index)
        numbers = cells.parse_numbers()
        cells.reject_rows(~np.isfinite(numbers), "It must be a number.")
        values = tuple(numbers.tolist())
        yield Parameter(key, "source", min(values), max(values), "choice", False, values, values, "source")
