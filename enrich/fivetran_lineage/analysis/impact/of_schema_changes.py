"""Records what each of Fivetran's schema changes affects, when a sync first learns of it."""

from datetime import timedelta
from typing import NamedTuple

from fivetran_lineage.analysis.impact.model import Change, ChangeType
from fivetran_lineage.analysis.impact.spread import Spread
from fivetran_lineage.analysis.views import StoredView, View
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.store.graph import last_sync, load_columns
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


class ImpactRecorder:
    """Make it before the new graph is saved: only the old one has a column that has left."""

    def __init__(self, store: Store, dialect: str) -> None:
        self._store, self._dialect = store, dialect
        recent = f"detected_at >= {store.warehouse.timestamp((now() - NEWS_FOR).date())}"
        recent += " and subject_id is not null"
        # The view lacks what this run has found.
        selects = (
            f"select subject_id, change_type, data_type from {store.name(name)} where {recent}"
            for name in ("lineage__schema_changes", "drift")
        )
        changes = store.query(" union all ".join(selects))
        done = {key for (key,) in store.stream("change_impacts", ["change_key"])}
        self._old = done - {change_key(*change[:2]) for change in changes}
        self._new = {
            key: change
            for change in sorted(changes, key=str, reverse=True)
            if (key := change_key(*change[:2])) not in done
            if not change[1].endswith(("added", "enabled", "scratch_column"))
        }
        self._if_dropped: dict[str, list[ChangeImpact]] = {}
        if self._new and last_sync(store):
            view, ids = StoredView(store, dialect), {id for id, _, _ in self._new.values()}
            known = load_columns(store, "column_id", ids)
            self._if_dropped = {
                key: _impacts(key, view, Change(id, ChangeType.DROP))
                for key, (id, _, _) in self._new.items()
                if id in known
            }

    def record(self) -> None:
        rows: list[ChangeImpact] = []
        today = StoredView(self._store, self._dialect) if self._new else None
        columns = load_columns(self._store, "column_id", {id for id, _, _ in self._new.values()})
        for key, (id, change_type, data_type) in self._new.items():
            column = columns.get(id)
            if today and (id in today.outline.tables or (column and column.ordinal)):
                is_retype = "retyped" in change_type
                new_type = column.data_type or data_type if column and is_retype else None
                # Fivetran leaves what is dropped in place, so it is only the values that change.
                kind = ChangeType.RETYPE if new_type else ChangeType.VALUES
                rows += _impacts(key, today, Change(id, kind, new_type))
            else:
                rows += self._if_dropped.get(key) or [_nothing(key)]
        self._store.replace("change_impacts", ChangeImpact, rows, ("change_key", self._old))


def _impacts(key: str, view: View, change: Change) -> list[ChangeImpact]:
    return [
        ChangeImpact(key, each.id, each.kind, each.effect, each.hops, each.reason, each.owner)
        for each in Spread(view, [change]).affected()
    ] or [_nothing(key)]


def _nothing(key: str) -> ChangeImpact:
    """So that it is not worked out again."""
    return ChangeImpact(key, digest(key), "nothing", "", 0, "", None)
