"""The served portal: its routes behind its access rules, on a socket."""

import logging
import os
import socket
from typing import Any

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Request

from fivetran_lineage import __version__
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.web import api, run_routes, steward_routes
from fivetran_lineage.web.access import routes as access
from fivetran_lineage.web.access.gate import Gate
from fivetran_lineage.web.access.guards import Viewer, public
from fivetran_lineage.web.access.refusals import answer_faults
from fivetran_lineage.web.access.screen import Screen
from fivetran_lineage.web.hooks import routes as hooks
from fivetran_lineage.web.live import Live
from fivetran_lineage.web.runs import Runs
from fivetran_lineage.web.slack import routes as slack
from fivetran_lineage.web.slack.bot import Bot

_own = APIRouter()
ROUTERS = [
    _own,
    api.router,
    steward_routes.router,
    access.router,
    run_routes.router,
    hooks.router,
    slack.router,
]


def create_app(live: Live, host: str = "127.0.0.1") -> FastAPI:
    # FastAPI's own pages are unguarded, and load their scripts from a CDN.
    app = FastAPI(title="Lineage", version=__version__, openapi_url=None, redirect_slashes=False)
    app.state.live = live
    app.state.runs, app.state.inbox, app.state.slack = Runs(live), hooks.Inbox(), Bot(live)
    app.state.gate = gate = Gate(live.settings.portal, host)
    app.add_middleware(Screen, gate=gate)
    answer_faults(app)
    for router in ROUTERS:
        app.include_router(router)
    return app


@_own.get("/health", dependencies=[Depends(public)])
async def health() -> dict[str, str]:
    """Answers whoever asks, so it tells nothing about the project."""
    return {"status": "ok"}


@_own.get("/api/openapi.json", include_in_schema=False)
def openapi(request: Request, _: Viewer) -> dict[str, Any]:
    app: FastAPI = request.app
    return app.openapi()


def listen(host: str, port: int) -> socket.socket:
    """Bound here, since uvicorn would log a fault and exit with a code of its own."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        why = os.strerror(number) if number > 0 else "No such host"
        raise InputError(
            f"Cannot listen on {host}, port {port}. {why}. Choose another --host or --port."
        ) from None
    # asyncio does not set this on a socket that it is given, and each reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: FastAPI, listener: socket.socket) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("fivetran_lineage").setLevel(logging.INFO)
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # Addresses carry sign-in codes, and what people search for.
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=10,
    )
    uvicorn.Server(config).run([listener])
