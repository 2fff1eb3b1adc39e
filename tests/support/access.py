"""The real app around a stand-in for the project, with a route for each kind of guard."""

import os
from pathlib import Path
from types import SimpleNamespace

from fastapi import Depends, Request, Response
from fastapi.testclient import TestClient
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.web.access.guards import Admin, Steward, Viewer, verifies_itself
from fivetran_lineage.web.app import create_app

from tests.support.portal import entrance

_NOWHERE = Path(os.devnull)


def bare_app(host="127.0.0.1", **portal):
    return create_app(SimpleNamespace(settings=Settings(portal=portal), backlog=_NOWHERE), host)


def probed_app(**portal):
    app = bare_app(**portal)

    def told(principal):
        return [principal.name, principal.role.name.lower(), principal.schemas]

    @app.get("/probe/read")
    def read(principal: Viewer):
        return told(principal)

    @app.post("/probe/write")
    def write(principal: Steward):
        return told(principal)

    @app.post("/probe/admin")
    def admin(principal: Admin):
        return told(principal)

    @app.post("/probe/hook", dependencies=[Depends(verifies_itself)])
    async def hook(request: Request):
        return len(await request.body())

    @app.get("/probe/page")
    def page(_: Viewer):
        return Response(headers={"Content-Security-Policy": "script-src 'self'"})

    @app.get("/")
    def home(_: Viewer):
        return "Reached only if the app has no page of its own."

    return app


def browser(app, url="http://127.0.0.1:8000", address="127.0.0.1", **options):
    """It calls the app in this process, and opens no socket."""
    return TestClient(app, url, client=(address, 50000), follow_redirects=False, **options)


def owners_browser(app, **options):
    """It has opened the address that `lineage serve` prints."""
    client = browser(app, **options)
    client.get(entrance(app))
    return client


def csrf(client):
    return {"X-CSRF-Token": client.get("/api/me").json()["csrf"]}
