"""The served portal: its routes, behind its access rules."""

from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request

from fivetran_lineage import __version__
from fivetran_lineage.web import api, event_routes, run_routes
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
    access.router,
    run_routes.router,
    event_routes.router,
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
