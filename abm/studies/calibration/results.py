"""The results of a calibration."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, override

import pandas as pd

from abm.results.base import FigureSpec, StudyKind, StudyResults, format_range_options, render_html_table
from abm.scenario import Scenario
from abm.scenario.loading import read_scenario_file, validate_scenario
from abm.scenario.saving import to_toml

FITTED_FILE = "fitted.toml"


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationResults(StudyResults):
    kind = StudyKind(
        "calibration",
        command="calibrate",
        figures=(
            FigureSpec("calibration", lambda results: len(results.fit), default=True),
            FigureSpec("calibration_ranges", default=True),
        ),
        provenance_keys=("ranges", "trials", "check"),
        extra="calibrate",
        packages=("optuna", "scikit-learn"),
    )

    fitted: Scenario
    """`scenario` with the best settings."""
    settings: pd.DataFrame
    """setting, best, low and high (the range that fits about as well), status, trades_with, and the limits searched."""
    fit: pd.DataFrame
    """The targets, and on fresh seeds: fitted, ci_low, ci_high, and z (the miss in standard errors)."""
    curves: pd.DataFrame
    """arm, (against, claim,) group, measure, step, mean, ci_low, ci_high: the fitted scenario on fresh seeds."""
    trials: pd.DataFrame
    """trial, a column for each setting, and misfit."""
    region: pd.DataFrame
    """A sample of the combinations that fit about as well, with a column for each setting."""

    @property
    def check(self) -> dict[str, Any]:
        """On fresh seeds: chi_squared, degrees_of_freedom, p_value, poor and replicates."""
        return dict(self.provenance["check"])

    @override
    def select_claim(self, name: str) -> Self:
        return replace(super().select_claim(name), fitted=self.fitted.select_claim(name))

    @override
    def write_files(self, staging_directory: Path) -> None:
        assert self.folder
        super().write_files(staging_directory)
        (staging_directory / FITTED_FILE).write_text(
            to_toml(self.fitted, self.folder, resolved=False), encoding="utf-8"
        )

    @classmethod
    @override
    def read_files(cls, directory: Path, scenario: Scenario, provenance: dict[str, Any], **values: Any) -> Self:
        path = directory / FITTED_FILE
        fitted = validate_scenario(read_scenario_file(path), str(path))
        return super().read_files(directory, scenario, provenance, fitted=fitted)

    @override
    def get_reported_scenario(self) -> Scenario:
        return self.fitted

    @override
    def list_command_arguments(self) -> list[str]:
        trials, ranges = self.provenance["trials"], self.provenance["ranges"]
        return ["targets.csv", "--trials", str(trials), *format_range_options(ranges)]

    def __repr__(self) -> str:
        statuses = dict(zip(self.settings["setting"], self.settings["status"], strict=True))
        return f"<Calibration of {self.scenario.name!r}: {statuses}>"

    def _repr_html_(self) -> str:
        fit = "poor, so these are no estimates" if self.check["poor"] else "within the targets' errors"
        return render_html_table(f"{self.scenario.name}: the fit is {fit}", self.settings)
