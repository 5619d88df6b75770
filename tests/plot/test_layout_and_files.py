"""What a journal asks of a figure, and the files that `abm plot` writes."""

import re
import shutil
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from support.figure_checks import collect_drawn_texts, find_layout_errors
from support.scenarios import ROOT, load_small_scenario
from typer.testing import CliRunner

import abm
from abm import plot
from abm.cli.main import app
from abm.plot.layout.colours import ARM_COLOURS, CREDENCE, DENSITY, LEVELS, get_series_style
from abm.plot.layout.text import measure_width, wrap_text

SPECIAL_NAME = "$5 & <b>up</b>_x"
ARMS = [
    SPECIAL_NAME,
    "_hidden",
    r"$\nonsense$",
    "=1+1",
    "../x",
    "a long name " * 9,
    "second_order_with_boosters_late",
    "8",
]
# Machado, Oliveira and Fernandes (2009): protanopia and deuteranopia, on linear RGB.
BLINDNESS = [
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
]


@pytest.fixture(scope="module")
def crowded_results():
    groups = {name: {"share": 1 / 12} for name in [SPECIAL_NAME, "voters without a degree " * 3, *"abcdefghij"]}
    arms = {name: {"kind": "reassurance", "at": 2 + at, "groups": list(groups)[:2]} for at, name in enumerate(ARMS)}
    return abm.run(
        {"network": {"kind": "blocks", "size": 120}, "groups": groups, "arms": arms, "steps": 12, "replicates": 2}
    )


@pytest.fixture(scope="module")
def stored_results(tmp_path_factory):
    arms = {name: {"kind": "reassurance", "at": 35} for name in (SPECIAL_NAME, "=1+1")}
    return abm.run(load_small_scenario(arms=arms, replicates=1), out=tmp_path_factory.mktemp("figures") / "out")


