"""A steward who is limited to some schemas: what they are shown, and what their edits store."""

import json
import re
from itertools import product

import pytest
from fastapi.routing import iter_route_contexts
from fivetran_lineage.web.principal import Principal, Role

from tests.support.once import built_once
from tests.support.portal import app_of, client_of
from tests.support.shop import CUSTOMERS, STORE, Shop

LIMITED = Principal("lim", Role.STEWARD, ("main",))
PAY, SALARIES = "warehouse.main.pay", "warehouse.payroll.salaries"
LEAVERS = "warehouse.main.leavers"
#: Of schemas, tables (one of them gone), columns, a connection's source and an exposure.
HIDDEN = ["payroll", "salaries", "Bonus Plan", "layoffs", "wage", "is_fired", "perk", "severance"]
HIDDEN += ["clients", "EmailAddress", "boardroom"]
NOTE = (
    "Ask payroll about clients. "
    'See Salaries, salaries_backup, "payroll"."bonus plan", the old layoffs, `perk`, '
    "is_fired, the boardroom and postgres://shop/public/Customer/EmailAddress. The total is right."
)
_KEY = {"name": "customer_id", "constraints": [{"type": "primary_key"}]}
_TABLES = [
    {"name": "salaries", "columns": [_KEY]},
    {"name": "Bonus Plan", "quoting": {"identifier": True}},
]
_PAY = """select t.customer_id, t.total + wage as cost, t.total * perk as extra
    from {{ ref('totals') }} t
    join {{ source('payroll', 'salaries') }} s on s.customer_id = t.customer_id
    cross join {{ source('payroll', 'Bonus Plan') }}
    where not is_fired"""


@pytest.fixture
def shop(drafted_shop, tmp_path_factory, tmp_path, monkeypatch):
    def build(folder):
        shop = drafted_shop.copy_to(folder)
        shop.execute(
            "create schema payroll",
            "create table payroll.salaries (customer_id int, wage int, is_fired boolean)",
            'create table payroll."Bonus Plan" (perk int)',
            "create table payroll.layoffs (severance int)",
        )
        reads = ["source('payroll', 'salaries')"]
        described = {"name": "cost", "description": "With wage, as in salaries."}
        schema = {
            "sources": [{"name": "payroll", "tables": [*_TABLES, {"name": "layoffs"}]}],
            "models": [{"name": "pay", "columns": [described]}],
            "exposures": [
                {
                    "name": "boardroom",
                    "type": "dashboard",
                    "owner": {"name": "A"},
                    "depends_on": reads,
                }
            ],
        }
        shop.write("models/payroll.yml", schema)
        shop.write("models/pay.sql", _PAY)
        shop.write("models/leavers.sql", "select sum(severance) as owed from payroll.layoffs")
        shop.dbt("run", "-s", "pay", "leavers")
        shop.lineage("run")
        approved = (shop.text("warehouse.main.leavers", "table"), shop.text(f"{PAY}.extra"))
        shop.lineage("review", "approve", *(text["description_id"] for text in approved))
        shop.execute("drop table payroll.layoffs")
        shop.edit_compiled_sql(
            "leavers", "payroll.layoffs", "(select wage as severance from payroll.salaries)"
        )
        manifest = shop.root / "target" / "manifest.json"
        content = json.loads(manifest.read_text())
        del content["sources"]["source.shop.payroll.layoffs"]
        manifest.write_text(json.dumps(content))
        shop.lineage("run")

    monkeypatch.setattr("fivetran_lineage.web.runs.Runs.request", lambda *_, **__: None)
    return Shop.at(built_once(tmp_path_factory, "payroll", build)).copy_to(tmp_path / "shop")


def draft_of(client, subject, kind):
    drafts = client.get("/api/reviews").json()["descriptions"]
    (draft,) = (each for each in drafts if (each["subject_id"], each["kind"]) == (subject, kind))
    return draft


def approval(draft, **more):
    return {"description_id": draft["description_id"], "decision": "approve"} | more


def walk(client, ids, drafts):
    """The answers of every route, to requests that name nothing hidden but a draft's id."""
    changes = ("drop", "rename:perks", "retype:varchar", "retype:date", "values")
    asked = ("where does {} come from?", "what depends on {}?", "what is {}?", "is {} fresh?")
    near = ["salariez", "pay.wag", "payrol.salarie.wag", "boardrom"]
    requests = {
        "/api/search": [{"params": {"q": q}} for q in ("cost", "pay extra", "email", "total")],
        "/api/trace": [{"params": {"id": i, "down": d}} for i, d in product(ids + near, (0, 1))],
        "/api/impact": [{"params": {"id": i, "change": c}} for i, c in product(ids, changes)],
        "/api/affected": [{"params": {"id": i, "change": c}} for i, c in product(ids, changes)],
        "/api/computations": [{"params": {"id": id}} for id in (PAY, SALARIES, LEAVERS)],
        "/api/ask": [{"json": {"question": q.format(i)}} for q, i in product(asked, ids + near)],
        "/api/decisions": [{"json": {"decisions": [approval(d, seen_text="x")]}} for d in drafts],
    }
    for path in ("/api/pii", "/api/freshness", "/api/cost"):
        requests[path] = [{"params": {"id": id}} for id in ("", *ids)]
    for route in iter_route_contexts(client.app.routes):
        for method, request in product(route.methods, requests.get(route.path, [{}])):
            answer = client.request(method, route.path.replace("{id}", "x"), **request)
            assert answer.status_code < 500, route.path
            yield route.path, answer.text


