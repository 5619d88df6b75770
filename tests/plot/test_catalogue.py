import re
import runpy
from inspect import signature

import pytest
from support.scenarios import ROOT, load_small_scenario

import abm
from abm import plot
from abm.api import RESULT_TYPES
from abm.plot.catalogue import Entry

PAGE = (ROOT / "docs" / "figures.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "entry",
    [Entry(**vars(spec)) for each in RESULT_TYPES.values() for spec in each.kind.figures],
    ids=lambda each: each.name,
)
def test_the_page_has_each_figure_with_its_arguments_and_an_image(entry):
    (row,) = re.findall(rf"^\| `{entry.name}`.*", PAGE, re.MULTILINE)
    arguments = set(signature(entry.draw).parameters) - {"results", "ax", "claim", "options"}
    assert (set(re.findall(r"`(\w+)`", row)) - {entry.name}, "*" in row) == (arguments, entry.default)
    assert f"(images/{entry.name}." in PAGE


def test_the_page_has_every_public_name():
    assert [name for name in plot.__all__ if not re.search(rf"`{name}[`(]", PAGE)] == []


def test_the_readmes_figure_states_the_runs_effects(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    results = abm.run(load_small_scenario("conspiracy", replicates=2))
    figure = runpy.run_path(str(ROOT / "docs" / "draw_gallery.py"))["draw_readme_figure"](results)
    effects = results.effects.query("group == 'sceptics' and measure == 'public_support'")["effect"]
    stated = [text.get_text().split()[0].replace("\N{MINUS SIGN}", "-") for text in figure.axes[2].texts[1::2]]
    assert list(map(float, stated)) == pytest.approx(list(100 * effects), abs=0.05)


def test_a_note_defines_falsification_only_if_the_figure_shows_it():
    results = abm.run(load_small_scenario("conspiracy", replicates=2))
    notes = [plot.caption(plot.effects(results, measures=name)) for name in ("falsification", "false_posts")]
    assert ["say what they disbelieve" in note for note in notes] == [True, False]
