"""Which model a report reads, and what a file or a model that cannot be read costs."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.integrations.readers.ingest.merging import merge
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pipeline.sync.ingest import preview, read_source
from fivetran_lineage.settings.ingest import IngestSource

from tests.readers.test_powerbi import SOURCE, TMDL, T, model, visual
from tests.support.ingest import ingest

REPORT = "powerbi://reports/r"
SERVICE = "Data Source=powerbi://api.powerbi.com/v1.0/myorg"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def thin(field="x", **connection):
    return {
        "r.Report/definition.pbir": {"datasetReference": {"byConnection": connection}},
        "r.Report/definition/pages/p/visuals/v/visual.json": visual(field),
    }


def dataset(id, name="shop", column="x"):
    table = {"name": "T", "columns": [{"name": column}], "source": [{"expression": SOURCE}]}
    return {"id": id, "name": name, "tables": [table]}


def shown(graph):
    return {id for id, reader in graph.dependencies if reader == REPORT and id in graph.columns}


@pytest.mark.parametrize(
    ("connection", "expected"),
    [
        ({"connectionString": f"{SERVICE}/Any;Initial Catalog='A; b'"}, "local"),
        ({"connectionString": f'{SERVICE}/North%20Team;initial catalog="SHOP"'}, "North Team/shop"),
        ({"connectionString": "semanticmodelid=ID-2"}, "South/shop"),
        ({"connectionString": "Initial Catalog=id-2"}, "South/shop"),
        ({"connectionString": None, "pbiModelDatabaseName": "id-1"}, "North Team/shop"),
        ({"connectionString": "Initial Catalog=shop"}, "2 models may be"),
        (
            {"connectionString": f"{SERVICE}/West;Initial Catalog=shop"},
            "shop of the workspace West",
        ),
        ({"connectionString": "Initial Catalog=shop;semanticmodelid=id-9"}, "shop, was not read"),
    ],
)
def test_a_report_bound_by_connection(tmp_path, connection, expected):
    spaces = [("North Team", "id-1"), ("South", "id-2")]
    files = {
        "deep/local.SemanticModel/model.bim": {"model": model()},
        "deep/local.SemanticModel/.platform": {"metadata": {"displayName": "A; b"}},
        "scan.json": {"workspaces": [{"name": n, "datasets": [dataset(id)]} for n, id in spaces]},
    }
    read = ingest("powerbi", write(tmp_path, files | thin(**connection)))
    if REPORT in read.gaps:
        assert (expected in read.gaps[REPORT], shown(read.graph)) == (True, set())
    else:
        assert shown(read.graph) == {f"powerbi://{expected}/tables/T/x"}


def test_a_model_in_another_source(tmp_path):
    reports = write(tmp_path / "a", thin(connectionString="Initial Catalog=shop"))
    models = write(tmp_path / "b", {"shop.bim": {"model": model(columns="xy")}})
    sources = [IngestSource(kind="powerbi", path=path) for path in (reports, models)]
    graph, faults = preview(sources, None)
    assert (shown(graph), graph.gaps, faults) == ({f"{T}/x"}, [], [])
    assert graph.columns[f"{T}/x"].status == "traced"

    report, _ = read_source(sources[0], Matcher(), others=[ingest("powerbi", models).reading])
    write(models, {"shop.bim": {"model": model(columns="z")}})
    graph = Graph()
    merge(graph, [report.graph, ingest("powerbi", models).graph], {})
    assert "no longer has it" in dict(graph.gaps)[f"{T}/x"]
    assert f"{T}/y" not in graph.columns


@pytest.mark.parametrize("is_legacy", [False, True])
def test_a_measure_of_the_report(tmp_path, is_legacy):
    measures = [
        {"name": "Own", "expression": "[Inner] * 2"},
        {"name": "Inner", "expression": "SUM(T[x])"},
    ]
    extension = {"name": "extension", "entities": [{"name": "T", "measures": measures}]}
    files = thin("Own", connectionString="Initial Catalog=shop") | {"shop.bim": {"model": model()}}
    if is_legacy:
        files["r.Report/report.json"] = {"config": json.dumps({"modelExtensions": [extension]})}
    else:
        files["r.Report/definition/reportExtensions.json"] = extension
    read, own = ingest("powerbi", write(tmp_path, files)), f"{REPORT}/measures"
    assert shown(read.graph) == {f"{own}/Own"}
    assert (f"{own}/Inner", f"{own}/Own", "transformation") in read.edges
    assert (f"{T}/x", f"{own}/Inner", "aggregation") in read.edges


def test_a_model_on_another_model(tmp_path):
    cube = """let S = AnalysisServices.Database("powerbi://api.powerbi.com/v1.0/myorg/w", "shop")
        in Table.Combine(S[Data]){[Id = "Model", Kind = "Cube"]}[Data]"""
    source = {"type": "entity", "entityName": "T", "expressionSource": "Q"}
    outer = model(partitions=[{"source": source}]) | {
        "expressions": [{"name": "Q", "expression": cube}]
    }
    write(tmp_path, {"a.bim": {"model": outer}, "shop.bim": {"model": model()}})
    assert (f"{T}/x", "powerbi://a/tables/T/x", "identity") in ingest("powerbi", tmp_path).edges


def test_a_table_named_workspaces(tmp_path):
    field = {"Expression": {"SourceRef": {"Entity": "workspaces"}}, "Property": "x"}
    files = thin(connectionString="Initial Catalog=shop") | {
        "shop.bim": {"model": model(name="workspaces")},
        "r.Report/definition/pages/p/visuals/v/visual.json": {"Column": field},
    }
    read = ingest("powerbi", write(tmp_path, files))
    assert (shown(read.graph), read.faults) == ({"powerbi://shop/tables/workspaces/x"}, [])


@pytest.mark.parametrize(
    ("name", "text", "where"),
    [
        ("shop.SemanticModel/T.tmdl", "table T\n\n<<<<<<< HEAD\n", "T.tmdl, line 3"),
        ("shop.SemanticModel/T.tmdl", "table T\n\tmeasure m = ```\n\t\t1", "T.tmdl, line 2"),
        ("r.Report/definition/pages/p/visuals/v/visual.json", '{\n"a": }', "line 2"),
    ],
)
def test_a_bad_file_costs_only_itself(tmp_path, name, text, where):
    files = thin("It's", connectionString="Initial Catalog=shop") | {
        "shop.SemanticModel/T.tmdl": TMDL
    }
    earlier = ingest("powerbi", write(tmp_path, files))
    new = {"Expression": {"SourceRef": {"Entity": "New"}}, "Property": "Net pay"}
    more = {
        "shop.SemanticModel/New.tmdl": TMDL.replace("table T", "table New").replace("It''s", "n"),
        "r.Report/definition/pages/p/visuals/w/visual.json": new,
    }
    read = ingest("powerbi", write(tmp_path, more | {name: text}), earlier=earlier)
    assert [where in fault for fault in read.faults] == [True]
    assert earlier.edges < read.edges
    assert shown(read.graph) == {f"{T}/It's", "powerbi://shop/tables/New/Net pay"}


def test_a_model_that_the_scan_lacks_costs_only_itself(tmp_path):
    def scan(datasets, earlier=None):
        space = {"name": "w", "datasets": datasets, "reports": [{"name": "r", "datasetId": "a"}]}
        return ingest(
            "powerbi", write(tmp_path, {"s.json": {"workspaces": [space]}}), earlier=earlier
        )

    read = scan([dataset("a", "A"), dataset("b", "B")])
    broken = {"id": "a", "name": "A", "schemaRetrievalError": "Unsupported request"}
    for _ in range(2):
        read = scan([broken, dataset("b", "B", "y")], read)
        assert read.edges == {
            ("db.s.t.x", "powerbi://w/A/tables/T/x", "identity"),
            ("db.s.t.y", "powerbi://w/B/tables/T/y", "identity"),
        }
        assert ("powerbi://w/A/tables/T", "powerbi://w/reports/r") in read.dependencies
        assert ("w/A" in read.gaps["powerbi://w/A/schema"], read.faults) == (True, [])


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(
                name, content if isinstance(content, bytes | str) else json.dumps(content)
            )
    return data.getvalue()


def backup(kind, query):
    """An uncompressed one, with only the parts that hold a table and a measure."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("""
            create table [Table] as select 1 ID, 'T' Name, 0 SystemFlags
                union select 2, 'H$T', 1;
            create table [Column] as select 3 ID, 1 TableID, 'x' ExplicitName, 1 Type,
                2 ExplicitDataType, null InferredDataType, 'a' SourceColumn, null Expression;
            create table Measure as select 4 ID, 1 TableID, 'm' Name, 'SUM(T[x])' Expression;
            create table Partition (ID, TableID, Type, QueryDefinition);""")
        database.execute("insert into Partition values (5, 1, ?, ?)", (kind, query))
        database.commit()
        data = database.serialize()

    def xml(tag, *inner, zeros="", **values):
        values |= dict.fromkeys(zeros.split(), 0)
        parts = [*inner, *(f"<{name}>{value}</{name}>" for name, value in values.items())]
        return f"<{tag}>{''.join(parts)}</{tag}>"

    def entry(path, start, size):
        zeros = "CreatedTimestamp Access LastWriteTime"
        return xml("BackupFile", zeros=zeros, Path=path, Size=size, m_cbOffsetHeader=start)

    file = xml("BackupFile", zeros="LastWriteTime Size", Path="metadata.sqlitedb", StoragePath="1")
    zeros = "Class ObjectVersion PersistLocation PersistLocationPath"
    group = xml("FileGroup", xml("FileList", file), zeros=zeros)
    log = xml("BackupLog", xml("FileGroups", group, group)).encode("utf-16")
    end = 4096 + len(data)
    listing = xml("VirtualDirectory", entry(1, 4096, len(data)), entry(2, end, len(log))).encode()
    zeros = "BackupRestoreSyncVersion faultcode EncryptionKey Files m_cbOffsetData"
    header = xml("BackupLog", zeros=zeros, m_cbOffsetHeader=end + len(log), DataSize=len(listing))
    start = "\ufeffSTREAM_STORAGE_SIGNATURE_)!@#$%^&*(".encode("utf-16-le") + header.encode(
        "utf-16"
    )
    return start.ljust(4096, b"\0") + data + log + listing


def mashup(section):
    package = zipped({"Formulas/Section1.m": section})
    return bytes(4) + len(package).to_bytes(4, "little") + package + bytes(8)


LAYOUT = {"Report/Layout": json.dumps({"config": json.dumps(visual("m"))}).encode("utf-16-le")}


@pytest.mark.parametrize("is_old", [False, True])
def test_a_pbix(tmp_path, is_old):
    members = {"DataModel": backup(4, SOURCE), "Report/definition/v/visual.json": visual("m")}
    if is_old:
        queries = mashup(f"section Section1; shared T = {SOURCE};")
        members = LAYOUT | {"DataModel": backup(1, "SELECT * FROM [T]"), "DataMashup": queries}
    members["Connections"] = {"RemoteArtifacts": [{"DatasetId": "id-1"}]}
    (tmp_path / "shop.pbix").write_bytes(zipped(members))
    live = {"Connections": [{"ConnectionString": "Initial Catalog=id-1"}]}
    (tmp_path / "r.pbix").write_bytes(zipped(LAYOUT | {"Connections": live}))
    read = ingest("powerbi", tmp_path)
    assert read.edges == {("db.s.t.a", f"{T}/x", "identity"), (f"{T}/x", f"{T}/m", "aggregation")}
    assert {(f"{T}/m", "powerbi://reports/shop"), (f"{T}/m", REPORT)} <= read.dependencies
    assert (read.gaps, read.faults) == ({}, [])


def test_a_pbix_that_cannot_be_unpacked(tmp_path):
    (tmp_path / "shop.pbix").write_bytes(zipped(LAYOUT | {"DataModel": b"cut"}))
    with pytest.raises(InputError, match=r"shop\.pbix is damaged"):
        ingest("powerbi", tmp_path)
