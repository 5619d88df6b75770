import numpy as np
import pytest

from abm.networks.generators.kernels import build_mutual_network
from abm.networks.graph import build_from_arcs


@pytest.mark.parametrize("size", [1, 7, 40, 1000])
@pytest.mark.parametrize("tie_count", [0, 60, 500])
def test_the_compiled_builder_matches_scipy(size, tie_count):
    first, second = np.random.default_rng(1).integers(size, size=(2, tie_count), dtype=np.int32)
    actual, expected = build_mutual_network(first, second, [size]), build_from_arcs(first, second, None, [size], True)
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(actual.listens, name), getattr(expected.listens, name), strict=True)
    assert (actual.loops_dropped, actual.repeats_merged) == (expected.loops_dropped, expected.repeats_merged)


def test_a_groups_homophily_counts_the_agents_that_it_hears():
    listeners, speakers = np.array([[0, 0, 1, 2], [1, 2, 3, 0]], dtype=np.int32)
    report = build_from_arcs(listeners, speakers, None, [2, 1, 1], False).build_report(["a", "b", "c"])
    assert report["homophily_by_group"] == {"a": 1 / 3, "b": 0, "c": None}
