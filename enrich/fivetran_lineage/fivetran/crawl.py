"""Reads an account through the REST API. What cannot be read stays as it last was."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from fivetran_lineage.fivetran.api import Api
from fivetran_lineage.fivetran.records import (
    Account,
    ColumnConfig,
    Connection,
    Destination,
    State,
    TableConfig,
)
from fivetran_lineage.io.http import HttpError
from fivetran_lineage.io.responses import WRONG_SHAPE, Json, require_types

_THREADS = 4
#: This many connections failing in a row means that the API is down, and not that they are.
_FAILURES_IN_A_ROW = 5
#: Where each kind of destination names its database.
_DATABASE_KEYS = ("database", "project_id", "catalog")

Configs = tuple[list[TableConfig], list[ColumnConfig]]


@dataclass
class Crawl:
    account: Account
    connections_read: int = 0
    #: By connection name, why it keeps its earlier config, or has none.
    skipped: dict[str, str] = field(default_factory=dict)
    #: Why the crawl stopped, if it did.
    error: str | None = None


def crawl(api: Api, earlier: Account, wants_columns: Callable[[TableConfig], bool]) -> Crawl:
    try:
        destinations, connections = _list(api)
    except (HttpError, *WRONG_SHAPE) as error:
        return Crawl(earlier, error=explain(error))
    if not connections:
        return Crawl(earlier, error="Fivetran's API lists no connection. Check the key's access.")

    reader = _ConfigReader(api, earlier, wants_columns)
    with ThreadPoolExecutor(_THREADS) as pool:
        try:
            configs = dict(zip(connections, pool.map(reader.read, connections), strict=True))
        finally:
            reader.is_cancelled = True
    fresh = {connection.connection_id: found for connection, found in configs.items() if found}
    listed = {connection.connection_id for connection in connections}
    placed = {destination.destination_id for destination in destinations}
    account = Account(
        destinations + [d for d in earlier.destinations if d.destination_id not in placed],
        connections + [_deleted(c) for c in earlier.connections if c.connection_id not in listed],
        [table for table in earlier.tables if table.connection_id not in fresh],
        [column for column in earlier.columns if column.connection_id not in fresh],
    )
    for tables, columns in fresh.values():
        account.tables += tables
        account.columns += columns
    return Crawl(account, len(fresh), dict(sorted(reader.skipped.items())), reader.error)


def explain(error: Exception) -> str:
    status = error.status if isinstance(error, HttpError) else None
    if status in (401, 403):
        return (
            f"Fivetran's API refused the key (HTTP {status}). "
            "Check FIVETRAN_API_KEY and FIVETRAN_API_SECRET."
        )
    if status == 429:
        return "Fivetran's API is over its rate limit. Run again later."
    return f"Fivetran's API cannot be read: {_cause(error)}. Run again later."


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, HttpError) else "the answer has an unknown shape"


def _list(api: Api) -> tuple[list[Destination], list[Connection]]:
    destinations, connections = [], {}
    for group in api.groups():
        config = api.destination(group["id"]).get("config") or {}
        if database := next((config[key] for key in _DATABASE_KEYS if config.get(key)), None):
            destinations.append(Destination(group["id"], str(database).strip('"'), "api"))
        for item in api.connections(group["id"]):
            setup = str((item.get("status") or {}).get("setup_state") or "connected").lower()
            state = "paused" if item.get("paused") and setup == "connected" else setup
            connections[item["id"]] = Connection(
                item["id"], item["schema"], item["service"], group["id"], state
            )
    require_types([*destinations, *connections.values()])
    return destinations, list(connections.values())


def _deleted(connection: Connection) -> Connection:
    """Its tables are still in the warehouse, so its config still says where they came from."""
    return connection._replace(connection_state="deleted")


class _ConfigReader:
    def __init__(
        self, api: Api, earlier: Account, wants_columns: Callable[[TableConfig], bool]
    ) -> None:
        self._api = api
        self._wants_columns = wants_columns
        self._earlier: dict[tuple[str, ...], list[ColumnConfig]] = {}
        for column in earlier.columns:
            self._earlier.setdefault(column[:3], []).append(column)
        self._failures = 0
        self.skipped: dict[str, str] = {}
        self.error: str | None = None
        self.is_cancelled = False

    def read(self, connection: Connection) -> Configs | None:
        if self.error or self.is_cancelled:
            return None
        try:
            tables, columns = self._configs(connection)
        except (HttpError, *WRONG_SHAPE) as error:
            self._note(connection.connection_name, error)
            return None
        self._failures = 0
        if not tables:
            self.skipped[connection.connection_name] = "it has no schema config, as before a sync"
        return (tables, columns) if tables else None

    def _note(self, name: str, error: Exception) -> None:
        self.skipped[name] = _cause(error)
        self._failures += 1
        is_for_all = isinstance(error, HttpError) and error.status in (401, 429)
        if is_for_all or self._failures >= _FAILURES_IN_A_ROW:
            self.error = explain(error)

    def _configs(self, connection: Connection) -> Configs:
        id = connection.connection_id
        tables, columns = [], []
        for schema_name, schema in self._api.schemas(id).items():
            for name, about in (schema.get("tables") or {}).items():
                landed = (schema["name_in_destination"], about["name_in_destination"])
                state = _state(about, State.DISABLED) if schema["enabled"] else State.DISABLED
                mode = (about.get("sync_mode") or "").lower() or None
                table = TableConfig(id, schema_name, name, *landed, state, mode, False)
                every = self._every_column(connection, table, about)
                tables.append(table._replace(lists_all_columns=bool(every)))
                columns += self._columns(table, (about.get("columns") or {}) | every, bool(every))
        require_types([*tables, *columns])
        return tables, columns

    def _every_column(self, connection: Connection, table: TableConfig, about: Json) -> Json:
        can_answer = (
            connection.connection_state in ("connected", "paused")
            and table.state == State.SYNCED
            and about.get("supports_columns_config") is not False
        )
        if not can_answer or self.error or self.is_cancelled or not self._wants_columns(table):
            return {}
        try:
            return self._api.columns(*table[:3])
        except HttpError as error:
            self._note(f"{connection.connection_name}, columns of {table.source_table}", error)
            return {}

    def _columns(self, table: TableConfig, listed: Json, is_all: bool) -> list[ColumnConfig]:
        columns = [
            ColumnConfig(
                *table[:3],
                name,
                about.get("name_in_destination"),
                _state(about, State.BLOCKED),
                bool(about.get("hashed")),
                about.get("is_primary_key"),
            )
            for name, about in listed.items()
        ]
        # A column that is no longer listed keeps its name. Only a full list says that it is gone.
        # Short of that it is back to the defaults, since a hashed or blocked column is listed.
        for old in self._earlier.get(table[:3], []):
            if old.source_column in listed:
                continue
            if is_all or old.state == State.DROPPED:
                columns.append(old._replace(state=State.DROPPED))
            elif table.state == State.SYNCED:
                columns.append(old._replace(state=State.SYNCED, is_hashed=False))
            else:
                columns.append(old)
        return columns


def _state(about: Json, when_disabled: State) -> State:
    if (about.get("enabled_patch_settings") or {}).get("reason_code") == "DELETED":
        return State.DROPPED
    return State.SYNCED if about.get("enabled", True) else when_disabled
