"""Dotted keys, which name settings in overrides and sweeps."""

import csv
from collections.abc import Iterable
from itertools import product
from typing import Any

from abm.errors import InputError

WILDCARD = "*"


def split_key(key: str) -> list[str]:
    """The parts of a key. As in TOML, a name that contains a dot goes in double quotes."""
    return next(csv.reader([key], delimiter="."), None) or [""]


def join_key(parts: list[str]) -> str:
    return ".".join(f'"{part}"' if "." in part else part for part in parts)


def expand_key(node: Any, parts: list[str]) -> list[list[str]]:
    """The keys that the wildcards in `parts` match, in a validated scenario's tables."""
    if WILDCARD not in parts or not isinstance(node, dict | list):
        return [parts]
    children = node if isinstance(node, dict) else {str(index): item for index, item in enumerate(node)}
    names = children if parts[0] == WILDCARD else parts[:1]
    return [[name, *rest] for name in names for rest in expand_key(children.get(name), parts[1:])]


def covers_key(pattern: list[str], parts: list[str]) -> bool:
    """Whether `pattern`, which may contain wildcards, names the key `parts` or a table that contains it."""
    pairs = zip(pattern, parts, strict=False)
    return len(pattern) <= len(parts) and all(expected in (part, WILDCARD) for expected, part in pairs)


def find_masked_keys(overridden: Iterable[str], varied: Iterable[str]) -> dict[str, str]:
    """Each key of `overridden` whose value a study would replace, with the key of `varied` that replaces it."""
    return {key: other for key, other in product(overridden, varied) if covers_key(split_key(other), split_key(key))}


def check_not_masked(overridden: Iterable[str], varied: Iterable[str]) -> None:
    for key, other in find_masked_keys(overridden, varied).items():
        raise InputError(
            f"Setting {key} would have no effect, because the study varies {other}. To hold it at one value in a "
            f"sweep, use abm sweep with --vary {key}=VALUE, or abm.sweep with vary={{{key!r}: [VALUE]}}."
        )
