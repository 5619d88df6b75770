"""Divides the replicates of one scenario into tasks for the workers."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from abm.engine import MIN_AGENTS_PER_THREAD
from abm.execution.memory_estimate import MemoryEstimate
from abm.scenario import Scenario

# Small replicates are batched, up to about a fifth of a second's work.
AGENT_STEPS_PER_TASK = 30_000_000
MAX_REPLICATES_PER_TASK = 64
MIN_TASKS_PER_WORKER = 16
# A smaller replicate is mostly Python, and two threads that contend for the GIL take twice as long as one.
MIN_AGENT_STEPS_FOR_THREADS = 150_000


class TaskPlan(NamedTuple):
    threads: int
    """The threads that advance one simulation together."""
    tasks_per_replicate: int
    runs_per_task: int
    max_concurrent_tasks: int | None
    """None if the executor's queue is the only limit."""

    def batch_runs(self, missing: Iterator[tuple[int, list[int]]]) -> Iterator[list[tuple[int, list[int]]]]:
        """Group the `missing` pairs of a replicate and its arms by task."""
        runs = []
        for replicate, arms in missing:
            for first in range(min(self.tasks_per_replicate, len(arms))):
                runs.append((replicate, arms[first :: self.tasks_per_replicate]))
                if len(runs) >= self.runs_per_task:
                    yield runs
                    runs = []
        if runs:
            yield runs


def plan_tasks(
    scenario: Scenario, estimate: MemoryEstimate, replicates: int, workers: int, memory: int | None, split_arms: bool
) -> TaskPlan:
    """`replicates` are those of the whole batch. `memory` is the bytes available, and None on a cluster.

    Whole replicates scale best. Otherwise idle cores advance one simulation together, or run some of its arms.
    """
    agent_steps = estimate.agents * scenario.steps * len(scenario.arm_names)
    max_in_memory = workers if memory is None else min(workers, max(memory // estimate.replicate, 1))
    cores_per_replicate = workers // min(max_in_memory, replicates)
    threads = 1 if memory is None else max(min(cores_per_replicate, estimate.agents // MIN_AGENTS_PER_THREAD), 1)
    is_small = memory is not None and agent_steps + estimate.ties < MIN_AGENT_STEPS_FOR_THREADS
    concurrency = 1 if is_small else min(max_in_memory, workers // threads)
    max_by_work = AGENT_STEPS_PER_TASK // agent_steps
    batch_size = min(MAX_REPLICATES_PER_TASK, max_by_work, replicates // (MIN_TASKS_PER_WORKER * workers))
    split_count = ceil(concurrency / replicates) if split_arms else 1
    return TaskPlan(threads, split_count, batch_size, concurrency if concurrency < workers else None)
