"""Fivetran's records in the warehouse: the package's models, and the store's tables."""

from datetime import datetime

from fivetran_lineage.fivetran.drift import Change, find_drift
from fivetran_lineage.fivetran.records import (
    Account,
    ColumnConfig,
    Connection,
    Destination,
    Landing,
    LoggedSetting,
    Platform,
    State,
    TableConfig,
)
from fivetran_lineage.store.store import Store, now

PLATFORM_MODELS = [
    f"int_fivetran_lineage__{name}"
    for name in ("platform_edges", "connections", "destinations", "config_changes")
]


def read_destinations(store: Store) -> list[Destination]:
    return store.read("int_fivetran_lineage__destinations", Destination)


def read_platform(store: Store) -> Platform:
    # On a tie "off" wins: to claim a protection that is not there is the worse mistake.
    of_columns = "object_kind = 'column' order by logged_at nulls first, is_on desc"
    return Platform(
        sorted(store.read("int_fivetran_lineage__platform_edges", Landing), key=tuple.__repr__),
        store.read("int_fivetran_lineage__connections", Connection),
        read_destinations(store),
        store.read("int_fivetran_lineage__config_changes", LoggedSetting, of_columns),
    )


def read_account(store: Store) -> Account:
    return Account(
        store.read("api_destinations", Destination),
        store.read("api_connections", Connection),
        store.read("api_tables", TableConfig),
        store.read("api_columns", ColumnConfig),
    )


def read_landings(store: Store, where: str = "true") -> list[Landing]:
    return store.read("landings", Landing, where)


def read_protected(store: Store) -> list[Landing]:
    """All landings of each column that may hold old values."""
    may = f"state = '{State.BLOCKED}' or hashed_since is not null"
    return read_landings(
        store, f"to_id in (select to_id from {store.name('landings')} where {may})"
    )


def read_noticed_hashing(store: Store) -> dict[str, datetime]:
    """When a sync last found each landed column hashed that an earlier one had found unhashed."""
    rows = store.select("drift", ["subject_id", "detected_at"], "change_type = 'column_hashed'")
    return dict(sorted(rows))


def save(store: Store, account: Account, landings: list[Landing]) -> list[Change]:
    """Returns what has changed. Within `store.writing()`, so that two runs report it only once."""
    store.replace("api_destinations", Destination, account.destinations)
    store.replace("api_connections", Connection, account.connections)
    store.replace("api_tables", TableConfig, account.tables)
    store.replace("api_columns", ColumnConfig, account.columns)
    if store.holds("landings", landings):
        return []
    changes = find_drift(read_landings(store), landings, store.read("drift", Change), now())
    store.append("drift", changes)
    store.replace("landings", Landing, landings)
    return changes
