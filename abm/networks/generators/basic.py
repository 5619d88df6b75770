"""The simple generators: random, lattice, complete, star, blocks and small world."""

from collections.abc import Iterable
from itertools import accumulate
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from abm.errors import InputError
from abm.networks.generators.common import GeneratorContext, assign_rows, draw_in_group_mask, draw_partners
from abm.networks.graph import IndexArray, Network
from abm.scenario.schema import networks as schema
from abm.scenario.schema.fields import SettingError
from abm.scenario.schema.mixing import Mixing, compute_tie_counts, count_pairs

type Keys = NDArray[np.int64]

MAX_REDRAWS = 50


def generate_random(settings: schema.RandomNetwork, context: GeneratorContext) -> Network:
    return context.build_network(*_draw_random_pairs(context.size, settings.ties_drawn, context.rng))


def generate_lattice(settings: schema.LatticeNetwork, context: GeneratorContext) -> Network:
    offsets = _compute_grid_offsets(context.size, settings.mean_degree)
    first, second = _build_ring_pairs(context.size, settings.ties_drawn, offsets, context.rng)
    rows = assign_rows(settings, context, first, second)
    return context.build_network(rows[first], rows[second])


def _compute_grid_offsets(size: int, degree: float) -> list[int]:
    """Nearest first. Each line of the grid wraps into the next, so that any size fits."""
    width, radius = round(sqrt(size)), ceil(sqrt(degree)) + 1
    steps = [(across, down) for down in range(radius + 1) for across in range(-radius, radius + 1)]
    moves = (across + down * width for across, down in sorted(steps, key=lambda step: step[0] ** 2 + step[1] ** 2))
    return [offset for offset in dict.fromkeys(min(move % size, -move % size) for move in moves) if offset]


def generate_complete(_settings: schema.CompleteNetwork, context: GeneratorContext) -> Network:
    size = context.size
    others = np.arange(size - 1, dtype=np.int32)
    speakers = (others + (others >= np.arange(size)[:, np.newaxis])).ravel()
    starts = np.arange(size + 1, dtype=np.int32) * (size - 1)
    listens = sparse.csr_array((np.ones(len(speakers), dtype=bool), speakers, starts), shape=(size, size))
    return Network(listens, True, context.group_sizes, 0, 0)


def generate_star(settings: schema.StarNetwork, context: GeneratorContext) -> Network:
    rows, groups = np.arange(context.size, dtype=np.int32), list(context.scenario.groups)
    if problem := schema.describe_unknown_hub(settings, groups):  # groups from a survey were not known at load
        raise InputError(f"network.hub{problem}")
    hub = context.placement_rng.choice(
        rows if settings.hub is None else rows[context.get_group_indices() == groups.index(settings.hub)]
    )
    return context.build_network(np.full(context.size - 1, hub, dtype=np.int32), np.delete(rows, hub))


def generate_blocks(settings: schema.BlocksNetwork, context: GeneratorContext) -> Network:
    if settings.mixing is not None and settings.ties_drawn:
        return context.build_network(*_draw_mixed_pairs(settings.mixing, settings.ties_drawn, context))
    # Sorted, each group's ties lie together and the sparse matrix is filled in order.
    first = np.sort(context.rng.integers(context.size, size=settings.ties_drawn, dtype=np.int32))
    return context.build_network(first, draw_partners(context, first, draw_in_group_mask(settings, context, first)))


