"""A sweep's tables, built point by point, so that no point's replicates need be held for long."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike, NDArray

from abm import stats
from abm.measures import Values, get_standard_measures
from abm.results.tables import Columns
from abm.scenario import WHOLE, Scenario
from abm.stats.contrasts import find_reach_starts
from abm.stats.outcomes import compute_resolution
from abm.stats.verdicts import find_excluded_arms, rank_arms
from abm.studies.sweep.design import Design
from abm.studies.sweep.point import Point

CELL_COLUMNS = ("arm", "group", "measure")
TEXT_COLUMNS = (*CELL_COLUMNS, "claim", "verdict", "best", "contenders", "excluded")
POINTS_PER_FRAME = 200
NAME = pa.dictionary(pa.int32(), pa.string())
ROWS_PER_WRITE = 100_000


class ComparisonCounts(NamedTuple):
    """How many intervals must hold together, in each table."""

    effects: int = 1
    outcomes: int = 1
    reach: int = 1


def build_effect_rows(point: Point, comparisons: int) -> Columns:
    found = stats.estimate(point.values[:, 1:] - point.values[:, :1], comparisons=comparisons)
    arms, *others = point.names
    rows = _build_rows(
        dict(zip(CELL_COLUMNS, [arms[1:], *others], strict=True)),
        found.replicates[0] > 0,
        control=stats.estimate(point.values[0, :1]).mean,
        **_build_interval_columns(found, 0, "effect"),
        replicates=found.replicates[0],
        verdict="",
        **_build_interval_columns(found, 1, "effect"),
    )
    intervals = zip(*(rows[name].tolist() for name in ("measure", "ci_low", "ci_high")), strict=True)
    return rows | {"verdict": np.array([stats.judge_effect(point.scenario, *row) for row in intervals], dtype=object)}


def build_outcome_rows(point: Point, reference: Point, group_sizes: list[int], comparisons: int) -> Columns:
    others = reference.align_values(point.names)
    level, found = stats.estimate(point.values), stats.estimate(point.values - others, comparisons=comparisons)
    sizes = dict(zip(point.scenario.groups, group_sizes, strict=True))
    parts = stats.split(point.values[1], resolution=compute_resolution(sizes, point.groups, point.measures.values()))
    return _build_rows(
        dict(zip(CELL_COLUMNS, point.names, strict=True)),
        level.replicates[0] > 0,
        level=level.mean[0],
        level_low=level.low[0],
        level_high=level.high[0],
        reference=stats.estimate(others[0]).mean,
        **_build_interval_columns(found, 0, "difference"),
        replicates=level.replicates[0],
        last_level=level.mean[1],
        **_build_interval_columns(found, 1, "difference"),
        lower=parts.lower,
        upper=parts.upper,
        upper_share=parts.upper_share,
    )


def rank_point_arms(point: Point) -> Columns:
    group_indices = {name: index for index, name in enumerate([WHOLE, *point.scenario.groups])}
    excluded = find_excluded_arms(point.scenario, point.brier)[:, [group_indices[name] for name in point.groups]]
    return build_best_rows(point.scenario, point.names, point.values[0], excluded)


def build_best_rows(scenario: Scenario, names: list[list[str]], values: Values, excluded: NDArray[np.bool_]) -> Columns:
    """From `values` by [arm, group, measure, replicate], the `names` on those axes, and `excluded` by [arm, group]."""
    arms, (groups, measures) = np.array(names[0], dtype=object), names[1:]
    ranking = rank_arms(scenario, values, measures, excluded)
    keep = (ranking.best >= 0) & (len(arms) > 1)
    rows = _build_rows({"group": groups, "measure": measures}, keep, best=arms[ranking.best], sure=ranking.sure)
    masks = {"contenders": ranking.contenders[keep], "excluded": excluded.T[keep.nonzero()[0]]}
    return rows | {name: np.array([", ".join(arms[row]) for row in mask], dtype=object) for name, mask in masks.items()}


def build_reach_rows(point: Point, comparisons: int) -> Columns:
    """Every replicate has the same rows, and there are none unless an arm has partial coverage."""
    first = point.reach[0]
    numbers = {name: first.get(name, np.empty(0, np.intp)) for name in CELL_COLUMNS}
    control, treated, agents = (
        np.array([each.get(name, ()) for each in point.reach], dtype=float).T
        for name in ("control", "treated", "agents")
    )
    every = point.names[0], [WHOLE, *point.scenario.groups], list(get_standard_measures(point.scenario))
    rows = {name: np.array(names, dtype=object)[numbers[name]] for name, names in zip(CELL_COLUMNS, every, strict=True)}
    found = stats.estimate(treated - control, comparisons=comparisons)
    rows |= {"reached": first.get("reached", np.empty(0, bool)), "agents": agents.mean(axis=1)}
    rows |= {"control": stats.estimate(control).mean, "effect": found.mean, "ci_low": found.low, "ci_high": found.high}
    keep = (found.replicates > 0) & np.isin(rows["group"], point.groups) & np.isin(rows["measure"], point.names[2])
    first_steps = find_reach_starts(point.scenario)
    starts = np.array([first_steps.get(arm, 0) for arm in point.names[0]])
    rows |= {"replicates": found.replicates, "first_step": starts[numbers["arm"]]}
    return {name: values[keep] for name, values in rows.items()}


def build_agents_reached_rows(point: Point) -> Columns:
    counts = point.agents_reached
    return {
        "arm": np.array(list(point.scenario.arms), dtype=object),
        "agents": counts.mean(axis=1),
        "min_agents": counts.min(axis=1),
        "max_agents": counts.max(axis=1),
    }


def concatenate_claims(parts: Mapping[str | None, Columns]) -> Columns:
    """Each claim's rows, ordered by arm, with a `claim` column. Under `[world]` the only key is None."""
    if None in parts:
        return parts[None]
    columns = {}
    for name in next(iter(parts.values())):
        if name == "group":
            columns["claim"] = np.repeat(np.array(list(parts), object), [len(rows[name]) for rows in parts.values()])
        columns[name] = np.concatenate([rows[name] for rows in parts.values()])
    order = np.argsort(pd.factorize(columns["arm"])[0], kind="stable") if "arm" in columns else slice(None)
    return {name: values[order] for name, values in columns.items()}


