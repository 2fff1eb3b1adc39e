"""What Fivetran's log says of syncs and their problems, as the last `dbt build` read it."""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from fivetran_lineage.fivetran.stored import ACCOUNT_MODEL
from fivetran_lineage.graph.ids import table_id
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.store.store import Store

_ACTIVITY = "int_fivetran_lineage__activity"
#: Of each connection and status. A week's worth for one that syncs every five minutes.
_MOST_SYNCS = 2_100
HISTORY = timedelta(days=60)


class Schedule(NamedTuple):
    connection_id: str
    connection_name: str
    connection_state: str | None = None
    is_paused: bool = False
    sync_minutes: int | None = None


class Sync(NamedTuple):
    connection_id: str
    status: str
    started_at: datetime | None
    ended_at: datetime | None
    sync_id: str | None = None
    #: Can quote secrets and users' data.
    reason: str | None = None

    @property
    def at(self) -> datetime:
        return self.ended_at or self.started_at or datetime.min

    @property
    def succeeded(self) -> bool:
        """Old logs give an end no status."""
        return self.status in ("SUCCESSFUL", "UNKNOWN")

    @property
    def failed(self) -> bool:
        """Fivetran puts a sync off when a source refuses it, but also as a matter of routine."""
        is_routine = "intended behavior" in (self.reason or "").lower()
        return self.status.startswith("FAIL") or (self.status == "RESCHEDULED" and not is_routine)


class Feed(NamedTuple):
    """A connection, and a table of this warehouse that it writes."""

    connection_id: str
    table_id: str
    #: "synced" if any of its columns is. Otherwise why none is.
    state: str = "synced"
    #: As the REST API gave it.
    connection_state: str | None = None


class Problem(NamedTuple):
    connection_id: str | None
    sync_id: str | None
    logged_at: datetime
    event_name: str
    problem_type: str | None
    #: Can quote secrets and users' data.
    message: str | None


class TableDay(NamedTuple):
    connection_id: str
    schema_name: str | None
    table_name: str
    sync_day: date
    rows_modified: int | None
    longest_write_seconds: int | None


class Change(NamedTuple):
    connection_id: str | None
    detected_at: datetime
    change_type: str
    subject_id: str | None
    destination_table: str | None
    destination_column: str | None
    data_type: str | None = None
    reported_by: str = "log"
    detail: str | None = None
    changed_by: str | None = None
    changed_via: str | None = None

    @property
    def is_of_connection(self) -> bool:
        return self.change_type.startswith("connection_")


def author(changed_by: str | None, changed_via: str | None) -> str | None:
    """Who made a change and how, to follow the word "by"."""
    if changed_via == "system":
        return f"Fivetran, for {changed_by}" if changed_by else "Fivetran"
    way = {"ui": "in the dashboard", "api": "through the API"}.get(changed_via or "", changed_via)
    return f"{changed_by or 'an unnamed user'}, {way}" if way else changed_by


@dataclass
class Activity:
    schedules: dict[str, Schedule]
    #: By connection, oldest first.
    syncs: dict[str, list[Sync]]
    feeds: list[Feed]
    #: When each table was last disabled or dropped.
    switched_off_at: dict[str, datetime] = field(default_factory=dict)

    @cached_property
    def log_ends_at(self) -> datetime | None:
        """The log arrives once a day by default, so lateness is judged here, not by the clock."""
        return max((syncs[-1].at for syncs in self.syncs.values()), default=None)

    @cached_property
    def feeds_by_connection(self) -> dict[str, list[Feed]]:
        return grouped(self.feeds, lambda feed: feed.connection_id)

    def tables_of(self, connection_id: str) -> list[str]:
        feeds = self.feeds_by_connection.get(connection_id, [])
        return [feed.table_id for feed in feeds if feed.state == "synced"]

    def schedule(self, connection_id: str) -> Schedule:
        return self.schedules.get(connection_id) or Schedule(connection_id, connection_id)


def read_activity(store: Store) -> Activity:
    schedules = {
        s.connection_id: s for s in store.read(ACCOUNT_MODEL, Schedule, "part = 'connections'")
    }
    syncs = grouped(_syncs(store), lambda sync: sync.connection_id)
    ends = "subject_id is not null and change_type in ('table_disabled', 'table_dropped')"
    switched_off = store.select("lineage__schema_changes", ["subject_id", "detected_at"], ends)
    return Activity(schedules, syncs, _feeds(store), dict(sorted(switched_off)))


def read_problems(store: Store, log_ends_at: datetime) -> list[Problem]:
    recent = f"part = 'log_problems' and logged_at >= '{log_ends_at - HISTORY}'"
    problems = store.read(_ACTIVITY, Problem, recent)
    return sorted(problems, key=lambda problem: (problem.logged_at, str(problem)))


def read_table_days(store: Store, log_ends_at: datetime) -> list[TableDay]:
    recent = f"part = 'table_days' and sync_day >= '{(log_ends_at - HISTORY).date()}'"
    return store.read(_ACTIVITY, TableDay, recent)


def read_changes(store: Store) -> list[Change]:
    """A scratch column is a step of a type change, and harms nothing."""
    real = "detected_at is not null and change_type <> 'scratch_column'"
    changes = store.read("lineage__schema_changes", Change, real)
    return sorted(changes, key=lambda change: (change.detected_at, str(change)))


def _syncs(store: Store) -> list[Sync]:
    columns, at = ", ".join(Sync._fields), "coalesce(ended_at, started_at)"
    rows = store.query(
        f"select {columns} from (select {columns}, row_number() over "
        f"(partition by connection_id, status order by {at} desc) as age "
        f"from {store.name('lineage__sync_runs')} "
        f"where connection_id is not null and {at} is not null) as numbered "
        f"where age <= {_MOST_SYNCS}"
    )
    return sorted(map(Sync._make, rows), key=lambda sync: (sync.at, sync.succeeded, sync.status))


def _feeds(store: Store) -> list[Feed]:
    place = "destination_database, destination_schema, destination_table"
    rows = store.select(
        "landings",
        [f"distinct connection_id, {place}, state, connection_state"],
        "connection_id is not null and destination_database is not null",
    )
    feeds = [Feed(row[0], table_id(*row[1:4]), *row[4:]) for row in rows]
    # The last of a table's rows stands, and one synced column keeps a table synced.
    feeds.sort(key=lambda feed: (feed.state == "synced", str(feed)))
    return sorted({feed[:2]: feed for feed in feeds}.values(), key=lambda feed: feed[:2])
