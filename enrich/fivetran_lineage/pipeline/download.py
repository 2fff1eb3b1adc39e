"""`lineage download`: gives a project the `target/` that its dbt Cloud job last made."""

import json
from contextlib import closing
from typing import NamedTuple

from fivetran_lineage.dbt.cloud import CREDENTIALS, CloudJob
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.io.dbt_project import Project
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_text


class Download(NamedTuple):
    run: int
    files: list[str]


def download(project: Project, job_id: str) -> Download:
    """A run that failed may have built some models, so it counts if it got as far as a manifest."""
    with asking("dbt Cloud", CREDENTIALS), closing(CloudJob(job_id)) as job:
        success, run = job.last_runs()
        if not (manifest := job.manifest(run)) and run != success:
            run, manifest = success, job.manifest(success)
        if not manifest:
            raise InputError(f"The job {job_id} makes no manifest. Name one that runs `dbt build`.")
        built, results = manifest["metadata"].get("project_name"), job.results(run)
    if built not in (None, name := project.config.get("name")):
        raise InputError(
            f"The job {job_id} builds the project '{built}', and this is '{name}'. Name this "
            "project's job, or read the other with `lineage ingest dbt-cloud`."
        )
    files = {"manifest.json": manifest, "run_results.json": results}
    try:
        project.target_dir.mkdir(parents=True, exist_ok=True)
        (project.target_dir / "run_results.json").unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {project.target_dir}: {error.strerror}.") from None
    written = {name: content for name, content in files.items() if content}
    for file, content in written.items():
        write_text(project.target_dir / file, json.dumps(content))
    return Download(run, list(written))
