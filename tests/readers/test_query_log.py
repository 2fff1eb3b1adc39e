import csv
import json
from pathlib import Path

import pytest
from fivetran_lineage.integrations.readers.ingest import usage
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.sql.literals import shape_of
from fivetran_lineage.warehouses.snowflake.sql import marked

from tests.support.ingest import ingest

DEMO = Path(__file__).parents[2] / "examples/demo/other_systems/query_history.csv"
COPY = {("d.s.u.a", "d.s.t.a", "identity")}


def row(number, text, session=1, **more):
    place = {"DATABASE_NAME": "D", "SCHEMA_NAME": "S", "SESSION_ID": session}
    time = f"2026-12-01 10:00:{number:02}.000 -0800"
    return {"QUERY_ID": f"q{number}", "START_TIME": time, "QUERY_TEXT": text} | place | more


def read(tmp_path, rows, **options):
    (tmp_path / "log.json").write_text(json.dumps(rows))
    return ingest("query-log", tmp_path / "log.json", **options)


def counts(found):
    return {use.column_id: use.reads for use in found.reading.uses}


@pytest.mark.parametrize(
    ("sql", "shape"),
    [
        ("select a1, 42 from t where b in (1, 2, 3) -- x", "select a1, 0 from t where b in (0)"),
        ("select 'it''s', $$x$$, \"a'1\" from t", "select '?', '?', \"a'1\" from t"),
        (
            "select a from t group by f(a, 7), 2 limit 5",
            "select a from t group by f(a, 0), 2 limit 0",
        ),
        ("insert into t values (1, 'a'), (2, null)", "insert into t values (0, '?')"),
        (
            "select * from identifier('t') where a = 'cu",
            "select * from identifier('t') where a = '",
        ),
    ],
)
def test_a_shape_has_no_literals(sql, shape):
    assert shape_of(sql, "snowflake") == shape


@pytest.mark.parametrize(
    ("status", "is_gap"),
    [("FAILED_WITH_ERROR", False), ("canceled", False), ("RUNNING", False), ("erfolgreich", True)],
)
def test_only_an_unknown_status_leaves_a_gap_for_its_query(tmp_path, status, is_gap):
    rows = [
        row(1, "create table t as select a from u", EXECUTION_STATUS="SUCCESS"),
        row(2, "create table v as select b from u", EXECUTION_STATUS=status),
    ]
    found = read(tmp_path, rows)
    assert found.edges == COPY
    assert (status in str(found.gaps)) is is_gap
    assert bool(found.gaps) is is_gap


def test_the_demo_writes_through_a_temporary_table():
    found = ingest("query-log", DEMO, dialect="duckdb")
    source, target = "demo.analytics.monthly_revenue", "demo.finance.revenue_extract"
    assert found.edges == {
        (f"{source}.revenue_month", f"{target}.revenue_month", "identity"),
        (f"{source}.net_revenue", f"{target}.net_revenue", "identity"),
        (f"{source}.net_revenue", f"{target}.refunds", "transformation"),
        (f"{source}.revenue", f"{target}.refunds", "transformation"),
        (f"{source}.revenue_month", target, "filter"),
    }
    assert counts(found)["demo.analytics.fct_orders.order_total"] == 2
    assert counts(found)[f"{source}.revenue"] == 1
    assert "demo.analytics.dim_customers.tax_id" not in counts(found)
    assert "alder" not in repr(found.reading)


def test_sessions_are_apart_and_span_exports(tmp_path):
    earlier = read(
        tmp_path,
        [
            row(2, "create temp table w as select b as a from other", session=2),
            row(1, "create temp table w as select a from u"),
        ],
    )
    assert (
        read(tmp_path, [row(3, "insert into t (a) select a from w")], earlier=earlier).edges == COPY
    )


@pytest.mark.parametrize(
    "moves",
    [
        ["alter table t swap with fresh", "drop table fresh"],
        ["alter table t rename to old", "alter table fresh rename to t", "drop table old"],
    ],
)
def test_lineage_follows_a_swap(tmp_path, moves):
    texts = ["create table fresh as select a from u", *moves] * 2
    rows = [row(n, text, session=n) for n, text in enumerate(texts)]
    found = read(tmp_path, rows[::-1], tables={"D.S.T": "A", "D.S.U": "A"})
    assert (found.edges, found.gaps) == (COPY, {})


@pytest.mark.parametrize("remembered", [1, 100])
def test_no_query_counts_twice(tmp_path, monkeypatch, remembered):
    monkeypatch.setattr(usage, "REMEMBERED", remembered)
    rows = [row(0, "insert into t (a) select a from u")]
    rows += [row(n, f"select a from u where a = {n}") for n in range(1, 6)]
    first = read(tmp_path, rows[:4])
    again = read(tmp_path, rows[:4], earlier=first)
    later = read(tmp_path, rows[2:], earlier=again)
    assert [counts(each)["d.s.u.a"] for each in (first, again, later)] == [4, 4, 6]
    assert later.edges == COPY
    assert later.reading.uses[0].last_read_at == "2026-12-01T18:00:05"


