"""Running the design of a sensitivity analysis."""

from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd

from abm.errors import InputError, suggest_names
from abm.execution.runner import StudyRunner
from abm.measures import get_measures
from abm.randomness import derive_key
from abm.scenario import CONTROL, WHOLE, ScenarioSource
from abm.stats.intervals import compute_nanmean
from abm.stats.levels import Names, Steps, resolve_steps, select_claims, select_names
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
from abm.studies.sensitivity.methods import METHODS, Method
from abm.studies.sensitivity.outputs import check_steps, compute_outputs, list_outputs
from abm.studies.sensitivity.results import MIN_SAMPLES, SensitivityResults, build_index_tables
from abm.studies.variants import Variants, unify_windows

MAX_SETTINGS = 100
MAX_POINTS = 100_000
DEFAULT_MEASURES = ("public_support", "polarization")


def plan_sensitivity(
    scenario: ScenarioSource,
    ranges: Bounds,
    *,
    method: str = "sobol",
    samples: int | None = None,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    arms: Names = None,
    levels: bool = False,
    steps: Steps = "window",
) -> StudyPlan[SensitivityResults]:
    """How much each setting, varied over its (low, high) in `ranges`, drives some arms' effects on some measures.

    `method` is "sobol" or "morris". For control, or with `levels`, it is the measures' levels that are analysed.
    Each point runs the scenario's `replicates`.
    """
    scenario, method = load_base_scenario(scenario), str(method).lower()
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. {suggest_names(method, METHODS)}")
    ends = validate_ranges(ranges, MAX_SETTINGS)
    scenario = add_ranged_feed(scenario, ends)
    samples = _count_samples(METHODS[method], samples, len(ends))
    arms = select_names("arm", arms or list(scenario.arms) or CONTROL, scenario.arm_names)
    measures = select_names("measure", measures or DEFAULT_MEASURES, get_measures(scenario))
    groups = [groups] if isinstance(groups, str) else list(groups or [WHOLE])
    claims = select_claims(scenario, claims)
    steps = steps if steps in ("window", "last") else resolve_steps(scenario, steps)
    details = {"method": method, "samples": samples, "steps": steps, "ranges": ends}
    parameters = details | {"arms": arms, "claims": claims, "groups": groups, "measures": measures, "levels": levels}

    def compute_results(runner: StudyRunner) -> SensitivityResults:
        outputs = list_outputs(runner.scenario, arms, claims, groups, measures, levels)
        tables = _run_design(runner, build_intervals(runner, ends), METHODS[method], samples, outputs, steps)
        return SensitivityResults(runner.scenario, *tables, provenance=details)

    return StudyPlan(SensitivityResults.kind, scenario, compute_results, parameters)


def _count_samples(method: Method, samples: int | None, settings: int) -> int:
    count = method.samples if samples is None else samples
    if not isinstance(count, Integral) or count < MIN_SAMPLES:
        raise InputError(f"samples = {samples!r}: must be an integer, at least {MIN_SAMPLES}.")
    if (points := count * (settings + 1 + method.extra_points)) > MAX_POINTS:
        raise InputError(f"samples = {count:,} makes {points:,} points, and the limit is {MAX_POINTS:,}.")
    if method is METHODS["sobol"] and count & (count - 1):
        below = 1 << (int(count).bit_length() - 1)
        raise InputError(f"samples = {count}: Sobol's method needs a power of 2, such as {below} or {2 * below}.")
    return int(count)


def _run_design(
    runner: StudyRunner, intervals: list[Interval], method: Method, samples: int, outputs: pd.DataFrame, steps: Steps
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    seed, arms = runner.scenario.seed, set(outputs["arm"])
    design = method.design(len(intervals) + 1, samples, derive_key(seed, 0, "design"))
    # The stream's name is part of the key, so another name would change the results.
    points = [
        {
            "seed": derive_key(seed, sample, f"luck {point[-1]:.12f}") >> 1,
            **build_overrides(intervals, point[:-1].round(9)),
        }
        for sample, block in enumerate(design)
        for point in block
    ]
    variants = [select_arms(each, arms) for each in unify_windows(Variants(runner.scenario, points, warn=False))]
    check_steps(variants, outputs, steps)
    reduce = partial(compute_outputs, outputs=outputs.to_dict("records"), steps=steps)
    values = np.array([compute_nanmean(np.array(each), 0) for each in runner.run_scenarios(variants, reduce)])
    by_sample = values.T.reshape(len(outputs), *design.shape[:2])
    runs = pd.DataFrame(points).reset_index(names="point").merge(outputs, how="cross").assign(value=values.ravel())
    fractions = [each.to_fractions(design[..., factor].round(9)) for factor, each in enumerate(intervals)]
    realized_design = np.stack([*fractions, design[..., -1]], axis=-1)
    return *build_index_tables(method, realized_design, [each.key for each in intervals], outputs, by_sample), runs
