"""The search: screen the single options, improve the leaders by local moves, and follow a surrogate model.

Local moves are compared by successive halving on common random numbers, so most plans get only a few samples.
Batches do not depend on the number of jobs, so neither does the answer.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations, compress
from math import ceil

import numpy as np

from abm.measures import Values
from abm.studies.optimization.objective import Scores, Statistic, compute_violations, rank_by_direction
from abm.studies.optimization.space import EMPTY_PLAN, Delivery, Plan, PlanSpace
from abm.studies.optimization.surrogate import fit_surrogate

REDUCTION_FACTOR, MIN_RETAINED = 4, 3
MAX_ROUNDS, MAX_ROUNDS_AT_LOWER_BUDGET = 10, 2
MODEL_ROUNDS, PROPOSALS_PER_ROUND, BEAM_WIDTH, BEAM_DEPTH = 6, 12, 4, 3
INSERTIONS_PER_OPTION = 2
FINALISTS, SINGLE_FINALISTS = 10, 3
SELECTION_FACTOR = 2
"""The finalists get this many times the samples of the search."""
BUDGET_FRACTIONS = (Fraction(1, 4), Fraction(1, 2), Fraction(3, 4))


@dataclass(frozen=True)
class Search:
    space: PlanSpace
    score_plans: Callable[[Sequence[Plan], int], Scores]
    """Gives the first so many samples of each plan, and runs only those that it has not run before."""
    sample_count: int
    """The samples on which the leaders are compared."""
    statistic: Statistic
    weights: Values
    """By [direction, objective]. Each direction has a leader."""
    min_finalists: int = FINALISTS
    observed: dict[Plan, Scores] = field(default_factory=dict, init=False)
    """Every sample so far of each plan."""

    def find_finalists(self, starts: Iterable[Plan] = (), max_rounds: int = MAX_ROUNDS) -> list[Plan]:
        """The leading plans and single options that meet the Brier constraint, in order, with the empty plan.

        `starts` are further plans to begin with.
        """
        screened = self._halve_candidates(self.space.list_single_plans())
        insertions = self._list_insertions(screened)
        singles = self._improve_plans(screened, [], max_rounds)
        # Options may help only together, which no single move would show.
        leading = list({each.option: each for each in reversed(insertions)}.values())
        mixes = [dict.fromkeys(each, Fraction(1)) for each in [*combinations(leading, 2), leading]]
        candidates = [EMPTY_PLAN, *singles[: self._finalist_count], *starts, *map(self.space.build_plan, mixes)]
        plans = self._improve_plans(self._halve_candidates(candidates), insertions, max_rounds)
        predicted = self._explore_plans(insertions, min(max_rounds, MODEL_ROUNDS))
        leaders = [*plans[: len(self.weights) + 1], *predicted[: self._finalist_count], *singles[:SINGLE_FINALISTS]]
        return self._rank_finalists(leaders, self.sample_count)

    def select_finalists(self, plans: Iterable[Plan]) -> list[Plan]:
        """Order them on more samples, since they are close."""
        return self._rank_finalists(plans, SELECTION_FACTOR * self.sample_count)

    def search_lower_budgets(self, finalists: list[Plan]) -> dict[Fraction, list[Plan]]:
        """Shorter searches for the first objective, by budget."""
        found = {}
        for fraction in BUDGET_FRACTIONS:
            space = replace(self.space, budget=self.space.budget * fraction)
            search = replace(
                self, space=space, sample_count=ceil(self.sample_count / 2), weights=self.weights[:1], min_finalists=1
            )
            starts = map(space.rescale_plan, finalists[:SINGLE_FINALISTS])
            found[space.budget] = search.find_finalists(starts, MAX_ROUNDS_AT_LOWER_BUDGET)
        return found

    @property
    def _finalist_count(self) -> int:
        return max(self.min_finalists, 3 * len(self.weights))

    def _rank_finalists(self, plans: Iterable[Plan], sample_count: int) -> list[Plan]:
        ranked = self._rank_plans(_list_distinct([EMPTY_PLAN, *plans]), sample_count)
        return list(compress(ranked, compute_violations(self.score_plans(ranked, sample_count)) == 0))

    def _list_insertions(self, screened: Sequence[Plan]) -> list[Delivery]:
        deliveries = [delivery for plan in screened for delivery, _ in plan]
        by_option = ([each for each in deliveries if each.option == index] for index in range(len(self.space.options)))
        return [each for ranked in by_option for each in ranked[:INSERTIONS_PER_OPTION]]

    def _improve_plans(self, ranked: list[Plan], insertions: Sequence[Delivery], max_rounds: int) -> list[Plan]:
        """Compare the leaders' neighbours, until every leader has been expanded."""
        expanded: set[Plan] = set()
        for _ in range(max_rounds):
            # The empty plan may lead because a plan near the runner-up has not been tried.
            leaders = [each for each in [*filter(None, ranked)][: len(self.weights)] if each not in expanded]
            if not leaders:
                break
            expanded.update(leaders)
            neighbours = (each for plan in leaders for each in self.space.list_neighbours(plan, insertions))
            incumbents = ranked[: self._finalist_count]
            ranked = self._halve_candidates([*incumbents, *neighbours], incumbents[: len(self.weights)])
        return ranked

    def _explore_plans(self, insertions: Sequence[Delivery], round_count: int) -> list[Plan]:
        """Sample what the surrogate favours, up to several moves away. Returns the observed plans in its order."""
        count = self._count_samples(REDUCTION_FACTOR)
        for _ in range(round_count):
            predict_scores = fit_surrogate(self.space, self.observed, self.statistic)
            ranked, expanded = self._order_plans(self.observed, predict_scores), set[Plan]()
            for _ in range(BEAM_DEPTH):
                beam = [each for each in ranked if each not in expanded][: BEAM_WIDTH + len(self.weights) - 1]
                expanded.update(beam)
                neighbours = (each for plan in beam for each in self.space.list_neighbours(plan, insertions))
                ranked = self._order_plans([*ranked, *neighbours], predict_scores)
            sampled = {plan for plan, scores in self.observed.items() if scores.losses.shape[-1] >= count}
            proposals = [each for each in ranked if each not in sampled]
            self._rank_plans(proposals[: PROPOSALS_PER_ROUND + 2 * (len(self.weights) - 1)], count)
        return self._order_plans(self.observed, fit_surrogate(self.space, self.observed, self.statistic))

    def _count_samples(self, divisor: int) -> int:
        return max(ceil(self.sample_count / divisor), 2 if self.statistic.quantile is None else 8)

    def _halve_candidates(self, plans: Iterable[Plan], protected: Sequence[Plan] = ()) -> list[Plan]:
        """In order of merit, with those that were eliminated last. The `protected` are never eliminated."""
        retained, eliminated = _list_distinct(plans), list[Plan]()
        for divisor in (REDUCTION_FACTOR**2, REDUCTION_FACTOR):
            keep = max(ceil(len(retained) / REDUCTION_FACTOR), MIN_RETAINED + 2 * (len(self.weights) - 1))
            if keep < len(retained):
                ranked = self._rank_plans(retained, self._count_samples(divisor))
                retained = _list_distinct([*protected, *ranked[:keep]])
                eliminated = [each for each in ranked[keep:] if each not in protected] + eliminated
        return self._rank_plans(retained, self.sample_count) + eliminated

    def _rank_plans(self, plans: list[Plan], sample_count: int) -> list[Plan]:
        """Of equal plans, the cheaper leads."""
        if not plans:
            return []
        plans = sorted(plans, key=self.space.compute_cost)
        scores = self.score_plans(plans, sample_count)
        for index, plan in enumerate(plans):
            if plan not in self.observed or self.observed[plan].losses.shape[-1] < sample_count:
                self.observed[plan] = Scores(*(each[index : index + 1] for each in scores))
        return self._order_plans(plans, lambda _plans: scores)

    def _order_plans(self, plans: Iterable[Plan], score_plans: Callable[[Sequence[Plan]], Scores]) -> list[Plan]:
        """Every direction's first plan, then every direction's second, and so on."""
        distinct = _list_distinct(plans)
        ranks = rank_by_direction(score_plans(distinct), self.statistic, self.weights)
        return _list_distinct(distinct[index] for index in np.ravel(ranks.T))


def _list_distinct(plans: Iterable[Plan]) -> list[Plan]:
    return list(dict.fromkeys(plans))
