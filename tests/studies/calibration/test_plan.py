import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.scenario.saving import to_toml
from abm.studies.calibration.fit import check_fit
from abm.studies.calibration.region import build_settings_table
from abm.studies.calibration.search import Search
from abm.studies.calibration.targets import open_targets, validate_targets
from abm.studies.ranges import Interval

PLANTED = {"agents.forgetting": 0.2, "world.evidence": 0.3}
RANGES = {"agents.forgetting": (0.02, 0.6), "world.evidence": (0.02, 0.8)}
# At step 1, a share false_share * (1 - discernment) posts a fabrication: only that product can be known.
POSTING = {
    "steps": 1,
    "replicates": 1,
    "network": {"size": 2000, "mean_degree": 1},
    "agents": {"prior": 0.01, "media_share": 1},
}
CLEAN = "step,group,measure,value,standard_error\n5,all,polarization,0.25,0.01\n20,sceptics,public_support,0.5,0.02\n"


def load_society(**overrides):
    return abm.load_scenario("baseline", {"network.size": 1000, "replicates": 2, "steps": 20} | overrides)


def build_post_targets(*values):
    return pd.DataFrame({"step": 1, "measure": "false_posts", "value": values, "se": 0.01})


@cache
def recovered_fit():
    series = abm.run(load_society(seed=99, replicates=20, **PLANTED), jobs=1).timeseries
    means = (
        series.query("step in (2, 6, 20) and group == 'all'").groupby("step")[["mean_credence", "polarization"]].mean()
    )
    targets = means.reset_index().melt("step", var_name="measure").assign(standard_error=0.004)
    return abm.calibrate(load_society(), targets, RANGES | {"agents.rationalization": (0, 0.001)}, trials=100, jobs=1)


def test_two_planted_settings_are_recovered_and_a_third_is_not_claimed():
    settings = recovered_fit().settings.set_index("setting")
    for name, planted in PLANTED.items():
        row = settings.loc[name]
        assert row.low < planted < row.high
        assert (row.best, row.status) == (pytest.approx(planted, rel=0.2), "identified")
    assert settings.loc["agents.rationalization", "status"] == "unidentified"
    assert not recovered_fit().check["poor"]
    assert recovered_fit().check["degrees_of_freedom"] == len(recovered_fit().fit) - len(PLANTED)


def test_the_fit_is_that_of_the_fitted_scenario_on_a_fresh_seed():
    results = recovered_fit()
    assert results.check["seed"] != results.scenario.seed == results.fitted.seed
    rerun = abm.run(abm.load_scenario(results.fitted, {name: results.check[name] for name in ("seed", "replicates")}))
    level = select_rows(rerun.timeseries, step=20, group="all")["polarization"].mean()
    assert select_rows(results.fit, step=20, measure="polarization")["fitted"][0] == pytest.approx(level)


def test_a_ridge_is_not_reported_as_known():
    results = abm.calibrate(
        POSTING, build_post_targets(0.3), {"agents.false_share": (0, 1), "agents.discernment": (0, 0.9)}, trials=60
    )
    assert results.settings["status"].tolist() == ["ridge", "ridge"]
    assert results.settings["trades_with"].tolist() == ["agents.discernment", "agents.false_share"]
    np.testing.assert_allclose(results.settings[["low", "high"]], [[0.28, 1], [0, 0.72]], atol=0.05)
    products = results.region["agents.false_share"] * (1 - results.region["agents.discernment"])
    assert (products - 0.3).abs().quantile(0.95) < 0.05


def map_test_region(residuals, settings):
    search = Search([Interval(f"x{each}", 0, 1, False) for each in range(settings)], residuals, seed=1)
    search.find_best_point(20, 1)
    region = search.map_region(30, lambda same: same)
    return build_settings_table(search.intervals, search.points[region.best], region.points)


def test_a_range_is_the_95_percent_profile_interval():
    # With errors of 0.05 on x0 + x1 and on x0 - x1, each has a standard error of 0.05 / sqrt(2).
    table = map_test_region(lambda x: ((x - 0.5) @ [[1, 1], [1, -1]]) / 0.05, 2)
    np.testing.assert_allclose(table[["low", "high"]], [[0.431, 0.569]] * 2, atol=0.015)


def test_a_ridge_that_another_settings_limits_cut_short_is_still_a_ridge():
    table = map_test_region(lambda x: (x[:, :1] - 0.4 - 0.2 * x[:, 1:]) / 0.005, 2)
    assert table["high"][0] - table["low"][0] < 0.25
    assert table["status"].tolist() == ["ridge", "ridge"]


def test_two_separate_fits_are_both_within_the_range():
    table = map_test_region(lambda x: ((x - 0.5) ** 2 - 0.09) / 0.005, 1)
    assert (table["low"][0], table["high"][0]) == pytest.approx((0.18, 0.82), abs=0.01)


