"""Assigning agents to groups, by the values of a column or by detected communities."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from abm.errors import InputError, join_items
from abm.io.tables import Cells
from abm.networks.graph import IndexArray, Network
from abm.networks.importers.ids import factorise_values
from abm.networks.importers.raw_graph import canonicalise_value
from abm.randomness import build_generator
from abm.scenario import WHOLE, FileNetwork, Group
from abm.scenario.schema.scenario import MAX_GROUPS
lazy from abm.networks.people.communities import find_communities  # Numba is slow to import

MISSING_GROUP = "missing"
MAX_DETECTION_TIES = 20_000_000
MIN_COMMUNITY_SHARE = 0.01
REMAINDER_GROUP = "other"


def build_groups(column: Cells, key: str) -> dict[str, Group]:
    """A group for each value, in natural order. Spellings of one value are one group."""
    names, indices = factorise_values(column.apply_labels().text)
    values, counts = names.to_pylist(), np.bincount(indices)
    if values == [""]:
        raise InputError(f"{key} = {column.name!r}: nobody has a value for it.")
    spellings: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable"):
        spellings.setdefault(_normalise_value(values[index]), values[index])
    if len(spellings) > MAX_GROUPS:
        raise InputError(
            f"{key} = {column.name!r}: it has {len(spellings):,} values; the limit is {MAX_GROUPS:,} groups."
        )
    groups: dict[str, Group] = {}
    for value in sorted(spellings.values(), key=_build_sort_key):
        name = "".join(character if character.isprintable() else " " for character in value).strip() or MISSING_GROUP
        while name.lower() == WHOLE or name in groups or (name != value and _normalise_value(name) in spellings):
            name += "_"
        groups[name] = Group() if name == value else Group(match=(value,))
    return groups


def _normalise_value(value: str) -> str:
    """Equal for values that differ only in letter case, spacing, Unicode form or an abbreviation's final period."""
    return re.sub(r"(?<=[^\W\d])\.$", "", " ".join(unicodedata.normalize("NFKC", value).casefold().split()))


def _build_sort_key(value: str) -> tuple[bool, list[Any]]:
    """2 comes before 10, and no value last."""
    parts = re.split(r"([0-9]{1,18})", value.casefold())
    return not value, [int(part) if index % 2 else part for index, part in enumerate(parts)]


def assign_groups(column: Cells, groups: Mapping[str, Group]) -> IndexArray:
    """Each row's group, as an index into `groups`. Every row must match a group, and every group a row."""
    group_indices, values, unmatched = _match_groups(column, groups)
    if unmatched:
        location = column.locate_row(int((group_indices < 0).argmax()))
        raise InputError(
            f"{location}: no group matches {np.count_nonzero(group_indices < 0):,} of the agents, from here on. Their "
            f'{column.name!r} is {unmatched}. List each value in the match of a [groups.NAME] table, with "" for no '
            "value, or leave out every such table to make a group of each value."
        )
    for name in _list_empty_groups(groups, group_indices):
        raise InputError(f"groups.{name}.match: no agent matches it. {_describe_values(column, values)}")
    return group_indices


def assign_respondents(column: Cells, groups: Mapping[str, Group]) -> tuple[IndexArray, tuple[str, ...]]:
    """Each respondent's index into a fixed network's `groups`, or -1 if none matches, and the load report's notes."""
    group_indices, values, unmatched = _match_groups(column, groups)
    for name in _list_empty_groups(groups, group_indices):
        raise InputError(
            f"survey.group_by: no respondent matches the network's group {name!r}. {_describe_values(column, values)} "
            "List both the network's and the survey's values in the match of a [groups.NAME] table for each group."
        )
    note = f"survey.group_by: respondents who match no group of the network are dropped: {unmatched}."
    return group_indices, (note,) if unmatched else ()


def _list_empty_groups(groups: Mapping[str, Group], group_indices: IndexArray) -> list[str]:
    counts = np.bincount(group_indices[group_indices >= 0], minlength=len(groups))
    return [name for name, count in zip(groups, counts, strict=True) if not count]


