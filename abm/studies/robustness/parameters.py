"""An uncertain setting, and the default range of each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import Any, Literal, get_args

import numpy as np
from scipy.special import expit, logit

from abm.evidence import KIND_SETTINGS, SETTINGS, Evidence
from abm.evidence.rows import get_intervention_value
from abm.measures import Values
from abm.model import LEVERS, TACTICS, TRAITS
from abm.model.settings import Range
from abm.scenario import Intervention, Rules, Scenario, Traits, World
from abm.scenario.keys import join_key
from abm.scenario.schema.distributions import Beta, Normal
from abm.scenario.schema.fields import Settings
from abm.scenario.schema.rules import MAX_LINK_SUM, Feed

FACTOR = 2
HALF_TO_DOUBLE = "half to double"
OPTIONAL_TRAITS = (
    "norm_learning_rate",
    "choice_noise",
    "rationalization",
    "silence_utility",
    "outgroup_weight",
    "outgroup_trust",
    "rewire_rate",
)
"""Those whose default switches a mechanism off. It stays off: with it, the scenario would be another model."""


@dataclass(frozen=True)
class Parameter:
    """A setting with its distribution: uniform on `scale` from `low` to `high`, or over `choices`."""

    key: str
    origin: str
    low: float = np.nan
    high: float = np.nan
    scale: Literal["linear", "log", "odds", "choice"] = "linear"
    is_integer: bool = False
    choices: tuple[Any, ...] = ()
    labels: tuple[Any, ...] = ()
    """For each of `choices`, its number or text in the tables."""
    stream: str = ""
    """Parameters with the same stream take the same quantile in each draw. Default: the key."""

    def compute_values(self, quantiles: Values) -> list[Any]:
        if self.choices:
            return [self.choices[int(each * len(self.choices))] for each in quantiles]
        low, high = self.low, self.high + self.is_integer
        if self.scale == "odds":
            values = expit(logit(low) + (logit(high) - logit(low)) * quantiles)
        else:
            values = low * (high / low) ** quantiles if self.scale == "log" else low + (high - low) * quantiles
        return [int(each // 1) if self.is_integer else float(f"{each:.9g}") for each in values]

    def compute_labels(self, quantiles: Values) -> list[Any]:
        return replace(self, choices=self.labels).compute_values(quantiles)


def list_default_parameters(scenario: Scenario) -> list[Parameter]:
    """Every behavioural setting that has a range, including those on which no result depends."""
    found = [*_iter_traits(scenario), *_iter_environment(scenario), *_iter_interventions(scenario)]
    parameters = list({each.key: each for each in found if each and each.low < each.high}.values())
    for name in ("myside", "payoff"):
        choices = get_args(Rules.model_fields[name].annotation)
        parameters.append(Parameter(f"rules.{name}", "every rule", scale="choice", choices=choices, labels=choices))
    return parameters


def _build_parameter(
    key: str, value: float, allowed: Range, default: float | None = None, evidence: Evidence | None = None
) -> Parameter | None:
    """None for a value that switches something off: 0, infinity, or a probability that was changed to 1."""
    is_integer = isinstance(value, int)
    if value in (0, inf):
        return None
    if evidence and value == default:
        return Parameter(key, evidence.status, evidence.low, evidence.high, is_integer=is_integer)
    if allowed.low >= 0 and allowed.high == 1:
        low, high = expit(logit(value) + np.log([1 / FACTOR, FACTOR]))
        return Parameter(key, HALF_TO_DOUBLE, max(low, allowed.low), high, "odds")
    low, high = np.clip(sorted([value / FACTOR, value * FACTOR]), allowed.low, allowed.high)
    return Parameter(key, HALF_TO_DOUBLE, ceil(low) if is_integer else low, high, "log", is_integer)


def _get_allowed_range(model: type[Settings], name: str) -> Range:
    return next(each for each in model.model_fields[name].metadata if isinstance(each, Range))


def _iter_traits(scenario: Scenario) -> Iterator[Parameter | None]:
    """Traits from the user's data, and uniform distributions, which have no `mean` key, get no range."""
    defaults = Traits()
    for name, trait in TRAITS.items():
        default, evidence = getattr(defaults, name), SETTINGS.get(f"agents.{name}")
        default_mean = getattr(default, "mean", default)
        views = scenario.split_claims()
        used = {
            view.find_trait_key(group, name): view.get_trait(group, name) for view in views for group in view.groups
        }
        for key, value in used.items():
            key = _quote_names(scenario, key)
            if isinstance(value, Beta):
                yield _build_parameter(f"{key}.mean", value.mean, Range(0, 1), default_mean, evidence)
                yield _build_parameter(
                    f"{key}.concentration",
                    value.concentration,
                    _get_allowed_range(Beta, "concentration"),
                    getattr(default, "concentration", None),
                    SETTINGS.get(f"agents.{name}.concentration"),
                )
            elif isinstance(value, Normal):
                yield _build_parameter(f"{key}.mean", value.mean, Range(value.low, value.high))
            elif isinstance(value, int | float) and not (name in OPTIONAL_TRAITS and value == default):
                yield _build_parameter(key, float(value), trait.allowed, default_mean, evidence)