def measure_poor_fit_rate(identified_count, unidentified_count, bias=0.0, fit_count=100):
    """Least-squares fits to 6 targets with unit errors, each identified setting being the value of one target."""
    rng = np.random.default_rng(1)
    widths = np.repeat([0.1, 1], [identified_count, unidentified_count])
    region = 0.5 + widths * rng.uniform(-0.5, 0.5, (500, len(widths)))
    settings = build_settings_table(
        [Interval(f"x{index}", 0, 1, False) for index in range(len(widths))], region[0], region
    )
    series = pd.DataFrame({"arm": ["control"], "group": "all", "measure": "brier"})
    targets = series.merge(pd.DataFrame({"step": range(6), "standard_error": 1.0}), how="cross")
    poor_count = 0
    for values in rng.normal(bias, 1, (fit_count, 6)):
        runs = np.tile(values * (np.arange(6) < identified_count), (2, 1, 1))
        poor_count += check_fit(targets.assign(value=values), series, runs, settings, 1)[2]["poor"]
    return poor_count / fit_count


@pytest.mark.parametrize(("identified_count", "unidentified_count"), [(1, 4), (3, 0)])
def test_a_correct_model_is_called_poor_about_1_percent_of_the_time(identified_count, unidentified_count):
    assert measure_poor_fit_rate(identified_count, unidentified_count) <= 0.03


def test_a_biased_model_is_called_poor_despite_unidentified_settings():
    assert measure_poor_fit_rate(1, 4, bias=2.5, fit_count=50) >= 0.9


def test_a_poor_fit_is_called_poor_and_the_directory_is_complete():
    Path("s.toml").write_text(to_toml(abm.load_scenario(POSTING), Path(), resolved=False), encoding="utf-8")
    build_post_targets(0.9).to_csv("targets.csv", index=False)
    arguments = "calibrate s.toml targets.csv --vary agents.false_share=0:0.5 --trials 40 --out out"
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert "The fit is poor." in output
    assert "identified" not in output
    best = abm.load_results("out").settings["best"][0]
    assert abm.load_scenario("out/fitted.toml").agents.false_share == best > 0.45
    later = {"steps": 150, "arms.poll": [{"kind": "inoculation", "at": [28]}]}
    assert abm.load_scenario("out/fitted.toml", later).effect_window == (28, 150)
    assert sorted(path.name for path in Path("out/figures").iterdir()) == ["calibration.png", "calibration_ranges.png"]


def test_jobs_and_resuming_change_nothing():
    done = []

    def fit(out, value=0.3, **options):
        ranges = {"agents.false_share": (0, 1), "network.size": (50, 52)}
        return abm.calibrate(POSTING, build_post_targets(value), ranges, trials=40, out=out, figures=False, **options)

    def stop_while_mapping(share):
        done.append(share)
        if sum(done) > 0.6:
            raise KeyboardInterrupt

    uninterrupted = fit("uninterrupted", jobs=1)
    with pytest.raises(KeyboardInterrupt):
        fit("resumed", jobs=1, progress=stop_while_mapping)
    with pytest.raises(abm.InputError, match="targets"):
        fit("resumed", value=0.4, resume=True)
    fit("resumed", jobs=3, resume=True)
    assert set(uninterrupted.trials["network.size"]) == {50, 51, 52}
    for name in ("settings", "fit", "curves", "trials", "region"):
        assert Path(f"uninterrupted/{name}.csv").read_bytes() == Path(f"resumed/{name}.csv").read_bytes()
        pd.testing.assert_frame_equal(
            getattr(abm.load_results("uninterrupted"), name), getattr(uninterrupted, name), check_exact=True
        )


def test_the_figure_draws_the_tables():
    results = recovered_fit()
    (axes,) = abm.plot.calibration(results, measures="polarization").axes
    curve, marks = axes.lines[:2]
    np.testing.assert_array_equal(curve.get_ydata(), select_rows(results.curves, measure="polarization")["mean"])
    np.testing.assert_array_equal(marks.get_ydata(), select_rows(results.fit, measure="polarization")["value"])


def parse_targets(text):
    Path("targets.csv").write_text(text, encoding="utf-8")
    return validate_targets(open_targets("targets.csv")[0], load_society())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffOur survey\r\n\r\nStep;Group;Measure;Value;SE\r\n5;All;Polarization;0,25;0,01\r\n"
        "\r\n20;Sceptics;public support;0,5;0,02",
        '"","step","group","measure","value","std.error"\n"1",5.0,"","polarization",.25,.01\n"2",20,"sceptics","public_support",.5,.02',
    ],
)
def test_targets_as_people_save_them(text):
    pd.testing.assert_frame_equal(parse_targets(text), parse_targets(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("20,", "21,", "line 3.*from 0 to 20"),
        ("5,all", "5.5,all", "line 2.*an integer"),
        ("0.5,", "50,", "line 3.*45% is 0.45"),
        ("0.5,", ",", "line 3.*a number"),
        ("0.02", "0", "line 3.*above 0"),
        ("sceptics", "skeptics", "line 3.*Did you mean 'sceptics'"),
        ("public_support", "group_gap", "line 3.*whole society"),
        ("group", "groups", "'groups' but none called 'group'"),
        ("standard_error", "weight", "no column 'standard_error'"),
    ],
)
def test_bad_targets_are_refused_by_line(old, new, words):
    with pytest.raises(abm.InputError, match=words):
        parse_targets(CLEAN.replace(old, new))


@pytest.mark.parametrize("module", ["optuna", "sklearn"])
def test_without_a_library_it_says_what_to_install(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    result = CliRunner().invoke(app, "calibrate baseline t.csv --vary agents.forgetting=0:1", catch_exceptions=False)
    assert 'pip install ".[calibrate]"' in result.stderr
