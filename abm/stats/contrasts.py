"""Paired differences between arms, and between the reached or unreached agents of two arms, as tidy tables."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.measures import Values, get_measures
from abm.scenario import CONTROL, WHOLE, Intervention, Scenario
from abm.stats.intervals import LEVEL, compute_nanmean, estimate, replicates_for
from abm.stats.levels import (
    Axes,
    Levels,
    Names,
    RunOrPoint,
    RunResults,
    Steps,
    build_tidy_table,
    compute_levels,
    pivot_column,
    select_claims,
    select_names,
)


def build_paired_table(
    axes: Axes,
    treated: Values,
    reference: Values,
    reference_column: str = "reference",
    *,
    adjust: bool = False,
    level: float = LEVEL,
    precision: float | None = None,
    **extra_columns: Values,
) -> pd.DataFrame:
    """A row for each cell that has a difference, from levels by [*axes, replicate]. `extra_columns` are averaged."""
    differences = treated - reference
    paired = ~np.isnan(differences)
    comparisons = int((paired.sum(-1) > 1).sum()) if adjust else 1
    estimates = estimate(differences, level=level, comparisons=comparisons)
    averaged = {**extra_columns, reference_column: reference}
    columns = {name: compute_nanmean(np.where(paired, values, np.nan), -1) for name, values in averaged.items()}
    columns |= {"effect": estimates.mean, "ci_low": estimates.low, "ci_high": estimates.high}
    table = build_tidy_table(axes, estimates.replicates > 0, **columns, replicates=estimates.replicates)
    if precision is not None:
        needed = replicates_for(estimates, precision, level=level, comparisons=comparisons)
        table["replicates_needed"] = needed[estimates.replicates > 0]
    return table


def compare(
    results: RunOrPoint,
    arms: Names = None,
    against: str | None = CONTROL,
    *,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    steps: Steps = "window",
    adjust: bool = False,
    level: float = LEVEL,
    precision: float | None = None,
) -> pd.DataFrame:
    """Some arms (default: all) minus another, or with `against=None` every pair of them.

    The columns are arm, against, (claim,) group, measure, reference (the level in `against`), effect, ci_low,
    ci_high and replicates. `adjust` widens the intervals so that all in the table hold together. `precision` adds the
    column replicates_needed, for intervals with that half-width.
    """
    names = select_names("arm", arms, results.scenario.arm_names)
    if against is None:
        # Control comes first in a scenario, and is better as the reference.
        pairs = [(one, other) if arms else (other, one) for one, other in combinations(names, 2)]
    else:
        select_names("arm", against, results.scenario.arm_names)
        pairs = [(name, against) for name in names if name != against]
    if not pairs:
        raise InputError(f"A comparison takes two different arms, and there is only {names[0]!r}.")
    levels, (treated, references) = compute_levels(results, measures, groups, steps, claims), zip(*pairs, strict=True)
    axes = _build_axes(levels, arm=treated, against=references)
    return build_paired_table(
        axes,
        levels.select_arms(treated),
        levels.select_arms(references),
        adjust=adjust,
        level=level,
        precision=precision,
    )


def find_combined_arms(scenario: Scenario) -> list[tuple[str, str, str]]:
    """Each (first, second, both), where `both` has exactly the interventions of the other two."""

    def build_key(each: Intervention) -> tuple[str, ...]:
        settings = {**dict(each), **each.levers, "kind": None, "groups": sorted(scenario.get_target_groups(each))}
        settings |= {"claims": sorted(each.claims or scenario.claims), "half_life": each.dose_half_life}
        return tuple(map(repr, sorted(settings.items())))

    contents = {arm: Counter(map(build_key, interventions)) for arm, interventions in scenario.arms.items()}
    arms_by_content: dict[frozenset[tuple[Any, int]], list[str]] = {}
    for arm, content in contents.items():
        arms_by_content.setdefault(frozenset(content.items()), []).append(arm)
    arms_by_intervention: dict[tuple[str, ...], list[str]] = {}
    for arm, content in contents.items():
        for intervention in content:
            arms_by_intervention.setdefault(intervention, []).append(arm)
    indices, triples = {arm: index for index, arm in enumerate(contents)}, set()
    for both, content in contents.items():
        if content.total() > 1:
            # One of the two parts has each intervention, so the rarest gives the fewest candidates.
            for part in min((arms_by_intervention[intervention] for intervention in content), key=len):
                if contents[part] < content:
                    others = arms_by_content.get(frozenset((content - contents[part]).items()), ())
                    pairs = (sorted((part, other), key=indices.__getitem__) for other in others if other != part)
                    triples |= {(first, second, both) for first, second in pairs}
    return sorted(triples, key=lambda triple: [indices[arm] for arm in triple])


def interaction(
    results: RunOrPoint,
    first: str | None = None,
    second: str | None = None,
    both: str | None = None,
    *,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    steps: Steps = "window",
    adjust: bool = False,
    level: float = LEVEL,
    precision: float | None = None,
) -> pd.DataFrame:
    """What two interventions do together, beyond the sum of what each does alone: both - first - second + control.

    Arms that are not named are found from the scenario. The columns are arm (the one with both), first, second,
    (claim,) group, measure, together (its effect), additive (the sum of the two effects), effect (their difference),
    ci_low, ci_high and replicates.
    """
    named = [name for name in (first, second, both) if name is not None]
    if len(select_names("arm besides control", named, results.scenario.arms)) < len(named):
        raise InputError(f"An interaction takes three different arms, not {', '.join(named)}.")
    if first is not None and second is not None and both is not None:
        triples = [(first, second, both)]
    else:
        parts = {first, second} - {None}
        triples = [
            each for each in find_combined_arms(results.scenario) if parts <= {*each[:2]} and both in (None, each[2])
        ]
    if not triples:
        raise InputError(
            f"No arm has exactly the interventions of {' and '.join(named[:2]) if named else 'two others'}. "
            "An interaction needs an arm for each alone, and one with both."
        )
    levels, (firsts, seconds, boths) = (
        compute_levels(results, measures, groups, steps, claims),
        zip(*triples, strict=True),
    )
    control = levels.select_arms([CONTROL])
    together, additive = (
        levels.select_arms(boths) - control,
        (levels.select_arms(firsts) - control) + (levels.select_arms(seconds) - control),
    )
    axes = _build_axes(levels, arm=boths, first=firsts, second=seconds)
    return build_paired_table(
        axes, together, additive, "additive", adjust=adjust, level=level, precision=precision, together=together
    )


def decay(
    results: RunOrPoint,
    arms: Names = None,
    *,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    adjust: bool = False,
    level: float = LEVEL,
) -> pd.DataFrame:
    """The effect at the last step, minus the effect over the window.

    The columns are arm, (claim,) group, measure, last, window, effect (last - window), ci_low, ci_high and replicates.
    """
    names = select_names("arm besides control", arms, results.scenario.arms)
    during, after = (compute_levels(results, measures, groups, steps, claims) for steps in ("window", "last"))
    window, last = (each.select_arms(names) - each.select_arms([CONTROL]) for each in (during, after))
    return build_paired_table(
        _build_axes(during, arm=names), last, window, "window", adjust=adjust, level=level, last=last
    )


def _build_axes(levels: Levels, **arms: Sequence[str]) -> Axes:
    return [arms, levels.group_axis, {"measure": levels.measures}]


def find_reach_starts(scenario: Scenario) -> dict[str, int]:
    """By arm that may reach only some agents: the first step of the window by which it has begun and chosen them."""
    (first, last), starts = scenario.effect_window, {}
    for arm, interventions in scenario.arms.items():
        if any(each.partial for each in interventions):
            choices = (min(each.at) for each in interventions if each.chooses_targets or each.action)
            if (start := max(first, scenario.get_first_delivery(arm) or 0, *choices)) <= last:
                starts[arm] = start
    return starts


def reach(
    results: RunOrPoint,
    arms: Names = None,
    *,
    measures: Names = None,
    groups: Names = None,
    claims: Names = None,
    adjust: bool = False,
    level: float = LEVEL,
    precision: float | None = None,
) -> pd.DataFrame:
    """Under partial coverage, the reached and the unreached, each minus the same agents in control.

    The columns are arm, reached, (claim,) group, measure, agents (their mean number), control, effect, ci_low, ci_high,
    replicates, and first_step: the means run from there to the window's end.
    A replicate in which there were no such agents is left out.
    """
    if not isinstance(results, RunResults):
        raise InputError("A sweep's effects on the reached and the unreached are in its table `reach`, or reach.csv.")
    scenario, table = results.scenario, results.reach
    if table.empty:
        raise InputError(
            "No arm reaches only some of the agents. Set an intervention's count, or its coverage below 1."
        )
    partial, recorded = set(table["arm"]), set(table["measure"])
    claims = select_claims(scenario, claims)
    axes: dict[str, list[Any]] = {
        "arm": select_names("arm with partial coverage", arms, (arm for arm in scenario.arms if arm in partial)),
        "reached": [True, False],
        **({"claim": claims} if claims else {}),
        "group": select_names("group", groups, [WHOLE, *scenario.groups]),
        "measure": select_names(
            "measure of reach", measures, (name for name in get_measures(scenario) if name in recorded)
        ),
    }
    agents, control, treated = (
        pivot_column(table, name, **axes, replicate=range(scenario.replicates))
        for name in ("agents", "control", "treated")
    )
    labels = [{name: names} for name, names in axes.items()]
    effects = build_paired_table(
        labels, treated, control, "control", adjust=adjust, level=level, precision=precision, agents=agents
    )
    return effects.assign(first_step=effects["arm"].map(find_reach_starts(scenario)).astype(np.int64))
