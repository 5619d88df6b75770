"""The memory that a scenario needs, estimated before any is allocated. The rates are measured peaks, in bytes."""

from typing import NamedTuple

from abm.engine import PreparedScenario
from abm.execution.columns import count_snapshot_agents, get_snapshot_steps, has_post_snapshots
from abm.measures import MEASURES, get_measures
from abm.memory_limits import require_memory
from abm.model import TRAITS, select_components
from abm.model.component import count_state_bytes
from abm.model.settings import is_trait_used
from abm.networks import Network, NetworkSource
from abm.scenario import Scenario

PER_ARC, PER_REWIRED_ARC, PER_SHUFFLED_ARC, PER_ARC_WITH_NEW_TIES = 17, 45, 22, 23
PER_ARC_OF_KIND = {"complete": 10, "file": 10, "networkx": 150}
PER_AGENT, PER_DRAWN_TRAIT = 20, 4
PER_ROW_BEING_MEASURED, PER_ROW_OF_MEASURES = 330, 130
PER_FINAL_STATE, PER_SNAPSHOT, PER_TIE_CHANGE = 60, 40, 45
PER_FURTHER_MEASURE, PER_POST_SNAPSHOT, PER_COUNTER = 8, 8, 8
PER_CASCADE, PER_LOGGED_POST = 60, 12
POSTED_SHARE = 0.6
"""Of the items that agents read, about this share is accepted and argues for their report."""


class MemoryEstimate(NamedTuple):
    agents: int
    ties: int
    replicate: int
    """The bytes that each replicate needs while it runs."""
    results: int
    """The bytes of a run's tables. Other kinds of study keep only a few numbers of a replicate."""


