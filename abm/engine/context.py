"""Everything about a replicate that is the same in every arm and at every step."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.engine.adjacency.layout import Adjacency, build_adjacency
from abm.engine.composition import Composition
from abm.engine.custom_components import add_custom_components
from abm.engine.population import Population
from abm.engine.schedule import InterventionSchedule, build_schedule
from abm.engine.state import TraitArrays
from abm.engine.targeting import draw_committed
from abm.model import TRAITS, select_components
from abm.networks import Network
from abm.randomness import derive_key
from abm.scenario import Scenario

_compose_components = cache(Composition)


class PreparedScenario:
    """The work that the replicates of a scenario can share. Preparing hashes the global arrays of users' rules."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self.by_claim = scenario, scenario.split_claims()
        self.composition = _compose_components(add_custom_components(scenario, select_components(scenario)))
        self.population = Population(self.by_claim, self.composition)
        self._schedules: dict[str, InterventionSchedule] = {}

    def build_schedule(self, arm: str, reached: NDArray[np.bool_]) -> InterventionSchedule:
        if arm not in self._schedules:
            self._schedules[arm] = build_schedule(self._scenario, self.composition, arm)
        template = self._schedules[arm]
        return template._replace(sources=template.sources.copy(), targets=template.targets.copy(), reached=reached)


@dataclass(frozen=True, eq=False)
class ReplicateContext:
    scenario: Scenario
    prepared: PreparedScenario
    replicate: int
    network: Network
    """As it is before step 0."""
    committed: NDArray[np.bool_]
    traits: TraitArrays
    adjacency: Adjacency
    stream_keys: NDArray[np.uint64]

    @property
    def by_claim(self) -> list[Scenario]:
        """`scenario.split_claims()`. A `claim` argument is an index into it."""
        return self.prepared.by_claim

    @property
    def composition(self) -> Composition:
        return self.prepared.composition

    @property
    def tally_dtype(self) -> np.dtype[np.void]:
        """Of one group's sums for one claim in one step."""
        return self.composition.tally_dtype

    def get_varying_traits(self, agents: Any, claim: int = 0) -> dict[str, NDArray[np.float32]]:
        """The drawn values of each trait that differs within some group, for any claim."""
        indices, traits = self.composition.layout.indices, self.traits
        varying = (name for name in TRAITS if traits.individual_rows[:, indices[name]].max() >= 0)
        return {name: TRAITS[name].decode(traits.get_values(claim, indices[name])[agents]) for name in varying}


def build_context(
    scenario: Scenario, network: Network, replicate: int, prepared: PreparedScenario | None = None
) -> ReplicateContext:
    prepared = prepared or PreparedScenario(scenario)
    composition, by_claim = prepared.composition, prepared.by_claim
    traits = prepared.population.draw_traits(network, replicate)
    committed = draw_committed(scenario, network, replicate)
    for claim in range(len(by_claim)) if committed.any() else ():
        traits = traits.replace_values(claim, composition.layout.indices["committed"], np.flatnonzero(committed), 1)
    adjacency = build_adjacency(network.listens, network.mutual, editable=composition.rewires)
    purposes = ([each.qualify_name(name) for name in composition.streams] for each in by_claim)
    keys = np.array([[derive_key(scenario.seed, replicate, each) for each in row] for row in purposes], dtype=np.uint64)
    return ReplicateContext(scenario, prepared, replicate, network, committed, traits, adjacency, keys)
