"""The results of a power analysis."""

from dataclasses import dataclass, fields
from typing import override

import numpy as np
import pandas as pd
from scipy.special import stdtr
lazy from scipy.stats import binomtest

from abm.errors import join_items
from abm.measures import Values
from abm.results.base import FigureSpec, StudyKind, StudyResults, render_html_table
from abm.scenario import FileNetwork
from abm.stats import estimate
from abm.stats.intervals import LEVEL
from abm.stats.levels import Axes, build_tidy_table
from abm.studies.power.experiment import CLUSTER, COLUMNS, INDIVIDUAL, Design

DESIGN_KEYS = tuple(each.name for each in fields(Design))


@dataclass(frozen=True, eq=False, repr=False)
class PowerResults(StudyResults):
    kind = StudyKind(
        "power",
        command="power",
        figures=tuple(
            FigureSpec(name, lambda results: len(results.power), default=True)
            for name in ("power_curve", "spillover_bias")
        ),
        provenance_keys=(*DESIGN_KEYS, "alpha", "experiments"),
    )

    power: pd.DataFrame
    """assignment, sample_size, power, ci_low, ci_high; mean_estimate, true_effect and bias, each with an interval;
    estimate_sd, interval_coverage, wrong_sign, clusters, untestable."""
    experiments: pd.DataFrame
    """assignment, sample_size, experiment, estimate, standard_error, degrees_of_freedom, true_effect, clusters,
    p_value."""

    @property
    def design(self) -> Design:
        return Design(**{key: self.provenance[key] for key in DESIGN_KEYS})

    def describe_population(self) -> str:
        groups = self.design.groups
        return "all agents" if len(groups) == len(self.scenario.groups) else join_items(groups, 8)

    def describe_survey(self) -> str:
        design = self.design
        return (
            f"Survey of a sample of {self.describe_population()} at step {design.step}, with reliability "
            f"{design.reliability:g} and {100 * design.attrition:g}% attrition, "
            f"{'' if design.adjust_baseline else 'not '}adjusted for the baseline. "
            f"Tests are two-sided, at alpha = {self.provenance['alpha']:g}."
        )

    def describe_assignment(self, assignment: str) -> str:
        if assignment == INDIVIDUAL:
            return "Individual: half of the sample is treated, and nobody else."
        column = self.design.cluster_by
        named = f"clusters in the column {column}" if isinstance(self.scenario.network, FileNetwork) else "groups"
        clusters = named if column else "detected communities"
        return f"Cluster: every member of half of the {clusters} is treated, and the test is cluster-robust."

    @override
    def list_command_arguments(self) -> list[str]:
        design = self.design
        words = ["--arm", design.arm, "--measure", design.measure, "--assignment", ",".join(design.assignments)]
        words += ["--sample-size", ",".join(map(str, design.sample_sizes))]
        words += ["--cluster-by", design.cluster_by] if design.cluster_by and CLUSTER in design.assignments else []
        words += [word for name in design.groups for word in ("--group", name)]
        words += [word for name in design.claims for word in ("--claim", name)]
        for key in ("step", "reliability", "attrition", "alpha", "experiments"):
            words += [f"--{key}", str(self.provenance[key])]
        return words + ["--adjust-baseline"] * design.adjust_baseline

    def __repr__(self) -> str:
        return f"<Power to detect the effect of {self.design.arm!r} on {self.design.measure} in {self.scenario.name!r}>"

    def _repr_html_(self) -> str:
        return render_html_table(f"{self.scenario.name}: {self.design.arm} on {self.design.measure}", self.power)


def build_power_tables(design: Design, values: Values, alpha: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `power` and `experiments`, from values by [experiment, claim, assignment, sample size, `COLUMNS`]."""
    values = np.moveaxis(values if design.claims else values[:, 0], 0, -2)
    columns = dict(zip(COLUMNS, np.ascontiguousarray(np.moveaxis(values, -1, 0)), strict=True))
    estimates, true_effects, count = columns["estimate"], columns["true_effect"], values.shape[-2]

    def compute_p_values(null: Values | float) -> Values:
        difference = np.abs(estimates - null)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.where(difference == 0, 0, difference / columns["standard_error"])
        return 2 * stdtr(columns["degrees_of_freedom"], -statistic)  # type: ignore[no-any-return]

    p_values, mean_effect = compute_p_values(0), true_effects.mean(axis=-1, keepdims=True)
    is_significant = p_values < alpha
    summary = {"power": is_significant.mean(axis=-1)}
    summary["ci_low"], summary["ci_high"] = np.vectorize(_compute_wilson_interval)(is_significant.sum(axis=-1), count)
    samples = {"mean_estimate": estimates, "true_effect": true_effects, "bias": estimates - true_effects}
    for name, each in samples.items():
        found = estimate(each)
        summary |= {name: found.mean, f"{name}_low": found.low, f"{name}_high": found.high}
    spread, covers = estimate(estimates), compute_p_values(mean_effect) >= alpha
    summary |= {
        "estimate_sd": spread.standard_error * np.sqrt(spread.replicates),
        "interval_coverage": covers.sum(axis=-1) / np.where(spread.replicates, spread.replicates, np.nan),
        "wrong_sign": (is_significant & (estimates * mean_effect < 0)).mean(axis=-1),
        "clusters": columns["clusters"].mean(axis=-1),
        "untestable": count - spread.replicates,
    }
    claim_axes = [{"claim": design.claims}] if design.claims else []
    design_axes: Axes = [*claim_axes, {"assignment": design.assignments}, {"sample_size": design.sample_sizes}]
    is_kept = np.ones(estimates.shape, dtype=bool)
    return (
        build_tidy_table(design_axes, is_kept[..., 0], **summary),
        build_tidy_table((*design_axes, {"experiment": range(count)}), is_kept, **columns, p_value=p_values),
    )


def _compute_wilson_interval(successes: int, count: int) -> tuple[float, float]:
    low, high = binomtest(int(successes), int(count)).proportion_ci(LEVEL, "wilson")
    return float(low), float(high)
