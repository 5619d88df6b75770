"""Nonlinear least squares, with standard errors and cross-validation by participant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf, isfinite, nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.special import stdtrit

from abm.estimation.responses import Values

type Clusters = NDArray[np.intp]

FOLD_COUNT, ERROR_TOLERANCE = 5, 1e-4
# A finite-difference Jacobian is accurate to about 1e-8.
RANK_TOLERANCE = 1e-6


class Parameter(NamedTuple):
    start: float
    low: float = -inf
    high: float = inf


class Model(NamedTuple):
    predict: Callable[..., Values]
    """From each parameter, by name, to the expected value of every response."""
    parameters: Mapping[str, Parameter]


class Interval(NamedTuple):
    """An estimate and its 95% interval. One that the data cannot identify is NaN, between its parameter's bounds."""

    estimate: float
    ci_low: float
    ci_high: float
    standard_error: float


@dataclass(frozen=True)
class Fit:
    intervals: dict[str, Interval]
    predicted: Values

    def get_identified_values(self) -> dict[str, float]:
        return {name: each.estimate for name, each in self.intervals.items() if isfinite(each.estimate)}


def fit_model(model: Model, observed: Values, clusters: Clusters) -> Fit:
    """Each interval is a cluster-robust t interval, cut off at its parameter's bounds."""
    if not model.parameters:
        return Fit({}, model.predict())
    values, jacobian = _minimise_error(model, observed, slice(None))
    predicted = model.predict(**values)
    errors = _compute_standard_errors(jacobian, observed - predicted, clusters)
    intervals = {
        name: _build_interval(values[name], error, len(np.unique(clusters)), parameter)
        for (name, parameter), error in zip(model.parameters.items(), errors, strict=True)
    }
    return Fit(intervals, predicted)


def estimate_mean(values: Values, clusters: Clusters) -> Interval:
    errors = _compute_standard_errors(np.ones((len(values), 1)), values - values.mean(), clusters)
    return _build_interval(float(values.mean()), errors[0], len(np.unique(clusters)), Parameter(0))


def compare_models(models: Mapping[str, Model], observed: Values, clusters: Clusters, cap: float = inf) -> pd.DataFrame:
    """Each model's error on held-out participants, and its difference from the first model's, with an interval.

    Predictions are clipped to plus or minus `cap`, the ends of the responses' scale.
    """
    folds = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters] % FOLD_COUNT
    squared_errors = {
        name: (_predict_held_out(model, observed, folds).clip(-cap, cap) - observed) ** 2
        for name, model in models.items()
    }
    reference, rows = next(iter(squared_errors.values())), []
    for name, errors in squared_errors.items():
        rmse = float(np.sqrt(errors.mean()))
        # a - b = (a^2 - b^2) / (a + b), which carries an interval from mean squared errors to their roots.
        total = rmse + np.sqrt(reference.mean())
        rows.append((name, rmse, *estimate_mean((errors - reference) / (total or 1), clusters)[:3]))
    return pd.DataFrame(rows, columns=["rule", "rmse", "difference", "ci_low", "ci_high"])


def select_best_rule(comparison: pd.DataFrame, rules: Sequence[str]) -> str:
    """The first of `rules` whose error is the least, to within the solver's tolerance."""
    errors = comparison.set_index("rule")["rmse"]
    return next(rule for rule in rules if errors[rule] <= errors[list(rules)].min() + ERROR_TOLERANCE)


def _predict_held_out(model: Model, observed: Values, folds: Clusters) -> Values:
    predicted = np.empty_like(observed)
    for fold in range(FOLD_COUNT):
        values = _minimise_error(model, observed, folds != fold)[0] if model.parameters else {}
        predicted[folds == fold] = model.predict(**values)[folds == fold]
    return predicted


def _minimise_error(model: Model, observed: Values, rows: slice | NDArray[np.bool_]) -> tuple[dict[str, float], Values]:
    """The parameters that fit `rows` best, and the Jacobian there."""

    def compute_residuals(values: Values) -> Values:
        return (model.predict(**dict(zip(model.parameters, values, strict=True))) - observed)[rows]

    start, low, high = np.array(list(model.parameters.values()), dtype=float).T
    with np.errstate(divide="ignore", invalid="ignore"):  # the solver divides by 0 where a parameter has no effect
        result = least_squares(compute_residuals, start, bounds=(low, high))
    values = np.select([result.active_mask < 0, result.active_mask > 0], [low, high], result.x)
    return dict(zip(model.parameters, values.tolist(), strict=True)), result.jac


def _compute_standard_errors(jacobian: Values, residuals: Values, clusters: Clusters) -> Values:
    """The sandwich estimator. It is infinite for a parameter that can change without changing any prediction."""
    cluster_count, norms = len(np.unique(clusters)), np.linalg.norm(jacobian, axis=0)
    if cluster_count < 2:
        return np.full(len(norms), inf)
    scales = np.divide(1, norms, out=np.zeros_like(norms), where=norms > RANK_TOLERANCE)
    scaled = jacobian * scales
    inverse = np.linalg.pinv(scaled, rtol=RANK_TOLERANCE)
    influences = np.array([np.bincount(clusters, row * residuals) for row in inverse])
    errors = scales * np.sqrt((influences**2).sum(axis=1) * cluster_count / (cluster_count - 1))
    return np.where(np.diag(inverse @ scaled) > 1 - RANK_TOLERANCE, errors, inf)


def _build_interval(value: float, error: float, cluster_count: int, parameter: Parameter) -> Interval:
    if not isfinite(error):
        return Interval(nan, parameter.low, parameter.high, inf)
    half_width = float(stdtrit(cluster_count - 1, 0.975) * error)
    low, high = max(value - half_width, parameter.low), min(value + half_width, parameter.high)
    return Interval(value, low, high, float(error))
