"""Where a question's graph comes from: the store, or dbt's files."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fivetran_lineage.io.errors import InputError

if TYPE_CHECKING:
    from fivetran_lineage.analysis.impact.model import Impact
    from fivetran_lineage.analysis.views import View
    from fivetran_lineage.dbt.manifest import Manifest
    from fivetran_lineage.graph.relations import Catalog
    from fivetran_lineage.workspace.workspace import Workspace


class Artifacts(NamedTuple):
    manifest: "Manifest"
    catalog: "Catalog"
    cache: Path | None


def artifacts(manifest: Path | None, catalog: Path | None, no_cache: bool) -> Artifacts | None:
    if not manifest:
        if catalog:
            raise InputError("--catalog needs --manifest.")
        return None
    from fivetran_lineage.dbt.artifacts import read_catalog, read_manifest
    from fivetran_lineage.dbt.trace_cache import FILE_NAME

    cache = None if no_cache else manifest.with_name(FILE_NAME)
    return Artifacts(read_manifest(manifest), read_catalog(catalog) if catalog else {}, cache)


def view(source: "Artifacts | Workspace | None") -> "View":
    from fivetran_lineage.analysis.views import LoadedView, StoredView
    from fivetran_lineage.graph.index import Index

    assert source
    if not isinstance(source, Artifacts):
        return StoredView(source.store, source.target.type)
    from fivetran_lineage.dbt.reader import read_project

    graph, sql = read_project(*source)
    return LoadedView(Index(graph), sql, source.manifest.dialect)


def impact_of_state(
    source: "Artifacts | Workspace | None", state: Path, no_cache: bool
) -> "Impact":
    from fivetran_lineage.analysis.impact.state import impact_since

    assert source
    return impact_since(
        state, *(source if isinstance(source, Artifacts) else _current(source, no_cache))
    )


def _current(workspace: "Workspace", no_cache: bool) -> Artifacts:
    """It needs no store, since CI may have built nothing yet."""
    from fivetran_lineage.dbt.compiling import compile_missing, uncompiled
    from fivetran_lineage.dbt.trace_cache import FILE_NAME
    from fivetran_lineage.warehouses.profiles import dbt_directory

    project, manifest = workspace.project, workspace.manifest
    if uncompiled(manifest):
        compile_missing(manifest, project, dbt_directory(workspace.target, project.directory))
    nodes = manifest.users_nodes("source", "seed", "model", "snapshot")
    catalog = workspace.warehouse.catalog(node.database for node in nodes if node.database)
    return Artifacts(manifest, catalog, None if no_cache else project.target_dir / FILE_NAME)
