"""Snowflake, through the connector that dbt-snowflake installs."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.warehouses.base import ObjectTags, Row, Warehouse, WarehouseError
from fivetran_lineage.warehouses.profiles import Target
from fivetran_lineage.warehouses.snowflake import sql as snowflake_sql
from fivetran_lineage.warehouses.snowflake.catalog import ColumnLister
from fivetran_lineage.warehouses.snowflake.foreign_tags import read_foreign_tags
from fivetran_lineage.warehouses.snowflake.session import Denied, Session
from fivetran_lineage.warehouses.snowflake.sql import lists, literal
from fivetran_lineage.warehouses.snowflake.tags import SnowflakeTags


class Snowflake(Warehouse):
    def __init__(self, target: Target, project_dir: Path) -> None:
        self._session = Session(target, project_dir)
        self._lister = ColumnLister(self._session)

    def query(self, sql: str) -> list[Row]:
        return self._session.query(sql)

    def close(self) -> None:
        self._session.close()

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> list[Row]:
        return self._lister.list_columns(database, schemas)

    def list_relation(self, relation: Relation) -> list[Row]:
        return self._lister.list_table(*relation[:3])

    def insert(self, table: Relation, columns: Sequence[str], rows: Sequence[Row]) -> None:
        # Literals, because the connector binds many rows by creating a stage, and DDL commits.
        for values in lists(f"({', '.join(map(literal, row))})" for row in rows):
            self.query(f"insert into {self.name(table)} ({', '.join(columns)}) values {values}")

    def among(self, column: str, keys: Collection[str]) -> Iterator[str]:
        return (f"{column} in ({listed})" for listed in lists(map(literal, keys)))

    def checksum(self, columns: Sequence[str]) -> str:
        return f"sum(hash({', '.join(columns)}))"

    def lock(self, table: Relation) -> None:
        # There is no LOCK statement, but an UPDATE holds its table until the transaction ends.
        column = self.quote(table.columns[0].name)
        self.query(f"update {self.name(table)} set {column} = {column}")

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
