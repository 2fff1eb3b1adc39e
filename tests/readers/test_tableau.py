import json
import re
import zipfile
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.server import JsonServer

DEMO = Path(__file__).parents[2] / "examples/demo/other_systems/revenue.twb"
DS = "tableau://book/datasources/d"
TABLE = "<relation name='t' table='[s].[t]' type='table'/>"


def datasource(relation=TABLE, rest="", kind="snowflake", database="db"):
    fields = "".join(f"<column name='[{name}]'/>" for name in "abc")
    return (
        f"<datasource name='d'><connection class='{kind}' dbname='{database}' password='hunter2'>"
        f"{relation}</connection>{fields}{rest}</datasource>"
    )


def book(folder, source):
    path = folder / "book.twb"
    path.write_text(f"<workbook><datasources>{source}</datasources></workbook>")
    return path


def test_the_demo_runs_from_the_warehouse_to_the_dashboard():
    tables = {"demo.analytics.monthly_revenue": "revenue_month order_count revenue net_revenue"}
    settings = {"connections": {"warehouse.example.com": "demo"}}
    read = ingest("tableau", DEMO, tables, settings, on="duckdb")
    source = "tableau://revenue/datasources/Monthly revenue"
    assert read.edges >= {
        ("demo.analytics.monthly_revenue.order_count", f"{source}/Orders", "identity"),
        (f"{source}/Orders", f"{source}/Revenue per order", "aggregation"),
    }
    shown = {a for a, b in read.dependencies if b.endswith("dashboards/Revenue overview")}
    assert shown == {source, *(f"{source}/{n}" for n in ("Month", "Revenue", "Revenue per order"))}
    assert not read.gaps


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("[a] // [b]", "a:identity"),
        ("a + '[b] hunter2' /* [c] */ + [Parameters].[p]", "a:transformation"),
        ("if ([a]) then [b] else max([c]) end", "a:conditional b:transformation c:aggregation"),
        ("IF IIF([a], [b], 0) THEN 1 END + [c]", "a:conditional b:conditional c:transformation"),
        ("{FIXED [a] : COUNTD([b])}", "a:window b:aggregation:counted"),
        ("COUNT([a]) + SUM([a])", "a:aggregation"),
        ("[a] + [nothing]", "a:transformation gap"),
        ("SUM([a]", "gap"),
        (r"[a] + '\' + [b] + ' hunter2'", "a:transformation b:transformation"),
        (r'SPLIT([a], "\", 1) + "it""s [c]" + [b]', "a:transformation b:transformation"),
        (r'[a] + "say \"hunter2 [c]\"" + [b]', "a:transformation b:transformation"),
    ],
)
def test_formulas(tmp_path, formula, expected):
    field = f"<column name='[x]'><calculation formula={quoteattr(formula)}/></column>"
    read = ingest("tableau", book(tmp_path, datasource(rest=field)))
    edges = [edge for edge in read.graph.edges if edge.to_id == f"{DS}/x"]
    found = [f"{e.from_id[-1]}:{e.role}{':counted' * e.counted}" for e in edges]
    assert " ".join(found + ["gap"] * len(read.gaps)) == expected
    assert "hunter2" not in repr(read.reading)


def test_custom_sql_joins_and_filters(tmp_path):
    relation = f"""<relation type='join'><clause><expression op='='>
      <expression op='[t].[id]'/><expression op='[q].[A]'/></expression></clause>{TABLE}
      <relation name='q' type='text'>select k as a from s.u
        where n &lt;&lt; &lt;[Parameters].[p]></relation></relation>
      <cols><map key='[a]' value='[q].[A]'/><map key='[b]' value='[t].[z]'/></cols>"""
    path = book(tmp_path, datasource(relation, "<filter column='[none:b:nk]'/>"))
    read, query = ingest("tableau", path), "tableau://book/sql/d/q"
    assert read.edges == {
        ("db.s.u.k", f"{query}/A", "identity"),
        ("db.s.u.n", query, "filter"),
        (f"{query}/A", f"{DS}/a", "identity"),
        (f"{query}/A", DS, "join"),
        ("db.s.t.id", DS, "join"),
        ("db.s.t.z", f"{DS}/b", "identity"),
        (f"{DS}/b", DS, "filter"),
    }
    assert set(read.gaps) == {f"{DS}/c"}


