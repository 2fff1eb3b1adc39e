"""Which columns nothing uses, and which exposures each table leads to. Both flow upstream."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from fivetran_lineage.graph.fields import SCHEMA
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import COMPUTED, CONSUMERS, NO_LONGER_MADE, Kind
from fivetran_lineage.graph.order import circles_in_order
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.graph.routes import is_end_product
from fivetran_lineage.graph.walk import path_back, walk
from fivetran_lineage.pipeline.derive import stored as limits
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.graph import LIVE
from fivetran_lineage.store.hashes import QUERIED, USES, code_version

#: What is written to one of these has left dbt, so its readers cannot be known.
_OUTSIDE = (Kind.UPSTREAM, Kind.EXTERNAL)


class _Column(NamedTuple):
    column_id: str
    table_id: str
    pii_handling: str | None


class _Edge(NamedTuple):
    from_id: str
    to_id: str
    role: str
    evidence: str


class Unused(NamedTuple):
    column_id: str
    table_id: str
    #: False if a gap downstream may hide a use.
    is_certain: bool


class Exposed(NamedTuple):
    table_id: str
    exposure_id: str
    hops: int
    #: The ids along one shortest path, from the table to the exposure.
    path: str


def save_uses(
    graph: StoredGraph,
    changed: Collection[str],
    relinked: Collection[str],
    gone: Collection[str],
    everything: bool,
) -> None:
    """`changed` has each table whose lineage changed, and `relinked` each that reads others now."""
    store, hashes = graph.store, graph.hashes
    everything |= bool(hashes.update(USES, {USES: code_version()}))
    queried = {id for (id,) in store.stream("column_usage", ["column_id"])}
    now = {id: digest(*ids) for id, ids in grouped(sorted(queried), parent_id).items()}
    requeried = hashes.update(QUERIED, dict.fromkeys(hashes[QUERIED]) | now)
    if not (changed or gone or requeried or everything):
        return
    uses, tables = _Uses(graph, queried), graph.shapes.keys()
    read = {each for id in tables & changed for each in graph.inputs[id]} & tables
    jobs = (id for id in read if graph.outline.tables[id].kind == Kind.JOB)
    pending = read.union(changed, requeried, *(graph.inputs[id] for id in jobs))
    uses.advance(set(tables) if everything else pending & tables)
    if left := set(gone) - tables:
        store.replace("unused_columns", Unused, (), ("table_id", left))

    index = uses.index
    reached = walk(relinked, lambda id: (each.table_id for each in index.all_readers(id)))
    ids = tables if everything else tables & reached
    rows = (row for id in sorted(ids) for row in _tables_behind(index, id))
    exposures = {id for id in ids if index.graph.tables[id].kind == Kind.EXPOSURE}
    within = ("exposure_id", exposures.union(relinked, left))
    if everything or within[1]:
        store.replace("exposed_tables", Exposed, rows, *([] if everything else [within]))


def _tables_behind(index: Index, id: str) -> Iterator[Exposed]:
    tables = index.graph.tables
    if tables[id].kind == Kind.EXPOSURE:
        following = walk([id], lambda each: sorted(tables.keys() & index.inputs_of(each)))
        for table_id in list(following)[1:]:
            path = path_back(following, table_id)
            yield Exposed(table_id, id, len(path) - 1, ARROW.join(path))


class _Uses:
    def __init__(self, graph: StoredGraph, queried: set[str]) -> None:
        self._graph, self._queried = graph, queried
        self.index = Index(graph.outline)
        self._tables = graph.outline.tables

    def advance(self, pending: set[str]) -> None:
        """Judges these tables, and then their inputs, until a result is as it was."""
        inputs = self._graph.inputs
        order = circles_in_order(inputs)[::-1] if pending else []
        while pending:
            ids = self._next_batch(order, pending)
            pending |= {each for id in self._judge(ids) for each in inputs[id] if each in inputs}
            pending -= ids

    def _next_batch(self, order: list[list[str]], pending: set[str]) -> set[str]:
        """The readers first. Small inputs go with them, to save a round of queries."""
        batch, ahead, size = set[str](), set[str](), 0
        for group in order:
            is_pending = not pending.isdisjoint(group)
            if is_pending or (size < limits.AHEAD_COLUMNS and not ahead.isdisjoint(group)):
                batch.update(group)
                for id in group:
                    if not is_end_product(self._tables[id]):
                        ahead.update(self._graph.inputs[id])
                        size += self._graph.shapes[id].column_count + 1
                if size >= limits.BATCH_COLUMNS:
                    break
        return batch

    def _judge(self, table_ids: set[str]) -> set[str]:
        """Returns the tables whose results have changed."""
        store, tables = self._graph.store, self._tables
        judged = {id for id in table_ids if not is_end_product(tables[id])}
        columns = {
            c[0]: c for c in store.read_matching("graph_columns", _Column, "table_id", judged)
        }
        edges = store.read_matching("graph_edges", _Edge, "from_id", columns, LIVE)
        # A nested field is no use of its column, and which fields are read is not known.
        fields = {edge.to_id: edge.from_id for edge in edges if edge.evidence == SCHEMA}
        columns = {id: column for id, column in columns.items() if id not in fields}
        edges = [edge for edge in edges if edge.evidence != SCHEMA]
        readers = set(map(self.index.table_id_of, {edge.to_id for edge in edges} - columns.keys()))
        rows = store.read_matching("unused_columns", Unused, "table_id", table_ids | readers)
        known = {row.column_id: row for row in rows if row.table_id not in table_ids}

        doubted = set(filter(self._may_be_read_unseen, judged))
        used = {id for id, column in columns.items() if self._is_used_itself(column)}
        unsure = {id for id, column in columns.items() if column.table_id in doubted}
        feeders: dict[str, list[str]] = {}
        for from_id, to_id, role, _ in edges:
            if to_id in tables:
                if role != Role.UNUSED or tables[to_id].kind in CONSUMERS:
                    used.add(from_id)
            elif tables[self.index.table_id_of(to_id)].kind in _OUTSIDE:
                used.add(from_id)
            elif to_id in columns:
                feeders.setdefault(to_id, []).append(from_id)
            elif to_id not in known:
                used.add(from_id)
            elif not known[to_id].is_certain:
                unsure.add(from_id)
        used, unsure = (set(walk(ids, lambda id: feeders.get(id, ()))) for ids in (used, unsure))

        found = {Unused(id, columns[id].table_id, id not in unsure) for id in columns.keys() - used}
        found |= {
            Unused(id, columns[holder].table_id, holder not in used and holder not in unsure)
            for id, holder in fields.items()
        }
        changed = {row.table_id for row in found ^ set(rows)} & table_ids
        new = sorted(row for row in found if row.table_id in changed)
        if changed:
            store.replace("unused_columns", Unused, new, ("table_id", changed))
        return changed

    def _is_used_itself(self, column: _Column) -> bool:
        id, table = column.column_id, self._tables[column.table_id]
        is_written_outside = (
            table.kind in _OUTSIDE
            and self._graph.inputs[table.table_id]
            and not column.pii_handling
        )
        return bool(
            id in self._queried
            or is_written_outside
            or self.index.all_readers(id)
            or self.index.exposures_of(id)
        )

    def _may_be_read_unseen(self, table_id: str) -> bool:
        """Whether something reads the table, and it is not known which columns."""
        readers = self._graph.readers
        for id in readers.get(table_id, ()):
            kind, written = self._tables[id].kind, readers.get(id, ())
            if kind == Kind.JOB and (not written or any(map(self._has_gap, written))):
                return True
            if kind in (*COMPUTED, *CONSUMERS, Kind.UPSTREAM) and self._has_gap(id):
                return True
        return False

    def _has_gap(self, table_id: str) -> bool:
        return any(gap.reason not in NO_LONGER_MADE for gap in self.index.gaps_within(table_id))
