"""The Bayesian network that justifies myside bias (Baccini & Hartmann 2022, Fig. 3 and eqs. 5 to 8).

The belief B is the parent of the argument A and of E, "the belief coheres with my background beliefs".
"""

from typing import NamedTuple

import numpy as np

from abm.cognition.checks import PROBABILITY, TRUTH, check_arguments, check_domain, is_symmetric
from abm.cognition.hypotheses import SUM_TOLERANCE
from abm.cognition.maths import Flag, Real, where
from abm.cognition.myside import Rule
from abm.errors import InputError


class Likelihoods(NamedTuple):
    """The probability of something if the belief is true, and if it is false."""

    if_true: Real
    if_false: Real


def coherence_likelihoods(credence: Real, myside: Real, rule: Rule = "symmetric") -> Likelihoods:
    """Eq. 8: p2 and q2, whose ratio is the bias of eq. 7.

    Under the symmetric rule, E says that the side one leans to coheres, which mirrors eq. 8 below 1/2.
    """
    b, g = check_arguments(credence=(credence, PROBABILITY), myside=(myside, PROBABILITY))
    mirrored = is_symmetric(rule) & (b < 0.5)
    if_right, if_wrong = (b**g + (1 - b) ** g) / 2, where(mirrored, b, 1 - b) ** g
    return Likelihoods(where(mirrored, if_wrong, if_right), where(mirrored, if_right, if_wrong))


def coherence_network(credence: Real, argument: tuple[Real, Real], coherence: tuple[Real, Real]) -> Real:
    """Eqs. 5 and 6: the joint distribution, indexed [..., B, A, E] with 1 for true.

    `argument` is (p1, q1) and `coherence` is (p2, q2): the probability of each if B is true, and if it is false.
    """
    (p1, q1), (p2, q2) = _parse_likelihoods("argument", argument), _parse_likelihoods("coherence", coherence)
    given = {"credence": credence, "argument[0]": p1, "argument[1]": q1, "coherence[0]": p2, "coherence[1]": q2}
    b, p1, q1, p2, q2 = check_arguments(**{name: (values, PROBABILITY) for name, values in given.items()})
    a_given_b, e_given_b = (_build_bernoulli(np.stack([q, p], axis=-1)) for p, q in ((p1, q1), (p2, q2)))
    return np.einsum("...b,...ba,...be->...bae", _build_bernoulli(b), a_given_b, e_given_b)


def posterior_by_enumeration(joint: Real, argument: bool | None = True, coheres: bool | None = True) -> Real:
    """P(B | A, E), by adding up the cells of a `coherence_network`. None leaves a variable unobserved."""
    cells = check_domain("joint", joint, PROBABILITY)
    if cells.shape[-3:] != (2, 2, 2) or (abs(cells.sum(axis=(-3, -2, -1)) - 1) > SUM_TOLERANCE).any():
        raise InputError("joint must be a 2 x 2 x 2 table that sums to 1, such as coherence_network returns.")
    masks = _build_observation_mask("argument", argument), _build_observation_mask("coheres", coheres)
    by_belief = np.einsum("...bae,a,e->...b", cells, *masks)
    total = by_belief.sum(axis=-1)
    if (total == 0).any():
        raise InputError(f"argument = {argument} with coheres = {coheres} has probability 0, so it has no posterior.")
    return by_belief[..., 1] / total


def _parse_likelihoods(name: str, given: tuple[Real, Real]) -> Likelihoods:
    try:
        return Likelihoods(*given)
    except TypeError:
        raise InputError(f"{name} = {given!r:.80}: must be two probabilities, if B is true and if it is not.") from None


def _build_bernoulli(probability: Real) -> Real:
    return np.stack([1 - probability, probability], axis=-1)


def _build_observation_mask(name: str, observed: Flag) -> Real:
    if np.ndim(observed):
        raise InputError(f"{name} = {observed!r:.80}: must be True, False or None.")
    return np.ones(2) if observed is None else _build_bernoulli(check_domain(name, observed, TRUTH))
