"""Postgres, through the driver that dbt-postgres installs."""

import io
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from typing import Any

import psycopg2

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.warehouses.base import (
    ConnectionLost,
    Row,
    Warehouse,
    WarehouseError,
    reread_in_batches,
)
from fivetran_lineage.warehouses.profiles import Target

_ALIASES = {"database": "dbname", "pass": "password"}
_PASSED_ON = ("host", "port", "user", "password", "dbname", "connect_timeout", "keepalives_idle")
_TLS = ("sslmode", "sslcert", "sslkey", "sslrootcert")
#: A peer that has vanished is noticed in two minutes, and not in the system's two hours.
_KEEPALIVES = {"keepalives_idle": 60, "keepalives_interval": 10, "keepalives_count": 6}
_INSUFFICIENT_PRIVILEGE, _LOCK_TIMEOUT, _CANCELLED = "42501", "55P03", "57014"
_COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r", "\0": ""})

# Unlike information_schema, pg_catalog has comments and materialized views.
_COLUMNS = """
    select current_database(), n.nspname, c.relname,
           case c.relkind
               when 'v' then 'view' when 'm' then 'materialized view'
               when 'f' then 'foreign table' else 'table'
           end,
           of_table.description, a.attname, format_type(a.atttypid, a.atttypmod),
           of_column.description
    from pg_class as c
    join pg_namespace as n on n.oid = c.relnamespace
    join pg_attribute as a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    left join pg_description as of_table
        on (of_table.objoid, of_table.classoid, of_table.objsubid) = (c.oid, c.tableoid, 0)
    left join pg_description as of_column
        on (of_column.objoid, of_column.classoid, of_column.objsubid)
            = (c.oid, c.tableoid, a.attnum)
    where c.relkind in ('r', 'p', 'v', 'm', 'f')
        and n.nspname !~ '^(pg_|information_schema$)' and {database} and {schemas}
    order by n.nspname, c.relname, a.attnum
"""


class Postgres(Warehouse):
    def __init__(self, target: Target) -> None:
        self._target = target
        settings = {_ALIASES.get(key, key): value for key, value in target.settings.items()}
        options: dict[str, Any] = {"connect_timeout": 10, "client_encoding": "utf8", **_KEEPALIVES}
        options |= {key: settings[key] for key in (*_PASSED_ON, *_TLS) if settings.get(key)}
        try:
            self._connection = psycopg2.connect(application_name="fivetran_lineage", **options)
        except psycopg2.Error as error:
            why = self._message(error)
            raise InputError(f"Cannot connect to Postgres: {why}. Run `dbt debug`.") from None
        self._connection.autocommit = True
        # A pooler tells its client a made-up id, and ends backends whose clients live on.
        told = self._connection.get_backend_pid()
        self.session_id = f"case when pg_backend_pid() = {told} then {told} end"
        self._thread = ThreadPoolExecutor(1)
        self.query("set standard_conforming_strings = on")  # `literal` relies on it.
        # The server, for its part, must not keep the locks of a machine that has vanished.
        self.query("; ".join(f"set tcp_{name} = {value}" for name, value in _KEEPALIVES.items()))
        if role := settings.get("role"):
            self.query(f"set role {role}")  # As dbt does: the profile may quote it or not.

    def query(self, sql: str) -> list[Row]:
        return self._run(lambda cursor: cursor.execute(sql))

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> list[Row]:
        in_database = self.is_one_of("current_database()", [database])
        in_schemas = self.is_one_of("n.nspname", schemas)
        return self.query(_COLUMNS.format(database=in_database, schemas=in_schemas))

    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        return reread_in_batches(relations, self.comment_batch, self._columns_of)

    def _columns_of(self, relations: list[Relation]) -> list[Row]:
        names = ", ".join(f"({self.literal(r.schema)}, {self.literal(r.name)})" for r in relations)
        sql = _COLUMNS.format(database="true", schemas=f"(n.nspname, c.relname) in ({names})")
        return self.query(sql)

    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        end = "".join(f"\t{value}" for value in same.values()) + "\n"
        lines = ("\t".join(map(_copy_field, row)) + end for row in rows)
        data = io.BytesIO("".join(lines).encode(errors="replace"))
        sql = f"copy {self.name(table)} ({', '.join([*columns, *same])}) from stdin"
        self._run(lambda cursor: cursor.copy_expert(sql, data))

    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        if keys:
            yield f"{column} in (select unnest(array[{', '.join(map(self.literal, keys))}]))"

    def is_true_of_all_rows(self, condition: str) -> bool:
        with suppress(WarehouseError), self.transaction():
            self.query("set local row_security = off")  # A policy then fails the query.
            return bool(self.query(f"select {condition}")[0][0])
        return False

    def execute(self, sql: str) -> int:
        return int(self._run(lambda cursor: cursor.execute(sql), count=True)[0][0])

    def execute_aside(self, sql: str) -> int:
        with closing(Postgres(self._target)) as other:
            return other.execute(sql)

    def view_definitions(self, database: str, schema: str) -> list[Row]:
        """The information schema would show them only to their owner."""
        in_schema = f"schemaname = {self.literal(schema)}"
        return self.query(f"select viewname, definition from pg_views where {in_schema}")

    def has_ended(self, session_id: int) -> bool:
        return not self.query(f"select 1 from pg_stat_activity where pid = {session_id}")

    def _run(self, send: Callable[[Any], None], count: bool = False) -> list[Row]:
        """In another thread, since the driver is deaf to signals while it waits for the server."""

        def run() -> list[Row]:
            with self._connection.cursor() as cursor:
                send(cursor)
                if count:
                    return [(cursor.rowcount,)]
                return cursor.fetchall() if cursor.description else []

        running = self._thread.submit(run)
        try:
            return running.result()
        except psycopg2.Error as error:
            raise self._refusal(error) from None
        except KeyboardInterrupt:
            while not running.done():  # A cancel that comes before the statement does nothing.
                with suppress(psycopg2.Error):
                    self._connection.cancel()
                wait([running], timeout=1)
            raise

    def _refusal(self, error: psycopg2.Error) -> LineageError:
        message = self._message(error)
        if error.pgcode == _INSUFFICIENT_PRIVILEGE and "must be owner" in message:
            message += ". Only its owner may comment on it: GRANT that role TO the profile's user"
        elif self._connection.closed:
            return ConnectionLost(f"The connection to Postgres was lost ({message}). Run again.")
        elif error.pgcode in (_LOCK_TIMEOUT, _CANCELLED) and "timeout" in message:
            message += ". Run again, or raise that timeout for the profile's user"
        return WarehouseError(f"{message}.")

    def _message(self, error: psycopg2.Error) -> str:
        lines = self._target.without_secrets(str(error)).strip().splitlines()
        return lines[0].rstrip(".") if lines else "the connection was lost"


def _copy_field(value: object) -> str:
    return "\\N" if value is None else str(value).translate(_COPY_ESCAPES)
