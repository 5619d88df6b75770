"""The utilities of a report: accuracy, identity and conformity."""

import numpy as np

from abm.cognition.decision import social_utility
from abm.cognition.maths import ONE
from abm.model.component import Component, Parameter, Variable
from abm.model.settings import (
    GAIN,
    UNIT,
    UTILITY,
    Effect,
    IneffectiveConditions,
    Lever,
    Range,
    Situation,
    Tactic,
    Trait,
)
from abm.model.stages import Agent, ForEachAgent, Group, Phase

# Below this, float32 could round both expected utilities to 0.
MIN_ACCURACY_UTILITY = 1e-12


def compute_social_utilities(agent: Agent, group: Group) -> None:
    identity, conformity = agent.identity_utility, agent.conformity_utility
    agent.social_for = social_utility(identity, group.favours_h, conformity, agent.norm)
    agent.social_against = social_utility(identity, group.favours_not_h, conformity, ONE - agent.norm)


def _lacks_identity(situation: Situation) -> bool:
    return situation.group.favours is None or situation.is_fixed("identity_utility", 0)


def _lacks_social_utility(situation: Situation) -> bool:
    return _lacks_identity(situation) and situation.is_fixed("conformity_utility", 0)


def _has_accuracy_only(situation: Situation) -> bool:
    return _lacks_social_utility(situation) and situation.is_fixed("silence_utility", 0)


WITHOUT_IDENTITY: IneffectiveConditions = {"has no favoured side or identity utility to act on": _lacks_identity}
IDENTITY_THREAT = Tactic(
    "identity_threat",
    GAIN,
    "Proportion by which it raises `identity_utility`.",
    "identity_utility is multiplied by 1 + v.",
    Effect("identity_utility", sign=-1),
    {"there is no favoured side or identity utility": _lacks_identity},
    resistance="threat_resistance",
)

UTILITIES = Component(
    traits=(
        Trait(
            "accuracy_utility",
            1.0,
            Range(0, UTILITY.high, above=True),
            "Reward for a true report.",
            {"there is no other utility": _has_accuracy_only},
            lambda _scenario, values: np.maximum(values, MIN_ACCURACY_UTILITY),
        ),
        Trait(
            "identity_utility",
            0.5,
            UTILITY,
            "Reward for reporting the side that the agent's group favours.",
            {"favours is not set": lambda situation: situation.group.favours is None},
        ),
        Trait(
            "conformity_utility", 2.0, UTILITY, "Reward for a report that all peers make, and in proportion for fewer."
        ),
    ),
    levers=(
        Lever(
            "accuracy_gain",
            GAIN,
            "Proportion by which `accuracy_utility` rises.",
            "accuracy_utility is multiplied by 1 + dv.",
            (Effect("accuracy_utility", sign=-1),),
            {"has no social utility to outweigh": _has_accuracy_only},
        ),
        Lever(
            "conformity_reduction",
            UNIT,
            "Share of `conformity_utility` removed.",
            "conformity_utility is multiplied by 1 - dv.",
            (Effect("conformity_utility"),),
            {"has no conformity to reduce": lambda situation: situation.is_fixed("conformity_utility", 0)},
        ),
        Lever(
            "identity_reduction",
            UNIT,
            "Share of `identity_utility` removed.",
            "identity_utility is multiplied by 1 - dv.",
            (Effect("identity_utility"),),
            WITHOUT_IDENTITY,
        ),
        IDENTITY_THREAT.derive_lever(WITHOUT_IDENTITY),
    ),
    tactics=(IDENTITY_THREAT,),
    settings={"rules.payoff": {"there is no social utility": _lacks_social_utility}},
    fields=(Variable("social_for"), Variable("social_against")),
    parameters=(
        Parameter("favours_h", "bool", lambda _, group: group.favours is True),
        Parameter("favours_not_h", "bool", lambda _, group: group.favours is False),
    ),
    stages=(ForEachAgent(Phase.UTILITY, compute_social_utilities),),
)
