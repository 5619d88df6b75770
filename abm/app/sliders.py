"""What each slider does to a scenario."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import floor
from types import FunctionType
from typing import Any

from abm.extend import find_extension
from abm.introspection import find_references
from abm.model import LEVERS
from abm.model.beliefs import BELIEF_MODELS
from abm.scenario import Beta, Scenario

type Overrides = dict[str, Any]

MAX_MULTIPLIER = 3.0
# Myside bias and the mean of a beta distribution must stay below 1.
BELOW_ONE = 0.99
BELIEF_SLIDERS = {
    "myside": ("Myside bias", 0.6, BELOW_ONE),
    "assimilation_bias": ("Assimilation bias", 3.0, 100.0),
    "confidence_bound": ("Confidence bound", 1.0, 1.0),
    "peer_trust": ("Peer trust", 1.0, 1.0),
}
"""By trait: the label, the default maximum and the limit."""


@dataclass(frozen=True)
class SliderSpec:
    label: str
    start: float = 0.0
    """Its value for the base scenario."""
    maximum: float = 1.0
    build_overrides: Callable[[float], Overrides] = lambda _value: {}
    relative: bool = False
    """Whether it multiplies the scenario's values, since no one number stands for them."""
    disabled_reason: str = ""
    """Set if the scenario has no such setting."""

    @property
    def step(self) -> float:
        return 0.01 if self.maximum <= MAX_MULTIPLIER else 0.1

    def format_value(self, value: float) -> str:
        if self.disabled_reason:
            return self.disabled_reason
        return f"\N{MULTIPLICATION SIGN} {value:g}" if self.relative else f"{value:g}"


def build_sliders(scenario: Scenario, arm: str) -> dict[str, SliderSpec]:
    traits = _find_belief_traits(scenario)
    return {
        **{name: _build_trait_slider(scenario, name, *each) for name, each in BELIEF_SLIDERS.items() if name in traits},
        "conformity": _build_trait_slider(scenario, "conformity_utility", "Conformity", default_maximum=12, limit=1e6),
        "homophily": _build_homophily_slider(scenario),
        "strength": _build_strength_slider(scenario, arm),
    }


def _find_belief_traits(scenario: Scenario) -> set[str]:
    """The parameters of the scenario's belief model. For a user's model, all names that its code reads."""
    belief = scenario.rules.belief
    if belief in BELIEF_MODELS:
        rates = [] if belief == "myside" else ["peer_trust"]
        return {*(trait.name for trait in BELIEF_MODELS[belief].traits), *rates}
    references = find_references(find_extension("belief_model", belief).function, contents=False)
    return {name for each in references if isinstance(each, FunctionType) for name in each.__code__.co_names}


def _build_trait_slider(scenario: Scenario, trait: str, label: str, default_maximum: float, limit: float) -> SliderSpec:
    """It acts on every group, for every claim."""
    values: list[Any] = [view.get_trait(group, trait) for view in scenario.split_claims() for group in view.groups]

    def build_overrides(change: Callable[[Any, float], Any], position: float) -> Overrides:
        def update_table(table: Any) -> Any:
            value, claims = getattr(table, trait), getattr(table, "claims", None)
            changes = {} if value is None else {trait: change(value, position)}
            if claims:
                changes["claims"] = {name: update_table(each) for name, each in claims.items()}
            return table.model_copy(update=changes)

        # Whole tables, since a group's name may hold anything that a dotted key gives a meaning to.
        overrides: Overrides = {"groups": {name: update_table(group) for name, group in scenario.groups.items()}}
        if any(getattr(group, trait) is None for group in scenario.groups.values()):
            overrides[f"agents.{trait}"] = change(getattr(scenario.agents, trait), position)
        return overrides

    first = values[0]
    if all(value == first for value in values):
        if isinstance(first, float):
            maximum = min(max(default_maximum, 2 * first), limit)
            return SliderSpec(label, first, maximum, partial(build_overrides, lambda _old, new: new))
        if isinstance(first, Beta):
            maximum = max(min(default_maximum, BELOW_ONE), first.mean)
            return SliderSpec(f"{label} (mean)", first.mean, maximum, partial(build_overrides, _replace_mean))
    bounds = [
        (each.mean, BELOW_ONE) if isinstance(each, Beta) else (getattr(each, "high", each), limit) for each in values
    ]
    return SliderSpec(label, 1, _find_max_multiplier(bounds), partial(build_overrides, _scale_value), relative=True)


def _build_homophily_slider(scenario: Scenario) -> SliderSpec:
    homophily = getattr(scenario.network, "homophily", None)
    if len(scenario.groups) == 1:
        return SliderSpec("Homophily", disabled_reason="there is one group")
    if homophily is None or scenario.network.shuffle:
        return SliderSpec("Homophily", disabled_reason="this network has none to set")
    return SliderSpec("Homophily", homophily, 1, lambda to: {"network.homophily": to})


def _build_strength_slider(scenario: Scenario, arm: str) -> SliderSpec:
    label, interventions = "Intervention strength", scenario.get_interventions(arm)
    levers = [(size, LEVERS[name].allowed.high) for each in interventions for name, size in each.levers.items() if size]
    if not levers:
        return SliderSpec(label, disabled_reason="no lever is in use")

    def build_overrides(multiplier: float) -> Overrides:
        scaled = []
        for each in interventions:
            changes = {lever: _scale_value(value, multiplier) for lever, value in each.levers.items()}
            # A `reshare_limit` has no strength to scale, but at 0 the arm must equal control.
            scaled.append(each.model_copy(update=changes if multiplier else changes | {"reshare_limit": None}))
        return {"arms": {**scenario.arms, arm: scaled}}

    return SliderSpec(label, 1, _find_max_multiplier(levers), build_overrides, relative=True)


def _find_max_multiplier(values_and_limits: list[tuple[float, float]]) -> float:
    """The greatest multiplier that keeps every value within its limit."""
    multiplier = min([MAX_MULTIPLIER, *(limit / value for value, limit in values_and_limits if value)])
    return max(floor(100 * multiplier) / 100, 1)


def _replace_mean(beta: Beta, mean: float) -> Beta | float:
    return beta.model_copy(update={"mean": mean}) if mean else 0.0


def _scale_value(trait: Any, multiplier: float) -> Any:
    """A number, a distribution or a column's mapping, with every value multiplied."""
    if not multiplier:
        return 0.0
    if isinstance(trait, float | int):
        return float(f"{trait * multiplier:.12g}")
    if isinstance(trait, Beta):
        return _replace_mean(trait, _scale_value(trait.mean, multiplier))
    sizes = {key: getattr(trait, key) for key in ("low", "high", "mean", "sd", "missing") if key in vars(trait)}
    changes = {key: _scale_value(size, multiplier) for key, size in sizes.items() if isinstance(size, float)}
    if hasattr(trait, "values_at_ends"):
        changes["onto"] = tuple(_scale_value(end, multiplier) for end in trait.values_at_ends)
    return trait.model_copy(update=changes)
