"""All that the portal shows, read in one go."""

import gzip
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.knowledge import Knowledge, read_knowledge
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pipeline.review.remarks import Remark, all_remarks
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.texts import Text, read_queue
from fivetran_lineage.web.payload import payload
from fivetran_lineage.web.veil import Veil
from fivetran_lineage.workspace.records import Records

_MOST_EVENTS = 50


class SchemaChange(NamedTuple):
    detected_at: datetime
    change_type: str
    connection_name: str | None
    subject_id: str | None


class FailedSync(NamedTuple):
    ended_at: datetime
    connection_name: str | None
    reason: str | None


class _VeiledTools(Tools):
    def __init__(self, knowledge: Knowledge, veil: Veil) -> None:
        super().__init__(knowledge)
        self._veil = veil

    def impact(self, id: str, change: str = "drop") -> Json:
        # A reason may quote SQL, which must stay whole to be judged. An LLM reads the inherited
        # docstring, so this has none.
        found = super().impact(id, change)
        for each in found["affected"]:
            each["reason"] = self._veil.over(each["reason"])
        return found


@dataclass
class Snapshot:
    project: str
    knowledge: Knowledge
    synced_on: date | None = None
    changes: list[SchemaChange] = field(default_factory=list)
    failures: list[FailedSync] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    queue: list[Text] = field(default_factory=list)
    #: The columns and tables that edges once had, and the graph has no longer.
    former_ids: list[str] = field(default_factory=list)
    #: Set if it was cut down to some schemas.
    veil: Veil | None = None

    @cached_property
    def tools(self) -> Tools:
        return _VeiledTools(self.knowledge, self.veil) if self.veil else Tools(self.knowledge)

    @cached_property
    def packed(self) -> bytes:
        """Its payload, compressed once for all who ask."""
        return gzip.compress(payload(self).encode(), compresslevel=3)


def read_snapshot(project: str, records: Records, with_queue: bool) -> Snapshot:
    store, knowledge = records.store, read_knowledge(records)
    changes = store.read("lineage__schema_changes", SchemaChange, "change_type <> 'scratch_column'")
    failed = store.read(
        "lineage__sync_runs", FailedSync, "status like 'FAILURE%' and ended_at is not null"
    )
    latest = sorted(failed, key=lambda each: each.ended_at, reverse=True)[:_MOST_EVENTS]
    synced = last_sync(store)
    return Snapshot(
        project,
        knowledge,
        synced.synced_on if synced else None,
        sorted(changes, key=lambda each: each.detected_at, reverse=True)[:_MOST_EVENTS],
        [each._replace(reason=redact(each.reason)) for each in latest],
        all_remarks(store),
        read_queue(store) if with_queue else [],
        _former_ids(records) if with_queue else [],
    )


def _former_ids(records: Records) -> list[str]:
    graph = records.index.graph
    ends = records.store.select("graph_edges", ["from_id", "to_id"], "removed_at is not null")
    ids = {id for pair in ends for id in pair}
    return sorted(ids - graph.columns.keys() - graph.tables.keys())
