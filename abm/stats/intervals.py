"""Means over replicates, with t intervals. NaN stands for a missing value, which is ignored."""

from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

from abm.errors import InputError
from abm.measures import Values

LEVEL = 0.95


class Estimate(NamedTuple):
    mean: Values
    low: Values
    high: Values
    """Both ends are NaN where there are fewer than two replicates."""
    replicates: NDArray[np.int64]
    standard_error: Values


def compute_nanmean(values: Values, axis: int) -> Values:
    """Like `nanmean`, but without a warning if all values are missing, and as fast as `mean` if none is."""
    with np.errstate(invalid="ignore"):
        mean = np.asarray(values.sum(axis) / values.shape[axis])
        missing = np.isnan(mean)
        if missing.any():
            partial = np.moveaxis(values, axis, -1)[missing]
            mean[missing] = np.nansum(partial, -1) / (~np.isnan(partial)).sum(-1)
    return mean


def compute_window_mean(values: Values, window: tuple[int, int], axis: int) -> Values:
    """The mean along an axis of steps, over those from the first to the last of `window` that have a value."""
    first, last = window
    return compute_nanmean(values[(slice(None),) * (axis % values.ndim) + (slice(first, last + 1),)], axis)


def estimate(samples: ArrayLike, axis: int = -1, *, level: float = LEVEL, comparisons: int = 1) -> Estimate:
    """The mean along an axis of replicates. For a paired effect, pass each replicate's difference.

    With `comparisons`, that many intervals all hold together with probability `level` or more (Bonferroni).
    """
    values = np.asarray(samples, dtype=np.float64)
    count, mean = np.asarray((~np.isnan(values)).sum(axis)), compute_nanmean(values, axis)
    degrees = np.where(count > 1, count - 1, np.nan)
    error = np.sqrt(np.nansum((values - np.expand_dims(mean, axis)) ** 2, axis) / degrees / count)
    distinct, inverse = np.unique(degrees, return_inverse=True)  # the quantile function is slow
    half_width = stdtrit(distinct, _compute_quantile(level, comparisons))[inverse].reshape(count.shape) * error
    return Estimate(mean, mean - half_width, mean + half_width, count, error)


def replicates_for(estimates: Estimate, precision: float, *, level: float = LEVEL, comparisons: int = 1) -> Values:
    """The total number of replicates for an interval whose half-width is at most `precision`.

    It uses the sample variance, so it is NaN where there is no interval yet.
    """
    if not isinstance(precision, Real) or not 0 < precision < np.inf:
        raise InputError(f"precision = {precision}: must be above 0. It is half the width of the required interval.")
    quantile = _compute_quantile(level, comparisons)
    ratio = estimates.standard_error**2 * estimates.replicates / precision**2
    needed: Values = np.maximum(np.ceil(ratio * ndtri(quantile) ** 2), 2)
    # The normal approximation is too low by a small constant. Past 2^53, adding 1 changes nothing.
    while (insufficient := (needed < ratio * stdtrit(needed - 1, quantile) ** 2) & (needed < 2**53)).any():
        needed = needed + insufficient
    return needed


def _compute_quantile(level: float, comparisons: int) -> float:
    if not isinstance(level, Real) or not 0.5 <= level < 1:
        raise InputError(f"level = {level}: must be at least 0.5 and below 1, as in 0.95.")
    return 1 - (1 - level) / 2 / max(comparisons, 1)
