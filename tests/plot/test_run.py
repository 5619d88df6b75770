"""The figures of a run: what is plotted is what the tables hold."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.scenarios import load_small_scenario, select_rows

import abm
from abm import plot

GROUPS = ["all", "believers", "sceptics"]


@pytest.fixture(scope="module")
def results():
    return abm.run(load_small_scenario())


def pivot_by_step(results, arm, group, measure):
    return select_rows(results.timeseries, arm=arm, group=group).pivot(
        index="step", columns="replicate", values=measure
    )


def get_band_limits(band, step):
    edge = band.get_paths()[0].vertices
    return sorted(set(edge[edge[:, 0] == step, 1]))


def compute_t_interval(samples):
    return stats.t.interval(0.95, len(samples) - 1, np.mean(samples), stats.sem(samples))


def test_trajectories_plot_the_means_and_their_intervals(results):
    measures = ["public_support", "polarization"]
    figure = plot.trajectories(results, measures=measures)
    for row, measure in zip(np.reshape(figure.axes, (2, 3)), measures, strict=True):
        for axes, group in zip(row, GROUPS, strict=True):
            for line, band, arm in zip(axes.lines, axes.collections, results.scenario.arm_names, strict=False):
                values = pivot_by_step(results, arm, group, measure)
                np.testing.assert_allclose(line.get_ydata(), values.mean(axis=1))
                assert get_band_limits(band, 7) == pytest.approx(compute_t_interval(values.loc[7]))
                kept = select_rows(plot.numbers(figure), arm=arm, group=group, measure=measure)
                np.testing.assert_array_equal(kept["mean"], line.get_ydata())
        assert len({axes.get_ylim() for axes in row}) == 1


def test_group_trajectories_have_a_line_for_each_group(results):
    (axes,) = plot.group_trajectories(results, measures="brier", arms="nudge").axes
    for line, group in zip(axes.lines, GROUPS[1:], strict=False):
        np.testing.assert_allclose(line.get_ydata(), pivot_by_step(results, "nudge", group, "brier").mean(axis=1))
        assert line.get_color() == plot.group_style(results.scenario, group)["color"]


def test_the_effect_over_time_is_paired_and_averages_to_the_table(results):
    cell = {"arm": "second_order", "group": "sceptics", "measure": "public_support"}
    (axes,) = plot.effect_over_time(results, **{f"{name}s": value for name, value in cell.items()}).axes
    differences = pivot_by_step(results, **cell) - pivot_by_step(results, **cell | {"arm": "control"})
    assert get_band_limits(axes.collections[0], 70) == pytest.approx(compute_t_interval(differences.loc[70]))
    assert axes.lines[0].get_ydata()[40:101].mean() == pytest.approx(select_rows(results.effects, **cell)["effect"][0])


def test_the_campaign_and_the_deliveries_are_marked_where_they_act(results):
    panels = plot.trajectories(results, measures="brier").axes
    spans = [[(patch.get_x(), patch.get_width()) for patch in axes.patches] for axes in panels]
    assert spans == [[(39.5, 61)], [], [(39.5, 61)]]
    late = abm.run(load_small_scenario(**{"arms.nudge.0.at": [50, 60], "arms.nudge.0.groups": ["sceptics"]}))
    panels = plot.trajectories(late, measures="brier").axes
    marks = [[list(line.get_xdata()) for line in axes.lines if line.get_marker() == "^"] for axes in panels]
    assert marks == [[[50, 60], [35], [35]], [[35], [35]], [[50, 60], [35], [35]]]


def test_a_measure_recorded_at_intervals_is_one_line_and_an_empty_group_says_so(results):
    table = results.timeseries
    taken = table["brier"].where((table["step"] % 50 == 0) & (table["group"] != "sceptics"))
    whole, _, sceptics = plot.trajectories(
        replace(results, timeseries=table.assign(brier=taken)), measures="brier"
    ).axes
    assert list(whole.lines[0].get_xdata()) == [0, 50, 100, 150]
    assert [text.get_text() for text in sceptics.texts] == ["no values"]


def test_the_forest_plots_the_table_beside_the_right_labels(results):
    measures = ["private_support", "falsification"]
    figure = plot.effects(results, measures=measures)
    labels = dict(zip(figure.axes[0].get_yticks(), figure.axes[0].get_yticklabels(), strict=True))
    for axes, measure in zip(figure.axes, measures, strict=True):
        table, (_, bars, points) = select_rows(results.effects, measure=measure), axes.collections
        effects, depths = points.get_offsets().data.T
        np.testing.assert_allclose(effects, table["effect"])
        np.testing.assert_allclose(np.array(bars.get_segments())[:, :, 0], table[["ci_low", "ci_high"]])
        assert [labels[depth].get_text() for depth in depths] == list(table["group"].replace("all", "All agents"))
        headings = [max(at for at in labels if at < depth and labels[at].get_weight() == "bold") for depth in depths]
        assert [labels[at].get_text() for at in headings] == list(table["arm"])
        is_open = (points.get_facecolors() == 1).all(axis=1)
        assert list(is_open) == list((table["ci_low"] <= 0) & (table["ci_high"] >= 0))


def test_beliefs_shade_the_gaps_between_the_three_kinds_of_support(results):
    (axes,) = plot.beliefs(results, arms="control", groups="sceptics").axes
    kinds = ["private_support", "public_support", "perceived_support"]
    believe, say, perceive = means = [
        pivot_by_step(results, "control", "sceptics", kind).mean(axis=1) for kind in kinds
    ]
    np.testing.assert_allclose([line.get_ydata() for line in axes.lines], means)
    assert get_band_limits(axes.collections[-2], 70) == pytest.approx(sorted([believe[70], say[70]]))
    assert get_band_limits(axes.collections[-1], 70) == pytest.approx(sorted([say[70], perceive[70]]))


def test_outcomes_show_every_replicate_and_mark_a_split_only_where_there_is_one():
    results = abm.run(load_small_scenario(replicates=20, steps=40, window=[36, 40], **{"campaigns.0.end": 40}))
    table = results.timeseries
    planted = np.where(table["replicate"] < 5, 0.9, 0.1) + table["replicate"] / 1000
    results = replace(results, timeseries=table.assign(brier=table["brier"].mask(table["arm"] == "nudge", planted)))
    (axes,) = plot.outcomes(results, measures="brier", groups="all").axes
    for dots, arm in zip(axes.collections, results.scenario.arm_names, strict=False):
        np.testing.assert_allclose(
            dots.get_offsets()[:, 0], sorted(pivot_by_step(results, arm, "all", "brier").loc[40])
        )
    (marks,) = (line for line in axes.lines if line.get_marker() == "D")
    assert list(marks.get_xdata()) == pytest.approx([0.112, 0.902])
    assert round(marks.get_ydata()[0]) == 1
    assert [text.get_text() for text in axes.texts] == ["75%", "25%"]


def test_the_default_trajectories_show_belief_speech_perception_and_polarization(results):
    shown = plot.numbers(plot.trajectories(results))["measure"].unique()
    assert list(shown) == ["private_support", "public_support", "perceived_support", "polarization"]
