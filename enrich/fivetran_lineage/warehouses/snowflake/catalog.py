"""Lists Snowflake's columns: a query for each database, and narrower ones only if it refuses."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.graph.ids import column_ids, table_id
from fivetran_lineage.warehouses.base import Row
from fivetran_lineage.warehouses.snowflake.session import Denied, NotFound, Session, TooMuchData
from fivetran_lineage.warehouses.snowflake.sql import literal, quote

_COLUMNS = """
    select t.table_schema, t.table_name, t.table_type, t.is_dynamic, t.is_iceberg, t.table_owner,
           t.comment, c.ordinal_position, c.column_name, c.data_type, c.numeric_precision,
           c.numeric_scale, c.comment
    from {database}.information_schema.tables as t
    join {database}.information_schema.columns as c
        on c.table_schema = t.table_schema and c.table_name = t.table_name
    where t.table_schema <> 'INFORMATION_SCHEMA'{conditions}
"""


class _Listed(NamedTuple):
    schema: str
    table: str
    table_type: str
    is_dynamic: str | None
    is_iceberg: str | None
    owner: str | None
    table_comment: str | None
    position: int
    column: str
    data_type: str
    precision: int | None
    scale: int | None
    comment: str | None

    def row(self, database: str) -> Row:
        table = (database, self.schema, self.table, self.kind, self.table_comment)
        return (*table, self.column, self.full_type, self.comment)

    @property
    def kind(self) -> str:
        if self.is_dynamic == "YES":  # There is no ALTER DYNAMIC ICEBERG TABLE.
            return "dynamic table"
        if self.is_iceberg == "YES":
            return "iceberg table"
        is_plain = self.table_type in ("BASE TABLE", "TEMPORARY TABLE")
        return "table" if is_plain else self.table_type.lower()

    @property
    def full_type(self) -> str:
        """Without a text's length, which Fivetran widens as longer values arrive."""
        is_number = self.data_type == "NUMBER" and self.precision is not None
        return f"NUMBER({self.precision},{self.scale})" if is_number else self.data_type


class ColumnLister:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The role that owns each table that has been listed, by the table's id.
        self.owners: dict[str, str | None] = {}
        self._columns: dict[str, set[str]] = {}

    def list_columns(self, database: str, schemas: Collection[str]) -> list[Row]:
        name = self._spelled(database)
        if name is None:
            return []
        # Exact names, since Snowflake cannot narrow its search by a function of a column.
        spellings = sorted({each for schema in schemas for each in (schema, schema.upper())})
        try:
            listed = self._in_schemas(name, spellings)
        except (NotFound, Denied):
            return []
        # Of two tables that differ only by case the last counts: the one that needs no quotes.
        listed.sort(key=lambda c: (c.schema.swapcase(), c.table.swapcase(), c.position))
        owners = {(c.schema, c.table): c.owner for c in listed}
        self.owners |= {table_id(name, *place): owner for place, owner in owners.items()}
        for c in listed:
            self._columns.setdefault(table_id(name, c.schema, c.table), set()).add(c.column)
        return [column.row(name) for column in listed]

    def list_table(self, database: str, schema: str, table: str) -> list[Row]:
        try:
            listed = self._select(database, table_schema=[schema], table_name=[table])
        except (NotFound, Denied):
            return []
        return [column.row(database) for column in sorted(listed, key=lambda c: c.position)]

    def column_id(self, table: str, column: str) -> str:
        """An id keeps its case only if the table, as it was listed, has another such column."""
        alike = (name for name in self._columns.get(table, ()) if name.lower() == column.lower())
        return column_ids(table, [column, *alike])[0]

    def is_imported(self, database: str) -> bool:
        """A share or an application is its provider's, and no grant lets us change it."""
        return self._databases.get(database) in ("IMPORTED DATABASE", "APPLICATION")

    @cached_property
    def _databases(self) -> dict[str, str]:
        return {each["name"]: each["kind"] for each in self._session.show("terse databases")}

    def _spelled(self, database: str) -> str | None:
        """dbt leaves names unquoted by default, so upper case is the likeliest spelling."""
        alike = (name for name in self._databases if name.lower() == database.lower())
        return min(alike, key=lambda name: (name != name.upper(), name != database), default=None)

    def _in_schemas(self, database: str, schemas: list[str]) -> list[_Listed]:
        try:
            return self._select(database, table_schema=schemas)
        except TooMuchData:
            if len(schemas) == 1:
                return self._in_tables(database, schemas[0], self._tables(database, schemas[0]))
        halves = _halves(schemas or self._schemas(database))
        return [column for half in halves for column in self._in_schemas(database, half)]

    def _in_tables(self, database: str, schema: str, tables: list[str]) -> list[_Listed]:
        """For tables that are known to be too much at once."""
        listed: list[_Listed] = []
        for half in _halves(tables):
            try:
                listed += self._select(database, table_schema=[schema], table_name=half)
            except TooMuchData:
                if len(half) == 1:
                    raise
                listed += self._in_tables(database, schema, half)
        return listed

    def _select(self, database: str, **wanted: list[str]) -> list[_Listed]:
        conditions = "".join(
            f" and {view}.{column} in ({', '.join(map(literal, names))})"
            for column, names in wanted.items()
            for view in "tc"
            if names
        )
        sql = _COLUMNS.format(database=quote(database), conditions=conditions)
        return list(map(_Listed._make, self._session.query(sql)))

    def _schemas(self, database: str) -> list[str]:
        sql = f"select schema_name from {quote(database)}.information_schema.schemata"
        return sorted(name for (name,) in self._session.query(sql) if name != "INFORMATION_SCHEMA")

    def _tables(self, database: str, schema: str) -> list[str]:
        sql = (
            f"select table_name from {quote(database)}.information_schema.tables "
            f"where table_schema = {literal(schema)}"
        )
        return sorted(name for (name,) in self._session.query(sql))


def _halves(names: list[str]) -> list[list[str]]:
    middle = len(names) // 2
    return [half for half in (names[:middle], names[middle:]) if half]
