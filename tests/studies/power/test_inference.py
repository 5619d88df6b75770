import numpy as np
import pytest
from scipy import stats

from abm.studies.power.inference import fit_treatment_effect


def draw_trial(cluster_sizes):
    rng = np.random.default_rng(1)
    clusters = rng.permutation(np.repeat(np.arange(len(cluster_sizes)), cluster_sizes))
    baseline, treated = rng.normal(size=len(clusters)), clusters % 2 == 1
    return baseline + rng.normal(size=len(clusters)) + np.sin(clusters), treated, baseline, clusters


def test_individual_assignment_uses_students_t_test():
    outcomes, treated, _, _ = draw_trial([9, 14])
    fit, expected = (
        fit_treatment_effect(outcomes, treated, None, None),
        stats.ttest_ind(outcomes[treated], outcomes[~treated]),
    )
    assert (fit.estimate / fit.standard_error, fit.degrees_of_freedom) == pytest.approx(
        (expected.statistic, expected.df)
    )


@pytest.mark.parametrize("is_adjusted", [False, True])
def test_the_cluster_variance_equals_its_definition_with_dense_matrices(is_adjusted):
    outcomes, treated, baseline, clusters = draw_trial([1, 3, 20, 7, 2, 11, 5])
    design = np.column_stack([np.ones(len(outcomes)), *[baseline] * is_adjusted, treated])
    projection = np.linalg.pinv(design)
    annihilator, contrast, columns = np.eye(len(outcomes)) - design @ projection, projection[-1], []
    for cluster in np.unique(clusters):
        rows = clusters == cluster
        columns.append(annihilator[:, rows] @ np.linalg.solve(annihilator[np.ix_(rows, rows)], contrast[rows]))
    eigenvalues = np.linalg.eigvalsh(np.inner(columns, columns))
    expected = contrast @ outcomes, np.linalg.norm(columns @ outcomes), eigenvalues.sum() ** 2 / (eigenvalues**2).sum()
    assert fit_treatment_effect(outcomes, treated, baseline if is_adjusted else None, clusters) == pytest.approx(
        expected
    )


def test_the_cluster_variance_is_the_jackknifes():
    outcomes, treated, _, clusters = draw_trial([2, 9, 4, 6, 12, 3])
    fit = fit_treatment_effect(outcomes, treated, None, clusters)
    masks = (clusters != cluster for cluster in range(6))
    estimates = np.array([outcomes[mask & treated].mean() - outcomes[mask & ~treated].mean() for mask in masks])
    assert fit.standard_error == pytest.approx(np.linalg.norm(estimates - fit.estimate))


def test_degenerate_samples_give_no_spurious_effect():
    outcomes, treated, baseline, clusters = draw_trial([5, 5, 5])
    assert np.isnan(fit_treatment_effect(outcomes, treated, None, clusters)).all()
    assert fit_treatment_effect(np.full(15, 0.3), treated, None, None).estimate == 0
    assert fit_treatment_effect(baseline, treated, baseline, None).estimate == 0
    assert fit_treatment_effect(outcomes, treated, np.zeros(15), None) == fit_treatment_effect(
        outcomes, treated, None, None
    )
