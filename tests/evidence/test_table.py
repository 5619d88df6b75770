import runpy

import pytest
from support.scenarios import ROOT
from typer.testing import CliRunner

import abm
from abm import evidence
from abm.cli.main import app
from abm.model import LEVERS, TRAITS
from abm.scenario import Intervention, Traits, World
from abm.scenario.schema.influences import KINDS
from abm.scenario.schema.rules import Feed
from abm.scenario.validation.ineffective_settings import LEVER_OF_OPTION

ROWS = {row.key: row for row in evidence.list_rows()}


def test_every_trait_and_numeric_world_or_feed_setting_has_a_row():
    expected = [f"agents.{name}" for name in TRAITS]
    for table, model in {"world": World, "feed": Feed}.items():
        expected += [f"{table}.{name}" for name, value in model() if type(value) in (int, float)]
    assert [key for key in expected if key not in evidence.SETTINGS] == []


def test_every_kind_lists_its_levers_their_numeric_options_and_its_half_life():
    numeric = [name for name in LEVER_OF_OPTION if type(Intervention.model_fields[name].default) in (int, float)]
    expected = {
        kind: {*levers, "half_life", *(option for option in numeric if LEVER_OF_OPTION[option] in levers)}
        for kind, levers in KINDS.items()
    }
    assert {kind: set(settings) for kind, settings in evidence.KIND_SETTINGS.items()} == expected
    assert set(LEVERS) <= set().union(*expected.values())


def test_each_range_includes_its_default_and_its_estimate():
    for key, default, (low, high, _, _, estimate) in ROWS.values():
        assert low <= default <= high, key
        assert estimate is None or low <= estimate.value <= high, key


def test_a_supported_default_has_a_source_and_lies_in_the_interval_of_its_estimate():
    for key, default, (_, _, status, source, estimate) in ROWS.values():
        assert source or status == "assumed", key
        assert estimate or status != "estimated", key
        if estimate and status != "assumed":
            assert abs(default - estimate.value) <= 1.96 * estimate.standard_error, key


def test_both_ends_of_each_range_are_allowed_values():
    for name in TRAITS:
        for value in evidence.SETTINGS[f"agents.{name}"][:2]:
            assert getattr(Traits(**{name: value}), name) == value
    for kind, settings in evidence.KIND_SETTINGS.items():
        for end in (0, 1):
            values = {name: each[end] for name, each in settings.items()}
            assert Intervention(kind=kind, at=1, ranking="random", **values).half_life == values["half_life"]


def test_only_assumed_levers_that_can_act_are_named():
    assert evidence.find_assumed_levers(abm.load_scenario("conspiracy")) == {
        "nudge": ["half_life"],
        "inoculation": ["doubt_resistance"],
        "second_order": ["doubt_resistance", "consensus_resistance", "norm_weight", "threat_resistance", "half_life"],
    }
    without_doubt = abm.load_scenario("conspiracy", {"campaigns.0.doubt": 0})
    assert "inoculation" not in evidence.find_assumed_levers(without_doubt)
    assert evidence.describe_assumed_levers(abm.load_scenario("baseline")) == ""


@pytest.mark.parametrize(("lever", "value"), [("discernment_gain", 0.9), ("bias_reduction", 0.1)])
def test_a_lever_outside_its_range_or_its_kind_is_assumed(lever, value):
    scenario = abm.load_scenario("conspiracy", {f"arms.nudge.0.{lever}": value})
    assert f"nudge ({lever}, half_life)" in evidence.describe_assumed_levers(scenario)


def test_the_command_prints_the_selected_rows():
    everything = CliRunner().invoke(app, ["evidence"]).stdout
    assert [key for key in ROWS if f"{key} " not in everything] == []
    selected = CliRunner().invoke(app, ["evidence", "inoculation"]).stdout
    assert [key for key in ROWS if f"\n{key} " in selected] == [key for key in ROWS if key.startswith("inoculation.")]
    unknown = CliRunner().invoke(app, ["evidence", "mysde"])
    assert (unknown.exit_code, "Did you mean 'myside'?" in unknown.stderr) == (2, True)


def test_the_page_is_what_the_table_generates():
    script = runpy.run_path(str(ROOT / "docs" / "write_evidence.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["build_page"](), "Run `python docs/write_evidence.py`."
