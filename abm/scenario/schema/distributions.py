"""The values that a trait can have: a number, a distribution, or a column of the user's data."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import model_validator
lazy import numpy as np
lazy from numpy.typing import NDArray
lazy from scipy.special import ndtr, ndtri

from abm.model.settings import Range
from abm.scenario.schema.fields import OneOrMore, SettingError, Settings, build_union
from abm.scenario.schema.input_files import ColumnName

TraitValue = Annotated[float, Range(0, 1_000_000)]
Answer = Annotated[float, Range(-1e15, 1e15)]


class FromColumn(Settings):
    """Each agent's value comes from its answer in the node table or the survey."""

    column: ColumnName
    """The column of answers."""
    scale: OneOrMore[Answer | str]
    """The first and the last answer, as in [1, 7] or reversed as [7, 1], or the words of every answer in order."""
    onto: tuple[TraitValue, TraitValue] | None = None
    """The trait's values at the scale's two ends. Default, for n answers: 1/2n and 1 - 1/2n."""
    codes: OneOrMore[Answer | str] | None = None
    """What is no answer but might be taken for one: 99 on a scale to 100, 8 on one to 7, or words like `skipped`."""
    missing: TraitValue | Literal["mean", "drop"] | None = None
    """For those with no answer: a value of the trait, their group's mean, or to be dropped from a survey."""

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        distinct = {str(answer).strip().casefold() for answer in self.scale}
        is_numeric = len(self.scale) == 2 and not any(isinstance(answer, str) for answer in self.scale)
        if len(distinct) < max(2, len(self.scale)) or not (is_numeric or self.in_words):
            raise SettingError("scale", ': must be two different ends, as in [1, 7], or words, as in ["no", "yes"].')
        if self.onto is None and not self.in_words and self._answer_count <= 2:
            raise SettingError(
                "onto",
                " is missing. On so short a scale, give the trait's values at the two ends: "
                "[0, 1] keeps probabilities as they are, and [0.25, 0.75] suits a no or yes.",
            )
        return self

    @property
    def in_words(self) -> bool:
        return all(isinstance(answer, str) for answer in self.scale)

    @property
    def ends(self) -> tuple[float, float]:
        """On a scale of words, the first and last index."""
        return (0, len(self.scale) - 1) if self.in_words else (float(self.scale[0]), float(self.scale[1]))

    @property
    def _answer_count(self) -> float:
        return abs(self.ends[1] - self.ends[0]) + 1

    @property
    def values_at_ends(self) -> tuple[float, float]:
        """Each answer stands for the middle of an equal slice of 0 to 1, so that none is certainty."""
        return self.onto or (0.5 / self._answer_count, 1 - 0.5 / self._answer_count)

    @property
    def low(self) -> float:
        return min(self._extremes)

    @property
    def high(self) -> float:
        return max(self._extremes)

    @property
    def _extremes(self) -> list[float]:
        return [*self.values_at_ends, *([self.missing] if isinstance(self.missing, float) else [])]


class Beta(Settings):
    """Values between 0 and 1."""

    dist: Literal["beta"] = "beta"
    """Names the distribution."""
    mean: Annotated[float, Range(0, 1, above=True, below=True)]
    """The mean."""
    concentration: Annotated[float, Range(0.001, 1_000_000_000)]
    """The sum of the two shape parameters. The variance is mean (1 - mean) / (concentration + 1)."""

    low: ClassVar[float] = 0
    high: ClassVar[float] = 1

    def draw_values(self, rng: np.random.Generator, size: int) -> NDArray[np.float64]:
        return rng.beta(self.mean * self.concentration, (1 - self.mean) * self.concentration, size)


class _Bounded(Settings):
    low: TraitValue
    """The minimum value."""
    high: TraitValue
    """The maximum value."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.high <= self.low:
            raise SettingError("high", f" = {self.high:g}: must be above low = {self.low:g}.")
        return self


class Uniform(_Bounded):
    """Every value between two ends is equally likely."""

    dist: Literal["uniform"] = "uniform"
    """Names the distribution."""

    def draw_values(self, rng: np.random.Generator, size: int) -> NDArray[np.float64]:
        return rng.uniform(self.low, self.high, size)


class Normal(_Bounded):
    """A normal distribution, truncated to lie between two ends."""

    dist: Literal["normal"] = "normal"
    """Names the distribution."""
    mean: TraitValue
    """The mean before truncation, between `low` and `high`."""
    sd: Annotated[float, Range(0, 1_000_000, above=True)]
    """The standard deviation before truncation."""

    @model_validator(mode="after")
    def _check_mean(self) -> Self:
        if not self.low <= self.mean <= self.high:
            raise SettingError("mean", f" = {self.mean:g}: must be from {self.low:g} to {self.high:g}.")
        return self

    def draw_values(self, rng: np.random.Generator, size: int) -> NDArray[np.float64]:
        lower, upper = (ndtr((end - self.mean) / self.sd) for end in (self.low, self.high))
        values: NDArray[np.float64] = self.mean + self.sd * ndtri(rng.uniform(lower, upper, size))
        return values.clip(self.low, self.high)


DISTRIBUTIONS = {"beta": Beta, "uniform": Uniform, "normal": Normal}


def _infer_trait_kind(value: Any) -> str | None:
    if isinstance(value, Mapping):
        return "column" if "column" in value else None
    return "column" if isinstance(value, FromColumn) else "number"


Trait = build_union("dist", DISTRIBUTIONS, _infer_trait_kind, number=float, column=FromColumn)
