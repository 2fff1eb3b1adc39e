"""Finds what was renamed or moved since the last sync, and what an old name means now."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from fivetran_lineage.graph.ids import column_ids, parent_id, split_outside_id, tables_named
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import (
    NO_LONGER_MADE,
    UNMATCHED,
    Column,
    Dependency,
    Gap,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.moves import PROVISIONAL, FormerId, Moves, unversioned
from fivetran_lineage.graph.parts import joined, tables_read
from fivetran_lineage.integrations.readers.ingest.reading import Reading
from fivetran_lineage.pipeline.sync.matching import Version, match
from fivetran_lineage.pipeline.sync.revisions import stored_queries
from fivetran_lineage.store.graph import load_columns
from fivetran_lineage.store.store import Store

_NEVER_FOLLOWED = (Kind.TEST, Kind.METRIC)


class MoveFinder:
    """Is shown the tables that may have changed, and keeps those whose definitions have."""

    def __init__(
        self, store: Store, old_sql: Mapping[str, str], new_sql: Mapping[str, str]
    ) -> None:
        self._store, self._old_sql, self._new_sql = store, dict(old_sql), dict(new_sql)
        self._waiting: set[str] = set()
        #: By table id, its part as it is stored, and as dbt and Fivetran have it now.
        self.old: dict[str, Graph] = {}
        self.new: dict[str, Graph] = {}

    def add(self, old: Mapping[str, Graph], new: Mapping[str, Graph]) -> None:
        for id in old.keys() | new.keys():
            was, now = old.get(id), new.get(id)
            now = now if now and now.tables[id].kind not in _NEVER_FOLLOWED else None
            was = was if was and was.tables and (now or _is_followed(was)) else None
            is_edited = self._old_sql.get(id) != self._new_sql.get(id)
            is_due = is_edited or id in self._waiting
            if is_due or not was or not now or _outline(was) != _outline(now):
                self.old |= {id: was} if was else {}
                self.new |= {id: now} if now else {}

    def waiting(self) -> set[str]:
        """More tables to be shown. What is provisional in them may follow from a mended one."""
        rows: list[Table | Column] = []
        for part in self.old.values():
            rows += [*part.tables.values(), *part.columns.values()]
        if any((row.first_id or "").endswith(PROVISIONAL) for row in rows):
            where = f"first_id like '%{PROVISIONAL}'"
            for name in ("graph_tables", "graph_columns"):
                self._waiting.update(id for (id,) in self._store.select(name, ["table_id"], where))
            untraced = self._waiting - self._old_sql.keys() - self._new_sql.keys()
            for id, (sql, *_) in stored_queries(self._store, untraced).items():
                self._old_sql[id] = self._new_sql[id] = sql
        return self._waiting - self.old.keys()

    def find(self, dialect: str) -> Moves:
        before, after = joined(self.old.values()), joined(self.new.values())
        read = {id for part in (*self.old.values(), *self.new.values()) for id in tables_read(part)}
        read |= tables_named(self._old_sql.get(id, "") for id in self.old)
        read |= tables_named(self._new_sql.get(id, "") for id in self.new)
        former_ids = read_former_ids(self._store, before, after, read)
        if not self.old and not former_ids:
            return Moves()
        inputs = load_without_edges(self._store, read - self.old.keys() - self.new.keys())
        versions = Version(before, self._old_sql), Version(after, self._new_sql)
        moves = match(*versions, dialect, inputs, former_ids)
        for part in self.new.values():
            moves.stamp(part)
        return moves

    def across_versions(self, stored: Iterable[Table], moves: Moves) -> list[tuple[str, str]]:
        """Each column of a model's new version, after its namesake in each of the others."""
        versions = grouped((t for t in stored if t.node_id), lambda t: unversioned(t.node_id or ""))
        return [
            (moves.to(other.table_id) + column_id.removeprefix(id), column_id)
            for id, part in self.new.items()
            if id not in self.old and id not in moves.old_ids
            for other in versions.get(unversioned(part.tables[id].node_id or ""), ())
            for column_id in part.columns
        ]


def load_without_edges(store: Store, table_ids: Collection[str]) -> Graph:
    tables = store.read_matching("graph_tables", Table, "table_id", table_ids)
    graph = Graph({t.table_id: t for t in tables}, load_columns(store, "table_id", table_ids))
    graph.gaps = store.read_matching("graph_gaps", Gap, "subject_id", graph.ids_with(Status.GAP))
    return graph


