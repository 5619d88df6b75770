"""The plausible range, the status and the source of each behavioural setting.

The defaults themselves are declared with the model. `docs/write_validation.py` recomputes each estimate.
"""

from math import inf
from typing import Literal, NamedTuple

type Status = Literal["estimated", "published", "assumed"]
STATUSES: dict[Status, str] = {
    "estimated": "the default agrees with an estimate from an experiment's data, computed for this project",
    "published": "the default is read from a published summary",
    "assumed": "no data support the default. Where there is a related estimate, the range includes it",
}


class Estimate(NamedTuple):
    value: float
    standard_error: float


class Evidence(NamedTuple):
    """`low` and `high` bound the plausible values, inclusive. For a distribution they bound its mean."""

    low: float
    high: float
    status: Status = "assumed"
    source: str = ""
    estimate: Estimate | None = None


_OFF = "The default switches the mechanism off."
_GUESS = "on headlines that researchers chose, which may be harder to judge than everyday items."

SETTINGS: dict[str, Evidence] = {
    "agents.prior": Evidence(
        0.3,
        0.7,
        "assumed",
        "It depends on the claim and the group. The parties in Tappin et al. 2020 average 0.43 and 0.62.",
    ),
    "agents.prior.concentration": Evidence(
        1.5, 20, "assumed", "Stated priors in Tappin et al. 2020 are far more dispersed.", Estimate(1.97, 0.08)
    ),
    "agents.myside": Evidence(
        0,
        0.2,
        "assumed",
        "The data of Tappin et al. 2020 give no support for a value above 0 on bare signals. Arguments are untested.",
        Estimate(0, 0.09),
    ),
    "agents.myside.concentration": Evidence(3, 12),
    "agents.assimilation_bias": Evidence(0.3, 1.3, "assumed", "The range spans consensus and polarization."),
    "agents.confidence_bound": Evidence(0.1, 0.5, "assumed", "The range spans one to four clusters of opinion."),
    "agents.forgetting": Evidence(0.02, 0.2, "assumed", "Single updates cannot tell it from noise in stated priors."),
    "agents.media_share": Evidence(0.1, 0.6),
    "agents.false_share": Evidence(0.01, 0.15),
    "agents.peer_trust": Evidence(0.2, 0.8),
    "agents.science_trust": Evidence(0.6, 1),
    "agents.discernment": Evidence(
        0.15, 0.7, "assumed", f"Guess et al. 2020 measured it {_GUESS}", Estimate(0.68, 0.007)
    ),
    "agents.false_alarm": Evidence(
        0.02, 0.45, "assumed", f"Guess et al. 2020 measured it {_GUESS}", Estimate(0.435, 0.006)
    ),
    "agents.initial_norm": Evidence(0.3, 0.7),
    "agents.norm_learning_rate": Evidence(0.2, 1, "assumed", _OFF),
    "agents.accuracy_utility": Evidence(1, 1, "assumed", "It is the unit of the other utilities."),
    "agents.identity_utility": Evidence(0.2, 1.5),
    "agents.conformity_utility": Evidence(
        0.5,
        4,
        "assumed",
        "Becker et al. 2022 give 0.74 in a pilot and 1.09 in groups, on factual questions. Politics may give more.",
        Estimate(0.74, 0.11),
    ),
    "agents.choice_noise": Evidence(0, 0.5, "assumed", _OFF),
    "agents.rationalization": Evidence(0, 0.1, "assumed", _OFF),
    "agents.silence_utility": Evidence(0, 1, "assumed", _OFF),
    "agents.outgroup_weight": Evidence(0.3, 1, "assumed", _OFF),
    "agents.outgroup_trust": Evidence(0.3, 1, "assumed", _OFF),
    "agents.evidence_weight": Evidence(
        0.5,
        1.35,
        "assumed",
        "Tappin et al. 2020 give 1.19 on signals of stated reliability. Real items state none.",
        Estimate(1.19, 0.07),
    ),
    "agents.rewire_rate": Evidence(0, 0.02, "assumed", _OFF),
    "world.evidence": Evidence(0.03, 0.3, "assumed", "It depends on the claim."),
    "world.false_strength": Evidence(0.25, 1, "assumed", "It depends on the claim."),
    "claims.links": Evidence(-0.75, 0.75, "assumed", "The weight of one link. By default there is none."),
    "feed.candidates": Evidence(2, 10),
    "feed.recommended_share": Evidence(0, 0.5),
    "feed.max_age": Evidence(3, 20),
    "rules.max_credence": Evidence(0.99, 0.9999),
}
"""By a scenario's dotted key. The `world` rows also hold for each claim, and the `agents` rows for each group."""

