import hashlib
import hmac
import json
from base64 import b64encode
from contextlib import nullcontext
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from fastapi.testclient import TestClient
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.web import runs
from fivetran_lineage.web.app import create_app
from fivetran_lineage.web.principal import Principal, Role

from tests.support.portal import app_of, client_of
from tests.support.shop import CUSTOMERS, PEOPLE

SECRET, PATIENCE = "s3cret-value", 300
ADMIN = Principal("root", Role.ADMIN)
EVENTS = {
    "fivetran": {"event": "sync_end", "sync_id": "1", "data": {"status": "SUCCESSFUL"}},
    "dbt-cloud": {"eventId": "wev_1", "eventType": "job.run.completed", "data": {"runId": "1"}},
    "monte-carlo": {
        "type": "open_anomaly_incident",
        "payload": {
            "incident_id": "1",
            "group_id": "warehouse:main",
            "event_list": [{"table_name": "people", "event_details": "No update for Jane Doe"}],
        },
    },
    "anomalo": {
        "table": {"full_name": "prod.shop.customers"},
        "check_runs": [{"results": {"success": False}}],
    },
}


def signed(vendor, body, secret=SECRET):
    """As each vendor's documentation has it."""
    sha256 = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    if vendor == "monte-carlo":
        form = urlencode(json.loads(body)).encode()
        return {"x-mcd-signature": hmac.new(secret.encode(), form, hashlib.sha512).hexdigest()}
    return {
        "fivetran": {"X-Fivetran-Signature-256": sha256.upper()},
        "dbt-cloud": {"Authorization": sha256},
        "anomalo": {"Authorization": f"Bearer {secret}"},
    }[vendor]


def post(app, vendor, body, headers):
    """With no cookie and no CSRF token, as a vendor has none."""
    client = TestClient(app, base_url="http://127.0.0.1", client=("127.0.0.1", 50000))
    return client.post(f"/webhooks/{vendor}", content=body, headers=headers)


def send(app, vendor, payload=None):
    body = json.dumps(EVENTS[vendor] if payload is None else payload, indent=1).encode()
    return post(app, vendor, body, signed(vendor, body)).json()["status"]


def run_now(app):
    app.state.runs.request("the test", 0)
    assert app.state.runs.wait(PATIENCE)
    assert app.state.runs.status().last.errors == []


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setattr(runs, "SECONDS_TO_GATHER", 3600)
    for vendor in EVENTS:
        monkeypatch.setenv(f"{vendor.upper().replace('-', '_')}_WEBHOOK_SECRET", SECRET)


@pytest.fixture
def steps(monkeypatch):
    done = []
    monkeypatch.setattr(runs, "rebuild_package", lambda _: done.append("dbt"))
    monkeypatch.setattr(runs, "run_job", lambda _: done.append("job"))
    return done


@pytest.fixture
def app(steps, tmp_path):
    """Around no project, since a hook answers without the warehouse."""
    live = SimpleNamespace(project=None, aside=nullcontext, settings=Settings(), backlog=tmp_path)
    app = create_app(live)
    yield app
    app.state.runs.close()


@pytest.mark.parametrize("vendor", EVENTS)
def test_only_a_request_signed_with_the_secret_is_taken_and_only_once(app, vendor):
    body = json.dumps(EVENTS[vendor]).encode()
    (header,) = signed(vendor, body)
    wrong = [{}, {header: ""}, {header: b"\xe9"}, signed(vendor, body, "another")]
    wrong += [] if vendor == "anomalo" else [signed(vendor, b'{"another": "body"}')]
    assert {post(app, vendor, body, headers).status_code for headers in wrong} == {401}
    assert post(app, vendor, b"\xff[", {header: "0"}).status_code == 401
    assert app.state.runs.status().queued == []
    assert [send(app, vendor), send(app, vendor)] == ["queued", "repeat"]


@pytest.mark.parametrize("vendor", EVENTS)
def test_a_hook_without_a_secret_is_off(monkeypatch, request, vendor):
    monkeypatch.setenv(f"{vendor.upper().replace('-', '_')}_WEBHOOK_SECRET", " ")
    body = json.dumps(EVENTS[vendor]).encode()
    app = request.getfixturevalue("app")
    assert post(app, vendor, body, signed(vendor, body, "")).status_code == 404


@pytest.mark.parametrize("vendor", EVENTS)
def test_tests_and_other_events_are_acknowledged_and_run_nothing(app, vendor):
    others = [{}, {"event": "sync_start"}, {"eventType": "job.run.started"}, {"event": []}]
    others += [{"check_runs": [{"results": {"success": True}}]}, {"incident_id": "1"}]
    assert {send(app, vendor, payload) for payload in others} == {"ignored"}
    assert app.state.runs.status().queued == []


