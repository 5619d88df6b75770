"""The scenario settings that a component can declare: traits, levers and tactics."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from pydantic_core import core_schema

# The scenario's schema is derived from the components, so they cannot import its classes.
# Where there are several claims, a component's functions get the scenario of one, from `split_claims`.
type ScenarioSettings = Any
type GroupSettings = Any


@dataclass(frozen=True)
class Range:
    """The values that a number may take. It validates them, and describes them in errors and the reference."""

    low: float
    high: float
    above: bool = False
    below: bool = False

    def __str__(self) -> str:
        low, high = (
            f"{end:g}" if abs(end) >= 1e15 and isinstance(end, float) else f"{end:,}" for end in (self.low, self.high)
        )
        if self.high == inf:
            return f"above {low}" if self.above else f"at least {low}"
        if self.above:
            return f"above {low} and {'below' if self.below else 'at most'} {high}"
        return f"at least {low} and below {high}" if self.below else f"from {low} to {high}"

    def __contains__(self, value: float) -> bool:
        at_open_end = (self.above and value == self.low) or (self.below and value == self.high)
        return self.low <= value <= self.high and not at_open_end

    def _validate_value(self, given: Any, convert: Callable[[Any], Any]) -> Any:
        if isinstance(given, bool):
            raise ValueError(f"must be a number {self}")
        value = convert(given)
        if isinstance(value, int | float):
            if value not in self:
                raise ValueError(f"must be {self}")
        elif value is not None and not self.low <= value.low <= value.high <= self.high:
            raise ValueError(f"draws values from {value.low:g} to {value.high:g}, but they must be {self}")
        return value

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_wrap_validator_function(self._validate_value, handler(source))


UNIT, GAIN, UTILITY = Range(0, 1), Range(0, 1000), Range(0, 1_000_000)

type IneffectiveConditions = Mapping[str, Callable[[Situation], bool]]
"""By the reason that a warning gives: tests for the situations in which a setting can have no effect."""


@dataclass(frozen=True, eq=False)
class Trait:
    """A key of `[agents]` and `[groups.NAME]`. Stages read its value, after any doses, as `agent.NAME`."""

    name: str
    default: float | Mapping[str, Any]
    """A number, or the table of a distribution."""
    allowed: Range
    description: str
    ineffective_if: IneffectiveConditions = field(default_factory=dict)
    encode: Callable[[ScenarioSettings, Any], Any] = lambda _scenario, values: values
    """From the scenario's values to those that stages read."""
    decode: Callable[[Any], Any] = lambda values: values
    by_claim: bool = False
    """Whether it is drawn independently for each claim."""
    beliefs: tuple[str, ...] = ()
    """The only belief models under which it can move a credence, if it is not declared by those themselves."""


def is_trait_used(scenario: ScenarioSettings, trait: str, neutral: float = 0) -> bool:
    """Whether the trait is other than `neutral` in some group, for some claim."""
    return any(each.get_trait(group, trait) != neutral for each in scenario.split_claims() for group in each.groups)


def is_lever_used(scenario: ScenarioSettings, lever: str) -> bool:
    return any(each.levers[lever] for arm in scenario.arms.values() for each in arm)


class Poll(NamedTuple):
    """The share `reduction` / (agents - `excluded`) of the agent's group just before the last delivery."""

    reduction: str
    excluded: str | None = None


@dataclass(frozen=True)
class Effect:
    """The one operation of every lever and tactic: x becomes (1 - w) x + w * target, with w = dose * value.

    A reduction has the target 0, a gain the target 1, and a proportional rise is a reduction with the `sign` -1.
    """

    variable: str
    target: float | Callable[[ScenarioSettings, Any], float | Poll] = 0.0
    """A number, or a function of the scenario and of the intervention or campaign."""
    sign: int = 1
    after_campaigns: bool = False
    """Levers otherwise apply before campaigns do."""


@dataclass(frozen=True)
class Situation:
    """What one group can encounter: in the whole run, or from an intervention's first delivery on."""

    scenario: ScenarioSettings
    group_name: str
    tactics: frozenset[str]
    has_items: bool
    has_fabrications: bool
    has_outgroup: bool

    @property
    def group(self) -> GroupSettings:
        return self.scenario.groups[self.group_name]

    def is_fixed(self, trait: str, value: float) -> bool:
        return bool(self.scenario.get_trait(self.group_name, trait) == value)


@dataclass(frozen=True, eq=False)
class Lever:
    """A key of an intervention."""

    name: str
    allowed: Range
    description: str
    formula: str
    """For the report: what the value v does at the dose d."""
    effects: tuple[Effect, ...]
    ineffective_if: IneffectiveConditions = field(default_factory=dict)
    beliefs: tuple[str, ...] = ()
    """As for a `Trait`."""
    reaches_committed: bool = False


@dataclass(frozen=True, eq=False)
class Tactic:
    """A key of a campaign."""

    name: str
    allowed: Range
    description: str
    formula: str
    effect: Effect
    ineffective_if: IneffectiveConditions = field(default_factory=dict)
    resistance: str | None = None
    """The name of the lever that scales this tactic down."""

    @property
    def exposure(self) -> str:
        """The variable that holds the share of the tactic which an agent does not resist."""
        return f"{self.name}_exposure"

    def derive_lever(self, obstacles: IneffectiveConditions) -> Lever:
        """The lever named by `resistance`."""
        assert self.resistance is not None
        return Lever(
            self.resistance,
            UNIT,
            f"Share of campaigns' `{self.name}` resisted.",
            f"Campaigns' {self.name} is multiplied by 1 - dv.",
            (Effect(self.exposure),),
            {
                f"has no {self.name.replace('_', ' ')} to resist": lambda situation: self.name not in situation.tactics,
                **obstacles,
            },
        )
