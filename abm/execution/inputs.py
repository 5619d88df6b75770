"""The input files, extensions and generated networks that the scenarios of a study share."""

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

from abm.engine import check_ids
from abm.errors import InputError
from abm.execution.identity import hash_values
from abm.extend import Extension
from abm.networks import Network, NetworkSource, build_network_source
from abm.scenario import Scenario
from abm.scenario.validation.extensions import list_extensions

# A larger network may fit only on a cluster's workers.
MAX_PREFLIGHT_AGENTS = 1_000_000
MAX_CACHE_BYTES = 32_000_000
BYTES_PER_ARC, BYTES_PER_AGENT, BYTES_PER_NETWORK = 12, 16, 2000


def get_input_hashes(source: NetworkSource) -> Mapping[str, str]:
    return source.input_data.input_hashes if source.input_data else {}


def _list_network_settings(scenario: Scenario) -> tuple[Any, ...]:
    """All that determines a network, except its random draws and input files."""
    groups = [(name, group.share, group.match) for name, group in scenario.groups.items()]
    return scenario.network, groups, scenario.parameters


class StudyInputs:
    def __init__(self, files: Mapping[str, str] | None = None, several: bool = True) -> None:
        """For `several` scenarios, the parsed contents of each file are cached."""
        self._file_cache: dict[Any, Any] | None = {} if several else None
        self._latest: NetworkSource | None = None
        self.hashes = dict(files or {})
        self._columns: dict[str, list[int]] = {}
        self.extensions: dict[Extension, None] = {}

    def get_source(self, scenario: Scenario) -> NetworkSource:
        if self._latest and self._latest.scenario is scenario:
            return self._latest
        self._latest = source = build_network_source(scenario, self._file_cache)
        self.extensions.update(dict.fromkeys(list_extensions(scenario)))
        for name, sha256 in get_input_hashes(source).items():
            # Files in different directories may share a name.
            names = (name if number == 1 else f"{name} ({number})" for number in count(1))
            self.hashes[next(each for each in names if self.hashes.get(each, sha256) == sha256)] = sha256
        for name, indices in source.input_data.input_columns.items() if source.input_data else ():
            self._columns[name] = sorted({*self._columns.get(name, ()), *indices})
        return source

    def build_provenance(self) -> dict[str, Any]:
        extensions = [
            {"kind": each.kind, "name": each.name, "sha256": each.sha256, "fingerprint": each.fingerprint}
            for each in self.extensions
        ]
        return {"input_sha256": dict(self.hashes), "input_columns": dict(self._columns), "extensions": extensions}


def check_networks(sources: Iterable[NetworkSource], describe: Callable[[int], str]) -> None:
    """Generate each distinct network once, to detect errors such as an unattainable homophily before a study runs.

    `describe` returns the settings of the source at an index.
    """
    seen = set()
    for index, source in enumerate(sources):
        scenario, input_data = source.scenario, source.input_data
        target_ids = [(each.ids, each.groups) for arm in scenario.arms.values() for each in arm if each.ids]
        key = hash_values(*_list_network_settings(scenario), target_ids, get_input_hashes(source))
        if key in seen:
            continue
        seen.add(key)
        try:
            if isinstance(input_data, Network):
                check_ids(scenario, input_data)
            elif sum(source.group_sizes) <= MAX_PREFLIGHT_AGENTS:
                check_ids(scenario, source(0))
        except InputError as error:
            raise InputError(f"With {describe(index)}: {error}") from None


class NetworkCache:
    """Generated networks, for later points. It is cleared when full. A race at worst generates a network twice."""

    def __init__(self) -> None:
        self._networks: dict[tuple[bytes, int], Network] = {}
        self._byte_count = 0

    def get_network(self, source: NetworkSource, replicate: int) -> Network:
        if source.input_data is not None:  # the user's data may put traits on it
            return source(replicate)
        key = hash_values(*_list_network_settings(source.scenario), source.scenario.seed), replicate
        if (network := self._networks.get(key)) is None:
            network = source(replicate)
            size = BYTES_PER_ARC * network.listens.nnz + BYTES_PER_AGENT * network.size + BYTES_PER_NETWORK
            if self._byte_count + size > MAX_CACHE_BYTES:
                self._networks, self._byte_count = {}, 0
            if size <= MAX_CACHE_BYTES:
                self._networks[key], self._byte_count = network, self._byte_count + size
        return network
