"""Reading an edge list."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from abm.errors import InputError, join_items
from abm.io.tables import Cells, Table, detect_header
from abm.io.tables.cells import MISSING_VALUES, match_pattern, to_mask
from abm.io.tables.dialect import DICTIONARY
from abm.networks.importers.conversion import POSSIBLE_WEIGHT_NAMES, WEIGHT_NAMES, find_weight_name, is_date_column
from abm.networks.importers.ids import factorise_ids, warn_of_case_variants
from abm.networks.importers.raw_graph import RawGraph
from abm.scenario import FileNetwork

# The column names that are recognised when a scenario gives none.
ENDPOINT_PAIRS = (
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("source", "destination"),
    ("source_id", "target_id"),
    ("from_id", "to_id"),
    ("fromnodeid", "tonodeid"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("follower", "followee"),
    ("follower", "followed"),
    ("ego", "alter"),
)
ENDPOINT_NAMES = frozenset(name for pair in ENDPOINT_PAIRS for name in pair)
# These may be ids too, so they are no sign of a header.
NUMBERED_ENDPOINT_PAIRS = (
    ("node1", "node2"),
    ("node_1", "node_2"),
    ("id1", "id2"),
    ("v1", "v2"),
    ("vertex 1", "vertex 2"),
)
MAX_UNNAMED_COLUMNS = 4
MAX_DICTIONARY_KEYS = 50
NUMERIC_KEY = re.compile(r"[{ ,]'([^']+)': *(?:np\.\w+\()?'?-?\d")
ADJACENCY_LIST_HINT = 'If each row is an id followed by its neighbours, set network.layout = "adjacency_list".'


def read_edge_list(rows: Table, settings: FileNetwork) -> RawGraph:
    if len(rows.columns) == 1:
        problem = "has no regular columns. An edge list has one tie a line, as in `ana,bo`."
        raise InputError(f"{rows.source} {problem} {ADJACENCY_LIST_HINT}")
    known_names = {*ENDPOINT_NAMES, "weight", *filter(None, [settings.source, settings.target])}
    table = detect_header(rows, known_names, settings.header, "network.header", min_known_count=2)
    if not len(table):
        raise InputError(f"{table.source} lists no ties: it has only a header.")
    # KONECT's first line, as in "% sym unweighted".
    declared = " ".join(rows.comments[0]).split() if rows.comments else []
    if declared[:1] == ["bip"]:
        raise InputError(
            f"{table.source} is bipartite: its two columns number different things, not one set of agents."
        )
    endpoints = _find_endpoint_columns(table, settings)
    columns = [table.get_column_at(index) for index in range(len(table.columns))]
    ends = [columns[index] for index in endpoints]
    ids, (sources, targets) = factorise_ids(ends)
    if ids.dtype == object and settings.nodes is None:
        reject_commented_ids(*ends)
        _reject_missing_ids(ids, ends)
        warn_of_case_variants(ids, table.source)
    attributes = {name: columns[index] for index, name in enumerate(table.names) if name and index not in endpoints}
    if len(columns) > 2 and DICTIONARY.search(f" {columns[-1][0]}"):
        attributes = _parse_dictionaries(columns[-1], settings)
    elif settings.weight is not False:
        attributes = _resolve_weight_column(table, attributes, settings, "unweighted" in declared[1:2])
    types = attributes.get("type")  # Gephi's column
    undirected = None if types is None else to_mask(pc.equal(pc.ascii_lower(types.text), "undirected"))
    directed = declared[:1] != ["sym"] and not (undirected is not None and undirected.all())
    return RawGraph(ids, {}, sources, targets, attributes, directed, undirected, lists_nodes=False, notes=table.notes)


def _find_endpoint_columns(table: Table, settings: FileNetwork) -> tuple[int, int]:
    names = table.names
    if settings.source is not None and settings.target is not None:
        if settings.source.lower() == settings.target.lower():
            raise InputError(f"network.target = {settings.target!r}: must be another column than network.source.")
        source_index = table.get_column_index(settings.source, "network.source")
        return source_index, table.get_column_index(settings.target, "network.target")
    for source, target in (*ENDPOINT_PAIRS, *NUMBERED_ENDPOINT_PAIRS):
        if source in names and target in names:
            return table.get_column_index(source), table.get_column_index(target)
    weights = (*WEIGHT_NAMES, *POSSIBLE_WEIGHT_NAMES, str(settings.weight).lower())
    candidates = [
        index for index, name in enumerate(names) if name and not (table.header and index > 1 and name in weights)
    ]
    if len(candidates) < 2:
        found = f"has only the columns {join_items(filter(None, names))}"
        raise InputError(f"{table.source} {found}. An edge list needs two columns of ids, such as source and target.")
    if table.header is None:
        is_unambiguous = len(names) <= MAX_UNNAMED_COLUMNS and not _starts_with_row_numbers(table)
    else:
        first, second = (names[index] for index in candidates[:2])
        paired = first[:-1] == second[:-1] != "" or has_pandas_default_header(table)  # as in user_a and user_b
        is_unambiguous = (len(candidates) == 2 or paired) and {*ENDPOINT_NAMES, "weight"}.isdisjoint([first, second])
    if not is_unambiguous:
        raise InputError(
            f"{table.source}: which of the columns ({join_items(filter(None, table.header or names), 12)}) hold a "
            "tie's two ends? Head them source and target, or name them in network.source and network.target. "
            f"{ADJACENCY_LIST_HINT}"
        )
    return candidates[0], candidates[1]


def has_pandas_default_header(table: Table) -> bool:
    """Whether the header is what pandas writes for its index and two or three unnamed columns."""
    return table.header in (["", "0", "1"], ["", "0", "1", "2"])


def _starts_with_row_numbers(table: Table) -> bool:
    if len(table.columns) < 3 or len(table) < 10 or table.get_column_at(0)[0] not in ("0", "1"):
        return False
    return bool((np.diff(table.get_column_at(0).parse_numbers_or_nan()) == 1).all())


def reject_commented_ids(sources: Cells, targets: Cells) -> None:
    """#vote is an id in a network of hashtags, but may be a tie that is commented out in any other."""
    marked = to_mask(pc.starts_with(sources.text, "#")) | to_mask(pc.starts_with(sources.text, "%"))
    if marked.any() and not marked.all() and not match_pattern(targets.text, "^[#%]").any():
        advice = "If the line is a comment, remove it. If this is an id, list it in network.nodes."
        sources.reject_rows(marked, advice)


