"""Comments and tags, on the demo."""

import re
from collections import Counter
from pathlib import Path

import pytest
from fivetran_lineage.pipeline.apply import object_tags

from tests.support.cli import lineage
from tests.support.snowflake_demo import CHARGES, CUSTOMERS, HOSTILE, ORDERS, STORE, apply, text_ids
from tests.support.snowflake_emulator import ddl, use_profile


def tables(names):
    return {".".join(name.split(".")[:3]) for name in names}


def without(names, table):
    return {name: value for name, value in names.items() if tables([name]) != {table}}


def test_a_dry_run_lists_the_statements_which_are_few_for_each_table(approved):
    planned = ddl(apply("--dry-run")["statements"])
    assert ddl(approved.take_statements()) == []
    report = apply()
    assert ddl(approved.take_statements()) == planned

    # The grammar keeps these four apart: comments and tags, of a table and of its columns.
    form = r'alter \w+ (\S+) (alter column "\w+" )?(comment|set comment|set tag) '
    forms = Counter(
        (found[1], bool(found[2]), found[3]) for sql in planned if (found := re.match(form, sql))
    )
    assert len(forms) == len(planned) - 5  # Five tags were created.
    assert report["comments_written"] == len(approved.comments()) > 100
    assert report["tags_set"] == sum(map(len, approved.tags().values()))
    assert approved.tags()[f"{CUSTOMERS}.EMAIL"] == {
        "SOURCE_SYSTEM": "postgres",
        "SOURCE_TABLE": "customers",
        "FIVETRAN_CONNECTION": "shop",
        "PII_CLASS": "email",
        "PII_HANDLING": "unknown",
    }


def test_only_the_difference_is_sent_and_any_text_arrives_whole(applied):
    tags, with_logic = applied.tags(), applied.comments()[ORDERS]
    lineage("review", "edit", f"{ORDERS}.ORDER_ID", "--text", HOSTILE)
    lineage("review", "reject", *text_ids(ORDERS))
    applied.run(f"alter table {CHARGES} alter column id unset tag {STORE}.source_table")
    applied.take_statements()
    apply()
    assert len(ddl(applied.take_statements())) == 3
    assert applied.comments()[f"{ORDERS}.ORDER_ID"] == HOSTILE
    assert applied.comments()[ORDERS] == with_logic.partition("\n")[0] != with_logic
    assert applied.tags() == tags
    assert apply()["statements"] == []


@pytest.mark.slow
def test_a_persons_comment_and_tag_stay_while_ours_go(applied):
    column = "DEMO.ANALYTICS.AD_AUDIENCE.AUDIENCE_KEY"
    applied.run(
        "alter table demo.analytics.ad_audience alter column audience_key comment 'Theirs.'",
        "alter table demo.analytics.ad_audience "
        f"alter column audience_key set tag {STORE}.pii_class = 'theirs'",
    )
    report = apply()
    assert report["left_alone"] == [column.lower()]
    assert report["tags_left_alone"] == [f"{column.lower()} (pii_class)"]

    manifest = Path("target/manifest.json")
    manifest.write_text(manifest.read_text().replace("md5(email) as audience", "'x' as audience"))
    lineage("run")
    assert applied.tags()[column] == {"PII_CLASS": "theirs", "PII_HANDLING": "hashed"}  # Unbuilt.
    lineage("review", "pii", column.lower(), "none")
    lineage("apply")
    assert applied.tags()[column] == {"PII_CLASS": "theirs"}
    assert applied.comments()[column] == "Theirs."


@pytest.mark.slow
def test_a_table_of_another_owner_costs_only_itself_until_the_grants_are_run(start_from):
    emulator = start_from("applied")
    comments, tags = emulator.comments(), emulator.tags()
    start_from("approved").configure(owners={CHARGES: "Fivetran Loader"})
    failures = apply(code=1)["failures"]
    assert list(failures) == [CHARGES.lower()]
    assert emulator.comments() == without(comments, CHARGES) != comments
    assert emulator.tags() == without(tags, CHARGES) != tags

    grants = re.findall(r"GRANT [^;]+", failures[CHARGES.lower()])
    assert grants == [
        'GRANT ROLE "Fivetran Loader" TO ROLE "TRANSFORMER"',
        'GRANT APPLY TAG ON ACCOUNT TO ROLE "TRANSFORMER"',
    ]
    emulator.run(*grants)
    apply()
    assert (emulator.comments(), emulator.tags()) == (comments, tags)


