"""Under partial coverage: the levels of the reached and the unreached, and of the same agents in control."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from abm.engine import Simulation
from abm.execution.columns import build_key_columns
from abm.measures import Values, compute_measures, get_standard_measures
from abm.results.tables import Columns
from abm.scenario import CONTROL, Scenario
from abm.stats.contrasts import find_reach_starts

# A call of `compute_measures` has a high fixed cost, and snapshots split a run into batches of a few steps.
STEPS_PER_FLUSH = 64


@dataclass
class _TrackedArm:
    arm: int
    first_step: int
    subsets: dict[str, int]
    """By arm, control included: the index of the simulation's subset of reached agents."""
    totals: dict[str, Values] = field(default_factory=dict)
    """By arm: sums over steps by [reached or not, measure, claim and group]."""
    pending: dict[str, list[NDArray[np.void]]] = field(default_factory=dict)
    """By arm: tallies by [step, all or reached, claim and group] that are not yet in `totals`."""
    agents: NDArray[np.int64] | None = None


class ReachTracker:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.tracked_arms = scenario, dict[str, _TrackedArm]()
        # Both take a pass over all arms, so they are computed once.
        self.first_steps, self.last_step = find_reach_starts(scenario), scenario.effect_window[1]
        measures = get_standard_measures(scenario).values()
        self._measure_indices = np.flatnonzero([not each.whole_society_only for each in measures])

    def track_arm(self, arm: int, treated: Simulation, control: Simulation) -> None:
        """Call it just before the arm's step in `first_steps`, while control has not passed that step."""
        reached = treated.find_partially_reached()
        subsets = {each.arm: each.add_subset(reached) for each in (treated, control)}
        self.tracked_arms[treated.arm] = _TrackedArm(arm, treated.step + 1, subsets)

    def add_tallies(self, simulation: Simulation, tallies: NDArray[np.void]) -> None:
        first = simulation.step + 1 - len(tallies)
        for arm in self.tracked_arms if simulation.arm == CONTROL else self.tracked_arms.keys() & {simulation.arm}:
            tracked = self.tracked_arms[arm]
            in_window = tallies[max(tracked.first_step - first, 0) : max(self.last_step + 1 - first, 0)]
            if len(in_window):
                pending = tracked.pending.setdefault(simulation.arm, [])
                pending.append(in_window[:, [0, 1 + tracked.subsets[simulation.arm]]])
                if simulation.step >= self.last_step or sum(map(len, pending)) >= STEPS_PER_FLUSH:
                    self._flush_tallies(tracked, simulation.arm)

    def _flush_tallies(self, tracked: _TrackedArm, arm: str) -> None:
        total, reached = np.concatenate(tracked.pending.pop(arm)).swapaxes(0, 1).copy()
        unreached = (total.view(np.float64) - reached.view(np.float64)).view(reached.dtype)
        both = compute_measures(np.concatenate([reached, unreached]), self.scenario)[self._measure_indices]
        values = np.stack(np.split(both, 2, axis=1))
        # Step by step, so that the sum does not depend on how the steps were batched.
        previous = tracked.totals.get(arm, np.zeros_like(values[:, :, 0]))[:, :, np.newaxis]
        tracked.totals[arm] = np.concatenate([previous, values], axis=2).cumsum(axis=2)[:, :, -1]
        sizes = np.array([reached["agents"][0], unreached["agents"][0]], dtype=np.int64)
        sizes = sizes[:, : len(self.scenario.groups)]  # they are the same for every claim
        tracked.agents = np.hstack([sizes.sum(axis=1, keepdims=True), sizes])

    def build_columns(self, replicate: int) -> list[Columns]:
        parts = []
        for name, tracked in self.tracked_arms.items():
            assert tracked.agents is not None
            steps = self.last_step + 1 - tracked.first_step
            control, treated = (tracked.totals[arm] / steps for arm in (CONTROL, name))
            cell, unreached, measure_index = np.indices(control.transpose(2, 0, 1).shape).reshape(3, -1)
            claim, group = np.divmod(cell, 1 + len(self.scenario.groups))
            parts.append(
                {
                    **build_key_columns(tracked.arm, replicate, len(group)),
                    **({"claim": claim} if self.scenario.claim_names else {}),
                    "group": group,
                    "reached": unreached == 0,
                    "agents": tracked.agents[unreached, group],
                    "measure": self._measure_indices[measure_index],
                    "control": control[unreached, measure_index, cell],
                    "treated": treated[unreached, measure_index, cell],
                }
            )
        return parts
