"""What `apply` and `publish` do first, so that they send no text that has become false."""

from typing import TYPE_CHECKING

from fivetran_lineage.cli.job_output import print_sync
from fivetran_lineage.cli.output import warn_each

if TYPE_CHECKING:
    from fivetran_lineage.store.history import Key
    from fivetran_lineage.workspace.workspace import Workspace


def catch_up(workspace: "Workspace", as_json: bool, dry_run: bool) -> set["Key"]:
    """Syncs if the manifest has changed. A dry run gets the texts to leave out instead."""
    from fivetran_lineage.pipeline.sync.catching_up import is_behind, outdated_texts

    if not is_behind(workspace):
        return set()
    if dry_run:
        warnings = [
            "The manifest has changed since the last sync, so without --dry-run this would sync "
            "first."
        ]
        outdated = outdated_texts(workspace, warnings)
        warn_each(warnings)
        return outdated
    from fivetran_lineage.pipeline.sync.job import sync

    report = sync(workspace)
    print_sync(report, as_json)
    warn_each(filter(None, [report.error]))
    return set()
