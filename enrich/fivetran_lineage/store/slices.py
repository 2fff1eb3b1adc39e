"""Loads the part of the stored graph that one question needs, with a query for each hop."""

from collections.abc import Collection

from fivetran_lineage.graph.model import Column, Dependency, Edge, Gap, Graph, Table
from fivetran_lineage.store.graph import load_columns, load_edges
from fivetran_lineage.store.store import Store


def load_outline(store: Store) -> Graph:
    """All but the edges, and the columns that have no gap."""
    with_gap = f"column_id in (select subject_id from {store.name('graph_gaps')})"
    return Graph(
        {table.table_id: table for table in store.read("graph_tables", Table)},
        {column.column_id: column for column in store.read("graph_columns", Column, with_gap)},
        [],
        store.read("graph_dependencies", Dependency),
        store.read("graph_gaps", Gap),
    )


def columns_ending_in(store: Store, ending: str) -> list[Column]:
    name = """lower(trim(replace(name, '"', '')))"""
    where = f"right({name}, {len(ending)}) = {store.warehouse.literal(ending)}"
    return store.read("graph_columns", Column, where)


def columns_of(store: Store, table_ids: Collection[str]) -> list[Column]:
    return sorted(load_columns(store, "table_id", table_ids).values(), key=lambda c: c[3])


def load_slice(store: Store, outline: Graph, starts: Collection[str], down: bool) -> Graph:
    """Adds the edges that lead from these columns, or to them, and all into a column on the way."""
    edges: set[Edge] = set()
    reached, frontier = set(starts), set(starts)
    while frontier:
        found = load_edges(store, "from_id" if down else "to_id", frontier)
        edges.update(found)
        frontier = {e.to_id if down else e.from_id for e in found} - reached - outline.tables.keys()
        reached |= frontier
    if down:
        edges.update(load_edges(store, "to_id", reached))
    ids = reached | {edge.from_id for edge in edges}
    columns = load_columns(store, "column_id", ids)
    return Graph(
        outline.tables, outline.columns | columns, list(edges), outline.dependencies, outline.gaps
    )
