"""Whole statements and scripts, with the role of every edge. Expected values are model-labelled."""

import pytest

from tests.sql.support import all_gaps, direct, one, script


def edges(statement):
    """`output<input:role` for a column's edges, and `input:role` for those that decide rows."""
    found = [
        f"{output.name.lower()}<{source.column}:{source.role}"
        for output in statement.columns
        for source in output.sources
    ]
    found += [f"{s.column}:{s.role}" for s in statement.table_sources if s.role != "unused"]
    return " ".join(sorted(found))


def last(sql, dialect):
    statements = script(sql, dialect)
    assert [gap for statement in statements for gap in all_gaps(statement)] == []
    return edges(statements[-1])


@pytest.mark.parametrize(
    ("dialect", "assignment", "inputs"),
    [
        ("bigquery", "s.x = id", ["n.id", "n.s"]),
        ("databricks", "n.s.y.z = id", ["n.id", "n.s"]),
        ("postgres", "tags[id] = j", ["n.id", "n.j", "n.tags"]),
        ("postgres", "items[id].qty = 0", ["n.id", "n.items"]),
    ],
)
def test_setting_part_of_a_column_keeps_the_rest(dialect, assignment, inputs):
    (output,) = one(f"update n set {assignment} where true", dialect).columns
    assert [(s.column, s.role) for s in output.sources] == [(c, "transformation") for c in inputs]


@pytest.mark.parametrize(
    ("dialect", "change", "expected"),
    [
        ("snowflake", "insert overwrite into x (a) select k from v", "a<v.k:identity"),
        ("postgres", "delete from x; insert into x (a) select k from v", "a<v.k:identity"),
        ("bigquery", "delete x where true; insert x (b) select k from v", "b<v.k:identity"),
        ("bigquery", "update x set a = b where true", "a<t.b:identity b<t.b:identity t.c:filter"),
        (
            "postgres",
            "create temp table if not exists x (a int)",
            "a<t.a:identity b<t.b:identity t.c:filter",
        ),
        (
            "snowflake",
            "create temp table if not exists x as select k as a from v",
            "a<t.a:identity b<t.b:identity t.c:filter",
        ),
    ],
)
def test_what_a_temporary_table_holds_after_a_change(dialect, change, expected):
    sql = f"create temp table x as select a, b from t where c > 0; {change}; select * from x"
    assert last(sql, dialect) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [("insert into x select k from v", "z<t.a:identity z<v.k:identity"), ("truncate x", "")],
)
def test_a_temporary_view_shows_later_changes(change, expected):
    sql = f"""create temp table x as select a from t; create temp view y as select a as z from x;
        create temp view yy as select * from y; {change}; select z from yy"""
    assert last(sql, "postgres") == expected


@pytest.mark.parametrize(("made", "read"), [("db.s.x", "x"), ("db.s.x", "s.x"), ("s.x", "db.s.x")])
def test_a_script_may_qualify_its_own_table_in_two_ways(made, read):
    rest = f"table {made} as select a from t; select * from {read}"
    assert last(f"create temp {rest}", "snowflake") == "a<t.a:identity"
    assert last(f"create {rest}", "snowflake") == f"a<{made}.a:identity"


@pytest.mark.parametrize(("made", "read"), [("db.s.v", "v"), ("v", "db.raw.v")])
def test_a_temporary_table_does_not_hide_a_namesake_elsewhere(made, read):
    sql = f"create temp table {made} as select a as k from t; select k from {read}"
    assert last(sql, "snowflake") == f"k<{read}.k:identity"


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("snowflake", "set (x, y) = (select max(a), min(b) from t); select $y as z"),
        ("snowflake", "set (x, y) = (1, (select min(b) from t)); select $y + $x as z"),
        ("bigquery", "set (x, y) = (select as struct max(a), min(b) from t); select y as z"),
    ],
)
def test_variables_set_together_stay_apart(dialect, sql):
    assert last(sql, dialect) == "z<t.b:aggregation"


@pytest.mark.parametrize(
    ("dialect", "definition"),
    [
        ("bigquery", "create temp function f(x int64) as ((select max(w) from v where k = x))"),
        ("duckdb", "create macro f(x) as (select max(w) from v where k = x)"),
        ("snowflake", "create function f(x int) returns int as $$ select max(w) from v $$"),
        ("duckdb", "create macro g(x) as (select max(w) from v); create macro f(x) as g(x)"),
    ],
)
def test_a_function_has_the_lineage_of_the_query_inside(dialect, definition):
    statement = one(f"{definition}; select f(a) as z from t", dialect)
    assert [source[:2] for source in statement.columns[0].sources] == [("v.w", "aggregation")]
    assert not statement.columns[0].gaps and statement.tables == ("t", "v")


@pytest.mark.parametrize(
    ("dialect", "definition", "call"),
    [
        ("duckdb", "create macro f(x, y) as y", "f(a, b)"),
        ("duckdb", "create macro f(x, y) as y", "f(y := b, x := a)"),
        ("duckdb", "create macro f(x, y) as y", "a.f(b)"),
        ("duckdb", "create macro f(x) as x, (x, y) as y", "f(a, b)"),
        ("duckdb", "create macro s.f(x, y) as y", "db.s.f(a, b)"),
        ("duckdb", "create macro f(x, y) as x; create or replace macro f(x, y) as y", "f(a, b)"),
        ("duckdb", "create macro sha1(x) as (select b from t limit 1)", "sha1(a)"),
        ("postgres", "create function f(int, int) returns int as $$ select $2 $$", "f(a, b)"),
        ("snowflake", "create function f(x int, y int) returns int as 'y + 1'", "f(a, b)"),
        ("databricks", "create function f(x int, y int) returns int return y", "f(a, b)"),
        ("bigquery", "create function `p.d.f`(x int64, y int64) as (y)", "`p.d.f`(a, b)"),
    ],
)
def test_a_function_reads_the_arguments_that_its_body_does(dialect, definition, call):
    assert last(f"{definition}; select {call} as z from t", dialect) == "z<t.b:transformation"


