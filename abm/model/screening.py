"""Screening: an agent accepts or rejects the item that it has read."""

from abm.cognition.maths import ONE, ZERO, to_uniform, where
from abm.model.component import FLAG, Component, Draw, Variable
from abm.model.reading import NO_FABRICATIONS, WITHOUT_ITEMS, get_strength, is_fabricated
from abm.model.settings import UNIT, Effect, IneffectiveConditions, Lever, Situation, Tactic, Trait, is_lever_used
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase


def screen_item(agent: Agent, group: Group) -> None:
    agent.strength = get_strength(agent.item, group)
    from_media = agent.from_media != 0
    genuine_chance = (ONE - agent.false_alarm) * where(from_media, agent.science_trust, ONE)
    chance = where(is_fabricated(agent.item), ONE - agent.discernment, genuine_chance)
    agent.accepted = (from_media | (agent.item != ZERO)) & (to_uniform(agent.screen_draw) < chance)


def _lacks_genuine_media(situation: Situation) -> bool:
    return situation.is_fixed("media_share", 0) and not is_lever_used(situation.scenario, "message_strength")


WITHOUT_FABRICATIONS: IneffectiveConditions = {
    "has no accepted fabrications to stop": lambda each: not each.has_fabrications or each.is_fixed("discernment", 1),
    **WITHOUT_ITEMS,
}
ALL_REJECTED: IneffectiveConditions = {
    "finds every genuine item rejected already": lambda each: each.is_fixed("false_alarm", 1)
}
WITHOUT_MEDIA: IneffectiveConditions = {"acts on media that nobody reads": _lacks_genuine_media}
NO_GENUINE_MEDIA: IneffectiveConditions = {"media_share is 0": _lacks_genuine_media}
DOUBT = Tactic(
    "doubt",
    UNIT,
    "Share of `science_trust` that it removes.",
    "science_trust is multiplied by 1 - v.",
    Effect("science_trust"),
    {**NO_GENUINE_MEDIA, "science_trust is 0": lambda each: each.is_fixed("science_trust", 0)},
    resistance="doubt_resistance",
)

SCREENING = Component(
    traits=(
        Trait("science_trust", 1.0, UNIT, "Chance of trusting a genuine media item.", NO_GENUINE_MEDIA),
        Trait("discernment", 0.3, UNIT, "Chance of rejecting a fabricated item.", NO_FABRICATIONS),
        Trait("false_alarm", 0.05, UNIT, "Chance of rejecting a genuine item as fabricated."),
    ),
    levers=(
        Lever(
            "discernment_gain",
            UNIT,
            "Share of the way to 1 that `discernment` moves.",
            "discernment moves the share dv of the way to 1.",
            (Effect("discernment", 1),),
            WITHOUT_FABRICATIONS,
        ),
        Lever(
            "false_alarm_gain",
            UNIT,
            "Share of the way to 1 that `false_alarm` moves.",
            "false_alarm moves the share dv of the way to 1.",
            (Effect("false_alarm", 1),),
            {**ALL_REJECTED, **WITHOUT_ITEMS},
        ),
        Lever(
            "trust_gain",
            UNIT,
            "Share of the way to 1 that `science_trust` moves, after any doubt.",
            "science_trust moves the share dv of the way to 1, after any doubt.",
            (Effect("science_trust", 1, after_campaigns=True),),
            {
                **ALL_REJECTED,
                "restores trust that nobody lost": lambda each: (
                    each.is_fixed("science_trust", 1) and "doubt" not in each.tactics
                ),
                **WITHOUT_MEDIA,
            },
        ),
        DOUBT.derive_lever(
            {
                **ALL_REJECTED,
                "has no doubt to resist, with a science_trust of 0": lambda each: each.is_fixed("science_trust", 0),
                **WITHOUT_MEDIA,
            }
        ),
    ),
    tactics=(DOUBT,),
    fields=(Variable("accepted", FLAG), Variable("strength"), Draw("screen_draw", "reading", "low")),
    stages=(ForEachAgent(Phase.SCREEN, screen_item, unless=INITIAL),),
)