def test_a_folder_links_published_sources_and_survives_a_bad_file(tmp_path):
    book(tmp_path, datasource("", kind="sqlproxy", database="sales"))
    with zipfile.ZipFile(tmp_path / "sales.tdsx", "w") as archive:
        archive.writestr("sales.tds", datasource().encode("utf-16"))
    (tmp_path / "cut.twb").write_text("<workbook><datasources>")
    read, field = ingest("tableau", tmp_path), "tableau://published/sales/a"
    assert read.edges >= {("db.s.t.a", field, "identity"), (field, f"{DS}/a", "identity")}
    assert len(read.faults) == 1


@pytest.mark.parametrize("text", ["", "<html></html>", '{"a": 1}', "<workbook/>"])
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "a.twb").write_text(text)
    with pytest.raises(InputError, match=r"is not a Tableau|holds no lineage"):
        ingest("tableau", tmp_path / "a.twb")


class Tableau(JsonServer):
    def answer(self, request):
        if "/auth/" in request.path:
            return 200, {"credentials": {"token": "session"}}, {}
        assert request.headers["x-tableau-auth"] == "session"
        kind, after = request.body["query"].split()[4].split("(")[0], request.body["variables"]
        table = {"fullName": "[s].[t]", "database": {"name": "db"}}
        fields = [
            {"id": "1", "name": "a", "columns": [{"name": "k", "table": table}]},
            {"id": "2", "name": "x", "formula": "SUM([a])"},
        ]
        node = {
            "embeddedDatasourcesConnection": {"name": "d", "fields": fields},
            "sheetsConnection": {"id": "3", "name": "s", "datasourceFields": [{"id": "2"}]},
            "dashboardsConnection": {"name": "b", "sheets": [{"id": "3"}]},
        }.get(kind)
        nodes = [node | {"workbook": {"name": "book"}}] if node and after["after"] else []
        page = {"nodes": nodes, "pageInfo": {"hasNextPage": not after["after"], "endCursor": "c"}}
        return 200, {"data": {kind: page}}, {}


def test_the_api_is_paged(monkeypatch):
    monkeypatch.delenv("TABLEAU_SERVER", raising=False)
    with pytest.raises(InputError, match="TABLEAU_SERVER"):
        ingest("tableau")
    server = Tableau()
    for name, value in {"SERVER": server.url, "TOKEN_NAME": "n", "TOKEN_VALUE": "v"}.items():
        monkeypatch.setenv(f"TABLEAU_{name}", value)
    read = ingest("tableau")
    server.stop()
    assert read.edges == {
        ("db.s.t.k", f"{DS}/a", "identity"),
        (f"{DS}/a", f"{DS}/x", "aggregation"),
    }
    assert (f"{DS}/x", "tableau://book/dashboards/b") in read.dependencies
    assert not read.faults


