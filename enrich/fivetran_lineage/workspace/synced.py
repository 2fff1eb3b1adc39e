"""What the last sync worked out, read back from the store."""

from collections.abc import Collection
from typing import NamedTuple

from fivetran_lineage.graph.model import Graph
from fivetran_lineage.pii import Pii
from fivetran_lineage.store.graph import load_graph, of_one_sync
from fivetran_lineage.store.store import Store


class TracedSql(NamedTuple):
    table_id: str
    sql_text: str


def synced_graph(store: Store) -> Graph:
    return of_one_sync(store, load_graph)


def read_pii(store: Store) -> dict[str, Pii]:
    return {pii.column_id: pii for pii in sorted(store.read("pii_columns", Pii))}


def read_sql(store: Store, table_ids: Collection[str] | None = None) -> dict[str, str]:
    if table_ids is None:
        return dict(store.read("traced_sql", TracedSql))
    return dict(store.read_matching("traced_sql", TracedSql, "table_id", table_ids))


def read_origins(store: Store, column_ids: Collection[str] | None = None) -> dict[str, list[str]]:
    """For each column, the origins whose values reach it."""
    origins: dict[str, list[str]] = {}
    for where in (
        ["true"] if column_ids is None else store.warehouse.in_conditions("column_id", column_ids)
    ):
        rows = store.stream("graph_reach", ["column_id", "origin_id"], f"carries_value and {where}")
        for id, origin_id in rows:
            origins.setdefault(id, []).append(origin_id)
    for each in origins.values():
        each.sort()
    return origins
