"""What is known of a Fivetran account. Each record's fields are also its table's columns."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple


class State(StrEnum):
    """Whether values still arrive in a landed column, and if not, why."""

    SYNCED = "synced"
    BLOCKED = "blocked"
    #: Its table or schema is switched off.
    DISABLED = "disabled"
    #: It is gone from the source, or from the warehouse.
    DROPPED = "dropped"
    CONNECTION_DELETED = "connection_deleted"


class Landing(NamedTuple):
    """A source column and its landed column: a row of `lineage__fivetran_edges`."""

    connection_id: str
    connection_name: str
    source_system: str
    destination_id: str | None
    destination_database: str | None
    destination_schema: str
    destination_table: str
    link_status: str
    evidence: str
    confidence: float = 1.0
    destination_column: str = ""
    destination_type: str | None = None
    source_schema: str | None = None
    source_table: str | None = None
    source_column: str | None = None
    source_type: str | None = None
    is_primary_key: bool | None = None
    from_id: str | None = None
    to_id: str | None = None
    state: str = State.SYNCED
    connection_state: str | None = None
    pii_handling: str = "unknown"
    sync_mode: str = "unknown"
    #: The column's type in the warehouse, or None if it is not there.
    warehouse_type: str | None = None
    holds_old_values: bool | None = None
    #: The latest time at which the landed column's hashing can have been switched on. None if
    #: nothing says that it was ever off.
    hashed_since: datetime | None = None
    #: Another landing speaks for its column. It draws no edge, but its rows may be there.
    is_superseded: bool = False
    #: The graph's tables of `from_id` and `to_id`.
    from_table_id: str | None = None
    to_table_id: str | None = None


class Connection(NamedTuple):
    connection_id: str
    connection_name: str
    source_system: str
    destination_id: str | None
    #: connected, paused, broken, incomplete or deleted. The Platform tables tell only the last.
    connection_state: str | None


class Destination(NamedTuple):
    destination_id: str
    #: None if it is not this warehouse, or is not known.
    database_name: str | None
    #: What says so: var, api, home (it holds the Platform schema), undecided or other.
    placed_by: str


class TableConfig(NamedTuple):
    connection_id: str
    source_schema: str
    source_table: str
    destination_schema: str
    destination_table: str
    state: str
    sync_mode: str | None
    #: False if only the columns that someone has changed are listed.
    lists_all_columns: bool


class ColumnConfig(NamedTuple):
    connection_id: str
    source_schema: str
    source_table: str
    source_column: str
    destination_column: str | None
    state: str
    is_hashed: bool
    is_primary_key: bool | None


class LoggedSetting(NamedTuple):
    """A column being hashed or disabled, or that being undone, as the Platform's log has it."""

    connection_id: str
    source_table: str
    source_column: str
    setting: str
    is_on: bool
    source_schema: str | None = None
    logged_at: datetime | None = None


@dataclass
class Account:
    """What the REST API last said."""

    destinations: list[Destination] = field(default_factory=list)
    connections: list[Connection] = field(default_factory=list)
    tables: list[TableConfig] = field(default_factory=list)
    columns: list[ColumnConfig] = field(default_factory=list)


class Platform(NamedTuple):
    """What `dbt build` read from the Platform Connector's tables."""

    landings: list[Landing]
    connections: list[Connection]
    #: The oldest first.
    settings: list[LoggedSetting]
