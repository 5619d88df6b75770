"""What the results of every kind of study state, so that storage, figures and reports need not know the kind."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, fields, replace
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from abm.errors import InputError
from abm.results.csv_tables import get_column_types, read_csv, write_csv
from abm.results.output_directory import PROVENANCE_FILE
from abm.results.storage import read_stored_table, wrap_read_errors
from abm.scenario import Scenario
from abm.stats.levels import RunOrPoint, select_claim_rows

MAX_HTML_ROWS = 60


@dataclass(frozen=True)
class FigureSpec:
    name: str
    """The function in `abm.plot.figure_functions` that draws it."""
    applies: Callable[[Any], object] = lambda _results: True
    default: bool = False
    """Whether it is drawn when the study runs."""


@dataclass(frozen=True)
class StudyKind:
    name: str
    """Recorded in the provenance. It also names the report's template and the module in `abm.cli.formatting`."""
    command: str
    figures: tuple[FigureSpec, ...]
    provenance_keys: tuple[str, ...] = ()
    """Those that stored results must have, besides the common ones."""
    extra: str | None = None
    """The optional dependency group that installs `packages`."""
    packages: tuple[str, ...] = ()
    """Further distributions whose versions affect the results."""


@dataclass(frozen=True, eq=False, repr=False)
class StudyResults:
    """Each field of type `pd.DataFrame` is a table, stored as NAME.csv. Format 1 lacks those that have a default."""

    kind: ClassVar[StudyKind]
    scenario: Scenario
    _: KW_ONLY
    provenance: dict[str, Any]
    folder: Path | None = None
    """The directory that stores the results, if any."""
    parent: Self | None = None
    """After `select_claim`: the results with every claim."""

    def select_claim(self, name: str) -> Self:
        """One claim's results, with `scenario.select_claim(name)` as their scenario and no `claim` column."""
        scenario = self.scenario.select_claim(name)
        names = (each.name for each in fields(self) if each.type is pd.DataFrame)
        tables: dict[str, Any] = {each: select_claim_rows(getattr(self, each), name) for each in names}
        return replace(self, scenario=scenario, parent=self, **tables)

    def split_claims(self) -> list[Self]:
        """`select_claim` of each claim or, if there is no `claim` column, the results themselves."""
        return [self.select_claim(name) for name in self.scenario.claim_names] or [self]

    def get_tables(self) -> dict[str, pd.DataFrame]:
        """The tables to store, by name."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.type is pd.DataFrame}

    def describe_tables(self) -> Any:
        """The value of `tables` in the provenance."""
        return {name: get_column_types(table) for name, table in self.get_tables().items()}

    def write_files(self, staging_directory: Path) -> None:
        """Write all but the scenario and the provenance. The files will move to `folder`."""
        for name, table in self.get_tables().items():
            write_csv(table, staging_directory / f"{name}.csv")

    @classmethod
    def read_files(cls, directory: Path, scenario: Scenario, provenance: dict[str, Any], **values: Any) -> Self:
        """The inverse of `write_files`. `values` are the fields that are not tables."""
        for each in fields(cls):
            if each.type is pd.DataFrame and (each.default_factory is MISSING or provenance["format_version"] > 1):
                with wrap_read_errors(directory / PROVENANCE_FILE):
                    read = partial(read_csv, types=dict(provenance["tables"][each.name]))
                values[each.name] = read_stored_table(directory / f"{each.name}.csv", provenance, read)
        return cls(scenario, provenance=provenance, folder=directory, **values)

    def matches_scenario(self) -> bool:
        """Whether an edited `scenario` still has the names and sizes by which the tables are read."""
        return True

    def select_for_comparison(self, point: Any) -> tuple[RunOrPoint, list[str], list[str]]:
        """The replicates at `point` that `abm compare` analyses, and its default measures and groups."""
        raise InputError(f"{self.folder} holds a {self.kind.name} study, and not the results of a run or a sweep.")

    def get_reported_scenario(self) -> Scenario:
        return self.scenario

    def get_varied_settings(self) -> Mapping[str, Any]:
        """The values or range of each key that has no single value in the reported scenario."""
        return {}

    def list_arm_names(self) -> Iterable[str]:
        return self.scenario.arm_names

    def list_command_arguments(self) -> list[str]:
        """The arguments that follow the scenario in the command that repeats the study."""
        return []


def format_range_options(ranges: Mapping[str, Any]) -> list[str]:
    return [word for key, (low, high) in ranges.items() for word in ("--vary", f"{key}={low}:{high}")]


def render_html_table(title: str, table: pd.DataFrame) -> str:
    """For Jupyter. A long table shows its first and last rows."""
    rows = table.to_html(
        index=False,
        max_rows=MAX_HTML_ROWS,
        show_dimensions=len(table) > MAX_HTML_ROWS,
        na_rep="",
        float_format="{:.4g}".format,
    )
    # The classes keep Jupyter from reading dollar signs in names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(title)}</strong></p>{rows}</div>'
