"""The claims, the feed, and the equations in use."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from abm.model import TRAITS
from abm.model.beliefs import BELIEF_MODELS
from abm.model.settings import UNIT, Range
from abm.model.stages import PARTNERS
from abm.scenario.schema.distributions import Trait
from abm.scenario.schema.fields import MAX_STEPS, SettingError, Settings

MAX_LINK_SUM = 1.5


class World(Settings):
    """The claim H, and the evidence about it."""

    truth: bool = True
    """Whether H is true."""
    evidence: Annotated[float, Range(0, 100, above=True)] = 0.1
    """Mean strength of a genuine media item toward the truth, in log odds. Its variance is twice this."""
    false_strength: Annotated[float, Range(0, 100, above=True)] = 0.5
    """Strength of a fabricated item against the truth, in log odds."""


class Claim(World):
    """One of several claims. These tables take the place of `[world]`."""

    links: dict[str, Annotated[float, Range(-MAX_LINK_SUM, MAX_LINK_SUM)]] = {}
    """By another claim's name: the log odds that certainty in it adds to this claim's anchor."""
    gateway: str | None = None
    """The name of the claim that this claim's genuine media are reliable."""
    prior: Annotated[Trait, TRAITS["prior"].allowed] | None = None
    """Everyone's prior in this claim, in place of `agents.prior`: a number, a distribution or a column."""

    @model_validator(mode="after")
    def _check_links(self) -> Self:
        if (total := sum(map(abs, self.links.values()))) > MAX_LINK_SUM + 1e-9:
            problem = (
                f"the absolute weights sum to {total:g}; the limit is {MAX_LINK_SUM}, since stronger links oscillate."
            )
            raise SettingError("links", f": {problem}")
        return self


class Feed(Settings):
    """A ranked feed. Without this table, an agent reads the post of one random neighbour."""

    ranking: str = "random"
    """`random`, `chronological`, `popular`, `engagement`, `diverse`, `bridging`, or the name of one of your own."""
    candidates: Annotated[int, Range(1, 100)] = 5
    """Number of authors drawn, with replacement, whose posts are ranked."""
    recommended_share: Annotated[float, UNIT] = 0.0
    """Chance that a candidate is any agent, and not a neighbour."""
    max_age: Annotated[int, Range(1, MAX_STEPS)] = 10
    """Steps after its item's creation for which a post can be read."""


class Rules(Settings):
    """Which version of each equation applies."""

    belief: str = Field(
        default="myside",
        description=f"How a credence changes: `{'`, `'.join(BELIEF_MODELS)}`, or your own model's name.",
    )
    myside: Literal["symmetric", "published", "bounded"] = "symmetric"
    """`symmetric` pushes to the side that the agent leans to, `bounded` by at most the item; `published` favours H."""
    payoff: Literal["if_true", "always"] = "if_true"
    """Whether peers reward a report only if it is true, or always."""
    max_credence: Annotated[float, Range(0.5, 1, above=True, below=True)] = 0.999
    """The greatest credence in either side. Priors are clipped to it too."""
    rewire_to: Literal[PARTNERS] = "random"  # type: ignore[valid-type]
    """Whom an agent takes up when it rewires: anyone, a neighbour's neighbour, or anyone who reports as it does."""
    rewire_claim: str | None = None
    """With several claims: the one whose reports rewiring follows. Default: the first."""
    update: str | None = None
    """The name of an update rule of your own, in place of the myside update."""
    social: str | None = None
    """The name of a social utility of your own, in place of identity plus conformity."""

    @model_validator(mode="after")
    def _check_update(self) -> Self:
        if self.update and self.belief != "myside":
            raise SettingError("update", f" replaces the myside update, which belief = {self.belief!r} does not use.")
        return self
