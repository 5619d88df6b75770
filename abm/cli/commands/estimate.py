"""`abm estimate`."""

from math import isnan
from pathlib import Path
from typing import Annotated, Literal

import typer
lazy import tomli_w

from abm.cli.options import NoFigures, Out
from abm.cli.terminal import console
from abm.errors import InputError
lazy from abm.cli.formatting.overview import show_output_directory
lazy from abm.cli.formatting.tables import Table, format_estimate, format_interval, format_number, show_heading
lazy from abm.estimation.api import write_estimates
lazy from abm.estimation.results import Estimates


def estimate_settings(
    experiment: Annotated[
        Literal["updating", "reporting", "intervention"],
        typer.Argument(metavar="EXPERIMENT", help="updating, reporting or intervention."),
    ],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table with a row for each response.")],
    scale: Annotated[
        str, typer.Option(metavar="LOW:HIGH", help="The ends of the scale of credences, shares or responses.")
    ] = "0:1",
    out: Out = None,
    no_figures: NoFigures = False,
) -> None:
    """Estimate settings from the responses in an experiment of your own.

    \b
    FILE has the column participant and, for
      updating      prior, strength (a log likelihood ratio), posterior
      reporting     peer_share, report; optionally credence or initial_report
      intervention  treated, item_true, response; optionally baseline
    """
    try:
        start, end = map(float, scale.split(":"))
    except ValueError:
        raise InputError(f"--scale {scale}: must be LOW:HIGH, as in 0:100 or 1:7.") from None
    show_estimates(write_estimates(experiment, file, (start, end), out, not no_figures))


def show_estimates(estimates: Estimates) -> None:
    console.print(f"{estimates.name}: {estimates.describe_sample()}", style="bold")
    for note in estimates.responses.notes:
        console.print(note)
    show_heading("Estimates, with intervals clustered by participant")
    table = Table("rule: parameter", "estimate", "95% interval")
    for row in estimates.estimates.to_dict("records"):
        cells = format_number(row["estimate"]), format_interval(row["ci_low"], row["ci_high"], "")
        table.add_row(f"{row['rule']}: {row['parameter']}", *(["unidentified"] if isnan(row["estimate"]) else cells))
    console.print(table)
    if estimates.comparison is not None:
        show_heading("Root mean squared error on held-out participants (lower is better)")
        reference, *others = estimates.comparison.to_dict("records")
        table = Table("rule", "error", f"minus {reference['rule']}", "95% interval")
        table.add_row(reference["rule"], format_number(reference["rmse"]))
        for row in others:
            table.add_row(row["rule"], format_number(row["rmse"]), *format_estimate(row, "difference"))
        console.print(table)
    show_heading("Limits of these data")
    for note in estimates.notes:
        console.print(f"- {note}")
    show_heading("Settings for a scenario")
    console.print(tomli_w.dumps(estimates.settings).rstrip())
    show_output_directory(estimates.folder)
