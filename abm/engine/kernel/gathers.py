"""The loops that read other agents' state, and the counters of items."""

from typing import Any

import numpy as np

from abm.cognition.maths import to_uniform, where
from abm.compiler import inlined
from abm.compiler.intrinsics import build_record_view
from abm.engine.adjacency.layout import is_weighted
from abm.engine.kernel.program import CompiledStage, DataPointer, get_state_row
from abm.engine.layout import LAYOUT, SLOTS_OFFSET, WORD, Block, Layout
from abm.model.stages import AverageNeighbours, PickNeighbour, VisitNeighbours

i32, u32, u64 = np.int32, np.uint32, np.uint64
NEIGHBOUR = LAYOUT.indices["neighbour"]


def build_pick_loop(stage: PickNeighbour, layout: Layout) -> CompiledStage:
    view_agent, draw, skip = build_record_view(layout.agent_dtype), stage.draw, stage.skip

    def pick_neighbours(block: Block, pointer: DataPointer, _instruction: Any) -> None:
        adjacency, start, size = pointer[0].adjacency, block.start, block.size
        no_arc, weights = u32(len(adjacency.neighbours) - 1), adjacency.weights
        for lane in range(size):
            agent, first = view_agent(block, lane * WORD), adjacency.starts[u64(start + lane)]
            degree = u32(adjacency.ends[u64(start + lane)] - first)
            agent.index = start + lane
            scaled = u64(agent[draw]) * u64(degree)
            agent.arc = where((agent[skip] == 0) & (degree > 0), u32(first + u32(scaled >> u64(32))), no_arc)
        if is_weighted(adjacency):
            for lane in range(size):
                agent = view_agent(block, lane * WORD)
                # The low bits of the scaled draw are uniform again, and choose between an arc and its alias.
                low_bits = u32(
                    agent[draw] * u32(adjacency.ends[u64(start + lane)] - adjacency.starts[u64(start + lane)])
                )
                is_kept = to_uniform(low_bits) < weights.keep_chances[agent.arc]
                agent.neighbour = where(is_kept, adjacency.neighbours[agent.arc], weights.aliases[agent.arc])
        else:
            for lane in range(size):
                agent = view_agent(block, lane * WORD)
                agent.neighbour = adjacency.neighbours[agent.arc]

    return pick_neighbours


@inlined
def _get_previous_row(block: Block, pointer: DataPointer, instruction: Any) -> int:
    """The step before's row of the visible state whose first row is the instruction's first operand."""
    return get_state_row(block, pointer[0].state, instruction.operands[0] + ((block.step + 1) & 1))


def read_neighbours(block: Block, pointer: DataPointer, instruction: Any) -> None:
    values, into = pointer[0].state.values[_get_previous_row(block, pointer, instruction)], u64(instruction.operands[1])
    for lane in range(block.size):
        block.rows[into, lane] = values[block.row_bits[NEIGHBOUR, lane]]


def build_average_loop(stage: AverageNeighbours, layout: Layout) -> CompiledStage:
    function, view_agent = inlined(stage.function), build_record_view(layout.agent_dtype)
    copy_group, skip = build_record_view(layout.group_dtype, copy=True), stage.skip
    mean_name, ties_name = stage.into

    @inlined
    def average_ties(block: Block, pointer: DataPointer, instruction: Any, weighted: bool) -> None:
        values, adjacency = (
            pointer[0].state.values[_get_previous_row(block, pointer, instruction)],
            pointer[0].adjacency,
        )
        group, start = copy_group(block, SLOTS_OFFSET), block.start
        for lane in range(block.size):
            agent, total, total_weight = view_agent(block, lane * WORD), 0.0, 0.0
            first, stop = u64(adjacency.starts[u64(start + lane)]), u64(adjacency.ends[u64(start + lane)])
            for arc in range(first, first if agent[skip] else stop):
                other = adjacency.neighbours[arc]
                term, factor = function(agent, values[other], (other < group.first_agent) | (other >= group.stop_agent))
                if weighted:
                    factor *= np.float32(adjacency.weights.scaled[arc])
                total += factor * term
                total_weight += factor
            agent[mean_name] = total / max(total_weight, 1e-300)
            agent[ties_name] = total_weight * (stop - first) / max(agent.total_weight, 1) if weighted else total_weight

    def average_neighbours(block: Block, pointer: DataPointer, instruction: Any) -> None:
        if is_weighted(pointer[0].adjacency):
            average_ties(block, pointer, instruction, True)
        else:
            average_ties(block, pointer, instruction, False)

    return average_neighbours


