"""Adding replicates, round by round, until intervals are as narrow as requested."""

import warnings
from collections.abc import Callable, Iterable
from math import ceil, log
from numbers import Integral, Real
from typing import Any

import numpy as np

from abm.errors import InputError, ScenarioWarning
from abm.execution.tasks import ProgressCallback
from abm.stats import Estimate, replicates_for
from abm.stats.intervals import LEVEL

# A few replicates can agree by chance, and say little of how many more are needed.
MIN_REPLICATES = 10
MIN_GROWTH, MAX_GROWTH = 1.1, 4


def check_limit_has_precision(precision: float | None, max_replicates: int | None) -> None:
    if precision is None and max_replicates is not None:
        raise InputError("max_replicates only limits a precision, and none is given. Did you mean replicates?")


def check_precision(precision: float, replicates: int, max_replicates: int) -> None:
    if not isinstance(precision, Real) or not 0 < precision < np.inf:
        raise InputError(f"precision = {precision!r}: must be above 0. It is the half-width of the interval.")
    if not isinstance(max_replicates, Integral) or max_replicates < max(replicates, 2):
        raise InputError(f"max_replicates = {max_replicates!r}: must be an integer, at least {max(replicates, 2):,}.")


def compute_minimum_replicates(precision: float, comparisons: int) -> float:
    """The rule of three: about 3 / `precision`, and more for simultaneous `comparisons` (Bonferroni).

    The sample variance says nothing of an outcome that has not occurred yet. On a scale from 0 to 1, an outcome must
    have a probability above `precision` to shift the mean by more than `precision`. The chance that n replicates all
    miss it is then below exp(-n * precision), which this count holds to 1 - LEVEL.
    """
    return max(log(comparisons / (1 - LEVEL)) / precision, MIN_REPLICATES)


def reach_precision(
    estimates: Callable[[int, float], Iterable[Estimate]],
    precision: float,
    start: int,
    max_replicates: int,
    progress: ProgressCallback,
    comparisons: int = 1,
) -> dict[str, Any]:
    """`estimates` takes a number of replicates in all, and the share of the progress bar that they may use."""
    minimum = compute_minimum_replicates(precision, comparisons)
    replicates, share = ceil(min(max(start, minimum), max_replicates)), 1.0
    while True:
        widest, needed, share = 0.0, np.ceil(minimum), share / 2
        for found in estimates(replicates, share):
            widest = max(widest, _compute_maximum(found.high - found.mean))
            needed = max(needed, _compute_maximum(replicates_for(found, precision, comparisons=comparisons)))
        if widest <= precision or replicates == max_replicates:
            break
        replicates = min(ceil(max(needed, MIN_GROWTH * replicates)), MAX_GROWTH * replicates, max_replicates)
    progress(share)
    if widest > precision or replicates < minimum:
        caveat = "" if widest > precision else ", but so few replicates can miss a rare outcome that shifts the mean"
        warnings.warn(
            f"precision = {precision:g} was not reached: at max_replicates = {max_replicates:,} the widest interval is "
            f"±{widest:.2g}{caveat}. It would take about {needed:,.0f} replicates.",
            ScenarioWarning,
            stacklevel=1,
        )
    return {"asked": float(precision), "reached": widest, "replicates": replicates}


def _compute_maximum(values: Any) -> float:
    return float(np.max(values, initial=0, where=~np.isnan(values)))
