from pathlib import Path
from unittest.mock import patch

import abm
from abm.engine import Simulation, build_context
from abm.networks import build_network_source

ROOT = Path(__file__).parents[2]
SMALL = {"network.size": 120, "replicates": 3}


def load_small_scenario(name="conspiracy", /, **overrides):
    return abm.load_scenario(name, SMALL | overrides)


def build_test_context(scenario, replicate=0):
    return build_context(scenario, build_network_source(scenario)(replicate), replicate)


def start_simulation(scenario, arm="control", replicate=0):
    return Simulation(build_test_context(scenario, replicate), arm)


def assert_independent_of_threads(scenario, arm):
    """Every sum and every agent's state has the same bits on three threads as on one."""
    context = build_test_context(scenario)
    with patch("abm.engine.simulation.MIN_AGENTS_PER_THREAD", 500):
        alone, together = (Simulation(context, arm, threads) for threads in (1, 3))
    assert len(together._blocks) == 3
    for simulation in (alone, together):
        simulation.add_subset(simulation.get_values("reached"))
    assert alone.take_steps(60).tobytes() == together.take_steps(60).tobytes()
    assert alone.state.values.tobytes() == together.state.values.tobytes()


def write_gml(nodes, edges, directed=True, path="net.gml"):
    """Nodes map an id to its `side`. Edges are (source, target) or (source, target, weight)."""
    lines = ["graph [", f"  directed {int(directed)}"]
    lines += [f'  node [ id {node} side "{side}" ]' for node, side in nodes.items()]
    for source, target, *weight in edges:
        lines.append(f"  edge [ source {source} target {target} {''.join(f'weight {w}' for w in weight)} ]")
    Path(path).write_text("\n".join([*lines, "]"]), encoding="utf-8")
    return path


def select_rows(table, **values):
    for column, value in values.items():
        table = table[table[column] == value]
    return table.drop(columns=list(values)).reset_index(drop=True)
