"""Builds a scenario's network: `generators` draw one, `importers` read one, and `people` adds groups and traits."""

from dataclasses import dataclass
from typing import Any, Literal

from abm.errors import InputError
from abm.networks.generators import generate_network
from abm.networks.graph import Network
from abm.randomness import build_generator
from abm.scenario import FileNetwork, Scenario
from abm.scenario.schema.networks import NetworkXNetwork
from abm.scenario.validation.counts import check_counts
lazy from abm.networks.importers.conversion import needs_direction
lazy from abm.networks.loader import InputLoader
lazy from abm.networks.people.survey import Respondents
lazy from abm.networks.shuffling import shuffle_network  # Numba is slow to import

__all__ = ["Network", "NetworkSource", "build_network_source"]


@dataclass(frozen=True, eq=False)
class NetworkSource:
    """Called with a replicate, it gives that replicate's network. It can be pickled, and needs no file."""

    scenario: Scenario
    """The scenario to run: the one given, with any groups that come from its data filled in."""
    input_data: Network | Respondents | None
    """What was read from the user's files, which many scenarios can share."""
    respondents: Respondents | None = None
    """The survey that each replicate's agents are drawn from."""

    def __post_init__(self) -> None:
        check_counts(self.scenario, self.group_sizes)

    @property
    def group_sizes(self) -> list[int]:
        scenario, data = self.scenario, self.input_data
        return data.group_sizes if data else scenario.compute_group_sizes(getattr(scenario.network, "size", 0))

    def __call__(self, replicate: int) -> Network:
        scenario, input_data = self.scenario, self.input_data
        if isinstance(input_data, Network):
            network = input_data
        else:
            assert not isinstance(scenario.network, FileNetwork)
            network = generate_network(scenario, scenario.compute_group_sizes(scenario.network.size), replicate)
        if self.respondents:
            network = self.respondents.assign_to_network(network, scenario, replicate)
        if scenario.network.shuffle:
            return shuffle_network(network, build_generator(scenario.seed, replicate, "shuffle"))
        return network


def build_network_source(scenario: Scenario, cache: dict[Any, Any] | None = None) -> NetworkSource:
    """Read the scenario's files. Scenarios that pass the same `cache`, initially empty, read each file once."""
    settings = scenario.network
    if not (scenario.input_files or scenario.groups_by_value):
        return NetworkSource(scenario, None)
    loader = InputLoader(scenario, {} if cache is None else cache)
    if not isinstance(settings, FileNetwork):
        if not scenario.has_fixed_network:
            scenario, respondents = loader.load_survey(settings.size)
            return NetworkSource(scenario, respondents, respondents)
        assert isinstance(settings, NetworkXNetwork)  # a bundled graph, whose groups come from its attributes
        weight: Literal[False] | None = None if settings.weight else False
        settings = FileNetwork(path=settings.load_bundled_graph(), group_by=settings.group_by, weight=weight)
    scenario, network, raw_graph = loader.load_network(settings)
    if needs_direction(network, settings):
        raise InputError(
            f"network.direction is missing, and {raw_graph.source} does not list every tie both ways alike. Say what "
            'an arc u -> v means: "listens_to" (u hears v: a follow, a link, a retweet), "influences" (v hears u) or '
            '"mutual" (a friendship).'
        )
    if scenario.survey:
        return NetworkSource(scenario, *loader.attach_survey(scenario, network))
    return NetworkSource(scenario, network)
