"""Whole jobs through the command, Python and Mesa, on a small and a large input, with all cores."""

from functools import partial
from itertools import count
from pathlib import Path

import mesa
import numpy as np
from timing import prepare_command, print_header, print_row, time_action, time_actions

import abm
from abm.plot import save_figures

SMALL, LARGE = {"network.size": 2000, "replicates": 30}, {"network.size": 100_000, "replicates": 2}
RANGES = {"agents.conformity_utility": (1, 8), "agents.forgetting": (0.05, 0.2)}
VALUES = {"agents.conformity_utility": [1, 2, 4, 6, 8]}
_numbers = count()


def create_output_path(suffix=""):
    return Path(f"out-{next(_numbers)}{suffix}")


def write_inputs(agents):
    rng = np.random.default_rng(0)
    np.savetxt("edges.csv", rng.integers(agents, size=(5 * agents, 2)), "%d", ",", header="source,target", comments="")
    Path("targets.csv").write_text(
        "step,group,measure,value,standard_error\n20,all,polarization,0.3,0.02\n150,all,polarization,0.5,0.02\n"
    )


def build_features(size):
    """By feature: the command's arguments, and the same job in Python."""
    write_inputs(size["network.size"])
    scenario, baseline = abm.load_scenario("conspiracy", size), abm.load_scenario("baseline", size)
    set_options = [f"--set={key}={value}" for key, value in size.items()]
    ranges = [f"--vary={key}={low}:{high}" for key, (low, high) in RANGES.items()]
    values = [f"--vary={key}={','.join(map(str, each))}" for key, each in VALUES.items()]
    csv_scenario = {"network": {"path": "edges.csv", "direction": "mutual"}, "replicates": size["replicates"]}
    Path("own.toml").write_text(
        f'replicates = {size["replicates"]}\n[network]\npath = "edges.csv"\ndirection = "mutual"'
    )
    results = abm.run(scenario, out=(directory := create_output_path()))
    sweep_results = abm.sweep(scenario, VALUES)
    return {
        "check": (lambda: ["check", "conspiracy", *set_options], partial(abm.load_scenario, "conspiracy", size)),
        "run": (lambda: ["run", "conspiracy", *set_options, "--no-figures"], partial(abm.run, scenario)),
        "run, with figures": (
            lambda: ["run", "conspiracy", *set_options],
            lambda: abm.run(scenario, out=create_output_path()),
        ),
        "run one arm on a CSV network": (lambda: ["run", "own.toml", "--no-figures"], partial(abm.run, csv_scenario)),
        "describe a network": (lambda: ["network", "edges.csv"], None),
        "sweep 5 points": (
            lambda: ["sweep", "conspiracy", *set_options, *values],
            partial(abm.sweep, scenario, VALUES),
        ),
        "sensitivity of `baseline`, Sobol, 16 samples": (
            lambda: ["sensitivity", "baseline", *set_options, *ranges, "--samples=16"],
            partial(abm.sensitivity, baseline, RANGES, samples=16),
        ),
        "calibrate `baseline`, 40 trials": (
            lambda: ["calibrate", "baseline", "targets.csv", *set_options, *ranges, "--trials=40"],
            partial(abm.calibrate, baseline, "targets.csv", RANGES, trials=40),
        ),
        "compare arms": (lambda: ["compare", directory, "--pairs"], partial(abm.stats.compare, results, against=None)),
        "the default figures": (None, lambda: save_figures(results, create_output_path())),
        "the default figures of that sweep": (None, lambda: save_figures(sweep_results, create_output_path())),
        "every still figure": (lambda: ["plot", directory, "--out", create_output_path()], None),
        "the animation": (lambda: ["plot", directory, "--figure=animation", "--out", create_output_path()], None),
        "report": (
            lambda: ["report", directory, "--out", create_output_path(".html")],
            lambda: abm.write_report(results, create_output_path(".html")),
        ),
        "export": (
            lambda: ["export", directory, create_output_path(".gexf")],
            lambda: abm.export_network(results, create_output_path(".gexf")),
        ),
    }


def time_features(size):
    times = {}
    for name, (arguments, call) in build_features(size).items():
        run_command = arguments and (lambda arguments=arguments: prepare_command(*arguments())())
        times[name] = [time_actions({name: each}, 2)[name] if each else "" for each in (run_command, call)]
    return times


def time_mesa(agents):
    create_model = partial(abm.PolarizationModel, "conspiracy", **{"network.size": agents})
    collector = mesa.DataCollector(agent_reporters={"credence": "credence", "report": "report"})
    parameters = {"scenario": "conspiracy", "network.size": agents, "replicate": range(2)}
    models = [create_model(), create_model()]
    return time_actions(
        {
            "make a model": create_model,
            "150 steps": lambda: models.pop().run_model(),
            "collect two values of every agent": partial(collector.collect, create_model()),
            "`batch_run` of two": partial(mesa.batch_run, abm.PolarizationModel, parameters, display_progress=False),
        },
        2,
    )


def main():
    print_header("command", "s")
    prepare_command("papers")()  # fills the caches
    for name, time in time_actions({line: prepare_command(line) for line in ("--help", "list", "papers")}, 3).items():
        print_row(f"`abm {name}`", time)
    print_row(
        "the first `abm run conspiracy`, which compiles",
        time_action(prepare_command("run", "conspiracy", NUMBA_CACHE_DIR="new")),
    )

    print_header("seconds", "command, small", "Python, small", "command, large", "Python, large")
    small, large = time_features(SMALL), time_features(LARGE)
    for name in small:
        print_row(name, *small[name], *large[name])

    print_header("Mesa, ms", "2,000 agents", "100,000 agents")
    small, large = time_mesa(2000), time_mesa(100_000)
    for name in small:
        print_row(name, 1000 * small[name], 1000 * large[name])
