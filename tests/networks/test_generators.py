import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support.networks import build_network

import abm
from abm import extend
from abm.networks import build_network_source
from abm.scenario.schema.networkx_generators import NETWORKX_GENERATORS, NODE_ATTRIBUTES, ScalableGenerator

EXACT = ["random", "small_world", "scale_free", "lattice"]
PLACED = ["blocks", "small_world", "scale_free", "lattice"]
SHAPES = {"r": 3, "h": 2, "m1": 4, "m2": 2, "l": 3, "k": 4, "m": 4, "n": 3, "p": 0.2, "p_in": 0.8, "p_out": 0.1}
SHAPES |= {"sizes": [5, 7], "num_cliques": 3, "clique_size": 4}


def generate_network(shares=(0.5, 0.5), replicate=0, parameters=(), **network):
    groups = {f"g{index}": {"share": share} for index, share in enumerate(shares)}
    scenario = abm.load_scenario({"network": network, "groups": groups, "parameters": dict(parameters)})
    return build_network_source(scenario)(replicate)


def get_degrees(network):
    return np.diff(network.listens.indptr)


def compute_homophily(network):
    arcs, group = network.listens.tocoo(), network.get_group_indices()
    return np.mean(group[arcs.row] == group[arcs.col])


def to_networkx(network):
    return nx.from_scipy_sparse_array(network.listens)


def expect_input_error(message):
    return pytest.raises(abm.InputError, match=re.escape(message))


@pytest.mark.parametrize("kind", EXACT)
@given(size=st.integers(2, 60), density=st.floats(0, 1) | st.just(1.0), clustered=st.booleans())
def test_size_and_degree_fix_the_number_of_ties(kind, size, density, clustered):
    degree = density * (size - 1)
    placement = {} if kind == "random" else {"placement": "clustered" if clustered else "mixed"}
    network = generate_network(kind=kind, size=size, mean_degree=degree, **placement)
    assert network.listens.nnz == 2 * round(size * degree / 2)
    assert (network.loops_dropped, network.repeats_merged) == (0, 0)


@pytest.mark.parametrize("kind", PLACED)
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.1, 0.3, 0.6), (0.1,) * 10])
@pytest.mark.parametrize("homophily", [0.6, 0.8])
def test_homophily_is_the_share_of_ties_inside_groups_on_every_kind(kind, shares, homophily):
    assert compute_homophily(generate_network(shares, kind=kind, size=10_000, homophily=homophily)) == pytest.approx(
        homophily, abs=0.015
    )


@pytest.mark.parametrize("kind", PLACED)
def test_groups_can_be_mixed_or_clustered(kind):
    assert compute_homophily(generate_network((0.2, 0.8), kind=kind, size=5000, placement="mixed")) == pytest.approx(
        0.68, abs=0.02
    )
    assert compute_homophily(generate_network((0.2, 0.8), kind=kind, size=5000, placement="clustered")) > 0.96


@pytest.mark.parametrize("homophily", [0.1, 0.8])
def test_early_arrivals_do_not_bias_the_homophily_of_a_small_scale_free_network(homophily):
    drawn = [
        compute_homophily(generate_network((0.2,) * 5, each, kind="scale_free", size=150, homophily=homophily))
        for each in range(20)
    ]
    assert np.mean(drawn) == pytest.approx(homophily, abs=0.012)


@pytest.mark.parametrize("kind", ["blocks", *EXACT])
def test_each_replicate_is_distinct_and_reproducible(kind):
    first, again, other = (generate_network(replicate=each, kind=kind, size=300).listens for each in (0, 0, 1))
    assert (first != again).nnz == 0 < (first != other).nnz


def test_blocks_matches_its_seeded_reference():
    assert generate_network((0.3, 0.7), size=500).get_neighbours(7).tolist() == [
        12,
        31,
        35,
        36,
        95,
        118,
        121,
        140,
        239,
        306,
        451,
    ]


def test_random_degrees_are_binomial_and_ignore_groups():
    network = generate_network(kind="random", size=20_000)
    assert get_degrees(network).var() == pytest.approx(10, rel=0.04)
    assert compute_homophily(network) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("shortcuts", [0, 0.1, 0.4])
