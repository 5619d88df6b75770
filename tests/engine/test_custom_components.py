"""Users' belief models and feed rankings. `test_against_reference` checks the values that they see."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.scenarios import assert_independent_of_threads, load_small_scenario, select_rows, start_simulation

import abm
from abm import extend
from abm.compiler import on_first_compile


@extend.belief_model(state="visits")
def average_opinions(agent, opinions, weights, noise=0.0, offset=0.0, index=0):
    """DeGroot, at the defaults."""
    agent.visits += 1
    mean = (opinions * weights).sum() / weights.sum() + 0 * opinions[int(index)]
    credence = agent.credence + agent.peer_trust * (mean - agent.credence) + noise * (agent.draw - 0.5)
    return np.clip(credence, 0, 1) + offset


@extend.feed_ranking
def feed(reader, author, item, scale=1.0):
    """The popular ranking. Its name is that of the scenario's table, on purpose."""
    return scale * (item.ingroup_reshares + item.outgroup_reshares) / scale


OWN_MODEL = {"rules.belief": "average_opinions", "steps": 20, "replicates": 1}
CLAIMS = {"world": None, "claims": {"x": {"gateway": "y"}, "y": {}}}


def test_a_belief_model_that_restates_degroot_gives_the_same_results():
    own, built_in = (
        abm.run(load_small_scenario("baseline", **OWN_MODEL | {"rules.belief": belief})).agents
        for belief in ("average_opinions", "degroot")
    )
    np.testing.assert_allclose(own["credence"], built_in["credence"], atol=1e-5)
    assert own["visits"].mean() == pytest.approx(20 * 0.7, abs=0.6)  # in the other steps agents read the media


def test_a_ranking_that_restates_a_built_in_one_gives_the_same_bits():
    def run_arms(ranking):
        arms = {"changed": {"kind": "feed_change", "at": 5, "ranking": ranking}}
        return abm.run(load_small_scenario("baseline", arms=arms, steps=20, feed={}))

    own = run_arms("feed")
    pd.testing.assert_frame_equal(own.timeseries, run_arms("popular").timeseries, check_exact=True)
    assert (own.effects["effect"] != 0).any()


def test_users_functions_give_the_same_bits_on_several_threads():
    changes = {
        "rules.belief": "average_opinions",
        "parameters.noise": 0.2,
        "feed.ranking": "feed",
        "network.size": 2100,
    }
    assert_independent_of_threads(load_small_scenario("baseline", **changes, **CLAIMS), "control")


def test_arms_share_a_belief_models_draws_and_not_its_state():
    arms = {
        "late": {"kind": "evidence_message", "at": 10},
        "empty": {"kind": "accuracy_nudge", "at": 5, "coverage": 1e-9},
    }
    agents = abm.run(load_small_scenario("baseline", **OWN_MODEL, arms=arms, parameters={"noise": 0.3})).agents
    control, late, empty = (select_rows(agents, arm=arm) for arm in ("control", *arms))
    pd.testing.assert_frame_equal(empty, control, check_exact=True)
    assert set(control["visits"] - late["visits"]) == {0, 1}


def test_a_belief_model_can_be_swept_beside_the_built_in_ones():
    start_simulation(load_small_scenario("baseline", **OWN_MODEL))
    with on_first_compile(lambda: pytest.fail("a new parameter value must compile nothing")):
        start_simulation(load_small_scenario("baseline", **OWN_MODEL, parameters={"noise": 0.1}))
    beliefs = ["degroot", "average_opinions"]
    results = abm.sweep(load_small_scenario("baseline", steps=5), {"rules.belief": beliefs})
    assert results.points["rules.belief"].tolist() == beliefs


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (OWN_MODEL | {"parameters.offset": 1}, "belief_model 'average_opinions' gave a value outside 0 to 1"),
        (OWN_MODEL | {"parameters.index": 50}, "belief_model 'average_opinions' failed: IndexError"),
        ({"feed.ranking": "feed", "parameters.scale": 0}, "feed_ranking 'feed' gave NaN"),
        ({"rules.belief": "de_groot"}, "rules.belief = 'de_groot' is unknown. Did you mean 'degroot'"),
        ({"feed.ranking": "populr"}, "feed.ranking = 'populr' is unknown. Did you mean 'popular'"),
    ],
)
def test_an_invalid_result_or_name_stops_the_run(overrides, message):
    with pytest.raises(abm.InputError, match=message):
        abm.run(load_small_scenario("baseline", **overrides))


@pytest.mark.parametrize(
    ("state", "code", "message"),
    [
        ((), "return agent.credance", "plugin.py, line 4: there is no attribute 'credance'. Did you mean 'credence'"),
        ((), "return agent.outgroup_trust", "line 4: there is no attribute 'outgroup_trust'"),
        ((), "return opinions * weights", "must return a number"),
        ((), "return np.sort(opinions, 1, 2, 3)", "line 4: sort does not take these arguments"),
        ((), "agent.credence = 1", "sets 'credence', which is not in its state"),
        ("credence", "return 0.5", "has 'credence' in its state"),
        (["count", "count"], "return 0.5", "has 'count' in its state twice"),
    ],
)
def test_an_error_in_a_belief_model_is_named(state, code, message):
    header = f"import abm, numpy as np\n@abm.extend.belief_model(state={state!r})\n"
    Path("plugin.py").write_text(f"{header}def faulty(agent, opinions, weights):\n    {code}\n")
    extend.load_plugin("plugin.py")
    with pytest.raises(abm.InputError, match=message):
        abm.run(load_small_scenario("baseline", **{"rules.belief": "faulty"}))


def test_an_unknown_attribute_in_a_ranking_is_named():
    @extend.feed_ranking
    def rank_posts(reader, author, item):
        return item.strenght

    with pytest.raises(abm.InputError, match=r"line \d+: there is no attribute 'strenght'. Did you mean 'strength'"):
        abm.run(load_small_scenario("baseline", **{"feed.ranking": "rank_posts"}))


PLUGIN = """
import abm, numpy as np
LEVELS = np.array([0.25])
@abm.extend.belief_model
def adopt_level(agent, opinions, weights):
    return LEVELS[0]
"""
SCRIPT = """
import abm, abm.compiler
abm.extend.load_plugin("plugin.py")
society = {"network": {"kind": "complete", "size": 5}, "agents": {"media_share": 0}, "steps": 1, "replicates": 1}
with abm.compiler.on_first_compile(lambda: print("compiled")):
    print(round(abm.run(society | {"rules": {"belief": "adopt_level"}}).agents["credence"].mean(), 4))
"""


def test_the_disk_cache_serves_another_process_until_a_global_value_changes(capsys):
    Path("plugin.py").write_text(PLUGIN)
    exec(SCRIPT, {})
    assert subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=True, text=True).stdout == "0.25\n"
    Path("plugin.py").write_text(PLUGIN.replace("0.25", "0.75"))
    exec(SCRIPT, {})
    assert capsys.readouterr().out.endswith("0.75\n")
