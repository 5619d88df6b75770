"""Drawing the traits of one replicate's agents."""

import numpy as np
from numpy.typing import NDArray

from abm.engine.composition import Composition
from abm.engine.state import TraitArrays
from abm.model import TRAITS
from abm.model.settings import Trait
from abm.networks import Network
from abm.randomness import build_generator
from abm.scenario import Scenario
from abm.scenario.schema.distributions import FromColumn


class Population:
    """What a scenario says of traits and parameters, which is the same in every replicate."""

    def __init__(self, by_claim: list[Scenario], composition: Composition) -> None:
        indices = composition.layout.indices
        cells = [(scenario, group) for scenario in by_claim for group in scenario.groups.values()]
        records = np.zeros(len(cells), dtype=composition.layout.group_dtype)
        for name, parameter in composition.parameters.items():
            records[name] = [parameter.get_value(scenario, group) for scenario, group in cells]
        self._shared = records.view(np.float32).reshape(len(cells), -1)
        for name, variable in composition.variables.items():
            if variable.default:
                self._shared[:, indices[name]] = variable.default
        self._draws: dict[str, tuple[int, Scenario, Trait]] = {}
        self._individual_rows = np.full((len(by_claim), len(indices)), -1)
        for name, trait in TRAITS.items():
            settings = [[scenario.get_trait(group, name) for group in scenario.groups] for scenario in by_claim]
            # Adding 0 turns -0.0, which a stage's condition would take for set, into 0.0.
            numbers = [[each + 0 if isinstance(each, float) else np.nan for each in row] for row in settings]
            self._shared[:, indices[name]] = trait.encode(by_claim[0], np.array(numbers).ravel())
            for claim, (scenario, row) in enumerate(zip(by_claim, settings, strict=True)):
                if not all(isinstance(each, float) for each in row):
                    key = f"{scenario.qualify_name(name) if trait.by_claim else name}/{row}"
                    position = self._draws.setdefault(key, (len(self._draws), scenario, trait))[0]
                    self._individual_rows[claim, indices[name]] = position

    def draw_traits(self, network: Network, replicate: int) -> TraitArrays:
        """Every value that a block loads, but for `committed`."""
        individual = np.empty((len(self._draws), network.size), np.float32)
        for position, scenario, trait in self._draws.values():
            individual[position] = trait.encode(scenario, _draw_values(scenario, network, replicate, trait))
        return TraitArrays(np.cumsum([0, *network.group_sizes]), self._shared, individual, self._individual_rows)


def _draw_values(scenario: Scenario, network: Network, replicate: int, trait: Trait) -> NDArray[np.float64]:
    values, stop = np.empty(network.size), 0
    for index, (group, size) in enumerate(zip(scenario.groups, network.group_sizes, strict=True)):
        rows, setting = slice(stop, stop := stop + size), scenario.get_trait(group, trait.name)
        if isinstance(setting, float):
            values[rows] = setting
        elif isinstance(setting, FromColumn):
            values[rows] = network.traits[scenario.qualify_name(trait.name)][rows]
        else:
            # A generator for each group, so that changing one group leaves the others' draws alone.
            purpose = f"trait/{trait.name}/{index}"
            rng = build_generator(
                scenario.seed, replicate, scenario.qualify_name(purpose) if trait.by_claim else purpose
            )
            values[rows] = setting.draw_values(rng, size)
    return values
