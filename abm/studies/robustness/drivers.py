"""The settings that change whether a verdict holds, and the value at which each does."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from abm.measures import Values

type Mask = NDArray[np.bool_]
type Signs = NDArray[np.str_]

FALSE_DRIVER_RATE = 0.001
"""The chance that a whole study names any setting that has no influence."""
MAX_DRIVERS, MAX_CHOICE_TERMS = 3, 7
MIN_SHARE_DIFFERENCE, MIN_SIDE_SHARE, MIN_FLIP_Z = 0.15, 0.1, 3.0
TOLERANCE = 1e-8


class Condition(NamedTuple):
    """The values of a setting at which the verdict holds least often."""

    relation: str
    """"below" or "above" `threshold`, or "is" `choice`."""
    threshold: float
    choice: str
    is_met: Mask
    """By draw."""
    flips: bool
    """Whether the verdict fails in a significant majority of the draws that meet it, and holds in one of the rest."""


class Driver(NamedTuple):
    setting: str
    relation: str
    threshold: float
    choice: str
    share_if: float
    """The share in which the verdict holds, of the draws that meet this condition and no earlier one."""
    share_otherwise: float
    """The same for the draws that meet neither this condition nor an earlier one."""
    flips_to: str
    """The commonest other verdict under this condition, if it flips the verdict."""


class DriverSearch:
    """Forward selection by F tests. Each is conditional on the drivers so far, so that their correlates add nothing."""

    def __init__(self, labels: Mapping[str, Sequence[Any]], verdict_count: int) -> None:
        """`labels` has each setting's value in each draw. `verdict_count` searches share `FALSE_DRIVER_RATE`."""
        self._values = {key: np.array(values) for key, values in labels.items()}
        terms = {key: _build_terms(values) for key, values in self._values.items()}
        width = max(each.shape[1] for each in terms.values())
        self._terms = {key: np.pad(each, ((0, 0), (0, width - each.shape[1]))) for key, each in terms.items()}
        self._max_p_value = FALSE_DRIVER_RATE / (max(verdict_count, 1) * len(labels) * MAX_DRIVERS)

    def find_drivers(self, keys: Sequence[str], signs: Signs, verdict: str) -> Iterator[Driver]:
        """Among `keys`, strongest first. Each is sought in the draws that meet no earlier driver's condition.

        `signs` has each draw's verdict, which is empty if the draw has no value.
        """
        remaining, selected = np.flatnonzero(signs != ""), np.ones((len(signs), 1))
        for _ in range(MAX_DRIVERS if keys else 0):
            if (holds := signs[remaining] == verdict).all() or not holds.any():
                return
            terms = np.stack([self._terms[key][remaining] for key in keys])
            p_values = _test_terms(terms, selected[remaining], holds.astype(float))
            if p_values.min() > self._max_p_value:
                return
            key = keys[int(p_values.argmin())]
            relation, threshold, choice, is_met, flips = _find_condition(self._values[key][remaining], holds)
            selected, shares = np.hstack([selected, self._terms[key]]), (holds[is_met].mean(), holds[~is_met].mean())
            if shares[1] - shares[0] >= MIN_SHARE_DIFFERENCE:
                flips_to = str(pd.Series(signs[remaining][is_met & ~holds]).mode()[0]) if flips else ""
                yield Driver(key, relation, threshold, choice, *shares, flips_to)
                remaining = remaining[~is_met]


def _build_terms(values: NDArray[Any]) -> Values:
    """By [draw, term]: a parabola in a number's rank, which allows for a peak, or an indicator for each choice."""
    if values.dtype.kind == "U":
        indicators: Values = (values[:, np.newaxis] == np.unique(values)[:MAX_CHOICE_TERMS]).astype(float)
        return indicators
    ranks = 2 * pd.Series(values).rank(pct=True).to_numpy() - 1
    return np.column_stack([ranks, ranks**2])


def _test_terms(terms: Values, selected: Values, outcome: Values) -> Values:
    """For `terms` by [setting, draw, term], each setting's p-value in a regression that has `selected` already."""
    vectors, sizes, _ = np.linalg.svd(selected, full_matrices=False)
    basis = vectors[:, sizes > TOLERANCE]
    residuals, terms = outcome - basis @ (basis.T @ outcome), terms - basis @ (basis.T @ terms)
    eigenvalues, eigenvectors = np.linalg.eigh(terms.mT @ terms)
    is_used, total = eigenvalues > TOLERANCE, residuals @ residuals
    projections = np.einsum("stu,st->su", eigenvectors, residuals @ terms)
    explained = (projections**2 / np.where(is_used, eigenvalues, np.inf)).sum(-1)
    used_degrees = is_used.sum(-1)
    free_degrees = len(outcome) - basis.shape[1] - used_degrees
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = explained / used_degrees / (np.maximum(total - explained, TOLERANCE) / free_degrees)
        p_values: Values = np.nan_to_num(fdtrc(used_degrees, free_degrees, statistics), nan=1.0)
    return p_values


def _find_condition(values: NDArray[Any], holds: Mask) -> Condition:
    """If the verdict flips, the split that misclassifies fewest draws, which is where it holds in half of them.

    Otherwise the split that best separates the shares.
    """
    levels, inverse = np.unique(values, return_inverse=True)
    counts: Values = np.stack([np.bincount(inverse), np.bincount(inverse, holds)])
    if not (is_choice := values.dtype.kind == "U"):
        below = counts.cumsum(axis=1)[:, :-1]
        counts = np.hstack([below, counts.sum(axis=1, keepdims=True) - below])
    sizes, hold_counts = counts
    other_sizes, other_hold_counts = len(holds) - sizes, holds.sum() - hold_counts
    excess = sizes - 2 * hold_counts
    index = int(excess.argmax())
    z_scores = excess / np.sqrt(sizes), (2 * other_hold_counts - other_sizes) / np.sqrt(other_sizes)
    flips = all(each[index] >= MIN_FLIP_Z for each in z_scores)
    if not flips:
        separation = (other_hold_counts / other_sizes - hold_counts / sizes) * np.sqrt(sizes * other_sizes)
        is_large = np.minimum(sizes, other_sizes) >= MIN_SIDE_SHARE * len(holds)
        index = int(np.where(is_large | ~is_large.any(), separation, -np.inf).argmax())
    if is_choice:
        return Condition("is", np.nan, str(levels[index]), inverse == index, flips)
    is_above, index = divmod(index, len(levels) - 1)
    threshold = float(levels[index : index + 2].mean())
    if is_above:
        return Condition("above", threshold, "", inverse > index, flips)
    return Condition("below", threshold, "", inverse <= index, flips)
