import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import tomli_w
from scipy import stats
from support.scenarios import ROOT, load_small_scenario, select_rows, write_gml
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.networks import loader
from abm.scenario.overrides.parsing import parse_values
from abm.studies.sweep.design import build_design, merge_sweep_settings

MYSIDE = {"agents.myside": [0, 0.3]}
SMALL = ["--set", "network.size=120", "--set", "replicates=4", "--no-figures"]


def plan_design(vary, scenario=None, **settings):
    return build_design(merge_sweep_settings(scenario or load_small_scenario(), vary, settings))


def assert_same_tables(left, right):
    for table in ("points", "effects", "outcomes", "best", "reach", "agents_reached", "replicates"):
        pd.testing.assert_frame_equal(getattr(left, table), getattr(right, table), check_exact=True)


def run_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_each_point_has_the_effects_of_a_run_at_its_settings():
    results = abm.sweep(
        load_small_scenario(), {**MYSIDE, "network.homophily": [0.5, 0.9], "groups.*.share": [0.5]}, jobs=2
    )
    assert results.points[["agents.myside", "network.homophily"]].values.tolist() == [
        [myside, homophily] for myside in (0, 0.3) for homophily in (0.5, 0.9)
    ]
    for point in results.points.to_dict("records"):
        alone = abm.run(load_small_scenario(**{key: point[key] for key in results.keys}))
        found = select_rows(results.effects, point=point["point"])
        pd.testing.assert_frame_equal(found[alone.effects.columns], alone.effects)
        np.testing.assert_allclose(found["last_effect"], abm.stats.compare(alone, steps="last")["effect"], atol=1e-12)


@pytest.mark.parametrize("vary", [{"seed": [1, 2]}, {"network.mean_degree": [4, 9]}, {"network.size": [120, 90]}])
def test_a_point_never_takes_another_points_network(vary):
    ((key, values),) = vary.items()
    both, alone = (abm.sweep(load_small_scenario(), {key: each}, jobs=1).outcomes for each in (values, values[1:]))
    assert select_rows(both, point=1)["level"].tolist() == alone["level"].tolist()


@pytest.mark.parametrize("adjust", [False, True])
def test_outcomes_are_paired_differences_from_the_reference(adjust):
    vary, only = {"world.evidence": [0.01, 0.05, 0.2]}, {"measures": ["brier", "group_gap"], "adjust": adjust}
    results = abm.sweep(load_small_scenario("baseline", replicates=5), vary, reference={"world.evidence": 0.05}, **only)
    cells = len(select_rows(results.outcomes, point=0))
    first, reference = (
        select_rows(results.replicates, point=n, group="all", measure="brier")["window"] for n in (0, 1)
    )
    interval = stats.ttest_rel(first, reference).confidence_interval(1 - 0.05 / (2 * cells if adjust else 1))
    row = select_rows(results.outcomes, point=0, group="all", measure="brier").iloc[0]
    expected = first.mean(), reference.mean(), (first - reference).mean(), *interval
    assert (row.level, row.reference, row.difference, row.ci_low, row.ci_high) == pytest.approx(expected)
    assert row.difference > 0
    assert results.effects.empty


def test_points_with_other_arms_and_groups_are_compared_by_name():
    nudge, poll = {"kind": "accuracy_nudge", "at": 35}, {"kind": "norm_correction", "at": 35}
    results = abm.sweep(load_small_scenario(), {"arms": [{"nudge": nudge}, {"poll": poll, "nudge": nudge}]})
    second = select_rows(results.outcomes, point=1)
    assert (select_rows(second, arm="nudge")["difference"] == 0).all()
    assert select_rows(second, arm="poll")["difference"].isna().all()


def test_reach_and_the_best_arm_agree_with_a_run():
    results = abm.sweep(load_small_scenario(), {"arms.inoculation.0.coverage": [1, 0.5]})
    alone = abm.run(load_small_scenario(**{"arms.inoculation.0.coverage": 0.5}))
    cell = {"group": "sceptics", "measure": "false_posts", "reached": False}
    rows = select_rows(alone.reach, **cell)
    assert select_rows(results.reach, **cell)["effect"].tolist() == [
        pytest.approx((rows.treated - rows.control).mean())
    ]
    columns = ["group", "measure", "best", "sure"]
    assert (
        select_rows(results.best, point=1)[columns].values.tolist()
        == abm.stats.best_arm(alone)[columns].values.tolist()
    )


