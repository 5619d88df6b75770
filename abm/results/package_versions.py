"""The installed packages on which a study's results depend."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path

from abm.extend import Extension
from abm.introspection import find_installed_packages

# None of these promises the same random streams or algorithms from one release to the next.
SIMULATION_PACKAGES = ("abm", "numpy", "scipy", "networkx")
SUPPORT_PACKAGES = ("numba", "llvmlite", "pandas", "pyarrow", "pydantic")
MODULE_NAMES = {"scikit-learn": "sklearn"}
IMPORT_STATEMENT = re.compile(rb"^[ \t]*(?:lazy )?(?:from (\w+)[\w.]* import|import ([\w., ]+))", re.MULTILINE)


def get_versions(names: Iterable[str]) -> dict[str, str]:
    """The version of each of the distributions in `names` that is installed."""
    modules = {name: MODULE_NAMES.get(name, name) for name in names}
    return {
        # SALib has no `__version__`.
        name: getattr(import_module(module), "__version__", None) or metadata.version(name)
        for name, module in modules.items()
        if find_spec(module)
    }


def fingerprint_packages(extensions: Iterable[Extension]) -> dict[str, str]:
    """By top-level name, each installed package that `extensions` use, directly or through another package.

    A package counts by the SHA-256 of its files, since users reinstall their own without raising the version.
    abm's own dependencies count by version.
    """
    pending = {name for each in extensions for name in find_installed_packages(each.function)}
    fingerprints: dict[str, str] = {}
    distributions: Mapping[str, list[str]] = {}
    visited = set(sys.stdlib_module_names) | {"__main__"}
    while pending := pending - visited:
        visited.add(name := pending.pop())
        if name in SIMULATION_PACKAGES + SUPPORT_PACKAGES:
            fingerprints |= get_versions([name])
        elif paths := sorted(_list_package_files(name)):
            digest = hashlib.sha256()
            for path in paths:
                with path.open("rb") as file:
                    digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
            fingerprints[name] = digest.hexdigest()
            distributions = distributions or metadata.packages_distributions()
            pending |= _find_dependencies(name, paths, distributions)
    return fingerprints


def _find_dependencies(name: str, paths: list[Path], distributions: Mapping[str, list[str]]) -> set[str]:
    """A release from an index declares its dependencies, and its optional imports would lead to every other package.

    A user's own package often declares none, so its imports count.
    """
    owners = [metadata.distribution(each) for each in distributions.get(name, ())]
    if not owners or any(each.read_text("direct_url.json") for each in owners):
        return {imported for path in paths if path.suffix == ".py" for imported in _list_imports(path)}
    required = {_normalize_name(line) for each in owners for line in each.requires or () if "extra ==" not in line}
    modules = filter(str.isidentifier, distributions)
    return {module for module in modules if required.intersection(map(_normalize_name, distributions[module]))}


def _normalize_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def _list_package_files(name: str) -> Iterator[Path]:
    spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else find_spec(name)
    if spec is None:
        return
    if spec.submodule_search_locations is None and spec.has_location:
        yield Path(str(spec.origin))
    for root in spec.submodule_search_locations or ():
        for directory, subdirectories, names in Path(root).walk():
            subdirectories[:] = set(subdirectories) - {"__pycache__", "tests"}
            yield from filter(Path.is_file, map(directory.joinpath, names))


def _list_imports(path: Path) -> Iterator[str]:
    """The top-level names that a source file imports. Parsing a large library with `ast` would take many seconds."""
    for source, targets in IMPORT_STATEMENT.findall(path.read_bytes()):
        yield from re.findall(r"(?:^|,) *(\w+)", (source or targets).decode())
