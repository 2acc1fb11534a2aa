"""Serves a run's directory on loopback."""

from __future__ import annotations

import mimetypes
import secrets
import socket
from pathlib import Path
from typing import Protocol

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from mathstation.state import RunError
from mathstation.state.database import Database, members
from mathstation.web import rendering
from mathstation.web.addresses import Address, Missing
from mathstation.web.guard import Guard


class Dashboard(Protocol):
    site: rendering.Site
    routes: list[Route]
    """Besides the pages."""

    def page(self, here: Address, words: str) -> str: ...

    def pulse(self) -> str:
        """Changes whenever a page may have, and costs next to nothing."""


def dashboard_of(directory: Path, problem: Path | None) -> Dashboard:
    if (directory / Database.FILE_NAME).is_file() or members(directory):
        from mathstation.web.station import StationDashboard

        return StationDashboard(directory, problem)
    from mathstation.web.regression import RegressionDashboard

    dashboard = RegressionDashboard(directory)
    if problem:
        raise RunError(f"{directory} holds a run of srharness, which needs no --problem")
    return dashboard


def application(dashboard: Dashboard, token: str) -> Guard:
    def page(request: Request) -> Response:
        here, words = Address.parse(request.path_params["path"]), request.query_params.get("q", "")
        return HTMLResponse(dashboard.page(here, words))

    def static(request: Request) -> Response:
        if (name := request.path_params["name"]) not in rendering.STATIC:
            raise Missing
        kept = {"cache-control": "private, max-age=86400"}
        return Response(rendering.STATIC[name], 200, kept, mimetypes.guess_type(name)[0])

    def fault(request: Request, error: Exception) -> Response:
        nested = request.url.path.count("/") > 2
        missing = isinstance(error, Missing)
        facts = {"cause": "There is no such page." if missing else str(error)}
        text = dashboard.site.render(Address("fault", nested), "fault", facts)
        return HTMLResponse(text, 404 if missing else 500)

    routes = [
        *dashboard.routes,
        Route("/pulse", lambda request: PlainTextResponse(dashboard.pulse())),
        Route("/static/{name}", static),
        Route("/{path:path}", page),
    ]
    handlers = {Missing: fault, ValueError: fault, OSError: fault}
    app = Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=handlers)
    return Guard(app, token)


class Server:
    """Listens from the moment that it is made. Port 0 is any free one."""

    def __init__(self, dashboard: Dashboard, port: int = 0) -> None:
        rendering.prepare()
        dashboard.page(Address("index"), "")
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise RunError(f"cannot listen on port {port}: {error.strerror}") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        token = secrets.token_hex(16)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            application(dashboard, token),
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=1,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True
