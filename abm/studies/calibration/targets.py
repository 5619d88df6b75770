"""The values that a calibration aims at."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError, join_items, suggest_names
from abm.io.tables import Cells, Table, detect_header, read_table
from abm.io.tables.cells import is_number, match_pattern
from abm.io.tables.delimited import read_delimited
from abm.measures import get_measures, get_standard_measures
from abm.measures.optional import get_measure_steps
from abm.scenario import CONTROL, WHOLE, Scenario

type TargetSource = str | os.PathLike[str] | pd.DataFrame
SERIES = ["arm", "against", "claim", "group", "measure"]
"""`against` is a column only if some target is a paired difference, and `claim` only with `[claims]`."""
READ = ("step", *SERIES, "value")
ERROR_NAMES = ("standard_error", "se", "stderr", "std_error")
REQUIRED_COLUMNS = ("step", "measure", "value", "standard_error")
OPTIONAL_COLUMNS = ("group", "claim", "arm", "against")
ALLOWED_COLUMNS = (*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS)
ANNOTATION_COLUMN = re.compile(r"(notes?|comments?|remarks?)([\W_\d].*)?|sources?|citations?")
MAX_TARGETS = 5000


def open_targets(source: TargetSource) -> tuple[Table, dict[str, str]]:
    """The table, and its SHA-256 by its name."""
    known = (*READ, *ERROR_NAMES)
    if isinstance(source, pd.DataFrame):
        # An index that holds data, as after set_index("group"), is a column like any other.
        has_data_index = any(source.index.names) or not pd.api.types.is_integer_dtype(source.index)
        path, content = Path("targets"), source.to_csv(index=has_data_index).encode()
        table = detect_header(read_delimited(content, path), known, header=True)
    else:
        path = Path(os.path.expanduser(source))
        table, content = read_table(path, known), path.read_bytes()
    return table, {path.name: hashlib.sha256(content).hexdigest()}


def validate_targets(table: Table, scenario: Scenario) -> pd.DataFrame:
    """The columns of `SERIES`, step, value and standard_error. The arm defaults to control, and the group to all."""
    if not 1 <= len(table) <= MAX_TARGETS:
        raise InputError(f"{table.source} has {len(table):,} targets. It must have from 1 to {MAX_TARGETS:,}.")
    columns = _resolve_columns(table, scenario)
    steps, values, errors = columns["step"], columns["value"], columns["standard_error"]
    step, value, error = steps.parse_numbers(), _parse_fractions(values), _parse_fractions(errors)
    in_run = (step >= 0) & (step <= scenario.steps) & (step == np.floor(step))
    steps.reject_rows(~in_run, f"It must be an integer from 0 to {scenario.steps}, the scenario's last step.")
    values.reject_rows(~np.isfinite(value), "It must be a number.")
    errors.reject_rows(~(np.isfinite(error) & (error >= 1e-9)), "It must be a number above 0.")
    only_claim = scenario.claim_names[0] if len(scenario.claim_names) == 1 else ""
    targets = pd.DataFrame(
        {
            "arm": _resolve_names(table, columns, "arm", scenario.arm_names, CONTROL),
            "against": _resolve_names(table, columns, "against", scenario.arm_names, ""),
            "claim": _resolve_names(
                table, columns, "claim", scenario.claim_names, None if scenario.claim_count > 1 else only_claim
            ),
            "group": _resolve_names(table, columns, "group", (WHOLE, *scenario.groups), WHOLE),
            "measure": _resolve_names(table, columns, "measure", tuple(get_measures(scenario))),
            "step": step.astype(np.int64),
            "value": value,
            "standard_error": error,
        }
    )
    # A survey's estimate of a share near an end may lie a little beyond it.
    standard, is_level = get_standard_measures(scenario), (targets["against"] == "").to_numpy()
    is_bounded = targets["measure"].isin(standard).to_numpy()
    beyond = np.abs(value - 0.5) > 0.5 + np.minimum(3 * error, 0.1)
    values.reject_rows(
        is_bounded & is_level & beyond,
        "This measure runs from 0 to 1, so 45% is 0.45. For an effect, name the reference arm in a column 'against'.",
    )
    values.reject_rows(
        is_bounded & ~is_level & (np.abs(value) > 1), "An effect on this measure is from -1 to 1, so 5 points is 0.05."
    )
    details, taken = get_measures(scenario), set(get_measure_steps(scenario))
    for row, (arm, against, _, group, measure, at) in enumerate(targets[[*SERIES, "step"]].itertuples(index=False)):
        if arm == against:
            raise table.build_error(row, f"arm and against are both {arm!r}. For a level, leave against empty.")
        if details[measure].whole_society_only and group != WHOLE:
            raise table.build_error(
                row, f"{measure} is a measure of the whole society, so its group must be {WHOLE!r}."
            )
        if measure not in standard and at not in taken:
            raise table.build_error(
                row, f"{measure} is not taken at step {at}. List that step in record.measure_steps."
            )
    return targets.drop(columns=[name for name in ("against", "claim") if (targets[name] == "").all()])


def describe_series(row: Mapping[Any, Any]) -> str:
    """A target's measure, claim, group and arms."""
    arms = f"{row['arm']} minus {row['against']}" if row.get("against") else row["arm"]
    return ", ".join(filter(None, [row["measure"], row.get("claim"), row["group"], arms]))


