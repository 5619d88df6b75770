"""`abm compare`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from abm.cli.options import Names, StepsOption, declare_repeatable, parse_measures, parse_point, parse_steps
from abm.cli.terminal import console
from abm.errors import InputError
lazy from abm import stats
lazy from abm.api import load_results
lazy from abm.cli.formatting.comparisons import show_comparison
lazy from abm.measures import get_standard_measures
lazy from abm.results.atomic_files import write_atomically
lazy from abm.results.csv_tables import write_csv

# For each value of --show: the function of `abm.stats` that computes the table, and the options that it takes.
TABLES = {
    "effects": ("compare", ["against", "pairs", "steps", "adjust", "level", "precision"]),
    "interaction": ("interaction", ["steps", "adjust", "level", "precision"]),
    "reach": ("reach", ["adjust", "level", "precision"]),
    "decay": ("decay", ["adjust", "level"]),
    "best": ("best_arm", ["steps", "level"]),
    "outcomes": ("two_outcomes", ["steps"]),
}
TableKind = Literal["effects", "interaction", "reach", "decay", "best", "outcomes"]


def compare_arms(
    directory: Annotated[Path, typer.Argument(metavar="RESULTS", help="The directory of a run or a sweep.")],
    arms: Annotated[
        Names, typer.Argument(metavar="[ARM]...", help="Default: all. Two or more are compared with each other.")
    ] = None,
    show: Annotated[TableKind, typer.Option(help="Which table.")] = "effects",
    point: Annotated[Names, declare_repeatable("KEY=VALUE", "For a sweep: which point, by value or number.")] = None,
    against: Annotated[str | None, typer.Option(metavar="ARM", help="The arm to subtract. Default: control.")] = None,
    pairs: Annotated[bool, typer.Option("--pairs", help="Compare every pair of arms.")] = False,
    measure: Annotated[Names, typer.Option(metavar="NAME", help="Repeatable. Default: the main ones.")] = None,
    group: Annotated[Names, typer.Option(metavar="NAME", help="Repeatable. Default: all, and any singled out.")] = None,
    claim: Annotated[Names, typer.Option(metavar="NAME", help="Repeatable. Default: every claim.")] = None,
    every: Annotated[bool, typer.Option("--every", help="Default to every measure and group.")] = False,
    steps: StepsOption = None,
    adjust: Annotated[bool, typer.Option("--adjust", help="Widen the intervals so that all hold together.")] = False,
    level: Annotated[float | None, typer.Option(metavar="P", help="The intervals' level. Default: 0.95.")] = None,
    precision: Annotated[
        float | None, typer.Option(metavar="X", help="Say how many replicates give intervals of ±X.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the table to a new file.")] = None,
) -> None:
    """Compare the arms of stored results: any two, interactions, reach, decay, the best, and split outcomes."""
    arguments: dict[str, Any] = {"against": against, "pairs": pairs, "steps": parse_steps(steps), "adjust": adjust}
    arguments |= {"level": level, "precision": precision}
    options = {name: value for name, value in arguments.items() if value is not None and value is not False}
    function_name, allowed = TABLES[show]
    if name := next((name for name in options if name not in allowed), None):
        raise InputError(f"--{name} does not apply to --show {show}, which takes --{', --'.join(allowed)}.")
    if pairs and against:
        raise InputError("Give either --pairs or --against, not both.")
    if csv and csv.exists():
        raise InputError(f"{csv} exists, and nothing is overwritten. Name a new file.")

    study, measures, groups = load_results(directory).select_for_comparison(parse_point(point) if point else None)
    if not study.scenario.arms and show != "outcomes":
        raise InputError(f"{directory} has no arms besides control, so there are none to compare.")
    if show == "reach":
        standard = get_standard_measures(study.scenario)
        measures = [name for name in measures if name in standard and not standard[name].whole_society_only]
    options["measures"] = parse_measures(measure) or (None if every else measures)
    options["groups"] = group or (None if every else groups)
    options["claims"] = claim
    if options.pop("pairs", False) or (show == "effects" and len(arms or ()) > 1):
        options.setdefault("against", None)
    if show == "interaction" and len(arms or ()) > 3:
        raise InputError("An interaction takes at most three arms: the first, the second, and one with both.")
    table = getattr(stats, function_name)(study, *(arms or ()) if show == "interaction" else [arms], **options)
    show_comparison(study.scenario, show, table, options)
    if csv:
        list_columns = table.columns.intersection(["contenders", "excluded", "harmed_claims"]) if show == "best" else ()
        joined = {name: table[name].map("; ".join).astype("str") for name in list_columns}
        with write_atomically(csv) as temporary_path:
            write_csv(table.assign(**joined), temporary_path)
        console.print(f"\nThe table is in {csv}", style="bold", soft_wrap=True)
