"""Redshift, signed in to by dbt-redshift's own code."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import Any

import redshift_connector
from dbt.adapters.redshift.connections import RedshiftCredentials, get_connection_method
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.warehouses.base import (
    ConnectionLost,
    Row,
    Warehouse,
    WarehouseError,
    lists,
    reread_in_batches,
)
from fivetran_lineage.warehouses.profiles import Target

#: A statement may have 16 MB, and the time to plan a list grows faster than its length.
_LIST_BYTES, _LIST_ITEMS = 4_000_000, 10_000
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "''", "\0": ""})
_DENIED = "42501"
#: Redshift has rolled the statement back, so it can be sent again.
_CONFLICT = re.compile(
    r"^1023\b|serializable isolation violation|concurrent transaction|deadlock detected"
    r"|could not open relation with OID",
    re.IGNORECASE,
)
_ATTEMPTS = 8
_LATE_BINDING, _EXTERNAL = "late-binding view", "external table"

_TYPE = """
    c.data_type || case
        when c.data_type like 'character%' and c.character_maximum_length is not null
            then '(' || cast(c.character_maximum_length as varchar) || ')'
        when c.data_type = 'numeric' and c.numeric_precision is not null
            then '(' || cast(c.numeric_precision as varchar) || ','
                || cast(coalesce(c.numeric_scale, 0) as varchar) || ')'
        else ''
    end
"""
# Unlike pg_attribute, these have the columns of late-binding views and of external tables.
_COLUMNS = f"""
    select current_database(), c.table_schema, c.table_name,
        case
            when t.table_type like 'EXTERNAL%' then '{_EXTERNAL}'
            when v.definition ilike '%create materialized view%' then 'materialized view'
            when v.definition ilike '%with no schema binding%' then '{_LATE_BINDING}'
            when t.table_type = 'VIEW' then 'view'
            else 'table'
        end,
        t.remarks, c.column_name, {_TYPE}, c.remarks
    from svv_columns as c
    join svv_tables as t on t.table_schema = c.table_schema and t.table_name = c.table_name
    left join pg_views as v on v.schemaname = c.table_schema and v.viewname = c.table_name
    where c.table_schema !~ '^(pg_|information_schema$)' and ({{}})
    order by c.table_schema, c.table_name, c.ordinal_position
"""
# These see the cluster's other databases and its datashares, but only 256 bytes of a comment.
_COLUMNS_ELSEWHERE = f"""
    select c.database_name, c.schema_name, c.table_name,
        case when t.table_type = 'VIEW' then 'view' else 'table' end,
        t.remarks, c.column_name, {_TYPE}, c.remarks
    from svv_all_columns as c
    join svv_all_tables as t on t.database_name = c.database_name
        and t.schema_name = c.schema_name and t.table_name = c.table_name
    where c.schema_name !~ '^(pg_|information_schema$)' and {{}} and {{}}
    order by c.schema_name, c.table_name, c.ordinal_position
