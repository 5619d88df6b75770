"""What a sweep prints."""

from itertools import product

import pandas as pd
from rich.text import Text

from abm.cli.formatting import tables
from abm.cli.formatting.comparisons import format_reach_label
from abm.cli.formatting.overview import describe_size, show_load_notes, show_output_directory
from abm.cli.formatting.tables import INDENT, Row, Table, format_estimate, format_number, iter_groups, show_heading
from abm.cli.terminal import console
from abm.errors import format_count, join_items
from abm.scenario import CONTROL
from abm.stats import VERDICTS, explain_verdicts
from abm.stats.descriptions import describe_group, describe_steps
from abm.stats.verdicts import get_direction
from abm.studies.sweep.design import list_axes
from abm.studies.sweep.results import SweepResults

MAX_ROWS, MAX_TABLES, EXTREME_ROW_COUNT = 30, 6, 5


def show_sweep(results: SweepResults) -> None:
    scenario, replicates = results.scenario, results.provenance["replicates"]
    size = describe_size(point=len(results.points), replicate=replicates)
    console.print(f"{scenario.name}: {size}, {_describe_design(results)}", style="bold")
    if scenario.description:
        console.print(f"The scenario's own description: {scenario.description}")
    show_load_notes(results.provenance["network"])
    tables.show_falsification_note(results.measures)
    by_claim = results.split_claims()
    for each in by_claim:
        _show_outcomes(each)
    _show_exclusions(results)
    _show_agents_reached(results)
    for each in by_claim:
        _show_reach(each)
        _show_two_outcomes(each)
    if len(results.reach):
        console.print("\nreach.csv has every effect on the reached and on the unreached.")
    console.print(f"\n{tables.ONE_REPLICATE_NOTE if replicates == 1 else _format_footnote(by_claim[0])}")
    show_output_directory(results.folder)


def _describe_claim(results: SweepResults) -> str:
    return f" on the claim {results.scenario.claim}" if results.scenario.claim else ""


def _describe_cell(results: SweepResults, group: str, measure: str) -> str:
    return f"{measure}{_describe_claim(results)} among {describe_group(group)}"


def _show_outcomes(results: SweepResults) -> None:
    """One claim's effects or, with no arms, its levels."""
    steps = describe_steps(*results.window) if results.window else "averaged over each point's own window"
    with_arms = not results.effects.empty
    table = results.effects if with_arms else results.outcomes
    present = set(zip(table["group"], table["measure"], strict=True))
    cells = [cell for cell in product(results.groups, results.measures) if cell in present]
    for group, measure in cells[:MAX_TABLES]:
        rows = table[(table["group"] == group) & (table["measure"] == measure)]
        if with_arms:
            show_heading(f"{_describe_cell(results, group, measure)}: arm minus control, {steps}")
            best = results.best.query("group == @group and measure == @measure and sure")
            (_show_effects if len(rows) <= MAX_ROWS else _show_counts)(results, rows, best)
        else:
            show_heading(f"{_describe_cell(results, group, measure)}, {steps}")
            _show_levels(results, rows)
    if len(cells) > MAX_TABLES:
        more = format_count(len(cells) - MAX_TABLES, "further table")
        console.print(f"\n{'effects' if with_arms else 'outcomes'}.csv has the rows of {more}.")


def _describe_design(results: SweepResults) -> str:
    axes = [" together with ".join(keys) for keys in list_axes(results.settings)]
    shape = "in a Latin hypercube " if not results.grid else "in a grid " if len(axes) > 1 else ""
    return f"{shape}over {', '.join(axes)}"


def _format_point(results: SweepResults, row: Row) -> str:
    values = (row[key] for key in results.keys)
    return ", ".join(f"{value:.6g}" if isinstance(value, float) else str(value) for value in values)


def _show_effects(results: SweepResults, rows: pd.DataFrame, best: pd.DataFrame) -> None:
    table = Table(", ".join(results.keys), "control", "effect", "95% interval", "", "last step")
    best_keys = set(zip(best["point"], best["best"], strict=True))
    for _, subset in iter_groups(rows, "point"):
        records = subset.to_dict("records")
        table.add_row(Text(_format_point(results, records[0]), "bold"), format_number(records[0]["control"]))
        for row in records:
            is_best = (row["point"], row["arm"]) in best_keys and len(records) > 1
            cells = *format_estimate(row), tables.format_verdict(row["verdict"], is_best)
            table.add_row(INDENT + row["arm"], "", *cells, format_number(row["last_effect"], "+"))
    console.print(table)


