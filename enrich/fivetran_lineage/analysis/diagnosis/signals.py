"""Everything on record that could explain trouble downstream of a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import product
from typing import NamedTuple

from fivetran_lineage.analysis.diagnosis.causes import Cause
from fivetran_lineage.analysis.diagnosis.changes import (
    change_evidence,
    connection_evidence,
    is_edit,
    is_harmful,
)
from fivetran_lineage.analysis.diagnosis.findings import Anomaly, Evidence, Failure
from fivetran_lineage.fivetran.activity import Activity, Change
from fivetran_lineage.fivetran.freshness import Freshness, stopped
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Graph
from fivetran_lineage.store.store import Store

_MOST_EDITS = 3


class Signal(NamedTuple):
    table_id: str
    cause: Cause
    #: How likely a thing of this kind is to do harm, from 0 to 1.
    weight: float
    evidence: Evidence
    column_id: str | None = None
    #: It still holds, so it does not fade with age.
    is_ongoing: bool = False
    #: `lineage sync` noticed it, perhaps only after the build that it broke.
    is_noticed_late: bool = False
    #: The failed node that it stands for, which must not be its own suspect.
    node_id: str | None = None


def stale_signals(landed: Mapping[str, Freshness]) -> Iterator[Signal]:
    for id, state in landed.items():
        if state.reason:
            evidence = Evidence(state.stale_since, f"It is stale: {state.reason}.")
            yield Signal(id, Cause.UPSTREAM_FAILURE, 0.8, evidence, is_ongoing=True)


def recovered_signals(activity: Activity, failures: Iterable[Failure]) -> Iterator[Signal]:
    for failure in (failure for failure in failures if failure.recovered_at):
        text = f"A sync of {failure.name} failed, and a later one succeeded."
        for id in activity.tables_of(failure.id):
            yield Signal(id, Cause.UPSTREAM_FAILURE, 0.3, Evidence(failure.failed_at, text))


def anomaly_signals(anomalies: Iterable[Anomaly]) -> Iterator[Signal]:
    for anomaly in anomalies:
        if anomaly.kind == "row_count":
            yield Signal(anomaly.id, Cause.UNUSUAL_VOLUME, 0.7, Evidence(anomaly.at, anomaly.text))


def change_signals(changes: Iterable[Change]) -> Iterator[Signal]:
    for change in changes:
        if id := change.subject_id:
            is_column = "column" in change.change_type and bool(change.destination_column)
            yield Signal(
                split_column_id(id)[0] if is_column else id,
                Cause.SCHEMA_CHANGE,
                0.9 if is_harmful(change) else 0.2,
                change_evidence(change),
                id if is_column else None,
                is_noticed_late=change.reported_by == "sync",
            )


def connection_signals(activity: Activity, changes: Sequence[Change]) -> Iterator[Signal]:
    """Most edits do no harm, so they weigh little. A pause that lasts is why a table is stale."""
    stops = stopping_changes(activity, changes)
    edits = [change for change in changes if is_edit(change) and change not in stops]
    for id, own in grouped([*edits, *stops], lambda change: change.connection_id or "").items():
        name = activity.schedule(id).connection_name
        for change, table in product(own[-_MOST_EDITS:], activity.tables_of(id)):
            evidence, lasts = connection_evidence(change, name), change in stops
            cause = Cause.UPSTREAM_FAILURE if lasts else Cause.CONFIG_CHANGE
            yield Signal(table, cause, 0.2, evidence, is_ongoing=lasts)


def stopping_changes(activity: Activity, changes: Iterable[Change]) -> list[Change]:
    """For each connection that is paused or deleted, the change that made it so."""
    switches = ("connection_paused", "connection_resumed", "connection_deleted")
    last = {c.connection_id: c for c in changes if c.change_type in switches}
    return [
        c for id, c in last.items() if c.change_type == f"connection_{stopped(activity, id or '')}"
    ]


def edit_signals(store: Store, graph: Graph) -> Iterator[Signal]:
    """Columns and filters whose inputs have changed since their table was first traced."""
    rows = store.query(
        f"select to_id, min(first_seen), max(coalesce(removed_at, first_seen)) "
        f"from {store.name('graph_edges')} where evidence = 'sql' group by to_id"
    )
    # An id that is no table is a column's, and the column itself may be gone.
    tables = {id: id if id in graph.tables else split_column_id(id)[0] for id, _, _ in rows}
    first_traced: dict[str, datetime] = {}
    for id, first, _ in rows:
        first_traced[tables[id]] = min(first, first_traced.get(tables[id], first))
    for id, _, last in sorted(rows):
        if last > first_traced[tables[id]]:
            evidence = Evidence(last, f"`lineage sync` found that {_edit(graph, id)}.")
            column_id = None if id in graph.tables else id
            yield Signal(
                tables[id], Cause.SQL_CHANGE, 0.6, evidence, column_id, is_noticed_late=True
            )


def _edit(graph: Graph, id: str) -> str:
    if id in graph.tables:
        return f"the joins or filters of {id} changed"
    return f"the inputs of {id} changed" if id in graph.columns else f"{id} was removed"