def test_a_signed_body_that_is_no_object_is_refused(app):
    for body in (b"", b"[]", b"\xff", b"[" * 9_000):
        assert post(app, "fivetran", body, signed("fivetran", body)).status_code == 400


def test_anomalos_secret_may_be_a_password(app):
    logins = (f"any:{SECRET}", f"{SECRET}:", "any:wrong")
    sent = [*(b64encode(login.encode()).decode() for login in logins), "not base64"]
    codes = [post(app, "anomalo", b"{}", {"Authorization": f"Basic {s}"}).status_code for s in sent]
    assert codes == [200, 401, 401, 401]


def test_a_sync_has_the_package_rebuilt_and_a_build_does_not(app, steps):
    send(app, "dbt-cloud")
    send(app, "fivetran", {"event": "transformation_succeeded"})
    run_now(app)
    assert steps == ["job"]
    for number in range(5):
        send(app, "fivetran", EVENTS["fivetran"] | {"sync_id": number})
    run_now(app)
    assert steps == ["job", "dbt", "job"]


def test_only_an_admin_of_all_schemas_requests_and_sees_runs(app, steps):
    for principal in (Principal("s", Role.STEWARD), ADMIN._replace(schemas=("main",))):
        client = client_of(app, principal)
        assert (client.post("/api/runs").status_code, client.get("/api/runs").status_code) == (
            403,
            403,
        )
    client = client_of(app, ADMIN)
    assert client.get("/api/runs").json() == {"running": [], "queued": [], "last": None}
    assert client.post("/api/runs?rebuild=true").status_code == 202
    assert client.app.state.runs.wait(PATIENCE)
    last = client.get("/api/runs").json()["last"]
    assert (last["reasons"], last["errors"], steps) == (["a request by root"], [], ["dbt", "job"])


def test_an_incident_is_noted_once_even_after_a_restart(drafted, steps):
    elsewhere = EVENTS["anomalo"] | {"table": {"full_name": "not.our.table"}}
    for _ in range(2):
        app = app_of(drafted.root)
        for vendor, payload in (("anomalo", elsewhere), ("anomalo", None), ("monte-carlo", None)):
            assert send(app, vendor, payload) == "queued"
        run_now(app)
        notes = {note.author: note for note in app.state.live.snapshot(ADMIN).remarks}
        if "Anomalo" in notes:
            assert notes["Anomalo"].to_id == CUSTOMERS
            app.state.live.withdraw(ADMIN, notes["Anomalo"].id)
    assert list(notes) == ["Monte Carlo"] and notes["Monte Carlo"].to_id == PEOPLE
    assert "reported a freshness problem" in notes["Monte Carlo"].reason
    everything = drafted.everything()[0]
    assert len(everything["remarks"]) == 2 and "Jane Doe" not in str(everything)


def test_a_delivery_that_cannot_be_kept_is_refused_and_taken_when_resent(app, tmp_path):
    (tmp_path / "runs").write_text("in the way")
    body = json.dumps(EVENTS["fivetran"]).encode()
    assert post(app, "fivetran", body, signed("fivetran", body)).status_code == 500
    (tmp_path / "runs").unlink()
    assert send(app, "fivetran") == "queued"


@pytest.mark.slow
def test_a_queued_run_and_its_incident_outlive_a_restart(drafted, steps):
    stopped = app_of(drafted.root)
    assert send(stopped, "monte-carlo") == "queued"
    stopped.state.runs.close()
    waiting = [path.read_text() for path in (drafted.root / ".lineage").rglob("*.json")]
    assert waiting and "Jane Doe" not in str(waiting)
    for _ in range(2):
        with client_of(app_of(drafted.root)) as client:
            assert client.app.state.runs.wait(PATIENCE) and steps == ["dbt", "job"]
            (note,) = client.get("/api/remarks").json()["remarks"]
            assert note["to_id"] == PEOPLE and "a freshness problem" in note["reason"]


@pytest.mark.slow
def test_a_sync_brings_new_platform_rows_into_the_graph(drafted):
    drafted.execute(
        "update fivetran_metadata.source_column set name = 'Mail' where name = 'EmailAddress'"
    )
    artifacts = [drafted.root / "target" / name for name in ("manifest.json", "run_results.json")]
    before, app = [path.read_bytes() for path in artifacts], app_of(drafted.root)
    send(app, "fivetran")
    run_now(app)
    columns = app.state.live.snapshot(ADMIN).metadata.view.outline.columns
    assert "postgres://shop/public/Customer/Mail" in columns
    assert [path.read_bytes() for path in artifacts] == before
