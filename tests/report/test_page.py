import html
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from support.claim_scenarios import CLAIMS_AND_FEED
from support.report_studies import BRIEF, NAMED, ODD, STUDIES, TARGETS, get_study
from support.scenarios import load_small_scenario, write_gml
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.model import LEVERS, TACTICS
from abm.plot.catalogue import select_figures
from abm.report import page
from abm.report.rendering import format_estimate, join_words
from abm.report.settings import find_changes
from abm.scenario.saving import resolve_settings

CALM = {"calm": {"kind": "reassurance", "at": 3}}
ODD_HEADINGS = [
    *("1. Purpose and patterns", "2. Entities, state variables and scales", "3. Process overview and scheduling"),
    *("4. Design concepts", "5. Initialization", "6. Input data", "7. Submodels"),
]


@pytest.fixture(autouse=True)
def draw_no_figures(monkeypatch):
    """They take seconds, and are tested in the browser."""
    monkeypatch.setattr(page, "select_figures", lambda study: [])


def render_report(study):
    return abm.write_report(study, "report.html", overwrite=True).read_text(encoding="utf-8")


def get_text(source, id=None):
    """The text of the page, or of one section."""
    part = re.search(f'<section id="{id}">(.*?)</section>', source, re.DOTALL)[1] if id else source
    return " ".join(html.unescape(re.sub("<[^>]*>", "", part.replace("</td>", " | "))).split())


def get_header_text(source):
    return get_text(re.search("<header>(.*?)</header>", source, re.DOTALL)[1])


def get_code_block(source, id):
    return html.unescape(re.search(f'<pre id="{id}">(.*?)</pre>', source, re.DOTALL)[1])


def run_and_render(table):
    return render_report(abm.run(BRIEF | table, jobs=1))


def invoke_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("kind", STUDIES)
def test_every_kind_has_every_part_and_names_as_typed(kind):
    source = render_report(get_study(kind))
    sections = ["findings", "figures", "settings", "assumptions", "odd", "rerun", "cite"]
    assert re.findall('<section id="(.*?)"', source) == sections
    assert re.findall(r"<h3>(\d\..*?)</h3>", source) == ODD_HEADINGS
    assert ODD in get_text(source, "odd") and "<b>up" not in source
    assert not re.search(r"\b(nan|None)\b|[a-z]\.[A-Z]", get_text(source.partition("<body>")[2]))


@pytest.mark.parametrize("kind", STUDIES)
def test_every_kind_is_a_table_in_jupyter(kind):
    shown = get_study(kind)._repr_html_()
    assert "<table" in shown and ODD in get_text(shown) and "<b>up" not in shown


def test_jupyter_shows_a_runs_effects_or_else_its_levels():
    row = get_study("run").effects.query("group == 'all' and measure == 'polarization'").iloc[0]
    assert f"{row.effect:.4g} | {row.ci_low:.4g} | {row.ci_high:.4g}" in get_text(get_study("run")._repr_html_())
    results = abm.run(BRIEF, jobs=1)
    level = results.timeseries.query("step == 12 and group == 'all'")["polarization"].mean()
    assert f"{level:.4g}" in results._repr_html_()


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("run", "effects"),
        ("sweep", "effects"),
        ("sensitivity", "indices"),
        ("calibration", "trials"),
        ("power", "power"),
    ],
)
def test_the_reports_own_file_and_command_repeat_the_study(kind, table):
    source = render_report(get_study(kind))
    Path("scenario.toml").write_text(get_code_block(source, "scenario"), encoding="utf-8")
    TARGETS.to_csv("targets.csv", index=False)
    arguments = shlex.split(get_code_block(source, "command"))[1:]
    result = invoke_command(*arguments, "--out", "again", "--jobs", "1", "--no-figures")
    assert result.exit_code == 0, result.output
    again, first = (
        getattr(each, table).select_dtypes("number") for each in (abm.load_results("again"), get_study(kind))
    )
    pd.testing.assert_frame_equal(again, first, check_dtype=False)


