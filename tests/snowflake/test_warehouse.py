"""Our statements, against the grammar and the limits that Snowflake documents."""

from datetime import date, datetime

import pytest
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import TagChange, WarehouseError
from fivetran_lineage.warehouses.snowflake.sql import comment_statements, lists, literal
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import parse_one

from tests.support.snowflake_emulator import PASSWORD, open_warehouse

ODD = 'It\'s "a" \\ .b'
QUOTED = '"It\'s ""a"" \\ .b"'
KINDS = ["TABLE", "VIEW", "MATERIALIZED VIEW", "DYNAMIC TABLE", "ICEBERG TABLE", "EXTERNAL TABLE"]


@pytest.fixture
def warehouse(empty):
    with open_warehouse(empty.output()) as opened:
        yield opened


@pytest.fixture
def tags(warehouse):
    meanings = {"origin": "Where it's from."}
    for statement in warehouse.object_tags("DEMO", "ANALYTICS").creation_statements(meanings):
        warehouse.query(statement)
    return warehouse.object_tags("DEMO", "ANALYTICS")


def create(warehouse, name, *columns):
    warehouse.query(f"create table demo.analytics.{name} ({', '.join(columns)})")


def listed(warehouse):
    return list(warehouse.catalog(["demo"]).values())


def change(warehouse, tags, relation, changes):
    statements = [sql for sql, _ in tags.statements(relation, changes)]
    warehouse.run_together(statements)
    return statements


@settings(deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("\\'\n$")))
def test_a_literal_reads_back_as_its_text(text):
    assert parse_one(f"select {literal(text)}", read="snowflake").selects[0].name == text


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_relation_takes_comments_and_tags_and_gives_them_up(
    empty, warehouse, tags, kind
):
    create(warehouse, QUOTED, f"{QUOTED} int", "plain int", '"column" int')
    empty.configure(kinds={f"DEMO.ANALYTICS.{ODD}": kind})
    (relation,) = listed(warehouse)
    assert relation.kind == kind.lower()
    subjects = [None, ODD, "PLAIN", "column"]
    for text in (ODD, None):
        warehouse.run_together(
            warehouse.comment_statements(relation, dict.fromkeys(subjects, text))
        )
        change(warehouse, tags, relation, [TagChange(each, "origin", text) for each in subjects])
        (now,) = listed(warehouse)
        assert [each.comment or None for each in (now, *now.columns)] == [text] * 4
        assert tags.read([now]) == {now.id: {(each, "origin"): text for each in subjects if text}}


@pytest.mark.parametrize(("takes", "sent"), [("DYNAMIC TABLE", 4), ("ICEBERG TABLE", 8)])
def test_a_dynamic_iceberg_table_gets_the_alter_that_it_takes(empty, warehouse, tags, takes, sent):
    create(warehouse, "t", "a int")
    empty.configure(kinds={"DEMO.ANALYTICS.T": "DYNAMIC ICEBERG TABLE"}, dynamic_iceberg_is=takes)
    (relation,) = listed(warehouse)
    empty.take_statements()
    warehouse.run_together(warehouse.comment_statements(relation, {None: "x", "A": "y"}))
    change(warehouse, tags, relation, [TagChange(each, "origin", "z") for each in (None, "A")])
    assert sum(sql.startswith("alter") for sql in empty.take_statements()) == sent
    assert empty.comments() == {"DEMO.ANALYTICS.T": "x", "DEMO.ANALYTICS.T.A": "y"}
    assert empty.tags() == {name: {"ORIGIN": "z"} for name in empty.comments()}


def test_a_result_can_be_streamed(warehouse):
    assert list(warehouse.stream("select 1 as n union all select 2 order by n")) == [(1,), (2,)]
    with pytest.raises(WarehouseError, match="NOWHERE"):
        list(warehouse.stream("select * from demo.analytics.nowhere"))


def test_a_tag_that_a_column_inherits_is_not_its_own(warehouse, tags):
    create(warehouse, "t", "a int")
    (relation,) = listed(warehouse)
    change(warehouse, tags, relation, [TagChange(None, "origin", "shop")])
    assert tags.read([relation]) == {relation.id: {(None, "origin"): "shop"}}


def test_a_wide_table_gets_100_tags_in_each_statement(empty, warehouse, tags):
    create(warehouse, "wide", *(f"c{number} int" for number in range(250)))
    (relation,) = listed(warehouse)
    changes = [TagChange(column.name, "origin", "é" * 256) for column in relation.columns]
    assert len(change(warehouse, tags, relation, changes)) == 3
    assert len(empty.tags()) == 250


