"""The settings of a network from NetworkX: the generators that a scenario may name, and the size of each call.

No function outside NETWORKX_GENERATORS is ever called, and no argument outside it is passed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import pi
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator
lazy import networkx as nx
lazy from scipy.optimize import brentq

from abm.errors import join_items, suggest_names
from abm.model.settings import UNIT
from abm.scenario.schema.fields import SettingError
from abm.scenario.schema.network_base import DEFAULT_DEGREE, Degree, PlacedNetwork

MAX_NETWORKX_TIES = 5_000_000
MAX_NETWORKX_DEGREE = 200
# For a generator that may visit every pair of agents.
MAX_QUADRATIC_AGENTS = 5_000


@dataclass(frozen=True)
class ScalableGenerator:
    """Its `n` is the scenario's `size`."""

    density: Callable[[int, float], dict[str, Any]] | None = None
    """The arguments that give this size a mean degree. None if the shape fixes the degree."""
    degree_step: int | None = None
    """What the mean degree must be a multiple of."""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    max_agents: int = 1_000_000


@dataclass(frozen=True)
class FixedSizeGenerator:
    """Its arguments fix the size."""

    extent: Callable[..., tuple[float, float]]
    """From the required arguments, in order, to the agents and (roughly) the ties."""
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    max_agents: int = 1_000_000


def _derive_p(size: int, degree: float) -> dict[str, Any]:
    return {"p": degree / max(size - 1, 1)}


def _derive_m(_size: int, degree: float) -> dict[str, Any]:
    return {"m": round(degree / 2)}


def _derive_k(_size: int, degree: float) -> dict[str, Any]:
    return {"k": round(degree)}


def _derive_radius(size: int, degree: float) -> dict[str, Any]:
    """The distance within which two random points of a unit square lie often enough. The formula ends at 1."""
    probability = min(degree / max(size - 1, 1), 0.97)
    return {"radius": float(brentq(lambda r: pi * r**2 - 8 / 3 * r**3 + r**4 / 2 - probability, 0, 1))}


def _measure_cliques(count: int, members: int, *_others: float) -> tuple[float, float]:
    return count * members, count * members * members / 2


def _measure_tree(branches: int, height: int) -> tuple[float, float]:
    agents = height + 1 if branches == 1 else (branches ** (min(height, 64) + 1) - 1) // (branches - 1)
    return agents, agents


def _measure_partition(sizes: list[int], inside: float, between: float) -> tuple[float, float]:
    return sum(sizes), (inside * sum(size * size for size in sizes) + between * sum(sizes) ** 2) / 2


def _measure_planted(count: int, members: int, inside: float, between: float) -> tuple[float, float]:
    return count * members, count * members**2 * (inside + between * (count - 1)) / 2


def _measure_block_model(sizes: list[int], probabilities: list[list[float]]) -> tuple[float, float]:
    rows = zip(sizes, probabilities, strict=True)
    return sum(sizes), sum(one * other * p for one, row in rows for other, p in zip(sizes, row, strict=True)) / 2


def _describe_bundled(agents: int) -> FixedSizeGenerator:
    return FixedSizeGenerator(lambda: (agents, 0))


