"""The files that every results directory has, and the checks that they are complete and unchanged."""

import json
import os
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from abm.errors import InputError
from abm.results.output_directory import PROVENANCE_FILE, WORK_DIRECTORY
from abm.results.provenance import RESULTS_FORMAT
from abm.scenario.saving import SCENARIO_FILE

REQUIRED_KEYS = (
    *("created", "python", "platform", "packages", "input_sha256", "extensions", "network", "ties_crc32"),
    *("tables", "rows", "scenario_crc32"),
)


def write_provenance(provenance: dict[str, Any], directory: Path) -> None:
    (directory / PROVENANCE_FILE).write_text(json.dumps(provenance, indent=2) + "\n", encoding="utf-8")


def read_provenance(directory: Path, keys_by_kind: Mapping[str, Collection[str]]) -> dict[str, Any]:
    """`keys_by_kind` gives the keys that each known kind of study requires, besides `REQUIRED_KEYS`."""
    path = directory / PROVENANCE_FILE
    if not os.path.isfile(path):
        if os.path.isdir(directory / WORK_DIRECTORY):
            raise InputError(
                f"{directory} holds a run that is still going or was killed before it finished. "
                "Finish it with --resume."
            )
        reason = f"it has no {PROVENANCE_FILE}" if os.path.isdir(directory) else "there is no directory of that name"
        raise InputError(f"{directory} is not a results directory: {reason}.")
    with wrap_read_errors(path):
        provenance = dict(json.loads(path.read_bytes()))
        is_newer = (version := provenance["format_version"]) > RESULTS_FORMAT
    if is_newer:
        raise InputError(
            f"{directory} is in results format {version}, and this release reads up to {RESULTS_FORMAT}. Upgrade abm."
        )
    with wrap_read_errors(path):
        if (kind := provenance["kind"]) not in keys_by_kind:
            raise ValueError(f"{kind!r} is not a kind of study")
        for key in (*REQUIRED_KEYS, *keys_by_kind[kind], *(["input_columns"] if version > 1 else [])):
            if provenance.get(key) is None:
                raise KeyError(key)
    return provenance


def compute_scenario_checksum(directory: Path) -> int:
    """The CRC-32 of the decoded text, since Git and Windows change line endings."""
    return zlib.crc32((directory / SCENARIO_FILE).read_text(encoding="utf-8-sig").encode())


def read_stored_table(path: Path, provenance: Mapping[str, Any], read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    """Return `read(path)`, which must have the row count that `provenance` records."""
    with wrap_read_errors(path.with_name(PROVENANCE_FILE)):
        row_count = provenance["rows"][path.stem]
    with wrap_read_errors(path):
        if len(table := read(path)) != row_count:
            raise ValueError(f"it has {len(table):,} rows, where {row_count:,} were written")
    return table


@contextmanager
def wrap_read_errors(path: Path) -> Iterator[None]:
    """Convert errors in the block to an `InputError` that names `path`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} is missing.") from None
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        reason = f"it lacks {error}" if type(error) is KeyError else " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{path} is damaged, or another program has saved over it: {reason}.") from None
