"""What a report omits: the user's paths, and the `ids` that name people in the user's own network."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from abm.results.base import StudyResults
from abm.scenario import FileNetwork, Scenario
from abm.scenario.keys import split_key
from abm.scenario.saving import map_settings, resolve_settings
from abm.scenario.schema.input_files import InMemoryTable
from abm.scenario.schema.sweeps import contains_type, is_labelled

REDACTED_IDS = "(left out of the report)"


def redact_ids(scenario: Scenario, settings: Any) -> Any:
    """Copy `settings` without their ids. They are the table of `scenario`, or values by dotted key."""

    def redact_value(keys: tuple[str, ...], value: Any) -> Any:
        keys = keys[2:] if keys[:1] == ("sweep",) else keys
        parts = [*split_key(keys[0]), *keys[1:]] if keys else []
        return [REDACTED_IDS] if parts[:1] == ["arms"] and "ids" in parts[2:] and value != REDACTED_IDS else value

    varies_files = scenario.sweep and any(contains_type(scenario.sweep.vary, kind) for kind in (Path, InMemoryTable))
    has_own_network = isinstance(scenario.network, FileNetwork) or varies_files
    return map_settings(settings, redact_value) if has_own_network else settings


def redact_point_labels(study: StudyResults) -> StudyResults:
    """Copy `study`, with "value 1", "value 2" and so on for the generated labels of each varied key that has ids."""
    tables = study.get_tables()
    for key, values in study.get_varied_settings().items():
        if REDACTED_IDS in str(redact_ids(study.scenario, {key: values})):
            names = {label: f"value {number}" for number, label in enumerate(tables["points"][key].unique(), 1)}
            names |= {str(value["label"]): str(value["label"]) for value in values if is_labelled(value)}
            tables |= {
                name: table.assign(**{key: table[key].map(names)}) for name, table in tables.items() if key in table
            }
    return replace(study, **tables)  # type: ignore[arg-type]


def format_scenario_file(scenario: Scenario) -> tuple[str, list[str]]:
    """Its text, and the input files that must lie beside it. Their original directories are omitted."""
    names: dict[Path | InMemoryTable, str] = {}

    def name_file(_keys: tuple[str, ...], value: Any) -> Any:
        if not isinstance(value, Path | InMemoryTable):
            return value
        is_duplicate = value.name in names.values()
        return names.setdefault(value, f"input-{len(names) + 1}/{value.name}" if is_duplicate else value.name)

    table = map_settings(redact_ids(scenario, resolve_settings(scenario)), name_file)
    return tomli_w.dumps(table), list(names.values())
