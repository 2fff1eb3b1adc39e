import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest


def read(tmp_path, sql, **options):
    (tmp_path / "a.sql").write_text(sql)
    return ingest("sql", tmp_path, **options)


def test_a_table_from_a_later_file_places_the_columns(tmp_path):
    (tmp_path / "z.sql").write_text("create table s.t (a int, b int);", "utf-16")
    found = read(tmp_path, "insert into s.t select x, md5(y || 'pepper') from s.u where z > 1")
    assert found.edges == {
        ("s.u.x", "s.t.a", "identity"),
        ("s.u.y", "s.t.b", "transformation"),
        ("s.u.z", "s.t", "filter"),
    }
    assert ("sql://a.sql", "s.t") in found.dependencies
    assert "pepper" not in repr(found.reading)


def test_tsql_needs_no_semicolons(tmp_path):
    found = read(
        tmp_path,
        """create procedure dbo.fill @day date as
        begin try
          set nocount on
          declare @top int
          select @top = max(n) from dbo.limits
          select id, case when a > 0 then b else 0 end as b into #w from dbo.u
          if @day is not null
            insert into dbo.t (id, b) select id, b from #w
          else
            update dbo.v set n = @top
          exec (@sql)
        end try begin catch print 'insert failed' end catch
        GO
        create view dbo.w as select id from dbo.t""",
    )
    assert found.edges == {
        ("dbo.u.id", "dbo.t.id", "identity"),
        ("dbo.u.b", "dbo.t.b", "transformation"),
        ("dbo.u.a", "dbo.t.b", "conditional"),
        ("dbo.t.id", "dbo.w.id", "identity"),
    }
    assert "dynamic SQL" in found.gaps["sql://routines/dbo.fill"]
    assert "@top" in found.gaps["dbo.v"]


@pytest.mark.parametrize(
    ("dialect", "start", "mark", "end"),
    [
        ("postgres", "(p int) language plpgsql as $x$ declare v int; begin", "", "end $x$;"),
        ("snowflake", "(p int) returns int as $$ declare v int; begin", ":", "end $$;"),
        ("oracle", "(p in number) is v number; begin", "", "end;\n/\n"),
    ],
)
def test_variables_are_neither_tables_nor_columns(tmp_path, dialect, start, mark, end):
    body = f"""select max(n) into {mark}v from s.limits;
        if p > 0 then insert into s.t (a, p) select x, {mark}p from s.u; end if;
        insert into s.log (n) values ({mark}v);"""
    found = read(tmp_path, f"create procedure fill{start} {body} {end}", dialect=dialect)
    assert found.edges == {("s.u.x", "s.t.a", "identity")}
    assert found.gaps == {"s.log": "the variable v holds values that are not traced"}


def test_another_language_is_a_gap(tmp_path):
    found = read(tmp_path, "create procedure p() returns int language javascript as $$ x $$;")
    assert "javascript" in found.gaps["sql://routines/p"]


def test_a_syntax_error_does_not_quote_a_secret(tmp_path):
    found = read(tmp_path, "insert into s.t select a b 'hunter2' from s.u;")
    assert "does not parse" in found.gaps["s.t"]
    assert "hunter2" not in repr(found.reading)


def test_a_file_cut_short_removes_nothing(tmp_path):
    earlier = read(tmp_path, "create view s.v as select upper(a) as a from s.t")
    found = read(tmp_path, "create view s.v as select upper(a", earlier=earlier)
    assert found.faults
    assert found.edges == earlier.edges


@pytest.mark.parametrize(("text", "looks"), [("", "empty"), ('{"a": 1}', "JSON"), ("<a/>", "XML")])
def test_other_files_are_refused(tmp_path, text, looks):
    with pytest.raises(InputError, match=looks):
        read(tmp_path, text)


def test_an_expression_keeps_its_text_through_a_temporary_table(tmp_path):
    made = r"create temp table w as select id, concat(a, 'x\\', 'pepper') h from s.u where n > 1;"
    found = read(tmp_path, f"{made} insert into s.t (h) select h from w")
    texts = {edge.expression.lower() for edge in found.reading.graph.edges}
    assert texts - {""} == {"concat(a, '?', '?')", "n > 1"}


def test_tsql_stays_in_dbo_after_use(tmp_path):
    found = read(tmp_path, "use dw\nGO\ninsert into t (a) select a from u")
    assert found.edges == {("dw.dbo.u.a", "dw.dbo.t.a", "identity")}


def test_mysql_has_no_schema_below_its_database(tmp_path):
    found = read(tmp_path, "use shop; insert into t (a) select a from u", dialect="mysql")
    assert found.edges == {("shop.u.a", "shop.t.a", "identity")}


@pytest.mark.parametrize(
    "tables", ["dbo.t d join dbo.u s on s.id = d.id", "dbo.u s join [dbo].[t] as d on s.id = d.id"]
)
def test_an_update_of_an_alias_writes_to_its_table(tmp_path, tables):
    found = read(tmp_path, f"update d set d.v = s.v from {tables}", dialect="tsql")
    assert not found.gaps
    assert found.edges == {
        ("dbo.u.v", "dbo.t.v", "identity"),
        ("dbo.u.id", "dbo.t", "join"),
        ("dbo.t.id", "dbo.t", "join"),
    }


@pytest.mark.parametrize("kind", ["table", "view"])
def test_a_temporary_tables_expression_is_quoted_from_its_own_statement(tmp_path, kind):
    made = rf"create temp {kind} w as select id, nvl(email, 'it\'s pepper\\') as h from s.u"
    found = read(tmp_path, f"{made};\ninsert into s.t (h) select h from w")
    shown = {edge.expression for edge in found.graph.edges if edge.to_id == "s.t.h"}
    assert shown == {"nvl(email, '?')"}
