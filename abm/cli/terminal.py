"""The terminal: errors, warnings and progress."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from abm.cli import EXIT_BAD_INPUT, EXIT_FAILURE, EXIT_INTERRUPTED
from abm.errors import InputError, ScenarioWarning
lazy from abm.compiler import on_first_compile

# Without markup or emoji codes, users' names appear as typed.
console = Console(markup=False, emoji=False, highlight=False)
stderr_console = Console(markup=False, emoji=False, highlight=False, stderr=True)
COMPILING_MESSAGE = "Compiling the engine. Later runs with the same mechanisms skip this."


def _print_error(error: BaseException, message: str, status: int) -> typer.Exit:
    stderr_console.print("\n".join([message, *getattr(error, "__notes__", ())]), style="red", soft_wrap=True)
    return typer.Exit(status)


@contextmanager
def handle_errors() -> Iterator[None]:
    """Show each warning once, and each error as a message with an exit status."""
    shown = set()

    def show_warning(message: Warning | str, *_args: Any, **_kwargs: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            stderr_console.print(f"Warning: {message}", style="yellow", soft_wrap=True)

    with warnings.catch_warnings():
        warnings.simplefilter("always", ScenarioWarning)
        warnings.showwarning = show_warning
        try:
            yield
        except InputError as error:
            raise _print_error(error, f"Error: {error}", EXIT_BAD_INPUT) from None
        except MemoryError as error:
            advice = "Use fewer --jobs, agents, steps or replicates."
            raise _print_error(error, f"Error: the job does not fit in memory. {advice}", EXIT_FAILURE) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise _print_error(error, f"Error: {error}", EXIT_FAILURE) from None
        except KeyboardInterrupt as error:
            raise _print_error(error, "Stopped.", EXIT_INTERRUPTED) from None


@contextmanager
def show_progress(name: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes each further share done. The bar shows only on a terminal."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    # The workers redraw it, so that with --jobs 1 no other thread works.
    bar = Progress(
        *columns, console=stderr_console, transient=True, auto_refresh=False, disable=not stderr_console.is_terminal
    )
    task, refresh_time = bar.add_task(name, total=1), 0.0

    def advance_bar(share: float) -> None:
        nonlocal refresh_time
        bar.advance(task, share)
        if bar.get_time() > refresh_time + 0.1 or bar.tasks[0].completed > 0.999999:
            refresh_time = bar.get_time()
            bar.refresh()

    with bar, on_first_compile(lambda: stderr_console.print(COMPILING_MESSAGE)):
        yield advance_bar
