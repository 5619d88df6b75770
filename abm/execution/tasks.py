"""The unit of work that a thread or a cluster's worker is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

from abm.engine import PreparedScenario, ReplicateContext, build_context
from abm.execution.inputs import NetworkCache
from abm.execution.replicate import ReplicateOutput, run_replicate
from abm.networks import NetworkSource
from abm.results.provenance import build_provenance
from abm.scenario import Scenario

type Reducer = Callable[[Scenario, ReplicateOutput], Any] | ReplicateDriver
"""Returns what a study needs of one replicate: arrays, numbers and text, in any lists and dictionaries."""
type ProgressCallback = Callable[[float], None]
"""Called from any thread with each newly finished fraction of the study."""
# Each study builds its own sources, so a rule that changed between two studies is prepared again.
_prepared_scenarios: WeakKeyDictionary[NetworkSource, PreparedScenario] = WeakKeyDictionary()


@dataclass(frozen=True)
class ReplicateDriver:
    """A reducer for a study that steps the engine itself, in place of `run_replicate`."""

    run: Callable[[ReplicateContext, int, ProgressCallback], Any]
    """Takes the context, the thread count and a callback for each finished fraction of the replicate."""


class TaskResult(NamedTuple):
    """Some arms of one replicate, reduced."""

    replicate: int
    arms: list[int]
    value: Any
    provenance: dict[str, Any] | None
    """Only for `Task.provenance_replicate`."""


@dataclass(frozen=True, eq=False)
class Task:
    scenario_index: int
    key: bytes
    """Of the results in the checkpoint."""
    source: NetworkSource
    reduce: Reducer
    runs: list[tuple[int, list[int]]]
    """Replicates, each with its arms."""
    provenance_replicate: int | None
    """The replicate, if any, whose network goes into the provenance."""
    progress_per_step: float
    """The fraction of the study that one step of one arm is."""
    network_cache: NetworkCache | None
    threads: int = 1

    def compute_progress(self, runs: Iterable[tuple[int, list[int]]]) -> float:
        return self.progress_per_step * (self.source.scenario.steps + 1) * sum(len(arms) for _, arms in runs)

    def execute(self, progress: ProgressCallback) -> list[TaskResult]:
        """`progress` may raise to cancel the task."""
        source, scenario, results = self.source, self.source.scenario, []
        prepared = _prepared_scenarios[source] = _prepared_scenarios.get(source) or PreparedScenario(scenario)

        def on_steps(step_count: int) -> None:
            progress(step_count * self.progress_per_step)

        def on_fraction(fraction: float) -> None:
            progress(fraction * self.compute_progress(self.runs) / len(self.runs))

        for replicate, arms in self.runs:
            network = self.network_cache.get_network(source, replicate) if self.network_cache else source(replicate)
            needs_provenance = replicate == self.provenance_replicate and 0 in arms
            provenance = build_provenance(scenario, network) if needs_provenance else None
            if isinstance(self.reduce, ReplicateDriver):
                context = build_context(scenario, network, replicate, prepared)
                value = self.reduce.run(context, self.threads, on_fraction)
            else:
                output = run_replicate(scenario, network, replicate, arms, on_steps, self.threads, prepared)
                value = self.reduce(scenario, output)
            results.append(TaskResult(replicate, arms, value, provenance))
        return results


class Executor(Protocol):
    @property
    def worker_count(self) -> int:
        """How many tasks can run at once."""

    @property
    def queue_capacity(self) -> int:
        """The maximum number of uncollected tasks. A short queue bounds the memory use."""

    def submit_task(self, task: Task) -> None: ...

    def collect_results(self) -> tuple[Task, list[TaskResult]]:
        """Wait for any task to finish."""

    def close(self) -> None: ...
