"""`abm evidence`."""

from typing import Annotated

import typer
lazy from rich.padding import Padding

from abm.cli.terminal import console
from abm.errors import InputError, suggest_names
lazy from abm import evidence
lazy from abm.cli.formatting.tables import show_heading


def show_evidence(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A setting or a kind of intervention. Default: all.")
    ] = None,
) -> None:
    """List each behavioural setting's default, plausible range, status and source."""
    rows = evidence.list_rows()
    selected = [row for row in rows if name is None or f".{name}." in f".{row.key}."]
    if not selected:
        names = dict.fromkeys(part for row in rows for part in row.key.split("."))
        raise InputError(f"{name!r} is not a setting or a kind in the table of evidence. {suggest_names(name, names)}")
    key_width = max(len(row.key) for row in selected)

    def format_line(key: str, default: str, bounds: str, status: str) -> str:
        return f"{key:{key_width}} {default:>7}  {bounds:15} {status}"

    console.print(format_line(*evidence.COLUMNS[:4]), style="bold")
    for row in selected:
        *cells, estimate, source = row.format_cells()
        console.print(format_line(*cells))
        if source:
            note = f"{source} Estimate (SE): {estimate}." if estimate else source
            console.print(Padding.indent(note, 4), style="dim")
    show_heading("Statuses")
    for status, meaning in evidence.STATUSES.items():
        console.print(f"{status}: {meaning}.")
    console.print("\nA distribution is listed by its mean. The ranges are judgements, and a step is read as a day.")
