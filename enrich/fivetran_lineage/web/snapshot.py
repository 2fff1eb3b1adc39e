"""All that the portal shows, read in one go. front/data.js unpacks its payload."""

import gzip
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from fivetran_lineage.analysis.diagnosis.redaction import redact
from fivetran_lineage.analysis.impact.model import Affected
from fivetran_lineage.analysis.impact.of_named_change import impact_of
from fivetran_lineage.analysis.metadata import ProjectMetadata, read_metadata
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.fivetran.freshness import Freshness
from fivetran_lineage.fivetran.spending import totals
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.model import Column, Kind, Table, dbt_name
from fivetran_lineage.io.responses import Json
from fivetran_lineage.pii import carries_data
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.describe.learning import Learner
from fivetran_lineage.pipeline.review.queue import Choice, Item, Queue
from fivetran_lineage.pipeline.review.remarks import Remark, all_remarks
from fivetran_lineage.store.graph import last_sync
from fivetran_lineage.store.texts import Text
from fivetran_lineage.web.desk import Desk, read_desk
from fivetran_lineage.web.veil import Veil
from fivetran_lineage.workspace.records import Records

_MOST_EVENTS = 50


class SchemaChange(NamedTuple):
    detected_at: datetime
    change_type: str
    connection_name: str | None
    subject_id: str | None
    changed_by: str | None = None


class FailedSync(NamedTuple):
    ended_at: datetime
    connection_name: str | None
    reason: str | None


class Packed(NamedTuple):
    version: str
    body: bytes


class _VeiledTools(Tools):
    def __init__(self, metadata: ProjectMetadata, veil: Veil) -> None:
        super().__init__(metadata)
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
    metadata: ProjectMetadata
    synced_on: date | None = None
    changes: list[SchemaChange] = field(default_factory=list)
    failures: list[FailedSync] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    queue: list[Item] = field(default_factory=list)
    desk: Desk = field(default_factory=Desk)
    #: The columns and tables that edges once had, and the graph has no longer.
    former_ids: list[str] = field(default_factory=list)
    #: Set if it was cut down to some schemas.
    veil: Veil | None = None

    @cached_property
    def tools(self) -> Tools:
        return _VeiledTools(self.metadata, self.veil) if self.veil else Tools(self.metadata)

    @cached_property
    def awaiting(self) -> dict[str, Text]:
        """The queue's drafts by their ids, twins and all."""
        return {text[0]: text for item in self.queue for text in (item.text, *item.twins)}

    @cached_property
    def packed(self) -> Packed:
        """Its payload, compressed once for all who ask."""
        text = payload(self)
        version = sha256(text.encode()).hexdigest()
        stamped = f'{{"version":"{version}",{text.removeprefix("{")}'
        return Packed(version, gzip.compress(stamped.encode(), compresslevel=3))

    def impact(self, id: str, change: str) -> list[Affected]:
        affected = impact_of(self.metadata.view, id, change).affected
        veil = self.veil
        return [a._replace(reason=veil.over(a.reason)) for a in affected] if veil else affected

    def computations(self, table_id: str) -> Json:
        formulas = self.metadata.formulas
        return {"columns": formulas.of_table(table_id), "rows": formulas.rows_of(table_id)}


def read_snapshot(project: str, records: Records, with_queue: bool) -> Snapshot:
    store, metadata = records.store, read_metadata(records)
    metadata.formulas.remember(Learner(StoredGraph(store), metadata.view.dialect).up_to_date())
    changes = store.read("lineage__schema_changes", SchemaChange, "change_type <> 'scratch_column'")
    failed = store.read(
        "lineage__sync_runs", FailedSync, "status like 'FAILURE%' and ended_at is not null"
    )
    latest = sorted(failed, key=lambda each: each.ended_at, reverse=True)[:_MOST_EVENTS]
    synced = last_sync(store)
    return Snapshot(
        project,
        metadata,
        synced.synced_on if synced else None,
        sorted(changes, key=lambda each: each.detected_at, reverse=True)[:_MOST_EVENTS],
        [each._replace(reason=redact(each.reason)) for each in latest],
        all_remarks(store),
        Queue(store, Choice()).items if with_queue else [],
        read_desk(store) if with_queue else Desk(),
        _former_ids(records) if with_queue else [],
    )


