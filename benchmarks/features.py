"""Belief models, claims and feeds through each interface, at two sizes, and the studies that run many societies."""

from functools import partial

from networks import measure_peak_bytes
from timing import prepare_command, print_header, print_row, time_action, time_actions

import abm
from abm.app.setup import Setup
from abm.app.simulation import PairedSimulation

SIZES = 5_000, 50_000
FEATURES = {
    "`hegselmann_krause`": ("conspiracy", {"rules.belief": "hegselmann_krause"}),
    "`gateway`: two claims": ("gateway", {}),
    "`platform`: a feed": ("platform", {}),
}
POWER_DESIGN = "--arm=second_order --measure=public_support --sample-size=500,2000 --assignment=individual,cluster"
# Each command, and an option that shortens it for a first run that fills the cache.
STUDIES = {
    "robustness conspiracy": "--draws=30",
    f"power conspiracy {POWER_DESIGN} --experiments=250": "--experiments=5",
}


def step_app(scenario):
    model = PairedSimulation({"setup": Setup.from_scenario(scenario)})
    for _ in range(scenario.steps):
        model.step()


def measure_feature(name, overrides):
    """Seconds through each interface, and the peak MB of the Python run."""
    scenario = abm.load_scenario(name, overrides)
    run = partial(abm.run, scenario, jobs=1)
    options = [f"--set={key}={value}" for key, value in overrides.items()]
    actions = {
        "command": prepare_command("run", name, *options, "--jobs=1", "--no-figures"),
        "Python": run,
        "Mesa": lambda: abm.PolarizationModel(scenario).run_model(),
        "app": partial(step_app, scenario),
    }
    return *time_actions(actions, 2).values(), measure_peak_bytes(run) / 1e6


def main():
    print_header("one replicate", "agents", "command, s", "Python, s", "Mesa, s", "app, s", "peak MB")
    for label, (name, overrides) in FEATURES.items():
        for agents in SIZES:
            print_row(label, agents, *measure_feature(name, overrides | {"network.size": agents, "replicates": 1}))

    print_header("command", "s")
    for line, option in STUDIES.items():
        prepare_command(*line.split(), option, "--no-figures")()
        print_row(f"`abm {line}`", time_action(prepare_command(*line.split())))