def run_plot_command(*arguments):
    return CliRunner().invoke(app, ["plot", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", ["single", "double"])
def test_nothing_is_clipped_or_overlaps_with_8_arms_12_groups_and_long_names(crowded_results, width):
    figures = {name: draw(crowded_results, width=width) for name, draw in plot.available(crowded_results).items()}
    assert {name: find_layout_errors(figure) for name, figure in figures.items()} == {name: [] for name in figures}
    assert {round(25.4 * figure.get_figwidth()) for figure in figures.values()} == {89 if width == "single" else 183}


@pytest.mark.filterwarnings("ignore:Animation was deleted")
@pytest.mark.parametrize("width", ["single", "double"])
def test_long_names_of_groups_do_not_overlap_in_the_animation(width):
    groups = {f"{'m' * 30}{number}": {"share": 1 / 12} for number in range(12)}
    results = abm.run({"network": {"kind": "blocks", "size": 600}, "groups": groups, "steps": 1, "replicates": 1})
    animation = plot.animation(results, width=width)
    FigureCanvasAgg(figure := animation._fig)
    assert [error for error in find_layout_errors(figure) if "tall" not in error] == []


def test_the_scale_of_a_share_stays_within_0_and_1_though_its_interval_does_not(crowded_results):
    for figure in (plot.trajectories(crowded_results), plot.beliefs(crowded_results, arms="control")):
        table, ticks = plot.numbers(figure), np.concatenate([axes.get_yticks() for axes in figure.axes])
        assert table["ci_high"].max() > 1.3 and (ticks.min(), ticks.max()) == pytest.approx((0, 1))


def test_saving_later_embeds_truetype_keeps_names_as_text_and_changes_no_setting(stored_results):
    before = dict(mpl.rcParams)
    figure = plot.trajectories(stored_results, measures="brier", groups="all")
    figure.savefig("later.pdf")
    figure.savefig("later.svg")
    assert dict(mpl.rcParams) == before
    assert b"/FontFile2" in Path("later.pdf").read_bytes() and b"/Type3" not in Path("later.pdf").read_bytes()
    texts = list(ElementTree.parse("later.svg").getroot().itertext())
    assert SPECIAL_NAME in texts and any("no intervals" in text for text in texts)


@pytest.mark.parametrize("name", ["effects", "beliefs", "network"])
def test_the_users_own_axes_are_drawn_on_with_names_as_typed_and_nothing_clipped(crowded_results, name):
    figure = Figure()
    FigureCanvasAgg(figure)
    axes, arm = figure.subplots(), {"arm" if name == "network" else "arms": r"$\nonsense$"}
    figure.subplots_adjust(left=0.35)
    assert getattr(plot, name)(crowded_results, axes, **arm) is figure
    assert any(r"$\nonsense$" in text.get_text() for text in collect_drawn_texts(figure))
    assert find_layout_errors(figure) == [] and len(plot.numbers(axes)) > 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("own_axes", [False, True])
def test_a_name_that_the_font_lacks_is_set_in_an_installed_one_that_has_it(monkeypatch, caplog, own_axes):
    name = "\N{CIRCLED LATIN CAPITAL LETTER A}"  # Matplotlib's STIX has it, and its DejaVu Sans does not
    monkeypatch.setattr("abm.plot.layout.text.FALLBACK_FONTS", ("No such font", "DejaVu Sans Mono", "STIXGeneral"))
    groups, arms = {name: {"share": 0.5}, "b": {"share": 0.5}}, {name: {"kind": "reassurance", "at": 2}}
    results = abm.run({"network": {"size": 60}, "groups": groups, "arms": arms, "steps": 4, "replicates": 1})
    for draw, options in ((plot.trajectories, {"groups": name}), (plot.effects, {"groups": name}), (plot.network, {})):
        axes = FigureCanvasAgg(Figure()).figure.subplots() if own_axes else None
        texts = collect_drawn_texts(draw(results, axes, **options))
        assert {(name in each.get_text(), *each.get_fontfamily()[1:]) for each in texts} == {
            (True, "STIXGeneral"),
            (False,),
        }
    assert "No such font" not in caplog.text


def convert_to_linear_rgb(colours):
    rgb = to_rgba_array(colours)[:, :3]
    return np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def test_colours_survive_colour_blindness_and_greyscale():
    for matrix in BLINDNESS:
        seen = np.clip(convert_to_linear_rgb(["black", *ARM_COLOURS]) @ np.transpose(matrix), 0, 1) ** (1 / 2.2)
        assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 0.15
    assert len({get_series_style(position)["linestyle"] for position in range(8)}) == 8
    for colours in (CREDENCE, DENSITY, LEVELS):
        assert (
            len(set(np.sign(np.diff(convert_to_linear_rgb(colours(np.linspace(0, 1, 20))) @ [0.2126, 0.7152, 0.0722]))))
            == 1
        )


@given(st.text("Wi _.(-$", max_size=80), st.floats(0.4, 3), st.integers(1, 4))
def test_a_wrapped_name_fits_and_loses_nothing_without_saying_so(name, inches, lines):
    text = wrap_text(name, inches, lines)
    assert measure_width(text) <= inches + 1e-6 and len(text.splitlines()) <= lines
    assert "…" in text or re.sub(r"\s", "", text) == name.replace(" ", "")


def test_the_command_writes_a_figure_and_its_numbers_as_text_for_a_spreadsheet(stored_results):
    assert sorted(path.name for path in (stored_results.folder / "figures").iterdir()) == [
        "effects.png",
        "trajectories.png",
    ]
    options = ["--figure", "Effects", "--measure", "brier", "--group", "all", "--width", "single", "--csv"]
    result = run_plot_command(stored_results.folder, *options, "--out", "paper")
    assert [Path(line).name for line in result.stdout.split()] == ["effects-single.pdf", "effects-single.csv"]
    table, effects = (
        pd.read_csv("paper/effects-single.csv"),
        stored_results.effects.query("measure == 'brier' & group == 'all'"),
    )
    assert list(table["arm"]) == [SPECIAL_NAME, "'=1+1"]
    np.testing.assert_allclose(table["effect"], effects["effect"])


@pytest.mark.parametrize("kind", ["pdf", "svg"])
def test_a_file_that_differs_is_kept_unless_it_is_to_be_overwritten(stored_results, kind):
    options = [stored_results.folder, "--figure", "effects", "--measure", "brier", "--format", kind, "--out", "paper"]
    first, second = Path(f"paper/effects.{kind}"), Path(f"paper/effects-2.{kind}")
    assert run_plot_command(*options).stdout == run_plot_command(*options).stdout == f"{first}\n"
    first.write_text("edited by hand")
    run_plot_command(*options)
    assert first.read_text() == "edited by hand" and sorted(Path("paper").iterdir()) == [second, first]
    run_plot_command(*options, "--overwrite")
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--figure", "efects"], "Did you mean 'effects'?"),
        (["--measure", "polarisation"], "Did you mean 'polarization'?"),
        (["--figure", "effects", "--step", "3"], "--step does not apply to effects"),
        (["--figure", "network", "--arm", "control", "--arm", "=1+1"], "one arm at a time"),
        (["--width", "wide"], "Allowed: single, double"),
        (["--width", "5"], "from 80 to 500"),
        (["--where", "x"], "must be KEY=VALUE"),
    ],
)
def test_bad_options_are_rejected_and_nothing_is_written(stored_results, options, message):
    result = run_plot_command(stored_results.folder, *options, "--out", "paper")
    assert (result.exit_code, Path("paper").exists()) == (2, False) and message in result.stderr


def test_the_first_format_is_drawn_without_its_network_file():
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "results", "old")
    result = run_plot_command("old", "--format", "svg", "--width", "single")
    assert result.exit_code == 0 and "Left out network" in result.stderr
    assert Path("old/figures/trajectories-single.svg").is_file()
