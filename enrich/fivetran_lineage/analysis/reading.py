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
    from fivetran_lineage.analysis.views import LoadedView
    from fivetran_lineage.graph.index import Index

    assert source
    if not isinstance(source, Artifacts):
        from fivetran_lineage.analysis.deferring import view_of

        return view_of(source)
    from fivetran_lineage.dbt.reader import read_project

    graph, sql = read_project(*source)
    return LoadedView(Index(graph), sql, source.manifest.dialect)


def impact_of_state(
    source: "Artifacts | Workspace | None", state: Path, no_cache: bool
) -> "Impact":
    from fivetran_lineage.analysis.impact.gate import of_files, of_project

    assert source
    if isinstance(source, Artifacts):
        return of_files(state, *source)
    return of_project(state, source, no_cache)
