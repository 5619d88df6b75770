"""What a run keeps."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from abm.errors import join_items
from abm.model.settings import Range
from abm.scenario.schema.fields import MAX_REPLICATES, MAX_STEPS, OneOrMore, SettingError, Settings

Step = Annotated[int, Range(0, MAX_STEPS)]

OPINION_MEASURES = ("bimodality", "size_parity", "esteban_ray", "extremity", "group_distance")
NETWORK_MEASURES = tuple(
    prefix + name
    for name in ("neighbour_correlation", "ei_index", "modularity", "generalized_euclidean")
    for prefix in ("", "public_")
)
BUILT_IN_MEASURES = (*OPINION_MEASURES, *NETWORK_MEASURES)
NULL_SUFFIX = "_null"
# The columns that every time series has.
RESERVED_COLUMNS = (
    *("arm", "replicate", "step", "group", "mean_credence", "polarization", "private_support", "public_support"),
    *("perceived_support", "falsification", "brier", "false_posts", "silence", "group_gap", "public_gap"),
)
# Each is reserved only where it is a column, since a stored scenario may use the name for a measure of its own.
FEED_COLUMNS = ("false_exposure", "cross_group_exposure")
CLAIM_COLUMNS = ("claim", "issue_alignment")


class Record(Settings):
    """What a run keeps, besides the standard measures at every step."""

    agent_replicates: Annotated[int, Range(0, MAX_REPLICATES)] = 1
    """How many replicates, counting from the first, have their agents' final state and snapshots kept."""
    snapshots: OneOrMore[Step] | None = None
    """The steps at which every agent's state is kept. Default: 31 even steps, and at most 5,000 of the agents."""
    cascades: bool = False
    """Whether those replicates also get a table of the items that were posted, and of how far each spread."""
    measures: Annotated[OneOrMore[str], Field(max_length=100)] = ()
    """Further measures to take, by name: those in [measures](measures.md), or your own."""
    measure_steps: OneOrMore[Step] | None = None
    """The steps at which they are taken. Default: 11 even steps of the effect window, and tenths of the run outside."""
    null: bool = False
    """Whether each network measure also gets a column `NAME_null`: its mean over shuffles of the network."""
    null_draws: Annotated[int, Range(1, 1000)] = 3
    """How many shuffles that mean is over, in each replicate."""
    esteban_ray_alpha: Annotated[float, Range(0, 1.6)] = 1.0
    """How much `esteban_ray` weighs the size of a camp. At 0 it is the mean distance between two agents' camps."""

    @model_validator(mode="after")
    def _check_measures(self) -> Self:
        for name in self.measures:
            if name in RESERVED_COLUMNS:
                problem = f"{name!r} is a column of every time series. Leave it out, or rename a measure of your own."
                raise SettingError("measures", f": {problem} Further measures: {join_items(BUILT_IN_MEASURES)}.")
            if name.endswith(NULL_SUFFIX):
                problem = f"names that end in {NULL_SUFFIX} are kept for the columns that null = true adds."
                raise SettingError("measures", f": {name!r}: {problem}")
        if self.null and not set(self.measures) & set(NETWORK_MEASURES):
            allowed = join_items(NETWORK_MEASURES)
            raise SettingError("null", f" = true needs a network measure in record.measures: {allowed}.")
        if self.measure_steps == ():
            raise SettingError("measure_steps", " = []: must not be empty. Leave the key out for the default steps.")
        return self

    def check_conditional_columns(self, has_feed: bool, has_claims: bool) -> None:
        """Raise if `measures` names a column that a `[feed]` or `[claims]` adds."""
        for table, columns in (("[feed]", FEED_COLUMNS * has_feed), ("[claims]", CLAIM_COLUMNS * has_claims)):
            if name := next((name for name in self.measures if name in columns), None):
                problem = f"{name!r} is a column that {table} adds. Leave it out, or rename a measure of your own."
                raise SettingError("record.measures", f": {problem}")
