"""The settings of each kind of network, and the checks of group placement that need no drawn network."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import model_validator

from abm.errors import suggest_names
from abm.extend import Extension, find_extension
from abm.model.settings import UNIT
from abm.scenario.schema.fields import MAX_TIES, SettingError, build_union
from abm.scenario.schema.mixing import compute_tie_counts
from abm.scenario.schema.network_base import AnyNetwork, NetworkOfDegree, NetworkOfExactDegree, PlacedNetwork
from abm.scenario.schema.network_base import GeneratedNetwork as GeneratedNetwork
from abm.scenario.schema.networkx_generators import NetworkXNetwork as NetworkXNetwork
from abm.scenario.schema.user_data import Direction, FileNetwork


class BlocksNetwork(PlacedNetwork, NetworkOfDegree):
    """Random mutual ties that favour an agent's own group. Loops and repeats are dropped."""

    kind: Literal["blocks"] = "blocks"
    """Names the kind of network."""
    mixing: dict[str, dict[str, Annotated[float, UNIT]]] | None = None
    """In place of `homophily`: `mixing.A.B` is the share of group A's ties that go to group B. The rest is computed."""


class RandomNetwork(NetworkOfExactDegree):
    """Every pair of agents is as likely to be tied as any other, whatever their groups."""

    kind: Literal["random"] = "random"
    """Names the kind of network."""


class SmallWorldNetwork(PlacedNetwork, NetworkOfExactDegree):
    """A ring of agents tied to their nearest neighbours, with some ties moved to distant agents."""

    kind: Literal["small_world"] = "small_world"
    """Names the kind of network."""
    shortcuts: Annotated[float, UNIT] = 0.1
    """Chance that a tie of the ring is moved: the p of Watts & Strogatz 1998."""


class ScaleFreeNetwork(PlacedNetwork, NetworkOfExactDegree):
    """Agents arrive one by one and prefer those who already have many ties, so that hubs form."""

    kind: Literal["scale_free"] = "scale_free"
    """Names the kind of network."""


class LatticeNetwork(PlacedNetwork, NetworkOfExactDegree):
    """A square grid with no edge, on which agents are tied to their nearest neighbours."""

    kind: Literal["lattice"] = "lattice"
    """Names the kind of network."""


class CompleteNetwork(GeneratedNetwork):
    """Everyone is tied to everyone."""

    kind: Literal["complete"] = "complete"
    """Names the kind of network."""

    @model_validator(mode="after")
    def _check_tie_count(self) -> Self:
        if (ties := self.size * (self.size - 1) // 2) > MAX_TIES:
            problem = f"makes {ties:,} ties on a complete network; the limit is {MAX_TIES:,}."
            raise SettingError("size", f" = {self.size:,}: {problem}")
        return self


class StarNetwork(GeneratedNetwork):
    """One hub is tied to everyone, and there is no other tie."""

    kind: Literal["star"] = "star"
    """Names the kind of network."""
    hub: str | None = None
    """The hub's group. Default: in each replicate, the hub is a random agent."""


class CustomNetwork(PlacedNetwork, NetworkOfDegree):
    """What a function of your own draws, in each replicate."""

    kind: Literal["custom"] = "custom"
    """Names the kind of network."""
    generator: str
    """The name of a function marked with `@abm.extend.network_generator`."""
    homophily: Annotated[float, UNIT] | None = None
    """The share of ties that lie inside a group, on average. Default: groups are mixed."""
    placement: Literal["mixed", "clustered", "in_order"] | None = None  # type: ignore[assignment]
    """In place of `homophily`. `in_order` gives the function's first agents to the first group, and so on."""
    direction: Direction | None = None
    """What an arc u -> v means. Required if the function returns a directed graph or a matrix that is not symmetric."""

    def find_generator(self) -> Extension:
        return find_extension("network_generator", self.generator, "network.generator")


GENERATED_NETWORKS: dict[str, type[GeneratedNetwork]] = {
    "blocks": BlocksNetwork,
    "random": RandomNetwork,
    "small_world": SmallWorldNetwork,
    "scale_free": ScaleFreeNetwork,
    "lattice": LatticeNetwork,
    "complete": CompleteNetwork,
    "star": StarNetwork,
    "networkx": NetworkXNetwork,
    "custom": CustomNetwork,
}


NETWORKS: dict[str, type[AnyNetwork]] = {**GENERATED_NETWORKS, "file": FileNetwork}


def get_network_kind(table: Any) -> str:
    """Of a table that has not been validated."""
    keys = table if isinstance(table, Mapping) else {}
    return str(keys.get("kind") or ("file" if "path" in keys or "graph" in keys else "blocks"))


if TYPE_CHECKING:
    type NetworkSettings = GeneratedNetwork | FileNetwork
else:
    NetworkSettings = build_union("kind", NETWORKS, get_network_kind)

# How far the share of ties inside groups may have to fall from `homophily` before that is an error.
HOMOPHILY_TOLERANCE = 0.02


def check_placement(network: AnyNetwork, groups: Sequence[str], sizes: Sequence[int]) -> None:
    if isinstance(network, BlocksNetwork) and network.mixing is not None and network.ties_drawn:
        compute_tie_counts(network.mixing, groups, sizes, network.ties_drawn)
    if isinstance(network, StarNetwork) and (problem := describe_unknown_hub(network, groups)):
        raise SettingError("network.hub", problem)
    if isinstance(network, ScaleFreeNetwork | SmallWorldNetwork | LatticeNetwork):
        if len(sizes) == 1 or not network.ties_drawn:
            return
        lowest, highest = compute_homophily_bounds(sizes, network.ties_drawn)
        if not isinstance(network, ScaleFreeNetwork):
            lowest = compute_mixed_homophily(sizes)
        if problem := describe_infeasible_homophily(network, lowest, highest):
            raise SettingError("network.homophily", problem)


def describe_unknown_hub(network: StarNetwork, groups: Sequence[str]) -> str | None:
    if network.hub is None or network.hub in groups:
        return None
    return f" = {network.hub!r}: there is no such group. {suggest_names(network.hub, groups)}"


def compute_mixed_homophily(sizes: Sequence[int]) -> float:
    return sum(size * (size - 1) for size in sizes) / (sum(sizes) * (sum(sizes) - 1))


def compute_homophily_bounds(sizes: Sequence[int], ties: int) -> tuple[float, float]:
    """On a dense network there may be too few pairs inside the groups, or between them."""
    inside = sum(size * (size - 1) // 2 for size in sizes)
    between = sum(sizes) * (sum(sizes) - 1) // 2 - inside
    return max(0, 1 - between / ties), min(1, inside / ties)


def describe_infeasible_homophily(network: PlacedNetwork, lowest: float, highest: float) -> str | None:
    """A homophily that the network cannot have is an error, so that no comparison silently differs in it."""
    homophily = network.homophily
    if homophily is None or lowest - HOMOPHILY_TOLERANCE <= homophily <= highest + HOMOPHILY_TOLERANCE:
        return None
    return (
        f" = {homophily:g}: these groups, on this {network.kind} network, can have from {lowest:.2f} to {highest:.2f}"
        ' at most. Choose a value in that range, or set network.placement to "mixed" or "clustered" instead.'
    )
