"""Converting columns of ids to indices."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from abm.errors import ScenarioWarning
from abm.io.tables.cells import Cells, Text, match_pattern, to_mask
from abm.networks.graph import IndexArray
from abm.networks.importers.raw_graph import canonicalise_value

ID_NAMES = ("id", "node", "node_id", "nodeid", "vertex", "name", "label")
MAYBE_NON_CANONICAL = r"^-?\d+[.,]0*$|^\d([.,]\d+)?[eE]\+\d+$|[^ -~]"
INVALID_IDS = {
    "^$": "An id is needed here. If the row is a total or a note, remove it.",
    r"^\d[.,]\d+[eE]\+[1-9]\d$": "This long id has lost digits by being kept as a number. Export the ids as text.",
    r"\n": "An id must be on one line. Is a quote left open?",
}


def factorise_ids(columns: Sequence[Cells]) -> tuple[NDArray[Any], list[IndexArray]]:
    """The distinct ids, and each column as indices among them. Integer ids are sorted."""
    text = pa.chunked_array([chunk for column in columns for chunk in column.text.chunks], pa.string())
    splits = np.cumsum([len(column) for column in columns])[:-1]
    if _are_plain_integers(text):
        ids, indices = _factorise_integers(np.asarray(pc.cast(text, pa.int64())))
        return ids, np.split(indices, splits)
    names, indices = factorise_values(text)
    if pc.any(pc.ends_with(text, ".000")).as_py():
        for column in columns:
            column.check_thousands_points()
    for pattern, requirement in INVALID_IDS.items():
        if (is_invalid := match_pattern(names, pattern)).any():
            for column, part in zip(columns, np.split(indices, splits), strict=True):
                column.reject_rows(is_invalid[part], requirement)
    ids = infer_id_type(names)
    if ids.dtype != object:
        ids, order = _factorise_integers(ids)
        indices = order[indices]
    return ids, np.split(indices, splits)


def warn_of_case_variants(ids: NDArray[Any], source: str) -> None:
    """Handles and typed names ignore letter case, and the ids of videos do not, so only the user can tell."""
    names, indices = _encode_dictionary(pc.utf8_lower(pa.array(ids, pa.string())))
    if len(names) < len(ids):
        variants = ids[indices == np.bincount(indices).argmax()]
        warnings.warn(
            f"{source}: some ids differ only in letter case, such as {variants[0]!r} and {variants[1]!r}, and count as "
            "different agents. If they are the same, spell them alike.",
            ScenarioWarning,
            stacklevel=1,
        )


def factorise_values(text: Text) -> tuple[Text, IndexArray]:
    """Each value once, in its canonical spelling, and each cell's index among them."""
    names, indices = _encode_dictionary(text)
    canonical_names = canonicalise_text(names)
    if canonical_names is names:
        return names, indices
    names, merged = _encode_dictionary(canonical_names)
    return names, merged[indices]


def canonicalise_text(text: Text) -> Text:
    mask = match_pattern(text, MAYBE_NON_CANONICAL)
    if not mask.any():
        return text
    replacements = pa.array(map(canonicalise_value, text.filter(mask).to_pylist()), pa.string())
    return pc.replace_with_mask(text, mask, replacements)


def infer_id_type(names: Text) -> NDArray[Any]:
    """Integers if every name is the canonical spelling of one, and otherwise strings."""
    if match_pattern(names, r"^(0|-?[1-9]\d{0,17})$").all():
        return np.asarray(pc.cast(names, pa.int64()))
    return np.asarray(names, dtype=object)


def format_ids(ids: NDArray[Any]) -> Text:
    return canonicalise_text(pa.array(ids, pa.string())) if ids.dtype == object else pa.array(ids).cast(pa.string())


def find_indices(values: Text, candidates: Text) -> IndexArray:
    """-1 for a value that is not there."""
    return np.asarray(pc.index_in(values, candidates).fill_null(-1), dtype=np.int32)


def _are_plain_integers(text: Text) -> bool:
    if not len(text) or not pc.all(pc.ascii_is_decimal(text)).as_py():
        return False
    lengths = np.asarray(pc.binary_length(text))
    return bool(lengths.max() <= 18 and not (to_mask(pc.starts_with(text, "0")) & (lengths > 1)).any())


def _factorise_integers(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], IndexArray]:
    if len(values) and values.min() >= 0 and values.max() < 4 * len(values):
        present = np.zeros(values.max() + 1, dtype=bool)
        present[values] = True
        return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - np.int32(1))[values]
    distinct, indices = _encode_dictionary(pa.array(values))
    ids, order = np.unique(np.asarray(distinct), return_inverse=True)
    return ids, order.astype(np.int32)[indices]


def _encode_dictionary(values: Any) -> tuple[Any, IndexArray]:
    encoded = pc.dictionary_encode(values)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.dictionary, np.asarray(encoded.indices)