def _former_ids(records: Records) -> list[str]:
    graph = records.index.graph
    ends = records.store.select("graph_edges", ["from_id", "to_id"], "removed_at is not null")
    ids = {id for pair in ends for id in pair}
    return sorted(ids - graph.columns.keys() - graph.tables.keys())


class _Strings(dict[object, int]):
    """Most values repeat, so rows hold a value's number. That of no value is 0."""

    def __missing__(self, value: object) -> int:
        self[value] = len(self)
        return self[value]

    def flat(self, rows: Iterable[Iterable[object]]) -> list[int]:
        return [self[value or None] for row in rows for value in row]


def payload(snapshot: Snapshot, answers: Json | None = None) -> str:
    """`answers` stands in for the server, in a page that has none."""
    metadata, graph = snapshot.metadata, snapshot.metadata.view.outline
    index, strings = metadata.view.index, _Strings({None: 0})
    tables = sorted(graph.tables)
    columns = [column for id in tables for column in index.columns_of(id)]
    number = {id: n for n, id in enumerate([*tables, *(column.column_id for column in columns)])}
    edges = [edge for edge in graph.edges if edge.from_id in number and edge.to_id in number]
    month = max((cost.month for cost in metadata.costs), default=None)
    latest = (cost for cost in metadata.costs if cost.month == month)
    document = {
        "project": snapshot.project,
        "isLimited": metadata.is_limited,
        "syncedOn": snapshot.synced_on,
        "tables": [_table(metadata, graph.tables[id]) for id in tables],
        "columns": strings.flat(_column(metadata, column) for column in columns),
        "edgeEnds": [number[id] for edge in edges for id in edge[:2]],
        "edges": strings.flat(
            (
                e.role,
                e.expression,
                e.evidence,
                f"{e.confidence:g}",
                "m" * e.masking + "p" * (e.to_id in metadata.pii and carries_data(e)),
            )
            for e in edges
        ),
        "reads": [number[id] for pair in graph.dependencies if pair[0] in number for id in pair],
        "gaps": [(number[id], why) for id, why in sorted(set(graph.gaps)) if id in number],
        "costMonth": month and f"{month:%Y-%m}",
        "costs": totals(latest, lambda cost: [cost.table_id or ""]),
        "changes": [change._asdict() for change in snapshot.changes],
        "failures": [failure._asdict() for failure in snapshot.failures],
        "remarks": [remark._asdict() | {"id": remark.id} for remark in snapshot.remarks],
        "answers": answers,
        "strings": list(strings),
    }
    return json.dumps(document, default=str, separators=(",", ":"))


def _table(metadata: ProjectMetadata, table: Table) -> dict[str, object]:
    id, texts = table.table_id, metadata.texts
    fresh = metadata.freshness.get(id, Freshness())
    fields = {
        "id": id,
        "kind": table.kind,
        "name": table.name,
        "dbtName": name if (name := dbt_name(table)) != table.name else None,
        "place": table.source_system if "://" in id else split_column_id(id)[0],
        "connection": table.connection_name,
        "materialization": table.materialization,
        "owner": table.owner,
        "description": metadata.description(id),
        "logic": texts.get((id, "logic")),
        "story": texts.get((id, "story")),
        "lastSynced": fresh.last_synced_at,
        "staleSince": fresh.stale_since,
        "staleReason": fresh.reason,
        "namesColumns": table.kind == Kind.EXPOSURE and metadata.view.index.is_exact(table),
        "columnCount": len(metadata.view.index.columns_of(id)),
    }
    return {key: value for key, value in fields.items() if value}


def _column(metadata: ProjectMetadata, column: Column) -> Iterator[object]:
    id, pii = column.column_id, metadata.pii.get(column.column_id)
    yield from (id.removeprefix(column.table_id), column.name, column.data_type, column.status)
    yield from (metadata.description(id), metadata.texts.get((id, "glossary_term")))
    yield from (pii.pii_class, pii.pii_handling, pii.origin_id) if pii else (None, None, None)
    yield metadata.texts.get((id, "pii_narrative"))
