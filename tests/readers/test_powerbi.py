import json
import zipfile

import pytest
from fivetran_lineage.integrations.readers.powerbi import queries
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
        ('Table.AddColumn(S, "x", each U{0}[v])', "u.v:identity"),
        (
            'Table.AddColumn(S, "x", (r) => Table.SelectRows(U, each [k] = r[a]){0}[v])',
            "t.a:conditional u.k:conditional u.v:identity",
        ),
        ('let F = (t, n) => Table.RenameColumns(t, {n, "x"}) in F(S, "a")', "t.a:identity"),
        ("let F = (n) => [n = n, t = U] in F(1)[t]", "u.x:identity"),
        ('if 1 + 1 > 2 or "a" <> "a" then S else U', "u.x:identity"),
        ("if DateTime.LocalNow() > #date(2020, 1, 1) then S else U", "t.x:identity u.x:identity"),
        ('if Date.IsLeapYear(Date.From(1)) then error "no" else S', "t.x:identity"),
        ("try S otherwise U", "t.x:identity u.x:identity"),
        ("S & U", "t.x:identity u.x:identity"),
        ("S[[x], [a]]", "t.x:identity"),
        ("Table.TransformColumnNames(S, each Text.Lower(Text.Trim(_)))", "t.x:identity"),
        ('Table.TransformColumnNames(S, each Text.Replace(_, "old_", ""))', "gap"),
        ('Table.RenameColumns(S, List.Zip({{"a", "b"}, {"x", "y"}}))', "t.a:identity"),
        ('Table.RenameColumns(S, Table.ToRows(#table({"o", "n"}, {{"a", "x"}})))', "t.a:identity"),
        ("Table.RenameColumns(S, Table.ToRows(U))", "gap"),
        (
            'List.Accumulate({{"a", "b"}, {"b", "x"}}, S, (t, p) => Table.RenameColumns(t, p))',
            "t.a:identity",
        ),
        (
            'Table.Pivot(S[[k], [a], [v]], List.Distinct(S[a]), "a", "v", List.Sum)',
            "t.a:conditional t.k:group_by t.v:aggregation",
        ),
        ('Table.Pivot(S, List.Distinct(S[a]), "a", "v")', "gap gap"),
        (
            'Table.UnpivotOtherColumns(S[[k], [a], [b]], {"k"}, "n", "x")',
            "t.a:transformation t.b:transformation",
        ),
        (
            'Table.ExpandTableColumn(Table.Group(S, "k", {"g", each _}), "g", {"a"}, {"x"})',
            "t.a:identity t.k:group_by",
        ),
        (
            'Table.AggregateTableColumn(Table.NestedJoin(S, "a", U, "k", "n"), "n",'
            ' {{"v", List.Max, "x"}})',
            "t.a:join u.k:join u.v:aggregation",
        ),
        ('Table.ExpandRecordColumn(S, "related", {"x"})', "gap"),
        (
            'Table.ExpandRecordColumn(Table.TransformColumns(S, {"j", Json.Document}), "j", {"x"})',
            "t.j:transformation",
        ),
        (
            'Table.FromList({1..List.Max(S[a])}, Splitter.SplitByNothing(), {"x"})',
            "t.a:aggregation",
        ),
        ('Table.AddColumn(S, "x", each Mystery.Fetch([a]))', "gap"),
        ('Table.AddColumn(null, "y", each 1)', "gap"),
        (
            "let F = (n) => if n > S{0}[a] then S else @F(n + 1) in F(0)",
            "t.a:filter t.x:identity gap",
        ),
        ('Table.FromRows(Json.Document(Binary.FromText("", BinaryEncoding.Base64)), {"x"})', ""),
        ('Table.RemoveColumns(S, "x")', "gap"),
        ("Table.Transpose(S)", "gap"),
        ('#table({"x"}, {{1}})', ""),
    ],
)
def test_power_query(tmp_path, step, expected):
    read = read_model(tmp_path, model(f'let S = {SOURCE}, #"A b" = {step} in #"A b"'))
    found = sorted(f"{edge.from_id.removeprefix('db.s.')}:{edge.role}" for edge in read.graph.edges)
    assert " ".join(found + ["gap"] * len(read.gaps)) == expected


