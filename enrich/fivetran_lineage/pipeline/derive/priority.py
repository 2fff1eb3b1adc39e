"""How far a table or column reaches, which orders the review queue."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import COLUMN_ROLES
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.graph import LIVE

#: Counting stops here, so that a very deep project costs no more than a wide one.
_MOST_COLUMNS = 1_000
#: From more columns than this, reading all edges is faster than a query for each hop.
_MOST_STARTS = 20_000
_OF_COLUMNS = f"{LIVE} and role in ({', '.join(repr(str(role)) for role in sorted(COLUMN_ROLES))})"


class Priority(NamedTuple):
    subject_id: str
    exposures: int
    has_pii: bool
    columns_downstream: int

    def sort_key(self) -> tuple[int, bool, int, str]:
        """The widest reach first, which is the order in which an LLM's budget is spent."""
        return (-self.exposures, not self.has_pii, -self.columns_downstream, self.subject_id)


def save_priorities(
    graph: StoredGraph, table_ids: Collection[str], rewired: Collection[str] | None
) -> None:
    """For the subjects in these tables, and for all upstream of `rewired`. None stands for all."""
    store, tables = graph.store, graph.shapes.keys()
    if rewired is None or len(rewired) + _size(graph, table_ids) > _MOST_STARTS:
        subjects = {id for (id,) in store.stream("subjects", ["distinct subject_id"])}
        found = _priorities(graph, subjects, _links(graph, None, down=True))
        store.replace("priorities", Priority, found)
        return
    starts = {*(set(rewired) - tables), *_columns_of(graph, tables & rewired)}
    upstream = starts.union(*_links(graph, starts, down=False).values())
    ids = {*table_ids, *_columns_of(graph, table_ids), *upstream}
    ids |= graph.table_ids_of([*upstream, *rewired])
    conditions = store.warehouse.in_conditions("subject_id", ids)
    subjects = {
        id for where in conditions for (id,) in store.select("subjects", ["subject_id"], where)
    }
    starts = {*(subjects - tables), *_columns_of(graph, tables & subjects)}
    found = _priorities(graph, subjects, _links(graph, starts, down=True))
    store.replace("priorities", Priority, found, ("subject_id", ids))


def _size(graph: StoredGraph, table_ids: Collection[str]) -> int:
    return sum(graph.shapes[id].column_count for id in table_ids)


def _columns_of(graph: StoredGraph, table_ids: Collection[str]) -> Iterator[str]:
    for where in graph.store.warehouse.in_conditions("table_id", table_ids):
        yield from (id for (id,) in graph.store.select("graph_columns", ["column_id"], where))


def _links(graph: StoredGraph, starts: set[str] | None, down: bool) -> dict[str, list[str]]:
    """For these columns and all that they lead to, the next columns downstream or upstream."""
    store, ends = graph.store, ("from_id", "to_id") if down else ("to_id", "from_id")
    links: dict[str, list[str]] = {}
    seen, frontier = set(starts or ()), starts
    while frontier is None or frontier:
        reached = set()
        for where in (
            ["true"] if frontier is None else store.warehouse.in_conditions(ends[0], frontier)
        ):
            for id, other in store.stream("graph_edges", ends, f"{where} and {_OF_COLUMNS}"):
                if other not in graph.shapes:
                    links.setdefault(id, []).append(other)
                    reached.add(other)
        frontier = reached - seen if starts else set()
        seen |= frontier
    return links


def _priorities(
    graph: StoredGraph, ids: Collection[str], following: Mapping[str, list[str]]
) -> Iterator[Priority]:
    index, tables = Index(graph.outline), graph.shapes
    pii = {id for (id,) in graph.store.stream("pii_columns", ["column_id"])} if ids else set()
    pii.update([*map(parent_id, pii)])
    shown = {id for id in tables if index.readers_of(id, Kind.EXPOSURE)}
    reachable = set(chain.from_iterable(following.values())) if shown else set()
    exposed = {id: index.exposures_of(id) for id in reachable if parent_id(id) in shown}
    read = grouped(following, parent_id)
    for id in ids:
        own = set(read.get(id, ())) if id in tables else {id}
        reached = _downstream(following, own)
        exposures = {each for column in reached & exposed.keys() for each in exposed[column]}
        exposures.update(index.exposures_of(id) if shown else ())
        yield Priority(id, len(exposures), id in pii, min(len(reached), _MOST_COLUMNS))


def _downstream(following: Mapping[str, list[str]], starts: set[str]) -> set[str]:
    """Without the starts. A whole hop at a time, since sets do that far faster than a loop."""
    seen, frontier = set(starts), starts
    while frontier and len(seen) - len(starts) < _MOST_COLUMNS:
        frontier = set(chain.from_iterable(filter(None, map(following.get, frontier)))) - seen
        seen |= frontier
    return seen - starts
