"""A component: one mechanism of the model, with all that it needs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from abm.cognition.maths import Real
from abm.model.settings import GroupSettings, IneffectiveConditions, Lever, ScenarioSettings, Tactic, Trait
from abm.model.stages import Agent, Stage

FLOAT, FLAG, BITS = "float32", "int32", "uint32"


@dataclass(frozen=True)
class Variable:
    """`agent.NAME` within one step. One that only an unused component declares is 0."""

    name: str
    dtype: str = FLOAT
    default: float | None = None
    """If given, each step starts with this value."""
    error: str | None = None
    """If given, the run stops with this message once the variable is not 0."""


@dataclass(frozen=True)
class State:
    """An `agent.NAME` that is kept from step to step. It starts at 0."""

    name: str
    dtype: str = FLOAT
    visible: bool = False
    """Whether neighbours can read its value of the step before."""


@dataclass(frozen=True)
class Signal:
    """A flag `agent.NAME` that is kept from step to step.

    `agent.NAME_weight` is the weight of the neighbours who had it set in the step before, out of `agent.total_weight`.
    """

    name: str


@dataclass(frozen=True)
class Draw:
    """32 random bits `agent.NAME`: one half of a hash of the seed, the replicate, `stream`, the step and the agent."""

    name: str
    stream: str
    half: Literal["high", "low"]


@dataclass(frozen=True)
class Parameter:
    """`group.NAME`: a value that all agents of a group share."""

    name: str
    dtype: Literal["float32", "int32", "bool"]
    get_value: Callable[[ScenarioSettings, GroupSettings], Any]


@dataclass(frozen=True)
class Reduction:
    """The sum over each group, at the end of every step, of a share from 0 to 1. Measures are derived from these."""

    name: str
    function: Callable[[Agent], Real]
    squared: bool = False


@dataclass(frozen=True)
class ClaimProduct:
    """Like a `Reduction`, of the product of the variable `source` for this claim and for a later one."""

    name: str
    source: str
    claim: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Component:
    traits: tuple[Trait, ...] = ()
    levers: tuple[Lever, ...] = ()
    tactics: tuple[Tactic, ...] = ()
    settings: Mapping[str, IneffectiveConditions] = field(default_factory=dict)
    """The keys of `[world]` and `[rules]` that act through it, if some situations leave them without effect."""
    fields: tuple[Variable | State | Signal | Draw, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    reductions: tuple[Reduction | ClaimProduct, ...] = ()
    stages: tuple[Stage, ...] = ()
    columns: tuple[str, ...] = ()
    """The fields that it adds to the tables of agents."""
    is_used: Callable[[ScenarioSettings], bool] = lambda _scenario: True
    description: str = ""
    """For a belief model or a ranking: its rule, as the report states it."""


def collect_by_name(components: Iterable[Component], attribute: str) -> dict[str, Any]:
    """The components' declarations of one kind, such as "traits". Several components may share one."""
    return {each.name: each for component in components for each in getattr(component, attribute)}


def count_state_bytes(components: Iterable[Component]) -> int:
    """What the components keep for each agent. A signal has a flag, a weight and an entry in the list of changes."""
    fields = collect_by_name(components, "fields").values()
    return sum(4 * (1 + each.visible) if isinstance(each, State) else 9 * isinstance(each, Signal) for each in fields)
