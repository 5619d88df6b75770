"""Joining a table of nodes to a network, by id."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from abm.errors import InputError, join_items
from abm.io.tables import Cells, Table, detect_header
from abm.io.tables.cells import Text
from abm.networks.graph import IndexArray
from abm.networks.importers.ids import ID_NAMES, canonicalise_text, factorise_ids, find_indices, format_ids
from abm.networks.importers.raw_graph import RawGraph
from abm.scenario import FileNetwork

NODE_SHEETS = ("nodes", "vertices", "agents", "people")


@dataclass(frozen=True)
class Join:
    id_index: int
    """The index of the node table's column of ids."""
    key: str
    """What those ids match in the network: "id", or a node attribute."""
    column_names: list[str]


def join_nodes(
    graph: RawGraph, rows: Table, settings: FileNetwork, required_names: Collection[str]
) -> tuple[RawGraph, Join]:
    """The table's columns become node attributes, replacing any of that name. `required_names` mark the header."""
    table = detect_header(rows, [*ID_NAMES, *required_names], settings.nodes_header, "network.nodes_header")
    if not len(table):
        raise InputError(f"{table.source} lists no nodes: it has only a header.")
    for name in required_names:
        if name in table:
            table.get_column_index(name)  # refuses two columns of that name
    join, matched_rows = _find_best_join(graph, table, settings)
    column = table.get_column_at(join.id_index)
    ids, (indices,) = factorise_ids([column])
    repeated = np.ones(len(table), dtype=bool)
    repeated[np.unique(indices, return_index=True)[1]] = False
    column.reject_rows(repeated, "An earlier row has this id too. Give each agent one row.")
    if len(unmatched := graph.ids[matched_rows < 0]):
        examples, values = unmatched[:6].tolist(), column.text[:3].to_pylist()
        raise InputError(
            f"{table.source} has no row for {len(unmatched):,} of the {len(matched_rows):,} ids in {graph.source}: "
            f"{join_items(map(repr, examples), 5)}. Its {column.name} holds {join_items(map(repr, values))} and so on. "
            "Add the rows, or name the column of ids in network.nodes_id."
        )
    attributes = {name: table.get_column_at(index) for index, name in enumerate(table.names) if name}
    if not graph.lists_nodes:
        sources, targets = matched_rows[graph.sources], matched_rows[graph.targets]
        joined = replace(graph, ids=ids[indices], sources=sources, targets=targets, node_attributes=attributes)
    else:
        unused = np.bincount(matched_rows, minlength=len(table)) == 0
        column.reject_rows(unused, f"{graph.source} has no such node. Remove the row, or add the node there.")
        in_order = {name: _take_rows(cells, matched_rows) for name, cells in attributes.items()}
        joined = replace(graph, node_attributes={**graph.node_attributes, **in_order})
    return replace(joined, nodes_source=table.source, notes=graph.notes + table.notes), join


def _find_best_join(graph: RawGraph, table: Table, settings: FileNetwork) -> tuple[Join, IndexArray]:
    """The join, and each listed node's row in `table`, or -1."""
    keys = _find_join_keys(graph, settings)
    joins = []
    for index in _find_id_columns(table, settings):
        column = table.get_column_at(index)
        text = canonicalise_text(column.text.combine_chunks())
        by_key = {name: find_indices(key, text) for name, key in keys.items()}
        best_key, best = max(by_key.items(), key=lambda item: np.count_nonzero(item[1] >= 0))
        join = Join(index, best_key, table.names)
        conflicts = [name for name, rows in by_key.items() if (rows >= 0).all() and (rows != best).any()]
        if conflicts:
            raise InputError(
                f"{table.source}: its {column.name} fits both the id and the {conflicts[0]} of the nodes in "
                f'{graph.source}, which differ. Set network.join_on to "id" or "{conflicts[0]}".'
            )
        # Take the first column that mostly matches, so that an error in it is reported and no other is used instead.
        if 2 * np.count_nonzero(best >= 0) > min(len(best), len(table)):
            return join, best
        joins.append((join, best))
    return joins[0]


def _find_join_keys(graph: RawGraph, settings: FileNetwork) -> dict[str, Text]:
    """The node attributes that a table's ids can match."""
    keys = {"id": format_ids(graph.ids)}
    if settings.join_on is not None and settings.join_on.lower() == "id":
        return keys
    for name in [settings.join_on] if settings.join_on else sorted({"label", "name"} & set(graph.node_attributes)):
        cells = graph.get_node_column(name, "network.join_on")
        text = canonicalise_text(cells.text.combine_chunks())
        if pc.count_distinct(text).as_py() == len(text):
            keys[name] = text
        elif settings.join_on:
            raise InputError(f"network.join_on = {name!r}: several nodes of {graph.source} have the same one.")
    return {settings.join_on: keys[settings.join_on]} if settings.join_on else keys


def _find_id_columns(table: Table, settings: FileNetwork) -> list[int]:
    """Most likely first. R and pandas write ids, or row numbers, in a first column with no name."""
    if settings.nodes_id is not None:
        return [table.get_column_index(settings.nodes_id, "network.nodes_id")]
    indices = [table.get_column_index(name) for name in ID_NAMES if name in table]
    if "id" not in table:
        first_named = next((index for index, name in enumerate(table.names) if name), 0)
        if pc.count_distinct(table.columns[first_named]).as_py() == len(table):
            indices.append(first_named)
        indices.append(0)
    return list(dict.fromkeys(indices))


def _take_rows(cells: Cells, rows: IndexArray) -> Cells:
    return replace(cells, text=cells.text.take(rows), locate_row=lambda row: cells.locate_row(int(rows[row])))
