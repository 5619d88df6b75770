"""The commands that run a study."""

from pathlib import Path
from typing import Annotated, Any

import typer

import abm
from abm.cli.options import (
    Names,
    Source,
    StepsOption,
    load_for_study,
    load_for_sweep,
    parse_measures,
    parse_point,
    parse_ranges,
    parse_steps,
)
from abm.cli.study_options import MaxReplicates, Precision, StudyOptions, add_study_options
from abm.errors import InputError
lazy from abm.scenario.overrides.parsing import parse_values


@add_study_options
def run_scenario(
    options: StudyOptions, source: Source, precision: Precision = None, max_replicates: MaxReplicates = None
) -> None:
    """Run every arm of a scenario, and its sweep if it has one. Show the effects, and write tables and figures."""
    scenario = load_for_sweep(source, options.overrides, options.plugins)
    options.run_study(abm.run, scenario, precision=precision, max_replicates=max_replicates)


def _build_list_option(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{meaning} Repeatable.")


@add_study_options
def run_sweep(
    options: StudyOptions,
    source: Source,
    vary: Annotated[
        list[str] | None,
        _build_list_option("--vary", "KEY=V1,V2", "A setting's values, or its range as LOW:HIGH:COUNT."),
    ] = None,
    together: Annotated[
        list[str] | None, _build_list_option("--together", "KEY,KEY", "Varied keys whose values advance in step.")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", help="Draw N points of a Latin hypercube, from ranges LOW:HIGH.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        _build_list_option(
            "--reference", "KEY=VALUE", "The point to compare with, by value or number. Default: the first."
        ),
    ] = None,
    measures: Annotated[
        list[str] | None, _build_list_option("--measure", "NAME", "Tabulate only this measure.")
    ] = None,
    groups: Annotated[list[str] | None, _build_list_option("--group", "NAME", "Tabulate only this group.")] = None,
    claims: Annotated[list[str] | None, _build_list_option("--claim", "NAME", "Tabulate only this claim.")] = None,
    adjust: Annotated[bool, typer.Option("--adjust", help="Adjust intervals for the number of comparisons.")] = False,
    precision: Precision = None,
    max_replicates: MaxReplicates = None,
) -> None:
    """Run a scenario at many settings, and show where the arms work and how the outcomes differ."""
    varied: dict[str, Any] = {}
    for key, values in map(parse_values, vary or ()):
        if varied.setdefault(key, values) is not values:
            raise InputError(f"--vary {key} is given twice. List all its values at once, as in {key}=V1,V2.")
    scenario = load_for_sweep(source, options.overrides, options.plugins, varied)
    options.run_study(
        abm.sweep,
        scenario,
        varied,
        together=[[key.strip() for key in keys.split(",")] for keys in together] if together else None,
        samples=samples,
        reference=parse_point(reference, "--reference") if reference else None,
        measures=parse_measures(measures),
        groups=groups or None,
        claims=claims or None,
        adjust=adjust or None,
        precision=precision,
        max_replicates=max_replicates,
    )


@add_study_options
def analyse_sensitivity(
    options: StudyOptions,
    source: Source,
    vary: Annotated[list[str], typer.Option(metavar="KEY=LOW:HIGH", help="A setting and its range. Repeatable.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="sobol, or morris for a cheap first look.")] = "sobol",
    samples: Annotated[int | None, typer.Option(metavar="N", help="Default: 128 for sobol, 20 for morris.")] = None,
    measure: Annotated[
        Names, typer.Option(metavar="NAME", help="Repeatable. Default: public_support and polarization.")
    ] = None,
    group: Annotated[Names, typer.Option(metavar="NAME", help="Repeatable. Default: all.")] = None,
    claim: Annotated[Names, typer.Option(metavar="NAME", help="Repeatable. Default: every claim.")] = None,
    arm: Annotated[Names, typer.Option(metavar="NAME", help="Repeatable. Default: every arm's effect.")] = None,
    levels: Annotated[bool, typer.Option("--levels", help="Analyse the arms' levels, not their effects.")] = False,
    steps: StepsOption = None,
) -> None:
    """Find which settings drive an effect or a measure, and how much is only noise."""
    ranges = parse_ranges(vary)
    scenario = load_for_study(source, options.overrides, options.plugins, ranges)
    options.run_study(
        abm.sensitivity,
        scenario,
        ranges,
        method=method,
        samples=samples,
        measures=parse_measures(measure),
        groups=group,
        claims=claim,
        arms=arm,
        levels=levels,
        steps=parse_steps(steps) or "window",
    )


@add_study_options
def calibrate_settings(
    options: StudyOptions,
    source: Source,
    targets: Annotated[
        Path,
        typer.Argument(
            metavar="TARGETS",
            help="A table of step, measure, value and standard_error; if needed, group, claim, arm and against.",
        ),
    ],
    vary: Annotated[
        list[str], typer.Option("--vary", "--fit", metavar="KEY=LOW:HIGH", help="A setting to fit. Repeatable.")
    ],
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="Points to try. Default: 80, and 60 for each setting.")
    ] = None,
) -> None:
    """Fit settings to targets, check the fit on fresh seeds, and show what the targets leave open."""
    ranges = parse_ranges(vary)
    scenario = load_for_study(source, options.overrides, options.plugins, ranges)
    options.run_study(abm.calibrate, scenario, targets, ranges, trials=trials)
