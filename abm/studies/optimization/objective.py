"""How plans are scored, ranked and compared. Losses are effects with the sign by which lower is better."""

from dataclasses import dataclass
from itertools import product
from math import ceil, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, ndtri

from abm.measures import Values
from abm.stats.intervals import LEVEL, estimate

BOOTSTRAP_SAMPLES = 400
LATTICE_DIVISIONS = {1: 1, 2: 6, 3: 3, 4: 2}
"""By number of objectives: the resolution of the weights with which a Pareto front is searched."""
TAIL = (1 - LEVEL) / 2


class Scores(NamedTuple):
    """Paired differences from control. A sample is a replicate, or a parameter set."""

    losses: Values
    """By [plan, objective, sample]."""
    brier_excess: Values
    """By [plan, constraint, sample]: the rise of the Brier score beyond the tolerance. There may be no constraint."""


class Interval(NamedTuple):
    value: Values
    low: Values
    high: Values


@dataclass(frozen=True)
class Statistic:
    """What is optimised over the last axis of losses: the mean, or the loss at a low `quantile` of the benefit."""

    quantile: float | None = None

    @property
    def min_samples(self) -> int:
        """The fewest that give an interval."""
        return 2 if self.quantile is None else ceil(log(TAIL) / log(1 - self.quantile))

    def compute_value(self, losses: Values) -> Values:
        return np.asarray(losses.mean(-1) if self.quantile is None else np.quantile(losses, 1 - self.quantile, axis=-1))

    def compute_interval(self, losses: Values) -> Interval:
        """A t interval for the mean, and order statistics for a quantile."""
        if self.quantile is None:
            return Interval(*estimate(losses)[:3])
        count, ordered = losses.shape[-1], np.sort(losses)
        low, high = np.searchsorted(bdtr(np.arange(count), count, 1 - self.quantile), [TAIL, 1 - TAIL])
        return Interval(self.compute_value(losses), ordered[..., max(low - 1, 0)], ordered[..., min(high, count - 1)])

    def compute_difference(self, losses: Values, reference: Values, comparisons: int) -> Interval:
        """Paired, with intervals that hold together over `comparisons`. A quantile's are from the bootstrap."""
        if self.quantile is None:
            return Interval(*estimate(losses - reference, comparisons=comparisons)[:3])
        count = losses.shape[-1]
        resamples = np.random.default_rng(0).integers(count, size=(BOOTSTRAP_SAMPLES, count))
        differences = [
            self.compute_value(losses[..., each]) - self.compute_value(reference[..., each]) for each in resamples
        ]
        half_width = ndtri(1 - TAIL / max(comparisons, 1)) * np.std(differences, axis=0)
        difference = self.compute_value(losses) - self.compute_value(reference)
        return Interval(difference, difference - half_width, difference + half_width)


def build_weights(objective_count: int) -> Values:
    """By [direction, objective]: a lattice on the simplex. The first direction is the first objective alone."""
    divisions = LATTICE_DIVISIONS[objective_count]
    points = product(range(divisions, -1, -1), repeat=objective_count)
    return np.array([np.divide(each, divisions) for each in points if sum(each) == divisions])


def compute_violations(scores: Scores) -> Values:
    """By plan: the largest excess of a Brier score, or 0 if the plan meets the constraint."""
    # No margin for noise: a search would use it, and return a harmful plan that is too small to detect.
    violations: Values = scores.brier_excess.mean(-1).max(-1, initial=0)
    return violations


def rank_by_direction(scores: Scores, statistic: Statistic, weights: Values) -> NDArray[np.intp]:
    """By [direction, rank], the plans' indices. Those that violate the Brier constraint are last, and ties keep order.

    Each direction is a Chebyshev scalarisation, which also finds the concave parts of a Pareto front.
    """
    violations, values = compute_violations(scores), statistic.compute_value(scores.losses)
    feasible = values[violations == violations.min()]
    spans = np.ptp(feasible, axis=0)
    scaled = (values - feasible.min(0)) / np.where(spans > 0, spans, 1)
    return np.array([np.lexsort((scaled.sum(-1), (scaled * each).max(-1), violations)) for each in weights])


def find_non_dominated(values: Values) -> NDArray[np.bool_]:
    """From losses by [plan, objective]."""
    differences = values[:, np.newaxis] - values
    return ~np.asarray(((differences >= 0).all(-1) & (differences > 0).any(-1)).any(-1))
