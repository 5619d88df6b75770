"""The protocol of a study, and the one function that executes any study.

A kind of study is a function that validates its own arguments and returns a `StudyPlan`, and a subclass of
`StudyResults` that names its tables and figures. Workers, checkpoints, resuming, progress and storage are all here.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

from abm.errors import InputError
from abm.execution.checkpoint import Checkpoint
from abm.execution.executors.threads import ThreadExecutor, resolve_job_count
from abm.execution.identity import build_identity
from abm.execution.inputs import StudyInputs
from abm.execution.memory_estimate import check_memory, estimate_memory
from abm.execution.runner import StudyRunner
from abm.execution.tasks import ProgressCallback
from abm.memory_limits import get_available_memory
from abm.results.base import StudyKind, StudyResults
from abm.results.output_directory import lock_output_directory
from abm.results.package_versions import SIMULATION_PACKAGES, get_versions
from abm.results.storage import compute_scenario_checksum, write_provenance
from abm.scenario import Scenario
from abm.scenario.saving import save_scenario
lazy from abm.execution.executors.cluster import ClusterExecutor


@dataclass(frozen=True)
class ExecutionOptions:
    """The study runs on `jobs` threads (default: one for each core), or on `client`: a Dask client or its address.

    Nothing is written unless `out` names a new or empty directory, or is True for a new one under `outputs/`.
    `figures` draws the default figures there, and `resume` completes a study that was stopped there.
    `progress` is called, from any thread, with each further fraction of the job that is done.
    """

    jobs: int | None = None
    out: str | os.PathLike[str] | bool | None = None
    figures: bool = True
    progress: ProgressCallback | None = None
    resume: bool = False
    client: Any = None


@dataclass(frozen=True)
class StudyPlan[R: StudyResults]:
    kind: StudyKind
    scenario: Scenario
    compute: Callable[[StudyRunner], R]
    """Passes batches of points, with a reducer, to `runner.run_scenarios`, and builds the tables. A batch may depend
    on earlier ones, but must be the same when the study resumes. The provenance needs only this kind's own keys."""
    parameters: Any = None
    """Everything else that determines the results, in JSON's types. `resume` requires it to be unchanged."""
    input_hashes: Mapping[str, str] | None = None
    """The SHA-256 of further input files, by name. `resume` requires these to be unchanged too."""
    points: Sequence[Scenario] = ()
    """Scenarios that may use other files, groups or extensions. If there are any, `scenario` itself never runs."""
    keeps_all_output: bool = False
    """Whether the study runs `scenario` alone and holds every step in memory."""
    repeats_batches: bool = False
    """Whether `compute` requests a replicate more than once, which then needs a checkpoint even without `out`."""
    storage_error: str | None = None
    """Why the results cannot be stored, if they cannot."""


def execute_study[R: StudyResults](
    plan: StudyPlan[R], options: ExecutionOptions, save_figures: Callable[[R, Path], None]
) -> R:
    with open_runner(plan, options) as runner:
        results = plan.compute(runner)
        provenance = runner.build_provenance() | results.provenance
        provenance |= {"kind": plan.kind.name, "tables": results.describe_tables()}
        provenance["packages"] = provenance["packages"] | _get_study_versions(plan.kind)
        # The round trip gives the types that stored results have.
        results = replace(results, provenance=json.loads(json.dumps(provenance)), folder=runner.output_directory)
        if runner.staging_directory:
            _write_results(results, runner.staging_directory)
            if options.figures and any(each.default and each.applies(results) for each in plan.kind.figures):
                save_figures(results, runner.staging_directory / "figures")
    return results


@contextmanager
def open_runner(plan: StudyPlan[Any], options: ExecutionOptions) -> Iterator[StudyRunner]:
    """Read the inputs, start the executor and lock the output directory, which gets its files if the block succeeds."""
    jobs, progress = resolve_job_count(options.jobs), options.progress or (lambda _fraction: None)
    out, is_local = None if options.out is False else options.out, options.client is None
    if options.resume and out is None:
        raise InputError("resume=True needs out: the stopped study's directory, or True for the latest in outputs/.")
    if plan.storage_error and out is not None:
        raise InputError(plan.storage_error)
    inputs, versions = StudyInputs(plan.input_hashes, not plan.keeps_all_output), _get_study_versions(plan.kind)
    # With points, the base's groups stay unresolved, for each point's own data to fill in.
    scenario = plan.scenario if plan.points else inputs.get_source(plan.scenario).scenario
    for estimate in {estimate_memory(inputs.get_source(each)) for each in plan.points or [scenario]}:
        check_memory(estimate, replicate=is_local, results=plan.keeps_all_output)
    with ExitStack() as stack:
        executor = ThreadExecutor(jobs, progress) if is_local else ClusterExecutor(options.client, progress, versions)
        stack.callback(executor.close)
        runner = StudyRunner(scenario, inputs, executor, progress, get_available_memory() if is_local else None)
        if out is not None:
            identity = build_identity(
                plan.kind.name, versions, plan.scenario, plan.parameters, inputs.hashes, inputs.extensions
            )
            path = None if out is True else Path(os.path.expanduser(out))
            output = stack.enter_context(
                lock_output_directory(path, scenario.name, identity, options.resume, Checkpoint)
            )
            runner.output_directory, runner.staging_directory = output.directory, output.staging_directory
            runner.checkpoint = output.checkpoint
        elif plan.repeats_batches:
            runner.checkpoint = Checkpoint(BytesIO())
        yield runner


def _get_study_versions(kind: StudyKind) -> dict[str, str]:
    return get_versions(SIMULATION_PACKAGES + kind.packages)


def _write_results(results: StudyResults, staging_directory: Path) -> None:
    """The provenance gains the row counts and the checksum by which a damaged file is detected."""
    assert results.folder
    results.write_files(staging_directory)
    provenance = results.provenance
    save_scenario(results.scenario, staging_directory, results.folder, provenance["input_columns"])
    provenance["rows"] = {name: len(table) for name, table in results.get_tables().items()}
    provenance["scenario_crc32"] = compute_scenario_checksum(staging_directory)
    write_provenance(provenance, staging_directory)
