"""Which origin reaches which column: one row per pair, so that diamonds cost nothing."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Edge, Kind, Status
from fivetran_lineage.graph.roles import COLUMN_ROLES, VALUE_ROLES
from fivetran_lineage.graph.walk import walk

ARROW = " -> "


class Reach(NamedTuple):
    origin_id: str
    column_id: str
    hops: int
    #: A shortest path, along value edges as far as there is such a path.
    path: str
    #: False if the origin only steers the column, through a condition or a window.
    carries_value: bool


def downstream_columns(index: Index, start: str, follow: Callable[[Edge], bool]) -> list[str]:
    """Those that `start` reaches along some edges, nearest first."""

    def readers(id: str) -> list[str]:
        edges = (edge for edge in index.edges_from(id) if edge.to_id in index.graph.columns)
        return [edge.to_id for edge in edges if follow(edge)]

    return list(walk([start], readers))[1:]


def is_origin(index: Index, column: Column) -> bool:
    """Whether lineage starts here, which may be at a gap."""
    # A source system stays an origin even if something writes back to it.
    is_loaded = column.pii_handling and index.graph.tables[column.table_id].kind == Kind.UPSTREAM
    return column.status != Status.CONSTANT and bool(is_loaded or not index.edges_into(column[0]))


def extend_reach(
    index: Index, ids: Sequence[str], origins: Container[str], reach: dict[str, list[Reach]]
) -> None:
    """Adds these columns to `reach`, which has their other inputs. They may read one another."""
    own = set(ids)
    reach |= {id: [] for id in ids}
    is_circular = any(edge.from_id in own for id in ids for edge in index.edges_into(id))
    while True:
        found = {id: _reaching(index, id, origins, reach) for id in ids}
        is_settled = not is_circular or all(reach[id] == rows for id, rows in found.items())
        reach |= found
        if is_settled:
            return


def _reaching(
    index: Index, id: str, origins: Container[str], reach: dict[str, list[Reach]]
) -> list[Reach]:
    best: dict[str, tuple[bool, int, str]] = {}
    for edge in index.edges_into(id):
        if edge.role in COLUMN_ROLES:
            source, steers = edge.from_id, edge.role not in VALUE_ROLES
            start = [Reach(source, source, 0, source, True)] if source in origins else []
            for origin, _, hops, path, carries in (*start, *reach.get(source, ())):
                way = (steers or not carries, hops, path)
                if origin != id and (origin not in best or way < best[origin]):
                    best[origin] = way
    return [
        Reach(origin, id, hops + 1, f"{path}{ARROW}{id}", not steers)
        for origin, (steers, hops, path) in sorted(best.items())
    ]
