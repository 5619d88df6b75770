"""A feed: an agent reads the post that scores highest among those of several candidate authors."""

import numpy as np

from abm.cognition.maths import ZERO, to_uniform, where
from abm.model.component import BITS, FLAG, Component, Parameter, Reduction, State, Variable
from abm.model.feeds.rankings import find_ranking_index
from abm.model.outgroups import is_outgroup
from abm.model.reading import is_fabricated
from abm.model.settings import UNIT, Lever
from abm.model.stages import (
    INITIAL,
    Agent,
    Dose,
    ForEachAgent,
    ForEachDose,
    Group,
    Loop,
    Phase,
    PickNeighbour,
    ReadNeighbour,
    Redraw,
)

u64 = np.uint64


def reset_ranking(agent: Agent, group: Group) -> None:
    agent.ranking = group.default_ranking_index


def change_ranking(agent: Agent, _group: Group, dose: Dose) -> None:
    agent.ranking = where(dose.draw < dose.weight, np.int32(dose.options[0]), agent.ranking)


def recommend_author(agent: Agent, group: Group) -> None:
    is_recommended = (agent.from_media == 0) & (to_uniform(agent.recommendation_draw) < group.recommended_share)
    random_author = np.int32(u64(agent.candidate_draw) * u64(np.uint32(group.agent_count)) >> u64(32))
    agent.neighbour = where(is_recommended, random_author, agent.neighbour)


def select_candidate(agent: Agent, group: Group) -> None:
    """If the first candidate has no readable post, nothing is read, so a ranking never changes how much is."""
    is_first, is_readable = group.iteration == 0, agent.candidate_post != ZERO
    is_better = is_readable & (is_first | ((agent.best_author != group.agent_count) & (agent.score > agent.best_score)))
    agent.best_author = where(is_better, agent.neighbour, where(is_first, group.agent_count, agent.best_author))
    agent.best_score = where(is_better, agent.score, agent.best_score)
    agent.score = ZERO


def choose_author(agent: Agent, _group: Group) -> None:
    agent.neighbour = agent.best_author


def publish_post(agent: Agent, group: Group) -> None:
    agent.readable_post = where(group.step - agent.post_created < group.max_age, agent.post, ZERO)
    is_post = (agent.from_media == 0) & (agent.item != ZERO)
    agent.reads_outgroup = is_post & is_outgroup(agent.neighbour, group)


FEED = Component(
    levers=(
        Lever(
            "ranking_weight",
            UNIT,
            "Chance that a step's feed uses the intervention's `ranking`.",
            "With the chance dv, this step's feed uses the intervention's ranking. A later intervention wins.",
            (),
            {"has one candidate to rank": lambda each: bool(each.scenario.feed) and each.scenario.feed.candidates == 1},
            beliefs=("myside",),
        ),
    ),
    fields=(
        State("readable_post", visible=True),
        *(Variable(name, FLAG) for name in ("ranking", "best_author", "reads_outgroup")),
        *(Variable(name, BITS) for name in ("candidate_draw", "recommendation_draw")),
        *map(Variable, ("candidate_post", "score", "best_score")),
    ),
    parameters=(
        Parameter("candidate_count", "int32", lambda scenario, _: scenario.feed.candidates),
        Parameter("recommended_share", "float32", lambda scenario, _: scenario.feed.recommended_share),
        Parameter("max_age", "int32", lambda scenario, _: min(scenario.feed.max_age, scenario.steps)),
        Parameter(
            "default_ranking_index", "int32", lambda scenario, _: find_ranking_index(scenario, scenario.feed.ranking)
        ),
    ),
    reductions=(
        Reduction("false_exposure", lambda agent: is_fabricated(agent.item)),
        Reduction("cross_group_exposure", lambda agent: agent.reads_outgroup != 0),
    ),
    stages=(
        ForEachAgent(Phase.SOURCE, reset_ranking, unless=INITIAL),
        ForEachDose(
            Phase.SOURCE,
            change_ranking,
            "ranking_weight",
            lambda scenario, intervention: [find_ranking_index(scenario, intervention.ranking)],
        ),
        Redraw(Phase.CANDIDATE, "feed", ("candidate_draw", "recommendation_draw"), unless=INITIAL),
        # The first candidate is the neighbour that the agent would read without a feed.
        PickNeighbour(Phase.CANDIDATE, draw="candidate_draw", skip="from_media", when=("iteration",)),
        ForEachAgent(Phase.CANDIDATE, recommend_author, when=("recommended_share",), unless=INITIAL),
        ReadNeighbour(Phase.CANDIDATE, "readable_post", into="candidate_post", unless=INITIAL),
        ForEachAgent(Phase.SELECT, select_candidate, unless=INITIAL),
        Loop(Phase.SELECT, Phase.CANDIDATE, "candidate_count", unless=INITIAL),
        ForEachAgent(Phase.SELECT, choose_author, unless=INITIAL),
        ForEachAgent(Phase.PUBLISH, publish_post, unless=INITIAL),
    ),
    is_used=lambda scenario: scenario.feed is not None,
)
