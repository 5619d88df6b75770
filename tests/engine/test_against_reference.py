from itertools import cycle, product
from operator import attrgetter

import numpy as np
import pytest
from support.reference import Reference, compute_expected_measures, list_neighbours
from support.scenarios import build_test_context, write_gml

import abm
from abm.engine import Simulation
from abm.measures import compute_measures, get_standard_measures
from abm.model import LEVERS as ALL_LEVERS
from abm.model import TRAITS
from abm.model.beliefs import BELIEF_MODELS
from abm.model.feeds.rankings import RANKINGS
from abm.model.stages import PARTNERS
from abm.scenario.schema.influences import KINDS

# Most scenarios here set every trait or lever, whether or not their belief model uses it.
pytestmark = pytest.mark.filterwarnings("ignore::abm.ScenarioWarning")

PLATFORM_LEVERS = ["ranking_weight", "label_effect", "reshare_reduction", "mute_share"]
LEVERS = [lever for lever in ALL_LEVERS if lever not in ("new_ties", *PLATFORM_LEVERS)]
BASE = {
    "steps": 14,
    "replicates": 1,
    "network": {"size": 60, "mean_degree": 4},
    "agents": {"false_share": 0.3, "media_share": 0.5, "science_trust": 0.9, "identity_utility": 1},
    "groups": {"a": {"share": 0.4, "favours": True}, "b": {"share": 0.4, "favours": False}, "c": {"share": 0.2}},
    "campaigns": [
        {"start": 3, "end": 11, "groups": ["b", "c"], "false_share": 0.3, "false_consensus": 0.4, "doubt": 0.6},
        {"start": 6, "false_consensus": 0.2, "doubt": 0.3, "identity_threat": 1.5},
    ],
}
STACKED = [
    {"kind": "custom", "at": [8, 2], "half_life": 4, "coverage": 0.6, **dict.fromkeys(LEVERS, 0.5)},
    {"kind": "custom", "at": [5], "groups": ["a", "b"], "cue": 0.3, "poll": "reports", **dict.fromkeys(LEVERS, 0.3)},
]
PLATFORM = [
    {"kind": "feed_change", "at": [3], "ranking": "popular", "coverage": 0.7, "half_life": 10},
    {"kind": "feed_change", "at": [6], "ranking": "diverse", "ranking_weight": 0.4},
    {"kind": "fact_check", "at": [2], "label_delay": 0, "false_label_share": 0.2, "coverage": 0.5},
    {"kind": "fact_check", "at": [4], "label_delay": 2, "label_share": 0.8, "half_life": 5},
    {"kind": "friction", "at": [3], "reshare_limit": 3, "half_life": 2},
    {"kind": "friction", "at": [5], "reshare_limit": 1, "groups": ["b"], "coverage": 0.5},
    {"kind": "deplatforming", "at": [4], "coverage": 0.3, "target": "spreaders", "mute_share": 0.7},
    {"kind": "deplatforming", "at": [7], "mute_share": 0.1},
]
FEED = {"feed": {"candidates": 3, "max_age": 4, "recommended_share": 0.2}, "agents.media_share": 0.25}
CLAIMS = {
    "claims": {
        "climate": {"gateway": "science", "links": {"vaccines": -0.6}, "evidence": 0.4},
        "science": {"links": {"climate": 0.5, "vaccines": 0.9}},
        "vaccines": {"truth": False, "gateway": "science", "false_strength": 0.8},
    },
    "groups.a.claims": {"science": {"favours": False, "prior": 0.7}, "vaccines": {"forgetting": 0.3}},
    "groups.c.claims": {"climate": {"favours": True, "peer_trust": {"dist": "uniform", "low": 0, "high": 1}}},
    "groups.b.reasoner": "both",
    "campaigns.0.claims": ["climate", "science"],
}
OPTIONAL_TRAITS = {
    "agents.outgroup_weight": {"dist": "uniform", "low": 0, "high": 2},
    "groups.b.outgroup_weight": 0,
    "agents.outgroup_trust": 0.3,
    "groups.a.evidence_weight": 1.4,
    "agents.norm_learning_rate": {"dist": "uniform", "low": 0.2, "high": 1},
}
CONDUCT = {
    "agents.rewire_rate": 0.3,
    "agents.silence_utility": {"dist": "uniform", "low": 0.3, "high": 1.8},
    "agents.rationalization": 0.2,
    "groups.a.committed": 0.2,
    "groups.b.committed": 0.2,
    "groups.b.committed_posts": "fabricated",
}
POST_ATTRIBUTES = {
    "post_origin": "item.origin",
    "post_created": "item.created",
    "post_depth": "depth",
    "post_step": "step",
}


