"""`lineage apply`."""

from collections.abc import Collection

from fivetran_lineage.graph.model import BUILT_BY_DBT, Kind, Table
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pii.classes import CLASSES, UNKNOWN
from fivetran_lineage.pipeline.apply.apply import WriteBack
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.store.hashes import PRODUCTIONS, Hashes
from fivetran_lineage.store.history import Key
from fivetran_lineage.workspace.production import is_production
from fivetran_lineage.workspace.workspace import Workspace


def apply(
    workspace: Workspace, dry_run: bool, use_cache: bool, outdated: Collection[Key] = ()
) -> ApplyReport:
    policy_tags = workspace.settings.apply.policy_tags
    # A misspelt class would leave its columns open.
    if others := sorted(policy_tags.keys() - {*CLASSES, UNKNOWN}):
        raise InputError(
            f"`apply.policy_tags` in lineage.yml has '{others[0]}', which is not a class of "
            f"personal data. The classes are: {', '.join((*CLASSES, UNKNOWN))}."
        )
    workspace.store.use_cache()
    tables = _Tables(workspace)
    writer = WriteBack(
        workspace.store,
        workspace.project_name,
        workspace.catalog,
        dry_run,
        tables.may_write,
        outdated,
        policy_tags,
    )
    report = writer.run(everything=not use_cache or bool(outdated))
    report.held_back = len(tables.held_back)
    return report


class _Tables:
    """Only production writes on a relation that it did not build, or that targets share."""

    def __init__(self, workspace: Workspace) -> None:
        self._on_sources, self._is_production = (
            workspace.settings.apply.sources,
            is_production(workspace),
        )
        self._shared: set[str] = set()
        self.held_back: set[str] = set()
        if not self._is_production:
            # This config puts a snapshot in one schema for every target.
            snapshots = workspace.manifest.users_nodes("snapshot")
            self._shared = {node.id for node in snapshots if node.config.get("target_schema")}
            self._shared.update(Hashes(workspace.store)[PRODUCTIONS])

    def may_write(self, table: Table) -> bool:
        if not self._on_sources and table.kind in (Kind.SOURCE, Kind.LANDED):
            return False
        is_own = (
            table.kind in (*BUILT_BY_DBT, Kind.SEED, Kind.LEFTOVER) and table[0] not in self._shared
        )
        if not is_own and not self._is_production:
            self.held_back.add(table.table_id)
        return is_own or self._is_production
