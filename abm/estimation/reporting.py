"""Conformity, from reports made under a shown share of peers."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaincc, expit

from abm.cognition.decision import expected_utility, social_utility, utility_margin
from abm.errors import InputError
from abm.estimation.fitting import Model, Parameter, compare_models, fit_model, select_best_rule
from abm.estimation.responses import Source, Values, build_scale_parser, parse_flags, read_responses
from abm.estimation.results import OBSERVED, Curves, Estimates, bin_series, round_settings
from abm.estimation.updating import convert_credences
from abm.scenario import Traits

PAYOFFS = ("if_true", "always")
ACCURACY_UTILITY = 1
CONCENTRATION: float = Traits().prior.concentration
CONFORMITY, NOISE, PRIOR_MEAN = Parameter(0.5, 0, 100), Parameter(1, 0.01, 100), Parameter(0.5, 0.01, 0.99)
CAVEATS = (
    "Only the ratio of conformity_utility to accuracy_utility is identified. The fit has no identity utility.",
    "Learning from the peers' answers cannot be separated from the wish to agree with them: both count as conformity.",
)
WITHOUT_CREDENCES = (
    f"There is no column credence, so the fit assumes beta-distributed credences of concentration {CONCENTRATION:g} "
    "and no choice_noise. More dispersed credences would need more conformity to give the same reports.",
    "Without noise the payoff is not identified: conformity c under if_true acts as c / (2 + c) under always.",
)


def fit_reporting(source: Source, scale: tuple[float, float] = (0, 1)) -> Estimates:
    parse_shares = build_scale_parser(scale)
    optional = {"credence": parse_shares, "initial_report": parse_flags}
    responses = read_responses(source, {"peer_share": parse_shares, "report": parse_flags}, optional)
    columns, clusters = responses.columns, responses.participants
    share, report = columns["peer_share"], columns["report"]
    if np.ptp(share) == 0:
        raise InputError(f"{responses.source}: peer_share is always {share[0]:g}. It must vary to show conformity.")
    models = build_models(columns)
    fits = {rule: fit_model(model, report, clusters) for rule, model in models.items()}
    comparison = compare_models(models, report, clusters)
    payoff = select_best_rule(comparison, PAYOFFS)

    traits: dict[str, Any] = round_settings(fits[payoff].get_identified_values())
    if "prior" in traits:
        traits["prior"] = {"dist": "beta", "mean": traits["prior"], "concentration": CONCENTRATION}
    settings = {"rules": {"payoff": payoff}, "agents": {"accuracy_utility": ACCURACY_UTILITY, **traits}}
    side = columns.get("credence", columns.get("initial_report"))
    panels = {"Everyone": share >= 0} if side is None else {"Against H before": side < 0.5, "For H before": side >= 0.5}
    series = {OBSERVED: report} | {rule: fit.predicted for rule, fit in fits.items()}
    curves = Curves(bin_series(panels, share, series, clusters), "Share of peers shown for H", "Share reporting H")
    caveats = CAVEATS if "credence" in columns else (*WITHOUT_CREDENCES, *CAVEATS)
    return Estimates("reporting", responses, fits, comparison, settings, caveats, curves)


def build_models(columns: Mapping[str, Values]) -> dict[str, Model]:
    """By payoff, the model of the probability of a report of H, given what `columns` say of the credence."""
    share = columns["peer_share"]
    if "credence" in columns:
        predict, others = (
            partial(_predict_from_credence, convert_credences(columns["credence"])),
            {"choice_noise": NOISE},
        )
    elif "initial_report" in columns:
        predict, others = partial(_predict_from_side, columns["initial_report"]), {}
    else:
        predict, others = partial(_predict_from_population), {"prior": PRIOR_MEAN}
    parameters = {"conformity_utility": CONFORMITY, **others}
    return {
        "no_conformity": Model(partial(predict, share, False, conformity_utility=0), others),
        **{payoff: Model(partial(predict, share, payoff == "always"), parameters) for payoff in PAYOFFS},
    }


def _compute_social_utilities(share: Values, conformity_utility: float) -> list[Values]:
    return [social_utility(0, False, conformity_utility, agreeing) for agreeing in (share, 1 - share)]


def _predict_from_credence(
    log_odds: Values, share: Values, always: bool, conformity_utility: float, choice_noise: float
) -> Values:
    social_for, social_against = _compute_social_utilities(share, conformity_utility)
    margin = utility_margin(log_odds, ACCURACY_UTILITY, social_for, social_against, always)
    return np.asarray(expit(margin / choice_noise))


def _predict_from_population(share: Values, always: bool, conformity_utility: float, prior: float = 0.5) -> Values:
    """The share of credences above the threshold at which both reports have the same expected utility."""
    social_for, social_against = _compute_social_utilities(share, conformity_utility)
    # The advantage of reporting H is linear in the credence, so its values at 0 and 1 locate the threshold.
    at_zero, at_one = (
        expected_utility(credence, ACCURACY_UTILITY, social_for, always)
        - expected_utility(1 - credence, ACCURACY_UTILITY, social_against, always)
        for credence in (0, 1)
    )
    thresholds, indices = np.unique(np.clip(at_zero / (at_zero - at_one), 0, 1), return_inverse=True)
    return np.asarray(betaincc(prior * CONCENTRATION, (1 - prior) * CONCENTRATION, thresholds)[indices])


def _predict_from_side(initial_report: Values, share: Values, always: bool, conformity_utility: float) -> Values:
    """The same within the half of the credences that agrees with `initial_report`."""
    above_threshold = _predict_from_population(share, always, conformity_utility)
    return np.clip(2 * above_threshold - (1 - initial_report), 0, 1)
