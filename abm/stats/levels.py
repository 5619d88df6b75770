"""Each replicate's levels, selected from a study's results by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Literal, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from abm.errors import InputError, suggest_names
from abm.measures import Values, get_measures
from abm.scenario import WHOLE, Scenario
from abm.stats.intervals import compute_nanmean

type Axes = Sequence[Mapping[str, Sequence[Any]]]
type Names = str | Iterable[str] | None
type Steps = Literal["window", "last"] | int | tuple[int, int]


@runtime_checkable
class RunResults(Protocol):
    """What statistics need of `Results`, which are built on this package and so cannot be imported by it."""

    @property
    def scenario(self) -> Scenario: ...
    @property
    def timeseries(self) -> pd.DataFrame: ...
    @property
    def reach(self) -> pd.DataFrame: ...
    @property
    def provenance(self) -> dict[str, Any]: ...
    @property
    def parent(self) -> Self | None: ...
    def select_claim(self, name: str) -> Self: ...


@dataclass(frozen=True, eq=False)
class SweepPoint:
    """One point of a sweep, which keeps less than a run does."""

    scenario: Scenario
    replicates: pd.DataFrame = field(repr=False)
    """arm, (claim,) group, measure, replicate, window, last."""
    parent: SweepPoint | None = field(default=None, repr=False)
    """After `select_claim`: the point with every claim."""

    def select_claim(self, name: str) -> SweepPoint:
        return SweepPoint(self.scenario.select_claim(name), select_claim_rows(self.replicates, name), self)


type RunOrPoint = RunResults | SweepPoint


@dataclass(frozen=True, eq=False)
class Levels:
    values: Values
    """By [arm, group, measure, replicate]. With `claims`, the second axis has every group for each claim in turn."""
    arms: list[str]
    groups: list[str]
    measures: list[str]
    claims: list[str]

    @property
    def group_axis(self) -> dict[str, list[str]]:
        return build_group_axis(self.claims, self.groups)

    def select_arms(self, arms: Sequence[str]) -> Values:
        return self.values[[self.arms.index(arm) for arm in arms]]


def build_group_axis(claims: Sequence[str], groups: Sequence[str]) -> dict[str, list[str]]:
    """The labels of an axis that has every group for each claim in turn. With no `claims`, it has only `group`."""
    if not claims:
        return {"group": list(groups)}
    return {"claim": [claim for claim in claims for _ in groups], "group": [*groups] * len(claims)}


def select_claim_rows(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """One claim's rows, without the `claim` column. A table that has no such column holds for every claim."""
    return table[table["claim"] == name].drop(columns="claim").reset_index(drop=True) if "claim" in table else table


def select_claims(scenario: Scenario, claims: Names) -> list[str]:
    """The names in `claims`, or by default all. There are none if the results have no `claim` column."""
    if scenario.claim_names:
        return select_names("claim", claims, scenario.claim_names)
    if claims and not scenario.claim:
        name = claims if isinstance(claims, str) else next(iter(claims))
        raise InputError(f"There is no claim {name!r}: the scenario has [world], and no [claims].")
    select_names("claim", claims, filter(None, [scenario.claim]))
    return []


def compute_levels(
    results: RunOrPoint, measures: Names = None, groups: Names = None, steps: Steps = "window", claims: Names = None
) -> Levels:
    """The mean over some steps, for every arm and replicate."""
    if not isinstance(results, RunResults | SweepPoint):
        raise InputError(f"{results!r} is neither a run nor a point of a sweep, which `results.at(...)` gives.")
    scenario = results.scenario
    recorded = [
        name for name in get_measures(scenario) if isinstance(results, SweepPoint) or name in results.timeseries
    ]
    measures = select_names("measure", measures, recorded)
    groups, ends = select_names("group", groups, [WHOLE, *scenario.groups]), resolve_steps(scenario, steps)
    claims = select_claims(scenario, claims)
    if isinstance(results, SweepPoint):
        values = _compute_point_levels(results, claims, groups, measures, *ends)
    else:
        values = _compute_run_levels(results, claims, groups, measures, *ends)
    values = values.reshape(len(values), -1, *values.shape[-2:])
    return Levels(values, list(scenario.arm_names), groups, measures, claims)


