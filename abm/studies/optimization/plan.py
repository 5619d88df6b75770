"""Checking an optimization's settings, running its search and confirming its finalists."""

import warnings
from collections.abc import Mapping
from numbers import Real

import pandas as pd

from abm.errors import InputError, ScenarioWarning
from abm.execution.runner import StudyRunner
from abm.measures import get_measure, get_measures, get_standard_measures
from abm.measures.optional import get_measure_steps
from abm.randomness import derive_key
from abm.scenario import WHOLE, Scenario, ScenarioSource
from abm.scenario.schema.uncertainty import Uncertainty
from abm.scenario.validation.extensions import list_extensions
from abm.scenario.validation.ineffective_settings import find_ineffective_settings
from abm.stats.levels import select_names
from abm.studies.optimization.confirmation import Confirmation, describe_plans
from abm.studies.optimization.evaluation import (
    Evaluator,
    add_option_arms,
    build_arm,
    build_space,
    draw_scenarios,
    get_settings,
    get_signs,
)
from abm.studies.optimization.objective import Statistic, build_weights
from abm.studies.optimization.results import BEST_ARM, OptimizationResults
from abm.studies.optimization.search import SELECTION_FACTOR, Search
from abm.studies.optimization.space import Plan, PlanSpace
from abm.studies.protocol import StudyPlan
from abm.studies.variants import load_without_warnings

MIN_QUANTILE, MAX_QUANTILE = 0.01, 0.5
MIN_SEARCH_SAMPLES = 8
SEARCH_PROGRESS = 0.6
# These only pace the progress bar.
EXPECTED_PLANS_PER_OPTION, EXPECTED_FINALISTS = 40, 20


def plan_optimization(
    scenario: ScenarioSource, *, robust: bool = False, quantile: float | None = None
) -> StudyPlan[OptimizationResults]:
    """Find the best plan of interventions for the budget, objectives and options of the scenario's `[optimization]`.

    With `robust`, the objective is the mean effect over parameter sets drawn as `[uncertainty]` says. With a
    `quantile` too, such as 0.1, it is that quantile of the benefit. The finalists are confirmed on fresh seeds.
    """
    scenario = load_without_warnings(scenario)
    if quantile is not None and not (isinstance(quantile, Real) and MIN_QUANTILE <= quantile <= MAX_QUANTILE):
        raise InputError(f"quantile = {quantile!r}: must be from {MIN_QUANTILE} to {MAX_QUANTILE}, as in 0.1.")
    if quantile is not None and not robust:
        raise InputError(f"quantile = {quantile} is taken over parameter sets, so it needs --robust (robust=True).")
    if scenario.sweep and scenario.sweep.vary:
        warnings.warn("The scenario's [sweep] is left out of an optimization.", ScenarioWarning, stacklevel=3)
    # Every plan is judged over one window. Its own default would start at its first delivery, and flatter a late one.
    window = scenario.window or (min(min(each.at) for each in get_settings(scenario).options), scenario.steps)
    scenario = scenario.model_copy(update={"sweep": None, "window": window})
    if not robust:  # only the keys of [uncertainty] can refer to the scenario's own arms
        scenario = scenario.model_copy(update={"uncertainty": None})
        scenario = _drop_unused_parameters(scenario.model_copy(update={"arms": {}}))
    statistic = Statistic(None if quantile is None else float(quantile))
    parameters = {"robust": bool(robust), "quantile": statistic.quantile}

    def compute_results(runner: StudyRunner) -> OptimizationResults:
        _check_objectives(runner.scenario)
        _warn_of_ineffective_options(runner.scenario)
        return _optimize_plans(runner, statistic, bool(robust))

    return StudyPlan(OptimizationResults.kind, scenario, compute_results, parameters)


def _check_objectives(scenario: Scenario) -> None:
    settings, (first, last) = get_settings(scenario), scenario.effect_window
    try:
        select_names("measure", settings.measures, get_measures(scenario))
        select_names("group", settings.group, [WHOLE, *scenario.groups])
    except InputError as error:
        raise InputError(f"optimization: {error}") from None
    truths = {scenario.claims[name].truth for name in settings.claims or scenario.claims}
    is_measured = any(first <= step <= last for step in get_measure_steps(scenario))
    for name in settings.measures:
        if get_measure(name).whole_society_only and settings.group != WHOLE:
            raise InputError(f"optimization.group = {settings.group!r}: {name} is a measure of the whole society.")
        if get_measure(name).better == "truth" and len(truths) > 1:
            raise InputError(
                f"optimization.claims: a mean of {name} over true and false claims has no better direction. "
                'List claims that are all true or all false, or minimize "brier".'
            )
        if name not in get_standard_measures(scenario) and not is_measured:
            raise InputError(f"{name} is not taken from step {first} to {last}. Add one to record.measure_steps.")