def test_our_own_queries_and_passwords_are_left_out(tmp_path):
    ours = row(1, "select a from u", QUERY_TAG="fivetran_lineage")
    found = read(tmp_path, [ours, row(2, "create user x password = hunter2")])
    assert not counts(found)
    assert "hunter2" not in repr(found.reading)


def test_access_history_stands_in_for_the_text(tmp_path):
    column = {"columnName": "A", "directSources": [{"objectName": "D.S.U", "columnName": "B"}]}
    modified = json.dumps([{"objectName": "D.S.T", "columns": [column]}])
    accessed = [{"objectName": "D.S.U", "columns": [{"columnName": "B"}]}]
    rows = [{"QUERY_ID": "q1", "OBJECTS_MODIFIED": modified, "DIRECT_OBJECTS_ACCESSED": accessed}]
    found = read(tmp_path, rows)
    assert found.edges == {("d.s.u.b", "d.s.t.a", "transformation")}
    assert counts(found) == {"d.s.u.b": 1}
    found = read(tmp_path, [*rows, row(1, "insert into t (a) select b from u")])
    assert found.edges == {("d.s.u.b", "d.s.t.a", "identity")}


def test_bigquery_writes_to_a_destination(tmp_path):
    job = {"job_id": "1", "project_id": "p-1", "query": 'select a from p-1.s.u where b = "x"'}
    job["destination_table"] = {"project_id": "p-1", "dataset_id": "s", "table_id": "t"}
    failed = job | {"job_id": "2", "query": "select c from s.u", "error_result": {"reason": "x"}}
    ours = job | {"job_id": "fivetran_lineage_0a", "query": "select d from p-1.s.u"}
    assert read(tmp_path, [job, failed, ours]).edges == {
        ("p-1.s.u.a", "p-1.s.t.a", "identity"),
        ("p-1.s.u.b", "p-1.s.t", "filter"),
    }


def test_redshift_splits_text_over_rows(tmp_path):
    text = "insert into t (a)\\nselect".ljust(196) + "amount from u"
    with (tmp_path / "log.csv").open("w", encoding="utf-16", newline="") as file:
        rows = [["XID", "Query", "Sequence", "Text"], [1, 7, 1, text[200:]], [1, 7, 0, text[:200]]]
        csv.writer(file, delimiter=";").writerows(rows)
    assert ingest("query-log", tmp_path).edges == {("public.u.amount", "public.t.a", "identity")}


def test_bad_files_remove_nothing(tmp_path):
    earlier = read(tmp_path, [row(1, "insert into t (a) select a from u")])
    path = tmp_path / "log.json"
    path.write_text(json.dumps([row(2, "select a from u"), row(3, "select a from u")])[:-20])
    found = ingest("query-log", path, earlier=earlier)
    assert (len(found.faults), found.edges, counts(found)) == (1, COPY, {"d.s.u.a": 2})
    for text, looks in (("", "empty"), ("<workbook/>", "Tableau"), ("a,b\n1,2\n", "CSV")):
        path.write_text(text)
        with pytest.raises(InputError, match=looks):
            ingest("query-log", path, earlier=earlier)


def test_a_short_write_from_a_long_temporary_table(tmp_path):
    made = "create temporary table w as select id, md5(email) h from u where k = 'x' and n = 7"
    found = read(tmp_path, [row(1, made), row(2, "insert into t (h) select h from w")])
    assert not found.gaps
    assert found.edges == {
        ("d.s.u.email", "d.s.t.h", "transformation"),
        ("d.s.u.k", "d.s.t", "filter"),
        ("d.s.u.n", "d.s.t", "filter"),
        ("d.s.u.id", "d.s.t", "unused"),
    }


@pytest.mark.parametrize("sql", ["create schema a clone b", "alter schema a swap with b"])
def test_moving_a_whole_schema_is_a_gap(tmp_path, sql):
    assert list(read(tmp_path, [row(1, sql)]).gaps) == ["query-log://queries"]


@pytest.mark.parametrize(
    "record",
    [
        {
            "query_id": "1",
            "direct_objects_accessed": [{"objectName": "D.S.U"}, {"location": "s3://b"}],
            "objects_modified": [{"objectDomain": "Table", "objectName": "D.S.T"}],
        },
        {
            "job_id": "1",
            "query": None,
            "destination_table": {"project_id": "d", "dataset_id": "s", "table_id": "t"},
            "referenced_tables": [{"project_id": "d", "dataset_id": "s", "table_id": "u"}],
        },
    ],
)
def test_a_write_with_no_text_and_no_columns_links_the_tables(tmp_path, record):
    found = read(tmp_path, [record])
    assert (list(found.gaps), found.dependencies) == (["d.s.t"], {("d.s.u", "d.s.t")})


