"""The figures of a sweep."""

from dataclasses import replace

import numpy as np
import pytest
from support.figure_checks import find_layout_errors
from support.scenarios import load_small_scenario, select_rows

import abm
from abm import plot
from abm.plot.labels import format_key, format_keys
from abm.plot.layout.colours import ARM_COLOURS

CONFORMITY, EVIDENCE, PAYOFF = "agents.conformity_utility", "world.evidence", "rules.payoff"
CELL = {"group": "all", "measure": "public_support"}


@pytest.fixture(scope="module")
def grid():
    return abm.sweep(
        load_small_scenario(), {CONFORMITY: [8, 0, 4], EVIDENCE: [0.02, 0.1], PAYOFF: ["if_true", "always"]}
    )


def test_lines_follow_the_effects_in_order_of_the_setting(grid):
    figure = plot.sweep_lines(grid, measures="public_support")
    for axes, evidence in zip(figure.axes, [0.02, 0.1], strict=True):
        for line, band, arm in zip(axes.lines, axes.collections, grid.scenario.arms, strict=False):
            rows = select_rows(grid.effects, arm=arm, **CELL, **{EVIDENCE: evidence, PAYOFF: "if_true"})
            np.testing.assert_array_equal(line.get_xydata(), rows.sort_values(CONFORMITY)[[CONFORMITY, "effect"]])
            assert set(band.get_paths()[0].vertices[:, 1]) == {*rows["ci_low"], *rows["ci_high"]}
            assert line.get_color() == plot.arm_style(grid.scenario, arm)["color"]
    assert "Payoff rule = if_true" in plot.caption(figure) and "Points shown: 6 of 12" in plot.caption(figure)


def test_a_heat_map_colours_each_cell_and_hatches_those_whose_interval_spans_0(grid):
    figure = plot.heat_map(grid, measure="public_support", arms="second_order", where={PAYOFF: "always"})
    rows, (cells, hatched) = (
        select_rows(grid.effects, arm="second_order", **CELL, **{PAYOFF: "always"}),
        figure.axes[0].collections,
    )
    cell_centres = np.column_stack([rows[CONFORMITY] / 4, rows[EVIDENCE] > 0.05])
    middles = [[path.vertices[:4].mean(axis=0) for path in each.get_paths()] for each in (cells, hatched)]
    np.testing.assert_allclose(middles[0], cell_centres)
    np.testing.assert_allclose(middles[1], cell_centres[rows["verdict"].isin(["negligible", "unclear", "none"])])
    shade = (rows["effect"] / rows["effect"].abs().max() + 1) / 2
    np.testing.assert_allclose(cells.get_facecolors(), plot.layout.colours.DIFFERENCES(shade), atol=0.02)


def test_the_best_arm_is_filled_where_it_is_sure_and_open_where_it_is_not(grid):
    grid = replace(grid, best=grid.best.assign(sure=grid.best[CONFORMITY] > 0))
    (axes,) = plot.best_arm(grid, measures="public_support").axes
    best = select_rows(grid.best, **CELL, **{PAYOFF: "if_true"})
    assert set(best["sure"]) == {True, False}
    for arm, filled, unfilled in zip(grid.scenario.arm_names, axes.lines[::2], axes.lines[1::2], strict=True):
        for marks, sure in ((filled, True), (unfilled, False)):
            rows = select_rows(best, best=arm, sure=sure)
            np.testing.assert_array_equal(marks.get_xydata().T, [rows[CONFORMITY] / 4, rows[EVIDENCE] > 0.05])
            assert (marks.get_markerfacecolor() != "white") == sure


def test_with_no_arms_the_levels_are_drawn_by_name_with_any_two_outcomes():
    sweep = abm.sweep(
        load_small_scenario("baseline", **{"network.placement": "mixed"}),
        {"network.kind": ["small_world", "random", "blocks"]},
    )
    assert list(plot.available(sweep)) == ["sweep_lines"]
    split = sweep.outcomes["point"] == 1
    sweep = replace(
        sweep, outcomes=sweep.outcomes.assign(lower=np.where(split, 0.1, np.nan), upper=np.where(split, 0.9, np.nan))
    )
    (axes,) = plot.sweep_lines(sweep, measures="public_support").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["small_world", "random", "blocks"]
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), select_rows(sweep.outcomes, **CELL)["level"])
    assert [list(point) for point in axes.lines[1].get_xydata() if point[1] > 0] == [[1, 0.1], [1, 0.9]]
    (axes,) = plot.sweep_lines(sweep, measures="public_support", quantity="difference").axes
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), select_rows(sweep.outcomes, **CELL)["difference"])


def test_a_latin_hypercube_has_a_panel_of_dots_for_each_key():
    ranges = {CONFORMITY: {"low": 0, "high": 8}, EVIDENCE: {"low": 0.001, "high": 0.5, "log": True}}
    sweep = abm.sweep(load_small_scenario(), ranges, samples=8)
    figure, rows = plot.sweep_lines(sweep, measures="public_support"), select_rows(sweep.effects, arm="nudge", **CELL)
    for axes, key, scale in zip(figure.axes, ranges, ["linear", "log"], strict=True):
        np.testing.assert_array_equal(axes.lines[0].get_xydata(), rows.sort_values(key)[[key, "effect"]])
        assert (axes.lines[0].get_linestyle(), axes.get_xscale()) == ("None", scale)
    assert (
        find_layout_errors(plot.heat_map(sweep, width="single"))
        == find_layout_errors(plot.best_arm(sweep, width="single"))
        == []
    )


def test_a_wrong_key_or_value_is_rejected_with_those_allowed(grid):
    with pytest.raises(abm.InputError, match=r"Did you mean 'world\.evidence'"):
        plot.sweep_lines(grid, keys="world.evidnce")
    with pytest.raises(abm.InputError, match=r"Allowed: 0\.02, 0\.1"):
        plot.heat_map(grid, where={EVIDENCE: 0.5})


@pytest.mark.parametrize(
    ("key", "label"),
    [
        ("network.homophily", "Homophily"),
        ("arms.*.0.at", "Delivery step"),
        ('arms."a.b".1.half_life', "Half life (a.b, part 2)"),
        ("groups.sceptics.prior.mean", "Prior mean (sceptics)"),
        ("campaigns.1.doubt", "Doubt (campaign 2)"),
        ("campaigns.0", "Campaign"),
        ("steps", "Steps"),
    ],
)
def test_keys_are_formatted_as_labels(key, label):
    assert format_key(key) == label


def test_keys_that_would_read_alike_stay_as_they_are():
    labels = format_keys(["agents.forgetting", "groups.*.forgetting", "network.size"])
    assert list(labels.values()) == ["agents.forgetting", "groups.*.forgetting", "Number of agents"]


def test_a_settings_values_take_no_arms_colour_and_a_log_scale_says_so():
    sweep = abm.sweep(load_small_scenario(replicates=1), {EVIDENCE: [0.01, 0.1, 1], "agents.forgetting": [0.1, 0.2]})
    (axes,) = plot.sweep_lines(sweep, arms="nudge", measures="public_support").axes
    assert (axes.get_xscale(), axes.get_xlabel()) == ("log", "Strength of evidence (log scale)")
    colours = {line.get_color().upper() for line in axes.lines[:2]}
    assert len(colours) == 2 and not colours & set(ARM_COLOURS)
