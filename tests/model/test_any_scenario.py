"""Any scenario that loads runs to measures within their ranges. Values come from the schema's own ranges."""

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import abm
from abm.measures import get_standard_measures
from abm.model import TACTICS, TRAITS
from abm.model.beliefs import BELIEF_MODELS
from abm.model.feeds.rankings import RANKINGS
from abm.model.settings import Range
from abm.model.stages import PARTNERS
from abm.scenario.schema.influences import KINDS, Campaign, Intervention, Levers
from abm.scenario.schema.recording import BUILT_IN_MEASURES
from abm.scenario.schema.rules import Feed, Rules, World
from abm.scenario.schema.traits import Group, Traits

STEPS = 6
RANGES = dict.fromkeys(BUILT_IN_MEASURES, (0, np.inf))
RANGES |= {name: (-1, 1) for name in BUILT_IN_MEASURES if name.endswith(("correlation", "ei_index", "modularity"))}
RANGES |= dict.fromkeys(["extremity", "size_parity", "group_distance"], (0, 1))


def draw_number(model, name):
    (span,) = (each for each in model.model_fields[name].metadata if isinstance(each, Range))
    numbers = st.floats(span.low, span.high, exclude_min=span.above, exclude_max=span.below)
    return numbers | st.sampled_from([end for end in (span.low, span.high) if end in span] or [0.75])


def draw_table(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def draw_numbers(model, *names):
    return {name: draw_number(model, name) for name in names}


def draw_trait(name):
    ends = st.lists(draw_number(Traits, name), min_size=2, max_size=2, unique=True).map(sorted)
    uniform = ends.map(lambda pair: {"dist": "uniform", "low": pair[0], "high": pair[1]})
    normal = uniform.map(lambda each: each | {"dist": "normal", "mean": each["high"], "sd": 1})
    beta = st.just({"dist": "beta", "mean": 0.5, "concentration": 0.001})
    return draw_number(Traits, name) | uniform | normal | beta


def draw_group(share):
    reasoner = st.sampled_from(["decision", "motivated", "both"])
    posts = st.sampled_from(["genuine", "fabricated"])
    required = {"share": st.just(share), "favours": st.booleans()}
    return draw_table(required, reasoner=reasoner, committed_posts=posts, **draw_numbers(Group, "committed"))


SIZE, STEP = st.integers(4, 40), st.integers(1, STEPS)
PLACED = st.sampled_from(["blocks", "small_world", "scale_free", "lattice"])
NETWORK = draw_table({"kind": st.sampled_from(["complete", "star"]), "size": SIZE}) | draw_table(
    {
        "kind": PLACED,
        "size": SIZE,
        "mean_degree": st.floats(0, 3),
        "placement": st.sampled_from(["mixed", "clustered"]),
    },
    shuffle=st.booleans(),
)
RANKING = st.sampled_from(list(RANKINGS))
WORLD = {"truth": st.booleans(), **draw_numbers(World, "evidence", "false_strength")}
CLAIMS = draw_table(
    {
        name: draw_table(**WORLD, gateway=st.just(other), links=draw_table({other: st.floats(-1.5, 1.5)}))
        for name, other in ("xy", "yx")
    }
)
FEED = draw_table(
    ranking=RANKING, candidates=st.integers(1, 4), max_age=STEP, **draw_numbers(Feed, "recommended_share")
)
INTERVENTION = draw_table(
    {"kind": st.sampled_from(list(KINDS)), "at": st.lists(STEP, min_size=1, max_size=2), "ranking": RANKING},
    target=st.sampled_from(["hubs", "bridges", "extreme", "undecided", "spreaders"]),
    label_delay=st.integers(0, 2),
    reshare_limit=st.integers(0, 2),
    **draw_numbers(
        Intervention, *Levers.model_fields, "half_life", "coverage", "cue", "label_share", "false_label_share"
    ),
)
SCENARIO = draw_table(
    {
        "network": NETWORK,
        "agents": draw_table(**{name: draw_trait(name) for name in TRAITS}),
        "groups": draw_table({"a": draw_group(1)}) | draw_table({"a": draw_group(0.25), "b": draw_group(0.75)}),
        "feed": FEED | st.none(),
        "rules": draw_table(
            {"belief": st.sampled_from(list(BELIEF_MODELS))},
            myside=st.sampled_from(["published", "bounded"]),
            payoff=st.just("always"),
            rewire_to=st.sampled_from(PARTNERS),
            **draw_numbers(Rules, "max_credence"),
        ),
        "campaigns": st.lists(draw_table(start=STEP, **draw_numbers(Campaign, *TACTICS)), max_size=2),
        "arms": draw_table(treated=st.lists(INTERVENTION, min_size=1, max_size=2)),
        "record": draw_table(
            {"measures": st.just(BUILT_IN_MEASURES), "measure_steps": st.just(STEPS)}, null=st.booleans()
        ),
    }
)
# Stacked rises of the greatest utilities would overflow float32.
STACKED = {
    "network": {"size": 1, "mean_degree": 0},
    "groups": {"a": {"favours": True, "reasoner": "both", "identity_utility": 1e6, "accuracy_utility": 1e6}},
    "campaigns": [{"identity_threat": 1000, "false_consensus": 0.5}] * 15,
    "arms": {"treated": [{"kind": "custom", "at": 2, "accuracy_gain": 1000}] * 15},
    "record": {"measures": BUILT_IN_MEASURES, "measure_steps": STEPS},
}


@pytest.mark.filterwarnings("ignore::abm.errors.ScenarioWarning")
@settings(max_examples=60)
@given(SCENARIO, draw_table({"world": draw_table(**WORLD)}) | draw_table({"claims": CLAIMS}))
@example(STACKED, {"world": {"evidence": 1e-300}})
def test_any_valid_scenario_runs_to_finite_measures_within_their_ranges(drawn, claims):
    if not drawn.get("feed"):
        arms = {name: [each | {"ranking_weight": 0} for each in arm] for name, arm in drawn["arms"].items()}
        drawn = drawn | {"arms": arms}
    try:
        scenario = abm.load_scenario(drawn | claims | {"steps": STEPS, "replicates": 2})
    except abm.InputError:
        assume(False)
    results = abm.run(scenario)
    series = results.timeseries
    standard = list(get_standard_measures(scenario))
    for name, (low, high) in (RANGES | dict.fromkeys(standard, (0, 1))).items():
        assert series[name].dropna().between(low - 1e-6, high + 1e-6).all(), name
        assert not np.isinf(series[name]).any(), name
    # Measures are of the agents who are not committed, and public support is of those who speak.
    if not any(each.committed for each in scenario.groups.values()):
        whole = series[series["group"] == "all"]
        assert whole[standard].notna().all().all()
    assert results.agents["credence"].between(0, 1).all()
