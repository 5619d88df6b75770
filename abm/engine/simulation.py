"""One arm of one replicate, as it runs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from abm.engine.arm_state import ArmState
from abm.engine.context import ReplicateContext
from abm.engine.custom_components import wrap_custom_errors
from abm.engine.events import apply_due_events, find_partially_reached
from abm.engine.kernel.builder import get_program
from abm.engine.kernel.driver import run_steps
from abm.engine.kernel.program import KernelData
from abm.engine.kernel.rewiring import PROPOSAL_COLUMNS
from abm.engine.layout import BLOCK, BLOCK_SIZE
from abm.engine.state import Buffers
from abm.errors import InputError

# Below this, handing a step to another thread costs about what it saves.
MIN_AGENTS_PER_THREAD = 50_000


class Simulation(ArmState):
    """Starts with step 0 taken. The results are the same, bit for bit, on any number of threads."""

    def __init__(self, context: ReplicateContext, arm: str, threads: int = 1) -> None:
        super().__init__(context, arm)
        composition, size = context.composition, context.network.size
        starts = _partition_agents(context.traits.group_starts, threads)
        self._blocks = [composition.layout.allocate_blocks(len(context.by_claim)) for _ in starts[1:]]
        self._first_blocks = [blocks[0, : BLOCK.itemsize].view(BLOCK) for blocks in self._blocks]
        self._buffers = Buffers(
            starts,
            np.zeros((len(self.state.signals), size), np.uint32),
            np.zeros((len(self._blocks), len(self.state.signals)), np.int64),
            np.zeros((PROPOSAL_COLUMNS, size * composition.rewires), np.uint32),
            np.empty((len(self._blocks), 2, size * composition.visits_neighbours)),
        )
        self.take_steps(1)

    def take_steps(self, steps: int) -> NDArray[np.void]:
        """Take some steps. Returns tallies by [step, subset, cell], with all agents as the first subset."""
        tallies = np.zeros((steps + 1, 1 + len(self.subsets), len(self.tally)), dtype=self.tally.dtype)
        tallies[0, 0], taken = self.tally, 0
        extra_threads = len(self._blocks) - 1
        with ThreadPoolExecutor(extra_threads) if extra_threads else nullcontext() as thread_pool:
            while taken < steps:
                steps_to_next_event = apply_due_events(self)
                count = 1 if thread_pool else min(steps_to_next_event, steps - taken)
                with wrap_custom_errors(self.context.scenario):
                    self._run_kernel(tallies[taken : taken + count + 1], thread_pool)
                taken += count
        return tallies[1:]

    def add_subset(self, agents: NDArray[np.bool_]) -> int:
        """Tally these agents separately from now on. Returns their index among the subsets."""
        if not (self.subsets == agents).all(axis=1).any():
            self.subsets = np.vstack([self.subsets, agents])
        return int((self.subsets == agents).all(axis=1).argmax())

    def find_partially_reached(self) -> NDArray[np.bool_]:
        """Those whom the arm's interventions of partial coverage reach, as of the coming step."""
        return find_partially_reached(self)

    def _run_kernel(self, tallies: NDArray[np.void], thread_pool: ThreadPoolExecutor | None) -> None:
        composition, keys = self.context.composition, self.context.stream_keys
        data = KernelData(self.traits, self.state, self.adjacency, self.schedule, self._buffers, keys, self.subsets)
        program, sums = get_program(composition, data), tallies.view(np.float64).reshape(*tallies.shape, -1)
        if thread_pool:
            partial_sums = [sums.copy() for _ in self._blocks[1:]]
            futures = [
                thread_pool.submit(
                    run_steps, program, data, self._first_blocks[partition], self.step, each, partition, False
                )
                for partition, each in enumerate(partial_sums, 1)
            ]
            run_steps(program, data, self._first_blocks[0], self.step, sums, 0, False)
            for future, each in zip(futures, partial_sums, strict=True):
                future.result()
                sums[1] += each[1]
        run_steps(program, data, self._first_blocks[0], self.step, sums, -1 if thread_pool else 0, True)
        self.step, self.tally = self.step + len(tallies) - 1, tallies[-1, 0].copy()
        if composition.rewires and self.step > 0:
            self._network = None
        for name, message in composition.error_messages.items():
            if any(composition.layout.view_rows(blocks, name).any() for blocks in self._blocks):
                raise InputError(message)


def _partition_agents(group_starts: NDArray[np.int64], threads: int) -> NDArray[np.int64]:
    """The bounds of even partitions, which fall between the blocks that one thread would take."""
    size = group_starts[-1]
    count = min(threads, size // MIN_AGENTS_PER_THREAD)
    if count < 2:
        return np.array([0, size])
    blocks = np.concatenate([np.arange(start, stop, BLOCK_SIZE) for start, stop in pairwise(group_starts)])
    return np.append(blocks[len(blocks) * np.arange(count) // count], size)
