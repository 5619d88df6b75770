"""Beside Seldon (C++), NDlib and DOCES (C), on the same network and one thread.

None is a dependency of abm.
Set PEER_PYTHON to a Python 3.12 that has them: pip install pyseldonlib ndlib six scikit-learn doces
"""

import os
import subprocess
from pathlib import Path

import numpy as np
from timing import measure_minimum, prepare_run, print_header, print_row, time_step_loop

import abm
from abm.networks import build_network_source

TEXTBOOK = {f"agents.{name}": 0 for name in ("media_share", "forgetting", "identity_utility", "conformity_utility")}
DEGROOT = TEXTBOOK | {"rules.belief": "degroot", "agents.peer_trust": 1}
COMPARISONS = (
    ("DeGroot", "seldon", (10_000, 100_000), DEGROOT),
    ("Friedkin-Johnsen", "ndlib", (10_000,), TEXTBOOK | {"rules.belief": "friedkin_johnsen"}),
    ("feed", "doces", (2_000, 200_000), {"feed.ranking": "engagement"}),
)


def measure_read_share(overrides):
    """Posts read in an agent-step: with no homophily, half of them are by the other group."""
    run = prepare_run(20_000, 150, **overrides, **{"network.homophily": 0.5, "feed.ranking": "random"})
    return 2 * run().timeseries.query("step > 0 and group == 'all'")["cross_group_exposure"].mean()


def compare_rates(peer, agents, overrides):
    network = build_network_source(abm.load_scenario("baseline", {"network.size": agents}))(0)
    np.save("arcs.npy", np.column_stack(network.listens.nonzero()))
    steps = max(50, 10_000_000 // agents)
    run, units = prepare_run(agents, steps, **overrides), agents * steps
    if peer == "doces":
        units *= measure_read_share({})
    line = [os.environ["PEER_PYTHON"], Path(__file__).with_name("peer_worker.py"), peer, "arcs.npy"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:

        def time_peer():
            print(file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        times = measure_minimum({"abm": lambda: time_step_loop(run) / units, "peer": time_peer}, 5)
    return 1e-6 / times["abm"], 1e-6 / times["peer"]


def main():
    if "PEER_PYTHON" not in os.environ:
        print(f"Left out. {__doc__.splitlines()[-1]}")
        return
    print_header("model", "peer", "agents", "abm", "the peer", "abm / peer")
    for label, peer, sizes, overrides in COMPARISONS:
        for agents in sizes:
            ours, theirs = compare_rates(peer, agents, overrides)
            print_row(label, peer, agents, ours, theirs, ours / theirs)
