"""The results of a robustness analysis."""

from dataclasses import dataclass
from typing import Any, override

import pandas as pd

from abm.results.base import FigureSpec, StudyKind, StudyResults, render_html_table
from abm.scenario import Scenario
from abm.scenario.schema.uncertainty import Uncertainty


@dataclass(frozen=True, eq=False, repr=False)
class RobustnessResults(StudyResults):
    """With `[claims]`, each table that has `group` has `claim` before it."""

    kind = StudyKind(
        "robustness",
        command="robustness",
        figures=(
            FigureSpec("robustness", lambda results: len(results.levels), default=True),
            FigureSpec("robustness_drivers", lambda results: len(results.drivers), default=True),
        ),
        provenance_keys=("replicates", "selection", "choices", "ineffective"),
    )

    robustness: pd.DataFrame
    """model, arm, group, measure, the effect's median, low and high (5% and 95%), the shares positive, negative and
    negligible, probability_best, mean_regret, excluded, noise_share and draws."""
    drivers: pd.DataFrame
    """model, arm, group, measure, verdict, and the fields of `Driver`. A cell's rows are in the order of the search."""
    levels: pd.DataFrame
    """model, arm, group, measure, the level's median, low and high, noise_share and draws."""
    ranges: pd.DataFrame
    """model, setting, low, high, scale, choices and origin."""
    draws: pd.DataFrame
    """model, draw, seed, and a column for each setting."""
    effects: pd.DataFrame
    """model, arm, group, measure, draw, effect, uncorrected and standard_error."""

    @property
    def settings(self) -> Uncertainty:
        """With the number of replicates that each draw ran."""
        stated = self.scenario.uncertainty or Uncertainty()
        return stated.model_copy(update={"replicates": self.provenance["replicates"]})

    @property
    def models(self) -> list[str]:
        return list(self.draws["model"].unique())

    @override
    def get_reported_scenario(self) -> Scenario:
        return self.scenario.model_copy(update={"replicates": self.settings.replicates})

    @override
    def get_varied_settings(self) -> dict[str, Any]:
        varied: dict[str, Any] = {}
        for row in self.ranges.to_dict("records"):
            ends = {end: float(f"{row[end]:.4g}") for end in ("low", "high")}
            varied[row["setting"]] = self.provenance["choices"].get(row["setting"], ends)
        return varied | ({} if self.models == [self.scenario.rules.belief] else {"rules.belief": self.models})

    @override
    def list_command_arguments(self) -> list[str]:
        selection = self.provenance["selection"]
        return [word for option, names in selection.items() for name in names for word in (f"--{option}", name)]

    def __repr__(self) -> str:
        return f"<Robustness of {self.scenario.name!r} over {self.settings.draws:,} draws, under {self.models}>"

    def _repr_html_(self) -> str:
        table = self.robustness if self.scenario.arms else self.levels
        return render_html_table(f"{self.scenario.name}: robustness over {self.settings.draws:,} draws", table)
