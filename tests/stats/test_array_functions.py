"""The statistics on arrays, against SciPy and against samples whose truth is known."""

import numpy as np
import pytest
from scipy import stats as reference
from support.scenarios import load_small_scenario

import abm
from abm import stats


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.mark.parametrize(("level", "comparisons"), [(0.95, 1), (0.8, 1), (0.95, 7)])
def test_an_estimate_is_the_t_interval_of_the_values_that_were_taken(rng, level, comparisons):
    samples = rng.normal(size=(9, 4))
    samples[:3, 1], samples[1:, 2], samples[:, 3] = np.nan, np.nan, np.nan
    found = stats.estimate(samples, axis=0, level=level, comparisons=comparisons)
    for column, taken in enumerate([samples[:, 0], samples[3:, 1]]):
        expected = reference.ttest_1samp(taken, 0).confidence_interval(1 - (1 - level) / comparisons)
        assert (found.low[column], found.high[column]) == pytest.approx(expected)
    assert found.replicates.tolist() == [9, 6, 1, 0]
    assert found.mean[2] == samples[0, 2]
    assert np.isnan([*found.low[2:], *found.high[2:], found.mean[3]]).all()


def test_adjusted_intervals_hold_together(rng):
    families = rng.normal(size=(2000, 20, 8))
    alone, together = (stats.estimate(families, comparisons=count) for count in (1, 20))
    assert ((alone.low < 0) & (alone.high > 0)).all(1).mean() == pytest.approx(0.95**20, abs=0.04)
    assert ((together.low < 0) & (together.high > 0)).all(1).mean() == pytest.approx(0.95, abs=0.015)


def test_a_window_averages_the_steps_that_have_a_value():
    values = np.array([[9, 1, np.nan, 4, 9], [9, 1, 2, 6, 9], [9, np.nan, np.nan, np.nan, 9]])
    np.testing.assert_array_equal(stats.compute_window_mean(values, (1, 3), axis=1), [2.5, 3, np.nan])


@pytest.mark.parametrize("precision", [5, 0.9, 0.3, 0.01])
def test_the_replicates_needed_are_the_minimum_for_the_precision(rng, precision):
    samples = rng.normal(size=12)
    needed = stats.replicates_for(stats.estimate(samples), precision)
    enough, fewer = (reference.t.ppf(0.975, n - 1) * samples.std(ddof=1) / np.sqrt(n) for n in (needed, needed - 1))
    assert enough <= precision < fewer
    assert np.isnan(stats.replicates_for(stats.estimate([1.0]), precision))


@pytest.mark.parametrize("arms", [2, 6])
def test_among_equal_arms_a_winner_is_rarely_sure(rng, arms):
    ranking = stats.rank(rng.normal(size=(3000, arms, 10)))
    assert ranking.sure.mean() < 0.06
    assert ranking.contenders[:, 0].mean() > 0.95


def test_a_ranking_pairs_replicates_and_passes_over_missing_arms(rng):
    noise = 100 * rng.normal(size=20)
    scores = noise + np.array([[0], [1], [np.nan], [1.001]]) + 0.1 * rng.normal(size=(4, 20))
    assert stats.rank(scores).contenders.tolist() == [False, True, False, True]
    assert not stats.rank(scores).sure
    assert stats.rank(scores[:3])[:2] == (1, True)
    assert not stats.rank(scores[:2, :1]).sure
    assert not stats.rank([noise, noise]).sure
    assert stats.rank(np.full((2, 5), np.nan))[:2] == (-1, False)


ONE_HUMP = {
    "flat": lambda rng, size: rng.random(size),
    "normal": lambda rng, size: rng.normal(size=size),
    "exponential": lambda rng, size: rng.exponential(size=size),
    "lognormal": lambda rng, size: rng.lognormal(0, 1.5, size),
    "piled at an end": lambda rng, size: 1 - rng.beta(0.3, 3, size),
    "heavy tails": lambda rng, size: rng.standard_t(2, size),
    "shares of few agents": lambda rng, size: rng.binomial(8, 0.3, size) / 8,
}


@pytest.mark.parametrize("shape", ONE_HUMP)
def test_a_unimodal_sample_is_rarely_split(rng, shape):
    assert max(stats.split(ONE_HUMP[shape](rng, (600, count))).found.mean() for count in (10, 30, 200)) < 0.035


@pytest.mark.parametrize(("count", "distance", "share"), [(30, 10, 0.5), (100, 6, 0.5), (100, 20, 0.15)])
def test_two_outcomes_are_found_and_described(rng, count, distance, share):
    upper = rng.random((200, count)) < share
    parts = stats.split(rng.normal(size=upper.shape) + distance * upper)
    assert parts.found.mean() > 0.95
    described = [np.nanmean(each) for each in (parts.lower, parts.upper, parts.upper_share)]
    assert described == pytest.approx([0, distance, share], abs=0.08)


def test_neighbouring_values_of_a_coarse_scale_are_one_outcome():
    ends = [0] * 20 + [1] * 10 + [np.nan]
    assert stats.split([ends, ends], resolution=[1, 0.01]).found.tolist() == [False, True]
    assert stats.split(ends)[1:] == (0, 1, pytest.approx(1 / 3))
    assert not stats.split([[0.5] * 30, [np.nan] * 30]).found.any()


@pytest.mark.parametrize(
    ("measure", "low", "high", "truth", "word"),
    [
        ("public_support", 0.1, 0.2, True, "helps"),
        ("public_support", 0.1, 0.2, False, "harms"),
        ("public_support", -0.2, -0.1, False, "helps"),
        ("polarization", 0.1, 0.2, True, "raises"),
        ("brier", 0.1, 0.2, False, "harms"),
        ("polarization", -0.1, 0.2, True, "unclear"),
        ("polarization", 0, 0, True, "none"),
        ("polarization", np.nan, np.nan, True, ""),
        ("extremity", -0.2, -0.1, True, "lowers"),
    ],
)
def test_verdicts(measure, low, high, truth, word):
    scenario = abm.load_scenario({"world": {"truth": truth}})
    assert stats.judge_effect(scenario, measure, low, high) == word


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        (
            (-0.05, -0.07, -0.03),
            "lowered polarization among all agents by 0.050 (95% interval -0.070 to -0.030).",
        ),
        ((0.2, 0.00004, 0.4), "(95% interval +0.00004 to +0.40000)."),
        ((0.002, 0.001, 0.003), "had a negligible effect on polarization"),
        ((0.01, -0.02, 0.04), "had no detectable effect on polarization"),
        ((0, 0, 0), "exactly the same in every replicate."),
        ((0.01, np.nan, np.nan), "by +0.010 in one replicate. That gives no interval"),
    ],
)
def test_sentences(numbers, words):
    assert words in stats.sentence(load_small_scenario(), "nudge", "all", "polarization", *numbers)


def test_bad_levels_and_precisions_are_refused():
    with pytest.raises(abm.InputError, match="level = 95"):
        stats.estimate([1, 2], level=95)
    with pytest.raises(abm.InputError, match="precision = 0"):
        stats.replicates_for(stats.estimate([1, 2]), 0)
