import csv
import io

import pytest

from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, STORE

KEY, ORDER, GOAL = f"{PEOPLE}.key", f"{PEOPLE}.order", "warehouse.manual.targets.goal"


def queue(shop):
    return {(r["subject_id"], r["kind"], r["status"]) for r in shop.rows("lineage__review_queue")}


def decisions(shop):
    return shop.values(f"select count(*) from {STORE}.reviews")[0][0]


def test_a_decision_records_who_and_why_and_only_once(drafted):
    id = drafted.text(KEY)["description_id"]
    for _ in range(2):
        drafted.lineage("review", "approve", id, "--reviewer", "governance", "--note", "Checked.")
    text = drafted.text(KEY)
    assert (text["status"], text["reviewer"], text["note"]) == (
        "approved",
        "governance",
        "Checked.",
    )
    assert decisions(drafted) == 1
    listed = drafted.lineage("review", "list", "--format", "json").json["descriptions"]
    assert id not in [each["description_id"] for each in listed]


def test_one_unknown_id_records_nothing(drafted):
    id = drafted.text(KEY)["description_id"]
    assert "no draft with the id 'd0'" in drafted.lineage("review", "approve", id, "d0", code=2).err
    assert "empty" in drafted.lineage("review", "edit", id, "--text", " ", code=2).err
    assert decisions(drafted) == 0


def test_approved_text_goes_stale_when_a_hop_far_upstream_changes(drafted):
    drafted.lineage("review", "edit", drafted.text(ORDER)["description_id"], "--text", "The id.")
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("apply")
    drafted.edit_compiled_sql("stg_customers", "select id,", "select id + 1 as id,")
    drafted.lineage("run")
    assert queue(drafted) == {(f"{STAGING}.id", "column", "stale"), (ORDER, "column", "stale")}
    assert "people.order" not in drafted.comments()

    drafted.lineage("review", "approve", "--all")
    assert queue(drafted) == {(ORDER, "column", "stale")}
    drafted.lineage("review", "approve", drafted.text(ORDER)["description_id"])
    drafted.lineage("run")
    assert queue(drafted) == set()
    assert drafted.comments()["people.order"] == "The id."


@pytest.mark.slow
def test_reformatting_makes_nothing_stale(drafted):
    drafted.lineage("review", "approve", "--all")
    drafted.edit_compiled_sql("people", "md5(email)", "MD5(\n  stg_customers.email /* why */ )")
    drafted.lineage("run")
    assert queue(drafted) == set()


@pytest.mark.slow
def test_a_narrative_goes_stale_when_the_data_flows_somewhere_new(drafted):
    drafted.lineage("review", "approve", "--all")
    drafted.edit_compiled_sql("people", ", tax_id", ", tax_id, email as copy")
    drafted.lineage("run")
    stale = {(id, kind) for id, kind, status in queue(drafted) if status == "stale"}
    assert stale == {(f"{CUSTOMERS}.email_address", "pii_narrative")}


def test_a_decision_on_a_replaced_draft_is_refused(drafted):
    old = drafted.text(KEY)["description_id"]
    drafted.edit_compiled_sql("people", "md5(email)", "sha256(email)")
    drafted.lineage("run")
    assert "sha256" in drafted.text(KEY)["text"]
    assert "no longer current" in drafted.lineage("review", "approve", old, code=2).err


def test_a_rejected_text_is_not_proposed_again_but_a_new_one_is(drafted):
    drafted.lineage("review", "reject", drafted.text(KEY)["description_id"])
    drafted.lineage("run")
    assert drafted.text(KEY)["status"] == "rejected"
    drafted.edit_compiled_sql("people", "md5(email)", "sha256(email)")
    drafted.lineage("run")
    assert drafted.text(KEY)["status"] == "pending"
    drafted.edit_compiled_sql("people", "sha256(email)", "md5(email)")
    drafted.lineage("run")
    assert drafted.text(KEY)["status"] == "rejected" and "md5" in drafted.text(KEY)["text"]
    drafted.lineage("audit")


