import pytest

from tests.support.shop import PEOPLE, STORE

KEY = f"{PEOPLE}.key"


def insert(shop, **values):
    row = {"description_id": shop.text(KEY)["description_id"], "decision": "approve"}
    row |= {"reviewer": "governance"} | values
    with shop.connect() as connection:
        marks = ", ".join("?" * len(row))
        sql = f"insert into {STORE}.decisions ({', '.join(row)}) values ({marks})"
        connection.execute(sql, list(row.values()))


def outcomes(shop):
    return [outcome for (outcome,) in shop.values(f"select outcome from {STORE}.decisions")]


def test_a_row_is_taken_once_with_its_reviewer_and_time(drafted):
    insert(drafted, decision=" Approve", edited_text="It's a key.")
    drafted.lineage("run")
    text = drafted.text(KEY)
    assert (text["reviewer"], outcomes(drafted)) == ("governance", ["recorded"])
    assert text["decided_at"] > text["created_at"]
    assert drafted.comments() == {"people.key": "It's a key."}
    before = drafted.everything()
    drafted.lineage("run")
    assert drafted.everything() == before


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({"reviewer": None}, "`reviewer` is empty"),
        ({"decision": "maybe"}, "must be approve or reject"),
        ({"seen_text": "Other words."}, "has changed since"),
        ({"description_id": "it's"}, "no draft with the id"),
        ({"description_id": None}, "no draft with the id"),
    ],
)
def test_a_bad_row_is_refused_with_the_reason(drafted, values, why):
    insert(drafted, **values)
    assert why in drafted.lineage("apply").err
    assert why in outcomes(drafted)[0]
    assert drafted.text(KEY)["status"] == "pending"


@pytest.mark.slow
def test_a_decision_on_a_draft_that_was_replaced_is_refused(drafted):
    old = drafted.text(KEY)["description_id"]
    drafted.edit_compiled_sql("people", "md5(email)", "sha256(email)")
    drafted.lineage("run")
    insert(drafted, description_id=old)
    assert "no longer current" in drafted.lineage("run").err
    assert drafted.comments() == {}


def test_an_approval_never_covers_another_stewards_edit_unseen(drafted):
    drafted.lineage("review", "edit", drafted.text(KEY)["description_id"], "--text", "Theirs.")
    insert(drafted, decision="reject")
    assert "A steward has edited this text" in drafted.lineage("apply").err
    insert(drafted, decision="reject", seen_text="Theirs.")
    drafted.lineage("apply")
    assert drafted.text(KEY)["status"] == "rejected"


def test_a_bad_row_does_not_cost_a_good_one_on_the_same_draft(drafted):
    insert(drafted, reviewer="first", seen_text="Other words.")
    insert(drafted, reviewer="second")
    drafted.lineage("apply")
    assert drafted.text(KEY)["reviewer"] == "second"
    assert sorted(outcome[:7] for outcome in outcomes(drafted)) == ["recorde", "refused"]
