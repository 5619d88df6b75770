"""What a run found, in the shapes that the templates show."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import pandas as pd

from abm import stats
from abm.measures import get_measure
from abm.report.rendering import join_words
from abm.scenario import WHOLE, Scenario
from abm.stats.descriptions import count_decimals, lowercase_label
from abm.stats.levels import compute_levels
from abm.studies.run.results import Results
from abm.studies.run.summary import select_headline_groups, select_headline_measures, summarise_agents_reached

type Row = dict[Hashable, Any]

OPENINGS = {
    "helps": "It helped: it",
    "harms": "It did harm: it",
    "": "It",
    "negligible": "It had a negligible effect on",
    "unclear": "It had no detectable effect on",
    "none": "It made no change at all to",
}


def _add_verdicts(scenario: Scenario, table: pd.DataFrame) -> list[Row]:
    """The rows of a table of effects, each with its `verdict`."""
    return [
        row | {"verdict": stats.judge_effect(scenario, row["measure"], row["ci_low"], row["ci_high"])}
        for row in table.to_dict("records")
    ]


class Findings:
    """On the measures and groups that `abm run` shows. They are chosen by the scenario, and never by the outcome."""

    def __init__(self, results: Results) -> None:
        self._results, self._scenario = results, results.scenario
        self.measures = select_headline_measures(results.scenario, results.timeseries)
        self.groups = select_headline_groups(results.scenario)
        self._selection: dict[str, Any] = {"measures": self.measures, "groups": self.groups}

    @cached_property
    def effects(self) -> dict[str, list[Row]]:
        """By group, in the order of the measures. Each row has the effect at the `last` step too, if one was taken."""
        table, cell = self._results.effects, ("arm", "group", "measure")
        at_end = _add_verdicts(self._scenario, stats.compare(self._results, steps="last", **self._selection))
        last = {tuple(row[name] for name in cell): row for row in at_end}
        is_shown = table["group"].isin(self.groups) & table["measure"].isin(self.measures)
        rows = _add_verdicts(self._scenario, table[is_shown])
        rows.sort(key=lambda row: self.measures.index(row["measure"]))
        rows = [row | {"last": last.get(tuple(row[name] for name in cell))} for row in rows]
        return {group: [row for row in rows if row["group"] == group] for group in self.groups}

    def describe_effects(self, group: str, arm: str) -> list[str]:
        """An arm's effects on a group, with a sentence for each verdict."""
        phrases: dict[str, list[str]] = {word: [] for word in OPENINGS}
        for row in self.effects[group]:
            if row["arm"] == arm:
                effect, phrase = row["effect"], lowercase_label(get_measure(row["measure"]).label)
                omits_size = row["verdict"] in ("negligible", "unclear")
                if effect and not omits_size:
                    size = f"{abs(effect):.{count_decimals(effect, row['ci_low'], row['ci_high'])}f}"
                    phrase = f"{'raised' if effect > 0 else 'lowered'} {phrase} by {size}"
                word = row["verdict"] if effect or omits_size else "none"
                phrases["" if word in ("raises", "lowers") else word].append(phrase)
        return [f"{OPENINGS[word]} {join_words(items)}." for word, items in phrases.items() if items]

    def compute_levels(self) -> list[Row]:
        """Of the whole society in control, at the first step and the last."""
        first, last = (
            stats.estimate(compute_levels(self._results, self.measures, WHOLE, step).values[0, 0])
            for step in (0, self._scenario.steps)
        )
        columns = {"measure": self.measures, "first": first.mean, "last": last.mean, "low": last.low, "high": last.high}
        return pd.DataFrame(columns).to_dict("records")

    @cached_property
    def _best(self) -> pd.DataFrame:
        return stats.best_arm(self._results, **self._selection)

    def find_best_arms(self) -> dict[tuple[str, str], list[str]]:
        """By group and arm, the measures on which that arm is sure to be the best."""
        best, measures = self._best, dict[tuple[str, str], list[str]]()
        for row in best[best["sure"]].to_dict("records"):
            measures.setdefault((row["group"], row["best"]), []).append(
                lowercase_label(get_measure(row["measure"]).label)
            )
        return measures

    def has_undecided_measures(self) -> bool:
        return not self._best["sure"].all()

    def get_excluded_arms(self) -> dict[str, list[str]]:
        """By group, the arms that make the Brier score clearly worse."""
        return {row["group"]: row["excluded"] for row in self._best.to_dict("records") if row["excluded"]}

    def compute_interactions(self) -> list[Row]:
        if not stats.find_combined_arms(self._scenario):
            return []
        return stats.interaction(self._results, **self._selection).to_dict("records")

    def compute_reach(self) -> list[Row]:
        table = self._results.reach
        if table.empty:
            return []
        measures = [name for name in self.measures if name in set(table["measure"])]
        return _add_verdicts(self._scenario, stats.reach(self._results, measures=measures, groups=self.groups))

    def summarise_agents_reached(self) -> pd.DataFrame:
        return summarise_agents_reached(self._results.agents_reached)

    def find_two_outcomes(self) -> list[Row]:
        return stats.two_outcomes(self._results, **self._selection).to_dict("records")
