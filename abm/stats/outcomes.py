"""Which arm is best, and where replicates have two distinct outcomes, as tidy tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.errors import InputError
from abm.measures import Measure, Values, get_measures
from abm.scenario import CONTROL, WHOLE, Scenario
from abm.stats.intervals import LEVEL, compute_nanmean
from abm.stats.levels import (
    Levels,
    Names,
    RunOrPoint,
    RunResults,
    Steps,
    build_tidy_table,
    compute_levels,
    resolve_steps,
    select_names,
)
from abm.stats.splits import split
from abm.stats.verdicts import BRIER, find_excluded_arms, get_direction, rank_arms


def best_arm(
    results: RunOrPoint,
    arms: Names = None,
    *,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    steps: Steps = "window",
    level: float = LEVEL,
) -> pd.DataFrame:
    """The best of some arms (default: all, with control), on each measure that is tied to the truth.

    The columns are (claim,) group, measure, best, sure, contenders (a list of the arms that may be best, in order) and
    excluded (a list of the arms that cannot be best, because they harm the Brier score over `steps` or over the
    window). A harm to any claim excludes an arm for all, even after `select_claim`. With several claims,
    harmed_claims lists, for each excluded arm, the names of those that it harms.
    """
    scenario, levels = results.scenario, compute_levels(results, measures, groups, steps, claims)
    names = select_names("arm", arms, scenario.arm_names)
    harmed = _find_harmed_cells(results.parent or results, names, levels.groups, steps, level)
    views = [scenario.select_claim(name) for name in levels.claims] or [scenario]
    tables = [
        _build_best_table(view, values, names, levels, harmed, level)
        for view, values in zip(views, np.split(levels.select_arms(names), len(views), axis=1), strict=True)
    ]
    table = pd.concat(tables, ignore_index=True)
    if levels.claims:
        table.insert(0, "claim", pd.Series(np.repeat(levels.claims, list(map(len, tables))), dtype="str"))
    return table


def _build_best_table(
    scenario: Scenario, values: Values, names: list[str], levels: Levels, harmed: NDArray[np.bool_], level: float
) -> pd.DataFrame:
    """For one claim, from `values` by [arm of `names`, group of `levels`, measure of `levels`, replicate]."""
    excluded = np.asarray(harmed.any(axis=0))
    ranking = rank_arms(scenario, values, levels.measures, excluded, level)
    keep = ranking.best >= 0
    means = compute_nanmean(values, -1)
    contenders, exclusions, harmed_claims = [], [], []
    for group, measure in zip(*keep.nonzero(), strict=True):
        scores = get_direction(scenario, levels.measures[measure]) * means[:, group, measure]
        order = np.argsort(-scores, kind="stable")
        contenders.append([names[arm] for arm in order if ranking.contenders[group, measure, arm]])
        exclusions.append(list(compress(names, excluded[:, group])))
        harmed_claims.append([", ".join(compress(scenario.claims, row)) for row in harmed[..., group].T if row.any()])
    axes = [{"group": levels.groups}, {"measure": levels.measures}]
    table = build_tidy_table(axes, keep, best=np.array(names)[ranking.best], sure=ranking.sure)
    lists = {"contenders": contenders, "excluded": exclusions}
    if len(scenario.claims) > 1:
        lists["harmed_claims"] = harmed_claims
    return table.assign(**{name: pd.Series(rows, dtype=object) for name, rows in lists.items()})


def _find_harmed_cells(
    results: RunOrPoint, arms: list[str], groups: list[str], steps: Steps, level: float
) -> NDArray[np.bool_]:
    """By [claim, arm, group]."""
    scenario = results.scenario
    harmed = np.zeros((scenario.claim_count, len(arms), len(groups)), dtype=bool)
    for period in {resolve_steps(scenario, steps), scenario.effect_window}:
        brier = compute_levels(results, BRIER, [WHOLE, *groups], period)
        group_indices = [brier.groups.index(group) for group in groups]
        by_claim = np.split(brier.select_arms([CONTROL, *arms])[:, :, 0], len(harmed), axis=1)
        harmed |= np.array([find_excluded_arms(scenario, values, level)[1:, group_indices] for values in by_claim])
    return harmed


def two_outcomes(
    results: RunOrPoint,
    arms: Names = None,
    *,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    steps: Steps = "last",
) -> pd.DataFrame:
    """A row wherever an arm's replicates fall into two distinct outcomes.

    The columns are arm, (claim,) group, measure, mean, lower and upper (the two outcomes' means), upper_share and
    replicates.
    """
    if not isinstance(results, RunResults):
        raise InputError("A sweep's two outcomes are lower, upper and upper_share in `outcomes`, or outcomes.csv.")
    names, levels = (
        select_names("arm", arms, results.scenario.arm_names),
        compute_levels(results, measures, groups, steps, claims),
    )
    values, details, sizes = (
        levels.select_arms(names),
        get_measures(results.scenario),
        results.provenance["network"]["groups"],
    )
    resolution = compute_resolution(sizes, levels.group_axis["group"], [details[name] for name in levels.measures])
    parts = split(values, resolution=resolution)
    return build_tidy_table(
        [{"arm": names}, levels.group_axis, {"measure": levels.measures}],
        parts.found,
        mean=compute_nanmean(values, -1),
        lower=parts.lower,
        upper=parts.upper,
        upper_share=parts.upper_share,
        replicates=(~np.isnan(values)).sum(-1),
    )


def compute_resolution(sizes: Mapping[str, int], groups: Sequence[str], measures: Iterable[Measure]) -> Values:
    """How far one agent can move a share, by [group, measure]. A gap between groups moves with the smallest."""
    agents = np.array([sum(sizes.values()) if group == WHOLE else sizes[group] for group in groups])
    gaps = np.array([measure.whole_society_only for measure in measures], dtype=bool)
    steps: Values = 1 / np.maximum(np.where(gaps, min(sizes.values()), agents[:, np.newaxis]), 1)
    return steps