def assert_agrees(overrides):
    """Compares every agent and every measure at every step, and returns the simulation."""
    scenario = abm.load_scenario(BASE, {"arms.treated": STACKED} | overrides)
    context = build_test_context(scenario)
    simulation, reference = Simulation(context, "treated"), Reference(context, "treated")
    for step in range(scenario.steps + 1):
        if step:
            simulation.take_steps(1)
            reference.take_step()
        assert list_neighbours(simulation.network) == reference.neighbours
        for claim in reference.claims.values():
            assert_agents_agree(simulation, claim)
        cells = product(reference.claims.values(), ["all", *scenario.groups])
        measures = [compute_expected_measures(claim, group) for claim, group in cells]
        expected = [[each[name] for name in get_standard_measures(scenario)] for each in measures]
        np.testing.assert_allclose(
            compute_measures(simulation.tally[np.newaxis], scenario)[:, 0].T, expected, atol=1e-5
        )
    return simulation


def assert_agents_agree(simulation, claim):
    def assert_values(name, expected, atol=0, rows=slice(None)):
        actual = simulation.get_values(name, rows, claim.index)
        message = f"{name} at step {simulation.step}, claim {claim.scenario.claim}"
        np.testing.assert_allclose(actual, np.array(expected, dtype=float)[rows], atol=atol, err_msg=message)

    agents, posts = claim.agents, [agent.post for agent in claim.agents]
    assert_values("report", [agent.report is True for agent in agents])
    assert_values("silent", [agent.report is None for agent in agents])
    assert_values("false_post", [agent.has_false_post for agent in agents])
    assert_values("post", [post.item.strength if post else 0 for post in posts], 1e-5)
    assert_values("perceived_support", [agent.q for agent in agents], 1e-6)
    assert_values("credence", [agent.credence for agent in agents], 1e-5)
    if claim.scenario.rules.belief == "myside":  # the others round to float32 in credences
        assert_values("log_odds", [agent.log_odds for agent in agents], 1e-4)
    if "post_origin" in simulation.context.composition.states:
        assert (simulation.get_values("reshare", claim=claim.index) != 0).tolist() == [each.reshared for each in agents]
        rows = np.flatnonzero([post is not None for post in posts])
        for name, path in POST_ATTRIBUTES.items():
            assert_values(name, [attrgetter(path)(post) if post else 0 for post in posts], rows=rows)


def assert_differs_from_control(treated):
    control = Simulation(treated.context, "control")
    control.take_steps(treated.step)
    assert not np.array_equal(treated.get_values("log_odds"), control.get_values("log_odds"))


def write_network(direction, weighted):
    """Overrides for a network file with isolates."""
    rng = np.random.default_rng(1)
    edges = [(*rng.integers(45, size=2), rng.lognormal())[: 2 + weighted] for _ in range(150)]
    path = write_gml({node: "abc"[node % 3] for node in range(50)}, edges)
    network = {"path": path, "direction": direction, "group_by": "side"}
    return {"network": network, "groups": {"a": {"favours": True}, "b": {"favours": False}, "c": {}}}


@pytest.mark.parametrize("lever", LEVERS)
def test_each_lever_agrees_and_does_something(lever):
    arm = [{"kind": "custom", "at": [2, 9], "half_life": 8, lever: 0.9}]
    assert_differs_from_control(assert_agrees({"arms.treated": arm}))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("custom", "contact", "feed_change")])
def test_each_kind(kind):
    assert_agrees({"arms.treated": [{"kind": kind, "at": [2]}]})


@pytest.mark.parametrize(
    ("reasoner", "rule", "payoff", "truth"),
    list(product(["decision", "motivated", "both"], ["symmetric", "published"], ["if_true", "always"], [True, False])),
)
def test_each_reasoner_and_rule_under_stacked_interventions(reasoner, rule, payoff, truth):
    reasoners = {"groups.a.reasoner": reasoner, "groups.b.reasoner": reasoner}
    assert_agrees({"rules.myside": rule, "rules.payoff": payoff, "world.truth": truth, **reasoners})


