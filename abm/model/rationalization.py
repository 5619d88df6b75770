"""Rationalization: a credence moves toward a report that contradicts it."""

from abm.cognition.maths import clip, where
from abm.model.component import Component
from abm.model.reporting import is_falsifying
from abm.model.settings import Range, Trait
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase


def rationalize_report(agent: Agent, group: Group) -> None:
    shift = where(agent.report != 0, agent.rationalization, -agent.rationalization)
    agent.log_odds = where(is_falsifying(agent), clip(agent.log_odds + shift, group.max_log_odds), agent.log_odds)


RATIONALIZATION = Component(
    traits=(
        Trait(
            "rationalization",
            0.0,
            Range(0, 100),
            "Log odds by which a credence moves toward a report that contradicts it.",
        ),
    ),
    stages=(ForEachAgent(Phase.RATIONALIZE, rationalize_report, when=("rationalization",), unless=INITIAL),),
)
