"""A study as one HTML file. It reads results and never runs the model."""

import os
from pathlib import Path
from typing import Any

from abm.api import load_results
from abm.errors import InputError
from abm.report.page import render_report
from abm.results.atomic_files import write_atomically
from abm.results.base import StudyResults

__all__ = ["write_report"]


def write_report(results: Any, path: str | os.PathLike[str] | None = None, *, overwrite: bool = False) -> Path:
    """Write the report of any study's results, or of their directory, and give its path.

    The default is `report.html` in the results' directory or, if they have none, in the working directory.
    """
    study = load_results(results) if isinstance(results, str | os.PathLike) else results
    if not isinstance(study, StudyResults):
        raise InputError(f"A {type(study).__name__} has no report. Give the results of a study, or their directory.")
    target = (study.folder or Path()) / "report.html" if path is None else Path(os.path.expanduser(path))
    if target.is_dir():
        target /= "report.html"
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target}: a report's name must end in .html.")
    target.parent.mkdir(parents=True, exist_ok=True)
    hint = "Name another file (--out), or allow it to be replaced (--overwrite)."
    with write_atomically(target, overwrite=overwrite, hint=hint) as temporary_path:
        temporary_path.write_text(render_report(study), encoding="utf-8")
    return target
