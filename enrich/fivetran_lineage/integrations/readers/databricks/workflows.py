"""Workflows jobs, as the Jobs API gives them and as a bundle declares them."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.databricks.tables import SYSTEM
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.sql.blocks import blocks_of
from fivetran_lineage.integrations.readers.sql.scripts import Script, run_scripts
from fivetran_lineage.io.files import read_text
from fivetran_lineage.settings.ingest import IngestSource

_RESULTS = {
    "SUCCESS": "succeeded",
    "SUCCESS_WITH_FAILURES": "succeeded",
    "SKIPPED": "skipped",
    "EXCLUDED": "skipped",
    "DISABLED": "skipped",
}
_ENDED = ("TERMINATED", "INTERNAL_ERROR", "SKIPPED")
_MOVES_NOTHING = ("condition_task", "run_job_task")
_PARAMETER = re.compile(r"\{\{\s*(\w+)\s*\}\}|(?<=identifier\():(\w+)", re.I)


class Workflows:
    def __init__(self, source: IngestSource, flows: Flows) -> None:
        self._source, self._flows = source, flows
        self._scripts: list[Script] = []
        #: The reason for each task whose code was not read, after its job's id and its own.
        self._unread: list[tuple[str, str, str]] = []
        self._runs: dict[str, Any] = {}
        self._calls: list[tuple[Node, str]] = []

    def add_job(self, job: Any, id: object = None, folder: Path | None = None) -> None:
        flows, settings = self._flows, job.get("settings") or job
        id = str(job.get("job_id") or id or settings["name"])
        owner = job.get("creator_user_name")
        node = flows.outside(Kind.JOB, SYSTEM, "job", id, name=settings.get("name"), owner=owner)
        # Before version 2.1, a job was its one task.
        tasks = settings.get("tasks") or [settings | {"task_key": "main"}]
        nodes = {
            task["task_key"]: flows.outside(Kind.JOB, SYSTEM, "job", id, str(task["task_key"]))
            for task in tasks
        }
        defaults = {each["name"]: each.get("default") for each in settings.get("parameters") or ()}
        for task in tasks:
            step = nodes[task["task_key"]]
            flows.reads(node, step)
            for earlier in task.get("depends_on") or ():
                flows.reads(step, nodes.get(earlier["task_key"], step))
            work = (task.get("for_each_task") or {}).get("task") or task
            if called := (work.get("run_job_task") or {}).get("job_id"):
                name = re.sub(r"\$\{resources\.jobs\.(.+)\.id\}", r"\1", str(called))
                self._calls.append((step, name))
            elif not self._add_sql(work, step, folder, defaults):
                kind = next((key for key in work if key.endswith("_task")), "task")
                if kind not in _MOVES_NOTHING:
                    reason = f"the code of this {kind.replace('_', ' ')} is not read"
                    self._unread.append((node.id, step.id, reason))

    def add_run(self, run: Any) -> None:
        id = str(run.get("job_id") or "")
        if id and run.get("start_time", 0) >= self._runs.get(id, {}).get("start_time", 0):
            self._runs[id] = run

    def _add_sql(self, task: Any, step: Node, folder: Path | None, defaults: Any) -> bool:
        sql_task = task.get("sql_task") or {}
        name = (sql_task.get("file") or task.get("notebook_task") or {}).get("path")
        name = name or (task.get("notebook_task") or {}).get("notebook_path") or ""
        if not folder or not name.endswith(".sql") or not (folder / name).is_file():
            return False
        path, root = (folder / name).resolve(), bundle_root(folder) or folder.resolve()
        # A job's file may name no SQL outside its bundle.
        if not path.is_relative_to(root):
            return False
        values = defaults | (sql_task.get("parameters") or {})
        sql = _PARAMETER.sub(lambda match: _value(match, values), read_text(path))
        blocks = blocks_of(sql.replace("-- COMMAND ----------", ";"), SYSTEM)
        place = (self._source.database, self._source.default_schema)
        self._scripts.append(Script(step, blocks, SYSTEM, SYSTEM, place))
        return True

    def finish_jobs(self) -> None:
        flows = self._flows
        for step, called in self._calls:
            flows.reads(step, flows.outside(Kind.JOB, SYSTEM, "job", called))
        for id, run in self._runs.items():
            job = flows.outside(Kind.JOB, SYSTEM, "job", id, name=run.get("run_name"))
            flows.ran(job, *_outcome(run))
            for task in sorted(run.get("tasks") or (), key=lambda t: t.get("attempt_number", 0)):
                step = flows.outside(Kind.JOB, SYSTEM, "job", id, task["task_key"])
                flows.ran(step, *_outcome(task))
        run_scripts(self._scripts, flows)

    def add_gaps(self, with_lineage: set[str]) -> None:
        for job, step, reason in self._unread:
            if job not in with_lineage:
                self._flows.gap(step, f"{reason}, and no lineage table names its job")


def bundle_root(folder: Path) -> Path | None:
    folder = folder.resolve()
    roots = (each for each in (folder, *folder.parents) if any(each.glob("databricks.y*ml")))
    return next(roots, None)


def _value(match: re.Match[str], values: Any) -> str:
    value = str(values.get(match[1] or match[2]) or "")
    return f"'{value}'" if re.fullmatch(r"[\w.]+", value) else f":{match[1] or match[2]}"


def _outcome(run: Any) -> tuple[str, datetime | None]:
    state, status = run.get("state") or {}, run.get("status") or {}
    stage = state.get("life_cycle_state") or status.get("state")
    result = state.get("result_state") or (status.get("termination_details") or {}).get("code")
    ended = datetime.fromtimestamp(run["end_time"] / 1000, UTC) if run.get("end_time") else None
    if not result and stage not in _ENDED:
        return "running", None
    return _RESULTS.get(str(result or stage), "failed"), ended
