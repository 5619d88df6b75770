import errno
import signal
import subprocess
import sys
from importlib import import_module, metadata
from io import BytesIO
from pathlib import Path

import jinja2
import numpy as np
import pytest
from support.scenarios import load_small_scenario, write_gml

import abm
from abm import introspection
from abm.api import RESULT_TYPES
from abm.execution import tasks
from abm.execution.checkpoint import Checkpoint
from abm.results.base import StudyResults
from abm.results.package_versions import fingerprint_packages
from abm.studies.protocol import ExecutionOptions, StudyPlan, execute_study
from abm.studies.sweep.point import summarise_replicate

VARY = {"agents.myside": [0.1, 0.2, 0.3]}
KEY = bytes(range(32))


def read_output_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.name != "provenance.json"}


def run_sweep(scenario=None, vary=VARY, out="out", **options):
    return abm.sweep(scenario or load_small_scenario(), vary, out=out, figures=False, **options)


def interrupt_study(study, *arguments, **options):
    """Press Ctrl-C half way."""
    done = []

    def progress(share):
        done.append(share)
        if sum(done) > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        study(*arguments, **options, jobs=1, progress=progress)
    assert "--resume" in stop.value.__notes__[0]


@pytest.fixture
def executed_arms(monkeypatch):
    """The arms of each replicate that is run."""
    calls, run = [], tasks.run_replicate
    monkeypatch.setattr(tasks, "run_replicate", lambda *arguments: calls.append(arguments[3]) or run(*arguments))
    return calls


def test_a_truncated_or_corrupt_checkpoint_keeps_the_earlier_complete_records():
    file, ends = BytesIO(), []
    checkpoint = Checkpoint(file)
    for number in range(2):
        checkpoint.add_record(
            KEY, [number, {"a": np.arange(6.0).reshape(2, 3).T, "b": np.array(["é", "x"], dtype=object)}]
        )
        ends.append(file.tell())
    content = file.getvalue()
    for cut in range(len(content) + 1):
        for rest in (b"", bytes(255 - byte for byte in content[cut:])):
            reopened = Checkpoint(BytesIO(content[:cut] + rest))
            reopened.add_record(KEY, ["next", None])
            assert [first for first, _ in reopened.read_records(KEY)] == [
                *range(sum(cut >= end for end in ends)),
                "next",
            ]
    arrays = next(checkpoint.read_records(KEY))[1]
    assert (arrays["a"].tolist(), arrays["b"].tolist()) == ([[0, 3], [1, 4], [2, 5]], ["é", "x"])


def test_resuming_runs_only_what_is_missing(executed_arms):
    interrupt_study(run_sweep)
    executed_arms.clear()
    run_sweep(resume=True, jobs=2)
    assert len(executed_arms) == 9 - 4
    run_sweep(out="unbroken")
    assert read_output_files("out") == read_output_files("unbroken")


def test_a_run_resumes_on_any_number_of_jobs(executed_arms):
    scenario = load_small_scenario(**{"record.agent_replicates": 2, "arms.nudge.0.coverage": 0.5})
    interrupt_study(abm.run, scenario, out="out")
    executed_arms.clear()
    resumed = abm.run(scenario, 8, "out", resume=True, figures=False)
    assert sum(map(len, executed_arms)) == 2 * 4
    unbroken = abm.run(scenario, out="unbroken", figures=False)
    assert read_output_files("out") == read_output_files("unbroken")
    assert resumed.provenance | {"created": ""} == unbroken.provenance | {"created": ""}


