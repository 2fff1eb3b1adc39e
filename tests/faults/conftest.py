import ssl
from functools import cache

import pytest

from tests.support.server import JsonServer


@pytest.fixture
def quick_http(monkeypatch, clock):
    """No waiting, and the certificates are loaded once and not for each of many clients."""
    monkeypatch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
    monkeypatch.setattr("fivetran_lineage.io.polling.time", clock)


class Catalog(JsonServer):
    """Takes OpenLineage events, and keeps the last facets of each dataset."""

    def __init__(self):
        super().__init__()
        self.datasets = {}

    def answer(self, request):
        if request.method == "GET":
            return 404, {}, {}
        for event in request.body:
            for each in event.get("outputs", [event.get("dataset")]):
                self.datasets[each["name"]] = each["facets"]
        return 200, {"status": "success"}, {}


@pytest.fixture
def catalog(monkeypatch):
    server = Catalog()
    monkeypatch.setenv("OPENLINEAGE_URL", server.url)
    yield server
    server.stop()
