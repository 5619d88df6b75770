"""How far the model is from the targets, allowing for their errors and for the simulation's own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from scipy.special import chdtrc

from abm.errors import InputError
from abm.execution.replicate import ReplicateOutput
from abm.execution.tasks import Reducer
from abm.measures import Values
from abm.scenario import Scenario
from abm.stats import estimate
from abm.stats.levels import Axes, build_tidy_table
from abm.studies.calibration.targets import SERIES, describe_series
from abm.studies.series import select_series

POOR_FIT_P_VALUE = 0.01


def build_reducer(cells: pd.DataFrame) -> Reducer:
    """Reduces a replicate to each row's level or paired difference: at its `step` or, with no such column, at all."""
    rows = cells.filter([*SERIES, "step"]).to_dict("records")
    return partial(_select_cells, cells=rows)


def _select_cells(scenario: Scenario, outcome: ReplicateOutput, cells: list[dict[Any, Any]]) -> Values:
    series = select_series(scenario, outcome.values, cells)
    return np.array([values[cell.get("step", slice(None))] for cell, values in zip(cells, series, strict=True)])


def check_no_missing_values(targets: pd.DataFrame, means: Values, where: str) -> None:
    if np.isnan(means).any():
        row = targets.to_dict("records")[int(np.isnan(means).argmax())]
        raise InputError(
            f"With {where}, the target ({describe_series(row)}) has no value at step {row['step']}, so it cannot be "
            "fitted. Drop that target, or narrow the ranges."
        )


def build_whitener(errors: Values, replicates: Values) -> Callable[[Values], Values]:
    """Turns residuals by [..., target] into independent ones with standard deviation 1.

    `replicates`, by [replicate, target], show the noise in their own mean. A run that is high at one step is
    high at the next, so their covariance counts. It is estimated from few runs, so the variances count once more.
    """
    centred = np.nan_to_num(replicates - estimate(replicates, 0).mean)
    noise = centred.T @ centred / (len(centred) - 1) / len(centred)
    root = cholesky(noise + np.diag(noise.diagonal() + errors**2), lower=True)
    return lambda residuals: np.asarray(solve_triangular(root, residuals.T, lower=True).T)


def check_fit(
    targets: pd.DataFrame, series: pd.DataFrame, runs: Values, settings: pd.DataFrame, averaged: int
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]:
    """The tables fit and curves, and the verdict, from runs on fresh seeds by [replicate, series, step].

    `averaged` is the number of replicates in each trial. The fit is noisy if their mean is less sure than a target.
    """
    which = pd.MultiIndex.from_frame(series).get_indexer(pd.MultiIndex.from_frame(targets[series.columns]))
    at_targets, errors = runs[:, which, targets["step"]], targets["standard_error"].to_numpy()
    found, curve = estimate(at_targets, 0), estimate(runs, 0)
    check_no_missing_values(targets, found.mean, "the best settings on fresh seeds")
    residuals = found.mean - targets["value"].to_numpy()
    chi_squared = float((build_whitener(errors, at_targets)(residuals) ** 2).sum())
    # A setting that is unidentified, on a ridge or at a limit cannot be relied on to absorb a degree of freedom.
    freedom = max(len(targets) - int((settings["status"] == "identified").sum()), 1)
    p_value = float(chdtrc(freedom, chi_squared))
    z = residuals / np.hypot(errors, np.nan_to_num(found.standard_error))
    axes: Axes = [{name: list(series[name]) for name in series.columns}, {"step": range(runs.shape[-1])}]
    return (
        targets.assign(fitted=found.mean, ci_low=found.low, ci_high=found.high, z=z),
        build_tidy_table(axes, curve.replicates > 0, mean=curve.mean, ci_low=curve.low, ci_high=curve.high),
        {
            "chi_squared": chi_squared,
            "degrees_of_freedom": freedom,
            "p_value": p_value,
            "poor": p_value < POOR_FIT_P_VALUE,
            "noisy": bool((found.standard_error * np.sqrt(found.replicates / averaged) > errors).any()),
            "replicates": len(runs),
        },
    )