NETWORKX_GENERATORS: dict[str, ScalableGenerator | FixedSizeGenerator] = {
    "barabasi_albert_graph": ScalableGenerator(_derive_m, 2),
    "connected_watts_strogatz_graph": ScalableGenerator(_derive_k, 2, ("p",), max_agents=MAX_QUADRATIC_AGENTS),
    "cycle_graph": ScalableGenerator(),
    "erdos_renyi_graph": ScalableGenerator(_derive_p, max_agents=MAX_QUADRATIC_AGENTS),
    "fast_gnp_random_graph": ScalableGenerator(_derive_p),
    "gnm_random_graph": ScalableGenerator(lambda size, degree: {"m": round(size * degree / 2)}),
    "gnp_random_graph": ScalableGenerator(_derive_p, max_agents=MAX_QUADRATIC_AGENTS),
    "path_graph": ScalableGenerator(),
    "powerlaw_cluster_graph": ScalableGenerator(_derive_m, 2, ("p",), max_agents=100_000),
    "random_geometric_graph": ScalableGenerator(_derive_radius),
    "random_regular_graph": ScalableGenerator(lambda _size, degree: {"d": round(degree)}, 1),
    "watts_strogatz_graph": ScalableGenerator(_derive_k, 2, ("p",)),
    "wheel_graph": ScalableGenerator(),
    "balanced_tree": FixedSizeGenerator(_measure_tree, ("r", "h")),
    "barbell_graph": FixedSizeGenerator(lambda bell, path: (2 * bell + path, bell * bell + path), ("m1", "m2")),
    "caveman_graph": FixedSizeGenerator(_measure_cliques, ("l", "k")),
    "connected_caveman_graph": FixedSizeGenerator(_measure_cliques, ("l", "k")),
    "grid_2d_graph": FixedSizeGenerator(lambda m, n: (m * n, 2 * m * n), ("m", "n"), ("periodic",)),
    "lollipop_graph": FixedSizeGenerator(lambda head, stick: (head + stick, head * head / 2 + stick), ("m", "n")),
    "planted_partition_graph": FixedSizeGenerator(
        _measure_planted, ("l", "k", "p_in", "p_out"), max_agents=MAX_QUADRATIC_AGENTS
    ),
    "random_partition_graph": FixedSizeGenerator(
        _measure_partition, ("sizes", "p_in", "p_out"), max_agents=MAX_QUADRATIC_AGENTS
    ),
    "relaxed_caveman_graph": FixedSizeGenerator(_measure_cliques, ("l", "k", "p")),
    "ring_of_cliques": FixedSizeGenerator(_measure_cliques, ("num_cliques", "clique_size")),
    "stochastic_block_model": FixedSizeGenerator(_measure_block_model, ("sizes", "p"), max_agents=MAX_QUADRATIC_AGENTS),
    "davis_southern_women_graph": _describe_bundled(32),
    "florentine_families_graph": _describe_bundled(15),
    "karate_club_graph": _describe_bundled(34),
    "krackhardt_kite_graph": _describe_bundled(10),
    "les_miserables_graph": _describe_bundled(77),
    "petersen_graph": _describe_bundled(10),
}
NODE_ATTRIBUTES = {"karate_club_graph": "club", "davis_southern_women_graph": "bipartite"}
PROBABILITY_ARGUMENTS = ("p", "p_in", "p_out")


