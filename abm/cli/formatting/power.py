"""What `abm power` prints."""

from math import isnan

from abm.cli.formatting.overview import show_output_directory
from abm.cli.formatting.tables import INDENT, Table, format_interval, format_number, iter_groups, show_claim_heading
from abm.cli.terminal import console
from abm.errors import format_count
from abm.studies.power.results import PowerResults

BIAS_NOTE = (
    "Bias is the mean estimate minus the true effect. It comes from spillover: controls hear treated agents, and "
    "treated agents hear untreated ones. Intervals are 95%, over the simulated experiments."
)


def show_power(results: PowerResults) -> None:
    design, count = results.design, results.provenance["experiments"]
    job = f"{format_count(count, 'simulated experiment')} for each design"
    console.print(f"{results.scenario.name}: {design.arm} on {design.measure}, {job}", style="bold")
    console.print(" ".join([results.describe_survey(), *map(results.describe_assignment, design.assignments)]))
    for view in results.split_claims():
        if len(view.power):
            _show_claim(view)
    console.print(f"\n{BIAS_NOTE}")
    if untestable := results.power["untestable"].max():
        console.print(
            f"Up to {untestable:,} of a design's {count:,} experiments had under 2 respondents or clusters in a "
            "condition. They count as not significant."
        )
    show_output_directory(results.folder)


def _show_claim(results: PowerResults) -> None:
    first = results.power.iloc[0]
    interval = format_interval(first["true_effect_low"], first["true_effect_high"])
    heading = f"True effect of treating everyone: {format_number(first['true_effect'], '+')} ({interval})"
    show_claim_heading(results.scenario, heading)
    table = Table("sample size", "power", "interval", "estimate", "bias", "interval")
    for assignment, rows in iter_groups(results.power, "assignment"):
        clusters = rows["clusters"].max()
        table.add_row(f"by {assignment}" + ("" if isnan(clusters) else f" ({clusters:,.0f} clusters)"))
        for row in rows.to_dict("records"):
            table.add_row(
                f"{INDENT}{row['sample_size']:,}",
                f"{row['power']:.1%}",
                f"{row['ci_low']:.1%} to {row['ci_high']:.1%}",
                *(format_number(row[name], "+") for name in ("mean_estimate", "bias")),
                format_interval(row["bias_low"], row["bias_high"]),
            )
    console.print(table)
