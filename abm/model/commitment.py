"""Committed agents, who never update, and always report and post the side that their group favours."""

import numpy as np

from abm.cognition.maths import ONE, ZERO, where
from abm.model.component import Component, Parameter, Variable
from abm.model.reading import FABRICATED, draw_genuine_item
from abm.model.stages import Agent, ForEachAgent, Group, Phase


def enforce_commitment(agent: Agent, group: Group) -> None:
    committed, sign = agent.committed != ZERO, where(group.favours_h, ONE, -ONE)
    strength = where(group.posts_fabrications, FABRICATED, abs(draw_genuine_item(agent, group)))
    agent.post = where(committed, where(group.initial, ZERO, sign * strength), agent.post)
    agent.log_odds = where(committed, sign * group.max_log_odds, agent.log_odds)
    agent.report = where(committed, np.int32(group.favours_h), agent.report)
    agent.silent &= not committed


COMMITMENT = Component(
    fields=(Variable("committed", default=0),),
    parameters=(
        Parameter("posts_fabrications", "bool", lambda _, group: group.committed_posts == "fabricated"),
        Parameter("has_side", "bool", lambda _, group: group.favours is not None),
    ),
    stages=(ForEachAgent(Phase.COMMIT, enforce_commitment, when=("committed", "has_side")),),
    columns=("committed",),
    is_used=lambda scenario: any(group.committed for group in scenario.groups.values()),
)
