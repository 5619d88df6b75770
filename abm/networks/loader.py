"""Loading a scenario's network files or survey, and filling in the groups that come from it."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from abm.errors import InputError, format_count
from abm.io.tables import Cells, Table, detect_header
from abm.io.tables.from_python import read_column_names
from abm.io.tables.table import normalise_name
from abm.networks.graph import MAX_WEIGHT, IndexArray, Network
from abm.networks.importers.conversion import build_network, find_weight_name
from abm.networks.importers.files import read_input_rows, read_raw_graph
from abm.networks.importers.raw_graph import RawGraph
from abm.networks.people.groups import (
    assign_clusters,
    assign_groups,
    assign_respondents,
    build_groups,
    detect_communities,
)
from abm.networks.people.node_table import NODE_SHEETS, Join, join_nodes
from abm.networks.people.survey import Respondents, gather_traits, read_trait_columns
from abm.scenario import FileNetwork, Group, Scenario, load_scenario
from abm.scenario.loading import validate_groups
from abm.scenario.schema.input_files import InMemoryTable, InputFile

SURVEY_SHEETS = ("data", "survey", "responses")
EDGE_KEYS = ("path", "weight", "layout", "header", "source", "target", "sheet")


class InputLoader:
    """Each intermediate result is kept in `cache`, keyed by the settings that it depends on."""

    def __init__(self, scenario: Scenario, cache: dict[Any, Any]) -> None:
        self.scenario, self._cache = scenario, cache

    def _get_cached[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._cache:
            self._cache[key] = compute()
        result: Result = self._cache[key]
        return result

    def load_network(self, settings: FileNetwork) -> tuple[Scenario, Network, RawGraph]:
        matches = tuple((name, group.match) for name, group in self.scenario.groups.items())
        key = settings.model_copy(update={"shuffle": False}), matches, self.scenario.list_named_columns("network")
        raw_graph, groups, group_indices, network = self._get_cached(key, lambda: self._read_network(settings))
        scenario = self._apply_groups(groups)

        def add_traits() -> Network:
            columns, _, notes = read_trait_columns(scenario, raw_graph.get_node_column, group_indices)
            traits = gather_traits(columns, np.argsort(network.get_listed_agents()[0]), network)
            return replace(network, traits=traits, notes=network.notes + notes)

        if not scenario.survey and scenario.column_traits:
            network = self._get_cached((key, *scenario.column_traits.items()), add_traits)
        return scenario, network, raw_graph

    def _read_network(self, settings: FileNetwork) -> tuple[RawGraph, Mapping[str, Group], IndexArray, Network]:
        edges_key = "edges", settings.nodes is None, *(getattr(settings, key) for key in EDGE_KEYS)
        raw_graph = self._get_cached(edges_key, lambda: read_raw_graph(settings))
        join = None
        if (nodes := settings.nodes) is not None:
            rows = self._read_rows(nodes, "network.nodes", settings.nodes_sheet, "network.nodes_sheet", NODE_SHEETS)
            raw_graph, join = join_nodes(raw_graph, rows, settings, self.scenario.list_named_columns("network"))
        groups: Mapping[str, Group] = self.scenario.groups
        group_indices = np.zeros(len(raw_graph.ids), dtype=np.int32)
        if settings.communities:
            communities = detect_communities(build_network(raw_graph, settings, group_indices), settings)
            groups, group_indices = self._resolve_groups(communities, "")
        elif settings.group_by is not None:
            key = "network.group_by"
            groups, group_indices = self._resolve_groups(raw_graph.get_node_column(settings.group_by, key), key)
        network = build_network(raw_graph, settings, group_indices)
        if settings.cluster_by is not None:
            labels = assign_clusters(raw_graph.get_node_column(settings.cluster_by, "network.cluster_by"))
            network = replace(network, clusters=labels[np.argsort(network.get_listed_agents()[0])])
        has_files = ("network", "path") in self.scenario.input_files  # a bundled graph has none
        columns = _find_network_columns(self.scenario, settings, raw_graph, join) if has_files else {}
        notes = self._strip_directories(network.notes)
        hashes = self._hash_inputs(columns, "network")
        network = replace(network, input_hashes=hashes, input_columns=columns, notes=notes)
        return raw_graph, groups, group_indices, network

    def load_survey(self, size: int) -> tuple[Scenario, Respondents]:
        """For a generated network of `size` agents."""
        groups = tuple((name, group.match, group.share) for name, group in self.scenario.groups.items())
        key = self.scenario.survey, size, groups, *self.scenario.column_traits.items()

        def read_respondents() -> tuple[Mapping[str, Group], list[float] | None, Respondents]:
            scenario, respondents = self._read_respondents(self.scenario)
            shares = respondents.compute_group_shares()
            sizes = _apply_shares(scenario, shares).compute_group_sizes(size)
            return scenario.groups, shares, replace(respondents, group_sizes=sizes)

        survey_groups, shares, respondents = self._get_cached(key, read_respondents)
        return _apply_shares(self._apply_groups(survey_groups), shares), respondents

    def attach_survey(self, scenario: Scenario, network: Network) -> tuple[Network, Respondents]:
        """For the results of `load_network`. The returned network has the survey's hash and notes too."""
        matches = tuple((name, group.match) for name, group in scenario.groups.items())

        def read_respondents() -> tuple[Network, Respondents]:
            _, respondents = self._read_respondents(scenario)
            columns = {**network.input_columns, **respondents.input_columns}
            hashes, notes = self._hash_inputs(columns, "network", "survey"), network.notes + respondents.notes
            return replace(network, input_hashes=hashes, input_columns=columns, notes=notes), respondents

        return self._get_cached((network, scenario.survey, matches, *scenario.column_traits.items()), read_respondents)

    def _read_respondents(self, scenario: Scenario) -> tuple[Scenario, Respondents]:
        survey, column_names = scenario.survey, scenario.list_named_columns("survey")
        assert survey is not None
        rows = self._read_rows(survey.path, "survey.path", survey.sheet, "survey.sheet", SURVEY_SHEETS)
        table = detect_header(rows, column_names, header=True)
        if not len(table):
            raise InputError(f"{table.source} lists nobody: it has only a header.")
        weights, group_indices = np.ones(len(table)), np.zeros(len(table), dtype=np.int32)
        group_notes: tuple[str, ...] = ()
        if survey.weight is not None:
            column = table.get_column(survey.weight, "survey.weight")
            weights = column.parse_numbers()
            column.reject_rows(~((weights >= 0) & (weights < MAX_WEIGHT)), "A weight must be a number, 0 or more.")
        if survey.group_by is not None:
            column = table.get_column(survey.group_by, key := "survey.group_by")
            if scenario.has_fixed_network:
                group_indices, group_notes = assign_respondents(column, scenario.groups)
            else:
                groups, group_indices = self._resolve_groups(column, key)
                scenario = self._apply_groups(groups)
        traits, dropped, notes = read_trait_columns(scenario, table.get_column, group_indices)
        weights = np.where(dropped, 0, weights)
        summary = f"{table.source}: {format_count(len(table), 'respondent')}, {np.count_nonzero(dropped):,} dropped."
        notes = self._strip_directories((summary, *table.notes, *group_notes, *notes))
        columns = {}
        if isinstance(survey.path, InMemoryTable):
            columns[survey.path.name] = _find_named_columns(survey.path, column_names)
        if not weights.any():
            raise InputError(f"{table.source}: every row is dropped or has the weight 0.")
        for index, name in enumerate(scenario.groups if survey.group_by else ()):
            if not weights[group_indices == index].any():
                raise InputError(f"{table.source}: every row of group {name!r} is dropped or has the weight 0.")
        hashes = self._hash_inputs(columns, "survey")
        return scenario, Respondents(
            weights, group_indices if survey.group_by else None, traits, hashes, columns, notes
        )

    def _read_rows(self, *arguments: Any) -> Table:
        return self._get_cached(arguments, lambda: read_input_rows(*arguments))

    def _resolve_groups(self, column: Cells, key: str) -> tuple[Mapping[str, Group], IndexArray]:
        groups = build_groups(column, key) if self.scenario.awaits_groups else self.scenario.groups
        return groups, assign_groups(column, groups)

    def _apply_groups(self, groups: Mapping[str, Group]) -> Scenario:
        return load_scenario(self.scenario, {"groups": groups}) if self.scenario.awaits_groups else self.scenario

    def _strip_directories(self, notes: tuple[str, ...]) -> tuple[str, ...]:
        """Results store the notes, and must not depend on where the input files are."""
        for file in self.scenario.input_files.values():
            notes = tuple(note.replace(str(file), file.name) for note in notes)
        return notes

    def _hash_inputs(self, columns: Mapping[str, list[int]], *tables: str) -> dict[str, str]:
        """The files of `tables`, by name. Data from Python counts as the stored file, with only the used `columns`."""
        hashes: dict[str, str] = {}
        for (table, key), file in self.scenario.input_files.items():
            if table not in tables:
                continue
            indices = tuple(columns.get(file.name, ()))
            digest = self._get_cached(("hash", file, indices), partial(_hash_file, file, indices))
            hashes[file.name if hashes.get(file.name, digest) == digest else f"{file.name} ({key})"] = digest
        return hashes


