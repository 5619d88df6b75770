import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.scenarios import ROOT
from typer.testing import CliRunner

import abm
from abm import cognition, papers
from abm.cli.main import app
from abm.model import LEVERS, TACTICS, TRAITS
from abm.papers import claims as claims_module
from abm.papers import reproduction
from abm.papers.claims import Claim
from abm.plot import numbers
from abm.scenario.schema.influences import KINDS, PLATFORM_KINDS

PAGE = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    directory = tmp_path_factory.mktemp("papers")
    return CliRunner().invoke(app, ["papers", "--out", str(directory)], catch_exceptions=False), directory


def read_lines(directory, figure):
    table = pd.read_csv(directory / f"{figure}.csv")
    return {label: rows.set_index("x")["y"] for label, rows in table.groupby("line", sort=False)}


def test_the_command_prints_every_claim_and_writes_every_figure(reproduced):
    result, directory = reproduced
    claims = pd.read_csv(directory / "claims.csv")
    assert result.exit_code == 0, result.output
    assert len(re.findall(r"\d +ok$", result.output, re.MULTILINE)) == len(claims)
    names = {f"{name}.{kind}" for name in papers.FIGURES for kind in ("png", "pdf", "csv")}
    assert {path.name for path in directory.iterdir()} == names | {"claims.csv"}


def test_the_group_discussion_meets_every_row(reproduced):
    claims = pd.read_csv(reproduced[1] / "claims.csv")
    rows = claims[claims["statement"].str.startswith("n = ")]
    assert len(rows) == 21
    assert (rows["computed"] - rows["expected"]).abs().max() < 0.035
    assert rows["section"].str.contains("not published").all()


def test_figure_1a(reproduced):
    lines = read_lines(reproduced[1], "baccini-hartmann-1a")
    for line in lines.values():
        assert line.loc[[0, 0.5, 1]].tolist() == pytest.approx([1, 0.5, 0])
        assert line.is_monotonic_decreasing
    assert lines["\N{GREEK SMALL LETTER GAMMA} = 0.5"].loc[0.1] == pytest.approx(0.75)


def test_figure_1b(reproduced):
    for label, line in read_lines(reproduced[1], "baccini-hartmann-1b").items():
        np.testing.assert_allclose(line, 2 * (1 - float(label.removeprefix("b = "))) * line.index)


def test_figure_2(reproduced):
    first, second = read_lines(reproduced[1], "baccini-hartmann-2").values()
    assert first.tolist() == pytest.approx([1 / 2, 2 / 3, 0.546918], abs=1e-6)
    assert second.tolist() == pytest.approx([1 / 2, 1 / 3, 0.460496], abs=1e-6)


def test_figure_4(reproduced):
    p2, q2 = read_lines(reproduced[1], "baccini-hartmann-4").values()
    np.testing.assert_allclose(q2, np.sqrt(1 - q2.index))
    assert (p2.idxmax(), p2.loc[0], p2.loc[1]) == (0.5, 0.5, 0.5)


def test_the_figure_of_toy_credences(reproduced):
    lines = read_lines(reproduced[1], "priniski-solanki-horne-3").values()
    for line, a in zip(lines, (1, 3, 9), strict=True):
        np.testing.assert_allclose(line, (a + line.index) / (a + 6), atol=0.012)


def test_the_figure_of_toy_reports():
    figure = papers.FIGURES["priniski-solanki-horne-4"]()
    drawn = np.array([line.get_ydata() for line in figure.axes[0].lines])
    np.testing.assert_array_equal(drawn.ravel(), numbers(figure)["y"])
    np.testing.assert_allclose(drawn[:, 0], (np.array([1, 2, 3, 9]) / [2, 3, 4, 10]) ** 6)


def test_a_wrong_equation_fails_the_command(monkeypatch):
    monkeypatch.setattr(claims_module, "check_discussions", lambda: [Claim("not a number", 1, np.nan)])
    monkeypatch.setattr(reproduction, "FIGURES", {})
    monkeypatch.setattr("abm.cognition.myside.myside_push", lambda *_: 0)
    result = CliRunner().invoke(app, ["papers"])
    assert result.exit_code == 1
    assert re.search(r"Prop\. 4: ends above.*FAILS", result.output)
    assert re.search(r"not a number.*FAILS", result.output)
    assert len(list(Path("outputs").glob("papers-*/claims.csv"))) == 1


def test_the_command_overwrites_nothing():
    Path("claims.csv").write_text("mine")
    result = CliRunner().invoke(app, ["papers", "--out", "."])
    assert (result.exit_code, Path("claims.csv").read_text()) == (2, "mine")
    assert "not empty" in result.stderr


def test_a_discussion_is_seeded_and_unbiased_groups_never_split():
    first, again, other = (papers.group_discussion(4, 0, runs=300, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert (first.split, first.all_correct) == (0, first.correct_majority)


@pytest.mark.parametrize(
    "settings",
    [
        {"size": 1},
        {"size": 2.5},
        {"runs": 0},
        {"size": 10**6},
        {"myside": 2},
        {"myside_if_wrong": (1, 0)},
        {"rule": ""},
    ],
)
def test_an_impossible_discussion_is_rejected(settings):
    with pytest.raises(abm.InputError, match=next(iter(settings))):
        papers.group_discussion(**settings)


def parse_mapping_rows():
    """The cells of each row of the page's tables that end in a column of tests."""
    tables = re.findall(r"^\|.*\| test \|\n\|[-|]+\n((?:\|.*\n)+)", PAGE, re.MULTILINE)
    return [row.strip("| ").split(" | ") for table in tables for row in table.splitlines()]


def test_every_function_and_test_that_the_page_names_exists():
    sources = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    tests = set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE))
    functions = {*cognition.__all__, *papers.__all__, *papers.FIGURES, *KINDS, *LEVERS, *TACTICS, *TRAITS}
    assert set(re.findall(r"`(test_\w+)`", PAGE)) <= tests
    for *_, function, test in parse_mapping_rows():
        assert set() < set(re.findall(r"`(.+?)`", function)) <= functions
        assert set() < set(re.findall(r"`(.+?)`", test)) <= tests


def test_the_page_maps_every_equation_proposition_figure_and_intervention():
    parts = [part for row in parse_mapping_rows() for part in row[0].split(", ")]
    first = [f"eq. {n}" for n in range(1, 11)] + [f"Prop. {n}" for n in range(1, 7)]
    first += [f"Fig. {n}" for n in ("1a", "1b", 2, 3, 4)]
    second = [f"eq. {n}" for n in range(1, 13)] + [f"Fig. {n}" for n in (2, 3, 4)]
    assert not Counter(first + second) - Counter(parts)
    kinds_not_in_papers = {"contact", "custom", "identity_affirmation", "evidence_message", *PLATFORM_KINDS}
    assert {kind for kind in KINDS if f"`{kind}`" not in PAGE} == kinds_not_in_papers
