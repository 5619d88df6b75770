import numpy as np
import pandas as pd
import pytest
from support.scenarios import select_rows, start_simulation, write_gml

import abm

STATES = ("post", "false_post", "post_origin", "post_created", "post_step", "post_depth")
GROUPS = {"left": {"favours": True, "committed": 0.1}, "right": {"favours": False, "false_share": 0.5}}
ARMS = {
    "mute": {"kind": "deplatforming", "at": 4, "coverage": 0.3, "mute_share": 0.5},
    "friction": {"kind": "friction", "at": 7, "reshare_limit": 2},
}


def load_on_file_network(**settings):
    """The groups alternate and the ids descend, so that neither equals the order of the network's rows."""
    ids = list(range(140, 100, -1))
    arcs = {tuple(pair) for pair in np.random.default_rng(1).choice(ids, (200, 2)).tolist()}
    path = write_gml({each: ["left", "right"][each % 2] for each in ids}, sorted(arcs))
    network = {"path": path, "group_by": "side", "direction": "listens_to"}
    defaults = {"steps": 15, "replicates": 3, "record": {"cascades": True, "agent_replicates": 2}}
    return abm.load_scenario(defaults | {"network": network, "groups": GROUPS, "arms": ARMS} | settings)


def count_cascades_directly(scenario, arm, replicate, claim):
    """Agent by agent, in an arm that is not forked, and without the engine's `reshare` flag."""
    simulation, items = start_simulation(scenario, arm, replicate), {}
    rows, names = simulation.network.get_listed_agents()
    ids, groups = dict(zip(rows, names["id"], strict=True)), simulation.get_values("group")
    for step in range(1, scenario.steps + 1):
        simulation.take_steps(1)
        states = zip(*(simulation.get_values(name, claim=claim).tolist() for name in STATES), strict=True)
        for agent, (post, fabricated, origin, created, post_step, depth) in enumerate(states):
            if post and post_step == step:
                items.setdefault((created, origin, fabricated), []).append((step, depth, groups[agent]))
    return pd.DataFrame(
        {
            "origin": ids[origin],
            "group": list(scenario.groups)[groups[origin]],
            "created": created,
            "fabricated": fabricated,
            "size": len(posts),
            "depth": max(depth for _, depth, _ in posts),
            "lifetime": posts[-1][0] - created,
            "cross_group_share": np.mean([group != groups[origin] for *_, group in posts[1:]] or np.nan),
        }
        for (created, origin, fabricated), posts in sorted(items.items())
    )


@pytest.mark.parametrize("settings", [{}, {"claims": {"a": {}, "b": {"truth": False}}, "feed": {"max_age": 4}}])
def test_cascades_equal_a_direct_count(settings):
    scenario = load_on_file_network(**settings)
    results = abm.run(scenario)
    assert set(results.cascades["replicate"]) == {0, 1}
    assert results.cascades["depth"].max() > 2 and results.cascades["fabricated"].any()
    for claim, view in enumerate(results.split_claims()):
        for arm in scenario.arm_names:
            actual = select_rows(view.cascades, arm=arm, replicate=1).astype({"group": str})
            expected = count_cascades_directly(results.scenario, arm, 1, claim)
            pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


def test_recording_cascades_changes_no_other_number():
    recorded, plain = abm.run(load_on_file_network()), abm.run(load_on_file_network(record={}))
    assert plain.cascades.empty and list(plain.cascades) == list(recorded.cascades)
    for name in ("timeseries", "effects", "reach"):
        pd.testing.assert_frame_equal(getattr(recorded, name), getattr(plain, name), check_exact=True)


def test_a_run_without_posts_has_an_empty_table():
    settings = {"steps": 3, "replicates": 1, "agents": {"media_share": 0}, "record": {"cascades": True}}
    abm.run(settings | {"network": {"size": 30}}, out="out", figures=False)
    assert abm.load_results("out").cascades.empty
