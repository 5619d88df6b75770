"""Running the arms of one replicate."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from abm.engine import PreparedScenario, ReplicateContext, Simulation, build_context
from abm.execution.cascades import NewPosts, collect_new_posts
from abm.execution.columns import ColumnCollector, get_snapshot_steps
from abm.execution.reach import ReachTracker
from abm.measures import Values, compute_measures
from abm.measures.optional import compute_optional_measures, get_measure_steps, get_optional_measures
from abm.networks import Network
from abm.results.tables import Columns
from abm.scenario import CONTROL, Scenario

# Compiled code cannot be interrupted, so it runs for about a tenth of a second at a time.
WORK_PER_CALL = 10_000_000
WORK_PER_GROUP = 200


@dataclass(frozen=True, eq=False)
class ReplicateOutput:
    """Plain arrays, which can be sent between machines."""

    values: Values
    """[measure of `get_measures`, arm, step, claim * (1 + groups) + group], with the whole society first.

    NaN where none is recorded."""
    rows: dict[str, list[Columns]]
    """Parts of the results' other tables, by the table's name."""


def run_replicate(
    scenario: Scenario,
    network: Network,
    replicate: int,
    arms: Sequence[int] | None = None,
    on_steps: Callable[[int], None] = lambda _step_count: None,
    threads: int = 1,
    prepared: PreparedScenario | None = None,
) -> ReplicateOutput:
    """Run `arms` (default: all), which are indices into `scenario.arm_names`.

    `on_steps` is called many times a second with the number of newly finished steps of arms. It may raise to cancel.
    """
    names, context = scenario.arm_names, build_context(scenario, network, replicate, prepared)
    arms = range(len(names)) if arms is None else arms
    recorder = _Recorder(context, arms, on_steps)
    # Every arm equals control until its first delivery, and is forked there.
    control, unforked = Simulation(context, CONTROL, threads), list(arms)
    recorder.record_steps(control, unforked, control.tally[np.newaxis, np.newaxis])
    fork_steps = {arm: (scenario.get_first_delivery(names[arm]) or scenario.steps + 1) - 1 for arm in arms}
    for arm in sorted(arms, key=fork_steps.__getitem__):
        recorder.advance_to(control, unforked, fork_steps[arm])
        unforked.remove(arm)
        simulation = control if names[arm] == CONTROL else control.fork_arm(names[arm])
        if (first_step := recorder.reach.first_steps.get(names[arm])) is not None:
            recorder.advance_to(simulation, [arm], first_step - 1)
            recorder.reach.track_arm(arm, simulation, control)
        recorder.advance_to(simulation, [arm], scenario.steps)
        recorder.record_final_state(simulation, arm)
        del simulation  # before the next fork allocates its state
    if recorder.reach.tracked_arms:
        recorder.advance_to(control, [], scenario.effect_window[1])
    return recorder.build_output()


def count_steps_per_call(context: ReplicateContext) -> int:
    """The most steps to take between two reports of progress."""
    network = context.network
    work: int = network.size + network.listens.nnz // 10 + WORK_PER_GROUP * len(network.group_sizes)
    return ceil(WORK_PER_CALL / work / context.scenario.claim_count)


class _Recorder:
    def __init__(self, context: ReplicateContext, arms: Sequence[int], on_steps: Callable[[int], None]) -> None:
        scenario = context.scenario
        self.context, self.arms, self.on_steps = context, arms, on_steps
        self.claims = range(scenario.claim_count)
        self.tallies = np.empty(
            (len(arms), scenario.steps + 1, scenario.claim_count * len(scenario.groups)), dtype=context.tally_dtype
        )
        shape = (
            len(get_optional_measures(scenario)),
            *self.tallies.shape[:2],
            scenario.claim_count * (len(scenario.groups) + 1),
        )
        self.optional_values = np.full(shape, np.nan)
        self.reach, self.collector = ReachTracker(scenario), ColumnCollector(context)
        self.rows: dict[str, list[Columns]] = defaultdict(list)
        self.records_agents = context.replicate < scenario.record.agent_replicates
        self.records_cascades = self.records_agents and scenario.record.cascades
        self.post_logs: dict[tuple[int, int], list[NewPosts]] = defaultdict(list)
        """By arm and claim."""
        self.measure_steps = set(get_measure_steps(scenario))
        self.snapshot_steps = set(get_snapshot_steps(scenario) if self.records_agents else ())
        self.stops = sorted({*self.measure_steps, *self.snapshot_steps, scenario.steps})
        self.steps_per_call = 1 if self.records_cascades else count_steps_per_call(context)

    def advance_to(self, simulation: Simulation, arms: list[int], last_step: int) -> None:
        while simulation.step < last_step:
            stop = min(last_step, self.stops[bisect_right(self.stops, simulation.step)])
            self.record_steps(simulation, arms, simulation.take_steps(min(self.steps_per_call, stop - simulation.step)))

    def record_steps(self, simulation: Simulation, arms: list[int], tallies: NDArray[np.void]) -> None:
        """Record the latest steps for each of the `arms` that share them."""
        step, indices = simulation.step, [self.arms.index(arm) for arm in arms]
        for index in indices:
            self.tallies[index, step + 1 - len(tallies) : step + 1] = tallies[:, 0]
        self.reach.add_tallies(simulation, tallies)
        if arms and step in self.measure_steps:
            values = np.hstack([compute_optional_measures(simulation.get_snapshot(claim)) for claim in self.claims])
            self.optional_values[:, indices, step] = values[:, np.newaxis]
        if arms and step in self.snapshot_steps:
            self.rows["snapshots"] += self.collector.collect_snapshots(simulation, arms)
        if arms and self.records_cascades:
            for claim in self.claims:
                posts = collect_new_posts(simulation, claim)
                for arm in arms:
                    self.post_logs[arm, claim].append(posts)
        self.on_steps(len(arms) * len(tallies))

    def record_final_state(self, simulation: Simulation, arm: int) -> None:
        if simulation.arm != CONTROL:
            self.rows["agents_reached"].append(self.collector.count_agents_reached(simulation, arm))
        if self.records_agents:
            self.rows["agents"] += [self.collector.collect_agents(simulation, arm, claim) for claim in self.claims]
            if simulation.network is not self.context.network:
                self.rows["tie_changes"].append(self.collector.collect_tie_changes(simulation, arm))
        for claim in self.claims if self.records_cascades else ():
            log = self.post_logs.pop((arm, claim))
            self.rows["cascades"].append(self.collector.collect_cascades(simulation, arm, claim, log))

    def build_output(self) -> ReplicateOutput:
        standard = compute_measures(self.tallies.reshape(-1, self.tallies.shape[2]), self.context.scenario)
        values = np.concatenate([standard.reshape(-1, *self.optional_values.shape[1:]), self.optional_values])
        return ReplicateOutput(values, {**self.rows, "reach": self.reach.build_columns(self.context.replicate)})
