"""Finds and hashes the helpers and global values of a user's function, which can change after its registration."""

import dis
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache, partial
from numbers import Number
from pathlib import Path, PurePath
from types import CodeType, FunctionType, LazyImportType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

type DottedName = tuple[str, ...]
PLUGIN_MODULE_NAME = "<plugin>"
"""The name of the module that a plugin runs as."""
COLLECTIONS = (tuple, list, dict, set, frozenset)
LIBRARY_DIRECTORIES = (
    str(Path(__file__).parent),
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)


def list_dotted_names(code: CodeType) -> tuple[DottedName, ...]:
    """Each variable that the code reads from outside, with the attributes that it takes, as in np.random.normal."""
    return _list_reads(code, frozenset())


@lru_cache(maxsize=1024)
def _list_reads(code: CodeType, local_names: frozenset[str]) -> tuple[DottedName, ...]:
    """The attribute chains that start at a global, a free variable or one of `local_names`."""
    names: list[DottedName] = []
    in_chain = False
    for each in dis.get_instructions(code):
        if each.opname == "LOAD_GLOBAL" or (each.opname == "LOAD_DEREF" and each.argval in code.co_freevars):
            names.append((each.argval,))
            in_chain = True
        elif "LOAD_FAST" in each.opname or each.opname == "LOAD_DEREF":
            operands = _list_operands(each)
            names += [(name,) for name in operands if name in local_names]
            in_chain = operands[-1] in local_names
        elif in_chain and each.opname == "LOAD_ATTR":
            names[-1] += (each.argval,)
        elif each.opname != "EXTENDED_ARG":
            in_chain = False
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _list_reads(each, local_names))
    return tuple(dict.fromkeys([*names, *inner]))


def _list_operands(instruction: dis.Instruction) -> tuple[str, ...]:
    """A superinstruction, such as STORE_FAST_LOAD_FAST, names two variables."""
    return instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)


class _LocalImport(NamedTuple):
    module: str
    level: int
    fromlist: tuple[str, ...] | None
    attributes: DottedName = ()


@lru_cache(maxsize=1024)
def _find_local_imports(code: CodeType) -> dict[str, _LocalImport]:
    """The import statements in a function's body, by the variable that each binds."""
    imports: dict[str, _LocalImport] = {}
    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    statement, attributes, awaiting_store = _LocalImport("", 0, None), list[str](), False
    for index, each in enumerate(instructions):
        if each.opname == "IMPORT_NAME":
            statement = _LocalImport(each.argval, instructions[index - 2].argval, instructions[index - 1].argval)
            awaiting_store = True
        elif each.opname == "IMPORT_FROM":
            attributes.append(each.argval)
            awaiting_store = True
        elif awaiting_store and each.opname.startswith("STORE_"):
            imports[_list_operands(each)[0]] = statement._replace(attributes=tuple(attributes))
            attributes, awaiting_store = [], False
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            imports = _find_local_imports(inner) | imports
    return imports


def find_references(function: FunctionType, contents: bool = True) -> list[Any]:
    """The function and its transitive references in the user's code. `contents` includes collections' items."""
    references: list[Any] = []
    stack: list[Any] = [function]
    seen = set()
    while stack:
        references.append(value := stack.pop())
        is_container = isinstance(value, (*COLLECTIONS, np.ndarray)) or _is_table(value)
        if id(value) not in seen and (contents or not is_container):
            seen.add(id(value))
            stack += _list_referents(value, function)
    return references


def fingerprint_function(function: FunctionType) -> str:
    """A SHA-256 that is the same in any process. Libraries' objects count by name, except arrays and tables."""
    digest = hashlib.sha256()
    for value in find_references(function):
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            digest.update(value.tobytes())
        digest.update(repr(_describe_value(value)).encode())
    return digest.hexdigest()


