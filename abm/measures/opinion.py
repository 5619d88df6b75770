"""Measures of how opinions are distributed. Each is NaN where it is undefined."""

from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from abm.errors import InputError
from abm.measures.standard import Values


class Bimodality(NamedTuple):
    coefficient: float
    size_parity: float
    """The coefficient is high for a tiny camp far from the rest, too. This tells the two apart."""


def convert_to_floats(values: ArrayLike, name: str, in_unit_interval: bool = False) -> Values:
    """One finite number an agent, which with `in_unit_interval` must be from 0 to 1."""
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, one an agent: {error}") from None
    if numbers.ndim != 1:
        raise InputError(f"{name} must be a list of numbers, one an agent, and not of the shape {numbers.shape}.")
    valid = (numbers >= 0) & (numbers <= 1) if in_unit_interval else np.isfinite(numbers)
    if not valid.all():
        raise InputError(
            f"{name} holds {numbers[~valid][0]:g}, but must be {'from 0 to 1' if in_unit_interval else 'finite'}."
        )
    return numbers


def bimodality(opinions: ArrayLike) -> Bimodality:
    """Sarle's coefficient, from bias-corrected skewness and kurtosis, with the size parity. Any scale will do."""
    values = convert_to_floats(opinions, "opinions")
    n = len(values)
    if n < 4 or np.ptp(values) == 0:
        return Bimodality(nan, size_parity(values))
    centred = (values - values.mean()) / np.ptp(values)
    squares = centred * centred
    m2, m3, m4 = squares.mean(), (squares * centred).mean(), (squares * squares).mean()
    skewness_squared = m3**2 / m2**3 * n * (n - 1) / (n - 2) ** 2
    # Excess kurtosis, plus 3 (n - 1)^2 / ((n - 2)(n - 3)).
    kurtosis = m4 / m2**2 * (n + 1) * (n - 1) / ((n - 2) * (n - 3))
    return Bimodality(float((skewness_squared + 1) / kurtosis), size_parity(values))


def size_parity(opinions: ArrayLike) -> float:
    """Twice the share of agents on the smaller side of the mean: 1 for equal camps, 0 for unanimity."""
    values = convert_to_floats(opinions, "opinions")
    if not len(values):
        return nan
    mean = values.mean()
    return float(2 * min(np.mean(values < mean), np.mean(values > mean)))


def esteban_ray(credences: ArrayLike, alpha: float = 1.0, bins: int = 10) -> float:
    """The sum of p_i^(1 + alpha) p_j |y_i - y_j|. A camp is a bin of equal width, and y is its mean credence."""
    values = convert_to_floats(credences, "credences", in_unit_interval=True)
    if not (0 <= alpha <= 1.6 and 1 <= bins <= 1000):
        raise InputError(f"alpha = {alpha} must be from 0 to 1.6, and bins = {bins} from 1 to 1,000.")
    if not len(values):
        return nan
    camp = np.minimum((values * bins).astype(np.intp), bins - 1)
    counts, sums = np.bincount(camp), np.bincount(camp, values)
    shares, means = counts[counts > 0] / len(values), sums[counts > 0] / counts[counts > 0]
    return float(shares ** (1 + alpha) @ np.abs(means[:, np.newaxis] - means) @ shares)


def extremity(credences: ArrayLike) -> float:
    """The mean of |2b - 1|: 0 if all are undecided, 1 if all are certain, of either side."""
    values = convert_to_floats(credences, "credences", in_unit_interval=True)
    return float(np.abs(2 * values - 1).mean()) if len(values) else nan


def group_distance(*groups: ArrayLike) -> float:
    """The gap between the highest and the lowest group's opinion at each quantile, averaged over quantiles.

    For two groups this is the earth mover's (Wasserstein) distance. Empty groups are left out.
    """
    ranked = [np.sort(values) for group in groups if len(values := convert_to_floats(group, "each group"))]
    if len(ranked) < 2:
        return nan
    edges = np.unique(np.concatenate([np.arange(size + 1) / size for size in set(map(len, ranked))]))
    middles = (edges[:-1] + edges[1:]) / 2
    lowest, highest = np.full(len(middles), np.inf), np.full(len(middles), -np.inf)
    for values in ranked:
        quantiles = values[np.minimum((middles * len(values)).astype(np.intp), len(values) - 1)]
        lowest, highest = np.minimum(lowest, quantiles), np.maximum(highest, quantiles)
    return float(((highest - lowest) * np.diff(edges)).sum())
