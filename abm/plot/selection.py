"""Selecting what a figure shows: a claim, arms, groups, measures, a replicate and a step."""

from collections.abc import Iterable, Sequence

import pandas as pd
from matplotlib.axes import Axes

from abm.errors import InputError, join_items
from abm.measures import get_measures
from abm.plot.labels import MAIN_MEASURES, get_measure_label
from abm.plot.layout.colours import Styles, build_arm_styles, build_group_styles
from abm.plot.layout.options import Ax, FigureOptions, FigureSetup
from abm.results.base import StudyResults
from abm.scenario import CONTROL, WHOLE, Scenario
from abm.stats.descriptions import lowercase_label
from abm.stats.levels import Names as Names
from abm.stats.levels import select_names
from abm.studies.run.results import Results
from abm.studies.run.summary import HEADLINE_MEASURES, MAX_GROUPS_SHOWN, select_headline_measures, select_plotted_groups

MAX_LINES = 12


def prepare_figure[R: StudyResults](
    results: R, ax: Ax, claim: str | None, options: FigureOptions
) -> tuple[R, FigureSetup]:
    """The results of `claim`, by default the first, and the setup of their figure."""
    scenario = results.scenario
    if scenario.claim_names:
        results = results.select_claim(choose_one("claim", claim, scenario.claim_names, scenario.claim_names[0]))
    elif claim not in (None, scenario.claim):
        raise InputError(f"claim = {claim!r} does not apply: these results have only one claim.")
    return results, FigureSetup(ax, results.scenario.claim, **options)


def find_first_claim(table: pd.DataFrame) -> str | None:
    """The default claim of a study whose `table` may cover only some claims."""
    return next(iter(table.get("claim", ())), None)


def choose_names(
    kind: str, requested: Names, allowed: Sequence[str], default: Sequence[str], ax: Ax = None
) -> list[str]:
    """The `requested` names, or `default`. If `ax` is a single Axes, only the first default, so there is one panel."""
    if requested is None:
        return list(default[:1] if isinstance(ax, Axes) else default)
    return select_names(kind, requested, allowed)


def choose_one(kind: str, requested: Names, allowed: Sequence[str], default: str) -> str:
    first, *others = choose_names(kind, requested, allowed, [default])
    if others:
        raise InputError(f"This figure shows one {kind} at a time, not {len(others) + 1}.")
    return first


def choose_arms(
    results: Results, requested: Names, measures: Names, groups: Names, ax: Ax = None, control: bool = True
) -> tuple[list[str], str]:
    """The arms to show, and a sentence for the note if they are only some of many.

    By default, they are those with the largest effects on the requested `measures` and `groups`, or on the main ones.
    """
    scenario, effects = results.scenario, results.effects
    if not control and not scenario.arms:
        raise InputError(f"This figure compares arms with {CONTROL}, and the scenario has no other arm.")
    allowed, note = [CONTROL] * control + list(scenario.arms), ""
    if requested is not None or isinstance(ax, Axes):
        return choose_names("arm", requested, allowed, allowed, ax), note
    measures, groups = choose_measures(scenario, measures, MAIN_MEASURES), choose_groups(scenario, groups)
    effects = effects[effects["measure"].isin(measures) & effects["group"].isin(groups)]
    arms, note = select_largest_arms(list(scenario.arms), effects, MAX_LINES)
    return [CONTROL] * control + arms, note


def select_largest_arms(arms: Sequence[str], effects: pd.DataFrame, max_count: int) -> tuple[list[str], str]:
    """The `arms` with the largest absolute effect in any row of `effects`, in order, and a sentence for the note."""
    if len(arms) <= max_count:
        return list(arms), ""
    sizes = effects["effect"].abs().groupby(effects["arm"], observed=True).max().reindex(list(arms))
    largest = sizes.sort_values(ascending=False, kind="stable").index[:max_count]
    labels = [lowercase_label(get_measure_label(each)) for each in effects["measure"].unique()]
    scope = f" on {'any of ' * (len(labels) > 1)}{', '.join(labels)}" if labels else ""
    note = f" Arms shown: the {max_count} of {len(arms):,} with the largest absolute effect{scope}."
    return [arm for arm in arms if arm in largest], note


def choose_arm_styles(setup: FigureSetup, all_arms: Sequence[str], arms: Sequence[str]) -> Styles:
    return setup.apply_colours(build_arm_styles(all_arms, arms), all_arms)


def choose_group_styles(setup: FigureSetup, scenario: Scenario, groups: Sequence[str]) -> Styles:
    return setup.apply_colours(build_group_styles(scenario, groups), [WHOLE, *scenario.groups])


def choose_groups(scenario: Scenario, requested: Names, ax: Ax = None, max_count: int | None = None) -> list[str]:
    return choose_names("group", requested, [WHOLE, *scenario.groups], select_plotted_groups(scenario)[:max_count], ax)


def choose_measures(scenario: Scenario, requested: Names, default: Sequence[str], ax: Ax = None) -> list[str]:
    return choose_names("measure", requested, list(get_measures(scenario)), default, ax)


def list_extra_measures(results: Results) -> list[str]:
    """Silence if anyone is ever silent, and the measures that the scenario chose."""
    names = select_headline_measures(results.scenario, results.timeseries)
    return [name for name in names if name not in HEADLINE_MEASURES]


def describe_omitted_groups(scenario: Scenario, groups: Iterable[str]) -> str:
    """A sentence for the note, if a figure shows only some of many groups."""
    count, total = len(set(groups) - {WHOLE}), len(scenario.groups)
    return f" Groups shown: {count} of {total:,}." * (0 < count < total > MAX_GROUPS_SHOWN)


def select_replicate(results: Results, table: str, replicate: int) -> pd.DataFrame:
    """One replicate of `agents` or `snapshots`."""
    rows: pd.DataFrame = getattr(results, table)
    if rows.empty:
        raise InputError(f"These results hold no {table}. Run again with record.agent_replicates = 1 or more.")
    if not (matches := rows["replicate"] == replicate).any():
        recorded = join_items(rows["replicate"].unique())
        raise InputError(
            f"These results hold no {table} of replicate {replicate}, only of {recorded}. "
            "Run again with a higher record.agent_replicates."
        )
    return rows[matches]


def select_step(snapshots: pd.DataFrame, step: int) -> pd.DataFrame:
    if not (matches := snapshots["step"] == step).any():
        raise InputError(
            f"There is no snapshot of step {step}, only of {join_items(sorted(snapshots['step'].unique()), 40)}. "
            "Run again with that step in record.snapshots."
        )
    return snapshots[matches]


def select_agents(results: Results, replicate: int, step: int) -> pd.DataFrame:
    """The agents' states in one replicate, at the last step or that of a snapshot."""
    if step == results.scenario.steps:
        return select_replicate(results, "agents", replicate)
    return select_step(select_replicate(results, "snapshots", replicate), step)


def describe_sample(results: Results, agents: int) -> str:
    """A sentence for the note, if snapshots hold only some of the agents."""
    size = results.provenance["network"]["agents"]
    return f" Snapshots hold a sample of {agents:,} of the {size:,} agents." if agents < size else ""
