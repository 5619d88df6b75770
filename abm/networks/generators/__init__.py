"""The generator of each kind of network. Every replicate draws its own network."""

from collections.abc import Callable
from typing import Any

from abm.networks.generators import basic, external
from abm.networks.generators.common import GeneratorContext
from abm.networks.graph import Network
from abm.randomness import build_generator
from abm.scenario import Scenario
lazy from abm.networks.generators.scale_free import generate_scale_free

GENERATORS: dict[str, Callable[[Any, GeneratorContext], Network]] = {
    "blocks": basic.generate_blocks,
    "random": basic.generate_random,
    "small_world": basic.generate_small_world,
    "scale_free": lambda settings, context: generate_scale_free(settings, context),  # defers the import of Numba
    "lattice": basic.generate_lattice,
    "complete": basic.generate_complete,
    "star": basic.generate_star,
    "networkx": external.generate_networkx,
    "custom": external.generate_custom,
}


def generate_network(scenario: Scenario, group_sizes: list[int], replicate: int) -> Network:
    context = GeneratorContext(scenario, replicate, group_sizes, build_generator(scenario.seed, replicate, "network"))
    return GENERATORS[scenario.network.kind](scenario.network, context)
