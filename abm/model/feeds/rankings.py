"""The feed's rankings. Each sets `agent.score` for `agent.candidate_post`, the post of `agent.neighbour`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from abm.cognition.maths import ZERO, Real, equation, where
from abm.model.component import FLAG, Component, Parameter, State, Variable
from abm.model.reading import get_strength
from abm.model.settings import ScenarioSettings
from abm.model.stages import (
    INITIAL,
    AddToCounters,
    Agent,
    ForEachAgent,
    Group,
    Phase,
    ReadNeighbour,
    Stage,
)

f32 = np.float32
COUNTS = ("ingroup_reshares", "outgroup_reshares")
POST_COUNTS = ("post_ingroup_reshares", "post_outgroup_reshares")
CANDIDATE_FIELDS = tuple(Variable(name, FLAG) for name in ("candidate_step", *COUNTS))
READ_STEP = (ReadNeighbour(Phase.CANDIDATE, "post_step", "candidate_step", unless=INITIAL),)
ADD_RESHARES = AddToCounters(
    Phase.FINISH, "reshare", "post_created", "post_origin", POST_COUNTS, "max_age", unless=INITIAL
)
COUNT_RESHARES = (
    *(
        ReadNeighbour(Phase.CANDIDATE, source, into, unless=INITIAL)
        for source, into in zip(POST_COUNTS, COUNTS, strict=True)
    ),
    ADD_RESHARES,
)


def list_rankings(scenario: ScenarioSettings) -> list[str]:
    """The names of those that the feed or any intervention uses."""
    interventions = (each for arm in scenario.arms.values() for each in arm if each.levers["ranking_weight"])
    return (
        list(dict.fromkeys([scenario.feed.ranking, *(each.ranking for each in interventions)])) if scenario.feed else []
    )


def find_ranking_index(scenario: ScenarioSettings, name: str) -> int:
    return list_rankings(scenario).index(name)


def declare_ranking(
    name: str, description: str, score: Callable[[Agent, Group], None], *stages: Stage, **declarations: Any
) -> Component:
    """`score` must act only where `agent.ranking` equals `group.NAME_ranking`. `stages` fetch what it needs."""
    index = Parameter(f"{name}_ranking", "int32", lambda scenario, _: find_ranking_index(scenario, name))
    counts = [State(each, FLAG, visible=True) for each in POST_COUNTS if ADD_RESHARES in stages]
    return Component(
        fields=(*CANDIDATE_FIELDS, *counts, *declarations.pop("fields", ())),
        parameters=(index, *declarations.pop("parameters", ())),
        stages=(*stages, ForEachAgent(Phase.SCORE, score, unless=INITIAL)),
        is_used=lambda scenario: name in list_rankings(scenario),
        description=description,
        **declarations,
    )


@equation
def set_score(agent: Agent, ranking: int, score: Real) -> None:
    agent.score = where(agent.ranking == ranking, f32(score), agent.score)


@equation
def compute_agreement(agent: Agent, group: Group) -> Real:
    strength = get_strength(agent.candidate_post, group)
    return where(agent.silent != 0, ZERO, where(agent.report != 0, strength, -strength))


def score_recency(agent: Agent, group: Group) -> None:
    set_score(agent, group.chronological_ranking, agent.candidate_step)


def score_popularity(agent: Agent, group: Group) -> None:
    set_score(agent, group.popular_ranking, np.int32(agent.ingroup_reshares + agent.outgroup_reshares))


def score_agreement(agent: Agent, group: Group) -> None:
    set_score(agent, group.engagement_ranking, compute_agreement(agent, group))


def score_disagreement(agent: Agent, group: Group) -> None:
    set_score(agent, group.diverse_ranking, -compute_agreement(agent, group))


def score_bridging(agent: Agent, group: Group) -> None:
    set_score(agent, group.bridging_ranking, min(np.int32(agent.ingroup_reshares + 1), agent.outgroup_reshares))


RANKINGS = {
    "random": Component(description="0, so that the first candidate wins"),
    **{
        name: declare_ranking(name, description, score, *stages)
        for name, description, score, stages in (
            ("chronological", "the step at which its author posted it", score_recency, READ_STEP),
            ("popular", "the number of its item's reshares", score_popularity, COUNT_RESHARES),
            ("engagement", "its strength toward the reader's last report, or 0 if silent", score_agreement, ()),
            ("diverse", "its strength against the reader's last report, or 0 if silent", score_disagreement, ()),
            (
                "bridging",
                "the lesser of its item's reshares outside its origin's group, and of one more than those inside",
                score_bridging,
                COUNT_RESHARES,
            ),
        )
    },
}