@pytest.mark.parametrize(
    ("step", "columns", "expected"),
    [
        ('Table.RenameColumns(S, {{"a", "b"}, {"b", "x"}})', "A", "a:identity"),
        ('Table.RenameColumns(S, {{"a", "b"}, {"b", "x"}})', "A B", "b:identity"),
        ('Table.RenameColumns(S, {{"a", "x"}, {"x", "a"}})', "A X", "a:identity"),
        (
            'Table.TransformColumnNames(S, each Text.Replace(_, "OLD_", ""))',
            "OLD_X",
            "old_x:identity",
        ),
        (
            "Table.RenameColumns(S, List.Transform(Table.ColumnNames(S),"
            " each {_, Text.End(_, 1)}))",
            "AX AY",
            "ax:identity",
        ),
        ('Table.RenameColumns(S, {Table.ColumnNames(S){1}, "x"})', "A B", "b:identity"),
        ('Table.UnpivotOtherColumns(S, {"A"}, "n", "x")', "A B", "b:transformation"),
        ("Table.Distinct(S)", "A X", "a:group_by x:group_by x:identity"),
        ("Table.RemoveRowsWithErrors(S)", "A X", "a:filter x:filter x:identity"),
    ],
)
def test_power_query_over_known_columns(tmp_path, step, columns, expected):
    query = f"let S = {OTHER}, R = {step} in R"
    read = read_model(tmp_path, model(query), tables={"DB.S.U": columns})
    found = [f"{edge.from_id.removeprefix('db.s.u.')}:{edge.role}" for edge in read.graph.edges]
    assert (" ".join(found), read.gaps) == (expected, {})


def test_a_query_of_many_steps(tmp_path):
    steps = [f'S{n + 1} = Table.RenameColumns(S{n}, {{"c{n}", "c{n + 1}"}})' for n in range(300)]
    query = f'let S0 = {SOURCE}, {", ".join(steps)} in Table.RenameColumns(S300, {{"c300", "x"}})'
    assert read_model(tmp_path, model(query)).edges == {("db.s.t.c0", f"{T}/x", "identity")}


def test_lists_that_double_end_in_a_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(queries, "MAX_WORK", 5_000)
    steps = ", ".join(f"L{n + 1} = {{L{n}, L{n}}}" for n in range(40))
    read = read_model(tmp_path, model(f"let L0 = 1, {steps} in Table.FromList(L40)"))
    assert read.gaps == {f"{T}/x": "its query has too many steps"}


@pytest.mark.parametrize(
    ("sql", "sources", "gaps"),
    [
        ('"select a as x from s.t" & Text.From(2 * 12)', "t24.a", 0),
        ('Text.Format("select #{0} as x from s.#{1}", {"a", "t"})', "t.a", 0),
        ('Text.Combine({"select a as x", "from s.t", "where b > " & Now}, " ")', "t.a t.b", 0),
        ("""Text.Replace("select a as x from s.t where b = '$'", "$", Now)""", "t.a t.b", 0),
        ('"select a as x from s." & (if Now > "1" then "t" else "u")', "t.a u.a", 0),
        ('"select a as x from s.t where " & Now', "t.a", 1),
        ('"select a as x from s.t" & Now', "", 1),
        ('"with c as (select * from s.t) select *, 1 as one from c;"', "t.x", 1),
    ],
)
def test_sql_in_pieces(tmp_path, sql, sources, gaps):
    query = f"""let Now = Text.From(DateTime.LocalNow())
        in Value.NativeQuery(Sql.Database("h", "db"), {sql})"""
    read = read_model(tmp_path, model(query))
    found = sorted(id.removeprefix("db.s.") for id, _, _ in read.edges if id.startswith("db."))
    assert (" ".join(found), len(read.gaps)) == (sources, gaps)