@pytest.mark.parametrize("truth", [True, False])
def test_sentences_follow_the_intervals_and_the_truth(truth):
    results = abm.run(BRIEF | {"arms": CALM, "world": {"truth": truth}}, jobs=1)
    found = {
        "private_support": (0.25, 0.2, 0.3),
        "public_support": (0.01, -0.1, 0.12),
        "falsification": (0.0, 0.0, 0.0),
        "polarization": (-0.5, -0.6, -0.4),
        "false_posts": (0.125, 0.1, 0.15),
    }
    for measure, numbers in found.items():
        results.effects.loc[results.effects["measure"] == measure, ["effect", "ci_low", "ci_high"]] = numbers
    text, support = get_text(render_report(results), "findings"), "raised private support by 0.250?"
    helped, harmed = (f"It helped: it {support}. ", "") if truth else ("", f"{support} and ")
    assert re.search(
        f"calm. {helped}It did harm: it {harmed}raised share posting fabrications by 0.125. "
        "It lowered polarization by 0.50. It had no detectable effect on public support. "
        "It made no change at all to preference falsification.",
        text,
    )
    assert "calm | +0.01 (\N{MINUS SIGN}0.10 to +0.12) | no detectable effect" in text


def test_one_replicate_gives_no_verdict_and_no_arms_give_levels():
    text = get_text(run_and_render({"replicates": 1, "arms": CALM}), "findings")
    assert "may be Monte Carlo error" in text and not re.search("help|harm|detectable|95%", text)
    results = abm.run(BRIEF, jobs=1)
    levels = results.timeseries.query("step == 12 and group == 'all'")["polarization"]
    shown = re.search(r"Polarization \| \S+ \| (\S+)", get_text(render_report(results), "findings"))[1]
    assert float(shown) == pytest.approx(levels.mean(), abs=0.005)


def test_a_sweep_gives_each_points_effect_and_spillover():
    study = get_study("sweep")
    text = get_text(render_report(study), "findings")
    for table in (study.effects, study.reach):
        rows = table.query("group == 'all' and measure == 'polarization'")
        assert len(rows) and all(
            get_text(format_estimate(*row)) in text for row in rows[["effect", "ci_low", "ci_high"]].values
        )


def test_the_settings_are_those_that_were_changed_and_a_stored_scenario_adds_none():
    scenario = abm.load_scenario({"steps": 9, "agents": {"peer_trust": 0.9}, "arms": CALM})
    expected = [("steps", "9", "150"), ("agents.peer_trust", "0.9", "0.5")]
    expected += [("arms.calm.0.kind", "reassurance", ""), ("arms.calm.0.at", "[3]", "")]
    assert [each[:3] for each in find_changes(scenario)] == expected
    assert find_changes(abm.load_scenario(resolve_settings(scenario))) == find_changes(scenario)


@pytest.mark.parametrize(
    ("table", "expected", "unexpected"),
    [
        (
            {},
            ["does not change during a run", "sign(L)", "P(h) (accuracy"],
            ["Rewir", "Silence", "Doses", "Rationaliz"],
        ),
        ({"agents": {"myside": 0, "forgetting": 0}}, ["with no myside bias"], ["Forget.", "Myside bias acts"]),
        ({"rules": {"myside": "published", "payoff": "always"}}, ["as published", "P(h) accuracy"], ["sign(L)"]),
        (
            {"agents": {"rewire_rate": 0.1, "silence_utility": 1}},
            ["Rewire.", "stay silent"],
            ["does not change during"],
        ),
        ({"campaigns": [{"start": 4, "doubt": 0.3}]}, ["from step 4 to step 12: doubt 0.3"], ["false consensus"]),
        ({"world": {"truth": False, "evidence": 0.2}}, ["H, which is false", "variance 0.4"], ["which is true"]),
        ({}, ["and never a neighbour"], ["feed", "ateway", "reshare", "outgroup", "confidence_bound", "Links"]),
        ({"agents": {"evidence_weight": 0.5}}, ["first multiplied by evidence_weight"], ["gateway"]),
        ({"rules": {"myside": "bounded"}}, ["min(|w s|", "never exceeds"], ["as published", "can polarize even"]),
        (
            {"rules": {"belief": "deffuant"}},
            ["Deffuant et al. 2000", "confidence_bound | 0.25", "expressed opinion"],
            ["yside", "and never a neighbour", "assimilation_bias"],
        ),
        (
            {
                "groups": NAMED["groups"],
                "agents": {"outgroup_weight": 0, "outgroup_trust": 0.5, "norm_learning_rate": 0.5},
            },
            ["multiplied by outgroup_weight", "times outgroup_trust", "only the share norm_learning_rate"],
            [],
        ),
        (
            CLAIMS_AND_FEED,
            [
                *("hoax | false | 0.1 | 0.5 | science: \N{MINUS SIGN}0.5 | none", "Learn trust.", "Issue alignment"),
                *("left on hoax: 0.2", "engagement | its strength toward", "5 candidate authors", "(for hoax only)"),
                *("label_delay 0", "reshare_limit is 1"),
            ],
            ["one claim, ", "chronological", "recommends", "mute"],
        ),
        (
            {
                "feed": {"recommended_share": 0.2},
                "groups": {"a": {"share": 0.5, "favours": True, "committed": 0.2}, "b": {"share": 0.5}},
                "arms": {
                    "ban": {"kind": "deplatforming", "at": 3, "coverage": 0.1, "target": "spreaders"},
                    "rank": {"kind": "feed_change", "at": 3, "ranking": "bridging"},
                    "tell": {"kind": "evidence_message", "at": 3},
                },
            },
            ["whose post is fabricated first", "bridging | the lesser", "with chance 0.2, any agent", "A delivered"],
            ["No intervention reaches them", "label"],
        ),
    ],
)
def test_the_description_holds_what_the_scenario_uses_and_no_more(table, expected, unexpected):
    source = run_and_render(table)
    source = re.sub("<summary>The evidence.*?</details>", "", source, flags=re.DOTALL)
    text = get_text(source, "assumptions") + get_text(source, "odd")
    assert [each for each in expected if each not in text] + [each for each in unexpected if each in text] == []


