"""The statistics on results, and what `abm run` and `abm compare` print."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from support.scenarios import load_small_scenario, select_rows
from typer.testing import CliRunner

import abm
from abm import stats
from abm.cli.formatting.tables import format_number
from abm.cli.main import app
from abm.scenario.saving import to_toml

GROUPS = 400
GAIN = {"kind": "custom", "at": 1, "discernment_gain": 0.5}
NUDGE, SHOT = {"kind": "accuracy_nudge", "at": 35}, {"kind": "inoculation", "at": 35}


@cache
def get_known_results():
    """Everyone reads one fabrication that suits them, and posts it unless they reject it: 0.8 do in control.

    A gain of 0.5 halves that. Nobody hears anybody, so each group is an experiment of its own.
    """
    scenario = {
        "steps": 1,
        "replicates": 8,
        "network": {"size": 30 * GROUPS, "mean_degree": 1},
        "agents": {"prior": 0.01, "media_share": 1, "false_share": 1, "discernment": 0.2},
        "groups": {f"g{number}": {"share": 1 / GROUPS} for number in range(GROUPS)},
        "arms": {"a": GAIN, "b": GAIN | {"discernment_gain": 0.25}, "some": GAIN | {"coverage": 0.5}},
        "record": {"agent_replicates": 0},
    }
    scenario["arms"]["both"] = [scenario["arms"]["b"], GAIN]
    return abm.run(scenario, jobs=1)


@cache
def get_default_results():
    return abm.run(
        load_small_scenario(replicates=6, arms={"nudge": NUDGE, "shot": SHOT, "both": [NUDGE, SHOT]}), jobs=1
    )


def run_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def run_and_capture(scenario):
    Path("s.toml").write_text(to_toml(scenario, Path()), encoding="utf-8")
    return run_command("run", "s.toml", "--no-figures", "--jobs", "1", "--out", "out").stdout


@pytest.mark.parametrize(
    ("table", "truth"),
    [
        (lambda results: select_rows(results.effects, arm="a"), -0.4),
        (lambda results: stats.compare(results, "b", "a"), 0.2),
        (lambda results: stats.interaction(results, "a", "b"), 0.1),
        (lambda results: select_rows(stats.reach(results), reached=True), -0.4),
    ],
    ids=["against control", "against an arm", "interaction", "the reached"],
)
def test_intervals_cover_a_known_effect_95_times_in_100(table, truth):
    rows = table(get_known_results()).query("measure == 'false_posts' and group != 'all'")
    assert len(rows) == GROUPS
    assert 0.92 < ((rows["ci_low"] <= truth) & (truth <= rows["ci_high"])).mean() < 0.98


def test_with_no_contact_nothing_spills_over():
    unreached = select_rows(stats.reach(get_known_results(), measures="false_posts", groups="all"), reached=False).iloc[
        0
    ]
    assert (unreached.effect, unreached.ci_low, unreached.ci_high) == (0, 0, 0)
    assert (unreached.control, unreached.agents) == pytest.approx((0.8, 15 * GROUPS), rel=0.02)


def test_adjusting_counts_the_tables_intervals():
    groups = [f"g{number}" for number in range(50)]
    plain, wide = (
        stats.compare(get_known_results(), "a", measures="false_posts", groups=groups, **options)
        for options in ({"level": 1 - 0.05 / 50}, {"adjust": True})
    )
    pd.testing.assert_frame_equal(plain, wide)


def test_comparing_with_control_gives_the_effects():
    table = stats.compare(get_default_results()).drop(columns="against").rename(columns={"reference": "control"})
    pd.testing.assert_frame_equal(table, get_default_results().effects)


def compute_levels(results, arm, first, last):
    rows = select_rows(results.timeseries, arm=arm, group="sceptics")
    return rows[rows["step"].between(first, last)].groupby("replicate")["brier"].mean()


@pytest.mark.parametrize(("steps", "ends"), [("last", (150, 150)), (70, (70, 70)), ((36, 50), (36, 50))])
def test_any_steps_can_be_compared(steps, ends):
    row = stats.compare(get_default_results(), "shot", "nudge", measures="brier", groups="sceptics", steps=steps).iloc[
        0
    ]
    expected = ttest_rel(
        compute_levels(get_default_results(), "shot", *ends), compute_levels(get_default_results(), "nudge", *ends)
    )
    assert (row.ci_low, row.ci_high) == pytest.approx(expected.confidence_interval())


def test_decay_is_the_last_effect_minus_the_windows():
    row = stats.decay(get_default_results(), "shot", measures="brier", groups="sceptics").iloc[0]
    last, window = (
        compute_levels(get_default_results(), "shot", *ends) - compute_levels(get_default_results(), "control", *ends)
        for ends in [(150, 150), (40, 100)]
    )
    expected = last.mean(), window.mean(), *ttest_rel(last, window).confidence_interval()
    assert (row["last"], row.window, row.ci_low, row.ci_high) == pytest.approx(expected)


def test_only_an_exact_combination_counts_as_both():
    arms = {
        "x": NUDGE,
        "y": SHOT,
        "later": [NUDGE, SHOT | {"at": 36}],
        "both": [SHOT, NUDGE | {"discernment_gain": 0.1}],
    }
    assert stats.find_combined_arms(load_small_scenario(arms=arms)) == [("x", "y", "both")]


def test_the_best_arm_follows_the_measures_direction():
    best = stats.best_arm(get_known_results(), measures="false_posts", groups="all").iloc[0]
    assert (best["best"], best.sure, best.contenders) == ("both", True, ["both"])
    tied = stats.best_arm(get_known_results(), ["b", "some"], measures="false_posts", groups="all").iloc[0]
    assert (tied.sure, sorted(tied.contenders)) == (False, ["b", "some"])


def test_a_run_shows_decay_interactions_and_reach_within_80_columns():
    arms = {"nudge": NUDGE, "second_order_inoculation": SHOT | {"coverage": 0.5}}
    output = run_and_capture(load_small_scenario(arms=arms | {"both": list(arms.values())}))
    results = abm.load_results("out")
    cell = {"measures": "private_support", "groups": "sceptics"}
    last = stats.compare(results, "second_order_inoculation", steps="last", **cell)["effect"][0]
    assert re.search(rf"second_order_inoculation\s+\S+ +\S+ to \S+ +\S+ +{re.escape(f'{last:+.4f}')}", output)
    for row in (stats.interaction(results, **cell).iloc[0], stats.reach(results, **cell).iloc[1]):
        assert f"{row.ci_low:+.4f} to {row.ci_high:+.4f}" in output
    assert max(map(len, output.splitlines())) <= 80
    assert "silence" not in output


def test_a_long_name_is_never_broken():
    name, measure = "an_arm_whose_name_leaves_no_room_for_its_numbers", "generalized_euclidean"
    output = run_and_capture(
        load_small_scenario(arms={name: NUDGE, "short": SHOT}, record={"measures": [measure], "null": True})
    )
    row = select_rows(abm.load_results("out").effects, arm=name, group="all", measure=f"{measure}_null").iloc[0]
    assert re.search(rf"\n{measure}_null \(\S+\)\n  {name}\n +{re.escape(format_number(row.effect, '+'))} ", output)
    assert re.search(r"\n  short +[+-]", output)
    assert max(map(len, output.splitlines())) <= 80


def test_runs_that_tip_either_way_are_shown_as_two_outcomes():
    agents = {"conformity_utility": 50, "myside": 0, "media_share": 0}
    network = {"size": 60, "mean_degree": 20}
    output = run_and_capture(abm.load_scenario({"steps": 15, "replicates": 30, "agents": agents, "network": network}))
    results = abm.load_results("out")
    row = stats.two_outcomes(results, measures="public_support", groups="all").iloc[0]
    ends = select_rows(results.timeseries, step=15, group="all")["public_support"]
    assert (row.lower, row.upper, row.upper_share) == pytest.approx((0, 1, (ends > 0.5).mean()), abs=0.05)
    assert re.search(rf"public_support, all, control .* {(ends > 0.5).sum()}\n", output)
    assert stats.two_outcomes(get_known_results(), groups="all").empty


def test_measures_that_are_seldom_taken_and_groups_that_have_none():
    record = {"measures": ["extremity", "ei_index"], "measure_steps": [50, 60]}
    output = run_and_capture(load_small_scenario(record=record, **{"groups.believers.committed": 1}))
    results = abm.load_results("out")
    assert set(results.effects["group"]) == {"all", "sceptics"}
    taken = results.timeseries.query("group == 'all'").groupby("arm", observed=True)["extremity"].mean()
    row = select_rows(results.effects, arm="nudge", group="all", measure="extremity").iloc[0]
    assert row.effect == pytest.approx(taken["nudge"] - taken["control"])
    assert f"extremity ({row.control:.4f})" in output
    assert "only raised or lowered" in " ".join(output.split())
    assert "extremity" not in set(stats.best_arm(results)["measure"])
    assert "None of these measures has a value" in run_command("compare", "out", "--group", "believers").stdout


def test_compare_prints_and_saves_a_table():
    results = abm.run(
        load_small_scenario(arms={"=x": NUDGE, "y": SHOT, "z": [NUDGE, SHOT | {"coverage": 0.5}]}),
        1,
        "out",
        figures=False,
    )
    options = ["--measure", "brier", "--group", "all", "--steps", "40:60", "--precision", "0.001", "--csv", "t.csv"]
    output = run_command("compare", "out", "=x", "y", *options).stdout
    row = stats.compare(results, "=x", "y", measures="brier", groups="all", steps=(40, 60), precision=0.001).iloc[0]
    assert re.search(rf"=x +{re.escape(f'{row.effect:+.4f}')} .* {row.replicates_needed:,.0f}\n", output)
    saved = pd.read_csv("t.csv").iloc[0]
    assert (saved.arm, saved.against, saved.effect) == ("'=x", "y", pytest.approx(row.effect))

    for show, words in {"reach": "z, unreached", "decay": "change", "best": "best arm", "outcomes": "No sign"}.items():
        assert words in run_command("compare", "out", "--show", show, "--csv", f"{show}.csv").stdout
    refusals = {
        "--csv t.csv": "t.csv exists",
        "yy": "Did you mean 'y'",
        "y --against y": "two different arms",
        "--steps 151": "from 0 to 150",
        "--steps soon": "FIRST:LAST",
        "--show reach --steps 3": "--steps does not apply",
        "--show interaction": "No arm has exactly",
    }
    for arguments, words in refusals.items():
        result = run_command("compare", "out", *arguments.split())
        assert (result.exit_code, words in result.stderr) == (2, True), result.output


def test_one_replicate_gives_no_interval_and_no_sure_winner():
    results = abm.run(load_small_scenario(replicates=1), 1, "out", figures=False)
    assert np.isnan(stats.compare(results, precision=0.1)[["ci_low", "replicates_needed"]]).all(axis=None)
    assert not stats.best_arm(results)["sure"].any()
    output = run_command("compare", "out").stdout
    assert "One replicate gives no interval" in output
    assert "helps" not in output
