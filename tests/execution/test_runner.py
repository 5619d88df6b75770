import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.scenarios import build_test_context, load_small_scenario, select_rows, start_simulation, write_gml

import abm
from abm.measures import MEASURES


def assert_identical(left, right):
    pd.testing.assert_frame_equal(left, right, check_exact=True)


@pytest.mark.parametrize("arm", ["nudge", "inoculation", "second_order"])
def test_arms_run_apart_are_bit_identical_until_the_first_delivery(arm):
    scenario = load_small_scenario(**{"agents.false_share": 0.9, "agents.media_share": 0.9})
    control, treated = start_simulation(scenario), start_simulation(scenario, arm)
    assert control.take_steps(34).tobytes() == treated.take_steps(34).tobytes()
    assert all(np.array_equal(a, b) for a, b in zip(control.state, treated.state, strict=True))
    assert control.take_steps(1).tobytes() != treated.take_steps(1).tobytes()


@pytest.mark.parametrize(
    "nothing",
    [
        {"kind": "custom"},
        {"kind": "second_order_inoculation", "coverage": 0},
        {"kind": "second_order_nudge", "coverage": 0},
        {"kind": "norm_correction", "norm_weight": 0},
        {"kind": "identity_affirmation", "identity_reduction": 0},
    ],
)
def test_a_zero_strength_arm_is_control_throughout(nothing):
    with pytest.warns(abm.ScenarioWarning, match="cannot have any effect"):
        results = abm.run(load_small_scenario(arms={"nothing": [{"at": [3, 50], **nothing}]}))
    assert_identical(select_rows(results.timeseries, arm="nothing"), select_rows(results.timeseries, arm="control"))
    assert (results.effects[["effect", "ci_low", "ci_high"]] == 0).all().all()


@pytest.mark.parametrize("jobs", [2, 7, 40])
def test_the_number_of_jobs_changes_nothing(jobs):
    scenario = load_small_scenario(
        **{"arms.nudge.0.at": [1], "arms.inoculation.0.at": [100], "record.agent_replicates": 2}
    )
    one, many = abm.run(scenario, jobs=1), abm.run(scenario, jobs=jobs)
    for table in ("timeseries", "effects", "agents"):
        assert_identical(getattr(one, table), getattr(many, table))


def test_adding_arms_replicates_or_steps_changes_no_trajectory():
    last = {"kind": "second_order_inoculation", "at": [35], "coverage": 0.5}
    few = abm.run(load_small_scenario(arms={"last": last}, replicates=2, steps=120)).timeseries
    many = abm.run(
        load_small_scenario(arms={"first": {"kind": "reassurance", "at": 2, "coverage": 0.5}, "last": last})
    ).timeseries
    for arm in ("control", "last"):
        assert_identical(select_rows(few, arm=arm), select_rows(many.query("replicate < 2 and step <= 120"), arm=arm))


def test_seeds_and_replicates_differ():
    runs = [
        start_simulation(load_small_scenario(seed=seed), replicate=replicate)
        for seed, replicate in [(1, 0), (1, 1), (2, 0), (2, 1)]
    ]
    assert len({run.take_steps(3).tobytes() for run in runs}) == 4
    assert len({run.context.network.listens.indices.tobytes() for run in runs}) == 4


@pytest.mark.parametrize(("window", "steps"), [([40, 100], (40, 100)), (None, (20, 150))])
def test_effects_are_paired_t_intervals_over_the_window(window, steps):
    results = abm.run(load_small_scenario(replicates=6, window=window, **{"arms.inoculation.0.at": [60, 20]}))
    inside = results.timeseries[results.timeseries["step"].between(*steps)]
    levels = inside.groupby(["arm", "group", "replicate"], observed=True)[list(MEASURES)].mean()
    assert len(results.effects) == 3 * (len(MEASURES) + 2 * (len(MEASURES) - 2))
    for row in results.effects.itertuples():
        treated, control = (levels.loc[(arm, row.group), row.measure] for arm in (row.arm, "control"))
        expected = control.mean(), (treated - control).mean(), *stats.ttest_rel(treated, control).confidence_interval()
        assert (row.control, row.effect, row.ci_low, row.ci_high, row.replicates) == pytest.approx((*expected, 6))