BLOCKING_PLUGIN = """
import sys
from abm.execution.checkpoint import Checkpoint

def add_and_block(self, key, value, add=Checkpoint.add_record):
    add(self, key, value)
    if len(self) == 4:
        print("blocked", file=sys.__stdout__, flush=True)
        sys.stdin.read()

Checkpoint.add_record = add_and_block
"""


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_a_sweep_that_is_killed_resumes_to_the_same_bytes(signal_number):
    scenario, vary = load_small_scenario(), VARY
    Path("block.py").write_text(BLOCKING_PLUGIN)
    arguments = ["sweep", "conspiracy", "--set", "replicates=3", "--set", "network.size=120", "--plugin", "block.py"]
    with subprocess.Popen(
        [sys.executable, "-m", "abm", *arguments, "--vary", "agents.myside=0.1,0.2,0.3", "--jobs", "1", "--out", "out"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            assert "blocked\n" in iter(process.stdout.readline, "")
            with pytest.raises(abm.InputError, match="still going"):
                run_sweep(scenario, vary, resume=True)
            process.send_signal(signal_number)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert signal_number == signal.SIGKILL or (process.returncode, "--resume" in errors) == (130, True)
    with pytest.raises(abm.InputError, match="its own command with --resume"):
        run_sweep(scenario, vary)
    run_sweep(scenario, vary, resume=True)
    run_sweep(scenario, vary, out="unbroken")
    assert read_output_files("out") == read_output_files("unbroken")


@pytest.mark.parametrize("max_file_bytes", [7000, 30_000])
def test_a_sweep_that_filled_the_disk_resumes(max_file_bytes):
    """A limit on the size of files fails a write as a full disk does: in the checkpoint, and then in a table."""
    resource = pytest.importorskip("resource")
    run_sweep(out="unbroken")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_bytes, limits[1]))
    try:
        with pytest.raises(OSError) as failure:
            run_sweep()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG
    assert [path.name for path in Path("out").iterdir()] == ["unfinished"]
    run_sweep(resume=True)
    assert read_output_files("out") == read_output_files("unbroken")


def test_resuming_is_refused_after_any_change(monkeypatch):
    def define_measure(change):
        Path("rule.py").write_text(
            f"import abm\n@abm.extend.measure\ndef own(agents):\n    return {change}\n", encoding="utf-8"
        )
        abm.extend.load_plugin("rule.py")

    def assert_refused(what, *arguments):
        with pytest.raises(abm.InputError, match=f"changed since it began: {what}\\. "):
            run_sweep(*arguments, resume=True)

    monkeypatch.setattr(abm.extend, "REGISTRY", {})
    define_measure(1)
    path = write_gml(dict.fromkeys(range(3), "a"), [(0, 1)], directed=False)
    scenario = {"network": {"path": path}, "steps": 5, "replicates": 2, "record": {"measures": ["own"]}}
    interrupt_study(run_sweep, scenario)
    assert_refused("the scenario's seed", scenario | {"seed": 2})
    assert_refused("the scenario's sweep", scenario, {"agents.myside": [0.1]})
    with monkeypatch.context() as patch:
        patch.setattr(abm, "__version__", "99")
        assert_refused("the version of abm", scenario)
    define_measure(2)
    assert_refused("the measure 'own'", scenario)
    define_measure(1)
    write_gml(dict.fromkeys(range(3), "a"), [(0, 2)], directed=False)
    assert_refused("the file net.gml", scenario)
    write_gml(dict.fromkeys(range(3), "a"), [(0, 1)], directed=False)
    assert len(run_sweep(scenario, resume=True).points) == 3


def test_with_no_directory_named_the_matching_one_in_outputs_is_resumed():
    interrupt_study(run_sweep, out=True)
    (first,) = Path("outputs").iterdir()
    interrupt_study(run_sweep, load_small_scenario(seed=2), out=True)
    assert run_sweep(out=True, resume=True).folder == first
    with pytest.raises(abm.InputError, match="seed"):
        run_sweep(load_small_scenario(seed=3), out=True, resume=True)
    with pytest.raises(abm.InputError, match="needs out"):
        run_sweep(out=None, resume=True)


def test_resuming_starts_what_never_began_and_overwrites_nothing():
    run_sweep(resume=True)
    with pytest.raises(abm.InputError, match="finished study"):
        run_sweep(resume=True)
    Path("mine/unfinished").mkdir(parents=True)
    Path("mine/unfinished/chapter.txt").write_text("words")
    with pytest.raises(abm.InputError, match="not empty"):
        run_sweep(out="mine", resume=True)


