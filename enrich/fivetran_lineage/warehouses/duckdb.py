"""DuckDB."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.warehouses.base import Row, Warehouse, WarehouseError
from fivetran_lineage.warehouses.profiles import Target, dbt_directory

#: A profile with only these keys needs none of dbt-duckdb's set-up, which is slow to import.
_PLAIN_KEYS = {"type", "path", "schema", "database", "threads"}
_ROWS_AT_ONCE = 20_000
#: Beyond it DuckDB uses the disk. Left alone, it would keep all that it reads and writes in memory.
#: Some joins cannot use the disk, so a statement that runs out gets the next of these.
_MEMORY, _MORE_MEMORY, _THREADS = "600MB", ("1GB", "2GB", "4GB", "8GB"), 2
#: Each checkpoint writes the definitions of all tables again, so they must be rare.
_LOG_SIZE = "200MB"
_BYTES_PER_INSERT = 16_000_000

_COLUMNS = """
    select c.database_name, c.schema_name, c.table_name, coalesce(r.kind, 'table'), r.comment,
           c.column_name, c.data_type, c.comment
    from duckdb_columns() as c
    left join (
        select database_name, table_oid as oid, 'table' as kind, comment from duckdb_tables()
        where {with_table_comments}
        union all
        select database_name, view_oid, 'view', comment from duckdb_views()
    ) as r on r.oid = c.table_oid and r.database_name = c.database_name
    where not c.internal and {database} and {schemas}
    order by c.schema_name, c.table_name, c.column_index
