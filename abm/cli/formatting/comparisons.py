"""What `abm compare` prints: a method for each table of `abm.stats`. `abm run` uses some too."""

from collections.abc import Iterator
from math import isnan
from typing import Any

import pandas as pd
from rich.text import Text

from abm.cli.formatting import tables
from abm.cli.formatting.tables import Cells, Row, Table, format_estimate, format_number, show_claim_heading
from abm.cli.terminal import console
from abm.errors import format_count, join_items
from abm.scenario import Scenario
from abm.stats import explain_verdicts, judge_interval
from abm.stats.descriptions import EXCLUSION_RULE, describe_group, describe_steps, explain_negligible
from abm.stats.intervals import LEVEL
from abm.stats.levels import resolve_steps, select_claim_rows
from abm.stats.verdicts import get_min_effect


def show_comparison(scenario: Scenario, kind: str, table: pd.DataFrame, options: dict[str, Any]) -> None:
    """One table, and how to read it. `options` are those that it was computed with."""
    steps = resolve_steps(scenario, options.get("steps", "last" if kind == "outcomes" else "window"))
    if table.empty:
        console.print(_explain_empty_table(scenario, kind, describe_steps(*steps)))
        return
    tables.show_falsification_note(set(table["measure"]))
    for view in scenario.split_claims():
        if len(rows := select_claim_rows(table, view.claim) if view.claim else table):
            getattr(ComparisonPrinter(view, rows, steps, options.get("level", LEVEL)), f"show_{kind}")()
    if scenario.replicates == 1:
        console.print(f"\n{tables.ONE_REPLICATE_NOTE}")
    elif "ci_low" in table:
        explain = explain_negligible if kind in ("decay", "interaction") else explain_verdicts
        notes = [explain(scenario, table["measure"].unique()), tables.UNCLEAR_NOTE]
        if "precision" in options:
            notes.append(f'"Needs" is the replicates, in all, for ±{options["precision"]:g}.')
        count = table["ci_low"].count()
        if count > 1 and options.get("adjust"):
            notes.append(f"The {count:,} intervals are widened so that all hold together (Bonferroni).")
        elif count > 1:
            notes.append(f"Each of the {count:,} intervals holds on its own; --adjust makes them hold together.")
        console.print(f"\n{' '.join(filter(None, notes))}")


def _explain_empty_table(scenario: Scenario, kind: str, period: str) -> str:
    if kind == "best":
        return (
            f"No arm is best for these measures and groups, {period}. Only a measure that is tied to the truth "
            f"and has a value has a best arm. {EXCLUSION_RULE}"
        )
    if kind != "outcomes":
        return f"None of these measures has a value for these groups, {period}."
    advice = " So few rarely show any: use 30 or more." if scenario.replicates < 30 else ""
    return f"No sign of two distinct outcomes in {format_count(scenario.replicates, 'replicate')}, {period}.{advice}"


