"""The results of a sweep."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, override

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from abm import stats
from abm.errors import InputError, join_items
from abm.measures import get_measures
from abm.measures.standard import CONDITIONAL_MEASURES
from abm.results.base import FigureSpec, StudyKind, StudyResults, render_html_table
from abm.scenario import WHOLE, Scenario
from abm.scenario.keys import split_key
from abm.scenario.schema.sweeps import Sweep
from abm.scenario.schema.traits import Group
from abm.stats.levels import RunOrPoint, SweepPoint, pivot_column
from abm.stats.verdicts import BRIER, find_excluded_arms
from abm.studies.sweep.design import Design, build_design, find_points, list_axes
from abm.studies.sweep.tables import build_best_rows

REPLICATES_FILE = "replicates.parquet"
HEADLINE_MEASURES = ("private_support", "public_support", "polarization")
FIGURES = (
    FigureSpec("sweep_lines", default=True),
    FigureSpec("heat_map", lambda sweep: sum(sweep.points[key].nunique() > 1 for key in sweep.axes) > 1, default=True),
    FigureSpec("best_arm", lambda sweep: len(sweep.best), default=True),
)


@dataclass(frozen=True, eq=False, repr=False)
class SweepResults(StudyResults):
    """Every table starts with the point's number and a column for each varied key."""

    kind = StudyKind("sweep", command="sweep", figures=FIGURES, provenance_keys=("reference", "replicates"))

    points: pd.DataFrame
    effects: pd.DataFrame
    """Each arm minus control, at each point."""
    outcomes: pd.DataFrame
    """Each arm's levels at each point, and their paired differences from the reference point."""
    best: pd.DataFrame
    reach: pd.DataFrame
    """Under partial coverage, the effects on the reached and the unreached."""
    _replicates: Path | bytes
    agents_reached: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each arm's number of distinct agents reached: the mean, minimum and maximum over replicates."""

    @property
    def settings(self) -> Sweep:
        assert self.scenario.sweep
        return self.scenario.sweep

    @property
    def keys(self) -> list[str]:
        return list(self.settings.vary)

    @property
    def axes(self) -> list[str]:
        """The keys that move independently. Of keys that move together, the first stands for all."""
        return [keys[0] for keys in list_axes(self.settings)]

    @property
    def grid(self) -> bool:
        return self.settings.samples is None

    @property
    def reference(self) -> int:
        return int(self.provenance["reference"])

    @property
    def window(self) -> tuple[int, int] | None:
        """The steps that every point is averaged over, unless the window is itself varied."""
        windows = self.points[["window_first", "window_last"]].drop_duplicates().to_numpy()
        return (int(windows[0, 0]), int(windows[0, 1])) if len(windows) == 1 else None

    @property
    def measures(self) -> list[str]:
        """Those to show first."""
        recorded = set(self.outcomes["measure"].unique())
        conditional = [name for name in CONDITIONAL_MEASURES if name in recorded]
        return list(self.settings.measures or [*HEADLINE_MEASURES, *conditional])

    @property
    def groups(self) -> list[str]:
        """Those to show first."""
        return list(self.settings.groups or [WHOLE])

    @property
    def claims(self) -> list[str]:
        """The values of the tables' `claim` column. There are none under `[world]`, or after `select_claim`."""
        names = self.scenario.claim_names
        return list(dict.fromkeys(self.settings.claims or names)) if names else []

    @override
    def select_claim(self, name: str) -> Self:
        selected = super().select_claim(name)
        if name not in self.claims:
            raise InputError(f"claim = {name!r} is not in the tables, since sweep.claims = {self.claims}.")
        return selected

    @override
    def split_claims(self) -> list[Self]:
        return [self.select_claim(name) for name in self.claims] or [self]

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """Each replicate's mean over the `window` and value at the `last` step, for every claim, group and measure."""
        return self.points[["point", *self.keys]].merge(self.read_replicates(), on="point")

    def at(self, point: int | Mapping[str, Any]) -> SweepPoint:
        """One point, by its number or its values by key, for `abm.stats` to compare its arms."""
        if self.parent and self.scenario.claim:
            return self.parent.at(point).select_claim(self.scenario.claim)
        number, *others = find_points("point", point, self.design.labels)
        if others:
            raise InputError(f"{1 + len(others):,} points match. Give a value for each of {join_items(self.axes)}.")
        rows, scenario = (
            self.read_replicates([("point", "==", number)]).drop(columns="point"),
            self.design.points[number],
        )
        # Groups may have come from files, which need no longer be there.
        names = [name for name in rows["group"].unique() if name != WHOLE]
        groups = scenario.groups if set(names) <= set(scenario.groups) else dict.fromkeys(names, Group())
        filled = {"groups": groups, "replicates": self.provenance["replicates"]}
        return SweepPoint(scenario.model_copy(update=filled), rows)

    @cached_property
    def design(self) -> Design:
        if self.parent and (claim := self.scenario.claim):
            return replace(self.parent.design, points=[each.select_claim(claim) for each in self.parent.design.points])
        return build_design(self.scenario, check=False)

    def read_replicates(self, filters: Any = None) -> pd.DataFrame:
        if self.parent:
            filters = [*(filters or ()), ("claim", "==", self.scenario.claim)]
            return self.parent.read_replicates(filters).drop(columns="claim")
        source = self._replicates
        try:
            table = pq.read_table(pa.BufferReader(source) if isinstance(source, bytes) else source, filters=filters)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{source!s} is missing or damaged: {' '.join(str(error).split())}") from None
        rows: pd.DataFrame = table.to_pandas()
        return rows

    @classmethod
    @override
    def read_files(cls, directory: Path, scenario: Scenario, provenance: dict[str, Any], **values: Any) -> Self:
        results = super().read_files(
            directory, scenario, provenance, _replicates=(directory / REPLICATES_FILE).absolute()
        )
        if scenario.sweep and results.matches_scenario():
            # The order of the keys numbers the points. A scenario.toml of format 1 lists ranges last.
            vary = {key: scenario.sweep.vary[key] for key in results.points.columns if key in scenario.sweep.vary}
            sweep = scenario.sweep.model_copy(update={"vary": vary})
            results = replace(results, scenario=scenario.model_copy(update={"sweep": sweep}))
        if provenance["format_version"] > 1:
            return results
        # Format 1 averaged reach over the whole window, and its rules could name a harmful arm as best.
        first_steps = results.reach["point"].map(results.points["window_first"]).astype("int64")
        return _recompute_verdicts(replace(results, reach=results.reach.assign(first_step=first_steps)))

    @override
    def matches_scenario(self) -> bool:
        claims = set(self.outcomes.get("claim", ()))
        return bool(self.scenario.sweep and set(self.keys) <= set(self.points.columns) and claims == set(self.claims))

    @override
    def get_varied_settings(self) -> Mapping[str, Any]:
        return self.settings.vary

    @override
    def list_arm_names(self) -> list[str]:
        """A point may add or replace arms."""
        return list(self.outcomes["arm"].unique())

    @override
    def select_for_comparison(self, point: Any) -> tuple[RunOrPoint, list[str], list[str]]:
        if point is None:
            example = " ".join(f"--point {shlex.quote(f'{key}={self.points[key][0]}')}" for key in self.axes)
            raise InputError(
                f"{self.folder} holds a sweep. Choose a point by its number, from 0 to {len(self.points) - 1}, or by "
                f"its values, as in {example}."
            )
        selected = self.at(point)
        measures = [name for name in self.measures if name in get_measures(selected.scenario)]
        return selected, measures, [name for name in self.groups if name in (WHOLE, *selected.scenario.groups)]

    def __repr__(self) -> str:
        return f"<Sweep of {self.scenario.name!r}: {len(self.points):,} points over {', '.join(self.keys)}>"

    def _repr_html_(self) -> str:
        table, value = (self.effects, "effect") if len(self.effects) else (self.outcomes, "difference")
        shown = table[table["measure"].isin(self.measures) & table["group"].isin(self.groups)]
        level = "control" if len(self.effects) else "level"
        columns = ["point", *self.keys, "arm", "claim", "group", "measure", level, value, "ci_low", "ci_high"]
        what = "each arm minus control" if len(self.effects) else f"levels, and differences from point {self.reference}"
        return render_html_table(f"{self.scenario.name}: {what}, with 95% intervals", shown.filter(columns))


