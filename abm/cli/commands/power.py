"""The command that estimates the power of a field experiment."""

from typing import Annotated

import typer

import abm
from abm.cli.options import Names, Source, declare_repeatable, load_for_study
from abm.cli.study_options import StudyOptions, add_study_options
from abm.errors import InputError
lazy from abm.scenario.overrides.parsing import parse_override
lazy from abm.studies.power.plan import DEFAULT_EXPERIMENTS


@add_study_options
def estimate_power(
    options: StudyOptions,
    source: Source,
    measure: Annotated[str, typer.Option(metavar="NAME", help="The outcome: a measure that each agent has.")],
    sample_size: Annotated[list[str], declare_repeatable("N1,N2", "Agents recruited, in both conditions together.")],
    arm: Annotated[str | None, typer.Option(metavar="NAME", help="The treatment. Default: the only arm.")] = None,
    assignment: Annotated[Names, declare_repeatable("A1,A2", "individual (default) or cluster.")] = None,
    cluster_by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="A node column, or group for a generated network. Default: communities."),
    ] = None,
    group: Annotated[Names, declare_repeatable("NAME", "Whom to sample. Default: the arm's groups.")] = None,
    claim: Annotated[Names, declare_repeatable("NAME", "Default: every claim.")] = None,
    step: Annotated[
        int | None, typer.Option(metavar="N", help="The survey's step. Default: the last of the window.")
    ] = None,
    reliability: Annotated[float, typer.Option(metavar="X", help="The true share of the answers' variance.")] = 1.0,
    attrition: Annotated[float, typer.Option(metavar="X", help="The share of the sample that drops out.")] = 0.0,
    adjust_baseline: Annotated[
        bool, typer.Option("--adjust-baseline", help="Adjust for a survey just before the first delivery.")
    ] = False,
    alpha: Annotated[float, typer.Option(metavar="X", help="The significance level, two-sided.")] = 0.05,
    experiments: Annotated[
        int | None, typer.Option(metavar="N", help="Simulated experiments for each design. Default: 1,000.")
    ] = None,
) -> None:
    """Simulate a field experiment, and show its power and its bias from spillover."""
    scenario = load_for_study(source, options.overrides, options.plugins, ())
    if experiments is None:
        sets_replicates = "replicates" in dict(map(parse_override, options.overrides or ()))
        experiments = scenario.replicates if sets_replicates else DEFAULT_EXPERIMENTS
    options.run_study(
        abm.estimate_power,
        scenario,
        measure=measure,
        sample_sizes=[_parse_sample_size(text) for text in _split_items(sample_size)],
        arm=arm,
        assignments=_split_items(assignment),
        cluster_by=cluster_by,
        groups=group,
        claims=claim,
        step=step,
        reliability=reliability,
        attrition=attrition,
        adjust_baseline=adjust_baseline,
        alpha=alpha,
        experiments=experiments,
    )


def _split_items(texts: Names) -> list[str]:
    return [item.strip() for text in texts or () for item in text.split(",")]


def _parse_sample_size(text: str) -> int:
    # A leading zero is what remains of a thousands separator, as in 10,050.
    if not text.isdecimal() or text.startswith("0") or len(text) > 12:
        raise InputError(f"--sample-size has {text!r}: give integers with no thousands separator, as in 500,2000.")
    return int(text)
