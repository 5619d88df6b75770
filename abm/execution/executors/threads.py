"""Running tasks on threads. The engine releases the GIL, and threads need no `__main__` guard."""

import os
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from numbers import Integral
from queue import Empty, SimpleQueue
from threading import Thread

from abm.errors import InputError
from abm.execution.tasks import ProgressCallback, Task, TaskResult

MAX_JOBS = 1024
TASKS_PER_WORKER = 3
SHUTDOWN_TIMEOUT_SECONDS = 1.0


def resolve_job_count(jobs: int | None) -> int:
    """The number of threads to use. None means one for each core that this process may use."""
    if jobs is None:
        return os.process_cpu_count() or 1
    if not isinstance(jobs, Integral) or not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs = {jobs!r}: must be a whole number from 1 to {MAX_JOBS}. Leave it out for all cores.")
    return int(jobs)


def wait_for_item[T](queue: SimpleQueue[T]) -> T:
    while True:
        with suppress(Empty):  # on Windows, Ctrl-C does not interrupt a wait without a timeout
            return queue.get(timeout=0.2)


class ThreadExecutor:
    """One job uses the caller's thread alone.

    Python waits at exit for the threads of a `ThreadPoolExecutor`, so with one, Ctrl-C would block during the
    generation of a large network.
    """

    def __init__(self, jobs: int, progress: ProgressCallback) -> None:
        self.worker_count, self._progress = jobs, progress
        self.queue_capacity = TASKS_PER_WORKER * jobs if jobs > 1 else 1
        self._task_queue: SimpleQueue[Task | None] = SimpleQueue()
        self._result_queue: SimpleQueue[tuple[Task, list[TaskResult]] | BaseException] = SimpleQueue()
        self._threads: list[Thread] = []
        self._pending_count, self._stopped = 0, False

    def submit_task(self, task: Task) -> None:
        self._task_queue.put(task)
        self._pending_count += 1
        if self.worker_count > 1 and len(self._threads) < min(self.worker_count, self._pending_count):
            thread = Thread(target=self._run_worker, daemon=True)
            thread.start()
            self._threads.append(thread)

    def collect_results(self) -> tuple[Task, list[TaskResult]]:
        self._pending_count -= 1
        if self.worker_count == 1:
            task = self._task_queue.get()
            assert task is not None
            return task, task.execute(self._report_progress)
        if isinstance(result := wait_for_item(self._result_queue), BaseException):
            raise result
        return result

    def close(self) -> None:
        self._stopped, deadline = True, time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
        for _ in self._threads:
            self._task_queue.put(None)
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _report_progress(self, fraction: float) -> None:
        if self._stopped:
            raise CancelledError
        self._progress(fraction)

    def _run_worker(self) -> None:
        while (task := self._task_queue.get()) and not self._stopped:
            try:
                self._result_queue.put((task, task.execute(self._report_progress)))
            except BaseException as error:
                self._result_queue.put(error)
