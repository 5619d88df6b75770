"""What `abm calibrate` prints."""

import shlex
from pathlib import Path

from rich.text import Text

from abm.cli.formatting.overview import describe_size, show_output_directory
from abm.cli.formatting.tables import Table, format_number, show_heading
from abm.cli.terminal import console
from abm.errors import format_count
from abm.studies.calibration.results import FITTED_FILE, CalibrationResults
from abm.studies.calibration.targets import describe_series

MAX_RESIDUAL_ROWS = 5
ADVICE = {
    "unidentified": "{setting}: more than half of its range fits about as well, so the targets do not settle it.",
    "ridge": "{setting} trades off against {trades_with}: the targets settle only their combination.",
    "at a limit": "{setting} fits about as well at an end of its range, and may do beyond it.",
}


def show_calibration(results: CalibrationResults) -> None:
    scenario, settings = results.scenario, results.settings.to_dict("records")
    job = describe_size(trial=len(results.trials), replicate=scenario.replicates)
    console.print(f"{scenario.name}: fitted to {format_count(len(results.fit), 'target')} in {job}", style="bold")
    _show_check(results)
    console.print()
    table = Table("setting", "best", "fits about as well", "")
    for row in settings:
        status = Text(row["status"], "green" if row["status"] == "identified" else "yellow")
        best, low, high = (_format_setting(row[name]) for name in ("best", "low", "high"))
        table.add_row(row["setting"], best, f"{low} to {high}", status)
    console.print(table)
    notes = [ADVICE[row["status"]].format_map(row) for row in settings if row["status"] in ADVICE]
    if not results.check["poor"]:
        notes.append("A range is a cautious 95% interval, if the model and every setting not fitted are right.")
    if results.check["noisy"] and not results.check["poor"]:
        notes.append("The simulation's noise exceeds some targets' errors, so more replicates would narrow the ranges.")
    if notes:
        console.print("\n".join(["", *notes]))
    show_output_directory(results.folder)
    fitted_path = shlex.quote(str(Path(results.folder or "", FITTED_FILE)))
    console.print(f"To run the fitted scenario: abm run {fitted_path}", soft_wrap=True)


def _format_setting(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _show_check(results: CalibrationResults) -> None:
    check, fit = results.check, results.fit
    freedom = f"{format_count(check['degrees_of_freedom'], 'degree')} of freedom"
    p_value = "p < 0.001" if check["p_value"] < 0.001 else f"p = {check['p_value']:.3f}"
    statistic = f"chi-squared is {check['chi_squared']:,.1f} on {freedom} ({p_value})"
    test = f"On {check['replicates']:,} fresh replicates, {statistic}."
    if not check["poor"]:
        show_heading("The fit is within the targets' errors.")
        few = " With so few targets, a good fit says little." if len(fit) <= len(results.settings) else ""
        console.print(test + few)
        return
    console.print("\nThe fit is poor.", style="bold red")
    console.print(
        f"{test} No settings that were found reproduce the targets, so do not report these as estimates. Widen the "
        "ranges, fit other settings, or add trials or replicates. The worst misses:"
    )
    table = Table(f"measure, {'claim, ' * ('claim' in fit)}group and arm", "step", "target", "model", "z")
    for row in fit.loc[fit["z"].abs().nlargest(MAX_RESIDUAL_ROWS).index].to_dict("records"):
        values = str(row["step"]), format_number(row["value"]), format_number(row["fitted"]), f"{row['z']:+.1f}"
        table.add_row(describe_series(row), *values)
    console.print(table)