def test_a_bigquery_script_is_a_gap_until_its_statements_come(tmp_path):
    sql = "insert into d.s.t (a) select a from d.s.u"
    script = {"job_id": "s", "statement_type": "SCRIPT", "query": f"begin {sql}; end"}
    child = {"job_id": "c", "statement_type": "INSERT", "query": sql, "parent_job_id": "s"}
    other = {"job_id": "o", "statement_type": "SELECT", "query": "select b from d.s.u"}
    alone = read(tmp_path, [other], earlier=read(tmp_path, [script]))
    assert "parent_job_id" in alone.gaps["query-log://queries"]
    for found in (read(tmp_path, [script, child]), read(tmp_path, [child], earlier=alone)):
        assert (found.edges, found.gaps, counts(found)["d.s.u.a"]) == (COPY, {}, 1)


def test_our_queries_are_known_under_the_profiles_tag(tmp_path):
    ours = row(1, marked("select a from u"), QUERY_TAG="finance")
    found = read(tmp_path, [ours, row(2, "select b from u", QUERY_TAG="finance")])
    assert counts(found) == {"d.s.u.b": 1}


def test_the_same_query_follows_each_sessions_own_schema(tmp_path):
    copy, nowhere = "insert into t (a) select a from u", {"SCHEMA_NAME": None}
    texts = [(copy, 1), ("use schema other", 2), (copy, 2), (copy, 3)]
    rows = [row(n, text, session, **nowhere) for n, (text, session) in enumerate(texts)]
    assert counts(read(tmp_path, rows, schema="s")) == {"d.s.u.a": 2, "d.other.u.a": 1}


def test_the_columns_of_an_unknown_table_come_in_a_fixed_order(tmp_path):
    found = read(tmp_path, [row(1, "select f, c, g, a, e, b, d from u")])
    assert [column.name for column in found.graph.columns.values()] == list("abcdefg")


OLD, NEW = "create table t as select a from old", "insert into t (a) select a from u"


@pytest.mark.parametrize(
    "between",
    [
        ["drop table t", "create table t (a int)"],
        ["drop table if exists x, d.s.t cascade"],
        ["create or replace table t (a int)"],
        ["drop schema s"],
        ["create table t2 (a int)", "insert into t2 (a) select 1", "alter table t2 rename to t"],
    ],
)
def test_edges_end_with_their_table(tmp_path, between):
    rows = [row(n, sql) for n, sql in enumerate([OLD, *between, NEW])]
    assert read(tmp_path, rows).edges == COPY
    earlier = read(tmp_path, rows[:1])
    assert read(tmp_path, rows[1:], earlier=earlier).edges == COPY


@pytest.mark.parametrize(
    "between",
    [
        ["create table if not exists t (a int)"],
        ["drop table t", "undrop table t"],
        ["create temporary table t (a int)", "drop table t"],
        ["create or replace table t as select a from t where a > 0"],
    ],
)
def test_edges_last_while_the_rows_do(tmp_path, between):
    found = read(tmp_path, [row(n, sql) for n, sql in enumerate([OLD, *between])])
    assert ("d.s.old.a", "d.s.t.a", "identity") in found.edges


def test_a_table_that_something_unlogged_made_after_a_drop_has_no_old_edges(tmp_path):
    tables = {"D.S.T": "A", "D.S.OLD": "A"}
    assert read(tmp_path, [row(1, OLD), row(2, "drop table t")], tables=tables).edges == set()


def test_what_was_copied_from_a_dropped_table_still_leads_to_its_source(tmp_path):
    texts = [OLD, "create table kept as select a from t", "drop table t", NEW]
    former = "query-log://dropped/d.s.t/1/a"
    assert read(tmp_path, [row(n, sql) for n, sql in enumerate(texts)]).edges == COPY | {
        ("d.s.old.a", former, "identity"),
        (former, "d.s.kept.a", "identity"),
    }


def test_lineage_follows_the_renaming_of_an_iceberg_table(tmp_path):
    texts = ["create iceberg table n as select a from u", "alter iceberg table n rename to t"]
    found = read(tmp_path, [row(n, sql) for n, sql in enumerate(texts)])
    assert (found.edges, found.gaps) == (COPY, {})


@pytest.mark.parametrize(
    "sql", ["insert into delta.`/mnt/t` select a from u", "select copy_table('u', 't')"]
)
def test_a_write_to_no_known_table_is_a_gap_of_the_log(tmp_path, sql):
    found = read(tmp_path, [row(1, sql)], dialect="databricks")
    assert list(found.gaps) == list(found.graph.tables) == ["query-log://queries"]
