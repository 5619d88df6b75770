"""Converting a `RawGraph` to a `Network`: direction, weights and row order."""

import re
import warnings
from collections.abc import Container
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError, ScenarioWarning, join_items
from abm.io.tables.cells import NUMBER, Cells, is_number, match_pattern
from abm.io.tables.table import normalise_name
from abm.networks.graph import MAX_WEIGHT, IndexArray, Network, build_from_arcs
from abm.networks.importers.raw_graph import RawGraph
from abm.scenario import FileNetwork
from abm.scenario.schema.fields import MAX_AGENTS, MAX_TIES

WEIGHT_NAMES = ("weight", "edge weight", "edge_weight", "edgeweight")
# Columns that may well be weights, but are not called so.
POSSIBLE_WEIGHT_NAMES = ("value", "weights", "w", "count", "n", "freq", "frequency", "strength")
NON_WEIGHT_NAMES = ("id", "key", "time", "timestamp", "date", "year")
SAMPLE_SIZE = 1000
# As in 2020-01-31, 31/1/20, 31 Jan 2020, Jan 31 and 10:30.
TEXT_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d|\d{4}-\d\d|\d\d?[- ][a-z]{3,9}\W|[a-z]{3,9} \d|.*\d:\d\d", re.I)
# As in 2020, 202001 and 20200131.
NUMERIC_DATE = re.compile(r"(19|20)\d\d((0[1-9]|1[0-2])([0-3]\d)?)?(\.0)?")
MIN_TIMESTAMP = 1e8  # Unix time in 1973
NEGATIVE = r"^[-\x{2212}][0.,]*[1-9]"
ZERO = r"^[+-]?[.,]?0[0.,]*([eE][+-]?\d+)?$"
FALSE = "(?i)^false$"


def build_network(graph: RawGraph, settings: FileNetwork, group_indices: IndexArray) -> Network:
    """Where `direction` is needed but missing, the arcs stay as listed."""
    if len(graph.ids) > MAX_AGENTS or len(graph.sources) > MAX_TIES:
        raise InputError(f"{graph.source} is past the limit of {MAX_AGENTS:,} agents or {MAX_TIES:,} ties.")
    if not graph.directed and settings.direction not in (None, "mutual"):
        raise InputError(
            f"network.direction = {settings.direction!r}: {graph.source} is undirected, so the order of an "
            "edge's ends means nothing. Leave the key out, or save the network as a directed one."
        )
    rows = np.empty_like(group_indices)
    rows[np.argsort(group_indices, kind="stable")] = np.arange(len(rows))
    mutual = settings.direction == "mutual" or not graph.directed
    sources, targets = graph.sources, graph.targets
    weights, notes = _read_weights(graph, settings)
    if graph.undirected_edges is not None and not mutual:
        reverse = graph.undirected_edges & (sources != targets)
        sources, targets = np.append(sources, targets[reverse]), np.append(targets, sources[reverse])
        weights = None if weights is None else np.append(weights, weights[reverse])
    if group_indices.any():
        sources, targets = rows[sources], rows[targets]
    if weights is not None and not weights.all():
        sources, targets, weights = sources[weights > 0], targets[weights > 0], weights[weights > 0]
    if settings.direction == "influences":
        sources, targets = targets, sources
    network = build_from_arcs(sources, targets, weights, np.bincount(group_indices).tolist(), mutual)

    listens = network.listens
    if network.weighted and (listens.data == 1).all():
        listens = listens.astype(bool)
    mutual = mutual or (settings.direction is None and not (listens != listens.T).nnz)
    names = {"id": graph.ids}
    if "label" in graph.node_attributes:
        names["label"] = np.array(graph.get_node_column("label", "").tolist(), dtype=object)
    return replace(network, listens=listens, mutual=mutual, listed_rows=rows, names=names, notes=graph.notes + notes)


def needs_direction(network: Network, settings: FileNetwork) -> bool:
    return settings.direction is None and not network.mutual


def _read_weights(graph: RawGraph, settings: FileNetwork) -> tuple[NDArray[np.float64] | None, tuple[str, ...]]:
    """Return the weights, or None if there are none, and the load report's note on unused numeric columns."""
    name = find_weight_name(graph.edge_attributes, settings)
    weights = None if name is None else _parse_weights(graph, graph.get_edge_column(name, "network.weight"))
    excluded = WEIGHT_NAMES if name is None else [normalise_name(name)]
    unused = {
        each: graph.get_edge_column(each, "") for each in graph.edge_attributes if normalise_name(each) not in excluded
    }
    numeric = {each: column for each, column in unused.items() if _is_numeric(column)}
    if settings.weight is None:
        weights_vary = weights is not None and bool((weights != weights[:1]).any())
        _reject_possible_non_ties(graph, unused, numeric, name, weights_vary)
        if name is None:
            _warn_of_unused_weights(graph, numeric)
    names = join_items(column.name for column in numeric.values())
    return weights, (f"{graph.source}: unused numeric edge columns: {names}.",) if numeric else ()


