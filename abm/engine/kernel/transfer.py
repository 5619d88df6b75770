"""Moving agents between the society's arrays and a block.

Indices are unsigned: with signed ones Numba tests each for wrap-around, and the loops stay scalar.
"""

import numpy as np

from abm.compiler import inlined
from abm.compiler.intrinsics import count_trailing_zeros
from abm.engine.kernel.program import GOLDEN_GAMMA, KernelData, Program, get_state_row, hash_counter, mix_bits
from abm.engine.layout import BLOCK_SIZE, LAYOUT, Block, iter_lanes
from abm.engine.state import TraitArrays

u32, u64 = np.uint32, np.uint64
TOTAL_WEIGHT, INITIAL, STEP, AGENT_COUNT, FIRST_AGENT, STOP_AGENT = (
    LAYOUT.indices[name] for name in ("total_weight", "initial", "step", "agent_count", "first_agent", "stop_agent")
)


@inlined
def load_parameters(block: Block, program: Program, traits: TraitArrays, group: int) -> None:
    starts = traits.group_starts
    block.cell = block.claim * (len(starts) - 1) + group
    for index in program.parameter_indices:
        block.slots[index] = traits.shared[u64(block.cell), index]
    block.slot_bits[INITIAL], block.slot_bits[STEP] = block.step == 0, block.step
    block.slot_bits[FIRST_AGENT], block.slot_bits[STOP_AGENT] = starts[group], starts[group + 1]
    block.slot_bits[AGENT_COUNT] = starts[len(starts) - 1]


@inlined
def load_traits(block: Block, program: Program, traits: TraitArrays) -> None:
    start, size = block.start, block.size
    for index in program.loaded_indices:
        value = traits.shared[u64(block.cell), index]
        if value == block.slots[index]:
            continue
        block.slots[index] = value
        if np.isnan(value):
            row = u64(traits.individual_rows[u64(block.claim), index])
            for lane in range(size):
                block.rows[index, lane] = traits.individual[row, u64(start + lane)]
        else:
            for lane in range(BLOCK_SIZE):
                block.rows[index, lane] = value


@inlined
def load_state(block: Block, program: Program, data: KernelData) -> None:
    start, size, state = block.start, block.size, data.state
    first_row = u64(get_state_row(block, state, 0))
    for position in range(len(program.states)):
        index = program.states[position, 0]
        row = first_row + program.states[position, 1] + (program.states[position, 2] & u64(block.step + 1))
        for lane in range(size):
            block.rows[index, lane] = state.values[row, u64(start + lane)]
    for position in range(len(program.signals)):
        index, signal = program.signals[position], u64(block.claim * len(program.signals) + position)
        for lane in range(size):
            block.row_bits[index, lane] = state.signals[signal, u64(start + lane)]
        for lane in range(size):
            block.row_bits[index + u64(1), lane] = state.signal_weights[signal, u64(start + lane)]
    for lane in range(size):
        block.row_bits[TOTAL_WEIGHT, lane] = data.adjacency.total_weights[u64(start + lane)]


@inlined
def load_draws(block: Block, program: Program, data: KernelData) -> None:
    for stream in range(len(program.streams)):
        key = hash_counter(data.stream_keys[block.claim, stream], block.step)
        fill_draws(block, key, program.streams[stream, 0], program.streams[stream, 1])


@inlined
def fill_draws(block: Block, key: np.uint64, high: np.uint64, low: np.uint64) -> None:
    """`hash_counter` of each agent, with a running sum in place of a multiplication, which AVX2 is slow at."""
    position = key + u64(block.start) * GOLDEN_GAMMA
    for lane in iter_lanes(block):
        word = mix_bits(position)
        position += GOLDEN_GAMMA
        block.row_bits[high, lane], block.row_bits[low, lane] = u32(word >> u64(32)), u32(word)


@inlined
def store_state(block: Block, program: Program, data: KernelData) -> None:
    """Also list the agents who changed each signal."""
    start, size, state, buffers = block.start, block.size, data.state, data.buffers
    first_row = u64(get_state_row(block, state, 0))
    for position in range(len(program.states)):
        index = program.states[position, 0]
        row = first_row + program.states[position, 1] + (program.states[position, 2] & u64(block.step))
        for lane in range(size):
            state.values[row, u64(start + lane)] = block.rows[index, lane]
    for position in range(len(program.signals)):
        signal = u64(block.claim * len(program.signals) + position)
        new, flags = block.row_bits[program.signals[position]], state.signals[signal]
        end = buffers.change_ends[block.partition, signal]
        for first in range(0, size, 64):
            # One bit an agent, so that only those who changed cost an iteration of the scalar loop.
            changed = u64(0)
            for bit in range(min(64, size - first)):
                changed |= u64((new[u64(first + bit)] != 0) != flags[u64(start + first + bit)]) << u64(bit)
            while changed:
                buffers.changed_agents[signal, u64(end)] = u64(start + first) + count_trailing_zeros(changed)
                end += 1
                changed &= changed - u64(1)
        buffers.change_ends[block.partition, signal] = end
        for lane in range(size):
            flags[u64(start + lane)] = new[lane] != 0
