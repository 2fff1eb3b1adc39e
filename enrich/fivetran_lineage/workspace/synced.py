"""What the last sync worked out, read back from the store."""

from typing import NamedTuple

from fivetran_lineage.graph.model import Graph
from fivetran_lineage.pii import Pii
from fivetran_lineage.store.graph import load_graph, of_one_sync
from fivetran_lineage.store.store import Store


class TracedSql(NamedTuple):
    table_id: str
    sql_text: str


class Synced(NamedTuple):
    graph: Graph
    #: For each column, the origins whose values reach it.
    origins: dict[str, list[str]]
    pii: dict[str, Pii]


def synced_graph(store: Store) -> Graph:
    return of_one_sync(store, load_graph)


def read_synced(store: Store) -> Synced:
    return of_one_sync(store, _read_all)


def read_pii(store: Store) -> dict[str, Pii]:
    return {pii.column_id: pii for pii in sorted(store.read("pii_columns", Pii))}


def read_sql(store: Store) -> dict[str, str]:
    return dict(store.read("traced_sql", TracedSql))


def read_origins(store: Store) -> dict[str, list[str]]:
    origins: dict[str, list[str]] = {}
    for id, origin_id in store.stream("graph_reach", ["column_id", "origin_id"], "carries_value"):
        origins.setdefault(id, []).append(origin_id)
    for each in origins.values():
        each.sort()
    return origins


def _read_all(store: Store) -> Synced:
    return Synced(load_graph(store), read_origins(store), read_pii(store))
