"""Building, shuffling and measuring networks, on one thread."""

import tracemalloc
from functools import partial

import networkx as nx
import numpy as np
from timing import print_header, print_row, time_action

from abm.measures.optional import compute_optional_measures
from abm.measures.snapshot import Snapshot
from abm.networks import build_network_source
from abm.networks.shuffling import shuffle_network
from abm.scenario.schema.recording import BUILT_IN_MEASURES
from abm.studies.variants import load_without_warnings

KINDS = ("blocks", "random", "small_world", "scale_free", "lattice")
NETWORKX = {
    "random": lambda size: nx.gnm_random_graph(size, 5 * size, seed=1),
    "small_world": lambda size: nx.watts_strogatz_graph(size, 10, 0.1, seed=1),
    "scale_free": lambda size: nx.barabasi_albert_graph(size, 5, seed=1),
}


def measure_peak_bytes(action):
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def build_source(kind, size, **record):
    return build_network_source(
        load_without_warnings("baseline", {"network.kind": kind, "network.size": size, "record": record})
    )


def report_building(size):
    print_header(f"{size:,} agents, mean degree 10", "build, s", "peak bytes an agent", "NetworkX, s", "shuffle, s")
    rng = np.random.default_rng(1)
    for kind in KINDS:
        shuffle_network(build_source(kind, 1000)(0), rng)  # compiles
        build = partial(build_source(kind, size), 0)
        built, peak = min(time_action(build) for _ in range(3)), measure_peak_bytes(build) / size
        other_time = time_action(partial(NETWORKX[kind], size)) if kind in NETWORKX else ""
        print_row(f"`{kind}`", built, peak, other_time, time_action(partial(shuffle_network, build(), rng)))


def report_measuring(size):
    print_header(f"every measure, {size:,} agents", "first step, s", "later, s", "with nulls: first, s", "later, s")
    for kind in KINDS:
        times = []
        for null in (False, True):
            networks = build_source(kind, size, measures=BUILT_IN_MEASURES, null=null)
            network, all_false = networks(0), np.zeros(size, dtype=bool)
            credence = 0.6 * np.random.default_rng(1).random(size) + 0.4 * network.get_group_indices()
            moment = Snapshot(
                networks.scenario, 0, 0, network, credence, credence > 0.5, all_false, all_false, credence
            )
            times += [time_action(partial(compute_optional_measures, moment)) for _ in range(2)]
        print_row(f"`{kind}`", *times)


def main():
    report_building(1_000_000)
    report_measuring(100_000)
