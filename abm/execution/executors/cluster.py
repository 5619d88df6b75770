"""Running tasks on a Dask cluster."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from abm.errors import InputError, build_missing_extra_error, join_items
from abm.execution.executors.threads import TASKS_PER_WORKER, wait_for_item
from abm.execution.tasks import ProgressCallback, Task, TaskResult
from abm.scenario.validation.extensions import list_extensions

try:
    import distributed
    from dask import task_spec
except ImportError:
    raise build_missing_extra_error("Dask", "cluster") from None

from abm.execution.executors.serialization import execute_serialized_task, serialize_extensions, serialize_task

CONNECT_TIMEOUT_SECONDS = 10
# Dask fails a task after the deaths of four workers that held it, even if it only waited there or they were preempted.
MAX_ATTEMPTS = 2


class ClusterExecutor:
    def __init__(self, client: Any, progress: ProgressCallback, versions: dict[str, str]) -> None:
        """`client` is a `distributed.Client`, which stays open, or a scheduler's address.

        A worker that has one of the packages in `versions` must have that version of it.
        """
        self._versions = versions
        self._owns_client = isinstance(client, str)
        if not self._owns_client and not isinstance(client, distributed.Client):
            raise InputError(f"client = {client!r}: must be a dask.distributed.Client or a scheduler's address.")
        self._client, self._progress = _connect_client(client) if self._owns_client else client, progress
        self._pending: dict[Any, tuple[Task, int]] = {}
        self._finished_futures: SimpleQueue[Any] = SimpleQueue()
        self._shared: dict[Any, tuple[Any, Any]] = {}
        self._thread_count, self._last_count_time = 0, -1.0

    @property
    def worker_count(self) -> int:
        if time.monotonic() > self._last_count_time + 1:  # workers can join or leave
            with self._wrap_connection_errors():
                threads = sum(self._client.nthreads().values())
            if not threads and self._last_count_time < 0:
                warnings.warn("The cluster has no workers yet. The study waits for them.", stacklevel=1)
            self._thread_count, self._last_count_time = threads, time.monotonic()
        return max(self._thread_count, 1)

    @property
    def queue_capacity(self) -> int:
        # An adaptive cluster scales up only if it has queued tasks.
        return max(TASKS_PER_WORKER * self.worker_count, 64)

    def submit_task(self, task: Task, attempt: int = 1) -> None:
        (payload, large_arrays), extensions = serialize_task(task), tuple(list_extensions(task.source.scenario))
        with self._wrap_connection_errors():
            arrays = [self._share_value(id(array), array, pickle.dumps, pickle.loads) for array in large_arrays]
            code = self._share_value(extensions, extensions, serialize_extensions, bytes) if extensions else None
            key = f"perform-{uuid4()}"
            # The scheduler queues a data producer until a thread is free. Otherwise it assigns every task that has
            # five dependencies to a worker at once, and marks them all as suspicious if that worker dies.
            node = task_spec.Task(
                key, execute_serialized_task, self._versions, payload, code, *arrays, _data_producer=True
            )
            future = self._client.get({key: node}, key, sync=False, priority=attempt - 1)
        self._pending[future] = task, attempt
        future.add_done_callback(self._finished_futures.put)

    def collect_results(self) -> tuple[Task, list[TaskResult]]:
        while True:
            future = wait_for_item(self._finished_futures)
            task, attempt = self._pending.pop(future)
            try:
                with self._wrap_connection_errors():
                    results = future.result()
            except distributed.KilledWorker as error:
                if attempt == MAX_ATTEMPTS:
                    raise OSError(_describe_deaths(task, MAX_ATTEMPTS * (error.allowed_failures + 1))) from None
                # The failed task may be a shared input, which must then be sent again.
                self._shared = {key: each for key, each in self._shared.items() if each[1].key != error.task}
                self.submit_task(task, attempt + 1)
                continue
            finally:
                future.release()
            self._progress(task.compute_progress(task.runs))
            return task, results

    def close(self) -> None:
        for future in [*self._pending, *(future for _, future in self._shared.values())]:
            future.release()
        if self._owns_client:
            log = logging.getLogger("distributed.client")
            was_disabled, log.disabled = log.disabled, True  # it logs a traceback if the scheduler is gone
            with suppress(OSError):
                self._client.close(timeout=1)
            log.disabled = was_disabled

    def _share_value(
        self, key: Any, value: Any, serialize: Callable[[Any], bytes], deserialize: Callable[[bytes], Any]
    ) -> Any:
        """The future of `value`, which is sent once. Unlike scattered data, a task survives worker deaths."""
        if key not in self._shared:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._shared[key] = value, self._client.submit(deserialize, serialize(value), pure=False)
        return self._shared[key][1]

    @contextmanager
    def _wrap_connection_errors(self) -> Iterator[None]:
        try:
            yield
        except distributed.CancelledError, distributed.client.ClosedClientError, distributed.comm.CommClosedError:
            raise OSError("The scheduler was lost, or it cancelled the work.") from None


def _describe_deaths(task: Task, death_count: int) -> str:
    replicates = join_items(dict.fromkeys(replicate for replicate, _ in task.runs), 5)
    return (
        f"{death_count} workers died in turn while assigned replicate {replicates} or its inputs. It may need more "
        "memory or time than a worker has. The workers' logs give the cause."
    )


def _connect_client(address: str) -> Any:
    try:
        distributed.comm.get_address_host_port(address)  # a Client with a malformed address raises in __del__
        return distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}: {str(error).rstrip('.')}. "
            "Give the address that `dask scheduler` prints, as in tcp://HOST:8786."
        ) from None
