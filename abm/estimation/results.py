"""What an estimator returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.estimation.fitting import Clusters, Fit, estimate_mean
from abm.estimation.responses import Responses, Values

MAX_BINS, MIN_RELIABLE_PARTICIPANTS = 9, 30
OBSERVED = "observed"


class Curves(NamedTuple):
    """The data of the figure."""

    table: pd.DataFrame
    """panel, series, x, y, ci_low, ci_high. A series is "observed", or a rule."""
    x_label: str
    y_label: str
    x_ticks: tuple[str, ...] = ()
    """The names of x = 0, 1 and so on, if x is a category."""


@dataclass(frozen=True, repr=False)
class Estimates:
    name: str
    responses: Responses
    fits: Mapping[str, Fit]
    """By rule."""
    comparison: pd.DataFrame | None
    """Each rule's cross-validated `rmse`, and its `difference` from the first rule's, with a 95% interval."""
    settings: dict[str, Any]
    """Tables of a scenario."""
    caveats: tuple[str, ...]
    curves: Curves
    folder: Path | None = None

    def __repr__(self) -> str:
        return "\n".join([self.describe_sample(), self.estimates.to_string(index=False), *self.notes])

    @property
    def estimates(self) -> pd.DataFrame:
        rows = [(rule, name, *each[:3]) for rule, fit in self.fits.items() for name, each in fit.intervals.items()]
        return pd.DataFrame(rows, columns=["rule", "parameter", "estimate", "ci_low", "ci_high"])

    @property
    def participant_count(self) -> int:
        return int(self.responses.participants.max()) + 1

    @property
    def overrides(self) -> dict[str, Any]:
        """The settings by dotted key, for `load_scenario`."""
        return {f"{table}.{key}": value for table, values in self.settings.items() for key, value in values.items()}

    @property
    def notes(self) -> list[str]:
        """What these data cannot identify."""
        notes = [
            f"These data do not identify {row['parameter']} under the rule {row['rule']}."
            for row in self.estimates.to_dict("records")
            if isnan(row["estimate"])
        ]
        if self.participant_count < MIN_RELIABLE_PARTICIPANTS:
            notes.append(f"With fewer than {MIN_RELIABLE_PARTICIPANTS} participants, the intervals may be too narrow.")
        return [*notes, *self.caveats]

    def describe_sample(self) -> str:
        return f"{len(self.responses.participants):,} responses from {self.participant_count:,} participants"


def round_settings(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in values.items()}


def bin_series(
    panels: Mapping[str, NDArray[np.bool_]], x: Values, series: Mapping[str, Values], clusters: Clusters
) -> pd.DataFrame:
    """The table of `Curves`: the mean of each of `series` by quantile of `x`, in the rows of each panel."""
    rows = []
    for panel, in_panel in panels.items():
        edges = np.unique(x[in_panel])
        if len(edges) > MAX_BINS:
            edges = np.quantile(x[in_panel], np.arange(MAX_BINS) / MAX_BINS)
        bins = np.digitize(x, edges)
        for index in np.unique(bins[in_panel]):
            in_bin = in_panel & (bins == index)
            for name, y in series.items():
                ends = estimate_mean(y[in_bin], clusters[in_bin])[1:3] if name == OBSERVED else (np.nan, np.nan)
                rows.append((panel, name, x[in_bin].mean(), y[in_bin].mean(), *ends))
    table = pd.DataFrame(rows, columns=["panel", "series", "x", "y", "ci_low", "ci_high"])
    return table.replace([np.inf, -np.inf], np.nan)
