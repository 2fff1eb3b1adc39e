"""Snowflake, through the connector that dbt-snowflake installs."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import ObjectTags, Row, Warehouse, WarehouseError, as_catalog
from fivetran_lineage.warehouses.profiles import Target
from fivetran_lineage.warehouses.snowflake import sql as snowflake_sql
from fivetran_lineage.warehouses.snowflake.catalog import ColumnLister
from fivetran_lineage.warehouses.snowflake.foreign_tags import read_foreign_tags
from fivetran_lineage.warehouses.snowflake.session import Denied, Session
from fivetran_lineage.warehouses.snowflake.sql import lists, literal
from fivetran_lineage.warehouses.snowflake.tags import SnowflakeTags


class Snowflake(Warehouse):
    #: Each of its statements is about one relation anyway.
    comment_batch = 1
    #: With its escapes, a literal of this length still fits a statement.
    longest_text = 200_000

    def __init__(self, target: Target, project_dir: Path) -> None:
        self._session = Session(target, project_dir)
        self._lister = ColumnLister(self._session)

    def query(self, sql: str) -> list[Row]:
        return self._session.query(sql)

    def stream(self, sql: str) -> Iterable[Row]:
        return self._session.stream(sql)

    def close(self) -> None:
        self._session.close()

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> list[Row]:
        return self._lister.list_columns(database, schemas)

    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        for relation in relations:
            yield as_catalog(self._lister.list_table(*relation[:3])).get(relation.id, relation)

    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        # Literals, because the connector binds many rows through a stage, which takes a privilege.
        start = f"insert into {self.name(table)} ({', '.join([*columns, *same])}) values"
        for values in lists(f"({', '.join(map(literal, (*r, *same.values())))})" for r in rows):
            self.query(f"{start} {values}")

    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        return (f"{column} in ({listed})" for listed in lists(map(literal, keys)))

    def execute_aside(self, sql: str) -> int:
        """Threads may share a session, and a second one could ask the user to sign in again."""
        return self.execute(sql)

    def overwrite(self, table: Relation, query: str) -> None:
        self.query(f"insert overwrite into {self.name(table)} {query}")

    def view_definitions(self, database: str, schema: str) -> list[Row]:
        views = f"{self.quote(database)}.information_schema.views"
        in_schema = f"table_schema = {literal(schema)}"
        return self.query(f"select table_name, view_definition from {views} where {in_schema}")

    def fold(self, name: str) -> str:
        return name.upper()

    def is_read_only(self, database: str) -> bool:
        return self._lister.is_imported(database)

    def run_together(self, statements: Sequence[str]) -> None:
        """DDL commits by itself, so a transaction would only add round trips."""
        for statement in statements:
            self.query(statement)

    def literal(self, text: str | None) -> str:
        return literal(text)

    def comment_statements(
        self, relation: Relation, comments: dict[str | None, str | None]
    ) -> list[str]:
        return snowflake_sql.comment_statements(relation, comments)

    def explain(self, error: WarehouseError, relation: Relation) -> str:
        if not isinstance(error, Denied):
            return str(error)
        owner = self._lister.owners.get(relation.id)
        grant = f"GRANT ROLE {self.quote(owner or '<its owner>')} TO ROLE {self._session.role};"
        return f"{error} Only its owner may comment on it. Run: {grant}"

    def foreign_column_tags(self, databases: Iterable[str]) -> dict[str, dict[str, str]]:
        return read_foreign_tags(self._session, self._lister, databases)

    def object_tags(self, database: str, schema: str) -> ObjectTags:
        return SnowflakeTags(self._session, database, schema, self._lister.owners)