def _warn_of_ineffective_options(scenario: Scenario) -> None:
    with_arms = add_option_arms(scenario.model_copy(update={"arms": {}}))
    for each in find_ineffective_settings(with_arms):
        if each.is_stated and each.key[0] != "arms":
            warnings.warn(each.message, ScenarioWarning, stacklevel=1)
        elif each.is_stated and len(each.key) == 2:
            warnings.warn("Option" + each.message.removeprefix("Arm"), ScenarioWarning, stacklevel=1)


def _optimize_plans(runner: StudyRunner, statistic: Statistic, robust: bool) -> OptimizationResults:
    scenario, settings, space = add_option_arms(runner.scenario), get_settings(runner.scenario), build_space(runner)
    if not space.list_single_plans():
        raise InputError(
            f"optimization.budget = {settings.budget:g} pays for no option with an eligible agent. "
            f"The lowest cost is {min(each.cost for each in settings.options):g}."
        )
    sample_count = max(scenario.replicates, MIN_SEARCH_SAMPLES, statistic.min_samples)
    fresh_count = max(settings.confirmation_replicates, statistic.min_samples)
    fresh = scenario.model_copy(update={"seed": derive_key(scenario.seed, 0, "fresh") >> 33, "replicates": fresh_count})

    def build_evaluator(base: Scenario, count: int, progress: float, expected_samples: int) -> Evaluator:
        # For a mean, further parameter sets are worth more than replicates of each.
        agent_count = sum(runner.inputs.get_source(runner.scenario).group_sizes)
        replicates = (
            1 if statistic.quantile is None else (base.uncertainty or Uncertainty()).count_replicates(agent_count)
        )
        draws = draw_scenarios(base, count, replicates) if robust else []
        return Evaluator(runner, base, draws, progress, expected_samples)

    expected_samples = EXPECTED_PLANS_PER_OPTION * len(space.options) * sample_count
    searched = build_evaluator(scenario, SELECTION_FACTOR * sample_count, SEARCH_PROGRESS, expected_samples)
    search = Search(space, searched.score_plans, sample_count, statistic, build_weights(len(settings.measures)))
    leaders = search.find_finalists()
    by_budget = search.search_lower_budgets(leaders)
    ranked = by_budget[space.budget] = search.select_finalists([*leaders, *(each[0] for each in by_budget.values())])

    progress = 1 - SEARCH_PROGRESS + searched.progress_left
    confirmed = build_evaluator(fresh, fresh_count, progress, EXPECTED_FINALISTS * fresh_count)
    confirmed.compute_effects(ranked, fresh_count)  # as one batch, which shares control
    confirmation = Confirmation(space, confirmed, fresh_count, statistic)
    plans = list(dict.fromkeys([confirmation.select_plan(ranked), *ranked]))
    budgets = confirmation.build_budgets_table(by_budget)
    runner.progress(confirmed.progress_left)
    return OptimizationResults(
        runner.scenario,
        best=_build_runnable_scenario(fresh, {BEST_ARM: plans[0]}),
        finalists=_build_runnable_scenario(
            fresh, {f"plan_{number}": each for number, each in enumerate(plans, 1) if each}
        ),
        plans=confirmation.build_plans_table(plans),
        interventions=confirmation.build_interventions_table(plans),
        effects=confirmation.build_effects_table(plans),
        budgets=budgets,
        trials=_build_trials_table(space, searched, statistic),
        provenance={
            "robust": robust,
            "search": {"runs": searched.run_count, "quantile": statistic.quantile},
            "confirmation": {"runs": confirmed.run_count, "samples": fresh_count, "seed": fresh.seed},
        },
    )


def _build_trials_table(space: PlanSpace, evaluator: Evaluator, statistic: Statistic) -> pd.DataFrame:
    settings, counts = get_settings(evaluator.scenario), {plan: len(each) for plan, each in evaluator.effects.items()}
    losses = (evaluator.score_plans([plan], count).losses[0] for plan, count in counts.items())
    values = [statistic.compute_value(each) * get_signs(settings) + 0.0 for each in losses]
    labels = pd.DataFrame(describe_plans(space, list(counts)) | {"samples": list(counts.values())})
    return labels.join(pd.DataFrame(values, columns=[f"{name}_effect" for name in settings.measures]))


def _build_runnable_scenario(scenario: Scenario, plans: Mapping[str, Plan]) -> Scenario:
    arms = {name: build_arm(scenario, plan) for name, plan in plans.items()}
    return _drop_unused_parameters(
        scenario.model_copy(update={"arms": arms, "optimization": None, "uncertainty": None})
    )


def _drop_unused_parameters(scenario: Scenario) -> Scenario:
    """A scenario is invalid with a parameter that only the action of a removed arm or option takes."""
    used = {name for each in list_extensions(scenario) for name in each.parameters}
    parameters = {name: value for name, value in scenario.parameters.items() if name in used}
    return scenario.model_copy(update={"parameters": parameters})
