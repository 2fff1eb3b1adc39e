"""The audit log. Each entry's hash covers the one before, so a change to any of them shows."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from more_itertools import sliced

from fivetran_lineage.io.environment import current_user
from fivetran_lineage.io.responses import storable
from fivetran_lineage.store.store import Store, now

#: The largest number that an `integer` column holds.
_MOST_TOKENS = 2**31 - 1
_ENTRIES_HELD = 2_000
_REDACTION = "redaction"


class Event(NamedTuple):
    """Something to record."""

    event: str
    subject_ids: Sequence[str] = ()
    #: Anything that JSON can hold.
    detail: object = None
    #: Who did it, if not the user who runs the command.
    actor: str | None = None
    model: str | None = None
    prompt_version: str | None = None
    prompt: str | None = None
    reply: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Entry(NamedTuple):
    """A row of the log."""

    entry_number: int
    logged_at: datetime
    event: str
    actor: str | None
    subject_ids: str
    detail: str | None
    model: str | None
    prompt_version: str | None
    prompt: str | None
    reply: str | None
    input_tokens: int | None
    output_tokens: int | None
    previous_hash: str | None
    entry_hash: str = ""

    def computed_hash(self) -> str:
        moment = self.logged_at.isoformat(timespec="microseconds") if self.logged_at else None
        fields = json.dumps([self.entry_number, moment, *self[2:-1]], separators=(",", ":"))
        return sha256(fields.encode()).hexdigest()

    def is_intact(self, redacted: Mapping[int, str]) -> bool:
        return self.computed_hash() == redacted.get(self.entry_number, self.entry_hash)


def record(store: Store, events: Iterable[Event]) -> None:
    """Appends to the log. Within `store.writing()`, it is part of that run."""
    waiting = iter(events)
    if not (listed := list(islice(waiting, _ENTRIES_HELD))):
        return
    with store.writing():
        last = f"entry_number = (select max(entry_number) from {store.name('audit_log')})"
        heads = store.select("audit_log", ["entry_number", "entry_hash"], last)
        length, previous = heads[0] if heads else (0, None)
        while listed:
            entries = []
            for number, event in enumerate(listed, length + 1):
                entries.append(_entry(number, event, previous))
                previous = entries[-1].entry_hash
            store.append("audit_log", entries)
            length, listed = length + len(entries), list(islice(waiting, _ENTRIES_HELD))


def entries(store: Store) -> Iterator[Entry]:
    """In order. They hold whole prompts, so they are read a page at a time."""
    numbers = sorted({n for (n,) in store.select("audit_log", ["entry_number"]) if n is not None})
    for page in sliced(numbers, _ENTRIES_HELD):
        found = store.read("audit_log", Entry, f"entry_number between {page[0]} and {page[-1]}")
        yield from sorted(found, key=lambda entry: entry.entry_number)


def redact(store: Store, strike: Callable[[str], str]) -> int:
    """Strikes text from entries, and returns from how many.

    Each keeps its `entry_hash`, so the chain and any hash that was kept elsewhere still hold. A new
    entry records the hash of what each says now, unless it had been tampered with.
    """
    with store.writing():
        vouched, hashes, changed = redactions(store), {}, []
        for entry in entries(store):
            if entry.event != _REDACTION and (struck := _struck(entry, strike)) != entry:
                changed.append(entry.entry_number)
                if entry.is_intact(vouched):
                    hashes[str(entry.entry_number)] = struck.computed_hash()
        for page in sliced(sorted(set(changed)), _ENTRIES_HELD):
            where = f"entry_number in ({', '.join(map(str, page))})"
            rows = [_struck(entry, strike) for entry in store.read("audit_log", Entry, where)]
            store.delete_where("audit_log", where)
            store.append("audit_log", rows)
            store.erase_dead_rows()
        pages = sliced(list(hashes.items()), _ENTRIES_HELD)
        record(store, (Event(_REDACTION, detail={"entries": dict(page)}) for page in pages))
    return len(changed)


def _struck(entry: Entry, strike: Callable[[str], str]) -> Entry:
    detail, prompt, reply = (t and strike(t) for t in (entry.detail, entry.prompt, entry.reply))
    ids = strike(entry.subject_ids) if "'" in (entry.subject_ids or "") else entry.subject_ids
    return entry._replace(subject_ids=ids, detail=detail, prompt=prompt, reply=reply)


def redactions(store: Store) -> dict[int, str]:
    """By its number, the hash that each redacted entry should have now."""
    found: dict[int, str] = {}
    logged = store.read("audit_log", Entry, f"event = '{_REDACTION}' and entry_number is not null")
    for entry in sorted(logged, key=lambda entry: entry.entry_number):
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            listed = {int(n): h for n, h in json.loads(entry.detail or "")["entries"].items()}
            if entry.is_intact({}):
                found |= {n: str(h) for n, h in listed.items() if n < entry.entry_number}
    return found


def _entry(number: int, event: Event, previous: str | None) -> Entry:
    entry = Entry(
        number,
        now(),
        event.event,
        _storable(event.actor or current_user()),
        as_json(list(event.subject_ids)),
        None if event.detail is None else as_json(event.detail),
        _storable(event.model),
        _storable(event.prompt_version),
        _storable(event.prompt),
        _storable(event.reply),
        _tokens(event.input_tokens),
        _tokens(event.output_tokens),
        previous,
    )
    return entry._replace(entry_hash=entry.computed_hash())


def as_json(value: object) -> str:
    return _storable(json.dumps(value, ensure_ascii=False, default=str)) or ""


def _storable(text: str | None) -> str | None:
    """Were the warehouse to alter a value, the entry would no longer match its hash."""
    return storable(text) if text else None


def _tokens(number: int | None) -> int | None:
    """A server's count, if it can be true."""
    return int(number) if number is not None and 0 <= number <= _MOST_TOKENS else None