def test_small_world_clustering_follows_barrat_and_weigt(shortcuts):
    network = generate_network(kind="small_world", size=3000, shortcuts=shortcuts)
    assert nx.transitivity(to_networkx(network)) == pytest.approx(2 / 3 * (1 - shortcuts) ** 3, abs=0.02)


def test_scale_free_degrees_follow_the_law_of_preferential_attachment():
    drawn = get_degrees(generate_network(kind="scale_free", size=50_000))
    for degree in (6, 10, 30, 100):
        assert np.mean(drawn >= degree) == pytest.approx(30 / (degree * (degree + 1)), rel=0.1)


@pytest.mark.parametrize(("degree", "within_two_steps"), [(4, 13), (8, 25)])
def test_a_lattice_is_a_square_grid_at_any_size(degree, within_two_steps):
    lattice = to_networkx(generate_network(kind="lattice", size=401, mean_degree=degree))
    assert {len(nx.ego_graph(lattice, node, 2)) for node in range(0, 401, 7)} == {within_two_steps}


def test_complete_and_star():
    assert nx.is_isomorphic(to_networkx(generate_network(kind="complete", size=9)), nx.complete_graph(9))
    stars = [generate_network(replicate=each, kind="star", size=10, hub="g1") for each in range(8)]
    assert all(
        nx.is_isomorphic(to_networkx(star), nx.star_graph(9)) and get_degrees(star).argmax() >= 5 for star in stars
    )


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"kind": "random", "size": 10}, "must be at most size - 1 = 9"),
        ({"kind": "random", "homophily": 0.8}, "network.homophily is not a setting here"),
        ({"kind": "lattice", "homophily": 0.8, "placement": "mixed"}, "Keep one of the two"),
        ({"kind": "small_world", "homophily": 0.2}, "can have from 0.50 to 1.00"),
        ({"kind": "scale_free", "size": 12}, "can have from 0.40 to 0.50"),
        ({"kind": "complete", "size": 40_000}, "the limit is 500,000,000"),
        ({"kind": "star", "hub": "g2"}, "there is no such group"),
        ({"generator": "write_gml"}, "'write_gml' is unknown"),
        ({"generator": "karate_club"}, "Did you mean 'karate_club_graph'?"),
        ({"generator": "karate_club_graph", "size": 50}, "has 34 agents"),
        ({"generator": "karate_club_graph", "mean_degree": 4}, "a density of its own"),
        ({"generator": "karate_club_graph", "group_by": "clubs"}, "Did you mean 'club'?"),
        ({"generator": "gnp_random_graph", "size": 100_000}, "1 to 5,000 agents"),
        ({"generator": "balanced_tree", "arguments": {"r": 9, "h": 10**9}}, "1 to 1,000,000 agents"),
        ({"generator": "balanced_tree", "arguments": {"r": 2**30, "h": 99}}, "1 to 1,000,000 agents"),
        ({"generator": "caveman_graph", "arguments": {"l": 2, "k": 100_000}}, "up to 5,000,000 ties"),
        ({"generator": "caveman_graph", "arguments": {"l": [2], "k": 10**9}}, "cannot use these"),
        ({"generator": "caveman_graph", "arguments": {"l": 2}}, "needs k"),
        ({"generator": "path_graph", "arguments": {"create_using": "x"}}, "is not an argument"),
        ({"generator": "watts_strogatz_graph", "arguments": {"p": "x"}}, "must be from 0 to 1"),
        ({"generator": "watts_strogatz_graph", "arguments": {"p": [0.1]}}, "NetworkX refused"),
        ({"generator": "barabasi_albert_graph", "mean_degree": 5}, "needs an even number"),
        ({"generator": "barabasi_albert_graph", "homophily": 0.9}, "Choose a value in that range"),
        ({"generator": "random_regular_graph", "size": 21, "mean_degree": 3}, "NetworkX refused"),
    ],
)
def test_what_cannot_be_made_is_refused(network, message):
    with expect_input_error(message):
        generate_network(**{"kind": "networkx"} | network)


