"""From a name, a file, a dictionary or a `Scenario` to a validated `Scenario`."""

import os
import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from abm.errors import InputError, ScenarioWarning, suggest_names
from abm.io.files import decode_text, read_data
from abm.scenario.overrides import kind_changes
from abm.scenario.overrides.applying import apply_override
from abm.scenario.schema.fields import SettingError
from abm.scenario.schema.input_files import is_in_memory_data, resolve_path, to_builtin
from abm.scenario.schema.networks import BlocksNetwork
from abm.scenario.schema.scenario import Scenario
from abm.scenario.schema.sweeps import resolve_sweep_paths
from abm.scenario.schema.traits import Group
from abm.scenario.schema.user_data import FILE_KEYS
from abm.scenario.validation.extensions import check_extensions
from abm.scenario.validation.ineffective_settings import list_ineffective_warnings
from abm.scenario.validation.messages import format_syntax_error, format_validation_error

type ScenarioSource = Scenario | Mapping[str, Any] | str | os.PathLike[str]
MAX_FILE_BYTES = 10_000_000


def load_scenario(source: ScenarioSource, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Load and validate a shipped scenario's name, a TOML file, a dictionary or a `Scenario`.

    `overrides` maps dotted keys to values, as in `{"network.size": 5000, "arms.nudge.0.coverage": 0.5}`.
    Bad input raises `InputError`, and a setting that cannot have any effect gives a `ScenarioWarning`.
    """
    scenario, messages = build_scenario(source, overrides or {})
    check_runnable(scenario)
    # Once its groups are read from the data, a scenario is loaded again.
    for message in [*(() if scenario.awaits_groups else list_ineffective_warnings(scenario)), *messages]:
        # One fixed location lets Python show each warning once, however often a scenario is passed on.
        warnings.warn(message, ScenarioWarning, stacklevel=1)
    return scenario


def build_scenario(source: ScenarioSource, overrides: Mapping[str, Any]) -> tuple[Scenario, list[str]]:
    """The validated scenario, and a warning for each further setting that `overrides` changed as a side effect."""
    if isinstance(source, Scenario | Mapping):
        label, table = "scenario", to_builtin(source)
    else:
        label, table = str(source), read_scenario_file(_find_scenario_file(source))
    placement = kind_changes.describe_placement(table.get("network", {}))
    kind_changes.drop_superseded_settings(table, overrides)
    kind_changes.drop_superseded_reach(table, overrides)
    messages = kind_changes.drop_inherited_levers(table, overrides)
    for key, value in overrides.items():
        apply_override(table, key, to_builtin(value))
    if table.get("feed") is False:  # TOML has no null, with which an override could remove the table
        del table["feed"]
    if is_in_memory_data(table.get("network")):
        table["network"] = {"graph": table["network"]}
    scenario = validate_scenario(table, label)
    if scenario.sweep:
        scenario.sweep.record_overrides(overrides, source.sweep if isinstance(source, Scenario) else None)
    if len(scenario.groups) > 1 or scenario.awaits_groups:
        messages += kind_changes.list_placement_warnings(placement, table.get("network"), overrides)
    return scenario, messages


def check_runnable(scenario: Scenario) -> None:
    """The checks that stored results are exempt from, so that they always open."""
    check_extensions(scenario)
    # A sweep's points are checked one by one, and may all differ from its base.
    if isinstance(scenario.network, BlocksNetwork) and not (scenario.sweep and scenario.sweep.vary):
        try:
            scenario.network.check_mean_degree()
        except SettingError as error:
            raise InputError(f"network.{error}") from None


def validate_scenario(table: Mapping[str, Any], label: str) -> Scenario:
    try:
        return Scenario.model_validate(table)
    except ValidationError as error:
        raise InputError(format_validation_error(error, label)) from None


def validate_groups(scenario: Scenario, groups: Mapping[str, Group]) -> Scenario:
    """The scenario with these groups instead of its own."""
    return validate_scenario(to_builtin(scenario) | {"groups": groups}, "scenario")


def read_scenario_file(path: Path) -> dict[str, Any]:
    """A scenario file's tables, with its name filled in and its paths resolved against the file's directory."""
    try:
        table = tomllib.loads(decode_text(read_data(path, MAX_FILE_BYTES), path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {format_syntax_error(error)}") from None
    if not table:
        raise InputError(f"{path} holds no settings.")
    for name, key in (*FILE_KEYS, ("uncertainty", "source")):
        if isinstance(settings := table.get(name), dict) and isinstance(settings.get(key), str):
            settings[key] = resolve_path(path.parent, settings[key])
    for name in table.keys() & {"sweep", "uncertainty"}:
        table[name] = resolve_sweep_paths(table[name], path.parent)
    return {"name": path.stem, **table}


def _find_scenario_file(source: str | os.PathLike[str]) -> Path:
    if os.path.exists(source) and not os.path.isdir(source):
        return Path(source)
    if str(source) in (shipped := list_shipped_scenarios()):
        return shipped[str(source)]
    raise InputError(f"{source} is neither a scenario file nor a shipped name. {suggest_names(source, shipped)}")


def list_shipped_scenarios() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel has them inside the package, and a checkout beside it.
    directory = package / "scenarios" if (package / "scenarios").is_dir() else package.parent / "scenarios"
    return {path.stem: path for path in sorted(directory.glob("*.toml"))}
