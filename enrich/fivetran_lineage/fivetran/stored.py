"""Fivetran's records in the warehouse: the package's models, and the store's tables."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from fivetran_lineage.fivetran.places import AMBIGUOUS, landed_name
from fivetran_lineage.fivetran.records import (
    Account,
    ColumnConfig,
    Connection,
    Destination,
    Landing,
    LoggedSetting,
    State,
    TableConfig,
)
from fivetran_lineage.graph.ids import split_name, table_id
from fivetran_lineage.store.store import R, Store

_EDGES, ACCOUNT_MODEL = "int_fivetran_lineage__platform_edges", "int_fivetran_lineage__account"
#: Each is the rows of ACCOUNT_MODEL that have it as their `part`.
_PARTS = _CONNECTIONS, _DESTINATIONS, _SETTINGS = "connections", "destinations", "config_changes"
#: What the Platform says of a landing, less its place, which depends on one project's sources.
_RECORDED = [
    name
    for name in Landing._fields[: Landing._fields.index("warehouse_type")]
    if name not in ("destination_database", "link_status", "to_id", "evidence", "confidence")
]
#: The columns on which landings depend, by table.
_HASHED: dict[str, Sequence[str]] = {
    _EDGES: _RECORDED,
    _CONNECTIONS: Connection._fields,
    _SETTINGS: ("object_kind", *LoggedSetting._fields),
    "api_connections": Connection._fields,
    "api_tables": TableConfig._fields,
    "api_columns": ColumnConfig._fields,
}
_BOOLEANS = ("is_", "holds_", "lists_")
#: The Platform can list a table and name no connection for it.
_CONNECTION = "coalesce(connection_id, '')"
#: In place of a connection's id.
ALL = "*"
_NAMES = ("schema", "table", "column")
_NAMES_OF_LANDING = attrgetter(
    "connection_id", *(f"{side}_{name}" for side in ("destination", "source") for name in _NAMES)
)


class MergedInputs(NamedTuple):
    """What a connection's landings were last merged from."""

    connection_id: str
    inputs_hash: str
    #: Columns and connections that keep their landings, because the Platform tables now lack them.
    kept_columns: int = 0
    kept_connections: int = 0
    platform_hash: str | None = None
    #: The model that first gave that hash, and when dbt had built it.
    read_from: str | None = None
    read_at: datetime | None = None


class Totals(NamedTuple):
    checksums: list[str]
    landings: int
    has_lineage: bool
    has_api_tables: bool
    read_from: str
    read_at: datetime | None
    last_merged: MergedInputs


class Checksum(NamedTuple):
    """Of one connection's rows in a table, and for landings of those of one landed table."""

    table: str
    connection_id: str
    destination_schema: str | None
    destination_table: str | None
    rows: int
    total: str

    @property
    def is_platforms(self) -> bool:
        return self.table in (_EDGES, *_PARTS)


def _rows(store: Store, name: str) -> str:
    """As `Store.name`, for a part too."""
    if name in _PARTS:
        return f"(select * from {store.name(ACCOUNT_MODEL)} where part = '{name}') as {name}"
    return store.name(name)


def _checksum(store: Store, columns: Iterable[str]) -> str:
    """An aggregate that changes with any of these values, in functions that all warehouses have."""
    cast = store.warehouse.cast
    # Redshift casts no boolean to text.
    texts = (
        f"case when {name} then 'true' when not {name} then 'false' end"
        if name.startswith(_BOOLEANS)
        else cast(name)
        for name in columns
    )
    row = " || '|' || ".join(f"coalesce({text}, '~')" for text in texts)
    digits = f"translate(substring({store.warehouse.md5(row)}, 1, 18), 'abcdef', '012345')"
    return cast(f"sum({cast(digits, 'decimal(18, 0)')})")


