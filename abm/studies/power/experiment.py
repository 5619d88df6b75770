"""One replicate's experiments: assigning agents, running the society, and surveying the sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from abm.engine import ReplicateContext, Simulation
from abm.errors import InputError
from abm.execution.replicate import count_steps_per_call
from abm.execution.tasks import ProgressCallback
from abm.measures import Values
from abm.networks import Network
from abm.networks.graph import IndexArray
from abm.randomness import build_generator
from abm.scenario import CONTROL, Scenario
from abm.studies.power.inference import MIN_UNITS_PER_CONDITION, Fit, fit_treatment_effect
from abm.studies.power.outcomes import compute_outcomes
lazy from abm.networks.people.groups import label_communities

type Mask = NDArray[np.bool_]

INDIVIDUAL, CLUSTER = ASSIGNMENTS = "individual", "cluster"
BY_GROUP = "group"
MIN_UNITS = 2 * MIN_UNITS_PER_CONDITION
COLUMNS = (*Fit._fields, "true_effect", "clusters")


@dataclass(frozen=True)
class Design:
    """The arguments of `estimate_power`, with every default filled in."""

    arm: str
    measure: str
    sample_sizes: list[int]
    assignments: list[str]
    cluster_by: str
    """Empty for detected communities."""
    groups: list[str]
    claims: list[str]
    step: int
    reliability: float
    attrition: float
    adjust_baseline: bool


def find_clusters(scenario: Scenario, network: Network, replicate: int, cluster_by: str) -> IndexArray:
    if network.clusters is not None:
        return network.clusters
    if cluster_by == BY_GROUP:
        return network.get_group_indices()
    return label_communities(network, build_generator(scenario.seed, replicate, "power/communities"), "cluster_by")


def run_experiments(
    design: Design, clusters: IndexArray | None, context: ReplicateContext, threads: int, progress: ProgressCallback
) -> Values:
    """By [claim, assignment, sample size, `COLUMNS`]. `clusters` are given if they are the same in every replicate."""
    society = _Society(design, context, threads, progress)
    by_assignment = [
        list(society.assign_individuals() if assignment == INDIVIDUAL else society.assign_clusters(clusters))
        for assignment in design.assignments
    ]
    return np.array(by_assignment).transpose(2, 0, 1, 3)


class _Society:
    """Every experiment is forked from one control run, so all of them share its random draws."""

    def __init__(self, design: Design, context: ReplicateContext, threads: int, progress: ProgressCallback) -> None:
        self._design, self._context, self._progress = design, context, progress
        scenario = context.scenario
        in_groups = np.repeat([name in design.groups for name in scenario.groups], context.network.group_sizes)
        self._population = np.flatnonzero(in_groups & ~context.committed)
        if (largest := max(design.sample_sizes)) > len(self._population):
            raise InputError(
                f"sample_size = {largest:,}: the sampled groups have only {len(self._population):,} agents who are not "
                "committed. Use a smaller sample or a larger network."
            )
        self._claims = [scenario.claim_names.index(name) for name in design.claims] or [0]
        baseline_step = (scenario.get_first_delivery(design.arm) or 1) - 1
        fork_count = 2 + sum(len(design.sample_sizes) if each == INDIVIDUAL else 1 for each in design.assignments)
        self._step_count = baseline_step + fork_count * (design.step - baseline_step)
        self._trunk = Simulation(context, CONTROL, threads)
        self._baseline = self._observe_outcomes(self._trunk, baseline_step)
        control = self._run_arm(CONTROL)
        # `take` keeps each claim's row contiguous, so its sum does not depend on the other claims.
        self._true_effects = (self._run_arm(design.arm) - control).take(self._population, axis=-1).mean(axis=-1)
        # By [wave, claim]. Reliability is the true share of the answers' variance in the untreated population.
        variances = np.array([self._baseline, control]).take(self._population, axis=-1).var(axis=-1)
        self._error_sds = np.sqrt(variances * (1 / design.reliability - 1))

    def assign_individuals(self) -> Iterator[Values]:
        """Half of the sample is treated, and nobody else, so each sample size needs a run."""
        for size in self._design.sample_sizes:
            sample = self._draw_sample(size)
            assigned = np.zeros_like(self._context.committed)
            assigned[sample[: size // 2]] = True
            yield self._analyse_survey(self._run_arm(self._design.arm, assigned), assigned, sample, None)

    def assign_clusters(self, clusters: IndexArray | None) -> Iterator[Values]:
        """Every member of half of the clusters is treated, whether surveyed or not."""
        context, design = self._context, self._design
        if clusters is None:
            clusters = find_clusters(context.scenario, context.network, context.replicate, design.cluster_by)
        enrolled = np.unique(clusters[self._population])
        # In a later replicate, too few communities only make that experiment untestable.
        if len(enrolled) < MIN_UNITS and context.replicate == 0:
            raise InputError(
                f"Assignment by cluster needs at least {MIN_UNITS} clusters, and the sampled agents are in "
                f"{len(enrolled)} (cluster_by: {design.cluster_by or 'detected communities'})."
            )
        assigned = np.isin(clusters, self._build_generator("clusters").permutation(enrolled)[: len(enrolled) // 2])
        outcomes = self._run_arm(design.arm, assigned)
        for size in design.sample_sizes:
            yield self._analyse_survey(outcomes, assigned, self._draw_sample(size), clusters)

    def _build_generator(self, purpose: str) -> np.random.Generator:
        return build_generator(self._context.scenario.seed, self._context.replicate, f"power/{purpose}")

    def _draw_sample(self, size: int) -> NDArray[np.intp]:
        """In random order."""
        return self._build_generator(f"sample/{size}").choice(self._population, size, replace=False)

    def _run_arm(self, arm: str, assigned: Mask | None = None) -> Values:
        return self._observe_outcomes(self._trunk.fork_arm(arm, assigned), self._design.step)

    def _observe_outcomes(self, simulation: Simulation, step: int) -> Values:
        """Advance to `step`. Returns outcomes by [claim, agent]."""
        while step_count := min(step - simulation.step, count_steps_per_call(self._context)):
            simulation.take_steps(step_count)
            self._progress(step_count / self._step_count)
        return np.array(
            [compute_outcomes(simulation.get_snapshot(each), self._design.measure) for each in self._claims]
        )

    def _analyse_survey(
        self, outcomes: Values, assigned: Mask, sample: NDArray[np.intp], clusters: IndexArray | None
    ) -> Values:
        """By [claim, `COLUMNS`]."""
        design, size = self._design, len(sample)
        respondents = sample[self._build_generator(f"attrition/{size}").random(size) >= design.attrition]
        labels = None if clusters is None else clusters[respondents]
        cluster_count, rows = np.nan if labels is None else len(np.unique(labels)), []
        for index, claim in enumerate(self._claims):
            rng = self._build_generator(self._context.by_claim[claim].qualify_name(f"error/{size}"))
            errors = rng.standard_normal((2, len(respondents))) * self._error_sds[:, index, np.newaxis]
            before, after = errors + np.array([self._baseline[index, respondents], outcomes[index, respondents]])
            fit = fit_treatment_effect(after, assigned[respondents], before if design.adjust_baseline else None, labels)
            rows.append((*fit, self._true_effects[index], cluster_count))
        return np.array(rows)
