"""Running batches of scenarios on an executor, with a checkpoint. Every kind of study runs through this."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from abm.execution.checkpoint import Checkpoint
from abm.execution.identity import hash_values
from abm.execution.inputs import NetworkCache, StudyInputs, get_input_hashes
from abm.execution.memory_estimate import check_memory, estimate_memory
from abm.execution.scheduler import plan_tasks
from abm.execution.tasks import Executor, ProgressCallback, Reducer, Task, TaskResult
from abm.scenario import Scenario


@dataclass(eq=False)
class StudyRunner:
    scenario: Scenario
    """With any groups that come from its data filled in."""
    inputs: StudyInputs
    executor: Executor
    progress: ProgressCallback
    memory: int | None
    """The bytes that were available at the start. None on a cluster."""
    checkpoint: Checkpoint | None = None
    output_directory: Path | None = None
    staging_directory: Path | None = None
    """Files written here move into `output_directory` when the study succeeds."""
    _running_count: int = 0
    _network_cache: NetworkCache = field(default_factory=NetworkCache)
    _run_provenance: dict[str, Any] = field(default_factory=dict)

    def build_provenance(self) -> dict[str, Any]:
        """Call this after the first batch. The network is that of its first scenario and replicate."""
        return self._run_provenance | self.inputs.build_provenance()

    def run_scenarios(
        self, scenarios: Sequence[Scenario], reduce: Reducer, replicates: range | None = None, share: float = 1.0
    ) -> Iterator[list[Any]]:
        """For each scenario in order, a list of what `reduce` makes of each replicate. No agents are kept.

        `reduce` is a module's function, a `partial` of one, or a `ReplicateDriver` of either. `replicates` defaults to
        each scenario's own. `share` is this batch's part of the progress bar. Consume one batch before the next.
        """
        pending: dict[int, dict[int, Any]] = {}
        next_index = 0
        for scenario_index, result in self.iterate_results(scenarios, reduce, replicates, share, lean=True):
            pending.setdefault(scenario_index, {})[result.replicate] = result.value
            while next_index in pending and len(pending[next_index]) == len(
                expected := replicates or range(scenarios[next_index].replicates)
            ):
                values = pending.pop(next_index)
                yield [values[replicate] for replicate in expected]
                next_index += 1

    def iterate_results(
        self,
        scenarios: Sequence[Scenario],
        reduce: Reducer,
        replicates: range | None = None,
        share: float = 1.0,
        lean: bool = False,
    ) -> Iterator[tuple[int, TaskResult]]:
        """Each result with its scenario's index, in any order. Those in the checkpoint are not run again.

        If `lean`, no agents are kept, and a result holds all the arms of its replicate.
        """
        assert not self._running_count, "the last batch is unfinished"
        reducer, count = pickle.dumps(reduce).hex(), len(scenarios)
        for scenario_index, scenario in enumerate(scenarios):
            if lean:
                record = scenario.record.model_copy(update={"agent_replicates": 0})
                scenario = scenario.model_copy(update={"record": record})
            source, selected = self.inputs.get_source(scenario), replicates or range(scenario.replicates)
            provenance_replicate = selected[0] if scenario_index == 0 else None
            key = hash_values(scenario, get_input_hashes(source), reducer) if self.checkpoint is not None else b""
            step_share = share / (count * len(selected) * len(scenario.arm_names) * (scenario.steps + 1))
            cache = self._network_cache if lean else None
            base_task = Task(scenario_index, key, source, reduce, [], provenance_replicate, step_share, cache)
            completed: dict[int, set[int]] = {}
            for result in self._read_saved_results(base_task, selected, completed):
                yield scenario_index, self._record_provenance(result)
            estimate, arms = estimate_memory(source), range(len(scenario.arm_names))
            memory = None if self.memory is None else self.memory - (0 if lean else estimate.results)
            if memory is not None and estimate.replicate > memory:
                check_memory(estimate, results=not lean)
            task_plan = plan_tasks(
                scenario, estimate, count * len(selected), self.executor.worker_count, memory, split_arms=not lean
            )
            missing = ((each, [arm for arm in arms if arm not in completed.get(each, ())]) for each in selected)
            for runs in task_plan.batch_runs(missing):
                while self._running_count >= (task_plan.max_concurrent_tasks or self.executor.queue_capacity):
                    yield from self._collect_results()
                self.executor.submit_task(replace(base_task, runs=runs, threads=task_plan.threads))
                self._running_count += 1
        while self._running_count:
            yield from self._collect_results()

    def _read_saved_results(
        self, base_task: Task, selected: range, completed: dict[int, set[int]]
    ) -> Iterator[TaskResult]:
        for record in self.checkpoint.read_records(base_task.key) if self.checkpoint is not None else ():
            for result in map(TaskResult._make, record):
                replicate, arms = result.replicate, result.arms
                needs_provenance = replicate == base_task.provenance_replicate and 0 in arms
                if needs_provenance and not (result.provenance or self._run_provenance):
                    continue  # it was run for a later duplicate of the first scenario
                if replicate in selected and completed.setdefault(replicate, set()).isdisjoint(arms):
                    completed[replicate].update(arms)
                    self.progress(base_task.compute_progress([(replicate, arms)]))
                    yield result

    def _collect_results(self) -> Iterator[tuple[int, TaskResult]]:
        task, results = self.executor.collect_results()
        self._running_count -= 1
        if self.checkpoint is not None:
            self.checkpoint.add_record(task.key, results)
        return ((task.scenario_index, self._record_provenance(result)) for result in results)

    def _record_provenance(self, result: TaskResult) -> TaskResult:
        self._run_provenance = self._run_provenance or result.provenance or {}
        return result
