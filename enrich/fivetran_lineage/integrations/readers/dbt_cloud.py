"""Another dbt project, from the artifacts of a dbt Cloud job's latest runs."""

import json
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
from fivetran_lineage.dbt.cloud import CREDENTIALS, CloudJob
from fivetran_lineage.dbt.reader import read_project
from fivetran_lineage.dbt.run_results import read_run
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.ingest.reading import Run
from fivetran_lineage.integrations.readers.ingest.services import asking
from fivetran_lineage.io.environment import required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.timestamps import moment_text
from fivetran_lineage.settings.ingest import IngestSource

_MANIFEST, _CATALOG, _RESULTS = "manifest.json", "catalog.json", "run_results.json"


def read(source: IngestSource, flows: Flows) -> None:
    if source.path:
        is_folder = source.path.is_dir()
        _add_project(source.path / _MANIFEST if is_folder else source.path, flows)
        return
    with TemporaryDirectory() as folder:
        with asking("dbt Cloud", CREDENTIALS):
            _download(Path(folder))
        _add_project(Path(folder) / _MANIFEST, flows)


def _download(folder: Path) -> None:
    """Lineage is that of the last success, since a run that fails may not have compiled all."""
    id = required("DBT_CLOUD_JOB_ID", "the job's number, or name a saved manifest")
    with closing(CloudJob(id)) as job:
        success, last = job.last_runs()
        if not (manifest := job.manifest(success)):
            raise InputError(f"The job {id} makes no manifest. Name one that runs `dbt build`.")
        files = {_MANIFEST: manifest, _CATALOG: job.catalog(success), _RESULTS: job.results(last)}
    for name, content in files.items():
        if content:
            (folder / name).write_text(json.dumps(content))


def _add_project(path: Path, flows: Flows) -> None:
    manifest, listed, results = (
        read_manifest(path),
        path.with_name(_CATALOG),
        path.with_name(_RESULTS),
    )
    catalog = (read_catalog(listed) if listed.exists() else {}) | (flows.matcher.catalog or {})
    theirs, graph = read_project(manifest, catalog).graph, flows.reading.graph
    # They are that project's to describe.
    graph.tables |= {id: table._replace(is_foreign=True) for id, table in theirs.tables.items()}
    graph.columns |= theirs.columns
    graph.edges += theirs.edges
    graph.dependencies += theirs.dependencies
    graph.gaps += theirs.gaps
    run = read_run(results) if results.exists() else None
    if run and not run.built_nothing:
        ended = moment_text(run.ended_at)
        for result in run.results:
            if node := manifest.nodes.get(result.unique_id):
                status = "skipped" if result.status == "skipped" else "succeeded"
                flows.reading.runs.append(
                    Run(node.id, "failed" if result.failed else status, ended)
                )
