"""Whom an intervention reaches, and who is committed."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from abm.errors import InputError, join_items
from abm.measures.snapshot import Snapshot
from abm.networks import Network
from abm.networks.importers.raw_graph import canonicalise_value
from abm.randomness import build_generator
from abm.scenario import Intervention, Scenario

type Mask = NDArray[np.bool_]


def draw_committed(scenario: Scenario, network: Network, replicate: int) -> Mask:
    """Each group's exact share, to the nearest agent. A larger share adds to the same people."""
    parts = [np.zeros(size, dtype=bool) for size in network.group_sizes]
    for position, (part, group) in enumerate(zip(parts, scenario.groups.values(), strict=True)):
        if group.committed:
            order = build_generator(scenario.seed, replicate, f"committed/{position}").permutation(len(part))
            part[order[: round(group.committed * len(part))]] = True
    return np.concatenate(parts)


def draw_reached(scenario: Scenario, network: Network, committed: Mask, replicate: int, arm: str) -> Mask:
    """[intervention, agent]. Keyed by position in the arm, so that arms reach the same people.

    An intervention that chooses its targets later reaches as many as this draw does.
    """
    interventions = scenario.get_interventions(arm)
    reached = np.empty((len(interventions), network.size), dtype=bool)
    for position, intervention in enumerate(interventions):
        reached[position] = eligible = _find_eligible(scenario, network, committed, intervention)
        if intervention.coverage < 1:
            reached[position] &= _draw_coverage(scenario, network, replicate, position) < intervention.coverage
        elif intervention.count is not None:
            # The order of the draw for a coverage, so that counts and coverages are all nested.
            order = np.argsort(_draw_coverage(scenario, network, replicate, position))
            reached[position] = _build_mask(network, order[eligible[order]][: intervention.count])
        if intervention.ids:
            listed = _find_rows(intervention.ids, network, f"arms.{arm}.{position}.ids")
            reached[position] = _build_mask(network, listed[eligible[listed]][: reached[position].sum()])
    return reached


def check_ids(scenario: Scenario, network: Network) -> None:
    for arm in scenario.arms:
        draw_reached(scenario, network, np.zeros(network.size, dtype=bool), 0, arm)


def choose_targets(snapshot: Snapshot, arm: str, position: int, budget: int, excluded: Mask) -> Mask:
    """The first `budget` eligible agents by the intervention's ranking now. Equal scores are ordered at random."""
    scenario, network = snapshot.scenario, snapshot.network
    intervention = scenario.get_interventions(arm)[position]
    eligible = _find_eligible(scenario, network, snapshot.committed, intervention) & ~excluded
    if intervention.ids:
        ranking = _find_rows(intervention.ids, network, f"arms.{arm}.{position}.ids")
    elif intervention.target == "random":
        ranking = np.argsort(_draw_coverage(scenario, network, snapshot.replicate, position))
    else:
        tie_breakers = build_generator(scenario.seed, snapshot.replicate, f"lots/{position}").random(network.size)
        ranking = np.lexsort((tie_breakers, -SCORES[intervention.target](snapshot)))
    return _build_mask(network, ranking[eligible[ranking]][:budget])


def _draw_coverage(scenario: Scenario, network: Network, replicate: int, position: int) -> NDArray[np.float64]:
    return build_generator(scenario.seed, replicate, f"coverage/{position}").random(network.size)


def _sum_incoming_weights(snapshot: Snapshot) -> NDArray[np.float64]:
    listens = snapshot.network.listens
    return np.bincount(listens.indices, listens.data, snapshot.network.size).astype(np.float64)


def _sum_cross_group_weights(snapshot: Snapshot) -> NDArray[np.float64]:
    arcs, group = snapshot.network.listens.tocoo(), snapshot.network.get_group_indices()
    across = arcs.data * (group[arcs.row] != group[arcs.col])
    return np.bincount(np.concatenate([arcs.row, arcs.col]), np.tile(across, 2), len(group)).astype(np.float64)


def _rank_spreaders(false_post: Mask, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    ranks = np.unique(weights, return_inverse=True)[1]
    return (ranks + false_post * len(ranks)).astype(np.float64)


SCORES: dict[str, Callable[[Snapshot], NDArray[np.float64]]] = {
    "hubs": _sum_incoming_weights,
    "spreaders": lambda snapshot: _rank_spreaders(snapshot.false_post, _sum_incoming_weights(snapshot)),
    "bridges": _sum_cross_group_weights,
    # Rounded, so that credences at the cap on the two sides tie.
    "extreme": lambda snapshot: np.abs(snapshot.credence - 0.5).round(12),
    "undecided": lambda snapshot: -np.abs(snapshot.credence - 0.5).round(12),
}


def _find_eligible(scenario: Scenario, network: Network, committed: Mask, intervention: Intervention) -> Mask:
    in_groups = [group in scenario.get_target_groups(intervention) for group in scenario.groups]
    eligible: Mask = np.repeat(in_groups, network.group_sizes)
    return eligible if intervention.reaches_committed else eligible & ~committed


def _build_mask(network: Network, rows: NDArray[np.integer]) -> Mask:
    mask = np.zeros(network.size, dtype=bool)
    mask[rows] = True
    return mask


def _find_rows(ids: tuple[str | int, ...], network: Network, key: str) -> NDArray[np.int64]:
    rows, names = network.get_listed_agents()
    requested = dict.fromkeys(map(canonicalise_value, ids))
    known = names["id"].astype(str)
    found = np.flatnonzero(np.isin(known, list(requested)))
    row_of = dict(zip(known[found].tolist(), rows[found].tolist(), strict=True))
    if missing := [name for name in requested if name not in row_of]:
        raise InputError(f"{key}: no agent has the id {join_items(missing, 8)}. Ids look like {join_items(known[:3])}.")
    return np.array([row_of[name] for name in requested], dtype=np.int64)