class NetworkXNetwork(PlacedNetwork):
    """One of NetworkX's generators or bundled graphs. Where its name and arguments fix `size`, leave that out."""

    kind: Literal["networkx"] = "networkx"
    """Names the kind of network."""
    generator: str
    """The function's name, such as `powerlaw_cluster_graph` or `karate_club_graph`."""
    arguments: dict[str, Any] = {}
    """The function's arguments, apart from those that follow from `size` and `mean_degree`."""
    mean_degree: Degree | None = None
    """Ties per agent, for a generator that can be given a density. Default: 10."""
    homophily: Annotated[float, UNIT] | None = None
    """The share of ties that lie inside a group, on average. Default: groups are mixed."""
    placement: Literal["mixed", "clustered", "in_order"] | None = None  # type: ignore[assignment]
    """In place of `homophily`. `in_order` gives the graph's first nodes to the first group, and so on."""
    group_by: str | None = None
    """In place of both: the attribute of a bundled graph whose values the groups `match`."""
    weight: bool = True
    """Whether to use the weights of a bundled graph that has them."""

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, table: Any) -> Any:
        if not isinstance(table, Mapping) or not isinstance(name := table.get("generator"), str):
            return table
        if name not in NETWORKX_GENERATORS:
            raise SettingError("generator", f" = {name!r} is unknown. {suggest_names(name, NETWORKX_GENERATORS)}")
        spec, arguments = NETWORKX_GENERATORS[name], table.get("arguments", {})
        if not isinstance(arguments, Mapping):
            return table
        _check_arguments(name, arguments)
        if takes_degree(name):
            table = {**table, "mean_degree": DEFAULT_DEGREE} if table.get("mean_degree") is None else table
        elif table.get("mean_degree") is not None:
            raise SettingError("mean_degree", f": {name} has a density of its own. Leave the key out.")
        if isinstance(spec, ScalableGenerator):
            return table
        agents = _count_agents(name, spec, arguments)
        if table.get("size", agents) != agents:
            raise SettingError("size", f" = {table['size']}: this {name} has {agents:,} agents. Leave the key out.")
        return {**table, "size": agents}

    @model_validator(mode="after")
    def _check_degree_and_groups(self) -> Self:
        name, spec = self.generator, NETWORKX_GENERATORS[self.generator]
        if isinstance(spec, ScalableGenerator):
            degree = self.mean_degree or 0
            _check_extent("size", name, self.size, self.size * degree / 2)
            limit = min(self.size // 2, MAX_NETWORKX_DEGREE)
            if degree > limit or (spec.degree_step and degree % spec.degree_step):
                number = {None: "a number", 1: "an integer", 2: "an even number"}[spec.degree_step]
                problem = f"{name} needs {number} of at limit {limit} for {self.size:,} agents."
                raise SettingError("mean_degree", f" = {degree:g}: {problem}")
        if self.group_by is not None:
            known = [NODE_ATTRIBUTES[name]] if name in NODE_ATTRIBUTES else []
            if self.group_by.lower() not in known:
                problem = f"the nodes of {name} have no such attribute. {suggest_names(self.group_by, known)}"
                raise SettingError("group_by", f" = {self.group_by!r}: {problem}")
            if self.homophily is not None or self.placement is not None:
                raise SettingError("group_by", " places the groups. Leave out homophily and placement.")
        return self

    def build_call_arguments(self) -> dict[str, Any]:
        spec = NETWORKX_GENERATORS[self.generator]
        if isinstance(spec, FixedSizeGenerator):
            return self.arguments
        density = spec.density(self.size, self.mean_degree or 0) if spec.density else {}
        return {"n": self.size, **density, **self.arguments}

    def load_bundled_graph(self) -> Any:
        return getattr(nx, self.generator)()


def takes_degree(generator: str) -> bool:
    spec = NETWORKX_GENERATORS.get(generator)
    return isinstance(spec, ScalableGenerator) and spec.density is not None


def _check_arguments(name: str, arguments: Mapping[str, Any]) -> None:
    spec = NETWORKX_GENERATORS[name]
    known = [*spec.required, *spec.optional]
    for key, value in arguments.items():
        if key not in known:
            implied = "network.size and network.mean_degree" if takes_degree(name) else "network.size"
            others = f" Its size and density follow from {implied}." if isinstance(spec, ScalableGenerator) else ""
            raise SettingError(
                f"arguments.{key}", f" is not an argument to give {name}. {suggest_names(key, known)}{others}"
            )
        items = _flatten_lists(value)
        if key == "periodic":
            valid, expected = isinstance(value, bool), "true or false"
        elif key in PROBABILITY_ARGUMENTS:
            valid, expected = all(type(each) in (int, float) and 0 <= each <= 1 for each in items), "from 0 to 1"
        else:
            valid, expected = all(type(each) is int and 0 <= each < 2**31 for each in items), "an integer from 0"
        if not valid:
            raise SettingError(f"arguments.{key}", f" = {value!r}: must be {expected}.")
    if missing := [key for key in spec.required if key not in arguments]:
        raise SettingError("arguments", f": {name} needs {join_items(missing)}, as in arguments.{missing[0]} = ...")


def _flatten_lists(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _flatten_lists(item)] if isinstance(value, list | tuple) else [value]


def _count_agents(name: str, spec: FixedSizeGenerator, arguments: Mapping[str, Any]) -> int:
    lists = ("sizes", "p") if name == "stochastic_block_model" else ("sizes",)
    try:
        if any(isinstance(arguments[key], list | tuple) != (key in lists) for key in spec.required):
            raise TypeError
        agents, ties = spec.extent(*(arguments[key] for key in spec.required))
    except TypeError, ValueError:
        forms = "sizes is a list, a block model's p has a list for each block, and the others are numbers"
        raise SettingError("arguments", f": {name} cannot use these: {forms}.") from None
    _check_extent("arguments", name, agents, ties)
    return int(agents)


def _check_extent(key: str, name: str, agents: float, ties: float) -> None:
    limit = NETWORKX_GENERATORS[name].max_agents
    if not 1 <= agents <= limit or ties > MAX_NETWORKX_TIES:
        raise SettingError(
            key,
            f": {name} may make 1 to {limit:,} agents and up to {MAX_NETWORKX_TIES:,} ties, and this asks for "
            f"{agents:,} and about {round(ties):,}. The kinds random, small_world and scale_free go much larger.",
        )
