"""The tables of one belief model, from its draws' estimates."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from abm.measures import Values, get_measures
from abm.scenario import WHOLE, Scenario
from abm.scenario.keys import WILDCARD, split_key
from abm.stats.verdicts import BRIER, find_excluded_arms, get_direction, get_min_effect, is_negligible, rank
from abm.studies.robustness.drivers import DriverSearch
from abm.studies.robustness.noise import remove_noise
from abm.studies.robustness.sampling import ParameterSets

SIGNS = ("positive", "negative", "negligible")
QUANTILES = {"median": 0.5, "low": 0.05, "high": 0.95}
DECIMALS, MIN_VERDICT_SHARE = 9, 0.1
CELL = dict.fromkeys(("arm", "claim", "group", "measure"), "str")
SPREAD = dict.fromkeys(QUANTILES, "float64")
NOISE = {"noise_share": "float64", "draws": "int64"}
COLUMN_TYPES = {
    "robustness": CELL
    | SPREAD
    | dict.fromkeys((*SIGNS, "probability_best", "mean_regret", "excluded"), "float64")
    | NOISE,
    "levels": CELL | SPREAD | NOISE,
    "drivers": CELL
    | {"verdict": "str", "setting": "str", "relation": "str", "threshold": "float64", "choice": "str"}
    | {"share_if": "float64", "share_otherwise": "float64", "flips_to": "str"},
    "effects": CELL | {"draw": "int64", "effect": "float64", "uncorrected": "float64", "standard_error": "float64"},
}


class Estimates(NamedTuple):
    """By [measure, arm, claim, group, draw], over each draw's replicates."""

    means: Values
    standard_errors: Values


class Selection(NamedTuple):
    """What the tables hold. `claims` is empty under `[world]`."""

    measures: list[str]
    groups: list[str]
    claims: list[str]


def build_tables(
    scenario: Scenario, sets: ParameterSets, effects: Estimates, levels: Estimates, selection: Selection, models: int
) -> dict[str, pd.DataFrame]:
    """`scenario` has the replicates of one draw. `models` is the number of belief models in the study."""
    corrected, noise_shares = _correct_cells(effects, scenario.replicates)
    corrected_levels, level_noise_shares = _correct_cells(levels, scenario.replicates)
    measures, groups, views = list(get_measures(scenario)), [WHOLE, *scenario.groups], scenario.split_claims()
    excluded = _find_exclusions(scenario, corrected[measures.index(BRIER)])
    # The count includes the cells that are not selected, so that a selection does not change the drivers.
    search = DriverSearch(sets.labels, models * int((~np.isnan(noise_shares)).sum()))
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for (claim, view), group, measure in product(enumerate(views), selection.groups, selection.measures):
        if view.claim and view.claim not in selection.claims:
            continue
        by_arm = np.s_[measures.index(measure), :, claim, groups.index(group)]
        decisions = _evaluate_decisions(view, measure, corrected[by_arm], excluded[:, groups.index(group)])
        for index, arm in enumerate(scenario.arm_names):
            cell = {"arm": arm, "claim": view.claim or "", "group": group, "measure": measure}
            values = corrected[by_arm][index]
            if not (is_valid := ~np.isnan(values)).any():
                continue
            signs = np.where(is_valid, classify_effects(values, get_min_effect(view, measure)), "")
            shares = {name: (signs[is_valid] == name).mean() for name in SIGNS}
            decision = {name: each[index, is_valid].mean() for name, each in decisions.items()}
            rows["robustness"] += [cell | _summarise_draws(values, noise_shares[by_arm][index]) | shares | decision]
            rows["levels"] += [
                cell | _summarise_draws(corrected_levels[by_arm][index], level_noise_shares[by_arm][index])
            ]
            if index:
                keys = [key for key in sets.labels if _can_influence(key, arm)]
                drivers = search.find_drivers(keys, signs, verdict := select_verdict(shares))
                rows["drivers"] += [cell | {"verdict": verdict} | each._asdict() for each in drivers]
                columns = {"effect": values, "uncorrected": effects.means[by_arm][index]}
                columns["standard_error"] = effects.standard_errors[by_arm][index]
                columns = {name: each[is_valid].round(DECIMALS) for name, each in columns.items()}
                rows["effects"].append(cell | {"draw": np.flatnonzero(is_valid)} | columns)
    frames = {name: pd.DataFrame(rows[name], columns=list(types)) for name, types in COLUMN_TYPES.items()}
    frames["effects"] = frames["effects"].explode(list(COLUMN_TYPES["effects"])[len(CELL) :], ignore_index=True)
    unused = [] if selection.claims else ["claim"]
    return {name: frames[name].astype(types).drop(columns=unused) for name, types in COLUMN_TYPES.items()}


def _correct_cells(estimates: Estimates, replicate_count: int) -> tuple[Values, Values]:
    """The corrected values, and each cell's share of noise."""
    values, noise_shares = np.empty_like(estimates.means), np.empty(estimates.means.shape[:-1])
    for cell in np.ndindex(noise_shares.shape):
        means, errors = estimates.means[cell], estimates.standard_errors[cell]
        values[cell], noise_shares[cell] = remove_noise(means, errors, replicate_count)
    return values, noise_shares


def _summarise_draws(values: Values, noise_share: float) -> dict[str, Any]:
    values = values[~np.isnan(values)]
    quantiles = dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())), strict=True))
    return quantiles | {"noise_share": noise_share, "draws": len(values)}


def classify_effects(effects: Values, min_effect: float) -> NDArray[np.str_]:
    positive, negative, negligible = SIGNS
    return np.where(is_negligible(effects, effects, min_effect), negligible, np.where(effects > 0, positive, negative))


def _as_exact_replicates(values: Values) -> Values:
    """Two equal replicates give an interval of zero width, so a run's verdict rules apply to the values as they are."""
    return np.stack([values, values], axis=-1)


def _find_exclusions(scenario: Scenario, brier: Values) -> NDArray[np.bool_]:
    """By [arm, group, draw], from the effects on the Brier score by [arm, claim, group, draw]."""
    draws = np.moveaxis(_as_exact_replicates(brier), -2, 0)
    return np.stack([find_excluded_arms(scenario, each) for each in draws], axis=-1)


def _evaluate_decisions(
    view: Scenario, measure: str, effects: Values, excluded: NDArray[np.bool_]
) -> dict[str, Values]:
    """By column and then [arm, draw]. A measure that is not tied to the truth has no best arm, and so no columns."""
    if not (direction := get_direction(view, measure)) or np.isnan(effects).all():
        return {}
    scores = direction * effects
    ranking = rank(_as_exact_replicates(scores.T), min_effect=get_min_effect(view, measure), excluded=excluded.T)
    best_scores = scores[ranking.best, np.arange(scores.shape[1])]
    return {
        "probability_best": ranking.contenders.T / np.maximum(ranking.contenders.sum(-1), 1),
        "mean_regret": np.maximum(best_scores - scores, 0),
        "excluded": excluded.astype(float),
    }


def _can_influence(key: str, arm: str) -> bool:
    table, *names = split_key(key)
    return table != "arms" or not names or names[0] in (arm, WILDCARD)


def select_verdict(shares: Mapping[Any, float]) -> str:
    """The sign whose conditions are sought: the commoner of positive and negative, unless both are rare."""
    positive, negative, negligible = SIGNS
    sign = positive if shares[positive] >= shares[negative] else negative
    return sign if shares[sign] >= MIN_VERDICT_SHARE else negligible
