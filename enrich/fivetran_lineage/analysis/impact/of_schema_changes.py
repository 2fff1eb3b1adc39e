"""Records what each of Fivetran's schema changes affects, when a sync first learns of it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from fivetran_lineage.analysis.impact.model import Change, ChangeType
from fivetran_lineage.analysis.impact.spread import Spread
from fivetran_lineage.analysis.views import View
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.store.store import Store, now

#: Fivetran's log may reach back years, and today's graph says little about those days.
NEWS_FOR = timedelta(days=30)


class ChangeImpact(NamedTuple):
    #: Not `change_id`, which is another once Fivetran reports what a sync had found first.
    change_key: str
    affected_id: str
    kind: str
    effect: str
    hops: int
    reason: str
    owner: str | None


def change_key(subject_id: str, change_type: str) -> str:
    return f"{subject_id} {change_type}"


def record_impacts(store: Store, today: View, before: Callable[[], View]) -> None:
    """Call it before the new graph is saved: only the old one has a column that has left."""
    recent = f"detected_at >= cast('{(now() - NEWS_FOR).date()}' as timestamp)"
    recent += " and subject_id is not null"
    fields = ["subject_id", "change_type", "data_type"]
    # The view lacks what this run has found.
    changes = {
        *store.select("lineage__schema_changes", fields, recent),
        *store.select("drift", fields, recent),
    }
    rows = store.read("change_impacts", ChangeImpact)
    keys = {change_key(*change[:2]) for change in changes}
    kept = [row for row in rows if row.change_key in keys]
    done = {row.change_key for row in kept}
    for id, change_type, data_type in sorted(changes, key=str):
        key = change_key(id, change_type)
        if key not in done and not change_type.endswith(("added", "enabled", "scratch_column")):
            done.add(key)
            kept += _impacts(key, *_change(today, before, id, change_type, data_type))
    store.replace("change_impacts", ChangeImpact, kept)


def _change(
    today: View, before: Callable[[], View], id: str, change_type: str, data_type: str | None
) -> tuple[View, Change | None]:
    column = today.outline.columns.get(id)
    if id in today.outline.tables or (column and column.ordinal):
        new_type = column.data_type or data_type if column and "retyped" in change_type else None
        # Fivetran leaves what is dropped in place, so it is only the values that change.
        return today, Change(id, ChangeType.RETYPE if new_type else ChangeType.VALUES, new_type)
    with suppress(InputError):
        view = before()
        if id in view.around([id], down=True).graph.columns:
            return view, Change(id, ChangeType.DROP)
    return today, None


def _impacts(key: str, view: View, change: Change | None) -> Iterator[ChangeImpact]:
    affected = Spread(view, [change]).affected() if change else []
    for each in affected:
        yield ChangeImpact(key, each.id, each.kind, each.effect, each.hops, each.reason, each.owner)
    if not affected:  # So that it is not worked out again.
        yield ChangeImpact(key, digest(key), "nothing", "", 0, "", None)
