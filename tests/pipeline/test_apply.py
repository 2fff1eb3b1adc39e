import duckdb
import pytest
from fivetran_lineage.pipeline.apply import apply
from fivetran_lineage.warehouses.duckdb import DuckDB

from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, TOTALS

ODD = f'{PEOPLE}."mail ""to"" .x"'
HOSTILE = "It's \"fine\"; drop table x; -- \\' {{ 1 + 1 }} $$ <b> 50% ?\n第二行 🙂"


def edit(shop, subject, text, kind="column"):
    id = subject if kind == "table" else shop.text(subject, kind)["description_id"]
    shop.lineage("review", "edit", id, "--text", text)


def tags(shop, subject):
    rows = shop.rows("lineage__tags")
    return {row["tag_name"]: row["tag_value"] for row in rows if row["subject_id"] == subject}


def test_nothing_is_written_before_approval(drafted):
    assert drafted.comments() == {}


def test_approved_text_reaches_tables_views_and_oddly_named_columns(drafted):
    edit(drafted, PEOPLE, "A table.", "table")
    edit(drafted, STAGING, "A view.", "table")
    edit(drafted, f"{STAGING}.id", "Of a view.")
    edit(drafted, f"{PEOPLE}.order", "Reserved.")
    edit(drafted, ODD, HOSTILE)
    drafted.lineage("apply")
    assert drafted.comments() == {
        "people": "A table.",
        "stg_customers": "A view.",
        "stg_customers.id": "Of a view.",
        "people.order": "Reserved.",
        'people.Mail "To" .x': HOSTILE,
    }


def test_a_narrative_follows_the_description(drafted):
    edit(drafted, f"{STAGING}.email", "Handle with care.", "pii_narrative")
    edit(drafted, f"{STAGING}.email", "The address.")
    drafted.lineage("apply")
    assert drafted.comments() == {
        "stg_customers.email": "The address.\n\nHandle with care.",
        'people.Mail "To" .x': "The address.\n\nHandle with care.",
        # The narrative is that of the whole flow, and the description only that of the copies.
        "customers.email_address": "Handle with care.",
        "people.key": "Handle with care.",
    }


def test_tags_follow_lineage(drafted):
    source = {
        "source_system": "postgres",
        "source_table": "Customer",
        "fivetran_connection": "shop",
    }
    assert tags(drafted, PEOPLE) == source
    assert tags(drafted, f"{PEOPLE}.order") == source
    assert tags(drafted, ODD) == source | {"pii_class": "email", "pii_handling": "unknown"}
    assert tags(drafted, f"{PEOPLE}.key")["pii_handling"] == "hashed"
    assert tags(drafted, f"{CUSTOMERS}.tax_id")["pii_handling"] == "hashed"
    assert tags(drafted, f"{CUSTOMERS}.data") == {}
    drafted.edit_compiled_sql("people", "md5(email)", "'x'")
    drafted.lineage("run")
    assert tags(drafted, f"{PEOPLE}.key") == {"pii_class": "email", "pii_handling": "hashed"}
    drafted.write("models/people.sql", "{{ config(materialized='table') }} select 'x' as key")
    drafted.dbt("run", "--select", "people")
    drafted.lineage("run")
    assert tags(drafted, f"{PEOPLE}.key") == {}


def test_a_dry_run_changes_nothing_and_prints_sql_that_does_the_job(shop, tmp_path):
    shop.lineage("sync")
    shop.lineage("describe")
    edit(shop, ODD, HOSTILE)
    before = shop.everything()
    sql = shop.lineage("apply", "--dry-run").out
    assert shop.everything() == before
    by_hand = shop.copy_to(tmp_path / "by_hand")
    with duckdb.connect(by_hand.warehouse) as connection:
        connection.execute(sql)
    shop.lineage("apply")
    assert by_hand.comments() == shop.comments() == {'people.Mail "To" .x': HOSTILE}
    assert by_hand.rows("lineage__tags") == shop.rows("lineage__tags") != []


def test_comments_come_back_after_dbt_rebuilds(drafted):
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("apply")
    written = drafted.comments()
    drafted.dbt("build", "--exclude", "package:fivetran_lineage")
    assert "people.key" not in drafted.comments()
    drafted.lineage("run")
    assert drafted.comments() == written


def test_a_persons_comment_is_never_overwritten_or_removed(drafted):
    edit(drafted, f"{PEOPLE}.key", "Ours.")
    drafted.lineage("apply")
    drafted.execute("comment on column people.key is 'Theirs.'")
    assert "has a comment that someone else wrote" in drafted.lineage("apply").err
    drafted.lineage("run")
    assert drafted.comments() == {"people.key": "Theirs."}
    assert drafted.text(f"{PEOPLE}.key")["status"] == "documented"


def test_yaml_descriptions_are_not_redrafted(drafted):
    text = drafted.text(f"{TOTALS}.total")
    assert (text["text"], text["status"]) == ("Spent, in euros.", "documented")


def test_taking_an_approval_back_removes_our_comment(drafted):
    edit(drafted, f"{PEOPLE}.key", "Ours.")
    drafted.lineage("apply")
    drafted.lineage("review", "reject", drafted.text(f"{PEOPLE}.key")["description_id"])
    drafted.lineage("apply")
    assert drafted.comments() == {}


