"""Checking the arguments of the public functions, which take numbers, lists or arrays."""

from collections.abc import Callable, Collection
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from abm.cognition.maths import Flag, Real
from abm.cognition.myside import Rule
from abm.errors import InputError, join_items, suggest_names

type Values = NDArray[np.float64]


class Domain(NamedTuple):
    description: str
    contains: Callable[[Values], Flag]


PROBABILITY = Domain("from 0 to 1", lambda x: (x >= 0) & (x <= 1))
RATIO = Domain("0 or more", lambda x: x >= 0)
FINITE = Domain("a finite number", np.isfinite)
POSITIVE = Domain("finite and above 0", lambda x: np.isfinite(x) & (x > 0))
COUNT = Domain("an integer, 0 or more", lambda x: np.isfinite(x) & (x >= 0) & (x == np.floor(x)))
TRUTH = Domain("true or false", lambda x: (x == 0) | (x == 1))


def check_arguments(**arguments: tuple[Real, Domain]) -> tuple[Values, ...]:
    """Each argument as float64, checked against its domain and broadcast to one shape."""
    return broadcast_arguments(**{name: check_domain(name, *argument) for name, argument in arguments.items()})


def check_domain(name: str, given: Real, domain: Domain) -> Values:
    try:
        values = np.asarray(given, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} = {given!r:.80}: must be a number, or numbers in rows of equal length.") from None
    valid = domain.contains(values)
    if not valid.all():
        raise InputError(f"{name} = {given if values.ndim == 0 else values[~valid][0]}: must be {domain.description}.")
    return values


def broadcast_arguments(**arrays: Values) -> tuple[Values, ...]:
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = join_items(f"{name} {values.shape}" for name, values in arrays.items())
        raise InputError(f"These shapes do not broadcast together: {shapes}.") from None


def check_choice(name: str, given: str, allowed: Collection[str]) -> str:
    if not isinstance(given, str) or given not in allowed:
        raise InputError(f"{name} = {given!r} is unknown. {suggest_names(given, allowed)}")
    return given


def is_symmetric(rule: Rule) -> bool:
    return check_choice("rule", rule, get_args(Rule)) == "symmetric"


def build_rng(seed: int | np.random.Generator) -> np.random.Generator:
    if not isinstance(seed, np.random.Generator) and not (isinstance(seed, int | np.integer) and seed >= 0):
        raise InputError(f"seed = {seed!r}: must be an integer, 0 or more, or a NumPy Generator.")
    return np.random.default_rng(seed)