class ComparisonPrinter:
    """Prints one claim's rows. It has a method `show_KIND` for each value of `--show`."""

    def __init__(self, scenario: Scenario, table: pd.DataFrame, steps: tuple[int, int], level: float = LEVEL) -> None:
        self._scenario, self._table, self._steps, self._period = scenario, table, steps, describe_steps(*steps)
        self._interval_headers = [f"{100 * level:g}% interval", "", *["needs"] * ("replicates_needed" in table)]

    def show_effects(self) -> None:
        first, *others = self._table["against"].unique()
        difference = "first arm minus second" if others else f"arm minus {first}"
        for rows in self._iter_groups("Effects on", f": {difference}, {self._period}"):
            tables.show_by_measure(
                rows,
                ["effect", *self._interval_headers],
                lambda row: f"{row['arm']} - {row['against']}" if others else row["arm"],
                self._format_effect,
                None if others else (first, "reference"),
            )

    def show_interaction(self) -> None:
        def format_cells(row: Row) -> Cells:
            cells = self._format_effect(row)
            cells[2] = self._classify_change(row, row["additive"], row["together"], "stronger", "weaker")
            return [format_number(row["additive"], "+"), *cells]

        headers = ["sum", "beyond", *self._interval_headers]
        for rows in self._iter_groups("Two together, beyond their sum:", f", {self._period}"):
            tables.show_by_measure(rows, headers, lambda row: f"{row['first']} + {row['second']}", format_cells)

    def show_reach(self) -> None:
        for rows in self._iter_groups("Minus the same agents in control:", f", {self._period}"):
            tables.show_by_measure(
                rows,
                ["agents", "effect", *self._interval_headers],
                lambda row: format_reach_label(row, self._steps[0]),
                lambda row: [f"{row['agents']:,.0f}", *self._format_effect(row)],
            )
        arms = self._scenario.arms
        if mixed := [arm for arm in self._table["arm"].unique() if not all(each.partial for each in arms[arm])]:
            console.print(
                f'In {join_items(mixed, 8)}, "reached" refers to the interventions with partial coverage. The others '
                "act on the unreached too, so an effect on them is not spillover alone."
            )

    def show_decay(self) -> None:
        def format_cells(row: Row) -> Cells:
            change = self._classify_change(row, row["window"], row["last"], "grows", "fades")
            return [*(format_number(row[name], "+") for name in ("window", "last")), *format_estimate(row), change]

        headers, (first, last) = ["window", "last", "change", *self._interval_headers], self._steps
        period = f"over steps {first} to {last}, and at step {self._scenario.steps}"
        for rows in self._iter_groups("Effects on", f": {period}"):
            tables.show_by_measure(rows, headers, lambda row: row["arm"], format_cells)

    def show_best(self) -> None:
        for rows in self._iter_groups("The best arm for", f", {self._period}"):
            for row in rows.to_dict("records"):
                console.print(Text.assemble((row["measure"], "bold"), f": {row['best']}, {_describe_certainty(row)}"))
            tables.show_exclusions(rows)

    def show_outcomes(self) -> None:
        show_claim_heading(self._scenario, f"Runs that fall into two distinct outcomes, {self._period}")
        table = Table("measure, group and arm", "mean", "lower", "runs", "upper", "runs")
        for row in self._table.to_dict("records"):
            upper_count = round(row["upper_share"] * row["replicates"])
            mean, lower, upper = (format_number(row[name]) for name in ("mean", "lower", "upper"))
            cells = mean, lower, f"{row['replicates'] - upper_count:,}", upper, f"{upper_count:,}"
            table.add_row(f"{row['measure']}, {row['group']}, {row['arm']}", *cells)
        console.print(table)

    def _iter_groups(self, prefix: str, suffix: str) -> Iterator[pd.DataFrame]:
        """Yield each group's rows, after a heading that names the group between `prefix` and `suffix`."""
        for group, rows in tables.iter_groups(self._table, "group"):
            show_claim_heading(self._scenario, f"{prefix} {describe_group(group)}{suffix}")
            yield rows

    def _format_effect(self, row: Row) -> Cells:
        cells = tables.format_effect_cells(self._scenario, row)
        if (count := row.get("replicates_needed")) is not None:
            cells.append("" if isnan(count) else f"{count:,.0f}")
        return cells

    def _classify_change(self, row: Row, before: float, after: float, larger: str, smaller: str) -> str:
        """A word for the difference between two effects, which is in neither case help or harm in itself."""
        verdict = judge_interval(row["ci_low"], row["ci_high"], 0, get_min_effect(self._scenario, row["measure"]))
        if verdict not in ("raises", "lowers"):
            return verdict
        if abs(after) <= abs(before):
            return smaller
        return "reverses" if after * before < 0 else larger


def format_reach_label(row: Row, window_start: int) -> str:
    late = f", from step {row['first_step']}" if row["first_step"] > window_start else ""
    return f"{row['arm']}, {'reached' if row['reached'] else 'unreached'}{late}"


def _describe_certainty(row: Row) -> str:
    if row["sure"]:
        return "surely"
    if rivals := row["contenders"][1:]:
        return f"but its lead over {join_items(rivals, 8)} is unclear or negligible"
    return "but it is the only eligible arm with a value"
