"""The measures that are a mean over agents, and each agent's term of that mean."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from abm.errors import InputError, join_items
from abm.measures import Values, get_measures
from abm.measures.snapshot import Snapshot
from abm.measures.standard import EXPOSURE_MEASURES
from abm.scenario import Scenario
from abm.stats.levels import select_names

AGENT_OUTCOMES: dict[str, Callable[[Snapshot], ArrayLike]] = {
    "mean_credence": lambda agents: agents.credence,
    "private_support": lambda agents: (1 + np.sign(agents.credence - 0.5)) / 2,
    "public_support": lambda agents: agents.report,
    "perceived_support": lambda agents: agents.perceived_support,
    "falsification": lambda agents: (
        ~agents.silent & np.where(agents.report, agents.credence < 0.5, agents.credence > 0.5)
    ),
    "brier": lambda agents: (agents.credence - agents.scenario.truth) ** 2,
    "false_posts": lambda agents: agents.false_post,
    "silence": lambda agents: agents.silent,
}


def compute_outcomes(snapshot: Snapshot, measure: str) -> Values:
    return np.asarray(AGENT_OUTCOMES[measure](snapshot), dtype=np.float64)


def check_measure(scenario: Scenario, measure: str) -> None:
    if measure in EXPOSURE_MEASURES:
        reason = "is recorded only as a total over agents"
    elif measure in get_measures(scenario) and measure not in AGENT_OUTCOMES:
        reason = "describes a society or a group"
    else:
        select_names("measure", measure, AGENT_OUTCOMES)
        return
    raise InputError(
        f"measure = {measure!r} {reason}, so it has no per-agent outcome to survey. "
        f"Allowed: {join_items(AGENT_OUTCOMES)}."
    )
