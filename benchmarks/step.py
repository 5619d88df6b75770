"""The step loop and set-up, on one thread, beside the two reference models."""

from functools import partial

import reference_models
from timing import (
    measure_minimum,
    measure_step_time,
    prepare_run,
    print_header,
    print_row,
    time_action,
    time_actions,
    time_step_loop,
)

SIZES = (1_000, 10_000, 100_000, 1_000_000)
MESA_MAX_AGENTS = 100_000
# Every lever's kind of work: a campaign on everyone, and an intervention with partial coverage.
CAMPAIGN = {"false_share": 0.15, "false_consensus": 0.3}
INTERVENTION = {"kind": "second_order_inoculation", "at": [1], "coverage": 0.7}


def measure_rates(agents):
    """Millions of agent-steps a second in `baseline`, in a treated arm, and in the reference models."""
    variants = {
        "baseline": {},
        "campaign": {"campaigns": [CAMPAIGN]},
        "both": {"campaigns": [CAMPAIGN], "arms.treated": [INTERVENTION]},
    }
    runs = {name: partial(prepare_run, agents, **overrides) for name, overrides in variants.items()}
    population, steps = reference_models.build_population(agents), max(10, 1_000_000 // agents)
    timers = {"numpy": lambda: reference_models.time_numpy(*population, steps) / steps}
    if agents <= MESA_MAX_AGENTS:
        timers["mesa"] = lambda: reference_models.time_mesa(*population, steps // 5) / (steps // 5)
    step = measure_step_time(runs, max(150, 30_000_000 // agents), **timers)
    step["treated"] = step["both"] - step["campaign"]  # control always runs, so the arm's time is what it adds
    return {name: agents / each / 1e6 for name, each in step.items()}


def time_set_up(agents):
    """A further replicate of one step, a whole run of one step, and the reference models' `build_population`."""
    extra_replicates = max(1, 100_000 // agents)
    times = time_actions(
        {
            "one": prepare_run(agents, 1),
            "more": prepare_run(agents, 1, replicates=1 + extra_replicates),
            "population": lambda: reference_models.build_population(agents),
        }
    )
    return (times["more"] - times["one"]) / extra_replicates, times["one"], times["population"]


def main():
    print_header("agents", "abm", "NumPy", "Mesa", "abm / NumPy", "abm / Mesa", "treated step / plain step")
    for agents in SIZES:
        rates = measure_rates(agents)
        rate, numpy, mesa = rates["baseline"], rates["numpy"], rates.get("mesa", "")
        print_row(agents, rate, numpy, mesa, rate / numpy, mesa and rate / mesa, rate / rates["treated"])

    print_header(
        "agents", "a replicate's set-up, ms", "a run of one step, ms", "reference set-up, ms", "abm / reference"
    )
    for agents in SIZES:
        each, total, population = (1000 * value for value in time_set_up(agents))
        print_row(agents, each, total, population, each / population)

    print_header("agents", "replicates", "whole run", "steps alone", "whole run / steps")
    for agents, replicates in ((50, 2_000), (2_000, 200)):
        timers = {
            "whole": partial(time_action, prepare_run(agents, 150, replicates=replicates)),
            "steps": partial(time_step_loop, prepare_run(agents, 150 * replicates // 10)),
        }
        times, agent_steps = measure_minimum(timers, 3), agents * 150 * replicates / 1e6
        whole, steps = agent_steps / times["whole"], agent_steps / 10 / times["steps"]
        print_row(agents, replicates, whole, steps, whole / steps)
