"""What a platform does to items and accounts: labels, friction and muting."""

from math import inf

import numpy as np

from abm.cognition.maths import ZERO, where
from abm.model.component import Component
from abm.model.reading import WITHOUT_ITEMS, is_fabricated
from abm.model.settings import UNIT, Lever, is_lever_used
from abm.model.stages import Agent, Dose, ForEachDose, Group, Phase


def reject_labelled_item(agent: Agent, group: Group, dose: Dose) -> None:
    label_share, false_label_share, label_delay = dose.options
    is_old_enough = np.float32(np.int32(group.step - agent.item_created)) >= label_delay
    is_labelled = is_old_enough & (agent.item_label < where(is_fabricated(agent.item), label_share, false_label_share))
    agent.accepted &= not (is_labelled & (dose.draw < dose.weight))


def block_reshare(agent: Agent, _group: Group, dose: Dose) -> None:
    is_too_deep = dose.is_reached & (np.float32(agent.item_depth) > dose.options[0])
    agent.shares_item &= (agent.from_media != 0) | (not (is_too_deep | (dose.draw < dose.weight)))


def remove_post(agent: Agent, _group: Group, dose: Dose) -> None:
    agent.post = where(dose.draw < dose.weight, ZERO, agent.post)


LABELS = Component(
    levers=(
        Lever(
            "label_effect",
            UNIT,
            "Share by which a label lowers the chance of accepting an item.",
            "An item is labelled once it is label_delay steps old, with the chance label_share if it is fabricated and "
            "false_label_share if not. The chance of accepting a labelled item is multiplied by 1 - dv.",
            (),
            WITHOUT_ITEMS,
        ),
    ),
    stages=(
        ForEachDose(
            Phase.SCREEN,
            reject_labelled_item,
            "label_effect",
            lambda _scenario, each: [each.label_share, each.false_label_share, each.label_delay],
        ),
    ),
    is_used=lambda scenario: is_lever_used(scenario, "label_effect"),
)
FRICTION = Component(
    levers=(
        Lever(
            "reshare_reduction",
            UNIT,
            "Chance that a reshare is blocked.",
            "A reshare is blocked with the chance dv, and always from the depth reshare_limit on.",
            (),
            WITHOUT_ITEMS,
            beliefs=("myside",),
        ),
    ),
    stages=(
        ForEachDose(
            Phase.SHARE,
            block_reshare,
            "reshare_reduction",
            lambda _scenario, each: [inf if each.reshare_limit is None else each.reshare_limit],
            activating_option="reshare_limit",
        ),
    ),
    is_used=lambda scenario: any(
        each.levers["reshare_reduction"] or each.reshare_limit is not None
        for arm in scenario.arms.values()
        for each in arm
    ),
)
MUTING = Component(
    levers=(
        Lever(
            "mute_share",
            UNIT,
            "Chance that an agent ends a step with no post. This lever alone reaches committed agents.",
            "With the chance dv the agent ends the step with no post, even if it is committed. It still reports.",
            (),
            WITHOUT_ITEMS,
            beliefs=("myside",),
            reaches_committed=True,
        ),
    ),
    stages=(ForEachDose(Phase.MUTE, remove_post, "mute_share"),),
    is_used=lambda scenario: is_lever_used(scenario, "mute_share"),
)
