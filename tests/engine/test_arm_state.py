import numpy as np
from support.scenarios import load_small_scenario, start_simulation

import abm


def test_neighbours_hear_a_credence_that_was_set_between_steps():
    traits = {"media_share": 0, "forgetting": 0, "identity_utility": 0, "conformity_utility": 0, "peer_trust": 1}
    simulation = start_simulation(abm.load_scenario({"rules": {"belief": "degroot"}, "agents": traits}))
    simulation.set_credence(np.arange(simulation.network.size), 0.9)
    simulation.take_steps(1)
    np.testing.assert_allclose(simulation.get_values("credence"), 0.9, atol=1e-6)


def test_only_muting_reaches_committed_agents():
    arm = [{"kind": "deplatforming", "at": [1], "norm_weight": 1}]
    scenario = load_small_scenario("baseline", arms={"both": arm}, **{"groups.sceptics.committed": 0.5})
    treated, control = start_simulation(scenario, "both"), start_simulation(scenario)
    for simulation in (treated, control):
        simulation.take_steps(1)
    committed = control.get_values("committed")
    norms_differ = treated.get_values("perceived_support") != control.get_values("perceived_support")
    assert norms_differ[~committed].any() and not norms_differ[committed].any()
    assert control.get_values("post")[committed].all() and not treated.get_values("post").any()
