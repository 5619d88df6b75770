import numpy as np
import pytest

from abm.stats import estimate
from abm.studies.robustness.noise import remove_noise


def correct_replicates(replicates):
    estimates = estimate(replicates)
    return remove_noise(estimates.mean, estimates.standard_error, replicates.shape[1])


@pytest.mark.parametrize("replicate_count", [2, 8])
def test_noise_as_large_as_the_signal_does_not_widen_the_range(replicate_count):
    rng = np.random.default_rng(1)
    noise = rng.normal(size=(4000, replicate_count)) * replicate_count**0.5
    corrected = correct_replicates(rng.normal(size=(4000, 1)) + noise)
    # Uncorrected, the quantiles would be at 2.33.
    assert np.quantile(corrected.values, [0.05, 0.95]) == pytest.approx([-1.645, 1.645], abs=0.12)
    assert corrected.noise_share == pytest.approx(0.5, abs=0.04)


def test_noise_alone_gives_no_range():
    rng = np.random.default_rng(2)
    results = [correct_replicates(3 + rng.normal(size=(500, 2))) for _ in range(100)]
    assert sum(np.ptp(each.values) > 1e-9 for each in results) <= 2
    assert min(each.noise_share for each in results) > 0.75


def test_one_outlying_replicate_does_not_hide_the_variation_of_precise_draws():
    expected = np.linspace(0, 1, 200)
    replicates = expected[:, np.newaxis] + np.random.default_rng(3).normal(0, 0.01, (200, 2))
    replicates[0, 0] = 100
    assert correct_replicates(replicates).values[1:] == pytest.approx(expected[1:], abs=0.03)


def test_exact_draws_are_unchanged_and_missing_draws_stay_missing():
    corrected = correct_replicates(np.array([[1, 1], [2, 2], [np.nan, 5]]))
    np.testing.assert_array_equal(corrected.values, [1, 2, np.nan])
    assert corrected.noise_share == 0
