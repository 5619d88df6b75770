import tomllib
from pathlib import Path

import numpy as np
import pytest

import abm
from abm.scenario import Beta, BlocksNetwork, Group, Intervention, Scenario
from abm.scenario.loading import list_shipped_scenarios
from abm.scenario.saving import resolve_settings, to_toml

NUDGE = {"kind": "accuracy_nudge", "at": [1]}


def test_unknown_name_suggests_shipped_name():
    with pytest.raises(abm.InputError, match="Did you mean 'conspiracy'"):
        abm.load_scenario("conspiricy")


def test_directory_does_not_shadow_shipped_name():
    Path("flood").mkdir()
    assert abm.load_scenario("flood").world.false_strength == 1.5


def test_file_with_bom_crlf_and_scalar_shorthand():
    typed = '\ufeffnetwork.size = 1e3\r\n\r\n[arms.x]\r\nkind = "reassurance"\r\nat = 5\r\ngroups = "everyone"\r\n'
    Path("typed.toml").write_bytes(typed.encode())
    clean = {"network": {"size": 1000}, "arms": {"x": [{"kind": "reassurance", "at": [6], "groups": ["everyone"]}]}}
    assert abm.load_scenario("typed.toml", {"arms.x.0.at.0": 6}) == Scenario(name="typed", **clean)


@pytest.mark.parametrize("path", [r"'data\ties.csv'", r'"data\ties.csv"', r'".\\data\\ties.csv"'])
def test_windows_path_is_resolved(path):
    Path("s.toml").write_text(f'[network]\npath = {path}\n[sweep.vary]\n"network.nodes" = [{path}]')
    scenario = abm.load_scenario("s.toml")
    assert [scenario.network.path] == scenario.sweep.vary["network.nodes"] == [Path("data/ties.csv").resolve()]


def test_python_objects():
    scenario = Scenario(
        network=BlocksNetwork(size=np.int64(17)),
        groups={"a": Group(share=0.5, prior=Beta(mean=0.7, concentration=4)), "b": Group(share=0.5, myside=0)},
        arms={"x": [Intervention(kind="inoculation", at=np.arange(1, 3), discernment_gain=0.5)]},
    )
    assert scenario.arms["x"][0].levers["discernment_gain"] == 0.5
    assert scenario.arms["x"][0].levers["doubt_resistance"] == 0.2
    assert (scenario.get_trait("a", "prior").mean, scenario.get_trait("b", "prior").mean) == (0.7, 0.5)
    assert Scenario(**scenario.model_dump()) == abm.load_scenario(scenario) == scenario
    with pytest.raises(ValueError, match="Did you mean 'steps'"):
        Scenario(stepz=1)
    with pytest.raises(ValueError, match="frozen"):
        scenario.steps = 1


def test_infeasible_mean_degree_is_rejected_but_stored_results_open():
    abm.load_scenario({"network": {"size": 11}})
    with pytest.raises(abm.InputError, match=r"network\.mean_degree = 10: must be at most size - 1 = 9"):
        abm.load_scenario({"network": {"size": 10}})
    scenario = {"network": {"size": 10}, "steps": 2, "replicates": 2, "arms": {"a": NUDGE}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BlocksNetwork, "check_mean_degree", lambda _self: None)
        abm.sweep(scenario, {"seed": [1, 2]}, out="out", figures=False)
    assert abm.load_results("out").at(1).scenario.seed == 2


@pytest.mark.parametrize(
    ("shares", "agents", "sizes"), [([0.3333] * 3, 100, [33, 34, 33]), ([0.14, 0.14, 0.72], 10, [1, 2, 7])]
)
def test_group_sizes_round_cumulatively(shares, agents, sizes):
    groups = {f"g{index}": {"share": share} for index, share in enumerate(shares)}
    assert Scenario(groups=groups).compute_group_sizes(agents) == sizes


@pytest.mark.parametrize("name", list_shipped_scenarios())
def test_shipped_scenario_round_trips_through_toml(name):
    scenario = abm.load_scenario(name)
    saved = abm.load_scenario(tomllib.loads(to_toml(scenario, Path())))
    assert resolve_settings(saved) == resolve_settings(scenario)
    assert saved.description
    assert saved.window == scenario.effect_window
