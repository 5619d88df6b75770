"""The loops over steps and blocks. They are the same for every model, and call its stages by address."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.compiler import entry_point, inlined
from abm.compiler.intrinsics import call_address, get_pointer, prefetch
from abm.engine.adjacency.neighbour_counts import ARCS_PER_LINE, update_neighbour_counts
from abm.engine.kernel.program import DataPointer, KernelData, Program
from abm.engine.kernel.transfer import load_draws, load_parameters, load_state, load_traits, store_state
from abm.engine.layout import BLOCK_SIZE, LAYOUT, Block, get_claim_block, iter_lanes
from abm.engine.schedule import update_doses

u64 = np.uint64
COUNTED, COMMITTED = LAYOUT.indices["counted_mask"], LAYOUT.indices["committed"]
ITERATION = LAYOUT.indices["iteration"]
PREFETCHED_LINES_PER_STAGE, PREFETCHING_STAGES = 10, 18
# Fewer stay in the processor's caches from step to step.
MIN_ARCS_TO_PREFETCH = 200_000


@entry_point
def run_steps(
    program: Program,
    data: KernelData,
    blocks: NDArray[np.void],
    last_step: int,
    tallies: NDArray[np.float64],
    partition: int,
    finish: bool,
) -> None:
    """Take a step for each row of `tallies[step, subset, cell, column]` after the first, which is `last_step`'s.

    Blocks see only the step before, so partitions can run at once. Each step must then be finished, by a call with
    `finish` and the `partition` -1.
    """
    first_block, pointer, buffers, group_starts = blocks[0], get_pointer(data), data.buffers, data.traits.group_starts
    claims = range(first_block.claim_count)
    for row in range(1, len(tallies)):
        if partition >= 0:
            first, stop = buffers.partition_starts[partition], buffers.partition_starts[partition + 1]
            for signal in range(len(data.state.signals)):
                buffers.change_ends[partition, signal] = first
            update_doses(data.schedule, last_step + row, tallies[row - 1, 0])
            for group in range(len(group_starts) - 1):
                for claim in claims:
                    block = get_claim_block(first_block, claim)
                    block.step, block.partition = last_step + row, partition
                    load_parameters(block, program, data.traits, group)
                for start in range(max(group_starts[group], first), min(group_starts[group + 1], stop), BLOCK_SIZE):
                    for segment in range(len(program.segment_starts) - 1):
                        for claim in claims:
                            block = get_claim_block(first_block, claim)
                            if segment == 0:
                                block.start, block.size = start, min(BLOCK_SIZE, group_starts[group + 1] - start)
                                load_traits(block, program, data.traits)
                                load_state(block, program, data)
                                load_draws(block, program, data)
                                _mark_counted(block)
                            _run_segment(block, program, pointer, segment)
                    for claim in claims:
                        block = get_claim_block(first_block, claim)
                        _add_to_tallies(block, program, pointer, tallies[row])
                        store_state(block, program, data)
        if finish:
            update_neighbour_counts(data.adjacency, data.state, buffers)
            for claim in claims:
                block = get_claim_block(first_block, claim)
                for index in range(len(program.final_stages)):
                    instruction = program.final_stages[index]
                    if _is_enabled(instruction, block):
                        call_address(instruction.address, (block, pointer, instruction))


@inlined
def _is_enabled(instruction: Any, block: Block) -> Any:
    slots, when, unless = block.slot_bits, instruction.when, instruction.unless
    return (slots[when[0]] != 0) & (slots[when[1]] != 0) & (slots[unless[0]] == 0) & (slots[unless[1]] == 0)


@inlined
def _run_segment(block: Block, program: Program, pointer: DataPointer, segment: int) -> None:
    index = program.segment_starts[segment]
    while index < program.segment_starts[segment + 1]:
        instruction = program.stages[u64(index)]
        if block.claim == 0 and index < PREFETCHING_STAGES:
            _prefetch_next_ties(block, pointer[0], index)
        index += 1
        if not _is_enabled(instruction, block):
            continue
        if instruction.address:
            call_address(instruction.address, (block, pointer, instruction))
        elif block.slot_bits[ITERATION] + 1 < block.slot_bits[instruction.operands[1]]:
            block.slot_bits[ITERATION] += 1
            index = instruction.operands[0]
        else:
            block.slot_bits[ITERATION] = 0


@inlined
def _prefetch_next_ties(block: Block, data: KernelData, part: int) -> None:
    """Start to load a part of the next block's ties. Called between stages, it overlaps their arithmetic."""
    adjacency = data.adjacency
    if len(adjacency.neighbours) >= MIN_ARCS_TO_PREFETCH:
        first = u64(adjacency.starts[u64(block.start + block.size)])
        for line in range(PREFETCHED_LINES_PER_STAGE):
            prefetch(adjacency.neighbours, first + u64(part * PREFETCHED_LINES_PER_STAGE + line) * ARCS_PER_LINE)


@inlined
def _mark_counted(block: Block) -> None:
    """Spare lanes and committed agents do not count."""
    for lane in iter_lanes(block):
        block.row_bits[COUNTED, lane] = -np.int32(block.row_bits[COMMITTED, lane] == 0)
    for lane in range(u64(block.size), u64(iter_lanes(block).stop)):
        block.row_bits[COUNTED, lane] = 0


@inlined
def _add_to_tallies(block: Block, program: Program, pointer: DataPointer, tallies: NDArray[np.float64]) -> None:
    size, start, subsets = block.size, block.start, pointer[0].subsets
    for subset in range(len(tallies)):
        if subset:
            _mark_counted(block)
            for lane in range(size):
                block.row_bits[COUNTED, lane] &= -np.int32(subsets[u64(subset - 1), u64(start + lane)])
        for index in range(len(program.reductions)):
            reduction = program.reductions[index]
            call_address(reduction.address, (block, pointer, reduction))
            tallies[subset, block.cell, reduction.operands[0]] += block.total
