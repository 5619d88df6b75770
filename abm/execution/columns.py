"""Collects the columns of the tables of agents, ties and cascades. Arms, claims and groups are indices."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from abm.cognition import reported_credence
from abm.engine import ReplicateContext, Simulation
from abm.execution.cascades import NewPosts, summarise_cascades
from abm.model.feeds.items import ITEMS
from abm.model.settings import is_lever_used
from abm.randomness import build_generator
from abm.results.tables import Columns
from abm.scenario import Scenario

DEFAULT_SNAPSHOT_COUNT, MAX_DEFAULT_SNAPSHOT_AGENTS = 31, 5000
POST_COLUMNS = ("post", "false_post")
PLATFORM_LEVERS = ("label_effect", "reshare_reduction", "mute_share")


def get_snapshot_steps(scenario: Scenario) -> list[int]:
    steps = scenario.record.snapshots
    return list(np.linspace(0, scenario.steps, DEFAULT_SNAPSHOT_COUNT).round().astype(int) if steps is None else steps)


def count_snapshot_agents(scenario: Scenario, agent_count: int) -> int:
    return min(agent_count, MAX_DEFAULT_SNAPSHOT_AGENTS) if scenario.record.snapshots is None else agent_count


def build_key_columns(arm: int, replicate: int, row_count: int) -> Columns:
    return {"arm": np.full(row_count, arm, np.int16), "replicate": np.full(row_count, replicate, np.int32)}


def _build_group_columns(simulation: Simulation, rows: NDArray[np.int32], claim: int) -> Columns:
    """The `group` of the agents in `rows`, after a column `claim` if the scenario has claims."""
    claims = {"claim": np.full(len(rows), claim, np.int8)} if simulation.context.scenario.claim_names else {}
    return claims | {"group": simulation.get_values("group", rows).astype(np.int16)}


def has_post_snapshots(scenario: Scenario) -> bool:
    """Whether snapshots have `POST_COLUMNS`."""
    return ITEMS.is_used(scenario) or any(is_lever_used(scenario, lever) for lever in PLATFORM_LEVERS)


class ColumnCollector:
    """For the arms of one replicate."""

    def __init__(self, context: ReplicateContext) -> None:
        self._context, self._replicate = context, context.replicate
        self._claims = range(len(context.by_claim))
        self._post_columns = POST_COLUMNS if has_post_snapshots(context.scenario) else ()

    @cached_property
    def _shared_columns(self) -> tuple[NDArray[np.int32], Columns, list[Columns]]:
        """The agents' rows, names and traits by claim, of which all arms share one copy."""
        rows, names = self._context.network.get_listed_agents()
        return rows, names, [self._context.get_varying_traits(rows, claim) for claim in self._claims]

    @cached_property
    def _ids(self) -> NDArray[Any]:
        """By the network's rows."""
        rows, names = self._context.network.get_listed_agents()
        return names["id"][np.argsort(rows)]

    def collect_snapshots(self, simulation: Simulation, arms: list[int]) -> list[Columns]:
        """The current state, for each claim and each of the `arms` that share it."""
        network = self._context.network
        complete = count_snapshot_agents(self._context.scenario, network.size) == network.size
        indices = np.arange(network.size, dtype=np.int32) if complete else _sample_agents(network.size)
        rows = indices if network.listed_rows is None else network.listed_rows[indices]
        ids = network.names["id"][indices] if "id" in network.names else indices.astype(np.int64)
        columns = {"step": np.full(len(rows), simulation.step, np.int32), "id": ids}
        states = [_collect_state(simulation, rows, claim, *self._post_columns) for claim in self._claims]
        return [build_key_columns(arm, self._replicate, len(rows)) | columns | each for arm in arms for each in states]

    def collect_agents(self, simulation: Simulation, arm: int, claim: int) -> Columns:
        rows, names, traits = self._shared_columns
        state = _collect_state(simulation, rows, claim)
        reported = reported_credence(state["credence"], state["report"])
        return {
            **build_key_columns(arm, self._replicate, len(rows)),
            **names,
            **state,
            "reported_credence": np.where(simulation.get_values("silent", rows, claim), np.nan, reported),
            **{name: simulation.get_values(name, rows, claim) for name in (*POST_COLUMNS, "reached")},
            **traits[claim],
        }

    def collect_cascades(self, simulation: Simulation, arm: int, claim: int, log: list[NewPosts]) -> Columns:
        cascades = summarise_cascades(log, self._context.network.size)
        rows = cascades.pop("origin")
        origins = {"origin": self._ids[rows], **_build_group_columns(simulation, rows, claim)}
        return build_key_columns(arm, self._replicate, len(rows)) | origins | cascades

    def count_agents_reached(self, simulation: Simulation, arm: int) -> Columns:
        """One row, with the number of distinct agents that any intervention of the arm has reached."""
        counts = np.array([simulation.get_values("reached").sum()], np.int64)
        return build_key_columns(arm, self._replicate, 1) | {"agents": counts}

    def collect_tie_changes(self, simulation: Simulation, arm: int) -> Columns:
        """Each tie that differs from the initial network, with its current weight: 0 if it was removed."""
        initial, current = self._context.network, simulation.network.listens
        listener, speaker = (current != initial.listens).nonzero()
        if initial.mutual:
            listener, speaker = listener[listener < speaker], speaker[listener < speaker]
        weights = current[listener, speaker].astype(np.float64) if len(listener) else np.empty(0)
        ties = {"listener": self._ids[listener], "speaker": self._ids[speaker], "weight": weights}
        return build_key_columns(arm, self._replicate, len(listener)) | ties


def _collect_state(simulation: Simulation, rows: NDArray[np.int32], claim: int, *extra_names: str) -> Columns:
    names = "credence", "report", "perceived_support", *simulation.optional_columns, *extra_names
    columns = {name: simulation.get_values(name, rows, claim) for name in names}
    return _build_group_columns(simulation, rows, claim) | columns


@lru_cache(maxsize=1)
def _sample_agents(agent_count: int) -> NDArray[np.int32]:
    """At random, since evenly spaced indices could correlate with the order of a file or a lattice."""
    rng = build_generator(0, 0, "snapshots")
    return np.sort(rng.choice(agent_count, MAX_DEFAULT_SNAPSHOT_AGENTS, replace=False)).astype(np.int32)
