"""Cues: an agent shares a fabrication only if it would report that side under a cued norm."""

from abm.cognition.maths import ONE, ZERO, where
from abm.model.component import FLAG, Component, Variable
from abm.model.posting import argues_for
from abm.model.reading import is_fabricated
from abm.model.screening import WITHOUT_FABRICATIONS
from abm.model.settings import UNIT, Effect, Lever, is_lever_used
from abm.model.stages import Agent, ForEachAgent, Group, Phase, Repeat

CUED = ("cue_display",)


def apply_cue(agent: Agent, _group: Group) -> None:
    """A cue shows the share who back the item's side, so that is the share which it is blended into."""
    agent.uncued_norm, agent.last_report = agent.norm, agent.report
    is_for_h = agent.item > ZERO
    backing = where(is_for_h, agent.norm, ONE - agent.norm) * agent.cue_retention + agent.cue_display
    agent.norm = where(is_for_h, backing, ONE - backing)


def remove_cue(agent: Agent, _group: Group) -> None:
    agent.cued_report, agent.report, agent.norm = agent.report, agent.last_report, agent.uncued_norm


def decide_sharing_fabrication(agent: Agent, _group: Group) -> None:
    shares = (agent.accepted != 0) & argues_for(agent.item, agent.cued_report)
    agent.shares_item = where(is_fabricated(agent.item), shares, agent.shares_item != 0)


CUES = Component(
    levers=(
        Lever(
            "cue_weight",
            UNIT,
            "Weight of the `cue` in the norm under which an agent decides whether to post a fabrication.",
            "The agent posts a new fabrication only if it would report that side under a cued norm: q, moved the share "
            'dv of the way to a display that the share "cue" of peers back it.',
            (Effect("cue_retention"), Effect("cue_display", lambda _scenario, intervention: intervention.cue)),
            {
                **WITHOUT_FABRICATIONS,
                "cannot move a report that ignores peers": lambda situation: (
                    situation.is_fixed("conformity_utility", 0) or situation.group.reasoner == "motivated"
                ),
            },
            beliefs=("myside",),
        ),
    ),
    fields=(
        # Any number of stacked cues take a norm to norm * cue_retention + cue_display.
        Variable("cue_retention", default=1),
        Variable("cue_display", default=0),
        Variable("uncued_norm"),
        Variable("last_report", FLAG),
        Variable("cued_report", FLAG),
    ),
    stages=(
        ForEachAgent(Phase.CUE, apply_cue, when=CUED),
        Repeat(Phase.CUE, (Phase.UTILITY, Phase.MARGIN, Phase.REPORT), when=CUED),
        ForEachAgent(Phase.CUE, remove_cue, when=CUED),
        Repeat(Phase.CUE, (Phase.UTILITY,), when=CUED),
        ForEachAgent(Phase.SHARE, decide_sharing_fabrication, when=CUED),
    ),
    is_used=lambda scenario: is_lever_used(scenario, "cue_weight"),
)
