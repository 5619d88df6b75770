"""The search and the statistics, on synthetic objectives whose truth is known."""

from fractions import Fraction
from itertools import combinations, product
from zlib import crc32

import numpy as np
import pytest
from scipy.stats import norm

from abm.studies.optimization.objective import Scores, Statistic, build_weights, find_non_dominated
from abm.studies.optimization.search import Search
from abm.studies.optimization.space import Delivery, OptionRange, PlanSpace

SPACE = PlanSpace(
    [
        OptionRange("a", Fraction(1), False, (1, 2), ("random", "hubs"), 10),
        OptionRange("b", Fraction(2), False, (1, 2), ("random", "hubs"), 10),
        OptionRange("platform", Fraction(5), True, (1, 2), ("random",), 10),
    ],
    Fraction(14),
)


def list_all_plans(space):
    choices = [
        [None]
        + [
            (Delivery(index, at, target), count)
            for size in range(1, 2 if option.has_fixed_cost else 3)
            for at in combinations(option.steps, size)
            for target in option.targets
            for count in range(option.max_count if option.has_fixed_cost else 1, option.max_count + 1)
        ]
        for index, option in enumerate(space.options)
    ]
    plans = (tuple(filter(None, each)) for each in product(*choices))
    return [each for each in plans if space.compute_cost(each) <= space.budget]


@pytest.fixture(scope="module")
def all_plans():
    return list_all_plans(SPACE)


def build_objective(seed):
    """A loss with diminishing returns, whose best target, schedule and mix depend on `seed`."""
    rng = np.random.default_rng(seed)
    strengths, by_target, by_step = rng.uniform(0.5, 1.5, 3), rng.uniform(0.6, 1.4, (3, 2)), rng.uniform(0.3, 1, (3, 3))
    return lambda plan: (
        -sum(
            strengths[index] * by_target[index, int(target == "hubs")] * by_step[index, list(at)].sum() * count**0.6
            for (index, at, target), count in plan
        )
    )


def build_search(objectives, brier=lambda _plan: 0.0, noise=0.0, space=SPACE):
    sample_counts = {}

    def score_plans(plans, count):
        sample_counts.update({each: max(count, sample_counts.get(each, 0)) for each in plans})
        errors = np.array([np.random.default_rng(crc32(repr(each).encode())).normal(0, noise, count) for each in plans])
        losses = np.array([[objective(each) for objective in objectives] for each in plans], dtype=float)
        excess = np.array([brier(each) for each in plans], dtype=float)[:, None, None] + np.zeros(count)
        return Scores(losses[..., None] + errors[:, None], excess)

    return Search(space, score_plans, 30, Statistic(), build_weights(len(objectives))), sample_counts


def find_best_plan(search):
    return search.select_finalists(search.find_finalists())[0]


@pytest.mark.parametrize("seed", range(5, 8))
def test_the_search_is_within_noise_of_the_enumerated_best_and_never_exceeds_the_budget(seed, all_plans):
    objective = build_objective(seed)
    search, sample_counts = build_search([objective], noise=0.3)
    standard_error = 0.3 * np.sqrt(2 / 60)
    assert objective(find_best_plan(search)) - min(map(objective, all_plans)) < 3 * standard_error
    assert sample_counts.keys() <= set(all_plans)
    assert len(sample_counts) < len(all_plans) / 5
    for budget, ranked in search.search_lower_budgets(search.find_finalists()).items():
        assert max(map(SPACE.compute_cost, ranked)) <= budget < SPACE.budget


def count_agents(plan, option):
    return sum(count for delivery, count in plan if delivery.option == option)


def test_the_brier_constraint_limits_the_strongest_option():
    search, _ = build_search([lambda plan: -count_agents(plan, 0)], brier=lambda plan: count_agents(plan, 0) - 5)
    best = find_best_plan(search)
    assert (count_agents(best, 0), SPACE.compute_cost(best)) == (5, 5)


def test_no_intervention_is_best_if_every_option_harms():
    assert find_best_plan(build_search([len])[0]) == ()


def test_options_that_help_only_together_are_found():
    search, _ = build_search([lambda plan: -count_agents(plan, 0) * count_agents(plan, 1)])
    best = find_best_plan(search)
    assert count_agents(best, 0) * count_agents(best, 1) == 24


def test_the_finalists_span_the_pareto_front():
    objectives = [lambda plan: -count_agents(plan, 0), lambda plan: -count_agents(plan, 1)]
    search, _ = build_search(objectives)
    values = np.array([[-each(plan) for each in objectives] for plan in search.find_finalists()])
    front = {tuple(each) for each in values[find_non_dominated(-values)].tolist()}
    assert {(10, 2), (0, 7)} < front <= {(10, 2), (8, 3), (6, 4), (4, 5), (2, 6), (0, 7)} and len(front) >= 5


def test_decimal_costs_are_exact_and_a_capped_option_passes_on_its_surplus():
    options = [OptionRange(name, Fraction("0.1"), False, (1,), ("random",), cap) for name, cap in (("a", 9), ("b", 1))]
    weights = {Delivery(index, (1,), "random"): Fraction(1) for index in range(2)}
    assert [count for _, count in PlanSpace(options, Fraction("0.7")).build_plan(weights)] == [6, 1]


def test_the_interval_of_a_quantile_covers_it():
    losses = np.random.default_rng(1).normal(size=(2000, 100))
    _, low, high = Statistic(0.1).compute_interval(losses)
    assert 0.94 < np.mean((low < norm.ppf(0.9)) & (norm.ppf(0.9) < high)) < 0.99
