"""Running a sweep's points, and gathering their tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from abm.execution.runner import StudyRunner
from abm.measures import get_standard_measures
from abm.results.tables import Columns
from abm.scenario import WHOLE, ScenarioSource
from abm.scenario.schema.input_files import InMemoryTable
from abm.scenario.schema.sweeps import Sweep, contains_type
from abm.stats import Estimate, estimate
from abm.stats.contrasts import find_reach_starts
from abm.studies.precision import check_limit_has_precision, check_precision, reach_precision
from abm.studies.protocol import StudyPlan
from abm.studies.sweep import tables
from abm.studies.sweep.design import Design, build_design, check_points, merge_sweep_settings
from abm.studies.sweep.point import Point, select_groups_and_measures, summarise_replicate
from abm.studies.sweep.results import REPLICATES_FILE, SweepResults
from abm.studies.sweep.tables import ComparisonCounts

type PointByClaim = dict[str | None, Point]
"""Under `[world]` the only key is None."""
IN_MEMORY_ERROR = "A sweep over graphs or data frames in memory cannot be stored. Vary the paths of files."


def plan_sweep(
    scenario: ScenarioSource,
    vary: Mapping[str, Any] | None = None,
    *,
    together: Sequence[Sequence[str]] | None = None,
    samples: int | None = None,
    reference: int | Mapping[str, Any] | None = None,
    measures: str | Sequence[str] | None = None,
    groups: str | Sequence[str] | None = None,
    claims: str | Sequence[str] | None = None,
    adjust: bool | None = None,
    precision: float | None = None,
    max_replicates: int | None = None,
) -> StudyPlan[SweepResults]:
    """Run a scenario at every point of a grid, or at the `samples` points of a Latin hypercube.

    `vary` maps dotted keys to lists of values, or to ranges such as `{"low": 0, "high": 1, "count": 5}`. It and the
    arguments up to `max_replicates` add to the scenario's own `[sweep]`.
    """
    given: dict[str, Any] = {"together": together, "samples": samples, "reference": reference, "measures": measures}
    given |= {"groups": groups, "claims": claims, "adjust": adjust}
    given |= {"precision": precision, "max_replicates": max_replicates}
    scenario = merge_sweep_settings(scenario, vary, {name: value for name, value in given.items() if value is not None})
    design = build_design(scenario)
    settings = design.settings
    if settings.precision:
        check_precision(settings.precision, scenario.replicates, settings.max_replicates)
    check_limit_has_precision(settings.precision, max_replicates)
    return StudyPlan(
        SweepResults.kind,
        scenario,
        partial(_compute_results, design=design),
        points=design.points,
        repeats_batches=bool(settings.precision),
        storage_error=IN_MEMORY_ERROR if contains_type(settings.vary, InMemoryTable) else None,
    )


def _compute_results(runner: StudyRunner, design: Design) -> SweepResults:
    settings, replicates, share, details = design.settings, runner.scenario.replicates, 1.0, {}
    check_points(design, runner.inputs)
    comparisons = _count_comparisons(runner, design)
    if settings.precision:
        with_arms = any(point.arms for point in design.points)
        count = comparisons.effects if with_arms else comparisons.outcomes

        def estimate_differences(replicates: int, share: float) -> Iterator[Estimate]:
            for _, by_claim, references in _iterate_points(runner, design, replicates, share):
                for claim, point in _select_requested(by_claim, settings).items():
                    others = point.values[:, :1] if with_arms else references[claim].align_values(point.names)
                    counted = settings.measures or get_standard_measures(point.scenario)
                    is_counted = [name in counted for name in point.measures]
                    yield estimate((point.values - others)[0][:, :, is_counted], comparisons=count)

        limit = settings.max_replicates
        details["precision"] = reach_precision(
            estimate_differences, settings.precision, replicates, limit, runner.progress, count
        )
        replicates, share = details["precision"]["replicates"], 0.0

    parts: dict[str, tables.TableBuilder] = defaultdict(partial(tables.TableBuilder, design))
    sink: Any = runner.staging_directory / REPLICATES_FILE if runner.staging_directory else pa.BufferOutputStream()
    with closing(tables.ReplicatesWriter(sink, bool(runner.scenario.claim_names))) as writer:
        for index, by_claim, references in _iterate_points(runner, design, replicates, share):
            for point in by_claim.values():
                writer.add_point(index, point)
            sizes = runner.inputs.get_source(design.points[index]).group_sizes
            for name, rows in _build_point_rows(_select_requested(by_claim, settings), references, sizes, comparisons):
                parts[name].add_rows(index, rows)
    frames: dict[str, Any] = {name: each.build_table() for name, each in parts.items()}
    directory = runner.output_directory
    stored = (directory / REPLICATES_FILE).absolute() if directory else sink.getvalue().to_pybytes()
    provenance = {"reference": design.reference, "replicates": replicates, **details}
    return SweepResults(runner.scenario, **frames, provenance=provenance, _replicates=stored)


def _select_requested(by_claim: PointByClaim, settings: Sweep) -> PointByClaim:
    return {claim: by_claim[claim].select_requested(settings) for claim in settings.claims or by_claim}


def _build_point_rows(
    by_claim: PointByClaim, references: PointByClaim, sizes: list[int], comparisons: ComparisonCounts
) -> Iterator[tuple[str, Columns]]:
    """Each table's name, with its rows for one point."""
    first = next(iter(by_claim.values()))
    description = np.array([sum(sizes), *first.scenario.effect_window])[:, np.newaxis]
    yield "points", dict(zip(("agents", "window_first", "window_last"), description, strict=True))
    yield "agents_reached", tables.build_agents_reached_rows(first)
    builders: dict[str, Callable[[Point], Columns]] = {
        "effects": lambda point: tables.build_effect_rows(point, comparisons.effects),
        "outcomes": lambda point: tables.build_outcome_rows(
            point, references[point.scenario.claim], sizes, comparisons.outcomes
        ),
        "best": tables.rank_point_arms,
        "reach": lambda point: tables.build_reach_rows(point, comparisons.reach),
    }
    for name, build_rows in builders.items():
        yield name, tables.concatenate_claims({claim: build_rows(point) for claim, point in by_claim.items()})


