"""Reading an experiment's table, which has one row for each response."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError, format_count, join_items
from abm.io.tables import Cells, Table, read_table
from abm.io.tables.binary import read_parquet
from abm.io.tables.cells import match_pattern
from abm.io.tables.from_python import to_parquet

type Source = str | os.PathLike[str] | pd.DataFrame
type Values = NDArray[np.float64]
type Parser = Callable[[Cells], Values]
"""It returns NaN for a missing value."""

MIN_PARTICIPANTS, MAX_ROWS, MAX_STRENGTH = 10, 1_000_000, 100
FLAGS = {"1": 1, "true": 1, "yes": 1, "0": 0, "false": 0, "no": 0}


@dataclass(frozen=True)
class Responses:
    source: str
    columns: Mapping[str, Values]
    participants: NDArray[np.intp]
    """Each row's index in the sorted ids."""
    notes: tuple[str, ...]
    """The load report."""


def read_responses(source: Source, required: Mapping[str, Parser], optional: Mapping[str, Parser]) -> Responses:
    """The rows that have a value in each column of `required`, and in each of `optional` that the table has."""
    table = _open_table(source, ["participant", *required, *optional])
    if len(table) > MAX_ROWS:
        raise InputError(f"{table.source} has {len(table):,} rows. The maximum is {MAX_ROWS:,}.")
    if absent := [name for name in ("participant", *required) if name not in table]:
        raise InputError(
            f"{table.source} has no column {join_items(map(repr, absent))}. It needs participant, "
            f"{join_items(required)}, and has {join_items(filter(None, table.names))}."
        )
    parsers = {**required, **{name: parse for name, parse in optional.items() if name in table}}
    columns = {name: parse(table.get_column(name)) for name, parse in parsers.items()}
    is_complete = ~np.isnan(list(columns.values())).any(axis=0)
    ids = table.get_column("participant")
    ids.reject_rows(ids.find_missing() & is_complete, "Each response needs its participant's id.")
    participants, distinct = pd.factorize(pd.Series(ids.tolist(), dtype="str")[is_complete], sort=True)
    if len(distinct) < MIN_PARTICIPANTS:
        raise InputError(
            f"{table.source} has {format_count(len(distinct), 'participant')} with values for "
            f"{join_items(parsers)}. Intervals clustered by participant need at least {MIN_PARTICIPANTS}."
        )
    notes = table.count_skipped(int(np.count_nonzero(~is_complete)), "with a missing value").notes
    if unused := [name for name in table.names if name and name not in ("participant", *parsers)]:
        notes += (f"Columns not used: {join_items(unused, 8)}.",)
    return Responses(table.source, {name: each[is_complete] for name, each in columns.items()}, participants, notes)


def _open_table(source: Source, known: list[str]) -> Table:
    if isinstance(source, pd.DataFrame):
        table = read_parquet(to_parquet(source, "responses"), "the data frame")
    else:
        table = read_table(Path(os.path.expanduser(source)), known)
    # "Peer Share" and "peer-share" name the column peer_share.
    return replace(table, header=[re.sub(r"[ -]", "_", name) for name in table.names])


def parse_strengths(cells: Cells) -> Values:
    values = cells.parse_numbers()
    cells.reject_rows(abs(values) > MAX_STRENGTH, f"It is a log likelihood ratio, at most {MAX_STRENGTH} in size.")
    return values


def parse_flags(cells: Cells) -> Values:
    words = pd.Series(cells.tolist(), dtype="str").str.lower().map(FLAGS).to_numpy(float)
    values = np.where(np.isnan(words), cells.parse_numbers_or_nan(), words)
    is_valid = np.isin(values, (0, 1)) | cells.find_missing()
    cells.reject_rows(~is_valid, "It must be 1 or 0, true or false, or yes or no.")
    return values


def build_scale_parser(scale: tuple[float, float]) -> Parser:
    """A parser that maps the two ends of `scale` to 0 and 1. A cell such as 45% is 0.45 on any scale."""
    if len(scale) != 2 or not all(map(isfinite, scale)) or scale[0] == scale[1]:
        raise InputError(f"scale = {scale} must be two different finite numbers, as in (1, 7).")
    return partial(_parse_on_scale, start=scale[0], end=scale[1])


def _parse_on_scale(cells: Cells, start: float, end: float) -> Values:
    if (match_pattern(cells.text, "(?i)^(true|false|yes|no)$") | cells.find_missing()).all():
        return parse_flags(cells)
    numbers = replace(cells, text=pc.replace_substring_regex(cells.text, r"(\d)\pZ?%$", r"\1")).parse_numbers()
    values = np.where(match_pattern(cells.text, "%$"), numbers / 100, (numbers - start) / (end - start))
    advice = "For another scale give its ends, as in --scale 0:100, or scale=(0, 100) in Python."
    cells.reject_rows((values < 0) | (values > 1), f"It must be from {start:g} to {end:g}. {advice}")
    if values.size and abs(end - start) > 2 and (abs(numbers - 0.5) <= 0.5).sum() == np.isfinite(numbers).sum():
        is_fraction = (numbers > 0) & (numbers < 1)
        cells.reject_rows(is_fraction, f"The whole column is from 0 to 1, but the scale is {start:g} to {end:g}.")
    return values
