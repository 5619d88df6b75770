"""The estimates on the validation page are those of the table of evidence and of the scenario `empirical`."""

import re
import runpy

import pytest
from support.scenarios import ROOT

import abm
from abm import evidence

PAGE = (ROOT / "docs" / "validation.md").read_text(encoding="utf-8")
ESTIMATES = [
    (key, experiment, *map(float, numbers))
    for key, experiment, *numbers in re.findall(r"^\| `(\w+\.[\w.]+)` \| (.*) \| (\S+) \((\S+) to (\S+)\)", PAGE, re.M)
]


def find_estimate(key, value):
    return next((row for row in ESTIMATES if row[0] == key and abs(row[2] - value) <= 0.0051), None)


def test_each_estimate_in_the_table_of_evidence_is_on_the_page():
    for row in evidence.list_rows(set(evidence.KIND_SETTINGS) - {"second_order_nudge"}):
        if estimate := row.evidence.estimate:
            *_, value, _, high = find_estimate(row.key, estimate.value)
            assert estimate.standard_error == pytest.approx((high - value) / 1.96, rel=0.12), row.key


def test_the_polls_default_leaves_the_weight_measured_after_120_days():
    *_, low, high = find_estimate("norm_correction.norm_weight", 0.3)
    defaults = {row.key: row.default for row in evidence.list_rows()}
    assert low <= defaults["norm_correction.norm_weight"] * 0.5 ** (120 / defaults["norm_correction.half_life"]) <= high


def test_empirical_sets_only_estimated_values():
    scenario = abm.load_scenario("empirical")
    values = [(f"agents.{name}", value) for name, value in scenario.agents.model_dump(exclude_defaults=True).items()]
    for group in scenario.groups.values():
        values += [("agents.prior", group.prior.mean), ("agents.prior.concentration", group.prior.concentration)]
    for (each,) in scenario.arms.values():
        values += [(f"{each.kind}.{name}", value) for name, value in each if name in each.levers and value is not None]
    assert len(values) == 14
    assert [(key, value) for key, value in values if not find_estimate(key, value)] == []


def test_the_pages_finding_is_that_of_a_run_of_empirical():
    effects = abm.run("empirical").effects.query("group == 'all'").set_index(["measure", "arm"]).sort_index()
    unmoved = effects.loc[["private_support", "public_support", "polarization", "false_posts"], "effect"]
    assert unmoved.abs().max() < 0.005
    incentive = effects.loc["falsification", "incentive"]
    assert f"by {-100 * incentive['effect']:.1f} points, from {100 * incentive['control']:.1f}." in PAGE
    assert f"Polarization is {effects.loc['polarization', 'incentive']['control']:.2f}" in PAGE


def test_the_engine_gives_the_cut_that_the_estimator_reads_as_the_lever():
    script = runpy.run_path(str(ROOT / "docs" / "write_validation.py"))
    assert script["simulate_screening_cut"](0.25, 5000) == pytest.approx(0.25, abs=0.02)
