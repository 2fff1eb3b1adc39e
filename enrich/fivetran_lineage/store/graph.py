"""Saves and loads the graph. Edges are never deleted, only marked as removed."""

from collections.abc import Callable, Collection
from datetime import date, datetime, timedelta
from typing import NamedTuple, TypeVar

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_column_id, split_outside_id
from fivetran_lineage.graph.model import Column, Dependency, Edge, Gap, Graph, Kind, Status, Table
from fivetran_lineage.graph.roles import COLUMN_ROLES
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.store import Store, now

T = TypeVar("T")
LIVE = "removed_at is null"
NO_LINEAGE = "The store holds no lineage yet. Run `lineage sync` first."


class EdgeChanges(NamedTuple):
    added: int
    removed: int


class _StoredEdge(NamedTuple):
    row_id: str
    edge_id: str
    first_seen: datetime


class LastSync(NamedTuple):
    #: A day and not a time, so that running again changes nothing.
    synced_on: date
    changed_at: datetime


def last_sync(store: Store, as_cached: bool = False) -> LastSync | None:
    if not as_cached:
        store.catch_up()
    return next(iter(store.read("last_sync", LastSync)), None)


def mark_synced(store: Store, last: LastSync | None) -> LastSync:
    """Comes after a sync's writes to the graph."""
    moment = now()
    new = LastSync(moment.date(), last.changed_at if last and not store.changed else moment)
    if new != last:
        store.replace("last_sync", LastSync, [new])
    return new


def of_one_sync(store: Store, read: Callable[[Store], T]) -> T:
    """Reads again if a sync ended meanwhile. Not every warehouse offers a snapshot."""
    while before := last_sync(store, as_cached=True):
        found = read(store)
        if last_sync(store) == before:
            return found
    raise InputError(NO_LINEAGE)


def load_graph(store: Store) -> Graph:
    return Graph(
        {table.table_id: table for table in sorted(store.read("graph_tables", Table))},
        {column.column_id: column for column in sorted(store.read("graph_columns", Column))},
        store.read("graph_edges", Edge, LIVE),
        store.read("graph_dependencies", Dependency),
        store.read("graph_gaps", Gap),
    )


def load_tables(store: Store, table_ids: Collection[str]) -> Graph:
    """The parts of these tables. Their edges may start at columns that it lacks."""
    tables = store.read_matching("graph_tables", Table, "table_id", table_ids)
    graph = Graph({table.table_id: table for table in tables})
    graph.columns = load_columns(store, "table_id", table_ids)
    ids = [*graph.tables, *graph.columns]
    graph.edges = load_edges(store, "to_id", ids)
    graph.dependencies = store.read_matching(
        "graph_dependencies", Dependency, "to_id", graph.tables
    )
    graph.gaps = store.read_matching("graph_gaps", Gap, "subject_id", ids)
    return graph


def load_columns(store: Store, by: str, ids: Collection[str]) -> dict[str, Column]:
    """`by` is `column_id` or `table_id`."""
    return {c.column_id: c for c in sorted(store.read_matching("graph_columns", Column, by, ids))}


def load_edges(store: Store, by: str, ids: Collection[str]) -> list[Edge]:
    """`by` is `from_id` or `to_id`."""
    return store.read_matching("graph_edges", Edge, by, ids, LIVE)


def load_past_graph(store: Store, day: date) -> Graph:
    """The edges as they were when that day ended, in UTC. Gaps and exposures have no history."""
    end = store.warehouse.timestamp(day + timedelta(days=1))
    then = f"first_seen < {end} and ({LIVE} or removed_at >= {end})"
    graph = Graph(edges=store.read("graph_edges", Edge, then))
    if not graph.edges:
        ((first,),) = store.select("graph_edges", ["min(first_seen)"])
        since = f"It begins on {first:%Y-%m-%d}." if first else "Run `lineage sync`."
        raise InputError(f"The store holds no lineage for {day}. {since}")
    tables = {table.table_id: table for table in store.read("graph_tables", Table)}
    for edge in graph.edges:
        if edge.role in COLUMN_ROLES and edge.to_id not in tables:
            _add_past_column(graph, tables, edge.to_id)
        if edge.from_id not in tables:
            _add_past_column(graph, tables, edge.from_id)
    return graph


