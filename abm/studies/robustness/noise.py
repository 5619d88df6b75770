"""Separating Monte Carlo error from the variation that the settings cause.

Each draw has its own seed, so its error is independent of the other draws', and its replicates estimate its variance.
"""

from typing import NamedTuple

import numpy as np

from abm.measures import Values

MIN_SIGNAL_Z = 3.0
OUTLIER_QUANTILE, OUTLIER_FACTOR = 0.9, 3.0
BISECTION_STEPS, LOG_RATIO_LIMIT = 30, 30.0


class Corrected(NamedTuple):
    values: Values
    """By draw. Their spread estimates that of the draws' expected values."""
    noise_share: float
    """The share of the uncorrected variance that is Monte Carlo error. NaN if nothing varies."""


def remove_noise(means: Values, standard_errors: Values, replicate_count: int) -> Corrected:
    """Shrink the draws' `means` toward their centre until their variance excludes the Monte Carlo variance.

    This is constrained empirical Bayes: a precise draw hardly moves, and a noisy one moves most. If the excess
    variance is not significant, every draw gets the centre. A draw without a standard error gets NaN.
    """
    corrected, is_valid = np.full_like(means, np.nan), ~np.isnan(standard_errors)
    if (count := is_valid.sum()) < 2:
        return Corrected(corrected, np.nan)
    values, variances = means[is_valid], standard_errors[is_valid] ** 2
    if not variances.any():
        corrected[is_valid] = values
        return Corrected(corrected, 0.0 if np.ptp(values) else np.nan)
    # One replicate that tips into another equilibrium would otherwise dominate both sums.
    cap = OUTLIER_FACTOR * np.quantile(variances[variances > 0], OUTLIER_QUANTILE)
    weights = cap / np.maximum(variances, cap)
    centre = np.average(values, weights=weights)
    squares, noise = weights * (values - centre) ** 2, weights * variances
    signal = squares.sum() - noise.sum() * (count - 1) / count
    # The standard error of `signal` under normal noise, if the settings have no influence.
    null_error = np.sqrt(2 * replicate_count / (replicate_count + 1) * (noise**2).sum())
    factors = _solve_factors(squares, variances, signal) if signal > MIN_SIGNAL_Z * null_error else 0.0
    corrected[is_valid] = centre + factors * (values - centre)
    return Corrected(corrected, float(variances.mean() / max(values.var(ddof=1), variances.mean())))


def _solve_factors(squares: Values, variances: Values, signal: float) -> Values:
    """The factors sqrt(t / (t + variance)), for the t at which the scaled `squares` sum to `signal`."""
    scale, low, high = variances.mean(), -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT
    for _ in range(BISECTION_STEPS):
        middle = (low + high) / 2
        ratios: Values = 1 / (1 + variances / (scale * np.exp(middle)))
        low, high = (middle, high) if ratios @ squares < signal else (low, middle)
    return np.sqrt(ratios)
