import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.figure_checks import find_layout_errors
from support.scenarios import load_small_scenario, start_simulation
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.measures import MEASURES, compute_measures
from abm.report.page import render_report
from abm.studies.power.outcomes import AGENT_OUTCOMES, compute_outcomes
from abm.studies.power.results import PowerResults

BOTH = ["individual", "cluster"]
MESSAGE = {"kind": "evidence_message", "at": 2, "message_strength": 0.3}
SOCIETY = {"steps": 3, "network": {"size": 120}, "arms": {"message": MESSAGE}}
CLAIMS = SOCIETY | {"claims": {"warming": {}, "hoax": {"truth": False}}, "arms": {"a": MESSAGE | {"claims": "hoax"}}}


def estimate_power(scenario=SOCIETY, **arguments):
    defaults = {"measure": "mean_credence", "sample_sizes": 60, "assignments": BOTH, "experiments": 4, "jobs": 1}
    return abm.estimate_power(scenario, **defaults | arguments)


def build_villages(sizes):
    """Disjoint rings. Agents alternate between two parties, so their listed order is not the network's."""
    villages = np.repeat(np.arange(len(sizes)), sizes)
    ids, starts = np.arange(len(villages)), np.cumsum([0, *sizes])[villages]
    edges = pd.DataFrame({"source": ids, "target": starts + (ids - starts + 1) % np.array(sizes)[villages]})
    nodes = pd.DataFrame({"id": ids, "village": villages, "party": ids % 2, "prior": 0.5 + 0.3 * np.sin(villages)})
    return {"graph": edges, "nodes": nodes, "direction": "mutual", "group_by": "party"}


def assert_binomial_share(share, expected, count):
    low, high = stats.binom.interval(0.995, count, expected)
    assert low <= share * count <= high


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
def test_with_no_true_effect_power_is_alpha_with_a_few_detected_communities():
    placebo = {"network.size": 400, "arms": {"placebo": {"kind": "custom", "at": 3}}}
    design = {"measure": "public_support", "sample_sizes": 400, "step": 8, "experiments": 400}
    for power in estimate_power(load_small_scenario(**placebo), **design).power["power"]:
        assert_binomial_share(power, 0.05, 400)


def test_with_no_true_effect_power_is_at_most_alpha_with_an_imperfect_survey_of_villages():
    """Villages are unequal and differ strongly, so a test that ignored them would reject far too often."""
    scenario = CLAIMS | {"network": build_villages([4, 6, 8, 12] * 6)}
    scenario |= {"agents": {"prior": {"column": "prior", "scale": [0, 1], "onto": [0, 1]}}}
    survey = {"reliability": 0.8, "attrition": 0.1, "adjust_baseline": True}
    results = estimate_power(scenario, claims="warming", cluster_by="village", experiments=400, **survey)
    assert list(results.power["true_effect"]) == [0, 0]
    individual, cluster = results.power["power"]
    assert_binomial_share(individual, 0.05, 400)
    assert 0 < cluster < 0.05  # the jackknife is conservative here: 2.6% over 1,600 experiments


