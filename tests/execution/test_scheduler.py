import pandas as pd
import psutil
import pytest

import abm
from abm.execution.executors.threads import ThreadExecutor
from abm.execution.memory_estimate import estimate_memory
from abm.execution.scheduler import plan_tasks
from abm.networks import build_network_source

GB = 10**9


def load_and_estimate(name, overrides):
    scenario = abm.load_scenario(name, overrides)
    return scenario, estimate_memory(build_network_source(scenario))


@pytest.mark.parametrize(
    ("agents", "replicates", "workers", "memory", "expected"),
    [
        (2000, 30, 8, 8 * GB, (1, 1, None)),
        (2000, 2, 8, 8 * GB, (1, 4, None)),
        (1_000_000, 1, 2, 8 * GB, (2, 1, 1)),
        (200_000, 1, 16, 8 * GB, (4, 4, 4)),
        (10_000_000, 30, 8, 5 * GB, (4, 1, 2)),
        (10_000_000, 1, 8, None, (1, 8, None)),
    ],
)
def test_cores_are_allocated_within_the_available_memory(agents, replicates, workers, memory, expected):
    scenario, estimate = load_and_estimate("conspiracy", {"network.size": agents})
    plan = plan_tasks(scenario, estimate, replicates, workers, memory, split_arms=True)
    assert (plan.threads, plan.tasks_per_replicate, plan.max_concurrent_tasks) == expected


def test_with_little_memory_replicates_run_sequentially_to_the_same_results(monkeypatch):
    scenario, estimate = load_and_estimate("baseline", {"network.size": 100_000, "steps": 20, "replicates": 3})
    expected, calls, submit_task = abm.run(scenario, jobs=1), [], ThreadExecutor.submit_task

    def record_and_submit(executor, task):
        calls.append((executor._pending_count, task.threads))
        submit_task(executor, task)

    machine = psutil.virtual_memory()._replace(available=estimate.results + estimate.replicate)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(ThreadExecutor, "submit_task", record_and_submit)
    actual = abm.run(scenario, jobs=2)
    assert calls == [(0, 2)] * 3
    for table in ("timeseries", "agents"):
        pd.testing.assert_frame_equal(getattr(actual, table), getattr(expected, table), check_exact=True)


@pytest.mark.parametrize(("agents", "memory", "expected"), [(50, 10 * GB, 1), (50, None, None), (2000, 10 * GB, None)])
def test_tiny_replicates_run_sequentially_except_on_a_cluster(monkeypatch, agents, memory, expected):
    monkeypatch.undo()
    scenario, estimate = load_and_estimate("baseline", {"network.size": agents})
    assert plan_tasks(scenario, estimate, 1000, 4, memory, split_arms=True).max_concurrent_tasks == expected
