import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support.scenarios import select_rows, write_gml
from typer.testing import CliRunner

import abm
from abm.cli.main import COMMAND_SECTIONS, app

SMALL = ["--set", "network.size=200", "--set", "replicates=4", "--no-figures"]


def invoke_command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_run_prints_the_effects_and_where_the_files_are():
    result = invoke_command("run", "conspiracy")
    (directory,) = Path("outputs").iterdir()
    row = select_rows(
        abm.load_results(directory).effects, arm="second_order", group="sceptics", measure="public_support"
    ).iloc[0]
    numbers = (re.escape(f"{value:+.4f}") for value in (row.effect, row.ci_low, row.ci_high))
    assert re.search(r"second_order +{} +{} to {} +helps".format(*numbers), result.stdout)
    assert re.findall(r"Effects on (.*):", result.stdout) == ["all agents", "sceptics"]
    assert f"Results are in {directory}" in result.stdout
    assert (directory / "figures" / "effects.png").read_bytes().startswith(b"\x89PNG")
    assert result.exit_code == 0


def test_run_without_arms_prints_levels():
    output = invoke_command("run", "baseline", *SMALL, "--out", "out").stdout
    level = select_rows(abm.load_results("out").timeseries, group="all", step=150)["polarization"].mean()
    assert re.search(rf"polarization +0\.\d+ +{level:.4f}", output)
    assert not Path("out/figures").exists()


def test_one_replicate_is_given_no_verdict():
    output = invoke_command("run", "conspiracy", *SMALL, "--set", "replicates=1").stdout
    assert "One replicate gives no interval" in output
    assert "helps" not in output


def test_names_appear_as_typed_and_a_warning_appears_once():
    result = invoke_command("run", "baseline", *SMALL, "--set", 'arms.[b]:smile:[/x]={kind="consensus_message", at=1}')
    assert "[b]:smile:[/x]" in result.stdout
    assert result.stderr.count("Warning: Arm '[b]:smile:[/x]' cannot have any effect") == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "nowhere.toml"],
        ["run", "baseline", "--set", "steps"],
        ["run", "baseline", "--set", "agents.myside=1"],
        ["run", "baseline", "--jobs", "0"],
        ["check", "baseline", "--set", "agents.prior=nan"],
        ["check", "baseline", "--set", 'network={path="none.gml"}', "--set", "groups={a={}}"],
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(arguments):
    result = invoke_command(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: ")
    assert not list(Path().iterdir())


def test_help_lists_each_command_once_under_its_section():
    sections = re.findall(r"^(\w.*):\n((?:  .*\n)+)", invoke_command("--help").stdout, re.MULTILINE)
    listed = {title: re.findall(r"^  (\w+)", body, re.MULTILINE) for title, body in sections if title != "Options"}
    assert listed == {title: list(commands) for title, commands in COMMAND_SECTIONS.items()}


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "conspiracy"),
        ("sweep", "conspiracy", "--vary", "agents.myside=0,0.1", "--measure", "falsification"),
        ("robustness", "conspiracy", "--draws", "10", "--measure", "falsification"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_falsification_is_defined_before_its_first_table(arguments):
    output = invoke_command(*arguments, "--set", "network.size=50", "--set", "replicates=2", "--no-figures").stdout
    assert output[output.index("falsification") :].startswith("falsification is of preferences: the share who say")


def test_list():
    assert {"baseline", "conspiracy", "doubt", "flood"} <= set(
        re.findall(r"^\w+", invoke_command("list").stdout, re.MULTILINE)
    )


def test_check_prints_a_whole_scenario_and_the_size_of_the_job():
    output = invoke_command("check", "conspiracy", "--set", "steps=100").stdout
    assert tomllib.loads(output)["arms"]["nudge"][0]["discernment_gain"] == 0.1
    assert "4 arms x 30 replicates x 2,000 agents x 100 steps = 24,000,000 agent-steps" in output


def test_check_reads_the_network():
    write_gml({1: "a", 2: "a", 3: "b"}, [(1, 2), (1, 2), (3, 3)])
    Path("s.toml").write_text('network = { path = "net.gml", direction = "listens_to" }')
    report = "3 agents (everyone 3), 1 arc; 1 loop dropped, 1 repeat merged; 2 agents with nobody to hear"
    assert report in invoke_command("check", "s.toml").stdout


def test_a_progress_bar_shows_on_a_terminal_only():
    def get_stderr(**environment):
        arguments = [sys.executable, "-m", "abm", "run", "baseline", *SMALL]
        return subprocess.run(arguments, capture_output=True, text=True, env=os.environ | environment).stderr

    assert "100%" in get_stderr(TTY_COMPATIBLE="1", TERM="xterm")
    assert get_stderr(TTY_COMPATIBLE="0") == ""


def test_output_is_utf_8_whatever_the_locale():
    arguments = [sys.executable, "-m", "abm", "check", "baseline", "--set", "description=Größe 大"]
    output = subprocess.run(arguments, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    assert tomllib.loads(output.decode())["description"] == "Größe 大"


def test_help_and_check_import_nothing_heavy():
    script = "import sys, abm.cli.main, abm.cli.formatting.overview; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "pandas", "mesa", "scipy"} & set(modules)


def test_options_that_take_a_key_and_a_value_share_one_message():
    abm.sweep({"steps": 2, "replicates": 2, "network": {"size": 50}}, {"seed": [1, 2]}, out="out", figures=False)
    for *command, option in [("plot", "out", "--where"), ("compare", "out", "--point"), ("check", "doubt", "--set")]:
        result = invoke_command(*command, option, "=1")
        assert result.stderr.startswith(f"Error: {option} =1: must be KEY=VALUE, as in {option} network.")
