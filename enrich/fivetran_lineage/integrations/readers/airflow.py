"""Airflow's tasks, with the rendered SQL and the state of their latest runs."""

from collections.abc import Iterator
from contextlib import closing
from urllib.parse import quote

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.integrations.readers.ingest.statements import Session, dialect_of
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.files import read_json
from fivetran_lineage.io.http import Http, HttpError, Paging
from fivetran_lineage.io.responses import Json
from fivetran_lineage.io.timestamps import parse_moment
from fivetran_lineage.settings.ingest import IngestSource

#: Airflow's default `maximum_page_limit`.
_PAGE = 100
#: A task that failed early or was skipped has no rendered SQL, so earlier runs are asked too.
_RUNS = 5
_STATUSES = {"success": "succeeded", "failed": "failed", "upstream_failed": "skipped"}
_STATUSES |= {"skipped": "skipped", "running": "running", "deferred": "running"}
_DIALECTS = ("snowflake", "postgres", "redshift", "bigquery", "databricks", "mysql", "oracle")
_MOVE_NO_DATA = ("Empty", "Dummy", "Sensor", "Branch", "ShortCircuit", "TriggerDagRun", "Email")
_CUT = "Truncated. You can change this behaviour"


def read(source: IngestSource, flows: Flows) -> None:
    if source.path:
        for path in files_of(source, ".json"):
            with on_its_own(flows, path):
                raw = read_json(path)
                listed = raw.get("task_instances", [raw]) if isinstance(raw, dict) else raw
                if not listed or not all("task_id" in each and "dag_id" in each for each in listed):
                    refuse(path, "a saved list of Airflow's task instances")
                _add_tasks(listed, source, flows)
        return
    with asking("Airflow", "AIRFLOW_TOKEN, or AIRFLOW_USERNAME and AIRFLOW_PASSWORD"):
        url = read_secure_url("AIRFLOW_URL")
        http, api = _sign_in(required("AIRFLOW_URL", "its address, or name a saved file", url))
        with closing(http):
            for dag in _pages(http, f"{api}/dags", "dags"):
                _add_dag(http, f"{api}/dags/{quote(dag['dag_id'], safe='')}", dag, source, flows)


def _sign_in(url: str) -> tuple[Http, str]:
    """Airflow 3 serves only v2 and takes only tokens. Airflow 2 serves only v1."""
    with closing(Http(url, None)) as anonymous:
        try:
            anonymous.get("/api/v2/version")
        except HttpError as error:
            if error.status not in (401, 403, 404):
                raise
            is_3 = error.status != 404
        else:
            is_3 = True
        auth: str | tuple[str, str] | None = read_variable("AIRFLOW_TOKEN")
        auth = auth or (
            required("AIRFLOW_USERNAME", "an account's name, or set AIRFLOW_TOKEN"),
            required("AIRFLOW_PASSWORD", "that account's password"),
        )
        if is_3 and isinstance(auth, tuple):
            login = {"username": auth[0], "password": auth[1]}
            auth = str(anonymous.post("/auth/token", login)["access_token"])
    return Http(url, auth), "/api/v2" if is_3 else "/api/v1"


def _pages(http: Http, path: str, key: str) -> Iterator[Json]:
    offset, paging = 0, Paging()
    while True:
        page = http.get(path, {"limit": _PAGE, "offset": offset})
        paging.note(page[key])
        yield from page[key]
        offset += len(page[key])
        if not page[key] or offset >= page["total_entries"]:
            return


def _add_dag(http: Http, path: str, dag: Json, source: IngestSource, flows: Flows) -> None:
    tasks = {task["task_id"]: task for task in http.get(f"{path}/tasks")["tasks"]}
    runs = http.get(f"{path}/dagRuns", {"order_by": "-id", "limit": _RUNS})["dag_runs"]
    instances: list[Json] = []
    waiting = {id for id, task in tasks.items() if "sql" in (task.get("template_fields") or ())}
    for run in runs:
        listed = f"{path}/dagRuns/{quote(run['dag_run_id'], safe='')}/taskInstances"
        found = [
            each for each in _pages(http, listed, "task_instances") if each["task_id"] in tasks
        ]
        instances += found
        waiting -= {each["task_id"] for each in found if _sql(each)}
        if not waiting:
            break
    for id, task in tasks.items():
        job = flows.outside(Kind.JOB, "airflow", dag["dag_id"], id, owner=task.get("owner"))
        if id not in {each["task_id"] for each in instances}:
            flows.gap(job.id, "it has not run, so Airflow has rendered nothing for it")
    _add_tasks(instances, source, flows)


def _add_tasks(instances: list[Json], source: IngestSource, flows: Flows) -> None:
    by_task: dict[tuple[str, str], list[Json]] = {}
    for each in sorted(instances, key=lambda each: each.get("start_date") or "", reverse=True):
        by_task.setdefault((each["dag_id"], each["task_id"]), []).append(each)
    for key, (latest, *earlier) in by_task.items():
        job = flows.outside(Kind.JOB, "airflow", *key)
        if status := _STATUSES.get(latest.get("state") or ""):
            flows.ran(job, status, parse_moment(latest.get("end_date")))
        rendered = [each for each in (latest, *earlier) if _sql(each)]
        # A mapped task has an instance for each item of one run.
        for each in (i for i in rendered if i.get("dag_run_id") == rendered[0].get("dag_run_id")):
            if _CUT in _sql(each):
                flows.gap(job.id, "Airflow cut its SQL short: raise max_templated_field_length")
            else:
                _run(_session(each, source, flows), _sql(each), job, flows)
        operator = str(latest.get("operator") or "task")
        if not rendered and not any(word in operator for word in _MOVE_NO_DATA):
            flows.gap(job.id, f"this {operator} has no rendered SQL")


def _run(session: Session, sql: str, job: Node, flows: Flows) -> None:
    """A task fails as a whole, so all that it writes depends on all that it reads."""
    statements = session.run(sql, job)
    written = {s.target for s in statements if s.target and not s.temporary}
    for table in sorted({table for s in statements for table in s.tables} - written):
        flows.reads(job, session.table(table))
    for table in sorted(written):
        flows.reads(session.table(table), job)


def _sql(instance: Json) -> str:
    fields = instance.get("rendered_fields") or {}
    configuration = fields.get("configuration")
    query = configuration.get("query") if isinstance(configuration, dict) else None
    sql = fields.get("sql") or (query.get("query") if isinstance(query, dict) else None) or ""
    into = query.get("destinationTable") if isinstance(query, dict) else None
    if sql and isinstance(into, dict) and into.get("tableId"):
        parts = (into.get(f"{part}Id") for part in ("project", "dataset", "table"))
        name = ".".join(str(part) for part in parts if part).partition("$")[0]
        return f"create table `{name}` as {sql}"
    return "\n;\n".join(map(str, sql)) if isinstance(sql, list) else str(sql)


def _session(instance: Json, source: IngestSource, flows: Flows) -> Session:
    fields, operator = instance["rendered_fields"], str(instance.get("operator")).lower()
    system = next((each for each in _DIALECTS if each in operator), None)
    connection = next((v for k, v in fields.items() if k.endswith("conn_id") and v), None)
    return Session(
        flows,
        system or dialect_of(source, flows),
        fields.get("database") or flows.matcher.usual_database(connection, source.database),
        fields.get("schema") or source.default_schema,
        system=system,
        connection=connection,
    )
