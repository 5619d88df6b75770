"""The stopping rule of `precision`, mostly on synthetic outcomes."""

import numpy as np
import pytest
from support.scenarios import load_small_scenario

import abm
from abm.stats import estimate
from abm.studies.precision import reach_precision


def run_until_precise(outcomes, precision, comparisons=1):
    """Return the replicate count at which the rule stops. `max_replicates` is the number of outcomes."""

    def estimate_prefix(replicate_count, _progress_share):
        return [estimate(outcomes[:replicate_count], comparisons=comparisons)]

    return reach_precision(estimate_prefix, precision, 2, len(outcomes), lambda _: None, comparisons)["replicates"]


@pytest.mark.parametrize(
    ("rate", "jump", "precision"), [(0.05, 0.5, 0.01), (0.02, 0.5, 0.01), (0.05, 0.2, 0.01), (0.1, 0.5, 0.05)]
)
def test_intervals_cover_the_mean_of_a_rare_outcome(rate, jump, precision):
    rng = np.random.default_rng(1)
    studies = rng.normal(0, 0.005, (500, 2000)) + jump * (rng.random((500, 2000)) < rate)
    intervals = [estimate(outcomes[: run_until_precise(outcomes, precision)]) for outcomes in studies]
    assert np.mean([interval.low <= rate * jump <= interval.high for interval in intervals]) >= 0.9


@pytest.mark.parametrize(
    ("precision", "comparisons", "expected"), [(0.01, 1, 300), (0.05, 1, 60), (0.05, 20, 120), (1, 1, 10)]
)
def test_a_constant_outcome_stops_at_the_minimum_replicate_count(precision, comparisons, expected):
    assert run_until_precise(np.zeros(1000), precision, comparisons) == expected


def test_a_noisy_outcome_needs_no_more_replicates_than_its_variance_requires():
    studies = np.random.default_rng(1).normal(0, 0.1, (50, 1000))
    mean_count = np.mean([run_until_precise(outcomes, 0.01) for outcomes in studies])
    assert mean_count == pytest.approx((1.96 * 0.1 / 0.01) ** 2, rel=0.1)


def test_a_narrow_interval_below_the_minimum_replicate_count_is_not_reported_as_reached():
    with pytest.warns(
        abm.ScenarioWarning, match="not reached: at max_replicates = 50 .* rare outcome.* 300 replicates"
    ):
        assert run_until_precise(np.zeros(50), 0.01) == 50


def test_a_run_and_a_sweep_apply_the_minimum_replicate_count():
    scenario = load_small_scenario("baseline", steps=5)
    assert abm.run(scenario, precision=0.1).scenario.replicates == 30
    assert abm.sweep(scenario, {"world.evidence": [0.02, 0.05]}, precision=0.1).provenance["replicates"] == 30
