"""Fivetran's activity, written as the days on which things happened."""

from datetime import datetime, timedelta

from fivetran_lineage.fivetran.activity import Activity, Feed, Schedule, Sync

MONDAY = datetime(2026, 3, 2, 6)


def day(number):
    return MONDAY + timedelta(days=number)


def syncs(connection, days, status="SUCCESSFUL", seconds=60, reason=None):
    """One sync that ends on each of the days."""
    took = timedelta(seconds=seconds)
    return [
        Sync(connection, status, day(n) - took, day(n), f"{connection}{n}", reason) for n in days
    ]


def activity_of(*all_syncs, **schedule):
    """Each connection feeds one table, which has its name. Keywords set the first's schedule."""
    by_connection = {}
    for sync in (sync for some in all_syncs for sync in some):
        by_connection.setdefault(sync.connection_id, []).append(sync)
    first = next(iter(by_connection))
    return Activity(
        {first: Schedule(first, first, **schedule)},
        {id: sorted(some, key=lambda sync: sync.at) for id, some in by_connection.items()},
        [Feed(id, id) for id in by_connection],
    )
