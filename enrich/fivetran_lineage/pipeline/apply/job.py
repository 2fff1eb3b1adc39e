"""`lineage apply`."""

from collections.abc import Collection

from fivetran_lineage.pipeline.apply.apply import WriteBack
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.store.history import Key
from fivetran_lineage.workspace.workspace import Workspace


def apply(
    workspace: Workspace, dry_run: bool, use_cache: bool, outdated: Collection[Key] = ()
) -> ApplyReport:
    store, catalog, on_sources = (
        workspace.store,
        workspace.catalog,
        workspace.settings.apply.sources,
    )
    writer = WriteBack(store, workspace.project_name, catalog, dry_run, on_sources, outdated)
    return writer.run(everything=not use_cache or bool(outdated))
