import pytest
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
