"""Networks that change: agents replace neighbours who report the other side, and interventions add ties."""

from abm.cognition.maths import ONE, ZERO, Flag, Real, to_uniform, where
from abm.model.component import Component, Draw, Parameter, State
from abm.model.reporting import PUBLISH_STANCE, STANCE
from abm.model.settings import UNIT, Lever, Range, Trait, is_trait_used
from abm.model.stages import INITIAL, PARTNERS, Agent, ForEachAgent, Group, Phase, Rewire

REWIRE_RATE = Trait(
    "rewire_rate",
    0.0,
    UNIT,
    "Chance, in each step, of dropping a neighbour who reports the other side and taking up another.",
)


def decide_rewiring(agent: Agent, _group: Group) -> None:
    agent.rewires = where(to_uniform(agent.rewire_draw) < agent.rewire_rate, ONE, ZERO)


def is_opponent(side: Real, neighbour_side: Real) -> Flag:
    return side * neighbour_side < ZERO


def _declare_rewiring(partners: str) -> Component:
    return Component(
        traits=(REWIRE_RATE,),
        fields=(STANCE, State("rewires"), Draw("rewire_draw", "conduct", "low")),
        parameters=(Parameter("drives_rewiring", "bool", lambda scenario, _: scenario.claim == scenario.rewire_claim),),
        stages=(
            ForEachAgent(Phase.PUBLISH, decide_rewiring),
            PUBLISH_STANCE,
            Rewire(Phase.FINISH, "rewires", "stance", is_opponent, partners, when=("drives_rewiring",), unless=INITIAL),
        ),
        is_used=lambda scenario: is_trait_used(scenario, "rewire_rate") and scenario.rules.rewire_to == partners,
    )


REWIRING = tuple(map(_declare_rewiring, PARTNERS))
# The engine adds these ties between steps, so the lever modifies no variable.
CONTACT = Component(
    levers=(
        Lever(
            "new_ties",
            Range(0, 100),
            "Mean number of ties to other groups that a reached agent gains at each delivery. They do not fade.",
            "At each delivery, a reached agent comes to hear v random members of other groups, on average. "
            "These ties do not fade.",
            (),
            {"has no other group to link to": lambda situation: not situation.has_outgroup},
        ),
    )
)
