"""How recent the data of each table and exposure is, and what holds it back."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from fivetran_lineage.fivetran.activity import Activity, Feed, Sync, read_activity
from fivetran_lineage.fivetran.baselines import rhythm
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Graph, Kind
from fivetran_lineage.graph.walk import first_reached
from fivetran_lineage.io.wording import span
from fivetran_lineage.store.store import Store


class Freshness(NamedTuple):
    """Times are in UTC, without a zone. All is None where nothing is known."""

    #: The last successful sync of whichever table upstream was synced longest ago.
    last_synced_at: datetime | None = None
    #: When it first missed data. None with a `reason` if the log does not go back that far.
    stale_since: datetime | None = None
    #: Set only if it is stale. It never quotes the log.
    reason: str | None = None


def freshness(store: Store, graph: Graph) -> dict[str, Freshness]:
    """By Fivetran's log, as of its last event. It takes dbt to have run since each sync."""
    return spread(graph, landed_freshness(read_activity(store)))


def landed_freshness(activity: Activity) -> dict[str, Freshness]:
    states = {id: _of_connection(activity, id) for id in activity.feeds_by_connection}
    landed = {}
    for table_id, feeds in grouped(activity.feeds, lambda feed: feed.table_id).items():
        # A connection that was replaced holds nothing back.
        live = [feed for feed in feeds if feed.state == "synced"] or feeds
        landed[table_id] = worst([_of_feed(activity, f, states[f.connection_id]) for f in live])
    return landed


def spread(graph: Graph, known: Mapping[str, Freshness]) -> dict[str, Freshness]:
    """Everything is only as fresh as the worst of what it reads."""
    readers = readers_by_table(graph)
    synced = sorted((each.last_synced_at, id) for id, each in known.items() if each.last_synced_at)
    stale = sorted((_age(each), id) for id, each in known.items() if each.reason)
    oldest = first_reached(readers, (id for _, id in synced))
    stalest = first_reached(readers, (id for _, id in stale))
    return {
        id: Freshness(
            known[oldest[id]].last_synced_at if id in oldest else None,
            *(known[stalest[id]][1:] if id in stalest else (None, None)),
        )
        for id, table in graph.tables.items()
        if table.kind != Kind.TEST
    }


def worst(candidates: Sequence[Freshness]) -> Freshness:
    synced = min((c.last_synced_at for c in candidates if c.last_synced_at), default=None)
    stalest = min((c for c in candidates if c.reason), key=_age, default=Freshness())
    return stalest._replace(last_synced_at=synced)


def readers_by_table(graph: Graph) -> dict[str, list[str]]:
    """The tables and exposures that read each table."""
    readers: dict[str, list[str]] = {}
    for from_id, to_id in graph.dependencies:
        if to_id in graph.tables and graph.tables[to_id].kind != Kind.TEST:
            readers.setdefault(from_id, []).append(to_id)
    return readers


def failing(syncs: Sequence[Sync]) -> list[Sync]:
    """The failures since the last success."""
    last = max((n for n, sync in enumerate(syncs) if sync.succeeded), default=-1)
    return [sync for sync in syncs[last + 1 :] if sync.failed]


def lateness(activity: Activity, connection_id: str) -> Freshness | None:
    """For a connection that should have synced again by the end of the log, and has not."""
    syncs, schedule = activity.syncs.get(connection_id, []), activity.schedule(connection_id)
    usual, last = rhythm(syncs, schedule.sync_minutes), _last_success(syncs)
    if not (usual and last and activity.log_ends_at):
        return None
    if (waited := activity.log_ends_at - last) <= usual.longest_gap:
        return None
    reason = (
        f"the connection {schedule.connection_name} has not synced for {span(waited)}, "
        f"and usually does every {span(usual.usual_gap)}"
    )
    return Freshness(last, last + usual.usual_gap, reason)


def stopped(activity: Activity, connection_id: str) -> str | None:
    """Whether a person has "deleted" or "paused" it."""
    schedule, feeds = activity.schedule(connection_id), activity.feeds_by_connection
    states = {schedule.connection_state, "paused" if schedule.is_paused else None}
    states |= {feed.connection_state for feed in feeds.get(connection_id, [])}
    return next((state for state in ("deleted", "paused") if state in states), None)


def _of_connection(activity: Activity, connection_id: str) -> Freshness:
    syncs = activity.syncs.get(connection_id, [])
    name, last = activity.schedule(connection_id).connection_name, _last_success(syncs)
    if state := stopped(activity, connection_id):
        return Freshness(last, last, f"the connection {name} is {state}")
    if failures := failing(syncs):
        return Freshness(last, failures[0].at, f"the connection {name} is failing")
    if any(f.connection_state == "broken" for f in activity.feeds_by_connection[connection_id]):
        return Freshness(last, last, f"Fivetran's API says that the connection {name} is broken")
    return lateness(activity, connection_id) or Freshness(last)


def _of_feed(activity: Activity, feed: Feed, of_connection: Freshness) -> Freshness:
    if feed.state in ("synced", "connection_deleted"):
        return of_connection
    # The connection's syncs go on without this table, so they say nothing of it.
    at = activity.switched_off_at.get(feed.table_id)
    syncs = [s for s in activity.syncs.get(feed.connection_id, []) if at and s.at <= at]
    reason = f"Fivetran no longer syncs {feed.table_id}, which is {feed.state}"
    return Freshness(_last_success(syncs), at, reason)


def _last_success(syncs: Sequence[Sync]) -> datetime | None:
    return next((sync.at for sync in reversed(syncs) if sync.succeeded), None)


def _age(each: Freshness) -> datetime:
    return each.stale_since or datetime.min