def test_a_varied_delivery_moves_in_every_arm_and_leaves_the_window_alone():
    points = plan_design({"arms.*.0.at": [50, 10]}, load_small_scenario(window=None)).points
    assert [{point.get_first_delivery(arm) for arm in point.arms} for point in points] == [{50}, {10}]
    assert [point.effect_window for point in points] == [(10, 150)] * 2


def test_keys_move_together():
    vary = {"arms.*.0.at": [10, 20], "window": [[10, 40], [20, 50]], **MYSIDE}
    points = plan_design(vary, together=[["arms.*.0.at", "window"]]).points
    expected = [(10, (10, 40))] * 2 + [(20, (20, 50))] * 2
    assert [(point.get_first_delivery("nudge"), point.effect_window) for point in points] == expected


def test_a_latin_hypercube_has_one_point_in_each_slice_of_each_range():
    vary = {"agents.myside": {"low": 0, "high": 0.4}, "arms.nudge.0.at": {"low": 1, "high": 20}}
    vary |= {"world.evidence": {"low": 0.001, "high": 0.1, "log": True}, "world.truth": [True, False]}
    myside, at, evidence, truth = plan_design(vary, samples=20).labels.values()
    assert sorted(int(value / 0.02) for value in myside) == list(range(20))
    assert sorted(at) == list(range(1, 21))
    assert sorted(int(10 * np.log10(value / 0.001)) for value in evidence) == list(range(20))
    assert truth.count("true") == 10
    assert np.argsort(myside).tolist() != np.argsort(at).tolist()


@pytest.mark.parametrize(
    ("key", "values", "labels"),
    [
        ("agents.myside", {"low": 0, "high": 0.3, "count": 4}, [0, 0.1, 0.2, 0.3]),
        ("network.size", {"low": 100, "high": 10_000, "count": 5, "log": True}, [100, 316, 1000, 3162, 10_000]),
        ("network.size", np.array([50, 60]), [50, 60]),
        ("arms.nudge.0.at", [[5], [5, 20]], ["5", "[5, 20]"]),
        ("network", [{"kind": "random"}, {"kind": "small_world"}], ["random", "small_world"]),
        (
            "network",
            [{"size": 50, "homophily": 0.5}, {"size": 50, "homophily": 1}],
            ["homophily = 0.5", "homophily = 1"],
        ),
        ("arms", [{}, {"poll": {"kind": "norm_correction", "at": 35}}], ["none", "poll"]),
        ("agents.myside", [{"label": "none", "value": 0}, 0.1], ["none", "0.1"]),
    ],
)
def test_labels(key, values, labels):
    assert plan_design({key: values}).labels == {key: labels}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("k=0, .5,1,", [0, 0.5, 1]),
        ("k=a.csv,b c.csv", ["a.csv", "b c.csv"]),
        ('k=[1,2],{a="x,]",b=[3]},plain', [[1, 2], {"a": "x,]", "b": [3]}, "plain"]),
        ("k=[0, 0.1]", [0, 0.1]),
        ("k=-1:.5:3", {"low": -1, "high": 0.5, "count": 3}),
    ],
)
def test_values_as_typed(text, values):
    assert parse_values(text) == ("k", values)


