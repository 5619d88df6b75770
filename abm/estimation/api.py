"""The public estimators, and the directory that they write."""

import os
import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import tomli_w

from abm.estimation.intervention import fit_intervention
from abm.estimation.reporting import fit_reporting
from abm.estimation.responses import Source
from abm.estimation.results import Estimates
from abm.estimation.updating import fit_updating
from abm.results.csv_tables import write_csv
from abm.results.output_directory import lock_output_directory
from abm.results.package_versions import get_versions
lazy from abm.estimation.figure import draw_fit
lazy from abm.plot.files import save

type Scale = tuple[float, float]
type Directory = str | os.PathLike[str] | None

ESTIMATORS: dict[str, Callable[[Source, Scale], Estimates]] = {
    "updating": fit_updating,
    "reporting": fit_reporting,
    "intervention": fit_intervention,
}


def estimate_updating(data: Source, *, scale: Scale = (0, 1), out: Directory = None, figures: bool = True) -> Estimates:
    """Fit `myside` and `evidence_weight` to the columns participant, prior, strength and posterior.

    `data` is a file or a data frame, and `scale` the two ends of its credences. Only `out` is written to, if given.
    """
    return _run_estimator("updating", data, scale, out, figures)


def estimate_reporting(
    data: Source, *, scale: Scale = (0, 1), out: Directory = None, figures: bool = True
) -> Estimates:
    """Fit `conformity_utility` to participant, peer_share, report and, optionally, credence or initial_report."""
    return _run_estimator("reporting", data, scale, out, figures)


def estimate_intervention(
    data: Source, *, scale: Scale = (0, 1), out: Directory = None, figures: bool = True
) -> Estimates:
    """Fit the screening levers to participant, treated, item_true, response and, optionally, baseline."""
    return _run_estimator("intervention", data, scale, out, figures)


def _run_estimator(name: str, data: Source, scale: Scale, out: Directory, figures: bool) -> Estimates:
    if out is None:
        return ESTIMATORS[name](data, scale)
    return write_estimates(name, data, scale, Path(os.path.expanduser(out)), figures)


def write_estimates(name: str, data: Source, scale: Scale, directory: Path | None, figures: bool) -> Estimates:
    """Run the estimator `name`, and write into `directory`, or else into a new one under `outputs/`."""
    with lock_output_directory(directory, f"estimate-{name}", {"command": f"estimate {name}"}) as output:
        estimates, staging_directory = ESTIMATORS[name](data, scale), output.staging_directory
        write_csv(estimates.estimates, staging_directory / "estimates.csv")
        if estimates.comparison is not None:
            write_csv(estimates.comparison, staging_directory / "comparison.csv")
        (staging_directory / "settings.toml").write_text(_format_settings(estimates), encoding="utf-8")
        if figures:
            save(draw_fit(estimates), staging_directory / "figures" / "fit.png", csv=True)
    return replace(estimates, folder=output.directory)


def _format_settings(estimates: Estimates) -> str:
    version = get_versions(["abm"])["abm"]
    origin = f"From `abm estimate {estimates.name}`, version {version}, on {estimates.describe_sample()}."
    comments = [
        textwrap.fill(text, 100, initial_indent="# ", subsequent_indent="#   ") for text in (origin, *estimates.notes)
    ]
    return "\n".join([*comments, "", tomli_w.dumps(estimates.settings)])
