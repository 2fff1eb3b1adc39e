"""Guards, addresses, tokens, limits and faults."""

import getpass
import re
import socket

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.settings.file import read_settings
from fivetran_lineage.web.access import guards
from fivetran_lineage.web.access import screen as limits
from fivetran_lineage.web.access.callers import Caller, Grant
from fivetran_lineage.web.access.expiring import Expiring
from fivetran_lineage.web.live import Busy, Conflict
from fivetran_lineage.web.principal import Forbidden, Role
from starlette.exceptions import HTTPException

from tests.support.access import bare_app, browser, csrf, owners_browser, probed_app
from tests.support.cli import lineage
from tests.support.portal import entrance, serving

READER, WRITER = "r" * 32, "w" * 32
TOKENS = {"bi": "viewer", "ci": {"role": "steward", "schemas": "marts"}}
PUBLIC = {"/health", "/auth/login", "/auth/callback", "/auth/signed-out"}
URL = "https://lineage.test"


@pytest.fixture(autouse=True)
def _tokens(monkeypatch):
    monkeypatch.setenv("LINEAGE_TOKEN_BI", READER)
    monkeypatch.setenv("LINEAGE_TOKEN_CI", WRITER)


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def calls(dependant):
    for each in dependant.dependencies if dependant else ():
        yield each.call
        yield from calls(each)


def paths_without(app, *marks):
    return {
        route.path
        for route in iter_route_contexts(app.routes)
        if set(marks).isdisjoint(calls(getattr(route, "dependant", None)))
    }


def test_every_route_has_a_guard():
    app = bare_app()
    assert paths_without(app, guards.admit, guards.verifies_itself, guards.public) == set()
    assert paths_without(app, guards.admit, guards.verifies_itself) == PUBLIC


def test_the_walk_finds_a_route_and_a_mount_without_one():
    app = bare_app()
    app.get("/forgotten")(lambda: None)
    app.mount("/files", bare_app())
    marks = guards.admit, guards.verifies_itself, guards.public
    assert paths_without(app, *marks) == {"/forgotten", "/files"}


@pytest.mark.parametrize("portal", [{}, {"tokens": TOKENS}])
def test_every_route_refuses_a_stranger(portal):
    app = bare_app(**portal)
    client, signed = browser(app), paths_without(app, guards.admit)
    for route in iter_route_contexts(app.routes):
        for method in () if route.path in PUBLIC else route.methods:
            status = client.request(method, re.sub(r"{.*?}", "x", route.path), json={}).status_code
            assert status >= 400 if route.path in signed else status == 401, route.path


def test_the_local_user_is_an_admin_whose_writes_need_the_token():
    client = owners_browser(probed_app())
    me = client.get("/api/me").json()
    assert (me["name"], me["role"], me["can_sign_out"]) == (getpass.getuser(), "admin", True)
    assert client.post("/probe/admin", headers=csrf(client)).json() == [me["name"], "admin", None]
    for sent in ({}, {"X-CSRF-Token": b"\xe9"}, csrf(owners_browser(bare_app()))):
        assert client.post("/probe/admin", headers=sent).status_code == 403
    assert client.post("/probe/hook").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "other.test"}, 400),
        ({"Host": "127.0.0.1.other.test"}, 400),
        ({"Host": "other.test@127.0.0.1"}, 400),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
        ({"X-Forwarded-For": "192.0.2.1"}, 401),
        (bearer(READER), 401),
    ],
)
def test_loopback_answers_only_itself(headers, status):
    app = bare_app()
    assert browser(app).get(f"/api/me{entrance(app)[1:]}", headers=headers).status_code == status


@pytest.mark.slow
def test_a_script_sends_the_printed_token_and_no_other_will_do():
    app = probed_app()
    client, stale = browser(app), bare_app().state.gate.token
    for token, status in ((app.state.gate.token, 200), (stale, 401), ("", 401), ("None", 401)):
        ways = [{"params": {"token": token}}, {"headers": bearer(token)}]
        for way in (*ways, {"headers": {"Authorization": f"token {token}"}}):
            assert client.post("/probe/admin", **way).status_code == status
    refused = client.get("/", params={"token": f"{stale}é"})
    assert (refused.status_code, stale in refused.text, dict(client.cookies)) == (401, False, {})
    assert client.get("/health").status_code == 200