def find_installed_packages(function: FunctionType) -> set[str]:
    """The top-level names of the installed modules at which `fingerprint` stops, the standard library's included."""
    modules = (
        value if isinstance(value, ModuleType) else sys.modules.get(str(getattr(value, "__module__", None)))
        for value in find_references(function)
    )
    return {
        module.__name__.partition(".")[0]
        for module in modules
        if module and not is_user_file(vars(module).get("__file__"))
    }


def _describe_value(value: Any) -> Any:
    if value is None or isinstance(value, Number | str | bytes | np.generic | PurePath | range | Enum):
        return value
    if isinstance(value, np.ndarray):
        return value.dtype.descr, value.shape
    if isinstance(value, COLLECTIONS):
        return type(value).__name__, len(value), getattr(value, "_fields", ())
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_varnames, value.co_argcount, value.co_kwonlyargcount
    named = value if callable(value) or isinstance(value, ModuleType) else type(value)
    return getattr(named, "__name__", type(value).__name__)


def _list_referents(value: Any, root: FunctionType) -> list[Any]:
    if isinstance(value, FunctionType):
        own = value.__globals__ is root.__globals__ or is_user_file(value.__globals__.get("__file__"))
        if not own and "<locals>" not in value.__qualname__:  # a library's, and not a closure from a factory
            return [value.__module__, inspect.unwrap(value)]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *_list_variables(value, own)]
    if isinstance(value, CodeType):
        return list(value.co_consts)
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, dict):
        return [part for pair in value.copy().items() for part in pair]
    if isinstance(value, np.ndarray):
        return list(value.flat) if value.dtype.hasobject else []
    if _is_table(value):
        return [value.to_numpy(), *(axis.to_numpy() for axis in value.axes)]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, type):
        return [*value.__bases__, *_list_members(value)] if _is_user_class(value) else []
    if isinstance(value, classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, SimpleNamespace) or _is_user_class(type(value)):
        return [type(value), getattr(value, "__dict__", None)]
    return [inspect.unwrap(value)] if callable(value) else []


def _list_members(cls: type) -> list[Any]:
    """Of the dunder attributes, only methods count: the others describe the class."""
    return [
        member
        for name, member in vars(cls).items()
        if not name.startswith("__") or (isinstance(member, FunctionType) and not name.startswith("__annotate"))
    ]


def _is_table(value: Any) -> bool:
    """A pandas frame or series, detected without importing pandas."""
    return hasattr(type(value), "to_numpy") and hasattr(type(value), "axes")


def _list_variables(function: FunctionType, with_globals: bool) -> Iterator[Any]:
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            enclosed[name] = cell.cell_contents
    namespace = function.__globals__ if with_globals else {}
    imports = _find_local_imports(function.__code__) if with_globals else {}
    for name, *attributes in _list_reads(function.__code__, frozenset(imports)):
        value = None
        # An import that fails here fails again in the call, whose error names the line.
        with suppress(Exception):
            if statement := imports.get(name):
                value = __import__(statement.module, namespace, None, statement.fromlist, statement.level)
                attributes = [*statement.attributes, *attributes]
            else:
                value = enclosed[name] if name in enclosed else _resolve_global(namespace, name)
            while attributes and isinstance(value, ModuleType):
                value = getattr(value, attributes.pop(0), None)
        yield value


def _resolve_global(namespace: dict[str, Any], name: str) -> Any:
    """Rebind a lazy import as its first use would. Numba and cloudpickle, which read `namespace` next, need that."""
    if isinstance(value := namespace.get(name), LazyImportType):
        namespace[name] = value = value.resolve()
    return value


@lru_cache(maxsize=1024)
def is_user_file(file: str | None) -> bool:
    """A notebook has no file."""
    return file is None or not any(Path(file).is_relative_to(each) for each in LIBRARY_DIRECTORIES)


def _is_user_class(cls: type) -> bool:
    if cls.__module__ in ("__main__", PLUGIN_MODULE_NAME):
        return True
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return file is not None and is_user_file(file)
