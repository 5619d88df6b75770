"""Serves the dashboard on the loopback interface only, with no outgoing request."""

import errno
import os
import socket
import warnings
from collections.abc import Callable
from importlib.metadata import distributions
from threading import Thread
from time import sleep

lazy import uvicorn
lazy from solara.server import server as solara_server
lazy from solara.server import settings
lazy from solara.server.starlette import lifespan, routes
lazy from starlette.applications import Starlette
lazy from starlette.datastructures import Headers, MutableHeaders
lazy from starlette.middleware import Middleware
lazy from starlette.middleware.trustedhost import TrustedHostMiddleware
lazy from starlette.routing import Mount
lazy from starlette.staticfiles import StaticFiles
lazy from starlette.types import ASGIApp, Message, Receive, Scope, Send
lazy from starlette.websockets import WebSocketClose

from abm.errors import InputError, ScenarioWarning, build_missing_extra_error, join_items
from abm.scenario import Scenario
lazy from abm.app.page import INITIAL_SETUPS
lazy from abm.app.setup import Setup
lazy from abm.app.simulation import PairedSimulation

HOST = "127.0.0.1"
REQUIRED_PACKAGES = ("altair", "solara-server", "solara-assets")
# Solara reads its settings once, on import, so every import that leads to it must stay lazy.
SOLARA_SETTINGS = {
    "SOLARA_APP": "abm.app.page",
    "SOLARA_MODE": "production",  # which makes no check of versions
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",
    "SOLARA_ASSETS_PROXY": "true",  # the page asks this server for scripts, and not a public one
    "SOLARA_ASSETS_FONTAWESOME_ENABLED": "false",
    "SOLARA_KERNEL_CULL_TIMEOUT": "30m",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_TITLE": "abm",
}
SCRIPTS_ROUTE = "/_solara/cdn"
# Solara's own route for scripts would download any that it lacks.
EXCLUDED_ROUTES = (SCRIPTS_ROUTE, "/static/public", "/resourcez")
# The browser then refuses the page any request to another server. Vue compiles its templates with eval.
CONTENT_SECURITY_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def serve_app(scenario: Scenario, port: int, on_ready: Callable[[str], object]) -> None:
    """Serve until Ctrl-C. `on_ready` is given the address."""
    if missing := [name for name in REQUIRED_PACKAGES if not any(distributions(name=name))]:
        raise build_missing_extra_error(join_items(missing), "app")
    with _open_listener(port) as listener:
        server = _build_server(scenario)
        # Not the main thread, so that Ctrl-C need not wait for open tabs or for a step.
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            sleep(0.02)
        if server.started:
            on_ready(f"http://{HOST}:{listener.getsockname()[1]}")
        while thread.is_alive():
            sleep(0.2)
    raise OSError("the app's server stopped.")


def _open_listener(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        reason = "is in use, perhaps by another abm app" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise InputError(f"Port {port} {reason}. Choose another with --port, or any free one with --port 0.") from None


def _build_server(scenario: Scenario) -> uvicorn.Server:
    for name in [name for name in os.environ if name.upper().startswith("SOLARA_")]:
        del os.environ[name]
    os.environ.update(SOLARA_SETTINGS)
    setup = Setup.from_scenario(scenario)
    # The page shows these itself.
    warnings.simplefilter("ignore", ScenarioWarning)
    # Any error in the scenario, and any compiling, comes before the page is offered.
    PairedSimulation({"setup": setup}).step()
    app = _build_web_app()
    INITIAL_SETUPS[scenario.name] = setup
    return uvicorn.Server(uvicorn.Config(app, loop="asyncio", log_level="error", ws_per_message_deflate=False))


def _build_web_app() -> Starlette:
    """Solara's web application, with only the routes that the dashboard needs."""
    # Of Jupyter's extension directories, which include the user's own, keep the one that has the page's widgets.
    directories = solara_server.nbextensions_directories
    directories[:] = [directory for directory in directories if (directory / "jupyter-vuetify").is_dir()][:1]
    # This is about pages inside frames.
    warnings.filterwarnings("ignore", "Cookies with samesite=none")
    scripts = Mount(SCRIPTS_ROUTE, StaticFiles(directory=settings.assets.proxy_cache_dir))
    return Starlette(
        routes=[scripts, *(route for route in routes if route.path not in EXCLUDED_ROUTES)],
        middleware=[Middleware(TrustedHostMiddleware, ["127.0.0.1", "localhost"]), Middleware(_require_same_origin)],
        lifespan=lifespan,
    )


def _require_same_origin(app: ASGIApp) -> ASGIApp:
    """Browsers let any site open a WebSocket to this computer, so its origin has to be checked here."""

    async def guard_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
            await send(message)

        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if headers.get("origin") != f"http://{headers['host']}":
                return await WebSocketClose()(scope, receive, send)
        await app(scope, receive, send_with_policy)

    return guard_request
