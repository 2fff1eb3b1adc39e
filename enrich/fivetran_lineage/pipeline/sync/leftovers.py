"""Follows what relations hold from sync to sync, since editing SQL changes no row.

An edge that goes leaves its values in the column that it fed. They go when that relation is built
whole, and are then left over in each of its readers, until that is built in its turn.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.dbt.last_builds import Build, Builds
from fivetran_lineage.dbt.manifest import Node
from fivetran_lineage.dbt.sides import sides_of
from fivetran_lineage.graph.disclosures import disclosures_of
from fivetran_lineage.graph.ids import column_ids, split_column_id, split_name
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import (
    BUILT_BY_DBT,
    LOADED,
    Column,
    Edge,
    Gap,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.moves import Moves
from fivetran_lineage.graph.order import upstream_first
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.pii import UNKNOWN, Pii, carries_data, find_pii
from fivetran_lineage.pii.flow import covers
from fivetran_lineage.pii.leftovers import Leftover, find_held_pii, held_by
from fivetran_lineage.pipeline.derive.personal_data import pii_slice, without_columns
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.graph import LIVE, last_sync
from fivetran_lineage.store.projects import Projects
from fivetran_lineage.store.store import now
from fivetran_lineage.workspace.synced import read_pii
from fivetran_lineage.workspace.workspace import Workspace

_EVER = datetime(1970, 1, 1)
#: A readable value of these classes can look just like a hash.
_OPAQUE = ("device_id", "online_id", "credential", "biometric", "genetic", "personal", UNKNOWN)
#: dbt has always hashed this column of a snapshot.
_ALWAYS_HASHED = "dbt_scd_id"
_FORGOTTEN = "dbt no longer builds it, and it keeps its personal data until it is dropped"


class Watched(NamedTuple):
    """A relation whose rows we have followed since an earlier sync."""

    table_id: str
    #: The last build that ran other SQL than the model then had, and so was judged already.
    odd_build_at: datetime | None


class _Forgotten(NamedTuple):
    column_id: str


class Leftovers:
    """Make it before a sync changes the graph, `note` each change, and then `follow` them."""

    def __init__(self, workspace: Workspace, graph: StoredGraph, projects: Projects) -> None:
        self._workspace, self._store, self._graph = workspace, workspace.store, graph
        self._builds = Builds(workspace.project)
        self._nodes = {n.id: n for n in workspace.manifest.users_nodes("model", "snapshot")}
        self._others = projects.of_others()
        self._watched: dict[str, datetime | None] = dict(self._store.read("watched", Watched))
        self._stored = self._store.read("leftovers", Leftover)
        self._new: list[Leftover] = []
        self._now = now()
        forgotten = self._store.read("forgotten_columns", _Forgotten) if self._stored else []
        #: The columns that no definition has any more, and that still hold personal data.
        self.forgotten = {id for (id,) in forgotten}
        #: When Fivetran began to hash each landed column that was once readable.
        self.switch_times: dict[str, datetime] = {}
        #: What this sync found renamed or moved.
        self.moves = Moves()
        self._include_databases(self._watched)

    def note(self, before: Graph, after: Graph, traced: list[Edge]) -> None:
        """For some tables. `traced` has dbt's edges into them, suppressed ones too."""
        self._new += self._of_lost_edges(before, after, traced)
        self._new += self._of_hashed_landings(before, after)

    def follow(self, earlier_sql: Mapping[str, str]) -> bool:
        """Returns whether the old rows, and so perhaps `forgotten`, have changed."""
        unseen = self._unseen_builds(earlier_sql)
        rows = [*self._under_both_ids(), *self._of_hashes(unseen)]
        odd = {id: since for id, since in unseen.items() if self._watched[id]}
        if not rows and not odd:
            return False
        part = pii_slice(self._graph, rows)
        part.columns = {id: c for id, c in part.columns.items() if id not in self.forgotten}
        part.edges = [edge for edge in part.edges if self.forgotten.isdisjoint(edge[:2])]
        self._index = Index(part)
        self._rows = [*rows, *self._of_copied_hashes(odd)]
        kept = self._without_replaced(self._rows)
        forgotten = {
            row.column_id
            for row in kept
            if row.column_id not in part.columns
            if row.pii_class or row.from_id in self._before or row.from_id in self._defined
        }
        if (set(kept), forgotten) == (set(self._stored), self.forgotten):
            return False
        self.forgotten = forgotten
        self._store.replace("leftovers", Leftover, kept)
        self._store.replace("forgotten_columns", _Forgotten, map(_Forgotten, forgotten))
        return True

    def add_forgotten(self, graph: Graph, table_ids: Collection[str]) -> None:
        """Only their personal columns, and no edge, since no change can break them any more."""
        for id in sorted(self.forgotten - graph.columns.keys()):
            table_id = split_column_id(id)[0]
            relation = self._workspace.catalog.get(table_id) if table_id in table_ids else None
            if not relation or id not in (columns := relation.columns_by_id()):
                continue
            if table_id not in graph.tables:
                graph.tables[table_id] = Table(
                    table_id, Kind.LEFTOVER, relation.name, materialization=relation.kind
                )
                graph.gaps.append(Gap(table_id, _FORGOTTEN))
            name, data_type, _ = columns[id]
            position = list(columns).index(id) + 1
            graph.columns[id] = Column(id, table_id, name, position, Status.GAP, data_type)

    def _under_both_ids(self) -> Iterator[Leftover]:
        """dbt builds a moved model afresh, unless a person has taken its old table along."""
        to, stored = self.moves.to, set(self._stored)
        for old in (*self._stored, *self._new):
            yield (row := old._replace(origin_id=old.origin_id and to(old.origin_id)))
            id = to(row.column_id)
            node = self._nodes.get(split_column_id(id)[0])
            keeps_rows = node and node.materialization not in ("table", "view", "ephemeral")
            if old in stored or keeps_rows:
                yield row._replace(column_id=id, from_id=row.from_id and to(row.from_id))

    @cached_property
    def _before(self) -> dict[str, Pii]:
        return read_pii(self._store)

    @cached_property
    def _last_change(self) -> datetime:
        last = last_sync(self._store)
        return last.changed_at if last else _EVER

    def _include_databases(self, table_ids: Iterable[str]) -> None:
        """The project may have left the database that a forgotten table is in."""
        self._workspace.include_databases({split_name(id)[0] for id in table_ids})

    def _of_lost_edges(self, before: Graph, after: Graph, traced: list[Edge]) -> Iterator[Leftover]:
        built, still_built = _built(before), _built(after)
        self._include_databases(built)
        kept = set(after.edges if built else ())
        lost = {
            _hop(edge): edge
            for edge in before.edges
            if edge not in kept and edge.evidence == "sql"
            if edge.to_id in built or split_column_id(edge.to_id)[0] in built
        }
        for edge in (*traced, *after.edges) if lost else ():
            if (old := lost.get(_hop(edge))) and old.discloses in (None, edge.discloses):
                del lost[_hop(edge)]
        sources = [source for edge in lost.values() for source in _filled_by(edge)]
        forgotten = built - still_built - self._nodes.keys()
        sources += [(id, None) for id, column in before.columns.items() if column[1] in forgotten]
        defined = {id for id, column in after.columns.items() if column.table_id in still_built}
        for id, from_id in sources:
            # A mark of `none` leaves with its column's name, but holds for the rows that stay.
            was_cleared = id not in defined and from_id in self._before
            if id in self._before or (from_id and not was_cleared):
                yield self._as_last_seen(id, from_id, self._last_change)

    def _of_hashed_landings(self, before: Graph, after: Graph) -> Iterator[Leftover]:
        """A re-sync hashes the landed rows, and none that dbt has copied from them."""
        for id, from_id in ((e.to_id, e.from_id) for e in after.edges if e.evidence in LOADED):
            if id not in self.switch_times or after.columns[id].pii_handling != "hashed":
                continue
            was = before.columns[id].pii_handling if id in before.columns else None
            if not was:
                yield Leftover(id, from_id, UNKNOWN, None, None, True, self.switch_times[id])
            elif was != "hashed":
                yield self._as_last_seen(id, from_id, self._now)

    def _as_last_seen(self, id: str, from_id: str | None, since: datetime) -> Leftover:
        if pii := self._before.get(id):
            return Leftover(
                id, from_id, pii.pii_handling, pii.pii_class, pii.origin_id, True, since
            )
        return Leftover(id, from_id, "clear", None, None, True, since)

    def _unseen_builds(self, earlier_sql: Mapping[str, str]) -> dict[str, datetime]:
        """The tables whose rows may stem from SQL that no sync has traced, and since when."""
        watched, unseen = self._watched, {}
        self._watched = {id: at for id, at in watched.items() if id in self._others}
        for id, node in self._nodes.items():
            if id in self._others or (not node.is_ephemeral and id not in self._workspace.catalog):
                continue
            build = self._builds.last_whole(node)
            is_odd = build and not self._ran(build, node)
            self._watched[id] = build.started_at if build and is_odd else watched.get(id)
            is_traced = build and is_odd and self._ran(build, node, earlier_sql.get(id))
            if id not in watched or (self._watched[id] != watched[id] and not is_traced):
                unseen[id] = self._watched[id] or _EVER
        changed = {id for id, _ in self._watched.items() ^ watched.items()}
        rows = (Watched(id, self._watched[id]) for id in changed & self._watched.keys())
        self._store.replace("watched", Watched, rows, ("table_id", changed))
        return unseen

    def _of_hashes(self, unseen: Mapping[str, datetime]) -> Iterator[Leftover]:
        for edge in self._store.read("graph_edges", Edge, f"masking and {LIVE}") if unseen else ():
            table, name = split_column_id(edge.to_id)
            if table in unseen and carries_data(edge) and name != _ALWAYS_HASHED:
                yield Leftover(edge.to_id, edge.from_id, UNKNOWN, None, None, True, unseen[table])

    def _of_copied_hashes(self, odd: Mapping[str, datetime]) -> Iterator[Leftover]:
        """Other SQL may have read a readable column where today's copies a hashed one."""
        for id, pii in self._defined.items() if odd else ():
            table, name = split_column_id(id)
            hashes = any(e.masking and carries_data(e) for e in self._index.edges_into(id))
            is_copy = not hashes and name != _ALWAYS_HASHED
            if table in odd and pii.pii_handling == "hashed" and is_copy:
                yield Leftover(id, None, UNKNOWN, pii.pii_class, pii.origin_id, True, odd[table])

    def _without_replaced(self, rows: list[Leftover]) -> list[Leftover]:
        waiting = grouped(rows, lambda row: row.column_id)
        copies = grouped(rows, lambda row: row.from_id or "")
        kept = []
        # Columns that the graph has lost come first, since they can only be inputs of the others.
        order = [*sorted(waiting.keys() - self._index.graph.columns.keys())]
        for id in (*order, *upstream_first(self._index)) if rows else ():
            for row in _latest(waiting.pop(id, [])):
                if not (gone_at := self._gone_at(row)):
                    kept.append(row)
                    continue
                for copy in self._in_readers(row._replace(since=gone_at), copies.get(id, [])):
                    waiting.setdefault(copy.column_id, []).append(copy)
        late = [row for rows in waiting.values() for row in rows if not self._gone_at(row)]
        return _latest([*kept, *late])

    def _in_readers(self, row: Leftover, old_copies: list[Leftover]) -> Iterator[Leftover]:
        """An ephemeral model is part of its readers' SQL."""
        id = row.column_id
        table = self._index.graph.tables.get(split_column_id(id)[0])
        is_inlined = bool(table and table.materialization == "ephemeral")
        row = row._replace(is_from_own_sql=row.is_from_own_sql and is_inlined)
        for edge in self._index.edges_from(id):
            if self._index.table_id_of(edge.to_id) == self._index.table_id_of(id):
                continue
            for reader, shown in _filled_by(edge):
                if shown:
                    yield row._replace(column_id=reader)
                elif row.pii_class and reader in self._before:
                    yield self._as_last_seen(reader, None, row.since)._replace(
                        is_from_own_sql=row.is_from_own_sql
                    )
        for old in old_copies:
            if not old.pii_class and not old.is_doubt and old.column_id != id:
                yield row._replace(column_id=old.column_id)

    def _gone_at(self, row: Leftover) -> datetime | None:
        """When these rows were replaced. None if they may still be there."""
        table_id = split_column_id(row.column_id)[0]
        node, relation = self._nodes.get(table_id), self._workspace.catalog.get(table_id)
        column = self._index.graph.columns.get(row.column_id)
        if "://" in table_id or (node and node.is_ephemeral):
            return row.since
        if table_id in self._others and not relation:  # This role may only be unable to see it.
            table = self._index.graph.tables.get(table_id)
            return row.since if table and table.materialization == "ephemeral" else None
        if relation and relation.kind == "view" and not row.is_from_own_sql:
            return row.since
        if node and (built_at := self._rebuilt_at(node, row)):
            return built_at
        if column and column.pii_handling == "hashed":  # Its own old rows were looked for already.
            return row.since
        if not relation or row.column_id not in relation.columns_by_id():
            return self._now
        return self._now if self._is_mended(row) else None

    def _rebuilt_at(self, node: Node, row: Leftover) -> datetime | None:
        build = self._builds.last_whole(node)
        if not build or build.started_at < row.since:
            return None
        # Rows that are known to be readable need proof. Against a mere doubt, the attempt will do.
        counts = build.succeeded or (build.succeeded is None and row.is_doubt)
        is_right = not row.is_from_own_sql or self._ran(build, node)
        return build.started_at if counts and is_right else None

    def _ran(self, build: Build, node: Node, *others: str | None) -> bool:
        sides = sides_of(node)
        queries = (node.sql, sides and sides.first_sql, *others)
        return any(build.ran(sql) for sql in queries if sql)

    def _is_mended(self, row: Leftover) -> bool:
        """Asks the warehouse, and only where the answer would lower a column's exposure."""
        if row.column_id not in self._index.graph.columns:
            return False
        defined = self._defined.get(row.column_id)
        held = [pii for pii in held_by(row, self._index, self._known) if not covers(defined, pii)]
        if not held:
            return False
        table = self._workspace.catalog[self._index.table_id_of(row.column_id)]
        source = None if table.kind == "view" else self._copied_column(row.column_id)
        return self._workspace.warehouse.holds_only(
            table,
            table.columns_by_id()[row.column_id].name,
            hashes=bool(defined) and all(pii.pii_class not in _OPAQUE for pii in held),
            copies_of=source,
            or_nothing=row.is_doubt and table.kind != "view",
        )

    def _copied_column(self, id: str) -> tuple[Relation, str] | None:
        edges = [e for e in self._index.edges_into(id) if carries_data(e)]
        if len(edges) != 1 or edges[0].role != Role.IDENTITY:
            return None
        table = self._workspace.catalog.get(self._index.table_id_of(edges[0].from_id))
        column = table and table.columns_by_id().get(edges[0].from_id)
        is_other = table and table.id != self._index.table_id_of(id)
        return (table, column.name) if table and column and is_other else None

    @cached_property
    def _defined(self) -> dict[str, Pii]:
        return find_pii(self._index, without_columns(self._graph))

    @cached_property
    def _known(self) -> dict[str, Pii]:
        """Also what only this sync's old rows make personal, which would else wait for the next."""
        held, _ = find_held_pii(self._index, self._rows, without_columns(self._graph))
        return held | self._before | self._defined


def _built(graph: Graph) -> set[str]:
    return {id for id, t in graph.tables.items() if t.kind in BUILT_BY_DBT and not t.is_foreign}


def _filled_by(edge: Edge) -> Iterator[tuple[str, str | None]]:
    """Each column that shows something of the edge's input, with that input if it is all shown."""
    for each in disclosures_of(edge):
        if each.key is None:
            yield edge.to_id, None if each.hashed or each.path else edge.from_id
        else:
            yield from ((id, None) for id in column_ids(edge.to_id, each.outputs))


def _hop(edge: Edge) -> tuple[object, ...]:
    return edge.from_id, edge.to_id, edge.role, edge.masking, edge.expression


def _latest(rows: list[Leftover]) -> list[Leftover]:
    """Of rows that differ only in their time, the one that is hardest to replace."""
    return list({row[:-1]: row for row in sorted(rows, key=lambda row: row.since)}.values())
