"""A sweep of 100 points x 4 arms x 30 replicates x 2,000 agents x 150 steps."""

from timing import prepare_command, print_header, print_row, time_action

import abm
from abm.scenario.overrides.parsing import parse_values

VARY = ["agents.conformity_utility=0:9:10", "world.evidence=0.01:0.1:10"]


def run_command(jobs, *more):
    prepare_command("sweep", "conspiracy", *(f"--vary={each}" for each in VARY), f"--jobs={jobs}", *more)()


def run_in_python(jobs):
    abm.sweep("conspiracy", dict(map(parse_values, VARY)), jobs=jobs, out=True, figures=False)


def main():
    abm.sweep("conspiracy", {"agents.myside": [0.1]})  # both fill the caches
    run_command(1, "--set=replicates=1", "--set=network.size=50")
    print_header("100 points", "one job, s", "two jobs, s", "times as fast")
    for name, sweep in (
        ("`abm sweep`, from start-up to figures", run_command),
        ("`abm.sweep`, to tables", run_in_python),
    ):
        one, two = (time_action(lambda sweep=sweep, jobs=jobs: sweep(jobs)) for jobs in (1, 2))
        print_row(name, one, two, one / two)