def _quote_names(scenario: Scenario, key: str) -> str:
    """`find_trait_key` does not quote a group or a claim whose name contains a dot."""
    for table, names in (("groups", scenario.groups), ("claims", scenario.claims)):
        for name in sorted((each for each in names if "." in each), key=len, reverse=True):
            key = key.replace(f"{table}.{name}.", f"{join_key([table, name])}.", 1)
    return key


def _iter_environment(scenario: Scenario) -> Iterator[Parameter | None]:
    """The claims, the feed, the rules and the campaigns."""
    tables: list[tuple[list[str], str, type[Settings], Any]] = [
        (["claims", view.claim] if view.claim else ["world"], "world", World, view.world)
        for view in scenario.split_claims()
    ]
    tables += [(["feed"], "feed", Feed, scenario.feed), (["rules"], "rules", Rules, scenario.rules)]
    for parts, table, model, settings in tables:
        for name, field in model.model_fields.items():
            if settings and (evidence := SETTINGS.get(f"{table}.{name}")):
                key, allowed = join_key([*parts, name]), _get_allowed_range(model, name)
                yield _build_parameter(key, getattr(settings, name), allowed, field.default, evidence)
    for name, claim in scenario.claims.items():
        total = sum(map(abs, claim.links.values()))
        for other, weight in claim.links.items():
            limit = abs(weight) * MAX_LINK_SUM / (total or 1)
            yield _build_parameter(join_key(["claims", name, "links", other]), weight, Range(-limit, limit))
    for index, campaign in enumerate(scenario.campaigns):
        for name, tactic in TACTICS.items():
            yield _build_parameter(f"campaigns.{index}.{name}", getattr(campaign, name), tactic.allowed)


def _iter_interventions(scenario: Scenario) -> Iterator[Parameter]:
    """A kind is as strong in one arm as in another, so arms that differ in timing or target share each draw."""
    for arm, interventions in scenario.arms.items():
        for index, intervention in enumerate(interventions):
            kind = intervention.kind
            default = Intervention(kind=kind, at=1, ranking="random")  # feed_change requires a ranking
            for name in dict.fromkeys([*LEVERS, *KIND_SETTINGS[kind]]):
                stated = getattr(intervention, name)
                parameter = _build_parameter(
                    join_key(["arms", arm, str(index), name]),
                    stated if isinstance(stated, int) else get_intervention_value(intervention, name),
                    LEVERS[name].allowed if name in LEVERS else _get_allowed_range(Intervention, name),
                    get_intervention_value(default, name),
                    KIND_SETTINGS[kind].get(name),
                )
                if parameter:
                    yield replace(parameter, stream=f"{kind}.{name}")
