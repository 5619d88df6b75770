"""Runs the model's components. It knows nothing of files, pandas or Mesa. Other packages use only these names."""

lazy from abm.engine.context import PreparedScenario, ReplicateContext, build_context
lazy from abm.engine.simulation import MIN_AGENTS_PER_THREAD, Simulation
lazy from abm.engine.targeting import check_ids

__all__ = [
    "MIN_AGENTS_PER_THREAD",
    "PreparedScenario",
    "ReplicateContext",
    "Simulation",
    "build_context",
    "check_ids",
]
