import socket
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from distributed import Client, LocalCluster, Worker, get_worker
from support.scenarios import ROOT, load_small_scenario
from typer.testing import CliRunner

import abm
from abm.cli.main import app
from abm.execution import tasks
from abm.execution.executors import cluster

VARY = {"agents.myside": [0.1, 0.2, 0.3]}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """A scheduler and two worker processes on loopback. They have their own working directory."""
    directory = tmp_path_factory.mktemp("workers")
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, local_directory=directory, scheduler_kwargs=scheduler, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--no-nanny"]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        client.processes = [subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client
        finally:
            for process in client.processes:
                process.kill()
                process.wait()


def assert_tables_equal(left, right, *tables):
    for table in tables:
        pd.testing.assert_frame_equal(getattr(left, table), getattr(right, table), check_exact=True)


def test_a_run_on_a_cluster_is_the_same(client):
    arguments = ["run", "conspiracy", "--set", "network.size=120", "--set", "replicates=3", "--no-figures"]
    result = CliRunner().invoke(app, [*arguments, "--out", "out", "--scheduler", client.scheduler.address])
    assert result.exit_code == 0, result.output
    assert_tables_equal(
        abm.load_results("out"), abm.run(load_small_scenario()), "timeseries", "effects", "agents", "snapshots"
    )


def test_claims_and_cascades_on_a_cluster_are_the_same(client):
    scenario = ROOT / "tests" / "stored" / "claims-format-2" / "scenario.toml"
    local = abm.run(scenario)
    assert_tables_equal(abm.run(scenario, client=client), local, "cascades", *local.get_tables())


def test_a_power_analysis_on_a_cluster_is_the_same(client):
    design = {"arm": "nudge", "measure": "brier", "sample_sizes": 40, "assignments": ["individual", "cluster"]}
    local, remote = (
        abm.estimate_power(load_small_scenario(), **design, experiments=3, client=each) for each in (None, client)
    )
    pd.testing.assert_frame_equal(remote.experiments, local.experiments, check_exact=True)


def test_extensions_are_sent_from_a_module_that_workers_lack(client, monkeypatch):
    Path("my_measures.py").write_text(
        "import abm\nlazy import operator\ndef half(x):\n    return operator.truediv(x, 2)\n"
        "@abm.extend.measure\ndef halved(agents):\n    return half(agents.credence.mean())\n"
    )
    monkeypatch.syspath_prepend(".")
    __import__("my_measures")
    scenario = load_small_scenario(**{"record.measures": ["halved"]})
    assert_tables_equal(abm.sweep(scenario, VARY, client=client), abm.sweep(scenario, VARY), "outcomes")


@pytest.mark.parametrize("package", [abm, nx])
def test_workers_with_another_version_are_refused(client, monkeypatch, package):
    monkeypatch.setattr(package, "__version__", "99")
    with pytest.raises(abm.InputError, match=f"A worker has {package.__name__} .* this machine has 99"):
        abm.run(load_small_scenario(), client=client)


def test_a_network_is_sent_once_and_a_dead_worker_costs_only_time(client, monkeypatch):
    nx.write_gml(nx.random_regular_graph(20, 2000, seed=1), "net.gml")
    scenario = {"network": {"path": "net.gml"}, "steps": 100, "replicates": 30}
    expected, done, sent, submit, get = abm.sweep(scenario, VARY), [], [], client.submit, client.get

    def measure_and_submit(function, payload, **options):
        sent.append(len(payload))
        return submit(function, payload, **options)

    def measure_and_get(graph, key, **options):
        sent.append(sum(len(each) for each in graph[key].args if isinstance(each, bytes)))
        return get(graph, key, **options)

    def progress(share):
        Path("net.gml").unlink(missing_ok=True)
        done.append(share)
        if len(done) == 3:
            client.processes[0].kill()

    monkeypatch.setattr(client, "submit", measure_and_submit)
    monkeypatch.setattr(client, "get", measure_and_get)
    assert_tables_equal(abm.sweep(scenario, VARY, client=client, progress=progress), expected, "outcomes", "replicates")
    assert len(sent) > 30
    assert sum(size >= 4 * 20 * 2000 for size in sent) == 1
    assert len(client.nthreads()) == 1


@pytest.fixture
def run_with_worker_deaths(tmp_path, monkeypatch):
    """Runs on one in-process worker, which is replaced each time that it starts a replicate listed in `deaths`."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    workers, execute = [], tasks.Task.execute

    async def replace_worker(scheduler):
        if workers:
            await scheduler.remove_worker(workers[-1].address, stimulus_id="test", expected=False)
        workers.append(Worker(scheduler.address, nthreads=1, local_directory=tmp_path, **options))
        await workers[-1]

    async def close_workers():
        for worker in workers:
            await worker.close()

    def run(scenario, deaths):
        def execute_or_die(task, progress):
            if (replicate := task.runs[0][0]) in deaths and get_worker() is workers[-1]:
                deaths.remove(replicate)
                client.sync(replace_worker, local.scheduler)
            return execute(task, progress)

        monkeypatch.setattr(tasks.Task, "execute", execute_or_die)
        return abm.run(scenario, client=client)

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options) as local,
        Client(local, set_as_default=False) as client,
    ):
        client.sync(replace_worker, local.scheduler)
        yield run
        client.sync(close_workers)


def make_scenario_with_many_large_arrays():
    graph = nx.random_regular_graph(4, 4200, seed=1)
    traits = ("prior", "myside", "forgetting", "peer_trust")
    for name in traits:
        nx.set_node_attributes(graph, {node: (1 + node % 7) / 10 for node in graph}, name)
    agents = {name: {"column": name, "scale": [0, 1], "onto": [0, 0.9]} for name in traits}
    return abm.load_scenario({"network": graph, "agents": agents, "steps": 2, "replicates": 24})


@pytest.mark.parametrize("deaths", [range(2, 20, 2), [3] * 4], ids=["unrelated", "in one replicate"])
def test_worker_deaths_do_not_end_a_study_on_a_supplied_network(run_with_worker_deaths, deaths):
    scenario, remaining = make_scenario_with_many_large_arrays(), list(deaths)
    expected = abm.run(scenario)
    assert_tables_equal(run_with_worker_deaths(scenario, remaining), expected, "timeseries")
    assert not remaining


def test_a_replicate_that_kills_every_worker_is_named(run_with_worker_deaths):
    with pytest.raises(OSError, match="8 workers died in turn while assigned replicate 3 "):
        run_with_worker_deaths(make_scenario_with_many_large_arrays(), [3] * 12)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(abm.InputError, match="No Dask scheduler answers"):
            abm.run(load_small_scenario(), client=f"tcp://127.0.0.1:{closed.getsockname()[1]}", out="out")
    assert not Path("out").exists()


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    with pytest.raises(abm.InputError, match=r"\.\[cluster\]"):
        import_module(cluster.__name__)