def _parse_fractions(cells: Cells) -> NDArray[np.float64]:
    """A spreadsheet saves 0.45 as 45%, if that is how it shows it."""
    numbers = replace(cells, text=pc.replace_substring_regex(cells.text, r"(\d)\pZ?%$", r"\1")).parse_numbers()
    return np.where(match_pattern(cells.text, "%$"), numbers / 100, numbers)


def _resolve_columns(table: Table, scenario: Scenario) -> dict[str, Cells]:
    """The columns by their names in ALLOWED_COLUMNS. Any other that could change a target's meaning is refused."""
    aliases = {_normalize_name(name): name for name in ALLOWED_COLUMNS} | {
        _normalize_name(name): "standard_error" for name in ERROR_NAMES
    }
    columns: dict[str, Cells] = {}
    extra_columns = []
    for index, header in enumerate(table.names):
        cells, name = table.get_column_at(index), aliases.get(_normalize_name(header))
        if name in columns:
            raise InputError(
                f"{table.source} has two columns for {name}: {columns[name].name!r} and {cells.name!r}. Remove one."
            )
        if name:
            columns[name] = cells
        elif header or index or not _is_row_index(cells.tolist()):
            extra_columns.append((header, cells))
    if missing := [name for name in REQUIRED_COLUMNS if name not in columns]:
        raise InputError(
            f"{table.source} has no column {missing[0]!r}. Its columns are {join_items(filter(None, table.names))}. "
            f"Required: {join_items(REQUIRED_COLUMNS)}. Optional: {join_items(OPTIONAL_COLUMNS)}."
        )
    for header, cells in extra_columns:
        texts = {_normalize_name(cell) for cell in cells.tolist() if cell and not is_number(cell)}
        for name, values in (("arm", scenario.arms), ("group", scenario.groups), ("claim", scenario.claims)):
            if name not in columns and not texts.isdisjoint(map(_normalize_name, values)):
                raise InputError(f"{table.source} has a column {cells.name!r} but none called {name!r}. Rename it.")
        if any(cells.tolist()) and not ANNOTATION_COLUMN.fullmatch(header):
            raise InputError(
                f"{table.source} has an unknown column {cells.name!r}. {suggest_names(header, ALLOWED_COLUMNS)} "
                "Each target is a measure's level at one step or, with an arm in 'against', the difference from it. "
                "To keep a column that is only an annotation, start its name with 'note_'."
            )
    if scenario.claim_count > 1 and "claim" not in columns:
        raise InputError(
            f"{table.source} has no column 'claim', which a scenario with several claims requires. "
            f"Its claims are {join_items(scenario.claim_names)}."
        )
    return columns


def _is_row_index(cells: list[str]) -> bool:
    """Whether these are the row numbers that R and pandas write as an unnamed first column."""
    return all(cell.isdecimal() for cell in cells)


def _resolve_names(
    table: Table, columns: dict[str, Cells], column: str, known: tuple[str, ...], default: str | None = None
) -> list[str]:
    """An empty cell gives `default`, and is an error if that is None."""
    cells = columns[column].tolist() if column in columns else [""] * len(table)
    names = []
    for row, cell in enumerate(cells):
        alike = [cell] if cell in known else [name for name in known if _normalize_name(name) == _normalize_name(cell)]
        if cell in ("", "NA") and cell not in known and default is not None:  # R writes NA for an empty cell
            alike = [default]
        if len(alike) != 1:
            noun = "arm" if column == "against" else column
            problem = f"there is no {noun} {cell!r}" if cell else f"the {noun} is empty"
            raise table.build_error(row, f"{problem}. {suggest_names(cell, known)}")
        names += alike
    return names


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())