def _add_past_column(graph: Graph, tables: dict[str, Table], id: str) -> None:
    """A column or table that has gone since is known by its id alone."""
    is_outside = "://" in id
    table_id, name = split_outside_id(id) if is_outside else split_column_id(id)
    table_name = (split_outside_id if is_outside else split_column_id)(table_id)[1]
    gone = Table(table_id, Kind.UPSTREAM if is_outside else Kind.EXTERNAL, table_name)
    graph.tables[table_id] = tables.get(table_id, gone)
    graph.columns[id] = Column(id, table_id, name, 0, Status.TRACED)


def save_tables(store: Store, before: Graph, after: Graph) -> EdgeChanges:
    """Replaces the parts of some tables. `before` has them as they are stored."""
    changes = EdgeChanges(0, 0)
    if before.edges != after.edges:
        changes = _save_edges(store, after.edges, {edge.to_id for edge in before.edges})
    if before.tables != after.tables:
        store.replace("graph_tables", Table, after.tables.values(), ("table_id", [*before.tables]))
    if before.columns != after.columns:
        tables = ("table_id", {column.table_id for column in before.columns.values()})
        store.replace("graph_columns", Column, after.columns.values(), tables)
    if before.dependencies != after.dependencies:
        readers = ("to_id", {id for _, id in before.dependencies})
        store.replace("graph_dependencies", Dependency, after.dependencies, readers)
    if before.gaps != after.gaps:
        subjects = ("subject_id", {id for id, _ in before.gaps})
        store.replace("graph_gaps", Gap, after.gaps, subjects)
    return changes


def _save_edges(store: Store, edges: list[Edge], old_ends: Collection[str]) -> EdgeChanges:
    name, moment = "graph_edges", now()
    wanted = {_row_id(edge): edge for edge in edges}
    missing, outdated = dict(wanted), []
    for row in store.read_matching(name, _StoredEdge, "to_id", old_ends, LIVE):
        missing.pop(row[0], None)
        if row[0] not in wanted:
            outdated.append(row)
    new = {row_id: (_edge_id(edge), edge) for row_id, edge in missing.items()}
    new_ids = {edge_id for edge_id, _ in new.values()}

    # An edge whose SQL was only reworded is the same edge, and keeps its age.
    ages = {edge_id: first_seen for _, edge_id, first_seen in outdated if edge_id in new_ids}
    store.delete(name, [row[0] for row in outdated if row[1] in ages], LIVE)
    removed = [row_id for row_id, edge_id, _ in outdated if edge_id not in ages]
    if removed:
        days = [f"'{day}'" for (day,) in store.stream("last_sync", ["synced_on"])]
        last_day = store.warehouse.cast(max(days, default="null"), "date")
        ended = f"removed_at = {store.warehouse.timestamp(moment)}, last_seen = {last_day}"
        store.update(name, ended, removed, LIVE)
    store.insert(
        "graph_edges",
        ["row_id", "edge_id", "first_seen", *Edge._fields],
        [(row_id, id, ages.get(id, moment), *edge) for row_id, (id, edge) in new.items()],
    )
    return EdgeChanges(len(new) - len(ages), len(removed))


def _row_id(edge: Edge) -> str:
    """An edge that discloses no more than its role says has the id that it had in format 1."""
    return digest(*(edge[:-1] if edge.discloses is None else edge))


def _edge_id(edge: Edge) -> str:
    return digest(edge.from_id, edge.to_id, edge.role, edge.masking, edge.evidence)