"""


class DuckDB(Warehouse):
    def __init__(self, target: Target, project_dir: Path, read_only: bool) -> None:
        self._target = target
        path = str(target.settings.get("path", ":memory:"))
        directory = dbt_directory(target, project_dir)
        self._attached = target.settings.get("attach") or []
        paths = (path, *(str(a.get("path")) for a in self._attached if not a.get("read_only")))
        self.is_exclusive = all(map(_is_file, self._attached)) and not any(map(_is_remote, paths))
        for each in (path, *(str(a.get("path")) for a in self._attached if _is_file(a))):
            _require_database(each, directory)
        self._more_memory: Sequence[str] = (
            _MORE_MEMORY if target.settings.keys() <= _PLAIN_KEYS else ()
        )
        try:
            with chdir(directory):
                self._connection = _connect(target.settings, path, read_only)
        except Exception as error:  # dbt-duckdb and its plugins raise errors of many kinds.
            raise _cannot_open(path, target.without_secrets(str(error))) from None

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self._explained():
            return self._with_memory(lambda: self._connection.execute(sql, parameters).fetchall())

    def chunks(self, sql: str) -> Iterator[list[Row]]:
        with self._explained():
            rows = self._with_memory(lambda: self._connection.execute(sql).fetchmany(_ROWS_AT_ONCE))
            while rows:
                yield rows
                rows = self._connection.fetchmany(_ROWS_AT_ONCE)

    def _with_memory(self, run: Callable[[], list[Row]]) -> list[Row]:
        while True:
            try:
                return run()
            except duckdb.OutOfMemoryException as error:
                if not self._more_memory:
                    raise
                limit, self._more_memory = self._more_memory[0], self._more_memory[1:]
                try:
                    self._connection.execute(f"set memory_limit = '{limit}'")
                except duckdb.Error:  # It has spoilt a transaction.
                    raise error from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            message = self._target.without_secrets(str(error)).split("\n")[0]
            if isinstance(error, duckdb.OutOfMemoryException):
                message += (
                    ". Give DuckDB more memory in the profile, as in `settings: "
                    "{memory_limit: 8GB}`."
                )
            raise WarehouseError(message) from None

    def close(self) -> None:
        self._connection.close()

    def list_columns(self, database: str, schemas: Collection[str] = ()) -> Iterable[Row]:
        in_database = self.is_one_of("c.database_name", [database])
        in_schemas = self.is_one_of("c.schema_name", schemas)
        # Only the store lists single schemas. It needs no comments, which are slow to get.
        sql = _COLUMNS.format(
            database=in_database, schemas=in_schemas, with_table_comments=not schemas
        )
        return chain.from_iterable(self.chunks(sql))

    def reread(self, relations: Sequence[Relation]) -> Iterator[Relation]:
        """All at once: one costs as much as all, and no other process can write to the file."""
        now = self.catalog(relation.database for relation in relations)
        return (now.get(relation.id, relation) for relation in relations)

    def insert(
        self,
        table: Relation,
        columns: Sequence[str],
        rows: Sequence[Row],
        same: Mapping[str, int | str],
    ) -> None:
        start = f"insert into {self.name(table)} ({', '.join([*columns, *same])}) select "
        constants = [self.literal(str(value)) for value in same.values()]
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            for fields, arrays in _as_arrays(rows[first : first + _ROWS_AT_ONCE]):
                self.query(start + ", ".join([*fields, *constants]), *arrays)

    def is_read_only(self, database: str) -> bool:
        return any(
            database.lower() == str(each.get("alias") or Path(each["path"]).stem).lower()
            for each in self._attached
            if each.get("read_only") or (each.get("options") or {}).get("read_only")
        )

    def is_true_of_all_rows(self, condition: str) -> bool:
        with suppress(WarehouseError):
            return bool(self.query(f"select {condition}")[0][0])
        return False

    def execute_aside(self, sql: str) -> int:
        with self._explained(), self._connection.cursor() as cursor:
            return int(cursor.execute(sql).fetchall()[0][0])

    def in_conditions(self, column: str, keys: Collection[str]) -> Iterator[str]:
        if keys:
            document = self.literal(json.dumps(list(keys)))
            yield f"""{column} in (select unnest(from_json({document}, '["varchar"]')))"""


def _as_arrays(rows: Sequence[Row]) -> Iterator[tuple[list[str], list[str]]]:
    """SQL for each column, and its parameters. That is far faster than binding each row."""
    packed = [_packed(values, n > 0) for n, values in enumerate(zip(*rows, strict=True))]
    arrays = [array for _, array in packed if array is not None]
    if sum(map(len, arrays)) <= _BYTES_PER_INSERT or len(rows) == 1:
        yield [field for field, _ in packed], arrays
    else:
        half = len(rows) // 2
        yield from chain(_as_arrays(rows[:half]), _as_arrays(rows[half:]))


def _packed(values: Row, may_be_constant: bool) -> tuple[str, str | None]:
    if may_be_constant and values[0] is None and values.count(None) == len(values):
        return "null", None
    with suppress(TypeError):  # Not all of them are text.
        if (text := "\x1f".join(values)).count("\x1f") < len(values) and text.isascii():
            return "unnest(string_split(?, chr(31)))", text
    return """unnest(from_json(?, '["varchar"]'))""", json.dumps(values, default=cache(str))


def _is_file(attachment: dict[str, Any]) -> bool:
    kind = attachment.get("type") or (attachment.get("options") or {}).get("type") or "duckdb"
    return str(kind).lower() == "duckdb" and attachment.get("path") != ":memory:"


def _is_remote(path: str) -> bool:
    return bool(re.match(r"\w{2,}:", path))


def _require_database(path: str, directory: Path) -> None:
    """DuckDB would create a file that is missing."""
    if path == ":memory:":
        raise InputError(
            "The profile's DuckDB database is in memory, so its tables are gone when dbt ends. "
            "Give the profile a `path`."
        )
    if not _is_remote(path) and not (directory / Path(path).expanduser()).exists():
        raise InputError(f"There is no database at {directory / path}. Run `dbt build` first.")


def _connect(settings: dict[str, Any], path: str, read_only: bool) -> duckdb.DuckDBPyConnection:
    if settings.keys() <= _PLAIN_KEYS and Path(path).exists():
        plain = duckdb.connect(Path(path).resolve(), read_only=read_only)
        plain.execute(
            f"set threads = {_THREADS}; set memory_limit = '{_MEMORY}'; "
            f"set checkpoint_threshold = '{_LOG_SIZE}'; "
            "set disabled_compression_methods = 'fsst'"  # It is a third of an insert's time.
        )
        return plain

    from dbt.adapters.duckdb.credentials import DuckDBCredentials
    from dbt.adapters.duckdb.environments import Environment

    credentials = DuckDBCredentials.from_dict(DuckDBCredentials.translate_aliases(settings))
    plugins = Environment.initialize_plugins(credentials)
    connection: duckdb.DuckDBPyConnection = Environment.initialize_db(credentials, plugins)
    Environment.initialize_cursor(credentials, connection, plugins)
    return connection


def _cannot_open(path: str, message: str) -> InputError:
    if re.search(r"could not set lock|used by another process|already open", message, re.I):
        holder, named = re.search(r"PID \d+", message), re.search(r'file "([^"]+)"', message)
        path = named[1] if named else path
        return InputError(
            f"{path} is locked by another program{f' ({holder[0]})' if holder else ''}. "
            "DuckDB allows one writer: close that program or let dbt finish, then try again."
        )
    return InputError(f"Cannot open {path}: {message.splitlines()[0]} Run `dbt debug`.")
