"""A sweep's points: every one a valid scenario, and all with one window."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError, suggest_names
from abm.execution.inputs import StudyInputs, check_networks
from abm.measures import get_measures
from abm.randomness import build_generator
from abm.scenario import WHOLE, Scenario, ScenarioSource
from abm.scenario.overrides.parsing import format_setting
from abm.scenario.schema.sweeps import MAX_POINTS, Span, Sweep, flatten_vary
from abm.studies.sweep.axes import (
    build_labels,
    interpolate_values,
    is_integer_setting,
    parse_span,
    space_values,
    strip_label,
)
from abm.studies.variants import Variants, load_without_warnings, unify_windows


@dataclass(frozen=True, eq=False)
class Design:
    settings: Sweep
    points: list[Scenario]
    labels: dict[str, list[Any]]
    """For each varied key, its number or text at every point."""
    reference: int

    def describe(self, point: int) -> str:
        return ", ".join(f"{key} = {labels[point]}" for key, labels in self.labels.items())


def list_axes(settings: Sweep) -> list[tuple[str, ...]]:
    """The keys that move as one, for each direction that the sweep has."""
    partners = {key: keys for keys in settings.together for key in keys}
    return list(dict.fromkeys(partners.get(key, (key,)) for key in settings.vary))


def merge_sweep_settings(
    source: ScenarioSource, vary: Mapping[str, Any] | None, settings: Mapping[str, Any]
) -> Scenario:
    if vary is not None and not isinstance(vary, Mapping):
        raise InputError(f'vary = {vary!r}: must map keys to values, as in {{"agents.myside": [0, 0.1]}}.')
    scenario = load_without_warnings(source)
    own = dict(scenario.sweep or ())
    table = {**own, **settings, "vary": own.get("vary", {}) | flatten_vary(vary or {})}
    return load_without_warnings(scenario, {"sweep": table})


def build_design(scenario: Scenario, check: bool = True) -> Design:
    """`check=False` rebuilds the points of a stored sweep, which need not be runnable here."""
    settings = scenario.sweep
    if not settings or not settings.vary:
        raise InputError("There is nothing to vary. Give --vary KEY=V1,V2,... or a [sweep.vary] table in the scenario.")
    settings.check_overrides()
    spans = {key: parse_span(key, each) for key, each in settings.vary.items() if isinstance(each, dict)}
    integer_keys = _find_integer_keys(scenario, settings, spans)
    free = {key: span for key, span in spans.items() if settings.samples and span.count is None}
    listed = {
        key: space_values(key, spans[key], key in integer_keys) if key in spans else each
        for key, each in settings.vary.items()
        if key not in free
    }
    values, labels = {}, {}
    for keys, fractions in _compute_axis_fractions(scenario, settings, listed).items():
        for key in keys:
            if key in free:
                values[key] = labels[key] = interpolate_values(free[key], key in integer_keys, fractions)
            else:
                names, picks = build_labels(key, listed[key], len(keys) > 1), (fractions * len(listed[key])).astype(int)
                values[key], labels[key] = (
                    [strip_label(listed[key][pick]) for pick in picks],
                    [names[pick] for pick in picks],
                )
    overrides = (dict(zip(values, point, strict=True)) for point in zip(*values.values(), strict=True))
    labels = {key: labels[key] for key in settings.vary}
    reference = find_points("reference", settings.reference, labels)[0]
    design = Design(settings, unify_windows(Variants(scenario, overrides, warn=check, check=check)), labels, reference)
    _check_claims(scenario, design)
    return design


def _check_claims(scenario: Scenario, design: Design) -> None:
    names = scenario.claim_names
    for name in design.settings.claims or ():
        if name not in names:
            raise InputError(f"sweep.claims: there is no claim {name!r}. {suggest_names(name, names)}")
    for index, point in enumerate(design.points):
        if point.claim_names != names:
            raise InputError(
                f"With {design.describe(index)}: the claims are {list(point.claim_names)}, but every point must have "
                f"the scenario's claims, {list(names)}. Vary their settings, as in claims.NAME.evidence."
            )


def check_points(plan: Design, inputs: StudyInputs) -> None:
    """What can be known only once the points' files are read."""
    _check_names(plan.settings, (inputs.get_source(point).scenario for point in plan.points))
    check_networks(map(inputs.get_source, plan.points), plan.describe)


