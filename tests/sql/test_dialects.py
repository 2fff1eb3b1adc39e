"""Runs dialects.txt, and checks the roles and the gaps of the same syntax."""

import json
import re

import pytest
from fivetran_lineage.analysis.explain.statements import explain
from fivetran_lineage.dbt.requests import Request
from fivetran_lineage.dbt.scheduler import Scheduler
from fivetran_lineage.dbt.trace_cache import TraceCache
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.namespace import Namespace
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.tracer import trace_with_trees

from tests.sql.support import TABLES, all_gaps, direct, indirect, lookup_in, one, script
from tests.sql.test_spellings import read_spellings

MORE = TABLES | {
    "logs.day_1": {"a": "INT64"},
    "logs.day_2": {"a": "INT64", "late": "INT64"},
    "logs.night_1": {"a": "INT64"},
    "logs.listed_*": {"a": "INT64"},
    "logs.listed_1": {"a": "INT64"},
    "cut": {
        "s": "struct<x:int,y:struct<z:int,... 1 more field>,... 30 more fields>",
        "l": "array<struct<x:int,... 4 more fields>>",
    },
}


@pytest.mark.parametrize(
    ("dialect", "sql", "outputs", "deciders"),
    [pytest.param(*case, id=f"{kind}-{case[0]}") for kind, *case in read_spellings("dialects.txt")],
)
def test_syntax(dialect, sql, outputs, deciders):
    statements = script(sql, dialect, MORE)
    assert (direct(statements[-1]), indirect(statements[-1])) == (outputs, deciders)
    assert not any(map(all_gaps, statements))


@pytest.mark.parametrize(
    ("dialect", "sql", "words"),
    [
        ("databricks", "select s.* from cut", "columns of s are not all known"),
        ("databricks", "select a from stream read_files('x')", "read_files()"),
        ("databricks", "from t |> aggregate sum(a) group by 2", "by a position"),
        ("bigquery", "select as value s from untyped", "columns of s are not all known"),
        ("bigquery", "select if(x.p, x, y).* from far x, away y", "not all known"),
        ("bigquery", "select * from `logs.week_*`", "logs.week_* are not all known"),
        ("bigquery", "select _table_suffix from t", "not in any table"),
        ("bigquery", "select _partitiontime from t, v", "ambiguous"),
        ("bigquery", "select _partitiontime from (select * from t)", "not in any table"),
        ("bigquery", "from t |> call f()", "operator CALL"),
        ("bigquery", "from t |> select a |> where b > 0", "b is not in any table"),
        ("bigquery", "from t |>", "does not parse"),
        ("bigquery", f"select (a){'.abs()' * 5_000} from t", "nested more than"),
        ("bigquery", "create procedure p() begin null;", "no END"),
        ("postgres", "select copy_table('far', 'away')", "columns of far are not all known"),
        ("postgres", "select copy_table('t', 'x' || a) from t", "names are not known"),
        ("postgres", "select move_partitions_to_table('t')", "names are not known"),
        ("postgres", "select dblink_exec('far', 'delete from t')", "may move data"),
        ("clickhouse", "alter table t replace partition 1 from u", "may move data"),
        ("postgres", "select (a + b).abs() from t", "is called on"),
        ("snowflake", "create procedure p() language python as $$ pass $$", "written in python"),
    ],
    ids=lambda value: value[:40],
)
def test_what_stays_a_gap(dialect, sql, words):
    assert words in " ".join(all_gaps(one(sql, dialect, MORE)))


@pytest.mark.parametrize(
    ("dialect", "item"),
    [
        ("databricks", "parquet.`/mnt/raw/x`"),
        ("databricks", "delta.`s3a://key:hunter2@bucket/x` version as of 3"),
        ("databricks", "stream csv.`dbfs:/x.csv`"),
        ("spark", "`org.apache.spark.sql.json`.`x.json`"),
        ("duckdb", "'https://host/x?token=hunter2'"),
        ("duckdb", "'lake/*.avro'"),
        ("snowflake", "'@stage/x.csv'"),
    ],
)
def test_a_file_is_no_table(dialect, item):
    statement = one(f"select t.a, f.x from t, {item} as f", dialect)
    assert (direct(statement), statement.tables) == ([("a", ["t.a"]), ("x", [])], ("t",))
    assert "reads the file" in statement.columns[1].gaps[0]
    assert "hunter2" not in repr(statement)


@pytest.mark.parametrize(
    ("dialect", "name"), [("databricks", "json.`x`"), ("duckdb", '"in/out"'), ("postgres", '"a/b"')]
)
def test_a_table_may_look_like_a_file(dialect, name):
    statement = one(f"select a from {name}", dialect, {"in/out": {"a": ""}})
    assert statement.columns[0].sources and not all_gaps(statement)


@pytest.mark.parametrize(
    "sql",
    [
        "insert into delta.`/x` select a from t",
        "create table delta.`/x` as select a from t",
        "merge into delta.`/x` d using t on d.a = t.a when matched then update set b = t.b",
        "insert overwrite directory '/x' select a from t",
    ],
)
def test_other_uses_of_a_file_are_gaps(sql):
    statement = one(sql, "databricks")
    assert statement.target is None and "which is not a table" in all_gaps(statement)[0]


def test_a_column_of_a_view_on_a_file_is_a_gap():
    """The oldest sqlglot cannot parse the view, so the reason depends on the release."""
    sql = "create temp view x (a int) using csv options (path '/x'); select a from x"
    (column,) = script(sql, "databricks")[-1].columns
    assert not column.sources and re.search("is not a table|does not parse", column.gaps[0])


