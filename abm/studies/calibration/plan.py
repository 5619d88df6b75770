"""Running the trials of a calibration, and checking its fit on fresh seeds."""

from itertools import count as counting
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.execution.runner import StudyRunner
from abm.measures import Values
from abm.randomness import derive_key
from abm.scenario import Scenario, ScenarioSource
from abm.stats.intervals import compute_nanmean
from abm.studies.calibration.fit import build_reducer, build_whitener, check_fit, check_no_missing_values
from abm.studies.calibration.region import build_settings_table
from abm.studies.calibration.results import CalibrationResults
from abm.studies.calibration.search import Search
from abm.studies.calibration.targets import SERIES, TargetSource, open_targets, validate_targets
from abm.studies.protocol import StudyPlan
from abm.studies.ranges import (
    Bounds,
    Interval,
    add_ranged_feed,
    build_intervals,
    build_overrides,
    load_base_scenario,
    select_arms,
    validate_ranges,
)
from abm.studies.variants import Variants, format_overrides

MAX_SETTINGS = 12
CHECK_REPLICATES = 30
REGION_POINTS_KEPT = 500
MIN_TRIALS, MAX_TRIALS = 40, 5000


def plan_calibration(
    scenario: ScenarioSource,
    targets: TargetSource,
    ranges: Bounds,
    *,
    trials: int | None = None,
) -> StudyPlan[CalibrationResults]:
    """Fit some settings, each within its (low, high) in `ranges`, to a file or DataFrame of targets.

    Its columns are step, measure, value and standard_error, and if need be group, claim, arm and against. A target
    with an `against` arm is the paired difference of `arm` minus that arm. Each of `trials` (default: 80, and 60 for
    each setting) runs the scenario's `replicates`.
    """
    scenario, (table, files) = load_base_scenario(scenario), open_targets(targets)
    ends = validate_ranges(ranges, MAX_SETTINGS)
    scenario = add_ranged_feed(scenario, ends)
    if "steps" in ranges:
        raise InputError("steps cannot be fitted: the length of a run changes nothing at the targets' steps.")
    count = 80 + 60 * len(ends) if trials is None else trials
    if not isinstance(count, Integral) or not MIN_TRIALS <= count <= MAX_TRIALS:
        raise InputError(f"trials = {trials!r}: must be an integer from {MIN_TRIALS} to {MAX_TRIALS:,}.")
    parameters = {"ranges": ends, "trials": int(count)}

    def compute_results(runner: StudyRunner) -> CalibrationResults:
        intervals = build_intervals(runner, ends)
        fitted, tables, check = _fit_settings(runner, intervals, validate_targets(table, runner.scenario), int(count))
        return CalibrationResults(runner.scenario, fitted, **tables, provenance=parameters | {"check": check})

    return StudyPlan(CalibrationResults.kind, scenario, compute_results, parameters, input_hashes=files)


def _fit_settings(
    runner: StudyRunner, intervals: list[Interval], targets: pd.DataFrame, trials: int
) -> tuple[Scenario, dict[str, pd.DataFrame], dict[str, Any]]:
    scenario, errors = runner.scenario, targets["standard_error"].to_numpy()
    check_replicates = max(scenario.replicates, CHECK_REPLICATES)
    all_runs = trials * scenario.replicates + 2 * check_replicates

    # Each trial has its own seed. A shared seed would give all the same error, which more trials cannot average out.
    seeds = (derive_key(scenario.seed, number, "trial") >> 1 for number in counting())

    def run_points(points: Values, cells: pd.DataFrame, replicates: int, seed: int | None = None) -> Values:
        overrides = [
            build_overrides(intervals, point) | {"seed": next(seeds) if seed is None else seed} for point in points
        ]
        variants = Variants(scenario, overrides, warn=False)
        arms = {*cells["arm"], *cells.get("against", ())}
        lean = [select_arms(each, arms) for each in variants]
        share = len(points) * replicates / all_runs
        return np.array(list(runner.run_scenarios(lean, build_reducer(cells), range(replicates), share)))

    def compute_residuals(points: Values) -> Values:
        means = compute_nanmean(run_points(points, targets, scenario.replicates), 1)
        for point, each in zip(points, means, strict=True):
            check_no_missing_values(targets, each, format_overrides(build_overrides(intervals, point)))
        return means - targets["value"].to_numpy(np.float64)

    search = Search(intervals, compute_residuals, scenario.seed)
    good = search.find_best_point(trials // 2, errors)
    whiten = build_whitener(errors, run_points(good[np.newaxis], targets, check_replicates)[0])
    region = search.map_region(trials - trials // 2, whiten)

    best, series = search.points[region.best], targets.filter(SERIES).drop_duplicates()
    fresh_seed = derive_key(scenario.seed, 0, "fresh") >> 33
    fresh = run_points(best[np.newaxis], series, check_replicates, seed=fresh_seed)[0]
    settings = build_settings_table(intervals, best, region.points)
    fit, curves, check = check_fit(targets, series, fresh, settings, scenario.replicates)
    tried = pd.DataFrame([build_overrides(intervals, point) for point in search.points]).reset_index(names="trial")
    kept = np.vstack([region.edges, region.points[:: -(-len(region.points) // REGION_POINTS_KEPT)]])
    tables = {
        "settings": settings.assign(status="poor fit") if check["poor"] else settings,
        "fit": fit,
        "curves": curves,
        "trials": tried.assign(misfit=(whiten(np.array(search.residuals)) ** 2).sum(-1)),
        "region": pd.DataFrame([build_overrides(intervals, point) for point in kept.round(6)]),
    }
    return Variants(scenario, [build_overrides(intervals, best)], warn=False)[0], tables, check | {"seed": fresh_seed}
