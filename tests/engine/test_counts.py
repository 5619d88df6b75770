"""An intervention's `count`: exact, paired across arms and nested."""

import numpy as np
import pytest
from support.scenarios import start_simulation, write_gml

import abm
from abm.execution.memory_estimate import estimate_memory
from abm.networks import build_network_source
from abm.scenario.schema.influences import TARGETS

GROUPS = {"left": {"share": 0.5}, "right": {"share": 0.5, "committed": 0.1, "favours": False}}
NUDGE = {"kind": "accuracy_nudge", "at": 3}


def build_scenario(overrides=None, **arms):
    table = {"steps": 5, "replicates": 3, "network": {"size": 100}, "groups": GROUPS, "arms": arms}
    return abm.load_scenario(table, overrides)


def find_reached(scenario, arm, replicate=0):
    simulation = start_simulation(scenario, arm, replicate)
    simulation.take_steps(2)
    return set(np.flatnonzero(simulation.find_partially_reached()).tolist())


@pytest.mark.parametrize("target", TARGETS)
def test_counts_are_exact_paired_and_nested(target):
    nudge = NUDGE | {"target": target}
    scenario = build_scenario(
        small=nudge | {"count": 7}, large=nudge | {"count": 30}, other=nudge | {"kind": "inoculation", "count": 7}
    )
    by_replicate = [[find_reached(scenario, arm, replicate) for arm in scenario.arms] for replicate in range(2)]
    for small, large, other in by_replicate:
        assert (len(small), len(large)) == (7, 30)
        assert other == small < large
    assert by_replicate[0] != by_replicate[1]


def test_a_count_reaches_the_agents_of_the_coverage_that_reaches_as_many():
    expected = find_reached(build_scenario(nudge=NUDGE | {"coverage": 0.3}), "nudge")
    assert find_reached(build_scenario(nudge=NUDGE | {"count": len(expected)}), "nudge") == expected


def test_groups_ids_and_exclusive():
    hubs = NUDGE | {"target": "hubs", "count": 10}
    scenario = build_scenario(
        right=NUDGE | {"groups": "right", "count": 45},
        listed=NUDGE | {"ids": [9, 4, 7], "count": 2},
        overlapping=[hubs, hubs],
        exclusive=[hubs, hubs | {"exclusive": True}],
    )
    right = find_reached(scenario, "right")
    assert len(right) == 45 and min(right) >= 50
    assert find_reached(scenario, "listed") == {4, 9}
    assert len(find_reached(scenario, "overlapping")) < len(find_reached(scenario, "exclusive")) == 20


def test_the_tables_and_the_report_state_the_count():
    scenario = build_scenario(random=NUDGE | {"count": 12}, hubs=NUDGE | {"count": 13, "target": "hubs"})
    results = abm.run(scenario, out="out", figures=False)
    reached = results.reach.query("reached and group == 'all'")
    assert set(zip(reached["arm"], reached["agents"], strict=True)) == {("random", 12), ("hubs", 13)}
    assert abm.load_results("out").scenario.arms["hubs"][0].count == 13
    page = " ".join(abm.write_report(results, "report.html").read_text(encoding="utf-8").split())
    assert "exactly 12, drawn once" in page and "exactly 13, taking those who are most heard" in page
    assert "for 12 of all agents" in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"count": 5, "coverage": 0.5}, "count = 5: coverage = 0.5 is set too"),
        ({"count": -1}, "count"),
        ({"count": 2.5}, "count"),
        ({"count": 3, "ids": [1, 2]}, "count = 3: must be at most the number of `ids`, which is 2"),
        ({"count": 46, "groups": "right"}, "arms.a.0.count = 46: its groups have only 45 agents apart from the"),
    ],
)
def test_an_impossible_count_is_refused(settings, message):
    with pytest.raises(abm.InputError, match=message):
        abm.run(build_scenario(a=NUDGE | settings))


def test_a_count_is_checked_against_a_network_file():
    path = write_gml({1: "a", 2: "a", 3: "a"}, [(1, 2), (2, 3)], directed=False)
    with pytest.raises(abm.InputError, match="count = 4: its groups have only 3 agents"):
        abm.run({"network": {"path": path}, "arms": {"a": NUDGE | {"count": 4}}})


@pytest.mark.filterwarnings("error")
def test_only_a_count_of_zero_warns():
    build_scenario(a=NUDGE | {"count": 5, "target": "hubs"})
    with pytest.warns(abm.ScenarioWarning, match="its count is 0"):
        build_scenario(a=NUDGE | {"count": 0})


def test_an_override_of_count_or_coverage_replaces_the_other():
    counted = build_scenario({"arms.*.0.count": 5}, a=NUDGE | {"coverage": 0.5})
    assert (counted.arms["a"][0].count, counted.arms["a"][0].coverage) == (5, 1)
    assert abm.load_scenario(counted, {"arms.a.0.coverage": 1}).arms["a"][0].count is None
    swept = abm.sweep(build_scenario(a=NUDGE | {"coverage": 0.5}), {"arms.a.0.count": [4, 8]})
    assert swept.agents_reached["agents"].tolist() == [4, 8]


def test_the_memory_estimate_counts_only_the_ties_of_those_reached():
    few, many = (
        estimate_memory(build_network_source(build_scenario(a={"kind": "contact", "at": 3, "count": count}))).ties
        for count in (10, 60)
    )
    assert many - few == 50
