"""Selecting levels and paired differences from one replicate's values, by name."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from abm.measures import Values, get_measures
from abm.scenario import WHOLE, Scenario


def select_series(scenario: Scenario, values: Values, rows: Iterable[Mapping[str, Any]]) -> Iterator[Values]:
    """From `values` by [measure, arm, ..., claim * (1 + groups) + group], those by [...] for each of `rows`.

    A row has `arm`, `group`, `measure` and, with `[claims]`, `claim`. The arm in its `against`, if any, is subtracted.
    """
    measures, arms, groups = list(get_measures(scenario)), scenario.arm_names, [WHOLE, *scenario.groups]
    for row in rows:
        claim = scenario.claim_names.index(row["claim"]) if "claim" in row else 0
        by_arm = values[measures.index(row["measure"]), ..., claim * len(groups) + groups.index(row["group"])]
        yield by_arm[arms.index(row["arm"])] - (by_arm[arms.index(row["against"])] if row.get("against") else 0)
