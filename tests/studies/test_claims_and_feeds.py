"""Several claims, feeds and belief models in sweeps, sensitivity analyses and calibrations."""

from pathlib import Path

import pandas as pd
import pytest
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.scenario.saving import to_toml
from abm.studies.calibration.targets import open_targets, validate_targets
from abm.studies.sweep.design import build_design, merge_sweep_settings

SOCIETY = {
    "steps": 12,
    "replicates": 4,
    "network": {"size": 200},
    "agents": {"false_share": 0.2},
    "groups": {"left": {"share": 0.5}, "right": {"share": 0.5}},
}
MESSAGE = {"kind": "evidence_message", "at": [3, 5, 7], "claims": "climate", "coverage": 0.6}
TWO_CLAIMS = SOCIETY | {
    "claims": {"climate": {}, "hoax": {"truth": False, "links": {"climate": -1.0}}},
    "arms": {"message": MESSAGE},
}
EVIDENCE = {"claims.climate.evidence": [0.05, 0.3]}


def run_command(command):
    Path("claims.toml").write_text(to_toml(abm.load_scenario(TWO_CLAIMS), Path()), encoding="utf-8")
    result = CliRunner().invoke(app, f"{command} --no-figures --out out", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


@pytest.mark.parametrize(
    ("scenario", "vary"),
    [
        (TWO_CLAIMS, EVIDENCE),
        (TWO_CLAIMS, {"rules.belief": ["myside", "degroot"]}),
        (SOCIETY | {"arms": {"check": {"kind": "fact_check", "at": 2, "coverage": 0.5}}}, {"feed": [False, {}]}),
    ],
)
def test_each_point_has_the_tables_of_a_run(scenario, vary):
    results, ((key, values),) = abm.sweep(scenario, vary), vary.items()
    for point, value in enumerate(values):
        run = abm.run(abm.load_scenario(scenario, {key: value}))
        pd.testing.assert_frame_equal(select_rows(results.effects, point=point)[run.effects.columns], run.effects)
        pd.testing.assert_frame_equal(abm.stats.compare(results.at(point)), abm.stats.compare(run))
        best = abm.stats.best_arm(run).drop(columns=["contenders", "excluded", "harmed_claims"], errors="ignore")
        pd.testing.assert_frame_equal(select_rows(results.best, point=point)[best.columns], best)
        reach = abm.stats.reach(run)
        keys = [name for name in ("claim", "group", "measure", "reached") if name in reach]
        actual = select_rows(results.reach, point=point)[reach.columns]
        pd.testing.assert_frame_equal(*(each.set_index(keys).sort_index() for each in (actual, reach)))


def test_verdicts_use_each_claims_truth():
    effects = select_rows(abm.sweep(TWO_CLAIMS, EVIDENCE).effects, point=0, group="all", measure="mean_credence")
    assert effects["claim"].tolist() == ["climate", "hoax"]
    assert effects["effect"][0] > 0 > effects["effect"][1]
    assert effects["verdict"].tolist() == ["helps", "helps"]


def test_an_arm_that_harms_an_unlisted_claim_is_not_best():
    results = abm.sweep(TWO_CLAIMS, {"claims.hoax.links.climate": [-1.0, 1.0]}, claims="climate")
    best = select_rows(results.best, group="all", measure="brier")
    assert best[["claim", "best", "excluded"]].values.tolist() == [
        ["climate", "message", ""],
        ["climate", "control", "message"],
    ]
    assert set(abm.stats.best_arm(results.select_claim("climate").at(1))["best"]) == {"control"}
    with pytest.raises(abm.InputError, match="'hoax' is not in the tables"):
        results.select_claim("hoax")


def test_adjustment_counts_the_comparisons_of_every_claim():
    options = {"measures": "brier", "groups": "all", "adjust": True}
    results = abm.sweep(TWO_CLAIMS, {"claims.climate.evidence": [0.1]}, **options)
    assert results.effects["ci_low"].tolist() == pytest.approx(abm.stats.compare(results.at(0), **options)["ci_low"])


def test_a_stored_sweep_opens_by_claim_and_reruns_exactly():
    output = run_command("sweep claims.toml --vary feed.candidates=1:5:2 --vary feed.ranking=popular,engagement")
    assert "issue_alignment on the claim hoax" in output
    assert "false_exposure on the claim climate" in output
    results, rerun = abm.load_results("out"), abm.run("out/scenario.toml")
    assert results.keys == ["feed.candidates", "feed.ranking"]
    for name in ("effects", "outcomes", "best", "reach", "replicates"):
        pd.testing.assert_frame_equal(getattr(rerun, name), getattr(results, name), check_exact=True)
        expected = select_rows(getattr(results, name), claim="hoax")
        pd.testing.assert_frame_equal(getattr(results.select_claim("hoax"), name), expected, check_categorical=False)
    assert not results.select_claim("hoax").design.points[0].truth


@pytest.mark.filterwarnings("error::abm.ScenarioWarning")
@pytest.mark.parametrize(
    "vary",
    [
        {"rules.belief": ["degroot", "deffuant", "myside"], "agents.confidence_bound": [0.1, 0.2]},
        {"rules.belief": ["degroot", "myside"], "feed.ranking": ["popular", "diverse"]},
        {"feed": [False, {"ranking": "popular"}]},
        {"feed.ranking": ["popular"], "feed.candidates": {"low": 1, "high": 9, "count": 3}},
        {"claims.hoax.links.climate": [0, 0.5], "claims.*.evidence": [0.1, 0.2]},
        {"groups.left.claims.hoax.prior.mean": {"low": 0.2, "high": 0.8, "count": 2}},
        {"groups.left.claims.hoax.favours": [True, False], "agents.identity_utility": [1, 2]},
        {"groups.*.claims.*.myside": [0, 0.2]},
    ],
)
def test_effective_settings_give_distinct_points_and_no_warning(vary):
    points = build_design(merge_sweep_settings(TWO_CLAIMS, vary, {})).points
    assert len({each.model_dump_json() for each in points}) == len(points) > 1


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        (EVIDENCE, {"claims": "hoaks"}, "no claim 'hoaks'. Did you mean 'hoax'"),
        ({"claims.third": [{}]}, {}, "every point must have the scenario's claims"),
    ],
)
def test_a_sweep_refuses_other_claims(vary, options, message):
    with pytest.raises(abm.InputError, match=message):
        abm.sweep(TWO_CLAIMS, vary, **options)


