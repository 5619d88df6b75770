"""The data that the driver and its stages work on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abm.compiler import inlined
from abm.engine.adjacency.layout import Adjacency
from abm.engine.layout import Block
from abm.engine.schedule import InterventionSchedule
from abm.engine.state import Buffers, StateArrays, TraitArrays

u64 = np.uint64
GOLDEN_GAMMA = u64(0x9E3779B97F4A7C15)
MAX_CONDITIONS, MAX_OPERANDS = 2, 5
INSTRUCTION = np.dtype(
    [
        ("address", "uint64"),
        ("operands", "int64", MAX_OPERANDS),
        ("when", "uint32", MAX_CONDITIONS),
        ("unless", "uint32", MAX_CONDITIONS),
    ]
)
"""One call of a compiled stage. The conditions are indices of slots.

Without an address it is a `Loop`, whose operands are the instruction to go back to, and the slot of the count.
"""


class Program(NamedTuple):
    """A composition of components, as tables. An index is a name's in the layout."""

    loaded_indices: NDArray[np.uint64]
    """Traits, and variables with a default."""
    parameter_indices: NDArray[np.uint64]
    states: NDArray[np.uint64]
    """For each row: its index, its first row of `StateArrays.values`, and 1 if it is visible."""
    signals: NDArray[np.uint64]
    """For each signal: its index. That of its weight is the next."""
    streams: NDArray[np.uint64]
    """For each stream that stages draw from: the indices that take the high and the low 32 bits."""
    stages: NDArray[np.void]
    segment_starts: NDArray[np.int64]
    """The stages from one of these up to the next run for every claim before any later stage does."""
    reductions: NDArray[np.void]
    """Each leaves its sum in `block.total`. Its operand is the column of the tally."""
    final_stages: NDArray[np.void]
    """These run once in a step, after all blocks."""


class KernelData(NamedTuple):
    traits: TraitArrays
    state: StateArrays
    adjacency: Adjacency
    schedule: InterventionSchedule
    buffers: Buffers
    stream_keys: NDArray[np.uint64]
    """[claim, stream]."""
    subsets: NDArray[np.bool_]
    """[subset, agent]: agents who are tallied separately."""


type DataPointer = Any
type CompiledStage = Callable[[Block, DataPointer, Any], None]
"""Takes the block, a pointer to the `KernelData`, and its own instruction."""


@inlined
def hash_counter(key: u64, counter: Any) -> u64:
    """Output number `counter` of the SplitMix64 generator (Steele, Lea & Flood 2014) seeded with `key`.

    Every draw is a hash of its key, step and agent, so none depends on another.
    """
    return mix_bits(key + u64(counter) * GOLDEN_GAMMA)


@inlined
def mix_bits(word: u64) -> u64:
    word = (word ^ (word >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> u64(27))) * u64(0x94D049BB133111EB)
    return word ^ (word >> u64(31))


@inlined
def get_state_row(block: Block, state: StateArrays, row: int) -> int:
    """From a row among one claim's states to its row of `state.values`, for the block's claim."""
    return row + block.claim * (len(state.values) // block.claim_count)  # type: ignore[no-any-return]
