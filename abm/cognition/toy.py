"""The Beta-binomial toy experiment of Priniski, Solanki & Horne 2022."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import betaincc

from abm.cognition.checks import COUNT, POSITIVE, build_rng, check_arguments, check_choice, check_domain
from abm.cognition.hypotheses import relative_utilities
from abm.cognition.maths import Real
from abm.cognition.reasoners import REASONERS
from abm.errors import InputError


class ToyPosterior(NamedTuple):
    """An agent draws its credence in H from Beta(a, b), and reports H if that is above `threshold`."""

    a: Real
    b: Real
    threshold: Real

    @property
    def mean_credence(self) -> Real:
        return self.a / (self.a + self.b)

    @property
    def report_probability(self) -> Real:
        """The chance of reporting H."""
        return betaincc(self.a, self.b, self.threshold)

    def sample_credences(self, draws: int, *, seed: int | np.random.Generator) -> Real:
        """Credences drawn from the posterior, along a new first axis."""
        return build_rng(seed).beta(self.a, self.b, (int(check_domain("draws", draws, COUNT)), *np.shape(self.a)))


def toy_experiment(
    supporting: Real, facts: Real = 5, utility_for: Real = 3, utility_against: Real = 1, reasoner: str = "decision"
) -> ToyPosterior:
    """The agent that has seen `supporting` of `facts` facts speak for H, given the utility of being right either way.

    A `"decision"` reasoner starts from Beta(1, 1) and weighs the utilities in its report. A `"motivated"` one
    starts from Beta(utility_for, utility_against) and reports the likelier side. `"both"` uses them twice.
    """
    directs_prior, weighs_report = REASONERS[check_choice("reasoner", reasoner, REASONERS)]
    k, n, for_h, against_h = check_arguments(
        supporting=(supporting, COUNT),
        facts=(facts, COUNT),
        utility_for=(utility_for, POSITIVE),
        utility_against=(utility_against, POSITIVE),
    )
    if (k > n).any():
        raise InputError(f"supporting = {k[k > n][0]:g}: must be at most facts, which is {n[k > n][0]:g}.")
    a, b = (for_h, against_h) if directs_prior else (1, 1)
    utilities = np.stack([for_h, against_h], axis=-1)
    # The reports tie where the credence in H equals the share of utility that not H has at even odds.
    shares = relative_utilities([0.5, 0.5], utilities if weighs_report else np.ones_like(utilities))
    return ToyPosterior(a + k, b + n - k, np.take(shares, 1, axis=-1))