@pytest.mark.parametrize("name", NETWORKX_GENERATORS)
def test_every_networkx_generator_has_the_size_and_degree_that_validation_reads(name):
    recipe = NETWORKX_GENERATORS[name]
    arguments = {key: SHAPES[key] for key in recipe.required}
    if name == "stochastic_block_model":
        arguments["p"] = [[0.8, 0.1], [0.1, 0.8]]
    size = {"size": 400} if isinstance(recipe, ScalableGenerator) else {}
    first, again = (generate_network(kind="networkx", generator=name, arguments=arguments, **size) for _ in range(2))
    assert first.listens.nnz and (first.listens != again.listens).nnz == 0
    assert getattr(nx, name).__module__.startswith("networkx.generators.")
    if size and recipe.density:
        assert get_degrees(first).mean() == pytest.approx(10, rel=0.08)


def test_a_bundled_graph_keeps_its_names_and_weights():
    network = generate_network(kind="networkx", generator="les_miserables_graph")
    rows, names = network.get_listed_agents()
    row = dict(zip(names["id"], rows, strict=True))
    assert network.listens[row["Valjean"], row["Cosette"]] == 31
    assert not generate_network(kind="networkx", generator="les_miserables_graph", weight=False).weighted


@pytest.mark.parametrize(("name", "attribute"), NODE_ATTRIBUTES.items())
def test_a_bundled_graphs_attribute_gives_the_groups(name, attribute):
    source = build_network_source(
        abm.load_scenario({"network": {"kind": "networkx", "generator": name, "group_by": attribute}})
    )
    network, values = source(0), [str(value) for _, value in getattr(nx, name)().nodes(data=attribute)]
    assert (
        np.array(list(source.scenario.groups))[network.get_group_indices()[network.get_listed_agents()[0]]].tolist()
        == values
    )


def test_clustering_finds_the_regions_of_a_graph_whose_nodes_come_in_any_order():
    scattered = {"kind": "networkx", "generator": "random_geometric_graph", "size": 1500}
    assert compute_homophily(generate_network(**scattered)) == pytest.approx(0.5, abs=0.03)
    assert compute_homophily(generate_network(**scattered, placement="clustered")) > 0.95
    assert compute_homophily(generate_network(**scattered, homophily=0.8)) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"kind": "lattice", "homophily": 0.2}, "network.homophily = 0.2: .* can have from 0.50"),
        ({"kind": "scale_free", "size": 12}, "network.homophily = 0.8: .* to 0.50"),
        ({"kind": "star", "hub": "skeptics"}, "network.hub = 'skeptics': .* Did you mean 'sceptics'"),
    ],
)
def test_a_placement_that_cannot_be_drawn_is_refused_at_load(network, message):
    with pytest.raises(abm.InputError, match=message):
        abm.load_scenario("baseline", {"network": network})


def test_a_switch_of_kind_that_changes_the_homophily_gets_a_warning():
    with pytest.warns(abm.ScenarioWarning, match="'random' has no homophily, where the scenario had homophily = 0.8"):
        random = abm.load_scenario("baseline", {"network.kind": "random"})
    with pytest.warns(abm.ScenarioWarning, match="'lattice' has homophily = 0.8, where the scenario had no homophily"):
        abm.load_scenario(random, {"network.kind": "lattice"})
    mixed = abm.load_scenario("baseline", {"network.placement": "mixed"})
    assert abm.load_scenario(mixed, {"network.kind": "random"}) == random


@pytest.mark.filterwarnings("ignore:network.kind")
@pytest.mark.parametrize("from_file", [True, False])
def test_switching_kind_keeps_what_the_new_kind_can_use(from_file):
    base = "baseline" if from_file else abm.load_scenario("baseline")

    def switch_network(**changes):
        return abm.load_scenario(base, {f"network.{key}": value for key, value in changes.items()}).network

    assert switch_network(kind="small_world").homophily == 0.8
    assert switch_network(kind="random").mean_degree == 10
    assert switch_network(kind="star").size == 2000
    assert switch_network(kind="lattice", placement="mixed").homophily is None
    assert switch_network(kind="networkx", generator="karate_club_graph").size == 34
    with expect_input_error("network.homophily is not a setting here"):
        switch_network(kind="random", homophily=0.9)


