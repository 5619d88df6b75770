"""Tie weights, as integers for exact sums and as alias tables for picking a neighbour in constant time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abm.compiler import inlined

WEIGHT_BITS = 30


class TieWeights(NamedTuple):
    """By arc, beside `Adjacency.neighbours`. All are empty on an unweighted network."""

    given: NDArray[np.float64] = np.empty(0)
    scaled: NDArray[np.int32] = np.empty(0, np.int32)
    """Scaled to integers for each agent, so that running sums cannot drift."""
    keep_chances: NDArray[np.float32] = np.empty(0, np.float32)
    """Walker's alias table: an arc picked uniformly is kept with this chance, or else replaced by its alias."""
    aliases: NDArray[np.uint32] = np.empty(0, np.uint32)
    remainders: NDArray[np.float64] = np.empty(0)
    """With `stacks`, working memory for one agent's alias table."""
    stacks: NDArray[np.uint32] = np.empty(0, np.uint32)


def allocate_weights(given: NDArray[np.float64], capacity: int, agent_count: int) -> TieWeights:
    by_arc = (np.zeros(capacity + 1, dtype) for dtype in (np.float64, np.int32, np.float32, np.uint32))
    weights = TieWeights._make((*by_arc, np.empty(agent_count), np.empty(agent_count, np.uint32)))
    weights.given[: len(given)], weights.aliases[-1] = given, agent_count
    return weights


@inlined
def build_alias_table(weights: TieWeights, neighbours: NDArray[np.uint32], first: Any, degree: Any) -> int:
    """Fill in one agent's arcs by Vose's method. Returns the sum of their scaled weights."""
    # Scaling by a power of two keeps integer weights in exact proportion.
    total = weights.given[first : first + degree].sum()
    shift = WEIGHT_BITS - math.frexp(total)[1]
    mean, scaled_total = math.ldexp(total, shift) / degree, 0
    # Arcs below the mean stack from the start, and the others from the end.
    light, heavy = 0, degree
    for arc in range(degree):
        weights.remainders[arc] = math.ldexp(weights.given[first + arc], shift)
        weights.scaled[first + arc] = np.rint(weights.remainders[arc])
        scaled_total += weights.scaled[first + arc]
        weights.keep_chances[first + arc], weights.aliases[first + arc] = 1, neighbours[first + arc]
        if weights.remainders[arc] < mean:
            weights.stacks[light] = arc
            light += 1
        else:
            heavy -= 1
            weights.stacks[heavy] = arc
    while light > 0 and heavy < degree:
        light_arc, heavy_arc = np.int64(weights.stacks[light - 1]), np.int64(weights.stacks[heavy])
        weights.keep_chances[first + light_arc] = weights.remainders[light_arc] / mean
        weights.aliases[first + light_arc] = neighbours[first + heavy_arc]
        weights.remainders[heavy_arc] -= mean - weights.remainders[light_arc]
        if weights.remainders[heavy_arc] < mean:
            weights.stacks[light - 1] = heavy_arc
            heavy += 1
        else:
            light -= 1
    return scaled_total
