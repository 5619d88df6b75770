import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.scenarios import load_small_scenario, select_rows, write_gml
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.studies.ranges import Interval
from abm.studies.sensitivity.methods import METHODS, estimate_noise_share

# peer_trust is the dummy factor: with media_share = 1, no post is read.
pytestmark = pytest.mark.filterwarnings("ignore:Varying agents.peer_trust cannot have any effect")

AGENTS = 100
# All read one fabrication that suits them, and post it unless they reject it. So false_posts is a binomial share,
# whose mean is 1 - discernment in control, and (1 - discernment) * (1 - gain) in the arm.
POSTING = {
    "steps": 1,
    "replicates": 1,
    "network": {"size": AGENTS, "mean_degree": 1},
    "agents": {"prior": 0.01, "media_share": 1, "false_share": 1},
    "arms": {"x": {"kind": "custom", "at": 1, "discernment_gain": 0.5}},
}
RANGES = {"agents.discernment": (0, 1), "arms.x.0.discernment_gain": (0, 1), "agents.peer_trust": (0, 1)}


@cache
def sobol():
    return abm.sensitivity(POSTING, RANGES, measures="false_posts", arms=["control", "x"], samples=64, jobs=1)


def run_small_analysis(**options):
    ranges = {"agents.discernment": (0, 1), "network.size": (40, 42)}
    return abm.sensitivity(POSTING, ranges, **{"measures": "false_posts", "samples": 4, "figures": False} | options)


def test_sobol_indices_match_theory_and_a_setting_with_no_influence_gets_0():
    # The effect is minus the product of two uniform numbers.
    indices = select_rows(sobol().indices, quantity="effect").set_index(["setting", "index"])
    noise = (1 / 4 - 1 / 9) / AGENTS
    variance = 7 / 144 + noise
    for setting in list(RANGES)[:2]:
        for index, truth in {"first_order": 1 / 48 / variance, "total": 1 / 36 / variance}.items():
            row = indices.loc[setting, index]
            assert row.ci_low < truth < row.ci_high
            assert row.value == pytest.approx(truth, abs=0.12)
    assert indices.loc["agents.peer_trust", "value"].abs().max() < 0.01
    share = select_rows(sobol().noise, quantity="effect").iloc[0]
    assert share.ci_low < noise / variance < share.ci_high < 0.08


def test_a_level_in_control_owes_nothing_to_the_arm():
    totals = select_rows(sobol().indices, quantity="level", arm="control", index="total").set_index("setting")["value"]
    assert totals["agents.discernment"] == pytest.approx(1, abs=0.1)
    assert totals["arms.x.0.discernment_gain"] == 0


def test_where_no_setting_matters_all_is_noise():
    results = abm.sensitivity(POSTING, {"agents.peer_trust": (0, 1)}, measures="false_posts", samples=32, jobs=1)
    assert results.noise["ci_high"][0] == 1
    assert results.noise["noise_share"][0] > 0.7
    assert (select_rows(results.indices, setting="agents.peer_trust")["value"] == 0).all()


@pytest.mark.parametrize(("method", "sample_count"), [("morris", 20), ("sobol", 32)])
def test_the_noise_share_is_unbiased_and_its_interval_covers(method, sample_count):
    rng, estimates = np.random.default_rng(1), []
    for seed in range(200):
        design = METHODS[method].design(3, sample_count, seed)
        _, seed_index = np.unique(design[..., -1] + 2 * np.arange(sample_count)[:, np.newaxis], return_inverse=True)
        noise = rng.normal(0, np.sqrt(0.3), seed_index.max() + 1)[seed_index]
        estimates.append(estimate_noise_share(design, np.sqrt(0.7 * 12) * design[..., 0] + noise))
    shares, lows, highs = np.transpose(estimates)
    assert shares.mean() == pytest.approx(0.3, abs=0.025)
    assert np.mean((lows < 0.3) & (highs > 0.3)) >= 0.9


