from pathlib import Path

import numpy as np
import pytest
from support.claim_scenarios import CLAIMS_AND_FEED
from support.scenarios import load_small_scenario

import abm
from abm.evidence import SETTINGS
from abm.scenario.loading import list_shipped_scenarios
from abm.studies.robustness.parameters import OPTIONAL_TRAITS
from abm.studies.robustness.sampling import draw_parameter_sets
from abm.studies.variants import Variants


def get_ranges(scenario, **arguments):
    return {each.key: (each.low, each.high) for each in draw_parameter_sets(scenario, 10, **arguments).parameters}


def test_a_default_takes_the_evidence_range_and_a_changed_value_goes_from_half_to_double():
    changed = {"agents.conformity_utility": 6, "agents.peer_trust": 0.75, "agents.discernment": 0}
    ranges = get_ranges(load_small_scenario("baseline", **changed))
    assert ranges["agents.forgetting"] == SETTINGS["agents.forgetting"][:2]
    assert ranges["agents.myside.mean"] == SETTINGS["agents.myside"][:2]
    assert ranges["agents.conformity_utility"] == (3, 12)
    assert ranges["agents.peer_trust"] == pytest.approx((1.5 / 2.5, 6 / 7))
    assert {"rules.myside", "rules.payoff"} <= set(ranges)
    assert not {"agents.discernment", "agents.confidence_bound", "agents.accuracy_utility"} & set(ranges)


def test_a_mechanism_that_is_off_stays_off():
    assert {f"agents.{name}" for name in OPTIONAL_TRAITS} == {
        key for key, evidence in SETTINGS.items() if "switches the mechanism off" in evidence.source
    }
    ranges = get_ranges(load_small_scenario(**{"agents.choice_noise": 0.2}))
    assert {key: ends for key, ends in ranges.items() if key.endswith(OPTIONAL_TRAITS)} == {
        "agents.choice_noise": (0.1, 0.4)
    }


@pytest.mark.parametrize("source", [*list_shipped_scenarios(), CLAIMS_AND_FEED], ids=lambda each: str(each)[:12])
def test_every_default_draw_is_a_valid_scenario(source):
    scenario = abm.load_scenario(source)
    sets = draw_parameter_sets(scenario, 200)
    extremes = [{key: choose(values) for key, values in sets.labels.items()} for choose in (min, max)]
    assert len(Variants(scenario, extremes, warn=False)) == 2


def test_names_with_dots_are_quoted():
    scenario = abm.load_scenario({"groups": {"U.S.": {"forgetting": 0.5}}})
    assert get_ranges(scenario)['groups."U.S.".forgetting'] == pytest.approx((1 / 3, 2 / 3))


def test_arms_of_one_kind_share_their_levers():
    arms = {name: {"kind": "inoculation", "at": step} for name, step in (("early", 5), ("late", 50))}
    labels = draw_parameter_sets(abm.load_scenario({"arms": arms}), 10).labels
    assert labels["arms.early.0.discernment_gain"] == labels["arms.late.0.discernment_gain"]


def test_vary_replaces_the_defaults_unless_they_are_kept_and_fixed_holds_keys():
    vary = {"agents.prior": {"low": 0.2, "high": 0.4}, "feed.max_age": {"low": 2, "high": 3}}
    stated = draw_parameter_sets(load_small_scenario("baseline", uncertainty={"vary": vary}), 10)
    assert list(stated.labels) == list(vary) and sorted(stated.labels["feed.max_age"]) == [2] * 5 + [3] * 5
    assert np.histogram(stated.labels["agents.prior"], 10, (0.2, 0.4))[0].tolist() == [1] * 10
    scenario = load_small_scenario("baseline", uncertainty={"vary": vary, "defaults": True, "fixed": "rules"})
    kept = draw_parameter_sets(scenario, 10, fixed=["world.evidence"]).labels
    assert kept["agents.prior"] == stated.labels["agents.prior"] and "agents.forgetting" in kept
    assert not {"agents.prior.mean", "rules.payoff", "world.evidence"} & set(kept)


def test_a_source_gives_whole_rows_and_its_path_is_relative_to_the_scenario_file():
    Path("study").mkdir()
    Path("study/region.csv").write_text("agents.forgetting,agents.peer_trust\n0.1,0.2\n0.3,0.6\n")
    Path("study/a.toml").write_text('[uncertainty]\nsource = "region.csv"\n')
    overrides = draw_parameter_sets(abm.load_scenario("study/a.toml"), 10).overrides
    assert sorted(tuple(each.values()) for each in overrides) == [(0.1, 0.2)] * 5 + [(0.3, 0.6)] * 5
