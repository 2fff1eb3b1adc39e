from urllib.parse import parse_qs, urlsplit

import pytest
from fivetran_lineage.io.errors import InputError

from tests.readers.test_looker import V, read, shop
from tests.support.server import JsonServer, serving
from tests.support.vendors import judge, needs_vendors


def query(*fields, model="m"):
    return {"model": model, "view": "t", "fields": list(fields)}


LISTEN = {"model": "m", "view": "t", "listen": [{"dashboard_filter_name": "f", "field": "t.id"}]}
TILES = [
    {"type": "text"},
    {"result_maker": {"query": query("t.a"), "filterables": [LISTEN]}},
    {"merge_result_id": "7"},
]
#: By path, each with the name of its model in Looker's SDK.
REPLIES = {
    "/connections": ("DBConnection", [{"name": "wh", "dialect_name": "snowflake", "schema": "s"}]),
    "/dashboards/search": (
        "Dashboard",
        [
            {"id": "1", "title": "Elsewhere"},
            {"id": "2", "title": "In the trash", "deleted": True},
            {"id": "3", "title": "Sales", "user_id": "9"},
        ],
    ),
    "/dashboards/1": ("Dashboard", {"dashboard_elements": [{"query": query(model="theirs")}]}),
    "/dashboards/3": ("Dashboard", {"dashboard_elements": TILES}),
    "/merge_queries/7": ("MergeQuery", {"source_queries": [{"query_id": "8"}]}),
    "/queries/8": ("Query", query("other.x")),
    "/looks/search": ("Look", [{"id": "4", "title": "Mine", "user_id": "10"}]),
    "/looks/4": ("LookWithQuery", {"query": query("t.b")}),
    "/users/9": ("User", {"email": "finance@example.com"}),
}


class Looker(JsonServer):
    """Gives two items a page, limits the rate once, and ends each token after five requests."""

    def __init__(self):
        super().__init__()
        self.token, self.left, self.is_busy, self.broken = 0, 0, True, None

    def environment(self):
        given = {"BASE_URL": self.url, "CLIENT_ID": "id", "CLIENT_SECRET": "hunter2"}
        return {f"LOOKERSDK_{name}": value for name, value in given.items()}

    def answer(self, request):
        url = urlsplit(request.path)
        path = url.path.removeprefix("/api/4.0")
        if path == "/login":
            if parse_qs(request.body.decode()) != {
                "client_id": ["id"],
                "client_secret": ["hunter2"],
            }:
                return 404, {"message": "Not found"}, {}
            self.token, self.left = self.token + 1, 5
            return 200, {"access_token": f"t{self.token}", "expires_in": 3600}, {}
        if not self.left or request.headers["authorization"] != f"Bearer t{self.token}":
            return 401, {"message": "Requires authentication."}, {}
        self.left -= 1
        if self.is_busy:
            self.is_busy = False
            return 429, {"message": "Too Many Requests"}, {"Retry-After": "0"}
        if path not in REPLIES or path == self.broken:
            return 404, {"message": "Not found"}, {}
        reply = REPLIES[path][1]
        if path.endswith("/search"):
            reply = reply[int(parse_qs(url.query)["offset"][0]) :][:2]
        return 200, reply, {}


@pytest.fixture
def server(monkeypatch):
    with serving(Looker(), monkeypatch) as served:
        yield served


def test_dashboards_and_looks_with_their_owners(server, tmp_path):
    found = read(shop(tmp_path, more=" view: w { sql_table_name: u ;; dimension: x {} }"))
    assert not found.faults and not found.gaps and "hunter2" not in repr(found.graph)
    content = {
        id: (t.name, t.owner) for id, t in found.graph.tables.items() if t.kind == "exposure"
    }
    assert content == {
        "looker://dashboards/3": ("Sales", "finance@example.com"),
        "looker://looks/4": ("Mine", None),
    }
    assert {pair for pair in found.dependencies if pair[0] in found.graph.columns} == {
        (f"{V}/t/a", "looker://dashboards/3"),
        (f"{V}/t/id", "looker://dashboards/3"),
        (f"{V}/u/x", "looker://dashboards/3"),
        (f"{V}/t/b", "looker://looks/4"),
    }
    # The connection's schema completed the table's name.
    assert [e.confidence for e in found.graph.edges if e.to_id == f"{V}/w/x"] == [1]


def test_a_tile_from_sql_runner_is_a_gap(server, tmp_path, monkeypatch):
    tiles = {"dashboard_elements": [*TILES, {"result_maker": {"sql_query_id": "5"}}]}
    monkeypatch.setitem(REPLIES, "/dashboards/3", ("Dashboard", tiles))
    assert "SQL Runner" in read(shop(tmp_path)).gaps["looker://dashboards/3"]


@pytest.mark.parametrize("broken", ["/dashboards/search", "/queries/8", "/looks/4", "/login"])
def test_a_failed_read_removes_nothing(broken, server, tmp_path, monkeypatch):
    good = read(shop(tmp_path))
    server.broken = broken
    if broken == "/login":
        monkeypatch.setenv("LOOKERSDK_CLIENT_SECRET", "wrong")
    again = read(tmp_path, earlier=good)
    assert len(again.faults) == 1 and "HTTP 404" in again.faults[0]
    assert again.dependencies == good.dependencies


def test_a_run_without_the_variables_removes_nothing(server, tmp_path, monkeypatch):
    good = read(shop(tmp_path))
    for name in server.environment():
        monkeypatch.delenv(name)
    again = read(tmp_path, earlier=good)
    assert again.dependencies == good.dependencies and "LOOKERSDK_" in again.faults[0]


def test_half_of_the_variables_are_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("LOOKERSDK_CLIENT_ID", "id")
    with pytest.raises(InputError, match="LOOKERSDK_BASE_URL"):
        read(shop(tmp_path))


@needs_vendors
def test_lookers_sdk_knows_each_field_of_the_mock():
    given = [list(reply) for reply in REPLIES.values()]
    assert judge("looker", given) == [reply for _, reply in given]
