"""Several claims, and a feed's measures, in a run's tables, statistics, terminal output and export."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support.scenarios import select_rows
from typer.testing import CliRunner

import abm
from abm import stats
from abm.cli.main import app
from abm.evidence import describe_assumed_levers
from abm.execution.columns import has_post_snapshots
from abm.measures.standard import CONDITIONAL_MEASURES

HOAX = '=hoax & <b>"x"</b>'
MESSAGE = {"kind": "evidence_message", "at": 3, "claims": "vaccine", "coverage": 0.5}
INOCULATION = {"kind": "inoculation", "at": 3}
SETTINGS = {
    "steps": 10,
    "replicates": 6,
    "network": {"size": 100},
    "claims": {"vaccine": {}, HOAX: {"truth": False}},
    "feed": {},
    "groups": {"left": {"share": 0.4}, "right": {"share": 0.6, "claims": {HOAX: {"prior": 0.8}}}},
    "arms": {"message": MESSAGE, "inoculation": INOCULATION, "both": [MESSAGE, INOCULATION]},
    "record": {"cascades": True, "snapshots": [0, 5], "measures": ["extremity"]},
}
TABLE_FUNCTIONS = [stats.compare, stats.interaction, stats.reach, stats.decay, stats.best_arm, stats.two_outcomes]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return abm.run(SETTINGS, out=tmp_path_factory.mktemp("claims") / "out", figures=False)


def invoke_command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def test_a_claim_column_precedes_every_group_column(results):
    for name, table in results.get_tables().items():
        if name != "agents_reached":
            assert table.columns[table.columns.get_loc("group") - 1] == "claim"
            assert list(table["claim"].unique()) == ["vaccine", HOAX]
    assert not any("claim" in table for table in results.select_claim(HOAX).get_tables().values())


def test_agents_snapshots_and_reach_agree_with_each_claims_time_series(results):
    for view in results.split_claims():
        series = select_rows(view.timeseries, arm="message", replicate=0, group="right").set_index("step")
        for agents, step in ((view.agents, 10), (select_rows(view.snapshots, step=5), 5)):
            agents = select_rows(agents, arm="message", group="right")
            assert len(agents) == 60
            expected = series.loc[step, ["mean_credence", "false_posts"]].tolist()
            assert agents[["credence", "false_post"]].mean().tolist() == pytest.approx(expected, abs=1e-5)
        for measure in ("mean_credence", "false_exposure"):
            rows = select_rows(view.reach, arm="message", replicate=0, group="right", measure=measure)
            mean = (rows["treated"] * rows["agents"]).sum() / 60
            assert mean == pytest.approx(series.loc[3:, measure].mean(), abs=1e-5)
    assert select_rows(results.agents, claim=HOAX, group="right")["prior"].tolist() == pytest.approx([0.8] * 240)


def test_effects_equal_the_comparison_with_control(results):
    table = stats.compare(results).drop(columns="against").rename(columns={"reference": "control"})
    pd.testing.assert_frame_equal(results.effects, table)
    assert set(CONDITIONAL_MEASURES) <= set(table["measure"])
    assert (select_rows(table, arm="message", claim=HOAX, measure="mean_credence")["effect"] == 0).all()


@pytest.mark.parametrize("compute_table", TABLE_FUNCTIONS)
def test_each_table_has_the_rows_of_each_claim_alone(results, compute_table):
    table = compute_table(results)
    for name in results.scenario.claim_names:
        expected = compute_table(results.select_claim(name))
        pd.testing.assert_frame_equal(select_rows(table, claim=name), expected)
        pd.testing.assert_frame_equal(compute_table(results, claims=name).drop(columns="claim"), expected)
    with pytest.raises(abm.InputError, match=r"no claim 'vacine'.*vaccine"):
        compute_table(results, claims="vacine")


def test_adjusted_intervals_hold_together_over_claims(results):
    options = {"measures": "brier", "groups": "all"}
    expected = stats.compare(results, **options, level=1 - 0.05 / 6)
    pd.testing.assert_frame_equal(stats.compare(results, **options, adjust=True), expected)


def test_a_sentence_judges_by_the_truth_of_its_claim(results):
    row = {"arm": "both", "group": "all", "measure": "public_support", "effect": 0.2, "ci_low": 0.1, "ci_high": 0.3}
    assert stats.sentence(results.scenario, **row, claim="vaccine").endswith("which helps.")
    sentence = stats.sentence(results.scenario, **row, claim=HOAX)
    assert sentence.startswith(f"On {HOAX}, compared") and sentence.endswith("which harms.")
    with pytest.raises(abm.InputError, match="depends on the claim"):
        stats.sentence(results.scenario, **row)


def test_an_arm_that_harms_one_claim_is_best_for_none():
    claims = {"vaccine": {}, HOAX: {"truth": False, "links": {"vaccine": 1.5}}}
    arms = {"message": MESSAGE | {"coverage": 1, "message_strength": 3}}
    results = abm.run(SETTINGS | {"claims": claims, "arms": arms}, out="out", figures=False)
    options = {"measures": "brier", "groups": "all"}
    vaccine, hoax = stats.compare(results, **options).itertuples()
    assert vaccine.ci_high < -0.01 and hoax.ci_low > 0.01
    for selected, claim in ((results, "vaccine"), (results.select_claim("vaccine"), None)):
        best = stats.best_arm(selected, **options, claims=claim)
        assert best[["best", "excluded"]].to_numpy().tolist() == [["control", ["message"]]]
    assert f"Brier score: message (on {HOAX})." in invoke_command(
        "compare", "out", "--show", "best", "--csv", "best.csv"
    )
    assert set(pd.read_csv("best.csv")["harmed_claims"]) == {f"'{HOAX}"}


def test_stored_results_reopen_with_equal_tables(results):
    stored = abm.load_results(results.folder).get_tables()
    assert stored.keys() == results.get_tables().keys()
    for name, table in results.get_tables().items():
        pd.testing.assert_frame_equal(stored[name], table, check_exact=True)


def test_a_resumed_run_has_equal_tables(results):
    fractions = []

    def interrupt_halfway(fraction):
        fractions.append(fraction)
        if sum(fractions) > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        abm.run(SETTINGS, out="out", jobs=1, progress=interrupt_halfway)
    assert Path("out/unfinished/journal").stat().st_size
    for name, table in abm.run(SETTINGS, out="out", resume=True, jobs=2, figures=False).get_tables().items():
        pd.testing.assert_frame_equal(table, getattr(results, name), check_exact=True)


def test_precision_covers_every_claim_and_per_step_measure():
    results = abm.run(SETTINGS | {"record": {}}, precision=0.1)
    half_widths = results.effects["ci_high"] - results.effects["effect"]
    assert results.provenance["precision"]["reached"] == pytest.approx(half_widths.max())


def test_a_custom_measure_gets_each_claims_name_and_posts():
    @abm.extend.measure
    def hoax_fabrications(agents):
        assert agents.truth == (agents.claim == "vaccine")
        return np.mean(agents.false_post & (agents.post > 0))

    series = abm.run(SETTINGS | {"record": {"measures": ["hoax_fabrications"]}}).timeseries.query("step == 10")
    expected = series["false_posts"] * (series["claim"] == HOAX)
    assert expected.max() > 0 and series["hoax_fabrications"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("name", ["claim", *CONDITIONAL_MEASURES])
def test_a_name_is_reserved_only_where_it_is_a_column(name):
    def measure_agents(agents):
        return len(agents)

    measure_agents.__name__ = name
    abm.extend.measure(measure_agents)
    with pytest.raises(abm.InputError, match=f"record.measures: '{name}' is a column that"):
        abm.load_scenario(SETTINGS, {"record.measures": [name]})
    settings = {"steps": 3, "replicates": 2, "network": {"size": 30}, "arms": {"inoculation": INOCULATION}}
    abm.run(settings | {"record": {"measures": [name]}}, out="out", figures=False)
    assert stats.compare(abm.load_results("out"), measures=name, groups="all")["reference"].tolist() == [30]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"arms": {"a": INOCULATION}}, False),
        ({"feed": {}}, True),
        ({"record": {"cascades": True}}, True),
        *(({"arms": {"a": {"kind": kind, "at": 1}}}, True) for kind in ("fact_check", "friction", "deplatforming")),
    ],
)
def test_snapshots_have_posts_only_with_a_feed_a_platform_lever_or_cascades(settings, expected):
    assert has_post_snapshots(abm.load_scenario(settings)) == expected


def test_the_terminal_names_each_claim_and_its_truth(results):
    output = invoke_command("run", results.folder / "scenario.toml", "--no-figures")
    for claim in ("Claim vaccine (true).", f"Claim {HOAX} (false)."):
        assert all(f"{claim} {heading}" in output for heading in ("Effects on all", "Two together", "Minus the same"))
    assert describe_assumed_levers(results.scenario) in output and "are assumed" in output and "brier (" in output
    assert 'In both, "reached" refers to the interventions with partial coverage' in output
    output = invoke_command("compare", results.folder, "--show", "reach", "--claim", HOAX, "--csv", "reach.csv")
    assert "false_exposure" in output and "vaccine" not in output
    assert set(pd.read_csv("reach.csv")["claim"]) == {f"'{HOAX}"}


@pytest.mark.parametrize(("path", "read_graph"), [("out.gexf", nx.read_gexf), ("out.graphml", nx.read_graphml)])
def test_export_has_one_attribute_set_for_each_claim(results, path, read_graph):
    for step, table in ((10, results.agents), (5, select_rows(results.snapshots, step=5))):
        invoke_command("export", results.folder, f"{step}{path}", "--arm", "both", "--step", step)
        nodes = pd.DataFrame(attributes for _, attributes in read_graph(f"{step}{path}").nodes(data=True))
        assert "group" in nodes and "credence" not in nodes
        for claim in results.scenario.claim_names:
            expected = select_rows(table, arm="both", claim=claim)
            for name in ("credence", "false_post"):
                assert nodes[f"{claim}.{name}"].tolist() == expected[name].tolist()


def test_export_of_one_claim_has_plain_attribute_names(results):
    graph, expected = abm.to_networkx(results, claim=HOAX), select_rows(results.agents, arm="control", claim=HOAX)
    assert graph.graph["claim"] == HOAX
    assert list(nx.get_node_attributes(graph, "credence").values()) == expected["credence"].tolist()