def find_weight_name(names: Container[str], settings: FileNetwork) -> str | None:
    if settings.weight is None:
        return next((name for name in WEIGHT_NAMES if name in names), None)
    return settings.weight or None


def is_date_column(column: Cells) -> bool:
    def is_date(cell: str) -> bool:
        is_timestamp = bool(re.match(NUMBER, cell)) and float(cell) >= MIN_TIMESTAMP
        return is_timestamp or bool(NUMERIC_DATE.fullmatch(cell) or (not is_number(cell) and TEXT_DATE.match(cell)))

    sample = _sample_values(column)
    return sum(map(is_date, sample)) > 0.9 * len(sample)


def _sample_values(column: Cells) -> list[str]:
    """Evenly spaced, because a file may be sorted by this column."""
    rows = np.flatnonzero(~column.find_missing())
    return list(column.text.take(rows[:: len(rows) // SAMPLE_SIZE + 1]).to_pylist())


def _is_numeric(column: Cells) -> bool:
    sample = _sample_values(column)
    return 2 * sum(map(is_number, sample)) > len(sample)


def _parse_weights(graph: RawGraph, column: Cells) -> NDArray[np.float64]:
    """An empty value and `true` are 1, and `false` is 0."""
    weights = column.parse_numbers_or_nan()
    if np.isnan(weights).any():
        weights[match_pattern(column.text, "(?i)^(true)?$")] = 1
        weights[match_pattern(column.text, FALSE)] = 0
    invalid = np.flatnonzero(~((weights >= 0) & (weights <= MAX_WEIGHT)))
    if not len(invalid):
        return weights
    examples = [
        f"the edge from {graph.ids[graph.sources[edge]]} to {graph.ids[graph.targets[edge]]} has the weight "
        f"{column[edge]!r}"
        for edge in invalid[:3]
    ]
    if (weights < 0).any():
        advice = "The model has no hostile ties, so remove the negative ones."
    else:
        reason = "The column holds dates or times." if is_date_column(column) else "Write 0 for no tie."
        advice = f"{reason} To ignore the column, set network.weight = false."
    raise InputError(
        f"{column.locate_row(int(invalid[0]))}: {join_items(examples)} ({len(invalid):,} such in all). "
        f"A weight must be a number from 0 to {MAX_WEIGHT:g}, as in 2.5. {advice}"
    )


def _is_id_or_time(name: str) -> bool:
    """By the last word, as in `edge_id` and `start time`."""
    return re.split(r"[ _.]", name)[-1] in (*NON_WEIGHT_NAMES, "edgeid", "index")


def _reject_possible_non_ties(
    graph: RawGraph, unused: dict[str, Cells], numeric: Container[str], weight_name: str | None, weights_vary: bool
) -> None:
    """A table of dyads marks a pair without a tie by 0, and a signed network marks a hostile tie by a negative value.

    Weights that vary already say which pairs are ties, so then only a negative value is ambiguous.
    """
    pattern = NEGATIVE if weights_vary else f"{NEGATIVE}|{ZERO}"
    node_count = len(graph.ids)
    lists_all_pairs = node_count > 3 and len(graph.sources) >= node_count * (node_count - 1) / 2
    examples = {}
    for name, column in unused.items():
        if _is_id_or_time(name):
            continue
        is_numeric = name in numeric
        mask = match_pattern(column.text, pattern) & is_numeric
        if lists_all_pairs and not weights_vary:
            mask |= match_pattern(column.text, FALSE) | (column.find_missing() & is_numeric)
        if mask.any():
            examples[name] = f"{column.name} ({column[int(mask.argmax())] or 'empty'})"
    if examples:
        confirmation = f'"{weight_name}"' if weight_name else "false"
        raise InputError(
            f"{graph.source}: unused edge columns have zero or negative values, so some rows may not be ties: "
            f"{join_items(examples.values())}. Set network.weight to the column that defines the ties, as in "
            f'network.weight = "{next(iter(examples))}" (0 is no tie; remove negative rows), or set '
            f"network.weight = {confirmation} to confirm that those rows are ties."
        )


def _warn_of_unused_weights(graph: RawGraph, numeric: dict[str, Cells]) -> None:
    is_third_column = not graph.lists_nodes and len(graph.edge_attributes) == 1
    for name, column in numeric.items():
        may_be_weight = name in POSSIBLE_WEIGHT_NAMES or (is_third_column and not _is_id_or_time(name))
        if may_be_weight and pc.count_distinct(column.text).as_py() > 1:
            message = (
                f"The edges in {graph.source} have a `{name}` but no `weight`, so all ties count alike. "
                f'Set network.weight = "{name}" to use it, or network.weight = false to confirm.'
            )
            warnings.warn(message, ScenarioWarning, stacklevel=1)