def read_totals(store: Store) -> Totals:
    """One row, which changes with anything that the landings depend on in these tables."""

    def one(value: str, table: str, where: str = "true") -> str:
        return f"(select {value} from {_rows(store, table)} where {where})"

    last = (f"max({name})" for name in MergedInputs._fields[1:4])
    values = [
        one("count(*)", "landings"),
        one("count(from_id)", _EDGES),
        one("count(*)", "api_tables"),
        one("max(read_at)", _CONNECTIONS),
        *(one(value, "merged_inputs", f"connection_id = '{ALL}'") for value in last),
        *(one(_checksum(store, columns), table) for table, columns in _HASHED.items()),
    ]
    (row,) = store.query(f"select {', '.join(values)}")
    reading = (store.place(ACCOUNT_MODEL).id, row[3])
    merged = MergedInputs(ALL, *row[4:7])
    return Totals(list(map(str, row[7:])), row[0], bool(row[1]), bool(row[2]), *reading, merged)


def read_checksums(store: Store) -> list[Checksum]:
    selects = []
    for table, columns in (*_HASHED.items(), ("landings", ())):
        keys = [_CONNECTION]
        if table in (_EDGES, "landings"):
            keys += ["destination_schema", "destination_table"]
        shown = [*keys, *[store.warehouse.cast("null")] * (3 - len(keys))]
        total = _checksum(store, columns) if columns else "''"
        selects.append(
            f"select '{table}', {', '.join(shown)}, count(*), {total} "
            f"from {_rows(store, table)} group by {', '.join(keys)}"
        )
    return list(map(Checksum._make, store.query(" union all ".join(selects))))


def read_destinations(store: Store) -> list[Destination]:
    """The Platform's and the API's."""
    columns = ", ".join(Destination._fields)
    selects = (
        f"select {columns} from {_rows(store, t)}" for t in (_DESTINATIONS, "api_destinations")
    )
    return _sorted(map(Destination._make, store.query(" union all ".join(selects))))


def read_connections(store: Store) -> tuple[list[Connection], ...]:
    """As the landings, the Platform tables and the API have them."""
    tables, columns = ("landings", _CONNECTIONS, "api_connections"), ", ".join(Connection._fields)
    selects = (f"select distinct '{t}', {columns} from {_rows(store, t)}" for t in tables)
    rows = store.query(" union all ".join(selects))
    return tuple(_sorted(Connection(*row[1:]) for row in rows if row[0] == t) for t in tables)


def read_recorded(store: Store, connections: Collection[str]) -> list[Landing]:
    """The Platform's landings, not yet placed."""
    unplaced = {"link_status": f"'{AMBIGUOUS}'", "evidence": "evidence", "confidence": "confidence"}
    fields = Landing._fields[: Landing._fields.index("warehouse_type")]
    columns = [
        name if name in _RECORDED else f"{unplaced.get(name, 'null')} as {name}" for name in fields
    ]
    conditions = store.warehouse.in_conditions(_CONNECTION, connections)
    return _in_order(Landing(*row) for c in conditions for row in store.stream(_EDGES, columns, c))


def read_settings(store: Store, connections: Collection[str]) -> list[LoggedSetting]:
    """The oldest first. On a tie "off" wins: to claim a protection falsely is the worse mistake."""
    where = f"part = '{_SETTINGS}' and object_kind = 'column'"
    found = store.read_matching(ACCOUNT_MODEL, LoggedSetting, "connection_id", connections, where)
    return sorted(_sorted(found), key=lambda each: (each.logged_at or datetime.min, not each.is_on))


def read_api_tables(store: Store) -> list[TableConfig]:
    return _sorted(store.read("api_tables", TableConfig))


def read_api_columns(store: Store, connections: Collection[str]) -> list[ColumnConfig]:
    return _sorted(store.read_matching("api_columns", ColumnConfig, "connection_id", connections))


def read_account(store: Store) -> Account:
    return Account(*(store.read(table, record) for table, record in _ACCOUNT))


_ACCOUNT: list[tuple[str, type[Any]]] = [
    ("api_destinations", Destination),
    ("api_connections", Connection),
    ("api_tables", TableConfig),
    ("api_columns", ColumnConfig),
]


