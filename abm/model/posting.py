"""Posting: an agent shows its neighbours the last accepted item that argues for its report."""

from abm.cognition.maths import ZERO, Flag, Real, equation, where
from abm.model.component import FLAG, Component, Reduction, State, Variable
from abm.model.reading import is_fabricated
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase


@equation
def argues_for(item: Real, report: Flag) -> Flag:
    return where(report != 0, item > ZERO, item < ZERO)


def decide_sharing(agent: Agent, _group: Group) -> None:
    agent.shares_item = (agent.accepted != 0) & argues_for(agent.item, agent.report)


def update_post(agent: Agent, _group: Group) -> None:
    kept_post = where(argues_for(agent.post, agent.report), agent.post, ZERO)
    agent.post = where(agent.shares_item != 0, agent.item, kept_post)


POSTING = Component(
    fields=(State("post", visible=True), Variable("shares_item", FLAG)),
    reductions=(Reduction("false_posts", lambda agent: is_fabricated(agent.post)),),
    stages=(
        ForEachAgent(Phase.SHARE, decide_sharing, unless=INITIAL),
        ForEachAgent(Phase.POST, update_post, unless=INITIAL),
    ),
)