class LimitedTableau(JsonServer):
    """It cuts short an answer of over 300 fields, as the real one does at 20,000 nodes."""

    SIZES = (200, 200, 700, 1)

    def answer(self, request):
        if "/auth/" in request.path:
            return 200, {"credentials": {"token": "session"}}, {}
        query, after = request.body["query"], request.body["variables"]["after"]
        kind, first = re.search(r"(\w+Connection)\(first: (\d+)", query).groups()
        sizes = self.SIZES if kind == "publishedDatasourcesConnection" else ()
        page = self.page([{"id": str(n), "name": f"d{n}"} for n in range(len(sizes))], first, after)
        inner, room = re.search(r"fieldsConnection\(first: (\d+), after: (\S+)\)", query), 300
        for node in page["nodes"] if "upstreamFields" in query else ():
            fields = [{"name": f"f{n}", "formula": "1"} for n in range(sizes[int(node["id"])])]
            if inner:
                node["fieldsConnection"] = self.page(fields, inner[1], json.loads(inner[2]))
            listed = (
                node["fieldsConnection"]["nodes"] if inner else node.setdefault("fields", fields)
            )
            room -= len(listed)
            del listed[max(0, len(listed) + room) :]
        errors = [{"extensions": {"severity": "WARNING", "code": "NODE_LIMIT_EXCEEDED"}}]
        return 200, {"data": {kind: page}} | ({"errors": errors} if room < 0 else {}), {}

    def page(self, items, first, after):
        start = int(after or 0)
        end = start + int(first)
        info = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": items[start:end], "pageInfo": info}


def test_an_answer_that_is_cut_short_is_asked_for_in_smaller_pages(monkeypatch):
    server = LimitedTableau()
    for name, value in {"SERVER": server.url, "TOKEN_NAME": "n", "TOKEN_VALUE": "v"}.items():
        monkeypatch.setenv(f"TABLEAU_{name}", value)
    read = ingest("tableau")
    server.stop()
    counts = Counter(column.table_id for column in read.graph.columns.values())
    assert (tuple(counts.values()), read.faults) == (server.SIZES, [])


def test_a_json_file_is_a_file(tmp_path):
    relation = "<relation name='t' table='[survey.json]'/>"
    source = datasource(relation, kind="semistructpassivestore-direct", database="/in/survey.json")
    assert ("file://survey.json/a", f"{DS}/a", "identity") in ingest(
        "tableau", book(tmp_path, source)
    ).edges


def test_a_field_whose_column_has_gone_is_a_gap(tmp_path):
    records = """<metadata-records><metadata-record class='column'>
      <remote-name>a</remote-name></metadata-record></metadata-records>"""
    read = ingest("tableau", book(tmp_path, datasource(TABLE + records)))
    assert read.edges == {("db.s.t.a", f"{DS}/a", "identity")}
    assert set(read.gaps) == {f"{DS}/b", f"{DS}/c"}


def test_custom_sql_with_a_star_on_mysql(tmp_path):
    query = "<relation name='q' type='text'>select * from t</relation>"
    read = ingest("tableau", book(tmp_path, datasource(query, kind="mysql")))
    assert ("db.t.a", "tableau://book/sql/d/q/a", "identity") in read.edges


def test_a_formula_names_a_column_that_only_custom_sql_lists(tmp_path):
    query = "<relation name='q' type='text'>select a, k + 1 as n from s.t</relation>"
    field = "<column name='[x]'><calculation formula='[n]'/></column>"
    read = ingest("tableau", book(tmp_path, datasource(query, field)))
    assert read.edges >= {
        ("tableau://book/sql/d/q/N", f"{DS}/N", "identity"),
        (f"{DS}/N", f"{DS}/x", "identity"),
    }


def test_a_saved_reply_passes_a_sheets_fields_and_gaps_to_its_dashboard(tmp_path):
    workbook = {
        "name": "book",
        "embeddedDatasources": [{"name": "d", "fields": [{"id": "1", "name": "a"}]}],
        "sheets": [{"id": "s", "sheetFieldInstances": [{"id": "1"}]}, {"id": "bare"}],
        "dashboards": [{"name": id, "sheets": [{"id": id}]} for id in ("s", "bare")],
    }
    (tmp_path / "reply.json").write_text(json.dumps({"data": {"workbooks": [workbook]}}))
    read = ingest("tableau", tmp_path / "reply.json")
    assert (f"{DS}/a", "tableau://book/dashboards/s") in read.dependencies
    assert [id for id in read.gaps if "dashboards" in id] == ["tableau://book/dashboards/bare"]
