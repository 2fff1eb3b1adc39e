"""Fivetran Platform Connector tables, built in Python and written to a warehouse."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

Row = dict[str, Any]

START = datetime(2026, 3, 1, tzinfo=UTC)

# Fivetran's columns, in the current generation. Every table also has `_fivetran_synced`.
_EVENT = "detected_at connection_id change_type"
COLUMNS = {
    "connection": "connection_id connection_name connector_type_id destination_id paused "
    "_fivetran_deleted",
    "log": "id time_stamp connection_id event message_event message_data sync_id",
    "user": "id given_name family_name email",
    "audit_trail": "id captured_at user_id action interaction_method primary_resource_type "
    "primary_resource_id secondary_resource_type secondary_resource_id old_values new_values",
    "source_schema": "id connection_id name created_at",
    "source_table": "id schema_id connection_id name created_at",
    "source_column": "id table_id connection_id name type is_primary_key created_at updated_at",
    "destination_schema": "id destination_id connection_id name created_at",
    "destination_table": "id schema_id destination_id connection_id name created_at",
    "destination_column": "id table_id destination_id connection_id name type created_at "
    "updated_at",
    "table_lineage": "source_table_id destination_table_id created_at",
    "column_lineage": "source_column_id destination_column_id created_at",
    "source_schema_change_event": f"schema_id {_EVENT}",
    "source_table_change_event": f"table_id {_EVENT}",
    "source_column_change_event": f"column_id {_EVENT} attribute_name entity_type new_value",
    "destination_schema_change_event": f"schema_id {_EVENT} destination_id",
    "destination_table_change_event": f"table_id {_EVENT} destination_id",
    "destination_column_change_event": f"column_id {_EVENT} destination_id attribute_name "
    "new_value",
}
OLD_TABLES = {"connection": "connector"} | {
    f"{side}_{level}": f"{side}_{level}_metadata"
    for side in ("source", "destination")
    for level in ("schema", "table", "column")
}
OLD_COLUMNS = {
    "connection_id": "connector_id",
    "connection_name": "connector_name",
    "connector_type_id": "connector_type",
}
_TEXT_IDS = {"connection_id", "connector_id", "connector_type_id", "destination_id", "sync_id"}


def at(seconds: float) -> datetime:
    return START + timedelta(seconds=seconds)


class Platform:
    """The rows of one Platform schema. `rows` maps a table to its rows, and may be edited."""

    def __init__(self) -> None:
        self.rows: dict[str, list[Row]] = {table: [] for table in COLUMNS}
        self._destinations: dict[str, str] = {}
        self._ids: dict[tuple[str | None, ...], int] = {}
        # Each table counts from 1, so a join between the wrong two ids finds wrong rows.
        self._counters: dict[str, count[int]] = defaultdict(lambda: count(1))

    def add(self, table: str, /, **row: Any) -> Row:
        row = {"_fivetran_synced": START} | row
        self.rows.setdefault(table, []).append(row)
        return row

    def connection(
        self,
        name: str,
        service: str | None = "postgres",
        *,
        connection_id: str | None = None,
        destination: str = "prod",
        deleted: bool | None = False,
    ) -> str:
        """Add a connection and return its id, which is `<name>_id` unless given."""
        connection_id = connection_id or f"{name}_id"
        self._destinations[connection_id] = destination
        self.add(
            "connection",
            connection_id=connection_id,
            connection_name=name,
            connector_type_id=service,
            destination_id=destination,
            _fivetran_deleted=deleted,
        )
        return connection_id

    def table(
        self,
        connection_id: str,
        source: tuple[str | None, str],
        destination: tuple[str, str],
        columns: Mapping[str, str | None] | Iterable[str] = ("id",),
    ) -> None:
        """Land a (schema, table). `columns` maps a landed column to its source column, or None.

        Plain names land unchanged. Call it again to feed the same table or column from elsewhere.
        """
        self.add(
            "table_lineage",
            source_table_id=self.id("source", connection_id, *source),
            destination_table_id=self.id("destination", connection_id, *destination),
        )
        pairs = columns if isinstance(columns, Mapping) else {name: name for name in columns}
        for landed, origin in pairs.items():
            landed_id = self.id("destination", connection_id, *destination, landed)
            if origin is not None:
                self.add(
                    "column_lineage",
                    source_column_id=self.id("source", connection_id, *source, origin),
                    destination_column_id=landed_id,
                )

    def id(self, side: str, connection_id: str, *path: str | None) -> int:
        """The id of a schema, table or column on one side, which is added if it is new."""
        key = (side, connection_id, *path)
        if key not in self._ids:
            table = f"{side}_{('schema', 'table', 'column')[len(path) - 1]}"
            row: Row = {"connection_id": connection_id, "name": path[-1]}
            if len(path) > 1:
                parent = "schema_id" if len(path) == 2 else "table_id"
                row[parent] = self.id(side, connection_id, *path[:-1])
            if len(path) == 3:
                row["type"] = "STRING" if side == "source" else "TEXT"
            if side == "destination":
                row["destination_id"] = self._destinations.get(connection_id, "prod")
            elif len(path) == 3:
                row["is_primary_key"] = path[-1] in ("id", "Id")
            self._ids[key] = self.add(table, id=next(self._counters[table]), **row)["id"]
        return self._ids[key]

    def log(
        self, connection_id: str | None, event: str, seconds: float, data: Any = None, **row: Any
    ) -> Row:
        """Log an event. Text is stored as it is, and anything else as JSON."""
        fields = {
            "id": f"log_{next(self._counters['log'])}",
            "time_stamp": at(seconds),
            "connection_id": connection_id,
            "event": "INFO",
            "message_event": event,
            "message_data": data if data is None or isinstance(data, str) else json.dumps(data),
        }
        return self.add("log", **fields | row)

    def audit(self, connection_id: str, seconds: float, new: Any = None, **row: Any) -> Row:
        """Record that a user edited a connection in the dashboard, unless `row` says otherwise."""
        fields = {
            "id": f"audit_{next(self._counters['audit_trail'])}",
            "captured_at": at(seconds),
            "user_id": "ada_id",
            "action": "EDIT",
            "interaction_method": "WEB_UI",
            "primary_resource_type": "CONNECTOR",
            "primary_resource_id": connection_id,
            "new_values": new if new is None or isinstance(new, str) else json.dumps(new),
        }
        return self.add("audit_trail", **fields | row)

    def statements(
        self,
        schema: str = "fivetran_metadata",
        *,
        old: bool = False,
        upper: bool = False,
        without: Iterable[str] = (),
        types: Mapping[str, str] | None = None,
    ) -> list[str]:
        """SQL for DuckDB or Postgres that creates and fills the tables.

        `old` uses the names from before 2025. `without` leaves out each `table` or `table.column`.
        `types` overrides the type of columns by name. `schema` is SQL, and may name a database.
        """
        left_out = set(without)

        def spell(name: str, old_names: Mapping[str, str]) -> str:
            name = old_names.get(name, name) if old else name
            return f'"{name.upper() if upper else name}"'

        statements = [f"create schema if not exists {schema}"]
        for table, rows in self.rows.items():
            if table in left_out:
                continue
            listed = [*COLUMNS.get(table, "").split(), "_fivetran_synced"]
            names = dict.fromkeys(listed + [name for row in rows for name in row])
            columns = [name for name in names if f"{table}.{name}" not in left_out]
            relation = f"{schema}.{spell(table, OLD_TABLES)}"
            definitions = ", ".join(
                f"{spell(name, OLD_COLUMNS)} {(types or {}).get(name) or _type(table, name)}"
                for name in columns
            )
            statements += [
                f"drop table if exists {relation}",
                f"create table {relation} ({definitions})",
            ]
            if rows:
                values = ", ".join(
                    "(" + ", ".join(_literal(row.get(name)) for name in columns) + ")"
                    for row in rows
                )
                statements.append(f"insert into {relation} values {values}")
        return statements


def _type(table: str, column: str) -> str:
    if column.endswith("_at") or column in ("time_stamp", "_fivetran_synced"):
        return "timestamptz"
    if column in ("paused", "is_primary_key", "_fivetran_deleted"):
        return "boolean"
    is_id = column == "id" or column.endswith("_id")
    has_text_ids = table in ("log", "user", "audit_trail")
    return "bigint" if is_id and not has_text_ids and column not in _TEXT_IDS else "text"


def _literal(value: Any) -> str:
    if value is None:
        return "null"
    if isinstance(value, int):
        return str(value)
    return "'" + str(value).replace("'", "''") + "'"
