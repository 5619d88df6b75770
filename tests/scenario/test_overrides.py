import tomllib
from math import inf
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scenarios import ROOT

import abm
from abm.scenario import Beta
from abm.scenario.loading import build_scenario
from abm.scenario.overrides.parsing import parse_override, parse_range, parse_values
from abm.scenario.saving import resolve_settings, to_toml

NUDGE = {"kind": "accuracy_nudge", "at": [1]}


def test_quoted_name_in_key_may_contain_equals_sign():
    assert parse_override('arms."n=1".0.at = 5') == ('arms."n=1".0.at', 5)


def test_sweep_warns_if_kinds_differ_in_homophily():
    with pytest.warns(abm.ScenarioWarning, match="'random' has no homophily"):
        abm.sweep(abm.load_scenario("baseline", {"steps": 2, "replicates": 2}), {"network.kind": ["blocks", "random"]})


def test_overrides_modify_defaults_without_mutating_source():
    source = {
        "agents": {"prior": {"dist": "beta", "mean": 0.3, "concentration": 2}},
        "groups": {"a.b": {"share": 0.5}, "c": {"share": 0.5}},
    }
    scenario = abm.load_scenario(source, {"agents.myside.mean": 0.4, 'groups."a.b".prior.mean': 0.8})
    assert scenario.agents.myside == Beta(mean=0.4, concentration=6)
    assert scenario.get_trait("a.b", "prior") == Beta(mean=0.8, concentration=2)
    assert scenario.agents.prior.mean == 0.3
    assert source["groups"]["a.b"] == {"share": 0.5}


def get_nonzero_levers(scenario, arm="a"):
    return {name: value for name, value in scenario.arms[arm][0].levers.items() if value}


def test_overriding_a_kind_changes_its_levers():
    scenario = abm.load_scenario("conspiracy", {"arms.nudge.0.kind": "reassurance"})
    assert get_nonzero_levers(scenario, "nudge") == {"conformity_reduction": 0.3}


STATED_LEVERS = {"false_alarm_gain": 0, "discernment_gain": 0.1}
LEVER_OVERRIDES = {f"arms.a.0.{lever}": value for lever, value in STATED_LEVERS.items()}
NEW_KIND = {"arms.a.0.kind": "inoculation"}


@pytest.mark.parametrize(
    ("levers", "overrides"),
    [
        (STATED_LEVERS, NEW_KIND),
        (STATED_LEVERS, {"arms.*.*.kind": "inoculation"}),
        ({}, LEVER_OVERRIDES | NEW_KIND),
        ({}, NEW_KIND | LEVER_OVERRIDES),
    ],
)
def test_overriding_a_kind_keeps_stated_levers(levers, overrides):
    scenario = abm.load_scenario({"arms": {"a": NUDGE | levers}}, overrides)
    assert get_nonzero_levers(scenario) == {"discernment_gain": 0.1, "doubt_resistance": 0.2}


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("overrides", [LEVER_OVERRIDES | NEW_KIND, NEW_KIND | LEVER_OVERRIDES])
def test_overriding_a_stored_kind_replaces_only_the_levers_of_the_old_kind(version, overrides):
    stored = resolve_settings(abm.load_scenario({"format": version, "arms": {"a": NUDGE | {"norm_weight": 0.5}}}))
    if version == 1:
        del stored["arms"]["a"][0]["threat_resistance"]
    with pytest.warns(abm.ScenarioWarning, match="arms.a.0 lists every lever"):
        scenario = abm.load_scenario(stored, overrides)
    assert get_nonzero_levers(scenario) == {"discernment_gain": 0.1, "doubt_resistance": 0.2, "norm_weight": 0.5}
    assert abm.load_scenario(stored, {"arms.a.0.kind": "accuracy_nudge"}) == abm.load_scenario(stored)


@pytest.mark.parametrize(
    ("text", "value"),
    [("a=5", 5), ("a = [1, 2]", [1, 2]), ("a=false", False), ("a=my file.gml", "my file.gml"), ("a=x=y", "x=y")],
)
def test_set_reads_toml_or_else_a_string(text, value):
    assert parse_override(text) == ("a", value)