def names_in(answers):
    found = re.compile(rf"(?:\b|\\n)({'|'.join(HIDDEN)})(?![a-z])", re.IGNORECASE)
    return {(path, name.lower()) for path, text in answers for name in found.findall(text)}


def test_no_route_tells_a_hidden_name(shop):
    app = app_of(shop.root)
    admin, limited = client_of(app), client_of(app, LIMITED)
    edge = {"action": "add", "from_id": "warehouse.main.people.key", "to_id": f"{PAY}.cost"}
    for remark in ({"action": "note", "to_id": PAY}, edge, edge | {"from_id": f"{SALARIES}.wage"}):
        admin.post("/api/remarks", json=remark | {"reason": NOTE}).raise_for_status()
    ids = ["pay", "pay.cost", "pay.extra", "leavers", "totals.total", "stg_customers.email"]
    drafts = [draft_of(admin, each, "table") for each in (SALARIES, PAY)]
    assert {name for _, name in names_in(walk(admin, ids, drafts))} == set(map(str.lower, HIDDEN))
    assert names_in(walk(limited, ids, drafts)) == set()

    remarks = limited.get("/api/remarks").json()["remarks"]
    assert [each["reason"].endswith("[hidden]. The total is right.") for each in remarks] == [
        True
    ] * 2
    assert "t.total + [hidden]" in limited.get("/api/trace?id=pay.cost").text
    for route in ("trace", "impact"):
        assert "may not see" in limited.get(f"/api/{route}?id=pay.cost").text
    assert "may see" in limited.post("/api/ask", json={"question": "where is email used"}).text
    assert (
        limited.post("/api/decisions", json={"decisions": [approval(drafts[0])]}).status_code == 400
    )
    note = {"action": "note", "to_id": CUSTOMERS, "reason": "x"}
    assert limited.post("/api/remarks", json=note).status_code == 400


def test_an_edit_keeps_the_real_names_or_is_refused(shop):
    real = "Built from salaries, Bonus Plan and totals. Rows are filtered on is_fired."
    shop.execute(f"update {STORE}.drafts set text = '{real}' where subject_id = '{PAY}'")
    client = client_of(app_of(shop.root), LIMITED)
    pay, leavers = (draft_of(client, id, "table") for id in (PAY, "warehouse.main.leavers"))
    shown = "Built from [hidden], [hidden] and totals. Rows are filtered on [hidden]."
    assert pay["text"] == shown

    def save(*decisions):
        return client.post("/api/decisions", json={"decisions": decisions})

    before = shop.everything()
    unclear = [{"text": "Made of [hidden]."}, {"text": f"{shown} See [hidden]."}, {"note": shown}]
    refusals = [save(approval(leavers), approval(pay, **each)) for each in unclear]
    refusals += [
        client.post("/api/remarks", json={"action": "note", "to_id": PAY, "reason": shown})
    ]
    assert {(r.status_code, "nothing was saved" in r.text) for r in refusals} == {(400, True)}
    assert shop.everything() == before

    moved = "Rows are filtered on [hidden]. Net. Built from [hidden], [hidden] and totals."
    edits = (
        approval(pay, text=moved, seen_text=shown),
        approval(leavers, text=leavers["suggestion"]),
    )
    assert save(*edits).json() == {"recorded": 2}
    assert shop.text(PAY, "table")["text"] == (
        "Rows are filtered on is_fired. Net. Built from salaries, Bonus Plan and totals."
    )
    assert shop.text("warehouse.main.leavers", "table")["text"] == (
        "It has one row at most. Built from salaries."
    )
    assert save(approval(pay, text=moved)).status_code == 409
    assert "[hidden]" not in str(shop.everything())


@pytest.mark.slow
def test_a_note_with_a_hidden_name_is_withdrawn_by_either_of_its_ids(shop):
    client = client_of(app_of(shop.root), LIMITED)
    notes = ({"action": "note", "to_id": PAY, "reason": f"As in {n}."} for n in HIDDEN[:2])
    given, _ = (client.post("/api/remarks", json=note).json()["id"] for note in notes)
    client.delete(f"/api/remarks/{given}").raise_for_status()
    (listed,) = client.get("/api/remarks").json()["remarks"]
    client.delete(f"/api/remarks/{listed['id']}").raise_for_status()
    assert client.get("/api/remarks").json()["remarks"] == []
