"""Campaigns, which act in every arm, and interventions, which make the arms differ."""

from collections.abc import Mapping
from math import inf
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, create_model, model_validator

from abm.model import LEVERS, TACTICS
from abm.model.feeds.rankings import RANKINGS
from abm.model.norms import POLLS
from abm.model.settings import UNIT, Lever, Range, Tactic
from abm.scenario.schema.fields import MAX_AGENTS, MAX_STEPS, OneOrMore, SettingError, Settings

KINDS: dict[str, dict[str, float]] = {
    "accuracy_nudge": {"discernment_gain": 0.1},
    "second_order_nudge": {"discernment_gain": 0.1, "cue_weight": 0.3},
    "accuracy_incentive": {"bias_reduction": 0.3, "accuracy_gain": 1.0},
    "inoculation": {"discernment_gain": 0.2, "false_alarm_gain": 0.02, "doubt_resistance": 0.2},
    "second_order_inoculation": {
        "doubt_resistance": 0.2,
        "consensus_resistance": 0.2,
        "threat_resistance": 0.2,
        "norm_weight": 0.3,
    },
    "norm_correction": {"norm_weight": 0.3},
    "consensus_message": {"trust_gain": 0.6},
    "reassurance": {"conformity_reduction": 0.3},
    "identity_affirmation": {"identity_reduction": 0.3},
    "evidence_message": {"message_strength": 1.0},
    "feed_change": {"ranking_weight": 1.0},
    "fact_check": {"label_effect": 0.5},
    "friction": {"reshare_reduction": 0.3},
    "deplatforming": {"mute_share": 1.0},
    "contact": {"new_ties": 1.0},
    "custom": {},
}
PLATFORM_KINDS = ("feed_change", "fact_check", "friction", "deplatforming")
TARGETS = ("random", "hubs", "bridges", "extreme", "undecided", "spreaders")
DEFAULT_HALF_LIFE = 30.0
# A stored scenario may name a kind without its levers, so a change to a kind's values needs a new scenario format.
KINDS_BY_FORMAT = {
    1: KINDS
    | {
        "accuracy_nudge": {"discernment_gain": 0.1, "bias_reduction": 0.1},
        "second_order_nudge": {"discernment_gain": 0.1, "bias_reduction": 0.1, "cue_weight": 0.3},
        "second_order_inoculation": {"consensus_resistance": 0.2, "norm_weight": 0.3},
    },
    2: KINDS,
}
HALF_LIVES_BY_FORMAT = {
    1: dict.fromkeys(PLATFORM_KINDS, inf),
    2: dict.fromkeys(PLATFORM_KINDS, inf) | {"norm_correction": 240.0},
}
SCENARIO_FORMAT = max(KINDS_BY_FORMAT)


def _build_settings(name: str, doc: str, declarations: Mapping[str, Lever | Tactic], default: float | None) -> Any:
    value_type = float | None if default is None else float
    fields: dict[str, Any] = {
        key: (Annotated[value_type, each.allowed], Field(default, description=each.description))
        for key, each in declarations.items()
    }
    return create_model(name, __base__=Settings, __module__=__name__, __doc__=doc, **fields)


Tactics = _build_settings("Tactics", "What a campaign does.", TACTICS, 0.0)
Levers = _build_settings(
    "Levers",
    "What a full dose does. A lever that is left out has the value that the kind gives it, or 0.",
    LEVERS,
    None,
)


class _Period(Settings):
    start: Annotated[int, Range(0, MAX_STEPS)] = 1
    """The first step in which it acts. Nothing acts in step 0."""
    end: Annotated[int | None, Range(1, MAX_STEPS)] = None
    """The last step in which it acts. Default: the end of the run."""
    groups: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The groups that it targets. Default: all."""
    claims: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The claims that it acts on. Default: all."""


class Campaign(Tactics, _Period):  # type: ignore[misc, valid-type]
    """A disinformation campaign. It acts in every arm, control included."""


class Process(_Period):
    """A Python function of your own that runs before each step, in every arm, control included."""

    action: str
    """The function's name."""


