"""What `abm robustness` prints."""

from abm.cli.formatting.overview import describe_size, show_output_directory
from abm.cli.formatting.tables import (
    Table,
    format_interval,
    format_number,
    show_claim_heading,
    show_falsification_note,
    show_heading,
)
from abm.cli.terminal import console
from abm.scenario import CONTROL
from abm.stats.descriptions import describe_group, describe_steps
from abm.studies.robustness import descriptions
from abm.studies.robustness.descriptions import format_share
from abm.studies.robustness.results import RobustnessResults
from abm.studies.robustness.tables import QUANTILES, SIGNS

SIGN_HEADERS, DECIMALS = ("+", "-", "~0"), 4


def show_robustness(results: RobustnessResults) -> None:
    scenario, settings = results.scenario, results.settings
    counts = {"model": len(results.models)} if len(results.models) > 1 else {}
    job = describe_size(
        **counts, draw=settings.draws, replicate=results.provenance["replicates"], arm=len(scenario.arm_names)
    )
    console.print(f"{scenario.name}: robustness, {job}, {describe_steps(*scenario.effect_window)}", style="bold")
    _show_ranges(results)
    show_falsification_note(descriptions.select_main_names(results, "measure"))
    for model in results.models:
        if results.models != [scenario.rules.belief]:
            show_heading(f"Belief model: {model}")
        for message in results.provenance["ineffective"][model]:
            console.print(message)
        for view in results.split_claims():
            for group in descriptions.select_main_names(view, "group"):
                _show_group(view, model, group)
    signs = '"+", "-" and "~0" are the shares of draws with a positive, negative and negligible effect. '
    console.print(f"\n{signs * bool(scenario.arms)}{descriptions.explain_columns(results)}")
    show_output_directory(results.folder)


def _show_ranges(results: RobustnessResults) -> None:
    show_heading("Ranges")
    table, rows = Table("setting", "range", ""), results.ranges.drop_duplicates("setting").to_dict("records")
    for row in rows:
        if row["choices"]:
            table.add_row(f"{row['setting']}: one of {row['choices']}")
        else:
            table.add_row(row["setting"], f"{row['low']:.4g} to {row['high']:.4g}", row["origin"])
    console.print(table)
    console.print(descriptions.explain_ranges(results))


def _show_group(results: RobustnessResults, model: str, group: str) -> None:
    for measure in descriptions.select_main_names(results, "measure"):
        rows = descriptions.select_main_rows(results, model, group, measure)
        if rows.empty:
            continue
        if not results.scenario.arms:
            (row,) = rows.to_dict("records")
            show_claim_heading(results.scenario, f"Level of {measure}, for {describe_group(group)}")
            spread = f"{format_number(row['median'])}, 5% to 95% {format_interval(row['low'], row['high'], '')}"
            console.print(f"Median {spread}. Noise {format_share(row['noise_share']) or '0%'}.")
            continue
        show_claim_heading(results.scenario, f"Effect on {measure}, for {describe_group(group)}")
        is_ranked = bool(rows["probability_best"].notna().any())
        table = Table("arm", "median", "5% to 95%", *SIGN_HEADERS, "noise", *("best", "regret") * is_ranked)
        for row in rows.round(dict.fromkeys([*QUANTILES, "mean_regret"], DECIMALS)).to_dict("records"):
            cells = [format_number(row["median"], "+"), format_interval(row["low"], row["high"])]
            cells += [format_share(row[name]) for name in (*SIGNS, "noise_share")]
            decision = [format_share(row["probability_best"]), format_number(row["mean_regret"])] * is_ranked
            if row["arm"] != CONTROL:
                table.add_row(row["arm"], *cells, *decision)
            elif is_ranked:
                table.add_row(CONTROL, *[""] * len(cells), *decision)
        console.print(table)
        for sentence in descriptions.describe_verdicts(results, rows):
            console.print(sentence)
