"""What agents are like, in general and group by group."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, create_model, model_validator

from abm.model import TRAITS, settings
from abm.model.settings import UNIT, Range
from abm.scenario.schema.distributions import DISTRIBUTIONS, Trait
from abm.scenario.schema.fields import OneOrMore, SettingError, Settings


def _build_field(trait: settings.Trait) -> Any:
    default = trait.default
    value = DISTRIBUTIONS[default["dist"]](**default) if isinstance(default, Mapping) else default
    return Annotated[Trait, trait.allowed], Field(value, description=trait.description)


Traits: Any = create_model(
    "Traits",
    __base__=Settings,
    __module__=__name__,
    __doc__="Every agent's traits. Each is a number, or a distribution from which each agent draws once.",
    **{name: _build_field(trait) for name, trait in TRAITS.items()},
)
_optional_traits: dict[str, Any] = {
    name: (field.rebuild_annotation() | None, Field(None, description=field.description))
    for name, field in Traits.model_fields.items()
}
_TraitOverrides = create_model("_TraitOverrides", __base__=Settings, **_optional_traits)


class GroupClaim(_TraitOverrides):  # type: ignore[misc, valid-type]
    """What differs in a group for one claim. It may also set any trait."""

    favours: bool | None = None
    """The side of this claim that the group's identity rewards. Default: the group's `favours`."""


class Group(_TraitOverrides):  # type: ignore[misc, valid-type]
    """A group of agents. It may also set any trait, in place of the value in `[agents]`."""

    share: Annotated[float | None, Range(0, 1, above=True)] = None
    """On a generated network: the group's share of the agents. Shares sum to 1; a lone group needs none."""
    match: OneOrMore[str | int | float] | None = None
    """On a network from a file: the group's values of `network.group_by`. Default: the group's name."""
    favours: bool | None = None
    """The side that the group's identity rewards: true for H, false for not H. Default: neither."""
    reasoner: Literal["decision", "motivated", "both"] = "decision"
    """Where utility enters: in the report, in the prior, or in both."""
    committed: Annotated[float, UNIT] = 0.0
    """Share of the group who never update, and always report and post the side that it `favours`."""
    committed_posts: Literal["genuine", "fabricated"] = "genuine"
    """What its committed agents post."""
    claims: dict[str, GroupClaim] | None = None
    """By a claim's name: the group's `favours`, and any trait, for that claim."""

    @model_validator(mode="after")
    def _check_side(self) -> Self:
        sides = [self.favours, *(each.favours for each in (self.claims or {}).values())]
        if self.committed and all(side is None for side in sides):
            raise SettingError("favours", " is missing. Committed agents need a side: true for H, false for not H.")
        return self
