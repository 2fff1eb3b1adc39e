"""Serves a project's portal to a test: in the process, or on a free port of loopback."""

import threading
import time
from contextlib import contextmanager

import uvicorn
from fastapi.testclient import TestClient
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.web.access.callers import Caller, Grant
from fivetran_lineage.web.access.guards import identify
from fivetran_lineage.web.app import create_app, listen
from fivetran_lineage.web.live import Live

CSRF = "the-tests-csrf-token"


def app_of(root):
    """The portal of the project in that folder. Its `Live` is `app.state.live`."""
    return create_app(Live(find_project(root, None, None)))


def entrance(app):
    """The path and query of the address that `lineage serve` prints."""
    return f"/?token={app.state.gate.token}"


def act_as(app, principal):
    """From now on, every request to the app is this principal's. Roles and CSRF still apply."""

    async def caller():
        return Caller(principal.name, (Grant(principal.role, principal.schemas),), CSRF)

    app.dependency_overrides[identify] = caller


def client_of(app, principal=None):
    """Sends the CSRF token, as the page does. With no principal it is the local admin.

    Each principal gets an app of their own around the same `Live`, so several can take turns.
    """
    if principal:
        app = create_app(app.state.live)
        act_as(app, principal)
    client = TestClient(app, base_url="http://127.0.0.1", client=("127.0.0.1", 50000))
    client.get(entrance(app), follow_redirects=False)
    client.headers["X-CSRF-Token"] = client.get("/api/me").json()["csrf"]
    return client


@contextmanager
def serving(app, listener=None):
    """Yields the address, with no slash at its end."""
    with listener or listen("127.0.0.1", 0) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while not server.started:
            assert thread.is_alive(), "The server did not start."
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