def _draw_mixed_pairs(mixing: Mixing, tie_count: int, context: GeneratorContext) -> tuple[IndexArray, IndexArray]:
    """Each two groups get their expected number of ties, rounded up or down, as distinct pairs drawn uniformly."""
    sizes, rng = context.group_sizes, context.rng
    try:
        expected = compute_tie_counts(mixing, list(context.scenario.groups), sizes, tie_count)
    except SettingError as error:  # a scenario with a [sweep] table was not checked at load
        raise InputError(str(error)) from None
    # Systematic rounding is unbiased and keeps the total.
    counts = np.diff(np.floor(expected.cumsum() + rng.random()), prepend=0).astype(np.int64).reshape(expected.shape)
    counts = np.minimum(counts, count_pairs(sizes))
    starts, pairs = [0, *accumulate(sizes)], [np.empty((2, 0), dtype=np.int32)]
    for row, column in np.argwhere(counts).tolist():
        if row == column:
            first, second = _draw_random_pairs(sizes[row], counts[row, row], rng)
        else:
            keys = rng.choice(sizes[row] * sizes[column], counts[row, column], replace=False, shuffle=False)
            first, second = np.divmod(keys, sizes[column])
        pairs.append(np.array([first + starts[row], second + starts[column]], dtype=np.int32))
    first, second = np.concatenate(pairs, axis=1)
    return first, second


def generate_small_world(settings: schema.SmallWorldNetwork, context: GeneratorContext) -> Network:
    """A ring with shortcuts (Watts & Strogatz 1998). The shortcuts follow the homophily too."""
    size = context.size
    first, second = _build_ring_pairs(size, settings.ties_drawn, range(1, size), context.rng)
    rows = assign_rows(settings, context, first, second)
    first, second = rows[first], rows[second]
    moved = context.rng.random(len(first)) < settings.shortcuts
    ties, pending = np.sort(_encode_pairs(first[~moved], second[~moved])), first[moved]

    inside = draw_in_group_mask(settings, context, pending)
    for _ in range(MAX_REDRAWS):
        if not len(pending):
            break
        partners = draw_partners(context, pending, inside)
        keys = _encode_pairs(pending, partners)
        new = _find_new_keys(keys, ties)
        new = new[pending[new] != partners[new]]
        ties = np.insert(ties, np.searchsorted(ties, keys[new]), keys[new])
        pending, inside = np.delete(pending, new), np.delete(inside, new)
    if len(pending):  # on a dense network, an agent may have no free partner
        keys = _encode_pairs(*_draw_random_pairs(size, settings.ties_drawn, context.rng))
        ties = np.concatenate([ties, context.rng.choice(keys[_find_new_keys(keys, ties)], len(pending), replace=False)])
    return context.build_network((ties >> 32).astype(np.int32), (ties & 0xFFFFFFFF).astype(np.int32))


def _encode_pairs(first: IndexArray, second: IndexArray) -> Keys:
    keys: Keys = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def _find_new_keys(keys: Keys, existing: Keys) -> Keys:
    """The index of one occurrence of each key that the sorted `existing` lacks, in order of key."""
    distinct, indices = np.unique(keys, return_index=True)
    return np.compress(
        np.searchsorted(existing, distinct, "left") == np.searchsorted(existing, distinct, "right"), indices
    )


def _draw_random_pairs(size: int, count: int, rng: np.random.Generator) -> tuple[IndexArray, IndexArray]:
    """Distinct pairs, drawn uniformly. A pair's number encodes its first agent and its offset on a ring."""
    offset, first = np.divmod(rng.choice(size * (size - 1) // 2, count, replace=False, shuffle=False), size)
    return first.astype(np.int32), ((first + offset + 1) % size).astype(np.int32)


def _build_ring_pairs(
    size: int, count: int, offsets: Iterable[int], rng: np.random.Generator
) -> tuple[IndexArray, IndexArray]:
    """Pair every agent at each offset in turn, up to `count` pairs. Random agents get the last offset."""
    firsts, seconds = [np.empty(0, dtype=np.int32)], [np.empty(0, dtype=np.int32)]
    for offset in offsets:
        if not count:
            break
        first = np.arange(size // 2 if 2 * offset == size else size, dtype=np.int32)
        if len(first) > count:
            first = np.sort(rng.choice(first, count, replace=False))
        firsts.append(first)
        seconds.append((first + np.int32(offset)) % np.int32(size))
        count -= len(first)
    return np.concatenate(firsts), np.concatenate(seconds)
