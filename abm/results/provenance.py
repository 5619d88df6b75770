"""The software, platform and network that produced a set of results."""

import platform
import zlib
from datetime import UTC, datetime
from typing import Any

import numpy as np

from abm.networks import Network
from abm.results.package_versions import SIMULATION_PACKAGES, SUPPORT_PACKAGES, get_versions
from abm.scenario import Scenario

RESULTS_FORMAT = 2


def compute_ties_checksum(network: Network) -> int:
    listens, checksum = network.listens, 0
    for array, dtype in ((listens.indptr, "<i4"), (listens.indices, "<i4"), (listens.data, listens.dtype)):
        checksum = zlib.crc32(np.ascontiguousarray(array, dtype).data, checksum)
    return checksum


def build_provenance(scenario: Scenario, first_network: Network) -> dict[str, Any]:
    return {
        "format_version": RESULTS_FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "packages": get_versions(SIMULATION_PACKAGES + SUPPORT_PACKAGES),
        "network": first_network.build_report(list(scenario.groups)),
        "ties_crc32": compute_ties_checksum(first_network),
    }
