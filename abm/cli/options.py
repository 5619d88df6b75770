"""The options that several commands take, and how their values are parsed."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from abm.errors import InputError, ScenarioWarning
lazy from abm.extend import load_plugin
lazy from abm.scenario import Scenario, load_scenario
lazy from abm.scenario.keys import check_not_masked
lazy from abm.scenario.overrides.parsing import parse_override, parse_range, parse_value
lazy from abm.stats.levels import Steps


def declare_repeatable(metavar: str, help_text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=f"{help_text} Repeatable.")


Names = list[str] | None
Source = Annotated[str, typer.Argument(metavar="SCENARIO", help="A TOML file, or a name from `abm list`.")]
Overrides = Annotated[Names, declare_repeatable("KEY=VALUE", "Change a setting, as in network.size=5000.", "--set")]
Plugins = Annotated[list[Path] | None, declare_repeatable("FILE", "Run a Python file of extensions.", "--plugin")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="A new or empty directory. Default: one in outputs/.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Threads to use. Default: one a core.")]
NoFigures = Annotated[bool, typer.Option("--no-figures", help="Write the tables only.")]
StepsOption = Annotated[str | None, typer.Option(metavar="WHEN", help="window, last, a step, or FIRST:LAST.")]


def load_plugins(plugins: list[Path] | None) -> None:
    for plugin in plugins or ():
        load_plugin(plugin)


def load_with_overrides(source: str, overrides: list[str] | None, plugins: list[Path] | None) -> Scenario:
    load_plugins(plugins)
    return load_scenario(source, dict(map(parse_override, overrides or ())))


def parse_steps(text: str | None) -> Steps | None:
    if text is None:
        return None
    if ends := re.fullmatch(r"\s*(\d{1,9})\s*(?:[:,-]\s*(\d{1,9})\s*)?", text):
        return int(ends[1]), int(ends[2] or ends[1])
    if text.lower() not in ("window", "last"):
        raise InputError(f"--steps {text}: must be window, last, a step such as 70, or FIRST:LAST such as 40:100.")
    return "last" if text.lower() == "last" else "window"


def parse_measures(texts: Names) -> Names:
    return [name.strip() for names in texts for name in names.split(",")] if texts else None


def parse_assignments(texts: list[str], option: str) -> dict[str, Any]:
    """The values that `option` gives a sweep's keys, each as KEY=VALUE."""
    return dict(parse_override(text, option, "network.homophily=0.8") for text in texts)


def parse_point(texts: list[str], option: str = "--point") -> Any:
    """A sweep's point: its number, or its values by key."""
    return parse_value(texts[0]) if len(texts) == 1 and "=" not in texts[0] else parse_assignments(texts, option)


def parse_ranges(texts: list[str]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for key, ends in map(parse_range, texts):
        if key in ranges:
            raise InputError(f"{key} is given two ranges.")
        ranges[key] = ends
    return ranges


def load_for_sweep(
    source: str, overrides: list[str] | None, plugins: list[Path] | None, varied: Iterable[str] = ()
) -> Scenario:
    """With `varied` on top of the scenario's own sweep."""
    scenario = load_for_study(source, overrides, plugins, varied)
    _check_overrides(overrides, scenario.sweep.vary if scenario.sweep else ())
    return scenario


def load_for_study(
    source: str, overrides: list[str] | None, plugins: list[Path] | None, varied: Iterable[str]
) -> Scenario:
    """Warnings wait for the run, since a setting with no effect in the base scenario may have one at the points."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ScenarioWarning)
        scenario = load_with_overrides(source, overrides, plugins)
    _check_overrides(overrides, varied)
    return scenario


def _check_overrides(overrides: list[str] | None, varied: Iterable[str]) -> None:
    check_not_masked((key for key, _ in map(parse_override, overrides or ())), varied)
