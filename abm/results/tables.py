"""Builds the tables of a run from arrays."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.measures import Values, get_measures, get_standard_measures
from abm.scenario import WHOLE, Scenario

type Columns = dict[str, NDArray[Any]]
# With the columns that each has even when it is empty.
STACKED_TABLES = {
    "agents": ("id", "group", "credence", "report", "perceived_support"),
    "snapshots": ("step", "id", "group", "credence", "report", "perceived_support"),
    "reach": ("group", "reached", "agents", "measure", "control", "treated"),
    "agents_reached": ("agents",),
    "tie_changes": ("listener", "speaker", "weight"),
    "cascades": ("origin", "group", "created", "fabricated", "size", "depth", "lifetime", "cross_group_share"),
}


def build_timeseries_table(scenario: Scenario, values: Values) -> pd.DataFrame:
    """From values by [measure, arm, replicate, step, group], which the table shares and does not copy."""
    shape = *values.shape[1:-1], scenario.claim_count, 1 + len(scenario.groups)
    arm, replicate, step, claim, group = np.indices(shape, dtype=np.int32).reshape(len(shape), -1)
    columns = {
        "arm": pd.Categorical.from_codes(arm, pd.Index(scenario.arm_names)),
        "replicate": replicate,
        "step": step,
        **({"claim": pd.Categorical.from_codes(claim, pd.Index(scenario.claim_names))} if scenario.claim_names else {}),
        "group": pd.Categorical.from_codes(group, pd.Index([WHOLE, *scenario.groups])),
        **{name: each.ravel() for name, each in zip(get_measures(scenario), values, strict=True)},
    }
    return pd.DataFrame(columns, copy=False)


def get_measure_values(scenario: Scenario, timeseries: pd.DataFrame, measure: str) -> Values:
    """One claim's measure by [arm, replicate, step, group], with the whole society as the first group."""
    shape = len(scenario.arm_names), scenario.replicates, scenario.steps + 1, len(scenario.groups) + 1
    values = np.full(shape, np.nan)
    arm, group = timeseries["arm"].cat.codes, timeseries["group"].cat.codes
    values[arm, timeseries["replicate"], timeseries["step"], group] = timeseries[measure]
    return values


def build_stacked_table(scenario: Scenario, name: str, parts: list[Columns]) -> pd.DataFrame:
    """One of `STACKED_TABLES` from its parts, in which arms, claims, groups and measures are indices.

    The parts are emptied column by column, so that a large table is never held twice.
    """
    parts = sorted(
        (part for part in parts if len(part["arm"])), key=lambda part: (part["arm"][0], part["replicate"][0])
    )
    if not parts:
        return build_empty_table(name, bool(scenario.claim_names))
    columns: dict[str, Any] = {key: np.concatenate([part.pop(key) for part in parts]) for key in list(parts[0])}
    groups = [WHOLE, *scenario.groups] if name == "reach" else scenario.groups
    measures = list(get_standard_measures(scenario))
    labels = {"arm": scenario.arm_names, "claim": scenario.claim_names, "group": groups, "measure": measures}
    for column in labels.keys() & columns.keys():
        columns[column] = pd.Categorical.from_codes(columns[column], pd.Index(labels[column]))
    return pd.DataFrame(columns, copy=False)


def build_empty_table(name: str, has_claims: bool = False) -> pd.DataFrame:
    names = ["arm", "replicate", *STACKED_TABLES[name]]
    if has_claims and "group" in names:
        names.insert(names.index("group"), "claim")
    return pd.DataFrame({column: np.empty(0, object) for column in names})
