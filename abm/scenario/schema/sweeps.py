"""A sweep, written in the scenario file."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from abm.errors import suggest_names
from abm.model.settings import Range
from abm.scenario.keys import check_not_masked, find_masked_keys, join_key, split_key
from abm.scenario.schema.fields import MAX_REPLICATES, OneOrMore, SettingError, Settings, to_list
from abm.scenario.schema.input_files import is_in_memory_data, resolve_path, to_builtin, validate_input_file
from abm.scenario.schema.user_data import FILE_KEYS

MAX_POINTS = 20_000
DEFAULT_MAX_REPLICATES = 1000
FIXED_KEYS = {
    "replicates": "Every point has the same replicates, so that they can be paired.",
    "sweep": "A sweep cannot vary itself.",
    "format": "It is no part of the model.",
}


class Sweep(Settings):
    """Settings to vary, which makes the scenario a whole study."""

    vary: dict[str, Any] = {}
    """For each dotted key, a list of values or a range such as `{low = 0, high = 1, count = 5}`."""
    together: tuple[Annotated[tuple[str, ...], Field(min_length=2)], ...] = ()
    """Lists of varied keys whose values advance in step, and are not crossed."""
    samples: Annotated[int | None, Range(2, MAX_POINTS)] = None
    """The number of points in a Latin hypercube. Default: a grid of every combination."""
    reference: Any = 0
    """The point that outcomes are compared with: its number, or a table of its varied values."""
    measures: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The measures that the tables hold. Default: all."""
    groups: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The groups that the tables hold, where `all` is the whole society. Default: that and every group."""
    claims: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """With `[claims]`: the claims that the tables hold. Default: all."""
    adjust: bool = False
    """Widen the intervals of effects and differences, so that all in a column hold together."""
    precision: Annotated[float | None, Range(0, 1e30, above=True)] = None
    """Add replicates until no interval reaches further than this either side of its estimate."""
    max_replicates: Annotated[int, Range(2, MAX_REPLICATES)] = DEFAULT_MAX_REPLICATES
    """Where `precision` stops adding replicates."""

    # They are an error only once the sweep runs: the app, Mesa and the other studies leave it out.
    _masked_overrides: tuple[str, ...] = PrivateAttr(())

    def record_overrides(self, keys: Iterable[str], previous: Sweep | None) -> None:
        """Remember the overridden `keys` that this sweep varies, and those of the sweep that it was loaded from."""
        inherited = previous._masked_overrides if previous else ()
        self._masked_overrides = tuple(find_masked_keys([*inherited, *keys], self.vary))

    def check_overrides(self) -> None:
        check_not_masked(self._masked_overrides, self.vary)

    @field_validator("vary", mode="before")
    @classmethod
    def _normalise_vary(cls, vary: Any) -> Any:
        return normalise_vary(vary)

    @field_validator("together", mode="before")
    @classmethod
    def _allow_one_list(cls, lists: Any) -> Any:
        return [lists] if isinstance(lists, list | tuple) and lists and isinstance(lists[0], str) else lists

    @model_validator(mode="after")
    def _check_keys_and_values(self) -> Self:
        for key, values in self.vary.items():
            if reason := FIXED_KEYS.get(split_key(key)[0]):
                raise SettingError(f"vary.{key}", f" cannot be varied. {reason}")
            if not values:
                raise SettingError(f"vary.{key}", " has no values.")
            if contains_type(values, type(None)):
                raise SettingError(f"vary.{key}", ": None is not a value that a scenario file can hold.")
        joined = [key for keys in self.together for key in keys]
        for key in joined if self.vary else ():
            if key not in self.vary:
                raise SettingError("together", f": {key!r} is not varied. {suggest_names(key, self.vary)}")
            if joined.count(key) > 1:
                raise SettingError("together", f": {key!r} is listed twice.")
        return self


class Span(Settings):
    """A range of numbers."""

    low: Annotated[float, Range(-1e30, 1e30)]
    """Its lower end."""
    high: Annotated[float, Range(-1e30, 1e30)]
    """Its upper end."""
    count: Annotated[int | None, Range(2, MAX_POINTS)] = None
    """The number of evenly spaced values, with both ends. A Latin hypercube needs none."""
    log: bool = False
    """Space the values by ratio."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low >= self.high:
            raise SettingError("high", f" = {self.high:g}: must be above low = {self.low:g}.")
        if self.log and self.low <= 0:
            raise SettingError("low", f" = {self.low:g}: must be above 0 where log is true.")
        return self


def normalise_vary(vary: Any) -> Any:
    """`flatten_vary`, with absolute paths. Anything but a table is left for validation to reject."""
    if not isinstance(vary, Mapping):
        return vary
    return _convert_inputs(flatten_vary(vary), lambda path: Path(os.path.realpath(path)))


def flatten_vary(vary: Mapping[str, Any], parents: Sequence[str] = ()) -> dict[str, Any]:
    """A list or a range for each dotted key. TOML reads a dotted key without quotes as nested tables."""
    flat = {}
    for key, values in vary.items():
        parts = [*parents, *split_key(str(key))]
        if not isinstance(values, Mapping):
            flat[join_key(parts)] = to_builtin(to_list(values))
        elif any(isinstance(to_builtin(values.get(end)), int | float) for end in ("low", "high")) or not values:
            flat[join_key(parts)] = to_builtin(values)
        else:
            flat |= flatten_vary(values, parts)
    return flat


def resolve_sweep_paths(sweep: Any, directory: Path) -> Any:
    """A file's `[sweep]`, with its paths resolved against that file's directory."""
    if not isinstance(sweep, dict) or not isinstance(sweep.get("vary"), dict):
        return sweep
    return sweep | {"vary": _convert_inputs(flatten_vary(sweep["vary"]), lambda path: resolve_path(directory, path))}


def is_labelled(value: Any) -> bool:
    return isinstance(value, Mapping) and set(value) == {"label", "value"}


def _convert_inputs(vary: dict[str, Any], to_path: Callable[[str], Path]) -> dict[str, Any]:
    def convert_value(name: str, value: Any) -> Any:
        if is_labelled(value):
            return value | {"value": convert_value(name, value["value"])}
        if is_in_memory_data(value):
            data = validate_input_file({"nodes": "nodes", "table": "survey"}.get(name, "network"), value)
            return {"path": data} if name == "network" else data
        if isinstance(value, dict):
            return {key: convert_value(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [convert_value(name, item) for item in value]
        is_path = isinstance(value, str | PurePath) and any(name == key for _, key in FILE_KEYS)
        return to_path(os.path.expanduser(value)) if is_path else value

    return {key: convert_value(split_key(key)[-1], values) for key, values in vary.items()}


def contains_type(value: Any, kind: type) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, kind) or any(contains_type(item, kind) for item in items)