def test_morris_intervals_cover_the_mean_effect_of_an_interaction():
    # The elementary effect of x0 on x0 * x1^2 is x1^2, whose mean is 1/3.
    designs = [METHODS["morris"].design(3, 20, seed) for seed in range(100)]
    indices = [METHODS["morris"].indices(design, design[..., 0] * design[..., 1] ** 2) for design in designs]
    means, half_widths = np.array([each["mu_star"] for each in indices])[..., 0].T
    assert means.mean() == pytest.approx(1 / 3, abs=0.02)
    assert np.mean(np.abs(means - 1 / 3) < half_widths) >= 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("low", "high"), [(0, 1), (20, 22), (-2, 2), (1, 10)])
def test_each_integer_of_a_range_is_sampled_equally_often(method, low, high):
    units = METHODS[method].design(2, 512, 1)[..., 0].ravel()
    frequencies = pd.Series(map(Interval("x", low, high, True).compute_value, units)).value_counts(normalize=True)
    assert frequencies.to_dict() == pytest.approx(dict.fromkeys(range(low, high + 1), 1 / (high + 1 - low)), abs=0.03)


@pytest.mark.parametrize("last_step", [2, 3, 5])
def test_morris_gives_the_exact_effect_of_a_linear_integer_setting(last_step):
    """Each step by which the delivery is later adds 0.05 to the effect."""
    arm = POSTING["arms"]["x"] | {"half_life": np.inf, "discernment_gain": 0, "norm_weight": 1}
    scenario = POSTING | {"steps": 10, "network": {"size": AGENTS, "mean_degree": 0}, "arms": {"x": arm}}
    ranges = {"arms.x.0.at": (1, last_step)}
    results = abm.sensitivity(scenario, ranges, method="morris", samples=10, measures="perceived_support")
    assert set(results.points["arms.x.0.at"]) == set(range(1, last_step + 1))
    indices = select_rows(results.indices, setting="arms.x.0.at").set_index("index")["value"]
    expected = 0.05 * (last_step - 1)
    assert indices.to_dict() == pytest.approx({"mu_star": expected, "mu": expected, "sigma": 0}, abs=1e-4)


def test_morris_gives_the_change_over_the_whole_range():
    ranges = {"agents.discernment": (0.2, 0.7), "agents.peer_trust": (0, 1)}
    results = abm.sensitivity(POSTING, ranges, method="morris", measures="false_posts", arms="control", jobs=1)
    values = results.indices.set_index(["setting", "index"])["value"]
    assert values["agents.discernment"][["mu", "mu_star"]].tolist() == pytest.approx([-0.5, 0.5], abs=0.05)
    assert values["agents.peer_trust", "mu_star"] == 0 < values["(noise)", "mu_star"]


def test_integers_jobs_resuming_and_reopening():
    uninterrupted, done = run_small_analysis(jobs=1, out="uninterrupted"), []

    def stop_halfway(share):
        done.append(share)
        if sum(done) > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_small_analysis(jobs=1, out="resumed", progress=stop_halfway)
    with pytest.raises(abm.InputError, match="cannot be resumed"):
        run_small_analysis(out="resumed", resume=True, levels=True)
    run_small_analysis(jobs=3, out="resumed", resume=True)
    assert set(uninterrupted.points["network.size"]) == {40, 41, 42}
    for name in ("indices", "noise", "points"):
        assert Path(f"uninterrupted/{name}.csv").read_bytes() == Path(f"resumed/{name}.csv").read_bytes()
        pd.testing.assert_frame_equal(
            getattr(abm.load_results("uninterrupted"), name), getattr(uninterrupted, name), check_exact=True
        )


def test_groups_that_come_from_a_file_can_be_varied():
    network = {"path": write_gml(dict(enumerate("ab" * 10)), [], directed=False), "group_by": "side"}
    options = {"measures": "false_posts", "groups": ["a", "b"], "arms": "control", "samples": 4, "method": "morris"}
    results = abm.sensitivity(POSTING | {"network": network}, {"groups.a.discernment": (0, 1)}, **options)
    sizes = select_rows(results.indices, setting="groups.a.discernment", index="mu_star")["value"]
    assert sizes[0] > 0.5 and sizes[1] == 0


def test_an_output_that_never_varies_has_no_indices():
    results = run_small_analysis(measures="private_support", arms="control", out="out", figures=True)
    assert results.indices.empty
    assert results.noise[["mean", "sd"]].to_numpy().tolist() == [[0, 0]]


