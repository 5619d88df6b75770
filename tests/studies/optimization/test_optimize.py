"""Whole optimizations of tiny societies."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.scenario.saving import to_toml
from abm.studies.optimization.plan import plan_optimization
from abm.studies.optimization.results import OptimizationResults
from abm.studies.protocol import ExecutionOptions, open_runner

NUDGE = {"kind": "accuracy_nudge", "cost": 1, "at": 2, "discernment_gain": 0.4}
INOCULATION = {"kind": "inoculation", "cost": 2, "at": 2, "discernment_gain": 0.9}
SOCIETY = {"steps": 8, "replicates": 8, "network": {"size": 60}, "campaigns": {"false_share": 0.5}}
CLAIMS = {"claims": {"vaccine": {}, "hoax": {"truth": False}}}


def build_table(society=None, **settings):
    defaults = {"budget": 30, "minimize": "false_posts", "options": [NUDGE, INOCULATION], "confirmation_replicates": 10}
    return SOCIETY | (society or {}) | {"optimization": defaults | settings}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    options = [NUDGE, {"kind": "fact_check", "cost": 10, "at": [2, 4], "label_delay": 0}]
    return abm.optimize_interventions(build_table(options=options), out=tmp_path_factory.mktemp("optimization"))


def test_best_toml_is_within_the_budget_and_reproduces_the_confirmed_effect(results):
    best = abm.load_scenario(results.folder / "best.toml")
    assert list(best.arms) == ["optimized"] and best.seed != results.scenario.seed
    cost = sum(10 if each.kind == "fact_check" else each.count * len(each.at) for each in best.arms["optimized"])
    assert all(each.count for each in best.arms["optimized"])
    assert cost == results.plans["cost"][0] <= results.trials["cost"].max() == 30
    assert (results.budgets["cost"] <= results.budgets["budget"]).all()
    rerun = abm.run(best).effects.query("group == 'all' and measure == 'false_posts'")
    columns = ["effect", "ci_low", "ci_high"]
    assert rerun[columns].iloc[0].tolist() == pytest.approx(results.plans[columns].iloc[0].tolist())
    assert results.plans["effect"][0] < 0


def test_the_ties_and_the_best_single_option(results):
    plans = results.plans
    assert plans["tied"].tolist() == ((plans["difference_low"] <= 0) & ~plans["worsens_brier"]).tolist()
    (single,) = plans.loc[plans["best_single"], "plan"]
    assert (results.interventions["plan"] == single).sum() == 1
    assert set(results.interventions.query("kind == 'fact_check'")[["count", "cost"]].stack()) == {60, 10}


def test_stored_results_load_with_figures_and_a_report(results):
    loaded = abm.load_results(results.folder)
    for name, table in results.get_tables().items():
        pd.testing.assert_frame_equal(getattr(loaded, name), table)
    assert {path.stem for path in (results.folder / "figures").iterdir()} == {"budget_curve", "finalist_plans"}
    assert results.plans["description"][0] in abm.write_report(loaded, "report.html").read_text(encoding="utf-8")


def test_the_plan_is_within_noise_of_the_best_of_all_plans():
    options = [NUDGE | {"cost": 1, "at": [2, 5], "count": 4}, INOCULATION | {"target": ["random", "hubs"]}]
    table = build_table({"network": {"size": 12, "mean_degree": 4}, "replicates": 16}, budget=4, options=options)
    best = abm.optimize_interventions(table | {"window": [2, 8]}).best
    nudges = [(at, count) for size in (1, 2) for at in combinations([2, 5], size) for count in range(1, 5)]
    inoculations = list(product(["random", "hubs"], range(1, 4)))
    arms = {"found": best.arms["optimized"]}
    for (at, count), (target, doses) in product([((), 0), *nudges], [("", 0), *inoculations]):
        if 0 < len(at) * count + 2 * doses <= 4:
            arm = [NUDGE | {"at": at, "count": count}, INOCULATION | {"target": target, "count": doses}]
            arms[str(len(arms))] = [{k: v for k, v in each.items() if k != "cost"} for each in arm if each["count"]]
    enumerated = abm.run(abm.load_scenario(best, {"arms": arms, "replicates": 40, "seed": 5}))
    ranking = abm.stats.best_arm(enumerated, measures="false_posts", groups="all")
    assert "found" in ranking["contenders"][0] and len(ranking["contenders"][0]) < len(arms)


def test_the_confirmed_interval_covers_the_truth_where_the_search_has_a_winners_curse(monkeypatch):
    """The engine is replaced by noise around a true effect of -1 for every plan."""

    def run_scenarios(runner, scenarios, _reduce, replicates, _share):
        for scenario in scenarios:
            noise = [
                np.random.default_rng(
                    [scenario.seed, replicates.start, *(step for each in arm for step in (*each.at, each.count))]
                ).normal(-1, 1, len(replicates))
                for arm in scenario.arms.values()
            ]
            levels = np.zeros((len(replicates), len(scenario.arm_names), 2, 1))
            levels[:, 1:, 0, 0] = np.transpose(noise)
            yield levels

    monkeypatch.setattr("abm.execution.runner.StudyRunner.run_scenarios", run_scenarios)
    monkeypatch.setattr("abm.studies.optimization.search.BUDGET_FRACTIONS", ())
    monkeypatch.setattr("abm.studies.optimization.search.MODEL_ROUNDS", 0)
    monkeypatch.setattr("abm.studies.optimization.plan._warn_of_ineffective_options", lambda _scenario: None)
    covered, confirmed, searched = [], [], []
    for seed in range(100):
        plan = plan_optimization(build_table({"seed": seed}, budget=1, options=NUDGE | {"at": [2, 3, 4, 5]}))
        with open_runner(plan, ExecutionOptions(jobs=1)) as runner:
            found = plan.compute(runner)
        best = found.plans.iloc[0]
        covered.append(best["ci_low"] < -1 < best["ci_high"])
        confirmed.append(best["effect"])
        searched.append(found.trials.set_index("description")["false_posts_effect"][best["description"]])
    assert 0.9 <= np.mean(covered) < 1
    assert np.mean(searched) < -1.2 and np.mean(confirmed) == pytest.approx(-1, abs=0.1)


def test_a_plan_may_not_worsen_the_brier_score_of_any_claim_unless_allowed():
    # Where fabrications are rare, false alarms reject mostly true evidence.
    options = {"kind": "custom", "false_alarm_gain": 0.9, "cost": 1, "at": 1, "claims": "hoax"}
    society = CLAIMS | {"campaigns": [], "agents": {"false_share": 0}, "steps": 12}
    table = build_table(society, budget=60, minimize="polarization", claims="hoax", options=options)
    constrained = abm.optimize_interventions(table)
    assert constrained.best.arms == {"optimized": ()}
    table["optimization"]["brier_tolerance"] = float("inf")
    effects = abm.optimize_interventions(table).effects.query("plan == 1").set_index(["claim", "measure"])
    assert effects["ci_high"]["hoax", "polarization"] < 0 < effects["ci_low"]["hoax", "brier"]
    assert effects["effect"]["vaccine", "brier"] == 0


def test_the_command_prints_a_pareto_front_over_claims(tmp_path):
    table = build_table(CLAIMS | {"steps": 4}, budget=4, maximize="polarization", options=NUDGE)
    (path := tmp_path / "front.toml").write_text(to_toml(abm.load_scenario(table), tmp_path), encoding="utf-8")
    result = CliRunner().invoke(app, ["optimize", str(path), "--claim", "hoax", "--out", "out"], catch_exceptions=False)
    assert "The Pareto front" in result.stdout and "for hoax" in " ".join(result.stdout.split())
    loaded = abm.load_results("out")
    values = loaded.plans.query("pareto").pivot(index="plan", columns="measure", values="effect")
    assert values.sort_values("false_posts")["polarization"].is_monotonic_increasing
    assert (loaded.folder / "figures" / "pareto_front.png").is_file()
    assert "on the Pareto front" in abm.write_report(loaded, "report.html").read_text(encoding="utf-8")


def test_a_low_quantile_prefers_the_reliable_option_and_the_mean_the_stronger_one(monkeypatch):
    monkeypatch.setattr("abm.studies.optimization.search.BUDGET_FRACTIONS", ())
    options = [
        {"kind": "friction", "name": name, "cost": 1, "at": 1, "reshare_reduction": 0, "discernment_gain": 0.3}
        for name in ("reliable", "uncertain")
    ]
    uncertainty = {"vary": {"arms.uncertain.0.discernment_gain": [0, 1, 1]}, "replicates": 2}
    table = build_table({"uncertainty": uncertainty, "steps": 3}, budget=1, options=options, brier_tolerance=1)
    mean, low = (abm.optimize_interventions(table, robust=True, quantile=each) for each in (None, 0.2))
    assert [each.interventions["option"][0] for each in (mean, low)] == ["uncertain", "reliable"]
    assert low.list_command_arguments() == ["--robust", "--quantile", "0.2"]


def test_a_stopped_search_resumes_to_the_same_results_on_other_jobs(monkeypatch):
    table, progress = build_table({"steps": 3}, budget=2, options=NUDGE), []
    expected = abm.optimize_interventions(table, jobs=2, progress=progress.append)
    assert sum(progress) == pytest.approx(1)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(OptimizationResults, "write_files", lambda *_: 1 / 0)
        abm.optimize_interventions(table, out="out", jobs=1)
    monkeypatch.setattr("abm.execution.tasks.run_replicate", lambda *_: pytest.fail("a replicate ran twice"))
    resumed = abm.optimize_interventions(table, out="out", resume=True, figures=False)
    pd.testing.assert_frame_equal(resumed.plans, expected.plans, check_exact=True)


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (SOCIETY, {}, r"has no \[optimization\]"),
        (build_table(minimize=[]), {}, "optimization.minimize is missing"),
        (build_table(minimize="false_post"), {}, "optimization: There is no measure 'false_post'"),
        (build_table(maximize="false_posts"), {}, "'false_posts' is named twice"),
        (build_table(group="left"), {}, "no group 'left'"),
        (build_table(budget=0.5), {}, "budget = 0.5 pays for no option"),
        (build_table(options=NUDGE | {"cost": 0}), {}, "optimization.options.0.cost"),
        (build_table(options=NUDGE | {"at": [2, 9]}), {}, "optimization.options.0.at: the delivery at step 9"),
        (build_table(options=NUDGE | {"coverage": 0.5}), {}, "optimization.options.0.coverage"),
        (build_table(options=NUDGE | {"kind": "feed_change"}), {}, "optimization.options.0.ranking is missing"),
        (build_table(CLAIMS, minimize=[], maximize="private_support"), {}, "over true and false claims"),
        (build_table(), {"quantile": 0.1}, "needs --robust"),
        (build_table(), {"quantile": 0.9, "robust": True}, "quantile = 0.9: must be from"),
    ],
)
def test_bad_input_is_refused(table, arguments, message):
    with pytest.raises(abm.InputError, match=message):
        abm.optimize_interventions(table, **arguments)


def test_a_search_that_outlasts_its_expected_samples_finishes(monkeypatch):
    monkeypatch.setattr("abm.studies.optimization.plan.EXPECTED_PLANS_PER_OPTION", 1)
    shares = []
    abm.optimize_interventions(build_table(), progress=shares.append)
    assert sum(shares) == pytest.approx(1)
