"""A scenario as TOML, with every default filled in."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from abm.scenario.schema.input_files import InMemoryTable
from abm.scenario.schema.scenario import Scenario

SCENARIO_FILE = "scenario.toml"


def resolve_settings(scenario: Scenario) -> dict[str, Any]:
    """Every setting with the value that a run uses. Groups list only the traits that they override."""
    table = scenario.model_dump(exclude_none=True)
    if scenario.sweep or scenario.awaits_groups:
        return table  # what follows depends on the point, or on the data
    table["window"] = scenario.effect_window
    table["campaigns"] = [
        campaign.model_dump(exclude_none=True)
        | {"end": campaign.end or scenario.steps, "groups": scenario.get_target_groups(campaign)}
        for campaign in scenario.campaigns
    ]
    table["arms"] = {
        arm: [
            {key: value for key, value in intervention if key not in intervention.levers and value is not None}
            | {"groups": scenario.get_target_groups(intervention), "half_life": intervention.dose_half_life}
            | intervention.levers
            for intervention in interventions
        ]
        for arm, interventions in scenario.arms.items()
    }
    return table


def map_settings(value: Any, convert: Callable[[tuple[str, ...], Any], Any], keys: tuple[str, ...] = ()) -> Any:
    """Copy nested tables and lists, with each value replaced by `convert(keys, value)`, outermost first.

    `keys` are those of the enclosing tables, without list indices.
    """
    value = convert(keys, value)
    if isinstance(value, Mapping):
        return {key: map_settings(item, convert, (*keys, key)) for key, item in value.items()}
    return [map_settings(item, convert, keys) for item in value] if isinstance(value, list | tuple) else value


def to_toml(scenario: Scenario, directory: Path, resolved: bool = True) -> str:
    """The text of a scenario file in `directory`. One that is not `resolved` is for users to build on."""

    def make_relative(_keys: tuple[str, ...], value: Any) -> Any:
        if isinstance(value, Path):
            base = directory.resolve()
            # On Windows, no relative path leads to another drive.
            return Path(os.path.relpath(value, base) if value.drive == base.drive else value).as_posix()
        return value.name if isinstance(value, InMemoryTable) else value

    table = resolve_settings(scenario) if resolved else scenario.model_dump(exclude_none=True)
    table = map_settings(table, make_relative)
    # The order of the varied keys numbers the points, and tomli_w would move ranges and tables after plain lists.
    vary = table.get("sweep", {}).pop("vary", {})
    lines = [f"{_format_inline(key)} = {_format_inline(values)}\n" for key, values in vary.items()]
    return tomli_w.dumps(table) + ("".join(["\n[sweep.vary]\n", *lines]) if lines else "")


def _format_inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_format_inline(key)} = {_format_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_format_inline, value)) + "]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip()


def save_scenario(scenario: Scenario, staging: Path, directory: Path, columns: Mapping[str, Sequence[int]]) -> None:
    """Write into `staging` all that a rerun needs once its files have moved to `directory`.

    `columns` gives the indices of the used columns of data from Python, by the name of its file.
    """
    (staging / SCENARIO_FILE).write_text(to_toml(scenario, directory), encoding="utf-8")
    for file in scenario.input_files.values():
        if isinstance(file, InMemoryTable):
            (staging / file.name).write_bytes(file.select_columns(columns.get(file.name, ())).content)