@pytest.mark.parametrize(
    ("dialect", "definition"),
    [
        ("duckdb", "create macro f(x, y := 5) as (select max(w) from v)"),
        ("duckdb", "create macro f(x) as f(x)"),
        ("postgres", "create function f(x int) returns int as $$ select 1; select 2 $$"),
        (
            "postgres",
            "create function f(x int) returns int language plpgsql "
            "as $$ begin return (select max(w) from v); end $$",
        ),
    ],
)
def test_a_function_whose_body_cannot_be_traced_is_a_gap(dialect, definition):
    statement = script(f"{definition}; select f(a) as z from t", dialect)[-1]
    assert "f()" in " ".join(all_gaps(statement))


def test_a_table_macro_is_read_like_a_subquery():
    sql = "create macro f(x) as table select w as z from v where k = x; select z from f(1)"
    assert last(sql, "duckdb") == "v.k:filter z<v.w:identity"


def test_a_function_of_its_arguments_is_no_gap():
    sql = "create macro f(x) as x + 1; select f(a) as z from t"
    assert last(sql, "duckdb") == "z<t.a:transformation"


@pytest.mark.parametrize(
    "sql",
    [
        "create materialized view x as select a as p from t with no data",
        "create materialized view x (p) as select a from t with data",
        "create temp table x on commit drop as select a as p from t",
        "create view x as select a as p from t with local check option",
        "insert into tgt overriding system value select a from t",
        "create table x as with data as (select a as p from t) select * from data",
    ],
)
def test_clauses_that_carry_no_lineage(sql):
    assert last(sql, "postgres") == "p<t.a:identity"


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "redshift",
            "merge into tgt using t on p = a remove duplicates",
            "p<t.a:identity q<t.b:identity r<t.c:identity t.a:join tgt.p:join",
        ),
        (
            "databricks",
            "merge into t using u on false when matched then update set * except (d, e)",
            "a<u.a:identity",
        ),
        (
            "databricks",
            "merge into v using (select a k, b w from t) s on false "
            "when not matched then insert * except (w)",
            "k<t.a:identity",
        ),
        (
            "postgres",
            "select array(select a from t order by b) as z",
            "z<t.a:transformation z<t.b:window",
        ),
        (
            "snowflake",
            "select a, count(*) as n, n + b as z from t group by all",
            "a<t.a:identity t.a:group_by z<t.b:transformation",
        ),
        (
            "bigquery",
            "select a, hll_count.merge(b) as z from t group by all",
            "a<t.a:identity t.a:group_by z<t.b:aggregation",
        ),
        (
            "bigquery",
            "select a from t for system_time as of (select max(k) from v)",
            "a<t.a:identity v.k:filter",
        ),
        (
            "duckdb",
            "select unnest({'p': a, 'q': b}) from t",
            "p<t.a:transformation q<t.b:transformation",
        ),
        (
            "duckdb",
            "select q from (select unnest(z) from (select {'p': a, 'q': b} as z from t))",
            "q<t.b:transformation",
        ),
        ("duckdb", "select unnest(v) from v", "k<v.k:identity w<v.w:identity"),
        ("duckdb", "select unnest(s.y) from n", "z<n.s:transformation"),
    ],
)
def test_edges(dialect, sql, expected):
    assert last(sql, dialect) == expected


def test_returning_names_its_columns():
    assert one("update t set a = b returning c", "postgres").named == ("t.b", "t.c")


@pytest.mark.parametrize("tables", [{}, {"logins": {"user": "TEXT"}}], ids=["unknown", "known"])
@pytest.mark.parametrize("dialect", ["postgres", "redshift", "tsql", "oracle"])
def test_a_reserved_word_is_a_column_only_in_quotes_or_after_its_table(dialect, tables):
    sql = """select user as a, lower(user) as b, "user" as c, logins.user as d from logins
        where user <> 'x'"""
    statement = one(sql, dialect, tables)
    assert [inputs for _, inputs in direct(statement)] == [[], [], ["logins.user"], ["logins.user"]]
    assert (statement.table_sources, statement.gaps) == ((), ())


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "select user, current_user from t", [("user", []), ("current_user", [])]),
        ("postgres", 'select "current_role" from x', [("current_role", ["x.current_role"])]),
        ("postgres", "select current_user_id as a from x", [("a", ["x.current_user_id"])]),
        ("redshift", "select current_user_id as a from x", [("a", [])]),
        ("snowflake", "select user from x", [("user", ["x.user"])]),
        ("duckdb", "select user from x", [("user", ["x.user"])]),
        ("duckdb", "select user from t", [("user", [])]),
    ],
)
def test_a_function_without_brackets_is_told_from_a_column(dialect, sql, expected):
    statement = one(sql, dialect)
    assert (direct(statement), all_gaps(statement)) == (expected, [])


def test_an_external_function_reads_its_arguments():
    sql = """
        create external function f(x text) returns text api_integration = i as 'https://h/f';
        select f(a) as b from t
    """
    assert last(sql, "snowflake") == "b<t.a:transformation"