def build_visit_loop(stage: VisitNeighbours, layout: Layout) -> CompiledStage:
    function, view_agent = inlined(stage.function), build_record_view(layout.agent_dtype)
    copy_group, skip = build_record_view(layout.group_dtype, copy=True), stage.skip
    view_public_agent = build_record_view(layout.select_agent_fields(dict(stage.public_fields)))

    def visit_neighbours(block: Block, pointer: DataPointer, instruction: Any) -> None:
        data, group, start = pointer[0], copy_group(block, SLOTS_OFFSET), block.start
        source, adjacency = data.state.values[_get_previous_row(block, pointer, instruction)], data.adjacency
        values, weights = (
            data.buffers.neighbour_values[block.partition, 0],
            data.buffers.neighbour_values[block.partition, 1],
        )
        for lane in range(block.size):
            agent, count = view_agent(block, lane * WORD), 0
            if agent[skip]:
                continue
            for arc in range(u64(adjacency.starts[u64(start + lane)]), u64(adjacency.ends[u64(start + lane)])):
                values[u64(count)] = value = source[adjacency.neighbours[arc]]
                weights[u64(count)] = adjacency.weights.given[arc] if is_weighted(adjacency) else 1.0
                count += value != 0
            if count:
                function(agent, group, view_public_agent(agent, 0), values[:count], weights[:count])

    return visit_neighbours


def add_to_counters(block: Block, pointer: DataPointer, instruction: Any) -> None:
    """On one thread, after the step. Each claim's rows of counters are a ring, by the step of creation."""
    state, operands, step = pointer[0].state, instruction.operands, block.step
    values, first_row = state.values, get_state_row(block, state, step & 1)
    kinds = values[get_state_row(block, state, operands[0])]
    steps, origins = values[first_row + operands[1]], values[first_row + operands[2]]
    first_totals, second_totals = values[first_row + operands[3]], values[first_row + operands[4]]
    row_count = len(state.counters) // block.claim_count
    counters, current_row = state.counters[block.claim * row_count :], step % row_count
    for agent in range(counters.shape[1]):
        counters[current_row, agent, 0] = counters[current_row, agent, 1] = 0
    # Without branches, which would often be mispredicted: an agent with no item to count uses its own empty counters.
    for agent in range(counters.shape[1]):
        kind = _to_integer(kinds[agent])
        age, origin = (step - _to_integer(steps[agent])) * (kind != 0), _to_integer(origins[agent])
        row = _find_ring_row(current_row, age, row_count)
        counters[row, u32(where(kind != 0, origin, agent)), u32(kind >> 1)] += kind != 0
    for agent in range(counters.shape[1]):
        age = step - _to_integer(steps[agent])
        row, origin = _find_ring_row(current_row, age * (age < row_count), row_count), u32(_to_integer(origins[agent]))
        first_totals[agent] = i32(counters[row, origin, 0]).view(np.float32)
        second_totals[agent] = i32(counters[row, origin, 1]).view(np.float32)


@inlined
def _to_integer(bits: Any) -> Any:
    return np.float32(bits).view(i32)


@inlined
def _find_ring_row(current_row: int, age: int, row_count: int) -> np.uint64:
    return u64(current_row - age + row_count * (age > current_row))
