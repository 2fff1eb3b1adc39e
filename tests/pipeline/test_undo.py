"""The list of decisions, and that an undo restores what stood before each."""

import pytest
from fivetran_lineage.web.principal import Principal, Role

from tests.support.portal import app_of, client_of
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, TOTALS

KEY, GOAL, ID = f"{PEOPLE}.key", "warehouse.manual.targets.goal", f"{CUSTOMERS}.id"
ADDRESS = f"{CUSTOMERS}.email_address"


def history(shop, *arguments):
    return shop.lineage("review", "history", *arguments, "--format", "json").json["decisions"]


def shown(shop):
    """All that the SQL views say of texts and of personal data."""
    views = ("lineage__descriptions", "lineage__pii", "lineage__review_queue")
    return [sorted(shop.rows(view), key=str) for view in views]


def test_each_undo_restores_the_text_and_the_comment_that_stood_before(drafted):
    draft, states = drafted.text(KEY), [shown(drafted)]
    id = draft["description_id"]
    for reviewer, *words in (
        ("ann", "approve"),
        ("bo", "edit", "--text", "Mine."),
        ("cy", "reject"),
    ):
        drafted.lineage("review", *words, id, "--reviewer", reviewer, "--note", f"By {reviewer}.")
        states.append(shown(drafted))
    drafted.lineage("apply")
    listed = history(drafted, "people")
    assert [(each["action"], each["reviewer"], each["note"]) for each in listed] == [
        ("reject", "cy", "By cy."),
        ("edit", "bo", "By bo."),
        ("approve", "ann", "By ann."),
    ]
    assert history(drafted, "--limit", "1", "--offset", "1") == [listed[1]]
    assert "cy has decided on" in drafted.lineage("review", "undo", listed[1]["id"], code=2).err
    assert shown(drafted) == states.pop()
    for each, comment in zip(listed, ("Mine.", draft["text"], None), strict=True):
        drafted.lineage("review", "undo", each["id"], "--reviewer", "di")
        assert shown(drafted) == states.pop()
        drafted.lineage("apply")
        assert drafted.comments().get("people.key") == comment
    assert [each["undone_by"] for each in history(drafted)] == ["di"] * 3
    assert "di has undone" in drafted.lineage("review", "undo", id, code=2).err
    drafted.lineage("audit")


@pytest.mark.slow
def test_undone_marks_and_texts_by_hand_leave_no_draft_and_no_anchor(drafted):
    states = []
    for words in (
        ("edit", f"{STAGING}.id", "--text", "A copy's own words."),
        ("pii", f"{STAGING}.id", "none"),
        ("pii", f"{PEOPLE}.order", "name"),  # It takes the `none` on its way along to the origin.
        ("pii", f"{PEOPLE}.order", "none"),
    ):
        states.append(shown(drafted))
        drafted.lineage("review", *words)
    listed = history(drafted)
    assert [(each["subject_ids"], each["text"], each["anchored_at"]) for each in listed[:2]] == [
        ([f"{PEOPLE}.order"], "none", None),
        ([f"{PEOPLE}.order"], "name", ID),
    ]
    for each in listed[:2]:
        drafted.lineage("review", "undo", each["id"])
        assert shown(drafted) == states.pop()
    drafted.lineage("review", "undo", *(each["id"] for each in listed[2:]))
    assert shown(drafted) == states[0]
    drafted.lineage("audit")


@pytest.fixture
def app(drafted, monkeypatch):
    monkeypatch.setattr("fivetran_lineage.web.runs.Runs.request", lambda *_: None)
    return app_of(drafted.root)


