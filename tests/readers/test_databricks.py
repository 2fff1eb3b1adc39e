import json

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.server import JsonServer

HEADER = (
    "entity_type,entity_id,source_table_full_name,source_path,source_column_name,"
    "target_table_full_name,target_column_name,event_time\n"
)
ROWS = """JOB,7,c.s.u,null,a,c.s.t,b,2026-12-01T10:00:00Z
JOB,7,c.s.u,null,null,c.s.t,null,2026-12-01T10:00:00Z
NOTEBOOK,8,null,s3://key:hunter2@lake/raw?sig=hunter2,null,c.s.u,null,2026-12-01T09:00:00Z
DASHBOARD_V3,9,c.s.t,null,b,null,null,2026-12-01T11:00:00Z
"""
TASKS = [
    {"task_key": "load", "notebook_task": {"base_parameters": {"password": "hunter2"}}},
    {"task_key": "tidy", "depends_on": [{"task_key": "load"}], "spark_python_task": {}},
]
JOB = {"job_id": 7, "settings": {"name": "Nightly", "tasks": TASKS}}


def test_lineage_tables_and_jobs(tmp_path):
    (tmp_path / "lineage.csv").write_text(HEADER + ROWS)
    (tmp_path / "jobs.json").write_text(json.dumps({"jobs": [JOB]}))
    found = ingest("databricks", tmp_path)
    assert found.edges == {("c.s.u.a", "c.s.t.b", "transformation")}
    assert found.dependencies >= {
        ("databricks://job/7", "c.s.t"),
        ("s3://lake/raw", "databricks://notebook/8"),
        ("c.s.t.b", "databricks://dashboard_v3/9"),
    }
    assert list(found.gaps) == ["databricks://notebook/8"]
    assert found.graph.tables["databricks://job/7"].name == "Nightly"
    assert "hunter2" not in repr(found.reading)
    (tmp_path / "lineage.csv").write_text(HEADER + ROWS.splitlines()[-1])
    later = ingest("databricks", tmp_path, earlier=found)
    assert (later.edges, later.reading.uses) == (found.edges, found.reading.uses)


def test_a_bundle_has_its_sql_traced(tmp_path):
    task = {"task_key": "sum", "sql_task": {"file": {"path": "sum.sql"}}}
    job = {"parameters": [{"name": "catalog", "default": "c"}], "tasks": [task]}
    (tmp_path / "databricks.yml").write_text(json.dumps({"resources": {"jobs": {"daily": job}}}))
    (tmp_path / "sum.sql").write_text(
        "use catalog {{catalog}}; create table s.t as select sum(a) as a from s.u"
    )
    assert ingest("databricks", tmp_path).edges == {("c.s.u.a", "c.s.t.a", "aggregation")}


class Workspace(JsonServer):
    def answer(self, request):
        if request.headers["authorization"] != "Bearer right":
            return 403, {}, {}
        if "runs/list" in request.path:
            run = {"job_id": 7, "end_time": 86_400_000, "state": {"result_state": "TIMEDOUT"}}
            return 200, {"runs": [run]}, {}
        return (
            200,
            {"jobs": [JOB]} if "page_token" in request.path else {"next_page_token": "2"},
            {},
        )


def test_the_api(monkeypatch):
    server = Workspace()
    try:
        monkeypatch.setenv("DATABRICKS_HOST", server.url)
        for token, message in (("", "Set DATABRICKS_HOST"), ("wrong", "refused")):
            monkeypatch.setenv("DATABRICKS_TOKEN", token)
            with pytest.raises(InputError, match=message):
                ingest("databricks")
        monkeypatch.setenv("DATABRICKS_TOKEN", "right")
        found = ingest("databricks")
    finally:
        server.stop()
    assert found.reading.runs == [("databricks://job/7", "failed", "1970-01-02T00:00:00")]
    assert ("databricks://job/7/load", "databricks://job/7/tidy") in found.dependencies
    assert "notebook task is not read" in found.gaps["databricks://job/7/load"]


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ('{"jobs": [', "not valid JSON"), ("<a/>", "XML")]
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "jobs.json").write_text(text)
    with pytest.raises(InputError, match=message):
        ingest("databricks", tmp_path / "jobs.json")
