from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.experiments import simulate_intervention, simulate_reporting, simulate_updating
from support.figure_checks import find_layout_errors
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.estimation.figure import draw_fit
from abm.estimation.updating import convert_credences

SIMULATORS = {"updating": simulate_updating, "reporting": simulate_reporting, "intervention": simulate_intervention}


def simulate_experiment(name, **options):
    return SIMULATORS[name](np.random.default_rng(1), **options)


def invoke_estimate(name, data, *options):
    data.to_csv("data.csv", index=False)
    return CliRunner().invoke(app, ["estimate", name, "data.csv", *options], catch_exceptions=False)


@pytest.mark.parametrize("name", SIMULATORS)
def test_the_command_writes_the_functions_estimates_and_settings_that_load(name):
    data = simulate_experiment(name)
    result, expected = invoke_estimate(name, data), getattr(abm, f"estimate_{name}")(data)
    (directory,) = Path("outputs").iterdir()
    table = pd.read_csv(directory / "estimates.csv")
    assert list(table) == ["rule", "parameter", "estimate", "ci_low", "ci_high"]
    pd.testing.assert_frame_equal(table, expected.estimates)
    assert f"{table['estimate'][0]:.4f}" in result.stdout
    assert "identif" in result.stdout
    assert (directory / "figures" / "fit.png").read_bytes().startswith(b"\x89PNG")
    assert find_layout_errors(draw_fit(expected)) == []
    from_file = abm.load_scenario(directory / "settings.toml")
    overridden = abm.load_scenario(abm.Scenario(), expected.overrides)
    assert from_file.agents == overridden.agents != abm.Scenario().agents
    assert (from_file.rules, from_file.arms) == (overridden.rules, overridden.arms)


def test_an_existing_file_is_not_overwritten():
    Path("out").mkdir()
    Path("out/estimates.csv").write_text("earlier")
    result = invoke_estimate("intervention", simulate_experiment("intervention"), "--out", "out")
    assert (result.exit_code, Path("out/estimates.csv").read_text()) == (2, "earlier")


@pytest.mark.parametrize(
    ("name", "changes", "options", "message"),
    [
        ("updating", {"prior": 55}, [], "line 2: prior is '55' (480 such in all). It must be from 0 to 1"),
        ("updating", {}, ["--scale", "0:100"], "The whole column is from 0 to 1"),
        ("updating", {}, ["--scale", "7"], "must be LOW:HIGH"),
        ("updating", {}, ["--scale", "1:1"], "two different finite numbers"),
        ("updating", {"strength": "strong"}, [], "It must be a number"),
        ("updating", {"strength": 1e300}, [], "log likelihood ratio"),
        ("updating", {"participant": 1}, [], "has 1 participant with"),
        ("updating", {"posterior": "NA"}, [], "has 0 participants with"),
        ("updating", {"participant": "NA"}, [], "needs its participant's id"),
        ("reporting", {"peer_share": 0.5}, [], "It must vary"),
        ("reporting", {"report": 2}, [], "It must be 1 or 0"),
        ("intervention", {"treated": 1}, [], "treated = 0 and item_true = 0 is 0"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(name, changes, options, message):
    result = invoke_estimate(name, simulate_experiment(name).assign(**changes), "--out", "out", *options)
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert message in result.stderr


def test_a_missing_column_is_named():
    with pytest.raises(abm.InputError, match="has no column 'strength'"):
        abm.estimate_updating(simulate_experiment("updating").drop(columns="strength"))


def test_other_spellings_scales_row_orders_and_incomplete_rows_give_the_same_estimates():
    data = simulate_experiment("intervention")
    expected = abm.estimate_intervention(data).estimates
    retyped = data.assign(treated=data["treated"].map({0: "No", 1: "YES"}), response=7 - 6 * data["response"])
    retyped = pd.concat([retyped[::-1], retyped[:3].assign(response=np.nan)])
    retyped = retyped.rename(columns=lambda name: name.title().replace("_", " "))
    retyped.to_csv("data.csv", sep=";", decimal=",", index=False)
    actual = abm.estimate_intervention("data.csv", scale=(7, 1))
    pd.testing.assert_frame_equal(actual.estimates, expected, atol=1e-6)
    assert "3 with a missing value" in actual.responses.notes[0]
    pd.testing.assert_frame_equal(abm.estimate_intervention(data.astype({"response": bool})).estimates, expected)
    percentages = data.assign(response=data["response"].map("{:.0%}".format))
    pd.testing.assert_frame_equal(abm.estimate_intervention(percentages, scale=(0, 100)).estimates, expected)


def test_the_ends_of_the_scale_stay_the_most_extreme_credences():
    assert abm.cognition.to_credence(convert_credences(np.array([0, 0.5, 1]))) == pytest.approx([0.005, 0.5, 0.995])
    assert abm.cognition.to_credence(convert_credences(np.array([0.999, 1]))) == pytest.approx([0.999, 0.999])


@pytest.mark.parametrize(("changes", "name"), [({"prior": 0.5}, "myside"), ({"strength": 0}, "evidence_weight")])
def test_a_parameter_that_the_design_cannot_identify_gets_no_estimate_or_setting(changes, name):
    result = abm.estimate_updating(simulate_experiment("updating").assign(**changes))
    assert np.isnan(result.fits["symmetric"].intervals[name].estimate)
    assert set(result.settings["agents"]) == {"myside", "evidence_weight"} - {name}
    assert f"These data do not identify {name} under the rule symmetric." in result.notes


def test_a_harmful_intervention_is_reported_as_negative():
    data = simulate_experiment("intervention", discernment_gain=-0.25)
    result = abm.estimate_intervention(data[data["item_true"] == 0])
    assert result.fits["screening"].intervals["discernment_gain"].ci_high < 0
    assert result.settings["arms"]["estimated"] == [{"kind": "custom", "at": [1], "discernment_gain": 0}]
    assert "the treated accept more" in result.notes[0]
    assert "no true items" in result.notes[1]
