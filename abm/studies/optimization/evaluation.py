"""Running plans as the arms of one scenario, so that they share control and the steps before their first delivery."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from itertools import batched
from math import isinf

import numpy as np

from abm.errors import InputError
from abm.execution.replicate import ReplicateOutput
from abm.execution.runner import StudyRunner
from abm.measures import Values, get_measures, get_standard_measures
from abm.measures.optional import get_measure_steps
from abm.scenario import WHOLE, Intervention, Scenario
from abm.scenario.schema.optimization import Optimization
from abm.scenario.validation.counts import count_eligible_agents
from abm.stats.intervals import compute_window_mean
from abm.stats.verdicts import BRIER
from abm.studies.optimization.objective import Scores
from abm.studies.optimization.space import EMPTY_PLAN, OptionRange, Plan, PlanSpace
from abm.studies.robustness.plan import derive_seeds
from abm.studies.robustness.sampling import draw_parameter_sets
from abm.studies.variants import Variants

MAX_ARMS_PER_SCENARIO = 64


def get_settings(scenario: Scenario) -> Optimization:
    if scenario.optimization is None:
        raise InputError(
            f"{scenario.name} has no [optimization]. Add that table, with a budget, a measure to minimize and "
            "[[optimization.options]]. `abm check budget` shows an example."
        )
    return scenario.optimization


def add_option_arms(scenario: Scenario) -> Scenario:
    """With an arm for each option, by its name, which plans take their interventions from."""
    settings = get_settings(scenario)
    interventions = ((each.build_intervention(scenario.format),) for each in settings.options)
    arms = dict(zip(settings.option_names, interventions, strict=True))
    return scenario.model_copy(update={"arms": scenario.arms | arms})


def build_space(runner: StudyRunner) -> PlanSpace:
    scenario, settings = add_option_arms(runner.scenario), get_settings(runner.scenario)
    sizes, options = runner.inputs.get_source(runner.scenario).group_sizes, []
    for name, option in zip(settings.option_names, settings.options, strict=True):
        eligible_count = count_eligible_agents(scenario, scenario.arms[name][0], sizes)
        steps, targets = tuple(sorted(set(option.at))), tuple(dict.fromkeys(option.target))
        max_count = min(option.count or eligible_count, eligible_count)
        # `repr` gives the decimal that the user wrote, so that three agents at 0.1 fit a budget of 0.3.
        options.append(OptionRange(name, Fraction(repr(option.cost)), option.has_fixed_cost, steps, targets, max_count))
    return PlanSpace(options, Fraction(repr(settings.budget)))


def build_arm(scenario: Scenario, plan: Plan) -> tuple[Intervention, ...]:
    """`scenario` is from `add_option_arms`."""
    names = get_settings(scenario).option_names
    return tuple(
        scenario.arms[names[index]][0].model_copy(update={"at": at, "target": target, "count": count})
        for (index, at, target), count in plan
    )


def list_outputs(settings: Optimization) -> list[tuple[str, str]]:
    """The measures and groups that are kept: the objectives first, and then the Brier scores of the constraint."""
    outputs = [(measure, settings.group) for measure in settings.measures]
    return list(dict.fromkeys([*outputs, (BRIER, WHOLE), (BRIER, settings.group)]))


def draw_scenarios(scenario: Scenario, count: int, replicates: int) -> list[Scenario]:
    """A scenario for each of `count` parameter sets, each with a seed of its own. `scenario` has the options' arms."""
    draws = draw_parameter_sets(scenario, count, fixed=["window"]).overrides
    seeds = derive_seeds(scenario, count, "parameter set")
    overrides = [each | {"seed": seed, "replicates": replicates} for each, seed in zip(draws, seeds, strict=True)]
    return Variants(scenario, overrides, warn=False)


def _compute_levels(
    scenario: Scenario, output: ReplicateOutput, outputs: list[tuple[str, str]], window: tuple[int, int]
) -> Values:
    """By [arm, output, claim]."""
    measures, groups = list(get_measures(scenario)), [WHOLE, *scenario.groups]
    series = [output.values[measures.index(name), ..., groups.index(group) :: len(groups)] for name, group in outputs]
    return np.stack([compute_window_mean(each, window, axis=1) for each in series], axis=1)


