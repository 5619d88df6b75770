"""Times another simulator, in an interpreter of its own: python peer_worker.py PEER ARCS.npy

It prints one measurement, in seconds for each unit of work, for each line of input.
"""

import os
import resource
import sys
import time

import numpy as np


def time_call(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def prepare_seldon(arcs, agent_count):
    """DeGroot, for each agent-step."""
    import pyseldonlib

    # With 100,000 agents Seldon overflows the usual stack.
    resource.setrlimit(resource.RLIMIT_STACK, (resource.getrlimit(resource.RLIMIT_STACK)[1],) * 2)
    with open("network.txt", "w") as file:
        for agent, row in enumerate(np.split(arcs[:, 1], np.searchsorted(arcs[:, 0], range(1, agent_count)))):
            neighbours = row.tolist() or [agent]
            print(agent, len(neighbours), *neighbours, *[1 / len(neighbours)] * len(neighbours), sep=", ", file=file)

    def time_steps(steps):
        settings = pyseldonlib.Other_Settings(output_initial=False, number_of_agents=agent_count)
        model = pyseldonlib.DeGroot_Model(
            max_iterations=steps, convergence_tol=-1, network_file="network.txt", other_settings=settings
        )
        # The public `run` insists on a new directory, and refuses the tolerance that keeps it from stopping early.
        return time_call(model._simulation.run, ".")

    steps = 10_000_000 // agent_count
    return lambda: (time_steps(10 + steps) - time_steps(10)) / (steps * agent_count)


def prepare_ndlib(arcs, agent_count):
    """Friedkin-Johnsen, for each agent-step."""
    import networkx as nx
    from ndlib.models.ModelConfig import Configuration
    from ndlib.models.opinions.FJModel import FJModel

    graph = nx.empty_graph(agent_count)
    graph.add_edges_from(arcs.tolist())
    model, configuration = FJModel(graph), Configuration()
    for agent in graph:
        configuration.add_node_configuration("stubbornness", agent, 0.5)
    model.set_initial_status(configuration)
    model.iteration()
    return lambda: time_call(model.iteration, node_status=False) / agent_count


def prepare_doces(arcs, agent_count):
    """For each post delivered. With uniform filters, an iteration delivers one post to all of an agent's followers."""
    import doces

    model, iterations = doces.Opinion_dynamics(agent_count, arcs, verbose=False), 500_000
    options = {"posting_filter": doces.UNIFORM, "receiving_filter": doces.UNIFORM, "rewire": False, "verbose": False}
    options["b"] = np.random.default_rng(0).uniform(-1, 1, agent_count)

    def time_iterations(count):
        return time_call(model.simulate_dynamics, count, phi=0, mu=0.3, rand_seed=1, **options)

    return lambda: (time_iterations(1 + iterations) - time_iterations(1)) / (iterations * len(arcs) / agent_count)


if __name__ == "__main__":
    output = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Seldon prints from C++
    network = np.load(sys.argv[2])
    measure_peer = globals()[f"prepare_{sys.argv[1]}"](network, int(network.max()) + 1)
    for _ in sys.stdin:
        print(measure_peer(), file=output, flush=True)
