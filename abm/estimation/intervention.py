"""The screening levers, from treated and control responses to false and true items."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from abm.errors import InputError
from abm.estimation.fitting import Clusters, Fit, Interval, Model, Parameter, fit_model
from abm.estimation.responses import Source, Values, build_scale_parser, parse_flags, read_responses
from abm.estimation.results import OBSERVED, Curves, Estimates, bin_series, round_settings

RULE = "screening"
CAVEATS = (
    "One measurement does not identify half_life: each gain is the lever times the dose left at that time.",
    "A response is read as a probability of accepting the item. Lower trust counts as false_alarm.",
    "The intervals cover the sampling of participants, and not that of items.",
)


class ItemType(NamedTuple):
    item_true: int
    trait: str
    lever: str


ITEM_TYPES = {
    "false": ItemType(0, "discernment", "discernment_gain"),
    "true": ItemType(1, "false_alarm", "false_alarm_gain"),
}


def fit_intervention(source: Source, scale: tuple[float, float] = (0, 1)) -> Estimates:
    parse_responses = build_scale_parser(scale)
    required = {"treated": parse_flags, "item_true": parse_flags, "response": parse_responses}
    responses = read_responses(source, required, {"baseline": parse_responses})
    columns, clusters = responses.columns, responses.participants
    intervals: dict[str, Interval] = {}
    predicted, panels, caveats = np.empty(len(clusters)), {}, []
    for label, (item_true, trait, lever) in ITEM_TYPES.items():
        rows = panels[f"{label.title()} items"] = columns["item_true"] == item_true
        if not rows.any():
            caveats.append(f"There are no {label} items, so discernment cannot be separated from general scepticism.")
            continue
        for treated in (0, 1):
            if (count := len(np.unique(clusters[rows & (columns["treated"] == treated)]))) < 2:
                raise InputError(
                    f"{responses.source}: the number of participants with treated = {treated} and item_true = "
                    f"{item_true} is {count}. It must be at least 2."
                )
        fit = fit_acceptance({name: values[rows] for name, values in columns.items()}, clusters[rows])
        intervals |= {trait: fit.intervals["rejection"], lever: fit.intervals["gain"]}
        predicted[rows] = fit.predicted

    fit = Fit(intervals, predicted)
    values = round_settings(fit.get_identified_values())
    traits = {each.trait: values[each.trait] for each in ITEM_TYPES.values() if each.trait in values}
    levers = {name: value for name, value in values.items() if name not in traits}
    intervention = {"kind": "custom", "at": [1]} | {name: max(0.0, value) for name, value in levers.items()}
    settings = {"agents": traits, "arms": {"estimated": [intervention]}}
    table = bin_series(panels, columns["treated"], {OBSERVED: columns["response"], RULE: predicted}, clusters)
    curves = Curves(table, "Condition", "Mean response (0 to 1)", ("Control", "Treated"))
    notes = (*_describe_negative_gains(levers), *caveats, *CAVEATS)
    return Estimates("intervention", responses, {RULE: fit}, None, settings, notes, curves)


def fit_acceptance(columns: Mapping[str, Values], clusters: Clusters) -> Fit:
    """A gain moves the probability of rejection its share of the way to 1. It may be negative."""
    treated, response = columns["treated"], columns["response"]
    parameters = {"rejection": Parameter(0.5, 0, 1), "gain": Parameter(0, high=1)}

    def predict(rejection: float, gain: float) -> Values:
        return (1 - rejection) * (1 - gain * treated)

    if "baseline" not in columns:
        return fit_model(Model(predict, parameters), response, clusters)
    # A participant's mean is less noisy than one baseline, so it removes more of an imbalance between conditions.
    baseline = pd.Series(columns["baseline"]).groupby(clusters).transform("mean").to_numpy()

    # The baselines are fitted too, so that the intervals include the sampling error of their mean.
    def predict_adjusted(rejection: float, gain: float, slope: float, mean: float) -> Values:
        return np.append(predict(rejection, gain) + slope * (baseline - mean), np.full(len(baseline), mean))

    model = Model(predict_adjusted, parameters | {"slope": Parameter(0), "mean": Parameter(0.5)})
    fit = fit_model(model, np.append(response, baseline), np.tile(clusters, 2))
    return Fit(fit.intervals, fit.predicted[: len(response)])


def _describe_negative_gains(levers: Mapping[str, float]) -> Iterator[str]:
    for name, value in levers.items():
        if value < 0:
            yield f"{name} is {value:g}: the treated accept more. No lever is negative, so the settings give it 0."
