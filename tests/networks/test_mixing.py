import re
import tomllib

import numpy as np
import pytest
import tomli_w
from support.networks import QUICK, load_source, make_survey_scenario
from typer.testing import CliRunner

import abm
from abm.cli.main import app

SHARES = {"a": 0.5, "b": 0.3, "c": 0.2}
MINORITY = {"most": 0.96, "few": 0.04}


def make_scenario(mixing, shares=SHARES, **network):
    groups = {name: {"share": share} for name, share in shares.items()}
    return QUICK | {"network": {"size": 2000, "mixing": mixing} | network, "groups": groups}


def count_arcs(network):
    """By the listener's and the speaker's group."""
    membership = np.eye(len(network.group_sizes))[network.get_group_indices()]
    return membership.T @ (network.listens @ membership)


def compute_shares(network):
    counts = count_arcs(network)
    return counts / counts.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("shares", "mixing", "expected"),
    [
        (MINORITY, {"few": {"few": 0.4}}, [[0.975, 0.025], [0.6, 0.4]]),
        (MINORITY, {"most": {"few": 0.025}}, [[0.975, 0.025], [0.6, 0.4]]),
        (
            MINORITY,
            {"most": {"most": 0.98, "few": 0.02}, "few": {"most": 0.5, "few": 0.5}},
            [[0.979, 0.021], [0.5, 0.5]],
        ),
        (MINORITY, {"most": {"most": 0.98}, "few": {"few": 0.5}}, [[0.979, 0.021], [0.5, 0.5]]),
        ({"a": 0.5, "b": 0.5}, {"a": {"a": 0}}, [[0, 1], [1, 0]]),
        (SHARES, {}, [[0.5, 0.3, 0.2]] * 3),
        (SHARES, {"a": {"a": 0.8}}, [[0.8, 0.12, 0.08], [0.2, 0.48, 0.32], [0.2, 0.48, 0.32]]),
        (SHARES, {"a": {"b": 0.12, "c": 0}, "c": {"b": 0.3}}, [[0.88, 0.12, 0], [0.2, 0.6, 0.2], [0, 0.3, 0.7]]),
        (
            SHARES,
            {"a": {"a": 0.8}, "b": {"b": 0.7}, "c": {"c": 0.55}},
            [[0.8, 0.1, 0.1], [1 / 6, 0.7, 2 / 15], [0.25, 0.2, 0.55]],
        ),
    ],
)
def test_realised_shares_match_the_matrix_at_equal_mean_degrees(shares, mixing, expected):
    network = load_source(make_scenario(mixing, shares))(0)
    assert compute_shares(network) == pytest.approx(np.array(expected), abs=0.003)
    assert count_arcs(network).sum(axis=1) / network.group_sizes == pytest.approx(10, rel=0.006)
    assert (network.tie_count, network.loops_dropped, network.repeats_merged) == (10_000, 0, 0)


def test_rounded_rows_need_not_sum_to_exactly_1():
    mixing = {row: dict.fromkeys("abc", 0.33) for row in "abc"}
    network = load_source(make_scenario(mixing, dict.fromkeys("abc", 0.3333)))(0)
    assert compute_shares(network) == pytest.approx(1 / 3, abs=0.002)


def test_rounding_is_unbiased_in_a_small_network():
    source = load_source(make_scenario({"few": {"few": 0.3}}, {"most": 0.9, "few": 0.1}, size=50, mean_degree=2))
    counts = [count_arcs(source(replicate))[1, 1] for replicate in range(200)]
    assert set(counts) == {2, 4}
    assert np.mean(counts) == pytest.approx(0.3 * 5 * 2, abs=0.2)


@pytest.mark.parametrize(
    ("mixing", "network", "message"),
    [
        ({"aa": {"a": 0.5}}, {}, "network.mixing.aa: there is no group 'aa'. Did you mean 'a'?"),
        ({"a": {"d": 0.5}}, {}, "network.mixing.a.d: there is no group 'd'"),
        ({"a": {"a": 80}}, {}, "network.mixing.a.a = 80"),
        ({"a": {"b": 0.1}, "b": {"a": 0.1}}, {}, "network.mixing.b.a = 0.1 implies 0.06"),
        ({"a": {"c": 0.5}}, {}, "group 'c', which has 400 of 2,000 agents, would sum to 1.25, not 1"),
        ({"a": {"a": 0.5, "b": 0.2, "c": 0.1}}, {}, "would sum to 0.8, not 1"),
        ({"a": {"a": 0.2}, "b": {"b": 0.9}, "c": {"c": 0.9}}, {}, "network.mixing cannot be met"),
        ({"c": {"c": 1}}, {"size": 30}, "it needs 30 ties from 'c' to 'c', but there are only 15 such pairs"),
        ({"a": {"a": 0.8}}, {"homophily": 0.8}, "network.mixing and homophily both say"),
        ({"a": {"a": 0.8}}, {"placement": "mixed"}, "network.mixing and placement both say"),
        ({"a": {"a": 0.8}}, {"kind": "lattice"}, "network.mixing is not a setting here"),
    ],
)
def test_an_infeasible_matrix_is_rejected_at_load(mixing, network, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        abm.load_scenario(make_scenario(mixing, **network))


def test_the_matrix_can_name_groups_from_a_survey():
    scenario = make_survey_scenario({"group_by": "party"}, network={"size": 500, "mixing": {"left": {"left": 0.3}}})
    assert compute_shares(load_source(scenario)(0))[0, 0] == pytest.approx(0.3, abs=0.002)
    scenario["network"]["mixing"] = {"centre": {"left": 0.3}}
    with pytest.raises(abm.InputError, match="there is no group 'centre'"):
        load_source(scenario)


def test_an_override_changes_one_entry_or_replaces_homophily():
    scenario = abm.load_scenario(make_scenario({"a": {"a": 0.8}, "b": {"b": 0.7}}))
    changed = abm.load_scenario(scenario, {"network.mixing.a.a": 0.7})
    assert changed.network.mixing == {"a": {"a": 0.7}, "b": {"b": 0.7}}
    uniform = abm.load_scenario(scenario, {"network.homophily": 0.6})
    assert (uniform.network.mixing, uniform.network.homophily) == (None, 0.6)
    restored = abm.load_scenario(uniform, {"network.mixing.c.c": 0.5})
    assert (restored.network.mixing, restored.network.homophily) == ({"c": {"c": 0.5}}, None)
    with pytest.warns(abm.ScenarioWarning, match="where the scenario had a mixing matrix"):
        abm.load_scenario(scenario, {"network.kind": "scale_free"})


def test_the_report_gives_each_groups_share_of_ties_to_itself():
    network = load_source(make_scenario(None, MINORITY))(0)
    by_group = network.build_report(list(MINORITY))["homophily_by_group"]
    assert list(by_group.values()) == pytest.approx(compute_shares(network).diagonal())


def test_check_and_network_print_each_groups_share(tmp_path):
    path = tmp_path / "mixed.toml"
    path.write_text(tomli_w.dumps(make_scenario({"few": {"few": 0.4}}, MINORITY) | {"claims": {"x": {}, "y": {}}}))
    output = CliRunner().invoke(app, ["check", str(path)]).stdout
    assert tomllib.loads(output)["network"]["mixing"] == {"few": {"few": 0.4}}
    assert "few 0.40)" in output
    assert "2 steps x 2 claims = 8,000 agent-steps" in output
    output = CliRunner().invoke(app, ["network", str(path), "--set", "mixing.few.few=0.1"]).stdout
    assert "few 10.0%" in output
