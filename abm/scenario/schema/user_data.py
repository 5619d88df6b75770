"""The settings of the networks and surveys that users supply."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from abm.model.settings import Range
from abm.scenario.schema.fields import SettingError, Settings
from abm.scenario.schema.input_files import ColumnName, InMemoryTable, InputFile, build_input_file_schema
from abm.scenario.schema.network_base import AnyNetwork

Direction = Literal["listens_to", "influences", "mutual"]
# Where a scenario can name a file: the table, and the key.
FILE_KEYS = (("network", "path"), ("network", "nodes"), ("survey", "path"))


def _rename_to_path(table: Any, key: str) -> Any:
    """Data from Python has a key of its own, which replaces any path."""
    if isinstance(table, Mapping) and key in table:
        return {name: value for name, value in table.items() if name != key} | {"path": table[key]}
    return table


class FileNetwork(AnyNetwork):
    """Your own network, from a file or from Python. Every replicate uses the same one."""

    kind: Literal["file"] = "file"
    """Names the kind of network."""
    path: Annotated[InputFile, build_input_file_schema("network")]
    """The file. Relative to the scenario file; in `--set` or Python, to the working directory."""
    nodes: Annotated[InputFile, build_input_file_schema("nodes")] | None = None
    """A table with a row for each agent, joined by id."""
    group_by: ColumnName | None = None
    """The node column whose values the groups `match`. With no `[groups]`, each value is a group."""
    communities: Literal[True] | Annotated[int, Range(1, 999)] | None = None
    """Detect groups: this many of the largest communities, or all with 1% of the agents. The rest are `other`."""
    community_seed: Annotated[int, Range(0, 2**63 - 1)] | None = None
    """Fixes the detection of communities, whatever the scenario's `seed`. Default: 1."""
    cluster_by: ColumnName | None = None
    """The node column whose values are the clusters that `abm power` assigns. Default: detected communities."""
    direction: Direction | None = None
    """What an arc u -> v means. Required unless the file is undirected or lists each tie both ways alike."""
    weight: ColumnName | Literal[False] | None = None
    """The edge column that holds weights, or false to ignore them. Default: `weight`, if edges have it."""
    layout: Literal["edges", "matrix", "adjacency_list"] | None = None
    """How a table lists ties. Default: `adjacency_list` for `.adjlist`, or else edges or a matrix, by its shape."""
    header: bool | None = None
    """Whether an edge list or an adjacency list has a header. Default: what its cells show."""
    source: ColumnName | None = None
    """An edge list's column of first ends, or an adjacency list's ids. Default: `source`, `from` or the like."""
    target: ColumnName | None = None
    """An edge list's column of second ends (default: `target`, `to` or the like), or a pattern for neighbours."""
    sheet: str | None = None
    """The workbook's sheet that holds the network. Default: the only one, or `edges`."""
    nodes_id: ColumnName | None = None
    """The node table's column of ids. Default: `id`, `name` or the like, or else the first."""
    nodes_header: bool | None = None
    """Whether the node table has a header. Default: what its cells show."""
    nodes_sheet: str | None = None
    """The workbook's sheet that holds the node table. Default: the only one, or `nodes`."""
    join_on: str | None = None
    """What the node table's ids stand for in a graph file. Default: whichever of `id`, `label` and `name` fits."""

    @model_validator(mode="before")
    @classmethod
    def _accept_graph(cls, table: Any) -> Any:
        return _rename_to_path(table, "graph")

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.communities and self.group_by is not None:
            raise SettingError("communities", ": groups come from network.group_by already. Keep one of the two.")
        if (self.source is None) != (self.target is None):
            raise SettingError("source" if self.source is None else "target", " is missing. Name both ends' columns.")
        if self.layout == "adjacency_list" and isinstance(self.path, InMemoryTable):
            raise SettingError("layout", ' = "adjacency_list" needs a file. From Python, pass nx.DiGraph(lists).')
        for key in ("nodes_id", "nodes_header", "nodes_sheet", "join_on"):
            if self.nodes is None and getattr(self, key) is not None:
                raise SettingError("nodes", f" is missing. It names the table that network.{key} is about.")
        return self


class Survey(Settings):
    """People without a network. Each replicate draws whole rows, with replacement, one for each agent."""

    path: Annotated[InputFile, build_input_file_schema("survey")]
    """The table. Relative to the scenario file; in `--set` or Python, to the working directory."""
    weight: ColumnName | None = None
    """The column of sampling weights. Default: every row is as likely."""
    group_by: ColumnName | None = None
    """The column whose values the groups `match`. With no `[groups]` or network file, each value is a group."""
    sheet: str | None = None
    """The workbook's sheet to read. Default: the only one, or `data`."""

    @model_validator(mode="before")
    @classmethod
    def _accept_frame(cls, table: Any) -> Any:
        return _rename_to_path(table, "table")
