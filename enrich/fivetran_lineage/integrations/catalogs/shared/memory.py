"""The store's record of what each catalog has been sent."""

import json
from collections.abc import Iterator, Sequence

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.integrations.catalogs.shared.catalog import Change
from fivetran_lineage.store.audit_log import Event, record
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.warehouses.base import Row

_TABLE, _UNCONFIRMED = "published", "unconfirmed"
_FIELDS = ("item_key", "stage", "content")
_LAST_SENT = "order by sent_at desc nulls last limit 1"


class Memory:
    def __init__(self, store: Store, target: str, destination: str | None) -> None:
        """With no destination, as in a dry run, it is of the one that was last sent to."""
        self._store, self._target = store, target
        literal = store.warehouse.literal
        mine = f"target = {literal(target)}"
        known = store.select(_TABLE, ["destination"], f"{mine} {_LAST_SENT}")
        # A hash, since an address may hold a secret.
        self._destination = digest(destination) if destination else known[0][0] if known else ""
        self._mine = f"{mine} and destination = {literal(self._destination)}"

    def sent(self) -> Iterator[Row]:
        """Each item's key, stage and text, and whether it is in doubt."""
        return self._store.stream(_TABLE, [*_FIELDS, "sent_at is null"], self._mine)

    def unconfirmed(self) -> Iterator[Row]:
        return self._store.stream(_UNCONFIRMED, _FIELDS, self._mine)

    def announce(self, changes: Sequence[Change]) -> None:
        """Before they are sent, so that what a killed run has sent is still known to be ours."""
        place = (self._target, self._destination)
        rows = {
            self._row_id(c, text): (*place, c.key, c.stage, text)
            for c in changes
            if c.content is not None and (text := as_text(c.content))
        }
        if rows:
            with self._store.writing(refresh=False):
                self._store.delete(_UNCONFIRMED, rows)
                columns = ["row_id", "target", "destination", *_FIELDS]
                self._store.insert(_UNCONFIRMED, columns, [(id, *row) for id, row in rows.items()])

    def forget(self, undone: Sequence[Change]) -> None:
        """The catalog no longer holds the unconfirmed content that these replaced."""
        with self._store.writing(refresh=False):
            self._store.delete(_UNCONFIRMED, [self._row_id(c, as_text(c.previous)) for c in undone])

    def doubt(self, changes: Sequence[Change]) -> None:
        """Before they are sent. One that is cut off may leave the catalog with neither content.

        It must then be sent again, even if its content has by then gone back to what we remember.
        """
        if ids := [self._row_id(change) for change in changes if change.previous is not None]:
            with self._store.writing(refresh=False):
                self._store.update(_TABLE, "sent_at = null", ids)

    def remember(self, done: Sequence[Change]) -> None:
        store, place, moment = self._store, (self._target, self._destination), now()
        ids = {change.key: self._row_id(change) for change in done}
        rows = [
            (ids[c.key], *place, moment, c.key, c.stage, as_text(c.content))
            for c in done
            if c.content is not None
        ]
        detail = {"to": self._target, "sent": len(rows), "retired": len(done) - len(rows)}
        with store.writing(refresh=False):
            store.delete(_TABLE, list(ids.values()))
            store.delete(_UNCONFIRMED, [self._row_id(c, as_text(c.content)) for c in done])
            store.insert(_TABLE, ["row_id", "target", "destination", "sent_at", *_FIELDS], rows)
            record(store, [Event("write_back", list(ids), detail)] if done else [])

    def _row_id(self, change: Change, *content: str) -> str:
        return digest(self._target, self._destination, change.key, *content)


def as_text(content: object) -> str:
    return json.dumps(content, sort_keys=True, separators=(",", ":"))
