"""What a landed column holds: the work of all that writes to it, and of all that once did.

A landing's own `pii_handling` speaks of new values only. Hashing leaves the rows that landed before
as they are, so where there are signs of such rows the warehouse is asked. Only counts leave it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from string import ascii_letters, digits, hexdigits

from fivetran_lineage.fivetran.places import landed_column_key, landed_table_id
from fivetran_lineage.fivetran.records import Landing, LoggedSetting, State
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.warehouses.base import Warehouse, WarehouseError

#: From the least exposed to the most.
EXPOSURE = ("hashed", "blocked", "unknown", "clear")
_COUNTS_PER_QUERY = 500
_BASE64 = f"{ascii_letters}{digits}+/="
#: 128 bits in Base64.
_SHORTEST_DIGEST = 24


def landed_handling(writers: list[Landing]) -> str:
    """Of one landed column, from all of its landings."""
    handlings = {each.pii_handling for each in writers}
    if not _only_hashes_arrive(writers):
        arriving = max((each.pii_handling for each in _current(writers)), key=EXPOSURE.index)
        return "clear" if arriving == "unknown" and "clear" in handlings else arriving
    answers = {each.holds_old_values for each in _to_check(writers)}
    if answers <= {False}:
        return "hashed"
    return "unknown" if True not in answers and handlings == {"hashed", "unknown"} else "clear"


def unchecked(landings: list[Landing]) -> list[str]:
    """The landed columns that may hold unhashed values, and could not be asked."""
    return [
        id
        for id, writers in by_landed_column(landings).items()
        if any(each.holds_old_values is None and each.warehouse_type for each in _to_check(writers))
    ]


def switch_times(landings: Iterable[Landing]) -> dict[str, datetime]:
    """When hashing began, for each landed column that was once readable."""
    return {each.to_id: each.hashed_since for each in landings if each.to_id and each.hashed_since}


def by_landed_column(landings: list[Landing]) -> dict[str, list[Landing]]:
    return grouped((each for each in landings if each.to_id), lambda each: str(each.to_id))


def _current(writers: list[Landing]) -> list[Landing]:
    """A paused or broken connection counts, since it goes on where it stopped."""
    return [
        each
        for each in writers
        if each.state in (State.SYNCED, State.BLOCKED) and each.connection_state != "deleted"
    ] or writers


def _only_hashes_arrive(writers: list[Landing]) -> bool:
    return {each.pii_handling for each in _current(writers)} - {"blocked"} == {"hashed"}


def _to_check(writers: list[Landing]) -> list[Landing]:
    switched = [each for each in writers if each.pii_handling == "hashed" and each.hashed_since]
    return switched if switched and _only_hashes_arrive(writers) else []


def with_switch_times(
    landings: list[Landing],
    earlier: list[Landing],
    logged: Callable[[Landing], list[LoggedSetting]],
    noticed: Mapping[str, datetime],
    moment: datetime,
) -> Iterator[Landing]:
    """Sets `hashed_since`. `noticed` has when a sync last found each column newly hashed."""
    by_id = by_landed_column(earlier)
    by_name = cache(lambda: grouped(earlier, _name_in_connection))
    for id, writers in grouped(landings, landed_column_key).items():
        old = by_id.get(id, [])
        if not old and earlier:  # Its database may have been undecided, or another.
            old = [each for w in writers for each in by_name().get(_name_in_connection(w), [])]
        known = _latest(*(each.hashed_since for each in old)) or noticed.get(id)
        events = [event for each in writers for event in logged(each)]
        was_ever_hashed = known or events or any(x.pii_handling == "hashed" for x in writers)
        since = _hashed_since(writers, old, known, events, moment) if was_ever_hashed else None
        if not since:
            yield from writers
            continue
        were_gone = {each.holds_old_values for each in _to_check(old)} == {False}
        dated = [each._replace(hashed_since=since) for each in writers]
        settled = _to_check(dated) if were_gone and since == known else []
        yield from (x._replace(holds_old_values=False) if x in settled else x for x in dated)


def _name_in_connection(landing: Landing) -> str:
    names = (landing.destination_schema, landing.destination_table, landing.destination_column)
    return repr((landing.connection_id, *names)).lower()


def _hashed_since(
    writers: list[Landing],
    old: list[Landing],
    known: datetime | None,
    events: list[LoggedSetting],
    moment: datetime,
) -> datetime | None:
    """Where the time of a switch is not on record, it was now at the latest."""
    switched_on = _latest(*(event.logged_at or known or moment for event in events if event.is_on))
    since = _latest(known, switched_on)
    if not _only_hashes_arrive(writers):
        return since
    switched_off = _latest(*(event.logged_at for event in events if not event.is_on))
    if switched_off and (not since or switched_off > since):
        return max(moment, switched_off)
    others, former = ({x.pii_handling for x in group} - {"hashed"} for group in (writers, old))
    if others and not (former and known):
        return moment
    if old and not _only_hashes_arrive(old) and (known or former != {"unknown"}):
        # An event that was in the log while the column was still unhashed is not this switch.
        return since if since != known and len(old) == 1 else moment
    return since


def _latest(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)


def with_old_values(
    warehouse: Warehouse, catalog: Catalog, landings: list[Landing]
) -> list[Landing]:
    """Finds the blocked columns that still hold values, and the hashed ones that hold others."""
    asked: set[Landing] = set()
    # That the unhashed values are gone stays true if the table can no longer be read.
    settled: set[str] = set()
    counts = []
    protected = {x.to_id for x in landings if x.hashed_since or x.state == State.BLOCKED}
    for id, writers in by_landed_column([x for x in landings if x.to_id in protected]).items():
        hashed = _to_check(writers)
        if {each.holds_old_values for each in hashed} == {False}:
            settled.add(id)
        blocked = [each for each in writers if each.state == State.BLOCKED]
        # What another connection still syncs is no old value.
        if not hashed and not (blocked and landed_handling(writers) == "blocked"):
            continue
        table = catalog.get(str(landed_table_id(writers[0])))
        if table and (column := table.columns_by_id().get(id)):
            name = warehouse.quote(column.name)
            since = hashed[0].hashed_since if hashed else None
            old = f" where {_is_unhashed(warehouse, table, name, since)}" if since else ""
            source = warehouse.name(table)
            counts.append(f"select {warehouse.literal(id)}, count({name}) from {source}{old}")
            asked.update(hashed or blocked)
    found: dict[str | None, bool] = {}
    for start in range(0, len(counts), _COUNTS_PER_QUERY):
        found |= _count(warehouse, counts[start : start + _COUNTS_PER_QUERY])

    def answered(landing: Landing) -> Landing:
        if landing.to_id in found and landing in asked:
            return landing._replace(holds_old_values=found[landing.to_id])
        if landing.holds_old_values is None or landing.to_id in settled:
            return landing
        return landing._replace(holds_old_values=None)

    return list(map(answered, landings))


def _is_unhashed(warehouse: Warehouse, table: Relation, column: str, since: datetime) -> str:
    """A value is a hash if it looks like SHA-256, or landed after the switch and could be one.

    Time alone is no proof: a sync may have been under way, and an update can keep a value.
    """
    text = warehouse.cast(column)
    is_base64, is_hex = (f"translate({text}, '{set}', '') = ''" for set in (_BASE64, hexdigits))
    hashes = [
        f"length({text}) = 0",
        f"length({text}) = 44 and {text} like '%=' and {is_base64}",
        f"length({text}) = 64 and {is_hex}",
    ]
    system = {each.name.lower(): warehouse.quote(each.name) for each in table.columns}
    if synced := system.get("_fivetran_synced"):
        is_new = [
            f"{synced} >= '{since}+00:00'",
            f"length({text}) >= {_SHORTEST_DIGEST}",
            is_base64,
        ]
        # Marking a row as deleted or as history moves its time, and leaves its values.
        if deleted := system.get("_fivetran_deleted"):
            is_new.append(f"not coalesce({deleted}, false)")
        if active := system.get("_fivetran_active"):
            is_new.append(active)
        hashes.append(" and ".join(is_new))
    return f"not coalesce({' or '.join(f'({each})' for each in hashes)}, false)"


def _count(warehouse: Warehouse, counts: list[str]) -> dict[str | None, bool]:
    try:
        return {id: number > 0 for id, number in warehouse.query(" union all ".join(counts))}
    except WarehouseError:  # A table that this role may not read stays unknown, and only that one.
        half = len(counts) // 2
        return _count(warehouse, counts[:half]) | _count(warehouse, counts[half:]) if half else {}
