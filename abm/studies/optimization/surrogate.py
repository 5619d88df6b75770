"""A Gaussian process that predicts the scores of plans, and so pools the samples of similar plans."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from abm.measures import Values
from abm.studies.optimization.objective import Scores, Statistic
from abm.studies.optimization.space import Plan, PlanSpace

MAX_OBSERVATIONS = 800
SQUARED_LENGTH_SCALE = 2.0
MIN_NOISE_RATIO = 1e-4


def fit_surrogate(
    space: PlanSpace, observed: Mapping[Plan, Scores], statistic: Statistic
) -> Callable[[Sequence[Plan]], Scores]:
    """A function that gives the posterior means, as two equal samples. Each value of `observed` holds one plan."""
    known = sorted(observed, key=lambda each: -observed[each].losses.shape[-1])[:MAX_OBSERVATIONS]
    scores = [observed[each] for each in known]
    counts = np.array([each.losses.shape[-1] for each in scores])
    values = np.array([[*statistic.compute_value(each.losses[0]), *each.brier_excess[0].mean(-1)] for each in scores])
    first_samples = np.array([np.vstack([each.losses[0], each.brier_excess[0]])[:, : counts.min()] for each in scores])
    features = _build_features(space, known)
    kernel = _compute_kernel(features, features)
    # Plans share their samples, so half the noise is taken to be smooth over plans, as the signal is.
    noise = kernel / np.maximum.outer(counts, counts) + np.diag(1 / counts)
    coefficients = []
    for output, samples in zip(values.T, first_samples.transpose(1, 0, 2), strict=True):
        noise_variance = (samples - samples.mean(0)).var(axis=1, ddof=1).mean() / 2
        ratio = max(noise_variance / (4 * output.var() or 1), MIN_NOISE_RATIO)
        coefficients.append(np.linalg.solve(kernel + ratio * noise, output - output.mean()))

    def predict_scores(plans: Sequence[Plan]) -> Scores:
        cross_kernel = _compute_kernel(_build_features(space, plans), features)
        # Rounded, so that the last bits of the linear algebra do not order equal plans.
        means = (values.mean(0) + np.einsum("pk,ok->po", cross_kernel, coefficients)).round(10)
        return Scores(*np.split(np.stack([means, means], axis=-1), [scores[0].losses.shape[1]], axis=1))

    return predict_scores


def _compute_kernel(first: Values, second: Values) -> Values:
    return np.asarray(np.exp(-cdist(first, second, "sqeuclidean") / (2 * SQUARED_LENGTH_SCALE)))


def _build_features(space: PlanSpace, plans: Sequence[Plan]) -> Values:
    """The roots of the budget's shares by option and step, and by option and target. Roots suit diminishing returns."""
    keys = [(index, each) for index, option in enumerate(space.options) for each in (*option.steps, *option.targets)]
    columns, shares = {key: column for column, key in enumerate(keys)}, np.zeros((len(plans), len(keys)))
    for row, plan in enumerate(plans):
        for (index, at, target), count in plan:
            option = space.options[index]
            share = 1.0 if option.has_fixed_cost else count * float(option.cost) / float(space.budget)
            shares[row, [columns[index, step] for step in at]] = share
            shares[row, columns[index, target]] = share * len(at)
    return np.sqrt(shares)
