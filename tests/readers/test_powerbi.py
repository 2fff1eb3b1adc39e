import json
import zipfile

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.server import JsonServer

T = "powerbi://shop/tables/T"
SOURCE = 'Sql.Database("host", "db"){[Schema="s", Item="t"]}[Data]'
OTHER = (
    'Snowflake.Databases("h", "wh"){[Name="db", Kind="Database"]}[Data]'
    '{[Name="s", Kind="Schema"]}[Data]{[Name="u", Kind="Table"]}[Data]'
)


def model(query=SOURCE, columns="x", **more):
    columns = [{"name": name} for name in columns]
    table = {"name": "T", "columns": columns, "partitions": [{"source": {"expression": query}}]}
    return {"tables": [table | more], "expressions": [{"name": "U", "expression": OTHER}]}


def read_model(folder, content, **options):
    (folder / "shop.bim").write_text(json.dumps({"model": content}), encoding="utf-16")
    return ingest("powerbi", folder / "shop.bim", **options)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ('Table.RenameColumns(S, {{"a", "x"}, {"x", "a"}})', "t.a:identity"),
        (
            'Table.AddColumn(S, "x", each if [a] = "[z]" then [b c] else 0 /* [y] */)',
            "t.a:conditional t.b c:transformation",
        ),
        ('Table.RenameColumns(S, {{"a", "b"}, {"b", "x"}})', "t.a:identity"),
        ('Table.RenameColumns(S, {{"a", "x"}, {"x", "b"}})', "gap"),
        ('Table.RenameColumns(S, {{"a", "tmp"}, {"x", "a"}, {"tmp", "x"}})', "t.a:identity"),
        ('Table.RenameColumns(S, {{"a", "b"}, {"b", "x"}, {"x", "a"}})', "t.b:identity"),
        ('Table.Distinct(S, {"a"})', "t.a:group_by t.x:identity"),
        (
            'Table.Distinct(Table.SelectColumns(S, {"a", "x"}))',
            "t.a:group_by t.x:group_by t.x:identity",
        ),
        ("Table.Distinct(S)", "t.x:identity gap"),
        ('Table.Distinct(#table({"x"}, {{1}}))', ""),
        ("Table.SelectRows(S, (r) => r[a] > 1)", "t.a:filter t.x:identity"),
        ('Table.FirstN(Table.Sort(S, {{"a", Order.Ascending}}), 5)', "t.a:sort t.x:identity"),
        ('Table.Group(S, {"a"}, {{"x", each List.Sum([b])}})', "t.a:group_by t.b:aggregation"),
        (
            'Table.ExpandTableColumn(Table.NestedJoin(S, "a", U, "k", "n"), "n", {"v"}, {"x"})',
            "t.a:join u.k:join u.v:identity",
        ),
        ("Table.Combine({S, U})", "t.x:identity u.x:identity"),
        ('Table.AddColumn(S, "x", each U{0}[v])', "gap"),
        ('Table.RemoveColumns(S, "x")', "gap"),
        ("Table.Transpose(S)", "gap"),
        ('#table({"x"}, {{1}})', ""),
    ],
)
def test_power_query(tmp_path, step, expected):
    read = read_model(tmp_path, model(f'let S = {SOURCE}, #"A b" = {step} in #"A b"'))
    found = [f"{edge.from_id.removeprefix('db.s.')}:{edge.role}" for edge in read.graph.edges]
    assert " ".join(found + ["gap"] * len(read.gaps)) == expected


@pytest.mark.parametrize(
    ("step", "columns", "expected"),
    [
        ('Table.RenameColumns(S, {{"a", "b"}, {"b", "x"}})', "A", "a:identity"),
        ('Table.RenameColumns(S, {{"a", "b"}, {"b", "x"}})', "A B", "b:identity"),
        ('Table.RenameColumns(S, {{"a", "x"}, {"x", "a"}})', "A X", "a:identity"),
        ("Table.Distinct(S)", "A X", "a:group_by x:group_by x:identity"),
        ("Table.RemoveRowsWithErrors(S)", "A X", "a:filter x:filter x:identity"),
    ],
)
def test_power_query_over_known_columns(tmp_path, step, columns, expected):
    query = f"let S = {OTHER}, R = {step} in R"
    read = read_model(tmp_path, model(query), tables={"DB.S.U": columns})
    found = [f"{edge.from_id.removeprefix('db.s.u.')}:{edge.role}" for edge in read.graph.edges]
    assert (" ".join(found), read.gaps) == (expected, {})


