"""Validating the design of a power analysis, and running its experiments."""

import warnings
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from abm.errors import InputError, ScenarioWarning, join_items
from abm.execution.runner import StudyRunner
from abm.execution.tasks import ReplicateDriver
from abm.model.settings import Range
from abm.networks import Network
from abm.scenario import WHOLE, FileNetwork, Scenario, ScenarioSource, load_scenario
from abm.stats.levels import Names, select_claims, select_names
from abm.studies.power.experiment import (
    ASSIGNMENTS,
    BY_GROUP,
    CLUSTER,
    INDIVIDUAL,
    MIN_UNITS,
    Design,
    find_clusters,
    run_experiments,
)
from abm.studies.power.outcomes import check_measure
from abm.studies.power.results import PowerResults, build_power_tables
from abm.studies.protocol import StudyPlan
from abm.studies.ranges import select_arms
from abm.studies.variants import load_without_warnings

DEFAULT_EXPERIMENTS, MAX_EXPERIMENTS, MAX_SAMPLE_SIZES = 1000, 100_000, 20


def plan_power(
    scenario: ScenarioSource,
    *,
    measure: str,
    sample_sizes: int | Iterable[int],
    arm: str | None = None,
    assignments: Names = INDIVIDUAL,
    cluster_by: str | None = None,
    groups: Names = None,
    claims: Names = None,
    step: int | None = None,
    reliability: float = 1.0,
    attrition: float = 0.0,
    adjust_baseline: bool = False,
    alpha: float = 0.05,
    experiments: int = DEFAULT_EXPERIMENTS,
) -> StudyPlan[PowerResults]:
    """How often a randomised experiment on `arm` detects its effect on `measure`, and how far spillover biases it.

    `assignments` are "individual" and "cluster". `cluster_by` is a node column of your own network, or "group" for a
    generated one; the default is detected communities. The sample is of `groups` (default: those that the arm targets),
    and is surveyed at `step` (default: the window's last). Each design is simulated `experiments` times.
    """
    scenario = load_without_warnings(scenario)
    arm = _select_arm(scenario, arm)
    check_measure(scenario, measure)
    assignments = select_names("assignment", assignments or INDIVIDUAL, ASSIGNMENTS)
    scenario = _load_studied_scenario(scenario, arm, cluster_by, assignments)
    step = scenario.effect_window[1] if step is None else step
    _check_integer("step", step, scenario.get_first_delivery(arm) or 1, scenario.steps, " (the first delivery on)")
    _check_integer("experiments", experiments, 2, MAX_EXPERIMENTS)
    _check_number("reliability", reliability, Range(0.01, 1))
    _check_number("attrition", attrition, Range(0, 0.99))
    _check_number("alpha", alpha, Range(0, 0.5, above=True))
    requested = Design(
        arm,
        measure,
        _validate_sample_sizes(sample_sizes),
        assignments,
        getattr(scenario.network, "cluster_by", cluster_by) or "",
        [groups] if isinstance(groups, str) else list(groups or ()),
        select_claims(scenario, claims),
        int(step),
        float(reliability),
        float(attrition),
        bool(adjust_baseline),
    )
    options = {"alpha": float(alpha), "experiments": int(experiments)}

    def compute_results(runner: StudyRunner) -> PowerResults:
        design = replace(requested, groups=_select_groups(runner.scenario, arm, requested.groups))
        tables = build_power_tables(design, _run_replicates(runner, design, int(experiments)), alpha)
        return PowerResults(runner.scenario, *tables, provenance=asdict(design) | options)

    return StudyPlan(PowerResults.kind, scenario, compute_results, asdict(requested) | options)


def _run_replicates(runner: StudyRunner, design: Design, count: int) -> Any:
    scenario, clusters = runner.scenario, None
    network = runner.inputs.get_source(scenario).input_data
    if CLUSTER in design.assignments and isinstance(network, Network) and not scenario.network.shuffle:
        clusters = find_clusters(scenario, network, 0, design.cluster_by)
    driver, values = ReplicateDriver(partial(run_experiments, design, clusters)), []
    # The first replicate runs alone, since it checks the design against the society.
    for replicates in (range(1), range(1, count)):
        (batch,) = runner.run_scenarios([scenario], driver, replicates, len(replicates) / count)
        values += batch
    return np.array(values)


def _select_arm(scenario: Scenario, arm: str | None) -> str:
    if not scenario.arms:
        raise InputError("The scenario has no arm to test. Add one, as in [[arms.nudge]].")
    if arm is None and len(scenario.arms) > 1:
        raise InputError(f"arm is missing. The scenario has several: {join_items(scenario.arms)}.")
    (name,) = select_names("arm to test", None if arm is None else str(arm), scenario.arms)
    if not scenario.arms[name]:
        raise InputError(f"arm = {name!r} has no intervention to assign.")
    return name


def _load_studied_scenario(scenario: Scenario, arm: str, cluster_by: str | None, assignments: list[str]) -> Scenario:
    """With one arm and no sweep, so that warnings and the report are about what is run."""
    overrides = {}
    if cluster_by is not None:
        if CLUSTER not in assignments:
            raise InputError(f"cluster_by = {cluster_by!r} has no effect unless the assignments include {CLUSTER!r}.")
        if isinstance(scenario.network, FileNetwork):
            overrides["network.cluster_by"] = cluster_by
        elif cluster_by != BY_GROUP:
            raise InputError(
                f"cluster_by = {cluster_by!r}: only a network from your own data has columns. Use {BY_GROUP!r} for the "
                "scenario's groups, or leave it out for detected communities."
            )
    if scenario.sweep and scenario.sweep.vary:
        message = "The scenario's [sweep] is left out: a power analysis uses only the base settings."
        warnings.warn(message, ScenarioWarning, stacklevel=4)
    return load_scenario(select_arms(scenario, [arm]).model_copy(update={"sweep": None}), overrides)


def _select_groups(scenario: Scenario, arm: str, requested: list[str]) -> list[str]:
    targeted = [name for each in scenario.arms[arm] for name in scenario.get_target_groups(each)]
    names = select_names("group", requested or targeted, [WHOLE, *scenario.groups])
    return [name for name in scenario.groups if name in names or WHOLE in names]


def _validate_sample_sizes(sample_sizes: Any) -> list[int]:
    sizes = list(sample_sizes) if np.iterable(sample_sizes) and not isinstance(sample_sizes, str) else [sample_sizes]
    if not 1 <= len(sizes) <= MAX_SAMPLE_SIZES:
        raise InputError(f"sample_sizes has {len(sizes):,} values: give from 1 to {MAX_SAMPLE_SIZES}.")
    for size in sizes:
        if not isinstance(size, Integral) or size < MIN_UNITS:
            raise InputError(f"sample_size = {size!r}: must be an integer, at least {MIN_UNITS}.")
    return sorted(set(map(int, sizes)))


def _check_integer(name: str, value: Any, low: int, high: int, hint: str = "") -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} = {value!r}: must be an integer from {low:,} to {high:,}{hint}.")


def _check_number(name: str, value: Any, allowed: Range) -> None:
    if not isinstance(value, Real) or float(value) not in allowed:
        raise InputError(f"{name} = {value!r}: must be {allowed}.")
