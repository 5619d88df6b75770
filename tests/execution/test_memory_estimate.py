import signal
import subprocess
import sys
import tracemalloc
from functools import partial

import pytest

import abm
from abm import memory_limits
from abm.engine import Simulation, build_context
from abm.execution.memory_estimate import estimate_memory
from abm.networks import build_network_source

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="caps on memory are read on Linux alone")
CONTACT = {"kind": "contact", "new_ties": 10, "at": [1, 2]}
CLAIMS = {"world": None, "claims": {name: {} for name in "abcd"}}
POPULAR_FEED = {"feed": {"ranking": "popular", "max_age": 40}, "steps": 40}


def load_and_estimate(name, overrides):
    scenario = abm.load_scenario(name, overrides)
    return scenario, estimate_memory(build_network_source(scenario))


def trace_memory(action):
    """The bytes that an action's result holds, and its peak."""
    tracemalloc.start()
    try:
        _result = action()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def test_an_agent_takes_under_200_bytes_while_stepping():
    scenario = abm.load_scenario("baseline", {"network.size": 100_000})

    def start():
        return Simulation(build_context(scenario, build_network_source(scenario)(0), 0), "control")

    start()
    assert 50 < trace_memory(start)[0] / 100_000 < 200


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("baseline", {"network.size": 100_000, "steps": 3}),
        ("conspiracy", {"network.size": 100_000}),
        ("baseline", {"network.size": 100_000, "steps": 3, "agents.rewire_rate": 0.02}),
        ("baseline", {"network.size": 50_000, "steps": 3, "network.shuffle": True}),
        ("baseline", {"network.size": 50_000, "steps": 20, "record.snapshots": list(range(20))}),
        ("baseline", {"network": {"kind": "complete", "size": 1500}, "steps": 3}),
        ("baseline", {"network.size": 20_000, "steps": 3, "arms.a": CONTACT, "record.agent_replicates": 0}),
        ("baseline", {"network.size": 20_000, "steps": 3, "arms.a": CONTACT | {"coverage": 0.5, "groups": "sceptics"}}),
        (
            "baseline",
            {"network.size": 5000, "steps": 3, "replicates": 6, "record.agent_replicates": 6, "arms.a": CONTACT},
        ),
        ("baseline", {"network.size": 20, "steps": 30_000}),
        ("baseline", {"network.size": 20, "steps": 1000, "replicates": 50}),
        ("baseline", {"network.size": 30_000, "steps": 3, **CLAIMS}),
        ("baseline", {"network.size": 1000, "steps": 30, "replicates": 3, "record.agent_replicates": 3, **CLAIMS}),
        ("baseline", {"network.size": 20, "steps": 5000, **CLAIMS}),
        ("baseline", {"network.size": 20_000, "record.agent_replicates": 0, **POPULAR_FEED}),
        ("baseline", {"network.size": 20_000, "record.cascades": True, **POPULAR_FEED}),
    ],
)
def test_the_estimate_of_memory_is_near_the_peak(name, overrides):
    scenario, estimate = load_and_estimate(name, {"replicates": 1} | overrides)
    abm.run(abm.load_scenario(scenario, {"network.size": 20, "replicates": 1}))  # loads the compiled code
    _, peak = trace_memory(lambda: abm.run(scenario, jobs=1))
    assert 0.6 < peak / (estimate.replicate + estimate.results) < 1.3


@linux_only
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--set", "network.size=40000000"], "One society of 40,000,000 agents and 200,000,000 ties needs"),
        (["run", "--set", "replicates=400000"], "Use fewer replicates"),
        (["sweep", "--vary", "network.size=100,40000000"], "One society of 40,000,000 agents"),
    ],
)
def test_a_job_too_large_for_a_cap_on_memory_is_refused_before_it_starts(tmp_path, arguments, cause):
    capped = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (6 << 30,) * 2); import abm.cli.process as p; p.main()"
    line = [sys.executable, "-c", capped, arguments[0], "baseline", *arguments[1:], "--out", tmp_path / "out"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), (tmp_path / "out").exists()) == (2, 1, False)
    assert cause in done.stderr


@linux_only
@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/slurm/job/step", "slurm/job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_the_cap_of_a_container_or_a_batch_job_counts(tmp_path, monkeypatch, line, file):
    for name, text in {"cgroup": line, "memory.max": "max\n", file: "1000\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory_limits, "PROCESS_CGROUP_FILE", tmp_path / "cgroup")
    monkeypatch.setattr(memory_limits, "CGROUP_ROOT", tmp_path)
    with pytest.raises(abm.InputError, match="there is room for"):
        abm.run("baseline")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_command_that_is_deep_in_native_code(tmp_path):
    plugin = tmp_path / "endless.py"
    # With a long switch interval, the other thread prints only once the native call has released the GIL.
    plugin.write_text(
        "import hashlib, sys, threading\nsys.setswitchinterval(1000)\nready = threading.Event()\n"
        "threading.Thread(target=lambda: (ready.wait(), print(flush=True))).start()\n"
        "ready.set()\nhashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)\n"
    )
    line = [sys.executable, "-m", "abm", "check", "baseline", "--plugin", plugin]
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job would ignore it
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint
    ) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), process.stderr.read().startswith("Stopped at once")) == (130, True)
        finally:
            process.kill()
