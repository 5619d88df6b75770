"""How several claims act on one another: links, gateways, and the alignment of credences."""

from collections.abc import Callable

from abm.cognition.maths import HALF, ONE, ZERO, Constant, clip, log, to_credence, where
from abm.model.component import ClaimProduct, Component, Parameter, Variable
from abm.model.reading import is_fabricated
from abm.model.settings import ScenarioSettings
from abm.model.stages import INITIAL, MAX_CLAIMS, Agent, ForEachAgent, Group, Phase, SumClaims

TWO, MAX_STRENGTH = Constant(2), Constant(40)


def declare_claim_weights(name: str, get_weight: Callable[[ScenarioSettings, str], float]) -> tuple[Parameter, ...]:
    """The weights of a `SumClaims`, from a function of one claim's scenario and another claim's name."""

    def declare_weight(index: int) -> Parameter:
        return Parameter(
            f"{name}_{index}",
            "float32",
            lambda scenario, _: (
                get_weight(scenario, list(scenario.claims)[index]) if index < len(scenario.claims) else 0
            ),
        )

    return tuple(map(declare_weight, range(MAX_CLAIMS)))


def recall_leaning(agent: Agent, _group: Group) -> None:
    agent.last_leaning = TWO * to_credence(agent.log_odds) - ONE


LINKS = Component(
    fields=(Variable("last_leaning"), Variable("link_shift")),
    parameters=declare_claim_weights("link", lambda scenario, other: scenario.links.get(other, 0)),
    stages=(
        ForEachAgent(Phase.RECALL, recall_leaning, unless=INITIAL),
        SumClaims(Phase.RECALL, "last_leaning", "link", into="link_shift", unless=INITIAL),
    ),
    is_used=lambda scenario: any(scenario.links.values()),
)


def recall_log_odds(agent: Agent, _group: Group) -> None:
    agent.last_log_odds = agent.log_odds


def weigh_source(agent: Agent, _group: Group) -> None:
    """Bayes' rule on the claim and on its source's reliability. An unreliable source argues for a side at random."""
    strength = clip(agent.strength, MAX_STRENGTH)
    for_h, against = to_credence(strength), to_credence(-strength)
    trust, noise = to_credence(agent.trust_log_odds), HALF * to_credence(-agent.trust_log_odds)
    agreement = to_credence(agent.log_odds) * for_h + to_credence(-agent.log_odds) * against
    applies = (agent.accepted != 0) & (agent.from_media != 0) & (not is_fabricated(agent.item))
    agent.strength = where(applies, log((trust * for_h + noise) / (trust * against + noise)), agent.strength)
    agent.trust_evidence = where(applies, log(TWO * agreement), ZERO)


def learn_trust(agent: Agent, group: Group) -> None:
    agent.log_odds = clip(agent.log_odds + agent.trust_shift, group.max_log_odds)


GATEWAYS = Component(
    fields=tuple(map(Variable, ("last_log_odds", "trust_log_odds", "trust_evidence", "trust_shift"))),
    parameters=(
        Parameter("has_gateway", "bool", lambda scenario, _: scenario.gateway is not None),
        *declare_claim_weights("gateway", lambda scenario, other: scenario.gateway == other),
        *declare_claim_weights("dependent", lambda scenario, other: scenario.claims[other].gateway == scenario.claim),
    ),
    stages=(
        ForEachAgent(Phase.RECALL, recall_log_odds, unless=INITIAL),
        SumClaims(Phase.RECALL, "last_log_odds", "gateway", into="trust_log_odds", when=("has_gateway",)),
        ForEachAgent(Phase.WEIGH, weigh_source, when=("has_gateway",), unless=INITIAL),
        SumClaims(Phase.GATEWAY, "trust_evidence", "dependent", into="trust_shift", unless=INITIAL),
        ForEachAgent(Phase.GATEWAY, learn_trust, unless=INITIAL),
    ),
    is_used=lambda scenario: scenario.gateway is not None,
)


def _declare_alignment(index: int) -> Component:
    return Component(
        reductions=(ClaimProduct(f"credence_product_{index}", "credence", index),),
        is_used=lambda scenario: index < len(scenario.claims),
    )


ALIGNMENT = tuple(map(_declare_alignment, range(1, MAX_CLAIMS)))