def test_the_figure_draws_the_table():
    figure = abm.plot.sensitivity(sobol(), arms="x")
    table = select_rows(sobol().indices, arm="x")
    assert sorted(bar.get_width() for bar in figure.axes[0].patches) == pytest.approx(np.sort(table["value"]))


@pytest.mark.parametrize("method", METHODS)
def test_the_command(method):
    options = "--set steps=5 --set replicates=1 --set network.size=40 --samples 4 --measure brier --steps last"
    arguments = f"sensitivity baseline --vary agents.forgetting=0:.5 --method {method} {options} --out out"
    output = CliRunner().invoke(app, arguments + " --no-figures" * (method == "morris"), catch_exceptions=False).stdout
    assert f"Noise is {abm.load_results('out').noise['noise_share'][0]:.0%}" in output
    assert "agents.forgetting" in output
    assert "<td>agents.forgetting</td>" in abm.load_results("out")._repr_html_()
    assert Path("out/figures/sensitivity.png").exists() == (method == "sobol")


@pytest.mark.parametrize(
    ("ranges", "options", "words"),
    [
        ({}, {}, "from 1 to 100 settings"),
        ({"agents.myside": (0, 1)}, {}, "below 1"),
        ({"agents.mysid": (0, 0.5)}, {}, "Did you mean 'myside'"),
        ({"agents.myside": (0.5, 0.1)}, {}, "the lower first"),
        ({"network.size": (10.5, 20)}, {}, "network.size = 10.5"),
        ({"seed": (1, 9)}, {}, "not a setting of the model"),
        ({"steps": (1, 3)}, {"samples": 4, "steps": 2}, "from 0 to 1"),
        (RANGES, {"samples": 100}, "such as 64 or 128"),
        (RANGES, {"samples": 2**30}, "the limit is 100,000"),
        (RANGES, {"method": "sobel"}, "Did you mean 'sobol'"),
        (RANGES, {"samples": 4, "measures": "group_gap", "groups": "everyone"}, "whole society"),
    ],
)
def test_bad_questions_are_refused_and_leave_nothing(ranges, options, words):
    with pytest.raises(abm.InputError, match=words):
        abm.sensitivity(POSTING, ranges, out="out", **options)
    assert not Path("out").exists()


def test_a_homophily_out_of_reach_is_refused_before_anything_runs():
    with pytest.raises(abm.InputError, match=r"With network.homophily = 0.1: .*can have from"):
        abm.sensitivity(
            load_small_scenario(**{"network.kind": "lattice"}), {"network.homophily": (0.1, 0.8)}, progress=pytest.fail
        )


def test_a_late_delivery_is_not_flattered_by_a_window_of_its_own():
    """Each step of a dose that never fades adds the same, so a delivery a step later loses a tenth of the effect."""
    arm = POSTING["arms"]["x"] | {"half_life": np.inf, "discernment_gain": 0, "norm_weight": 1}
    network = {"size": AGENTS, "mean_degree": 0}
    scenario = POSTING | {"steps": 10, "network": network, "arms": {"x": arm}}
    results = abm.sensitivity(scenario, {"arms.x.0.at": (1, 10)}, method="morris", measures="perceived_support")
    at, effect = results.points["arms.x.0.at"], results.points["value"]
    assert effect.tolist() == pytest.approx((-0.5 * (11 - at) / 10).tolist(), abs=1e-5)


def test_a_scenarios_own_sweep_is_left_out_with_a_warning():
    with pytest.warns(abm.ScenarioWarning, match=r"\[sweep\] is left out"):
        results = abm.sensitivity(POSTING | {"sweep": {"vary": {"seed": [1, 2]}}}, RANGES, samples=4)
    assert results.scenario.sweep is None


def test_setting_what_has_a_range_is_refused():
    result = CliRunner().invoke(app, "sensitivity baseline --vary agents.forgetting=0:1 --set agents.forgetting=0.2")
    assert (result.exit_code, "would have no effect" in result.stderr) == (2, True)


def test_without_salib_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "SALib", None)
    result = CliRunner().invoke(app, "sensitivity baseline --vary agents.forgetting=0:1", catch_exceptions=False)
    assert 'pip install ".[sensitivity]"' in result.stderr
