"""The results of an optimization."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, override

import pandas as pd

from abm.results.base import FigureSpec, StudyKind, StudyResults, render_html_table
from abm.scenario import Scenario
from abm.scenario.loading import read_scenario_file, validate_scenario
from abm.scenario.saving import to_toml
from abm.scenario.schema.optimization import Optimization
from abm.stats.descriptions import describe_group, describe_steps

BEST_FILE, FINALISTS_FILE = "best.toml", "finalists.toml"
BEST_ARM = "optimized"
ANY_PLAN, SINGLE_OPTION = "any plan", "single option"


@dataclass(frozen=True, eq=False, repr=False)
class OptimizationResults(StudyResults):
    kind = StudyKind(
        "optimization",
        command="optimize",
        figures=(
            FigureSpec("budget_curve", default=True),
            FigureSpec("finalist_plans", default=True),
            FigureSpec("pareto_front", lambda results: "pareto" in results.plans, default=True),
        ),
        provenance_keys=("robust", "search", "confirmation"),
    )

    best: Scenario
    """With the best plan as its one arm, `optimized`, and the seed and replicates of the confirmation."""
    finalists: Scenario
    """The same with an arm for each finalist: `plan_1`, `plan_2` and so on."""
    plans: pd.DataFrame
    """For each finalist and objective, on fresh seeds: plan (1 is the best), description, cost, tied, best_single,
    (pareto,) worsens_brier, measure, effect, ci_low, ci_high, and from plan 1: difference, difference_low and _high."""
    interventions: pd.DataFrame
    """plan, option, kind, count, target, at, cost."""
    effects: pd.DataFrame
    """plan, (claim,) group, measure, control, effect, ci_low, ci_high: means on fresh seeds, with the Brier score's."""
    budgets: pd.DataFrame
    """budget, scope, description, cost, measure, effect, ci_low, ci_high: the best at each budget, on fresh seeds."""
    trials: pd.DataFrame
    """Every plan that the search tried: description, cost, samples, and MEASURE_effect for each objective."""

    @property
    def settings(self) -> Optimization:
        assert self.scenario.optimization
        return self.scenario.optimization

    @property
    def sample_noun(self) -> str:
        return "parameter set" if self.provenance["robust"] else "replicate"

    def describe_objectives(self) -> str:
        """As in "minimize false_posts among all agents, averaged over steps 10 to 100"."""
        settings, verbs = self.settings, ("minimize", "maximize")
        goals = " and ".join(f"{verb} {', '.join(names)}" for verb in verbs if (names := getattr(settings, verb)))
        return f"{goals} {self.describe_scope()}"

    def describe_scope(self) -> str:
        """Over whom and what the objectives are averaged."""
        text = f"among {describe_group(self.settings.group)}, {describe_steps(*self.scenario.effect_window)}"
        claims = self.settings.claims or list(self.scenario.claims)
        return text + (f", {'for' if len(claims) == 1 else 'averaged over'} {', '.join(claims)}" if claims else "")

    def describe_effects(self) -> str:
        """A sentence on what the effects and intervals in `plans` and `budgets` are."""
        samples = f"{self.provenance['confirmation']['samples']:,} fresh {self.sample_noun}s"
        if (quantile := self.provenance["search"]["quantile"]) is None:
            return f"Effects are means over {samples}, which the search never saw, with 95% paired t intervals."
        return (
            f"Each effect is the one that a plan does better than in {100 * (1 - quantile):g}% of {samples}, which "
            "the search never saw, with a 95% interval from order statistics."
        )

    def describe_constraint(self) -> str:
        if (tolerance := self.settings.brier_tolerance) == float("inf"):
            return "A plan may make the Brier score worse."
        subject = "the Brier score" + " of any claim" * (len(self.scenario.claims) > 1)
        return f"A plan may not raise {subject}{f' by more than {tolerance:g}' if tolerance else ''}."

    @override
    def select_claim(self, name: str) -> Self:
        scenarios = {"best": self.best.select_claim(name), "finalists": self.finalists.select_claim(name)}
        return replace(super().select_claim(name), **scenarios)  # type: ignore[arg-type]

    @override
    def write_files(self, staging_directory: Path) -> None:
        assert self.folder
        super().write_files(staging_directory)
        for name, scenario in ((BEST_FILE, self.best), (FINALISTS_FILE, self.finalists)):
            (staging_directory / name).write_text(to_toml(scenario, self.folder, resolved=False), encoding="utf-8")

    @classmethod
    @override
    def read_files(cls, directory: Path, scenario: Scenario, provenance: dict[str, Any], **values: Any) -> Self:
        paths = directory / BEST_FILE, directory / FINALISTS_FILE
        best, finalists = (validate_scenario(read_scenario_file(path), str(path)) for path in paths)
        return super().read_files(directory, scenario, provenance, best=best, finalists=finalists)

    @override
    def matches_scenario(self) -> bool:
        settings = self.scenario.optimization
        return settings is not None and list(settings.measures) == list(self.plans["measure"].unique())

    @override
    def get_reported_scenario(self) -> Scenario:
        return self.best

    @override
    def list_arm_names(self) -> tuple[str, ...]:
        return self.best.arm_names

    @override
    def list_command_arguments(self) -> list[str]:
        quantile = self.provenance["search"]["quantile"]
        return ["--robust"] * self.provenance["robust"] + ([] if quantile is None else ["--quantile", str(quantile)])

    def __repr__(self) -> str:
        return f"<Optimization of {self.scenario.name!r}: {self.plans['description'].iloc[0]}>"

    def _repr_html_(self) -> str:
        return render_html_table(f"{self.scenario.name}: {self.describe_objectives()}", self.plans)
