"""Applying an override to a scenario's tables, before validation."""

from copy import deepcopy
from typing import Any

from abm.errors import InputError, join_items, suggest_names
from abm.model import TRAITS
from abm.scenario.keys import WILDCARD, join_key, split_key
from abm.scenario.schema.fields import to_list
from abm.scenario.schema.traits import Traits

# The lists of a scenario, by first key and depth. A scenario may give a single item instead of one.
LIST_LEVELS = {("campaigns", 0), ("processes", 0), ("arms", 1), ("arms", 3), ("optimization", 1), ("optimization", 3)}


def apply_override(table: dict[str, Any], key: str, value: Any) -> None:
    """Set a value in a scenario's tables, in place. A `*` in `key` matches every name or index at its level."""

    def set_nested(node: Any, parts: list[str], depth: int, value: Any) -> None:
        part = parts[depth]
        if part == WILDCARD and isinstance(node, dict | list) and WILDCARD not in node:
            # In a group, it matches the scenario's claims, and not only those that the group already overrides.
            is_group_claim = (parts[0], parts[2:depth]) == ("groups", ["claims"])
            names = (
                _list_claims(table) if is_group_claim else list(node if isinstance(node, dict) else range(len(node)))
            )
            if not names:
                raise InputError(f"{key}: there is nothing in {join_key(parts[:depth])} for {WILDCARD} to match.")
            for name in names:
                set_nested(node, [*parts[:depth], str(name), *parts[depth + 1 :]], depth, deepcopy(value))
            return
        index = _resolve_index(node, part, key)
        if depth == len(parts) - 1:
            node[index] = value
            return
        if isinstance(node, dict) and part not in node:
            node[part] = _build_default_node(table, parts, depth, key)
        if (parts[0], depth) in LIST_LEVELS:
            node[index] = to_list(node[index])
        set_nested(node[index], parts, depth + 1, value)

    set_nested(table, split_key(key), 0, value)


def _list_claims(table: dict[str, Any]) -> list[Any]:
    return list(claims) if isinstance(claims := table.get("claims"), dict) else []


def _resolve_index(node: Any, part: str, key: str) -> str | int:
    if isinstance(node, dict):
        return part
    if not isinstance(node, list):
        raise InputError(f"{key}: cannot set {part!r} inside the single value {node!r}.")
    if not part.isdecimal() or int(part) >= len(node):
        raise InputError(f"{key}: {part!r} is not a valid index. {suggest_names('', map(str, range(len(node))))}")
    return int(part)


def _build_default_node(table: dict[str, Any], parts: list[str], depth: int, key: str) -> Any:
    """The value of `parts[depth]` in a scenario that omits it."""
    name = parts[depth]
    is_in_group_claim = (parts[0], parts[2:3], depth) == ("groups", ["claims"], 4)
    if ((parts[0], depth) in (("agents", 1), ("groups", 2), ("claims", 2)) or is_in_group_claim) and name in TRAITS:
        group = table["groups"][parts[1]] if is_in_group_claim and isinstance(table["groups"], dict) else None
        claim = table["claims"].get(parts[3]) if is_in_group_claim and _list_claims(table) else None
        inherited = (each.get(name) for each in (group, claim, table.get("agents")) if isinstance(each, dict))
        return deepcopy(next((each for each in inherited if each is not None), Traits().model_dump()[name]))
    if (name, depth) == ("world", 0) and _list_claims(table):
        example, names = join_key(["claims", WILDCARD, *parts[1:]]), join_items(_list_claims(table))
        raise InputError(
            f"{key}: the scenario has [claims], and no [world]. Use {example}, or replace * by one of {names}."
        )
    if (parts[0], depth) == ("claims", 1):
        advice = (
            suggest_names(name, table["claims"]) if table["claims"] else "The scenario has [world], and no [claims]."
        )
        raise InputError(f"{key}: there is no claim {name!r}. {advice}")
    if (parts[0], depth) == ("arms", 1):
        raise InputError(f"{key}: there is no arm {name!r}. {suggest_names(name, table['arms'])}")
    if (parts[0], depth) == ("groups", 1) and table["groups"]:
        raise InputError(f"{key}: there is no group {name!r}. {suggest_names(name, table['groups'])}")
    return [] if (parts[0], depth) in LIST_LEVELS else {}
