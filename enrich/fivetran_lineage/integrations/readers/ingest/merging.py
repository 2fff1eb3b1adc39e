"""Joins what other systems said to the graph of dbt and Fivetran."""

from collections.abc import Sequence

from fivetran_lineage.graph.model import (
    BUILT_BY_DBT,
    NOT_LISTED,
    Column,
    Edge,
    Gap,
    Graph,
    Kind,
    Status,
)
from fivetran_lineage.graph.relations import Catalog

#: The best first.
_EVIDENCE = ("manual", "platform", "sql", "schema", "api", "query_log", "etl", "bi", "inferred")
#: Where origins differ on a column, the later of these holds.
_STATUSES: list[str] = [Status.ORIGIN, Status.CONSTANT, Status.TRACED, Status.GAP]
#: Something other than dbt fills these, so another system may say what.
_FILLED_BY_OTHERS = (Kind.SOURCE, Kind.LANDED, Kind.EXTERNAL)
#: A table of these kinds may be known by name only, and gives way to another origin's.
_ONLY_NAMED = (Kind.EXTERNAL, Kind.UPSTREAM)
_NOT_WRITTEN = "its table is written by another system, which does not mention it"


def merge(graph: Graph, parts: Sequence[Graph], catalog: Catalog | None = None) -> None:
    """With a catalog, what was read earlier is checked against today's warehouse."""
    if not parts:
        return
    _close_explained(graph, parts)
    # What dbt's SQL shows in full is no gap just because another system could not see it.
    settled = {
        id
        for id, column in graph.columns.items()
        if column.status != Status.GAP and graph.tables[column.table_id].kind in BUILT_BY_DBT
    }
    gone = _gone(graph, parts, catalog) if catalog is not None else set()
    for part in parts:
        _add(graph, part, settled, gone)
    graph.edges = _best(graph.edges)
    graph.dependencies = list(dict.fromkeys(graph.dependencies))
    if catalog is not None:
        _mark_unwritten(graph, parts)
    _close_by_hand(graph, parts)
    graph.gaps = list(dict.fromkeys(graph.gaps))


def _close_explained(graph: Graph, parts: Sequence[Graph]) -> None:
    """The only gap of these columns, and of their tables, was that nothing known fills them."""
    closed = set()
    for column in (column for part in parts for column in part.columns.values()):
        known = graph.columns.get(column.column_id)
        is_filled = column.status in (Status.TRACED, Status.CONSTANT)
        if known and is_filled and graph.tables[known.table_id].kind in _FILLED_BY_OTHERS:
            closed |= {known.column_id, known.table_id}
            if known.status == Status.GAP:
                graph.columns[known.column_id] = known._replace(status=column.status)
    graph.gaps = [gap for gap in graph.gaps if gap.subject_id not in closed]


def _gone(graph: Graph, parts: Sequence[Graph], catalog: Catalog) -> set[str]:
    gone = set()
    for part in parts:
        named = {id for id, t in part.tables.items() if t.kind == Kind.EXTERNAL and "://" not in id}
        listed = {id for table in named & catalog.keys() for id in catalog[table].columns_by_id()}
        columns = {id for id, column in part.columns.items() if column.table_id in named}
        gone |= columns - listed - graph.columns.keys() - {gap.subject_id for gap in part.gaps}
    return gone


def _add(graph: Graph, part: Graph, settled: set[str], gone: set[str]) -> None:
    for id, table in part.tables.items():
        known = graph.tables.setdefault(id, table)
        if known.kind in _ONLY_NAMED and table.kind not in _ONLY_NAMED:
            graph.tables[id] = table
    used = {id for link in (*part.edges, *part.dependencies) for id in link[:2]}
    for id, column in part.columns.items():
        if id in gone and id in used:
            _add_column(graph, column._replace(status=Status.GAP))
            graph.gaps.append(Gap(id, NOT_LISTED))
        elif id not in gone and id not in settled:
            _add_column(graph, column)
    graph.edges += part.edges
    graph.dependencies += part.dependencies
    graph.gaps += (gap for gap in part.gaps if gap.subject_id not in settled)


def _add_column(graph: Graph, column: Column) -> None:
    known = graph.columns.get(column.column_id, column)
    status = max(known.status, column.status, key=_STATUSES.index)
    graph.columns[column.column_id] = known._replace(status=status)


def _best(edges: list[Edge]) -> list[Edge]:
    """Where origins agree on an edge, it is one edge."""
    best: dict[tuple[object, ...], Edge] = {}
    for edge in edges:
        known = best.setdefault(edge[:4], edge)
        if _rank(edge) < _rank(known):
            best[edge[:4]] = edge
    return list(best.values())


def _rank(edge: Edge) -> tuple[int, float]:
    return _EVIDENCE.index(edge.evidence), -edge.confidence


def _mark_unwritten(graph: Graph, parts: Sequence[Graph]) -> None:
    readers = {reader for part in parts for _, reader in part.dependencies}
    written = {id for id in readers if graph.tables[id].kind == Kind.EXTERNAL}
    for id, column in graph.columns.items():
        if column.status == Status.ORIGIN and column.table_id in written:
            graph.columns[id] = column._replace(status=Status.GAP)
            graph.gaps.append(Gap(id, _NOT_WRITTEN))
        elif column.status == Status.ORIGIN and graph.tables[column.table_id].kind == Kind.DATASET:
            graph.columns[id] = column._replace(status=Status.GAP)
            graph.gaps.append(
                Gap(
                    id,
                    "something else that was ingested reads it, but the dataset no longer has it",
                )
            )


def _close_by_hand(graph: Graph, parts: Sequence[Graph]) -> None:
    """A person's edge closes a column's gap, unless the gap is that they misnamed the column."""
    closed: set[str] = set()
    for part in parts:
        ends = {edge.to_id for edge in part.edges if edge.evidence == "manual"}
        closed |= (ends & graph.columns.keys()) - {gap.subject_id for gap in part.gaps}
    closed -= {id for id, reason in graph.gaps if reason == NOT_LISTED}
    graph.gaps = [gap for gap in graph.gaps if gap.subject_id not in closed]
    for id in closed:
        graph.columns[id] = graph.columns[id]._replace(status=Status.TRACED)
