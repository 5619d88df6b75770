"""The loop that a `Rewire` stage compiles to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.compiler import inlined
from abm.compiler.intrinsics import int64, prefetch
from abm.engine.adjacency.editing import has_arc, insert_arcs, move_arc, remove_arcs
from abm.engine.adjacency.layout import Adjacency, update_weights
from abm.engine.adjacency.neighbour_counts import recount_neighbours
from abm.engine.kernel.program import CompiledStage, DataPointer, KernelData, get_state_row, hash_counter
from abm.engine.layout import Block, Layout
from abm.model.stages import PARTNERS, Rewire

u64 = np.uint64
FRIEND_OF_FRIEND, LIKE_MINDED = PARTNERS.index("friend_of_friend"), PARTNERS.index("like_minded")
MAX_ATTEMPTS, PREFETCH_DISTANCE, NO_AGENT = 20, 8, -1
PROPOSAL_COLUMNS = 6
DROPPED, ADDED, PROPOSER, BY_KEY, LIST_HEAD, LIST_LINK = range(PROPOSAL_COLUMNS)


def build_rewire_loop(stage: Rewire, _layout: Layout) -> CompiledStage:
    """Its operands are the rows of the states `selected` and `key`, the partner rule, and the random stream."""
    can_drop = inlined(stage.can_drop)

    @inlined
    def pick_dropped(adjacency: Adjacency, keys: NDArray[np.float32], agent: int, bits: np.uint64) -> int:
        neighbours, key, count = adjacency.neighbours[adjacency.starts[agent] : adjacency.ends[agent]], keys[agent], 0
        for other in neighbours:
            count += can_drop(key, keys[other])
        if count:
            remaining = _scale_bits(bits, count)
            for other in neighbours:
                remaining -= can_drop(key, keys[other])
                if remaining < 0:
                    return int64(other)
        return NO_AGENT

    def rewire_ties(block: Block, pointer: DataPointer, instruction: Any) -> None:
        """Every proposal is made on the old network. They apply in agent order, where they still can."""
        data, operands = pointer[0], instruction.operands
        adjacency, proposals, partners = data.adjacency, data.buffers.proposals, operands[2]
        selected, proposers = data.state.values[get_state_row(block, data.state, operands[0])], proposals[PROPOSER]
        keys = data.state.values[get_state_row(block, data.state, operands[1] + (block.step & 1))]
        key_counts = _sort_by_key(keys, proposals[BY_KEY]) if partners == LIKE_MINDED else (0, 0)
        step_seed, selected_count, proposal_count = (
            hash_counter(data.stream_keys[block.claim, operands[3]], block.step),
            0,
            0,
        )
        for agent in range(len(proposers)):
            proposers[u64(selected_count)] = agent
            selected_count += selected[agent] != 0
        for index in range(selected_count):
            upcoming = proposers[min(index + PREFETCH_DISTANCE, selected_count - 1)]
            prefetch(adjacency.neighbours, adjacency.starts[upcoming])
            agent = int64(proposers[index])
            seed = hash_counter(step_seed, agent)
            old = pick_dropped(adjacency, keys, agent, hash_counter(seed, 0))
            new = NO_AGENT if old == NO_AGENT else _pick_partner(data, partners, agent, keys[agent], seed, key_counts)
            if new != NO_AGENT:
                proposers[proposal_count] = agent
                proposals[DROPPED, proposal_count], proposals[ADDED, proposal_count] = old, new
                proposal_count += 1
        _apply_proposals(data, proposal_count)

    return rewire_ties


@inlined
def _apply_proposals(data: KernelData, count: int) -> None:
    adjacency, proposals, accepted = data.adjacency, data.buffers.proposals, 0
    for index in range(count):
        # In a large society, each of the three agents in a proposal is several cache misses.
        near, far = min(index + PREFETCH_DISTANCE, count - 1), min(index + 2 * PREFETCH_DISTANCE, count - 1)
        for column in (PROPOSER, DROPPED, ADDED):
            prefetch(adjacency.starts, proposals[column, far])
            prefetch(adjacency.ends, proposals[column, far])
            prefetch(adjacency.neighbours, adjacency.starts[proposals[column, near]])
        agent, old = int64(proposals[PROPOSER, index]), int64(proposals[DROPPED, index])
        new = int64(proposals[ADDED, index])
        # Only the other end's own, earlier proposal can have removed the old tie or made the new one.
        if not adjacency.mutual or (has_arc(adjacency, old, agent) and not has_arc(adjacency, new, agent)):
            move_arc(adjacency, agent, old, new)
            proposals[PROPOSER, accepted], proposals[DROPPED, accepted], proposals[ADDED, accepted] = agent, old, new
            accepted += 1
    proposers, heads, links = proposals[PROPOSER], proposals[LIST_HEAD], proposals[LIST_LINK]
    # Every removal comes before any insertion, so the capacity always suffices.
    for role in range(DROPPED if adjacency.mutual else PROPOSER, PROPOSER + 1):
        agents = proposals[role]
        for index in range(accepted):
            links[index], heads[agents[index]] = heads[agents[index]], index + 1
        for index in range(accepted):
            prefetch(adjacency.neighbours, adjacency.starts[agents[min(index + PREFETCH_DISTANCE, accepted - 1)]])
            agent = int64(agents[index])
            first_link = int64(heads[agent])
            if first_link:
                heads[agent] = 0
                if role == DROPPED:
                    remove_arcs(adjacency, agent, first_link, links, proposers)
                elif role == ADDED:
                    insert_arcs(adjacency, agent, first_link, links, proposers)
                update_weights(adjacency, agent)
                recount_neighbours(adjacency, data.state, agent)


@inlined
def _scale_bits(bits: np.uint64, count: int) -> int:
    """An integer from 0 to `count` - 1, from the low 32 bits."""
    return int64((bits & u64(0xFFFFFFFF)) * u64(count) >> u64(32))


@inlined
def _sort_by_key(keys: NDArray[np.float32], agents: NDArray[np.uint32]) -> tuple[int, int]:
    """List the agents with a positive key from the front and those with a negative one from the back. Count both."""
    positive_count = negative_count = 0
    for agent in range(len(agents)):
        if keys[agent] != 0:
            agents[positive_count if keys[agent] > 0 else len(agents) - 1 - negative_count] = agent
            positive_count += keys[agent] > 0
            negative_count += keys[agent] < 0
    return positive_count, negative_count


@inlined
def _pick_neighbour(adjacency: Adjacency, agent: int, bits: np.uint64) -> int:
    """The agent itself, if it has none."""
    first = int64(adjacency.starts[agent])
    degree = int64(adjacency.ends[agent]) - first
    return int64(adjacency.neighbours[first + _scale_bits(bits, degree)]) if degree else agent


@inlined
def _pick_partner(
    data: KernelData, partners: int, agent: int, key: float, seed: np.uint64, key_counts: tuple[int, int]
) -> int:
    adjacency, agent_count = data.adjacency, len(data.adjacency.ends)
    for attempt in range(1, MAX_ATTEMPTS + 1):
        bits = hash_counter(seed, attempt)
        if partners == FRIEND_OF_FRIEND:
            other = _pick_neighbour(adjacency, _pick_neighbour(adjacency, agent, bits >> u64(32)), bits)
        elif partners == LIKE_MINDED:
            index = _scale_bits(bits, key_counts[0]) if key > 0 else agent_count - 1 - _scale_bits(bits, key_counts[1])
            other = int64(data.buffers.proposals[BY_KEY, index])
        else:
            other = _scale_bits(bits, agent_count)
        if other != agent and not has_arc(adjacency, agent, other):
            return other
    return NO_AGENT