def read_former_ids(store: Store, before: Graph, after: Graph, read: set[str]) -> list[FormerId]:
    """Those that the tables and columns which came may have had, may be taking, or may read."""
    old, new = Index(before), Index(after)

    def made(index: Index) -> set[str]:
        unmade = {id for id, reason in index.graph.gaps if reason in NO_LONGER_MADE}
        tables = {id for id, table in index.graph.tables.items() if table.kind != Kind.LEFTOVER}
        return tables | {c.column_id for id in tables for c in index.columns_of(id)} - unmade

    rows: list[Table | Column] = [*before.tables.values(), *before.columns.values()]
    came = made(new) - made(old)
    came.update(row[0] for row in rows if (row.first_id or "").endswith(PROVISIONAL))
    if not came and not before.gaps and before.tables.keys() == after.tables.keys():
        return []
    is_gone_table = "subject_id = table_id and moved_to is null"
    gone = (
        store.select("former_ids", ["table_id"], is_gone_table)
        if came & after.tables.keys()
        else []
    )
    tables = {id for (id,) in gone} | before.tables.keys() | after.tables.keys() | read
    return store.read_matching("former_ids", FormerId, "table_id", sorted(tables))


def _is_followed(part: Graph) -> bool:
    """Whether it is dbt's or Fivetran's, and not one that only another system tells of."""
    (table,) = part.tables.values()
    if table.kind == Kind.UPSTREAM:
        return any(column.pii_handling for column in part.columns.values())
    return table.kind == Kind.LANDED or bool(table.node_id and table.kind not in _NEVER_FOLLOWED)


def _outline(part: Graph) -> object:
    unmade = {id for id, reason in part.gaps if reason in NO_LONGER_MADE}
    hops = {edge[:4] for edge in part.edges if edge.to_id in part.columns}
    return [table[:4] for table in part.tables.values()], part.columns.keys(), unmade, hops


def tables_in_files(store: Store, readings: Iterable[Reading]) -> set[str]:
    """Those that files of manual edges may mean, by an old name or a new one."""
    files = [reading for reading in readings if reading.words]
    named = {id for each in files for word in each.words for id in (word.to_id, word.from_id) if id}
    named.update(id for each in files for id in each.graph.tables)
    moved = store.select("former_ids", ["moved_to"], "moved_to is not null") if files else ()
    named.update(id for (id,) in moved)
    return {*named, *map(parent_id, named)}


def follow_in_file(store: Store, reading: Reading, graph: Graph) -> bool:
    """Points what a file says at today's ids. Returns whether it named any old one."""
    part = reading.graph
    unmade = {id for id, reason in graph.gaps if reason in NO_LONGER_MADE}

    def is_known(id: str) -> bool:
        return (id in graph.columns or id in graph.tables) and id not in unmade

    said = (id for word in reading.words for id in (word.to_id, word.from_id) if id)
    if not (lost := {id for id in chain(part.tables, part.columns, said) if not is_known(id)}):
        return False
    moved = store.read("former_ids", FormerId, "moved_to is not null")
    forward = {column_ids(f.table_id, [f.name])[0]: f.moved_to for f in moved if not f.is_table}
    forward |= {each.subject_id: each.moved_to for each in moved}
    by_name = grouped(forward, lambda id: id.rpartition(".")[2])

    def follow(id: str | None) -> str | None:
        for _ in forward:
            if not id or is_known(id):
                break
            id = forward.get(id)
        return id if id and is_known(id) else None

    moves = Moves()
    for id in lost:
        name = _as_written(id)
        meant = (
            x for x in by_name.get(name.rpartition(".")[2], ()) if f".{x}".endswith(f".{name}")
        )
        if len(found := set(filter(None, map(follow, meant)))) == 1:
            moves.new_ids[id] = found.pop()
    if moves:
        _readdress(reading, moves, graph)
    return bool(moves)


def _as_written(id: str) -> str:
    """A column that its table lacks is set apart under an id of its own."""
    if not id.startswith(f"{UNMATCHED}://"):
        return id
    table, name = split_outside_id(id)
    return column_ids(split_outside_id(table)[1], [name])[0]


def _readdress(reading: Reading, moves: Moves, graph: Graph) -> None:
    old = reading.graph
    part = Graph(edges=list(map(moves.of_edge, old.edges)))
    for id, column in old.columns.items():
        if new := graph.columns.get(moves.new_ids.get(id, "")):
            status = Status.TRACED if any(e.to_id == new[0] for e in part.edges) else Status.ORIGIN
            column = column._replace(column_id=new[0], table_id=new[1], name=new[2], status=status)
        part.columns[column.column_id] = column
    index = Index(part)
    links = (Dependency(*map(index.table_id_of, edge[:2])) for edge in part.edges)
    shown = [Dependency(moves.to(a), b) for a, b in old.dependencies if a in old.columns]
    of_tables = (Dependency(index.table_id_of(column), exposure) for column, exposure in shown)
    part.dependencies = list(dict.fromkeys((*links, *shown, *of_tables)))
    for id in {c.table_id for c in part.columns.values()} | {d.to_id for d in part.dependencies}:
        part.tables[id] = old.tables.get(id) or Table(
            id, Kind.EXTERNAL, graph.tables[id].name, is_foreign=True
        )
    part.gaps = [gap for gap in old.gaps if gap[0] in part.columns or gap[0] in part.tables]
    reading.graph = part
    reading.candidates = [each for each in reading.candidates if each.column_id in part.columns]
    reading.words = [
        word._replace(to_id=moves.to(word.to_id), from_id=word.from_id and moves.to(word.from_id))
        for word in reading.words
    ]
