import re
import runpy

import pytest
from support.scenarios import ROOT, load_small_scenario

import abm
from abm.scenario import Intervention
from abm.scenario.loading import list_shipped_scenarios
from abm.studies.sweep.design import build_design

SCRIPT = ROOT / "docs" / "draw_studies.py"
PAGE = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8")
EXAMPLES = {"baseline", "conspiracy", "doubt", "empirical", "flood", "incentive"}
STUDIES = [name for name in list_shipped_scenarios() if name not in EXAMPLES]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STUDIES)
def test_a_study_runs_when_shrunk_with_no_warning(name):
    results = abm.run(load_small_scenario(name, **{"replicates": 2, "network.size": 400}), jobs=1)
    table = results.effects if results.scenario.arms else results.outcomes
    assert (table["ci_high"] > table["ci_low"]).any()


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_keeps_each_kinds_strength_and_is_small(name):
    scenario = abm.load_scenario(name)
    points = build_design(scenario).points if scenario.sweep else [scenario]
    for each in (each for point in points for arm in point.arms.values() for each in arm):
        default = Intervention(kind=each.kind, at=each.at, ranking=each.ranking)
        assert (each.levers, each.half_life) == (default.levers, default.half_life)
    assert sum(len(each.arm_names) * each.replicates * each.network.size * each.steps for each in points) < 1.5e9


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(SCRIPT))


def parse_numbers(table_text):
    return [float(each) for each in re.findall(r"-?\d+\.\d+", table_text.replace("\N{MINUS SIGN}", "-"))]


def read_rows(script, key):
    """The cells of each row in the page's table `key`."""
    lines = PAGE[script["find_table"](PAGE, key)].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]


def test_the_page_has_every_study_and_its_question(script):
    names = [name for name in list_shipped_scenarios() if name != "baseline"]
    assert sorted(script["FIGURES"]) == STUDIES
    assert sorted({key.split()[0] for key in script["FINDINGS"]}) == names
    assert sorted(re.findall(r"<!-- table: (.*) -->", PAGE)) == sorted(script["TABLES"])
    assert [name for name in names if f"`abm run {name}`: {abm.load_scenario(name).description}" not in PAGE] == []


def test_the_overview_repeats_each_studys_first_row(script):
    expected = [read_rows(script, name)[0][:4] for name in re.findall(r"^`abm run (\w+)`", PAGE, re.MULTILINE)]
    assert [row[2:] for row in read_rows(script, "overview")] == expected


@pytest.mark.parametrize("key", ["conspiracy", "conspiracy empirical", "together"])
def test_the_pages_shipped_value_is_that_of_a_run(script, key):
    expected = parse_numbers(script["format_shipped"](key.split()[0], script["FINDINGS"][key][0]))
    actual = parse_numbers(read_rows(script, key)[0][1])
    assert actual == pytest.approx(expected, abs=0.11), f"Run `python docs/{SCRIPT.name}`."


def test_the_headlines_share_of_positive_draws_is_that_of_a_smaller_analysis(script):
    scenario = abm.load_scenario(
        "conspiracy", {"arms": {"second_order": {"kind": "second_order_inoculation", "at": 35}}}
    )
    table = abm.analyze_robustness(scenario, draws=40, measures="public_support", groups="sceptics", jobs=1).robustness
    (row,) = table.query("arm == 'second_order'").itertuples()
    expected = [int(each) for each in re.findall(r"\d+", read_rows(script, "conspiracy")[0][3])]
    assert [100 * row.positive, 100 * row.negative] == pytest.approx(expected, abs=12)


