"""The effects and levels whose sensitivity is asked for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.execution.replicate import ReplicateOutput
from abm.measures import Values, get_measure, get_standard_measures
from abm.measures.optional import get_measure_steps
from abm.scenario import CONTROL, WHOLE, Scenario
from abm.stats import compute_window_mean
from abm.stats.levels import Steps, resolve_steps, select_names
from abm.studies.sensitivity.results import OUTPUT
from abm.studies.series import select_series


def list_outputs(
    scenario: Scenario, arms: list[str], claims: list[str], groups: list[str], measures: list[str], levels: bool
) -> pd.DataFrame:
    """`claims` is empty under `[world]`, where the table has no `claim` column."""
    rows = [
        ("level" if levels or arm == CONTROL else "effect", arm, claim, group, measure)
        for claim in claims or [""]
        for measure in measures
        for group in select_names("group", groups, [WHOLE, *scenario.groups])
        if group == WHOLE or not get_measure(measure).whole_society_only
        for arm in arms
    ]
    if not rows:
        raise InputError(f"{measures[0]} is a measure of the whole society, so its group must be {WHOLE!r}.")
    outputs = pd.DataFrame(rows, columns=[*OUTPUT[:2], "claim", *OUTPUT[2:]])
    return outputs if claims else outputs.drop(columns="claim")


def check_steps(scenarios: Iterable[Scenario], outputs: pd.DataFrame, steps: Steps) -> None:
    measures = outputs["measure"].unique()
    for scenario in scenarios:
        chosen = [name for name in measures if name not in get_standard_measures(scenario)]
        first, last = resolve_steps(scenario, steps)
        if chosen and not any(first <= step <= last for step in get_measure_steps(scenario)):
            raise InputError(f"{chosen[0]} is not taken from step {first} to {last}. Add one to record.measure_steps.")


def compute_outputs(
    scenario: Scenario, outcome: ReplicateOutput, outputs: list[dict[Any, str]], steps: Steps
) -> Values:
    means = compute_window_mean(outcome.values, resolve_steps(scenario, steps), axis=2)
    series = [each | {"against": CONTROL if each["quantity"] == "effect" else ""} for each in outputs]
    return np.array(list(select_series(scenario, means, series)))
