"""The measures that a scenario selects in `record.measures`: built-in ones and users' functions."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError
from abm.extend import find_extension
from abm.measures import opinion
from abm.measures.snapshot import MeasuredAgents, Snapshot
from abm.measures.standard import CONDITIONAL_MEASURES, MEASURES, Measure, Values
from abm.measures.structure import NO_SIDE, Structure, get_measured_network
from abm.scenario import WHOLE, Record, Scenario
from abm.scenario.schema.recording import NULL_SUFFIX

DEFAULT_STEP_COUNT = 11


@dataclass(frozen=True)
class OpinionMeasure(Measure):
    compute: Callable[[Values, Record], float]
    """From the credences of the whole society, or of one group."""


@dataclass(frozen=True)
class NetworkMeasure(Measure):
    compute: Callable[[Structure, Any], float]
    by_side: bool
    public: bool
    null: bool


def _define_variants(
    name: str, label: str, compute: Callable[[Structure, Any], float], by_side: bool = False
) -> dict[str, Measure]:
    """Of private and of public opinion, each on the observed network and under the null."""
    return {
        f"{'public_' * public}{name}{NULL_SUFFIX * null}": NetworkMeasure(
            f"{label} ({'public' if public else 'private'}{', null' * null})",
            "neither",
            compute,
            by_side,
            public,
            null,
            whole_society_only=True,
            in_unit_interval=False,
        )
        for public in (False, True)
        for null in (False, True)
    }


OPTIONAL_MEASURES: dict[str, Measure] = {
    "bimodality": OpinionMeasure("Bimodality", "neither", lambda b, _: opinion.bimodality(b).coefficient),
    "size_parity": OpinionMeasure("Size parity", "neither", lambda b, _: opinion.size_parity(b)),
    "esteban_ray": OpinionMeasure(
        "Esteban-Ray", "neither", lambda b, record: opinion.esteban_ray(b, record.esteban_ray_alpha)
    ),
    "extremity": OpinionMeasure("Extremity", "neither", lambda b, _: opinion.extremity(b)),
    "group_distance": Measure("Distance between groups", "neither", whole_society_only=True),
    **_define_variants("neighbour_correlation", "Neighbour correlation", Structure.compute_neighbour_correlation),
    **_define_variants("ei_index", "E-I index", Structure.compute_ei_index, by_side=True),
    **_define_variants("modularity", "Modularity", Structure.compute_modularity, by_side=True),
    **_define_variants("generalized_euclidean", "Generalized Euclidean", Structure.compute_generalized_euclidean),
}


def get_optional_measures(scenario: Scenario) -> dict[str, Measure]:
    """In the order of their columns. Users' own functions need not be registered."""
    names = []
    for name in scenario.record.measures:
        names.append(name)
        if name == "bimodality":  # alone, it scores a split of 99 to 1 like one of 50 to 50
            names.append("size_parity")
        if scenario.record.null and name + NULL_SUFFIX in OPTIONAL_MEASURES:
            names.append(name + NULL_SUFFIX)
    return {name: get_measure(name) for name in names}


def get_measure(name: str) -> Measure:
    """Any name that is not built in is a user's measure, whose scale is unknown."""
    built_in = MEASURES.get(name) or CONDITIONAL_MEASURES.get(name) or OPTIONAL_MEASURES.get(name)
    return built_in or Measure(name.replace("_", " ").capitalize(), "neither", in_unit_interval=False)


def get_measure_steps(scenario: Scenario) -> list[int]:
    """The steps at which the optional measures are computed."""
    if not scenario.record.measures:
        return []
    if scenario.record.measure_steps:
        return sorted(set(scenario.record.measure_steps))
    # Inside the window the steps are even, so that an effect weighs all of it alike.
    first, last = scenario.effect_window
    outside = {step for step in _space_steps(0, scenario.steps) if not first <= step <= last}
    return sorted(outside | _space_steps(first, last))


def _space_steps(first: int, last: int) -> set[int]:
    return {round(step) for step in np.linspace(first, last, DEFAULT_STEP_COUNT).tolist()}


def compute_optional_measures(snapshot: Snapshot) -> Values:
    """By [optional measure, group], with the whole society first."""
    scenario, measures = snapshot.scenario, get_optional_measures(snapshot.scenario)
    free = np.flatnonzero(~snapshot.committed)
    members = [free, *np.split(free, np.searchsorted(free, np.cumsum(snapshot.network.group_sizes)[:-1]))]
    credences = [snapshot.credence[rows] for rows in members]
    values = np.full((len(measures), len(members)), np.nan)
    for row, (name, each) in zip(values, measures.items(), strict=True):
        if isinstance(each, OpinionMeasure):
            row[:] = [each.compute(credence, scenario.record) for credence in credences]
        elif isinstance(each, NetworkMeasure):
            row[0] = _compute_network_measure(each, snapshot)
        elif name == "group_distance":
            row[0] = opinion.group_distance(*credences[1:])
        else:
            row[:] = _compute_custom_measure(name, snapshot, members)
    return values


def _compute_network_measure(measure: NetworkMeasure, snapshot: Snapshot) -> float:
    stances = np.where(snapshot.silent, 0, 2.0 * snapshot.report - 1) if measure.public else 2 * snapshot.credence - 1
    opinions = stances[~snapshot.committed]
    values = np.where(opinions == 0, NO_SIDE, opinions > 0) if measure.by_side else opinions
    structures = get_measured_network(snapshot).nulls if measure.null else [get_measured_network(snapshot).observed]
    defined = [value for each in structures if not np.isnan(value := measure.compute(each, values))]
    return sum(defined) / len(defined) if defined else np.nan


def _compute_custom_measure(name: str, snapshot: Snapshot, members: list[NDArray[np.intp]]) -> list[float]:
    """For the whole society and each group, whose rows are `members`. An empty group has NaN."""
    extension, scenario = find_extension("measure", name, "record.measures"), snapshot.scenario

    def measure_group(group: str, rows: NDArray[np.intp]) -> float:
        agents = MeasuredAgents(group, snapshot.step, snapshot.replicate, scenario.truth, snapshot, rows)
        return _convert_to_float(name, extension.call_function(scenario.parameters, agents)) if len(rows) else np.nan

    values = [measure_group(*each) for each in zip([WHOLE, *scenario.groups], members, strict=True)]
    if snapshot.replicate == 0:
        extension.check_determinism(values[:1], [measure_group(WHOLE, members[0])])
    return values


def _convert_to_float(name: str, value: Any) -> float:
    if isinstance(value, np.ndarray | np.bool_) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or abs(value) > 1e300:  # type: ignore[operator]
        text = f"an array of the shape {value.shape}" if getattr(value, "shape", ()) else repr(value)
        raise InputError(
            f"The measure {name!r} returned {text[:80]}. It must return one finite number, or NaN where it has none."
        )
    return float(value)
