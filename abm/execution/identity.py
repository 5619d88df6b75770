"""What determines the results of a study. A checkpoint is resumed only if none of it has changed."""

import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
from pydantic import BaseModel

from abm.extend import Extension
from abm.results.output_directory import Identity
from abm.results.package_versions import fingerprint_packages
from abm.scenario import Scenario


def hash_values(*parts: Any) -> bytes:
    return hashlib.sha256(json.dumps(parts, default=_convert_to_json).encode()).digest()


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return vars(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return value.name  # files count by their content, so that a study can move
    return dict(value) if isinstance(value, Mapping) else str(value)


def build_identity(
    kind: str,
    versions: Mapping[str, str],
    scenario: Scenario,
    question: Any,
    inputs: Mapping[str, str],
    extensions: Collection[Extension],
) -> Identity:
    return {
        "the kind of study": kind,
        **{f"the version of {name}": version for name, version in versions.items()},
        **{f"the scenario's {name}": hash_values(value).hex() for name, value in vars(scenario).items()},
        f"what the {kind} was asked": hash_values(question).hex(),
        **{f"the file {name}": sha256 for name, sha256 in inputs.items()},
        **{f"the {each.kind} {each.name!r}": f"{each.sha256} {each.fingerprint}" for each in extensions},
        **{f"the package {name}": value for name, value in sorted(fingerprint_packages(extensions).items())},
    }