def _recompute_verdicts[R: SweepResults](results: R) -> R:
    """Derive `best` and the column `verdict` of `effects` from the stored intervals and replicates."""
    effects, best = results.effects, results.best.assign(excluded="")
    if effects.empty:
        return replace(results, best=best)
    # Only `world.truth` can differ between these points in a way that matters, and rebuilding the design is slow.
    varies_world = results.scenario.sweep and any(split_key(key)[0] == "world" for key in results.keys)
    scenarios = results.design.points if varies_world else [results.scenario] * len(results.points)
    intervals = effects[["point", "measure", "ci_low", "ci_high"]].itertuples(index=False)
    verdicts = [stats.judge_effect(scenarios[point], *interval) for point, *interval in intervals]

    replicates = results.read_replicates([("measure", "in", [BRIER, *effects["measure"].unique()])]).groupby("point")
    groups, measures = (list(results.outcomes[name].unique()) for name in ("group", "measure"))
    parts = []
    for point in effects["point"].unique():
        rows, scenario = replicates.get_group(point), scenarios[point]
        arms = list(rows["arm"].unique())
        # The first group and measure serve only `find_excluded_arms`.
        axes = {"arm": arms, "group": [WHOLE, *groups], "measure": [BRIER, *measures]}
        values = pivot_column(rows, "window", **axes, replicate=range(results.provenance["replicates"]))
        excluded = find_excluded_arms(scenario, values[:, :, 0])[:, 1:]
        columns = build_best_rows(scenario, [arms, groups, measures], values[:, 1:, 1:], excluded)
        parts.append(pd.DataFrame(columns).assign(point=point))
    best = (
        results.points.loc[:, results.points.columns.isin(best.columns)]
        .merge(pd.concat(parts), on="point")
        .astype(best.dtypes.to_dict())
    )
    return replace(results, effects=effects.assign(verdict=pd.array(verdicts, dtype="str")), best=best)