"""


class _Conflict(WarehouseError):
    """Another transaction wrote to the same table."""


class Redshift(Warehouse):
    types: Mapping[str, str] = {"text": "varchar(65535)"}
    #: A value holds 65,535 bytes, and our views join two texts at most.
    longest_text = 30_000
    #: So that the post-hook, which cannot put pieces together, finds each comment whole.
    longest_comments = (7_500, 7_500)

    def __init__(self, target: Target) -> None:
        self._target = target
        self._connection: Any = self._connect()

    def _connect(self) -> Any:
        try:
            settings = RedshiftCredentials.translate_aliases(dict(self._target.settings))
            connection = get_connection_method(RedshiftCredentials.from_dict(settings))()
            connection.commit()  # Of `set role`, if the profile has turned autocommit off.
        except Exception as error:  # The adapter, the driver and boto each have their own.
            why = self._message(error)
            raise InputError(f"Cannot connect to Redshift: {why}. Run `dbt debug`.") from None
        connection.autocommit = True
        connection.max_prepared_statements = 0  # Few of ours repeat, and some are megabytes long.
        return connection

    def query(self, sql: str) -> list[Row]:
        return _retrying()(self._send, sql)[0]

    def execute(self, sql: str) -> int:
        return _retrying()(self._send, sql)[1]

    def execute_aside(self, sql: str) -> int:
        with closing(Redshift(self._target)) as other:
            return other.execute(sql)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        with suppress(redshift_connector.Error, OSError):
            if connection:
                connection.close()

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> list[Row]:
        if self.is_read_only(database):
            places = (("c.database_name", [database]), ("c.schema_name", schemas))
            return self.query(_COLUMNS_ELSEWHERE.format(*(self.is_one_of(*p) for p in places)))
        return self.query(_COLUMNS.format(self.is_one_of("c.table_schema", schemas)))

    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        return reread_in_batches(relations, self.comment_batch, self._columns_of)

    def _columns_of(self, relations: list[Relation]) -> list[Row]:
        names = (
            f"(c.table_schema = {self.literal(each.schema)} "
            f"and c.table_name = {self.literal(each.name)})"
            for each in relations
        )
        return self.query(_COLUMNS.format(" or ".join(names)))

    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        # Many rows in a statement. COPY would need a bucket and a role, which a profile lacks.
        start = f"insert into {self.name(table)} ({', '.join([*columns, *same])}) values"
        written = (f"({', '.join(map(self.literal, (*row, *same.values())))})" for row in rows)
        for values in lists(written, _LIST_BYTES, _LIST_ITEMS):
            self.execute(f"{start} {values}")

    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        listed = lists(map(self.literal, keys), _LIST_BYTES, _LIST_ITEMS)
        return (f"{column} in ({each})" for each in listed)

    def literal(self, text: object) -> str:
        if text is None or isinstance(text, bool | int | float):
            return "null" if text is None else str(text).lower()
        return f"'{str(text).translate(_ESCAPES)}'"

    def view_definitions(self, database: str, schema: str) -> list[Row]:
        in_schema = f"schemaname = {self.literal(schema)}"
        return self.query(f"select viewname, definition from pg_views where {in_schema}")

    def is_read_only(self, database: str) -> bool:
        """COMMENT reaches no other database than the connection's."""
        return database.lower() != self._database

    @cached_property
    def _database(self) -> str:
        settings = self._target.settings
        return str(settings.get("dbname") or settings.get("database")).lower()

    def without_comments(self, relation: Relation, of_columns: bool) -> str | None:
        if relation.kind == _LATE_BINDING and of_columns:
            return "the columns of late-binding views"
        return "external tables" if relation.kind == _EXTERNAL else None

    def comment_statements(
        self, relation: Relation, comments: dict[str | None, str | None]
    ) -> list[str]:
        kind = "view" if relation.kind.endswith("view") else "table"
        return super().comment_statements(relation._replace(kind=kind), comments)

    def run_together(self, statements: Sequence[str]) -> None:
        """The driver takes one statement at a time. A conflict starts them all again."""
        for attempt in _retrying():
            with attempt:
                try:
                    for statement in ("begin", *statements, "commit"):
                        self._send(statement)
                except WarehouseError:
                    self._send("rollback")
                    raise

    def run_each(self, groups: Sequence[Sequence[str]]) -> list[WarehouseError | None]:
        errors: list[WarehouseError | None] = []
        for group in groups:
            try:
                self.run_together(group)
                errors.append(None)
            except WarehouseError as error:
                errors.append(error)
        return errors

    def _send(self, sql: str) -> tuple[list[Row], int]:
        self._connection = self._connection or self._connect()
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(sql.encode(errors="replace").decode())
                rows = list(map(tuple, cursor.fetchall())) if cursor.description else []
                return rows, cursor.rowcount
        except (redshift_connector.Error, OSError) as error:
            raise self._refusal(error, sql) from None
        except KeyboardInterrupt:
            self.close()  # The reply that is still to come would be taken for the next one's.
            raise

    def _refusal(self, error: Exception, sql: str) -> LineageError:
        message, fields = self._message(error), _fields(error)
        if not fields or fields.get("S") == "FATAL":
            self.close()
            return ConnectionLost(f"The connection to Redshift was lost ({message}). Run again.")
        if _CONFLICT.search(message):
            return _Conflict(f"{message}: other runs kept writing to the same table. Run again.")
        if fields.get("C") == _DENIED:
            return WarehouseError(f"{message}. {self._remedy(message, sql)}".strip())
        return WarehouseError(f"{message}.")

    def _remedy(self, message: str, sql: str) -> str:
        user = self.quote(str(self._target.settings.get("user") or "<the profile's user>"))
        if "must be owner" in message:
            return f"Only its owner or a superuser may comment on it, and {user} is neither."
        if not (denied := re.search(r"permission denied for (schema|\w+) (.+)", message)):
            return ""
        kind, name = denied.groups()
        if kind == "schema":
            return f"Run: GRANT USAGE ON SCHEMA {self.quote(name)} TO {user};"
        # Redshift names neither the table's schema nor the privilege.
        paths = re.findall(rf'"(?:[^"]|"")+"\.{re.escape(self.quote(name))}', sql)
        verb = sql.split()[0].upper()
        rights = f"SELECT, {verb}" if verb in ("INSERT", "UPDATE", "DELETE") else "SELECT"
        return f"Run: GRANT {rights} ON {paths[0] if paths else self.quote(name)} TO {user};"

    def _message(self, error: Exception) -> str:
        lines = self._target.without_secrets(_fields(error).get("M") or str(error)).splitlines()
        return " ".join(line.strip() for line in lines[:2]).rstrip(".") or "no reason was given"


def _fields(error: Exception) -> dict[str, str]:
    """Those of the server's error message, if it was the server that refused."""
    return error.args[0] if error.args and isinstance(error.args[0], dict) else {}


def _retrying() -> Retrying:
    return Retrying(
        retry=retry_if_exception_type(_Conflict),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=wait_random_exponential(0.2, max=10),
        reraise=True,
    )
