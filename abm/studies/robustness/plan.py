"""Running the paired arms in each drawn parameter set."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.execution.inputs import check_networks
from abm.execution.replicate import ReplicateOutput
from abm.execution.runner import StudyRunner
from abm.io.files import read_data
from abm.io.tables import MAX_FILE_BYTES
from abm.measures import Values, get_measures
from abm.model.beliefs import BELIEF_MODELS
from abm.randomness import derive_key
from abm.scenario import WHOLE, Scenario, ScenarioSource
from abm.scenario.overrides.parsing import format_setting
from abm.scenario.schema.fields import to_list
from abm.scenario.schema.sweeps import flatten_vary
from abm.scenario.schema.uncertainty import Uncertainty
from abm.scenario.validation.extensions import list_extensions
from abm.stats import compute_window_mean, estimate
from abm.stats.levels import Names, select_claims, select_names
from abm.studies.protocol import StudyPlan
from abm.studies.ranges import add_ranged_feed, load_base_scenario
from abm.studies.robustness.parameters import Parameter
from abm.studies.robustness.results import RobustnessResults
from abm.studies.robustness.sampling import ParameterSets, draw_parameter_sets
from abm.studies.robustness.tables import Estimates, Selection, build_tables
from abm.studies.variants import Variants, format_overrides, list_common_warnings, load_without_warnings, unify_windows

ALL_MODELS = "all"
MAX_ESTIMATES = 10_000_000


def plan_robustness(
    scenario: ScenarioSource,
    vary: Mapping[str, Any] | None = None,
    *,
    source: str | os.PathLike[str] | None = None,
    defaults: bool | None = None,
    fixed: Names = None,
    draws: int | None = None,
    replicates: int | None = None,
    models: Names = None,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
) -> StudyPlan[RobustnessResults]:
    """The arms' effects over parameter sets drawn from plausible ranges, and the settings that change each verdict.

    The arguments up to `models` are the keys of `[uncertainty]`. `vary` and `fixed` add to the scenario's own, and
    the others replace them. `measures`, `groups` and `claims` select what the tables hold.
    """
    scenario = load_base_scenario(scenario)
    own = scenario.uncertainty or Uncertainty()
    if not isinstance(vary, Mapping | None):
        raise InputError(f"vary = {vary!r}: must map dotted keys to lists of values, or to ranges.")
    given = {"source": source, "defaults": defaults, "draws": draws, "replicates": replicates, "models": models}
    given |= {"vary": own.vary | flatten_vary(vary or {}), "fixed": [*own.fixed, *to_list(fixed or ())]}
    table = own.model_dump(exclude_none=True) | {name: value for name, value in given.items() if value is not None}
    scenario = load_without_warnings(scenario, {"uncertainty": table})
    settings = scenario.uncertainty or own
    scenario = add_ranged_feed(scenario, settings.vary)
    requested = {"measure": measures, "group": groups, "claim": claims}
    names = {option: to_list(each) for option, each in requested.items() if each}
    path, hashes = settings.source, {}
    if path:
        hashes[path.name] = hashlib.sha256(read_data(path, MAX_FILE_BYTES)).hexdigest()
    compute = partial(_compute_results, settings=settings, names=names)
    return StudyPlan(RobustnessResults.kind, scenario, compute, names, hashes)


def _compute_results(runner: StudyRunner, settings: Uncertainty, names: dict[str, list[str]]) -> RobustnessResults:
    scenario, models = runner.scenario, _list_models(runner.scenario, settings)
    selection = Selection(
        select_names("measure", names.get("measure"), get_measures(scenario)),
        select_names("group", names.get("group"), [WHOLE, *scenario.groups]),
        select_claims(scenario, names.get("claim")),
    )
    cell_count = (
        len(get_measures(scenario)) * len(scenario.arm_names) * scenario.claim_count * (len(scenario.groups) + 1)
    )
    if (count := cell_count * settings.draws * len(models)) > MAX_ESTIMATES:
        raise InputError(
            f"uncertainty.draws = {settings.draws:,}: with these models, arms, claims, groups and measures that makes "
            f"{count:,} estimates; the limit is {MAX_ESTIMATES:,}."
        )
    replicates = settings.count_replicates(sum(runner.inputs.get_source(scenario).group_sizes))
    settings = settings.model_copy(update={"replicates": replicates})
    seeds = derive_seeds(scenario, settings.draws)
    # Every model's draws are validated before any runs.
    designs = {model: _build_design(runner, model, settings, seeds) for model in models}
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    choices: dict[str, list[Any]] = {}
    ineffective = {}
    for model, (sets, variants) in designs.items():
        effects, levels = _run_draws(runner, variants, 1 / len(models))
        tables = build_tables(variants[0], sets, effects, levels, selection, len(models))
        tables["ranges"] = pd.DataFrame(list(map(_describe_parameter, sets.parameters)))
        tables["draws"] = pd.DataFrame({"draw": range(len(seeds)), "seed": seeds} | sets.labels)
        for name, table in tables.items():
            parts[name][model] = table
        choices |= {each.key: list(each.labels) for each in sets.parameters if np.isnan(each.low)}
        ineffective[model] = [each for each in list_common_warnings(variants) if each.startswith("Arm ")]
    frames: dict[str, Any] = {name: _concatenate_models(by_model) for name, by_model in parts.items()}
    provenance = {"replicates": replicates, "selection": names, "choices": choices, "ineffective": ineffective}
    return RobustnessResults(scenario, **frames, provenance=provenance)


def derive_seeds(scenario: Scenario, draw_count: int, purpose: str = "uncertainty") -> list[int]:
    return [derive_key(scenario.seed, draw, purpose) >> 1 for draw in range(draw_count)]


def _list_models(scenario: Scenario, settings: Uncertainty) -> list[str]:
    own = [scenario.rules.belief]
    if settings.models and "rules.belief" in settings.vary:
        raise InputError("uncertainty.vary has rules.belief, which uncertainty.models sets too. Remove one of them.")
    names = select_names("belief model", settings.models or own, dict.fromkeys([ALL_MODELS, *own, *BELIEF_MODELS]))
    return list(dict.fromkeys([*own, *BELIEF_MODELS])) if ALL_MODELS in names else names


def _build_design(
    runner: StudyRunner, model: str, settings: Uncertainty, seeds: list[int]
) -> tuple[ParameterSets, list[Scenario]]:
    overrides: dict[str, Any] = {"replicates": settings.replicates, "rules.belief": model}
    if model != runner.scenario.rules.belief:
        overrides["rules.update"] = None  # it replaces the myside update, which the other models do not have
    base = Variants(runner.scenario, [overrides], warn=False)[0]
    sets = draw_parameter_sets(base, settings.draws)
    if not sets.parameters:
        raise InputError("uncertainty.fixed holds every setting, so nothing varies. `abm run` gives those effects.")
    points = [{"seed": seed} | each for seed, each in zip(seeds, sets.overrides, strict=True)]
    variants = unify_windows(Variants(base.model_copy(update={"uncertainty": None}), points, warn=False))
    if settings.vary or settings.source:
        expected = _list_dimensions(base)
        for variant, point in zip(variants, sets.overrides, strict=True):
            if _list_dimensions(runner.inputs.get_source(variant).scenario) != expected:
                raise InputError(
                    f"With {format_overrides(point)}: the arms, groups, measures, claims or their truth differ from "
                    "the scenario's, so the draws cannot be pooled. `abm sweep` can vary those."
                )
        check_networks(map(runner.inputs.get_source, variants), lambda index: format_overrides(sets.overrides[index]))
    return sets, list(map(_truncate_steps, variants))


def _list_dimensions(scenario: Scenario) -> tuple[Any, ...]:
    claims = [(view.claim, view.truth) for view in scenario.split_claims()]
    return scenario.arm_names, list(scenario.groups), list(get_measures(scenario)), claims


def _truncate_steps(scenario: Scenario) -> Scenario:
    """No result depends on the steps after the window, unless optional measures or users' code read `steps`."""
    if scenario.record.measures or any(list_extensions(scenario)):
        return scenario
    deliveries = (step for arm in scenario.arms.values() for each in arm for step in each.at)
    last_step = max(scenario.effect_window[1], 1, *deliveries, *(each.start for each in scenario.campaigns))
    record = scenario.record.model_copy(update={"snapshots": (), "measure_steps": ()})
    return scenario.model_copy(update={"steps": last_step, "record": record})


