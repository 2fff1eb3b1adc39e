"""Row counts, durations and waits that are unusual for their own table or connection."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from statistics import median

from fivetran_lineage.analysis.diagnosis.findings import Anomaly
from fivetran_lineage.fivetran.activity import HISTORY, Activity, Sync, TableDay
from fivetran_lineage.fivetran.baselines import is_unusual, is_unusual_day
from fivetran_lineage.fivetran.freshness import failing, lateness, stopped
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.io.wording import span

_LEAST_ROWS, _LEAST_SECONDS = 100, 300
_SLOW = "Look for a re-sync, a backfill, or load on the source or the warehouse."


class _Days:
    """The days on which a connection synced. Days, since most syncs of a table bring no rows."""

    def __init__(self, syncs: Sequence[Sync]) -> None:
        good = [s for s in syncs if s.succeeded and syncs[-1].at - s.at <= HISTORY]
        self.ends: dict[date, datetime] = {sync.at.date(): sync.at for sync in good}
        self._counts = Counter(sync.at.date() for sync in good)
        self._since = {day: (day - before).days for before, day in pairwise(self.ends)}

    def is_whole(self, day: date) -> bool:
        return self._counts[day] >= 0.9 * median(self._counts.values())

    def backlog(self, day: date) -> float:
        """How many days' rows a day may hold, because syncs were missed before it."""
        if day not in self._since:
            return 1
        return max(1, self._since[day] / median(self._since.values()))

    def latest(self) -> list[date]:
        """The last day, and also the one before if the last is not over."""
        days = list(self.ends)[-2:]
        return days[-1:] if days and self.is_whole(days[-1]) else days


def find_anomalies(activity: Activity, table_days: Sequence[TableDay]) -> Iterator[Anomaly]:
    by_connection = grouped(table_days, lambda row: row.connection_id)
    for id, syncs in sorted(activity.syncs.items()):
        if stopped(activity, id):
            continue
        yield from _late(activity, id)
        yield from _slow_sync(activity, id)
        days = _Days(syncs)
        for table_id, rows in _by_table(activity.tables_of(id), by_connection.get(id, [])):
            yield from _row_counts(table_id, rows, days)
            yield from _slow_write(table_id, rows, days)


def _late(activity: Activity, id: str) -> Iterator[Anomaly]:
    """A connection that is failing is reported as that."""
    late, end = lateness(activity, id), activity.log_ends_at
    if (
        late
        and late.last_synced_at
        and late.stale_since
        and end
        and not failing(activity.syncs[id])
    ):
        waited, usual = (
            (at - late.last_synced_at).total_seconds() for at in (end, late.stale_since)
        )
        text = f"T{(late.reason or '')[1:]}."
        action = "Check its schedule, and whatever triggers it."
        yield Anomaly("late_sync", id, id, late.stale_since, waited, usual, text, action)


def _slow_sync(activity: Activity, id: str) -> Iterator[Anomaly]:
    *earlier, last = activity.syncs[id]
    end = last.ended_at or activity.log_ends_at
    if not (last.started_at and end) or last.failed:
        return
    history = [
        (s.at - s.started_at).total_seconds() for s in earlier if s.succeeded and s.started_at
    ]
    seconds = (end - last.started_at).total_seconds()
    # A nightly batch is rare among frequent syncs, but it took as long a day or a week before.
    if _had_its_like(earlier, last.started_at, seconds):
        return
    if is_unusual(seconds, history, _LEAST_SECONDS) and seconds > (usual := median(history)):
        verb = "took" if last.ended_at else "has been running for"
        name = activity.schedule(id).connection_name
        text = f"The last sync of {name} {verb} {span(seconds)}, where {span(usual)} is usual."
        yield Anomaly("sync_duration", id, id, end, seconds, usual, text, _SLOW)


def _had_its_like(earlier: Sequence[Sync], started_at: datetime, seconds: float) -> bool:
    return any(
        abs(started_at - sync.started_at - timedelta(days=days)) < timedelta(hours=1)
        for sync in earlier
        if sync.succeeded and sync.started_at
        if (sync.at - sync.started_at).total_seconds() * 2 >= seconds
        for days in (1, 7)
    )


def _by_table(tables: list[str], rows: Sequence[TableDay]) -> list[tuple[str, list[TableDay]]]:
    """An event that names no schema belongs to the only table of its name, if there is one."""
    places: dict[tuple[str, ...], list[str]] = {}
    for id in tables:
        *_, schema, name = ["", *split_name(id)]
        for place in {(schema, name), ("", name)}:
            places.setdefault(place, []).append(id)

    def table_of(row: TableDay) -> str:
        ids = places.get(((row.schema_name or "").lower(), row.table_name.lower()), [])
        return ids[0] if len(ids) == 1 else ""

    return sorted((id, some) for id, some in grouped(rows, table_of).items() if id)


def _row_counts(table_id: str, rows: list[TableDay], days: _Days) -> Iterator[Anomaly]:
    totals: Counter[date] = Counter()
    for row in rows:
        totals[row.sync_day] += row.rows_modified or 0
    # A table that a sync leaves alone is not logged, which is to say that it got no rows.
    first = min(totals)
    counts = {day: totals[day] for day in days.ends if day >= first}
    for day in (day for day in days.latest() if day in counts):
        usual = median([n for earlier, n in counts.items() if earlier < day] or [0])
        is_high = counts[day] > usual
        judged = max(usual, counts[day] / days.backlog(day)) if is_high else counts[day]
        if (is_high or days.is_whole(day)) and is_unusual_day(
            day, {**counts, day: judged}, _LEAST_ROWS
        ):
            text = f"{table_id} got {counts[day]:,} rows on {day}, where {usual:,.0f} is usual."
            action = (
                "Look for a bulk update or a re-sync, which can also raise the bill."
                if is_high
                else "Check that the source still writes to it, and that Fivetran may read it."
            )
            where = (table_id, rows[0].connection_id, days.ends[day])
            yield Anomaly("row_count", *where, counts[day], usual, text, action)


def _slow_write(table_id: str, rows: list[TableDay], days: _Days) -> Iterator[Anomaly]:
    timed = (
        (r.sync_day, r.longest_write_seconds) for r in rows if r.longest_write_seconds is not None
    )
    seconds = dict(sorted(timed))
    for day in (day for day in days.latest() if day in seconds):
        usual = median([n for earlier, n in seconds.items() if earlier < day] or [0])
        if seconds[day] > usual and is_unusual_day(day, seconds, _LEAST_SECONDS):
            took = span(seconds[day])
            text = f"Writing {table_id} took {took} on {day}, where {span(usual)} is usual."
            where = (table_id, rows[0].connection_id, days.ends[day])
            yield Anomaly("write_duration", *where, seconds[day], usual, text, _SLOW)
