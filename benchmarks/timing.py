"""Timing and table output for the benchmarks."""

import os
import subprocess
import sys
import time
from functools import partial

import abm

ROUNDS = 5
SHORT_RUN = 10


def time_action(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure_minimum(timers, rounds=ROUNDS):
    """Each timer's minimum over `rounds`. The timers are interleaved, so that high load affects them all."""
    times = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in times) for name in timers}


def time_actions(actions, rounds=ROUNDS):
    return measure_minimum({name: partial(time_action, action) for name, action in actions.items()}, rounds)


def time_step_loop(run):
    """Of a run of one replicate, from step 0 to the last. This excludes the set-up, which may take longer."""
    timestamps = []
    run(progress=lambda _share: timestamps.append(time.perf_counter()))
    return timestamps[-1] - timestamps[0]


def measure_step_time(runs, extra, rounds=ROUNDS, **timers):
    """From the difference of two run lengths. Each of `runs` takes a number of steps, and gives an action.

    Any `timers` give the time of a step themselves, and are interleaved too.
    """
    lengths = SHORT_RUN, SHORT_RUN + extra
    timed = {(name, steps): partial(time_action, run(steps)) for name, run in runs.items() for steps in lengths}
    times = measure_minimum(timed | timers, rounds)
    steps = {name: (times[name, lengths[1]] - times[name, lengths[0]]) / extra for name in runs}
    return steps | {name: times[name] for name in timers}


def prepare_run(agents, steps, jobs=1, **overrides):
    """One replicate of `baseline`."""
    settings = {"network.size": agents, "steps": steps, "replicates": 1, **overrides}
    if "network" in overrides:
        del settings["network.size"]
    return partial(abm.run, abm.load_scenario("baseline", settings), jobs=jobs)


def prepare_python(*arguments, **environment):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    line = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True, env=variables | environment)


prepare_command = partial(prepare_python, "-m", "abm")


def print_header(*titles):
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def print_row(*cells):
    """Floats get about three digits."""
    texts = (f"{cell:,.{int(cell < 100) + int(cell < 10)}f}" if isinstance(cell, float) else cell for cell in cells)
    print(f"| {' | '.join(f'{text:,}' if isinstance(text, int) else text for text in texts)} |", flush=True)
