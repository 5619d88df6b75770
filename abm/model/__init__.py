"""The model's mechanisms, as components. The scenario's settings and the engine's kernel are derived from them."""

from abm.model import (
    anchors,
    claims,
    commitment,
    credence,
    cues,
    forgetting,
    messages,
    norms,
    outgroups,
    posting,
    rationalization,
    reading,
    reporting,
    rewiring,
    screening,
    silence,
    utilities,
    weighting,
)
from abm.model.beliefs import BELIEF_MODELS
from abm.model.component import Component, collect_by_name
from abm.model.feeds import feed, items, moderation, rankings
from abm.model.settings import Lever, ScenarioSettings, Tactic, Trait

COMPONENTS = (
    credence.CREDENCE,
    *BELIEF_MODELS.values(),
    forgetting.FORGETTING,
    anchors.ANCHORS,
    reading.READING,
    screening.SCREENING,
    norms.NORMS,
    norms.NORM_LEARNING,
    utilities.UTILITIES,
    reporting.REPORTING,
    posting.POSTING,
    cues.CUES,
    rationalization.RATIONALIZATION,
    silence.SILENCE,
    commitment.COMMITMENT,
    outgroups.OUTGROUP_WEIGHT,
    outgroups.OUTGROUP_TRUST,
    messages.MESSAGES,
    claims.LINKS,
    claims.GATEWAYS,
    weighting.EVIDENCE_WEIGHT,
    *claims.ALIGNMENT,
    items.ITEMS,
    feed.FEED,
    *rankings.RANKINGS.values(),
    moderation.LABELS,
    moderation.FRICTION,
    moderation.MUTING,
    *rewiring.REWIRING,
    rewiring.CONTACT,
)
TRAITS: dict[str, Trait] = collect_by_name(COMPONENTS, "traits")
LEVERS: dict[str, Lever] = collect_by_name(COMPONENTS, "levers")
TACTICS: dict[str, Tactic] = collect_by_name(COMPONENTS, "tactics")


def select_components(scenario: ScenarioSettings) -> tuple[Component, ...]:
    """The built-in components that a scenario uses for any of its claims."""
    other_models = [model for name, model in BELIEF_MODELS.items() if name != scenario.rules.belief]
    by_claim = scenario.split_claims()
    return tuple(each for each in COMPONENTS if each not in other_models and any(map(each.is_used, by_claim)))


def acts_under_belief(name: str, belief: str) -> bool:
    """Whether a trait or a lever can move a credence under a built-in belief model."""
    declaration, kind = (TRAITS[name], "traits") if name in TRAITS else (LEVERS[name], "levers")
    models = declaration.beliefs or [
        key for key, model in BELIEF_MODELS.items() if name in collect_by_name([model], kind)
    ]
    return not models or belief in models
