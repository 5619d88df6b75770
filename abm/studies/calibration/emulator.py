"""A Gaussian process that predicts the misfit between the points that were run, with its uncertainty."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from abm.measures import Values

MAX_COMPONENTS = 20
MAX_TRAINING_POINTS, MAX_TUNING_POINTS = 400, 100
LOWER_BOUND_SDS = 1.5


class Emulator:
    """From points of the unit cube, and their residuals by [point, target] in units of independent errors.

    It models the principal components of the residuals, which share one kernel.
    """

    def __init__(self, points: Values, residuals: Values) -> None:
        order = np.argsort((residuals**2).sum(-1), kind="stable")
        order = order[_select_ranks(len(order), MAX_TRAINING_POINTS)]
        centre = residuals[order].mean(0)
        directions = np.linalg.svd(residuals[order] - centre, full_matrices=False)[2][:MAX_COMPONENTS]
        components, self._centre = (residuals[order] - centre) @ directions.T, directions @ centre
        self._constant_misfit = max(float(centre @ centre - self._centre @ self._centre), 0)
        # One scale for all: standardizing each component would inflate those that are only noise, and widen the ranges.
        self._scale = max(float(components.std()), 1e-6)
        self._regressor = _fit_regressor(points[order], components / self._scale)

    def misfit(self, points: Values) -> tuple[Values, Values]:
        """The sum of squared residuals: its prediction, and a lower bound LOWER_BOUND_SDS below that."""
        means, sds = (
            self._scale * each.reshape(len(points), -1) for each in self._regressor.predict(points, return_std=True)
        )
        squares, variances = (self._centre + means) ** 2, sds**2
        predicted = self._constant_misfit + squares.sum(-1)
        misfit_sd = np.sqrt((4 * squares * variances + 2 * variances**2).sum(-1))  # that of a sum of squared normals
        return predicted, predicted - LOWER_BOUND_SDS * misfit_sd


def _select_ranks(count: int, max_count: int) -> NDArray[np.intp]:
    """Up to `max_count` of `count` ranks: all of the lowest, and the higher ones at increasing intervals."""
    kept = np.arange(min(count, max_count))
    return np.array(kept + (count - len(kept)) * np.linspace(0, 1, len(kept)) ** 2, dtype=np.intp)


def _fit_regressor(points: Values, outputs: Values) -> Any:
    """Tune the kernel on a subset of `points`, and train on all. Predictions exclude the noise term."""
    # These bounds on the amplitude and noise keep the covariance matrix positive definite in float64.
    matern = kernels.Matern(np.ones(points.shape[1]), (0.125, 32), nu=2.5)
    kernel = kernels.ConstantKernel(1, (1e-3, 1e3)) * matern + kernels.WhiteKernel(1e-2, (1e-8, 10))
    subset = _select_ranks(len(points), MAX_TUNING_POINTS)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # an optimum at a bound is expected
        tuned = GaussianProcessRegressor(kernel).fit(points[subset], outputs[subset]).kernel_
    # Rounded log-hyperparameters keep floating-point differences between machines from changing the later trials.
    rounded = tuned.clone_with_theta(np.round(2 * tuned.theta) / 2)
    return GaussianProcessRegressor(rounded.k1, alpha=rounded.k2.noise_level, optimizer=None).fit(points, outputs)
