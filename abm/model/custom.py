"""The components that a user's own function is wrapped in."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from abm.cognition.maths import ONE, ZERO, Constant, Flag, Real, equation, to_credence, to_uniform
from abm.model import TRAITS
from abm.model.beliefs import BELIEF_MODELS
from abm.model.beliefs.classical import declare_classical_model, shift_credence
from abm.model.beliefs.myside import BIAS_REDUCTION, MYSIDE, apply_update, compute_weighted_strength
from abm.model.component import FLAG, Component, Draw, State, Variable, collect_by_name
from abm.model.feeds.rankings import COUNT_RESHARES, READ_STEP, declare_ranking, set_score
from abm.model.forgetting import get_anchor
from abm.model.outgroups import is_outgroup
from abm.model.reading import get_strength, is_fabricated
from abm.model.reporting import PUBLISH_STANCE, STANCE
from abm.model.settings import Effect
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase, ReadNeighbour, VisitNeighbours
from abm.model.utilities import UTILITIES

MAX_UTILITY, ROUNDING = Constant(1e30), Constant(1e-6)
# A scenario that leaves one of these at 1 does not load it, so a belief model would read 0.
OPTIONAL_FACTORS = ("evidence_weight", "norm_learning_rate", "outgroup_trust", "outgroup_weight")
# What a belief model sees of its agent, by public name.
AGENT_FIELDS = {
    **{name: name for name in ("credence", "log_odds", "silent")},
    "report": "model_report",
    "anchor": "anchor_credence",
    "perceived_support": "norm",
    "draw": "model_uniform",
    "step": "model_step",
    **{name: name for name in TRAITS if name not in ("prior", *OPTIONAL_FACTORS)},
}

type BoundRule = Callable[[Group, tuple[Any, ...]], Any]
"""The compiled function. It takes its own parameters from the group."""


class UserFunction(NamedTuple):
    name: str
    rule: BoundRule
    state: tuple[str, ...]


def _declare_error(kind: str, function: UserFunction, problem: str) -> Variable:
    return Variable(f"{kind}/{function.name}", FLAG, error=f"The {kind} {function.name!r} gave {problem}.")


def declare_update_rule(function: UserFunction) -> Component:
    rule, error = function.rule, _declare_error("update_rule", function, "NaN. It must give log odds")
    flag = error.name

    def update_credence(agent: Agent, group: Group) -> None:
        log_odds = rule(group, (agent.log_odds, compute_weighted_strength(agent), agent.myside))
        agent[flag] |= (log_odds != log_odds) & (agent.accepted != 0) & (agent.counted_mask != 0)
        apply_update(agent, group, log_odds)

    return replace(MYSIDE, fields=(error,), stages=(ForEachAgent(Phase.UPDATE, update_credence, unless=INITIAL),))


def declare_social_utility(function: UserFunction) -> Component:
    problem = (
        "a negative number, infinity or NaN. Reports are chosen by the ratio of utilities, so it must give 0 or more"
    )
    rule, error = function.rule, _declare_error("social_utility", function, problem)
    flag = error.name

    def compute_social_utilities(agent: Agent, group: Group) -> None:
        identity, conformity = agent.identity_utility, agent.conformity_utility
        agent.social_for = for_h = rule(group, (identity, group.favours_h, conformity, agent.norm))
        agent.social_against = against = rule(group, (identity, group.favours_not_h, conformity, ONE - agent.norm))
        is_valid = (for_h >= ZERO) & (against >= ZERO) & (for_h + against < MAX_UTILITY)
        agent[flag] |= (not is_valid) & (agent.counted_mask != 0)

    stages = (ForEachAgent(Phase.UTILITY, compute_social_utilities),)
    return replace(UTILITIES, fields=(*UTILITIES.fields, error), stages=stages)


def declare_belief_model(function: UserFunction) -> Component:
    problem = "a value outside 0 to 1, or NaN. It must give a credence"
    rule, error = function.rule, _declare_error("belief_model", function, problem)
    flag = error.name

    def run_model(agent: Agent, group: Group, public_agent: Any, opinions: Any, weights: Any) -> None:
        agent.anchor_credence, agent.model_step = to_credence(get_anchor(agent, group)), group.step
        # The report of an agent who was silent is a coin toss by now.
        agent.model_report = (agent.report != 0) & (agent.silent == 0)
        agent.model_uniform = to_uniform(agent.model_draw)
        credence = rule(group, (public_agent, opinions, weights))
        agent[flag] |= not (-ROUNDING <= credence <= ONE + ROUNDING)
        agent.mean_difference = credence - agent.credence

    fields = (*AGENT_FIELDS.items(), *((name, name) for name in function.state))
    return declare_classical_model(
        "",
        VisitNeighbours(Phase.UPDATE, "opinion", run_model, "from_media", fields, unless=INITIAL),
        apply_model_result,
        traits=tuple(collect_by_name(BELIEF_MODELS.values(), "traits").values()),
        levers=(replace(BIAS_REDUCTION, effects=(Effect("myside"), Effect("assimilation_bias"))),),
        fields=(
            error,
            *map(State, function.state),
            *(Variable("anchor_credence"), Variable("model_uniform"), Variable("model_step", FLAG)),
            Variable("model_report", FLAG),
            Draw("model_draw", "belief_model", "high"),
        ),
        columns=function.state,
    )


def apply_model_result(agent: Agent, group: Group) -> None:
    shift_credence(agent, group, agent.mean_difference)
    agent.mean_difference = ZERO


class Reader(NamedTuple):
    credence: Real
    report: Flag
    silent: Flag
    perceived_support: Real


class Author(NamedTuple):
    credence: Real
    report: Flag
    same_group: Flag


class Item(NamedTuple):
    strength: Real
    fabricated: Flag
    age: Any
    post_age: Any
    depth: int
    ingroup_reshares: int
    outgroup_reshares: int


def publish_author_credence(agent: Agent, _group: Group) -> None:
    agent.author_credence = to_credence(agent.log_odds)


@equation
def describe_candidate(agent: Agent, group: Group) -> tuple[Reader, Author, Item]:
    is_silent, post = agent.silent != 0, agent.candidate_post
    return (
        Reader(to_credence(agent.log_odds), (agent.report != 0) & (not is_silent), is_silent, agent.norm),
        Author(agent.candidate_credence, agent.candidate_stance > ZERO, not is_outgroup(agent.neighbour, group)),
        Item(
            get_strength(post, group),
            is_fabricated(post),
            np.int32(group.step - agent.candidate_created),
            np.int32(group.step - agent.candidate_step),
            agent.candidate_depth,
            agent.ingroup_reshares,
            agent.outgroup_reshares,
        ),
    )


def declare_feed_ranking(function: UserFunction) -> Component:
    rule, error = function.rule, _declare_error("feed_ranking", function, "NaN. It must give a score")
    flag, index = error.name, f"{function.name}_ranking"

    def score_candidate(agent: Agent, group: Group) -> None:
        score = rule(group, describe_candidate(agent, group))
        is_used = (agent.candidate_post != ZERO) & (agent.ranking == group[index]) & (agent.counted_mask != 0)
        agent[flag] |= is_used & (score != score)
        set_score(agent, group[index], score)

    reads = {
        "author_credence": "candidate_credence",
        "stance": "candidate_stance",
        "post_depth": "candidate_depth",
        "post_created": "candidate_created",
    }
    return declare_ranking(
        function.name,
        "",
        score_candidate,
        *(ReadNeighbour(Phase.CANDIDATE, source, into, unless=INITIAL) for source, into in reads.items()),
        *READ_STEP,
        *COUNT_RESHARES,
        PUBLISH_STANCE,
        ForEachAgent(Phase.PUBLISH, publish_author_credence),
        fields=(
            *(error, STANCE, State("author_credence", visible=True)),
            *(
                Variable("candidate_credence"),
                Variable("candidate_stance"),
                Variable("candidate_depth", FLAG),
                Variable("candidate_created", FLAG),
            ),
        ),
    )
