"""The disk cache. Numba's own notices an edit only to the file that defines the cached function."""

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from numba.core.caching import FunctionCache

ROOT = Path(__file__).parents[2]
# A regular expression, because parsing the sources would slow every start. The linter bans relative imports.
IMPORT = re.compile(r"^\s*(?:lazy )?(?:import (abm[\w.]*)|from (abm[\w.]*) import (\([^)]*\)|.*))", re.MULTILINE)


@cache
def _read_source(module: str) -> str | None:
    """Once in a process, so that a later edit cannot label old code with a new key."""
    path = ROOT.joinpath(*module.split("."))
    files = [file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()]
    if not files:
        return None
    # The module may have been imported before this edit, so its code must not be cached under the file's own key.
    is_edited = psutil.Process().create_time() < files[0].stat().st_mtime <= time.time()
    return files[0].read_text(encoding="utf-8") + (f"\n# {time.time_ns()}" if is_edited else "")


def _iter_imports(source: str) -> Iterator[str]:
    for module, package, names in IMPORT.findall(source):
        yield module or package
        yield from (f"{package}.{name}" for name in re.findall(r"\w+", names))


@cache
def find_sources(module: str) -> dict[str, str]:
    """The source of a module of `abm` and of all those that it imports, directly or not."""
    sources, pending = dict[str, str](), [module]
    while pending:
        name = pending.pop()
        if name not in sources and (source := _read_source(name)) is not None:
            sources[name] = source
            pending += _iter_imports(source)
    return sources


@cache
def hash_sources(module: str) -> str:
    """A digest of every function and constant that compiled code in `module` can use."""
    return hashlib.sha256("\0".join(find_sources(module).values()).encode()).hexdigest()


class _KeyedCache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Without Numba's hash of the closure, which differs between processes. The file's name covers that."""
        return signature, codegen.magic_tuple()

    def save_overload(self, signature: Any, result: Any) -> None:
        # Code that refers to a user's large array holds its address, which is valid in this process only.
        if not result.library.has_dynamic_globals:
            super().save_overload(signature, result)


def enable_cache(dispatcher: Any, function: Callable[..., Any], key: str) -> None:
    """Cache the builds of `function` under `key`, if any directory is writable."""
    # Numba names cache files and symbols after `__qualname__`.
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(key.encode()).hexdigest()[:20]}"
    try:
        dispatcher._cache = _KeyedCache(function)
    except RuntimeError:
        return
