"""Edges that names suggest for a gap. Each is a draft, and no edge until a steward approves it."""

from collections.abc import Iterable, Mapping, Sequence

from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, Dependency, Edge, Graph, Kind, Status
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.ingest.matching import nearest
from fivetran_lineage.integrations.readers.ingest.reading import Candidate
from fivetran_lineage.integrations.readers.ingest.stored import load_readings
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.graph import load_columns, load_edges
from fivetran_lineage.store.history import History
from fivetran_lineage.store.store import Store

CONFIDENCE = 0.5
_COMPUTED = (Kind.MODEL, Kind.DATASET, Kind.EXTERNAL)


def candidates(
    graph: StoredGraph, gaps: Sequence[Column], history: History
) -> dict[str, list[str]]:
    """For each gap, the columns that it may mean or come from, the likeliest first."""
    if not gaps:
        return {}
    store, part = graph.store, graph.slice()
    readings = load_readings(store, "candidate").values()
    named: Iterable[Candidate] = (each for reading in readings for each in reading.candidates)
    meant = grouped(named, lambda each: each.column_id)
    computed = {c.table_id for c in gaps if part.tables[c.table_id].kind in _COMPUTED}
    read = {each for id in computed for each in graph.inputs[id]}
    jobs = (id for id in read if id in part.tables and part.tables[id].kind == Kind.JOB)
    part.columns |= load_columns(
        store, "table_id", read.union(*map(graph.inputs.__getitem__, jobs))
    )
    part.edges = load_edges(store, "to_id", [c.column_id for c in gaps if c.table_id in computed])
    graph.add_columns(part, (each.candidate_id for c in gaps for each in meant.get(c[0], ())))
    found, index = {}, Index(part)
    for column in gaps:
        id = column.column_id
        ids = (
            [each.candidate_id for each in meant[id]]
            if id in meant
            else likely_inputs(index, column)
        )
        rejected = history.rejections(id, TextKind.EDGE)
        ids = [
            each
            for each in dict.fromkeys(ids)
            if each in index.graph.columns and each not in rejected
        ]
        if ids and not history.approval(id, TextKind.EDGE):
            found[id] = ids
    return found


def likely_inputs(index: Index, column: Column) -> list[str]:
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


def approved_edges(store: Store) -> dict[str, str]:
    """For each gap with an approved edge, the column at its other end."""
    history = History.where(store, f"kind = '{TextKind.EDGE}'")
    approvals = ((id, history.approval(id, TextKind.EDGE)) for id in history.decided(TextKind.EDGE))
    return {id: approval.text for id, approval in approvals if approval}


def add_approved_edges(graph: Graph, approved: Mapping[str, str], unmatched: set[str]) -> list[str]:
    """`unmatched` has the names that matched no column. Returns warnings."""
    warnings, written = [], {edge.to_id for edge in graph.edges}
    for id, other in sorted(approved.items()):
        if id not in graph.columns or graph.columns[id].status != Status.GAP:
            continue
        if other not in graph.columns or other == id:
            warnings.append(
                f"The approved edge of {id} was not added, since {other} is not another column in "
                "the graph."
            )
            continue
        ends = (id, other) if id in unmatched and id in written else (other, id)
        role = Role.IDENTITY if id in unmatched else Role.TRANSFORMATION
        graph.edges.append(Edge(*ends, role, evidence="inferred", confidence=CONFIDENCE))
        tables = Dependency(*(graph.columns[end].table_id for end in ends))
        graph.dependencies += [tables] if tables not in graph.dependencies else []
        graph.columns[id] = graph.columns[id]._replace(status=Status.TRACED)
        graph.gaps = [gap for gap in graph.gaps if gap.subject_id != id]
    return warnings
