import numpy as np
import pytest
from scipy.special import expit

from abm.studies.robustness.drivers import DriverSearch


def find_drivers(labels, holds):
    signs = np.where(holds, "positive", "negligible")
    return list(DriverSearch(labels, 1).find_drivers(list(labels), signs, "positive"))


def draw_labels(rng, setting_count=20):
    labels = {f"x{index}": rng.random(500) for index in range(setting_count)}
    return labels | {"rule": rng.choice(["a", "b", "c"], 500)}


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5])
def test_a_verdict_that_is_noise_has_no_drivers(share):
    rng = np.random.default_rng(1)
    labels = draw_labels(rng)
    search = DriverSearch(labels, 1)
    signs = np.where(rng.random((60, 500)) < share, "positive", "negative")
    assert [driver for each in signs for driver in search.find_drivers(list(labels), each, "positive")] == []


def test_the_threshold_is_where_the_verdict_holds_in_half_of_the_draws():
    rng = np.random.default_rng(2)
    labels = draw_labels(rng)
    (driver,) = find_drivers(labels, rng.random(500) < expit(20 * (labels["x3"] - 0.3)))
    assert (driver.setting, driver.relation, driver.flips_to) == ("x3", "below", "negligible")
    assert driver.threshold == pytest.approx(0.3, abs=0.05)


def test_each_condition_is_found_in_the_draws_that_meet_no_earlier_one():
    labels = draw_labels(np.random.default_rng(3))
    first, second = find_drivers(labels, (labels["rule"] != "b") & (labels["x0"] < 0.8))
    assert (first.setting, first.choice, first.share_if) == ("rule", "b", 0)
    assert (second.setting, second.relation, second.share_if, second.share_otherwise) == ("x0", "above", 0, 1)
    assert second.threshold == pytest.approx(0.8, abs=0.01)


def test_a_setting_that_only_lowers_the_share_is_no_flip():
    rng = np.random.default_rng(4)
    labels = draw_labels(rng)
    (driver,) = find_drivers(labels, rng.random(500) < np.where(labels["x1"] > 0.5, 0.65, 1))
    assert (driver.setting, driver.relation, driver.flips_to) == ("x1", "above", "")


def test_a_correlate_of_a_driver_is_not_named():
    rng = np.random.default_rng(5)
    cause = rng.random(500)
    labels = {"correlate": cause + rng.normal(0, 0.15, 500), "cause": cause}
    assert [each.setting for each in find_drivers(labels, rng.random(500) < cause)] == ["cause"]
