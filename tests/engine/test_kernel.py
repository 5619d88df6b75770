import numpy as np
import pytest
from numba import njit
from scipy import special, stats
from support.scenarios import (
    assert_independent_of_threads,
    build_test_context,
    load_small_scenario,
    start_simulation,
    write_gml,
)

import abm
from abm.cognition import maths
from abm.compiler import fast_maths
from abm.engine.kernel.program import hash_counter

fast_maths.register_equations()


@njit
def apply_fast_maths(x, which):
    out = np.empty_like(x)
    for i in range(len(x)):
        out[i] = maths.exp(x[i]) if which == 0 else maths.log(x[i]) if which == 1 else maths.normal_quantile(x[i])
    return out


@njit
def draw_words(key, steps, agents):
    return np.array(
        [[hash_counter(hash_counter(key, step), agent) for agent in range(agents)] for step in range(steps)]
    )


def test_fast_exp_and_log_are_good_to_float32_rounding():
    x = np.linspace(-37, 37, 100_001, dtype=np.float32)
    np.testing.assert_allclose(apply_fast_maths(x, 0), np.exp(x.astype(float)), rtol=5e-7)
    y = np.exp(x)
    np.testing.assert_allclose(apply_fast_maths(y, 1), np.log(y.astype(float)), rtol=5e-7)
    assert apply_fast_maths(np.float32([0]), 0) == 1
    assert apply_fast_maths(np.float32([1]), 1) == 0


def test_the_normal_quantile_holds_for_every_possible_draw():
    u = (np.arange(2**23) + 0.5) / 2**23
    np.testing.assert_allclose(apply_fast_maths(u.astype(np.float32), 2), special.ndtri(u), atol=3e-6)


def test_draws_are_uniform_and_unrelated_across_steps_agents_and_halves():
    drawn = draw_words(np.uint64(7), 400, 500)
    high, low = (drawn >> np.uint64(32)) / 2**32, (drawn & np.uint64(2**32 - 1)) / 2**32
    assert stats.kstest(np.append(high, low), "uniform").pvalue > 0.001
    for a, b in [(high, low), (high[1:], high[:-1]), (low[:, 1:], low[:, :-1]), (high[1:, :-1], high[:-1, 1:])]:
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 4 / np.sqrt(a.size)


def test_alias_tables_pick_neighbours_in_proportion_to_weight():
    rng = np.random.default_rng(0)
    edges = [(*rng.integers(30, size=2), rng.lognormal(0, 2)) for _ in range(300)]
    path = write_gml(dict.fromkeys(range(32), "a"), edges)
    context = build_test_context(abm.load_scenario({"network": {"path": path, "direction": "listens_to"}}))
    ties, weights = context.adjacency, context.network.listens.toarray()
    for agent in range(30):
        chances, arcs = np.zeros(32), slice(*ties.starts[agent : agent + 2])
        np.add.at(chances, ties.neighbours[arcs], ties.weights.keep_chances[arcs])
        np.add.at(chances, ties.weights.aliases[arcs], 1 - ties.weights.keep_chances[arcs])
        np.testing.assert_allclose(chances / chances.sum(), weights[agent] / weights[agent].sum(), atol=1e-6)


def test_running_neighbour_counts_do_not_drift():
    simulation = start_simulation(load_small_scenario("baseline", **{"agents.choice_noise": 1}))
    simulation.take_steps(2000)
    listens = simulation.context.network.listens.astype(int)
    np.testing.assert_array_equal(simulation.state.signal_weights[0], listens @ simulation.get_values("report"))


def test_traits_follow_their_distributions():
    normal = {"dist": "normal", "mean": 1, "sd": 2, "low": 0, "high": 4}
    uniform = {"dist": "uniform", "low": 0.2, "high": 0.4}
    scenario = {"network": {"size": 5000}, "agents": {"identity_utility": normal, "forgetting": uniform}}
    agents = abm.run(abm.load_scenario(scenario, {"steps": 1, "replicates": 1})).agents
    for trait, distribution in {
        "prior": stats.beta(5, 5),
        "myside": stats.beta(0.72, 5.28),
        "forgetting": stats.uniform(0.2, 0.2),
        "identity_utility": stats.truncnorm(-0.5, 1.5, 1, 2),
    }.items():
        assert stats.kstest(agents[trait], distribution.cdf).pvalue > 0.001


def test_coverage_reaches_that_share_of_the_eligible_and_the_same_people_in_each_arm():
    nudge = {"kind": "accuracy_nudge", "at": [1], "groups": ["sceptics"]}
    arms = {"few": [nudge | {"coverage": 0.3}], "many": [nudge | {"coverage": 0.6, "kind": "inoculation"}]}
    scenario = load_small_scenario(arms=arms, **{"network.size": 10_000})
    few, many = (start_simulation(scenario, arm).schedule.reached[0] for arm in arms)
    assert not many[:5000].any()
    assert (few[5000:].mean(), many[5000:].mean()) == pytest.approx((0.3, 0.6), abs=0.02)
    assert many[few].all()


def test_set_credence_clips_and_counts_in_the_right_group():
    simulation = start_simulation(load_small_scenario())
    for credence in (1, 0):
        simulation.set_credence(60, credence)  # the first sceptic
        assert (
            simulation.tally["believers"].tolist()
            == (simulation.get_values("log_odds") > 0).reshape(2, 60).sum(1).tolist()
        )
    assert simulation.get_values("credence", 60) == pytest.approx(0.001)


def test_replicates_purposes_and_groups_have_streams_of_their_own():
    scenario = load_small_scenario(**{"arms.nudge.0.coverage": 0.5})
    a, b = (start_simulation(scenario, "nudge", replicate) for replicate in (0, 1))
    assert len({key for run in (a, b) for key in run.context.stream_keys.ravel()}) == 4
    assert (a.schedule.reached != b.schedule.reached).any()
    myside = a.get_values("myside")
    assert (myside[:60] != myside[60:]).all()


CLAIMS = {"world": None, "claims": {"x": {"gateway": "y"}, "y": {"links": {"x": 1}}}}
PLATFORM = [{"kind": kind, "at": 5, "coverage": 0.5} for kind in ("fact_check", "friction", "deplatforming")]


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"agents.silence_utility": 1.3, "agents.rewire_rate": 0.1},
        CLAIMS | {"rules.belief": "hegselmann_krause", "agents.outgroup_weight": 0.5, "agents.rewire_rate": 0.1},
        CLAIMS | {"feed": {"ranking": "bridging", "recommended_share": 0.2}, "arms.second_order": PLATFORM},
    ],
)
def test_several_threads_give_the_same_bits_as_one(overrides):
    scenario = load_small_scenario(**{"network.size": 2100, "arms.second_order.0.coverage": 0.5}, **overrides)
    assert_independent_of_threads(scenario, "second_order")