def _describe_values(column: Cells, values: list[str]) -> str:
    return f"The values of {column.name!r}, from {column.locate_row(0)} on, are {join_items(map(repr, values))}."


def _match_groups(column: Cells, groups: Mapping[str, Group]) -> tuple[IndexArray, list[str], str]:
    """Each row's group index or -1, the distinct values, and a description of the most frequent unmatched ones.

    Letter case counts only where the groups tell it apart. A labelled value matches by its label or else by its code.
    """
    names, indices = factorise_values(column.text)
    values, group_by_value = names.to_pylist(), _map_values_to_groups(groups)
    group_by_normalised = {_normalise_value(value): group for value, group in group_by_value.items()}

    def find_group(value: str) -> int:
        return group_by_value.get(value, group_by_normalised.get(_normalise_value(value), -1))

    labels = [canonicalise_value(column.value_labels.get(value, value)) for value in values]
    values = [
        code if find_group(label) < 0 <= find_group(code) else label for code, label in zip(values, labels, strict=True)
    ]
    value_groups = np.array(list(map(find_group, values)), dtype=np.int32)
    counts = np.bincount(indices) * (value_groups < 0)
    labels = [repr(value) if value else "no value" for value in values]
    most_frequent = np.argsort(-counts, kind="stable")[:8]
    unmatched = join_items(f"{labels[index]} ({counts[index]:,})" for index in most_frequent if counts[index])
    return value_groups[indices], values, unmatched


def _map_values_to_groups(groups: Mapping[str, Group]) -> dict[str, int]:
    group_by_value: dict[str, int] = {}
    for index, (name, group) in enumerate(groups.items()):
        for value in [name] if group.match is None else group.match:
            other_index = group_by_value.setdefault(canonicalise_value(value), index)
            if other_index != index:
                other = list(groups)[other_index]
                raise InputError(f"groups.{name}.match: group {other!r} matches {value!r} too. Keep it in one.")
    return group_by_value


def assign_clusters(column: Cells) -> IndexArray:
    """A label for each row. Spellings of one value are one cluster."""
    names, indices = factorise_values(column.text)
    values = np.array([_normalise_value(value) for value in names.to_pylist()], dtype=object)
    column.reject_rows((values == "")[indices], "network.cluster_by needs a cluster for every agent.")
    labels: IndexArray = np.unique(values, return_inverse=True)[1].astype(np.int32)[indices]
    return labels


def label_communities(network: Network, rng: np.random.Generator, key: str) -> IndexArray:
    """Each row's Louvain community (Blondel et al. 2008). Weights count and direction does not.

    `key` is the setting that asks for them.
    """
    if (tie_count := network.tie_count) > MAX_DETECTION_TIES:
        raise InputError(
            f"{key}: the network has {tie_count:,} ties, and the limit for detection is "
            f"{MAX_DETECTION_TIES:,}. Detect them with another tool, and give them as a column of network.nodes."
        )
    ties = network.listens.astype(np.float64)
    return find_communities(ties if network.mutual else ties + ties.T, rng)


def detect_communities(network: Network, settings: FileNetwork) -> Cells:
    """Each row's community as a column of names, numbered by size."""
    seed = 1 if settings.community_seed is None else settings.community_seed
    labels = label_communities(network, build_generator(seed, 0, "communities"), "network.communities")
    _, first_members, sizes = np.unique(labels, return_index=True, return_counts=True)
    ranking = np.lexsort((first_members, -sizes))
    if settings.communities is True:
        kept = ranking[sizes[ranking] >= max(2, MIN_COMMUNITY_SHARE * network.size)]
    else:
        kept = ranking[: settings.communities]
    names = np.full(len(sizes), REMAINDER_GROUP, dtype=object)
    names[kept] = [f"community_{number}" for number in range(1, len(kept) + 1)]
    return Cells("community", pa.chunked_array([names[labels]], pa.string()), lambda _row: "network.communities")
