"""The belief models in which agents ignore opinions far from their own."""

from abm.cognition.maths import ONE, ZERO, Constant, Flag, Real, equation, where
from abm.model.beliefs.classical import average_opinions, declare_classical_model, shift_credence
from abm.model.settings import UNIT, Trait
from abm.model.stages import INITIAL, Agent, Group, Phase, ReadNeighbour

# The bound is inclusive, and a credence is good to about this.
TOLERANCE = Constant(5e-7)
CONFIDENCE_BOUND = Trait(
    "confidence_bound",
    0.25,
    UNIT,
    "In Hegselmann-Krause and Deffuant: the greatest difference of opinion that is heard.",
)


@equation
def is_within_bound(agent: Agent, opinion: Real) -> Flag:
    return (opinion != ZERO) & (abs(opinion - agent.credence) <= agent.confidence_bound + TOLERANCE)


def compute_bounded_difference(agent: Agent, opinion: Real, _is_outgroup: Flag) -> tuple[Real, Real]:
    return opinion - agent.credence, where(is_within_bound(agent, opinion), ONE, ZERO)


def update_hegselmann_krause(agent: Agent, group: Group) -> None:
    """The agent's own credence counts as one more tie of mean weight."""
    share = agent.heard_ties / (agent.heard_ties + ONE)
    shift_credence(agent, group, agent.peer_trust * share * agent.mean_difference)


def update_deffuant(agent: Agent, group: Group) -> None:
    shift = agent.peer_trust * (agent.heard_opinion - agent.credence)
    shift_credence(agent, group, where(is_within_bound(agent, agent.heard_opinion), shift, ZERO))


HEGSELMANN_KRAUSE = declare_classical_model(
    "moves to b + r (c - b), where c is the tie-weighted mean of each e within confidence_bound of b, and of b with "
    "the agent's mean tie weight (after Hegselmann & Krause 2002).",
    average_opinions(compute_bounded_difference),
    update_hegselmann_krause,
    traits=(CONFIDENCE_BOUND,),
)
DEFFUANT = declare_classical_model(
    "picks one neighbour by tie weight, and moves to b + r (e - b) if that e is within confidence_bound of b "
    "(Deffuant et al. 2000, made synchronous and one-sided).",
    ReadNeighbour(Phase.LISTEN, "opinion", into="heard_opinion", unless=INITIAL),
    update_deffuant,
    traits=(CONFIDENCE_BOUND,),
)
