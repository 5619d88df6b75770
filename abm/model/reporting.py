"""Reporting the side with the greater expected utility (Priniski, Solanki & Horne 2022, eqs. 6 to 11)."""

from abm.cognition.decision import choose_report, contradicts, noisy_margin
from abm.cognition.maths import HALF, ONE, ZERO, Flag, Real, equation, to_uniform, where
from abm.cognition.reasoners import REASONERS, Reasoner, margin
from abm.model.component import Component, Draw, Parameter, Reduction, Signal, State, Variable
from abm.model.settings import Range, Trait
from abm.model.stages import INITIAL, Agent, ForEachAgent, Group, Phase

NOISY = ("choice_noise",)


def draw_initial_report(agent: Agent, _group: Group) -> None:
    """A fair coin stands for the last report, which settles a tie. Nothing is screened in step 0."""
    agent.report = to_uniform(agent.screen_draw) < HALF


@equation
def _compute_margin(agent: Agent, group: Group, sign_only: bool) -> Real:
    utilities = agent.accuracy_utility, agent.social_for, agent.social_against
    reasoner = Reasoner(group.directs_prior, group.weighs_report)
    return margin(reasoner, agent.log_odds, *utilities, group.payoff_always, sign_only)


def set_margin(agent: Agent, group: Group) -> None:
    agent.margin = _compute_margin(agent, group, False)


def set_margin_sign(agent: Agent, group: Group) -> None:
    """Without noise only the sign matters, which saves a logarithm."""
    agent.margin = _compute_margin(agent, group, True)


def add_noise(agent: Agent, _group: Group) -> None:
    agent.margin = noisy_margin(agent.margin, agent.choice_noise, to_uniform(agent.choice_draw))


def set_report(agent: Agent, _group: Group) -> None:
    agent.report = choose_report(agent.margin, agent.report != 0)


@equation
def is_falsifying(agent: Agent) -> Flag:
    return (agent.silent == 0) & contradicts(agent.report != 0, agent.log_odds)


def publish_stance(agent: Agent, _group: Group) -> None:
    agent.stance = where(agent.silent != 0, ZERO, where(agent.report != 0, ONE, -ONE))


# For the components that read single neighbours' reports: 1 for H, -1 against, and 0 for silence.
STANCE, PUBLISH_STANCE = State("stance", visible=True), ForEachAgent(Phase.PUBLISH, publish_stance)

REPORTING = Component(
    traits=(
        Trait(
            "choice_noise",
            0.0,
            Range(0, 1000),
            "Noise in the report. 0 takes the best report; 1 samples in proportion to expected utility.",
        ),
    ),
    fields=(Signal("report"), Variable("margin"), Draw("choice_draw", "content", "low")),
    parameters=(
        Parameter("weighs_report", "bool", lambda _, group: REASONERS[group.reasoner].weighs_report),
        Parameter("payoff_always", "bool", lambda scenario, _: scenario.rules.payoff == "always"),
    ),
    reductions=(Reduction("reports", lambda agent: agent.report != 0), Reduction("falsifiers", is_falsifying)),
    stages=(
        ForEachAgent(Phase.NORM, draw_initial_report, when=INITIAL),
        ForEachAgent(Phase.MARGIN, set_margin, when=NOISY),
        ForEachAgent(Phase.MARGIN, set_margin_sign, unless=NOISY),
        ForEachAgent(Phase.REPORT, add_noise, when=NOISY),
        ForEachAgent(Phase.REPORT, set_report),
    ),
)
