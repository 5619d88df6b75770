"""Figures of several claims, and of cascades."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.figure_checks import find_layout_errors
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm import plot
from abm.cli.main import app

FIRST, SECOND = "vaccines", "../$climate$"
SCENARIO = {
    "claims": {FIRST: {"links": {SECOND: 0.8}}, SECOND: {"truth": False}},
    "feed": {},
    "groups": {"left": {"share": 0.5}, "right": {"share": 0.5}},
    "network": {"size": 100},
    "campaigns": [{"start": 3, "end": 8, "false_share": 0.5}],
    "arms": {"early": {"kind": "reassurance", "at": 2, "claims": [SECOND]}},
    "record": {"cascades": True},
    "steps": 10,
    "replicates": 2,
}
RANGES = {"agents.forgetting": (0.05, 0.3)}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return abm.run(SCENARIO, out=tmp_path_factory.mktemp("claims") / "out")


def list_figure_files(directory):
    return sorted(path.stem for path in Path(directory).iterdir())


def test_every_figure_of_one_claim_names_it(results):
    for name, draw in plot.available(results).items():
        if name != "joint_distribution":
            _, panels = plot.create_panels("a", note=False, legend=False)
            figure = draw(results, panels["a"], claim=SECOND)
            assert f"Claim H: {SECOND}." in plot.caption(figure) and set(plot.numbers(figure)["claim"]) == {SECOND}


@pytest.mark.parametrize(("claim", "expected", "delivery_count"), [(None, FIRST, 0), (SECOND, SECOND, 1)])
def test_a_figure_has_the_values_truth_and_deliveries_of_its_claim(results, claim, expected, delivery_count):
    figure = plot.trajectories(results, measures="issue_alignment", groups="left", claim=claim)
    rows, (axes,) = select_rows(results.timeseries, arm="control", claim=expected, group="left"), figure.axes
    np.testing.assert_allclose(axes.lines[0].get_ydata(), rows.groupby("step")["issue_alignment"].mean())
    assert f"H is {'true' if expected == FIRST else 'false'}" in plot.caption(figure)
    assert sum(line.get_marker() == "^" for line in axes.lines) == delivery_count
    assert "correlation" in axes.get_ylabel()


def test_the_default_figures_are_saved_for_every_claim(results):
    names = ["cascade_sizes", "effects", "trajectories"]
    expected = [f"{name}-{suffix}" for name in names for suffix in ("_climate_", FIRST)]
    assert list_figure_files(results.folder / "figures") == expected


def test_the_command_draws_the_claim_that_is_named(results):
    command = ["plot", str(results.folder), "--figure", "effects", "--measure", "brier", "--out", "paper", "--csv"]
    misspelt = CliRunner().invoke(app, [*command, "--claim", "vacines"])
    assert misspelt.exit_code == 2 and "Did you mean 'vaccines'" in misspelt.stderr
    CliRunner().invoke(app, [*command, "--claim", SECOND, "--no-note"], catch_exceptions=False)
    assert list_figure_files("paper") == ["effects-_climate_"] * 2
    expected = select_rows(results.effects, claim=SECOND, measure="brier")["effect"]
    np.testing.assert_allclose(pd.read_csv("paper/effects-_climate_.csv")["effect"], expected)


def test_a_sweep_draws_only_the_claims_in_its_tables():
    sweep = abm.sweep(SCENARIO | {"sweep": {"claims": [SECOND], "vary": {"agents.forgetting": [0.1, 0.2]}}}, out="out")
    assert list_figure_files("out/figures") == ["best_arm-_climate_", "sweep_lines-_climate_"]
    assert set(plot.numbers(plot.sweep_lines(sweep, measures="brier"))["claim"]) == {SECOND}


def test_a_calibration_draws_effects_apart_from_levels_for_the_claims_with_targets():
    targets = pd.DataFrame({"against": ["", "control"], "value": [0.5, 0.02], "standard_error": 0.05})
    targets = targets.assign(step=5, measure="public_support", arm="early", claim=SECOND)
    abm.calibrate(SCENARIO, targets, RANGES, trials=40, out="out")
    assert list_figure_files("out/figures") == ["calibration-_climate_", "calibration_ranges"]
    fit = abm.load_results("out")
    figure = plot.calibration(fit)
    assert [axes.get_title() for axes in figure.axes] == ["early", "early minus control"]
    for axes, against, value in zip(figure.axes, targets["against"], targets["value"], strict=True):
        curve = fit.curves[fit.curves["against"].fillna("") == against]
        np.testing.assert_allclose(axes.lines[0].get_ydata(), curve["mean"])
        assert list(axes.containers[0].lines[0].get_ydata()) == [value]


def test_the_joint_distribution_bins_each_agents_two_credences(results):
    figure = plot.joint_distribution(results, claims=SECOND, arms="early", groups=["left", "right"])
    for axes, group in zip(figure.axes, ["left", "right"], strict=False):
        agents = select_rows(results.agents, arm="early", group=group)
        x, y = agents.pivot(index="id", columns="claim", values="credence")[[SECOND, FIRST]].to_numpy(float).T
        counts, *_ = np.histogram2d(y, x, np.linspace(0, 1, 21))
        np.testing.assert_allclose(axes.collections[0].get_array(), counts / len(x))
        table = select_rows(plot.numbers(figure), group=group)
        assert table["correlation"][0] == pytest.approx(np.corrcoef(x, y)[0, 1])
        assert table.query("x_credence_from >= 0.5")["share"].sum() == pytest.approx(np.mean(x >= 0.5))
    assert SECOND in figure.axes[0].get_xlabel() and find_layout_errors(figure) == []


def test_cascade_sizes_are_the_share_of_items_that_reach_each_size(results):
    figure = plot.cascade_sizes(results, arms="early", groups="left")
    for line, fabricated in zip(figure.axes[0].lines, [False, True], strict=True):
        sizes = select_rows(results.cascades, arm="early", claim=FIRST, group="left", fabricated=fabricated)["size"]
        assert list(line.get_xdata()) == sorted(set(sizes)) and sizes.nunique() > 1
        np.testing.assert_allclose(line.get_ydata(), [np.mean(sizes >= size) for size in line.get_xdata()])
    assert find_layout_errors(figure) == []


def test_a_figure_that_the_results_do_not_allow_says_why():
    results = abm.run({"network": {"size": 40}, "steps": 2, "replicates": 1})
    for draw, options, message in (
        (plot.trajectories, {"claim": FIRST}, "only one claim"),
        (plot.joint_distribution, {}, "compares two claims"),
        (plot.cascade_sizes, {}, r"record\.cascades = true"),
    ):
        with pytest.raises(abm.InputError, match=message):
            draw(results, **options)
