"""Tells jobs, bundles and lineage tables apart, and reads each."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from fivetran_lineage.integrations.readers.databricks.tables import SIGNS, LineageTables
from fivetran_lineage.integrations.readers.databricks.workflows import Workflows, bundle_root
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.inputs import (
    bare_start,
    files_of,
    on_its_own,
    refuse,
)
from fivetran_lineage.integrations.readers.ingest.records import SUFFIXES, records
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_bytes, read_json, read_yaml
from fivetran_lineage.io.http import Http, Paging
from fivetran_lineage.settings.ingest import IngestSource

_WANTED = "Databricks jobs or an export of its lineage tables"
_YAML = (".yml", ".yaml")
_LINEAGE_ROW = re.compile(rb"(?:source|target)_?table_?(?:full_?)?name\"\s*:", re.I)
_URL, _TOKEN = "DATABRICKS_HOST", "DATABRICKS_TOKEN"
_JOBS = "/api/2.2/jobs"


def read(source: IngestSource, flows: Flows) -> None:
    workflows, tables, count = Workflows(source, flows), LineageTables(flows), 0
    if not source.path:
        read_api(workflows)
    for path in files_of(source, *SUFFIXES, *_YAML) if source.path else ():
        with on_its_own(flows, path):
            if path.suffix.lower() in _YAML:
                _read_bundle(path, workflows, is_named=path == source.path)
            elif path != source.path and bundle_root(path.parent):
                continue  # A bundle's other files are its data and dashboards.
            elif _holds_jobs(path):
                _read_jobs(path, workflows)
            else:
                tables.add(records(path, _WANTED, SIGNS), str(path))
            count += 1
    if flows.faults and not count:
        raise InputError(" ".join(flows.faults))
    # The jobs come first, since they have the names that the tables lack.
    workflows.finish_jobs()
    workflows.add_gaps(tables.finish())


def _holds_jobs(path: Path) -> bool:
    head = bare_start(read_bytes(path, 65536))
    return head[:1] in (b"[", b"{") and not _LINEAGE_ROW.search(head)


def _read_jobs(path: Path, workflows: Workflows) -> None:
    content = read_json(path)
    pages: list[Any] = content if isinstance(content, list) else [content]
    if not all(isinstance(page, dict) for page in pages):
        refuse(path, _WANTED)
    items = [item for page in pages for item in page.get("jobs") or page.get("runs") or [page]]
    runs = [item for item in items if "run_id" in item and "job_id" in item]
    jobs = [item for item in items if "run_id" not in item and _is_job(item)]
    if not jobs and not runs:
        refuse(path, _WANTED)
    for job in jobs:
        workflows.add_job(job, job.get("name") or path.stem, path.parent)
    for run in runs:
        workflows.add_run(run)


def _is_job(item: Any) -> bool:
    is_listed = "job_id" in item and "settings" in item
    return is_listed or any(key == "tasks" or key.endswith("_task") for key in item)


def _read_bundle(path: Path, workflows: Workflows, is_named: bool) -> None:
    """Most of a bundle's files declare other things than jobs."""
    content = read_yaml(path)
    jobs = (content.get("resources") or {}).get("jobs") or {}
    if not content or (is_named and not jobs):
        refuse(path, _WANTED)
    for key, job in jobs.items():
        workflows.add_job(job, key, path.parent)


def read_api(workflows: Workflows) -> None:
    url, token = read_secure_url(_URL), read_variable(_TOKEN)
    if not url or not token:
        raise InputError(f"Set {_URL} and {_TOKEN}, or give `databricks` the path of an export.")
    with asking("Databricks", f"{_URL} and {_TOKEN}"), closing(Http(url, token)) as http:
        for page in _pages(http, "list", limit=100, expand_tasks="true"):
            for job in page.get("jobs") or ():
                _add(http, job, workflows)


def _add(http: Http, job: Any, workflows: Workflows) -> None:
    id = job["job_id"]
    if job.get("has_more"):  # A list holds only a job's first hundred tasks.
        pages = _pages(http, "get", job_id=id)
        job["settings"]["tasks"] = [t for p in pages for t in p["settings"].get("tasks") or ()]
    workflows.add_job(job)
    latest = next(_pages(http, "runs/list", job_id=id, limit=1, expand_tasks="true"))
    for run in latest.get("runs") or ():
        workflows.add_run(run)


def _pages(http: Http, path: str, **params: str | int) -> Iterator[Any]:
    paging = Paging()
    while True:
        page = http.get(f"{_JOBS}/{path}", params)
        paging.note(page.get("jobs"), page.get("next_page_token"))
        yield page
        if not (token := page.get("next_page_token")):
            return
        params["page_token"] = token
