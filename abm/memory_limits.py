"""How much memory this process may allocate."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from abm.errors import InputError

PROCESS_CGROUP_FILE, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def get_available_memory() -> int:
    """The bytes that can be allocated without swapping."""
    return min([int(psutil.virtual_memory().available), *_list_remaining_quotas()])


def require_memory(needed: int, job: str, advice: str) -> None:
    """Raise if `needed` bytes exceed the capacity of an idle machine."""
    capacity = max(min([int(psutil.virtual_memory().total), *_list_remaining_quotas()]), 0)
    if needed > capacity:
        raise InputError(
            f"{job} needs about {format_bytes(needed)} of memory, and there is room for {format_bytes(capacity)}. "
            + advice
        )


def format_bytes(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 1):.0f} MB"


def _list_remaining_quotas() -> Iterator[int]:
    """The bytes left under `ulimit`, and under the control groups by which containers and Slurm limit a job."""
    if sys.platform != "linux":
        return
    process = psutil.Process()
    used = process.memory_info()
    for limit, used_bytes in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        if (quota := process.rlimit(limit)[0]) != psutil.RLIM_INFINITY:
            yield quota - used_bytes
    for file in _list_cgroup_files():
        with suppress(OSError, ValueError):  # no such limit, or "max"
            yield int(file.read_text()) - used.rss


def _list_cgroup_files() -> Iterator[Path]:
    for line in PROCESS_CGROUP_FILE.read_text().splitlines() if PROCESS_CGROUP_FILE.exists() else ():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            if not controllers:  # version 2
                yield CGROUP_ROOT / each / "memory.max"
            elif "memory" in controllers.split(","):
                yield CGROUP_ROOT / controllers / each / "memory.limit_in_bytes"
