"""Unity Catalog's tags. A key needs no creating, and is the same key whoever sets it."""

from collections.abc import Iterator, Mapping, Sequence

from more_itertools import map_reduce

from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import ObjectTags, TagChange, TagsOn, WarehouseError
from fivetran_lineage.warehouses.databricks import catalog
from fivetran_lineage.warehouses.databricks.session import Session
from fivetran_lineage.warehouses.databricks.sql import literal, quote

_OF_PERSONAL_DATA = ("pii_class", "pii_handling")
#: A table's columns hold 1,000 tags between them. Five on each of these leave room for people's.
_MOST_COLUMNS_WITH_SOURCES = 150


class UnityTags(ObjectTags):
    def __init__(self, session: Session) -> None:
        self._session = session

    def creation_statements(self, meanings: Mapping[str, str]) -> list[str]:
        return []

    def as_set(self, relation: Relation, column: str | None, name: str, value: str) -> str | None:
        is_wide = len(relation.columns) > _MOST_COLUMNS_WITH_SOURCES
        if column is not None and is_wide and name not in _OF_PERSONAL_DATA:
            return None
        return super().as_set(relation, column, name, value.strip())

    def read(self, relations: Sequence[Relation]) -> dict[str, TagsOn | WarehouseError]:
        found: dict[str, TagsOn | WarehouseError] = {}
        for database, some in map_reduce(relations, lambda each: each.database).items():
            schemas, tables = {r.schema for r in some}, [some[0].name] if len(some) == 1 else []
            try:
                rows = catalog.read(self._session, catalog.ALL_TAGS, database, schemas, tables)
            except WarehouseError as error:
                found |= {relation.id: error for relation in some}
                continue
            by_table = map_reduce(rows, lambda row: table_id(*row[:3]), lambda row: row[3:])
            for relation in some:
                names = {column.name.lower(): column.name for column in relation.columns}
                found[relation.id] = {
                    (column and names.get(column.lower(), column), name): value
                    for column, name, value in by_table.get(relation.id, ())
                }
        return found

    def statements(
        self, relation: Relation, changes: Sequence[TagChange]
    ) -> Iterator[tuple[str, Sequence[TagChange]]]:
        """No statement takes two columns. Personal data goes first: a policy may wait for it."""
        ordered = sorted(changes, key=lambda change: change.name not in _OF_PERSONAL_DATA)
        groups = map_reduce(ordered, lambda change: (change.column, change.value is None))
        for (column, removes), group in groups.items():
            # ALTER VIEW has no clause for a column, but ALTER TABLE takes a view's.
            kind = "table" if column is not None and relation.kind == "view" else relation.kind
            clause = "" if column is None else f" alter column {quote(column)}"
            tags = (literal(c.name) + ("" if removes else f" = {literal(c.value)}") for c in group)
            change = f"{'unset' if removes else 'set'} tags ({', '.join(tags)})"
            yield f"alter {kind} {quote(*relation[:3])}{clause} {change}", group

    def explain(self, error: WarehouseError, relation: Relation | None) -> str:
        return str(error)
