"""Loading an edge list, on one thread, beside `networkx.read_edgelist`.

abm's time runs from the file to the network that a run uses, with the file's hash taken.
"""

import time
from functools import partial

import networkx as nx
import numpy as np
import pyarrow as pa
from timing import print_header, print_row

import abm
from abm.networks import build_network_source

ROWS = 5_000_000
ROWS_PER_AGENT = 5
ROUNDS = 3
# Each shape's line, and what NetworkX must be told in order to read it.
SHAPES = {
    "numbers, spaces": ("{0} {1}", {}),
    "numbers, commas, weights": ("{0},{1},{2:.3f}", {"delimiter": ",", "data": [("weight", float)]}),
    "names, tabs": ("user_{0}\tuser_{1}", {"delimiter": "\t"}),
    "NetworkX's dictionaries": ("{0} {1} {{'weight': {2:.3f}}}", {}),
}


def write_edges(path, line, rows):
    rng = np.random.default_rng(1)
    columns = [*rng.integers(rows // ROWS_PER_AGENT, size=(2, rows)).tolist(), rng.uniform(1, 9, rows).tolist()]
    with open(path, "w") as file:
        file.writelines(map(f"{line}\n".format, *columns, strict=False))


def time_cpu(action):
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def load_network(path):
    return build_network_source(abm.load_scenario({"network": {"path": path, "direction": "mutual"}}))(0)


def compare_readers(path, options):
    abm_time = min(time_cpu(partial(load_network, path))[0] for _ in range(ROUNDS))
    other_time, graph = time_cpu(partial(nx.read_edgelist, path, **options))
    network = load_network(path)
    ties = graph.number_of_edges() - nx.number_of_selfloops(graph)
    assert (network.size, network.listens.nnz // 2) == (len(graph), ties)
    return abm_time, other_time


def main():
    print_header(f"{ROWS:,} rows", "abm, s", "NetworkX, s", "times as fast")
    threads = pa.cpu_count()
    pa.set_cpu_count(1)
    for shape, (line, options) in SHAPES.items():
        write_edges("edges.txt", line, ROWS)
        abm_time, other_time = compare_readers("edges.txt", options)
        print_row(shape, abm_time, other_time, other_time / abm_time)
    pa.set_cpu_count(threads)