def test_every_lever_and_tactic_is_described():
    arms = {"every": {"kind": "custom", "at": 2, "ranking": "popular", **dict.fromkeys(LEVERS, 0.1)}}
    table = NAMED | {"arms": arms, "feed": {}, "campaigns": [dict.fromkeys(TACTICS, 0.1)]}
    text = get_text(run_and_render(table), "odd")
    assert [name for name in [*LEVERS, *TACTICS] if not re.search(rf"\b{name} \| \S", text)] == []


def test_a_mechanism_that_only_some_points_use_is_described():
    partners = [{"label": "anyone", "value": "random"}, {"label": "echo", "value": "like_minded"}]
    vary = {"agents.rewire_rate": [0.1], "rules.rewire_to": partners, "arms": [CALM, {}]}
    text = get_text(render_report(abm.sweep(BRIEF, vary, jobs=1)), "odd")
    assert "anyone who reports the same side" in text and "conformity_utility is multiplied" in text


@pytest.mark.parametrize("swept", [False, True])
def test_it_holds_no_path_and_none_of_the_users_people(swept):
    people = [f"person{number}" for number in range(20)]
    for directory in ("private", "secret"):
        Path(directory).mkdir()
        pd.DataFrame({"source": people, "target": [*people[1:], people[0]]}).to_csv(
            f"{directory}/ties.csv", index=False
        )
    arms = {"calm": {"kind": "reassurance", "at": 3, "ids": people[:3]}}
    table = BRIEF | {"network": {"path": "private/ties.csv", "direction": "mutual"}, "arms": arms}
    vary = {"network.path": ["private/ties.csv", "secret/ties.csv"]}
    abm.run(table | ({"sweep": {"vary": vary}} if swept else {}), jobs=1, out="results", figures=False)
    Path("private/ties.csv").unlink()
    source = render_report("results")
    assert "ties.csv" in get_text(source, "rerun") and "leaves out the ids" in get_text(source, "rerun")
    assert not re.search(r"person\d", source) and Path.cwd().name not in source


@pytest.mark.parametrize(
    ("key", "values", "expected_labels"),
    [
        ("arms.calm.0.ids", [["person1", "person2"], "person3"], ["value 1", "value 2"]),
        ("arms.*.0.ids", [{"label": "pair", "value": ["person1", "person2"]}, ["person3"]], ["pair", "value 2"]),
        ("arms", [{"calm": CALM["calm"] | {"ids": [f"person{n}"]}} for n in (1, 2)], ["value 1", "value 2"]),
    ],
)
def test_ids_among_a_sweeps_values_are_left_out_of_the_page_and_its_figures(key, values, expected_labels, monkeypatch):
    people = [f"person{number}" for number in range(20)]
    pd.DataFrame({"source": people, "target": [*people[1:], people[0]]}).to_csv("ties.csv", index=False)
    table = BRIEF | {"network": {"path": "ties.csv", "direction": "mutual"}, "arms": CALM}
    results = abm.sweep(table, {key: values}, jobs=1, out="results", figures=False)
    plotted = []
    monkeypatch.setattr(page, "select_figures", lambda study: plotted.append(study) or [])
    for source in map(render_report, (results, "results")):
        assert not re.search(r"person\d", source) and "leaves out the ids" in get_text(source, "rerun")
    for study in plotted:
        assert list(study.points[key]) == list(study.effects[key].unique()) == expected_labels
    assert "person" in results.points[key][1]


