"""Sobol's and Morris's designs and indices, on the unit cube, through SALib.

The seed is one more factor, the last. So points that differ in one setting share their random draws, which gives a
setting with no influence an index of 0, and points that differ only in the seed measure the Monte Carlo error.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
lazy from SALib.analyze.sobol import analyze as analyze_sobol
lazy from SALib.sample.morris import sample as sample_morris
lazy from SALib.sample.sobol import sample as sample_sobol
lazy from scipy.stats.qmc import LatinHypercube

from abm.measures import Values
from abm.stats import estimate

RESAMPLES = 1000
type Indices = dict[str, tuple[Values, Values]]
"""By name: each factor's value, and how far its 95% interval reaches either side."""


class Method(NamedTuple):
    design: Callable[[int, int, int], Values]
    """From the numbers of factors and samples, and a seed, to points by [sample, point, factor]."""
    indices: Callable[[Values, Values], Indices]
    """From the values that were run, as fractions of each factor's range, and the outputs by [sample, point]."""
    extra_points: int
    """In each sample, besides one for each factor."""
    samples: int
    """The default."""


def estimate_noise_share(design: Values, outputs: Values) -> tuple[float, float, float]:
    """The share of the outputs' variance that would remain with every setting fixed, and its 95% interval."""
    same = design[:, :, np.newaxis] == design[:, np.newaxis]
    seed_only = same[..., :-1].all(-1) & ~same[..., -1]
    one, other = np.divmod(seed_only.reshape(len(design), -1).argmax(-1), design.shape[1])
    samples, centred = np.arange(len(design)), outputs - outputs.mean()
    noise = (outputs[samples, one] - outputs[samples, other]) ** 2 / 2
    if not noise.any():
        return 0.0, 0.0, 0.0
    variance = (centred**2).mean(-1)
    # The delta method for the logarithm of the ratio, whose distribution is far less skewed than the ratio's.
    log_half_width = estimate(noise / noise.mean() - variance / variance.mean()).high
    share, low, high = np.minimum(noise.mean() / variance.mean() * np.exp(log_half_width * np.array([0, -1, 1])), 1)
    return share, low, high


def _build_problem(factors: int) -> dict[str, Any]:
    return {"num_vars": factors, "names": [f"x{each}" for each in range(factors)], "bounds": [[0, 1]] * factors}


def _build_sobol_design(factors: int, samples: int, seed: int) -> Values:
    points: Values = sample_sobol(_build_problem(factors), samples, calc_second_order=False, seed=seed)
    return points.reshape(samples, -1, factors)


def _compute_sobol_indices(design: Values, outputs: Values) -> Indices:
    found = analyze_sobol(_build_problem(design.shape[-1]), outputs.ravel(), False, RESAMPLES, seed=1)
    return {"first_order": (found["S1"], found["S1_conf"]), "total": (found["ST"], found["ST_conf"])}


def _build_morris_design(factors: int, samples: int, seed: int) -> Values:
    """Trajectories with steps of half the range, in which every factor is uniform on [0, 1).

    Morris's usual grid of a few levels overweights the ends of a range, which inflates the variance, and skips
    integers. So a two-level trajectory only selects the half of each range, and a Latin hypercube the offset in it.
    """
    rng = np.random.default_rng(seed)
    halves = sample_morris(_build_problem(factors), samples, num_levels=2, seed=rng).reshape(samples, -1, factors)
    offsets = LatinHypercube(factors, rng=rng).random(samples)
    design: Values = (halves + offsets[:, np.newaxis]) / 2
    return design


def _compute_morris_indices(design: Values, outputs: Values) -> Indices:
    """SALib's analysis divides by one fixed step, but an integer setting's step varies between trajectories."""
    steps = np.diff(design, axis=1)
    effects = ((steps != 0) * np.diff(outputs)[..., np.newaxis]).sum(1) / steps.sum(1)
    mu_star, mu = estimate(np.abs(effects), 0), estimate(effects, 0)
    return {
        "mu_star": (mu_star.mean, mu_star.high - mu_star.mean),
        "mu": (mu.mean, mu.high - mu.mean),
        "sigma": (effects.std(0, ddof=1), np.full(design.shape[-1], np.nan)),
    }


METHODS = {
    "sobol": Method(_build_sobol_design, _compute_sobol_indices, extra_points=2, samples=128),
    "morris": Method(_build_morris_design, _compute_morris_indices, extra_points=1, samples=20),
}