def estimate_memory(source: NetworkSource) -> MemoryEstimate:
    scenario = source.scenario
    agents, arcs = _count_agents_and_arcs(source)
    by_claim = scenario.split_claims()
    drawn_trait_count = sum(
        any(not isinstance(view.get_trait(group, each), float) for group in scenario.groups)
        for view in by_claim
        for each in TRAITS
    )
    further_measure_bytes = PER_FURTHER_MEASURE * (len(get_measures(scenario)) - len(MEASURES))
    rows = scenario.timeseries_row_count
    new_ties = [_count_new_ties(source, agents, arm) for arm in scenario.arm_names]
    arcs_per_tie = 1 if isinstance(source.input_data, Network) and not source.input_data.mutual else 2
    peak_arcs = arcs + arcs_per_tie * max(new_ties)  # arms run sequentially
    recorded_replicates = min(scenario.record.agent_replicates, scenario.replicates)
    records_cascades = scenario.record.cascades and recorded_replicates > 0
    item_count = sum(_count_posted_items(view, source.group_sizes) for view in by_claim) * records_cascades
    post_count = round(POSTED_SHARE * agents * scenario.steps * len(by_claim)) * records_cascades
    replicate = (
        max(_get_bytes_per_arc(scenario), PER_ARC_WITH_NEW_TIES * any(new_ties)) * peak_arcs
        + (PER_AGENT + _count_agent_state_bytes(scenario) + PER_DRAWN_TRAIT * drawn_trait_count) * agents
        + (PER_ROW_BEING_MEASURED + 3 * further_measure_bytes) * rows // scenario.replicates
    )
    snapshot_rows = len(set(get_snapshot_steps(scenario))) * count_snapshot_agents(scenario, agents) * len(by_claim)
    per_recorded_arm = (
        (PER_FINAL_STATE * len(by_claim) + PER_DRAWN_TRAIT * drawn_trait_count) * agents
        + (PER_SNAPSHOT + PER_POST_SNAPSHOT * has_post_snapshots(scenario)) * snapshot_rows
        + PER_CASCADE * item_count
    )
    tie_changes = sum(new_ties) + len(scenario.arm_names) * min(arcs, _count_rewirings(scenario, agents))
    per_recorded_replicate = per_recorded_arm * len(scenario.arm_names) + PER_TIE_CHANGE * tie_changes
    results = (PER_ROW_OF_MEASURES + further_measure_bytes) * rows + per_recorded_replicate * recorded_replicates
    results += PER_LOGGED_POST * post_count  # the log of one arm, which only a run keeps
    return MemoryEstimate(agents, peak_arcs // 2, replicate, results)


def check_memory(estimate: MemoryEstimate, replicate: bool = True, results: bool = True) -> None:
    """Raise unless one `replicate` and the `results`, whichever this process holds, fit in memory."""
    if replicate:
        job = f"One society of {estimate.agents:,} agents and {estimate.ties:,} ties"
        require_memory(estimate.replicate, job, "Use fewer agents, ties or steps, or with a feed a lower feed.max_age.")
    if results:
        advice = (
            "Use fewer replicates, steps, arms or record.snapshots, a lower record.agent_replicates, or no cascades."
        )
        require_memory(estimate.replicate * replicate + estimate.results, "With its results, this run", advice)


def _count_agents_and_arcs(source: NetworkSource) -> tuple[int, int]:
    if isinstance(source.input_data, Network):
        return source.input_data.size, source.input_data.listens.nnz
    settings = source.scenario.network
    agents: int = getattr(settings, "size", 0)
    degree = agents - 1 if settings.kind == "complete" else getattr(settings, "mean_degree", None) or 2
    return agents, round(agents * degree)


def _count_agent_state_bytes(scenario: Scenario) -> int:
    """For every claim. Control's state stays in memory while an arm that was forked from it runs."""
    lifetimes = PreparedScenario(scenario).composition.counter_lifetimes if scenario.feed else ()
    counter_count: int = sum(1 + each.get_value(scenario, None) for each in lifetimes)
    per_claim = count_state_bytes(select_components(scenario)) + PER_COUNTER * counter_count
    return per_claim * scenario.claim_count * min(len(scenario.arm_names), 2)


def _count_posted_items(scenario: Scenario, group_sizes: list[int]) -> int:
    """The expected number for one claim in one arm. A committed agent posts a new item in every step."""
    total = 0.0
    for (name, group), size in zip(scenario.groups.items(), group_sizes, strict=True):
        setting = scenario.get_trait(name, "media_share")
        media_share = setting if isinstance(setting, float) else getattr(setting, "mean", 0.5)
        total += size * (group.committed + (1 - group.committed) * media_share * POSTED_SHARE)
    return round(total * scenario.steps)


def _count_new_ties(source: NetworkSource, agent_count: int, arm: str) -> int:
    """The expected number that an arm's `new_ties` add over all its deliveries."""
    scenario, sizes = source.scenario, source.group_sizes
    size_of_group = dict(zip(scenario.groups, sizes, strict=True))
    total = 0.0
    for each in scenario.get_interventions(arm):
        if mean := each.levers["new_ties"]:
            reached_count = each.coverage * sum(size_of_group[group] for group in scenario.get_target_groups(each))
            limits = (agent_count if each.count is None else each.count, len(each.ids) if each.ids else agent_count)
            total += mean * len(set(each.at)) * min(reached_count, *limits)
    return min(round(total), sum(size * (agent_count - size) for size in sizes))


def _count_rewirings(scenario: Scenario, agent_count: int) -> int:
    """An upper bound, from the highest `rewire_rate`."""
    rates = (view.get_trait(group, "rewire_rate") for view in scenario.split_claims() for group in scenario.groups)
    return round(agent_count * scenario.steps * max(float(getattr(rate, "high", rate)) for rate in rates))


def _get_bytes_per_arc(scenario: Scenario) -> int:
    return max(
        PER_ARC_OF_KIND.get(scenario.network.kind, PER_ARC),
        PER_REWIRED_ARC * is_trait_used(scenario, "rewire_rate"),
        PER_SHUFFLED_ARC * scenario.network.shuffle,
    )