def test_without_ids_the_rerun_command_uses_the_results_directory():
    path = write_gml(dict.fromkeys(range(9), "a"), [(node, node + 1) for node in range(8)], directed=False)
    table = BRIEF | {"network": {"path": path}, "arms": {"calm": {"kind": "reassurance", "at": 3, "ids": [1, 2]}}}
    expected = abm.run(table, jobs=1, out="results", figures=False)
    source = render_report("results")
    arguments = shlex.split(get_code_block(source, "command").replace("RESULTS", "results"))[1:]
    assert invoke_command(*arguments, "--out", "again", "--jobs", "1", "--no-figures").exit_code == 0
    pd.testing.assert_frame_equal(abm.load_results("again").timeseries, expected.timeseries)
    assert "download=" not in source


@pytest.mark.parametrize(
    ("kind", "target"),
    [("run", "."), ("sweep", "."), ("sensitivity", ".[sensitivity]"), ("calibration", ".[calibrate]")],
)
def test_every_report_introduces_the_claim_and_the_arms_and_says_how_to_install(kind, target):
    source = render_report(get_study(kind))
    assert "H, which is true" in get_header_text(source) and f"{ODD}: reassurance for 50% of" in get_header_text(source)
    assert shlex.split(get_code_block(source, "install")) == ["pip", "install", target]


@pytest.mark.parametrize(
    ("vary", "expected"), [({}, "calm | 80 | 80 | 80"), ({"network.size": [60, 70]}, "70 | calm | 70 | 70 | 70")]
)
def test_the_findings_give_the_number_of_agents_reached(vary, expected):
    source = run_and_render({"arms": CALM} | ({"sweep": {"vary": vary}} if vary else {}))
    assert expected in get_text(source, "findings").partition("Agents reached")[2]


def test_keys_varied_together_are_all_shown_and_are_not_called_a_grid():
    vary = {"agents.forgetting": [0.1, 0.2], "arms.calm.0.at": [2, 7]}
    table = BRIEF | {"arms": CALM, "description": "Another question?"}
    source = render_report(abm.sweep(table, vary, together=[list(vary)], jobs=1))
    header = get_header_text(source)
    assert '"question">How do the results depend on agents.forgetting and arms.calm.0.at?' in source
    assert "grid" not in header and "advance together" in header
    assert "calm: reassurance for all agents, at varied steps." in header
    assert "0.2 | 7 | calm" in get_text(source, "findings")


def test_a_sweeps_introduction_omits_base_values_that_no_point_uses():
    vary = {"world.truth": [False], "arms": [{"other": CALM["calm"]}], "campaigns.0.start": [2, 4]}
    header = get_header_text(
        render_report(abm.sweep(BRIEF | {"arms": CALM, "campaigns": [{"doubt": 0.1}]}, vary, jobs=1))
    )
    assert "H, which is false" in header and "over varied steps" in header and "in a grid" in header
    assert "other:" in header and "calm" not in header


def test_a_users_network_is_not_pictured(monkeypatch):
    monkeypatch.setattr(page, "select_figures", lambda study: select_figures(study, ["network"]))
    path = write_gml(dict.fromkeys(range(9), "a"), [(node, node + 1) for node in range(8)], directed=False)
    assert ("<img" in run_and_render({"network": {"path": path}}), "<img" in run_and_render({})) == (False, True)


def test_the_command_replaces_no_file_unless_told_to():
    abm.run(load_small_scenario("baseline", steps=5), jobs=1, out="results", figures=False)
    Path("results/report.html").write_text("mine")
    rejected = invoke_command("report", "results")
    assert (rejected.exit_code, Path("results/report.html").read_text()) == (
        2,
        "mine",
    ) and "--overwrite" in rejected.stderr
    assert invoke_command("report", "results", "--overwrite").exit_code == 0
    assert "<h1>baseline</h1>" in Path("results/report.html").read_text(encoding="utf-8")
    for wrong, named in [(["absent"], "absent"), (["results", "--out", "report.pdf"], "must end in .html")]:
        result = invoke_command("report", *wrong)
        assert result.exit_code == 2 and named in result.stderr


