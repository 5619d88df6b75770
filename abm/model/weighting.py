"""Over- and underreacting to evidence."""

from abm.model.component import Component
from abm.model.settings import Range, Trait, is_trait_used
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase


def weigh_evidence(agent: Agent, _group: Group) -> None:
    agent.strength *= agent.evidence_weight


EVIDENCE_WEIGHT = Component(
    traits=(
        Trait(
            "evidence_weight",
            1.0,
            Range(0, 100),
            "Factor for the strength of every item that moves a credence. Below 1 is conservatism.",
        ),
    ),
    stages=(ForEachAgent(Phase.WEIGH, weigh_evidence, unless=INITIAL),),
    is_used=lambda scenario: is_trait_used(scenario, "evidence_weight", 1),
)
