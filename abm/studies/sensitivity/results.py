"""The results of a sensitivity analysis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, override

import numpy as np
import pandas as pd

from abm.measures import Values
from abm.results.base import FigureSpec, StudyKind, StudyResults, format_range_options, render_html_table
from abm.scenario import CONTROL
from abm.stats.descriptions import describe_steps
from abm.studies.sensitivity.methods import Method, estimate_noise_share

OUTPUT = ["quantity", "arm", "group", "measure"]
"""The columns that name an output. With `[claims]`, `claim` comes before `group`."""
NOISE = "(noise)"
MIN_SAMPLES = 4


@dataclass(frozen=True, eq=False, repr=False)
class SensitivityResults(StudyResults):
    kind = StudyKind(
        "sensitivity",
        command="sensitivity",
        figures=(FigureSpec("sensitivity", lambda results: len(results.indices), default=True),),
        provenance_keys=("method", "samples", "steps", "ranges"),
        extra="sensitivity",
        packages=("SALib",),
    )

    indices: pd.DataFrame
    """quantity, arm, group, measure, setting, index, value, ci_low, ci_high. The setting "(noise)" is the seed."""
    noise: pd.DataFrame
    """quantity, arm, group, measure, mean, sd, samples, noise_share, ci_low, ci_high."""
    points: pd.DataFrame
    """point, seed, a column for each setting, quantity, arm, group, measure, value."""

    @property
    def method(self) -> str:
        return str(self.provenance["method"])

    @property
    def output_columns(self) -> list[str]:
        return [name for name in self.noise.columns if name in (*OUTPUT, "claim")]

    @property
    def when(self) -> str:
        """The steps that were analysed, in words."""
        steps = self.provenance["steps"]
        if steps == "window":
            return "over the window"
        return "at the last step" if steps == "last" else describe_steps(*steps)

    @override
    def get_varied_settings(self) -> dict[str, Any]:
        return dict(self.provenance["ranges"])

    @override
    def list_command_arguments(self) -> list[str]:
        outputs, steps = self.noise, self.provenance["steps"]
        words = format_range_options(self.provenance["ranges"])
        words += ["--method", self.method, "--samples", str(self.provenance["samples"])]
        words += ["--steps", steps if isinstance(steps, str) else "{}:{}".format(*steps)]
        words += [
            word
            for name in self.output_columns[1:]
            for value in outputs[name].unique()
            for word in (f"--{name}", value)
        ]
        has_arm_levels = ((outputs["quantity"] == "level") & (outputs["arm"] != CONTROL)).any()
        return [*words, "--levels"] if has_arm_levels else words

    def __repr__(self) -> str:
        return f"<Sensitivity of {self.scenario.name!r} to {list(self.provenance['ranges'])}, by {self.method}>"

    def _repr_html_(self) -> str:
        return render_html_table(f"{self.scenario.name}: sensitivity by {self.method}, {self.when}", self.indices)


def build_index_tables(
    method: Method, design: Values, keys: Sequence[str], outputs: pd.DataFrame, values: Values
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables of indices and of noise, from values by [output, sample, point]."""
    indices: list[tuple[Any, ...]] = []
    noise = []
    for output, each in zip(outputs.itertuples(index=False), values, strict=True):
        usable = ~np.isnan(each).any(-1)
        if usable.sum() < MIN_SAMPLES:
            noise.append((*output, np.nan, np.nan, usable.sum(), np.nan, np.nan, np.nan))
            continue
        points, each = design[usable], each[usable]
        varies = np.ptp(each) > 1e-12
        shares = estimate_noise_share(points, each) if varies else (np.nan, np.nan, np.nan)
        noise.append((*output, each.mean(), each.std() if varies else 0.0, len(each), *shares))
        found = method.indices(points, each) if varies else {}
        cells = {
            (key, name): (value[factor], value[factor] - reach[factor], value[factor] + reach[factor])
            for factor, key in enumerate([*keys, NOISE])
            for name, (value, reach) in found.items()
        }
        if (NOISE, "total") in cells:  # it is the same quantity, and one estimate of it is enough
            cells[NOISE, "total"] = shares
        indices += [(*output, *names, *numbers) for names, numbers in cells.items()]
    numbers = dict.fromkeys(["value", "ci_low", "ci_high"], "float64")
    types = dict.fromkeys([*outputs.columns, "setting", "index"], "str") | numbers
    return (
        pd.DataFrame(indices, columns=list(types)).astype(types),
        pd.DataFrame(noise, columns=[*outputs.columns, "mean", "sd", "samples", "noise_share", "ci_low", "ci_high"]),
    )
