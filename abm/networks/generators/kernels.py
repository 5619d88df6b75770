"""The generators' compiled loops. On a small network, the overhead of NumPy and SciPy calls would dominate."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from abm.compiler import entry_point
from abm.networks.graph import IndexArray, Network

# An unsigned index needs no check for a negative value.
type Unsigned = NDArray[np.uint32]


def build_mutual_network(first: IndexArray, second: IndexArray, group_sizes: list[int]) -> Network:
    """The result of `build_from_arcs` for unweighted mutual ties."""
    size, arc_count = sum(group_sizes), 2 * len(first)
    starts, speakers = np.zeros(size + 1, dtype=np.int32), np.empty(arc_count, dtype=np.int32)
    arrays = first, second, starts, speakers, np.empty_like(starts), np.empty_like(speakers)
    loop_count = _fill_rows(*(array.view(np.uint32) for array in arrays))
    distinct_count = int(starts[-1])
    listens = sparse.csr_array((np.ones(distinct_count, dtype=bool), speakers[:distinct_count], starts), (size, size))
    return Network(listens, True, group_sizes, loop_count, len(first) - loop_count - distinct_count // 2)


@entry_point
def _fill_rows(
    first: Unsigned, second: Unsigned, starts: Unsigned, speakers: Unsigned, cursors: Unsigned, unsorted: Unsigned
) -> int:
    """Write a symmetric CSR structure, sorted and without loops or repeats. Return the number of loops.

    `starts` must be zeroed. `cursors` and `unsorted` are scratch arrays.
    """
    size, loop_count = len(starts) - 1, 0
    for tie in range(len(first)):
        if first[tie] == second[tie]:
            loop_count += 1
        else:
            starts[first[tie] + 1] += 1
            starts[second[tie] + 1] += 1
    for row in range(size):
        starts[row + 1] += starts[row]
        cursors[row] = starts[row]
    for tie in range(len(first)):
        one, other = first[tie], second[tie]
        if one != other:
            cursor, other_cursor = cursors[one], cursors[other]
            unsorted[cursor], unsorted[other_cursor] = other, one
            cursors[one], cursors[other] = cursor + 1, other_cursor + 1
    # Transposing the symmetric structure sorts each row.
    for row in range(size):
        cursors[row] = starts[row]
    for speaker in range(size):
        for arc in range(starts[speaker], starts[speaker + 1]):
            listener = unsorted[arc]
            cursor = cursors[listener]
            speakers[cursor], cursors[listener] = speaker, cursor + 1
    distinct_count = 0
    for row in range(size):
        start, previous = starts[row], -1
        starts[row] = distinct_count
        for arc in range(start, cursors[row]):
            if speakers[arc] != previous:
                speakers[distinct_count] = previous = speakers[arc]
                distinct_count += 1
    starts[size] = distinct_count
    return loop_count


@entry_point
def fill_partners(
    first: IndexArray,
    inside: NDArray[np.bool_],
    uniforms: NDArray[np.float64],
    group_indices: IndexArray,
    bounds: IndexArray,
    partners: IndexArray,
) -> None:
    """Map each uniform number to a member of the group of `first`, or to an outsider. `bounds` delimits the groups."""
    size = len(group_indices)
    for tie in range(len(first)):
        group, is_outside = group_indices[first[tie]], not inside[tie]
        own_size = bounds[group + 1] - bounds[group]
        pick = int(uniforms[tie] * (own_size + is_outside * (size - 2 * own_size)))
        # On a ring of all agents, the outsiders follow straight after the group's own members.
        partner = bounds[group] + is_outside * own_size + pick
        partners[tie] = partner - size * (partner >= size)
