"""Serializes tasks for a cluster's workers, and executes them there. A worker needs abm, but no file of the user's."""

import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from threading import Condition
from typing import Any

import cloudpickle
import numpy as np

from abm.errors import InputError
from abm.execution.tasks import Task, TaskResult
from abm.extend import Extension, register_extension
from abm.results.package_versions import get_versions
from abm.scenario.schema.input_files import InMemoryTable

MIN_SHARED_ARRAY_BYTES = 16_000


def serialize_task(task: Task) -> tuple[bytes, list[Any]]:
    """A task without its large arrays, such as a network's, and those arrays, which many tasks share."""
    large_arrays: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> Any:
            if isinstance(value, InMemoryTable):
                return value.name  # the columns that the model uses are already in the network source
            if isinstance(value, np.ndarray) and value.nbytes >= MIN_SHARED_ARRAY_BYTES:
                large_arrays.append(value)
                return len(large_arrays) - 1
            return None

    file = BytesIO()
    Pickler(file).dump(replace(task, network_cache=None))
    return file.getvalue(), large_arrays


def serialize_extensions(extensions: Sequence[Extension]) -> bytes:
    """Workers cannot import the user's own modules, so the functions of an extension's module are pickled by value."""
    names = {each.function.__module__ for each in extensions} & set(sys.modules)
    with ExitStack() as stack:
        for name in names - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            return bytes(cloudpickle.dumps(extensions))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"An extension uses something that cannot be sent to a worker: {error}.") from None


def execute_serialized_task(
    expected_versions: dict[str, str], payload: bytes, code: bytes | None, *large_arrays: Any
) -> list[TaskResult]:
    for name, version in get_versions(expected_versions).items():
        if version != expected_versions[name]:
            raise InputError(
                f"A worker has {name} {version} and this machine has {expected_versions[name]}, so results could "
                "differ. Install the same on both."
            )

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, reference: Any) -> Any:
            return InMemoryTable(reference, b"") if isinstance(reference, str) else large_arrays[reference]

    task: Task = Unpickler(BytesIO(payload)).load()
    with _REGISTRY_LOCK.hold_registry(code):
        return task.execute(lambda _fraction: None)


@lru_cache(maxsize=16)
def _deserialize_extensions(code: bytes) -> Sequence[Extension]:
    try:
        extensions: Sequence[Extension] = pickle.loads(code)
    except ImportError as error:
        raise InputError(f"An extension needs the module {error.name!r}, which a worker does not have.") from None
    return extensions


class _RegistryLock:
    """Two studies on one worker may register different functions under one name, so they exclude each other."""

    def __init__(self) -> None:
        self._condition, self._code, self._holder_count = Condition(), b"", 0

    @contextmanager
    def hold_registry(self, code: bytes | None) -> Iterator[None]:
        if code is None:
            yield
            return
        with self._condition:
            self._condition.wait_for(lambda: not self._holder_count or self._code == code)
            for extension in _deserialize_extensions(code):
                register_extension(extension)
            self._code, self._holder_count = code, self._holder_count + 1
        try:
            yield
        finally:
            with self._condition:
                self._holder_count -= 1
                self._condition.notify_all()


_REGISTRY_LOCK = _RegistryLock()
