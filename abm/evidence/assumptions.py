"""The levers in a scenario's arms whose values no evidence supports."""

from abm.errors import join_items
from abm.evidence.rows import get_intervention_value
from abm.evidence.table import KIND_SETTINGS
from abm.scenario import Intervention, Scenario
from abm.scenario.validation.ineffective_settings import find_ineffective_settings

MAX_ARMS_DESCRIBED = 8
# These act in a delivery's step only, whatever the half-life.
UNFADING_LEVERS = {"message_strength", "new_ties"}


def find_assumed_levers(scenario: Scenario) -> dict[str, list[str]]:
    """By arm, the levers and half-lives that can have an effect, and are assumed or set outside their ranges."""
    ineffective = {tuple(setting.key) for setting in find_ineffective_settings(scenario)}
    assumed = {}
    for arm, interventions in scenario.arms.items():
        names = []
        for index, intervention in enumerate(interventions):
            key = ("arms", arm, str(index))
            if key[:2] in ineffective or key in ineffective:
                continue
            active = [name for name, value in intervention.levers.items() if value and (*key, name) not in ineffective]
            if set(active) - UNFADING_LEVERS:
                active.append("half_life")
            names += [name for name in active if _is_assumed(intervention, name)]
        if names:
            assumed[arm] = list(dict.fromkeys(names))
    return assumed


def describe_assumed_levers(scenario: Scenario) -> str:
    """One sentence that names them, or "" if there are none."""
    arms = [f"{arm} ({', '.join(names)})" for arm, names in find_assumed_levers(scenario).items()]
    listed = join_items(arms, MAX_ARMS_DESCRIBED)
    return f"These arms depend on values that are assumed, not measured: {listed}." if arms else ""


def _is_assumed(intervention: Intervention, name: str) -> bool:
    evidence = KIND_SETTINGS[intervention.kind].get(name)
    if evidence is None or evidence.status == "assumed":
        return True
    return not evidence.low <= get_intervention_value(intervention, name) <= evidence.high
