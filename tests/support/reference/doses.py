"""Stage 1 and the blends of stage 2: what interventions and campaigns do to one agent."""

from typing import Any, NamedTuple


class Dose(NamedTuple):
    """An intervention that has reached the agent."""

    position: int
    intervention: Any
    levers: dict
    """Each lever's dv."""
    poll: float | None

    def is_triggered(self, lever, draws):
        return draws.draw_uniforms(lever, self.position)[0] < self.levers[lever]


def apply_doses(traits, q, doses, campaigns, truth):
    """Changes `traits` to the effective ones, and returns the blended norm."""
    doubt_left = consensus_left = threat_left = 1
    for lever in (dose.levers for dose in doses):
        traits["myside"] *= 1 - lever["bias_reduction"]
        traits["assimilation_bias"] *= 1 - lever["bias_reduction"]
        traits["discernment"] += (1 - traits["discernment"]) * lever["discernment_gain"]
        traits["false_alarm"] += (1 - traits["false_alarm"]) * lever["false_alarm_gain"]
        traits["accuracy_utility"] *= 1 + lever["accuracy_gain"]
        traits["conformity_utility"] *= 1 - lever["conformity_reduction"]
        traits["identity_utility"] *= 1 - lever["identity_reduction"]
        doubt_left *= 1 - lever["doubt_resistance"]
        consensus_left *= 1 - lever["consensus_resistance"]
        threat_left *= 1 - lever["threat_resistance"]
    for campaign in campaigns:
        traits["false_share"] += (1 - traits["false_share"]) * campaign.false_share
        traits["science_trust"] *= 1 - campaign.doubt * doubt_left
        traits["identity_utility"] *= 1 + campaign.identity_threat * threat_left
        a = campaign.false_consensus * consensus_left
        q = (1 - a) * q + a * (not truth)
    for dose in doses:
        traits["science_trust"] += (1 - traits["science_trust"]) * dose.levers["trust_gain"]
        if dose.poll is not None:
            q = (1 - dose.levers["norm_weight"]) * q + dose.levers["norm_weight"] * dose.poll
    return q


def apply_cues(q, doses, item):
    for dose in doses:
        weight, cue = dose.levers["cue_weight"], dose.intervention.cue
        q = (1 - weight) * q + weight * (cue if item.strength > 0 else 1 - cue)
    return q


def is_rejected_for_label(item, doses, draws):
    def is_labelled(settings):
        share = settings.label_share if item.fabricated else settings.false_label_share
        return draws.step - item.created >= settings.label_delay and item.label_draw < share

    return any(is_labelled(dose.intervention) and dose.is_triggered("label_effect", draws) for dose in doses)


def is_reshare_blocked(post, doses, draws):
    limits = [dose.intervention.reshare_limit for dose in doses if dose.intervention.reshare_limit is not None]
    return any(post.depth >= limit for limit in limits) or any(
        dose.is_triggered("reshare_reduction", draws) for dose in doses
    )
