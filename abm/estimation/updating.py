"""Myside bias and the weight of evidence, from credences stated before and after a signal."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from abm.cognition.maths import to_log_odds
from abm.cognition.myside import bounded_push, update_log_odds
from abm.estimation.fitting import Fit, Model, Parameter, compare_models, fit_model, select_best_rule
from abm.estimation.responses import Source, Values, build_scale_parser, parse_strengths, read_responses
from abm.estimation.results import OBSERVED, Curves, Estimates, bin_series, round_settings

MYSIDE_RULES = ("symmetric", "published", "bounded")
# A stated 0 or 1 has no log odds.
END_OFFSET = 0.005
MYSIDE, EVIDENCE_WEIGHT = Parameter(0.1, 0, 0.999), Parameter(1, 0, 100)
CAVEATS = (
    "Noise in the stated priors biases myside and prior_weight downward, so a small myside cannot be excluded.",
    "The push is about myside / 2 times the prior's log odds, so it cannot be separated from forgetting.",
    "One value is fitted for everyone, and only for signals of this kind. Nothing here identifies peer_trust.",
)


def fit_updating(source: Source, scale: tuple[float, float] = (0, 1)) -> Estimates:
    parse_credences = build_scale_parser(scale)
    parsers = {"prior": parse_credences, "strength": parse_strengths, "posterior": parse_credences}
    responses = read_responses(source, parsers, {})
    credences = np.array([responses.columns["prior"], responses.columns["posterior"]])
    prior, posterior = convert_credences(credences)
    strength, clusters = responses.columns["strength"], responses.participants
    models = build_models(prior, strength)
    fits = {rule: fit_model(model, posterior, clusters) for rule, model in models.items()}
    comparison = compare_models(models, posterior, clusters, max(abs(posterior).max(), to_log_odds(1 - END_OFFSET)))
    best_rule = select_best_rule(comparison, MYSIDE_RULES)
    settings = {"rules": {"myside": best_rule}, "agents": round_settings(fits[best_rule].get_identified_values())}

    panels = {"Signal against H": strength < 0, "No information": strength == 0, "Signal for H": strength > 0}
    changes = {OBSERVED: posterior - prior}
    changes |= {rule: fits[rule].predicted - prior for rule in ("bayes", best_rule, "discounted")}
    curves = Curves(bin_series(panels, prior, changes, clusters), "Prior (log odds)", "Change in log odds")
    notes = _describe_misfit(fits, comparison, best_rule)
    if end_count := np.isin(credences, (0, 1)).sum():
        notes.append(
            f"Credences at an end of the scale ({end_count:,}) hide any further change, and were moved inward."
        )
    return Estimates("updating", responses, fits, comparison, settings, (*notes, *CAVEATS), curves)


def convert_credences(credences: Values) -> Values:
    """Log odds. 0 and 1 move inward by END_OFFSET, or less if another credence is that near an end."""
    distances = np.minimum(credences, 1 - credences)
    offset = max(distances.min(where=distances > 0, initial=END_OFFSET), np.finfo(float).eps)
    return np.asarray(to_log_odds(np.clip(credences, offset, 1 - offset)))


def build_models(prior: Values, strength: Values) -> dict[str, Model]:
    """By rule, the model of the posterior's log odds, given those of the `prior`."""

    def predict(rule: str, myside: float = 0, evidence_weight: float = 1, prior_weight: float = 1) -> Values:
        weighted = evidence_weight * strength
        if rule == "bounded":
            return np.asarray(prior + weighted + bounded_push(prior, weighted, myside))
        return np.asarray(update_log_odds(prior_weight * prior, weighted, myside, rule == "symmetric"))

    weight, symmetric = {"evidence_weight": EVIDENCE_WEIGHT}, partial(predict, "symmetric")
    return {
        "bayes": Model(symmetric, {}),
        **{rule: Model(partial(predict, rule), {"myside": MYSIDE, **weight}) for rule in MYSIDE_RULES},
        "unconstrained": Model(symmetric, {"myside": Parameter(0.1, -10, 10), **weight}),
        "discounted": Model(symmetric, {"prior_weight": Parameter(1), **weight}),
    }


def _describe_misfit(fits: Mapping[str, Fit], comparison: pd.DataFrame, best_rule: str) -> list[str]:
    notes, rmse = [], comparison.set_index("rule")["rmse"]
    if all(fits[rule].intervals["myside"].ci_low == 0 for rule in MYSIDE_RULES):
        notes.append("These data give no support for a myside above 0, under any rule.")
    if rmse["discounted"] < rmse[best_rule] and fits["discounted"].intervals["prior_weight"].ci_high < 1:
        notes.append("A discounted prior predicts better than every myside rule. No scenario setting expresses it.")
    return notes
