"""A snapshot in the compact form that the page loads. front/data.js unpacks it."""

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from fivetran_lineage.analysis.knowledge import Knowledge
from fivetran_lineage.fivetran.freshness import Freshness
from fivetran_lineage.fivetran.spending import totals
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.model import Column, Table

if TYPE_CHECKING:
    from fivetran_lineage.web.snapshot import Snapshot


class _Strings(dict[object, int]):
    """Most values repeat, so rows hold a value's number. That of no value is 0."""

    def __missing__(self, value: object) -> int:
        self[value] = len(self)
        return self[value]

    def flat(self, rows: Iterable[Iterable[object]]) -> list[int]:
        return [self[value or None] for row in rows for value in row]


def payload(snapshot: "Snapshot") -> str:
    knowledge, graph = snapshot.knowledge, snapshot.knowledge.view.outline
    index, strings = knowledge.view.index, _Strings({None: 0})
    tables = sorted(graph.tables)
    columns = [column for id in tables for column in index.columns_of(id)]
    number = {id: n for n, id in enumerate([*tables, *(column.column_id for column in columns)])}
    edges = [edge for edge in graph.edges if edge.from_id in number and edge.to_id in number]
    month = max((cost.month for cost in knowledge.costs), default=None)
    latest = (cost for cost in knowledge.costs if cost.month == month)
    document = {
        "project": snapshot.project,
        "isLimited": knowledge.is_limited,
        "syncedOn": snapshot.synced_on,
        "tables": [_table(knowledge, graph.tables[id]) for id in tables],
        "columns": strings.flat(_column(knowledge, column) for column in columns),
        "edgeEnds": [number[id] for edge in edges for id in edge[:2]],
        "edges": strings.flat(
            (
                e.role,
                e.expression,
                e.evidence,
                f"{e.confidence:g}",
                "m" * e.masking + "c" * e.counted + "s" * e.via_star,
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
        "strings": list(strings),
    }
    return json.dumps(document, default=str, separators=(",", ":"))


def _table(knowledge: Knowledge, table: Table) -> dict[str, object]:
    id, texts = table.table_id, knowledge.texts
    fresh = knowledge.freshness.get(id, Freshness())
    fields = {
        "id": id,
        "kind": table.kind,
        "name": table.name,
        "place": table.source_system if "://" in id else split_column_id(id)[0],
        "connection": table.connection_name,
        "materialization": table.materialization,
        "owner": table.owner,
        "description": knowledge.description(id),
        "logic": texts.get((id, "logic")),
        "story": texts.get((id, "story")),
        "lastSynced": fresh.last_synced_at,
        "staleSince": fresh.stale_since,
        "staleReason": fresh.reason,
        "columnCount": len(knowledge.view.index.columns_of(id)),
    }
    return {key: value for key, value in fields.items() if value}


def _column(knowledge: Knowledge, column: Column) -> Iterator[object]:
    id, pii = column.column_id, knowledge.pii.get(column.column_id)
    yield from (id.removeprefix(column.table_id), column.name, column.data_type, column.status)
    yield from (knowledge.description(id), knowledge.texts.get((id, "glossary_term")))
    yield from (pii.pii_class, pii.pii_handling, pii.origin_id) if pii else (None, None, None)
    yield knowledge.texts.get((id, "pii_narrative"))