def test_lists_and_estimates_in_words():
    assert [join_words("abc"[:count]) for count in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert join_words(range(102)).endswith("98, 99 and 2 more")
    assert (format_estimate(0.0, 0.0, 0.0), format_estimate(float("nan")), format_estimate(0.25)) == (
        "0",
        "\N{EN DASH}",
        "+0.25",
    )


def split_findings_by_claim(source):
    parts = re.split(r"Claim: (\w+) \(\w+\)", get_text(source, "findings"))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_each_claim_has_its_own_findings_judged_by_its_own_truth():
    arms = {"tell": {"kind": "evidence_message", "at": 11, "message_strength": 3, "claims": ["warming", "hoax"]}}
    results = abm.run(BRIEF | {"claims": {"warming": {}, "hoax": {"truth": False}, "other": {}}, "arms": arms}, jobs=1)
    source = render_report(results)
    findings = split_findings_by_claim(source)
    assert "It helped: it raised private support" in findings["warming"]
    assert "It helped: it lowered private support" in findings["hoax"]
    assert "It made no change at all to private support" in findings["other"]
    assert "warming (true), hoax (false) and other (true)" in get_header_text(source)
    assert render_report(results.select_claim("hoax")) == source


def test_users_belief_models_rankings_and_processes_are_named():
    @abm.extend.belief_model
    def report_model(agent, opinions, weights):
        return agent.credence

    @abm.extend.feed_ranking
    def report_ranking(reader, author, item):
        return item.depth

    @abm.extend.process
    def report_process(agents):
        pass

    table = {"rules": {"belief": "report_model"}, "feed": {"ranking": "report_ranking"}}
    text = get_text(run_and_render(table | {"processes": {"action": "report_process", "start": 4}}), "odd")
    assert "own function report_model gives the new credence" in text
    assert "report_ranking | given by the study" in text
    assert "report_process, on all agents, from step 4 to step 12" in text


def test_a_sweep_describes_and_cites_each_belief_model_and_ranking():
    vary = {"rules.belief": ["myside", "degroot"], "feed.ranking": ["random", "popular"]}
    source = render_report(abm.sweep(BRIEF, vary, jobs=1))
    assert "Where rules.belief is degroot:" in get_text(source, "odd")
    assert "popular | the number of" in get_text(source, "odd")
    assert "DeGroot, M. H." in get_text(source, "cite") and "Deffuant" not in get_text(source, "cite")


TWO_CLAIMS = BRIEF | {"replicates": 2, "claims": {"warming": {}, "hoax": {"truth": False}}, "arms": CALM}


@pytest.mark.parametrize("kind", ["sweep", "sensitivity"])
def test_a_study_of_several_settings_has_findings_for_each_claim(kind):
    if kind == "sweep":
        study = abm.sweep(TWO_CLAIMS, {"claims.hoax.evidence": [0.1, 0.5]}, jobs=1)
    else:
        study = abm.sensitivity(TWO_CLAIMS, {"claims.hoax.evidence": (0.1, 0.5)}, samples=4, jobs=1)
    findings = split_findings_by_claim(render_report(study))
    assert list(findings) == ["warming", "hoax"]
    assert all("among all agents" in text for text in findings.values())
    assert findings["warming"] not in findings["hoax"]


def test_a_calibration_lists_the_claim_and_the_reference_arm_of_each_target():
    targets = TARGETS.assign(claim=["hoax", "warming"], arm="calm", against=["control", ""])
    study = abm.calibrate(TWO_CLAIMS, targets, {"agents.forgetting": (0.05, 0.3)}, trials=40, jobs=1)
    assert "calm | control | hoax | all | polarization | 4 |" in get_text(render_report(study), "findings")


def test_each_claim_has_its_own_figures(monkeypatch):
    monkeypatch.setattr(page, "select_figures", lambda study: select_figures(study, ["effects"]))
    source = render_report(abm.run(TWO_CLAIMS, jobs=1))
    assert re.findall(r"Claim: \w+|Figure \d", get_text(source, "figures")) == [
        *("Claim: warming", "Figure 1", "Claim: hoax", "Figure 2")
    ]
    assert len(set(re.findall('<img src="([^"]+)"', source))) == 2


def test_a_mixing_matrix_and_each_groups_realised_homophily_are_described():
    groups = {"few": {"share": 0.25}, "many": {"share": 0.75}}
    results = abm.run(BRIEF | {"groups": groups, "network": {"size": 80, "mixing": {"few": {"few": 0.4}}}}, jobs=1)
    text = get_text(render_report(results), "odd")
    assert "from few, 0.4 to few." in text
    assert f"none | {results.provenance['network']['homophily_by_group']['few']:.4g} |" in text
