"""A society's ties as one of Mesa's spaces."""

from collections.abc import Sequence
from random import Random
from typing import Any

import networkx as nx
from mesa import discrete_space

from abm.networks import Network


class TieGrid(discrete_space.Network):  # type: ignore[misc]
    """A cell for each person, named by its id and connected to those whom it hears. `people` are by row."""

    def __init__(self, network: Network, agents: Sequence[Any], random: Random) -> None:
        ids, arcs = [agent.id for agent in agents], network.listens.tocoo()
        ends = ([ids[row] for row in rows.tolist()] for rows in (arcs.row, arcs.col))
        graph = nx.Graph() if network.mutual else nx.DiGraph()
        graph.add_nodes_from(network.get_listed_agents()[1]["id"].tolist())
        if network.weighted:
            graph.add_weighted_edges_from(zip(*ends, arcs.data.tolist(), strict=True))
        else:
            graph.add_edges_from(zip(*ends, strict=True))
        # Mesa's default spring layout takes seconds.
        super().__init__(graph, capacity=1, random=random, layout=None)
        for agent in agents:
            self[agent.id].add_agent(agent)
        self._shown, self._id_of_row = network, ids

    def update_ties(self, network: Network) -> None:
        """Change the ties that differ in a later state of the network."""
        if network is self._shown:
            return
        rows, others = (network.listens != self._shown.listens).nonzero()
        self._shown = network
        if not len(rows):
            return
        weights = network.listens[rows, others].tolist()
        for row, other, weight in zip(rows.tolist(), others.tolist(), weights, strict=True):
            listener, speaker = self._id_of_row[row], self._id_of_row[other]
            if weight:
                self.G.add_edge(listener, speaker, **({"weight": weight} if network.weighted else {}))
                self[listener].connect(self[speaker], speaker)
            else:
                self.G.remove_edges_from([(listener, speaker)])
                self[listener].disconnect(self[speaker])
