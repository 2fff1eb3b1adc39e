import queue
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from fivetran_lineage.analysis.questions.answers import Answer
from fivetran_lineage.store.audit_log import Event
from fivetran_lineage.web.principal import Principal, Role

from tests.support.portal import app_of, client_of
from tests.support.shop import CUSTOMERS, EMAIL, PEOPLE, TOTALS

KEY, GOAL = f"{PEOPLE}.key", "warehouse.manual.targets.goal"
STEWARD = Principal("steward@example.com", Role.STEWARD)


@pytest.fixture
def app(drafted, monkeypatch):
    monkeypatch.setattr("fivetran_lineage.web.runs.Runs.request", lambda *_: None)
    return app_of(drafted.root)


def approval(shop, subject, **more):
    return {"description_id": shop.text(subject)["description_id"], "decision": "approve"} | more


def test_it_answers_and_describes_itself(app):
    client = client_of(app)
    assert client.get("/api/trace", params={"id": "people.key"}).json()["origins"] == [EMAIL]
    cut = client.get("/api/trace", params={"id": "people.key", "limit": 1}).json()
    assert (len(cut["edges"]), cut["not_shown"]) == (1, {"edges": 2})
    assert "Did you mean" in client.get("/api/impact", params={"id": "people.kye"}).json()["error"]
    assert "/api/decisions" in client.get("/api/openapi.json").json()["paths"]
    assert "script-src 'nonce-" in client.get("/").headers["content-security-policy"]


def test_decisions_are_all_or_none_and_logged_under_the_real_user(app, drafted):
    client = client_of(app, STEWARD)
    both = [approval(drafted, KEY), approval(drafted, GOAL, seen_text="Other words.")]
    refused = client.post("/api/decisions", json={"decisions": both})
    assert (refused.status_code, list(refused.json()["conflicts"])) == (
        409,
        [both[1]["description_id"]],
    )
    assert client.post("/api/decisions", json={"decisions": both[:1]}).json() == {"recorded": 1}
    assert [r["actor"] for r in drafted.rows("lineage__audit_log") if r["event"] == "decision"] == [
        STEWARD.name
    ]
    viewer = client_of(app, STEWARD._replace(role=Role.VIEWER))
    assert viewer.post("/api/decisions", json={"decisions": both}).status_code == 403


def test_a_limited_steward_approves_a_draft_in_which_names_are_hidden(app, drafted):
    client, id = client_of(app, STEWARD._replace(schemas=("shop",))), f"{CUSTOMERS}.email_address"
    drafts = client.get("/api/reviews").json()["descriptions"]
    (draft,) = (d for d in drafts if (d["subject_id"], d["kind"]) == (id, "pii_narrative"))
    assert "[hidden]" in draft["text"] and "stg_customers" not in draft["text"]
    given = {"description_id": draft["description_id"], "decision": "approve"}
    given |= dict.fromkeys(("text", "seen_text"), draft["text"])
    client.post("/api/decisions", json={"decisions": [given]}).raise_for_status()
    approved = drafted.text(id, "pii_narrative")
    assert approved["status"] == "approved" and "stg_customers" in approved["text"]


def test_a_prompt_is_logged_even_if_a_run_took_the_warehouse_and_the_server_stopped(
    app, drafted, monkeypatch
):
    with ExitStack() as run:

        def ask(_tools, _llm, question, _earlier):
            run.enter_context(locked(drafted.warehouse))
            return Answer(question, "", [], None, ""), [Event("prompt", prompt=question)], None

        monkeypatch.setattr("fivetran_lineage.web.live.ask", ask)
        client_of(app, STEWARD).post("/api/ask", json={"question": "Why?"}).raise_for_status()
        app.state.live.refresh()
    for _ in range(2):
        app_of(drafted.root).state.live.refresh()
    logged = [row for row in drafted.rows("lineage__audit_log") if row["prompt"] == "Why?"]
    assert [row["actor"] for row in logged] == [STEWARD.name]


def test_a_manual_edge_carries_personal_data_until_it_is_withdrawn(app, drafted):
    client, total = client_of(app, STEWARD), f"{TOTALS}.total"
    edge = {
        "action": "add",
        "from_id": f"{CUSTOMERS}.email_address",
        "to_id": GOAL,
        "reason": "A script.",
    }
    wrong = {
        "action": "suppress",
        "from_id": "warehouse.shop.orders.amount",
        "to_id": total,
        "reason": "No.",
    }
    before = drafted.edges()
    ids = [client.post("/api/remarks", json=each).json()["id"] for each in (edge, edge, wrong)]
    drafted.lineage("sync")
    assert drafted.edges() ^ before == {
        (edge["from_id"], GOAL, "transformation"),
        (wrong["from_id"], total, "aggregation"),
    }
    assert GOAL in {row["column_id"] for row in drafted.rows("lineage__pii")}
    assert total in {row["subject_id"] for row in drafted.rows("lineage__gaps")}
    assert (
        client_of(app, STEWARD._replace(name="other")).delete(f"/api/remarks/{ids[0]}").status_code
        == 403
    )
    for id in ids[1:]:
        client.delete(f"/api/remarks/{id}").raise_for_status()
    drafted.lineage("sync")
    assert drafted.edges() == before


@contextmanager
def locked(path):
    hold = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", hold, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"\n"
        yield


@pytest.mark.slow
def test_dbt_can_take_the_file_and_the_last_good_graph_is_served_meanwhile(app, drafted):
    client, decision = client_of(app), {"decisions": [approval(drafted, KEY)]}
    with locked(drafted.warehouse):
        app.state.live.refresh()
        assert client.get("/api/trace?id=people.key").json()["origins"] == [EMAIL]
        assert client.post("/api/decisions", json=decision).status_code == 503
    drafted.edit_compiled_sql("people", "md5(email)", "'x'")
    drafted.lineage("sync")
    app.state.live.refresh()
    assert client.get("/api/trace?id=people.key").json()["origins"] == []


def test_a_duckdb_file_is_opened_again_only_once_it_has_changed(drafted, monkeypatch):
    monkeypatch.setattr("fivetran_lineage.web.live._SECONDS_CALM", 0)
    app = app_of(drafted.root)
    client, looks = client_of(app), queue.SimpleQueue()
    monkeypatch.setattr(app.state.live, "refresh", lambda: looks.put("looked"))
    client.get("/api/version")
    assert looks.empty()
    drafted.execute("create table main.later (id int)")
    client.get("/api/version")
    assert looks.get(timeout=30) == "looked"