@pytest.mark.parametrize(
    ("reliability", "attrition", "adjust_baseline"), [(1, 0, False), (0.6, 0.3, False), (0.8, 0, True)]
)
def test_with_no_ties_power_matches_the_textbook_formula(reliability, attrition, adjust_baseline):
    scenario = SOCIETY | {"network": {"size": 200, "mean_degree": 0}}
    large = abm.load_scenario(scenario, {"network.size": 50_000})
    outcomes = []
    for arm in large.arm_names:
        simulation = start_simulation(large, arm)
        simulation.take_steps(1)
        baseline = simulation.get_values("credence")
        simulation.take_steps(2)
        outcomes.append(simulation.get_values("credence"))
    effect, variance = np.mean(outcomes[1] - outcomes[0]), np.var(outcomes, axis=1).mean() / reliability
    variance *= 1 - adjust_baseline * (reliability * np.corrcoef(baseline, outcomes[0])[0, 1]) ** 2
    size = 160 * (1 - attrition)
    expected = stats.nct.sf(stats.t.ppf(0.975, size - 2), size - 2, effect / np.sqrt(4 * variance / size))
    assert 0.2 < expected < 0.95

    survey = {"reliability": reliability, "attrition": attrition, "adjust_baseline": adjust_baseline}
    for row in estimate_power(scenario, sample_sizes=160, experiments=300, **survey).power.itertuples():
        assert_binomial_share(row.power, expected, 300)
        assert_binomial_share(row.interval_coverage, 0.95, 300)
        assert row.estimate_sd == pytest.approx(np.sqrt(4 * variance / size), rel=0.12)
        assert abs(row.bias) < 3 * row.estimate_sd / np.sqrt(300)


def test_spillover_biases_individual_assignment_but_not_that_of_isolated_clusters():
    scenario = {"steps": 12, "network": build_villages([6] * 20), "rules": {"belief": "degroot"}}
    scenario |= {"arms": {"message": MESSAGE | {"message_strength": 1}}}
    individual, cluster = estimate_power(scenario, sample_sizes=120, experiments=60).power.itertuples()
    assert individual.bias_high < -individual.true_effect / 3 < 0
    assert cluster.bias_low < 0 < cluster.bias_high
    assert cluster.clusters == 20


@pytest.mark.parametrize("measure", AGENT_OUTCOMES)
def test_the_mean_of_the_agents_outcomes_is_the_measure(measure):
    overrides = {"agents.silence_utility": 2.5, "agents.choice_noise": 1, "groups.sceptics.committed": 0.1}
    simulation = start_simulation(scenario := load_small_scenario(**overrides))
    expected = compute_measures(simulation.take_steps(50)[:, 0], scenario)[list(MEASURES).index(measure), -1, 0]
    outcomes = compute_outcomes(simulation.get_snapshot(), measure)[~simulation.get_values("committed")]
    assert 0 < outcomes.mean() == pytest.approx(expected, abs=1e-6)


def test_the_true_effect_is_that_of_a_run_among_the_arms_groups():
    scenario = load_small_scenario(**{"arms.nudge.0.groups": "sceptics", "arms.nudge.0.coverage": 0.7, "replicates": 4})
    results = estimate_power(scenario, arm="nudge", assignments="individual")
    run = abm.run(scenario, jobs=1).timeseries.query("step == 100 and group == 'sceptics'")
    means = run.groupby("arm")["mean_credence"].mean()
    assert results.power["true_effect"].item() == pytest.approx(means["nudge"] - means["control"], abs=1e-6)


def test_a_design_does_not_depend_on_jobs_or_on_other_designs_or_claims():
    full = estimate_power(CLAIMS, sample_sizes=[30, 60], reliability=0.7, attrition=0.2, jobs=2)
    part = estimate_power(CLAIMS, assignments="cluster", claims="hoax", reliability=0.7, attrition=0.2)
    pd.testing.assert_frame_equal(full.power.tail(1).reset_index(drop=True), part.power, check_exact=True)
    assert (full.power["true_effect"] != 0).tolist() == [False] * 4 + [True] * 4
    with pytest.raises(abm.InputError, match="does not cover the claim 'warming'"):
        abm.plot.power_curve(part, claim="warming")
    assert "This claim was not analysed" in render_report(part)


def test_a_stopped_study_resumes_without_running_an_experiment_twice(monkeypatch):
    fractions = []
    expected = estimate_power(progress=fractions.append)
    assert sum(fractions) == pytest.approx(1)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(PowerResults, "write_files", lambda *_: 1 / 0)
        estimate_power(out="out")
    with pytest.raises(abm.InputError, match="cannot be resumed"):
        estimate_power(out="out", resume=True, attrition=0.5)
    monkeypatch.setattr("abm.execution.tasks.build_context", lambda *_: pytest.fail("an experiment ran twice"))
    estimate_power(out="out", resume=True, figures=False)
    for name, table in abm.load_results("out").get_tables().items():
        pd.testing.assert_frame_equal(table, getattr(expected, name), check_exact=True)


