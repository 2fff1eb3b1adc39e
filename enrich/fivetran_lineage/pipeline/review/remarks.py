"""What people add to the graph by hand: an edge, the word that an edge is wrong, or a note."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import CONSUMERS, Dependency, Edge, Gap, Graph, Status
from fivetran_lineage.graph.roles import COLUMN_ROLES, ROW_ROLES, Role
from fivetran_lineage.integrations.readers.ingest.reading import Reading
from fivetran_lineage.integrations.readers.ingest.stored import load_readings
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.store import Store, now

MAX_LENGTH = 2_000


class Action(StrEnum):
    ADD = "add"
    SUPPRESS = "suppress"
    NOTE = "note"


class Remark(NamedTuple):
    action: str
    #: What a note is on, or where an edge ends.
    to_id: str
    from_id: str | None
    role: str | None
    #: The note, or why.
    reason: str
    author: str
    #: None if it comes from a file.
    created_at: datetime | None = None

    @property
    def id(self) -> str:
        return digest(*self[:-1])


def read_remarks(store: Store) -> list[Remark]:
    return sorted(
        store.read("remarks", Remark, "withdrawn_at is null"), key=lambda r: (r[-1], r.id)
    )


def all_remarks(store: Store) -> list[Remark]:
    return [*read_remarks(store), *remarks_in(load_readings(store, "word"))]


def remarks_in(readings: Mapping[str, Reading]) -> list[Remark]:
    """Those of `lineage ingest manual`."""
    return [Remark(*word) for origin in sorted(readings) for word in readings[origin].words]


def checked(index: Index, remark: Remark) -> Remark:
    """With its role filled in."""
    graph, reason = index.graph, remark.reason.strip()
    if (
        not 0 < len(reason) <= MAX_LENGTH
        or "\0" in reason
        or reason.encode(errors="replace").decode() != reason
    ):
        raise InputError(f"Give a reason or a note, as text of up to {MAX_LENGTH:,} characters.")
    if remark.action == Action.NOTE:
        return remark._replace(from_id=None, role=None, reason=reason)
    if remark.from_id not in graph.columns or remark.from_id == remark.to_id:
        raise InputError(
            "An edge must start at a column, and end at a different column or at a table."
        )
    if remark.action == Action.SUPPRESS:
        if all(edge.from_id != remark.from_id for edge in index.edges_into(remark.to_id)):
            raise InputError(
                f"There is no edge from {remark.from_id} to {remark.to_id} to mark as wrong. Name "
                "a column that it reads directly."
            )
        return remark._replace(role=None, reason=reason)
    is_column = remark.to_id in graph.columns
    role, roles = (
        remark.role or (Role.TRANSFORMATION if is_column else Role.FILTER),
        COLUMN_ROLES if is_column else ROW_ROLES,
    )
    if role not in roles:
        raise InputError(f"The role of this edge must be one of: {', '.join(sorted(roles))}.")
    return remark._replace(role=role, reason=reason)


def add_remark(store: Store, remark: Remark) -> None:
    with store.writing():
        if remark.id not in {each.id for each in read_remarks(store)}:
            store.insert("remarks", ["row_id", *Remark._fields], [(remark.id, *remark[:-1], now())])
            record(store, [_event("remark", remark, remark.author)])


def withdraw_remark(store: Store, remark: Remark, actor: str) -> None:
    with store.writing():
        withdraw_remarks(store, [remark.id])
        record(store, [_event("remark_withdrawn", remark, actor)])


def _event(event: str, remark: Remark, actor: str) -> Event:
    ids = [id for id in (remark.from_id, remark.to_id) if id]
    return Event(
        event, ids, {"action": remark.action, "role": remark.role, "reason": remark.reason}, actor
    )


def apply_remarks(graph: Graph, remarks: Iterable[Remark]) -> list[str]:
    """Returns a warning for each whose ends are no longer in the graph."""
    edges = [each for each in remarks if each.action != Action.NOTE]
    lost = [
        r
        for r in edges
        if r.from_id not in graph.columns
        or not (r.to_id in graph.columns or r.to_id in graph.tables)
    ]
    live = [each for each in edges if each not in lost]
    wrong = {(r.from_id, r.to_id): r for r in live if r.action == Action.SUPPRESS}
    if wrong:
        graph.edges = [edge for edge in graph.edges if edge[:2] not in wrong]
    for remark in (each for each in live if (each.from_id, each.to_id) not in wrong):
        _add_edge(graph, remark)
    fed = {edge.to_id for edge in graph.edges} if wrong else set()
    for id in {to for _, to in wrong if to in graph.columns} - fed:
        graph.columns[id] = graph.columns[id]._replace(status=Status.GAP)
        graph.gaps.append(Gap(id, "a person has suppressed each of its edges"))
    return [
        f"The manual edge {r.from_id} -> {r.to_id} has an end that is not in the graph."
        for r in lost
    ]


def _add_edge(graph: Graph, remark: Remark) -> None:
    source, column = graph.columns[remark.from_id or ""], graph.columns.get(remark.to_id)
    reader = column.table_id if column else remark.to_id
    reads = [source.table_id]
    if graph.tables[reader].kind in CONSUMERS:
        reads.append(source.column_id)
    else:
        graph.edges.append(
            Edge(source.column_id, remark.to_id, remark.role or "", evidence="manual")
        )
    graph.dependencies += [
        d for id in reads if (d := Dependency(id, reader)) not in graph.dependencies
    ]
    if column:  # A person has said where it comes from, which closes its gap.
        graph.columns[column.column_id] = column._replace(status=Status.TRACED)
        graph.gaps = [gap for gap in graph.gaps if gap.subject_id != column.column_id]


def withdraw_remarks(store: Store, ids: Collection[str]) -> None:
    moment = store.warehouse.timestamp(now())
    store.update("remarks", f"withdrawn_at = {moment}", ids, "withdrawn_at is null")
