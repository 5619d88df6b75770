"""Large jobs: two threads on one replicate, memory, and how time grows."""

import tracemalloc
from functools import partial

from reading import load_network, write_edges
from timing import measure_minimum, prepare_python, prepare_run, print_header, print_row, time_actions, time_step_loop

import abm
from abm.engine import Simulation, build_context
from abm.networks import build_network_source

MILLION = 1_000_000
# A process of its own, whose only child is the command.
PEAK_MEMORY_SCRIPT = (
    "import resource, subprocess, sys, time; start = time.time(); subprocess.run(sys.argv[1:], check=True); "
    "print(time.time() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)"
)


def report_threads():
    print_header("one replicate of 1,000,000 agents", "one thread", "two threads", "times as fast")
    one, two = measure_minimum(
        {jobs: partial(time_step_loop, prepare_run(MILLION, 100, jobs)) for jobs in (1, 2)}
    ).values()
    print_row("a step, ms", 10 * one, 10 * two, one / two)
    one, two = time_actions({jobs: prepare_run(MILLION, 150, jobs) for jobs in (1, 2)}).values()
    print_row("150 steps with set-up, s", one, two, one / two)


def report_memory():
    scenario = abm.load_scenario("baseline", {"network.size": MILLION})
    tracemalloc.start()
    simulation = Simulation(build_context(scenario, build_network_source(scenario)(0), 0), "control")
    tracemalloc.reset_peak()
    simulation.take_steps(5)
    print(f"\nBytes an agent while stepping: {tracemalloc.get_traced_memory()[1] / MILLION:.0f}")
    tracemalloc.stop()
    print_header("`abm run`, 10,000,000 agents, with tables and figures", "s", "peak GB")
    for name in ("baseline", "conspiracy"):
        run = prepare_python("-m", "abm", "run", name, "--set=network.size=10000000", "--set=replicates=1").args[0]
        print_row(
            f"one replicate of `{name}`",
            *map(float, prepare_python("-c", PEAK_MEMORY_SCRIPT, *run)().stdout.split()[-2:]),
        )


def prepare_edge_list(rows):
    write_edges(path := f"edges-{rows}.txt", "{0} {1}", rows)
    return partial(load_network, path)


def report_scaling():
    print_header("ten times the", "from", "s", "then, s", "times as long")
    jobs = {
        "agents": (10_000, lambda agents: prepare_run(agents, 150)),
        "agents, past the caches": (300_000, lambda agents: prepare_run(agents, 150)),
        "steps": (10_000, lambda steps: prepare_run(2000, steps)),
        "replicates": (100, lambda replicates: prepare_run(2000, 150, replicates=replicates)),
        "rows of an edge list": (500_000, prepare_edge_list),
    }
    for name, (size, job) in jobs.items():
        small, large = time_actions({each: job(each) for each in (size, 10 * size)}, 3).values()
        print_row(name, size, small, large, large / small)


def main():
    report_threads()
    report_memory()
    report_scaling()
