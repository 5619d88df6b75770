"""The whole study, against direct runs."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from support.claim_scenarios import CLAIMS_AND_FEED
from support.figure_checks import find_layout_errors
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.model.beliefs import BELIEF_MODELS
from abm.studies.robustness.descriptions import describe_verdicts

STRENGTH = "arms.message.0.message_strength"
MESSAGE = {"kind": "evidence_message", "at": 2}
SCENARIO = {"steps": 8, "window": [2, 6], "network": {"size": 200}, "arms": {"message": MESSAGE}}
SCENARIO |= {"uncertainty": {"replicates": 2}}
CELL = {"arm": "message", "group": "all", "measure": "mean_credence"}


def run_directly(overrides):
    effects = abm.run(abm.load_scenario(SCENARIO, overrides)).effects
    return select_rows(effects, **CELL)["effect"].item()


@pytest.fixture(scope="module")
def results():
    # Under the myside model, nothing reads confidence_bound.
    vary = {STRENGTH: {"low": 0, "high": 1}, "agents.confidence_bound": {"low": 0.1, "high": 0.5}}
    return abm.analyze_robustness(SCENARIO | {"min_effect": 0.04}, vary, draws=60)


def test_the_quantiles_match_direct_runs_at_the_settings_quantiles(results):
    (row,) = select_rows(results.robustness, **CELL).to_dict("records")
    for column, strength in {"low": 0.05, "median": 0.5, "high": 0.95}.items():
        assert row[column] == pytest.approx(run_directly({STRENGTH: strength, "replicates": 10}), abs=0.01)
    assert row["positive"] + row["negligible"] == pytest.approx(1) and row["noise_share"] < 0.01


def test_a_draw_is_exactly_a_run_with_its_seed_and_settings(results):
    draw = results.draws.drop(columns=["model", "draw"]).to_dict("records")[7]
    del draw["agents.confidence_bound"]
    stored = select_rows(results.effects, **CELL, draw=7)["uncorrected"].item()
    assert stored == pytest.approx(run_directly(draw | {"replicates": 2}), abs=1e-9)


def test_the_verdict_flips_at_the_threshold_and_a_setting_without_influence_is_never_a_driver(results):
    assert set(results.drivers["setting"]) == {STRENGTH}
    (driver,) = select_rows(results.drivers, **CELL).to_dict("records")
    assert (driver["verdict"], driver["relation"], driver["flips_to"]) == ("positive", "below", "negligible")
    assert run_directly({STRENGTH: driver["threshold"], "replicates": 10}) == pytest.approx(0.04, abs=0.003)


def test_noise_alone_gives_no_range_and_no_drivers():
    results = abm.analyze_robustness(SCENARIO, {"agents.confidence_bound": {"low": 0.1, "high": 0.5}}, draws=60)
    (row,) = select_rows(results.robustness, **CELL).to_dict("records")
    assert select_rows(results.effects, **CELL)["uncorrected"].std() > 1e-4
    assert row["high"] == row["low"] and row["noise_share"] > 0.6 and results.drivers.empty
    # With few draws, a range also collapses where noise is less than half of the variance.
    sentences = describe_verdicts(results, pd.DataFrame([row | CELL, row | CELL | {"noise_share": 0.4}]))
    assert list(sentences) == ["message: positive on average. Any variation between draws is hidden by noise."] * 2


@pytest.mark.parametrize(("size", "expected"), [(30, 8), (1000, 4), (5000, 2)])
def test_a_smaller_society_gets_more_replicates(size, expected):
    results = abm.analyze_robustness({"steps": 1, "network": {"size": size}}, {"world.evidence": [0.1, 1]}, draws=10)
    assert results.settings.replicates == expected


def test_best_and_regret_follow_the_verdict_rules(results):
    rows = select_rows(results.robustness, group="all", measure="mean_credence").set_index("arm")
    # A negligible lead is shared with control.
    assert rows.loc["control", "probability_best"] == pytest.approx(rows.loc["message", "negligible"] / 2)
    assert rows["probability_best"].sum() == pytest.approx(1)
    effects = select_rows(results.effects, **CELL)["effect"]
    assert rows["mean_regret"].tolist() == pytest.approx(
        [effects.clip(lower=0).mean(), -effects.clip(upper=0).mean()], abs=1e-8
    )
    assert select_rows(results.robustness, measure="polarization")["probability_best"].isna().all()


def test_an_arm_that_worsens_the_brier_score_of_another_claim_is_never_best():
    claims = {"first": {}, "second": {"truth": False, "links": {"first": 1.5}}}
    scenario = SCENARIO | {"claims": claims, "arms": {"message": MESSAGE | {"claims": "first"}}}
    vary = {STRENGTH: {"low": 2, "high": 3}}
    results = abm.analyze_robustness(scenario | {"agents": {"forgetting": 0.3}}, vary, draws=10, claims="first")
    (row,) = select_rows(results.robustness, **CELL).to_dict("records")
    assert (row["claim"], row["positive"], row["excluded"], row["probability_best"]) == ("first", 1, 1, 0)


def test_each_belief_model_has_its_own_rows_and_ranges():
    results = abm.analyze_robustness(SCENARIO | {"network": {"size": 30}}, draws=10, models="all")
    assert list(results.robustness["model"].unique()) == list(BELIEF_MODELS)
    models_by_setting = results.ranges.groupby("setting")["model"].agg(set)
    assert models_by_setting["agents.confidence_bound"] == {"hegselmann_krause", "deffuant"}
    assert models_by_setting["rules.myside"] == {"myside"}
    assert find_layout_errors(abm.plot.robustness(results)) == []


@pytest.mark.parametrize("width", ["single", "double"])
def test_the_figures_have_no_layout_errors(results, width):
    for draw in (abm.plot.robustness, abm.plot.robustness_drivers):
        assert find_layout_errors(draw(results, width=width)) == []


def test_a_stopped_study_with_claims_and_a_feed_resumes_reloads_and_reruns(monkeypatch):
    arguments = {"draws": 10, "replicates": 2, "out": "out", "figures": False}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("abm.studies.robustness.plan.build_tables", lambda *_: 1 / 0)
        abm.analyze_robustness(CLAIMS_AND_FEED, **arguments)
    with monkeypatch.context() as patch:
        patch.setattr("abm.execution.tasks.run_replicate", lambda *_: pytest.fail("a replicate ran twice"))
        abm.analyze_robustness(CLAIMS_AND_FEED, **arguments, resume=True)
    loaded, rerun = abm.load_results("out"), abm.analyze_robustness("out/scenario.toml", jobs=1)
    for name, table in rerun.get_tables().items():
        pd.testing.assert_frame_equal(getattr(loaded, name), table, check_exact=True)
    assert {"feed.candidates", "claims.hoax.links.science", "arms.labels.0.label_share"} <= set(rerun.draws)
    page = abm.write_report(loaded, "report.html").read_text(encoding="utf-8")
    assert "Claim: hoax" in page and "Exposure to fabrications among all agents" in page


@pytest.mark.parametrize(
    ("name", "expected"), [("conspiracy", "Effect on public_support, for sceptics"), ("baseline", "Level of polar")]
)
def test_a_run_prints_a_command_that_gives_its_robust_range(name, expected):
    small = ["--set", "network.size=40", "--set", "replicates=2", "--no-figures"]
    printed = CliRunner().invoke(app, ["run", name, *small, "--out", "run"]).stdout
    (command,) = (line for line in printed.splitlines() if "abm robustness" in line)
    arguments = [*shlex.split(command)[1:], "--draws", "10", "--no-figures", "--out", "out"]
    output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    assert expected in output and all(key in output for key in abm.load_results("out").ranges["setting"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"draws": 3}, "uncertainty.draws = 3"),
        ({"replicates": 1}, "uncertainty.replicates = 1"),
        ({"models": "degrot"}, "Did you mean 'degroot'"),
        ({"fixed": "agents.forgeting"}, "Did you mean 'agents.forgetting'"),
        ({"fixed": "*"}, "nothing varies"),
        ({"vary": {"seed": [1, 2]}}, "seed cannot be varied"),
        ({"vary": {"arms.message.0.ids": [["a"], ["b"]]}}, "cannot vary ids"),
        ({"vary": {"world.truth": [True, False]}}, "cannot be pooled"),
        ({"vary": {"agents.forgetting": {"low": 0, "high": 2}}}, "must be from 0 to 1"),
        ({"vary": {"agents.forgetting": [0.1]}, "fixed": "agents"}, "uncertainty.fixed holds it"),
        ({"source": "missing.csv"}, "missing.csv"),
        ({"source": "trials.csv"}, "the column 'trial' is not a setting"),
        ({"source": "text.csv"}, "line 3.*must be a number"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    Path("trials.csv").write_text("trial,agents.forgetting\n0,0.1\n")
    Path("text.csv").write_text("agents.forgetting,agents.peer_trust\n0.1,0.2\n0.1,high\n0.2,0.3\n")
    with pytest.raises(abm.InputError, match=message):
        abm.analyze_robustness(SCENARIO, **{"draws": 10} | arguments)
