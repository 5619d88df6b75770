"""`abm optimize budget`: its time, and its search against random search and Optuna's TPE, by number of runs."""

import time
from fractions import Fraction
from math import ceil

import numpy as np
import optuna
from timing import prepare_command, print_header, print_row, time_action

import abm
from abm.stats import estimate
from abm.studies.optimization.evaluation import Evaluator, add_option_arms, build_space
from abm.studies.optimization.objective import Statistic, build_weights, rank_by_direction
from abm.studies.optimization.plan import plan_optimization
from abm.studies.optimization.search import Search
from abm.studies.optimization.space import Delivery
from abm.studies.protocol import ExecutionOptions, open_runner

SEEDS = (1,)
"""Each further seed takes about 15,000 runs."""
RUNS_FACTOR = 5
BASELINE_REPLICATES = 4
"""For each plan of a baseline, on common random numbers."""
BASELINE_FINALISTS = 5
"""A baseline's leading plans are then compared on as many replicates as the search's finalists."""
TEST_SEED, TEST_REPLICATES, TPE_BATCH_SIZE = 999, 100, 16


def build_evaluator(runner, seed):
    return Evaluator(runner, add_option_arms(runner.scenario).model_copy(update={"seed": seed}), [], 0.0, 10**9)


def suggest_plan(space, trial):
    """Any mix that spends the budget. An option without a step is unused, so small mixes are likely too."""
    weights = {}
    for index, option in enumerate(space.options):
        is_used = trial.suggest_categorical(f"{index} used", [False, True])
        at = tuple(step for step in option.steps if trial.suggest_categorical(f"{index} at {step}", [False, True]))
        target = trial.suggest_categorical(f"{index} target", option.targets)
        weight = trial.suggest_float(f"{index} weight", 0.01, 1)
        if is_used and at:
            weights[Delivery(index, at, target)] = Fraction(weight)
    return space.build_plan(weights)


def select_plan(evaluator, plans):
    for count in (BASELINE_REPLICATES, 2 * evaluator.scenario.replicates):
        order = rank_by_direction(evaluator.score_plans(plans, count), Statistic(), build_weights(1))[0]
        plans = [plans[index] for index in order[:BASELINE_FINALISTS]]
    return plans[0]


def run_baseline(space, evaluator, study, run_count, batch_size):
    """Continue `study` until it has used `run_count` runs. A repeated plan costs none."""
    final_runs = (BASELINE_FINALISTS + 1) * (2 * evaluator.scenario.replicates - BASELINE_REPLICATES)
    while (remaining := run_count - final_runs - evaluator.run_count) > 0:
        trials = [study.ask() for _ in range(min(batch_size, ceil(remaining / BASELINE_REPLICATES)))]
        losses = evaluator.score_plans([suggest_plan(space, each) for each in trials], BASELINE_REPLICATES).losses
        for trial, loss in zip(trials, losses, strict=True):
            study.tell(trial, loss.mean())
    return select_plan(evaluator, list(evaluator.effects))


def iter_searches(runner, seed):
    """Each method's name, number of runs, seconds and plan."""
    space, evaluator = build_space(runner), build_evaluator(runner, seed)
    search = Search(space, evaluator.score_plans, runner.scenario.replicates, Statistic(), build_weights(1))
    start = time.perf_counter()
    plan = search.select_finalists(search.find_finalists())[0]
    yield "abm", (run_count := evaluator.run_count), time.perf_counter() - start, plan
    for name, sampler, factor, batch_size in (
        ("TPE", optuna.samplers.TPESampler(seed=seed, multivariate=True, constant_liar=True), 1, TPE_BATCH_SIZE),
        ("random", optuna.samplers.RandomSampler(seed), RUNS_FACTOR, 64),
    ):
        evaluator, start = build_evaluator(runner, seed), time.perf_counter()
        plan = run_baseline(space, evaluator, optuna.create_study(sampler=sampler), factor * run_count, batch_size)
        yield name, evaluator.run_count, time.perf_counter() - start, plan


def compare_searches(scenario, seeds=SEEDS):
    """The runs are those of the search at the full budget. Every plan is then tested on the same fresh replicates."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print_header("search", "seed", "runs", "s", "effect, points", "minus abm's (95% interval)")
    with open_runner(plan_optimization(scenario), ExecutionOptions()) as runner:
        tester = build_evaluator(runner, TEST_SEED)
        for seed in seeds:
            rows = list(iter_searches(runner, seed))
            effects = 100 * tester.score_plans([plan for *_, plan in rows], TEST_REPLICATES).losses[:, 0]
            for (name, run_count, seconds, _), each in zip(rows, effects, strict=True):
                difference = "{:+.3f} ({:+.3f} to {:+.3f})".format(*estimate(each - effects[0])[:3])
                print_row(name, seed, run_count, seconds, f"{np.mean(each):+.3f}", "" if name == "abm" else difference)


def main():
    prepare_command("run", "budget", "--set", "replicates=2", "--no-figures")()  # compiles the engine
    print_header("command", "seconds")
    print_row("`abm optimize budget`", time_action(prepare_command("optimize", "budget")))
    compare_searches(abm.load_scenario("budget"))
