import pytest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import copied_by
from fivetran_lineage.graph.model import Column, Edge, Graph
from fivetran_lineage.sql.inspection.qualified import qualified
from fivetran_lineage.sql.inspection.signatures import signature
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.tracer import trace

TABLE = TableSchema("t", ("a", "b"), True)


def is_recast(sql, dialect="snowflake"):
    (statement,) = trace(sql, dialect, {"t": TABLE}.get)
    return statement.columns[0].is_recast


@pytest.mark.parametrize(
    ("expression", "dialect"),
    [
        ("try_cast(upper(trim(a)) as int)", "snowflake"),
        ("convert_timezone('UTC', 'Asia/Tokyo', a)", "snowflake"),
        ("a::timestamp at time zone 'UTC'", "postgres"),
        ("nullif(ltrim((a)), '')", "duckdb"),
        ("date(a, 'Asia/Tokyo')", "bigquery"),
        ("from_utc_timestamp(a, 'Asia/Tokyo')", "databricks"),
    ],
)
def test_these_keep_a_meaning(expression, dialect):
    assert is_recast(f"select {expression} as x from t", dialect)


@pytest.mark.parametrize(
    "expression",
    [
        "a",
        "cast(a * 100 as int)",
        "nullif(a, 0)",
        "trim(a, '0')",
        "convert_timezone(b, a)",
        "cast(md5(a) as text)",
        "cast(a:key as text)",
        "cast(max(a) as int)",
        "cast(1 as int)",
    ],
)
def test_these_are_no_recast(expression):
    assert not is_recast(f"select {expression} as x from t")


def test_every_step_and_every_branch_must_keep_it():
    outer = "select lower(x) as y from ({})"
    assert is_recast(outer.format("select trim(a) as x from t union all select b from t"))
    assert is_recast("select cast(a as int) from t union all select cast(null as int)")
    assert not is_recast(outer.format("select a || b as x from t"))
    assert not is_recast("select cast(a as int) from t union all select -b from t")


@pytest.mark.parametrize(
    ("before", "after", "is_copy"),
    [
        ("TIMESTAMP_NTZ", "DATE", False),
        ("timestamp with time zone", "time without time zone", False),
        ("NUMBER(12,2)", "BOOLEAN", False),
        ("INT64", "BOOL", False),
        ("TIMESTAMP", "DATETIME", True),
        ("DATETIME", "TIMESTAMP", True),
        ("VARCHAR", "DATE", True),
        ("VARCHAR", "BOOLEAN", True),
    ],
)
def test_a_cast_that_keeps_a_part_of_a_value_is_no_copy(before, after, is_copy):
    columns = {
        "t.a": Column("t.a", "t", "a", 1, "origin", before),
        "m.a": Column("m.a", "m", "a", 1, "traced", after, is_recast=True),
    }
    graph = Graph({}, columns, [Edge("t.a", "m.a", "transformation")], [], [])
    assert copied_by(Index(graph), "m.a") == ["t.a"] * is_copy


@pytest.mark.parametrize(
    ("key", "is_same"),
    [
        ("a::timestamp", True),
        ("a::date", False),
        ("try_cast(trim(a) as boolean)", False),
        ("to_date(a)", False),
        ("a::time::text", False),
    ],
)
def test_grouping_by_a_part_of_a_value_is_an_edit(key, is_same):
    def meaning(key):
        sql = f"select count(*) as n from t group by {key}"
        return signature(qualified(sql, "snowflake", {"t": TABLE}.get), True, sees_recasts=False)

    assert (meaning(key) == meaning("a")) == is_same