def _reject_missing_ids(ids: np.ndarray, ends: list[Cells]) -> None:
    """NA is an id among names, but among numbers it may be a missing value, and would become a false hub."""
    if all(name.lower() in MISSING_VALUES or (name.isdecimal() and name == str(int(name[:18]))) for name in ids):
        for column in ends:
            column.reject_rows(
                column.find_missing(), "If the id is unknown, remove the row. If it is one, list it in network.nodes."
            )


def _resolve_weight_column(
    table: Table, attributes: dict[str, Cells], settings: FileNetwork, unweighted: bool
) -> dict[str, Cells]:
    """A table's weights must all be given: an empty cell could mean 0 as well as 1."""
    if table.header is None and "3" in attributes and settings.weight is None and not unweighted:
        third = attributes["3"]
        if is_date_column(third):
            raise InputError(
                f"{table.source}: column 3 ({third[0]}, ...) holds dates or times, not weights. Set "
                "network.weight = false to ignore it or, if these are weights, network.weight = 3."
            )
        attributes = {"weight" if name == "3" else name: column for name, column in attributes.items()}
    if name := find_weight_name(attributes, settings):
        column = table.get_column(name, "network.weight") if name in table else attributes.get(name)
        if column is not None:
            hint = "" if table.header else f" {ADJACENCY_LIST_HINT}"
            column.reject_rows(column.find_empty(), f"Give every tie a weight, or set network.weight = false.{hint}")
    return attributes


def _parse_dictionaries(cells: Cells, settings: FileNetwork) -> dict[str, Cells]:
    cells.reject_rows(~to_mask(pc.ends_with(cells.text, "}")), "Like the other lines, it must be as in {'weight': 2}.")
    only_weight = "{'weight': "
    numbers = pc.utf8_slice_codeunits(cells.text, len(only_weight), -1)
    if to_mask(pc.starts_with(cells.text, only_weight)).all() and not match_pattern(numbers, "[,(']").any():
        return {"weight": replace(cells, name="weight", text=numbers)}  # the common case, and much faster
    keys = sorted({key.lower() for cell in cells.text.unique().to_pylist() for key in NUMERIC_KEY.findall(cell)})
    if len(keys) > MAX_DICTIONARY_KEYS and settings.weight is None:
        problem = f"the dictionaries have {len(keys):,} numeric keys; the limit is {MAX_DICTIONARY_KEYS}"
        raise InputError(f"{cells.locate_row(0)}: {problem}. Set network.weight to one of them, or to false.")
    columns = {}
    for name in dict.fromkeys([(settings.weight or "weight").lower(), *keys[:MAX_DICTIONARY_KEYS]]):
        if not pc.any(pc.match_substring(cells.text, f"'{name}'", ignore_case=True)).as_py():
            continue
        pattern = rf"(?i)[{{ ,]'{re.escape(name)}': *(?:np\.\w+\()?'?(?P<value>[^,}})']*)"
        values = pc.struct_field(pc.extract_regex(cells.text, pattern), "value")
        columns[name] = replace(cells, name=name, text=values.fill_null(""))
    return columns
