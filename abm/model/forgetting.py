"""Forgetting: the log odds start at the anchor, and decay toward it."""

from abm.cognition.maths import ONE, ZERO, Constant, Real, clip, equation, where
from abm.model.component import Component
from abm.model.settings import UNIT, Trait
from abm.model.stages import Agent, ForEachAgent, Group, Phase

MIN_LOG_ODDS = Constant(1e-12)


@equation
def get_anchor(agent: Agent, group: Group) -> Real:
    return where(group.moves_anchor, agent.anchor, agent.prior)


def forget_evidence(agent: Agent, group: Group) -> None:
    anchor = get_anchor(agent, group)
    log_odds, rate = agent.log_odds, where(group.initial, ONE, agent.forgetting)
    # Log odds that decay toward 0 never reach it, but float32 would underflow and lose their sign.
    would_underflow = (anchor == ZERO) & (abs(log_odds) < MIN_LOG_ODDS) & (rate < ONE)
    agent.log_odds = where(would_underflow, log_odds, clip(log_odds + rate * (anchor - log_odds), group.max_log_odds))


FORGETTING = Component(
    traits=(
        Trait("forgetting", 0.1, UNIT, "Share of the way back to the anchor that the log odds move in each step."),
    ),
    stages=(ForEachAgent(Phase.FORGET, forget_evidence),),
)
