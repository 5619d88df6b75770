"""Selecting among the figures that a study declares."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from inspect import signature
from typing import Any

from matplotlib.figure import Figure

import abm.plot.figure_functions as figure_functions
from abm.errors import InputError, join_items
from abm.results.base import FigureSpec, StudyResults
from abm.stats.levels import select_names

MAX_SUFFIX_LENGTH = 40


class Entry(FigureSpec):
    """A declared figure, with the function that draws it."""

    @property
    def draw(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(figure_functions, self.name)
        return function

    @property
    def summary(self) -> str:
        return (self.draw.__doc__ or "").partition("\n")[0].replace("`", "")

    @property
    def moves(self) -> bool:
        return self.name == "animation"

    def find_parameter(self, option: str) -> str | None:
        """The figure's own name for an option such as `arm`, if it takes it."""
        return next((name for name in (option, f"{option}s") if name in signature(self.draw).parameters), None)

    def arguments(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for option, value in options.items() if (name := self.find_parameter(option))}


def list_figures(study: object) -> list[Entry]:
    if not isinstance(study, StudyResults):
        raise InputError(f"A {type(study).__name__} has no figures. Give the results of a study.")
    return [Entry(**vars(each)) for each in study.kind.figures]


def split_by_claim(
    study: StudyResults, entries: Iterable[Entry], claims: Sequence[str] | None = None
) -> Iterator[tuple[str, Entry, StudyResults]]:
    """A file stem, an entry and the results to draw it from. A figure of one claim repeats for each of `claims`."""
    suffixes = _build_claim_suffixes(study.scenario.claim_names)
    if claims and not suffixes:
        raise InputError(f"--claim {claims[0]} does not apply: these results have only one claim.")
    selected = map(study.select_claim, claims) if claims else study.split_claims()
    views = {view.scenario.claim: view for view in selected if view.scenario.claim in suffixes}
    for entry in entries:
        if not views or entry.find_parameter("claim") != "claim":
            yield entry.name, entry, study
            continue
        # If it applies to none of them, drawing it raises the error that says why.
        for claim in [claim for claim, view in views.items() if entry.applies(view)] or list(views)[:1]:
            yield f"{entry.name}-{suffixes[claim]}", entry, views[claim]


def _build_claim_suffixes(claims: Sequence[str]) -> dict[str | None, str]:
    """By claim, text that is safe in a file name. It is numbered if two would be equal on any file system."""
    suffixes = [re.sub(r"\W+", "_", claim)[:MAX_SUFFIX_LENGTH] for claim in claims]
    if len({suffix.casefold() for suffix in suffixes}) < len(suffixes):
        suffixes = [f"{number}_{suffix}" for number, suffix in enumerate(suffixes, 1)]
    return dict(zip(claims, suffixes, strict=True))


def available(study: object) -> dict[str, Callable[..., Figure]]:
    """The still figures that a study allows, by name."""
    return {each.name: each.draw for each in select_figures(study)}


def select_figures(
    study: object, names: Sequence[str] | None = None, options: Sequence[str] = (), moving: bool = False
) -> list[Entry]:
    """The figures named, or else those that the study allows and that take all the options."""
    if names:
        by_name = {each.name: each for each in list_figures(study)}
        names = select_names("figure", [name.lower().replace("-", "_") for name in names], by_name)
        found = [by_name[name] for name in names]
        unused = [option for option in options if not any(each.find_parameter(option) for each in found)]
    else:
        allowed = (each for each in list_figures(study) if each.applies(study) and (moving or not each.moves))
        found = [each for each in allowed if all(map(each.find_parameter, options))]
        unused = [] if found else list(options)
    if unused:
        given = " with ".join(f"--{option}" for option in unused)
        raise InputError(f"{given} does not apply to {join_items(names) if names else 'any figure of these results'}.")
    return found