@dataclass(eq=False)
class Evaluator:
    """Each plan's effects on common samples: the replicates of `scenario`, or else the scenarios in `draws`."""

    runner: StudyRunner
    scenario: Scenario
    """From `add_option_arms`, with a `window`."""
    draws: Sequence[Scenario]
    progress_left: float
    """The part of the progress bar that it has not yet used."""
    expected_samples: int
    """Over all plans. It only paces the progress bar."""
    run_count: int = 0
    """Runs of one arm in one replicate, including control's."""
    effects: dict[Plan, list[Values]] = field(default_factory=dict)
    """By sample: the plan minus control, by [output, claim]."""
    control_levels: dict[int, Values] = field(default_factory=dict)

    def compute_effects(self, plans: Sequence[Plan], sample_count: int) -> Values:
        """By [plan, output, claim, sample]."""
        missing = defaultdict(list)
        for plan in dict.fromkeys(plans):
            if (start := len(self.effects.setdefault(plan, []))) < sample_count:
                missing[start].append(plan)
        for start, incomplete in missing.items():
            for batch in batched(incomplete, MAX_ARMS_PER_SCENARIO, strict=False):
                self._run_plans(batch, range(start, sample_count))
        return np.moveaxis(np.array([self.effects[plan][:sample_count] for plan in plans]), 1, -1)

    def score_plans(self, plans: Sequence[Plan], sample_count: int) -> Scores:
        settings, effects = get_settings(self.scenario), self.compute_effects(plans, sample_count)
        claims = [self.scenario.claim_names.index(name) for name in settings.claims or ()] or slice(None)
        losses = effects[:, : len(settings.measures)][:, :, claims].mean(2) * get_signs(settings)[:, np.newaxis]
        is_constrained = [name == BRIER and not isinf(settings.brier_tolerance) for name, _ in list_outputs(settings)]
        brier = effects[:, is_constrained]
        return Scores(losses, brier.reshape(len(plans), -1, sample_count) - settings.brier_tolerance)

    def _run_plans(self, plans: Sequence[Plan], samples: range) -> None:
        treated, outputs = [each for each in plans if each], list_outputs(get_settings(self.scenario))
        bases = self.draws[samples.start : samples.stop] or [self.scenario]
        scenarios = [_build_scenario(each, treated) for each in bases]
        share = self.progress_left * min(len(plans) * len(samples) / self.expected_samples, 1)
        self.progress_left -= share
        remaining = self.expected_samples - len(plans) * len(samples)
        self.expected_samples = max(remaining, self.expected_samples * 9 // 10, 1)
        reduce = partial(_compute_levels, outputs=outputs, window=self.scenario.effect_window)
        results = np.array(list(self.runner.run_scenarios(scenarios, reduce, None if self.draws else samples, share)))
        self.run_count += int(np.prod(results.shape[:3]))
        levels = results.mean(1) if self.draws else results[0]
        if (is_missing := np.isnan(levels).any(axis=(0, 1, 3))).any():
            measure, group = outputs[is_missing.argmax()]
            raise InputError(f"optimization: {measure} has no value in the group {group!r} in some replicates.")
        self.control_levels |= dict(zip(samples, levels[:, 0], strict=True))
        for plan in plans:
            arm = 0 if plan == EMPTY_PLAN else 1 + treated.index(plan)
            self.effects[plan] += list(levels[:, arm] - levels[:, 0])


def get_signs(settings: Optimization) -> Values:
    """By objective: the factor that turns an effect into a loss, and back."""
    return np.array([1.0] * len(settings.minimize) + [-1.0] * len(settings.maximize))


def _build_scenario(base: Scenario, plans: Sequence[Plan]) -> Scenario:
    has_optional_objective = not get_standard_measures(base).keys() >= set(get_settings(base).measures)
    record = {"measure_steps": tuple(get_measure_steps(base))} if has_optional_objective else {"measures": ()}
    return base.model_copy(
        update={
            "arms": {str(index): build_arm(base, plan) for index, plan in enumerate(plans)},
            "record": base.record.model_copy(update=record),
            # The reducer has the real window. With this one, no time goes into tables of the reached and unreached.
            "window": (0, 0),
        }
    )