def test_the_readmes_headline_matches_the_page(script):
    (_, shipped, quantiles, shares, conditions), _, nudge, *_ = read_rows(script, "conspiracy")
    median, low, high = parse_numbers(quantiles)
    positive, negative = shares.split(", ")
    share_otherwise, prior = re.fullmatch(
        r'positive in (\d+%) unless `rules.payoff` is "always" .* or `groups.sceptics.prior.mean` is below (\S+) .*',
        conditions,
    ).groups()
    classical = [parse_numbers(row[1])[0] for row in read_rows(script, "conspiracy models")]
    expected_phrases = [
        f"by {parse_numbers(shipped)[0]:.0f} points",
        f"a negligible {parse_numbers(nudge[1])[0]:.1f}",
        f"median is {median:.1f} points, with 90% of draws between {low:.0f} and {high:.0f}",
        f"helps in {positive} of draws, harms in {negative}",
        f"helps in {share_otherwise} of those",
        f"at least {float(prior):.2f}",
        f"become {parse_numbers(read_rows(script, 'conspiracy empirical')[0][1])[0]:.1f} at",
        f"{min(classical):.0f} to {max(classical):.1f} under",
    ]
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    assert [phrase for phrase in expected_phrases if phrase not in readme] == []


def run_small_study(name, overrides):
    return abm.run(load_small_scenario(name, **{"replicates": 6, "network.size": 500} | overrides), jobs=1)


def compute_effects(name, overrides, group="all"):
    """The effects in `group` of a small run without the sweep, indexed by claim (if any), measure and arm."""
    effects = run_small_study(name, {"sweep": None} | overrides).effects.query("group == @group")
    return effects.set_index([key for key in ("claim", "measure", "arm") if key in effects])["effect"].sort_index()


def test_second_order_inoculation_leads_under_degroot_only_against_a_false_consensus():
    degroot = {"rules.belief": "degroot"}
    shipped = compute_effects("models", degroot)["private_support"]
    fabrications_only = compute_effects("models", degroot | {"campaigns.0.false_consensus": 0})["private_support"]
    assert shipped["second_order"] > 0.1 > shipped["inoculation"] > shipped["nudge"] > 0
    assert fabrications_only["second_order"] < fabrications_only["inoculation"]


def test_utility_arms_need_sceptics_who_believe_the_claim():
    point = {"world.evidence": 0.025, "groups.sceptics.identity_utility": 2}
    opposed, leaning = (
        compute_effects("prediction", point | {"groups.sceptics.prior.mean": mean}, "sceptics")["public_support"]
        for mean in (0.4, 0.6)
    )
    assert max(opposed["second_order"], opposed["affirmation"]) < 0.005 < opposed["facts"]
    assert leaning["facts"] > leaning["second_order"] > leaning["inoculation"]


def test_facts_beat_the_consensus_message_and_lower_sceptics_trust():
    effects = compute_effects("gateway", {}, "sceptics")
    assert effects["climate", "mean_credence", "facts"] > 5 * effects["climate", "mean_credence", "consensus"] > 0
    assert effects["science", "mean_credence", "facts"] < 0 < effects["science", "mean_credence", "consensus"]


def test_claims_align_only_with_both_identity_and_homophily():
    vary = {"agents.identity_utility": [0, 2], "network.homophily": [0.5, 0.95]}
    outcomes = run_small_study("alignment", {"sweep.vary": vary}).outcomes
    *other_levels, level_with_both = outcomes.query("measure == 'issue_alignment'")["level"]
    assert max(other_levels) < 0.2 < 0.3 < level_with_both


def test_engagement_polarizes_and_a_diverse_feed_raises_falsification():
    effects = compute_effects("feeds", {"network.homophily": 0.5})
    assert effects["polarization", "engagement"] > 0.3
    assert effects["polarization", "diverse"] < -0.05
    assert min(effects["brier", "engagement"], effects["brier", "diverse"], effects["falsification", "diverse"]) > 0.1


def test_a_chronological_feed_improves_the_brier_score_and_raises_false_posts():
    effects = compute_effects("platform", {})
    assert effects["brier", "chronological"] < effects["brier", "psychological"] < 0
    assert effects["false_posts", "chronological"] > effects["false_posts", "friction"] > 0
    assert effects["false_posts", "psychological"] < 0
