"""What `abm run` prints."""

import shlex
from pathlib import Path

import pandas as pd

from abm import stats
from abm.cli.formatting import tables
from abm.cli.formatting.comparisons import ComparisonPrinter
from abm.cli.formatting.overview import describe_job, describe_network, show_load_notes, show_output_directory
from abm.cli.formatting.tables import Row, Table, format_number, show_claim_heading
from abm.cli.terminal import console
from abm.evidence import describe_assumed_levers
from abm.measures import get_measures
from abm.model.settings import is_lever_used
from abm.scenario import CONTROL, WHOLE, FileNetwork
from abm.scenario.saving import SCENARIO_FILE
from abm.stats.descriptions import describe_group, describe_steps
from abm.stats.levels import compute_levels
from abm.studies.run import summary
from abm.studies.run.results import Results

KEY_COLUMNS = ["group", "measure", "arm"]
MAX_FURTHER_ROWS = 6


def show_run(results: Results) -> None:
    scenario, network = results.scenario, results.provenance["network"]
    console.print(f"{scenario.name}: {describe_job(scenario, network['agents'])}", style="bold")
    if scenario.description:
        console.print(scenario.description)
    label = "Network" if isinstance(scenario.network, FileNetwork) else "First network"
    console.print(f"{label}: {describe_network(network)}.")
    show_load_notes(network)
    measures = summary.select_headline_measures(scenario, results.timeseries)
    groups = summary.select_headline_groups(scenario)
    tables.show_falsification_note(measures)
    by_claim = results.split_claims()
    if scenario.arms:
        for each in by_claim:
            _show_effects(each, measures, groups)
        tables.show_agents_reached(summary.summarise_agents_reached(results.agents_reached), lambda row: row["arm"])
        if is_lever_used(scenario, "mute_share") and any(group.committed for group in scenario.groups.values()):
            console.print("Muting reaches committed agents too. They count here, and in no other table.")
    for each in by_claim:
        if scenario.arms:
            # The group that is singled out says most, since the whole society dilutes it.
            _show_further_effects(each, measures, groups[:2][-1])
        else:
            _show_levels(each, measures)
        _show_two_outcomes(each, measures, groups)
    if scenario.replicates == 1:
        console.print(f"\n{tables.ONE_REPLICATE_NOTE}")
    elif scenario.arms:
        star = f" {tables.STAR_NOTE}" if len(scenario.arms) > 1 else ""
        console.print(
            f"\n{stats.explain_verdicts(scenario, measures)} {tables.UNCLEAR_NOTE}{star} Intervals cover Monte "
            "Carlo error, not the model's assumptions, and are not adjusted for the number of comparisons. "
            "`abm compare` has more."
        )
    if assumed := describe_assumed_levers(scenario):
        console.print(f"\n{assumed} `abm evidence` gives their ranges.")
    console.print(
        "\nThese results hold at this scenario's settings only. For their range over all plausible ones, run:"
    )
    command = ["abm", "robustness", str(Path(results.folder or "") / SCENARIO_FILE)]
    command += ["--plugin", "FILE"] * bool(results.provenance["extensions"])
    console.print(f"  {shlex.join(command)}", soft_wrap=True)
    show_output_directory(results.folder)


def _show_effects(results: Results, measures: list[str], groups: list[str]) -> None:
    scenario, end = results.scenario, results.scenario.steps
    at_end = stats.compare(results, measures=measures, groups=groups, steps="last")
    last = {(row["group"], row["measure"], row["arm"]): row for row in at_end.to_dict("records")}
    # A chosen measure may be taken at the last step, and at none in the window.
    effects = pd.concat([results.effects, at_end[KEY_COLUMNS]]).drop_duplicates(KEY_COLUMNS)
    best = stats.best_arm(results, measures=measures, groups=groups)
    best_keys = set(best.loc[best["sure"], ["group", "measure", "best"]].itertuples(index=False, name=None))
    end_headers = [] if scenario.effect_window == (end, end) else [f"step {end}", ""]

    def format_cells(row: Row) -> tables.Cells:
        key = row["group"], row["measure"], row["arm"]
        over_window = tables.format_effect_cells(scenario, row, key in best_keys and len(scenario.arms) > 1)
        if not end_headers or key not in last:
            return over_window
        return [*over_window, format_number(last[key]["effect"], "+"), tables.format_row_verdict(scenario, last[key])]

    period = describe_steps(*scenario.effect_window)
    for group in groups:
        rows = effects[(effects["group"] == group) & effects["measure"].isin(measures)]
        if rows.empty:
            show_claim_heading(scenario, f"No effects on {describe_group(group)}: measures leave committed agents out.")
            continue
        show_claim_heading(scenario, f"Effects on {describe_group(group)}: arm minus control, {period}")
        tables.show_by_measure(
            rows.sort_values("measure", key=lambda names: names.map(measures.index), kind="stable"),
            ["effect", "95% interval", "", *end_headers],
            lambda row: row["arm"],
            format_cells,
            (CONTROL, "control"),
        )
        tables.show_exclusions(best[best["group"] == group])


def _show_further_effects(results: Results, measures: list[str], group: str) -> None:
    """On as many of the first measures as fit in a few rows."""
    scenario, window = results.scenario, results.scenario.effect_window
    standard = [name for name in measures if name in summary.HEADLINE_MEASURES]
    if combined := stats.find_combined_arms(scenario):
        shown = standard[: max(MAX_FURTHER_ROWS // len(combined), 2)]
        ComparisonPrinter(scenario, stats.interaction(results, measures=shown, groups=group), window).show_interaction()
    if not results.reach.empty:
        shown = standard[: max(MAX_FURTHER_ROWS // (2 * results.reach["arm"].nunique()), 2)]
        ComparisonPrinter(scenario, stats.reach(results, measures=shown, groups=group), window).show_reach()


def _show_two_outcomes(results: Results, measures: list[str], groups: list[str]) -> None:
    table, end = stats.two_outcomes(results, measures=measures, groups=groups), results.scenario.steps
    distances = tables.find_distant_outcomes(table)
    if len(distances):
        rows = table.loc[distances.nlargest(MAX_FURTHER_ROWS).index].sort_index()
        ComparisonPrinter(results.scenario, rows, (end, end)).show_outcomes()
        more = f" `abm compare --show outcomes` lists all {len(table)}." if len(distances) > MAX_FURTHER_ROWS else ""
        console.print(f"Few runs end near such a mean, and an effect on it may be a change in the odds.{more}")


def _show_levels(results: Results, headlines: list[str]) -> None:
    end = results.scenario.steps
    measures = [name for name in get_measures(results.scenario) if name != "silence" or name in headlines]
    first, last = (stats.estimate(compute_levels(results, measures, WHOLE, step).values[0, 0]) for step in (0, end))
    show_claim_heading(results.scenario, "No arms to compare, so these are the levels for all agents")
    table = Table("measure", "step 0", f"step {end}", "95% interval")
    for measure, start, mean, low, high in zip(measures, first.mean, last.mean, last.low, last.high, strict=True):
        table.add_row(measure, format_number(start), format_number(mean), tables.format_interval(low, high, ""))
    console.print(table)