@pytest.mark.parametrize(
    ("call", "moves"),
    [
        ("SWAP_PARTITIONS_BETWEEN_TABLES('v', 1, 2, 's.far')", [("s.far", "v"), ("v", "s.far")]),
        ("copy_partitions_to_table('s.far', '1', '2', 'V', true) as done", [("s.far", "v")]),
        ("move_partitions_to_table('v', 1, 2, 's.far')", [("v", "s.far")]),
        ("public.copy_table('v', 's.far')", [("v", "s.far")]),
    ],
)
def test_vertica_moves_partitions_by_a_function(call, moves):
    found = script(f"select {call}", "postgres")
    assert [(s.tables, s.target, direct(s), all_gaps(s)) for s in found] == [
        ((source,), target, [(name, [f"{source}.{name}"]) for name in "kw"], [])
        for source, target in moves
    ]
    assert {source.role for s in found for c in s.columns for source in c.sources} == {"identity"}


def test_a_chained_call_has_the_role_of_a_plain_one():
    statement = one("select (a).md5().to_hex(), (a).if(b, 0), (a).max() from t", "bigquery")
    assert [[(s.role, s.masking) for s in c.sources] for c in statement.columns] == [
        [("transformation", True)],
        [("conditional", False), ("transformation", False)],
        [("aggregation", False)],
    ]
    assert statement.columns[0].sources[0].expression == "(a).md5().to_hex()"


def test_a_hash_in_one_field_of_a_chosen_row_hides_no_other():
    sql = "select if(c > 0, struct(md5(a) as h, b), struct(md5(b), a)).* from t"
    hashed, clear = one(sql, "bigquery").columns
    assert [s.masking for s in hashed.sources if s.role != "conditional"] == [True, True]
    assert not any(source.masking for source in clear.sources)


def test_a_branch_that_may_not_run_replaces_nothing():
    sql = """create procedure p(n int64) begin
        create temp table x as select a from t;
        declare m int64;
        if n > 0 then
            update x set a = 0 where true; set m = (select max(k) from v);
        else set m = 0;
        end if;
        insert into tgt (p, q) select a, m from x;
    end; select a from x"""
    *earlier, insert, outside = script(sql, "bigquery")
    assert direct(insert) == [("p", ["t.a"]), ("q", ["v.k"])]
    assert sum("read as if run once" in gap for each in earlier for gap in each.gaps) == 2
    assert direct(outside) == [("a", ["x.a"])]


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        ("postgres", "declare m int; begin select a into m from t; {} (m); end"),
        ("postgres", "declare m int; begin m := (select max(a) from t); {} (m); end"),
        ("postgres", "begin for m in select * from t loop {} (m.a); end loop; end"),
        ("snowflake", "begin let m := (select max(a) from t); {} (:m); end"),
    ],
)
def test_a_variable_that_a_procedure_fills_is_no_constant(dialect, body):
    sql = f"create procedure p() as $$ {body.format('insert into tgt (p) values')} $$"
    (insert,) = [statement for statement in script(sql, dialect) if statement.target]
    assert (insert.target, bool(insert.columns[0].gaps)) == ("tgt", True)


def test_an_error_in_a_procedure_has_its_place_in_the_script():
    sql = "create procedure p() as $$ begin\n  select a from t where = 1;\nend $$"
    assert "line 2, column 27" in one(sql, "snowflake").gaps[0]


def test_in_a_session_defining_a_procedure_moves_no_data():
    sql = "create procedure p() begin select 1; delete from t where true; end; select k from v"
    namespace = Namespace(rules_for("bigquery"), lookup_in(TABLES), None, None, {})
    ((statement, _),) = trace_with_trees(sql, "bigquery", namespace)
    assert statement.tables == ("v",)


def test_an_insert_into_unknown_columns_gives_edges_to_the_table():
    statement = one("insert into far select a + 1, 2 from t where b > 0")
    assert (statement.target, statement.columns, statement.tables) == ("far", (), ("t",))
    assert [s[:2] for s in statement.table_sources] == [
        ("t.a", "transformation"),
        ("t.b", "filter"),
    ]
    assert "which column of far gets which value" in " ".join(statement.gaps)


def test_explain_matches_a_wildcard_with_no_project(tmp_path):
    schema = tmp_path / "schema.json"
    schema.write_text(json.dumps({"p.logs.day_1": ["a"], "p.logs.day_2": ["a"]}))
    (found,) = explain("from `logs.day_*` |> set a = a + 1", "bigquery", schema)
    assert direct(found.statement) == [("a", ["p.logs.day_1.a", "p.logs.day_2.a"])]


def test_a_model_that_reads_a_wildcard_is_traced_again_when_a_table_joins_it():
    schemas, traced = {}, {}
    scheduler = Scheduler(schemas, TraceCache(None))
    requests = {"p.d.m": Request("select a from `day_*`", "bigquery", "p", "d", ())}
    for id in ("p.d.day_1", "p.d.day_2"):
        schemas[id] = TableSchema(id, ("a",))
        scheduler.trace_all(requests, {"p.d.m": []}, traced.__setitem__)
        assert traced["p.d.m"].tables == tuple(schemas)


@pytest.mark.parametrize(("before", "name"), [("", "t"), ("|> where b > 0", "a subquery")])
def test_a_risk_in_a_pipe_names_no_step(before, name):
    (found,) = explain(f"from t {before} |> join u on t.a = u.a |> select u.d", "bigquery", None)
    assert found.risks[0].message == f"Joining u can repeat the rows of {name}."
