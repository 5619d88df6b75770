"""The belief models in which a credence follows the mean opinion of all neighbours."""

from dataclasses import replace

from abm.cognition.maths import ONE, ZERO, Constant, Flag, Real, clip, where
from abm.model.beliefs.classical import (
    average_opinions,
    compute_shifted_log_odds,
    declare_classical_model,
    shift_credence,
    to_opinion,
)
from abm.model.beliefs.myside import BIAS_REDUCTION
from abm.model.forgetting import get_anchor
from abm.model.settings import Effect, Range, Trait
from abm.model.stages import Agent, Group

MAX_LOG_ODDS = Constant(40)
MEAN = "where m is the tie-weighted mean of e"


def compute_difference(agent: Agent, opinion: Real, _is_outgroup: Flag) -> tuple[Real, Real]:
    """A mean of differences is exactly 0 among agents who agree, where a mean of opinions would drift."""
    return opinion - agent.credence, where(opinion != ZERO, ONE, ZERO)


def update_degroot(agent: Agent, group: Group) -> None:
    shift_credence(agent, group, agent.peer_trust * agent.mean_difference)


def update_friedkin_johnsen(agent: Agent, group: Group) -> None:
    to_anchor = to_opinion(get_anchor(agent, group)) - agent.credence
    shift = (ONE - agent.peer_trust) * to_anchor + agent.peer_trust * agent.mean_difference
    shift_credence(agent, group, where(agent.heard_ties > ZERO, shift, ZERO))


def update_biased_assimilation(agent: Agent, group: Group) -> None:
    mean_log_odds = compute_shifted_log_odds(agent.credence, agent.mean_difference)
    target = to_opinion(clip(agent.assimilation_bias * agent.log_odds + mean_log_odds, MAX_LOG_ODDS))
    shift_credence(agent, group, where(agent.heard_ties > ZERO, agent.peer_trust * (target - agent.credence), ZERO))


DEGROOT = declare_classical_model(
    f"moves to b + r (m - b), {MEAN} (DeGroot 1974).", average_opinions(compute_difference), update_degroot
)
FRIEDKIN_JOHNSEN = declare_classical_model(
    f"moves to a + r (m - a), {MEAN} and a is the credence of its anchor (Friedkin & Johnsen 1990).",
    average_opinions(compute_difference),
    update_friedkin_johnsen,
)
BIASED_ASSIMILATION = declare_classical_model(
    f"moves to b + r (sigmoid(assimilation_bias L + logit m) - b), {MEAN} (after Dandekar, Goel & Lee 2013).",
    average_opinions(compute_difference),
    update_biased_assimilation,
    traits=(
        Trait(
            "assimilation_bias",
            0.7,
            Range(0, 100),
            "In biased assimilation: the weight of one's own log odds in what one makes of the neighbours' mean.",
        ),
    ),
    levers=(
        replace(
            BIAS_REDUCTION,
            effects=(Effect("assimilation_bias"),),
            ineffective_if={"has no bias to reduce": lambda situation: situation.is_fixed("assimilation_bias", 0)},
        ),
    ),
)
