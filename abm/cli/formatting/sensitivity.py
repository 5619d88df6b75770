"""What `abm sensitivity` prints."""

from math import isnan

import pandas as pd

from abm.cli.formatting.overview import describe_size, show_output_directory
from abm.cli.formatting.tables import Row, Table, format_interval, format_number, show_falsification_note, show_heading
from abm.cli.terminal import console
from abm.errors import format_count
from abm.stats.descriptions import describe_group
from abm.studies.sensitivity.results import NOISE, SensitivityResults

MAX_OUTPUTS, HIGH_NOISE_SHARE = 8, 0.3
NOTES = {
    "sobol": '"alone" is the share of the variance that a setting explains by itself (first order); "in all" adds its '
    'interactions with other settings and with the random draws (total). "noise?" marks a total that the '
    "random draws alone may explain. An estimate may stray below 0 or above 1; more --samples narrow the intervals.",
    "morris": "mu* is the mean size of the change that a setting makes over its whole range, and mu keeps the sign. A "
    "large sigma means that the change depends on where it is made. (noise) is the same for a change of seed alone.",
}


def show_sensitivity(results: SensitivityResults) -> None:
    scenario = results.scenario
    job = describe_size(point=results.points["point"].nunique(), replicate=scenario.replicates)
    console.print(f"{scenario.name}: {results.method.title()} sensitivity, {job}, {results.when}", style="bold")
    shown = (results.noise.groupby("claim") if "claim" in results.noise else results.noise).head(MAX_OUTPUTS)
    show_falsification_note(set(shown["measure"]))
    for output in shown.to_dict("records"):
        _show_output(results, output)
    if len(results.noise) > len(shown):
        console.print(f"\nindices.csv has {len(results.noise) - len(shown):,} more.")
    if len(results.indices):
        is_noisy = (results.noise["noise_share"] > HIGH_NOISE_SHARE).any()
        advice = " Where much is noise, add replicates." if is_noisy else ""
        console.print(f"\n{NOTES[results.method]}{advice} All of it depends on the ranges that you chose.")
    show_output_directory(results.folder)


def _show_output(results: SensitivityResults, output: Row) -> None:
    template = "Effect of {arm} on {measure}" if output["quantity"] == "effect" else "Level of {measure} in {arm}"
    claim = f", on the claim {output['claim']}" if "claim" in output else ""
    show_heading(f"{template.format_map(output)}, for {describe_group(output['group'])}{claim}")
    if isnan(output["mean"]):
        console.print("It has no value at too many of the points.")
        return
    if isnan(output["noise_share"]):
        console.print(f"It is {format_number(output['mean'])} at every point, so no setting has any influence.")
        return
    console.print(
        f"Mean {format_number(output['mean'])}, SD {format_number(output['sd'])}. Noise is "
        f"{output['noise_share']:.0%} of variance (95% interval {output['ci_low']:.0%} to {output['ci_high']:.0%})."
    )
    if (missing_count := results.provenance["samples"] - output["samples"]) > 0:
        console.print(f"It had no value in {format_count(missing_count, 'sample')}, which are left out.")
    is_output = (results.indices[results.output_columns] == [output[name] for name in results.output_columns]).all(
        axis=1
    )
    by_index = {name: rows.set_index("setting") for name, rows in results.indices[is_output].groupby("index")}
    if results.method == "sobol":
        _show_sobol(by_index["first_order"], by_index["total"])
    else:
        _show_morris(by_index["mu_star"], by_index["mu"], by_index["sigma"])


def _show_sobol(first_order: pd.DataFrame, total: pd.DataFrame) -> None:
    table = Table("setting", "alone", "95% interval", "in all", "95% interval", "")
    for setting in total.drop(NOISE).sort_values("value", ascending=False, kind="stable").index:
        alone, in_all = rows = first_order.loc[setting], total.loc[setting]
        # A setting that merely changes the random draws gets a total of up to the noise's.
        may_be_noise = alone.ci_low <= 0 < in_all.value and in_all.ci_low <= total["value"][NOISE]
        cells = [cell for row in rows for cell in (f"{row.value:z.2f}", f"{row.ci_low:z.2f} to {row.ci_high:z.2f}")]
        table.add_row(setting, *cells, "noise?" if may_be_noise else "")
    console.print(table)


def _show_morris(mu_star: pd.DataFrame, mu: pd.DataFrame, sigma: pd.DataFrame) -> None:
    table = Table("setting", "mu*", "95% interval", "mu", "sigma")
    rows = mu_star.assign(mu=mu["value"], sigma=sigma["value"]).sort_values("value", ascending=False, kind="stable")
    for row in rows.reset_index().to_dict("records"):
        size = format_number(row["value"]), format_interval(row["ci_low"], row["ci_high"], "")
        table.add_row(row["setting"], *size, format_number(row["mu"], "+"), format_number(row["sigma"]))
    console.print(table)
