"""Whether replicates fall into two distinct outcomes, which their mean would hide.

A unimodal distribution, however skewed, has no interval that is less dense than some interval on each side of it.
So every interval of the sorted replicates is tested as a valley, against the densest intervals below and above it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abm.measures import Values
from abm.randomness import build_generator

FALSE_POSITIVE_RATE = 0.01
UNIFORM_SAMPLE_COUNT = 2000
MIN_REPLICATES = 6
MAX_QUANTILES = 48
VALLEY_SPANS = (1, 2, 4, 8)
MODE_SPANS = (2, 3, 5, 8, 13, 21)


class Split(NamedTuple):
    found: NDArray[np.bool_]
    lower: Values
    """The mean of the lower outcome. Like the next two, it is NaN where there is no split."""
    upper: Values
    upper_share: Values
    """The share of replicates in the upper outcome."""


def split(samples: ArrayLike, axis: int = -1, *, resolution: ArrayLike = 0.0) -> Split:
    """Look for two outcomes along an axis of replicates.

    `resolution` is the smallest step that a value can take, such as 1 / agents for a share. Neighbouring values of so
    coarse a scale are not distinct outcomes.
    """
    values = np.sort(np.moveaxis(np.asarray(samples, dtype=np.float64), axis, -1))
    shape, rows = values.shape[:-1], values.reshape(-1, values.shape[-1])
    steps, counts = np.broadcast_to(resolution, shape).ravel(), np.isfinite(rows).sum(-1)
    cutoff = np.full((len(rows), 1), np.nan)
    for count in np.unique(counts[counts >= MIN_REPLICATES]):
        selected = (counts == count) & (rows[:, 0] < rows[:, count - 1])
        ranks = np.linspace(0, count - 1, min(count, MAX_QUANTILES)).round().astype(int)
        tolerance = np.maximum(steps[selected], _detect_lattice_step(rows[selected, :count]))
        evidence, middle = _find_deepest_valley(rows[selected][:, ranks], tolerance)
        cutoff[selected, 0] = np.where(evidence > _compute_threshold(tuple(ranks)), middle, np.nan)
    below, above = rows <= cutoff, rows > cutoff
    with np.errstate(invalid="ignore"):
        lower, upper = (rows.sum(-1, where=side) / side.sum(-1) for side in (below, above))
        share = above.sum(-1) / (below | above).sum(-1)
    return Split(*(np.asarray(each).reshape(shape) for each in (~np.isnan(share), lower, upper, share)))


@cache
def _compute_threshold(ranks: tuple[int, ...]) -> float:
    """The evidence that uniform samples rarely exceed. Of unimodal distributions, they give the most."""
    gaps = build_generator(0, 0, "flat samples").gamma(
        np.diff(ranks, prepend=-1), size=(UNIFORM_SAMPLE_COUNT, len(ranks))
    )
    return float(
        np.quantile(_find_deepest_valley(gaps.cumsum(-1), np.zeros(UNIFORM_SAMPLE_COUNT))[0], 1 - FALSE_POSITIVE_RATE)
    )


def _find_deepest_valley(points: Values, resolution: Values) -> tuple[Values, Values]:
    """The evidence for each row's clearest valley, and its middle. `points` are evenly spaced quantiles."""
    tolerance = np.maximum(resolution, 1e-6 * np.abs(points).max(-1))[:, np.newaxis]
    rows, count = points.shape
    modes = []
    for span in MODE_SPANS:
        if span < count:
            widths, padding = points[:, span:] - points[:, :-span] + tolerance, np.full((rows, span), np.nan)
            below = np.hstack([padding, np.minimum.accumulate(widths, 1)])
            above = np.hstack([np.minimum.accumulate(widths[:, ::-1], 1)[:, ::-1], padding])
            modes.append((span, below, above))

    best, cutoff = np.zeros(rows), np.full(rows, np.nan)
    for span in (span for span in VALLEY_SPANS if span < count):
        start, end = points[:, :-span], points[:, span:]
        width = np.maximum(end - start - tolerance, 0)
        left = np.max([_compute_evidence(span, width, size, below[:, :-span]) for size, below, _ in modes], 0)
        right = np.max([_compute_evidence(span, width, size, above[:, span:]) for size, _, above in modes], 0)
        evidence = np.minimum(left, right)
        indices = np.arange(rows), evidence.argmax(-1)
        cutoff = np.where(evidence[indices] > best, (start[indices] + end[indices]) / 2, cutoff)
        best = np.maximum(best, evidence[indices])
    return best, cutoff


def _detect_lattice_step(rows: Values) -> Values:
    """Repeated values among three or more distinct ones indicate a discrete scale."""
    gaps = np.diff(rows)
    coarse = (gaps == 0).any(-1) & ((gaps > 0).sum(-1) > 1)
    return np.where(coarse, gaps.min(-1, where=gaps > 0, initial=np.inf), 0)


def _compute_evidence(in_valley: int, valley_width: Values, in_mode: int, mode_width: Values) -> Values:
    """The log likelihood ratio for the valley being less dense than the mode, against their being equally dense."""
    expected, observed = valley_width / (valley_width + mode_width), in_valley / (in_valley + in_mode)
    expected = np.fmax(expected, observed)  # no evidence from a denser valley, or where there is no mode
    ratio: Values = in_valley * np.log(observed / expected) + in_mode * np.log((1 - observed) / (1 - expected))
    return ratio
