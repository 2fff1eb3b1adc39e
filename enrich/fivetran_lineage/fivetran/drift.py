"""Schema changes that Fivetran's own tables do not report, found by comparing two syncs."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from typing import NamedTuple

from fivetran_lineage.fivetran.records import Landing, State
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import grouped

#: The new name of a renamed column lands with the next row. Its old name is missed later.
RENAME_WINDOW = timedelta(days=7)
_ALIKE = 0.6


class Change(NamedTuple):
    change_id: str
    connection_id: str
    connection_name: str
    detected_at: datetime
    change_type: str
    subject_id: str
    source_schema: str | None
    source_table: str | None
    source_column: str | None
    destination_schema: str
    destination_table: str
    destination_column: str
    data_type: str | None
    detail: str | None
    evidence: str


def find_drift(
    earlier: list[Landing], landings: list[Landing], history: list[Change], moment: datetime
) -> list[Change]:
    before, after = _by_column(earlier), _by_column(landings)
    # A table that is new, or out of sight, has not gained or lost its columns one by one.
    comparable = _visible_tables(before) & _visible_tables(after)
    changes = [
        _change(after.get(id) or before[id], moment, *what)
        for id in sorted(before.keys() | after.keys())
        for what in _differences(
            before.get(id), after.get(id), split_column_id(id)[0] in comparable
        )
    ]
    recent = [change for change in history if moment - change.detected_at <= RENAME_WINDOW]
    return changes + list(_renames(changes, recent))


def _by_column(landings: list[Landing]) -> dict[str, Landing]:
    """Of several rows for one landed column, one that still syncs speaks for it."""
    ordered = sorted(
        (each for each in landings if not each.is_superseded),
        key=lambda each: (each.state == State.SYNCED, str(each.from_id), str(each.connection_id)),
    )
    return {landing.to_id: landing for landing in ordered if landing.to_id}


def _visible_tables(landings: dict[str, Landing]) -> set[str]:
    return {split_column_id(id)[0] for id, landing in landings.items() if landing.warehouse_type}


def _differences(
    old: Landing | None, new: Landing | None, is_comparable: bool
) -> Iterator[tuple[str, str | None, str | None, str]]:
    """Each change's type, data type, detail and evidence."""
    was, now = (old.warehouse_type if old else None), (new.warehouse_type if new else None)
    was_dropped = bool(old and old.state == State.DROPPED)
    if is_comparable and now and not was:
        yield "column_added", now, None, "warehouse"
    elif is_comparable and was and not now:
        yield "column_dropped", was, "gone from the warehouse", "warehouse"
    elif was and now and was != now:
        yield "column_retyped", now, f"was {was}", "warehouse"
    if new and now and new.state == State.DROPPED and not was_dropped:
        yield "column_dropped", now, "gone from the source; new rows hold NULL", "api"
    # What was unknown before is news to us, but need not be a change.
    is_news = old and new and old.pii_handling not in ("unknown", new.pii_handling)
    if old and new and is_news and new.pii_handling != "unknown":
        undone = new.pii_handling == "clear"
        word = f"un{old.pii_handling}" if undone else new.pii_handling
        yield f"column_{word}", now, None, "api"


def _change(
    landing: Landing,
    moment: datetime,
    change_type: str,
    data_type: str | None,
    detail: str | None,
    evidence: str,
) -> Change:
    return Change(
        digest(landing.to_id, change_type, moment),
        landing.connection_id,
        landing.connection_name,
        moment,
        change_type,
        str(landing.to_id),
        landing.source_schema,
        landing.source_table,
        landing.source_column,
        landing.destination_schema,
        landing.destination_table,
        landing.destination_column,
        data_type,
        detail,
        evidence,
    )


def _renames(changes: list[Change], recent: list[Change]) -> Iterator[Change]:
    """Fivetran lands a rename as a new column, and leaves the old one in place."""
    paired = {change.subject_id for change in recent if change.change_type == "column_renamed"}
    kinds = grouped(
        (change for change in (*recent, *changes) if change.subject_id not in paired),
        lambda change: f"{split_column_id(change.subject_id)[0]} {change.data_type}",
    )
    new = set(changes)
    for alike in kinds.values():
        dropped = [change for change in alike if change.change_type == "column_dropped"]
        gone = {change.subject_id for change in dropped}
        added = [c for c in alike if c.change_type == "column_added" and c.subject_id not in gone]
        for change in added:
            old = max(dropped, key=lambda other: _likeness(other, change), default=None)
            is_only_pair = len(gone) == len(added) == 1
            if old and new & {old, change} and (is_only_pair or _likeness(old, change) >= _ALIKE):
                yield change._replace(
                    change_id=digest(change.change_id, old.change_id),
                    detected_at=max(change.detected_at, old.detected_at),
                    change_type="column_renamed",
                    detail=f"probably renamed from {old.destination_column}",
                    evidence="inferred",
                )


def _likeness(one: Change, other: Change) -> float:
    names = (one.destination_column.lower(), other.destination_column.lower())
    return SequenceMatcher(None, *names).ratio()
