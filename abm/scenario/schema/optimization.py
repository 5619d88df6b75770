"""A budget, the objectives and the options to choose among, written in the scenario file."""

from collections import Counter
from math import inf
from typing import Annotated, Any, Literal, Self

from pydantic import Field, create_model, model_validator

from abm.model.settings import Range
from abm.scenario.schema.fields import MAX_AGENTS, MAX_REPLICATES, MAX_STEPS, OneOrMore, SettingError, Settings
from abm.scenario.schema.influences import PLATFORM_KINDS, TARGETS, Intervention

MAX_OPTIONS, MAX_DELIVERY_STEPS, MAX_OBJECTIVES, MAX_COST = 12, 24, 4, 1e15
SHARED_KEYS = tuple(key for key in Intervention.model_fields if key not in ("at", "target", "count", "coverage", "ids"))
"""The keys of an intervention that an option has too, with the same meaning."""

_SHARED_FIELDS: dict[str, Any] = {
    key: (field.annotation, field) for key, field in Intervention.model_fields.items() if key in SHARED_KEYS
}
_SharedSettings = create_model("_SharedSettings", __base__=Settings, __module__=__name__, **_SHARED_FIELDS)


class Option(_SharedSettings):  # type: ignore[misc, valid-type]
    """An intervention that a plan may use once. It also takes an intervention's keys, except `coverage` and `ids`."""

    cost: Annotated[float, Range(0, MAX_COST, above=True)]
    """The cost for each agent and delivery. For a platform's kind it is a fixed cost, whatever the reach."""
    at: Annotated[OneOrMore[Annotated[int, Range(1, MAX_STEPS)]], Field(min_length=1, max_length=MAX_DELIVERY_STEPS)]
    """The steps to choose from. A plan may take several, as boosters, but only one for a platform's kind."""
    target: Annotated[OneOrMore[Literal[TARGETS]], Field(min_length=1)] = ("random",)  # type: ignore[valid-type]
    """The targets to choose from."""
    count: Annotated[int | None, Range(1, MAX_AGENTS)] = None
    """The most agents that it may reach. A platform's kind always reaches that many. Default: all eligible agents."""
    name: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """Its name in the results. Default: the kind, numbered if several options have it."""

    @model_validator(mode="after")
    def _check_option(self) -> Self:
        Intervention.model_construct(**self._get_shared_settings()).check_ranking()
        if self.name and not self.name.isprintable():
            raise SettingError("name", f" = {self.name!r}: a name must be one line of visible text.")
        return self

    @property
    def has_fixed_cost(self) -> bool:
        return self.kind in PLATFORM_KINDS

    def build_intervention(self, scenario_format: int) -> Intervention:
        """With every step of `at`, the first target, and the option's `count`."""
        intervention = Intervention(**self._get_shared_settings(), at=self.at, target=self.target[0], count=self.count)
        return intervention.copy_with_format(scenario_format)

    def _get_shared_settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in SHARED_KEYS}


class Optimization(Settings):
    """What `abm optimize` searches for. Other commands ignore it."""

    budget: Annotated[float, Range(0, MAX_COST, above=True)]
    """The most that a plan may cost, in the unit of the options' costs."""
    minimize: OneOrMore[str] = ()
    """The measures to lower. Two or more objectives, with those of `maximize`, ask for a Pareto front."""
    maximize: OneOrMore[str] = ()
    """The measures to raise."""
    group: str = "all"
    """The group in which the objectives are measured."""
    claims: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The claims over which each objective is averaged. Default: all."""
    brier_tolerance: Annotated[float, Range(0, inf)] = 0.0
    """How much a plan may raise the Brier score of any claim. `inf` removes the constraint."""
    confirmation_replicates: Annotated[int, Range(2, MAX_REPLICATES)] = 100
    """The number of fresh replicates, or with `--robust` parameter sets, on which the finalists are confirmed."""
    options: Annotated[OneOrMore[Option], Field(min_length=1, max_length=MAX_OPTIONS)]
    """The interventions to choose among, each a table `[[optimization.options]]`."""

    @model_validator(mode="after")
    def _check_optimization(self) -> Self:
        if not self.measures:
            raise SettingError("minimize", ' is missing. Give it, or maximize, as in minimize = "false_posts".')
        key = "maximize" if self.maximize else "minimize"
        if len(self.measures) > MAX_OBJECTIVES:
            raise SettingError(key, f": there are {len(self.measures)} objectives; the limit is {MAX_OBJECTIVES}.")
        for setting, names in ((key, self.measures), ("options", self.option_names)):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise SettingError(setting, f": {repeated[0]!r} is named twice. Each name must be distinct.")
        return self

    @property
    def measures(self) -> tuple[str, ...]:
        """The objectives, in order."""
        return (*self.minimize, *self.maximize)

    @property
    def option_names(self) -> list[str]:
        kinds = Counter(each.kind for each in self.options if not each.name)
        return [
            each.name or (each.kind if kinds[each.kind] == 1 else f"{each.kind}_{index}")
            for index, each in enumerate(self.options)
        ]
