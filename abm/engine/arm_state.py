"""The state of one arm of one replicate, and access to it by name."""

from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from abm.cognition import to_credence
from abm.engine.adjacency.layout import build_adjacency, to_matrix
from abm.engine.adjacency.neighbour_counts import recount_all_neighbours
from abm.engine.context import ReplicateContext
from abm.engine.layout import LAYOUT, VECTOR_SIZE
from abm.engine.state import StateArrays
from abm.engine.targeting import draw_reached
from abm.measures.snapshot import Snapshot
from abm.model import TRAITS
from abm.model.credence import encode_credence
from abm.model.reading import get_strength, is_fabricated
from abm.networks import Network

ALL = slice(None)


class ArmState:
    """Attributes with an entry for each agent are by the network's rows."""

    def __init__(self, context: ReplicateContext, arm: str) -> None:
        self.context, self.step = context, -1
        self.tally = np.zeros(len(context.traits.shared), dtype=context.composition.tally_dtype)
        """The sums for the latest step, by claim * groups + group."""
        self.traits, self.adjacency = context.traits, context.adjacency
        self._network: Network | None = context.network
        size, composition = context.network.size, context.composition
        claim_count, first_claim = len(context.by_claim), context.by_claim[0]
        signals_shape = claim_count * len(composition.signals), size
        counter_rows = sum(1 + each.get_value(first_claim, None) for each in composition.counter_lifetimes)
        self.state = StateArrays(
            np.zeros((claim_count * composition.state_row_count, (size // VECTOR_SIZE + 1) * VECTOR_SIZE), np.float32),
            np.zeros(signals_shape, bool),
            np.zeros(signals_shape, np.int32),
            np.zeros((claim_count * counter_rows, size, 2), np.int32),
        )
        self._start_arm(arm)

    def fork_arm(self, arm: str, assigned: NDArray[np.bool_] | None = None) -> Self:
        """A copy that continues as another arm. Neither may have had a delivery yet, and they must step in turn.

        With `assigned`, only those agents are eligible for the arm's interventions.
        """
        other = copy(self)
        other.state, other.tally = self.state.copy(), self.tally.copy()
        other._start_arm(arm, assigned)
        return other

    def _start_arm(self, arm: str, assigned: NDArray[np.bool_] | None = None) -> None:
        context = self.context
        reached = draw_reached(context.scenario, context.network, context.committed, context.replicate, arm)
        self.arm, self.schedule = arm, context.prepared.build_schedule(arm, reached)
        self.assigned = np.ones_like(context.committed) if assigned is None else assigned
        if assigned is not None:
            # The shared schedule skips the mask for an intervention of full coverage.
            modifiers = self.schedule.modifiers.copy()
            modifiers["exposure"][modifiers["source"] < len(reached)] = LAYOUT.indices["reached"]
            self.schedule = self.schedule._replace(modifiers=modifiers, reached=reached & assigned)
        self.subsets = np.zeros((0, context.network.size), dtype=bool)
        self.reached_by_actions: dict[int, NDArray[np.bool_]] = {}
        """By position in the arm: all whom a user's intervention has reached so far. It may aim anew at each step."""
        if context.composition.rewires:
            self.adjacency = deepcopy(self.adjacency)  # which keeps one array as both neighbours and listeners

    @property
    def network(self) -> Network:
        """As it stands now."""
        if self._network is None:
            self._network = replace(self.context.network, listens=to_matrix(self.adjacency))
        return self._network

    @network.setter
    def network(self, network: Network) -> None:
        self._network = network
        self.adjacency = build_adjacency(network.listens, network.mutual, self.context.composition.rewires)
        recount_all_neighbours(self.adjacency, self.state)

    @property
    def optional_columns(self) -> list[str]:
        """The names, for `get_values`, of the fields that only some scenarios have."""
        return [name for component in self.context.composition.components for name in component.columns]

    def get_values(self, name: str, agents: Any = ALL, claim: int = 0) -> Any:
        """A copy of the current values of a trait, a state, a signal, or one of the results' columns."""
        context, signals = self.context, self.context.composition.signals
        match name:
            case "credence":
                return to_credence(self._view_state("log_odds", claim)[agents].astype(np.float64))
            case "perceived_support":
                return self._view_state("norm", claim)[agents].copy()
            case "post":
                return get_strength(self._view_state("post", claim)[agents], context.by_claim[claim].world)
            case "false_post":
                return is_fabricated(self._view_state("post", claim)[agents])
            case "committed":
                return context.committed[agents].copy()
            case "group":
                return context.network.get_group_indices()[agents]
            case "degree":
                return (self.adjacency.ends.astype(np.int64) - self.adjacency.starts[:-1])[agents]
            case "reached":
                masks = (self.reached_by_actions.get(*pair) for pair in enumerate(self.schedule.reached))
                return np.logical_or.reduce([np.zeros_like(context.committed), *masks])[agents]
            case _ if name in TRAITS:
                values = self.traits.get_values(claim, context.composition.layout.indices[name])
                return TRAITS[name].decode(values[agents].astype(np.float64))
            case _ if name in signals:
                return self.state.signals[claim * len(signals) + signals.index(name), agents].copy()
            case "silent":
                return np.zeros_like(context.committed)[agents]
            case _:
                return self._view_state(name, claim)[agents].copy()

    def _view_state(self, name: str, claim: int) -> NDArray[Any]:
        composition = self.context.composition
        row = composition.state_rows[name] + composition.states[name].visible * self.step % 2
        return self.state.values[claim * composition.state_row_count + row, : self.context.network.size].view(
            composition.states[name].dtype
        )

    def get_snapshot(self, claim: int = 0) -> Snapshot:
        names = "credence", "report", "silent", "committed", "perceived_support", "post", "false_post"
        arrays = (self.get_values(name, claim=claim) for name in names)
        return Snapshot(self.context.by_claim[claim], self.context.replicate, self.step, self.network, *arrays)

    def set_credence(self, agents: Any, credence: Any, claim: int = 0) -> None:
        """Committed agents keep theirs."""
        agents, credence = np.broadcast_arrays(np.atleast_1d(agents), np.asarray(credence, dtype=np.float64))
        is_free = ~self.context.committed[agents]
        agents, log_odds = agents[is_free], self._view_state("log_odds", claim)
        old_signs = np.sign(log_odds[agents])
        log_odds[agents] = encode_credence(self.context.scenario, credence[is_free])
        if "opinion" in self.context.composition.states:
            # Neighbours hear the new credence in the coming step, mirrored or withheld as the old one was.
            opinions = self._view_state("opinion", claim)
            signs = np.where(old_signs * (opinions[agents] - 0.5) < 0, -1, 1)
            opinions[agents] = np.where(opinions[agents] == 0, 0, to_credence(signs * log_odds[agents]))
        if "author_credence" in self.context.composition.states:
            self._view_state("author_credence", claim)[agents] = to_credence(log_odds[agents])
        # A poll in the next step reads this count.
        changes = (np.sign(log_odds[agents]) - old_signs) / 2
        self.tally["believers"] += np.bincount(self.traits.find_cells(claim, agents), changes, len(self.tally))

    def set_trait(self, name: str, agents: NDArray[np.intp], values: NDArray[np.float64], claim: int) -> None:
        composition = self.context.composition
        index, encoded = composition.layout.indices[name], TRAITS[name].encode(self.context.scenario, values) + 0
        if name == "prior" and "anchor" in composition.states:
            # A new prior acts through forgetting alone, so that an action can set the credence beside it.
            self._view_state("anchor", claim)[agents] += encoded - self.traits.get_values(claim, index)[agents]
        self.traits = self.traits.replace_values(claim, index, agents, encoded)
