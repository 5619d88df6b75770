import pytest
from support.scenarios import load_small_scenario, start_simulation

import abm
from abm.measures import MEASURES, compute_measures
from abm.model.feeds.rankings import RANKINGS

STEPS = 60
CONDUCT = {"agents.silence_utility": 1.2, "agents.rewire_rate": 0.05, "groups.sceptics.committed": 0.1}


def compute_trajectory(arm="control", **overrides):
    """The bytes of every step's measures and of the final state."""
    scenario = load_small_scenario(**{"steps": STEPS, "window": None, "arms": {}, "campaigns": []} | overrides)
    simulation = start_simulation(scenario, arm)
    measures = compute_measures(simulation.take_steps(STEPS)[:, 0], scenario)[: len(MEASURES)]
    return [each.tobytes() for each in (measures, *map(simulation.get_values, ("log_odds", "post", "report")))]


@pytest.mark.parametrize("society", [{}, CONDUCT])
def test_a_random_feed_without_an_age_limit_is_no_feed(society):
    expected = compute_trajectory(**society)
    assert compute_trajectory(feed={"max_age": STEPS}, **society) == expected
    assert compute_trajectory(feed={"max_age": 5}, **society) != expected


@pytest.mark.filterwarnings("ignore:feed.ranking cannot have any effect")
@pytest.mark.parametrize("ranking", RANKINGS)
def test_a_feed_of_one_candidate_is_the_random_feed(ranking):
    assert compute_trajectory(feed={"ranking": ranking, "candidates": 1}) == compute_trajectory(feed={})


@pytest.mark.parametrize(
    ("intervention", "lever"),
    [
        ({"kind": "feed_change", "ranking": "engagement"}, "ranking_weight"),
        ({"kind": "fact_check"}, "label_effect"),
        ({"kind": "friction"}, "reshare_reduction"),
        ({"kind": "deplatforming", "target": "spreaders", "coverage": 0.2}, "mute_share"),
    ],
)
def test_a_platform_intervention_of_zero_strength_is_control(intervention, lever):
    society = CONDUCT | {"feed": {"ranking": "popular"}}
    expected = compute_trajectory(**society)
    # The second arm makes the engine include the lever's stages.
    arms = {"zero": intervention | {"at": 2, lever: 0}, "full": intervention | {"at": 2}}
    with pytest.warns(abm.ScenarioWarning):
        trajectories = [compute_trajectory(arm, arms=arms, **society) for arm in ("control", "zero", "full")]
    assert [each == expected for each in trajectories] == [True, True, False]


def test_memory_for_items_does_not_grow_with_the_steps():
    def count_bytes(steps):
        state = start_simulation(abm.load_scenario({"feed": {"ranking": "popular"}, "steps": steps})).state
        return sum(each.nbytes for each in state)

    assert count_bytes(20) == count_bytes(20_000)
