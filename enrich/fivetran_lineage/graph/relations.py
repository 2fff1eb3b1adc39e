"""Tables and views as a warehouse, or dbt's catalog of it, lists them."""

from collections.abc import Iterable
from typing import NamedTuple

from fivetran_lineage.graph.ids import column_ids, table_id


class RelationColumn(NamedTuple):
    name: str
    data_type: str | None = None
    comment: str | None = None


class Relation(NamedTuple):
    """Names are spelled exactly as the warehouse stores them."""

    database: str
    schema: str
    name: str
    #: The words that name it in DDL, such as "table" or "materialized view".
    kind: str = "table"
    comment: str | None = None
    columns: tuple[RelationColumn, ...] = ()
    #: The nested fields that take comments of their own, each named by its path: `address.city`.
    fields: tuple[RelationColumn, ...] = ()

    @property
    def id(self) -> str:
        return table_id(self.database, self.schema, self.name)

    def columns_by_id(self) -> dict[str, RelationColumn]:
        ids = column_ids(self.id, [column.name for column in self.columns])
        return dict(zip(ids, self.columns, strict=True))

    def subjects_by_id(self) -> dict[str, RelationColumn]:
        """Its columns and its nested fields."""
        ids = column_ids(self.id, [field.name for field in self.fields])
        return self.columns_by_id() | dict(zip(ids, self.fields, strict=True))

    def with_comments(self, texts: dict[str | None, str | None]) -> "Relation":
        """They are given by column name. The name None is the relation itself."""
        columns, fields = (
            tuple(c._replace(comment=texts[c.name]) if c.name in texts else c for c in some)
            for some in (self.columns, self.fields)
        )
        return self._replace(comment=texts.get(None, self.comment), columns=columns, fields=fields)


Catalog = dict[str, Relation]


def catalog_of(relations: Iterable[Relation]) -> Catalog:
    return {relation.id: relation for relation in relations}
