"""The graph type that every generator and importer returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy from scipy.sparse.csgraph import connected_components

type IndexArray = NDArray[np.int32]

MAX_WEIGHT = 1e100


@dataclass(frozen=True, eq=False)
class Network:
    """Agents are numbered by row, group after group in the scenario's order."""

    listens: sparse.csr_array
    """Row i holds those whom i hears: true for each, or the tie's weight."""
    mutual: bool
    group_sizes: list[int]
    loops_dropped: int
    repeats_merged: int
    listed_rows: IndexArray | None = None
    """The row of each agent in the order that the user listed them, where that is not row order."""
    names: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The user's `id`, and any `label`, of each agent in listed order."""
    input_hashes: Mapping[str, str] = field(default_factory=dict)
    input_columns: Mapping[str, list[int]] = field(default_factory=dict)
    """The indices of the used columns of data from Python, by the name of its stored file."""
    traits: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    """By row, the traits that come from the user's columns. The keys are from `Scenario.qualify_name`."""
    notes: tuple[str, ...] = ()
    """Sentences for the load report, about input that was skipped or unused."""
    clusters: IndexArray | None = None
    """By row, a label for each value of `network.cluster_by`."""

    @property
    def size(self) -> int:
        return sum(self.group_sizes)

    @property
    def tie_count(self) -> int:
        return int(self.listens.nnz) // (2 if self.mutual else 1)

    @property
    def weighted(self) -> bool:
        return bool(self.listens.dtype != np.bool_)

    def build_report(self, group_names: list[str]) -> dict[str, Any]:
        """Summary statistics. The degree is the number of agents heard. Components are counted for a user's network."""
        degrees = np.diff(self.listens.indptr)
        is_tied = degrees > 0
        if not self.mutual:
            is_tied[self.listens.indices] = True
        components = {}
        if "id" in self.names:
            count, labels = connected_components(self.listens, directed=False)
            components = {"components": int(count), "largest_component": int(np.bincount(labels).max())}
        return {
            "agents": self.size,
            "ties": self.tie_count,
            "mutual": self.mutual,
            "weighted": self.weighted,
            "groups": dict(zip(group_names, self.group_sizes, strict=True)),
            "loops_dropped": self.loops_dropped,
            "repeats_merged": self.repeats_merged,
            "without_neighbours": int(np.count_nonzero(degrees == 0)),
            "isolates": self.size - int(np.count_nonzero(is_tied)),
            "degrees": {
                "least": int(degrees.min()),
                "median": float(np.median(degrees)),
                "mean": self.listens.nnz / self.size,
                "greatest": int(degrees.max()),
            },
            **self._compute_homophily(group_names),
            **components,
            "notes": list(self.notes),
        }

    def _compute_homophily(self, group_names: list[str]) -> dict[str, Any]:
        """The share of ties inside groups, its expected value if endpoints were paired at random, and each group's own.

        A group's own share is that of its members among those whom its members hear, or None if they hear nobody.
        """
        listens, bounds = self.listens, [0, *accumulate(self.group_sizes)]
        if len(self.group_sizes) == 1 or not listens.nnz:
            return dict.fromkeys(("homophily", "homophily_by_chance", "homophily_by_group"))
        in_group_count, by_group = 0, {}
        for name, (start, stop) in zip(group_names, pairwise(bounds), strict=True):
            speakers = listens.indices[listens.indptr[start] : listens.indptr[stop]]
            count = int(np.count_nonzero(speakers >= start) - np.count_nonzero(speakers >= stop))
            in_group_count += count
            by_group[name] = count / len(speakers) if len(speakers) else None
        shares = np.diff(listens.indptr[bounds]) / listens.nnz
        if self.mutual:
            chance = shares @ shares
        else:
            speaker_counts = np.bincount(self.get_group_indices()[listens.indices], minlength=len(shares))
            chance = shares @ speaker_counts / listens.nnz
        return {
            "homophily": in_group_count / listens.nnz,
            "homophily_by_chance": float(chance),
            "homophily_by_group": by_group,
        }

    def get_listed_agents(self) -> tuple[IndexArray, dict[str, NDArray[Any]]]:
        """Each agent's row and names, in listed order."""
        rows = np.arange(self.size, dtype=np.int32) if self.listed_rows is None else self.listed_rows
        return rows, {"id": np.arange(self.size), **self.names}

    def get_group_indices(self) -> IndexArray:
        return np.repeat(np.arange(len(self.group_sizes), dtype=np.int32), self.group_sizes)

    def get_neighbours(self, row: int) -> IndexArray:
        rows: IndexArray = self.listens.indices[self.listens.indptr[row] : self.listens.indptr[row + 1]]
        return rows


def build_from_arcs(
    listeners: IndexArray,
    speakers: IndexArray,
    weights: NDArray[np.float64] | None,
    group_sizes: list[int],
    mutual: bool,
) -> Network:
    """Drop loops and merge repeats: they add up if there are weights, and count once if not."""
    size = sum(group_sizes)
    kept = listeners != speakers
    values = np.ones(np.count_nonzero(kept), dtype=bool) if weights is None else weights[kept]
    listens = sparse.csr_array((values, (listeners[kept], speakers[kept])), shape=(size, size))
    if mutual:
        listens = listens + listens.T
    loops = len(kept) - len(values)
    return Network(listens, mutual, group_sizes, loops, len(values) - listens.nnz // (2 if mutual else 1))
