"""Converting answers to traits, and resampling a survey's respondents as agents."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import InputError, format_count, join_items
from abm.io.tables import Cells
from abm.io.tables.cells import MISSING_VALUES
from abm.networks.graph import IndexArray, Network
from abm.networks.importers.ids import factorise_values
from abm.networks.importers.raw_graph import canonicalise_value
from abm.randomness import build_generator
from abm.scenario import Scenario
from abm.scenario.schema.distributions import FromColumn
from abm.scenario.schema.scenario import ColumnTrait

type Values = NDArray[np.float64]

# As in "7 - Strongly agree", "7. Agree", "(7) Agree" and "7 (agree)", but not "2 to 3 times" or "5 or more".
LABELLED = r"^[(\[]?(-?\d+)(?:\s*[-\x{2013}=:.)\]]\s*|\s+\()(\pL.*)$"
# Stata's .a to .z, the errors of Excel and SPSS, and what questionnaires offer.
NO_ANSWER = re.compile(
    r"\.[a-z]$|#.*[!?]$|\?$|dk\b|(i )?(don'?t|do not) know|refused|(i )?prefer not|no (answer|response)|"
    r"not (asked|answered|applicable)|missing"
)
# Conventional codes for no answer: -1 to -9, 8, 9, 77, 88, 96 to 99, 999, -99 and the like.
MISSING_CODE = re.compile(r"-[1-9]|[89]|-?(66+|77+|88+|9+[6-9])")


class TraitColumn(NamedTuple):
    """A column of answers as a trait's values, by row of its table."""

    trait: ColumnTrait
    values: Values


def read_trait_columns(
    scenario: Scenario, get_column: Callable[[str, str], Cells], group_indices: IndexArray
) -> tuple[list[TraitColumn], NDArray[np.bool_], tuple[str, ...]]:
    """The column of each setting that names one, the mask of dropped rows, and the load report's notes.

    `get_column` takes a column's name and the setting that names it. A group index of -1 marks an unused row.
    """
    columns, notes = [], []
    dropped = group_indices < 0
    serves_all_groups = scenario.survey is not None and scenario.survey.group_by is None
    for key, trait in scenario.column_traits.items():
        setting, groups = trait.setting, [group for _, indices in trait.groups_by_name for group in indices]
        cells, members = get_column(setting.column, f"{key}.column"), np.isin(group_indices, groups) | serves_all_groups
        cells, labels = _split_labels(cells, setting)
        values = _scale_answers(labels if setting.in_words else cells, setting)
        unanswered = members & np.isnan(values)
        if unanswered.any():
            _reject_unknown_answers(cells, labels, unanswered, setting, key)
            notes.append(_describe_missing(cells.name, int(unanswered.sum()), int(members.sum()), setting, key))
        if setting.missing is None or (unanswered == members).all():
            remedy = '"mean", "drop"' if scenario.survey else '"mean"'
            advice = f"If it stands for no answer, set {key}.missing to {remedy} or a value of the trait."
            advice = advice if setting.missing is None else "Nobody has one."
            cells.reject_rows(
                unanswered, f"That is no answer on the scale of {key}, {_format_scale(setting)}. {advice}"
            )
        elif setting.missing == "drop":
            dropped |= unanswered
        elif setting.missing == "mean":
            answered, group_count = members & ~np.isnan(values), len(scenario.groups)
            counts = np.bincount(group_indices[answered], minlength=group_count)
            for group in np.unique(group_indices[unanswered & (counts[group_indices] == 0)]):
                name = list(scenario.groups)[group]
                raise InputError(f'{key}.missing = "mean": nobody in group {name!r} has an answer. Give a value.')
            means = np.bincount(group_indices[answered], values[answered], group_count) / np.maximum(counts, 1)
            values[unanswered] = means[group_indices[unanswered]]
        else:
            values[unanswered] = setting.missing
        columns.append(TraitColumn(trait, values))
    return columns, dropped, tuple(notes)


def gather_traits(columns: Sequence[TraitColumn], table_rows: NDArray[np.intp], network: Network) -> dict[str, Values]:
    """The value of `Network.traits`, given each agent's row in the table. It is NaN in groups with another setting."""
    traits: dict[str, Values] = defaultdict(lambda: np.full(network.size, np.nan))
    bounds = [0, *accumulate(network.group_sizes)]
    for trait, values in columns:
        for name, groups in trait.groups_by_name:
            for group in groups:
                agents = slice(bounds[group], bounds[group + 1])
                traits[name][agents] = values[table_rows[agents]]
    return dict(traits)


def _split_labels(cells: Cells, setting: FromColumn) -> tuple[Cells, Cells]:
    """The codes and the labels. A cell without a label is the same in both."""
    if cells.value_labels or setting.in_words:
        return cells, cells.apply_labels()
    codes, labels = (
        replace(cells, text=pc.replace_substring_regex(cells.text, LABELLED, part)) for part in (r"\1", r"\2")
    )
    return codes, labels