def _check_names(settings: Sweep, points: Iterable[Scenario]) -> None:
    """Some point must have each measure and group that is asked for. Groups may come from a point's files."""
    groups, measures = {WHOLE: None}, dict[str, Any]()
    for point in points if settings.measures or settings.groups else ():
        groups |= dict.fromkeys(point.groups)
        measures |= get_measures(point)
    for kind, requested, known in (("group", settings.groups, groups), ("measure", settings.measures, measures)):
        for name in requested or ():
            if name not in known:
                raise InputError(f"sweep.{kind}s: there is no {kind} {name!r}. {suggest_names(name, known)}")
    requested = settings.measures or ()
    if (
        requested
        and WHOLE not in (settings.groups or groups)
        and all(measures[name].whole_society_only for name in requested)
    ):
        raise InputError(f"sweep.groups: {requested[0]} is taken only of the whole society. Add the group {WHOLE!r}.")


def _find_integer_keys(scenario: Scenario, settings: Sweep, spans: dict[str, Span]) -> set[str]:
    if not spans:
        return set()
    first = {key: each["low"] if key in spans else strip_label(each[0]) for key, each in settings.vary.items()}
    (point,) = Variants(scenario, [first], warn=False, check=False)
    return {key for key in spans if is_integer_setting(point, key)}


def _compute_axis_fractions(
    scenario: Scenario, settings: Sweep, listed: dict[str, list[Any]]
) -> dict[tuple[str, ...], NDArray[np.float64]]:
    """For each axis, how far along it every point lies, from 0 to below 1."""
    axes = list_axes(settings)
    for keys in axes:
        if len({len(listed[key]) for key in keys if key in listed}) > 1:
            counts = ", ".join(f"{key} has {len(listed[key])}" for key in keys if key in listed)
            raise InputError(f"Keys that move together need as many values each, but {counts}.")
    if samples := settings.samples:
        streams = {keys: build_generator(scenario.seed, 0, f"sweep/{keys[0]}") for keys in axes}
        return {keys: (rng.permutation(samples) + rng.random(samples)) / samples for keys, rng in streams.items()}
    sizes = [len(listed[keys[0]]) for keys in axes]
    if prod(sizes) > MAX_POINTS:
        raise InputError(
            f"The grid has {' x '.join(f'{size:,}' for size in sizes)} = {prod(sizes):,} points; the limit is "
            f"{MAX_POINTS:,}. Use fewer values, or a Latin hypercube, by giving a number of samples."
        )
    middles = [(np.arange(size) + 0.5) / size for size in sizes]
    return dict(zip(axes, np.array(list(product(*middles))).T, strict=True))


def find_points(role: str, requested: Any, labels: Mapping[str, list[Any]]) -> list[int]:
    """The point with a number, or those that have some values by key. `role` is what a message calls them."""
    points = range(len(next(iter(labels.values()))))
    if not isinstance(requested, Mapping):
        if isinstance(requested, bool) or not isinstance(requested, Integral) or requested not in points:
            raise InputError(
                f"{role} = {format_setting(requested)}: must be a point's number, from 0 to {points[-1]}, "
                "or its values by key."
            )
        return [int(requested)]
    found = list(points)
    for key, given in flatten_vary(requested).items():
        if key not in labels:
            raise InputError(f"{role}: {key!r} is not varied. {suggest_names(key, labels)}")
        value = given[0] if len(given) == 1 and isinstance(given, list) else given
        known = dict.fromkeys(str(labels[key][point]) for point in found)
        found = [point for point in found if labels[key][point] in (value, format_setting(value))]
        if not found:
            raise InputError(
                f"{role}: no point has {key} = {format_setting(value)}. {suggest_names(format_setting(value), known)}"
            )
    return found