def test_with_sign_in_no_token_is_made():
    app = bare_app(tokens=TOKENS)
    assert app.state.gate.token is None
    for query in ("", "None", READER):
        assert browser(app).get("/api/me", params={"token": query}).status_code == 401


def test_another_machine_is_never_the_local_user():
    assert owners_browser(bare_app(), address="192.0.2.1").get("/api/me").status_code == 401


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "lineage.test"])
def test_other_addresses_need_sign_in(host):
    with pytest.raises(InputError, match="set up sign-in first"):
        bare_app(host)


def test_a_public_portal_answers_to_its_name_and_health_to_any():
    client = browser(bare_app("0.0.0.0", url=URL, tokens=TOKENS), URL, headers=bearer(READER))
    answer = client.get("/api/me", headers={"Origin": URL})
    assert (answer.status_code, "strict-transport-security" in answer.headers) == (200, True)
    assert client.get("/api/me", headers={"Host": "192.0.2.1"}).status_code == 400
    assert client.get("/health", headers={"Host": "192.0.2.1"}).json() == {"status": "ok"}


def test_a_token_has_its_role_and_schemas_and_needs_no_csrf():
    client = browser(probed_app(tokens=TOKENS))
    written = client.post("/probe/write", headers=bearer(WRITER))
    assert written.json() == ["token:ci", "steward", ["marts"]]
    assert client.post("/probe/write", headers=bearer(READER)).status_code == 403
    assert client.post("/probe/admin", headers=bearer(WRITER)).status_code == 403
    for wrong in ({}, bearer(""), bearer(READER[:-1]), bearer(READER + "r")):
        assert client.get("/probe/read", headers=wrong).status_code == 401


@pytest.mark.parametrize(("token", "why"), [("hunter2", "at least 32"), (READER, "repeats")])
def test_a_weak_token_is_refused_and_not_shown(monkeypatch, token, why):
    monkeypatch.setenv("LINEAGE_TOKEN_CI", token)
    with pytest.raises(InputError, match=f"LINEAGE_TOKEN_CI.*{why}") as raised:
        bare_app(tokens=TOKENS)
    assert token not in str(raised.value)


def test_a_role_never_spreads_beyond_its_schemas():
    grants = Grant(Role.VIEWER), Grant(Role.STEWARD, ("hr",)), Grant(Role.ADMIN, ("ops",))
    caller = Caller("ann", grants)
    assert [caller.acting_as(role)[1:] for role in Role] == [
        (Role.VIEWER, None),
        (Role.STEWARD, ("hr", "ops")),
        (Role.ADMIN, ("ops",)),
    ]
    assert Caller("ann", grants[2:]).acting_as(Role.VIEWER)[1:] == (Role.ADMIN, ("ops",))


def test_headers_are_on_every_answer_and_a_routes_policy_stays():
    client = owners_browser(probed_app())
    for answer in map(client.get, ("/health", "/missing", "http://other.test/health")):
        assert answer.headers["content-security-policy"].startswith("default-src 'none'")
        assert answer.headers["x-content-type-options"] == "nosniff"
    assert client.get("/probe/page").headers["content-security-policy"] == "script-src 'self'"


def test_bodies_end_at_a_megabyte_chunked_or_not():
    with serving(probed_app()) as url, httpx.Client(base_url=url, trust_env=False) as client:
        for send in (bytes, lambda size: iter([bytes(500_000), bytes(size - 500_000)])):
            assert client.post("/probe/hook", content=send(1_000_000)).json() == 1_000_000
            assert client.post("/probe/hook", content=send(1_000_001)).status_code == 413