def _show_counts(results: SweepResults, rows: pd.DataFrame, best: pd.DataFrame) -> None:
    """Too many points to list, so the number at which each arm gets each verdict."""
    seen = set(rows["verdict"])
    verdicts = [verdict for verdict in VERDICTS if verdict in seen]
    has_best = bool(get_direction(results.scenario, rows["measure"].iloc[0]))
    table = Table("arm", "range of effects", *verdicts, *["best*"] * has_best)
    for arm, subset in iter_groups(rows, "arm"):
        counts = [(subset["verdict"] == verdict).sum() for verdict in verdicts]
        counts += [(best["best"] == arm).sum()] * has_best
        effect_range = tables.format_interval(subset["effect"].min(), subset["effect"].max())
        table.add_row(arm, effect_range, *(f"{count:,}" for count in counts))
    console.print(table)
    notes = ["Counts are of points.", *['"None" means exactly 0 in every replicate.'] * ("none" in seen)]
    if has_best:
        notes.append(f"{CONTROL} is surely best at {format_count((best['best'] == CONTROL).sum(), 'point')}.")
    console.print(" ".join(notes), style="dim")


def _show_exclusions(results: SweepResults) -> None:
    best = results.best[results.best["group"].isin(results.groups)]
    if point_count := best.loc[best["excluded"] != "", "point"].nunique():
        console.print(
            f"\nAt {format_count(point_count, 'point')}, an arm cannot be best because it makes the Brier score "
            f"{'of some claim ' * bool(results.claims)}clearly worse. See excluded in best.csv."
        )


def _show_levels(results: SweepResults, rows: pd.DataFrame) -> None:
    """With too many points to list, only the lowest and the highest."""
    table = Table(", ".join(results.keys), "level", "difference", "95% interval", "last step")
    omitted_count = len(rows) - 2 * EXTREME_ROW_COUNT if len(rows) > MAX_ROWS else 0
    records = (rows.sort_values("level", kind="stable") if omitted_count else rows).to_dict("records")
    del records[EXTREME_ROW_COUNT : EXTREME_ROW_COUNT + omitted_count]
    for index, row in enumerate(records):
        if omitted_count and index == EXTREME_ROW_COUNT:
            table.add_row(Text(f"{omitted_count:,} points between", "dim"))
        is_reference = row["point"] == results.reference
        difference = [Text("reference", "dim"), Text()] if is_reference else format_estimate(row, "difference")
        cells = format_number(row["level"]), *difference, format_number(row["last_level"])
        table.add_row(_format_point(results, row), *cells)
    console.print(table)


def _show_agents_reached(results: SweepResults) -> None:
    """One row for each arm, unless its number differs between points and the points are few."""
    rows = results.agents_reached
    if rows.empty:
        return
    by_arm = rows.groupby("arm", sort=False)
    if len(rows) <= MAX_ROWS and (by_arm["agents"].nunique() > 1).any():
        tables.show_agents_reached(rows, lambda row: f"{row['arm']} at {_format_point(results, row)}")
    else:
        totals = by_arm.agg({"agents": "mean", "min_agents": "min", "max_agents": "max"}).reset_index()
        tables.show_agents_reached(totals, lambda row: row["arm"], "all points and replicates")


def _show_reach(results: SweepResults) -> None:
    """The unreached, for the first group and measure that have them."""
    unreached, cells = results.reach[~results.reach["reached"]], product(results.groups, results.measures)
    found = (unreached[(unreached["group"] == group) & (unreached["measure"] == measure)] for group, measure in cells)
    if (rows := next((rows for rows in found if len(rows)), None)) is None:
        return
    if len(rows) <= MAX_ROWS:
        first = rows.iloc[0]
        scope = _describe_cell(results, first["group"], first["measure"])
        show_heading(f"Spillover: {scope}, minus the same agents in control")
        table = Table(", ".join(results.keys), "agents", "effect", "95% interval")
        for point, subset in iter_groups(rows, "point"):
            records, start = subset.to_dict("records"), results.points["window_first"][int(point)]
            table.add_row(Text(_format_point(results, records[0]), "bold"))
            for row in records:
                table.add_row(INDENT + format_reach_label(row, start), f"{row['agents']:,.0f}", *format_estimate(row))
        console.print(table)


def _show_two_outcomes(results: SweepResults) -> None:
    rows = results.outcomes.loc[tables.find_distant_outcomes(results.outcomes).index]
    rows = rows[rows["measure"].isin(results.measures) & rows["group"].isin(results.groups)]
    if not rows.empty:
        points = dict.fromkeys(f"({_format_point(results, row)})" for row in rows.to_dict("records"))
        console.print(
            f"\nRuns seem to end in two distinct outcomes{_describe_claim(results)}, which a mean hides, at "
            f"({', '.join(results.keys)}) = {join_items(points, 6)}. See lower, upper and upper_share in outcomes.csv."
        )


def _format_footnote(results: SweepResults) -> str:
    reference = _format_point(results, results.points.iloc[[results.reference]].to_dict("records")[0])
    explanation = (
        f"{explain_verdicts(results.scenario, results.measures)} {tables.UNCLEAR_NOTE} {tables.STAR_NOTE} "
        "`abm compare --point` has more."
        if len(results.effects)
        else f"Differences are paired, and from the reference point ({reference})."
    )
    adjusted = "are adjusted" if results.settings.adjust else "are not adjusted (see --adjust)"
    return (
        f"{explanation} Intervals cover Monte Carlo error, not the model's assumptions, and {adjusted} for the number "
        "of comparisons."
    )