def test_tags_are_read_for_many_tables_at_once_and_a_dropped_one_costs_only_itself(
    empty, warehouse, tags
):
    for name in "abcd":
        create(warehouse, name, "x int")
    relations = listed(warehouse)
    change(warehouse, tags, relations[3], [TagChange("X", "origin", "shop")])
    tags.read(relations[:1])
    empty.take_statements()
    before = tags.read(relations)
    assert len(empty.take_statements()) == 1
    warehouse.query("drop table demo.analytics.b")
    after = tags.read(relations)
    assert isinstance(after.pop("demo.analytics.b"), WarehouseError)
    assert after.items() <= before.items() and after["demo.analytics.d"] == {
        ("X", "origin"): "shop"
    }


def test_statements_stay_under_a_megabyte_and_lists_under_16384_items():
    comments = {f"C{number}": "語" * 2_000 for number in range(400)}  # 2.4 MB in UTF-8.
    statements = comment_statements(Relation("D", "S", "T"), comments)
    assert len(statements) == 3 and max(len(sql.encode()) for sql in statements) < 1_000_000
    assert sum(sql.count("語") for sql in statements) == 800_000
    assert [each.count("1") for each in lists(["1"] * 20_000)] == [16_384, 3_616]


def test_rows_of_every_type_are_written_in_one_statement(empty, warehouse):
    create(warehouse, "t", "a text", "b int", "c double", "d boolean", "e timestamp_ntz", "f date")
    (table,) = listed(warehouse)
    rows = [(ODD + "\n\\", -1, 1e-05, True, datetime(2026, 1, 2, 3, 4, 5, 6), date(2026, 1, 2))]
    rows += [(None,) * 6] * 99
    empty.take_statements()
    warehouse.insert(table, "abcdef", rows, {})
    assert len(empty.take_statements()) == 1
    assert warehouse.query("select * from demo.analytics.t order by a nulls last") == rows


def test_columns_are_listed_in_parts_only_when_snowflake_refuses_the_whole(empty, warehouse):
    warehouse.query("create schema demo.other")
    warehouse.query("create table demo.other.t (n number(10, 2))")
    for name in "abc":
        create(warehouse, name, "y int", "x text")
    empty.take_statements()
    whole = listed(warehouse)
    assert len(empty.take_statements()) == 2  # The databases, then the columns.
    assert [[c.name for c in r.columns] for r in whole] == [["Y", "X"]] * 3 + [["N"]]
    assert whole[-1].columns[0].data_type == "NUMBER(10,2)"
    empty.configure(row_limit=2)
    assert listed(warehouse) == whole
    assert warehouse.catalog(["absent"]) == {}


@pytest.mark.parametrize("kind", ["STANDARD", "IMPORTED DATABASE"])
def test_a_database_from_a_share_is_read_only(empty, warehouse, kind):
    create(warehouse, "t", "a int")
    empty.configure(database_kind=kind)
    assert warehouse.is_read_only("DEMO") == (kind != "STANDARD")


def test_other_peoples_tags_are_read_in_one_round_trip(empty, warehouse):
    create(warehouse, "t", "email text", '"A.b" text', "plain text")
    homes = [
        "demo.governance",
        "demo.other",
        "demo.analytics_lineage_store",
        "demo.ci_lineage_store",
    ]
    empty.run(
        *(f"create tag if not exists {home}.pii_class" for home in homes),
        *(
            f"alter table demo.analytics.t alter column email set tag {home}.pii_class = '{home}'"
            for home in homes
        ),
        "alter table demo.analytics.t set tag demo.governance.pii_class = 'of the table'",
        'alter table demo.analytics.t alter column "A.b" set tag '
        "snowflake.core.semantic_category = 'NAME', snowflake.core.privacy_category = 'IDENTIFIER'",
    )
    assert warehouse.foreign_column_tags(["demo"]) == {}  # The role may not read them.

    empty.run("grant database role snowflake.governance_viewer to role transformer")
    assert warehouse.foreign_column_tags(["elsewhere"]) == warehouse.foreign_column_tags([]) == {}
    empty.take_statements()
    assert warehouse.foreign_column_tags(["demo", "elsewhere"]) == {
        "demo.analytics.t.email": {
            "pii_class": "demo.governance",
            "demo.other.pii_class": "demo.other",
        },
        'demo.analytics.t."a.b"': {"semantic_category": "NAME", "privacy_category": "IDENTIFIER"},
    }
    assert len(empty.take_statements()) == 1


def test_a_failed_read_of_those_tags_is_raised_without_secrets(empty, warehouse):
    empty.configure(fault=["account_usage", 630, f"Timed out,\n{PASSWORD}"])
    with pytest.raises(WarehouseError, match=r"^Timed out, \*{5}\.$"):
        warehouse.foreign_column_tags(["demo"])
