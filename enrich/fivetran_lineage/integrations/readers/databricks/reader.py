"""Tells jobs, bundles and lineage tables apart, and reads each."""

import re
from pathlib import Path
from typing import Any

from fivetran_lineage.integrations.readers.databricks.api import read_api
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
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_bytes, read_json, read_yaml
from fivetran_lineage.settings.ingest import Source

_WANTED = "Databricks jobs or an export of its lineage tables"
_YAML = (".yml", ".yaml")
_LINEAGE_ROW = re.compile(rb"(?:source|target)_?table_?(?:full_?)?name\"\s*:", re.I)


def read(source: Source, flows: Flows) -> None:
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
                tables.add(records(path, _WANTED, SIGNS))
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
