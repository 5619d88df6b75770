"""What the controls have chosen, as a scenario and as a file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import tomli_w

from abm.app.sliders import SliderSpec, build_sliders
from abm.errors import InputError
from abm.model.feeds.rankings import RANKINGS, list_rankings
from abm.networks import build_network_source
from abm.scenario import CONTROL, Scenario, load_scenario
from abm.scenario.saving import map_settings, resolve_settings
from abm.scenario.validation.extensions import list_extensions
from abm.studies.sweep.design import Design, build_design

# Each change of a setting lays the network out again and replays the run, while the user waits.
MAX_AGENTS, MAX_TIES = 200_000, 2_000_000


@dataclass(frozen=True, eq=False)
class Setup:
    base_scenario: Scenario
    arm: str
    replicate: int = 0
    slider_values: Mapping[str, float] = field(default_factory=dict)
    """Only those that differ from their initial values."""
    file_cache: dict[Any, Any] = field(default_factory=dict)
    """The user's files, which are read once."""
    sweep: Design | None = None
    point_index: int = 0
    """The point of `sweep` that `base_scenario` is."""
    claim: str | None = None
    """The claim on show, if the scenario has `[claims]`."""
    ranking: str | None = None
    """The feed's ranking, or None for no feed."""

    @classmethod
    def from_scenario(cls, scenario: Scenario) -> Self:
        """The scenario with its first arm or, for a sweep, one of its points."""
        if _should_show_sweep(scenario):
            sweep = build_design(scenario)
            index = _choose_initial_point(scenario, sweep)
            return cls(scenario, "", sweep=sweep).select_point(index)
        return cls(scenario, "")._replace_scenario(scenario.model_copy(update={"sweep": None}))

    def select_point(self, index: int) -> Self:
        assert self.sweep
        return replace(self._replace_scenario(self.sweep.points[index]), point_index=index)

    def _replace_scenario(self, scenario: Scenario) -> Self:
        """Reset the sliders and the ranking, and keep the arm and the claim if `scenario` has them."""
        _check_size(getattr(scenario.network, "size", 0), getattr(scenario.network, "ties_drawn", 0))
        networks = build_network_source(scenario, self.file_cache)
        first = networks(0)
        _check_size(first.size, first.listens.nnz // (1 + first.mutual))
        arm = self.arm if self.arm in scenario.arms else next(iter(scenario.arms), CONTROL)
        claim = self.claim if self.claim in scenario.claims else next(iter(scenario.claims), None)
        ranking = scenario.feed.ranking if scenario.feed else None
        return replace(self, base_scenario=networks.scenario, arm=arm, slider_values={}, claim=claim, ranking=ranking)

    @cached_property
    def sliders(self) -> dict[str, SliderSpec]:
        return build_sliders(self.base_scenario, self.arm)

    @cached_property
    def scenario(self) -> Scenario:
        scenario = self.base_scenario
        for name, value in self.slider_values.items():
            scenario = load_scenario(scenario, build_sliders(scenario, self.arm)[name].build_overrides(value))
        if self.ranking != (scenario.feed.ranking if scenario.feed else None):
            scenario = load_scenario(scenario, {"feed.ranking": self.ranking})
        return scenario

    @property
    def claim_index(self) -> int:
        return 0 if self.claim is None else self.base_scenario.claim_names.index(self.claim)

    @property
    def claim_scenario(self) -> Scenario:
        """The view of `scenario` for the claim on show."""
        return self.scenario.split_claims()[self.claim_index]

    @property
    def rankings(self) -> list[str | None]:
        """The values that `ranking` can take. They include users' rankings that the scenario names."""
        no_feed = [] if self.base_scenario.feed else [None]
        return [*no_feed, *dict.fromkeys([*RANKINGS, *list_rankings(self.base_scenario)])]

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys([CONTROL, self.arm]))

    def get_slider_value(self, slider: str) -> float:
        return self.slider_values.get(slider, self.sliders[slider].start)

    def move_slider(self, slider: str, value: float) -> Self:
        moved = {**self.slider_values, slider: value}
        return replace(self, slider_values={name: to for name, to in moved.items() if to != self.sliders[name].start})

    def select_arm(self, arm: str) -> Self:
        """Reset the strength, which applies to the selected arm only."""
        return replace(self.move_slider("strength", self.sliders["strength"].start), arm=arm)

    @property
    def file_name(self) -> str:
        return (re.sub(r"\W+", "-", self.base_scenario.name).strip("-")[:60] or "scenario") + "-from-app.toml"

    def format_file(self) -> str:
        plugin = " --plugin FILE" if list_extensions(self.scenario) else ""
        header = f"# abm run {self.file_name}{plugin}\n# The app showed replicate {self.replicate}.\n\n"
        # The browser chooses the file's directory, so paths are absolute.
        table = resolve_settings(self.scenario)
        table = map_settings(table, lambda _keys, value: str(value) if isinstance(value, Path) else value)
        return header + tomli_w.dumps(table)


def _check_size(agents: int, ties: int) -> None:
    if agents > MAX_AGENTS or ties > MAX_TIES:
        found = f"{agents:,} agents" if agents > MAX_AGENTS else f"{ties:,} ties"
        raise InputError(
            f"The network has {found}, and the app shows at most {MAX_AGENTS:,} agents and {MAX_TIES:,} ties. "
            "Use a smaller one, as with --set network.size=2000, or use `abm run`."
        )


def _should_show_sweep(scenario: Scenario) -> bool:
    """False if nothing is varied, or if the points would replace a value given with `--set`."""
    if not (scenario.sweep and scenario.sweep.vary):
        return False
    try:
        scenario.sweep.check_overrides()
    except InputError:
        return False
    return True


def _choose_initial_point(base: Scenario, sweep: Design) -> int:
    """Return the index of the point closest to `base`, among those with the fewest varied values of 0.

    A value of 0 usually disables the mechanism that the sweep is about. Of tied points, the median is chosen.
    """
    base_settings = set(_flatten_settings(base.model_dump(exclude={"sweep", "window"})))

    def rank_point(index: int) -> tuple[int, int]:
        zero_count = sum(labels[index] == 0 for labels in sweep.labels.values())
        settings = _flatten_settings(sweep.points[index].model_dump(exclude={"sweep", "window"}))
        return zero_count, len(base_settings.symmetric_difference(settings))

    ranks = [rank_point(index) for index in range(len(sweep.points))]
    best_rank = min(ranks)
    tied_indices = [index for index, rank in enumerate(ranks) if rank == best_rank]
    return tied_indices[(len(tied_indices) - 1) // 2]


def _flatten_settings(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, ...]]:
    if isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flatten_settings(item, (*path, key))
    else:
        yield *path, value
