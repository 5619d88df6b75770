"""Figures that compose: the shared options, lettered panels, and scenarios with many arms."""

from dataclasses import replace
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from support.figure_checks import collect_drawn_texts, find_layout_errors
from support.scenarios import load_small_scenario

import abm
from abm import plot
from abm.plot.layout.colours import build_arm_styles

ARM_NAMES = [f"arm{index}" for index in range(20)]
MANY_ARMS = {
    "network": {"size": 40},
    "arms": {name: {"kind": "reassurance", "at": 2} for name in ARM_NAMES},
    "steps": 3,
    "replicates": 2,
}
CELL = {"measures": "public_support", "groups": "all"}


@pytest.fixture(scope="module")
def results():
    return abm.run(load_small_scenario(**{"record.cascades": True}))


@pytest.fixture(scope="module")
def many_arm_results():
    return abm.run(MANY_ARMS)


def list_legend_labels(figure):
    return [text.get_text() for legend in figure.legends for text in legend.get_texts()]


def plant_effects(effects):
    """The absolute effect rises with the arm's index on public support, and falls with it on the Brier score."""
    index = effects["arm"].str.removeprefix("arm").astype(int)
    conditions = [effects["measure"] == "public_support", effects["measure"] == "brier"]
    return effects.assign(effect=np.select(conditions, [index * (-1) ** index / 100, (20 - index) / 1000], 0))


def test_every_figure_of_a_run_can_omit_its_legend_and_note(results):
    for name, draw in plot.available(results).items():
        figure = draw(results, Figure().subplots(), legend=False, note=False)
        assert not any(axes.get_legend() for axes in figure.axes) and plot.caption(figure), name
    full, bare = (plot.trajectories(results, **CELL, legend=shown, note=shown) for shown in (True, False))
    assert (len(full.legends), len(bare.legends), bare.get_supxlabel()) == (1, 0, "")
    assert plot.caption(bare) == plot.caption(full) and bare.get_figheight() < full.get_figheight()


@pytest.mark.parametrize("colours", [{"nudge": "red", "inoculation": "blue"}, ["black", "red"]])
def test_colours_are_given_by_name_or_in_order(results, colours):
    figure = plot.trajectories(results, arms=["control", "nudge"], colours=colours, **CELL)
    for lines in (figure.axes[0].lines, figure.legends[0].legend_handles):
        assert [to_hex(line.get_color()) for line in lines[:2]] == ["#000000", "#ff0000"]


def test_a_figure_with_a_colour_scale_takes_a_colormap(results):
    assert plot.distribution(results, Figure().subplots(), colours="magma").axes[0].collections[0].cmap.name == "magma"
    public_axes = plot.network(results, colours=["red", "blue"]).axes[1]
    assert {to_hex(face) for face in public_axes.collections[1].get_facecolors()} == {"#ff0000", "#0000ff"}


@pytest.mark.parametrize(
    ("name", "colours", "message"),
    [
        ("effects", {"nuge": "red"}, "Did you mean 'nudge'"),
        ("effects", {"nudge": "reed"}, "'reed', which is not a Matplotlib colour"),
        ("effects", ["red"], "a colour for each of"),
        ("distribution", {"nudge": "red"}, "has a colour scale"),
    ],
)
def test_invalid_colours_are_rejected(results, name, colours, message):
    with pytest.raises(abm.InputError, match=message):
        getattr(plot, name)(results, colours=colours)


def test_lettered_panels_share_one_legend_and_one_note(results):
    figure, panels = plot.create_panels("ab;cc")
    plot.trajectories(results, panels["a"], **CELL)
    plot.effect_over_time(results, panels["b"], colours={"nudge": "red"}, **CELL)
    plot.network(results, panels["c"])
    labels = list_legend_labels(figure)
    assert len(figure.legends) == 1 and not any(axes.get_legend() for axes in figure.axes)
    assert labels.count("inoculation") == 1 and {"nudge (a)", "nudge (b)", "says H"} <= set(labels)
    assert figure.get_supxlabel().split() == plot.caption(figure).split() and "(c) Arm control" in plot.caption(figure)
    assert list(plot.numbers(figure)["panel"].unique()) == ["a", "b", "c"]
    boxes = {text.get_text(): box for text, box in collect_drawn_texts(figure).items()}
    assert boxes["a"].x0 == pytest.approx(boxes["c"].x0, abs=0.05)
    assert boxes["c"].y1 < boxes["a"].y0 == pytest.approx(boxes["b"].y0, abs=0.01)
    assert find_layout_errors(figure) == []


@pytest.mark.parametrize(
    ("layout", "height", "message"),
    [("ab;c", 40, "is invalid"), (3, 40, "a letter for each panel"), ("ab", 2, "from 15 to 250")],
)
def test_an_invalid_panel_layout_is_rejected(layout, height, message):
    with pytest.raises(abm.InputError, match=message):
        plot.create_panels(layout, height=height)


def test_the_public_style_applies_only_within_its_context():
    with plot.use_style():
        assert Text().get_fontsize() == 7
    assert mpl.rcParams["font.size"] != 7


def test_selected_arms_have_distinct_colours(many_arm_results):
    arms = ["arm16", "arm0", "arm8"]
    colours = [line.get_color() for line in plot.trajectories(many_arm_results, arms=arms, **CELL).axes[0].lines[:3]]
    assert len(set(colours)) == 3
    assert colours == [plot.arm_style(many_arm_results.scenario, arm, arms)["color"] for arm in arms]
    all_arms = ["control", *map(str, range(60))]
    for shown in (all_arms, *combinations(all_arms[:19], 3)):
        assert len({to_hex(style["color"]) for style in build_arm_styles(all_arms, shown).values()}) == len(shown)


@pytest.mark.parametrize(("measures", "expected"), [(None, ARM_NAMES[8:]), ("brier", ARM_NAMES[:12])])
def test_a_default_figure_shows_the_arms_with_the_largest_effects(many_arm_results, measures, expected):
    figure = plot.effects(replace(many_arm_results, effects=plant_effects(many_arm_results.effects)), measures=measures)
    assert list(plot.numbers(figure)["arm"].unique()) == expected
    assert "the 12 of 20 with the largest absolute effect" in plot.caption(figure)


def test_a_default_sweep_figure_shows_the_arms_with_the_largest_effects():
    sweep = abm.sweep(MANY_ARMS, {"agents.forgetting": [0.1, 0.2]})
    sweep = replace(sweep, effects=plant_effects(sweep.effects))
    for figure, count in (
        (plot.sweep_lines(sweep, measures="public_support"), 12),
        (plot.heat_map(sweep, measure="public_support", width="single"), 4),
    ):
        assert list(plot.numbers(figure)["arm"].unique()) == ARM_NAMES[-count:]
        assert f"the {count} of 20 with the largest absolute effect on public support." in plot.caption(figure)


def test_the_forest_plot_explains_its_marks_without_the_note(results):
    assert list_legend_labels(plot.effects(results, note=False, **CELL)) == [
        "effect, with 95% interval",
        "interval includes 0 or is within ±0.005",
    ]
