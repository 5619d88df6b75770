"""Running every arm and replicate of one scenario."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from abm.errors import ScenarioWarning
from abm.execution.replicate import ReplicateOutput
from abm.execution.runner import StudyRunner
from abm.measures import get_measures, get_standard_measures
from abm.scenario import Scenario, ScenarioSource, load_scenario
from abm.scenario.schema.scenario import MAX_TIMESERIES_ROWS
from abm.scenario.schema.sweeps import DEFAULT_MAX_REPLICATES
from abm.stats import Estimate, compute_window_mean, estimate
from abm.studies.precision import check_limit_has_precision, check_precision, reach_precision
from abm.studies.protocol import StudyPlan
from abm.studies.run.results import Results, build_results
from abm.studies.sweep.plan import plan_sweep
from abm.studies.variants import load_without_warnings


def plan_run(
    scenario: ScenarioSource,
    *,
    precision: float | None = None,
    max_replicates: int | None = None,
) -> StudyPlan[Any]:
    """Run every arm and replicate of a scenario. One with a `[sweep]` runs as `sweep` would, and gives its results.

    With `precision`, replicates are added until no effect's interval has a larger half-width.
    """
    scenario = load_without_warnings(scenario)
    if scenario.sweep and scenario.sweep.vary:
        return plan_sweep(scenario, precision=precision, max_replicates=max_replicates)
    if scenario.sweep:
        warnings.warn("[sweep] varies nothing, so the scenario runs without it.", ScenarioWarning, stacklevel=3)
    scenario = load_scenario(scenario.model_copy(update={"sweep": None}))
    check_limit_has_precision(precision, max_replicates)
    if max_replicates is None:
        row_limit = MAX_TIMESERIES_ROWS * scenario.replicates // scenario.timeseries_row_count
        max_replicates = max(min(DEFAULT_MAX_REPLICATES, row_limit), scenario.replicates)
    if precision is not None:
        check_precision(precision, scenario.replicates, max_replicates)
        load_without_warnings(scenario, {"replicates": max_replicates})
    compute = partial(_compute_results, precision=precision, max_replicates=max_replicates)
    return StudyPlan(Results.kind, scenario, compute, precision and (precision, max_replicates), keeps_all_output=True)


def keep_outcome(_scenario: Scenario, outcome: ReplicateOutput) -> list[Any]:
    return [outcome.values, outcome.rows]


def _compute_results(runner: StudyRunner, precision: float | None, max_replicates: int) -> Results:
    scenario = runner.scenario
    shape = (
        len(get_measures(scenario)),
        len(scenario.arm_names),
        0,
        scenario.steps + 1,
        scenario.claim_count * (len(scenario.groups) + 1),
    )
    values, rows = np.empty(shape), []

    def extend_values(replicates: int, share: float) -> None:
        nonlocal values
        previous, start = values, values.shape[2]
        values = np.empty((*shape[:2], replicates, *shape[3:]))
        values[:, :, :start] = previous
        for _, result in runner.iterate_results([scenario], keep_outcome, range(start, replicates), share):
            values[:, result.arms, result.replicate], new_rows = result.value
            rows.append(new_rows)

    def estimate_effects(replicates: int, share: float) -> list[Estimate]:
        extend_values(replicates, share)
        levels = compute_window_mean(values[: len(get_standard_measures(scenario))], scenario.effect_window, axis=3)
        return [estimate(levels[:, 1:] - levels[:, :1] if scenario.arms else levels, axis=2)]

    if precision is None:
        extend_values(scenario.replicates, 1)
        return build_results(scenario, values, rows, {})
    reached = reach_precision(estimate_effects, precision, scenario.replicates, max_replicates, runner.progress)
    extended = scenario.model_copy(update={"replicates": reached["replicates"]})
    return build_results(extended, values, rows, {"precision": reached})
