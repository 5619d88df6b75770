"""One agent: how it updates its credence, and what it reports.

The functions take floats or NumPy arrays and are exact in float64. Those in probabilities check their
arguments. They are built on the bare equations, mostly in log odds, that the engine compiles.
"""

from abm.cognition.arguments import (
    bayes_update,
    likelihood_ratio,
    myside_update,
    perceived_likelihood_ratio,
    update_sequence,
)
from abm.cognition.coherence import Likelihoods, coherence_likelihoods, coherence_network, posterior_by_enumeration
from abm.cognition.coordination import StagHunt, stag_hunt, stag_hunt_utilities
from abm.cognition.decision import (
    choose_report,
    expected_utility,
    noisy_margin,
    social_utility,
    utility_margin,
)
from abm.cognition.hypotheses import (
    directional_prior,
    expected_utilities,
    posterior,
    relative_utilities,
    utility_of_outcomes,
)
from abm.cognition.maths import to_credence, to_log_odds
from abm.cognition.myside import myside_push, update_log_odds
from abm.cognition.reasoners import BOTH, DECISION, MOTIVATED, anchor, margin
from abm.cognition.reports import Report, best_report, reported_credence, sample_report
from abm.cognition.toy import ToyPosterior, toy_experiment

__all__ = [
    "BOTH",
    "DECISION",
    "MOTIVATED",
    "Likelihoods",
    "Report",
    "StagHunt",
    "ToyPosterior",
    "anchor",
    "bayes_update",
    "best_report",
    "choose_report",
    "coherence_likelihoods",
    "coherence_network",
    "directional_prior",
    "expected_utilities",
    "expected_utility",
    "likelihood_ratio",
    "margin",
    "myside_push",
    "myside_update",
    "noisy_margin",
    "perceived_likelihood_ratio",
    "posterior",
    "posterior_by_enumeration",
    "relative_utilities",
    "reported_credence",
    "sample_report",
    "social_utility",
    "stag_hunt",
    "stag_hunt_utilities",
    "to_credence",
    "to_log_odds",
    "toy_experiment",
    "update_log_odds",
    "update_sequence",
    "utility_margin",
    "utility_of_outcomes",
]
