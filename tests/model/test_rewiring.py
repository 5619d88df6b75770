import numpy as np
import pandas as pd
import pytest
from support.scenarios import load_small_scenario, select_rows, start_simulation, write_gml

import abm
from abm.engine.adjacency.layout import to_matrix
from abm.model.stages import PARTNERS

CONTACT = {"kind": "contact", "at": [5], "groups": ["sceptics"]}


def compute_agreement(simulation):
    arcs, reports = simulation.network.listens.tocoo(), simulation.get_values("report")
    return (reports[arcs.row] == reports[arcs.col]).mean()


def weighted_file(direction):
    rng = np.random.default_rng(2)
    edges = [(*rng.integers(100, 160, size=2), rng.integers(1, 9)) for _ in range(300)]
    path = write_gml({node: ["believers", "sceptics"][node % 2] for node in range(100, 160)}, edges)
    groups = {"believers": {"favours": True}, "sceptics": {"favours": False}}
    return {"network": {"path": path, "direction": direction, "group_by": "side"}, "groups": groups}


@pytest.mark.parametrize("partner", PARTNERS)
def test_long_rewiring_conserves_ties_and_keeps_its_counts(partner):
    rewiring = {"agents.rewire_rate": 1, "agents.choice_noise": 1, "rules.rewire_to": partner, "network.size": 300}
    simulation = start_simulation(load_small_scenario("baseline", **rewiring, **{"agents.silence_utility": 0.5}))
    first = simulation.context.network.listens
    simulation.take_steps(300)
    listens = simulation.network.listens
    assert (listens.nnz, (listens != listens.T).nnz, listens.diagonal().sum()) == (first.nnz, 0, 0)
    assert listens.has_canonical_format
    assert (to_matrix(simulation.context.adjacency) != first).nnz == 0
    for flags, weights in zip(simulation.state.signals, simulation.state.signal_weights, strict=True):
        np.testing.assert_array_equal(weights, listens.astype(int) @ flags)


def test_a_few_like_minded_agents_can_gather_any_number_of_ties():
    groups = {"few": {"share": 0.1, "prior": 0.99}, "many": {"share": 0.9, "prior": 0.01}}
    frozen = {"media_share": 0, "conformity_utility": 0, "rewire_rate": 1}
    settings = {"groups": groups, "agents": frozen, "rules.rewire_to": "like_minded", "network.homophily": 0}
    simulation = start_simulation(load_small_scenario("baseline", **settings, **{"network.size": 1000}))
    assert compute_agreement(simulation) == 0
    simulation.take_steps(200)
    assert (compute_agreement(simulation), simulation.network.listens.nnz) == (
        1,
        simulation.context.network.listens.nnz,
    )


def test_rewiring_follows_reports_and_not_credences():
    # Everyone says H for the sake of identity, whatever they believe.
    liars = {"groups": {"everyone": {"favours": True}}, "agents.identity_utility": 1e6, "agents.rewire_rate": 1}
    results = abm.run(load_small_scenario("baseline", steps=20, **liars))
    assert results.timeseries["falsification"].min() > 0
    assert results.tie_changes.empty


def test_arms_stay_paired_under_rewiring_for_any_number_of_jobs():
    arms = {"nothing": [{"kind": "custom", "at": [3], "bias_reduction": 1e-30}], "contact": [CONTACT | {"at": [30]}]}
    scenario = load_small_scenario(arms=arms, replicates=1, **{"agents.rewire_rate": 0.2})
    results = abm.run(scenario, jobs=1)
    control, nothing, contact = (select_rows(results.timeseries, arm=arm) for arm in scenario.arm_names)
    pd.testing.assert_frame_equal(nothing, control)
    assert contact[contact["step"] < 30].equals(control[control["step"] < 30])
    assert not contact.equals(control)
    pd.testing.assert_frame_equal(abm.run(scenario, jobs=3).timeseries, results.timeseries)


@pytest.mark.parametrize("new_ties", [0.5, 2])
def test_contact_adds_that_many_ties_across_groups_at_each_delivery(new_ties):
    arm = CONTACT | {"at": [5, 8], "new_ties": new_ties, "coverage": 0.5}
    simulation = start_simulation(load_small_scenario(arms={"contact": [arm]}, **{"network.size": 4000}), "contact")
    first, reached = simulation.network.listens, simulation.schedule.reached[0]
    simulation.take_steps(4)
    assert simulation.network.listens is first
    simulation.take_steps(4)
    listener, speaker = (simulation.network.listens > first).nonzero()
    assert ((listener < 2000) != (speaker < 2000)).all()
    assert (reached[listener] | reached[speaker]).all()
    assert len(listener) / 2 == pytest.approx(2 * new_ties * reached.sum(), rel=0.05)
    heard = simulation.network.listens.astype(int) @ simulation.get_values("report")
    np.testing.assert_array_equal(simulation.state.signal_weights[0], heard)


def test_on_a_directed_network_the_reached_come_to_hear_others_at_the_median_weight():
    simulation = start_simulation(
        load_small_scenario(arms={"contact": [CONTACT]}, **weighted_file("listens_to")), "contact"
    )
    first = simulation.network.listens
    simulation.take_steps(5)
    added = (simulation.network.listens - first).tocoo()
    assert (added.row.min() >= 30, added.col.max() < 30, set(added.data)) == (True, True, {np.median(first.data)})


@pytest.mark.parametrize("direction", [None, "mutual", "influences"])
def test_stored_results_give_the_last_network(direction):
    network = weighted_file(direction) if direction else {}
    changing = {"agents.rewire_rate": 0.1, "record.agent_replicates": 2, "arms": {"contact": [CONTACT]}}
    scenario = load_small_scenario(**network, **changing)
    abm.run(scenario, out="out", figures=False)
    simulation = start_simulation(scenario, "contact", replicate=1)
    simulation.take_steps(scenario.steps)
    stored = abm.load_results("out").network("contact", 1)
    assert (stored.listens != simulation.network.listens).nnz == 0
    assert stored.listens.dtype == simulation.network.listens.dtype


def test_a_network_whose_file_has_changed_is_refused():
    abm.run(load_small_scenario(**weighted_file("mutual")), out="out", figures=False)
    write_gml({1: "believers", 2: "sceptics"}, [(1, 2)])
    with pytest.raises(abm.InputError, match="no longer the one"):
        abm.load_results("out").network()


@pytest.mark.parametrize("direction", [None, "mutual", "listens_to"])
@pytest.mark.parametrize("first_used", [0, 7])
def test_mesas_grid_follows_the_ties(direction, first_used):
    changing = {"agents.rewire_rate": 0.3, "agents.choice_noise": 1, "arms": {"contact": [CONTACT | {"at": [9]}]}}
    model = abm.PolarizationModel(
        load_small_scenario(**changing, **weighted_file(direction) if direction else {}), "contact"
    )
    for step in range(10):
        if step == first_used:
            first = [set(agent.cell.get_neighborhood().agents) for agent in model.agents]
        model.step()
    assert first != [set(agent.neighbours) for agent in model.agents]
    for agent in model.agents:
        assert set(agent.neighbours) == set(agent.cell.get_neighborhood().agents)
        assert {other.id for other in agent.neighbours} == set(model.grid.G[agent.id])
    weights = [weight for *_, weight in model.grid.G.to_directed().edges(data="weight", default=1)]
    assert sorted(weights) == sorted(model.moment().network.listens.data)
