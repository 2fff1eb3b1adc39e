"""A connection that dbt-databricks signs in, and that sends a statement again if that is safe."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from datetime import UTC
from functools import cached_property
from typing import Any

from databricks.sql import connect, exc
from dbt.adapters.databricks.credentials import DatabricksCredentials
from dbt.adapters.databricks.handle import SqlUtils
from dbt.adapters.databricks.utils import QueryTagsUtils
from tenacity import (
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
    wait_random_exponential,
)
from urllib3.exceptions import HTTPError

from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.warehouses.base import ConnectionLost, Row, WarehouseError
from fivetran_lineage.warehouses.databricks.sql import LEGACY_CATALOG, quote
from fivetran_lineage.warehouses.profiles import Target

_LABEL = "fivetran_lineage"
_ROWS_PER_CHUNK = 50_000
#: The connector itself waits long for a host that is down.
_ATTEMPTS, _SECONDS_OF_ATTEMPTS = 8, 600
_ERRORS = (exc.Error, HTTPError)
#: A write that lost to another has committed nothing, and a throttled request was not carried out.
_PASSING = re.compile(
    r"\[DELTA_(CONCURRENT_|METADATA_CHANGED|PROTOCOL_CHANGED)|SQLSTATE: 2D521"
    r"|Concurrent\w+Exception|REQUEST_LIMIT_EXCEEDED"
)
_REDEFINED = re.compile(r"DELTA_METADATA_CHANGED|MetadataChangedException")
_REFUSED = re.compile(
    r"PERMISSION_DENIED|INSUFFICIENT_PERMISSIONS|UNAUTHORIZED_ACCESS|SQLSTATE: 42"
    r"|INVALID_PARAMETER_VALUE|QUOTA_EXCEEDED"
)
_LACKING = re.compile(r"does not have ([A-Z_ ]+) on (Catalog|Schema|Table) '([^']+)'")


class _Passing(WarehouseError):
    """The statement took no effect, and may succeed if it is sent again."""


class Refused(WarehouseError):
    is_refusal = True


class Session:
    """For one thread. It connects again after its session has expired."""

    def __init__(self, target: Target, signed_in: dict[str, Any] | None = None) -> None:
        self._target = target
        with self._connecting():
            self._arguments = signed_in or _sign_in(target)
        self._connection: Any = self._connect()

    def another(self) -> "Session":
        """With the same token, so that no browser opens a second time."""
        return Session(self._target, self._arguments)

    def query(self, sql: str) -> list[Row]:
        return [row for rows in self.chunks(sql) for row in rows]

    def chunks(self, sql: str) -> Iterator[list[Row]]:
        is_read = sql.lstrip().startswith("select")
        retrying = Retrying(
            retry=retry_if_exception_type((_Passing, ConnectionLost) if is_read else _Passing),
            stop=stop_after_attempt(_ATTEMPTS) | stop_after_delay(_SECONDS_OF_ATTEMPTS),
            wait=wait_random_exponential(0.5, max=20),
            reraise=True,
        )
        cursor = retrying(self._send, sql)
        names = [name for name, *_ in cursor.description or ()]
        if len(set(names)) < len(names):  # The connector cannot fetch such a result.
            numbered = ", ".join(f"c{place}" for place in range(len(names)))
            cursor = retrying(self._send, f"select * from ({sql}\n) as renamed ({numbered})")
        with self._translated(sql), closing(cursor):
            while names and (table := cursor.fetchmany_arrow(_ROWS_PER_CHUNK)):
                yield list(zip(*map(_values, table.columns), strict=True))

    def close(self) -> None:
        connection, self._connection = self._connection, None
        with suppress(*_ERRORS):
            if connection:
                connection.close()

    def _connect(self) -> Any:
        with self._connecting():
            connection = connect(**self._arguments)
        # The connector would send a statement again if its answer were lost, and so double rows.
        if policy := getattr(connection.session.backend, "retry_policy", None):
            policy.read = False
        return connection

    @contextmanager
    def _connecting(self) -> Iterator[None]:
        try:
            yield
        except LineageError:
            raise
        except Exception as error:  # The adapter, the SDK and the connector each have their own.
            why = self._message(error)
            raise InputError(f"Cannot connect to Databricks: {why}. Run `dbt debug`.") from None

    def _send(self, sql: str) -> Any:
        self._connection = self._connection or self._connect()
        cursor = self._connection.cursor()
        try:
            with self._translated(sql):
                return cursor.execute(f"{sql}\n/* {_LABEL} */".encode(errors="replace").decode())
        except KeyboardInterrupt:
            with suppress(*_ERRORS):
                cursor.cancel()  # The warehouse would otherwise go on with it.
            raise

    @contextmanager
    def _translated(self, sql: str) -> Iterator[None]:
        try:
            yield
        except _ERRORS as error:
            raise self._failure(error, sql) from None

    def _failure(self, error: Exception, sql: str) -> LineageError:
        message = self._message(error)
        if "Invalid SessionHandle" in message:  # It was idle for long, or the warehouse stopped.
            self.close()
            return _Passing(f"{message}. Run again.")
        if isinstance(error, exc.OperationalError | HTTPError):  # The statement may have run.
            return ConnectionLost(f"The connection to Databricks was lost ({message}). Run again.")
        if _REDEFINED.search(message) and sql.startswith(("alter ", "comment ")):
            # That may have been a person's comment, so it has to be read again first.
            return WarehouseError(f"{message}. Someone changed the table meanwhile. Run again.")
        if _PASSING.search(message):
            return _Passing(f"{message}. A retry failed too. Run again.")
        if lacking := _LACKING.search(message):
            privilege, kind, name = lacking.groups()
            on = f"{kind.upper()} {quote(*name.split('.'))}"
            refusal = Refused(f"{message}. Run: GRANT {privilege} ON {on} TO {self.user};")
            refusal.names_grant = True
            return refusal
        return (Refused if _REFUSED.search(message) else WarehouseError)(f"{message}.")

    @cached_property
    def user(self) -> str:
        """As GRANT takes it."""
        with suppress(*_ERRORS), self._connection.cursor() as cursor:
            return quote(cursor.execute("select current_user()").fetchall()[0][0])
        return "<the profile's user>"

    def _message(self, error: Exception) -> str:
        """Without the statement and the stack trace, which Databricks appends."""
        text = re.split(r"== SQL|JVM stacktrace|\n\s*at ", str(error))[0]
        return " ".join(self._target.without_secrets(text).split())[:600].rstrip(".")


def _sign_in(target: Target) -> dict[str, Any]:
    settings = DatabricksCredentials.translate_aliases(deepcopy(target.settings))
    credentials = DatabricksCredentials.from_dict(settings)
    if credentials.database.lower() == LEGACY_CATALOG:
        raise InputError(
            f"The target '{target.name}' builds in {LEGACY_CATALOG}, which has no information "
            "schema and no tags. Set its `catalog` to one in Unity Catalog."
        )
    tags = {"application": _LABEL, **QueryTagsUtils.parse_query_tags(credentials.query_tags)}
    arguments = SqlUtils.prepare_connection_arguments(
        credentials, credentials.authenticate(), credentials.http_path, tags
    )
    return {"enable_telemetry": False, **arguments}


def _values(column: Any) -> list[Any]:
    values: list[Any] = column.to_pylist()
    if getattr(column.type, "tz", None):
        return [value and value.astimezone(UTC).replace(tzinfo=None) for value in values]
    return values
