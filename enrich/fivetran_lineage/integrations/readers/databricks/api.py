"""A workspace's jobs and their latest runs."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from fivetran_lineage.integrations.readers.databricks.workflows import Workflows
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.io.environment import read_secure_url, read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, Paging

_URL, _TOKEN = "DATABRICKS_HOST", "DATABRICKS_TOKEN"
_JOBS = "/api/2.2/jobs"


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
