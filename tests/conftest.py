import os

import pytest
from hypothesis import settings

from abm import extend

# Rich and Typer read these when they are imported or when a console is created, so a fixture would be too late.
# Subprocesses inherit the result. A fixed size also overrides that of a real terminal.
TERMINAL_VARIABLES = (
    *("FORCE_COLOR", "NO_COLOR", "PY_COLORS", "PYTHON_COLORS", "COLORTERM", "GITHUB_ACTIONS"),
    *("TTY_COMPATIBLE", "TTY_INTERACTIVE", "TERMINAL_WIDTH", "TYPER_USE_RICH", "_TYPER_FORCE_DISABLE_TERMINAL"),
)
for variable in TERMINAL_VARIABLES:
    os.environ.pop(variable, None)
os.environ.update(COLUMNS="80", LINES="25", TERM="dumb")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def use_temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def restore_extension_registry():
    before = dict(extend.REGISTRY)
    yield
    extend.REGISTRY.clear()
    extend.REGISTRY.update(before)


@pytest.fixture(autouse=True)
def allow_threads_for_small_replicates(monkeypatch):
    """Tests of several jobs use small societies, which would otherwise run one at a time."""
    monkeypatch.setattr("abm.execution.scheduler.MIN_AGENT_STEPS_FOR_THREADS", 0)