def test_a_native_query_keeps_no_password(tmp_path):
    query = 'Odbc.Query("dsn=w;pwd=hunter2", "select a + 1 as x#(lf)" & "from db.s.t")'
    read, column = read_model(tmp_path, model(query)), "powerbi://shop/sql/T/X"
    assert read.edges == {("db.s.t.a", column, "transformation"), (column, f"{T}/x", "identity")}
    assert "hunter2" not in repr(read.reading)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("SUM('T'[a]) -- T[b]", "a:aggregation"),
        ('CALCULATE(DISTINCTCOUNT(T[a]), T[b] = "[c]")', "a:aggregation:counted b:conditional"),
        ("SUMX(FILTER(T, [a] > 0), [b] * 2)", "a:conditional b:aggregation"),
        ("VAR v = MAX(T[a]) VAR w = T[c] RETURN IF(v, [b])", "a:conditional b:transformation"),
        ("SWITCH(TRUE(), [a], [b], [c])", "a:conditional b:transformation c:transformation"),
        ("COUNTROWS(T)", ""),
        ("[nothing]", "gap"),
    ],
)
def test_dax(tmp_path, formula, expected):
    read = read_model(
        tmp_path, model(columns="abc", measures=[{"name": "m", "expression": formula}])
    )
    edges = [edge for edge in read.graph.edges if edge.to_id == f"{T}/m"]
    found = [f"{e.from_id[-1]}:{e.role}{':counted' * e.counted}" for e in edges]
    assert " ".join(found + ["gap"] * len(read.gaps)) == expected


TMDL = f"""table T
\tmeasure 'It''s' =
\t\t\tSUM(
\t\t\t\tT[Net pay])
\t\tformatString: 0
\tcolumn 'Net pay'
\t\tsourceColumn: pay
\tpartition p = m
\t\tsource =
\t\t\t\tlet S = {SOURCE}
\t\t\t\tin S
"""


def visual(name):
    return {"Measure": {"Expression": {"SourceRef": {"Entity": "T"}}, "Property": name}}


def test_a_project_with_its_report(tmp_path):
    pointer = {"datasetReference": {"byPath": {"path": "../shop.SemanticModel"}}}
    for name, text in {
        "shop.SemanticModel/definition/tables/T.tmdl": TMDL,
        "shop.SemanticModel/definition/model.tmdl": "model Model\nref table T\nref table Gone",
        "pay.Report/definition.pbir": json.dumps(pointer),
        "pay.Report/definition/pages/p/visual.json": json.dumps(visual("It's")),
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    read = ingest("powerbi", tmp_path)
    assert read.edges == {
        ("db.s.t.pay", f"{T}/Net pay", "identity"),
        (f"{T}/Net pay", f"{T}/It's", "aggregation"),
    }
    assert (f"{T}/It's", "powerbi://reports/pay") in read.dependencies
    assert "Gone" in read.faults[0]


def test_a_template(tmp_path):
    with zipfile.ZipFile(tmp_path / "shop.pbit", "w") as archive:
        archive.writestr("DataModelSchema", json.dumps({"model": model()}).encode("utf-16-le"))
        archive.writestr("Report/Layout", json.dumps({"config": json.dumps(visual("x"))}))
    assert (f"{T}/x", "powerbi://reports/shop") in ingest("powerbi", tmp_path).dependencies


@pytest.mark.parametrize("text", ["", "<workbook/>", "[1]", '{"model": {"tab', '{"model": 1}'])
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "a.bim").write_text(text)
    with pytest.raises(InputError, match=r"a\.bim"):
        ingest("powerbi", tmp_path / "a.bim")


class Scanner(JsonServer):
    def answer(self, request):
        table = {"name": "T", "columns": [{"name": "x"}], "source": [{"expression": SOURCE}]}
        workspace = {
            "name": "w",
            "datasets": [{"id": "d", "name": "shop", "tables": [table]}],
            "reports": [{"name": "r", "datasetId": "d"}],
        }
        if "modified" in request.path:
            return 200, [{"id": str(number)} for number in range(101)], {}
        if request.body:
            return 200, {"id": len(request.body["workspaces"])}, {}
        status = "Succeeded" if request.path.endswith("/100") else "Failed"
        return 200, {"status": status, "workspaces": [workspace]}, {}


def test_the_scanner_is_asked_in_batches(monkeypatch):
    server = Scanner()
    monkeypatch.setenv("POWERBI_API_URL", server.url)
    for name in ("POWERBI_ACCESS_TOKEN", "AZURE_CLIENT_SECRET"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match="POWERBI_ACCESS_TOKEN"):
        ingest("powerbi")
    monkeypatch.setenv("POWERBI_ACCESS_TOKEN", "token")
    read = ingest("powerbi")
    server.stop()
    assert read.edges == {("db.s.t.x", "powerbi://w/shop/tables/T/x", "identity")}
    assert ("powerbi://w/shop/tables/T", "powerbi://w/reports/r") in read.dependencies
    assert read.faults == ["Power BI did not scan some workspaces: the scan failed."]


def test_scanned_reports_of_one_name_stay_apart(tmp_path):
    datasets = [{"id": id, "tables": [{"name": "T"}]} for id in "ab"]
    reports = [{"id": f"r{id}", "name": "R", "datasetId": id} for id in "ab"]
    scan = {"workspaces": [{"name": "w", "datasets": datasets, "reports": reports}]}
    (tmp_path / "scan.json").write_text(json.dumps(scan))
    assert ingest("powerbi", tmp_path / "scan.json").dependencies == {
        ("powerbi://w/a/tables/T", "powerbi://w/reports/R"),
        ("powerbi://w/b/tables/T", "powerbi://w/reports/rb"),
    }