def test_a_table_that_refuses_costs_only_itself(drafted, monkeypatch):
    edit(drafted, f"{PEOPLE}.key", "Refused.")
    edit(drafted, f"{CUSTOMERS}.id", "Written.")
    # As if dbt dropped the table between our reading and our writing.
    real = DuckDB.name
    monkeypatch.setattr(DuckDB, "name", lambda *both: real(*both).replace('"people"', '"gone"'))
    assert f"{PEOPLE} was not changed" in drafted.lineage("apply", code=1).err
    assert drafted.comments() == {"customers.id": "Written.", "stg_customers.id": "Written."}


@pytest.mark.slow
def test_what_persist_docs_wrote_is_kept_and_a_narrative_follows_it(drafted):
    edit(drafted, f"{PEOPLE}.key", "A key.")
    drafted.lineage("apply")
    # The approved text moves into the YAML, and dbt writes the same comment.
    drafted.edit_manifest("people", lambda n: n["columns"].update(key={"description": "A key."}))
    drafted.lineage("run")
    assert drafted.comments() == {"people.key": "A key."}
    edit(drafted, f"{PEOPLE}.key", "Hashed.", "pii_narrative")
    drafted.lineage("run")
    assert drafted.comments()["people.key"] == "A key.\n\nHashed."
    narrative = drafted.text(f"{PEOPLE}.key", "pii_narrative")
    drafted.lineage("review", "reject", narrative["description_id"])
    drafted.lineage("run")
    assert drafted.comments() == {"people.key": "A key."}


@pytest.mark.slow
def test_a_comment_that_a_person_deleted_does_not_come_back(drafted):
    edit(drafted, f"{PEOPLE}.key", "Hashed.", "pii_narrative")
    drafted.execute("comment on column people.key is 'Theirs.'")
    drafted.lineage("run")
    drafted.execute("comment on column people.key is null")
    drafted.lineage("apply")
    assert drafted.comments()["people.key"] == "Hashed."


def test_sources_can_be_left_alone(drafted):
    drafted.write("lineage.yml", "apply: {sources: false}")
    drafted.lineage("review", "approve", "--all")
    drafted.lineage("apply")
    tables = {name.partition(".")[0] for name in drafted.comments()}
    assert tables == {"stg_customers", "people", "totals"}


def test_a_comment_that_a_person_writes_during_a_run_is_kept(drafted, monkeypatch):
    for column in ("key", "tax_id"):
        edit(drafted, f"{PEOPLE}.{column}", "Ours.")
    drafted.lineage("apply")
    edit(drafted, f"{PEOPLE}.key", "To replace it.")
    edit(drafted, f"{PEOPLE}.order", "To fill it.")
    edit(drafted, PEOPLE, "A table.", "table")
    drafted.lineage("review", "reject", drafted.text(f"{PEOPLE}.tax_id")["description_id"])
    real = apply.log_writes

    def meanwhile(store, *rest):
        for column in ("key", "tax_id", '"order"'):
            store.warehouse.query(f"comment on column people.{column} is 'Theirs.'")
        real(store, *rest)

    monkeypatch.setattr(apply, "log_writes", meanwhile)
    report = drafted.lineage("apply", "--format", "json").json
    theirs = {f"people.{column}": "Theirs." for column in ("key", "tax_id", "order")}
    assert drafted.comments() == theirs | {"people": "A table."}
    assert sorted(report["left_alone"]) == [f"{PEOPLE}.key", f"{PEOPLE}.order"]


@pytest.mark.parametrize(
    ("statements", "alias", "column"),
    [
        ("alter table people rename to persons", "persons", "key"),
        ("alter table people rename key to code", "people", "code"),
        ("alter table people rename to p; alter table p rename key to code", "p", "code"),
        (
            "create table twin as from people; comment on table twin is 'A table.';"
            "comment on column twin.key is 'Ours.'",
            "twin",
            "key",
        ),
    ],
    ids=["a table", "a column", "both", "a clone"],
)
@pytest.mark.slow
def test_our_comments_are_still_ours_under_a_new_name(drafted, statements, alias, column):
    edit(drafted, f"{PEOPLE}.key", "Ours.")
    edit(drafted, PEOPLE, "A table.", "table")
    drafted.lineage("apply")
    drafted.execute(statements)
    drafted.edit_manifest("people", lambda node: node.update(alias=alias))
    drafted.edit_compiled_sql("people", "as key", f"as {column}")
    for command in ("sync", "sync", "describe"):
        drafted.lineage(command)
    table = f"warehouse.main.{alias}"
    assert drafted.text(table, "table")["status"] != "documented"
    edit(drafted, f"{table}.{column}", "Newer.")
    assert not drafted.lineage("apply", "--format", "json").json["left_alone"]
    assert drafted.comments()[f"{alias}.{column}"] == "Newer."


def test_the_same_words_from_a_person_stay_theirs(drafted):
    edit(drafted, f"{PEOPLE}.tax_id", "The number.")
    drafted.lineage("apply")
    places = ("shop.customers.tax_id", "people.key", "manual.targets.goal")
    drafted.execute(*(f"comment on column {place} is 'The number.'" for place in places))
    drafted.lineage("run")
    assert {"customers.tax_id", "people.key", "targets.goal"} <= set(drafted.comments())
    assert drafted.text(f"{CUSTOMERS}.tax_id")["status"] == "documented"
