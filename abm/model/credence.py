"""The private credence in H, stored as log odds, and the prior that it starts from."""

from typing import Any

from abm.cognition.maths import HALF, ONE, ZERO, Real, to_credence, to_log_odds, where
from abm.model.component import Component, Parameter, Reduction, State, Variable
from abm.model.settings import UNIT, ScenarioSettings, Trait
from abm.model.stages import Agent, ForEachAgent, Group, Phase


def encode_credence(scenario: ScenarioSettings, credence: Any) -> Any:
    """Log odds, clipped to `rules.max_credence`."""
    limit = scenario.rules.max_credence
    return to_log_odds(credence.clip(1 - limit, limit))


def publish_credence(agent: Agent, _group: Group) -> None:
    agent.credence = to_credence(agent.log_odds)


def get_credence(agent: Agent) -> Real:
    return agent.credence


def count_believer(agent: Agent) -> Real:
    return where(agent.log_odds > ZERO, ONE, where(agent.log_odds < ZERO, ZERO, HALF))


CREDENCE = Component(
    traits=(
        Trait(
            "prior",
            {"dist": "beta", "mean": 0.5, "concentration": 10},
            UNIT,
            "Credence in H before any evidence.",
            encode=encode_credence,
            decode=to_credence,
            by_claim=True,
        ),
    ),
    fields=(State("log_odds"), Variable("credence")),
    parameters=(Parameter("max_log_odds", "float32", lambda scenario, _: to_log_odds(scenario.rules.max_credence)),),
    reductions=(
        Reduction("agents", lambda _agent: ONE),
        Reduction("credence", get_credence),
        Reduction("credence_squared", get_credence, squared=True),
        Reduction("believers", count_believer),
    ),
    stages=(ForEachAgent(Phase.PUBLISH, publish_credence),),
)
