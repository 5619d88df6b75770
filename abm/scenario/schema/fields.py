"""The base class, errors and annotations that all tables of settings share."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Tag, model_validator

from abm.errors import suggest_names
from abm.model.settings import Range

MAX_STEPS = 1_000_000
MAX_REPLICATES = 1_000_000
MAX_AGENTS = 50_000_000
MAX_TIES = 500_000_000
TYPE_DESCRIPTIONS = {bool: "true or false", str: "text", Path: "path", int: "integer", float: "number"}


class SettingError(ValueError):
    """An error at `key`, a dotted path below the table that is being validated."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key + problem)


class UnknownKeyError(SettingError):
    def __init__(self, key: str, known: list[str]) -> None:
        super().__init__(key, f" is not a setting here. {suggest_names(key, known)}")
        self.key = key


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            for key in table:
                if key not in cls.model_fields:
                    raise UnknownKeyError(str(key), list(cls.model_fields))
            for key, field in cls.model_fields.items():
                if key not in table and field.is_required():
                    values = describe_allowed(field.rebuild_annotation()).replace("`", "")
                    raise SettingError(key, f" is missing. {field.description} Allowed: {values}.")
        return table


def describe_allowed(annotation: Any) -> str:
    """The values that a setting takes, in words."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return " ".join([describe_allowed(arguments[0]), *(str(part) for part in arguments if isinstance(part, Range))])
    if origin is Literal:
        return ", ".join(f"`{json.dumps(value)}`" for value in arguments)
    if origin is tuple:
        return f"{'one or a list' if ... in arguments else 'a list of two'}: {describe_allowed(arguments[0])}"
    if origin is dict:
        return f"a table: {describe_allowed(arguments[1]) or 'any value'}"
    if origin:
        return " or ".join(dict.fromkeys(filter(None, map(describe_allowed, arguments))))
    return TYPE_DESCRIPTIONS.get(annotation, "")


def to_list(value: Any) -> Any:
    """Accept `at = 35` for `at = [35]`."""
    is_collection = hasattr(value, "__iter__") and not isinstance(value, str | Mapping | BaseModel)
    return list(value) if is_collection else [value]


def build_union(key: str, named: Mapping[str, type], infer_kind: Callable[[Any], str | None], **unnamed: type) -> Any:
    """A union whose member is chosen by the value of `key`, or else by `infer_kind`. Members are tagged `<kind>`."""

    def get_tag(value: Any) -> str:
        kind = value.get(key) if isinstance(value, Mapping) else getattr(value, key, None)
        return f"<{kind or infer_kind(value)}>"

    members = Union[*(Annotated[model, Tag(f"<{kind}>")] for kind, model in {**unnamed, **named}.items())]  # type: ignore[valid-type]
    message = f"{key} must be one of: {', '.join(named)}"
    return Annotated[members, Discriminator(get_tag, custom_error_type="unknown_kind", custom_error_message=message)]


# A `type` statement would hide the annotation from `describe_allowed`.
Item = TypeVar("Item")
OneOrMore = Annotated[tuple[Item, ...], BeforeValidator(to_list)]
