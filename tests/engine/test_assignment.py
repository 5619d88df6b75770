"""A fork in which only the assigned agents are eligible for the arm."""

import numpy as np
import pytest
from support.scenarios import load_small_scenario, start_simulation

from abm import extend

ASSIGNED = np.arange(120) % 3 == 0


def run_fork(intervention, assigned=None):
    scenario = load_small_scenario(arms={"arm": intervention | {"at": 1}})
    simulation = start_simulation(scenario).fork_arm("arm", assigned)
    simulation.take_steps(45)
    return simulation


@pytest.mark.parametrize("kind", ["inoculation", "evidence_message", "contact", "deplatforming"])
def test_assigning_agents_equals_listing_their_ids(kind):
    listed = run_fork({"kind": kind, "ids": np.flatnonzero(ASSIGNED).tolist()})
    assert run_fork({"kind": kind}, ASSIGNED).state.values.tobytes() == listed.state.values.tobytes()


@pytest.mark.parametrize("limit", [{"coverage": 0.5}, {"count": 60}])
def test_a_ranking_chooses_among_the_assigned_in_proportion(limit):
    simulation = run_fork({"kind": "inoculation", "target": "hubs", **limit}, ASSIGNED)
    reached, degrees = simulation.get_values("reached"), simulation.get_values("degree")
    assert not reached[~ASSIGNED].any()
    assert 12 < reached.sum() < 28
    assert degrees[reached].min() >= degrees[ASSIGNED & ~reached].max()


def test_an_action_cannot_reach_the_unassigned():
    @extend.intervention
    def reach_everyone(agents, dose):
        agents.reached = np.ones(len(agents), dtype=bool)

    simulation = run_fork({"kind": "inoculation", "action": "reach_everyone"}, ASSIGNED)
    assert (simulation.get_values("reached") == ASSIGNED).all()