def _iterate_points(
    runner: StudyRunner, design: Design, replicates: int, share: float
) -> Iterator[tuple[int, PointByClaim, PointByClaim]]:
    """Each point in order, with its index and the reference point, which runs first."""
    indices = [design.reference, *(index for index in range(len(design.points)) if index != design.reference)]
    summaries = runner.run_scenarios(
        [design.points[index] for index in indices], summarise_replicate, range(replicates), share
    )

    def read_point(index: int) -> PointByClaim:
        scenario = runner.inputs.get_source(design.points[index]).scenario
        return {each.scenario.claim: each for each in Point.split_replicates(scenario, next(summaries))}

    reference = read_point(design.reference)
    for index in range(len(design.points)):
        yield index, reference if index == design.reference else read_point(index), reference


def _count_comparisons(runner: StudyRunner, design: Design) -> ComparisonCounts:
    effects = outcomes = reach = 0
    for index, point in enumerate(design.points if design.settings.adjust else ()):
        groups, measures = select_groups_and_measures(runner.inputs.get_source(point).scenario, design.settings)
        cells = sum(WHOLE in groups if each.whole_society_only else len(groups) for each in measures.values())
        effects += cells * len(point.arms)
        outcomes += cells * len(point.arm_names) * (index != design.reference)
        standard = get_standard_measures(point)
        by_group = sum(name in standard and not each.whole_society_only for name, each in measures.items())
        reach += 2 * len(groups) * by_group * len(find_reach_starts(point))
    claim_count = len(set(design.settings.claims or ())) or design.points[0].claim_count
    return ComparisonCounts(*(max(count * claim_count, 1) for count in (effects, outcomes, reach)))
