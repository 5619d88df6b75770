"""The ranges of a robustness analysis, written in the scenario file."""

import os
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from abm.model.settings import Range
from abm.scenario.keys import split_key
from abm.scenario.schema.fields import OneOrMore, SettingError, Settings
from abm.scenario.schema.input_files import InMemoryTable
from abm.scenario.schema.sweeps import contains_type, normalise_vary

MIN_DRAWS, MAX_DRAWS, MAX_REPLICATES_PER_DRAW = 10, 20_000, 1000
AGENTS_PER_DRAW, MIN_DEFAULT_REPLICATES, MAX_DEFAULT_REPLICATES = 4000, 2, 8
UNVARIABLE_KEYS = ("seed", "replicates", "format", "min_effect", "record", "sweep", "uncertainty", "optimization")


class Uncertainty(Settings):
    """What `abm robustness` varies. Other commands ignore it."""

    vary: dict[str, Any] = {}
    """For each dotted key, a list of equally likely values or a range such as `{low = 0, high = 1}`."""
    source: Path | None = None
    """A table of equally likely parameter sets, with a column for each dotted key, as in a calibration's region.csv."""
    defaults: bool = False
    """Keep the default ranges of the other settings, which `vary` and `source` otherwise replace."""
    fixed: OneOrMore[str] = ()
    """Dotted keys, or tables of them, that keep the scenario's values."""
    draws: Annotated[int, Range(MIN_DRAWS, MAX_DRAWS)] = 500
    """The number of parameter sets."""
    replicates: Annotated[int | None, Range(2, MAX_REPLICATES_PER_DRAW)] = None
    """The replicates of each parameter set. Default: enough for 4,000 agents in all, from 2 to 8."""
    models: Annotated[OneOrMore[str], Field(min_length=1)] | None = None
    """The belief models to analyse, one by one. `all` adds every built-in one. Default: `rules.belief`."""

    _normalise_vary = field_validator("vary", mode="before")(normalise_vary)

    def count_replicates(self, agent_count: int) -> int:
        """By default a small society gets more, since it is noisier and cheaper to repeat."""
        default = min(max(ceil(AGENTS_PER_DRAW / agent_count), MIN_DEFAULT_REPLICATES), MAX_DEFAULT_REPLICATES)
        return self.replicates or default

    @field_validator("source")
    @classmethod
    def _resolve_source(cls, path: Path | None) -> Path | None:
        return path and Path(os.path.realpath(os.path.expanduser(path)))

    @model_validator(mode="after")
    def _check_keys_and_values(self) -> Self:
        for key, values in self.vary.items():
            parts = split_key(key)
            if parts[0] in UNVARIABLE_KEYS:
                raise SettingError(f"vary.{key}", " cannot be varied: it is not a setting of the model.")
            if parts[0] == "arms" and ("ids" in parts[2:] or "'ids':" in repr(values)):
                raise SettingError(f"vary.{key}", " cannot vary ids. Give each list of ids an arm of its own.")
            if not values:
                raise SettingError(f"vary.{key}", " has no values.")
            if contains_type(values, type(None)) or contains_type(values, InMemoryTable):
                raise SettingError(f"vary.{key}", " must have values that a scenario file can hold, such as paths.")
        return self
