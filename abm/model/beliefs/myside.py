"""Updating with myside bias (Baccini & Hartmann 2022)."""

from abm.cognition.maths import ONE, Real, clip, equation, where
from abm.cognition.myside import bounded_push, update_log_odds
from abm.model.component import Component, Parameter
from abm.model.reading import WITHOUT_ITEMS
from abm.model.settings import UNIT, Effect, Lever, Range, Trait
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase


@equation
def compute_weighted_strength(agent: Agent) -> Real:
    return where(agent.from_media != 0, ONE, agent.peer_trust) * agent.strength


@equation
def apply_update(agent: Agent, group: Group, log_odds: Real) -> None:
    agent.log_odds = where(agent.accepted != 0, clip(log_odds, group.max_log_odds), agent.log_odds)


def update_credence(agent: Agent, group: Group) -> None:
    strength = compute_weighted_strength(agent)
    apply_update(agent, group, update_log_odds(agent.log_odds, strength, agent.myside, group.symmetric_push))


def update_with_bounded_push(agent: Agent, group: Group) -> None:
    strength = compute_weighted_strength(agent)
    push = bounded_push(agent.log_odds, strength, agent.myside)
    apply_update(agent, group, agent.log_odds + strength + push)


BIAS_REDUCTION = Lever(
    "bias_reduction",
    UNIT,
    "Share of `myside`, or of `assimilation_bias`, removed.",
    "myside, or assimilation_bias, is multiplied by 1 - dv.",
    (Effect("myside"),),
    {"has no myside bias to reduce": lambda situation: situation.is_fixed("myside", 0), **WITHOUT_ITEMS},
)

MYSIDE = Component(
    traits=(
        Trait(
            "myside",
            {"dist": "beta", "mean": 0.12, "concentration": 6},
            Range(0, 1, below=True),
            "Strength of myside bias, g. 0 is plain Bayes.",
        ),
    ),
    levers=(BIAS_REDUCTION,),
    settings={"rules.myside": {"myside is 0": lambda situation: situation.is_fixed("myside", 0)}},
    parameters=(
        Parameter("symmetric_push", "bool", lambda scenario, _: scenario.rules.myside == "symmetric"),
        Parameter("bounded_push", "bool", lambda scenario, _: scenario.rules.myside == "bounded"),
    ),
    stages=(
        ForEachAgent(Phase.UPDATE, update_credence, unless=(*INITIAL, "bounded_push")),
        ForEachAgent(Phase.UPDATE, update_with_bounded_push, when=("bounded_push",), unless=INITIAL),
    ),
)
