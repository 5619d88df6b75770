"""The command that finds the best plan for a budget."""

from typing import Annotated

import typer

import abm
from abm.cli.options import Names, Source, declare_repeatable, load_for_study
from abm.cli.study_options import StudyOptions, add_study_options
lazy from abm.studies.variants import load_without_warnings


@add_study_options
def optimize_interventions(
    options: StudyOptions,
    source: Source,
    robust: Annotated[
        bool, typer.Option("--robust", help="Optimise the mean effect over the parameter sets of [uncertainty].")
    ] = False,
    quantile: Annotated[
        float | None,
        typer.Option(metavar="Q", help="With --robust: optimise a low quantile of the benefit, as in 0.1."),
    ] = None,
    claims: Annotated[Names, declare_repeatable("NAME", "Average the objectives over these claims.", "--claim")] = None,
) -> None:
    """Find which interventions to use, for whom and when, within the budget of the scenario's [optimization]."""
    scenario = load_for_study(source, options.overrides, options.plugins, ())
    if claims and scenario.optimization:
        scenario = load_without_warnings(scenario, {"optimization.claims": claims})
    options.run_study(abm.optimize_interventions, scenario, robust=robust, quantile=quantile)
