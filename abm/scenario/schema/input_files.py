"""Settings that name a file, or contain data from Python instead."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, GetPydanticSchema
from pydantic_core import core_schema

lazy from abm.io.tables import from_python


class InMemoryTable:
    """A graph or data frame, as the Parquet file that a results directory gets. Later edits to it change nothing."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content, self.sha256 = name, content, hashlib.sha256(content).hexdigest()

    def select_columns(self, indices: Sequence[int]) -> InMemoryTable:
        """A copy with only these columns."""
        # Without the unused columns, another one might otherwise be taken for the ids in an unnamed index.
        index_name = "id" if self.name == "nodes.parquet" else ""
        return InMemoryTable(self.name, from_python.select_columns(self.content, indices, index_name))

    def __repr__(self) -> str:
        return f"<{self.name.removesuffix('.parquet')} in memory, {self.sha256[:12]}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InMemoryTable) and (self.name, self.sha256) == (other.name, other.sha256)

    def __hash__(self) -> int:
        return hash(self.sha256)


InputFile = Path | InMemoryTable


def is_in_memory_data(value: Any) -> bool:
    """Whether it is a graph, an array or a data frame, which can be told without importing their libraries."""
    return hasattr(value, "is_directed") or len(getattr(value, "shape", ())) == 2


def validate_input_file(role: str, value: Any) -> InputFile:
    if isinstance(value, str | os.PathLike):
        return Path(os.path.realpath(os.path.expanduser(value)))
    if isinstance(value, InMemoryTable):
        return value
    if not is_in_memory_data(value):
        others = "a NetworkX graph, a SciPy sparse matrix or " if role == "network" else ""
        raise ValueError(f"must be a path in quotes or, from Python, {others}a data frame")
    return InMemoryTable(f"{role}.parquet", from_python.to_parquet(value, role))


def build_input_file_schema(role: str) -> GetPydanticSchema:
    serializer = core_schema.plain_serializer_function_ser_schema(str, when_used="json")
    schema = core_schema.no_info_plain_validator_function(partial(validate_input_file, role), serialization=serializer)
    return GetPydanticSchema(lambda _source, _handler: schema)


# The columns of a table without a header are numbered.
ColumnName = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]


def to_builtin(value: Any) -> Any:
    """A deep copy in Python's own types, with dictionaries instead of settings."""
    if is_in_memory_data(value):
        return value
    if isinstance(value, BaseModel):
        return {key: to_builtin(item) for key, item in vars(value).items() if item is not None}
    if isinstance(value, Mapping):
        return {key: to_builtin(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_builtin(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


# Between double quotes, TOML reads the \t and \n of "data\ties\new.csv" as a tab and a line break.
WINDOWS_PATH_TRANSLATION = str.maketrans({"\\": "/", "\b": "/b", "\f": "/f", "\n": "/n", "\r": "/r", "\t": "/t"})


def resolve_path(directory: Path, text: str) -> Path:
    """A path as Windows writes it works on any system, unless a file has just that name."""
    path = directory / os.path.expanduser(text)
    return path if os.path.exists(path) else directory / os.path.expanduser(text.translate(WINDOWS_PATH_TRANSLATION))
