"""What the API, the log and the warehouse say of a landed column."""

from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import product

from fivetran_lineage.fivetran.feeds import table_key
from fivetran_lineage.fivetran.handling import EXPOSURE
from fivetran_lineage.fivetran.naming import is_system_column, landed_names
from fivetran_lineage.fivetran.places import Places, landed_column_key, landed_table_id
from fivetran_lineage.fivetran.records import (
    Account,
    ColumnConfig,
    Landing,
    LoggedSetting,
    Platform,
    State,
    TableConfig,
)
from fivetran_lineage.graph.ids import id_part, outside_id, outside_part
from fivetran_lineage.graph.relations import Relation, RelationColumn

#: The source table is on record, and only the column's name at the source is a guess.
COLUMN_GUESSED = 0.8
#: The connection and the source table are guessed from names too.
TABLE_GUESSED = 0.5
_MODES = {"_fivetran_start": "history", "_fivetran_deleted": "soft_delete"}
_upstream_id = lru_cache(maxsize=256)(outside_id)


class ColumnFacts:
    def __init__(
        self, platform: Platform, account: Account, places: Places, earlier: list[Landing]
    ) -> None:
        handled = {
            (each.connection_id, landed_column_key(each)): each.pii_handling
            for each in sorted(earlier, key=lambda each: EXPOSURE.index(each.pii_handling))
        }
        self._handled = {key: how for key, how in handled.items() if how != "unknown"}
        self._places = places
        self.connections = {
            c.connection_id: c for c in (*platform.connections, *account.connections)
        }
        self._tables: dict[tuple[str | None, ...], TableConfig] = {t[:3]: t for t in account.tables}
        self._columns: dict[tuple[str | None, ...], dict[str, ColumnConfig]] = {}
        for column in account.columns:
            self._columns.setdefault(column[:3], {})[column.source_column] = column
        self._logged: dict[tuple[str, ...], list[LoggedSetting]] = {}
        for each in platform.settings:
            for names in product(landed_names(each.source_table), landed_names(each.source_column)):
                self._logged.setdefault((each.connection_id, *names), []).append(each)
        self._built: dict[str, dict[str, RelationColumn]] = {}

    def listed_by_api(self, feed: Landing) -> Iterator[Landing]:
        relation = self._places.relation(feed)
        built = {column.name.lower() for column in relation.columns} if relation else set()
        for name, column in self._columns.get(table_key(feed)[:3], {}).items():
            spellings = landed_names(name)
            landed = column.destination_column or next((s for s in spellings if s in built), name)
            if not is_system_column(landed):
                yield feed._replace(
                    source_column=name,
                    destination_column=landed,
                    evidence="api",
                    confidence=1.0 if column.destination_column else COLUMN_GUESSED,
                )

    def guessed(self, feed: Landing, settled: Container[str]) -> Iterator[Landing]:
        """`settled` has the columns, in lower case, that need no guess."""
        # A table whose connection is undecided gets rows too, so that the doubt shows.
        relation = self._places.relation(feed) or self._places.candidate(feed)
        table = self._tables.get(table_key(feed)[:3])
        for column in relation.columns if relation else ():
            if column.name.lower() in settled or is_system_column(column.name):
                continue
            # Snowflake shows in upper case what Fivetran named in lower case.
            name = column.name.lower() if column.name.isupper() else column.name
            if table and table.lists_all_columns:
                yield feed._replace(destination_column=name, evidence="api")
            else:
                guess = feed._replace(
                    source_column=name,
                    destination_column=name,
                    evidence="inferred",
                    confidence=TABLE_GUESSED if feed.evidence == "inferred" else COLUMN_GUESSED,
                )
                yield guess._replace(pii_handling=self._handling_in_log(guess))

    def logged(self, landing: Landing, setting: str = "hashed") -> list[LoggedSetting]:
        """The log's switches of one setting of its source column, the oldest first."""
        if not self._logged:
            return []
        table, column = landing.source_table or "", landing.source_column or ""
        schema = (landing.source_schema or "").lower()
        return [
            each
            for each in self._logged.get((landing.connection_id, table.lower(), column.lower()), [])
            if each.setting == setting
            and (not schema or not each.source_schema or schema in landed_names(each.source_schema))
        ]

    def landed_id(self, landing: Landing) -> str | None:
        return self._find(landing, self._places.relation(landing))[0]

    def completed(self, landing: Landing) -> Landing:
        relation = self._places.relation(landing)
        to_id, built = self._find(landing, relation)
        _, name, system, _, connection_state = self.connections.get(
            landing.connection_id, (*landing[:4], landing.connection_state)
        )
        if landing.pii_handling == "unknown" and self._handled:
            # The log is cut short, or emptied, now and then.
            column = to_id or landed_column_key(landing._replace(to_id=None))
            known = self._handled.get((landing.connection_id, column))
            if known and (known != "blocked" or self._is_on(landing, "disabled") is not False):
                landing = landing._replace(pii_handling=known)
        landing = self._with_config(landing)
        source = filter(None, (landing.source_schema, landing.source_table))
        upstream = _upstream_id(system, name, *source) if landing.source_column else None
        is_unknown = landing.sync_mode == "unknown"
        # In one step, since this runs for every column and each copy of a landing costs.
        return landing._replace(
            connection_name=name,
            source_system=system,
            connection_state=connection_state,
            from_id=upstream and f"{upstream}/{outside_part(str(landing.source_column))}",
            from_table_id=upstream,
            to_id=to_id,
            to_table_id=landed_table_id(landing),
            warehouse_type=built and built.data_type,
            sync_mode=self._mode_of(relation) if relation and is_unknown else landing.sync_mode,
            state=_state(landing, connection_state, is_missing=bool(relation and not built)),
        )

    def _with_config(self, landing: Landing) -> Landing:
        """The API tells the present, so it overrules the log."""
        key = table_key(landing)[:3]
        table = self._tables.get(key)
        if not table:
            return landing
        landing = landing._replace(sync_mode=table.sync_mode or landing.sync_mode)
        if not landing.source_column:
            return landing
        column = self._columns.get(key, {}).get(landing.source_column)
        state: str = State.DROPPED if table.lists_all_columns else State.SYNCED
        # The API lists each column that someone has changed, so one that it omits is in the clear.
        handling = "clear"
        if column:
            state, handling = column.state, "hashed" if column.is_hashed else "clear"
            if landing.is_primary_key is None:
                landing = landing._replace(is_primary_key=column.is_primary_key)
        return landing._replace(
            state=state if table.state == State.SYNCED else table.state,
            pii_handling="blocked" if state == State.BLOCKED else handling,
        )

    def _handling_in_log(self, landing: Landing) -> str:
        if self._is_on(landing, "disabled"):
            return "blocked"
        return {True: "hashed", False: "clear", None: "unknown"}[self._is_on(landing, "hashed")]

    def _is_on(self, landing: Landing, setting: str) -> bool | None:
        events = self.logged(landing, setting)
        return events[-1].is_on if events else None

    def _find(
        self, landing: Landing, relation: Relation | None
    ) -> tuple[str | None, RelationColumn | None]:
        table, name = landed_table_id(landing), landing.destination_column
        if not table:
            return None, None
        built = self._columns_of(relation) if relation else {}
        exact = f'{table}."{name}"'
        id = exact if exact in built else f"{table}.{id_part(name)}"
        return id, built.get(id)

    def _mode_of(self, relation: Relation) -> str:
        id, columns = relation.id, self._columns_of(relation)
        return next((mode for name, mode in _MODES.items() if f"{id}.{name}" in columns), "unknown")

    def _columns_of(self, relation: Relation) -> dict[str, RelationColumn]:
        id = relation.id
        if id not in self._built:
            self._built[id] = relation.columns_by_id()
        return self._built[id]


def _state(landing: Landing, connection_state: str | None, is_missing: bool) -> str:
    if landing.state not in (State.SYNCED, State.CONNECTION_DELETED):
        return landing.state
    if landing.pii_handling == "blocked":
        return State.BLOCKED
    if is_missing:
        return State.DROPPED
    return State.CONNECTION_DELETED if connection_state == "deleted" else State.SYNCED
