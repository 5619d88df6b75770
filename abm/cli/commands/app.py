"""`abm app`."""

import os
from typing import Annotated
lazy import webbrowser

import typer

from abm.cli import EXIT_INTERRUPTED
from abm.cli.options import Overrides, Plugins, Source, load_with_overrides
from abm.cli.terminal import COMPILING_MESSAGE, console, stderr_console
lazy from abm.app.server import serve_app
lazy from abm.compiler import on_first_compile


def open_app(
    source: Source = "conspiracy",
    overrides: Overrides = None,
    plugins: Plugins = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 takes any free one.")] = 8765,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Show the address, and open no browser.")] = False,
) -> None:
    """Watch control beside treatment, live in the browser."""

    def announce_address(address: str) -> None:
        console.print(f"The app is at {address} (Ctrl-C stops it)", soft_wrap=True)
        if not no_browser:
            webbrowser.open(address)

    scenario = load_with_overrides(source, overrides, plugins)
    with on_first_compile(lambda: console.print(COMPILING_MESSAGE)):
        try:
            serve_app(scenario, port, announce_address)
        except KeyboardInterrupt:
            stderr_console.print("Stopped.")
            # A plain exit would wait for the thread of every tab that is playing, and there is nothing to save.
            os._exit(EXIT_INTERRUPTED)
