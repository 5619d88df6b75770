"""The tests of a treatment's coefficient in a least-squares regression."""

from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abm.measures import Values

MIN_UNITS_PER_CONDITION = 2
TOLERANCE = 1e-10


class Fit(NamedTuple):
    estimate: float
    standard_error: float
    degrees_of_freedom: float


def fit_treatment_effect(
    outcomes: Values, treated: NDArray[np.bool_], baseline: Values | None, clusters: NDArray[np.integer] | None
) -> Fit:
    """Student's t test or, with `baseline`, ANCOVA. With `clusters`, the standard error is cluster-robust.

    All NaN if a condition has too few respondents or clusters to test.
    """
    units = np.arange(len(outcomes)) if clusters is None else clusters
    if min(np.count_nonzero(np.bincount(units[each])) for each in (treated, ~treated)) < MIN_UNITS_PER_CONDITION:
        return Fit(nan, nan, nan)
    if not np.ptp(outcomes):
        return Fit(0.0, 0.0, inf)
    # A baseline that is constant within each condition is collinear with the treatment.
    is_adjusted = baseline is not None and any(np.ptp(baseline[each]) for each in (treated, ~treated))
    covariates = [baseline] if baseline is not None and is_adjusted else []
    basis, triangle = np.linalg.qr(np.column_stack([np.ones(len(outcomes)), *covariates, treated]))
    coordinates, scale = basis.T @ outcomes, triangle[-1, -1]  # the treatment's coefficient is coordinates[-1] / scale
    residuals = outcomes - basis @ coordinates
    if clusters is None:
        degrees = float(len(outcomes) - len(coordinates))
        variance = residuals @ residuals / degrees
    else:
        variance, degrees = _compute_cluster_variance(basis, residuals, clusters)
    # An exact fit leaves only rounding errors, whose ratio could pass for an effect.
    estimate = coordinates[-1] / scale
    return Fit(estimate if abs(estimate) > TOLERANCE else 0.0, sqrt(variance) / abs(scale), degrees)


def _compute_cluster_variance(basis: Values, residuals: Values, clusters: NDArray[np.integer]) -> tuple[float, float]:
    """The jackknife (CR3) variance of the last coordinate on an orthonormal `basis`, and its Satterthwaite df.

    CR2 rejects a true null twice as often as it should with 8 unequal communities. For a cluster's rows Q,
    (I - QQ')^-1 Q = Q (I - Q'Q)^-1, so no matrix grows with the cluster's size.
    """
    order = np.argsort(clusters, kind="stable")
    starts, basis = np.flatnonzero(np.diff(clusters[order], prepend=-1)), basis[order]
    grams = np.add.reduceat(basis[:, :, np.newaxis] * basis[:, np.newaxis], starts)
    scores = np.add.reduceat(basis * residuals[order, np.newaxis], starts)
    leverages, vectors = np.linalg.eigh(grams)
    inflations = 1 / np.where(leverages < 1 - TOLERANCE, 1 - leverages, inf)
    weights = np.matvec(vectors, inflations * vectors[:, -1])
    # The degrees of freedom are tr(M)^2 / tr(M^2), where M = diag(norms) - projections @ projections.T.
    projections = np.matvec(grams, weights)
    norms, projected_norms = np.vecdot(weights, projections), np.vecdot(projections, projections)
    trace_of_square = norms @ (norms - 2 * projected_norms) + np.sum((projections.T @ projections) ** 2)
    return np.sum(np.vecdot(scores, weights) ** 2), np.sum(norms - projected_norms) ** 2 / trace_of_square