@pytest.mark.parametrize(
    ("query", "source"),
    [
        (
            """let Read = (file) => Table.PromoteHeaders(Csv.Document(file)),
                Files = Table.AddColumn(Folder.Files("C:\\in\\sales"), "t", each Read([Content])),
                Names = Table.ColumnNames(Read(Files{0}[Content]))
            in Table.ExpandTableColumn(Table.SelectColumns(Files, "t"), "t", Names)""",
            "file://sales/x",
        ),
        (
            """let Reply = Json.Document(Web.Contents("https://h/v1/people?key=hunter2")),
                Rows = Table.FromList(Reply[results], Splitter.SplitByNothing())
            in Table.ExpandRecordColumn(Rows, "Column1", {"mail"}, {"x"})""",
            "file://people/results.mail",
        ),
        (
            """let Box = AzureStorage.Blobs("https://h/account"){[Name = Text.From(Date.From(1))]}
            in Csv.Document(Box[Data]{0}[Content])""",
            "file://account/x",
        ),
        (
            'Excel.Workbook(File.Contents("a.xlsx")){[Item = "One", Kind = "Sheet"]}[Data]',
            "file://a.xlsx/One/x",
        ),
    ],
)
def test_files(tmp_path, query, source):
    read = read_model(tmp_path, model(query))
    assert (read.edges, read.gaps) == ({(source, f"{T}/x", "identity")}, {})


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
        ("COUNTROWS(VALUES(T[a]))", "a:aggregation:counted"),
        ("COUNTROWS(Nowhere)", "gap"),
        ("NoSuchFunction()", "gap"),
        ("Acme.Twice(T[a])", "a:transformation"),
        ("Acme.Over(FILTER(T, [a] > 1), [b])", "a:conditional b:aggregation"),
        ("Own()", "c:aggregation"),
        ("Loop(1)", "gap"),
        ('SUMX(SELECTCOLUMNS(T, "a", T[b]), [a])', "b:aggregation"),
        (
            'MAXX(ADDCOLUMNS(VALUES(T[a]), "n", T[b], "o", T[c]), [n])',
            "a:conditional b:aggregation",
        ),
    ],
)
def test_dax(tmp_path, formula, expected):
    content = model(columns="abc", measures=[{"name": "m", "expression": formula}])
    functions = {
        "Acme.Twice": "(v : NUMERIC) => v * 2",
        "Acme.Over": "(rows : TABLE, v : SCALAR EXPR) => SUMX(rows, Acme.Twice(v))",
        "Own": "() => MAX(T[c])",
        "Loop": "(n) => Loop(n)",
    }
    content["functions"] = [{"name": name, "expression": text} for name, text in functions.items()]
    read = read_model(tmp_path, content)
    edges = [edge for edge in read.graph.edges if edge.to_id == f"{T}/m"]
    found = [f"{e.from_id[-1]}:{e.role}{':counted' * e.counted}" for e in edges]
    assert " ".join(found + ["gap"] * len(read.gaps)) == expected


@pytest.mark.parametrize(
    ("formula", "source", "expected"),
    [
        ("FILTER(T, [b] > 1)", "T[a]", "a:identity b:filter"),
        ('SUMMARIZE(T, T[a], "n", SUM(T[b]))', "[n]", "a:group_by b:aggregation"),
        (
            'UNION(ROW("n", T[a], "o", T[b]), ROW("o", T[c], "n", 1))',
            "[n]",
            "a:identity c:identity",
        ),
        ("CALENDAR(MIN(T[a]), TODAY())", "[Date]", "a:aggregation a:filter"),
        (
            '{("A", NAMEOF(T[a]), 0), ("B", NAMEOF(T[b]), 1)}',
            "[Value1]",
            "a:transformation b:transformation",
        ),
        ('{("A", NAMEOF(T[a]), 0)}', "[Value3]", ""),
        ('DATATABLE("n", STRING, {{"1"}})', "[n]", ""),
        ("INFO.TABLES()", "[Name]", "gap gap"),
    ],
)
def test_calculated_tables(tmp_path, formula, source, expected):
    content, partition = model(columns="abc"), {"type": "calculated", "expression": formula}
    columns = [{"name": "y", "sourceColumn": source}]
    content["tables"].append(
        {"name": "C", "columns": columns, "partitions": [{"source": partition}]}
    )
    read = read_model(tmp_path, content)
    found = sorted(f"{id[-1]}:{role}" for id, to, role in read.edges if "/C" in to)
    assert " ".join(found + ["gap"] * len(read.gaps)) == expected


def test_a_calculation_item_brings_what_it_reads(tmp_path):
    measures = [{"name": "m", "expression": 'CALCULATE(1, G[Show] = "i")'}]
    content = model(columns="ab", measures=measures)
    item = {"name": "i", "expression": "CALCULATE(SELECTEDMEASURE() + MAX(T[a]), T[b] = 1)"}
    columns = [{"name": "Show", "sourceColumn": "Name"}]
    group = {"name": "G", "columns": columns, "calculationGroup": {"calculationItems": [item]}}
    read = read_model(tmp_path, content | {"tables": [*content["tables"], group]})
    for to in (f"{T}/m", "powerbi://shop/tables/G/Show"):
        assert {(f"{T}/a", to, "aggregation"), (f"{T}/b", to, "conditional")} <= read.edges
    assert not read.gaps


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
            deleted = 0 if "excludeInActiveWorkspaces=true" in request.path else 99
            return 200, [{"id": str(number)} for number in range(101 + deleted)], {}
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
