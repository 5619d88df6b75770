"""The voter model (Holley & Liggett 1975), made synchronous."""

from abm.cognition.maths import ZERO, to_uniform
from abm.model.beliefs.classical import set_log_odds
from abm.model.component import Component, Draw, Variable
from abm.model.reporting import PUBLISH_STANCE, STANCE
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase, ReadNeighbour


def update_voter(agent: Agent, group: Group) -> None:
    copies = (agent.heard_stance != ZERO) & (to_uniform(agent.voter_draw) < agent.peer_trust)
    set_log_odds(agent, group, copies, agent.heard_stance * group.max_log_odds)


VOTER = Component(
    fields=(STANCE, Variable("heard_stance"), Draw("voter_draw", "voter", "high")),
    stages=(
        ReadNeighbour(Phase.LISTEN, "stance", into="heard_stance", unless=INITIAL),
        ForEachAgent(Phase.UPDATE, update_voter, unless=INITIAL),
        PUBLISH_STANCE,
    ),
    description="An accepted media item adds its strength to L, and a post moves nobody. An agent who did not read the "
    "media picks one neighbour by tie weight. Unless that neighbour is silent, the agent adopts the side that it "
    "reports, at max_credence, with the chance peer_trust (Holley & Liggett 1975, made synchronous).",
)