@pytest.mark.parametrize("value", ["{}", "pd.Series([{}])"])
def test_resuming_is_refused_after_a_change_to_what_an_extension_uses(monkeypatch, value):
    def define_measure(number):
        Path("level.txt").write_text(value.format(number), encoding="utf-8")
        abm.extend.load_plugin("rule.py")

    monkeypatch.setattr(abm.extend, "REGISTRY", {})
    code = "import abm, pathlib, numpy as np, pandas as pd\nLEVEL = eval(pathlib.Path('level.txt').read_text())\n"
    Path("rule.py").write_text(
        code + "@abm.extend.measure\ndef own(agents):\n    return np.sum(LEVEL)", encoding="utf-8"
    )
    scenario = {"network": {"size": 50}, "steps": 5, "replicates": 2, "record": {"measures": ["own"]}}
    define_measure(1)
    interrupt_study(run_sweep, scenario)
    define_measure(2)
    with pytest.raises(abm.InputError, match="changed since it began: the measure 'own'"):
        run_sweep(scenario, resume=True)
    define_measure(1)
    assert set(run_sweep(scenario, resume=True).outcomes.query("measure == 'own'")["level"]) == {1}


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("import lab_tools", "return lab_tools.get_level()"),
        ("from lab_tools import get_level", "return get_level()"),
        ("lazy import lab_tools", "return lab_tools.get_level()"),
        ("lazy from lab_tools import get_level", "return get_level()"),
        ("", "from lab_tools import get_level; return get_level()"),
    ],
)
@pytest.mark.parametrize("installed", [True, False])
def test_resuming_is_refused_after_a_change_to_an_imported_helper(monkeypatch, tmp_path, header, body, installed):
    directory = tmp_path / "site-packages"
    (directory / "lab_tools").mkdir(parents=True)
    (directory / "lab_tools/__init__.py").write_text("import lab_base\ndef get_level():\n    return lab_base.read()\n")
    Path("rule.py").write_text(f"import abm\n{header}\n@abm.extend.measure\ndef own(agents):\n    {body}\n")
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    if installed:
        monkeypatch.setattr(introspection, "LIBRARY_DIRECTORIES", (*introspection.LIBRARY_DIRECTORIES, str(directory)))

    def install_helper(level):
        (directory / "lab_base.py").write_text(f"def read():\n    return {level}\n")
        for name in ("lab_tools", "lab_base"):
            monkeypatch.setitem(sys.modules, name, None)  # so that the teardown removes it
            del sys.modules[name]
        abm.extend.load_plugin("rule.py")

    scenario = {"network": {"size": 50}, "steps": 5, "replicates": 2, "record": {"measures": ["own"]}}
    install_helper(1)
    interrupt_study(run_sweep, scenario)
    install_helper(2)
    with pytest.raises(abm.InputError, match="began: the package lab_base" if installed else "began: the measure"):
        run_sweep(scenario, resume=True)
    install_helper(1)
    assert set(run_sweep(scenario, resume=True).outcomes.query("measure == 'own'")["level"]) == {1}


def test_a_library_brings_in_its_requirements_but_not_its_optional_imports():
    @abm.extend.measure
    def own(agents):
        return len(jinja2.Template("a").render())

    assert set(fingerprint_packages([abm.extend.find_extension("measure", "own")])) == {"jinja2", "markupsafe"}


@pytest.mark.parametrize(
    ("kind", "package"),
    [("run", "networkx"), ("sensitivity", "SALib"), ("calibration", "optuna"), ("calibration", "scikit-learn")],
)
def test_a_library_version_is_recorded_and_checked_on_resuming(monkeypatch, kind, package):
    def compute_results(runner):
        list(runner.iterate_results([runner.scenario], summarise_replicate))
        return StudyResults(runner.scenario, provenance={})

    def run_study(progress=None, **options):
        plan = StudyPlan(RESULT_TYPES[kind].kind, load_small_scenario(), compute_results)
        return execute_study(
            plan, ExecutionOptions(out="out", figures=False, progress=progress, **options), None
        ).provenance

    interrupt_study(run_study)
    with monkeypatch.context() as patch:
        patch.setattr(import_module(package.replace("scikit-", "sk")), "__version__", "99", raising=False)
        with pytest.raises(abm.InputError, match=f"began: the version of {package}"):
            run_study(resume=True)
    assert run_study(resume=True)["packages"][package] == metadata.version(package)


def test_a_limit_on_replicates_needs_a_precision():
    with pytest.raises(abm.InputError, match="only limits a precision"):
        abm.run("baseline", max_replicates=50)
