"""Reporting as a stag hunt. Priniski, Solanki & Horne 2022 suggest the game; its tables are our assumption."""

from typing import NamedTuple

import numpy as np

from abm.cognition.checks import POSITIVE, PROBABILITY, check_arguments
from abm.cognition.hypotheses import expected_utilities, utility_of_outcomes
from abm.cognition.maths import Real, where


class StagHunt(NamedTuple):
    tipping_point: Real
    """The perceived support for H above which H is the best report. Above 1, it never is."""
    misperception: Real
    """The error, perceived minus true support, past which the best report flips. NaN if none can flip it."""
    correction: Real
    """The change in perceived support past which it flips back. 0 if the misperception has not flipped it."""
    norm_weight: Real
    """That change as a share of the way from the perceived support to the true one."""


def stag_hunt_utilities(support: Real, stag: Real = 4, hare: Real = 3) -> Real:
    """U(H) and U(not H), where H pays `stag` only if a peer joins in, and not H pays `hare` whatever the peer does.

    `support` is the chance that the peer reports H.
    """
    q, high, safe = check_arguments(support=(support, PROBABILITY), stag=(stag, POSITIVE), hare=(hare, POSITIVE))
    peer_reports = np.stack([q, 1 - q], axis=-1)[..., None, :]
    payoffs = np.stack([high, np.zeros_like(high), safe, safe], axis=-1).reshape(*q.shape, 2, 2)
    return utility_of_outcomes(peer_reports, payoffs)


def stag_hunt(credence: Real, true_support: Real, perceived_support: Real, stag: Real = 4, hare: Real = 3) -> StagHunt:
    """How large a misperception of others flips the best report, and how large a correction flips it back."""
    b, true, perceived, stag, hare = check_arguments(
        credence=(credence, PROBABILITY),
        true_support=(true_support, PROBABILITY),
        perceived_support=(perceived_support, PROBABILITY),
        stag=(stag, POSITIVE),
        hare=(hare, POSITIVE),
    )
    if_all_join = expected_utilities(np.stack([b, 1 - b], axis=-1), stag_hunt_utilities(1, stag, hare))
    with np.errstate(all="ignore"):
        tipping_point = if_all_join[..., 1] / if_all_join[..., 0]  # EU(H) is in proportion to the support
        flipped = (true - tipping_point) * (perceived - tipping_point) < 0
        return StagHunt(
            tipping_point,
            where((tipping_point > 0) & (tipping_point < 1), tipping_point - true, np.nan),
            where(flipped, tipping_point - perceived, 0.0),
            where(flipped, (tipping_point - perceived) / (true - perceived), 0.0),
        )
