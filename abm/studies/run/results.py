"""The results of a run, and their files."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, override

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from abm.errors import InputError, suggest_names
from abm.measures import Values, get_measures
from abm.networks import Network, NetworkSource, build_network_source
from abm.results.base import FigureSpec, StudyKind, StudyResults, render_html_table
from abm.results.csv_tables import read_csv, write_csv
from abm.results.output_directory import PROVENANCE_FILE
from abm.results.provenance import compute_ties_checksum
from abm.results.storage import read_stored_table, wrap_read_errors
from abm.results.tables import STACKED_TABLES, Columns, build_empty_table, build_stacked_table, build_timeseries_table
from abm.scenario import CONTROL, WHOLE, Scenario
from abm.stats.contrasts import build_paired_table
from abm.stats.descriptions import describe_steps
from abm.stats.intervals import compute_window_mean
from abm.stats.levels import Axes, RunOrPoint, build_group_axis
from abm.studies.run.summary import select_headline_groups, select_headline_measures

EFFECT_TYPES = {
    **dict.fromkeys(("arm", "claim", "group", "measure"), "str"),
    **dict.fromkeys(("control", "effect", "ci_low", "ci_high"), "float64"),
    "replicates": "int64",
}
FIGURES = (
    FigureSpec("trajectories", default=True),
    FigureSpec("effects", lambda results: results.scenario.arms, default=True),
    FigureSpec("effect_over_time", lambda results: results.scenario.arms),
    FigureSpec("group_trajectories", lambda results: len(results.scenario.groups) > 1),
    FigureSpec("beliefs"),
    FigureSpec("outcomes"),
    FigureSpec("distribution", lambda results: len(results.snapshots)),
    FigureSpec("joint_distribution", lambda results: len(results.scenario.claim_names) > 1 and len(results.agents)),
    FigureSpec("cascade_sizes", lambda results: len(results.cascades), default=True),
    FigureSpec("network", lambda results: len(results.agents)),
    FigureSpec("animation", lambda results: len(results.snapshots)),
)


@dataclass(frozen=True, eq=False, repr=False)
class Results(StudyResults):
    kind = StudyKind("run", command="run", figures=FIGURES)

    timeseries: pd.DataFrame
    """arm, replicate, step, (claim,) group, and a column for each measure."""
    effects: pd.DataFrame
    """arm, (claim,) group, measure, control, effect, ci_low, ci_high, replicates."""
    agents: pd.DataFrame
    """Each agent's final state in each arm, for the replicates that `record.agent_replicates` keeps."""
    snapshots: pd.DataFrame = field(default_factory=partial(build_empty_table, "snapshots"))
    """Agents' states at the steps of `record.snapshots`, in the same replicates."""
    reach: pd.DataFrame = field(default_factory=partial(build_empty_table, "reach"))
    """Under partial coverage, the levels of the reached and the unreached, and of the same agents in control."""
    tie_changes: pd.DataFrame = field(default_factory=partial(build_empty_table, "tie_changes"))
    """How the last step's network differs from the first's."""
    agents_reached: pd.DataFrame = field(default_factory=partial(build_empty_table, "agents_reached"))
    """arm, replicate, agents: the number of distinct agents that any intervention of the arm reached."""
    cascades: pd.DataFrame = field(default_factory=partial(build_empty_table, "cascades"))
    """With `record.cascades`, each item that was ever posted, in the replicates whose agents are kept."""

    def __repr__(self) -> str:
        scenario = self.scenario
        return f"<Results of {scenario.name!r}: arms {list(scenario.arm_names)}, {scenario.replicates} replicates>"

    def _repr_html_(self) -> str:
        """The effects that `abm run` shows or, if there are no arms, the levels at the last step."""
        scenario, measures = self.scenario, select_headline_measures(self.scenario, self.timeseries)
        if scenario.arms:
            shown = self.effects["measure"].isin(measures) & self.effects["group"].isin(
                select_headline_groups(scenario)
            )
            title = f"each arm minus control, {describe_steps(*scenario.effect_window)}, with 95% intervals"
            return render_html_table(f"{scenario.name}: {title}", self.effects[shown])
        last = self.timeseries[self.timeseries["step"] == scenario.steps]
        means = (
            last.groupby(["claim", "group"] if scenario.claim_names else "group", observed=True, sort=False)[measures]
            .mean()
            .reset_index()
        )
        return render_html_table(f"{scenario.name}: step {scenario.steps}, averaged over replicates", means)

    @override
    def get_tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in ("timeseries", *self.describe_tables(), "effects")}

    @override
    def describe_tables(self) -> list[str]:
        return [name for name in STACKED_TABLES if len(getattr(self, name))]

    @override
    def write_files(self, staging_directory: Path) -> None:
        write_csv(self.effects, staging_directory / "effects.csv")
        for name in ("timeseries", *self.describe_tables()):
            table = pa.Table.from_pandas(getattr(self, name), preserve_index=False, nthreads=1)
            pq.write_table(table, staging_directory / f"{name}.parquet", write_page_checksum=True)

    @classmethod
    @override
    def read_files(cls, directory: Path, scenario: Scenario, provenance: dict[str, Any], **values: Any) -> Self:
        with wrap_read_errors(directory / PROVENANCE_FILE):
            names = ["timeseries", *(name for name in STACKED_TABLES if name in provenance["tables"])]
        values |= {name: build_empty_table(name, bool(scenario.claim_names)) for name in STACKED_TABLES}
        values |= {name: read_stored_table(directory / f"{name}.parquet", provenance, _read_parquet) for name in names}
        types = {name: kind for name, kind in EFFECT_TYPES.items() if name != "claim" or scenario.claim_names}
        effects = read_stored_table(directory / "effects.csv", provenance, partial(read_csv, types=types))
        return cls(scenario, effects=effects, provenance=provenance, folder=directory, **values)

    @override
    def matches_scenario(self) -> bool:
        scenario, series = self.scenario, self.timeseries
        keys = series.head(0).select_dtypes("category")
        names = [tuple(keys[name].cat.categories) if name in keys else () for name in ("arm", "claim", "group")]
        return bool(
            names == [scenario.arm_names, scenario.claim_names, (WHOLE, *scenario.groups)]
            and (series["step"].max(), series["replicate"].max() + 1) == (scenario.steps, scenario.replicates)
            and set(get_measures(scenario)) <= set(series.columns)
        )

    @override
    def select_for_comparison(self, point: Any) -> tuple[RunOrPoint, list[str], list[str]]:
        if point is not None:
            raise InputError(f"--point is for a sweep, and {self.folder} holds a single run.")
        return self, select_headline_measures(self.scenario, self.timeseries), select_headline_groups(self.scenario)

    def network(self, arm: str = CONTROL, replicate: int = 0) -> Network:
        """The network at the last step. It is drawn or read again, so a user's files must still be there."""
        if arm not in self.scenario.arm_names:
            raise InputError(f"arm = {arm!r} is unknown. {suggest_names(arm, self.scenario.arm_names)}")
        kept = min(self.scenario.record.agent_replicates, self.scenario.replicates)
        if replicate not in range(kept):
            raise InputError(
                f"replicate = {replicate!r}: these results keep the agents of {kept:,} replicates, counting from 0. "
                "To keep more, run with a higher record.agent_replicates."
            )
        source, first = self._networks
        changes = self.tie_changes[(self.tie_changes["arm"] == arm) & (self.tie_changes["replicate"] == replicate)]
        network = source(replicate) if replicate else first
        return _apply_tie_changes(network, changes) if len(changes) else network

    @cached_property
    def _networks(self) -> tuple[NetworkSource, Network]:
        try:
            source = build_network_source((self.parent or self).scenario)
        except InputError as error:
            raise InputError(f"Results hold no copy of the network, and it cannot be made again: {error}") from None
        first = source(0)
        if compute_ties_checksum(first) != self.provenance["ties_crc32"]:
            raise InputError(
                "The network is no longer the one that gave these results: its file has changed, or this release of "
                "abm or NumPy draws it differently. Run the scenario again."
            )
        return source, first


