"""The step on scenarios unlike `baseline`, on one thread."""

from functools import partial

import numpy as np
import pandas as pd
from timing import measure_minimum, prepare_run, print_header, print_row, time_step_loop

import abm
from abm.model import TRAITS
from abm.model.beliefs import BELIEF_MODELS
from abm.model.feeds.rankings import RANKINGS
from abm.scenario.schema.influences import KINDS, PLATFORM_KINDS

SIZES = 2_000, 200_000
DISTRIBUTION = {"dist": "uniform", "low": 0.05, "high": 0.6}
UNCHANGED_TRAITS = (
    "prior",
    "silence_utility",
    "rewire_rate",
    "outgroup_weight",
    "outgroup_trust",
    "norm_learning_rate",
    "assimilation_bias",
    "confidence_bound",
)
STACK = [
    {"kind": kind, "at": [1], "coverage": 0.7} for kind in KINDS if kind not in ("custom", "contact", *PLATFORM_KINDS)
]
LINKED_CLAIMS = {"a": {}} | {name: {"gateway": "a", "links": {"a": 0.5}} for name in "bcdefgh"}
CAMPAIGN = {"false_share": 0.15, "false_consensus": 0.3, "doubt": 0.3, "identity_threat": 0.5}


@abm.extend.update_rule
def discounting(log_odds, strength, myside):
    if strength * log_odds < 0:
        strength *= np.exp(-3 * myside * abs(log_odds))
    return log_odds + strength


@abm.extend.belief_model
def follow_mean(agent, opinions, weights):
    return agent.credence + agent.peer_trust * (opinions.mean() - agent.credence)


def build_weighted_hubs(agents):
    """Ten weighted arcs an agent, most of them to a few hubs."""
    rng = np.random.default_rng(0)
    ends = {"source": np.arange(10 * agents) // 10, "target": (agents * rng.random(10 * agents) ** 4).astype(int)}
    arcs = pd.DataFrame({**ends, "weight": rng.lognormal(size=10 * agents)})
    return {"network": {"path": arcs, "direction": "listens_to"}, "groups": {"everyone": {}}}


def build_shapes(agents):
    return {
        "`baseline`": {},
        "scale-free": {"network.kind": "scale_free"},
        "a star": {"network": {"kind": "star", "size": agents}},
        "weighted arcs to hubs": build_weighted_hubs(agents),
        "mean degree 100": {"network.mean_degree": 100},
        "40 groups": {"groups": {f"g{group}": {"share": 1 / 40, "favours": group % 2 == 0} for group in range(40)}},
        "choice noise": {"agents.choice_noise": 1},
        "every trait a distribution": {
            f"agents.{trait}": DISTRIBUTION for trait in TRAITS if trait not in UNCHANGED_TRAITS
        },
        "silence": {"agents.silence_utility": 1.5},
        "rewiring, at a rate of 0.05": {"agents.rewire_rate": 0.05},
        "a user's update rule": {"rules.update": "discounting"},
        **{f"`{name}`": {"rules.belief": name} for name in BELIEF_MODELS if name != "myside"},
        "a user's belief model": {"rules.belief": "follow_mean"},
        "`outgroup_weight`": {"agents.outgroup_weight": 0.5},
        "4 claims, for each": {"claims": {name: {} for name in "abcd"}},
        "8 linked claims with a gateway, for each": {"claims": LINKED_CLAIMS},
        **{f"a feed, `{name}`": {"feed.ranking": name} for name in RANKINGS},
        "four tactics": {"campaigns": [CAMPAIGN]},
        "stack": {"campaigns": [CAMPAIGN], "arms.stack": STACK},
    }


def measure_rates(agents):
    count, shapes = max(30, 3_000_000 // agents), build_shapes(agents)
    runs = {name: prepare_run(agents, count, **overrides) for name, overrides in shapes.items()}
    times = measure_minimum({name: partial(time_step_loop, run) for name, run in runs.items()}, 3)
    steps = {name: each / len(shapes[name].get("claims", "H")) for name, each in times.items()}
    # Control always runs, so the arm's time is what it adds.
    steps[f"those, and {len(STACK)} interventions stacked"] = steps.pop("stack") - steps["four tactics"]
    return {name: agents * count / each / 1e6 for name, each in steps.items()}


def main():
    print_header("shape", *(title for agents in SIZES for title in (f"{agents:,} agents", "of `baseline`")))
    columns = [measure_rates(agents) for agents in SIZES]
    for name in columns[0]:
        print_row(name, *(cell for each in columns for cell in (each[name], each[name] / each["`baseline`"])))
