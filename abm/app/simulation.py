"""Control and treatment, stepped together."""

from collections.abc import Mapping
from dataclasses import dataclass

import mesa
import numpy as np

from abm.app.setup import Setup
from abm.engine import Simulation, build_context
from abm.measures import MEASURES, Values, compute_measures, get_standard_measures
from abm.measures.snapshot import Snapshot
from abm.networks import build_network_source
from abm.scenario import Scenario

SHOWN_MEASURES = ("private_support", "public_support", "falsification", "polarization")


def list_table_measures(scenario: Scenario) -> list[str]:
    """`SHOWN_MEASURES`, which have a trajectory each, and then those of a feed or of several claims."""
    return [*SHOWN_MEASURES, *(name for name in get_standard_measures(scenario) if name not in MEASURES)]


@dataclass(frozen=True, eq=False)
class Frame:
    """All that is drawn for one step of one claim. It does not change when the models move on."""

    step: int
    moments: list[Snapshot]
    """By arm."""
    history: Values
    """By [step, arm, group, measure], with the whole society first."""


class PairedSimulation(mesa.Model):  # type: ignore[misc]
    """Two arms of one replicate, which share their network, traits and random draws.

    Mesa's Reset button builds a new model from the first one's arguments, so the setup comes in a dictionary
    that the page keeps up to date.
    """

    def __init__(self, current: Mapping[str, Setup]) -> None:
        super().__init__()
        self.setup = setup = current["setup"]
        network = build_network_source(setup.scenario, setup.file_cache)(setup.replicate)
        context = build_context(setup.scenario, network, setup.replicate)
        # Not `PolarizationModel`, whose object for each agent would make every move of a slider wait.
        self._arms = [Simulation(context, arm) for arm in setup.arms]
        names = list(get_standard_measures(setup.scenario))
        self._measure_indices = [names.index(name) for name in list_table_measures(setup.scenario)]
        self._history = np.empty((1, len(self._arms), 1 + len(setup.scenario.groups), len(self._measure_indices)))
        self._record_step(0)

    def step(self) -> None:
        if self.running:
            for arm in self._arms:
                arm.take_steps(1)
            self._record_step(self.frame.step + 1)

    def _record_step(self, step: int) -> None:
        if step == len(self._history):
            self._history = np.concatenate([self._history, np.empty_like(self._history)])
        values = compute_measures(np.stack([arm.tally for arm in self._arms]), self.setup.scenario)
        by_claim = np.split(values[self._measure_indices], self.setup.scenario.claim_count, axis=-1)
        self._history[step] = np.moveaxis(by_claim[self.setup.claim_index], 0, -1)
        snapshots = [arm.get_snapshot(self.setup.claim_index) for arm in self._arms]
        self.frame: Frame = Frame(step, snapshots, self._history[: step + 1])
        self.running: bool = step < self.setup.scenario.steps
