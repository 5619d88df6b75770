"""The group discussion of Baccini, Christoff, Hartmann & Verbrugge 2023, in which H is true."""

from typing import NamedTuple

import numpy as np

from abm.cognition import to_log_odds, update_log_odds
from abm.cognition.checks import FINITE, POSITIVE, PROBABILITY, Values, build_rng, check_domain, is_symmetric
from abm.cognition.myside import Rule
from abm.errors import InputError

CERTAIN = to_log_odds(0.99999)
STRONGEST_RATIO = 0.001
MAX_AGENTS = 10_000_000

type Bias = float | tuple[float, float]


class Discussions(NamedTuple):
    """The shares of discussions that end in each way."""

    correct_majority: float
    all_correct: float
    split: float


def group_discussion(
    size: int = 11,
    myside: Bias = 0.5,
    myside_if_wrong: Bias | None = None,
    *,
    rule: Rule = "symmetric",
    runs: int = 4000,
    seed: int | np.random.Generator = 1,
) -> Discussions:
    """Let `runs` groups argue until every member is all but certain, one way or the other.

    A bias is a number, or the (a, b) of a Beta distribution. Members who start on the wrong side have
    `myside_if_wrong`, if it is given.
    """
    size, runs = _check_integer("size", size, minimum=2), _check_integer("runs", runs, minimum=1)
    if size * runs > MAX_AGENTS:
        raise InputError(f"size = {size:,} with runs = {runs:,}: their product must be at most {MAX_AGENTS:,}.")
    symmetric, rng = is_symmetric(rule), build_rng(seed)
    log_odds = np.clip(to_log_odds(_draw_priors(size, runs, rng)), -CERTAIN, CERTAIN)
    bias = _draw_biases("myside", myside, log_odds.shape, rng)
    if myside_if_wrong is not None:
        bias = np.where(log_odds > 0, bias, _draw_biases("myside_if_wrong", myside_if_wrong, log_odds.shape, rng))
    correct = _simulate_discussions(log_odds, bias, symmetric, rng)
    endings = correct > size / 2, correct == size, (correct > 0) & (correct < size)
    return Discussions(*(float(ending.mean()) for ending in endings))


def _check_integer(name: str, value: int, minimum: int) -> int:
    if not isinstance(value, int | np.integer) or value < minimum:
        raise InputError(f"{name} = {value!r}: must be an integer, {minimum} or more.")
    return int(value)


def _draw_priors(size: int, runs: int, rng: np.random.Generator) -> Values:
    """Uniform, and redrawn until the group is right on average and has both sides in it."""
    priors, rejected = np.empty((runs, size)), np.ones(runs, dtype=bool)
    while rejected.any():
        priors[rejected] = rng.random((rejected.sum(), size))
        rejected = (priors.mean(axis=1) <= 0.5) | (priors.min(axis=1) >= 0.5)
    return priors


def _draw_biases(name: str, bias: Bias, shape: tuple[int, ...], rng: np.random.Generator) -> Values:
    value = check_domain(name, bias, FINITE)
    if value.shape == ():
        return np.full(shape, check_domain(name, bias, PROBABILITY))
    if value.shape != (2,):
        raise InputError(f"{name} = {bias!r:.80}: must be a number from 0 to 1, or the (a, b) of a Beta distribution.")
    a, b = check_domain(name, bias, POSITIVE)
    return rng.beta(a, b, shape)


def _simulate_discussions(log_odds: Values, bias: Values, symmetric: bool, rng: np.random.Generator) -> Values:
    """How many members of each group end up believing H. Groups drop out of the arrays as they finish."""
    correct = []
    while groups := len(log_odds):
        speaker = np.arange(groups), rng.integers(log_odds.shape[1], size=groups)
        speaker_log_odds = log_odds[speaker]
        strength = -np.log(rng.uniform(STRONGEST_RATIO, 1, groups)) * np.where(speaker_log_odds > 0, 1, -1)
        log_odds = np.clip(update_log_odds(log_odds, strength[:, None], bias, symmetric), -CERTAIN, CERTAIN)
        log_odds[speaker] = speaker_log_odds
        finished = (abs(log_odds) == CERTAIN).all(axis=1)
        correct.append((log_odds[finished] > 0).sum(axis=1))
        log_odds, bias = log_odds[~finished], bias[~finished]
    return np.concatenate(correct)
