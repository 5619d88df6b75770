"""From a `blocks` network's `mixing` table, which may be partial, to the number of ties between each two groups."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

lazy import numpy as np
lazy from numpy.typing import NDArray

from abm.errors import suggest_names
from abm.scenario.keys import join_key
from abm.scenario.schema.fields import SettingError

type Matrix = NDArray[np.float64]
type Mixing = Mapping[str, Mapping[str, float]]

MIXING_KEY = "network.mixing"
MAX_MIXING_GROUPS = 100
# These allow for rounded shares. The first is absolute, and the second is relative to the mean degree.
SHARE_TOLERANCE = 0.01
DEGREE_TOLERANCE = 0.025
MAX_ITERATIONS = 2000
CONVERGENCE_TOLERANCE = 1e-10


def compute_tie_counts(mixing: Mixing, groups: Sequence[str], sizes: Sequence[int], tie_count: int) -> Matrix:
    """The expected number of ties between each two groups, as an upper triangular matrix that sums to `tie_count`."""
    if len(groups) > MAX_MIXING_GROUPS:
        raise SettingError(MIXING_KEY, f": there are {len(groups):,} groups; the limit is {MAX_MIXING_GROUPS}.")
    entries = []
    for row, shares in mixing.items():
        for path in ([row], *([row, column] for column in shares)):
            if path[-1] not in groups:
                problem = f"there is no group {path[-1]!r}. {suggest_names(path[-1], groups)}"
                raise SettingError(f"{MIXING_KEY}.{join_key(path)}", f": {problem}")
        entries += [(groups.index(row), groups.index(column), share) for column, share in shares.items()]
    endpoints = _solve_endpoints(tuple(entries), tuple(groups), tuple(sizes))
    counts: Matrix = np.triu(endpoints) + np.triu(endpoints, 1)
    counts *= tie_count / counts.sum()
    pair_counts = count_pairs(sizes)
    for first, second in np.argwhere(counts > pair_counts + 0.5):
        raise SettingError(
            MIXING_KEY,
            f": it needs {counts[first, second]:,.0f} ties from {groups[first]!r} to {groups[second]!r}, but there are "
            f"only {pair_counts[first, second]:,} such pairs of agents. Lower that share or network.mean_degree, or "
            "raise network.size.",
        )
    return counts


def count_pairs(sizes: Sequence[int]) -> NDArray[np.int64]:
    """The number of distinct pairs of agents in each two groups."""
    pair_counts = np.outer(sizes, sizes)
    np.fill_diagonal(pair_counts, [size * (size - 1) // 2 for size in sizes])
    return pair_counts


@lru_cache(maxsize=64)
def _solve_endpoints(
    entries: tuple[tuple[int, int, float], ...], groups: tuple[str, ...], group_sizes: tuple[int, ...]
) -> Matrix:
    """Entry (i, j) is group i's size times its share of ties to group j.

    Ties are mutual, so the matrix is symmetric. All groups have one mean degree, so row i sums to group i's size.
    """
    sizes = np.array(group_sizes, dtype=np.float64)
    stated = np.full((len(groups), len(groups)), np.nan)
    for row, column, share in entries:
        stated[row, column] = share
    # Least-squares weights for two values of one entry: an error changes the smaller group's share more.
    weights = sizes**2 / np.add.outer(sizes**2, sizes**2)
    own = stated * sizes[:, np.newaxis]
    fixed = np.where(np.isnan(own), own.T, np.where(np.isnan(own.T), own, weights * own + weights.T * own.T))
    _check_reciprocity(stated, fixed / sizes[:, np.newaxis], groups, group_sizes)

    free = np.where(np.isnan(fixed), np.outer(sizes, sizes) - np.diag(sizes), 0) / sizes.sum()
    fixed = np.nan_to_num(fixed)
    remainders = np.maximum(sizes - fixed.sum(axis=1), 0)
    # The second pass acts only if the remainders conflict, as rounded shares do.
    endpoints: Matrix = fixed + _scale_to_row_sums(_scale_to_row_sums(free, remainders, 0.5), remainders, weights)
    totals = endpoints.sum(axis=1) / sizes
    share_errors = np.nan_to_num(abs(endpoints - own * totals[:, np.newaxis])) / sizes[:, np.newaxis]
    is_unmet = (abs(totals - 1) > DEGREE_TOLERANCE) | (share_errors.max(axis=1) > SHARE_TOLERANCE * totals)
    if is_unmet.any():
        index = int((is_unmet * abs(totals - 1)).argmax())
        raise SettingError(
            MIXING_KEY,
            f" cannot be met: the shares of group {groups[index]!r}, which has {group_sizes[index]:,} of "
            f"{sum(group_sizes):,} agents, would sum to {totals[index]:.3g}, not 1. Ties are mutual and all groups "
            "have the same mean degree, so each group's shares constrain the others'. Change an entry, or omit one "
            "to have it computed.",
        )
    return endpoints


def _check_reciprocity(stated: Matrix, fitted: Matrix, groups: Sequence[str], sizes: Sequence[int]) -> None:
    for row, column in np.argwhere(abs(stated - fitted) > SHARE_TOLERANCE):
        key, reverse_key = (
            f"{MIXING_KEY}.{join_key([groups[first], groups[second]])}"
            for first, second in ((row, column), (column, row))
        )
        raise SettingError(
            key,
            f" = {stated[row, column]:g}: ties are mutual, so with {sizes[row]:,} and {sizes[column]:,} agents in "
            f"these groups, {reverse_key} = {stated[column, row]:g} implies "
            f"{stated[column, row] * sizes[column] / sizes[row]:.3g}. Omit one of the two to have it computed.",
        )


def _scale_to_row_sums(matrix: Matrix, targets: Matrix, exponents: Matrix | float) -> Matrix:
    """Iterative proportional fitting that keeps `matrix` symmetric. `exponents` and its transpose sum to 1."""
    for _ in range(MAX_ITERATIONS):
        sums = matrix.sum(axis=1)
        factors = np.divide(targets, sums, out=np.ones(len(sums)), where=sums > 0)[:, np.newaxis] ** exponents
        matrix, previous = matrix * (factors * factors.T), matrix
        if abs(matrix - previous).max() <= CONVERGENCE_TOLERANCE * targets.max():
            break
    return matrix