def test_noise_and_rationalization_in_one_group_only():
    assert_agrees({"groups.b.choice_noise": 0.7, "groups.c.rationalization": 0.6})


def test_every_trait_drawn_and_groups_of_several_blocks():
    drawn = {f"agents.{trait}": {"dist": "uniform", "low": 0.1, "high": 0.9} for trait in TRAITS}
    assert_agrees({**drawn, "groups.a.peer_trust": 0.2, "network.size": 700, "steps": 8})


def test_credences_at_the_cap():
    strong = {"world.evidence": 3, "agents.myside": 0.9, "groups.a.prior": 1, "groups.b.prior": 0}
    simulation = assert_agrees({**strong, "rules.max_credence": 0.95, "groups.a.reasoner": "both"})
    assert simulation.get_values("credence").max() == pytest.approx(0.95)


def test_exact_ties():
    ties = {"agents.prior": 0.5, "agents.identity_utility": 0, "agents.media_share": 0.1, "network.mean_degree": 2}
    simulation = assert_agrees({**ties, "campaigns": [], "arms.treated": [{"kind": "norm_correction", "at": [12]}]})
    assert (simulation.get_values("log_odds") == 0).any()


@pytest.mark.parametrize("conduct", [{}, {"agents.rewire_rate": 0.4, "agents.silence_utility": 1.3}])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("direction", ["listens_to", "influences", "mutual"])
def test_a_file_with_direction_weights_and_isolates(direction, weighted, conduct):
    assert_agrees(write_network(direction, weighted) | conduct)


def test_a_poll_of_reports_in_a_silent_group_changes_nothing():
    poll = {"kind": "norm_correction", "at": [2], "poll": "reports", "groups": ["c"]}
    treated = assert_agrees({"arms.treated": [poll], "groups.c.silence_utility": 100})
    control = Simulation(treated.context, "control")
    control.take_steps(BASE["steps"])
    np.testing.assert_array_equal(treated.get_values("perceived_support"), control.get_values("perceived_support"))


def test_a_campaign_from_step_0():
    assert_agrees({"campaigns.0.start": 0})


def test_rationalizing_stops_at_the_cap():
    assert_agrees({"agents.rationalization": 1, "rules.max_credence": 0.6})


def test_two_interventions_in_an_arm_reach_different_people():
    nudge = {"kind": "accuracy_nudge", "at": [2], "coverage": 0.5}
    reached = assert_agrees({"arms.treated": [nudge, nudge | {"kind": "inoculation"}]}).schedule.reached
    assert (reached[0] != reached[1]).any()


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize(
    ("reasoner", "payoff"), [("decision", "if_true"), ("motivated", "if_true"), ("both", "always")]
)
def test_silence(reasoner, payoff, noise):
    quiet = {"agents.silence_utility": {"dist": "uniform", "low": 0.5, "high": 5}, "groups.c.silence_utility": 0}
    rules = {"groups.a.reasoner": reasoner, "rules.payoff": payoff, "agents.choice_noise": noise}
    assert 0.05 < assert_agrees({**quiet, **rules, "agents.rationalization": 0.3}).get_values("silent").mean() < 0.7


@pytest.mark.parametrize("posts", ["genuine", "fabricated"])
@pytest.mark.parametrize("share", [0.25, 1])
def test_committed_agents_on_both_sides(share, posts):
    sides = {"groups.a.committed": share, "groups.a.committed_posts": posts, "groups.b.committed": 0.25}
    simulation = assert_agrees({**sides, "agents.silence_utility": 1.2})
    assert simulation.context.committed.sum() == 24 * share + 6


@pytest.mark.parametrize("partner", PARTNERS)
def test_rewiring(partner):
    simulation = assert_agrees({"agents.rewire_rate": 0.5, "rules.rewire_to": partner, "agents.choice_noise": 1})
    assert (simulation.network.listens != simulation.context.network.listens).nnz > 100


@pytest.mark.parametrize("truth", [True, False])
def test_the_bounded_push(truth):
    assert_agrees({"rules.myside": "bounded", "agents.myside": 0.6, "world.truth": truth})


@pytest.mark.parametrize("belief", list(BELIEF_MODELS)[1:])
def test_each_classical_belief_model(belief):
    assert_agrees({"rules.belief": belief, "groups.a.reasoner": "motivated"})


@pytest.mark.parametrize("key", OPTIONAL_TRAITS)
def test_each_optional_trait(key):
    assert_agrees({key: OPTIONAL_TRAITS[key]})


