"""The arrays, with an entry for each agent, that hold a society's traits and its changing state."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class TraitArrays(NamedTuple):
    """Traits and parameters, by their index in the layout."""

    group_starts: NDArray[np.int64]
    """The first agent of each group, and then the number of agents."""
    shared: NDArray[np.float32]
    """[claim * groups + group, index]: the value that the whole group has, or NaN if its agents differ."""
    individual: NDArray[np.float32]
    individual_rows: NDArray[np.int64]
    """[claim, index]: the trait's row of `individual`, which claims may share, or -1."""

    def find_cells(self, claim: int, agents: NDArray[np.integer]) -> NDArray[np.intp]:
        return claim * (len(self.group_starts) - 1) + np.searchsorted(self.group_starts[1:], agents, side="right")

    def get_values(self, claim: int, index: int) -> NDArray[np.float32]:
        if self.individual_rows[claim, index] >= 0:
            return self.individual[self.individual_rows[claim, index]]  # type: ignore[no-any-return]
        by_group = self.shared[:, index].reshape(len(self.individual_rows), -1)[claim]
        return np.repeat(by_group, np.diff(self.group_starts))

    def replace_values(self, claim: int, index: int, agents: NDArray[np.intp], values: ArrayLike) -> TraitArrays:
        """A copy in which some agents have new values."""
        shared, individual, rows = self.shared.copy(), self.individual.copy(), self.individual_rows.copy()
        if rows[claim, index] < 0 or np.count_nonzero(rows == rows[claim, index]) > 1:
            rows[claim, index], individual = len(individual), np.vstack([individual, self.get_values(claim, index)])
        individual[rows[claim, index], agents] = values
        shared[self.find_cells(claim, agents), index] = np.nan
        return TraitArrays(self.group_starts, shared, individual, rows)


class StateArrays(NamedTuple):
    """Along the first axis, each claim has an equal number of consecutive rows."""

    values: NDArray[np.float32]
    """[row, agent], for `State`s, an integer by its bits. A visible one has two rows, and step t writes row t % 2.

    The column after the last agent's stays 0, and stands for no neighbour.
    """
    signals: NDArray[np.bool_]
    """[signal, agent]."""
    signal_weights: NDArray[np.int32]
    """[signal, agent]: the weight of the agent's neighbours who have it set."""
    counters: NDArray[np.int32]
    """[creation step modulo the rows, origin, counter], for the items that can still be read."""

    def copy(self) -> StateArrays:
        return StateArrays._make(array.copy() for array in self)


class Buffers(NamedTuple):
    """Working memory, whose contents do not outlast a step."""

    partition_starts: NDArray[np.int64]
    """The first agent that each thread takes, and then the number of agents."""
    changed_agents: NDArray[np.uint32]
    """[signal, agent]: each partition lists those who changed the signal, from its own first agent's position on."""
    change_ends: NDArray[np.int64]
    """[partition, signal]: where those lists end."""
    proposals: NDArray[np.uint32]
    """[column, agent], for rewiring."""
    neighbour_values: NDArray[np.float64]
    """[partition, values or weights, neighbour], for `VisitNeighbours`."""
