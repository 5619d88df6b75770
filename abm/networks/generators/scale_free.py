"""Growth with preferential attachment (Barabási & Albert 1999), with homophily.

Each tie of a new agent first picks a group, as in `blocks`, and then an earlier member of it, in proportion to degree.
"""

import numpy as np
from numpy.typing import NDArray

from abm.compiler import entry_point
from abm.networks.generators.common import GeneratorContext, check_homophily_range, draw_in_group_mask, draw_partners
from abm.networks.graph import IndexArray, Network
from abm.scenario.schema.networks import ScaleFreeNetwork, compute_homophily_bounds

type Counts = NDArray[np.int64]


def generate_scale_free(settings: ScaleFreeNetwork, context: GeneratorContext) -> Network:
    size, group_count, group = context.size, len(context.group_sizes), context.get_group_indices()
    if settings.ties_drawn and group_count > 1:
        check_homophily_range(settings, *compute_homophily_bounds(context.group_sizes, settings.ties_drawn))
    arrivals = context.placement_rng.permutation(size).astype(np.int32)
    quotas = _compute_quotas(size, settings.ties_drawn)
    first = np.repeat(arrivals, quotas)
    target_groups = group[draw_partners(context, first, draw_in_group_mask(settings, context, first))]
    arrived_counts, chosen_counts = np.zeros((2, group_count), np.int64)
    _resolve_target_groups(group[arrivals], quotas, target_groups, arrived_counts, chosen_counts, context.rng)

    # A group's urn holds each member once for each of its ties, and once if its quota is 0.
    capacities = np.bincount(group[arrivals], np.maximum(quotas, 1)).astype(np.int64)
    capacities += np.bincount(target_groups, minlength=group_count)
    starts = np.cumsum(capacities) - capacities
    urns, last_chooser = np.empty(capacities.sum(), dtype=np.int32), np.full(size, -1, dtype=np.int32)
    second = np.empty_like(first)
    _attach_ties(arrivals, group, quotas, target_groups, urns, starts, starts.copy(), last_chooser, second, context.rng)
    return context.build_network(first, second)


def _compute_quotas(size: int, ties: int) -> Counts:
    """The tie count of each new agent: as even as possible, and at most the number of earlier agents."""
    base = 0
    while base < size - 1 and (base + 1) * size - (base + 1) * (base + 2) // 2 <= ties:
        base += 1
    quotas = np.minimum(np.arange(size), base)
    if remainder := ties - int(quotas.sum()):
        later_count = size - base - 1
        quotas[base + 1 :] += np.diff(np.arange(later_count + 1) * remainder // later_count)
    return quotas


@entry_point
def _resolve_target_groups(
    own_groups: IndexArray,
    quotas: Counts,
    target_groups: IndexArray,
    arrived_counts: Counts,
    chosen_counts: Counts,
    rng: np.random.Generator,
) -> None:
    """Redirect a tie whose target group has too few members yet, and compensate with later ties."""
    start, deficit = 0, 0  # ties that should have stayed inside; negative if they should have left
    for agent in range(len(own_groups)):
        own_group, stop = own_groups[agent], start + quotas[agent]
        for tie in range(start, stop):
            group = target_groups[tie]
            deficit += group == own_group
            if deficit > 0:
                group = own_group
            earlier_index = int(rng.random() * agent)
            if deficit <= 0 and group == own_group:
                group = own_groups[earlier_index]
            while chosen_counts[group] == arrived_counts[group]:
                group, earlier_index = own_groups[earlier_index], (earlier_index + 1) % agent
            deficit -= group == own_group
            chosen_counts[group] += 1
            target_groups[tie] = group
        for tie in range(start, stop):
            chosen_counts[target_groups[tie]] = 0
        arrived_counts[own_group] += 1
        start = stop


@entry_point
def _attach_ties(
    arrivals: IndexArray,
    group: IndexArray,
    quotas: Counts,
    target_groups: IndexArray,
    urns: IndexArray,
    starts: Counts,
    ends: Counts,
    last_chooser: IndexArray,
    second: IndexArray,
    rng: np.random.Generator,
) -> None:
    start = 0
    for arrival_index in range(len(arrivals)):
        agent, stop = arrivals[arrival_index], start + quotas[arrival_index]
        for tie in range(start, stop):
            low, high = starts[target_groups[tie]], ends[target_groups[tie]]
            while True:
                partner = urns[low + int(rng.random() * (high - low))]
                if last_chooser[partner] != agent:
                    break
            last_chooser[partner], second[tie] = agent, partner
        for tie in range(start, stop):
            urns[ends[target_groups[tie]]] = second[tie]
            ends[target_groups[tie]] += 1
        for _ in range(max(quotas[arrival_index], 1)):
            urns[ends[group[agent]]] = agent
            ends[group[agent]] += 1
        start = stop
