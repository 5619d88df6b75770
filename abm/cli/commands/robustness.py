"""The command that runs a robustness analysis."""

from pathlib import Path
from typing import Annotated, Any

import typer

import abm
from abm.cli.options import Names, Source, declare_repeatable, load_for_study, parse_measures
from abm.cli.study_options import StudyOptions, add_study_options
from abm.errors import InputError
lazy from abm.scenario.keys import check_not_masked
lazy from abm.scenario.overrides.parsing import parse_override, parse_values


@add_study_options
def analyze_robustness(
    options: StudyOptions,
    source: Source,
    draws: Annotated[int | None, typer.Option(metavar="N", help="Parameter sets to draw. Default: 500.")] = None,
    replicates: Annotated[int | None, typer.Option(metavar="N", help="Per draw. Default: 2 to 8, by size.")] = None,
    vary: Annotated[
        Names, declare_repeatable("KEY=LOW:HIGH", "A range, or values as V1,V2, in place of the default ranges.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--source", metavar="FILE", help="Draw rows of a calibration's region.csv instead.")
    ] = None,
    defaults: Annotated[
        bool, typer.Option("--defaults", help="With --vary or --source, keep the other settings' default ranges.")
    ] = False,
    fixed: Annotated[Names, declare_repeatable("KEY", "Hold a setting, or a table of them, at its value.")] = None,
    models: Annotated[Names, declare_repeatable("NAME", "A belief model to analyse, or all.")] = None,
    measure: Annotated[Names, declare_repeatable("NAME", "Tabulate and show only this measure.")] = None,
    group: Annotated[Names, declare_repeatable("NAME", "Tabulate and show only this group.")] = None,
    claim: Annotated[Names, declare_repeatable("NAME", "Tabulate and show only this claim.")] = None,
) -> None:
    """Show how the effects vary over all plausible settings, and which settings flip each verdict."""
    varied: dict[str, Any] = {}
    for key, values in map(parse_values, vary or ()):
        if varied.setdefault(key, values) is not values:
            raise InputError(f"--vary {key} is given twice. List all its values at once, as in {key}=V1,V2.")
    scenario = load_for_study(source, options.overrides, options.plugins, varied)
    overridden = [key for key, _ in map(parse_override, options.overrides or ())]
    check_not_masked(overridden, scenario.uncertainty.vary if scenario.uncertainty else ())
    if replicates is None and "replicates" in overridden:
        replicates = scenario.replicates
    options.run_study(
        abm.analyze_robustness,
        scenario,
        varied,
        source=table,
        defaults=defaults or None,
        fixed=fixed,
        draws=draws,
        replicates=replicates,
        models=parse_measures(models),
        measures=parse_measures(measure),
        groups=group,
        claims=claim,
    )