def _compute_point_levels(
    point: SweepPoint, claims: list[str], groups: list[str], measures: list[str], first: int, last: int
) -> Values:
    scenario = point.scenario
    stored = {(scenario.steps, scenario.steps): "last", scenario.effect_window: "window"}
    if (column := stored.get((first, last))) is None:
        raise InputError("A sweep keeps only the window and the last step. For other steps, run the point on its own.")
    axes = {"arm": scenario.arm_names, **({"claim": claims} if claims else {}), "group": groups, "measure": measures}
    return pivot_column(point.replicates, column, **axes, replicate=range(scenario.replicates))


def pivot_column(table: pd.DataFrame, column: str, **axes: Sequence[Any]) -> Values:
    """A `column` by `axes`, which are other columns with their labels. A missing row gives NaN."""
    cells = table.set_index(list(axes))[column].reindex(pd.MultiIndex.from_product([*axes.values()]))
    return cells.to_numpy(np.float64).reshape(*map(len, axes.values()))


def _compute_run_levels(
    results: RunResults, claims: list[str], groups: list[str], measures: list[str], first: int, last: int
) -> Values:
    scenario, table = results.scenario, results.timeseries
    all_groups = [WHOLE, *scenario.groups]
    in_range = table["step"].between(first, last).to_numpy()
    arm, group = (table[name].cat.codes.to_numpy()[in_range] for name in ("arm", "group"))
    claim = table["claim"].cat.codes.to_numpy()[in_range] if claims else 0
    cells = arm, claim, group, table["replicate"].to_numpy()[in_range], table["step"].to_numpy()[in_range] - first
    shape = len(scenario.arm_names), scenario.claim_count, len(all_groups), scenario.replicates, last + 1 - first
    by_step, claim_indices = np.full(shape, np.nan), [scenario.claim_names.index(name) for name in claims] or [0]
    means = []
    for measure in measures:
        by_step[cells] = table[measure].to_numpy()[in_range]
        means.append(compute_nanmean(by_step, -1)[:, claim_indices][:, :, [all_groups.index(name) for name in groups]])
    return np.stack(means, axis=3)


def select_names(kind: str, requested: Names, allowed: Iterable[str]) -> list[str]:
    """The `requested` names, or by default all `allowed` ones."""
    allowed = list(allowed)
    names = list(dict.fromkeys([requested] if isinstance(requested, str) else requested or allowed))
    for name in names:
        if name not in allowed:
            raise InputError(f"There is no {kind} {name!r}. {suggest_names(name, allowed)}")
    return names


def resolve_steps(scenario: Scenario, steps: Steps) -> tuple[int, int]:
    """The first and the last step that `steps` denotes."""
    named = {"window": scenario.effect_window, "last": (scenario.steps, scenario.steps)}
    ends: Any = named.get(steps, ()) if isinstance(steps, str) else steps if np.ndim(steps) else (steps, steps)
    if len(ends) == 2 and all(isinstance(end, Integral) for end in ends) and 0 <= ends[0] <= ends[1] <= scenario.steps:
        return int(ends[0]), int(ends[1])
    given = ":".join(map(str, dict.fromkeys(ends))) or steps
    raise InputError(
        f"steps = {given}: must be window, last, one step, or a first and a last, from 0 to {scenario.steps}."
    )


def build_tidy_table(axes: Axes, keep: ArrayLike, **columns: ArrayLike) -> pd.DataFrame:
    """A row for each cell to keep. Each axis has one or more columns of labels, and `columns` are by those axes."""
    cells = np.asarray(keep).nonzero()
    labels = {
        name: pd.Series(names, dtype=None if len(names) else "str").array[indices]
        for axis, indices in zip(axes, cells, strict=True)
        for name, names in axis.items()
    }
    return pd.DataFrame(labels | {name: np.broadcast_to(each, np.shape(keep))[cells] for name, each in columns.items()})
