"""The base classes of the networks' settings."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from abm.model.settings import UNIT, Range
from abm.scenario.schema.fields import MAX_AGENTS, MAX_TIES, SettingError, Settings

Degree = Annotated[float, Range(0, 100_000)]
DEFAULT_DEGREE = 10.0


class AnyNetwork(Settings):
    shuffle: bool = False
    """Swap the ends of ties at random in each replicate, keeping every degree: the network's null."""


class GeneratedNetwork(AnyNetwork):
    kind: str
    size: Annotated[int, Range(1, MAX_AGENTS)] = 2000
    """Number of agents."""


class NetworkOfDegree(GeneratedNetwork):
    mean_degree: Degree = DEFAULT_DEGREE
    """Ties per agent, on average. It may be odd or fractional."""

    @property
    def ties_drawn(self) -> int:
        return round(self.size * self.mean_degree / 2)

    def check_mean_degree(self) -> None:
        if self.mean_degree > self.size - 1:
            raise SettingError("mean_degree", f" = {self.mean_degree:g}: must be at most size - 1 = {self.size - 1}.")

    @model_validator(mode="after")
    def _check_tie_count(self) -> Self:
        if self.ties_drawn > MAX_TIES:
            problem = f"makes {self.ties_drawn:,} ties among {self.size:,} agents; the limit is {MAX_TIES:,}."
            raise SettingError("mean_degree", f" = {self.mean_degree:g}: {problem}")
        return self


class NetworkOfExactDegree(NetworkOfDegree):
    @model_validator(mode="after")
    def _check_degree(self) -> Self:
        self.check_mean_degree()
        return self


class PlacedNetwork(GeneratedNetwork):
    """A kind on which groups can be mixed, clustered, or anything between."""

    homophily: Annotated[float, UNIT] | None = 0.8
    """The share of ties that lie inside a group, on average."""
    placement: Literal["mixed", "clustered"] | None = None
    """In place of `homophily`: groups are spread at random, or kept as far apart as the kind allows."""

    @model_validator(mode="before")
    @classmethod
    def _choose_placement(cls, table: Any) -> Any:
        if not isinstance(table, Mapping):
            return table
        keys = [key for key in ("mixing", "placement", "homophily") if table.get(key) is not None]
        keys = [key for key in keys if key in cls.model_fields]
        if len(keys) > 1:
            raise SettingError(keys[0], f" and {keys[1]} both say how groups are placed. Keep one of the two.")
        return {"homophily": None, **table} if keys else table