_NUDGE = Evidence(
    0,
    0.2,
    "published",
    "Pennycook & Rand 2022, 20 experiments: sharing of false news falls by a tenth. The estimate is from the "
    "replication by Roozenbeek et al. 2021.",
    Estimate(0.07, 0.03),
)
_SMALL_LEVER, _MEDIUM_LEVER, _HALF_LIFE = Evidence(0, 0.4), Evidence(0, 0.6), Evidence(10, 90)
_NUDGE_HALF_LIFE = Evidence(1, 60, "assumed", "The experiments measure only the immediate effect.")
_PLATFORM_HALF_LIFE = Evidence(inf, inf, "assumed", "A platform's rule does not fade.")
_UNUSED_HALF_LIFE = Evidence(30, 30, "assumed", "This kind acts at delivery only, so it has no effect.")

KIND_SETTINGS: dict[str, dict[str, Evidence]] = {
    "accuracy_nudge": {"discernment_gain": _NUDGE, "half_life": _NUDGE_HALF_LIFE},
    "second_order_nudge": {
        "discernment_gain": _NUDGE,
        "cue_weight": _MEDIUM_LEVER,
        "cue": Evidence(0.05, 0.3),
        "half_life": _NUDGE_HALF_LIFE,
    },
    "accuracy_incentive": {
        "bias_reduction": Evidence(0, 0.6, "published", "Rathje et al. 2023: partisan bias falls by about 30%."),
        "accuracy_gain": Evidence(
            0.2,
            4,
            "assumed",
            "Payment halves the party gap (Bullock et al. 2015; Prior et al. 2015). At the default identity_utility, "
            "that takes a gain of 1.6 in motivated reasoners.",
        ),
        "half_life": Evidence(1, 60, "assumed", "The experiments measure only while they pay."),
    },
    "inoculation": {
        "discernment_gain": Evidence(
            0,
            0.35,
            "estimated",
            "Harmony Square (Roozenbeek & van der Linden 2020). Go Viral gives 0.10, and a video 0.00.",
            Estimate(0.19, 0.08),
        ),
        "false_alarm_gain": Evidence(
            0,
            0.06,
            "estimated",
            "Literacy tips (Guess et al. 2020). The inoculation data have no true items.",
            Estimate(0.035, 0.014),
        ),
        "doubt_resistance": _SMALL_LEVER,
        "half_life": Evidence(
            10, 60, "published", "Maertens et al. 2025: effects last about a month. This is no fitted half-life."
        ),
    },
    "second_order_inoculation": {
        "doubt_resistance": _SMALL_LEVER,
        "consensus_resistance": _SMALL_LEVER,
        "threat_resistance": _SMALL_LEVER,
        "norm_weight": Evidence(0, 0.4, "assumed", "No experiment on this kind was found. As in norm_correction."),
        "half_life": Evidence(10, 240, "assumed", "As in inoculation. Its poll may last as long as norm_correction."),
    },
    "norm_correction": {
        "norm_weight": Evidence(
            0.05,
            0.4,
            "estimated",
            "Bursztyn et al. 2020, four months after delivery. Geiger et al. 2025 found little effect.",
            Estimate(0.30, 0.05),
        ),
        "half_life": Evidence(
            30,
            720,
            "assumed",
            "One follow-up only bounds it: at a weight of 0.3, Bursztyn et al. 2020 need 200 days or more.",
        ),
    },
    "consensus_message": {
        "trust_gain": Evidence(
            0.1,
            0.7,
            "published",
            "Williams & Bond 2020: perceived consensus rises by 11 of the 17 points left. We read that as trust.",
        ),
        "half_life": _HALF_LIFE,
    },
    "reassurance": {"conformity_reduction": _MEDIUM_LEVER, "half_life": _HALF_LIFE},
    "identity_affirmation": {"identity_reduction": _MEDIUM_LEVER, "half_life": _HALF_LIFE},
    "evidence_message": {"message_strength": Evidence(0.25, 2), "half_life": _UNUSED_HALF_LIFE},
    "feed_change": {"ranking_weight": Evidence(0.5, 1), "half_life": _PLATFORM_HALF_LIFE},
    "fact_check": {
        "label_effect": Evidence(0.1, 0.7),
        "label_share": Evidence(0.1, 0.8),
        "false_label_share": Evidence(0, 0.05),
        "label_delay": Evidence(1, 7),
        "half_life": _PLATFORM_HALF_LIFE,
    },
    "friction": {"reshare_reduction": Evidence(0.05, 0.6), "half_life": _PLATFORM_HALF_LIFE},
    "deplatforming": {"mute_share": Evidence(0.5, 1), "half_life": _PLATFORM_HALF_LIFE},
    "contact": {"new_ties": Evidence(0.25, 2), "half_life": _UNUSED_HALF_LIFE},
    "custom": {"half_life": _HALF_LIFE},
}
"""By kind of intervention, and then by the intervention's key. A step is read as a day."""
