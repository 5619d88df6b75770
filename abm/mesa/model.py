"""The Mesa model."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from operator import attrgetter
from typing import Any

import mesa
import numpy as np

from abm.engine import Simulation, build_context
from abm.errors import InputError, suggest_names
from abm.execution.memory_estimate import check_memory, estimate_memory
from abm.measures import compute_measures, get_measures, get_standard_measures
from abm.measures.optional import compute_optional_measures, get_measure_steps
from abm.measures.snapshot import Snapshot
from abm.memory_limits import require_memory
from abm.mesa.agents import AgentView, ColumnCache, find_claim_index
from abm.mesa.grid import TieGrid
from abm.networks import Network, build_network_source
from abm.scenario import CONTROL, WHOLE, Scenario, ScenarioSource, load_scenario

BYTES_PER_AGENT = 700
SEED_LIMIT = 2**63
OMITTED = sentinel("OMITTED")

type RandomSource = (
    int | np.integer | Sequence[int] | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator
)


class PolarizationModel(mesa.Model):  # type: ignore[misc]
    """One arm of one replicate, with the same numbers as `abm.run` gives it.

    Each standard measure of the whole society is an attribute, such as `model.polarization`. With several claims it
    is the first claim's, and the data collector has a column `CLAIM.MEASURE` for each.

    Further keywords override settings by their dotted keys. `rng`, which `batch_run` passes, replaces the scenario's
    seed. As in Mesa, `rng=None` draws a fresh seed, unless `replicate` or `seed` selects a specific run.
    """

    settings: Scenario
    datacollector: mesa.DataCollector
    _simulation: Simulation
    _columns: list[ColumnCache]
    """By claim."""
    _agents_by_row: list[AgentView]
    _groups: list[str]
    _measure_names: list[str]
    _standard_names: list[str]
    _measure_steps: set[int]

    def __init__(
        self,
        scenario: ScenarioSource,
        arm: str = CONTROL,
        replicate: int | None = None,
        rng: RandomSource | OMITTED | None = OMITTED,
        **overrides: Any,
    ) -> None:
        # `batch_run` passes rng=None by default too, and a batch over replicates must still match `abm.run`.
        if rng is None and (replicate is not None or "seed" in overrides):
            rng = OMITTED
        if rng is not OMITTED:
            if "seed" in overrides:
                raise InputError(f"rng = {rng!r} and seed = {overrides['seed']!r}: pass either rng or seed.")
            overrides["seed"] = _derive_seed(rng)
        replicate = 0 if replicate is None else replicate
        settings = load_scenario(scenario, overrides)
        if arm not in settings.arm_names:
            raise InputError(f"arm = {arm!r} is unknown. {suggest_names(arm, settings.arm_names)}")
        if not isinstance(replicate, Integral) or replicate < 0:
            raise InputError(f"replicate = {replicate!r}: must be an integer, 0 or more.")
        super().__init__(rng=settings.seed + (int(replicate) << 64))
        networks = build_network_source(settings)
        check_memory(estimate := estimate_memory(networks), results=False)
        job = f"A Mesa model of {estimate.agents:,} agents"
        require_memory(estimate.replicate + BYTES_PER_AGENT * estimate.agents, job, "Use fewer, or abm.run.")
        self.settings, self.arm, self.replicate = networks.scenario, arm, int(replicate)
        network = networks(self.replicate)
        self._simulation = Simulation(build_context(self.settings, network, self.replicate), arm)
        self._columns = [ColumnCache(self._simulation, claim) for claim in range(self.settings.claim_count)]
        self._agents_by_row = self._create_agents(network)
        self._grid: TieGrid | None = None
        self._groups, self._measure_names = [WHOLE, *self.settings.groups], list(get_measures(self.settings))
        self._standard_names = list(get_standard_measures(self.settings))
        self._measure_steps = set(get_measure_steps(self.settings))
        self._update_measures()
        reporters: dict[str, Any] = {
            prefix + name: partial(_get_measure, measure_index, claim_index)
            for claim_index, prefix in enumerate([f"{claim}." for claim in self.settings.claim_names] or [""])
            for measure_index, name in enumerate(self._measure_names)
        }
        if rng is None:  # without the drawn seed, a row of `batch_run` could not be reproduced
            reporters["seed"] = partial(attrgetter("settings.seed"))
        self.datacollector = mesa.DataCollector(reporters)
        self.datacollector.collect(self)

    def step(self) -> None:
        self._flush_edits()
        self._simulation.take_steps(1)
        for columns in self._columns:
            columns.clear()
        if self._grid is not None:
            self._grid.update_ties(self._simulation.network)
        self._update_measures()
        self.running = self._simulation.step < self.settings.steps
        self.datacollector.collect(self)

    @property
    def grid(self) -> TieGrid:
        """Made on first use, since it takes many times the time and memory of all the rest."""
        if self._grid is None:
            self._grid = TieGrid(self._simulation.network, self._agents_by_row, self.random)
        return self._grid

    def measures(self, group: str = WHOLE, claim: str | None = None) -> dict[str, float]:
        """Every measure for one group and one claim, by default the first, at the end of the latest step."""
        if group not in self._groups:
            raise InputError(f"group = {group!r} is unknown. {suggest_names(group, self._groups)}")
        values = self._values[:, find_claim_index(self.settings, claim), self._groups.index(group)]
        return dict(zip(self._measure_names, values.tolist(), strict=True))

    def moment(self, claim: str | None = None) -> Snapshot:
        """Every agent's state for one claim, by default the first, and the network, as arrays."""
        self._flush_edits()
        return self._simulation.get_snapshot(find_claim_index(self.settings, claim))

    def _flush_edits(self) -> None:
        for columns in self._columns:
            columns.flush_edits()

    def _update_measures(self) -> None:
        claim_count, standard_count = self.settings.claim_count, len(self._standard_names)
        self._values = np.full((len(self._measure_names), claim_count, len(self._groups)), np.nan)
        values = compute_measures(self._simulation.tally[np.newaxis], self.settings)
        self._values[:standard_count] = values.reshape(standard_count, claim_count, -1)
        if self._simulation.step in self._measure_steps:
            for claim in range(claim_count):
                self._values[standard_count:, claim] = compute_optional_measures(self._simulation.get_snapshot(claim))
        for name, value in zip(self._standard_names, self._values[:standard_count, 0, 0].tolist(), strict=True):
            setattr(self, name, value)

    def _create_agents(self, network: Network) -> list[AgentView]:
        """By row. Mesa gets them in the order that the user listed them."""
        groups = list(self.settings.groups)
        rows, names = network.get_listed_agents()
        listed = zip(rows.tolist(), names["id"].tolist(), network.get_group_indices()[rows].tolist(), strict=True)
        agents = [AgentView(self, row, id, groups[group]) for row, id, group in listed]
        return sorted(agents, key=lambda agent: agent._row)


def _derive_seed(rng: RandomSource | None) -> int:
    """Return `rng` itself if it is a valid scenario seed, and otherwise a seed drawn from it."""
    if isinstance(rng, int | np.integer) and 0 <= rng < SEED_LIMIT:
        return int(rng)
    try:
        return int(np.random.default_rng(rng).integers(SEED_LIMIT))
    except TypeError, ValueError:
        raise InputError(
            f"rng = {rng!r}: must be None, a non-negative integer or a sequence of them, "
            "or a NumPy SeedSequence, BitGenerator or Generator."
        ) from None


def _get_measure(measure_index: int, claim_index: int, model: PolarizationModel) -> float:
    return float(model._values[measure_index, claim_index, 0])
