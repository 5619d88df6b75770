"""Discounting the reports and the posts of other groups' members."""

from abm.cognition.maths import ONE, ZERO, Flag, Real, equation, where
from abm.model.component import Component, Variable
from abm.model.reporting import PUBLISH_STANCE, STANCE
from abm.model.settings import IneffectiveConditions, Range, Trait, is_trait_used
from abm.model.stages import INITIAL, Agent, AverageNeighbours, ForEachAgent, Group, Phase

ONE_GROUP: IneffectiveConditions = {"there is only one group": lambda situation: not situation.has_outgroup}


@equation
def is_outgroup(other: int, group: Group) -> Flag:
    return (other < group.first_agent) | (other >= group.stop_agent)


def weigh_report(agent: Agent, stance: Real, is_outsider: Flag) -> tuple[Real, Real]:
    return where(stance > ZERO, ONE, ZERO), abs(stance) * where(is_outsider, agent.outgroup_weight, ONE)


def set_weighted_norm(agent: Agent, _group: Group) -> None:
    agent.norm = where(agent.norm_ties > ZERO, agent.weighted_norm, agent.initial_norm)


def discount_outgroup_post(agent: Agent, group: Group) -> None:
    is_discounted = (agent.from_media == 0) & is_outgroup(agent.neighbour, group)
    agent.strength *= where(is_discounted, agent.outgroup_trust, ONE)


OUTGROUP_WEIGHT = Component(
    traits=(
        Trait(
            "outgroup_weight",
            1.0,
            Range(0, 100),
            "Factor for the weight, in the perceived norm, of each neighbour from another group.",
            ONE_GROUP,
        ),
    ),
    fields=(STANCE, Variable("weighted_norm"), Variable("norm_ties")),
    stages=(
        AverageNeighbours(Phase.NORM, "stance", weigh_report, ("weighted_norm", "norm_ties"), unless=INITIAL),
        ForEachAgent(Phase.NORM, set_weighted_norm, unless=INITIAL),
        PUBLISH_STANCE,
    ),
    is_used=lambda scenario: is_trait_used(scenario, "outgroup_weight", 1),
)
OUTGROUP_TRUST = Component(
    traits=(
        Trait(
            "outgroup_trust",
            1.0,
            Range(0, 100),
            "Factor for `peer_trust` in a post by a member of another group, in the myside model.",
            ONE_GROUP,
            beliefs=("myside",),
        ),
    ),
    stages=(ForEachAgent(Phase.WEIGH, discount_outgroup_post, unless=INITIAL),),
    is_used=lambda scenario: is_trait_used(scenario, "outgroup_trust", 1),
)
