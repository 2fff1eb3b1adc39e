import json

import pytest
from fivetran_lineage.io.errors import InputError

from tests.support.ingest import ingest
from tests.support.replies import Replies
from tests.support.vendors import judge, needs_vendors

TABLES = {"DW.S.A": "X Y", "DW.S.B": "TOTAL"}
SQL = ["create temp table t as select * from a where y > 0", "insert into b select sum(x) from t"]
EDGES = {("dw.s.a.x", "dw.s.b.total", "aggregation"), ("dw.s.a.y", "dw.s.b", "filter")}


def instance(task, run, state="success", operator="SQLExecuteQueryOperator", **rendered):
    times = {"start_date": f"2026-01-0{run}T00:00:00Z", "end_date": f"2026-01-0{run}T00:05:00Z"}
    names = {"dag_id": "nightly", "task_id": task, "dag_run_id": f"r{run}"}
    return names | times | {"state": state, "operator": operator, "rendered_fields": rendered}


RUNS = {
    "r2": [instance("load", 2, "upstream_failed"), instance("py", 2, "failed", "PythonOperator")],
    "r1": [instance("load", 1, sql=SQL, database="DW", schema="S")],
}
TASKS = [{"task_id": "load", "template_fields": ["sql"]}, {"task_id": "py"}, {"task_id": "new"}]


def one_a_page(key, items):
    def page(query, _):
        return {key: items[int(query["offset"]) :][:1], "total_entries": len(items)}

    return page


def routes(version):
    dag = f"/api/{version}/dags/nightly"
    return {
        f"/api/{version}/version": {"version": "x"},
        "/auth/token": lambda _, sent: (
            {"access_token": "jwt"} if sent.body["password"] == "p" else 401
        ),
        f"/api/{version}/dags": one_a_page("dags", [{"dag_id": "nightly"}]),
        f"{dag}/tasks": {"tasks": TASKS},
        f"{dag}/dagRuns": {"dag_runs": [{"dag_run_id": id} for id in RUNS]},
        **{
            f"{dag}/dagRuns/{id}/taskInstances": one_a_page("task_instances", RUNS[id])
            for id in RUNS
        },
    }


@pytest.mark.parametrize(("version", "header"), [("v1", "Basic dTpw"), ("v2", "Bearer jwt")])
def test_the_latest_sql_and_the_latest_state_of_each_task(monkeypatch, version, header):
    with Replies(routes(version)) as server:
        for name, value in (("URL", server.url), ("USERNAME", "u"), ("PASSWORD", "p")):
            monkeypatch.setenv(f"AIRFLOW_{name}", value)
        found = ingest("airflow", tables=TABLES)
        assert server.requests[-1].headers["authorization"] == header
        server.routes[f"/api/{version}/dags"] = 401
        with pytest.raises(InputError, match="Check AIRFLOW_TOKEN"):
            ingest("airflow", tables=TABLES)
    load, python, new = (f"airflow://nightly/{task}" for task in ("load", "py", "new"))
    assert (found.edges, set(found.gaps)) == (EDGES, {python, new})
    assert {("dw.s.a", load), (load, "dw.s.b")} <= found.dependencies
    assert {run[:2] for run in found.reading.runs} == {(load, "skipped"), (python, "failed")}


def test_a_saved_reply_and_sql_that_airflow_cut_short(tmp_path):
    cut = instance("long", 1, sql="Truncated. You can change this behaviour in [core]. 'insert")
    (tmp_path / "a.json").write_text(json.dumps({"task_instances": [*RUNS["r1"], cut]}))
    found = ingest("airflow", tmp_path / "a.json", TABLES)
    assert (found.edges, list(found.gaps)) == (EDGES, ["airflow://nightly/long"])


def test_it_says_what_to_set():
    with pytest.raises(InputError, match="AIRFLOW_URL is not set"):
        ingest("airflow")


@needs_vendors
def test_airflows_own_client_has_every_field_that_the_mock_gives():
    given = {"TaskInstanceResponse": RUNS["r1"][0] | {"sql": ""}, "TaskResponse": TASKS[0]}
    assert judge("airflow", given) == {"TaskInstanceResponse": ["sql"], "TaskResponse": []}


def test_no_string_of_the_sql_is_kept(tmp_path):
    sql = ["insert into b select encrypt(x, 'sesame') from a", "selec 'sesame' from from ("]
    (tmp_path / "a.json").write_text(json.dumps([instance("load", 1, sql=sql)]))
    found = ingest("airflow", tmp_path / "a.json", TABLES)
    assert found.edges == {("dw.s.a.x", "dw.s.b.total", "transformation")}
    assert found.gaps and "sesame" not in str(found.reading)


def test_a_bigquery_job_writes_to_its_destination(tmp_path):
    into = {"projectId": "p", "datasetId": "s", "tableId": "t$20260101"}
    job = {"query": {"query": "select a from `p.s.u`", "destinationTable": into}}
    task = instance("copy", 1, operator="BigQueryInsertJobOperator", configuration=job)
    (tmp_path / "a.json").write_text(json.dumps([task]))
    assert ingest("airflow", tmp_path / "a.json").edges == {("p.s.u.a", "p.s.t.a", "identity")}


def test_an_update_of_an_alias_writes_to_its_table(tmp_path):
    sql = "use dw; update d set d.total = a.x from s.b d join s.a a on a.y = d.total"
    (tmp_path / "a.json").write_text(json.dumps([instance("load", 1, sql=sql)]))
    found = ingest("airflow", tmp_path / "a.json", TABLES, dialect="tsql")
    assert {("dw.s.a.x", "dw.s.b.total", "identity"), ("dw.s.a.y", "dw.s.b", "join")} <= found.edges
    assert found.gaps == {}
