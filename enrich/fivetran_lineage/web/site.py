"""The portal as a file."""

import gzip
import json
from base64 import b64encode
from contextlib import closing
from pathlib import Path

from fivetran_lineage.analysis.formulas import Formulas
from fivetran_lineage.analysis.impact.recording import STATES, Recorder
from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.reading import Artifacts
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.dbt.claims import Claim, ClaimKind
from fivetran_lineage.dbt.reader import read_with
from fivetran_lineage.dbt.trace_cache import TraceCache
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import all_documentation
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import write_text
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pii import find_pii
from fivetran_lineage.web.page import page
from fivetran_lineage.web.snapshot import Snapshot, payload, read_snapshot
from fivetran_lineage.workspace.workspace import Workspace


def snapshot_of_project(workspace: Workspace) -> Snapshot:
    name = str(workspace.project.config.get("name"))
    return read_snapshot(name, workspace.records, with_queue=False)


def snapshot_of_files(files: Artifacts) -> Snapshot:
    manifest, cache = files.manifest, TraceCache(files.cache)
    with closing(ProjectTracer(manifest, files.catalog, cache)) as tracer:
        graph, sql = read_with(tracer, {})
    cache.save()
    index = Index(graph)
    texts = {(id, "column"): text for id, text in all_documentation(index).items()}
    texts |= {
        (id, "glossary_term"): c.glossary_term for id, c in graph.columns.items() if c.glossary_term
    }
    view, pii = LoadedView(index, sql, manifest.dialect), find_pii(index)
    hooked = (Claim(id, ClaimKind.WRITTEN) for id in tracer.edited_by_hooks())
    metadata = ProjectMetadata(view, pii, texts, given_formulas=Formulas(view, pii, hooked))
    return Snapshot(manifest.project_name or "dbt", metadata)


def write_site(snapshot: Snapshot, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    write_text(path, page(payload(snapshot, _answers(snapshot))).html)


def _answers(snapshot: Snapshot) -> Json:
    """What the server would say of each table. The page unpacks a table's when it needs them."""
    index, tables = snapshot.metadata.view.index, {}
    for id, steps in Recorder(snapshot.metadata.view).by_table():
        names = {each: index.name_of(each) for each in steps}
        answers = snapshot.computations(id) | {"steps": steps, "names": names}
        packed = gzip.compress(json.dumps(answers, separators=(",", ":")).encode(), 6, mtime=0)
        tables[id] = b64encode(packed).decode()
    return {"states": STATES, "tables": tables}