def test_sensitivity_separates_claims():
    output = run_command(
        "sensitivity claims.toml --vary claims.hoax.evidence=0.05:0.5 --vary feed.recommended_share=0:0.5 "
        "--method morris --samples 4 --arm control --measure brier,false_exposure --set replicates=1"
    )
    assert "Level of false_exposure in control, for all agents, on the claim hoax" in output
    results = abm.load_results("out")
    influence = select_rows(results.indices, setting="claims.hoax.evidence", index="mu_star", measure="brier")
    assert influence["claim"].tolist() == ["climate", "hoax"]
    assert influence["value"][0] == 0 < influence["value"][1]
    assert "--claim hoax" in " ".join(results.list_command_arguments())


def test_calibration_recovers_a_lever_from_one_effect():
    lever, planted = "arms.message.0.message_strength", 0.8
    scenario = abm.load_scenario(TWO_CLAIMS, {"replicates": 2, "arms.weak": [MESSAGE | {"message_strength": 0.2}]})
    run = abm.run(abm.load_scenario(scenario, {lever: planted, "seed": 99, "replicates": 40}))
    options = {"measures": "mean_credence", "groups": "all", "claims": "hoax", "steps": 9}
    effect = abm.stats.compare(run, "message", "weak", **options)
    targets = effect[["arm", "against", "claim", "measure"]].assign(step=9, value=effect["effect"], se=0.002)
    assert targets["value"][0] < 0
    abm.calibrate(scenario, targets, {lever: (0, 2)}, trials=40, out="out", figures=False)
    results = abm.load_results("out")
    (setting,), (fit,) = results.settings.itertuples(), results.fit.itertuples()
    assert setting.low < planted < setting.high
    assert (setting.best, setting.status) == (pytest.approx(planted, rel=0.2), "identified")
    fresh = abm.run(abm.load_scenario(results.fitted, {name: results.check[name] for name in ("seed", "replicates")}))
    paired = abm.stats.compare(fresh, "message", "weak", **options).iloc[0]
    assert (fit.fitted, fit.ci_low) == pytest.approx((paired["effect"], paired["ci_low"]))
    assert select_rows(results.select_claim("hoax").curves, against="weak", step=2)["ci_high"].tolist() == [0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"claim": None}, "no column 'claim'.*climate, hoax"),
        ({"claim": ""}, "line 2.*the claim is empty"),
        ({"claim": "hoaks"}, "Did you mean 'hoax'"),
        ({"claim": None, "issue": "hoax"}, "column 'issue' but none called 'claim'"),
        ({"against": "message"}, "arm and against are both 'message'"),
        ({"against": "contrl"}, "no arm 'contrl'"),
        ({"against": ""}, "For an effect, name the reference arm"),
        ({"value": -5}, "5 points is 0.05"),
    ],
)
def test_invalid_claims_and_effects_in_targets_are_refused(changes, message):
    row = {"arm": "message", "against": "control", "claim": "hoax", "measure": "issue_alignment", "step": 7}
    row |= {"value": -0.2, "se": 0.01} | changes
    table, _ = open_targets(pd.DataFrame([row]).dropna(axis=1))
    with pytest.raises(abm.InputError, match=message):
        validate_targets(table, abm.load_scenario(TWO_CLAIMS))
