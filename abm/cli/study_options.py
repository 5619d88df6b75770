"""The options of every command that runs a study, and the steps that those commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from importlib import import_module
from inspect import Signature, signature
from typing import Annotated, Any

import typer

from abm.cli.options import Jobs, NoFigures, Out, Overrides, Plugins
from abm.cli.terminal import console, show_progress
lazy from abm.results.base import StudyResults
lazy from abm.scenario import Scenario

Resume = Annotated[
    bool, typer.Option("--resume", help="Complete a stopped study: the one in --out, or else the latest in outputs/.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster, as in tcp://HOST:8786.")]
Precision = Annotated[
    float | None, typer.Option(metavar="X", help="Add replicates until every 95% interval is within X either side.")
]
MaxReplicates = Annotated[int | None, typer.Option(metavar="N", help="Where --precision stops. Default: 1,000.")]


@dataclass(frozen=True)
class StudyOptions:
    overrides: Overrides = None
    out: Out = None
    jobs: Jobs = None
    no_figures: NoFigures = False
    plugins: Plugins = None
    resume: Resume = False
    scheduler: Scheduler = None

    def run_study(self, function: Callable[..., StudyResults], scenario: Scenario, *args: Any, **kwargs: Any) -> None:
        """Call a study's public `function` with these options and a progress bar, and print its results."""
        kwargs |= {"jobs": self.jobs, "out": self.out or True, "figures": not self.no_figures}
        with show_progress(scenario.name) as progress:
            results = function(scenario, *args, **kwargs, progress=progress, resume=self.resume, client=self.scheduler)
        if precision := results.provenance.get("precision"):
            console.print(
                f"Precision: with {precision['replicates']:,} replicates the widest interval is "
                f"±{precision['reached']:.2g}; ±{precision['asked']:g} was asked."
            )
        kind = results.kind.name
        getattr(import_module(f"abm.cli.formatting.{kind}"), f"show_{kind}")(results)


def add_study_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` an option for each field of `StudyOptions`, which it receives as its first argument."""
    shared = signature(StudyOptions).parameters
    parameters = [*signature(command).parameters.values(), *shared.values()][1:]

    @wraps(command)
    def run_command(**arguments: Any) -> None:
        command(StudyOptions(**{name: arguments.pop(name) for name in shared}), **arguments)

    run_command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return run_command
