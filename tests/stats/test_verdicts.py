"""Verdicts and the best arm, in every output that gives them."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm import plot, stats
from abm.cli.main import app
from abm.measures import MEASURES
from abm.measures.optional import OPTIONAL_MEASURES
from abm.scenario.saving import to_toml
from abm.stats.levels import SweepPoint

# `deaf` rejects every item, so it posts no fabrication and learns nothing from the evidence.
DEAF = {"kind": "custom", "at": 1, "half_life": float("inf"), "false_alarm_gain": 1, "discernment_gain": 1}
SCREEN = {"kind": "custom", "at": 1, "half_life": float("inf"), "discernment_gain": 0.5}
SCENARIO = {
    "steps": 30,
    "replicates": 6,
    "network": {"size": 200},
    "world": {"evidence": 0.3},
    "agents": {"false_share": 0.2},
    "arms": {"deaf": DEAF, "screen": SCREEN},
}


@cache
def get_results():
    return abm.run(SCENARIO, jobs=1)


def run_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def build_point(effects, **settings):
    """Results with the given effects, by (arm, group, measure, period), and an almost zero standard error."""
    scenario = abm.load_scenario(SCENARIO | {"groups": {"left": {"share": 0.5}, "right": {"share": 0.5}}} | settings)
    rows = [
        {"arm": arm, "group": group, "measure": measure, "replicate": replicate}
        | {
            period: 0.5 + effects.get((arm, group, measure, period), 0) * (1 + replicate / 1000)
            for period in ("window", "last")
        }
        for arm in scenario.arm_names
        for group in ("all", "left", "right")
        for measure in ("brier", "false_posts")
        for replicate in range(scenario.replicates)
    ]
    return SweepPoint(scenario, pd.DataFrame(rows))


def test_only_measures_tied_to_the_truth_help_or_harm():
    scenario = abm.load_scenario(SCENARIO)
    verdicts = {
        name: stats.judge_effect(scenario, name, 0.1, 0.2) for name in [*MEASURES, *OPTIONAL_MEASURES, "custom"]
    }
    expected = dict.fromkeys(["mean_credence", "private_support", "public_support", "perceived_support"], "helps")
    expected |= {"brier": "harms", "false_posts": "harms"}
    assert {name: word for name, word in verdicts.items() if word != "raises"} == expected


@pytest.mark.parametrize(
    ("settings", "measure", "low", "high", "expected"),
    [
        ({}, "public_support", 0.00005, 0.00015, "negligible"),
        ({}, "polarization", -0.005, 0.005, "negligible"),
        ({}, "extremity", -0.002, -0.001, "negligible"),
        ({}, "public_support", 0.001, 0.006, "helps"),
        ({}, "public_support", -0.001, 0.006, "unclear"),
        ({}, "public_support", 0, 0, "none"),
        ({}, "ei_index", 0.001, 0.002, "raises"),
        ({}, "custom", -0.002, -0.001, "lowers"),
        ({"min_effect": 0}, "public_support", 0.00005, 0.00015, "helps"),
        ({"min_effect": 0.05}, "brier", 0.01, 0.04, "negligible"),
    ],
)
def test_an_interval_within_min_effect_is_negligible(settings, measure, low, high, expected):
    assert stats.judge_effect(abm.load_scenario(SCENARIO | settings), measure, low, high) == expected


def test_a_ranking_is_not_sure_when_only_one_arm_has_a_value():
    assert stats.rank([[0.1, 0.2, 0.3], [np.nan] * 3])[:2] == (0, False)
    assert stats.rank([[0.1, 0.2, 0.3]])[:2] == (0, False)


@pytest.mark.parametrize(("min_effect", "sure"), [(0.005, False), (0, True)])
def test_a_negligible_lead_is_not_sure(min_effect, sure):
    point = build_point({("screen", "all", "false_posts", "window"): -0.001}, min_effect=min_effect)
    row = stats.best_arm(point, measures="false_posts", groups="all").iloc[0]
    assert (row["best"], row["sure"]) == ("screen", sure)


@pytest.mark.parametrize(
    ("harmed_group", "period", "harm", "steps", "expected"),
    [
        ("all", "window", 0.1, "window", "screen"),
        ("left", "window", 0.1, "window", "screen"),
        ("all", "window", 0.1, "last", "screen"),
        ("all", "last", 0.1, "last", "screen"),
        ("right", "window", 0.1, "window", "deaf"),
        ("all", "window", 0.001, "window", "deaf"),
    ],
)
def test_brier_harm_to_the_group_or_to_all_agents_excludes_an_arm(harmed_group, period, harm, steps, expected):
    effects = {("deaf", "left", "false_posts", steps): -0.4, ("screen", "left", "false_posts", steps): -0.2}
    point = build_point(effects | {("deaf", harmed_group, "brier", period): harm})
    row = stats.best_arm(point, measures="false_posts", groups="left", steps=steps).iloc[0]
    assert (row["best"], row["sure"], row["contenders"]) == (expected, True, [expected])
    assert row["excluded"] == (["deaf"] if expected == "screen" else [])


def test_an_excluded_arm_is_not_best_among_chosen_arms():
    false_posts = select_rows(get_results().effects, group="all", measure="false_posts").set_index("arm")["effect"]
    assert false_posts["deaf"] < false_posts["screen"] < 0
    assert stats.best_arm(get_results(), "deaf").empty
    row = stats.best_arm(get_results(), ["control", "deaf"], measures="false_posts", groups="all").iloc[0]
    assert (row["best"], row["sure"]) == ("control", False)


def test_run_and_compare_never_name_an_excluded_arm():
    Path("s.toml").write_text(to_toml(abm.load_scenario(SCENARIO), Path()), encoding="utf-8")
    output = run_command("run", "s.toml", "--no-figures", "--jobs", "1", "--out", "out")
    assert not re.search(r"deaf .*\*", output)
    assert re.search(r"false_posts .*\n  deaf .* helps .*\n  screen .* helps\*", output)
    assert re.search(r"polarization .*\n  deaf .* (raises|lowers) ", output)
    assert "clearly worse Brier score: deaf." in output
    output = run_command("compare", "out", "--show", "best", "--every", "--csv", "best.csv")
    assert "false_posts: screen, surely" in output
    assert "polarization" not in output
    assert set(pd.read_csv("best.csv")[["best", "excluded"]].itertuples(index=False)) == {("screen", "deaf")}
    run_command("report", "out", "--out", "report.html")
    text = " ".join(re.sub("<[^>]+>", "", Path("report.html").read_text(encoding="utf-8")).split())
    assert re.search("screen does detectably better [^.]*share posting fabrications", text)
    assert "deaf does detectably better" not in text
    assert "clearly worse Brier score: deaf." in text
    assert "No arm is best" in run_command("compare", "out", "deaf", "--show", "best", "--csv", "empty.csv")


def test_a_sweep_excludes_an_arm_even_if_its_tables_omit_the_brier_score():
    vary = {"agents.false_share": [0.1, 0.2], "world.truth": [True, False]}
    results = abm.sweep(SCENARIO, vary, measures=["false_posts", "polarization"], jobs=1, out="out", figures=False)
    columns = ["measure", "best", "sure", "excluded"]
    assert set(pd.read_csv("out/best.csv")[columns].itertuples(index=False)) == {
        ("false_posts", "screen", True, "deaf")
    }
    assert set(select_rows(results.effects, measure="polarization")["verdict"]).isdisjoint({"helps", "harms"})
    (axes,) = plot.best_arm(results).axes
    assert {line.get_label() for line in axes.lines if len(line.get_xdata())} == {"screen"}


@pytest.mark.parametrize("vary", [{"agents.false_share": [0.1, 0.2]}, {"world.truth": [True, False]}])
def test_a_sweep_stored_without_exclusions_opens_with_current_verdicts(vary):
    expected = abm.sweep(SCENARIO, vary, jobs=1, out="out", figures=False)
    outdated = {
        "best": expected.best.drop(columns="excluded").assign(best="deaf", measure="polarization"),
        "effects": expected.effects.assign(verdict="helps"),
    }
    for name, table in outdated.items():
        table.to_csv(f"out/{name}.csv", index=False)
    provenance = json.loads(Path("out/provenance.json").read_bytes())
    del provenance["tables"]["best"]["excluded"]
    provenance["format_version"] = 1
    Path("out/provenance.json").write_text(json.dumps(provenance))

    reopened = abm.load_results("out")
    pd.testing.assert_frame_equal(reopened.best, expected.best)
    pd.testing.assert_frame_equal(reopened.effects, expected.effects)
