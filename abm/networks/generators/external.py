"""Networks from NetworkX's generators or a user's, which return a graph, a sparse matrix or pairs of agents."""

import inspect
import random
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
lazy import networkx as nx

from abm.errors import InputError
from abm.extend import wrap_plugin_errors
from abm.networks.generators.common import GeneratorContext, assign_rows
from abm.networks.graph import MAX_WEIGHT, IndexArray, Network, build_from_arcs
from abm.scenario.schema.network_base import PlacedNetwork
from abm.scenario.schema.networks import CustomNetwork, NetworkXNetwork


@dataclass(frozen=True, eq=False)
class GeneratedTies:
    first: IndexArray
    second: IndexArray
    weights: NDArray[np.float64] | None
    directed: bool | None
    """None for pairs, which do not say."""
    ids: NDArray[Any] | None = None

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [each for each in (self.first, self.second, self.weights) if each is not None]


def _read_output(output: Any, size: int, origin: str) -> GeneratedTies:
    read = _read_matrix if sparse.issparse(output) else _read_graph if hasattr(output, "is_directed") else _read_pairs
    try:
        return _validate_weights(read(output, size))
    except (TypeError, ValueError) as error:
        raise InputError(f"{origin} gave a network that cannot be used: {error}") from None


def _read_graph(graph: Any, size: int) -> GeneratedTies:
    if len(graph) != size:
        raise ValueError(f"it has {len(graph):,} nodes, but network.size = {size:,}.")
    # Nodes 0, 1, 2... are those agents, whatever their order in the graph.
    numbered = all(node in graph for node in range(size))
    nodes = range(size) if numbered else list(graph)
    indices = {node: index for index, node in enumerate(nodes)}
    edges = graph.edges(data="weight", default=1)
    ties = np.fromiter(((indices[u], indices[v], weight) for u, v, weight in edges), dtype="i4,i4,f8")
    ids = None if numbered else np.array([str(node) for node in nodes], dtype=object)
    return GeneratedTies(ties["f0"], ties["f1"], ties["f2"], graph.is_directed(), ids)


def _read_matrix(matrix: Any, size: int) -> GeneratedTies:
    if matrix.shape != (size, size):
        raise ValueError(f"its matrix has the shape {matrix.shape}, but network.size = {size:,}.")
    matrix = sparse.csr_array(matrix, dtype=float)
    directed = bool((matrix != matrix.T).nnz)
    ties = matrix.tocoo() if directed else sparse.triu(matrix, format="coo")
    return GeneratedTies(ties.row.astype(np.int32), ties.col.astype(np.int32), ties.data, directed)


def _read_pairs(output: Any, size: int) -> GeneratedTies:
    forms = "return a NetworkX graph, a SciPy sparse matrix, or pairs of integers such as [(0, 1), (1, 2)]."
    try:
        pairs = np.asarray(output if hasattr(output, "shape") else list(output))
    except TypeError, ValueError:
        raise ValueError(f"it is {type(output).__name__}; {forms}") from None
    if not pairs.size:
        pairs = np.empty((0, 2), dtype=np.int32)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
        raise ValueError(f"it holds {pairs.dtype} in the shape {pairs.shape}; {forms}")
    if (outside := pairs[(pairs < 0) | (pairs >= size)]).size:
        raise ValueError(f"it names the agent {outside[0]}, but agents are numbered from 0 to {size - 1}.")
    return GeneratedTies(pairs[:, 0].astype(np.int32), pairs[:, 1].astype(np.int32), None, None)


def _validate_weights(ties: GeneratedTies) -> GeneratedTies:
    if ties.weights is None:
        return ties
    if (invalid := ties.weights[~((ties.weights >= 0) & (ties.weights <= MAX_WEIGHT))]).size:
        raise ValueError(f"a tie has the weight {invalid[0]:g}, but weights must be from 0 to {MAX_WEIGHT:g}.")
    kept = ties.weights > 0
    weights = ties.weights[kept]
    return replace(
        ties, first=ties.first[kept], second=ties.second[kept], weights=None if np.all(weights == 1) else weights
    )


def generate_networkx(settings: NetworkXNetwork, context: GeneratorContext) -> Network:
    function, arguments = getattr(nx, settings.generator), settings.build_call_arguments()
    seeded = "seed" in inspect.signature(function).parameters
    seed = {"seed": random.Random(int(context.rng.integers(2**63)))} if seeded else {}
    origin = f"network.generator = {settings.generator!r}"
    try:
        graph = function(**arguments, **seed)
    except (nx.NetworkXException, ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{origin}: NetworkX refused {arguments}: {error}") from None
    ties = _read_output(graph, context.size, origin)
    return _build_network(settings, context, ties if settings.weight else replace(ties, weights=None), mutual=True)


def generate_custom(settings: CustomNetwork, context: GeneratorContext) -> Network:
    origin = f"The network_generator {settings.generator!r}"
    extension, rng_copy = settings.find_generator(), deepcopy(context.rng)
    # NetworkX takes no float for a degree.
    degree = int(settings.mean_degree) if settings.mean_degree % 1 == 0 else settings.mean_degree

    def call_generator(rng: np.random.Generator) -> GeneratedTies:
        output = extension.call_function(context.scenario.parameters, context.size, degree, rng)
        if isinstance(output, Iterator):  # a function that yields its pairs runs only now
            with wrap_plugin_errors(origin, extension.function.__code__.co_filename):
                output = list(output)
        return _read_output(output, context.size, origin)

    ties = call_generator(context.rng)
    if context.replicate == 0:
        extension.check_determinism(ties.arrays, call_generator(rng_copy).arrays)
    if ties.directed and settings.direction is None:
        raise InputError(
            f"{origin} returned a directed network. Say what an arc u -> v means in network.direction: "
            '"listens_to" (u hears v), "influences" (v hears u) or "mutual".'
        )
    mutual = settings.direction in (None, "mutual") or ties.directed is False
    if settings.direction == "influences":
        ties = replace(ties, first=ties.second, second=ties.first)
    return _build_network(settings, context, ties, mutual)


def _build_network(settings: PlacedNetwork, context: GeneratorContext, ties: GeneratedTies, mutual: bool) -> Network:
    is_not_loop = ties.first != ties.second
    rows = assign_rows(settings, context, ties.first[is_not_loop], ties.second[is_not_loop], search=True)
    network = build_from_arcs(rows[ties.first], rows[ties.second], ties.weights, context.group_sizes, mutual)
    return replace(network, listed_rows=rows, names={"id": np.arange(context.size) if ties.ids is None else ties.ids})
