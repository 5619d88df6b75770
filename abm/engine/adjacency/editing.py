"""Moving ties in place. Each agent's neighbours stay in order, so a layout depends only on who hears whom.

An agent moves one tie of its own in a step, but may be dropped or added by any number of others. Those edits are
applied to its row together, so that a hub costs time in proportion to its degree and not to the square of it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.compiler import compiled, inlined
from abm.compiler.intrinsics import int64
from abm.engine.adjacency.layout import SPARE_ARCS, Adjacency, is_weighted, update_weights

REMOVED = np.uint32(2**32 - 1)


@inlined
def _find_arc(adjacency: Adjacency, agent: int, other: int, stop: int) -> int:
    """The index, before `stop`, of the arc from `agent` to `other`, or at which it would be inserted."""
    low, high = int64(adjacency.starts[agent]), stop
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if adjacency.neighbours[np.uint64(middle)] < other else (low, middle)
    return low


@inlined
def has_arc(adjacency: Adjacency, agent: int, other: int) -> bool:
    arc = _find_arc(adjacency, agent, other, int64(adjacency.ends[agent]))
    return bool(arc < adjacency.ends[agent] and adjacency.neighbours[arc] == other)


@inlined
def _copy_arc(adjacency: Adjacency, source: int, target: int) -> None:
    adjacency.neighbours[np.uint64(target)] = adjacency.neighbours[np.uint64(source)]
    if is_weighted(adjacency):
        adjacency.weights.given[np.uint64(target)] = adjacency.weights.given[np.uint64(source)]


@inlined
def _get_weight(adjacency: Adjacency, agent: int, other: int) -> Any:
    is_needed = is_weighted(adjacency)
    return (
        adjacency.weights.given[_find_arc(adjacency, agent, other, int64(adjacency.ends[agent]))] if is_needed else 1.0
    )


@inlined
def _set_arc(adjacency: Adjacency, arc: int, other: int, weight: float) -> None:
    adjacency.neighbours[arc] = other
    if is_weighted(adjacency):
        adjacency.weights.given[arc] = weight


@inlined
def move_arc(adjacency: Adjacency, agent: int, old: int, new: int) -> None:
    """In the agent's own row only."""
    stop = int64(adjacency.ends[agent])
    arc, weight = _find_arc(adjacency, agent, old, stop), _get_weight(adjacency, agent, old)
    target, direction = _find_arc(adjacency, agent, new, stop) - (new > old), 1 if new > old else -1
    while arc != target:
        _copy_arc(adjacency, arc + direction, arc)
        arc += direction
    _set_arc(adjacency, arc, new, weight)


@inlined
def remove_arcs(adjacency: Adjacency, agent: int, first_link: int, links: NDArray[np.uint32], others: Any) -> None:
    """The linked list, in which 0 is the end and i + 1 stands for `others[i]`, must be in descending order."""
    link, kept = first_link, int64(adjacency.ends[agent])
    while link:
        kept = _find_arc(adjacency, agent, int64(others[link - 1]), kept)
        adjacency.neighbours[kept], link = REMOVED, int64(links[link - 1])
    for arc in range(kept, int64(adjacency.ends[agent])):
        _copy_arc(adjacency, arc, kept)
        kept += adjacency.neighbours[arc] != REMOVED
    adjacency.ends[agent] = kept


@inlined
def insert_arcs(adjacency: Adjacency, agent: int, first_link: int, links: NDArray[np.uint32], others: Any) -> None:
    """From a list like that of `remove_arcs`. Each arc gets the weight of its reverse."""
    link, count = first_link, 0
    while link:
        link, count = int64(links[link - 1]), count + 1
    if adjacency.ends[agent] + count > adjacency.starts[agent + 1]:
        _redistribute_capacity(adjacency, agent, count)
    link, arc = first_link, int64(adjacency.ends[agent])
    while link:
        other = int64(others[link - 1])
        while arc > adjacency.starts[agent] and adjacency.neighbours[arc - 1] > other:
            arc -= 1
            _copy_arc(adjacency, arc, arc + count)
        link, count = int64(links[link - 1]), count - 1
        _set_arc(adjacency, arc + count, other, _get_weight(adjacency, other, agent))
        adjacency.ends[agent] += 1


@compiled
def _redistribute_capacity(adjacency: Adjacency, appending_agent: int, added_arcs: int) -> None:
    """Close every gap, and then give each agent spare capacity in proportion to its ties. That is seldom needed."""
    agent_count, stop = len(adjacency.ends), 0
    for agent in range(agent_count):
        stop = _move_row(adjacency, agent, stop)
    adjacency.starts[agent_count] = len(adjacency.neighbours) - 1
    for agent in range(agent_count - 1, -1, -1):
        arcs_before = int64(adjacency.starts[agent]) + added_arcs * (agent > appending_agent)
        _move_row(adjacency, agent, arcs_before + arcs_before // 2 + SPARE_ARCS * agent)
        update_weights(adjacency, agent)


@compiled
def _move_row(adjacency: Adjacency, agent: int, start: int) -> int:
    first, degree = int64(adjacency.starts[agent]), int64(adjacency.ends[agent]) - int64(adjacency.starts[agent])
    for moved in range(degree):
        offset = moved if start < first else degree - 1 - moved
        _copy_arc(adjacency, first + offset, start + offset)
    adjacency.starts[agent], adjacency.ends[agent] = start, start + degree
    return start + degree
