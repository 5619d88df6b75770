"""The selection and the wording that the terminal, the figures and the report share."""

from collections.abc import Hashable, Iterator, Mapping
from math import isnan
from typing import Any

import pandas as pd

from abm.measures import MEASURES
from abm.scenario import CONTROL
from abm.studies.robustness.parameters import HALF_TO_DOUBLE, OPTIONAL_TRAITS
from abm.studies.robustness.results import RobustnessResults
from abm.studies.robustness.tables import SIGNS, select_verdict
from abm.studies.run.summary import select_headline_groups

type Row = Mapping[Hashable, Any]

MAIN_MEASURES = ("public_support", "private_support", "polarization")
HIGH_NOISE_SHARE = 0.5


def select_main_names(results: RobustnessResults, column: str) -> list[str]:
    """For "measure" or "group": those that the study was asked for, or else the main ones."""
    available = list(results.levels[column].unique())
    main = select_headline_groups(results.scenario)
    if column == "measure":
        main = [*MAIN_MEASURES, *(name for name in available if name not in MEASURES)]
    return [name for name in results.provenance["selection"].get(column, main) if name in available]


def select_main_rows(results: RobustnessResults, model: str, group: str, measure: str) -> pd.DataFrame:
    """For one claim: the arms' rows of `robustness` or, if there are no arms, the row of `levels`."""
    table = results.robustness if results.scenario.arms else results.levels
    return table[(table["model"] == model) & (table["group"] == group) & (table["measure"] == measure)]


def format_share(share: float) -> str:
    """Only 0 and 1 are "0%" and "100%"."""
    if isnan(share):
        return ""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def describe_condition(driver: Row) -> str:
    """As in "is below 0.41"."""
    if driver["relation"] == "is":
        return f'is "{driver["choice"]}"'
    threshold = driver["threshold"]
    return f"is {driver['relation']} {threshold:{',.0f' if threshold >= 100 else '.3g'}}"


def describe_verdicts(results: RobustnessResults, rows: pd.DataFrame) -> Iterator[str]:
    """For each arm in `rows` of one claim's `robustness`, a sentence on its commonest verdict and what changes it."""
    cell = ["model", "arm", "group", "measure"]
    for row in rows[rows["arm"] != CONTROL].to_dict("records"):
        verdict, commonest = select_verdict(row), max(SIGNS, key=lambda name: row[name])
        if row["noise_share"] > 0 and row["low"] == row["high"]:
            yield f"{row['arm']}: {commonest} on average. Any variation between draws is hidden by noise."
            continue
        drivers = results.drivers[(results.drivers[cell] == [row[name] for name in cell]).all(axis=1)]
        other = f" ({commonest} in {format_share(row[commonest])})" * (row[commonest] > row[verdict])
        sentences = [f"{row['arm']}: {verdict} in {format_share(row[verdict])} of draws{other}."]
        clauses = [
            f"{each['setting']} {describe_condition(each)} (then {format_share(each['share_if'])}"
            + (f": it turns {each['flips_to']})" if each["flips_to"] else ")")
            for each in drivers.to_dict("records")
        ]
        if clauses:
            share = format_share(drivers["share_otherwise"].iloc[-1])
            sentences.append(f"{verdict.title()} in {share} unless {', or '.join(clauses)}.")
        if row["noise_share"] > HIGH_NOISE_SHARE:
            sentences.append("Noise dominates, so the range is unresolved.")
        elif drivers.empty and row[verdict] < 0.95:
            sentences.append("No single setting clearly changes that.")
        yield " ".join(sentences)


def explain_ranges(results: RobustnessResults) -> str:
    """Where the ranges come from, and what has none."""
    origins, settings = set(results.ranges["origin"]), results.settings
    fixed_note = f" Held by uncertainty.fixed: {', '.join(settings.fixed)}." if settings.fixed else ""
    source = f" Each draw takes a whole row of {settings.source.name}." if settings.source else ""
    if origins <= {"stated", "source"}:
        return f"Only these settings vary.{source}{fixed_note}"
    off = [name for name in OPTIONAL_TRAITS if not results.ranges["setting"].str.contains(name).any()]
    return (
        f"A setting at its default has the range of the table of evidence, and a changed one from {HALF_TO_DOUBLE} "
        f"its value, in odds for a probability.{source} Settings without a range keep their values: by default the "
        "network, timing and coverage, traits from data, and mechanisms that are off"
        f"{f' ({", ".join(off)})' if off else ''}.{fixed_note}"
    )


def explain_columns(results: RobustnessResults) -> str:
    noise = (
        '"Noise" is the share of the variance between draws that was Monte Carlo error. It has been removed from the '
        f"other columns, which is approximate above {HIGH_NOISE_SHARE:.0%}: there, add replicates. Shares of draws "
        "depend on the ranges, and are not probabilities that a finding is true."
    )
    if not results.scenario.arms:
        return noise
    return (
        f'An effect within ±{results.scenario.min_effect:g} (min_effect) is negligible. "Best" is the share of draws '
        "in which an arm comes closest to the truth, with negligible leads shared, and with arms that worsen the Brier "
        f'score excluded. "Regret" is its mean shortfall from the best. {noise}'
    )