class Intervention(Levers):  # type: ignore[misc, valid-type]
    """One intervention. An arm is a list of them, which apply in the order listed."""

    kind: Literal[tuple(KINDS)]  # type: ignore[valid-type]
    """A named set of lever values."""
    at: Annotated[OneOrMore[Annotated[int, Range(1, MAX_STEPS)]], Field(min_length=1)]
    """The steps at which it is delivered. Each delivery restores the full dose."""
    half_life: Annotated[float | None, Range(0, inf, above=True)] = None
    """Steps in which the dose halves. Default: 30; 240 for `norm_correction`; `inf`, no fading, for a platform's."""
    coverage: Annotated[float, UNIT] = 1.0
    """Each eligible agent's chance of being reached, drawn once for all deliveries."""
    count: Annotated[int | None, Range(0, MAX_AGENTS)] = None
    """The exact number of agents to reach, in place of `coverage`. A larger count adds to the same agents."""
    target: Literal[TARGETS] = "random"  # type: ignore[valid-type]
    """Whom the coverage or count goes to. Each choice reaches as many agents as `random` does."""
    ids: Annotated[OneOrMore[str | int], Field(min_length=1)] | None = None
    """Reach these agents only, in this order for as far as the coverage or count goes."""
    groups: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The eligible groups. Default: all."""
    claims: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The claims that it acts on. Default: all."""
    target_claim: str | None = None
    """The claim by which `target` ranks agents. Default: the first that it acts on."""
    exclusive: bool = False
    """Skip the agents whom an earlier intervention of the arm has reached, and reach as many others in their place."""
    poll: Literal[tuple(POLLS)] = "beliefs"  # type: ignore[valid-type]
    """What `norm_weight` shows: the group's share of believers, or of reports of H among those who report."""
    cue: Annotated[float, UNIT] = 0.1
    """Share of peers that the cue shows as backing a fabrication's side."""
    ranking: str | None = None
    """The feed's ranking under `ranking_weight`."""
    label_share: Annotated[float, UNIT] = 0.5
    """Under `label_effect`: the share of fabricated items that are labelled."""
    false_label_share: Annotated[float, UNIT] = 0.01
    """Under `label_effect`: the share of genuine items that are labelled."""
    label_delay: Annotated[int, Range(0, MAX_STEPS)] = 3
    """Under `label_effect`: the age, in steps, from which an item bears its label."""
    reshare_limit: Annotated[int | None, Range(0, MAX_STEPS)] = None
    """The depth from which a post cannot be reshared. It does not fade. Default: no limit."""
    action: str | None = None
    """The name of an intervention of your own, which runs before each step from the first delivery on."""

    _format: int = PrivateAttr(SCENARIO_FORMAT)

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if self.ids and self.target != "random":
            raise SettingError("target", f" = {self.target!r}: `ids` already says whom to reach. Give one of the two.")
        if self.count is not None and self.coverage < 1:
            raise SettingError(
                "count", f" = {self.count}: coverage = {self.coverage:g} is set too. Give one of the two."
            )
        if self.count and self.ids and self.count > (id_count := len(set(self.ids))):
            raise SettingError("count", f" = {self.count}: must be at most the number of `ids`, which is {id_count}.")
        self.check_ranking()
        return self

    def check_ranking(self) -> None:
        if self.levers["ranking_weight"] and self.ranking is None:
            raise SettingError("ranking", f" is missing. It names the new ranking. Allowed: {', '.join(RANKINGS)}.")

    @property
    def dose_half_life(self) -> float:
        return self.half_life or HALF_LIVES_BY_FORMAT[self._format].get(self.kind, DEFAULT_HALF_LIFE)

    @property
    def is_limited(self) -> bool:
        """Whether a `coverage` or a `count` limits how many agents it reaches."""
        return self.coverage < 1 or self.count is not None

    @property
    def reaches_nobody(self) -> bool:
        return 0 in (self.coverage, self.count)

    @property
    def partial(self) -> bool:
        """Whether it may leave some of the eligible out."""
        return self.is_limited or bool(self.ids or self.exclusive or self.action)

    @property
    def reaches_committed(self) -> bool:
        return any(LEVERS[name].reaches_committed for name, value in self.levers.items() if value)

    @property
    def chooses_targets(self) -> bool:
        """Whether it picks whom to reach from the society as it stands at the first delivery."""
        return self.exclusive or (self.is_limited and self.target != "random")

    @property
    def levers(self) -> dict[str, float]:
        """Every lever's value."""
        given = {name: value for name in LEVERS if (value := getattr(self, name)) is not None}
        return dict.fromkeys(LEVERS, 0.0) | KINDS_BY_FORMAT[self._format][self.kind] | given

    def copy_with_format(self, scenario_format: int) -> Self:
        """A copy whose kind has the lever values of `scenario_format`."""
        copy: Self = self.model_copy()
        copy._format = scenario_format
        return copy