@pytest.mark.parametrize(
    "claims",
    [
        {"x": {}},
        {"x": {}, "y": {"truth": False}},
        {"x": {"links": {"y": 1.5}}, "y": {"links": {"x": -1}}},
        {"x": {"gateway": "y", "evidence": 1}, "y": {}},
        {"x": {"gateway": "y"}, "y": {"gateway": "x"}},
    ],
    ids=["one", "unlinked", "links", "gateway", "mutual_gateways"],
)
def test_claims(claims):
    message = {"kind": "evidence_message", "at": [3, 5], "claims": list(claims)[-1], "coverage": 0.5}
    assert_agrees({"claims": claims, "arms.treated": [*STACKED, message], "rules.max_credence": 0.9})


def test_eight_claims():
    claims = {f"claim_{index}": {"links": {f"claim_{(index + 1) % 8}": 1}} for index in range(8)}
    assert_agrees({"claims": claims, "steps": 3, "arms.treated": [], "campaigns": []})


def test_committed_agents_update_on_a_claim_on_which_their_group_has_no_side():
    sides = {"groups.c.claims": {"x": {"favours": False}}, "groups.c.committed": 0.5}
    assert_agrees({"claims": {"x": {}, "y": {"gateway": "x"}}, "feed": {}, **sides})


@pytest.mark.parametrize("recommended_share", [0, 0.4])
@pytest.mark.parametrize("ranking", RANKINGS)
def test_each_ranking(ranking, recommended_share):
    feed = {"feed.ranking": ranking, "feed.recommended_share": recommended_share}
    assert_agrees(FEED | feed | (CONDUCT if recommended_share else {"arms.treated": []}))


@pytest.mark.parametrize(
    ("index", "has_feed"), [(index, has_feed) for index in range(len(PLATFORM)) for has_feed in {True, index < 2}]
)
def test_each_platform_intervention_agrees_and_does_something(index, has_feed):
    settings = FEED if has_feed else {"agents.media_share": 0.25}
    assert_differs_from_control(assert_agrees(settings | {"arms.treated": [PLATFORM[index]]}))


def test_reshare_counts_in_groups_of_several_blocks():
    assert_agrees(
        FEED | {"feed.ranking": "bridging", "feed.max_age": 2, "network.size": 700, "steps": 6, "arms.treated": []}
    )


@abm.extend.belief_model(state=["memory"])
def use_every_field(agent, opinions, weights):
    agent.memory = 0.5 * agent.memory + 0.5 * np.average(opinions, weights=weights)
    flags = (agent.report + 2 * agent.silent + np.tanh(agent.log_odds) ** 2 + np.tanh(weights.sum())) / 5
    traits = agent.peer_trust * agent.myside + agent.assimilation_bias * agent.confidence_bound
    return (
        agent.credence
        + agent.memory
        + agent.anchor
        + agent.perceived_support
        + agent.draw / agent.step
        + flags
        + traits
    ) / 7


@abm.extend.feed_ranking
def score_every_field(reader, author, item):
    counts = 0.31 * item.ingroup_reshares - 0.43 * item.outgroup_reshares + 0.29 * item.depth
    people = abs(reader.credence - author.credence) + 0.53 * author.same_group + 0.37 * (reader.report == author.report)
    content = item.strength * (reader.perceived_support - 2 * reader.silent) - 0.41 * item.fabricated
    return counts + people + content + 0.23 * item.age - 0.19 * item.post_age


@pytest.mark.parametrize(
    ("belief", "direction"),
    [*zip(BELIEF_MODELS, cycle(["listens_to", "mutual"])), ("myside", "mutual"), ("use_every_field", "influences")],
)
def test_every_mechanism_together_on_a_weighted_network(belief, direction):
    rules = {"rules.belief": belief, "rules.myside": "bounded", "rules.rewire_claim": "science", "steps": 11}
    spreaders = {"kind": "inoculation", "at": [3], "target": "spreaders", "target_claim": "vaccines", "coverage": 0.3}
    arm = {"arms.treated": [*STACKED, *PLATFORM, spreaders], "arms.treated.1.claims": ["science"]}
    if belief == "use_every_field":
        rules["feed.ranking"] = "score_every_field"
    assert_agrees(write_network(direction, True) | FEED | CLAIMS | OPTIONAL_TRAITS | CONDUCT | rules | arm)
