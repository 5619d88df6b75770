"""The settings that fit about as well as the best, and what their shape says is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.stats import rankdata

from abm.measures import Values
from abm.studies.calibration.emulator import Emulator
from abm.studies.ranges import Interval

# The 95% point of chi-squared with one degree of freedom, so that each setting's range is its 95% profile interval.
TOLERANCE = 3.84
WALKERS, STEPS, STARTS = 200, 60, 2000
LIMIT_MARGIN, MAX_IDENTIFIED_WIDTH, RIDGE_CORRELATION = 0.02, 0.5, 0.8


@dataclass(frozen=True, eq=False)
class Region:
    best: int
    """The index of the best point that was run, going by the emulator, which averages out their Monte Carlo error."""
    points: Values
    """Spread over all that is not ruled out, in the unit cube."""
    promising: Values
    """The one of them that is predicted to fit best."""

    @property
    def edges(self) -> Values:
        return np.vstack([self.points[self.points.argmin(0)], self.points[self.points.argmax(0)]])


def snap_points(intervals: Sequence[Interval], points: Values) -> Values:
    return np.column_stack([each.snap_units(units) for each, units in zip(intervals, points.T, strict=True)])


def find_region(intervals: Sequence[Interval], tried: Values, residuals: Values, rng: np.random.Generator) -> Region:
    """Walkers go downhill on the emulator until they are in the region, and then wander about it."""
    emulator = Emulator(tried, residuals)
    smoothed = emulator.misfit(tried)[0]
    # Where even the best misses by more than the errors allow, the errors are taken to be that much larger.
    limit = smoothed.min() + TOLERANCE * max(1, smoothed.min() / residuals.shape[1])

    def compute_objective(points: Values) -> Values:
        return np.maximum(emulator.misfit(snap_points(intervals, points))[1], float(limit))

    starts = np.vstack([tried, rng.random((STARTS, len(intervals)))])
    walkers = starts[np.argsort(compute_objective(starts), kind="stable")[:WALKERS]]
    objectives, inside = compute_objective(walkers), [tried[smoothed <= limit]]
    for step in range(STEPS):
        # The difference between two walkers tends to point along a ridge.
        along = rng.permutation(walkers) - rng.permutation(walkers) + 0.02 * rng.normal(size=walkers.shape)
        moved = np.clip(walkers + along * 10 ** rng.uniform(-1.5, 0, (len(walkers), 1)), 0, 1)
        new = compute_objective(moved)
        taken = new <= objectives
        walkers[taken], objectives[taken] = moved[taken], new[taken]
        if step == STEPS // 2 and (objectives <= limit).any():
            stuck = objectives > limit
            walkers[stuck], objectives[stuck] = rng.choice(walkers[~stuck], stuck.sum()), limit
        elif step > STEPS // 2:
            inside.append(walkers[taken & (objectives <= limit)])
    points = snap_points(intervals, np.vstack(inside))
    return Region(int(smoothed.argmin()), points, points[emulator.misfit(points)[0].argmin()])


def build_settings_table(intervals: Sequence[Interval], best: Values, points: Values) -> pd.DataFrame:
    """setting, best, low, high, status, trades_with, lower_limit, upper_limit."""
    lowest, highest = points.min(0), points.max(0)
    limits = snap_points(intervals, np.repeat([[0.0], [1.0]], len(intervals), axis=1))
    at_limit = (lowest <= limits[0] + LIMIT_MARGIN) | (highest >= limits[1] - LIMIT_MARGIN)
    wide, trades = highest - lowest > MAX_IDENTIFIED_WIDTH * (limits[1] - limits[0]), _find_trade_offs(points)
    rows = []
    for at, each in enumerate(intervals):
        # On a ridge, one setting's range may be narrow only because another's limits cut the ridge short.
        on_ridge = trades[at].any() and (wide[trades[at]].any() or wide[at] or at_limit[trades[at]].any())
        findings = {"ridge": on_ridge, "unidentified": wide[at], "at a limit": at_limit[at]}
        status = next((name for name, found in findings.items() if found), "identified")
        partners = ", ".join(other.key for other, traded in zip(intervals, trades[at], strict=True) if traded)
        values = (float(each.compute_value(unit[at])) for unit in (best, lowest.round(6), highest.round(6)))
        rows.append((each.key, *values, status, partners, float(each.low), float(each.high)))
    columns = ["setting", "best", "low", "high", "status", "trades_with", "lower_limit", "upper_limit"]
    return pd.DataFrame(rows, columns=columns)


def _find_trade_offs(points: Values) -> np.ndarray:
    """By [setting, setting]: whether one makes up for the other while the rest stay fixed. Ranks allow for curves."""
    ranks = rankdata(points, axis=0) / len(points)
    ranks -= ranks.mean(0)
    precision = np.linalg.inv(ranks.T @ ranks / len(points) + 1e-6 * np.eye(points.shape[1]))
    partial = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    trades: np.ndarray = (partial > RIDGE_CORRELATION) & ~np.eye(len(partial), dtype=bool)
    return trades
