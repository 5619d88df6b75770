"""The agents at the end of a step, as built-in and users' measures see them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from abm.errors import suggest_names
from abm.networks import Network
from abm.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Arrays are by the network's rows."""

    scenario: Scenario
    """That of one claim."""
    replicate: int
    step: int
    network: Network
    """The current ties. It is the same object for as long as no tie changes."""
    credence: NDArray[np.float64]
    report: NDArray[np.bool_]
    """True for H. False for not H, and for the silent."""
    silent: NDArray[np.bool_]
    committed: NDArray[np.bool_]
    """Measures exclude these agents."""
    perceived_support: NDArray[np.float32]
    post: NDArray[np.float32]
    """Its strength for H, or 0 for no post."""
    false_post: NDArray[np.bool_]


def _define_array(get_values: Callable[[Snapshot], NDArray[Any]]) -> cached_property[NDArray[Any]]:
    """An attribute of `MeasuredAgents`: a read-only copy of their rows of `get_values`."""

    def select_rows(agents: MeasuredAgents) -> NDArray[Any]:
        values = get_values(agents._snapshot)[agents._rows]
        values.flags.writeable = False
        return values

    return cached_property(select_rows)


def _get_ids(snapshot: Snapshot) -> NDArray[Any]:
    rows, names = snapshot.network.get_listed_agents()
    return names["id"][np.argsort(rows)]


@dataclass(frozen=True, eq=False, repr=False)
class MeasuredAgents:
    """The argument of a user's measure: the whole society or one group, without the committed agents."""

    name: str
    """The group's name, or "all"."""
    step: int
    replicate: int
    truth: bool
    _snapshot: Snapshot
    _rows: NDArray[np.intp]

    credence = _define_array(lambda snapshot: snapshot.credence)
    report = _define_array(lambda snapshot: snapshot.report)
    silent = _define_array(lambda snapshot: snapshot.silent)
    perceived_support = _define_array(lambda snapshot: snapshot.perceived_support)
    post = _define_array(lambda snapshot: snapshot.post)
    false_post = _define_array(lambda snapshot: snapshot.false_post)
    group = _define_array(lambda each: np.array([*each.scenario.groups], object)[each.network.get_group_indices()])
    id = _define_array(_get_ids)
    degree = _define_array(lambda snapshot: np.diff(snapshot.network.listens.indptr).astype(np.int64))
    """How many others each agent hears, in the whole network."""

    @property
    def claim(self) -> str | None:
        """The name of the claim that is being measured, or None under `[world]`."""
        return self._snapshot.scenario.claim

    @property
    def ties(self) -> sparse.csr_array:
        """A copy of the ties among these agents. Row i holds the weight of each one that i hears."""
        return self._snapshot.network.listens[self._rows][:, self._rows].astype(np.float64)

    def __len__(self) -> int:
        return len(self._rows)

    def __getattr__(self, name: str) -> Any:
        public = [each for each in dir(self) if not each.startswith("_")]
        raise AttributeError(f"A measure's agents have no {name!r}. {suggest_names(name, public)}")
