"""Messages: an intervention delivers a genuine media item."""

from abm.cognition.maths import ZERO, where
from abm.model.component import Component
from abm.model.settings import Lever, Range, is_lever_used
from abm.model.stages import Agent, Dose, ForEachDose, Group, Phase


def read_message(agent: Agent, group: Group, dose: Dose) -> None:
    receives = dose.is_reached & dose.is_delivery
    agent.item = where(receives, where(group.evidence_mean > ZERO, dose.value, -dose.value), agent.item)
    agent.from_media |= receives


MESSAGES = Component(
    levers=(
        Lever(
            "message_strength",
            Range(0, 100),
            "Strength toward the truth, in log odds, of the genuine media item that each delivery gives.",
            "In a delivery's step, a reached agent's item is a genuine media item of strength v toward the truth.",
            (),
        ),
    ),
    stages=(ForEachDose(Phase.READ, read_message, "message_strength"),),
    is_used=lambda scenario: is_lever_used(scenario, "message_strength"),
)