def test_a_limited_steward_sees_replaces_and_undoes_only_their_own(app, drafted):
    admin, limited = client_of(app), client_of(app, Principal("lim", Role.STEWARD, ("shop",)))
    ids = [drafted.text(subject)["description_id"] for subject in (ID, KEY)]
    edit = {"decision": "approve", "text": "Feeds people.", "note": "As in stg_customers."}
    admin.post("/api/decisions", json={"decisions": [edit | {"description_id": i} for i in ids]})
    hidden, _ = admin.get("/api/history").json()["decisions"]
    (own,) = limited.get("/api/history").json()["decisions"]
    assert (own["text"], own["note"]) == ("Feeds [hidden].", "As in [hidden].")
    for refused in (
        limited.post("/api/undo", json={"id": hidden["id"]}),
        limited.post("/api/undo", json={"id": ids[1]}),
        limited.post("/api/marks", json={"column_id": KEY, "pii_class": "none"}),
    ):
        assert refused.status_code == 400
    mine = {"description_id": ids[0], "decision": "approve", "text": "A key. Feeds [hidden]."}
    assert limited.post("/api/decisions", json={"decisions": [mine]}).status_code == 409
    replacing = {"decisions": [mine | {"replaces": own["id"]}]}
    limited.post("/api/decisions", json=replacing).raise_for_status()
    assert drafted.text(ID)["text"] == "A key. Feeds people."
    assert limited.post("/api/decisions", json=replacing).status_code == 409
    assert limited.post("/api/undo", json={"id": own["id"]}).status_code == 409
    limited.post("/api/undo", json={"id": ids[0]}).raise_for_status()
    assert drafted.text(ID)["text"] == "Feeds people."


@pytest.mark.slow
def test_a_limited_stewards_mark_stays_in_their_schemas(app, drafted):
    def mark(client, pii_class):
        body = {"column_id": f"{PEOPLE}.order", "pii_class": pii_class}
        client.post("/api/marks", json=body).raise_for_status()

    def marked():
        held = "select column_id from main_lineage.lineage__pii where pii_class = 'health'"
        return {id for (id,) in drafted.values(held)}

    limited = client_of(app, Principal("lim", Role.STEWARD, ("main",)))
    mark(limited, "health")
    drafted.edit_compiled_sql("people", "md5(email)", "sha256(email)")
    drafted.lineage("sync")  # A change of lineage has all marks anchored again.
    assert f"{STAGING}.id" in marked() and f"{CUSTOMERS}.id" not in marked()
    (own,) = limited.get("/api/history").json()["decisions"]
    limited.post("/api/undo", json={"id": own["id"]}).raise_for_status()
    assert not marked()

    mark(client_of(app), "health")
    theirs = limited.get("/api/history").json()["decisions"][0]
    assert "may not see" in limited.post("/api/undo", json={"id": theirs["id"]}).text
    mark(limited, "none")
    assert f"{CUSTOMERS}.id" in marked() and f"{PEOPLE}.order" not in marked()


def test_an_edge_by_hand_closes_no_loop_and_only_an_edge_can_be_wrong(app, drafted):
    def post(client, start, end, action="add"):
        remark = {"action": action, "from_id": start, "to_id": end, "reason": "Why."}
        return client.post("/api/remarks", json=remark)

    admin, total = client_of(app), f"{TOTALS}.total"
    assert "no edge" in post(admin, ADDRESS, KEY, "suppress").json()["error"]
    assert f"{KEY} → {ADDRESS} → {STAGING}.email → {KEY}" in post(admin, KEY, ADDRESS).text
    assert "loop" in post(admin, KEY, CUSTOMERS).text
    first = post(admin, KEY, GOAL).json()["id"]
    limited = client_of(app, Principal("lim", Role.STEWARD, ("shop", "manual")))
    assert f"{GOAL} → {ADDRESS} → [hidden] → {GOAL}." in post(limited, GOAL, ADDRESS).text

    def ingest(*pairs, code, more=()):
        edges = [{"from": a, "to": b, "author": "Ann", "reason": "Why."} for a, b in pairs]
        drafted.write("edges.yml", {"edges": edges})
        return drafted.lineage("ingest", "manual", drafted.root / "edges.yml", *more, code=code)

    assert "would close a loop" in ingest((GOAL, total), (total, KEY), code=2).err
    assert "loop" in ingest((GOAL, total), (total, KEY), code=2, more=["--dry-run"]).err
    ingest((GOAL, total), code=0, more=["--dry-run"])
    ingest((GOAL, total), code=0)
    assert "loop" in post(admin, total, KEY).text
    admin.delete(f"/api/remarks/{first}").raise_for_status()  # The graph still has it.
    post(admin, total, KEY).raise_for_status()
