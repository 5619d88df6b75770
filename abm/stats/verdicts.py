"""The rules that turn an interval into a verdict and that decide which arms can be best."""

from collections.abc import Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abm.errors import InputError
from abm.measures import Values, get_measure
from abm.scenario import Scenario
from abm.stats.intervals import LEVEL, compute_nanmean, estimate

VERDICTS = ("helps", "harms", "raises", "lowers", "negligible", "unclear", "none")
BRIER = "brier"


def get_direction(scenario: Scenario, measure: str) -> int:
    """1 if a higher value is closer to the truth, -1 if a lower one is, and 0 if the measure is not tied to it."""
    if (better := get_measure(measure).better) != "truth":
        return -1 if better == "lower" else 0
    if scenario.claim_names:
        raise InputError(f"Whether a higher {measure} helps depends on the claim. Pass scenario.select_claim(name).")
    return 1 if scenario.truth else -1


def get_min_effect(scenario: Scenario, measure: str) -> float:
    """`min_effect` has no meaning on a scale other than 0 to 1."""
    return scenario.min_effect if get_measure(measure).in_unit_interval else 0.0


def judge_interval(low: float, high: float, better: int, min_effect: float = 0.0) -> str:
    """One of `VERDICTS` for an interval, given the result of `get_direction`, or "" if there is no interval."""
    if isnan(low):
        return ""
    if low == high == 0:
        return "none"
    if is_negligible(low, high, min_effect):
        return "negligible"
    if low <= 0 <= high:
        return "unclear"
    if not better:
        return "raises" if low > 0 else "lowers"
    return "helps" if (low > 0) == (better > 0) else "harms"


def judge_effect(scenario: Scenario, measure: str, low: float, high: float) -> str:
    """The verdict on an effect on `measure` whose interval is from `low` to `high`."""
    return judge_interval(low, high, get_direction(scenario, measure), get_min_effect(scenario, measure))


def find_excluded_arms(scenario: Scenario, brier: Values, level: float = LEVEL) -> NDArray[np.bool_]:
    """By [arm, group], whether the arm harms the Brier score of that group or of all agents, and so cannot be best.

    `brier` is by [arm, group, replicate], with control as the first arm and the whole society as the first group.
    With claims it is by [arm, claim, group, replicate], and a harm to any claim excludes the arm.
    """
    # A `level` above the default widens the intervals, which must not hide a harm that the run reported.
    effects = estimate(brier - brier[:1], level=min(level, LEVEL))
    judge_cells = np.vectorize(lambda low, high: judge_effect(scenario, BRIER, low, high) == "harms", otypes=[bool])
    with np.errstate(invalid="ignore"):
        harmed: NDArray[np.bool_] = judge_cells(effects.low, effects.high)
    if harmed.ndim == 3:
        harmed = np.asarray(harmed.any(axis=1))
    return harmed | harmed[:, :1]


def rank_arms(
    scenario: Scenario, values: Values, measures: Sequence[str], excluded: NDArray[np.bool_], level: float = LEVEL
) -> Ranking:
    """By [group, measure], from `values` by [arm, group, measure, replicate] and `excluded` by [arm, group].

    A measure that is not tied to the truth has no best arm.
    """
    signs = np.array([get_direction(scenario, measure) or np.nan for measure in measures])
    return rank(
        (values * signs[:, np.newaxis]).transpose(1, 2, 0, 3),
        level=level,
        min_effect=[get_min_effect(scenario, measure) for measure in measures],
        excluded=excluded.T[:, np.newaxis],
    )


class Ranking(NamedTuple):
    best: NDArray[np.intp]
    """The index of the eligible arm with the highest mean, or -1 where no eligible arm has a value."""
    sure: NDArray[np.bool_]
    """Whether it beats every other eligible arm, and at least one arm."""
    contenders: NDArray[np.bool_]
    """By [..., arm]: the best arm, and the eligible arms that it does not beat."""


def is_negligible(low: Values | float, high: Values | float, min_effect: Values | float) -> Any:
    """Whether an interval lies within ± `min_effect`. Elementwise for arrays."""
    return (-min_effect <= low) & (high <= min_effect)


def rank(
    scores: ArrayLike, *, level: float = LEVEL, min_effect: ArrayLike = 0.0, excluded: ArrayLike = False
) -> Ranking:
    """From scores by [..., arm, replicate], where higher is better and the arms of a replicate are paired.

    The leader is selected after the fact, so its intervals against the others are adjusted for their number. The
    truly best arm is then among the contenders with probability `level` or more. A lead that is negligible by
    `min_effect` (by [...]) does not beat an arm. An arm that is `excluded` (by [..., arm]) is not eligible.
    """
    values = np.asarray(scores, dtype=np.float64)
    means = compute_nanmean(values, -1)
    eligible = ~np.isnan(means) & ~np.asarray(excluded, dtype=bool)
    best = np.where(eligible, means, -np.inf).argmax(-1)
    leads = np.take_along_axis(values, best[..., np.newaxis, np.newaxis], -2) - values
    adjusted = estimate(leads, level=level, comparisons=values.shape[-2] - 1)
    # Unadjusted, as in the table of effects, so that no arm is both negligible and surely best.
    unadjusted = estimate(leads, level=level)
    threshold = np.asarray(min_effect, dtype=np.float64)[..., np.newaxis]
    beaten = (adjusted.low > 0) & ~is_negligible(unadjusted.low, unadjusted.high, threshold)
    contenders = eligible & ~beaten
    sure = (contenders.sum(-1) == 1) & beaten.any(-1)
    return Ranking(np.where(eligible.any(-1), best, -1), sure, contenders)
