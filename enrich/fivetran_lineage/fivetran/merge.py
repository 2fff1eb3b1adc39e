"""One answer for each landed column: the Platform tables', else the API's, else a guess by name."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from fivetran_lineage.fivetran.column_facts import TABLE_GUESSED, ColumnFacts
from fivetran_lineage.fivetran.feeds import (
    api_feeds,
    feed_of,
    named_feeds,
    table_key,
    without_rivals,
)
from fivetran_lineage.fivetran.handling import with_switch_times
from fivetran_lineage.fivetran.places import Places, landed_column_key, landed_table_id
from fivetran_lineage.fivetran.records import Account, Connection, Landing, Platform
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.relations import Catalog
from fivetran_lineage.store.store import now

_PLATFORM_CONNECTOR = "fivetran_log"


class Merged(NamedTuple):
    landings: list[Landing]
    #: The earlier landings that stand, because the Platform tables now lack them.
    kept: list[Landing]


def merge(
    platform: Platform,
    account: Account,
    places: Places,
    catalog: Catalog,
    earlier: list[Landing],
    noticed_hashing: Mapping[str, datetime],
) -> Merged:
    """Of some connections. `catalog` has the tables that they may write."""
    facts = ColumnFacts(platform, account, places, earlier)
    recorded = list(map(places.confirm, platform.landings))
    vanished = _vanished(recorded, earlier, facts)
    while True:
        kept = [
            places.confirm(x)._replace(
                is_superseded=False, holds_old_values=None, hashed_since=None
            )
            for x in vanished
        ]
        chosen = _from_all_evidence(recorded + kept, account, facts, places, catalog)
        # One that gives way is gone by the next merge, so nothing may rest on it in this one.
        stands = set(chosen if kept else ())
        if stands.issuperset(kept):
            break
        vanished = [old for old, each in zip(vanished, kept, strict=True) if each in stands]
    landings = list(_with_superseded(map(facts.completed, chosen)))
    dated = with_switch_times(landings, earlier, facts.logged, noticed_hashing, now())
    return Merged(list(dated), vanished)


def _from_all_evidence(
    recorded: list[Landing], account: Account, facts: ColumnFacts, places: Places, catalog: Catalog
) -> list[Landing]:
    on_record = {(each.connection_id, each.destination_schema.lower()) for each in recorded}
    configured = api_feeds(account.tables, facts.connections, places, on_record)
    feeds = {table_key(feed): feed for feed in without_rivals(configured, places)}
    feeds |= {table_key(each): feed_of(each) for each in _one_per_table(recorded)}
    guessed = _guessed_feeds(feeds.values(), catalog, facts.connections.values(), places)
    wanted = [
        feed
        for feed in (*feeds.values(), *guessed)
        if feed.source_system != _PLATFORM_CONNECTOR or feed.link_status == "dbt_source"
    ]
    return _best_evidence(recorded, wanted, facts)


def _guessed_feeds(
    known: Collection[Landing], catalog: Catalog, connections: Iterable[Connection], places: Places
) -> list[Landing]:
    """A connection of which only the name is known may also write a table that another does."""
    taken = {landed_table_id(feed) for feed in known}
    shared = {(feed.destination_id, landed_table_id(feed)) for feed in known}
    described = {feed.connection_id for feed in known}
    connections = list(connections)
    unclaimed = (relation for id, relation in catalog.items() if id not in taken)
    claimed = (relation for id, relation in catalog.items() if id in taken)
    return without_rivals(named_feeds(unclaimed, connections, places), places) + [
        feed
        for feed in without_rivals(named_feeds(claimed, connections, places), places)
        if feed.connection_id not in described
        and feed.connection_state != "incomplete"
        and feed.destination_database
        and (feed.destination_id, landed_table_id(feed)) in shared
    ]


def _vanished(now: list[Landing], earlier: list[Landing], facts: ColumnFacts) -> list[Landing]:
    """Fivetran never deletes lineage, so rows that are gone mean that the read was incomplete."""
    names = attrgetter("connection_id", "destination_schema", "destination_table")
    unchanged = {(names(each), each.destination_column, each.source_column) for each in now}
    missing = [
        old
        for old in earlier
        if old.evidence == "platform"
        and old.warehouse_type
        and (names(old), old.destination_column, old.source_column) not in unchanged
    ]
    if not missing:
        return []
    ids = [(each.from_id, facts.landed_id(each)) for each in now]
    listed = {id for pair in ids if pair[0] for id in pair}
    landed = {to_id for _, to_id in ids}
    return [
        old
        for old in missing
        # That a column has no source is an answer too, and keeps a guess from replacing it.
        if (listed.isdisjoint((old.from_id, old.to_id)) if old.from_id else old.to_id not in landed)
    ]


def _one_per_table(landings: list[Landing]) -> Iterable[Landing]:
    return {table_key(each): each for each in landings if each.source_table}.values()


def _column_key(landing: Landing) -> tuple[str | None, ...]:
    place = landing.destination_database or landing.destination_id or ""
    names = (landing.destination_schema, landing.destination_table, landing.destination_column)
    return place.lower(), *map(str.lower, names)


def _best_evidence(
    recorded: list[Landing], feeds: list[Landing], facts: ColumnFacts
) -> list[Landing]:
    """Each source table's claim on a column is settled apart, since several may write to it."""
    landings = [landing for landing in recorded if landing.source_column]
    has_lineage = {landing.connection_id for landing in landings}
    traced = set(map(table_key, landings))
    claims: dict[tuple[str | None, ...], list[Landing]] = {}

    def add(new: list[Landing]) -> None:
        for each in new:
            claims.setdefault(_column_key(each), []).append(each)

    def own_claims(landing: Landing) -> list[Landing]:
        found = claims.get(_column_key(landing), [])
        return [each for each in found if table_key(each) == table_key(landing)]

    def is_open(landing: Landing) -> bool:
        return _column_key(landing) not in claims

    def is_unclaimed(landing: Landing) -> bool:
        rivals = claims.get(_column_key(landing), [])
        return all(each.connection_id != landing.connection_id for each in rivals)

    def may_also_write(guess: Landing) -> bool:
        is_unlisted = guess.source_column and table_key(guess) not in traced
        rivals = claims[_column_key(guess)]
        return bool(is_unlisted) and not own_claims(guess) and any(x.source_column for x in rivals)

    add(landings)
    listed = [(x, own_claims(x)) for feed in feeds for x in facts.listed_by_api(feed)]
    add(
        [
            landing._replace(is_superseded=bool(own))
            for landing, own in listed
            if all(each.source_column != landing.source_column for each in own)
        ]
    )
    sourceless = [landing for landing in recorded if not landing.source_column]
    # Where Fivetran records lineage, its "no source" is an answer that names must not overrule.
    add([each for each in sourceless if each.connection_id in has_lineage and is_unclaimed(each)])
    claimed: dict[tuple[str | None, ...], set[str]] = {}
    for key in claims:
        claimed.setdefault(key[:-1], set()).add(str(key[-1]))

    def guesses(feed: Landing) -> Iterator[Landing]:
        settled = claimed.get(_column_key(feed)[:-1], ()) if table_key(feed) in traced else ()
        return facts.guessed(feed, settled)

    add([x for feed in feeds for x in guesses(feed) if is_open(x) or may_also_write(x)])
    add(list(filter(is_open, sourceless)))
    return [landing for found in claims.values() for landing in found]


def _with_superseded(landings: Iterable[Landing]) -> Iterator[Landing]:
    """A guess by names gives way to a record, and a deleted connection to a live one."""

    def rank(landing: Landing) -> tuple[bool, ...]:
        is_named = bool(landing.source_column) and not landing.is_superseded
        return is_named, landing.confidence > TABLE_GUESSED, landing.connection_state != "deleted"

    for rivals in grouped(landings, landed_column_key).values():
        if len(rivals) > 1:
            best = max(map(rank, rivals))
            rivals = [x._replace(is_superseded=True) if rank(x) < best else x for x in rivals]
        yield from rivals
