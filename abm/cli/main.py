"""The `abm` command, made of the modules in `commands`."""

import sys
from collections.abc import Callable
from io import TextIOWrapper
from typing import Annotated, Any, override

import typer
from typer.core import TyperGroup

import abm
from abm.cli.commands import (
    compare,
    estimate,
    evidence,
    optimize,
    outputs,
    papers,
    power,
    robustness,
    scenarios,
    studies,
)
from abm.cli.commands.app import open_app
from abm.cli.terminal import console, handle_errors

COMMAND_SECTIONS: dict[str, dict[str, Callable[..., None]]] = {
    "Run a scenario": {
        "list": scenarios.list_scenarios,
        "check": scenarios.check_scenario,
        "network": scenarios.inspect_network,
        "run": studies.run_scenario,
        "app": open_app,
    },
    "Use stored results": {
        "compare": compare.compare_arms,
        "plot": outputs.plot_results,
        "report": outputs.write_report,
        "export": outputs.export_network,
    },
    "Find where a result holds": {
        "sweep": studies.run_sweep,
        "robustness": robustness.analyze_robustness,
        "sensitivity": studies.analyse_sensitivity,
    },
    "Plan an intervention or an experiment": {
        "optimize": optimize.optimize_interventions,
        "power": power.estimate_power,
    },
    "Relate the model to data": {
        "evidence": evidence.show_evidence,
        "estimate": estimate.estimate_settings,
        "calibrate": studies.calibrate_settings,
        "papers": papers.check_papers,
    },
}


class SectionedGroup(TyperGroup):
    """Typer groups commands only in Rich's help panels, and this help is plain text."""

    @override
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        name_width = max(map(len, self.commands))
        for title, names in COMMAND_SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(name_width), self.commands[name].short_help) for name in names])


app = typer.Typer(
    cls=SectionedGroup,
    help="Simulate political polarization, and test interventions against it.",
    epilog="Start with `abm run conspiracy`. `abm COMMAND --help` lists a command's options.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        console.print(f"abm {abm.__version__}")
        raise typer.Exit


@app.callback()
def _configure_output(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


for _section in COMMAND_SECTIONS.values():
    for _name, _command in _section.items():
        app.command(_name, short_help=str(_command.__doc__).partition("\n")[0])(handle_errors()(_command))
