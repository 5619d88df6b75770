"""The null model of a network: the same degrees, with endpoints swapped at random (Maslov & Sneppen 2002)."""

from dataclasses import replace
from math import ceil

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from abm.compiler import entry_point, inlined
from abm.networks.graph import IndexArray, Network, build_from_arcs

# A set of ties, with linear probing. Its length is a power of two.
type HashTable = NDArray[np.int64]

EMPTY = -1
SWAPS_PER_TIE = 5
MAX_SWEEPS = 100
MIN_ATTEMPTS = 20_000
# Compiled code cannot be interrupted, so it takes this many ties at a time.
TIES_PER_CALL = 500_000


def shuffle_network(network: Network, rng: np.random.Generator) -> Network:
    """Every agent hears as many others, and is heard by as many, as before."""
    return replace(network, listens=shuffle_ties(network.listens, network.mutual, rng))


def shuffle_ties(listens: sparse.csr_array, mutual: bool, rng: np.random.Generator) -> sparse.csr_array:
    """An arc's weight stays with its listener. The weights of mutual ties are permuted."""
    ties = sparse.triu(listens, format="coo") if mutual else listens.tocoo()
    if ties.nnz < 2:
        return listens
    first, second = ties.row.astype(np.int32), ties.col.astype(np.int32)
    _swap_endpoints(first, second, mutual, rng)
    weights = None if listens.dtype == np.bool_ else rng.permutation(ties.data) if mutual else ties.data
    return build_from_arcs(first, second, weights, [listens.shape[0]], mutual).listens


def _swap_endpoints(first: IndexArray, second: IndexArray, mutual: bool, rng: np.random.Generator) -> None:
    """Mix the ties in place. Each agent keeps its degree, and there are still no loops or repeats."""
    ties = len(first)
    table = np.full(1 << (2 * ties + 4).bit_length(), EMPTY, dtype=np.int64)
    chunks = [(start, min(start + TIES_PER_CALL, ties)) for start in range(0, ties, TIES_PER_CALL)]
    for start, stop in chunks:
        _fill_table(table, first[start:stop], second[start:stop], mutual)

    def run_sweep() -> int:
        return sum(
            _try_swaps(table, first, second, mutual, start, rng.integers(2 * ties, size=stop - start))
            for start, stop in chunks
        )

    # The length is fixed after a trial sweep. Stopping at a count of swaps would favour networks that swap easily.
    sweep_count = min(ceil(SWAPS_PER_TIE * ties / max(run_sweep(), 1)), MAX_SWEEPS)
    for _ in range(max(sweep_count, min(MIN_ATTEMPTS // ties, MAX_SWEEPS)) - 1):
        run_sweep()


@inlined
def _encode_tie(first: int, second: int, mutual: bool) -> int:
    if mutual:
        first, second = min(first, second), max(first, second)
    return np.int64(first) << 32 | np.int64(second)  # type: ignore[return-value]


@inlined
def _hash_key(table: HashTable, key: int) -> int:
    return np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & (len(table) - 1)  # type: ignore[return-value]


@inlined
def _find_slot(table: HashTable, key: int) -> int:
    """The slot of `key`, or else the empty slot where it belongs."""
    slot = _hash_key(table, key)
    while table[slot] != key and table[slot] != EMPTY:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inlined
def _has_key(table: HashTable, key: int) -> bool:
    return bool(table[_find_slot(table, key)] == key)


@inlined
def _add_key(table: HashTable, key: int) -> None:
    table[_find_slot(table, key)] = key


@inlined
def _remove_key(table: HashTable, key: int) -> None:
    """Later keys move back into the gap, so that a search can still stop at the first empty slot."""
    mask = len(table) - 1
    gap = _find_slot(table, key)
    slot = (gap + 1) & mask
    while table[slot] != EMPTY:
        if (slot - _hash_key(table, table[slot])) & mask >= (slot - gap) & mask:
            table[gap] = table[slot]
            gap = slot
        slot = (slot + 1) & mask
    table[gap] = EMPTY


@entry_point
def _fill_table(table: HashTable, first: IndexArray, second: IndexArray, mutual: bool) -> None:
    for tie in range(len(first)):
        _add_key(table, _encode_tie(first[tie], second[tie], mutual))


@entry_point
def _try_swaps(
    table: HashTable, first: IndexArray, second: IndexArray, mutual: bool, start: int, draws: NDArray[np.int64]
) -> int:
    """Offer each tie a-b from `start` on a random tie c-d, to become a-d and c-b. Returns how many did."""
    swaps = 0
    for index in range(len(draws)):
        tie, other = start + index, draws[index] >> 1
        a, b, c, d = first[tie], second[tie], first[other], second[other]
        if mutual and draws[index] & 1:
            c, d = d, c
        first_key, second_key = _encode_tie(a, d, mutual), _encode_tie(c, b, mutual)
        if a == d or c == b or _has_key(table, first_key) or _has_key(table, second_key):
            continue
        _remove_key(table, _encode_tie(a, b, mutual))
        _remove_key(table, _encode_tie(c, d, mutual))
        _add_key(table, first_key)
        _add_key(table, second_key)
        second[tie], first[other], second[other] = d, c, b
        swaps += 1
    return swaps
