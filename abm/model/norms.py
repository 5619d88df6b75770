"""The perceived norm: the share of peers that an agent believes to report H."""

import numpy as np

from abm.cognition.maths import ONE, where
from abm.model.component import Component, Reduction, State, Variable
from abm.model.settings import UNIT, Effect, IneffectiveConditions, Lever, Poll, Tactic, Trait, is_trait_used
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase

POLLS = {"beliefs": Poll("believers"), "reports": Poll("reports", excluded="silent")}
FROZEN_NORM: IneffectiveConditions = {
    "cannot move a norm whose norm_learning_rate is 0": lambda each: each.is_fixed("norm_learning_rate", 0)
}


def perceive_norm(agent: Agent, group: Group) -> None:
    weight = np.int32(agent.total_weight - agent.silent_weight)
    share = np.float32(agent.report_weight) / np.float32(weight)
    agent.norm = where((weight > 0) & (not group.initial), share, agent.initial_norm)


FALSE_CONSENSUS = Tactic(
    "false_consensus",
    UNIT,
    "Weight, in the perceived norm, of a display that everyone takes the false side.",
    "q moves the share v of the way to unanimity for the false side.",
    Effect("norm", lambda scenario, _campaign: float(not scenario.world.truth)),
    resistance="consensus_resistance",
)

NORMS = Component(
    traits=(
        Trait(
            "initial_norm",
            0.5,
            UNIT,
            "Share of peers believed to report H at step 0, and throughout for an agent with no neighbours.",
        ),
    ),
    levers=(
        FALSE_CONSENSUS.derive_lever(FROZEN_NORM),
        Lever(
            "norm_weight",
            UNIT,
            "Weight, in the perceived norm, of an honest poll of the agent's group.",
            "q moves the share dv of the way to an honest poll of the agent's group, taken just before "
            "the last delivery.",
            (Effect("norm", lambda _scenario, intervention: POLLS[intervention.poll], after_campaigns=True),),
            FROZEN_NORM,
        ),
    ),
    tactics=(FALSE_CONSENSUS,),
    fields=(State("norm"),),
    reductions=(Reduction("norm", lambda agent: agent.norm),),
    stages=(ForEachAgent(Phase.NORM, perceive_norm),),
)


def recall_norm(agent: Agent, _group: Group) -> None:
    agent.last_norm = agent.norm


def learn_norm(agent: Agent, _group: Group) -> None:
    agent.norm = (ONE - agent.norm_learning_rate) * agent.last_norm + agent.norm_learning_rate * agent.norm


NORM_LEARNING = Component(
    traits=(
        Trait(
            "norm_learning_rate",
            1.0,
            UNIT,
            "Share of the way from its last perceived norm to what it now sees that an agent's norm moves.",
        ),
    ),
    fields=(Variable("last_norm"),),
    stages=(ForEachAgent(Phase.RECALL, recall_norm), ForEachAgent(Phase.LEARN, learn_norm, unless=INITIAL)),
    is_used=lambda scenario: is_trait_used(scenario, "norm_learning_rate", 1),
)
