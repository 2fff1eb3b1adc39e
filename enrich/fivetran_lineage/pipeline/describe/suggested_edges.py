"""Edges that names suggest for a gap. Each is a draft, and no edge until a steward approves it."""

from collections.abc import Iterable

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, Dependency, Edge, Graph, Kind, Status
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.matching import nearest
from fivetran_lineage.integrations.readers.ingest.reading import Candidate
from fivetran_lineage.integrations.readers.ingest.stored import load_readings
from fivetran_lineage.pipeline.subjects import Subject, TextKind
from fivetran_lineage.store.history import History
from fivetran_lineage.store.store import Store

CONFIDENCE = 0.5
_COMPUTED = (Kind.MODEL, Kind.DATASET, Kind.EXTERNAL)


def subject_of(column_id: str) -> Subject:
    """The approved edge changes the column's lineage, which must not make the approval stale."""
    return Subject(column_id, TextKind.EDGE, digest(column_id))


def candidates(store: Store, index: Index, history: History) -> dict[str, list[str]]:
    """For each gap, the columns that it may mean or come from, the likeliest first."""
    readings = load_readings(store, "candidate").values()
    named: Iterable[Candidate] = (each for reading in readings for each in reading.candidates)
    meant = grouped(named, lambda each: each.column_id)
    found = {}
    for id in index.graph.ids_with(Status.GAP):
        column = index.graph.columns[id]
        ids = [each.candidate_id for each in meant[id]] if id in meant else _inputs(index, column)
        rejected = history.rejections(id, TextKind.EDGE)
        ids = [
            each
            for each in dict.fromkeys(ids)
            if each in index.graph.columns and each not in rejected
        ]
        if ids and not history.approval(id, TextKind.EDGE):
            found[id] = ids
    return found


def _inputs(index: Index, column: Column) -> list[str]:
    """Of the tables that its own reads, the columns of the same name, or else of a like one."""
    tables = index.graph.tables
    if index.edges_into(column.column_id) or tables[column.table_id].kind not in _COMPUTED:
        return []
    read = [id for id in index.inputs_of(column.table_id) if id in tables]
    read += [
        id for job in list(read) if tables[job].kind == Kind.JOB for id in index.inputs_of(job)
    ]
    by_name = grouped((c for id in read for c in index.columns_of(id)), lambda c: c.name.lower())
    name = column.name.lower()
    names = [name] if name in by_name else nearest(name, by_name)
    return [c.column_id for each in names for c in by_name[each] if c.table_id != column.table_id]


def add_approved_edges(graph: Graph, history: History, unmatched: set[str]) -> list[str]:
    """`unmatched` has the names that matched no column. Returns warnings."""
    warnings, written = [], {edge.to_id for edge in graph.edges}
    for id in sorted(history.decided(TextKind.EDGE) & graph.columns.keys()):
        approval = history.approval(id, TextKind.EDGE)
        if not approval or graph.columns[id].status != Status.GAP:
            continue
        if approval.text not in graph.columns or approval.text == id:
            warnings.append(f"The approved edge of {id} names {approval.text}: no other column.")
            continue
        ends = (id, approval.text) if id in unmatched and id in written else (approval.text, id)
        role = Role.IDENTITY if id in unmatched else Role.TRANSFORMATION
        graph.edges.append(Edge(*ends, role, evidence="inferred", confidence=CONFIDENCE))
        tables = Dependency(*(graph.columns[end].table_id for end in ends))
        graph.dependencies += [tables] if tables not in graph.dependencies else []
        graph.columns[id] = graph.columns[id]._replace(status=Status.TRACED)
        graph.gaps = [gap for gap in graph.gaps if gap.subject_id != id]
    return warnings