def compute_window_means(scenario: Scenario, output: ReplicateOutput) -> Values:
    """By [measure, arm, claim, group]."""
    means = compute_window_mean(output.values, scenario.effect_window, axis=2)
    return means.reshape(*means.shape[:2], scenario.claim_count, -1)


def _run_draws(runner: StudyRunner, variants: list[Scenario], share: float) -> tuple[Estimates, Estimates]:
    """The effects and the levels."""
    means, errors = [], []
    for replicates in runner.run_scenarios(variants, compute_window_means, share=share):
        levels = np.stack(replicates, axis=-1)
        both = estimate([levels - levels[:, :1], levels])
        means.append(both.mean)
        errors.append(both.standard_error)
    of_effects, of_levels = map(Estimates, np.stack(means, axis=-1), np.stack(errors, axis=-1), strict=True)
    return of_effects, of_levels


def _describe_parameter(parameter: Parameter) -> dict[str, Any]:
    choices = ", ".join(map(format_setting, parameter.labels)) if np.isnan(parameter.low) else ""
    ends = {"low": float(parameter.low), "high": float(parameter.high)}
    return {"setting": parameter.key, **ends, "scale": parameter.scale, "choices": choices, "origin": parameter.origin}


def _concatenate_models(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, names=["model"]).reset_index(level="model").reset_index(drop=True)
    return table.fillna(dict.fromkeys(table.select_dtypes("str"), ""))
