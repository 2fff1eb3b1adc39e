"""One Snowflake session, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import snowflake.connector

from fivetran_lineage.warehouses.base import Row, Unsupported, WarehouseError
from fivetran_lineage.warehouses.profiles import Target
from fivetran_lineage.warehouses.snowflake.login import sign_in
from fivetran_lineage.warehouses.snowflake.sql import as_iceberg, marked, quote


class Denied(WarehouseError):
    """The role lacks a privilege."""

    is_refusal = True


class NotFound(WarehouseError):
    """An object does not exist, or the role may not know that it does."""

    is_refusal = True


class TooMuchData(WarehouseError):
    """The information schema wants a narrower question."""


class IsIceberg(WarehouseError):
    """The table takes only ALTER ICEBERG TABLE."""

    is_refusal = True


_BY_NUMBER: dict[int, type[WarehouseError]] = {
    2003: NotFound,
    2043: NotFound,
    3001: Denied,
    90030: TooMuchData,
    91367: IsIceberg,
}


class Session:
    def __init__(self, target: Target, project_dir: Path) -> None:
        self._target = target
        self._connection = sign_in(target, project_dir)

    def query(self, sql: str) -> list[Row]:
        try:
            return self._run(sql)[1]
        except IsIceberg:
            # It became one since it was listed, or it is dynamic too, and either word may be due.
            if (again := as_iceberg(sql)) == sql:
                raise
            return self._run(again)[1]

    def stream(self, sql: str) -> Iterator[Row]:
        """The connector downloads a large result in parts."""
        with self._executed(sql) as cursor:
            yield from cursor

    def show(self, what: str) -> list[dict[str, str]]:
        """What a SHOW command lists. The position of its columns is not promised."""
        columns, rows = self._run(f"show {what}")
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def close(self) -> None:
        self._connection.close()

    @cached_property
    def role(self) -> str:
        """As a GRANT names it."""
        return quote(self.query("select current_role()")[0][0] or "PUBLIC")

    def _run(self, sql: str) -> tuple[list[str], list[Row]]:
        with self._executed(sql) as cursor:
            return [column.name for column in cursor.description], cursor.fetchall()

    @contextmanager
    def _executed(self, sql: str) -> Iterator[Any]:
        if self._target.settings.get("query_tag"):
            sql = marked(sql)
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(sql)
                yield cursor
        except snowflake.connector.Error as error:
            message = " ".join(self._target.without_secrets(error.raw_msg or str(error)).split())
            kind = _BY_NUMBER.get(error.errno, WarehouseError)
            if "Unsupported feature" in message:
                kind = Unsupported
            raise kind(f"{message.rstrip('.')}.") from None