def _read_parquet(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        table: pd.DataFrame = pq.ParquetFile(file, page_checksum_verification=True).read().to_pandas()
    return table


def _apply_tie_changes(network: Network, changes: pd.DataFrame) -> Network:
    rows, names = network.get_listed_agents()
    ends = tuple(rows[pd.Index(names["id"]).get_indexer(pd.Index(changes[end]))] for end in ("listener", "speaker"))
    values = np.ones(len(changes)), changes["weight"].to_numpy(float)
    touched, now = (sparse.csr_array((each, ends), shape=network.listens.shape) for each in values)
    if network.mutual:
        touched, now = touched + touched.T, now + now.T
    listens = (network.listens - network.listens * touched + now).astype(network.listens.dtype)
    listens.eliminate_zeros()
    return replace(network, listens=listens.sorted_indices())


def build_results(
    scenario: Scenario, values: Values, rows: list[dict[str, list[Columns]]], provenance: dict[str, Any]
) -> Results:
    """From values by [measure, arm, replicate, step, claim and group], and the outcomes' `rows` in any order."""
    parts = {name: [part for each in rows for part in each.get(name, ())] for name in STACKED_TABLES}
    tables: dict[str, Any] = {name: build_stacked_table(scenario, name, parts[name]) for name in STACKED_TABLES}
    timeseries, effects = build_timeseries_table(scenario, values), build_effects_table(scenario, values)
    return Results(scenario, timeseries, effects, provenance=provenance, **tables)


def build_effects_table(scenario: Scenario, values: Values) -> pd.DataFrame:
    """From values by [measure, arm, replicate, step, claim and group], where control is the first arm."""
    axes: Axes = [
        {"arm": list(scenario.arms)},
        build_group_axis(scenario.claim_names, [WHOLE, *scenario.groups]),
        {"measure": list(get_measures(scenario))},
    ]
    # With no arms there is nothing to compare, and the window need not be averaged.
    levels = np.empty((1, 0, 0, 0))
    if scenario.arms:
        levels = compute_window_mean(values, scenario.effect_window, axis=3).transpose(1, 3, 0, 2)
    return build_paired_table(axes, levels[1:], levels[:1], "control")
