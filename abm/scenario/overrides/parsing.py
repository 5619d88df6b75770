"""The text form of overrides, as in `--set KEY=VALUE` and `--vary KEY=V1,V2`."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from abm.errors import InputError


def parse_override(text: str, option: str = "--set", example: str = "network.size=5000") -> tuple[str, Any]:
    """Split `KEY=VALUE`, and read the value as TOML or else as a string."""
    key, equals, value = _split_assignment(text)
    if not key or not equals:
        raise InputError(f"{option} {text}: must be KEY=VALUE, as in {option} {example}.")
    return key, parse_value(value)


def _split_assignment(text: str) -> tuple[str, str, str]:
    """Like `partition`, but a name in double quotes may contain an equals sign."""
    end = len(re.sub(r'"[^"]*"', lambda name: "_" * len(name[0]), text).partition("=")[0])
    return text[:end].strip(), text[end : end + 1], text[end + 1 :].strip()


def parse_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def format_setting(value: Any) -> str:
    """A value as it would be typed after `--set`, but with no quotes, and a file by its name alone."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key} = {format_setting(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(format_setting, value)) + "]"
    if isinstance(value, PurePath):
        return value.name
    return str(value).lower() if isinstance(value, bool) else str(value)


def parse_range(text: str) -> tuple[str, tuple[float, float]]:
    """Split `KEY=LOW:HIGH`."""
    key, values = parse_values(text)
    if not isinstance(values, dict) or "count" in values:
        raise InputError(f"{text}: must be KEY=LOW:HIGH, as in agents.myside=0:0.3.")
    return key, (values["low"], values["high"])


def parse_values(text: str) -> tuple[str, list[Any] | dict[str, Any]]:
    """Split `KEY=V1,V2,...`, `KEY=LOW:HIGH` or `KEY=LOW:HIGH:COUNT`."""
    key, _, values = _split_assignment(text)
    if not key or not values:
        raise InputError(f"{text}: must be KEY=V1,V2,... or KEY=LOW:HIGH:COUNT, as in agents.myside=0,0.1,0.2.")
    bounds = [_parse_number_or_value(bound.strip()) for bound in values.split(":")]
    if len(bounds) in (2, 3) and all(isinstance(bound, int | float) for bound in bounds):
        return key, dict(zip(("low", "high", "count"), bounds, strict=False))
    items, depth = [""], 0
    for token in re.findall(r""""[^"]*"|'[^']*'|.""", values):
        depth += (token in "[{") - (token in "]}")
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    parsed = [_parse_number_or_value(item.strip()) for item in items if item.strip()]
    # As in a file, one pair of brackets may hold all the values.
    return key, parsed[0] if len(items) == 1 and isinstance(parsed[0], list) else parsed


def _parse_number_or_value(text: str) -> Any:
    """TOML has no `.5` or `5.`, which people type."""
    return float(text) if re.fullmatch(r"[-+]?(\.\d+|\d+\.)", text) else parse_value(text)
