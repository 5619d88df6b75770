import hashlib
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.scenarios import ROOT, load_small_scenario, write_gml

import abm
from abm.scenario.saving import resolve_settings

TABLES = ("timeseries", "effects", "agents")


def run_and_store(scenario=None, out="out"):
    return abm.run(scenario or load_small_scenario(), out=out, figures=False)


def assert_same_tables(left, right):
    for table in TABLES:
        pd.testing.assert_frame_equal(getattr(left, table), getattr(right, table), check_exact=True)


@pytest.mark.parametrize("overrides", [{}, {"replicates": 1}, {"arms": {}}, {"record.agent_replicates": 0}])
def test_stored_results_open_unchanged_and_rerun(overrides):
    results, opened = run_and_store(load_small_scenario(**overrides)), abm.load_results("out")
    assert_same_tables(results, opened)
    assert opened.provenance == results.provenance
    assert resolve_settings(opened.scenario) == resolve_settings(results.scenario)
    assert_same_tables(results, abm.run("out/scenario.toml"))


def test_a_study_on_a_file_names_it_by_hash_and_relative_path(tmp_path, monkeypatch):
    path = write_gml({7: "a", 3: "a", 5: "a"}, [(7, 3), (3, 5)], directed=False)
    results = run_and_store({"network": {"path": path}, "steps": 5}, out="deep/out")
    assert results.provenance["input_sha256"] == {"net.gml": hashlib.sha256(Path(path).read_bytes()).hexdigest()}
    assert not any(str(tmp_path).encode() in file.read_bytes() for file in Path("deep/out").iterdir())
    monkeypatch.chdir(ROOT)
    assert_same_tables(results, abm.run(tmp_path / "deep/out/scenario.toml"))
    (tmp_path / path).unlink()
    assert abm.load_results(tmp_path / "deep/out").agents["id"].tolist() == [7, 3, 5]


def test_names_stay_text_and_steer_no_path():
    names = ["=1+1", "-x", " @a", "'quoted", "NA", "007", "../x", 'a,"b"', "é"]
    results = run_and_store(
        load_small_scenario(name="../../up", arms={name: {"kind": "reassurance", "at": 1} for name in names}), out=True
    )
    assert results.folder.parent == Path("outputs")
    assert_same_tables(results, abm.load_results(results.folder))
    cells = pd.read_csv(results.folder / "effects.csv", dtype=str, keep_default_na=False)["arm"]
    assert not cells.str.match(r"\s*[=+\-@]").any()


def test_default_directories_are_always_new():
    assert len({run_and_store(out=True).folder for _ in range(3)}) == 3


def test_nothing_is_overwritten():
    run_and_store()
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    with pytest.raises(abm.InputError, match="not empty"):
        run_and_store(load_small_scenario(seed=2))
    with pytest.raises(abm.InputError, match="is a file"):
        run_and_store(out="out/effects.csv")
    with pytest.raises(abm.InputError, match="cannot be written"):
        run_and_store(out="out/effects.csv/below")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_an_empty_directory_will_do():
    Path("out").mkdir()
    assert run_and_store().folder == Path("out")


# The command, which prints a line at its first progress report.
ANNOUNCING_COMMAND = """
import functools, os, runpy, abm
run, announce = abm.run, functools.cache(lambda: os.write(1, b"running\\n"))
abm.run = lambda *args, **kwargs: run(*args, **kwargs | {"progress": lambda fraction: announce()})
runpy.run_module("abm", run_name="__main__")
"""


def start_long_run():
    arguments = ["run", "baseline", "--out", "out", "--set", "network.size=200000", "--set", "steps=100000"]
    process = subprocess.Popen(
        [sys.executable, "-c", ANNOUNCING_COMMAND, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell that runs the tests in the background would have the child ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert process.stdout.readline() == "running\n"
    return process


def test_a_running_or_killed_run_passes_for_nothing_and_keeps_its_directory():
    with start_long_run() as process:
        try:
            with pytest.raises(abm.InputError, match="still going"):
                run_and_store()
        finally:
            process.kill()
    assert [path.name for path in Path("out").iterdir()] == ["unfinished"]
    with pytest.raises(abm.InputError, match="killed"):
        abm.load_results("out")


def test_ctrl_c_stops_inside_a_replicate_and_leaves_nothing():
    with start_long_run() as process:
        process.send_signal(signal.SIGINT)
        try:
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert (process.returncode, errors.splitlines()[-1]) == (130, "Stopped.")
    assert not Path("out").exists()


def test_a_failed_run_keeps_the_users_empty_directory():
    Path("out").mkdir()
    with pytest.raises(ZeroDivisionError):
        abm.run(load_small_scenario(), out="out", progress=lambda share: 1 / 0)
    assert Path("out").is_dir()
