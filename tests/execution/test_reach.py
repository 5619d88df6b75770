"""Each arm's number of agents reached, and the cost of the reach table."""

import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm import stats
from abm.cli.main import app
from abm.execution.replicate import run_replicate
from abm.scenario import Scenario
from abm.scenario.saving import to_toml

HUBS = {"kind": "inoculation", "at": 2, "coverage": 0.15, "target": "hubs"}
SCENARIO = {
    "steps": 6,
    "replicates": 3,
    "network": {"size": 200},
    "record": {"agent_replicates": 3},
    "arms": {
        "overlapping": [HUBS, HUBS],
        "exclusive": [HUBS, HUBS | {"exclusive": True}],
        "everyone": {"kind": "inoculation", "at": 2},
    },
}


def run_command(command, *options):
    Path("s.toml").write_text(to_toml(abm.load_scenario(SCENARIO), Path()), encoding="utf-8")
    arguments = [command, "s.toml", "--no-figures", "--jobs", "1", "--out", "out", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_a_run_counts_each_reached_agent_once():
    output, results = run_command("run"), abm.load_results("out")
    counts = results.agents_reached.pivot_table("agents", "replicate", "arm", observed=True)
    expected = results.agents.pivot_table("reached", "replicate", "arm", "sum", observed=True).drop(columns="control")
    np.testing.assert_array_equal(counts, expected)
    assert (counts["everyone"] == 200).all()
    assert (counts["exclusive"] > counts["overlapping"]).all()
    for arm, column in counts.items():
        assert re.search(rf"\n{arm} +{column.mean():.1f} +{column.min():.0f} +{column.max():.0f}\n", output)


def test_a_sweep_counts_the_agents_reached_at_each_point():
    output, results = run_command("sweep", "--vary", "network.size=100,200"), abm.load_results("out")
    assert select_rows(results.agents_reached, arm="everyone")["agents"].tolist() == [100, 200]
    expected = select_rows(abm.run(SCENARIO, jobs=1).agents_reached, arm="exclusive")["agents"]
    row = select_rows(results.agents_reached, arm="exclusive", point=1).iloc[0]
    assert (row.agents, row.min_agents, row.max_agents) == (expected.mean(), expected.min(), expected.max())
    assert re.search(r"\neveryone at 100 +100.0 +100 +100\n", output)


def test_an_action_that_sets_reached_gets_a_reach_table_at_full_coverage():
    @abm.extend.intervention
    def reach_first_forty(agents, dose):
        agents.reached = np.arange(200) < 40

    results = abm.run(SCENARIO | {"arms": {"own": {"kind": "custom", "at": 2, "action": "reach_first_forty"}}}, jobs=1)
    table = stats.reach(results, measures="brier", groups="all")
    assert table[["reached", "agents"]].to_numpy().tolist() == [[True, 40], [False, 160]]
    assert results.agents_reached["agents"].tolist() == [40] * 3


def test_the_reach_table_does_not_depend_on_the_flush_interval(monkeypatch):
    expected = abm.run(SCENARIO, jobs=1).reach
    monkeypatch.setattr("abm.execution.reach.STEPS_PER_FLUSH", 2)
    pd.testing.assert_frame_equal(abm.run(SCENARIO, jobs=1).reach, expected, check_exact=True)


def test_passes_over_the_arms_do_not_multiply_with_their_number():
    def count_calls(arm_count):
        arms = {f"a{index}": HUBS | {"coverage": 1 / (index + 2)} for index in range(arm_count)}
        scenario = abm.load_scenario(SCENARIO | {"arms": arms})
        network = abm.networks.build_network_source(scenario)(0)
        with patch.object(
            Scenario, "get_first_delivery", autospec=True, side_effect=Scenario.get_first_delivery
        ) as spy:
            run_replicate(scenario, network, 0)
        return spy.call_count

    assert count_calls(12) <= 4 * count_calls(3)