def _hash_file(file: InputFile, column_indices: tuple[int, ...]) -> str:
    if isinstance(file, InMemoryTable):
        return file.select_columns(column_indices).sha256
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _apply_shares(scenario: Scenario, shares: list[float] | None) -> Scenario:
    """Groups that state no share take the survey's."""
    if shares is None or any(group.share for group in scenario.groups.values()):
        return scenario
    sized = zip(scenario.groups.items(), shares, strict=True)
    return validate_groups(scenario, {name: group.model_copy(update={"share": each}) for (name, group), each in sized})


def _find_network_columns(
    scenario: Scenario, settings: FileNetwork, raw_graph: RawGraph, join: Join | None
) -> dict[str, list[int]]:
    """The used columns of each in-memory table, by its file's name. Results store no others, which may be private."""
    traits = [] if scenario.survey else [each.setting.column for each in scenario.column_traits.values()]
    node_names = {normalise_name(name) for name in ("label", settings.group_by, settings.cluster_by, *traits) if name}
    used = {}
    if isinstance(settings.nodes, InMemoryTable) and join:
        used[settings.nodes.name] = sorted({join.id_index, *_find_named_columns(settings.nodes, node_names)})
    if isinstance(settings.path, InMemoryTable):
        names, is_graph = read_column_names(settings.path.content)
        weight_name = find_weight_name(raw_graph.edge_attributes, settings)
        unused = set(raw_graph.edge_attributes) - ({normalise_name(weight_name)} if weight_name else set())
        if raw_graph.undirected_edges is not None and raw_graph.undirected_edges.any():
            unused.discard("type")  # Gephi's column, which marks those edges
        if is_graph:
            # The node table's columns replace the graph's attributes.
            node_names = (node_names - set(join.column_names)) | {normalise_name(join.key)} if join else node_names
            unused = {f"edge:{name}" for name in unused}
            unused |= {f"node:{name}" for name in set(raw_graph.node_attributes) - node_names}
        used[settings.path.name] = [index for index, name in enumerate(names) if name not in unused]
    return used


def _find_named_columns(data: InMemoryTable, names: Collection[str]) -> list[int]:
    normalised_names = set(map(normalise_name, names))
    return [index for index, name in enumerate(read_column_names(data.content)[0]) if name in normalised_names]
