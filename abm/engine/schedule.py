"""An arm's campaigns and interventions, as one ordered list of modifiers, and each step's doses."""

from collections.abc import Iterator, Sequence
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from abm.compiler import inlined
from abm.engine.composition import Composition
from abm.engine.layout import LAYOUT
from abm.model import LEVERS
from abm.model.component import Component
from abm.model.settings import Effect, Poll, ScenarioSettings

NEVER = np.iinfo(np.int64).max
AGENTS_COLUMN, NO_COLUMN = 0, -1
EARLY_LEVERS, CAMPAIGNS, LATE_LEVERS = range(3)
OPTION_COUNT = 3

# A source is an intervention or a campaign. A campaign is delivered once, never fades, and has an end.
SOURCE = np.dtype(
    [*((name, "i8") for name in ("first", "stop", "end", "elapsed")), ("half_life", "f8"), ("dose", "f8")]
)
MODIFIER = np.dtype(
    [("source", "i8"), ("index", "i8"), ("exposure", "i8"), ("value", "f8"), ("count", "i8"), ("excluded", "i8")]
)
"""An `Effect` on the row `index`, scaled for each agent by the row `exposure`. The last two are a `Poll`'s columns."""
LEVER_USE = np.dtype(
    [("source", "i8"), ("stream", "i8"), ("value", "f8"), ("options", "f4", OPTION_COUNT), ("reaches_committed", "?")],
    align=True,
)
"""An intervention for which a `ForEachDose` runs. That stage's random stream identifies it."""


class InterventionSchedule(NamedTuple):
    sources: NDArray[np.void]
    """The arm's interventions, then the campaigns. Each has `deliveries[first:stop]`, in order."""
    deliveries: NDArray[np.int64]
    eligible: NDArray[np.bool_]
    """[source, cell]."""
    reached: NDArray[np.bool_]
    """[intervention, agent]."""
    modifiers: NDArray[np.void]
    targets: NDArray[np.float32]
    """[modifier, cell]. A poll that nobody answered is NaN, and has no effect."""
    lever_uses: NDArray[np.void]


def build_schedule(scenario: ScenarioSettings, composition: Composition, arm: str) -> InterventionSchedule:
    """All but `reached`, which depends on the replicate."""
    interventions, groups, by_claim = scenario.get_interventions(arm), tuple(scenario.groups), scenario.split_claims()
    timings = [(sorted(each.at), NEVER, each.dose_half_life) for each in interventions]
    timings += [([max(each.start, 1)], each.end or NEVER, inf) for each in scenario.campaigns]
    sources, deliveries = [], list[int]()
    for steps, end, half_life in timings:
        sources.append((len(deliveries), len(deliveries) + len(steps), end, 0, half_life, 0))
        deliveries += steps
    influences = [*interventions, *scenario.campaigns]
    modifiers, targets = [], []
    effects = sorted(_iter_effects(scenario, composition.components, arm), key=lambda row: row[0])
    for _, source, effect, value, exposure in effects:
        values = [
            effect.target(each, influences[source]) if callable(effect.target) else effect.target for each in by_claim
        ]
        poll = values[0] if isinstance(values[0], Poll) else None
        columns = [composition.tally_columns.get(name or "", NO_COLUMN) for name in poll or ("", "")]
        modifiers.append(
            (source, LAYOUT.indices[effect.variable], LAYOUT.indices[exposure], effect.sign * value, *columns)
        )
        targets.append([nan] * len(by_claim) if poll else values)
    eligible = [
        [claim.is_acted_on(each) and group in (each.groups or groups) for claim in by_claim for group in groups]
        for each in influences
    ]
    return InterventionSchedule(
        sources=np.array(sources, dtype=SOURCE),
        deliveries=np.array(deliveries, dtype=np.int64),
        eligible=np.array(eligible, dtype=bool).reshape(len(influences), len(by_claim) * len(groups)),
        reached=np.empty((0, 0), bool),
        modifiers=np.array(modifiers, dtype=MODIFIER),
        targets=np.array(targets, dtype=np.float32).reshape(-1, len(by_claim)).repeat(len(groups), axis=1),
        lever_uses=np.array(list(_iter_lever_uses(scenario, composition, arm)), dtype=LEVER_USE),
    )


def _iter_lever_uses(scenario: ScenarioSettings, composition: Composition, arm: str) -> Iterator[tuple[Any, ...]]:
    for stage in composition.dose_stages:
        for source, intervention in enumerate(scenario.get_interventions(arm)):
            value = intervention.levers[stage.lever]
            if value or (stage.activating_option and getattr(intervention, stage.activating_option) is not None):
                options = [*stage.get_options(scenario, intervention), *[0] * OPTION_COUNT][:OPTION_COUNT]
                yield (
                    source,
                    composition.streams.index(stage.lever),
                    value,
                    options,
                    LEVERS[stage.lever].reaches_committed,
                )


def _iter_effects(
    scenario: ScenarioSettings, components: Sequence[Component], arm: str
) -> Iterator[tuple[int, int, Effect, float, str]]:
    """The priority, source, effect, value and exposure of each lever and tactic whose value is not 0."""
    interventions = scenario.get_interventions(arm)
    has_committed = any(group.committed for group in scenario.groups.values())
    for source, intervention in enumerate(interventions):
        values, exposure = intervention.levers, "reached" if intervention.partial or has_committed else "full_exposure"
        for lever in (lever for component in components for lever in component.levers if values[lever.name]):
            for effect in lever.effects:
                yield (
                    LATE_LEVERS if effect.after_campaigns else EARLY_LEVERS,
                    source,
                    effect,
                    values[lever.name],
                    exposure,
                )
    for source, campaign in enumerate(scenario.campaigns, len(interventions)):
        for tactic in (tactic for component in components for tactic in component.tactics):
            if value := getattr(campaign, tactic.name):
                yield CAMPAIGNS, source, tactic.effect, value, tactic.exposure if tactic.resistance else "full_exposure"


@inlined
def update_doses(schedule: InterventionSchedule, step: int, last_tally: NDArray[np.float64]) -> None:
    """Every thread calls this with the same arguments, so each value is written once, and is final."""
    for index in range(len(schedule.sources)):
        source: Any = schedule.sources[index]
        # Bisect for the first delivery that is still to come.
        upcoming, stop = source.first, source.stop
        while upcoming < stop:
            middle = (upcoming + stop) // 2
            upcoming, stop = (middle + 1, stop) if schedule.deliveries[middle] <= step else (upcoming, middle)
        dose = 0.0
        if upcoming > source.first and step <= source.end:
            source.elapsed = elapsed = step - schedule.deliveries[upcoming - 1]
            dose = 0.5 ** (elapsed / source.half_life)
            if elapsed == 0:
                _take_polls(schedule, index, last_tally)
        source.dose = dose


@inlined
def _take_polls(schedule: InterventionSchedule, source: int, tally: NDArray[np.float64]) -> None:
    for index in range(len(schedule.modifiers)):
        modifier = schedule.modifiers[index]
        if modifier["source"] == source and modifier["count"] != NO_COLUMN:
            for cell in range(len(tally)):
                excluded = tally[cell, modifier["excluded"]] if modifier["excluded"] != NO_COLUMN else 0.0
                schedule.targets[index, cell] = tally[cell, modifier["count"]] / (tally[cell, AGENTS_COLUMN] - excluded)