def test_the_command_repeats_a_study_of_clusters_from_a_data_frame():
    scenario = CLAIMS | {"network": build_villages([10] * 8)}
    options = {"cluster_by": "village", "claims": "hoax", "attrition": 0.1, "adjust_baseline": True}
    expected = estimate_power(scenario, **options, out="first", figures=False)
    words = ["power", "first/scenario.toml", *expected.list_command_arguments(), "--out", "second"]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert "Claim hoax (false). True effect of treating everyone: -" in result.stdout
    assert "by cluster (8 clusters)" in result.stdout
    assert Path("first/power.csv").read_text() == Path("second/power.csv").read_text()
    figures = sorted(path.name for path in Path("second/figures").iterdir())
    assert figures == ["power_curve-hoax.png", "spillover_bias-hoax.png"]


def test_experiments_with_too_few_respondents_count_as_not_significant():
    results = estimate_power(sample_sizes=4, attrition=0.99)
    assert results.power[["power", "untestable"]].to_numpy().tolist() == [[0, 4], [0, 4]]
    assert "They count as not significant" in render_report(results)


@pytest.mark.parametrize("name", ["power_curve", "spillover_bias"])
def test_a_narrow_figure_fits_and_holds_the_tables_numbers(name):
    results = estimate_power(sample_sizes=[20, 60])
    figure = getattr(abm.plot, name)(results, width="single", colours={"cluster": "teal"})
    numbers = abm.plot.numbers(figure)
    pd.testing.assert_frame_equal(numbers, results.power[numbers.columns])
    assert not find_layout_errors(figure)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"measure": "polarization"}, "no per-agent outcome to survey. Allowed: mean_credence"),
        ({"measure": "false_exposure"}, "only as a total"),
        ({"measure": "breir"}, "brier"),
        ({"arm": "control"}, "There is no arm to test 'control'"),
        ({"scenario": "conspiracy"}, "arm is missing"),
        ({"scenario": "baseline"}, "has no arm"),
        ({"sample_sizes": 121}, "sample_size = 121: the sampled groups have only 120 agents"),
        ({"sample_sizes": [50, 2.5]}, "sample_size = 2.5"),
        ({"sample_sizes": []}, "has 0 values"),
        ({"assignments": "village"}, "There is no assignment 'village'"),
        ({"cluster_by": "group"}, "at least 4 clusters, and the sampled agents are in 1"),
        ({"cluster_by": "village"}, "only a network from your own data has columns"),
        ({"cluster_by": "group", "assignments": "individual"}, "has no effect"),
        ({"step": 1}, "step = 1: must be an integer from 2 to 3"),
        ({"reliability": 0}, "reliability = 0"),
        ({"attrition": 20}, "attrition = 20"),
        ({"alpha": float("nan")}, "alpha = nan"),
        ({"experiments": 1}, "experiments = 1"),
    ],
)
def test_a_bad_design_is_refused_and_nothing_is_written(arguments, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        estimate_power(**arguments, out="out")
    assert not list(Path().glob("out/*"))


def test_an_agent_without_a_cluster_is_refused():
    network = build_villages([5] * 4)
    network["nodes"]["village"] = ["a"] * 19 + [""]
    with pytest.raises(abm.InputError, match="village is empty"):
        estimate_power(SOCIETY | {"network": network}, cluster_by="village")


def test_a_thousands_separator_in_the_sample_size_is_refused():
    result = CliRunner().invoke(app, shlex.split("power conspiracy --arm nudge --measure brier --sample-size 10,050"))
    assert "no thousands separator" in result.stderr
