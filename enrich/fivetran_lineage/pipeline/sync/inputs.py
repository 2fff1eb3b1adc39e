"""All that a sync reads from outside the store, gathered before anything is derived from it."""

from dataclasses import dataclass

from fivetran_lineage.pipeline.apply.comments import claim_moved_comments, peoples_comments
from fivetran_lineage.pipeline.checkpoints import digest_of
from fivetran_lineage.pipeline.sync.fivetran import FivetranSync
from fivetran_lineage.pipeline.sync.ingest import Ingestion
from fivetran_lineage.pipeline.sync.leftovers import Leftovers
from fivetran_lineage.workspace.workspace import Workspace


@dataclass
class Inputs:
    workspace: Workspace
    ingestion: Ingestion
    accepted_gaps: set[str]
    compiled_by_us: list[str]
    fivetran: FivetranSync | None
    #: What people wrote in the warehouse, by the id of a table or a column.
    comments: dict[str, str]
    foreign_tags: dict[str, dict[str, str]]
    leftovers: Leftovers

    def key(self) -> str:
        """What a checkpoint compares. Each input must be here or in `has_news`."""
        workspace, api = self.workspace, self.fivetran and self.fivetran.crawled
        return digest_of(
            workspace.manifest.contents(),
            # Less the comments, since `apply` writes those and dbt wipes them.
            [(*r[:4], [c[:2] for c in r.columns]) for _, r in sorted(workspace.catalog.items())],
            sorted(self.comments.items()),
            self.foreign_tags,
            sorted(self.accepted_gaps),
            self.compiled_by_us,
            self.leftovers.key(),
            api and (api.api_connections_read, dict(api.api_skipped), api.error),
            workspace.settings.policies.allowed_regions and workspace.records.destination_regions,
        )

    def has_news(self) -> bool:
        """Whether a read differs from the store, or the sync has more to read as it goes."""
        settings, is_snowflake = self.workspace.settings, self.workspace.target.type == "snowflake"
        reads_masks = is_snowflake and settings.policies.no_clear_pii
        return (
            bool(self.compiled_by_us or settings.pii.sample_rows or reads_masks)
            or self.ingestion.has_news()
            or self.leftovers.has_news()
            or bool(self.fivetran and self.fivetran.has_news())
        )


def read_inputs(
    workspace: Workspace, ingestion: Ingestion, accepted_gaps: set[str], compiled_by_us: list[str]
) -> Inputs:
    fivetran = FivetranSync(workspace) if workspace.settings.fivetran.enabled else None
    ingestion.read_listed()
    ingestion.read_posted()
    leftovers = Leftovers(workspace)
    claim_moved_comments(workspace.store, workspace.catalog)
    comments = peoples_comments(workspace.store, workspace.catalog)
    databases = sorted({relation.database for relation in workspace.catalog.values()})
    tags = workspace.warehouse.foreign_column_tags(databases)
    return Inputs(
        workspace, ingestion, accepted_gaps, compiled_by_us, fivetran, comments, tags, leftovers
    )
