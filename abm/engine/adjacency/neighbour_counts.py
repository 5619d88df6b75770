"""Keeping `StateArrays.signal_weights` up to date."""

import numpy as np

from abm.compiler import entry_point, inlined
from abm.compiler.intrinsics import prefetch
from abm.engine.adjacency.layout import Adjacency, is_weighted
from abm.engine.layout import CACHE_LINE, WORD
from abm.engine.state import Buffers, StateArrays

u64 = np.uint64
PREFETCH_DISTANCE = 12
ARCS_PER_LINE = u64(CACHE_LINE // WORD)


@inlined
def update_neighbour_counts(adjacency: Adjacency, state: StateArrays, buffers: Buffers) -> None:
    """Visit the listeners of each agent who changed a signal. Few do in a step, so this beats a recount."""
    if not len(adjacency.listener_starts):
        for agent in range(len(adjacency.ends)):
            recount_neighbours(adjacency, state, agent)
        return
    weighted = is_weighted(adjacency)
    for signal in range(len(state.signals)):
        flags, weights, changed = state.signals[signal], state.signal_weights[signal], buffers.changed_agents[signal]
        for partition in range(len(buffers.change_ends)):
            stop = buffers.change_ends[partition, signal]
            for index in range(buffers.partition_starts[partition], stop):
                # In a large society each list is a cache miss, which mispredicted loop ends would leave exposed.
                prefetch(adjacency.listener_starts, changed[min(index + 2 * PREFETCH_DISTANCE, stop - 1)])
                upcoming = adjacency.listener_starts[changed[min(index + PREFETCH_DISTANCE, stop - 1)]]
                prefetch(adjacency.listeners, upcoming)
                prefetch(adjacency.listeners, upcoming + ARCS_PER_LINE)
                speaker = changed[index]
                change = 1 if flags[speaker] else -1
                for arc in range(u64(adjacency.listener_starts[speaker]), u64(adjacency.listener_ends[speaker])):
                    weights[adjacency.listeners[arc]] += change * (adjacency.listener_weights[arc] if weighted else 1)


@inlined
def recount_neighbours(adjacency: Adjacency, state: StateArrays, agent: int) -> None:
    weighted = is_weighted(adjacency)
    for signal in range(len(state.signals)):
        flags, total = state.signals[signal], 0
        for arc in range(u64(adjacency.starts[agent]), u64(adjacency.ends[agent])):
            total += flags[adjacency.neighbours[arc]] * (adjacency.weights.scaled[arc] if weighted else 1)
        state.signal_weights[signal, agent] = total


@entry_point
def recount_all_neighbours(adjacency: Adjacency, state: StateArrays) -> None:
    for agent in range(len(adjacency.ends)):
        recount_neighbours(adjacency, state, agent)