@pytest.mark.slow
def test_an_account_that_refuses_tags_still_gets_comments(approved):
    approved.configure(has_tags=False)
    (warning,) = apply()["warnings"]
    assert "refuses tags" in warning and "lineage__tags" in warning
    assert f"{CUSTOMERS}.EMAIL" in approved.comments() and approved.tags() == {}
    assert approved.run("select count(*) from demo.analytics_lineage.lineage__tags") != [(0,)]
    checks = lineage("doctor", "--format", "json").json["checks"]
    assert [check["status"] for check in checks if check["name"] == "tags"] == ["warning"]


@pytest.mark.slow
def test_a_value_that_may_have_been_set_is_still_ours_after_a_timeout(approved):
    approved.configure(fault=['"FCT_ORDERS" set tag', 630, "Statement reached its timeout."])
    assert apply(code=1)["failures"] == {ORDERS.lower(): "Statement reached its timeout."}
    approved.configure(fault=None)
    report = apply()
    assert report["tags_left_alone"] == [] and tables(approved.tags()) >= {ORDERS}
    assert all("FCT_ORDERS" in sql for sql in report["statements"]) and ORDERS in approved.tags()


@pytest.mark.slow
def test_doctors_role_does_the_job_and_reads_no_rows(start_from):
    emulator = start_from("applied")
    comments, tags = emulator.comments(), emulator.tags()
    kinds = {ORDERS: "DYNAMIC TABLE", CUSTOMERS: "ICEBERG TABLE", CHARGES: "EXTERNAL TABLE"}
    start_from("approved").configure(
        kinds=kinds | {"DEMO.ANALYTICS.STG_SHOP__ORDERS": "MATERIALIZED VIEW"}
    )
    script = lineage("doctor", "--format", "json").json["role"]
    emulator.run(*(line for line in script if not line.startswith("--")))
    use_profile(emulator.output(role="fivetran_lineage"))
    # These replace the database's for every role, so the user's own schemas must get none.
    future = re.findall(r"^grant .* on future .* in schema (\S+)", "\n".join(script), re.M)
    assert set(future) == {STORE, "DEMO.ANALYTICS_LINEAGE"}

    report = lineage("run", "--format", "json", code=1).json
    assert (report["sync"]["edges_added"], report["sync"]["edges_removed"]) == (0, 0)
    assert emulator.tags() == tags and emulator.comments() == {}
    assert emulator.refusal(f"select * from {CUSTOMERS}", role="fivetran_lineage") == 2003
    # The post-hook's role can set them, though an administrator made them.
    assert not emulator.refusal(f"alter table {CHARGES} set tag {STORE}.pii_class = 'none'")

    (grant,) = set(re.findall(r"GRANT [^;]+", str(report["apply"]["failures"])))
    emulator.run(grant)
    apply()
    assert emulator.comments() == comments


@pytest.mark.slow
def test_a_role_that_cannot_create_tags_is_given_the_grant(approved):
    approved.configure(fault=["create tag", 3001, "Insufficient privileges to operate on schema"])
    (message,) = apply(code=1)["failures"].values()
    assert message.endswith(
        'GRANT CREATE TAG ON SCHEMA "DEMO"."ANALYTICS_LINEAGE_STORE" TO ROLE "TRANSFORMER";'
    )
    assert f"{CUSTOMERS}.EMAIL" in approved.comments()


def test_a_tag_that_a_person_sets_during_a_run_is_kept(applied, monkeypatch):
    alter, real = f"alter table {CUSTOMERS} alter column email", object_tags.log_writes
    applied.run(f"{alter} unset tag {STORE}.pii_class")

    def meanwhile(*arguments):
        applied.run(f"{alter} set tag {STORE}.pii_class = 'theirs'")
        real(*arguments)

    monkeypatch.setattr(object_tags, "log_writes", meanwhile)
    assert apply()["tags_left_alone"] == [f"{CUSTOMERS.lower()}.email (pii_class)"]
    assert applied.tags()[f"{CUSTOMERS}.EMAIL"]["PII_CLASS"] == "theirs"


@pytest.mark.slow
def test_tags_that_came_with_a_renamed_column_are_still_ours(applied):
    table = "DEMO.ANALYTICS.AD_AUDIENCE"
    tags = applied.tags()[f"{table}.AUDIENCE_KEY"]
    # As a rename leaves them, which the emulator's tags do not follow.
    applied.run(f"alter table {table} rename column audience_key to code")
    for name, value in tags.items():
        applied.run(f"alter table {table} alter column code set tag {STORE}.{name} = '{value}'")
    manifest = Path("target/manifest.json")
    manifest.write_text(manifest.read_text().replace("md5(email) as audience_key", "email as code"))
    assert apply()["tags_left_alone"] == []
    assert applied.tags()[f"{table}.CODE"]["PII_HANDLING"] != tags["PII_HANDLING"] == "hashed"
