"""o' L+ o, for a network's Laplacian L, without forming its pseudo-inverse."""

from collections.abc import Callable
from math import nan

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from abm.measures.standard import Values

TOLERANCE = 1e-6
MAX_ITERATIONS = 20_000
MAX_DIRECT_CYCLES = 2_000
MAX_ITERATIVE_ASPECT_RATIO = 40


class Laplacian:
    """Of a symmetric matrix of weights. The constructor does the work that all opinions share."""

    def __init__(self, ties: sparse.csr_array) -> None:
        self._degree = ties.sum(axis=1)
        self._matrix = sparse.csr_array(sparse.diags_array(self._degree) - ties)
        count, self._component = csgraph.connected_components(ties, directed=False)
        self._component_sizes = np.bincount(self._component)
        cycles = ties.nnz // 2 - ties.shape[0] + count
        # Iterating is slow on long, thin networks and on trees, which are just the ones whose factors stay sparse.
        is_direct = cycles <= MAX_DIRECT_CYCLES or _compute_aspect_ratio(ties) > MAX_ITERATIVE_ASPECT_RATIO
        self._solve = self._build_direct_solver() if is_direct else self._solve_iteratively

    def compute_energy(self, opinions: Values) -> float:
        """The pseudo-inverse sees only differences inside a component."""
        centred = opinions - (np.bincount(self._component, opinions) / self._component_sizes)[self._component]
        if np.abs(centred).max() <= 1e-9 * np.abs(opinions).max():  # only rounding error remains
            return 0.0
        return float(np.abs((centred * self._solve(centred)).sum()))

    def _build_direct_solver(self) -> Callable[[Values], Values]:
        """With each component's best-connected agent held at 0, the rest have one solution."""
        by_degree = np.argsort(-self._degree, kind="stable")
        free = np.sort(np.delete(by_degree, np.unique(self._component[by_degree], return_index=True)[1]))
        try:
            factors = linalg.splu(
                self._matrix[free][:, free].tocsc(),
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0,
                options={"SymmetricMode": True},
            )
        except RuntimeError:  # weights so unequal that rounding cuts the network in two
            return lambda centred: centred * nan

        def solve_directly(centred: Values) -> Values:
            solution = np.zeros_like(centred)
            solution[free] = factors.solve(centred[free])
            return solution

        return solve_directly

    def _solve_iteratively(self, centred: Values) -> Values:
        scale = sparse.diags_array(1 / np.where(self._degree > 0, self._degree, 1))
        solution, failed = linalg.cg(self._matrix, centred, rtol=TOLERANCE, maxiter=MAX_ITERATIONS, M=scale)
        return centred * nan if failed else np.asarray(solution)


def _compute_aspect_ratio(ties: sparse.csr_array) -> float:
    """Length over width, once the agents are put in breadth-first order."""
    position = np.argsort(csgraph.reverse_cuthill_mckee(ties, symmetric_mode=True)).astype(np.int32)
    tied = np.flatnonzero(np.diff(ties.indptr))
    earliest = np.minimum.reduceat(position[ties.indices], ties.indptr[tied])
    widths = np.maximum(position[tied] - earliest, 0).astype(float)
    return float(widths.sum() ** 3 / (widths**2).sum() ** 2)