def _describe_missing(column_name: str, missing_count: int, row_count: int, setting: FromColumn, key: str) -> str:
    actions: dict[object, str] = {"drop": "dropped", "mean": "filled with the group's mean"}
    action = actions.get(setting.missing, f"filled with {setting.missing}")
    return f"{key}: {missing_count:,} of {format_count(row_count, 'answer')} in {column_name!r} missing, and {action}."


def _scale_answers(cells: Cells, setting: FromColumn) -> Values:
    """NaN for whatever is not an answer."""
    if setting.in_words:
        ranks = {_normalise_answer(word): rank for rank, word in enumerate(setting.scale)}
        words, indices = factorise_values(cells.text)
        answers = np.array([ranks.get(_normalise_answer(word), np.nan) for word in words.to_pylist()])[indices]
    else:
        answers = cells.parse_numbers_or_nan()
        answers[np.isin(answers, [code for code in setting.codes or () if not isinstance(code, str)])] = np.nan
    (first, last), (low, high) = setting.ends, setting.values_at_ends
    fraction = (answers - first) / (last - first)
    values: Values = np.where((fraction >= 0) & (fraction <= 1), low + fraction * (high - low), np.nan)
    return values.clip(min(low, high), max(low, high))


def _reject_unknown_answers(
    codes: Cells, labels: Cells, unanswered: NDArray[np.bool_], setting: FromColumn, key: str
) -> None:
    """`missing` must not replace an answer that the scale omits, such as 6 or "Strongly agree" on a scale to 5."""
    known = {*MISSING_VALUES, *map(_normalise_answer, setting.codes or ())}
    unknown = unanswered.copy()
    for cells in (codes, labels):
        words, indices = factorise_values(cells.text)
        answers = map(_normalise_answer, words.to_pylist())
        is_missing = [answer in known or bool(NO_ANSWER.match(answer)) for answer in answers]
        unknown &= ~np.array(is_missing)[indices]
    numbers = codes.parse_numbers_or_nan()
    low, high = (1, len(setting.scale)) if setting.in_words else sorted(setting.ends)
    # A number next to the scale continues it, even if it is a conventional code elsewhere.
    off_scale = [
        number
        for number in np.unique(numbers[unknown & ~np.isnan(numbers)]).tolist()
        if low - 1 <= number <= high + 1 or not MISSING_CODE.fullmatch(canonicalise_value(number))
    ]
    problem = f"That is not on the scale of {key}, {_format_scale(setting)}."
    labels.reject_rows(
        unknown & np.isnan(numbers),
        f"{problem} If it is an answer, give every answer's words in order as {key}.scale. If it is none, list it in "
        f"{key}.codes.",
    )
    (labels if setting.in_words else codes).reject_rows(
        unknown & np.isin(numbers, off_scale),
        f"{problem} The column also holds {join_items(map(canonicalise_value, off_scale), 8)}, so {key}.scale is "
        f"probably wrong. Correct it, or list the numbers that mean no answer in {key}.codes.",
    )


def _normalise_answer(word: object) -> str:
    return " ".join(canonicalise_value(word).casefold().replace("\u2019", "'").split())


def _format_scale(setting: FromColumn) -> str:
    return join_items(map(repr, setting.scale)) if setting.in_words else "{:g} to {:g}".format(*setting.ends)


@dataclass(frozen=True, eq=False)
class Respondents:
    """By row of the survey."""

    weights: Values
    """0 for those who are never drawn."""
    group_indices: IndexArray | None
    """None if every group draws from all rows."""
    columns: Sequence[TraitColumn]
    input_hashes: Mapping[str, str]
    input_columns: Mapping[str, list[int]]
    notes: tuple[str, ...]
    """Sentences for the load report."""
    group_sizes: list[int] = field(default_factory=list)
    """Of the agents of a generated network."""

    def compute_group_shares(self) -> list[float] | None:
        if self.group_indices is None:
            return None
        shares: list[float] = (np.bincount(self.group_indices, self.weights) / self.weights.sum()).tolist()
        return shares

    def assign_to_network(self, network: Network, scenario: Scenario, replicate: int) -> Network:
        """Each agent takes a whole row of its own group, so that answers keep their correlations.

        A fixed network already has the survey's hash and notes, with its own.
        """
        drawn, all_rows = [], np.arange(len(self.weights))
        for group, size in enumerate(network.group_sizes):
            rows = all_rows if self.group_indices is None else all_rows[self.group_indices == group]
            probabilities = self.weights[rows] / self.weights[rows].sum()
            drawn.append(
                build_generator(scenario.seed, replicate, f"survey/{group}").choice(rows, size, p=probabilities)
            )
        respondents = np.concatenate(drawn)
        return replace(
            network,
            traits=gather_traits(self.columns, respondents, network),
            names={**network.names, "survey_row": respondents[network.get_listed_agents()[0]] + 1},
            input_hashes=network.input_hashes or self.input_hashes,
            notes=network.notes or self.notes,
        )
