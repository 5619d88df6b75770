"""Terminal tables, and the numbers and verdicts in them."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from math import isnan
from typing import Any

import pandas as pd
from rich.console import Console, ConsoleOptions
from rich.text import Text

from abm.cli.terminal import console
from abm.errors import join_items
from abm.scenario import Scenario
from abm.stats import judge_effect
from abm.stats.descriptions import describe_claim

type Row = Mapping[Hashable, Any]
type Cells = list[str | Text]

INDENT = "  "
VERDICT_STYLES = {"helps": "green", "harms": "red", "raises": "", "lowers": ""}
MIN_OUTCOME_DISTANCE = 0.1
UNCLEAR_NOTE = '"Unclear" means that the interval includes 0.'
STAR_NOTE = "* marks an arm that surely beats all others, except any that make the Brier score clearly worse."
ONE_REPLICATE_NOTE = "One replicate gives no interval, so this may be Monte Carlo error. Set replicates to 2 or more."
FALSIFICATION_NOTE = (
    "falsification is of preferences: the share who say what they disbelieve. "
    "false_posts is the share who post a fabricated item."
)


class Table:
    """Names on the left, and then numbers. A name with no space beside its numbers gets the line above them."""

    def __init__(self, names: str, *headers: str) -> None:
        """Columns with no header are for words."""
        self._headers, self._rows = headers, list[tuple[Text, list[Text]]]()
        self.add_row(Text(names, "bold"), *(Text(header, "bold") for header in headers))

    def add_row(self, name: str | Text, *cells: str | Text) -> None:
        self._rows.append((Text.assemble(name), [Text.assemble(cell) for cell in cells]))

    def __rich_console__(self, _console: Console, options: ConsoleOptions) -> Iterator[Text]:
        widths = [
            max(cells[column].cell_len for _, cells in self._rows if column < len(cells))
            for column in range(len(self._headers))
        ]
        names = [name.cell_len for name, cells in self._rows if cells]
        free_width = options.max_width - sum(widths)
        gap = 2 if max(names) + 2 * len(widths) <= free_width else 1
        name_width = max((width for width in names if width + gap * len(widths) <= free_width), default=0)
        for index, (name, cells) in enumerate(self._rows):
            if cells and name.cell_len > name_width:
                yield name
                name = Text()
            line = name + " " * (name_width - name.cell_len)
            for cell, header, width in zip(cells, self._headers, widths, strict=False):
                padding = " " * (width - cell.cell_len)
                line += Text.assemble(" " * gap, *((padding, cell) if header else (cell, padding)))
            line.rstrip()
            yield line
            if not index:
                yield Text("─" * min(name_width + gap * len(widths) + sum(widths), options.max_width))


def show_heading(text: str) -> None:
    console.print(f"\n{text}", style="bold")


def show_claim_heading(scenario: Scenario, text: str) -> None:
    """A heading that starts with the claim, if `scenario` is from `select_claim`."""
    show_heading(f"{describe_claim(scenario)}. {text}" if scenario.claim else text)


def show_falsification_note(measures: Collection[str]) -> None:
    """Precedes the tables of `measures`, where the name could be taken to mean fabricated posts."""
    if "falsification" in measures:
        console.print(f"\n{FALSIFICATION_NOTE}")


def format_number(value: float, sign: str = "") -> str:
    """Four decimals, fewer for a large value, and an exponent for one that would pass for 0."""
    if isnan(value):
        return ""
    value = round(value, 12) + 0.0  # removes the rounding error of a sum that cancels
    if 0 < abs(value) < 0.00005 or abs(value) >= 1e6:
        return f"{value:{sign}.0e}"
    return f"{value:{sign}.{max(5 - len(str(int(abs(value)))), 0)}f}"


def format_interval(low: float, high: float, sign: str = "+") -> str:
    return "none" if isnan(low) else f"{format_number(low, sign)} to {format_number(high, sign)}"


def format_row_verdict(scenario: Scenario, row: Row, is_best: bool = False) -> Text:
    return format_verdict(judge_effect(scenario, row["measure"], row["ci_low"], row["ci_high"]), is_best)


def format_estimate(row: Row, column: str = "effect") -> Cells:
    return [format_number(row[column], "+"), format_interval(row["ci_low"], row["ci_high"])]


def format_effect_cells(scenario: Scenario, row: Row, is_best: bool = False) -> Cells:
    if isnan(row["effect"]):
        return ["", "not taken", ""]
    return [*format_estimate(row), format_row_verdict(scenario, row, is_best)]


def iter_groups(table: pd.DataFrame, column: str) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(name), rows) for name, rows in table.groupby(column, sort=False))


def show_by_measure(
    rows: pd.DataFrame,
    headers: list[str],
    format_label: Callable[[Row], str],
    format_cells: Callable[[Row], Cells],
    reference: tuple[str, str] | None = None,
) -> None:
    """A bold line for each measure, and under it an indented one for each row.

    `reference` is the arm that all rows are compared with, and the column that has its level.
    """
    table = Table(f"measure (in {reference[0]})" if reference else "measure and arm", *headers)
    for measure, measure_rows in iter_groups(rows, "measure"):
        records = measure_rows.to_dict("records")
        level = format_number(records[0][reference[1]]) if reference else ""
        table.add_row(Text.assemble((measure, "bold"), level and f" ({level})"))
        for row in records:
            table.add_row(INDENT + format_label(row), *format_cells(row))
    console.print(table)


def find_distant_outcomes(outcomes: pd.DataFrame) -> pd.Series[float]:
    """The distance between two outcomes, as a share of their scale, for the rows where it is worth a mention."""
    scale = outcomes[["lower", "upper"]].mean(axis=1).abs().clip(lower=1)
    distance = (outcomes["upper"] - outcomes["lower"]) / scale
    return distance[distance >= MIN_OUTCOME_DISTANCE]


def format_verdict(word: str, is_best: bool = False) -> Text:
    """An adjusted interval can make the best arm's effect "unclear", which gets no star."""
    return Text(word + "*" * (is_best and word == "helps"), VERDICT_STYLES.get(word, "dim"))


def show_agents_reached(rows: pd.DataFrame, get_name: Callable[[Row], str], scope: str = "replicates") -> None:
    show_heading(f"Distinct agents reached by each arm, over {scope}")
    table = Table("arm", "mean", "min", "max")
    for row in rows.to_dict("records"):
        table.add_row(get_name(row), f"{row['agents']:,.1f}", f"{row['min_agents']:,}", f"{row['max_agents']:,}")
    console.print(table)


def show_exclusions(best: pd.DataFrame) -> None:
    """The excluded arms in rows of `best_arm`, each with the claims that it harms if there are several."""
    arms = list(best["excluded"].explode().dropna())
    if "harmed_claims" in best:
        claims = best["harmed_claims"].explode().dropna()
        arms = [f"{arm} (on {names})" for arm, names in zip(arms, claims, strict=True)]
    if arms:
        console.print(f"Never best, because of a clearly worse Brier score: {join_items(dict.fromkeys(arms), 8)}.")
