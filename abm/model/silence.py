"""Silence: saying nothing is a third option, with a utility of its own."""

import numpy as np

from abm.cognition.decision import noisy_margin, silence_margin
from abm.cognition.maths import ZERO, to_uniform, where
from abm.model.component import Component, Draw, Reduction, Signal
from abm.model.settings import UTILITY, Trait, is_trait_used
from abm.model.stages import Agent, ForEachAgent, Group, Phase


def draw_last_report(agent: Agent, _group: Group) -> None:
    """An agent who was silent has no last report, so a fair coin settles a tie."""
    agent.report = where(agent.silent != 0, np.int32(agent.silence_draw & 1), agent.report)


def decide_silence(agent: Agent, group: Group) -> None:
    utility, noise = agent.silence_utility, agent.choice_noise
    utilities = agent.accuracy_utility, agent.social_for, agent.social_against
    margin = silence_margin(utility, agent.margin, noise, agent.log_odds, *utilities, group.payoff_always)
    agent.silent = (utility > ZERO) & (noisy_margin(margin, noise, to_uniform(agent.silence_draw)) > ZERO)


def withhold_report(agent: Agent, _group: Group) -> None:
    agent.report &= agent.silent == 0
    agent.post = where(agent.silent != 0, ZERO, agent.post)


SILENCE = Component(
    traits=(Trait("silence_utility", 0.0, UTILITY, "Reward for saying nothing. At 0 an agent always reports."),),
    fields=(Signal("silent"), Draw("silence_draw", "conduct", "high")),
    reductions=(Reduction("silent", lambda agent: agent.silent != 0),),
    stages=(
        ForEachAgent(Phase.NORM, draw_last_report),
        ForEachAgent(Phase.SILENCE, decide_silence),
        ForEachAgent(Phase.POST, withhold_report),
    ),
    columns=("silent",),
    is_used=lambda scenario: is_trait_used(scenario, "silence_utility"),
)
