"""What the classical belief models share: media items are plain evidence, and peers act through their opinions."""

from collections.abc import Callable
from typing import Any

from abm.cognition.maths import HALF, ONE, ZERO, Constant, Flag, Real, clip, equation, to_credence, to_log_odds, where
from abm.model.component import Component, State, Variable
from abm.model.reporting import is_falsifying
from abm.model.stages import INITIAL, Agent, AverageNeighbours, ForEachAgent, Group, Phase, Stage

DESCRIPTION = (
    "An accepted media item adds its strength to L, and a post moves nobody. A neighbour's expressed opinion e is its "
    "credence or, if its report contradicts that, one minus it, and silent neighbours are left out. With r for "
    "peer_trust, an agent with the credence b who did not read the media "
)
MAX_CREDENCE = Constant(1 - 2**-24)


# The next two conversions round both sides alike. Otherwise biased assimilation would amplify float32's finer steps
# near 0, and carry a mirror-symmetric society to one side.
@equation
def to_opinion(log_odds: Real) -> Real:
    """A credence that is never 0."""
    credence = to_credence(abs(log_odds))
    credence = where(credence < MAX_CREDENCE, credence, MAX_CREDENCE)
    return where(log_odds < ZERO, ONE - credence, credence)


@equation
def compute_shifted_log_odds(credence: Real, shift: Real) -> Real:
    offset = (credence - HALF) + shift
    magnitude = to_log_odds(where(abs(offset) < HALF, HALF + abs(offset), ONE))
    return where(offset < ZERO, -magnitude, magnitude)


def express_opinion(agent: Agent, _group: Group) -> None:
    """No credence is 0, so that stands for silence."""
    opinion = to_opinion(where(is_falsifying(agent), -agent.log_odds, agent.log_odds))
    agent.opinion = where(agent.silent != 0, ZERO, opinion)


def recall_credence(agent: Agent, _group: Group) -> None:
    agent.credence = to_opinion(agent.log_odds)


@equation
def set_log_odds(agent: Agent, group: Group, is_moved: Flag, log_odds: Real) -> None:
    """`log_odds` are for an agent who `is_moved` by its neighbours."""
    after_media = agent.log_odds + where(agent.accepted != 0, agent.strength, ZERO)
    after_peers = where(is_moved, log_odds, agent.log_odds)
    agent.log_odds = clip(where(agent.from_media != 0, after_media, after_peers), group.max_log_odds)


@equation
def shift_credence(agent: Agent, group: Group, shift: Real) -> None:
    """A shift of 0 leaves the log odds exactly as they are."""
    set_log_odds(agent, group, shift != ZERO, compute_shifted_log_odds(agent.credence, shift))


def average_opinions(function: Callable[[Agent, Real, Flag], tuple[Real, Real]]) -> Stage:
    into = "mean_difference", "heard_ties"
    return AverageNeighbours(Phase.UPDATE, "opinion", function, into, skip="from_media", unless=INITIAL)


def declare_classical_model(
    description: str, listen: Stage, update: Callable[[Agent, Group], None], **declarations: Any
) -> Component:
    """The stage `listen` gives `update` what it needs of the neighbours' opinions."""
    variables = map(Variable, ("mean_difference", "heard_ties", "heard_opinion"))
    return Component(
        fields=(State("opinion", visible=True), *variables, *declarations.pop("fields", ())),
        stages=(
            ForEachAgent(Phase.UPDATE, recall_credence, unless=INITIAL),
            listen,
            ForEachAgent(Phase.UPDATE, update, unless=INITIAL),
            ForEachAgent(Phase.PUBLISH, express_opinion),
        ),
        description=DESCRIPTION + description,
        **declarations,
    )
