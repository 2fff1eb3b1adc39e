"""`lineage apply`."""

from collections.abc import Collection

from fivetran_lineage.pipeline.apply.apply import write_back
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.pipeline.checkpoints import Checkpoint
from fivetran_lineage.store.history import Key
from fivetran_lineage.workspace.workspace import Workspace


def apply(
    workspace: Workspace, dry_run: bool, use_cache: bool, outdated: Collection[Key] = ()
) -> ApplyReport:
    store, catalog, settings = workspace.store, workspace.catalog, workspace.settings.apply
    # Snowflake's tags are outside the store, and dbt wipes them, so they must be read each time.
    if dry_run or workspace.target.type == "snowflake":
        return write_back(store, catalog, dry_run, settings.sources, outdated)
    checkpoint = Checkpoint(workspace, ApplyReport)
    if use_cache and (report := checkpoint.report(_key(workspace))):
        return report
    report = write_back(store, catalog, dry_run, settings.sources)
    if not report.failures:
        checkpoint.save(_key(workspace), report)
    return report


def _key(workspace: Workspace) -> object:
    is_read_only = workspace.warehouse.is_read_only
    return [(r, is_read_only(r.database)) for _, r in sorted(workspace.catalog.items())]