@pytest.mark.parametrize(
    ("vary", "settings", "message"),
    [
        ({"agents.myside": [0, 0.1, 7]}, {}, "With agents.myside = 7: .*must be"),
        ({"agents.mysid": [0]}, {}, "Did you mean 'myside'"),
        ({"agents.myside": []}, {}, "has no values"),
        ({"agents.myside": [0, 0.0]}, {}, "listed twice"),
        ({"agents.myside": {"low": 0, "high": 0.3}}, {}, "needs a count"),
        ({"agents.myside": {"low": 0.3, "high": 0, "count": 2}}, {}, "above low"),
        ({"replicates": [2, 3]}, {}, "cannot be varied"),
        ({"window": [None]}, {}, "None is not"),
        ({"seed": range(1000), "steps": range(1000)}, {}, "1,000,000 points; the limit"),
        ({}, {}, "nothing to vary"),
        (MYSIDE, {"reference": 2}, "from 0 to 1"),
        (MYSIDE, {"reference": {"agents.myside": 0.2}}, "no point has"),
        (MYSIDE, {"measures": "polarisation"}, "Did you mean 'polarization'"),
        (MYSIDE, {"groups": "skeptics"}, "Did you mean 'sceptics'"),
        (MYSIDE, {"groups": "sceptics", "measures": "group_gap"}, "only of the whole society"),
        (MYSIDE, {"precision": 0}, "above 0"),
        (MYSIDE, {"max_replicates": 50}, "only limits a precision"),
        ({"network.kind": ["blocks", "lattice"], "network.homophily": [0.1]}, {}, "lattice.*can have from"),
        ({"network": [{"size": 50}, {"kind": "star", "hub": "nobody"}]}, {}, "hub = 'nobody'"),
        ({"arms.nudge.0.ids": [[1], [7000]]}, {}, "With arms.nudge.0.ids = 7000"),
        (MYSIDE | {"seed": [1]}, {"together": [["seed", "agents.myside"]]}, "as many values"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(vary, settings, message):
    with pytest.raises(abm.InputError, match=message):
        abm.sweep(load_small_scenario(), vary, **settings, out="out", progress=pytest.fail)
    assert not Path("out").exists()


def test_only_a_setting_that_is_ineffective_at_every_point_gives_a_warning():
    plan_design({"arms.nudge.0.coverage": [0, 1]})
    with pytest.warns(abm.ScenarioWarning, match="'nudge' cannot have any effect"):
        plan_design({"arms.nudge.0.coverage": [0], **MYSIDE})
    with pytest.warns(abm.ScenarioWarning, match="every group sets its own"):
        plan_design({"agents.myside": [load_small_scenario().agents.myside, 0.4], "groups.*.myside": [0.2]})


NUDGE = {"kind": "accuracy_nudge", "at": 2}
NO_SOCIAL_UTILITY = {"agents.identity_utility": 0, "agents.conformity_utility": 0}


@pytest.mark.parametrize(
    ("key", "values", "ineffective", "effective"),
    [
        ("arms.a.0.cue", [0.1, 0.9], {}, {"arms.a.0.kind": "second_order_nudge"}),
        ("arms.*.*.cue", [0.1, 0.9], {"arms.b": NUDGE}, {"arms.b": NUDGE | {"cue_weight": 1}}),
        ("arms.a.0.kind", ["reassurance", "custom"], {"arms.a.0.conformity_reduction": 0.3}, {}),
        ("arms.a.0.poll", ["beliefs", "reports"], {}, {"arms.a.0.norm_weight": 1}),
        ("arms.a.0.target", ["random", "hubs"], {}, {"arms.a.0.coverage": 0.5, "arms.a.0.norm_weight": 1}),
        ("arms.a.0.half_life", [1, 30], {"arms.a.0.kind": "contact"}, {}),
        ("arms.a.0.threat_resistance", [0, 1], {}, {"campaigns": {"identity_threat": 3}}),
        (
            "arms.a.1.exclusive",
            [False, True],
            {"arms.a": [NUDGE | {"groups": "sceptics"}, NUDGE | {"groups": "believers"}]},
            {"arms.a": [NUDGE | {"coverage": 0.5}, NUDGE]},
        ),
        ("arms.a.1.coverage", [0.2, 1], {"arms.a": [NUDGE, NUDGE | {"kind": "custom"}]}, {"arms.a": [NUDGE, NUDGE]}),
        ("rules.rewire_to", ["random", "like_minded"], {}, {"agents.rewire_rate": 0.1}),
        ("rules.payoff", ["if_true", "always"], NO_SOCIAL_UTILITY, {}),
        ("rules.myside", ["symmetric", "published"], {"agents.myside": 0}, {}),
        ("agents.accuracy_utility", [1, 4], NO_SOCIAL_UTILITY, {}),
        ("agents.peer_trust", [0, 1], {"agents.media_share": 1}, {"groups.sceptics.media_share": 1}),
        ("groups.sceptics.identity_utility", [0, 3], {"groups.sceptics.favours": None}, {}),
        ("world.false_strength", [0.1, 2], {"agents.false_share": 0, "arms": {}}, {}),
        ("network.homophily", [0.2, 0.9], {"groups": {"everyone": {}}}, {}),
    ],
)
def test_a_varied_setting_gets_a_warning_just_when_it_has_no_effect(key, values, ineffective, effective):
    def measure_difference(overrides):
        scenario = load_small_scenario("baseline", **{"arms.a": NUDGE, "steps": 20, "replicates": 2} | overrides)
        return abm.sweep(scenario, {key: values}).outcomes["difference"].abs().max()

    with pytest.warns(abm.ScenarioWarning, match=re.escape(f"Varying {key} cannot have any effect")):
        assert measure_difference(ineffective) < 1e-6
    assert measure_difference(effective) > 1e-6


def test_a_setting_that_acts_at_some_points_gets_no_warning():
    assert len(plan_design({"arms.nudge.0.cue": [0.1, 0.5], "arms.nudge.0.cue_weight": [0, 0.3]}).points) == 4


def test_a_range_over_an_ineffective_setting_gets_a_warning():
    ranges = {"arms.nudge.0.cue": (0.1, 0.9), "agents.forgetting": (0.1, 0.2)}
    with pytest.warns(abm.ScenarioWarning, match="Varying arms.nudge.0.cue cannot have any effect: cue_weight is 0"):
        abm.sensitivity(load_small_scenario(), ranges, method="morris", samples=4, arms="nudge")


def test_a_sweep_over_kinds_keeps_stated_levers():
    scenario = load_small_scenario(**{"arms.nudge.0.discernment_gain": 0.1})
    plan = plan_design({"arms.nudge.0.kind": ["accuracy_nudge", "inoculation"]}, scenario)
    levers = [point.arms["nudge"][0].levers for point in plan.points]
    assert [(each["discernment_gain"], each["doubt_resistance"]) for each in levers] == [(0.1, 0), (0.1, 0.2)]


@pytest.mark.parametrize("run_study", [abm.run, abm.sweep])
@pytest.mark.parametrize("key", ["agents.myside", "agents.myside.mean", "arms.nudge.0.coverage"])
def test_an_override_of_a_swept_key_is_refused_in_python(run_study, key):
    study = load_small_scenario(sweep={"vary": MYSIDE | {"arms.*.0.coverage": [0.5, 1]}})
    scenario = abm.load_scenario(abm.load_scenario(study, {key: 0.2}), {"steps": 120})
    with pytest.raises(abm.InputError, match=f"Setting {key} would have no effect, because the study varies"):
        run_study(scenario)
    assert abm.load_scenario(scenario, {"sweep": None}) == load_small_scenario(**{key: 0.2, "steps": 120})


def test_a_longer_run_is_averaged_to_its_own_end():
    results = abm.sweep(load_small_scenario("baseline"), {"steps": [5, 50]}, measures="polarization", groups="all")
    assert results.points["window_last"].tolist() == [5, 50]
    assert results.outcomes["ci_low"][1] > 0


def test_adjusting_widens_the_intervals_of_reach_too():
    scenario, settings = load_small_scenario(**{"arms.nudge.0.coverage": 0.5}), {"measures": ["brier", "group_gap"]}
    plain, adjusted = (abm.sweep(scenario, MYSIDE, adjust=each, **settings).reach for each in (False, True))
    ratio = (adjusted["ci_high"] - adjusted["effect"]) / (plain["ci_high"] - plain["effect"])
    assert ratio.tolist() == pytest.approx([stats.t.isf(0.025 / 12, 2) / stats.t.isf(0.025, 2)] * 12)


def test_the_arms_at_a_point_compare_as_in_a_run():
    nudge, shot = {"kind": "accuracy_nudge", "at": 35}, {"kind": "inoculation", "at": 35}
    scenario = load_small_scenario(arms={"nudge": nudge, "shot": shot, "both": [nudge, shot]})
    results = abm.sweep(scenario, MYSIDE, measures="brier", out="out", figures=False)
    point, run = results.at({"agents.myside": 0.3}), abm.run(abm.load_scenario(scenario, {"agents.myside": 0.3}))
    for table in (abm.stats.interaction, abm.stats.decay, abm.stats.best_arm):
        pd.testing.assert_frame_equal(table(point, measures="brier"), table(run, measures="brier"))
    expected = abm.stats.compare(run, "shot", "nudge", measures="brier", groups="all", steps="last").iloc[0]
    output = run_command("compare", "out", "shot", "nudge", "--point", "1", "--steps", "last").stdout
    assert f"{expected.ci_low:+.4f} to {expected.ci_high:+.4f}" in output
    refusals = {
        "": "as in --point agents.myside=0",
        "--point 2": "from 0 to 1",
        "--point agents.myside=0.2": "no point has",
        "--point 0 --steps 70": "only the window and the last step",
        "--point 0 --show reach": "reach.csv",
        "--point 0 --show outcomes": "outcomes.csv",
    }
    for arguments, words in refusals.items():
        result = run_command("compare", "out", *arguments.split())
        assert (result.exit_code, words in result.stderr) == (2, True), result.output
    with pytest.raises(abm.InputError, match=r"results\.at"):
        abm.stats.compare(results)


def test_a_point_keeps_the_groups_of_a_file_that_is_gone():
    path = write_gml({0: "a", 1: "a", 2: "b", 3: "b"}, [(0, 1), (1, 2), (2, 3)], directed=False)
    arms = {"x": {"kind": "inoculation", "at": 1, "groups": "b"}}
    scenario = {"network": {"path": path, "group_by": "side"}, "replicates": 3, "arms": arms}
    abm.sweep(scenario, MYSIDE | {"seed": [1, 2]}, out="out", figures=False)
    Path(path).unlink()
    results = abm.load_results("out")
    table = abm.stats.compare(results.at(results.points["point"][3]))
    assert table["effect"].tolist() == pytest.approx(select_rows(results.effects, point=3)["effect"].tolist())
    assert set(table["group"]) == {"all", "a", "b"}
    with pytest.raises(abm.InputError, match="2 points match"):
        results.at({"seed": 1})


def test_the_command_shows_spillover_and_from_which_step():
    vary = ["--vary", "arms.nudge.0.at=35,70", "--set", "arms.nudge.0.coverage=0.5"]
    output = run_command("sweep", "conspiracy", *vary, "--out", "out", *SMALL).stdout
    rows = select_rows(abm.load_results("out").reach, group="all", measure="private_support", reached=False)
    assert rows["first_step"].tolist() == [40, 70]
    assert re.search(rf"nudge, unreached, from step 70 +\d+ +{re.escape(f'{rows.effect[1]:+.4f}')}", output)


def test_a_sweep_in_format_1_opens_and_reruns():
    directory = ROOT / "tests" / "stored" / "sweep-format-1"
    stored = abm.load_results(directory)
    assert [len(getattr(stored, table)) for table in ("points", "effects", "outcomes", "reach")] == [2, 2, 4, 2]
    assert stored.replicates["replicate"].max() == 1
    pd.testing.assert_frame_equal(abm.run(directory / "scenario.toml").outcomes, stored.outcomes)


def test_a_stored_sweep_opens_unchanged_and_reruns(monkeypatch):
    vary = {
        "arms.*.0.at": [50, 10],
        "arms.nudge.0.coverage": [{"label": name, "value": 0.5} for name in ("=1+1", "NA")],
    }
    with monkeypatch.context() as patch:
        patch.setattr("abm.studies.sweep.tables.POINTS_PER_FRAME", 3)
        patch.setattr("abm.results.csv_tables.ROWS_PER_WRITE", 200)
        results = abm.sweep(load_small_scenario(window=None), vary, out="out", figures=False)
    opened = abm.load_results("out")
    assert_same_tables(results, opened)
    assert_same_tables(results, abm.run("out/scenario.toml"))
    assert "'=1+1" in Path("out/effects.csv").read_text()
    assert "<td>second_order</td>" in opened._repr_html_()


def test_files_in_a_sweep_lie_beside_its_scenario(tmp_path, monkeypatch):
    for directory, size in (("a", 4), ("b", 6)):
        Path("study", directory).mkdir(parents=True)
        write_gml(dict.fromkeys(range(size), "x"), [(0, 1)], directed=False, path=f"study/{directory}/net.gml")
    Path("study/s.toml").write_text(
        'steps = 5\nreplicates = 2\nnetwork.path = "a/net.gml"\n[sweep.vary]\nnetwork.path = ["a/net.gml", "b/net.gml"]'
    )
    assert run_command("run", "study/s.toml", "--out", "out", "--no-figures").exit_code == 0
    results = abm.load_results("out")
    assert results.points[["network.path", "agents"]].values.tolist() == [["a/net.gml", 4], ["b/net.gml", 6]]
    assert len(results.provenance["input_sha256"]) == 2
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in Path("out").iterdir())
    assert "2 points" in run_command("check", "study/s.toml").stdout
    monkeypatch.chdir("study/a")
    assert_same_tables(results, abm.run(tmp_path / "out/scenario.toml"))


def test_graphs_in_memory_can_be_varied_but_not_stored():
    vary = {"network": [{"label": f"ring of {size}", "value": nx.cycle_graph(size)} for size in (5, 8)]}
    points = abm.sweep({"steps": 3, "replicates": 2}, vary).points
    assert points[["network", "agents"]].values.tolist() == [["ring of 5", 5], ["ring of 8", 8]]
    with pytest.raises(abm.InputError, match="cannot be stored"):
        abm.sweep({"steps": 3}, vary, out="out")


def test_a_file_is_read_once_however_many_points_use_it(monkeypatch):
    read, readings = loader.read_raw_graph, []
    monkeypatch.setattr(loader, "read_raw_graph", lambda settings: readings.append(1) or read(settings))
    path = write_gml(dict(enumerate("aabb")), [(0, 2)], directed=False)
    scenario = {"network": {"path": path, "group_by": "side"}, "steps": 3, "replicates": 2}
    assert set(abm.sweep(scenario, MYSIDE).outcomes["group"]) == {"all", "a", "b"}
    abm.run(scenario)
    assert len(readings) == 2


def compute_max_half_width(table):
    return (table["ci_high"] - table["ci_low"]).max() / 2


def test_replicates_are_added_until_the_precision_is_reached(monkeypatch):
    monkeypatch.setattr("abm.studies.precision.compute_minimum_replicates", lambda *_: 10)
    results = abm.run(load_small_scenario(), precision=0.025)
    count = results.scenario.replicates
    assert count > 10
    assert 0.015 < compute_max_half_width(results.effects) <= 0.025
    pd.testing.assert_frame_equal(
        results.timeseries, abm.run(load_small_scenario(replicates=count)).timeseries, check_exact=True
    )


def test_a_sweep_reaches_its_precision_or_says_that_it_did_not(monkeypatch):
    monkeypatch.setattr("abm.studies.precision.compute_minimum_replicates", lambda *_: 10)
    shares, vary = [], {"world.evidence": [0.02, 0.05]}
    results = abm.sweep(
        load_small_scenario("baseline"), vary, precision=0.015, measures="brier", progress=shares.append
    )
    assert 0.008 < compute_max_half_width(results.outcomes) <= 0.015
    assert sum(shares) == pytest.approx(1)
    count = results.provenance["replicates"]
    assert_same_tables(results, abm.sweep(load_small_scenario("baseline", replicates=count), vary, measures="brier"))
    with pytest.warns(abm.ScenarioWarning, match="not reached: at max_replicates = 12"):
        abm.sweep(load_small_scenario("baseline"), vary, precision=1e-6, max_replicates=12)


def test_the_command_prints_what_the_tables_hold():
    output = run_command("sweep", "conspiracy", "--vary", "agents.myside=0.1,0.3", "--out", "out", *SMALL).stdout
    row = select_rows(
        abm.load_results("out").effects, point=1, arm="second_order", group="all", measure="public_support"
    )
    numbers = (re.escape(f"{row[name][0]:+.4f}") for name in ("effect", "ci_low", "ci_high", "last_effect"))
    assert re.search(r"second_order +{} +{} to {} +[a-z*]+ +{}".format(*numbers), output)
    output = run_command("sweep", "baseline", "--vary", "agents.myside=0:0.3:2", "--reference", "1", *SMALL).stdout
    assert re.search(r"0\.3 +0\.\d+ +reference", output)


def test_setting_what_is_varied_is_refused():
    result = run_command("sweep", "baseline", "--vary", "agents.myside=0,0.1", "--set", "agents.myside=0.2")
    assert (result.exit_code, "would have no effect" in result.stderr) == (2, True)


def test_stored_points_keep_their_numbers_if_the_scenario_file_lists_ranges_last(monkeypatch):
    def save_with_ranges_last(scenario, staging, *_):
        (staging / "scenario.toml").write_text(tomli_w.dumps(scenario.model_dump(exclude_none=True)), encoding="utf-8")

    monkeypatch.setattr("abm.studies.protocol.save_scenario", save_with_ranges_last)
    vary = {"agents.forgetting": {"low": 0, "high": 0.5, "count": 2}, **MYSIDE}
    results = abm.sweep(load_small_scenario(), vary, out="out", figures=False)
    assert abm.load_results("out").design.labels == results.design.labels
