"""Anchors that move: with utilities (Priniski, Solanki & Horne 2022, eq. 12), and with linked claims."""

from abm.cognition.maths import clip
from abm.cognition.reasoners import REASONERS, Reasoner, anchor
from abm.model.component import Component, Parameter, State
from abm.model.settings import GroupSettings, ScenarioSettings
from abm.model.stages import Agent, ForEachAgent, Group, Phase


def move_anchor(agent: Agent, group: Group) -> None:
    utilities = agent.accuracy_utility, agent.social_for, agent.social_against
    unclipped = anchor(
        Reasoner(group.directs_prior, True), agent.prior + agent.link_shift, *utilities, group.max_log_odds
    )
    new_anchor = clip(unclipped, group.max_log_odds)
    # In this order, log odds that equal the last anchor become exactly the new one.
    agent.log_odds = new_anchor + (agent.log_odds - agent.anchor)
    agent.anchor = new_anchor


def _has_moving_anchor(scenario: ScenarioSettings, group: GroupSettings) -> bool:
    return REASONERS[group.reasoner].directs_prior or any(scenario.links.values())


ANCHORS = Component(
    fields=(State("anchor"),),
    parameters=(
        Parameter("directs_prior", "bool", lambda _, group: REASONERS[group.reasoner].directs_prior),
        Parameter("moves_anchor", "bool", _has_moving_anchor),
    ),
    stages=(ForEachAgent(Phase.ANCHOR, move_anchor, when=("moves_anchor",)),),
    is_used=lambda scenario: any(_has_moving_anchor(scenario, group) for group in scenario.groups.values()),
)
