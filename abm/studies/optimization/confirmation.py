"""Running the finalists on fresh seeds, and tabulating them.

The search has fixed their order, so the effect of the best plan is not selected for being large. Only the Brier check
uses the fresh seeds.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from abm.measures import Values
from abm.stats.intervals import estimate
from abm.studies.optimization.evaluation import Evaluator, get_settings, get_signs, list_outputs
from abm.studies.optimization.objective import Interval, Statistic, find_non_dominated
from abm.studies.optimization.results import ANY_PLAN, SINGLE_OPTION
from abm.studies.optimization.space import EMPTY_PLAN, Plan, PlanSpace

INTERVENTION_TYPES: dict[str, Any] = {
    "plan": int,
    "option": "str",
    "kind": "str",
    "count": int,
    "target": "str",
    "at": "str",
}


@dataclass(frozen=True)
class Confirmation:
    space: PlanSpace
    evaluator: Evaluator
    """Its samples are not those of the search."""
    sample_count: int
    statistic: Statistic

    def select_plan(self, ranked: Iterable[Plan]) -> Plan:
        """The first that does not worsen the Brier score here, or else the empty plan."""
        return next((each for each in ranked if not self._find_brier_harms([each])[0]), EMPTY_PLAN)

    def build_plans_table(self, plans: Sequence[Plan]) -> pd.DataFrame:
        """`plans` starts with the best, and follows the search's order."""
        losses, harms = self.evaluator.score_plans(plans, self.sample_count).losses, self._find_brier_harms(plans)
        differences = self.statistic.compute_difference(losses, losses[:1], len(plans) - 1)
        on_front = ~harms
        on_front[~harms] = find_non_dominated(self.statistic.compute_value(losses[~harms]))
        best_single = self.select_plan(each for each in plans if len(each) == 1)
        labels = describe_plans(self.space, plans) | {
            "tied": ~harms & (differences.low <= 0).all(-1),
            "best_single": [bool(each) and each == best_single for each in plans],
            **({"pareto": on_front} if losses.shape[1] > 1 else {}),
            "worsens_brier": harms,
        }
        effects = self._build_columns(self.statistic.compute_interval(losses), "effect", "ci")
        numbers = effects | self._build_columns(differences, "difference", "difference")
        return self._build_table({"plan": range(1, len(plans) + 1), **labels}, numbers)

    def build_budgets_table(self, ranked_by_budget: Mapping[Fraction, Sequence[Plan]]) -> pd.DataFrame:
        rows = [
            (float(budget), scope, self.select_plan(each for each in ranked if scope == ANY_PLAN or len(each) <= 1))
            for scope in (ANY_PLAN, SINGLE_OPTION)
            for budget, ranked in ranked_by_budget.items()
        ]
        budgets, scopes, plans = zip(*rows, strict=True)
        effects = self.statistic.compute_interval(self.evaluator.score_plans(plans, self.sample_count).losses)
        labels = {"budget": budgets, "scope": scopes, **describe_plans(self.space, plans)}
        return self._build_table(labels, self._build_columns(effects, "effect", "ci"))

    def build_effects_table(self, plans: Sequence[Plan]) -> pd.DataFrame:
        scenario = self.evaluator.scenario
        effects = estimate(self.evaluator.compute_effects(plans, self.sample_count))
        control = np.mean(list(self.evaluator.control_levels.values()), axis=0)
        plan, output, claim = np.indices(effects.mean.shape).reshape(3, -1)
        measures, groups = np.array(list_outputs(get_settings(scenario))).T
        claims = {"claim": np.array(scenario.claim_names)[claim]} if scenario.claim_names else {}
        labels = {"plan": plan + 1, **claims, "group": groups[output], "measure": measures[output]}
        numbers = dict(zip(("effect", "ci_low", "ci_high"), map(np.ravel, effects[:3]), strict=True))
        return pd.DataFrame(labels | {"control": control[output, claim]} | numbers)

    def build_interventions_table(self, plans: Sequence[Plan]) -> pd.DataFrame:
        options, rows = get_settings(self.evaluator.scenario).options, []
        for number, plan in enumerate(plans, 1):
            for delivery, count in plan:
                (index, at, target), cost = delivery, self.space.compute_cost(((delivery, count),))
                name, kind = self.space.options[index].name, options[index].kind
                rows.append((number, name, kind, count, target, " ".join(map(str, at)), float(cost)))
        return pd.DataFrame(rows, columns=[*INTERVENTION_TYPES, "cost"]).astype(INTERVENTION_TYPES | {"cost": float})

    def _find_brier_harms(self, plans: Sequence[Plan]) -> Any:
        """The margin is one standard error, since the search may have passed a harmful plan by chance."""
        excess = estimate(self.evaluator.score_plans(plans, self.sample_count).brier_excess)
        return (excess.mean > excess.standard_error).any(-1)

    def _build_columns(self, losses: Interval, name: str, prefix: str) -> dict[str, Values]:
        """In the measures' own direction. Adding 0 removes the sign of a negative zero."""
        value, *ends = (each * get_signs(get_settings(self.evaluator.scenario)) + 0.0 for each in losses)
        return {name: value, f"{prefix}_low": np.min(ends, axis=0), f"{prefix}_high": np.max(ends, axis=0)}

    def _build_table(self, labels: Mapping[str, Any], numbers: Mapping[str, Values]) -> pd.DataFrame:
        """A row for each row of `labels` and objective, from `numbers` by [row, objective]."""
        measures = pd.DataFrame({"measure": get_settings(self.evaluator.scenario).measures})
        table = pd.DataFrame(labels).merge(measures, how="cross")
        return table.assign(**{name: values.ravel() for name, values in numbers.items()})


def describe_plans(space: PlanSpace, plans: Sequence[Plan]) -> dict[str, Any]:
    return {
        "description": [space.describe_plan(each) for each in plans],
        "cost": [float(space.compute_cost(each)) for each in plans],
    }
