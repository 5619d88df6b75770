"""The order of a step, and the kinds of stage that a component can add to it.

A stage's functions are plain Python without loops, of one `agent` or one tie. The engine compiles them into its loops.
`agent.NAME` is any trait, variable, state or draw that a component declares, and `group.NAME` any parameter.
The engine itself supplies those in `abm.engine.layout.ENGINE`, such as `agent.neighbour` and `group.step`.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum, auto
from typing import Any, NamedTuple

from abm.cognition.maths import Flag, Real
from abm.model.settings import ScenarioSettings

type Agent = Any
type Group = Any

MAX_CLAIMS = 8
PARTNERS = ("random", "friend_of_friend", "like_minded")
INITIAL = ("initial",)
"""The condition that holds in step 0."""


class Phase(IntEnum):
    """A step, from top to bottom. Within a phase, stages run in the order of `abm.model.COMPONENTS`."""

    RECALL = auto()  # keep values of the step before that later phases overwrite
    NORM = auto()  # perceive the neighbours' reports
    DOSE = auto()  # interventions and campaigns modify the traits and the norm
    LEARN = auto()  # blend that norm with the last one
    UTILITY = auto()  # the social utility of each report
    ANCHOR = auto()
    FORGET = auto()
    SOURCE = auto()  # the media, or one neighbour
    LISTEN = auto()  # a classical belief model hears that neighbour's opinion
    CANDIDATE = auto()  # a feed repeats this phase and the next two, to choose the author
    SCORE = auto()
    SELECT = auto()
    READ = auto()  # one item
    IDENTIFY = auto()  # the item's origin, age and depth
    SCREEN = auto()  # accept or reject it
    WEIGH = auto()  # discount its strength for its source
    UPDATE = auto()  # the belief model
    CUE = auto()  # the report that the agent would make under a cued norm
    MARGIN = auto()  # how far it leans to reporting H
    SILENCE = auto()
    REPORT = auto()
    SHARE = auto()  # whether the item is to be its post
    POST = auto()
    RATIONALIZE = auto()
    GATEWAY = auto()  # trust in a source learns from the claims that depend on it
    COMMIT = auto()  # committed agents overwrite the results of all earlier phases
    MUTE = auto()
    PUBLISH = auto()  # values derived from the final state, for measures and for neighbours
    FINISH = auto()  # once every agent has finished the step: count reshares, and rewire


@dataclass(frozen=True)
class Stage:
    """It runs for a block of agents if every name in `when` is set, and none in `unless`. Each takes up to two.

    A name is that of a parameter, or of a trait or variable with a default, which is set unless it is 0 for the block.
    A stage that several components declare alike runs once.
    """

    phase: Phase
    _: KW_ONLY
    when: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()


@dataclass(frozen=True)
class ForEachAgent(Stage):
    function: Callable[[Agent, Group], None]


@dataclass(frozen=True)
class ApplyDoses(Stage):
    """Apply the effects of the levers and tactics that act in this step."""


class Dose(NamedTuple):
    """One intervention, for one agent in one step."""

    is_reached: Flag
    is_delivery: Flag
    value: Real
    """The lever's value v."""
    weight: Real
    """dv if the agent is reached, and otherwise 0."""
    draw: Real
    """Uniform, and independent for each intervention of an arm."""
    options: tuple[Real, Real, Real]


@dataclass(frozen=True)
class ForEachDose(Stage):
    """For a lever that no `Effect` can express: run for each intervention whose dose is above 0, in the arm's order."""

    function: Callable[[Agent, Group, Dose], None]
    lever: str
    get_options: Callable[[ScenarioSettings, Any], Sequence[float]] = lambda _scenario, _intervention: ()
    """Up to three numbers from the intervention."""
    activating_option: str | None = None
    """A key of the intervention that makes it act even if the lever is 0."""


@dataclass(frozen=True)
class Repeat(Stage):
    """Run the stages of other phases here too."""

    phases: tuple[Phase, ...]


@dataclass(frozen=True)
class Loop(Stage):
    """Go back to the phase `start` until `group.iteration`, which counts from 0, reaches the parameter `count`."""

    start: Phase
    count: str


@dataclass(frozen=True)
class Redraw(Stage):
    """Two draws of 32 bits that differ in each iteration of a `Loop`."""

    stream: str
    into: tuple[str, str]


@dataclass(frozen=True)
class PickNeighbour(Stage):
    """Set `agent.neighbour` by tie weight, with the random `draw`. Agents with the flag `skip` set pick nobody.

    Nobody is `group.agent_count`.
    """

    draw: str
    skip: str


@dataclass(frozen=True)
class ReadNeighbour(Stage):
    """Copy the visible state `source` of `agent.neighbour`, as of the step before, into a variable. Nobody's is 0."""

    source: str
    into: str


@dataclass(frozen=True)
class AverageNeighbours(Stage):
    """A weighted mean over an agent's ties. Agents with the flag `skip` set are treated as having none."""

    source: str
    function: Callable[[Agent, Real, Flag], tuple[Real, Real]]
    """From a neighbour's visible state `source` as of the step before, and whether it is of another group: the term,
    and a factor for the tie's weight."""
    into: tuple[str, str]
    """The variables for the mean, and for its total weight in units of the agent's mean tie weight. Both may be 0."""
    skip: str = "no_flag"


@dataclass(frozen=True)
class VisitNeighbours(Stage):
    """For users' code with loops of its own. It runs if the flag `skip` is not set and some neighbour is left."""

    source: str
    function: Callable[[Agent, Group, Any, Any, Any], None]
    """Also takes the agent with only its `public_fields`, and two arrays: the neighbours' values of the visible state
    `source`, other than 0, and their weights."""
    skip: str
    public_fields: tuple[tuple[str, str], ...]
    """Pairs of a public name and the agent's field."""


@dataclass(frozen=True)
class SumClaims(Stage):
    """A weighted sum of one agent's variable `source` over the claims, all of which have run the stages before this."""

    source: str
    weights: str
    """The name given to `declare_claim_weights`."""
    into: str


@dataclass(frozen=True)
class AddToCounters(Stage):
    """Each item has two counters. An agent's visible states `step` and `agent` identify one item.

    If its state `counter` is 1 or 2, it adds one to that counter. Then the visible states `into` get both totals.
    """

    counter: str
    step: str
    agent: str
    into: tuple[str, str]
    lifetime: str
    """The parameter that says for how many steps an item's counters are kept. After that they read as 0."""


@dataclass(frozen=True)
class Rewire(Stage):
    """Each agent whose state `selected` is not 0 proposes to move one tie."""

    selected: str
    key: str
    """The visible state that `can_drop` compares. It is 1, -1 or 0."""
    can_drop: Callable[[Real, Real], Flag]
    """From the agent's key and a neighbour's."""
    partners: str
    """One of `PARTNERS`. `like_minded` means with an equal key."""