def test_a_body_that_never_comes_is_given_up(monkeypatch):
    monkeypatch.setattr(limits, "SECONDS_FOR_BODY", 0.01)
    with serving(probed_app()) as url, socket.socket() as connection:
        connection.connect(("127.0.0.1", httpx.URL(url).port))
        connection.sendall(b"POST /probe/hook HTTP/1.1\r\nHost: localhost\r\n")
        connection.sendall(b"Content-Length: 5\r\n\r\n")
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_rates_are_for_each_caller_or_address_and_refill(monkeypatch):
    monkeypatch.setattr(limits, "monotonic", lambda: 0)
    app = probed_app(tokens=TOKENS, requests_per_minute=3)
    reader, writer = (browser(app, headers=bearer(token)) for token in (READER, WRITER))
    assert [reader.get("/api/me").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert reader.get("/api/me").headers["retry-after"] == "20"
    assert writer.get("/api/me").status_code == 200
    addresses = [*(f"2001:db8::{n}" for n in range(4)), "192.0.2.1"]
    hooks = [browser(app, address=each).post("/probe/hook").status_code for each in addresses]
    assert hooks == [200, 200, 200, 429, 200]
    monkeypatch.setattr(limits, "monotonic", lambda: 20)
    assert [reader.get("/api/me").status_code for _ in range(2)] == [200, 429]


def test_memory_is_bounded_by_forgetting_the_oldest():
    rates, kept = limits.Rates(1, capacity=2), Expiring(60, capacity=2)
    for key in "abc":
        rates.spend(key)
        kept.put(key, key)
    assert [kept.get(key) for key in "abc"] == [None, "b", "c"]
    rates.spend("a")
    with pytest.raises(HTTPException):
        rates.spend("c")


@pytest.mark.parametrize(
    ("error", "status", "body"),
    [
        (Forbidden("No."), 403, {"error": "No."}),
        (Conflict({"d1": "Late."}), 409, {"error": "Late.", "conflicts": {"d1": "Late."}}),
        (InputError("Wrong."), 400, {"error": "Wrong."}),
        (Busy("Wait."), 503, {"error": "Wait."}),
        (LineageError("a path"), 500, {"error": "That failed. The server's log says why."}),
        (KeyError("a bug"), 500, {"error": "That failed. The server's log says why."}),
    ],
)
def test_faults_are_json(error, status, body):
    app = bare_app()

    @app.get("/fault")
    def fault(count: int = 0):
        raise error

    client = browser(app, raise_server_exceptions=False)
    answer = client.get("/fault")
    assert (answer.status_code, answer.json()) == (status, body)
    assert answer.headers["x-frame-options"] == "DENY"
    invalid = client.get("/fault?count=many")
    assert (invalid.status_code, invalid.json()["error"][:17]) == (400, "`count` is wrong.")


@pytest.mark.parametrize(
    ("portal", "message"),
    [
        ("{url: 'http://lineage.test'}", "Start it with https"),
        ("{url: 'https://lineage.test/portal'}", "no path"),
        ("{url: 'https://lineage.test'}", "`url` needs `oidc` or `tokens`"),
        ("{groups: {staff: viewer}}", "`groups` needs `oidc`"),
        ("{oidc: {issuer: 'https://id.test', client_id: a}}", "`oidc` needs `url`"),
        ("{tokens: {ci: owner}}", "'viewer', 'steward' or 'admin'"),
        ("{tokens: {ci: {role: viewer, schemas: }}}", "It is empty"),
        ("{tokens: {ci: {role: viewer, schemas: []}}}", "It is empty"),
        ("{tokens: {ci: {role: viewer, schema: a}}}", "no setting `portal.tokens.ci.schema`"),
        ("{tokens: {my-ci: viewer}}", "lower-case"),
    ],
)
def test_wrong_settings(tmp_path, portal, message):
    (tmp_path / "lineage.yml").write_text(f"portal: {portal}")
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path)


def test_the_command_says_why_it_cannot_listen(tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop")
    (tmp_path / "profiles.yml").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = "serve", "--project-dir", tmp_path, "--port", taken.getsockname()[1]
        assert "already in use" in lineage(*serve, code=2).err
        assert "set up sign-in first" in lineage(*serve, "--host", "0.0.0.0", code=2).err