@pytest.mark.slow
def test_a_decision_returns_with_its_column(drafted):
    drafted.lineage("review", "edit", drafted.text(KEY)["description_id"], "--text", "Mine.")
    drafted.edit_compiled_sql("people", "as key", "as other")
    drafted.execute("alter table people rename key to other")
    drafted.lineage("run")
    drafted.edit_compiled_sql("people", "as other", "as key")
    drafted.execute("alter table people rename other to key")
    drafted.lineage("run")
    assert drafted.comments() == {"people.key": "Mine."}


@pytest.fixture
def sheet(drafted):
    """The exported file, and its rows by subject, for descriptions."""
    path = drafted.root / "queue.csv"
    drafted.lineage("review", "export", path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = {r["subject_id"]: r for r in csv.DictReader(file) if r["kind"] == "column"}
    return path, rows


def save(path, rows, encoding="utf-8", delimiter=",", before="", heading=str):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(map(heading, rows[KEY]))
    for row in rows.values():
        writer.writerows([row.values(), []])
    path.write_bytes((before + out.getvalue()).encode(encoding))


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"encoding": "utf-8-sig", "delimiter": ";"},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"encoding": "utf-16-le", "before": "Review, March\r\n\r\n"},
        {"heading": lambda name: name.replace("_", " ").title()},
    ],
)
def test_a_sheet_is_read_however_it_was_saved(drafted, sheet, style):
    path, rows = sheet
    rows[KEY] |= {"decision": "Approve ", "text": 'Clé; "quoted",\nand a second line'}
    rows[GOAL] |= {"decision": "reject", "note": "Too vague"}
    save(path, rows, **style)
    for recorded in (2, 0):
        assert drafted.lineage("review", "import", path, "--format", "json").json == {
            "recorded": recorded
        }
    assert drafted.text(KEY)["text"] == 'Clé; "quoted",\nand a second line'
    assert (drafted.text(GOAL)["status"], drafted.text(GOAL)["note"]) == ("rejected", "Too vague")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Částka"),  # In Windows-1252 these bytes are "Èástka".
        ("cp1251", "ИНН"),
        ("cp1252", "£ net"),
        ("cp1253", "ΑΦΜ"),
        ("gbk", "金额"),
    ],
)
def test_a_sheet_in_a_code_page_is_refused_and_not_garbled(drafted, sheet, encoding, text):
    path, rows = sheet
    rows[KEY] |= {"decision": "approve", "text": text}
    save(path, {KEY: rows[KEY]}, encoding=encoding)
    said = drafted.lineage("review", "import", path, code=2).err
    assert "line 2" in said and "CSV UTF-8" in said and drafted.text(KEY)["status"] == "pending"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"decision": "maybe"}, "The decision is 'maybe'"),
        ({"text": "Better."}, "there is no decision"),
        ({"decision": "approve", "text": ""}, "The text is empty"),
        # Excel's plain CSV of "Цель на год", "目标金额" and "Cel sprzedaży" on a Western machine.
        ({"decision": "approve", "text": "???? ?? ???"}, "CSV UTF-8"),
        ({"decision": "approve", "text": "????"}, "CSV UTF-8"),
        ({"decision": "approve", "text": "Cel sprzeda?y"}, "CSV UTF-8"),
        ({"decision": "approve", "text": "Geb\ufffdhr"}, "CSV UTF-8"),
        ({"decision": "approve", "description_id": "d1"}, "no draft with the id"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(drafted, sheet, change, words):
    path, rows = sheet
    save(path, {KEY: rows[KEY] | {"decision": "approve"}, GOAL: rows[GOAL] | change})
    message = drafted.lineage("review", "import", path, code=2).err
    assert "row 4: " in message and words in message
    assert decisions(drafted) == 0


@pytest.mark.slow
def test_an_old_sheet_cannot_approve_what_went_stale_since(drafted, sheet):
    path, rows = sheet
    save(path, {KEY: rows[KEY] | {"decision": "approve"}})
    assert "Import it first" in drafted.lineage("review", "export", path, code=2).err
    drafted.lineage("review", "import", path)
    drafted.edit_compiled_sql("people", "md5(email)", "email")
    drafted.lineage("sync")
    drafted.lineage("review", "import", path)
    assert drafted.text(KEY)["status"] == "stale"


def test_a_sheet_decides_the_words_of_a_draft_that_was_only_reworded(drafted, sheet, llm):
    path, rows = sheet
    save(path, {KEY: rows[KEY] | {"decision": "approve"}, GOAL: rows[GOAL] | {"decision": "no"}})
    drafted.lineage("describe")
    assert drafted.text(KEY)["author"] == drafted.text(GOAL)["author"] == "llm:scripted"
    drafted.lineage("review", "import", path)
    for id, status in ((KEY, "approved"), (GOAL, "rejected")):
        assert (drafted.text(id)["status"], drafted.text(id)["text"]) == (status, rows[id]["text"])
    drafted.lineage("review", "undo", rows[KEY]["description_id"])
    assert drafted.text(KEY)["status"] == "pending"
    drafted.lineage("audit")


def test_a_sheet_never_undoes_a_newer_decision(drafted, sheet):
    path, rows = sheet
    save(path, {id: rows[id] | {"decision": "approve"} for id in (KEY, GOAL)})
    drafted.lineage("review", "edit", rows[KEY]["description_id"], "--text", "Newer.")
    assert "row 2: its draft has changed" in drafted.lineage("review", "import", path, code=2).err
    assert "holds decisions" in drafted.lineage("review", "export", path, code=2).err
    assert "left out: 2." in drafted.lineage("review", "import", path, "--skip-changed").err
    drafted.lineage("review", "reject", rows[GOAL]["description_id"])
    drafted.lineage("review", "import", path, "--skip-changed")
    assert (drafted.text(KEY)["text"], drafted.text(GOAL)["status"]) == ("Newer.", "rejected")


@pytest.mark.slow
def test_approving_in_bulk_does_not_put_back_a_sentence_that_became_false(drafted):
    drafted.lineage("review", "approve", "--all")
    drafted.edit_compiled_sql("people", "md5(email)", "email")
    drafted.lineage("run")
    stale = drafted.text(KEY, "pii_narrative")
    assert stale["status"] == "stale"
    assert "(hashed)" in stale["text"] and "(hashed)" not in stale["suggestion"]
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("apply")
    assert drafted.comments()["people.key"] == stale["suggestion"]
    # The rules have nothing to say of a copy, so "Computed as md5(email)" awaits its rejection.
    assert queue(drafted) == {(KEY, "column", "stale")}


def test_a_misspelt_author_does_not_pass_for_an_empty_queue(drafted):
    for command in (["list"], ["approve", "--all"], ["reject", "--all"]):
        assert (
            "not a known author"
            in drafted.lineage("review", *command, "--author", "rule", code=2).err
        )
    assert not drafted.lineage("review", "list", "--author", "llm:other").out


def test_a_decision_needs_a_reviewer(drafted):
    assert (
        "name is empty"
        in drafted.lineage("review", "approve", "--all", "--reviewer", "", code=2).err
    )
    assert decisions(drafted) == 0


@pytest.mark.parametrize(
    "key",
    [
        "(select md5(x) from (select email || 'OLD' as x))",
        "'OLD'",
        f"case {'when email is null then 1 ' * 20} else length('OLD') end",
    ],
    ids=["an earlier step", "a constant", "past the excerpt"],
)
@pytest.mark.slow
def test_an_edit_that_no_edge_shows_makes_text_stale_until_it_is_undone(shop, key):
    shop.edit_compiled_sql("people", "md5(email)", key)
    shop.lineage("run")
    shop.describe(KEY, "A key.")
    shop.lineage("review", "approve", "--all")
    for old, new, status in (("OLD", "NEW", "stale"), ("NEW", "OLD", "approved")):
        shop.edit_compiled_sql("people", old, new)
        for _ in range(2):
            shop.lineage("sync")
            assert (shop.text(KEY)["status"], shop.text(ORDER)["status"]) == (status, "approved")


def test_a_question_mark_that_a_steward_meant_is_imported(drafted, sheet):
    path, rows = sheet
    text = "Is it a key? Ask Ann?? See https://wiki.example.com/find?key and find?id=1."
    save(path, {KEY: rows[KEY] | {"decision": "approve", "text": text}})
    drafted.lineage("review", "import", path)
    assert drafted.text(KEY)["text"] == text