class ReplicatesWriter:
    def __init__(self, sink: Any, has_claims: bool) -> None:
        labels = ["arm", *["claim"] * has_claims, "group", "measure"]
        keys = {"point": pa.int32(), **dict.fromkeys(labels, NAME), "replicate": pa.int32()}
        self._schema = pa.schema(keys | {"window": pa.float64(), "last": pa.float64()})
        self._writer = pq.ParquetWriter(sink, self._schema, use_dictionary=list(keys))
        self._batches: list[Any] = []

    def add_point(self, point_index: int, point: Point) -> None:
        taken = ~np.isnan(point.values).all(axis=0)
        *indices, replicate = (each.astype(np.int32) for each in np.nonzero(taken))
        names = [pa.DictionaryArray.from_arrays(*pair) for pair in zip(indices, point.names, strict=True)]
        if point.scenario.claim:
            names.insert(1, pa.DictionaryArray.from_arrays(np.zeros_like(replicate), [point.scenario.claim]))
        columns = [np.full(len(replicate), point_index, np.int32), *names, replicate, *point.values[:, taken]]
        self._batches.append(pa.record_batch(columns, schema=self._schema))
        if sum(map(len, self._batches)) >= ROWS_PER_WRITE:
            self._flush_batches()

    def close(self) -> None:
        with closing(self._writer):
            self._flush_batches()

    def _flush_batches(self) -> None:
        batches, self._batches = self._batches, []
        if batches:
            self._writer.write_table(pa.Table.from_batches(batches).unify_dictionaries().combine_chunks())


class TableBuilder:
    """A table that gains each point's rows in turn. Small parts are joined as they come, to save memory."""

    def __init__(self, design: Design) -> None:
        self._labels = {key: pd.Series(labels).array for key, labels in design.labels.items()}
        self._parts: dict[int, Columns] = {}
        self._frames: list[pd.DataFrame] = []

    def add_rows(self, point: int, rows: Columns) -> None:
        if len(self._parts) == POINTS_PER_FRAME:
            self._join_parts()
        self._parts[point] = rows

    def build_table(self) -> pd.DataFrame:
        self._join_parts()
        frames, self._frames = self._frames, []
        names = list(frames[0].columns)
        columns = {name: pd.concat([each.pop(name) for each in frames], ignore_index=True) for name in names}
        return pd.DataFrame(columns, copy=False)

    def _join_parts(self) -> None:
        parts = list(self._parts.values())
        point = np.repeat(list(self._parts), [len(next(iter(part.values()))) for part in parts])
        columns: dict[str, Any] = {"point": point, **{key: labels[point] for key, labels in self._labels.items()}}
        for name in parts[0]:
            values = np.concatenate([part[name] for part in parts])
            columns[name] = pd.array(values, dtype="str") if name in TEXT_COLUMNS else values
        self._frames.append(pd.DataFrame(columns, copy=False))
        self._parts = {}


def _build_interval_columns(found: stats.Estimate, period: int, name: str) -> dict[str, Values]:
    prefix = "last_" if period else ""
    ends = {name: found.mean, "ci_low": found.low, "ci_high": found.high}
    return {prefix + column: values[period] for column, values in ends.items()}


def _build_rows(axes: dict[str, Sequence[str]], keep: Any, **columns: ArrayLike) -> Columns:
    """Plain arrays: a data frame for each of thousands of points would take longer than the model does."""
    cells = np.nonzero(keep)
    labels = {name: np.array(axes[name], dtype=object)[indices] for name, indices in zip(axes, cells, strict=True)}
    return labels | {name: np.broadcast_to(values, keep.shape)[cells] for name, values in columns.items()}
