"""A kind of study that abm does not have gets options, storage and resuming from the protocol alone."""

import pickle
from dataclasses import dataclass
from inspect import signature

import pandas as pd
import pytest
from support.scenarios import load_small_scenario

import abm
from abm import api
from abm.results.base import StudyKind, StudyResults
from abm.studies.protocol import ExecutionOptions, StudyPlan
from abm.studies.variants import Variants


@dataclass(frozen=True, eq=False)
class SeedResults(StudyResults):
    kind = StudyKind("seeds", command="seeds", figures=(), provenance_keys=("count",))
    levels: pd.DataFrame


def get_last_level(_scenario, output):
    return float(output.values[0, 0, -1, 0])


def plan_seeds(scenario, count=3):
    def compute_results(runner):
        points = Variants(runner.scenario, [{"seed": seed} for seed in range(count)])
        levels = [values[0] for values in runner.run_scenarios(points, get_last_level)]
        return SeedResults(runner.scenario, pd.DataFrame({"level": levels}), provenance={"count": count})

    return StudyPlan(SeedResults.kind, scenario, compute_results, parameters=count)


@pytest.fixture
def compare_seeds(monkeypatch):
    monkeypatch.setattr(api, "RESULT_TYPES", dict(api.RESULT_TYPES))
    return api.register_study("compare_seeds", SeedResults, plan_seeds)


def test_a_new_kind_is_stored_resumed_and_loaded(compare_seeds, monkeypatch):
    scenario = load_small_scenario()
    expected = compare_seeds(scenario, jobs=2).levels
    assert expected["level"].nunique() == 3
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(SeedResults, "write_files", lambda *_: 1 / 0)
        compare_seeds(scenario, out="out")
    with pytest.raises(abm.InputError, match="cannot be resumed"):
        compare_seeds(scenario, 4, out="out", resume=True)
    monkeypatch.setattr("abm.execution.tasks.run_replicate", lambda *_: pytest.fail("a replicate ran twice"))
    compare_seeds(scenario, out="out", resume=True)
    loaded = abm.load_results("out")
    pd.testing.assert_frame_equal(loaded.levels, expected, check_exact=True)
    assert (loaded.provenance["kind"], loaded.provenance["count"]) == ("seeds", 3)


@pytest.mark.parametrize("name", ["run", "sweep", "sensitivity", "calibrate", "analyze_robustness"])
def test_each_public_function_has_the_execution_options(name):
    function = getattr(abm, name)
    assert set(signature(ExecutionOptions).parameters) < set(signature(function).parameters)
    assert pickle.loads(pickle.dumps(function)) is function


def test_run_takes_jobs_and_out_by_position_and_rejects_an_unknown_argument():
    assert abm.run(load_small_scenario(), 1, "out", figures=False).folder.name == "out"
    with pytest.raises(TypeError, match="'job'"):
        abm.run(load_small_scenario(), job=1)