def test_one_replicate_has_effects_but_no_interval():
    effects = abm.run(load_small_scenario(replicates=1)).effects
    assert effects["effect"].notna().all()
    assert effects[["ci_low", "ci_high"]].isna().all().all()


@pytest.mark.parametrize("kept", [0, 1, 2, 9])
def test_the_agents_table_holds_the_final_state_of_the_replicates_asked_for(kept):
    results = abm.run(load_small_scenario(**{"record.agent_replicates": kept}))
    assert len(results.agents) == 4 * min(kept, 3) * 120
    if kept:
        means = results.agents.groupby(["arm", "replicate", "group"], observed=True)[["credence", "report"]].mean()
        final = results.timeseries.query("step == 150 and group != 'all' and replicate < @kept")
        np.testing.assert_allclose(means, final[["mean_credence", "public_support"]], atol=1e-6)


def test_one_job_is_one_thread_and_progress_adds_up():
    seen = []
    abm.run(load_small_scenario(), jobs=1, progress=lambda share: seen.append((share, threading.current_thread())))
    assert sum(share for share, _ in seen) == pytest.approx(1)
    assert {thread for _, thread in seen} == {threading.current_thread()}


def test_an_error_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        abm.run(load_small_scenario(), jobs=2, progress=lambda share: 1 / 0)


@pytest.mark.parametrize("jobs", [0, -1, 1.5, 10**6])
def test_bad_jobs_are_refused(jobs):
    with pytest.raises(abm.InputError, match="jobs"):
        abm.run(load_small_scenario(), jobs=jobs)


def test_a_script_needs_no_main_guard_and_writes_nothing():
    Path("script.py").write_text("import abm\nprint(abm.run('conspiracy', jobs=2).effects.arm.nunique())")
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "3\n"
    assert [path.name for path in Path().iterdir()] == ["script.py"]


def test_agent_rows_follow_the_files_order():
    path = write_gml(dict(enumerate("bab" * 5)), [], directed=False)
    groups = {"a": {"prior": 0.1, "false_share": 1}, "b": {"prior": {"dist": "uniform", "low": 0.99, "high": 0.999}}}
    arm = [{"kind": "inoculation", "at": 1, "groups": group} for group in "ab"]
    network = {"path": path, "group_by": "side"}
    scenario = {"network": network, "groups": groups, "agents": {"media_share": 1}, "arms": {"x": arm}, "steps": 20}
    agents = abm.run(scenario).agents.query("arm == 'x'")
    assert "".join(agents["group"]) == "bab" * 5
    assert (agents["prior"] > 0.5).tolist() == (agents["post"] > 0).tolist() == [True, False, True] * 5
    assert agents["reached"].all()


def test_provenance_describes_the_first_network():
    scenario = load_small_scenario()
    assert abm.run(scenario, jobs=1).provenance["network"] == build_test_context(scenario).network.build_report(
        list(scenario.groups)
    )


def test_a_rule_is_fingerprinted_once_for_all_replicates_and_again_for_the_next_run(monkeypatch):
    notebook = {"abm": abm, "__name__": "__main__"}
    exec("def get_gain(): return 1.0", notebook)
    exec("@abm.extend.update_rule\ndef scaled(log_odds, strength, myside): return get_gain() * strength", notebook)
    calls, fingerprint = [], abm.extend.fingerprint_function
    monkeypatch.setattr(abm.extend, "fingerprint_function", lambda function: calls.append(1) or fingerprint(function))

    def run_and_count(scenario):
        calls.clear()
        return abm.run(scenario, jobs=1).timeseries, len(calls)

    scenario = load_small_scenario("baseline", **{"rules.update": "scaled", "steps": 3})
    before, call_count = run_and_count(scenario)
    assert run_and_count(abm.load_scenario(scenario, {"replicates": 9}))[1] == call_count
    exec("def get_gain(): return -1.0", notebook)
    assert not run_and_count(scenario)[0].equals(before)