KEYS = ["steps", "window", "network", "size", "kind", "path", "agents", "prior", "dist", "mean", "groups", "sceptics"]
KEYS += ["arms", "nudge", "campaigns", "0", "at", "match", "rules", "myside", "format", "name", "weight", ""]
ARBITRARY_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | st.sampled_from(["file", "beta"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.filterwarnings("ignore::abm.ScenarioWarning")
@given(
    st.dictionaries(st.lists(st.sampled_from(KEYS), min_size=1, max_size=4).map(".".join), ARBITRARY_VALUES, max_size=2)
)
def test_any_override_gives_scenario_or_input_error(overrides):
    try:
        scenario = abm.load_scenario("conspiracy", overrides)
    except abm.InputError as error:
        assert "pydantic" not in str(error)
    else:
        assert abm.load_scenario(scenario) == scenario


@given(st.text('ab.="[]{},:1-e \n', max_size=16), st.sampled_from([parse_override, parse_values, parse_range]))
def test_any_argument_gives_key_or_input_error(text, parse):
    try:
        key, _ = parse(text)
    except abm.InputError as error:
        assert "must be KEY=" in str(error)
    else:
        assert key and text.strip().startswith(key)


CLAIMS = {
    "claims": {"climate": {}, "hoax": {"truth": False}},
    "agents": {"prior": {"dist": "beta", "mean": 0.3, "concentration": 2}},
    "groups": {
        "left": {"share": 0.5, "prior": {"dist": "beta", "mean": 0.6, "concentration": 7}},
        "right": {"share": 0.5},
    },
}


def test_a_groups_trait_for_one_claim_starts_from_the_inherited_distribution():
    scenario = abm.load_scenario(CLAIMS, {"groups.*.claims.climate.prior.mean": 0.8})
    priors = [view.get_trait(group, "prior") for view in scenario.split_claims() for group in scenario.groups]
    assert [(each.mean, each.concentration) for each in priors] == [(0.8, 7), (0.8, 2), (0.6, 7), (0.3, 2)]


def test_a_wildcard_matches_every_claim():
    overrides = {"groups.left.claims.hoax.favours": True, "groups.left.claims.*.myside": 0.4, "claims.*.evidence": 0.7}
    views = abm.load_scenario(CLAIMS, overrides).split_claims()
    assert [(view.get_trait("left", "myside"), view.world.evidence) for view in views] == [(0.4, 0.7)] * 2


def test_overrides_reach_a_single_process_and_add_or_remove_a_feed():
    scenario, _ = build_scenario({"processes": {"action": "a"}}, {"processes.0.start": 5, "feed.ranking": "popular"})
    assert (scenario.processes[0].start, scenario.feed.ranking) == (5, "popular")
    assert build_scenario(scenario, {"feed": False})[0].feed is None


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("claims.climat.evidence", 0.2, "no claim 'climat'. Did you mean 'climate'"),
        ("groups.left.claims.climat.prior.mean", 0.2, "no claim 'climat'. Did you mean 'climate'"),
        ("claims.hoax.links.climat", 0.2, "no claim 'climat'. Did you mean 'climate'"),
        ("world.evidence", 0.2, r"Use claims\.\*\.evidence"),
        ("claims.hoax.myside", 0.2, r"belongs in \[groups.NAME.claims.CLAIM\]"),
        ("claims", ["a", "b"], r"as in \[claims.climate\]"),
        ("claims.hoax", True, r"as in \[claims.climate\]"),
        ("claims.hoax.links", "climate", "as in links = {hoax = -0.5}"),
        ("groups.left.claims", ["climate"], r"as in \[groups.left.claims.climate\]"),
        ("feed", "popular", r'as in \[feed\] with ranking = "popular"'),
        ("processes", ["news"], r"as in \[\[processes\]\]"),
        ("processes.0.start", 3, "'0' is not a valid index"),
    ],
)
def test_invalid_overrides_of_claims_feeds_and_processes_are_explained(key, value, message):
    with pytest.raises(abm.InputError, match=message):
        abm.load_scenario(CLAIMS, {key: value})


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "stated", "expected"),
    [
        ("accuracy_nudge", "friction", {}, inf),
        ("friction", "accuracy_nudge", {}, 30),
        ("accuracy_nudge", "friction", {"half_life": 12}, 12),
        ("friction", "accuracy_nudge", {"half_life": 12}, 12),
    ],
)
def test_a_new_kind_gives_its_half_life_unless_one_is_stated(is_stored, old, new, stated, expected):
    table = {"arms": {"a": {"kind": old, "at": 1} | stated}}
    source = resolve_settings(build_scenario(table, {})[0]) if is_stored else table
    assert build_scenario(source, {"arms.a.0.kind": new})[0].arms["a"][0].dose_half_life == expected


@pytest.mark.parametrize("version", [1, 2])
def test_a_new_kind_replaces_the_levers_of_a_released_format(version):
    path = ROOT / f"tests/stored/format-{version}/results/scenario.toml"
    scenario, _ = build_scenario(path, {"arms.poll.0.kind": "reassurance"})
    assert get_nonzero_levers(scenario, "poll") == {"conformity_reduction": 0.3}


def test_a_stored_scenario_keeps_claims_feeds_and_processes():
    overrides = {
        "claims.hoax.links.climate": -0.5,
        "claims.climate.gateway": "hoax",
        "groups.left.claims.hoax.prior.mean": 0.2,
        "feed": {},
        "processes": [{"action": "news", "claims": "hoax"}],
        "arms.a": [{"kind": "friction", "at": 2, "reshare_limit": 0, "claims": "hoax"}],
    }
    scenario, _ = build_scenario(CLAIMS, overrides)
    stored, _ = build_scenario(tomllib.loads(to_toml(scenario, Path())), {})
    assert resolve_settings(stored) == resolve_settings(scenario)
    assert (stored.claim_names, stored.feed, stored.groups) == (scenario.claim_names, scenario.feed, scenario.groups)
