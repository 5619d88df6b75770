"""Reading one item in each step, from the media or from a neighbour.

An item is one float: its strength for H, or 0 for no item. All fabrications are equally strong, so an
infinity with the right sign encodes one, and reading a post takes one memory access.
"""

from math import inf, sqrt

from abm.cognition.maths import Constant, Flag, Real, clip, equation, normal_quantile, to_uniform, where
from abm.model.component import FLAG, Component, Draw, Parameter, Variable
from abm.model.settings import UNIT, Effect, IneffectiveConditions, ScenarioSettings, Tactic, Trait
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase, PickNeighbour, ReadNeighbour

FABRICATED = Constant(inf)
WITHOUT_ITEMS: IneffectiveConditions = {
    "acts on items, and without media there are none": lambda each: not each.has_items
}
NO_MEDIA: IneffectiveConditions = {"media_share is 0": lambda each: each.is_fixed("media_share", 0)}
NO_FABRICATIONS: IneffectiveConditions = {"no item is fabricated": lambda each: not each.has_fabrications}


@equation
def is_fabricated(item: Real) -> Flag:
    return abs(item) == FABRICATED


@equation
def get_strength(item: Real, group: Group) -> Real:
    return where(is_fabricated(item), clip(item, group.false_strength), item)


@equation
def draw_genuine_item(agent: Agent, group: Group) -> Real:
    return group.evidence_mean + group.evidence_sd * normal_quantile(to_uniform(agent.item_draw))


def choose_source(agent: Agent, _group: Group) -> None:
    agent.from_media = to_uniform(agent.source_draw) < agent.media_share


def read_media(agent: Agent, group: Group) -> None:
    fabricated = to_uniform(agent.source_draw) < agent.media_share * agent.false_share
    media_item = where(fabricated, group.fabricated_item, draw_genuine_item(agent, group))
    agent.item = where(agent.from_media != 0, media_item, agent.item)


def _get_truth_sign(scenario: ScenarioSettings) -> int:
    return 1 if scenario.world.truth else -1


READING = Component(
    traits=(
        Trait("media_share", 0.3, UNIT, "Chance that a step's item comes from the media and not from a neighbour."),
        Trait("false_share", 0.05, UNIT, "Chance that a media item is fabricated.", NO_MEDIA),
        Trait(
            "peer_trust",
            0.5,
            UNIT,
            "Weight of a neighbour's post, where a media item has 1. In a classical belief model, the rate r.",
            {"media_share is 1": lambda each: each.is_fixed("media_share", 1)},
        ),
    ),
    tactics=(
        Tactic(
            "false_share",
            UNIT,
            "Share of genuine media items that it replaces with fabrications.",
            "false_share moves the share v of the way to 1.",
            Effect("false_share", 1),
            NO_MEDIA,
        ),
    ),
    settings={"world.false_strength": NO_FABRICATIONS},
    fields=(
        Variable("from_media", FLAG),
        Variable("item"),
        Draw("source_draw", "reading", "high"),
        Draw("item_draw", "content", "high"),
    ),
    parameters=(
        Parameter("evidence_mean", "float32", lambda scenario, _: _get_truth_sign(scenario) * scenario.world.evidence),
        Parameter("evidence_sd", "float32", lambda scenario, _: sqrt(2 * scenario.world.evidence)),
        Parameter("fabricated_item", "float32", lambda scenario, _: -_get_truth_sign(scenario) * FABRICATED),
        Parameter("false_strength", "float32", lambda scenario, _: scenario.world.false_strength),
    ),
    stages=(
        ForEachAgent(Phase.SOURCE, choose_source, unless=INITIAL),
        PickNeighbour(Phase.SOURCE, draw="item_draw", skip="from_media", unless=INITIAL),
        ReadNeighbour(Phase.READ, source="post", into="item", unless=INITIAL),
        ForEachAgent(Phase.READ, read_media, unless=INITIAL),
    ),
)