def generate_custom(output, **network):
    @extend.network_generator
    def return_output(size, mean_degree, rng):
        return output

    return generate_network(
        **{"kind": "custom", "generator": "return_output", "size": 4, "placement": "in_order"} | network
    )


PATH = [(2, 3), (0, 1), (1, 2)]


@pytest.mark.parametrize(
    "output", [PATH, set(PATH), np.array(PATH), nx.Graph(PATH), nx.to_scipy_sparse_array(nx.path_graph(4))]
)
def test_a_generator_of_ones_own_may_return_any_form(output):
    network = generate_custom(output)
    assert network.mutual and not network.weighted
    assert sorted(to_networkx(network).edges) == sorted(PATH)


def test_direction_and_weights_of_ones_own_generator():
    arc = sparse.csr_array(([2.5], ([0], [3])), shape=(4, 4))
    assert generate_custom(arc, direction="listens_to").listens.todok().items() == {(0, 3): 2.5}.items()
    assert generate_custom([(0, 3)], direction="influences").listens.todok().keys() == {(3, 0)}


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (None, "it is NoneType"),
        (((0, 1 // agent) for agent in range(2)), "ZeroDivisionError"),
        ([(0, 4)], "numbered from 0 to 3"),
        ([(0, 1.5)], "pairs of integers"),
        (np.eye(4, dtype=int), "in the shape (4, 4)"),
        (nx.path_graph(3), "it has 3 nodes"),
        (nx.DiGraph(PATH), "network.direction"),
        (sparse.eye_array(5), "the shape (5, 5)"),
        (-nx.to_scipy_sparse_array(nx.path_graph(4)), "the weight -1"),
    ],
)
def test_what_a_generator_returns_is_checked(output, message):
    with expect_input_error(message):
        generate_custom(output)


def test_a_generator_gets_parameters_and_its_results_open_without_it():
    @extend.network_generator
    def ring_generator(size, mean_degree, rng, reach=1):
        return [(agent, (agent + step) % size) for agent in range(size) for step in range(1, int(reach) + 1)]

    assert set(
        get_degrees(generate_network(kind="custom", generator="ring_generator", size=20, parameters={"reach": 3}))
    ) == {6}
    abm.run(
        {"network": {"kind": "custom", "generator": "ring_generator", "size": 20}, "steps": 2, "replicates": 2},
        out="out",
    )
    extend.REGISTRY.clear()
    assert abm.load_results("out").scenario.network.generator == "ring_generator"
    with expect_input_error("--plugin"):
        abm.load_scenario("out/scenario.toml")


@pytest.mark.parametrize("homophily", [0, 0.8, 1])
def test_blocks_have_the_stated_degree_and_mixing(homophily):
    shares = np.array([0.2, 0.3, 0.5])
    groups = {name: {"share": share} for name, share in zip("abc", shares, strict=True)}
    network = build_network(groups, size=20_000, mean_degree=10, homophily=homophily)
    assert (network.listens != network.listens.T).nnz == 0
    assert not network.listens.diagonal().any()
    assert network.listens.nnz // 2 + network.loops_dropped + network.repeats_merged == 100_000
    arcs, group = network.listens.tocoo(), network.get_group_indices()
    mixing = np.histogram2d(group[arcs.row], group[arcs.col], bins=3)[0] / arcs.nnz
    drawn = np.outer(shares / (1 - shares), shares) * (1 - homophily)
    np.fill_diagonal(drawn, shares * homophily)
    np.testing.assert_allclose(mixing, (drawn + drawn.T) / 2, atol=0.005)


def test_with_one_group_every_tie_is_inside_it():
    assert build_network(size=5000, homophily=0).listens.nnz == pytest.approx(50_000, rel=0.01)
