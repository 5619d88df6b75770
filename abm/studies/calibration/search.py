"""Choosing the points to run: first Optuna looks for the best fit, and then the region around it is mapped.

Points go out in batches whose sizes do not depend on the number of jobs, so neither does the answer.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
lazy import optuna

from abm.measures import Values
from abm.randomness import build_generator, derive_key
from abm.studies.calibration.region import Region, find_region, snap_points
from abm.studies.ranges import Interval

BATCH_SIZE, ROUNDS = 16, 5


@dataclass(eq=False)
class Search:
    intervals: Sequence[Interval]
    compute_residuals: Callable[[Values], Values]
    """From points of the unit cube to the model minus the targets, by [point, target]."""
    seed: int
    points: list[Values] = field(default_factory=list)
    residuals: list[Values] = field(default_factory=list)

    def find_best_point(self, trials: int, errors: Values) -> Values:
        """The best of round_trials trials."""
        with _silence_optuna():
            seed = derive_key(self.seed, 0, "search") >> 32
            sampler = optuna.samplers.TPESampler(
                seed=seed, n_startup_trials=trials // 2, multivariate=True, constant_liar=True
            )
            study = optuna.create_study(sampler=sampler)
            space = {each.key: optuna.distributions.FloatDistribution(0, 1) for each in self.intervals}
            for done in range(0, trials, BATCH_SIZE):
                batch = [study.ask(space) for _ in range(min(BATCH_SIZE, trials - done))]
                residuals = self._run_points(np.array([[trial.params[name] for name in space] for trial in batch]))
                for trial, misfit in zip(batch, ((residuals / errors) ** 2).sum(-1), strict=True):
                    study.tell(trial, misfit)
            return self.points[int(study.best_trial.number)]

    def map_region(self, trials: int, whiten: Callable[[Values], Values]) -> Region:
        """Each round runs the likeliest point, the region's edges and points within it, which rules more out."""
        rng = build_generator(self.seed, 0, "region")

        def find_current_region() -> Region:
            return find_region(self.intervals, np.array(self.points), whiten(np.array(self.residuals)), rng)

        for round_trials in np.array_split(range(trials), ROUNDS):
            region = find_current_region()
            candidates = np.vstack(
                [region.promising, rng.permutation(region.edges), rng.choice(region.points, len(round_trials))]
            )
            self._run_points(candidates[: len(round_trials)])
        return find_current_region()

    def _run_points(self, points: Values) -> Values:
        points = snap_points(self.intervals, points.round(6))
        residuals = self.compute_residuals(points)
        self.points += list(points)
        self.residuals += list(residuals)
        return residuals


@contextmanager
def _silence_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
