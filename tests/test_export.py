import re
from dataclasses import replace
from pathlib import Path

import networkx as nx
import pytest
from support.scenarios import load_small_scenario, select_rows
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.networks.exporters import WRITERS
from abm.results.atomic_files import write_atomically

ODD = '$5 & <b>"up"</b>_x'
IDS = ["007", "NA", "1234567890123456789", "Zoë\t" + ODD, "alone"]
ARCS = {(IDS[0], IDS[1]): 1e-05, (IDS[1], IDS[0]): 2.0, (IDS[3], IDS[2]): 0.5, (IDS[0], IDS[3]): 4.0}
READERS = {"out.gexf": nx.read_gexf, "out.graphml": nx.read_graphml}


def run_on_network(path, **network):
    groups = {ODD: {}, "plain": {"prior": 0.9}}
    settings = {"network": {"path": path, "group_by": "group"} | network, "groups": groups}
    return abm.run(abm.load_scenario(settings | {"name": ODD, "steps": 3, "replicates": 1}))


def run_on_file_network(direction="listens_to"):
    """The groups alternate, so that the model's rows are not in the file's order."""
    graph = nx.DiGraph()
    for position, name in enumerate(IDS):
        graph.add_node(
            name, group=["plain", ODD][position % 2], **({"label": f"{ODD}\n{position}"} if position else {})
        )
    graph.add_weighted_edges_from((*ends, weight) for ends, weight in ARCS.items())
    nx.write_graphml_xml(graph, "own.graphml")
    return run_on_network("own.graphml", direction=direction)


@pytest.fixture(scope="module")
def generated():
    return abm.run(load_small_scenario(**{"record.snapshots": [0, 7]}))


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("direction", ["listens_to", "influences"])
def test_networkx_reads_back_the_users_arcs_and_names_and_typed_states(name, direction):
    results = run_on_file_network(direction)
    graph = READERS[name](abm.export_network(results, name))
    assert (list(graph), graph.is_directed(), nx.get_edge_attributes(graph, "weight")) == (IDS, True, ARCS)
    assert direction in Path(name).read_text(encoding="utf-8")
    assert graph.nodes["NA"]["label"] == f"{ODD}\n1"
    assert graph.nodes["007"].get("label", "007") == "007"
    for column, kind in {"group": str, "credence": float, "report": bool}.items():
        values = [value for _, value in graph.nodes(data=column)]
        assert (values, set(map(type, values))) == (results.agents[column].tolist(), {kind})


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("direction", ["listens_to", "influences", "mutual"])
def test_the_same_scenario_runs_alike_on_the_export(name, direction):
    results = run_on_file_network(direction)
    again = run_on_network(str(abm.export_network(results, name)), direction=direction)
    assert (again.network().listens != results.network().listens).nnz == 0
    assert again.agents[["id", "group", "credence"]].equals(results.agents[["id", "group", "credence"]])


def test_the_graph_in_memory_is_the_one_in_the_file(generated):
    arm = generated.scenario.arm_names[1]
    graph = abm.to_networkx(generated, arm)
    written = nx.read_graphml(abm.export_network(generated, "out.graphml", arm), node_type=int)
    assert dict(graph.nodes(data=True)) == dict(written.nodes(data=True))
    assert (type(graph), type(written), graph.edges) == (nx.Graph, nx.Graph, written.edges)
    assert graph.number_of_edges() == generated.network().listens.nnz // 2
    assert [value for _, value in graph.nodes(data="credence")] == list(
        select_rows(generated.agents, arm=arm)["credence"]
    )
    assert (graph.graph["arm"], graph.graph["direction"]) == (arm, "mutual")


def test_an_earlier_step_has_that_steps_states_and_none_of_the_lasts(generated):
    graph = abm.to_networkx(generated, step=7)
    taken = select_rows(generated.snapshots, arm="control", step=7)
    assert nx.get_node_attributes(graph, "credence") == dict(zip(taken["id"], taken["credence"], strict=True))
    assert "post" not in graph.nodes[0] and "reached" in graph.nodes[0]


def test_a_sample_of_the_agents_is_not_passed_off_as_all(generated):
    sampled = replace(generated, snapshots=generated.snapshots.query("id < 50"))
    with pytest.raises(abm.InputError, match=re.escape("only 50 of the 120 agents were kept")):
        abm.to_networkx(sampled, step=7)


def test_rewired_ties_are_given_for_the_last_step_and_not_for_a_step_before():
    results = abm.run(load_small_scenario(**{"agents.rewire_rate": 0.2, "replicates": 1, "record.snapshots": [7]}))
    rewired = nx.from_scipy_sparse_array(results.network().listens)
    assert abm.to_networkx(results).edges == nx.Graph(list(rewired.edges)).edges
    with pytest.raises(abm.InputError, match="ties changed during arm 'control'"):
        abm.to_networkx(results, step=7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arm": "contrl"}, "Did you mean 'control'?"),
        ({"replicate": 1}, "record.agent_replicates"),
        ({"step": -1}, "step = -1: must be an integer"),
        ({"step": 5}, "kept only at steps 0, 7, "),
        ({"path": "out.csv"}, "must end in .gexf or .graphml"),
        ({"path": "nowhere/out.gexf"}, "cannot be written"),
    ],
)
def test_a_bad_request_is_named_and_leaves_no_file(generated, arguments, message):
    with pytest.raises(abm.InputError, match=re.escape(message)):
        abm.export_network(generated, **{"path": "out.gexf"} | arguments)
    assert list(Path().iterdir()) == []


def test_a_character_that_xml_cannot_hold_is_refused(generated):
    with pytest.raises(abm.InputError, match="which XML cannot hold"):
        abm.export_network(replace(generated, agents=generated.agents.assign(label="a\x0bb")), "out.gexf")
    assert list(Path().iterdir()) == []


def test_the_command_says_what_it_wrote_and_overwrites_nothing():
    abm.run(load_small_scenario(replicates=1), out="study", figures=False)
    first = CliRunner().invoke(app, ["export", "study", "out.GEXF", "--step", "0"])
    assert first.exit_code == 0 and "120 agents" in first.stdout and "step 0. Ties are mutual." in first.stdout
    written = Path("out.GEXF").read_bytes()
    second = CliRunner().invoke(app, ["export", "study", "out.GEXF"])
    assert (second.exit_code, Path("out.GEXF").read_bytes()) == (2, written)
    assert "overwrites nothing" in second.stderr


def test_the_target_does_not_exist_until_the_export_is_complete(monkeypatch):
    """What a kill at any line of the output would leave behind."""
    write_lines, target_existed = WRITERS[".gexf"], []

    def observe_lines(graph):
        for line in write_lines(graph):
            target_existed.append(Path("out.gexf").exists())
            yield line

    monkeypatch.setitem(WRITERS, ".gexf", observe_lines)
    abm.export_network(abm.run(load_small_scenario(replicates=1)), "out.gexf")
    assert set(target_existed) == {False} and list(Path().iterdir()) == [Path("out.gexf")]


def test_a_file_created_during_a_write_is_not_overwritten():
    target = Path("out.gexf")
    with pytest.raises(abm.InputError, match=r"out\.gexf exists"), write_atomically(target) as temporary_path:
        temporary_path.write_text("new")
        target.write_text("concurrent")
    assert target.read_text() == "concurrent" and list(Path().iterdir()) == [target]
