"""The components that a scenario uses, and all that their declarations imply."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from abm.engine.layout import ENGINE, LAYOUT, Layout, iter_variables
from abm.model import COMPONENTS
from abm.model.component import Component, Draw, Signal, State, collect_by_name
from abm.model.stages import (
    INITIAL,
    AddToCounters,
    ApplyDoses,
    ForEachDose,
    Phase,
    Redraw,
    Repeat,
    Rewire,
    Stage,
    VisitNeighbours,
)

PARTNER_STREAM = "partner"


class Composition:
    def __init__(self, components: tuple[Component, ...]) -> None:
        custom = tuple(each for each in components if each not in COMPONENTS)
        self.components = components = (ENGINE, *components)
        self.layout = Layout(custom) if custom else LAYOUT
        self.variables = {each.name: each for component in components for each in iter_variables(component)}
        self.error_messages = {name: each.error for name, each in self.variables.items() if each.error}
        self.parameters = collect_by_name(components, "parameters")
        self.reductions = collect_by_name(components, "reductions")
        self.tally_columns = {name: column for column, name in enumerate(self.reductions)}
        self.tally_dtype = np.dtype([(name, "float64") for name in self.reductions])
        fields = collect_by_name(components, "fields").values()
        self.signals = [each.name for each in fields if isinstance(each, Signal)]
        self.states = {each.name: each for each in fields if isinstance(each, State)}
        self.state_rows, self.state_row_count = dict[str, int](), 0
        for state in self.states.values():
            self.state_rows[state.name] = self.state_row_count
            self.state_row_count += 1 + state.visible
        self.draws: dict[str, dict[str, str]] = {}
        """By stream and half."""
        for draw in (each for each in fields if isinstance(each, Draw)):
            self.draws.setdefault(draw.stream, {})[draw.half] = draw.name

        declared = [ApplyDoses(Phase.DOSE, unless=INITIAL), *(stage for each in components for stage in each.stages)]
        self.stages = list(_expand_repeats(sorted(dict.fromkeys(declared), key=lambda stage: stage.phase)))
        """In the order of the step."""
        self.dose_stages = self._select_stages(ForEachDose)
        self.rewires = bool(self._select_stages(Rewire))
        self.visits_neighbours = bool(self._select_stages(VisitNeighbours))
        self.counter_lifetimes = [self.parameters[each.lifetime] for each in self._select_stages(AddToCounters)]
        self.streams = [
            *self.draws,
            *(each.stream for each in self._select_stages(Redraw)),
            *(each.lever for each in self.dose_stages),
            *[PARTNER_STREAM] * self.rewires,
        ]

    def _select_stages[Kind](self, kind: type[Kind]) -> list[Kind]:
        return [stage for stage in self.stages if isinstance(stage, kind)]


def _expand_repeats(stages: list[Stage]) -> Iterator[Stage]:
    for stage in stages:
        if not isinstance(stage, Repeat):
            yield stage
            continue
        for each in stages:
            if each.phase in stage.phases:
                yield replace(each, phase=stage.phase, when=each.when + stage.when, unless=each.unless + stage.unless)
