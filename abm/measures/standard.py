"""The standard measures, from the engine's sums."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from abm.scenario import Scenario

type Values = NDArray[np.float64]
type Means = dict[str, Values]


@dataclass(frozen=True)
class Measure:
    label: str
    better: Literal["lower", "truth", "neither"]
    """The direction that helps: down for an error, or toward the truth. Only a measure tied to the truth has one."""
    whole_society_only: bool = field(default=False, kw_only=True)
    in_unit_interval: bool = field(default=True, kw_only=True)
    """Whether its values are from 0 to 1, so that `min_effect` applies."""


@dataclass(frozen=True)
class StandardMeasure(Measure):
    compute: Callable[[Means, bool], Values]
    """From the truth and the means over agents by [step, group], with the whole society first."""


def _compute_polarization(means: Means, _truth: bool) -> Values:
    return 4 * np.maximum(means["credence_squared"] - means["credence"] ** 2, 0)


def _compute_brier(means: Means, truth: bool) -> Values:
    return np.maximum(means["credence_squared"] - 2 * truth * means["credence"] + truth, 0)


def _define_mean(name: str) -> Callable[[Means, bool], Values]:
    """A sum that no component of the scenario takes is 0."""
    return lambda means, _truth: means[name] if name in means else 0 * means["agents"]


def _define_gap(name: str) -> Callable[[Means, bool], Values]:
    def compute_gap(means: Means, _truth: bool) -> Values:
        values = np.full_like(means[name], np.nan)
        values[:, 0] = np.fmax.reduce(means[name][:, 1:], axis=1) - np.fmin.reduce(means[name][:, 1:], axis=1)
        return values

    return compute_gap


MEASURES = {
    "mean_credence": StandardMeasure("Mean credence in H", "truth", _define_mean("credence")),
    "polarization": StandardMeasure("Polarization", "neither", _compute_polarization),
    "private_support": StandardMeasure("Private support", "truth", _define_mean("believers")),
    "public_support": StandardMeasure("Public support", "truth", _define_mean("reports")),
    "perceived_support": StandardMeasure("Perceived support", "truth", _define_mean("norm")),
    "falsification": StandardMeasure("Preference falsification", "neither", _define_mean("falsifiers")),
    "brier": StandardMeasure("Brier score", "lower", _compute_brier),
    "false_posts": StandardMeasure("Share posting fabrications", "lower", _define_mean("false_posts")),
    "silence": StandardMeasure("Silence", "neither", _define_mean("silent")),
    "group_gap": StandardMeasure("Gap in credence", "neither", _define_gap("credence"), whole_society_only=True),
    "public_gap": StandardMeasure("Gap in public support", "neither", _define_gap("reports"), whole_society_only=True),
}


ALIGNMENT = "issue_alignment"
EXPOSURE_MEASURES = {
    "false_exposure": StandardMeasure("Exposure to fabrications", "lower", _define_mean("false_exposure")),
    "cross_group_exposure": StandardMeasure(
        "Exposure to other groups", "neither", _define_mean("cross_group_exposure")
    ),
}
CONDITIONAL_MEASURES = {**EXPOSURE_MEASURES, ALIGNMENT: Measure("Issue alignment", "neither")}
"""Taken at every step too, if the scenario has a feed, or several claims."""
# The engine's sums of squares are good to about this.
MIN_VARIANCE = 1e-8


def get_standard_measures(scenario: Scenario) -> dict[str, Measure]:
    """Those that are taken at every step, in the order of their columns."""
    names = [*(EXPOSURE_MEASURES if scenario.feed else ()), *[ALIGNMENT] * (len(scenario.claims) > 1)]
    return {**MEASURES, **{name: CONDITIONAL_MEASURES[name] for name in names}}


def compute_measures(tallies: NDArray[np.void], scenario: Scenario) -> Values:
    """From tallies by [step, claim * groups + group] to values by [measure, step, claim * (1 + groups) + group].

    In the values, each claim has the whole society first.
    """
    names, claim_count = tallies.dtype.names or (), scenario.claim_count
    steps, groups = len(tallies), tallies.shape[1] // claim_count
    # Steps run along the last axis in memory: NumPy is slow along one as short as the groups'.
    sums = np.empty((len(names), claim_count, 1 + groups, steps))
    sums[:, :, 1:] = (
        np.ascontiguousarray(tallies).view(np.float64).reshape(steps, claim_count, groups, -1).transpose(3, 1, 2, 0)
    )
    sums[:, :, 0] = sums[:, :, 1]
    for group in range(2, 1 + groups):  # in a fixed order, whatever the number of steps
        sums[:, :, 0] += sums[:, :, group]
    agents = sums[names.index("agents")]
    sums /= np.where(agents > 0, agents, np.nan)  # a group may be wholly committed
    means = [
        {name: values.T for name, values in zip(names, sums[:, claim], strict=True)} for claim in range(claim_count)
    ]
    worlds = list(scenario.claims.values()) if scenario.world is None else [scenario.world]
    values = [
        [
            each.compute(means[claim], world.truth).T
            if isinstance(each, StandardMeasure)
            else _compute_alignment(means, claim).T
            for claim, world in enumerate(worlds)
        ]
        for each in get_standard_measures(scenario).values()
    ]
    return np.array(values).reshape(len(values), -1, steps).transpose(0, 2, 1)


def _compute_alignment(means: list[Means], claim: int) -> Values:
    """The mean absolute correlation of a claim's credence with each other claim's. A constant credence gives 0."""
    variances = [each["credence_squared"] - each["credence"] ** 2 for each in means]
    deviations = [np.sqrt(np.where(each <= MIN_VARIANCE, np.inf, each)) for each in variances]
    total = np.zeros_like(variances[claim])
    for first, second in (sorted((claim, other)) for other in range(len(means)) if other != claim):
        covariance = means[first][f"credence_product_{second}"] - means[first]["credence"] * means[second]["credence"]
        total += np.minimum(np.abs(covariance) / (deviations[first] * deviations[second]), 1)
    return total / (len(means) - 1)
