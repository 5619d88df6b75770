"""Mesa agents, as views of the engine's arrays."""

from typing import Any

import numpy as np
from mesa.discrete_space import Cell, FixedAgent
from numpy.typing import NDArray

from abm.engine import Simulation
from abm.errors import InputError, suggest_names
from abm.model import TRAITS
from abm.scenario import Scenario

POST_ATTRIBUTES = ("post_origin", "post_created", "post_depth", "post_step")


def find_claim_index(scenario: Scenario, claim: str | None) -> int:
    """`None` selects the first claim, or the only one under `[world]`."""
    if claim is None:
        return 0
    if claim not in scenario.claim_names:
        advice = suggest_names(claim, scenario.claim_names) if scenario.claims else "The scenario has no [claims]."
        raise InputError(f"claim = {claim!r} is unknown. {advice}")
    return scenario.claim_names.index(claim)


class ColumnCache(dict[str, NDArray[Any]]):
    """For one claim: every agent's value of each attribute in one step, fetched when the first is asked for."""

    def __init__(self, simulation: Simulation, claim: int) -> None:
        self.simulation, self._claim, self._edited_rows = simulation, claim, set[int]()

    def __missing__(self, name: str) -> NDArray[Any]:
        self[name] = self.simulation.get_values(name, claim=self._claim)
        return self[name]

    def set_credence(self, row: int, credence: float) -> None:
        limit = self.simulation.context.scenario.rules.max_credence
        self["credence"][row] = min(max(credence, 1 - limit), limit)
        self._edited_rows.add(row)

    def flush_edits(self) -> None:
        if self._edited_rows:
            rows = np.fromiter(self._edited_rows, np.intp)
            self.simulation.set_credence(rows, self["credence"][rows], self._claim)
            self._edited_rows.clear()


class ClaimView:
    """One agent's values for one claim."""

    def __init__(self, model: Any, row: int, claim: int) -> None:
        self.model, self._row, self._columns = model, row, model._columns[claim]

    @property
    def credence(self) -> float:
        """Private probability of H. A new value is clipped to `rules.max_credence`, and the next step uses it."""
        return float(self._columns["credence"].item(self._row))

    @credence.setter
    def credence(self, credence: float) -> None:
        if not 0 <= credence <= 1:
            raise InputError(f"credence = {credence}: must be from 0 to 1.")
        if not self._columns["committed"][self._row]:
            self._columns.set_credence(self._row, credence)

    @property
    def state(self) -> dict[str, float]:
        """The values that a user's belief model keeps, by name."""
        names = (name for name in self._columns.simulation.optional_columns if not hasattr(ClaimView, name))
        return {name: self._columns[name].item(self._row) for name in names}

    def _get_value(self, name: str) -> Any:
        if name not in POST_ATTRIBUTES:
            return self._columns[name].item(self._row)
        if name not in self._columns.simulation.context.composition.states:
            raise AttributeError(f"{name} is not kept in this scenario. Add a [feed], or set record.cascades = true.")
        if not self._columns["post"][self._row]:
            return None
        value = self._columns[name].item(self._row)
        return self.model._agents_by_row[value].id if name == "post_origin" else value


def _make_read_only_property(name: str) -> property:
    def reject_assignment(_view: ClaimView, _value: Any) -> None:
        raise AttributeError(f"{name} cannot be set on an agent: only credence can. The scenario sets traits.")

    return property(lambda view: view._get_value(name), reject_assignment)


for _name in ("report", "silent", "committed", "perceived_support", "post", "false_post", *POST_ATTRIBUTES, *TRAITS):
    setattr(ClaimView, _name, _make_read_only_property(_name))


class AgentView(ClaimView, FixedAgent):  # type: ignore[misc]
    """A view of one row of the engine's arrays, for the first claim. The model's step moves all agents at once."""

    def __init__(self, model: Any, row: int, id: Any, group: str) -> None:
        ClaimView.__init__(self, model, row, 0)
        FixedAgent.__init__(self, model)
        self.id, self.group = id, group

    def select_claim(self, name: str) -> ClaimView:
        return ClaimView(self.model, self._row, find_claim_index(self.model.settings, name))

    @property
    def neighbours(self) -> list[AgentView]:
        """Those whom the agent hears."""
        agents = self.model._agents_by_row
        return [agents[row] for row in self._columns.simulation.network.get_neighbours(self._row).tolist()]

    neighbors = neighbours  # as Mesa spells it

    @property
    def cell(self) -> Cell:
        return self.model.grid[self.id]
