"""`abm papers`: its options, and its table of claims."""

from pathlib import Path

import typer
lazy import pandas as pd
lazy from rich import box
lazy from rich.table import Column, Table
lazy from rich.text import Text

import abm
from abm.cli import EXIT_FAILURE
from abm.cli.options import Out
from abm.cli.terminal import console
lazy from abm.papers.claims import EXACT


def check_papers(out: Out = None) -> None:
    """Check the claims of the papers behind the model, and redraw their figures."""
    claims, directory = abm.papers.reproduce(out)
    show_claims(claims, directory)
    if not claims["holds"].all():
        raise typer.Exit(EXIT_FAILURE)


def show_claims(claims: pd.DataFrame, directory: Path) -> None:
    for section, rows in claims.groupby("section", sort=False):
        console.print(section, style="bold")
        numbers = (Column(name, justify="right", no_wrap=True) for name in ("expected", "computed", "within", ""))
        table = Table("claim", *numbers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for row in rows.to_dict("records"):
            table.add_row(
                row["statement"],
                f"{'all ' if row['counts_cases'] else ''}{row['expected']:.6g}",
                f"{row['computed']:.6g}",
                f"{row['tolerance']:.2g}" if row["tolerance"] > EXACT else "",
                Text("ok", "green") if row["holds"] else Text("FAILS", "bold red"),
            )
        console.print(table, "")
    console.print('A claim that expects "all" of its cases computes the number in which it is true.')
    console.print(f"{claims['holds'].sum()} of {len(claims)} claims hold.", style="bold")
    console.print(f"The figures and claims.csv are in {directory}", soft_wrap=True)
