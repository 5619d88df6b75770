"""Checking every claim, and writing the claims and the figures to a directory."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from abm.papers import claims
from abm.papers.figures import FIGURES
from abm.plot import numbers
from abm.results import output_directory as destination


def check_claims() -> pd.DataFrame:
    """A row a claim: section, statement, expected, computed, tolerance, counts_cases and holds."""
    first, second = "Baccini & Hartmann 2022", "Priniski, Solanki & Horne 2022"
    ours = "values computed for this project, not published"
    sections = {
        f"{first}: the propositions, under the published rule": claims.check_propositions("published"),
        "The same propositions, under the symmetric rule": claims.check_propositions("symmetric"),
        f"{first}: figures and single updates ({ours})": claims.check_figures_and_values(),
        f"{first}: counterexamples (each expects the value that refutes the text)": claims.check_counterexamples(),
        f"{second}: equations": claims.check_equations(),
        f"{second}: the toy experiment ({ours})": claims.check_toy_experiment(),
        f"{second}: the stag hunt (payoffs and {ours})": claims.check_stag_hunt(),
        f"Baccini, Christoff, Hartmann & Verbrugge 2023: group discussion ({ours})": claims.check_discussions(),
    }
    return pd.DataFrame(
        {"section": section, **asdict(claim), "holds": claim.holds}
        for section, section_claims in sections.items()
        for claim in section_claims
    )


def reproduce(out: str | Path | None = None) -> tuple[pd.DataFrame, Path]:
    """Write the claims and figures to `out`, a new or empty directory, by default a new one in `outputs/`.

    Returns the claims and the directory.
    """
    path = None if out is None else Path(out)
    with destination.lock_output_directory(path, "papers", identity={"command": "papers"}) as output:
        table, staging_directory = check_claims(), output.staging_directory
        table.to_csv(staging_directory / "claims.csv", index=False)
        for name, draw in FIGURES.items():
            figure = draw()
            figure.savefig(staging_directory / f"{name}.png")
            figure.savefig(staging_directory / f"{name}.pdf")
            numbers(figure).to_csv(staging_directory / f"{name}.csv", index=False)
    return table, output.directory
