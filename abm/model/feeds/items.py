"""Items with an identity: the step in which one was created, and the agent who first read it."""

import numpy as np

from abm.cognition.maths import ZERO, to_uniform, where
from abm.model.component import FLAG, Component, Draw, State, Variable
from abm.model.outgroups import is_outgroup
from abm.model.settings import ScenarioSettings, is_lever_used
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase, ReadNeighbour

i32 = np.int32
ATTRIBUTES = {"origin": FLAG, "created": FLAG, "depth": FLAG, "label": "float32"}
"""Each is the variable `item_NAME` of the item read, and the state `post_NAME` of the post."""
NO_RESHARE, INGROUP_RESHARE, OUTGROUP_RESHARE = map(i32, range(3))


def identify_item(agent: Agent, group: Group) -> None:
    """The `item_depth` becomes the depth that a post of the item would have."""
    is_new = agent.from_media != 0
    agent.item_origin = where(is_new, agent.index, agent.item_origin)
    agent.item_created = where(is_new, group.step, agent.item_created)
    agent.item_depth = where(is_new, i32(0), i32(agent.item_depth + 1))
    agent.item_label = where(is_new, to_uniform(agent.label_draw), agent.item_label)


def record_post(agent: Agent, group: Group) -> None:
    """A committed agent's post is a new item of its own."""
    is_own = (agent.committed != ZERO) & group.has_side
    is_adopted = (agent.shares_item != 0) & (not is_own)
    agent.post_origin = where(is_own, agent.index, where(is_adopted, agent.item_origin, agent.post_origin))
    agent.post_created = where(is_own, group.step, where(is_adopted, agent.item_created, agent.post_created))
    agent.post_depth = where(is_own, i32(0), where(is_adopted, agent.item_depth, agent.post_depth))
    agent.post_label = where(
        is_own, to_uniform(agent.label_draw), where(is_adopted, agent.item_label, agent.post_label)
    )
    agent.post_step = where(is_own | is_adopted, group.step, agent.post_step)
    is_reshare = is_adopted & (agent.from_media == 0) & (agent.post != ZERO)
    kind = where(is_outgroup(agent.item_origin, group), OUTGROUP_RESHARE, INGROUP_RESHARE)
    agent.reshare = where(is_reshare, kind, NO_RESHARE)


def _needs_identity(scenario: ScenarioSettings) -> bool:
    has_limit = any(each.reshare_limit is not None for arm in scenario.arms.values() for each in arm)
    return bool(scenario.feed or scenario.record.cascades or has_limit or is_lever_used(scenario, "label_effect"))


ITEMS = Component(
    fields=(
        *(State(f"post_{name}", dtype, visible=True) for name, dtype in ATTRIBUTES.items()),
        *(Variable(f"item_{name}", dtype) for name, dtype in ATTRIBUTES.items()),
        State("post_step", FLAG, visible=True),
        State("reshare", FLAG),
        Draw("label_draw", "label", "high"),
    ),
    stages=(
        *(ReadNeighbour(Phase.IDENTIFY, f"post_{name}", f"item_{name}", unless=INITIAL) for name in ATTRIBUTES),
        ForEachAgent(Phase.IDENTIFY, identify_item, unless=INITIAL),
        ForEachAgent(Phase.PUBLISH, record_post, unless=INITIAL),
    ),
    is_used=_needs_identity,
)
