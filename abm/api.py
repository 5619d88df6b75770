"""The registry of studies: each kind's public function, and `load_results` for all of them.

It joins `abm.studies` to `abm.plot`, which reads the studies' results and so cannot be imported by them.
"""

import os
import warnings
from collections.abc import Callable, Collection
from importlib.util import find_spec
from inspect import Signature, getdoc, signature
from pathlib import Path
from typing import Any

from abm import plot
from abm.errors import InputError, ScenarioWarning, build_missing_extra_error
from abm.results.base import StudyResults
from abm.results.package_versions import MODULE_NAMES
from abm.results.storage import compute_scenario_checksum, read_provenance
from abm.scenario.loading import read_scenario_file, validate_scenario
from abm.scenario.saving import SCENARIO_FILE
from abm.studies.calibration.plan import plan_calibration
from abm.studies.calibration.results import CalibrationResults
from abm.studies.optimization.plan import plan_optimization
from abm.studies.optimization.results import OptimizationResults
from abm.studies.power.plan import plan_power
from abm.studies.power.results import PowerResults
from abm.studies.protocol import ExecutionOptions, StudyPlan, execute_study
from abm.studies.robustness.plan import plan_robustness
from abm.studies.robustness.results import RobustnessResults
from abm.studies.run.plan import plan_run
from abm.studies.run.results import Results
from abm.studies.sensitivity.plan import plan_sensitivity
from abm.studies.sensitivity.results import SensitivityResults
from abm.studies.sweep.plan import plan_sweep
from abm.studies.sweep.results import SweepResults

RESULT_TYPES: dict[str, type[StudyResults]] = {}


def register_study[R: StudyResults](
    name: str, results_type: type[R], plan_study: Callable[..., StudyPlan[R]], positional: Collection[str] = ()
) -> Callable[..., R]:
    """Return the public function `name`, which takes the arguments of `plan_study` and the `ExecutionOptions`.

    The options are keyword-only, except those in `positional`.
    """
    kind, options = results_type.kind, signature(ExecutionOptions).parameters
    RESULT_TYPES[kind.name] = results_type
    parameters = [
        *signature(plan_study).parameters.values(),
        *(each if each.name in positional else each.replace(kind=each.KEYWORD_ONLY) for each in options.values()),
    ]
    public_signature = Signature(sorted(parameters, key=lambda each: each.kind), return_annotation=results_type)

    def run_study(*args: Any, **kwargs: Any) -> R:
        arguments = public_signature.bind(*args, **kwargs).arguments
        for module in (MODULE_NAMES.get(package, package) for package in kind.packages):
            if kind.extra and find_spec(module) is None:
                raise build_missing_extra_error(module, kind.extra)
        execution_options = ExecutionOptions(**{key: arguments.pop(key) for key in options if key in arguments})
        return execute_study(plan_study(**arguments), execution_options, lambda *both: plot.save_figures(*both))

    run_study.__name__ = run_study.__qualname__ = name
    run_study.__doc__ = f"{getdoc(plan_study)}\n\n{getdoc(ExecutionOptions)}"
    run_study.__signature__ = public_signature  # type: ignore[attr-defined]
    return run_study


run = register_study("run", Results, plan_run, positional=("jobs", "out"))
sweep = register_study("sweep", SweepResults, plan_sweep)
sensitivity = register_study("sensitivity", SensitivityResults, plan_sensitivity)
analyze_robustness = register_study("analyze_robustness", RobustnessResults, plan_robustness)
calibrate = register_study("calibrate", CalibrationResults, plan_calibration)
optimize_interventions = register_study("optimize_interventions", OptimizationResults, plan_optimization)
estimate_power = register_study("estimate_power", PowerResults, plan_power)


def load_results(folder: str | os.PathLike[str]) -> Any:
    """Open the stored results of any kind of study. Its input files need not exist."""
    directory = Path(os.path.expanduser(folder))
    provenance = read_provenance(directory, {name: each.kind.provenance_keys for name, each in RESULT_TYPES.items()})
    path = directory / SCENARIO_FILE
    scenario = validate_scenario(read_scenario_file(path), str(path))
    results = RESULT_TYPES[provenance["kind"]].read_files(directory, scenario, provenance)
    if compute_scenario_checksum(directory) != provenance["scenario_crc32"]:
        message = f"{path} has been edited or truncated since these results were written"
        if not results.matches_scenario():
            raise InputError(f"{message}, and no longer fits their tables. Undo that, and edit a copy.")
        warnings.warn(f"{message}, so it may not be the scenario that gave them.", ScenarioWarning, stacklevel=2)
    return results
