"""The portal as a file."""

from pathlib import Path

from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.reading import Artifacts
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.dbt.reader import read_project
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import all_documentation
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_text
from fivetran_lineage.pii import find_pii
from fivetran_lineage.web.page import page
from fivetran_lineage.web.snapshot import Snapshot, payload, read_snapshot
from fivetran_lineage.workspace.workspace import Workspace


def snapshot_of_project(workspace: Workspace) -> Snapshot:
    name = str(workspace.project.config.get("name"))
    return read_snapshot(name, workspace.records, with_queue=False)


def snapshot_of_files(files: Artifacts) -> Snapshot:
    graph, sql = read_project(*files)
    index, manifest = Index(graph), files.manifest
    texts = {(id, "column"): text for id, text in all_documentation(index).items()}
    texts |= {
        (id, "glossary_term"): c.glossary_term for id, c in graph.columns.items() if c.glossary_term
    }
    metadata = ProjectMetadata(LoadedView(index, sql, manifest.dialect), find_pii(index), texts)
    return Snapshot(manifest.project_name or "dbt", metadata)


def write_site(snapshot: Snapshot, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    write_text(path, page(payload(snapshot)).html)