def account_changes(old: Account, new: Account) -> Iterator[tuple[str, Any, list[Any], set[str]]]:
    """Each table that differs, with its record, and the new rows of the ids that differ."""
    lists = zip(_ACCOUNT, vars(old).values(), vars(new).values(), strict=True)
    for (table, record), before, after in lists:
        if ids := {row[0] for row in set(before) ^ set(after)}:
            yield table, record, [row for row in after if row[0] in ids], ids


def save_account(store: Store, old: Account, new: Account) -> None:
    for table, record, rows, ids in account_changes(old, new):
        store.replace(table, record, rows, (record._fields[0], ids))


def read_landings(store: Store, connections: Collection[str]) -> list[Landing]:
    return _in_order(store.read_matching("landings", Landing, _key(connections), connections))


def save_landings(store: Store, landings: Iterable[Landing], connections: Collection[str]) -> None:
    own = (each for each in landings if (each.connection_id or "") in connections)
    store.replace("landings", Landing, own, (_key(connections), connections))


def _key(connections: Collection[str]) -> str:
    return _CONNECTION if "" in connections else "connection_id"


def read_protected(store: Store) -> list[Landing]:
    """All landings of each column that may hold old values."""
    may = f"state = '{State.BLOCKED}' or hashed_since is not null"
    where = f"to_id in (select to_id from {store.name('landings')} where {may})"
    return _sorted(store.read("landings", Landing, where))


def read_landings_around(store: Store, table_ids: Collection[str]) -> list[Landing]:
    """Those into or out of the tables, and the others of the same columns at either end."""
    upstream = {id for id in table_ids if "://" in id}
    conditions = [
        *store.warehouse.in_conditions("from_table_id", upstream),
        *store.warehouse.in_conditions("to_table_id", set(table_ids) - upstream),
    ]
    columns, table = ", ".join(Landing._fields), store.name("landings")
    either = " union all ".join(
        f"select {columns} from {table} where {end} in (select {end} from own)"
        for end in ("from_id", "to_id")
    )
    alike = f"select distinct * from ({either}) as alike"
    queries = (f"with own as (select from_id, to_id from {table} where {c}) " for c in conditions)
    return _in_order({Landing._make(row) for q in queries for row in store.query(q + alike)})


class StoredLandings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def around(self, table_ids: Collection[str]) -> list[Landing]:
        """All that `add_fivetran` needs for these graph tables.

        Those are the landings into or out of them, the others of the same columns at either end,
        and one for each namesake whose database is undecided.
        """
        names = {table_id(*split_name(id)[1:]) for id in table_ids if "://" not in id}
        undecided = [each for each in self._undecided if landed_name(each) in names]
        return read_landings_around(self._store, table_ids) + undecided

    def tables(self) -> list[str]:
        pairs = self._store.select("landings", ["distinct from_table_id", "to_table_id"])
        return [id for pair in pairs for id in pair if id]

    @cached_property
    def _undecided(self) -> list[Landing]:
        """One for each such table, with no column."""
        fields = ", ".join(Landing._fields[: Landing._fields.index("confidence")])
        rows = self._store.select(
            "landings", [f"distinct {fields}"], f"link_status = '{AMBIGUOUS}'"
        )
        return _sorted(Landing(*row) for row in rows)


def read_noticed_hashing(store: Store) -> dict[str, datetime]:
    """When a sync last found each landed column hashed that an earlier one had found unhashed."""
    rows = store.select("drift", ["subject_id", "detected_at"], "change_type = 'column_hashed'")
    return dict(sorted(rows))


def _in_order(landings: Iterable[Landing]) -> list[Landing]:
    """As `_sorted`, by only the fields that tell landings apart, since there are many."""
    return sorted(landings, key=lambda each: repr(_NAMES_OF_LANDING(each)))


def _sorted(records: Iterable[R]) -> list[R]:
    """No result may depend on the order in which a warehouse gives its rows."""
    return sorted(records, key=tuple.__repr__)
