"""Puts a log in order of time, on disk, since an export may be in any order and of any size."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from fivetran_lineage.integrations.readers.ingest.records import Record
from fivetran_lineage.integrations.readers.query_log.formats import piece_of

# QUERY_HISTORY and ACCESS_HISTORY each have a row for the same query.
_ADD = """insert into events values (?, ?, ?, ?, ?, ?, ?) on conflict (id) do update set
    at = coalesce(iif(shape is null, excluded.at, at), at),
    session = iif(shape is null, excluded.session, session),
    shape = coalesce(shape, excluded.shape), access = coalesce(access, excluded.access),
    is_skipped = max(is_skipped, excluded.is_skipped)"""


class Event(NamedTuple):
    id: int
    at: float | None
    session: str
    #: Indexes into the lists of distinct texts.
    shape: int | None
    access: int | None
    is_skipped: bool
    #: How many queries it stands for, of which it is the last.
    runs: int = 1


class Spool:
    def __init__(self) -> None:
        # With no name, it is a private file that is deleted as soon as it is opened.
        self._db = sqlite3.connect("")
        self._db.executescript(
            """pragma journal_mode = off; pragma cache_size = -100000;
            create table events (id integer unique, at, session, shape, access, is_skipped, runs);
            create table pieces (query, sequence, heading, record, unique (query, sequence))"""
        )

    def close(self) -> None:
        self._db.close()

    def add(self, events: Iterable[Event]) -> None:
        self._db.executemany(_ADD, events)

    def in_order(self) -> Iterator[Event]:
        rows = self._db.execute("select * from events where not is_skipped order by at, rowid")
        return map(Event._make, rows)

    def whole(self, records: Iterable[Record]) -> Iterator[Record]:
        """Joins the text that Redshift splits over rows."""
        self._db.execute("delete from pieces")
        for record in records:
            if piece := piece_of(record):
                row = (piece[1], piece[2], piece[0], json.dumps(record))
                self._db.execute("insert or ignore into pieces values (?, ?, ?, ?)", row)
            else:
                yield record
        rows = self._db.execute("select query, heading, record from pieces order by 1, sequence")
        for (_, heading), group in groupby(rows, key=lambda row: row[:2]):
            parts = [json.loads(row[2]) for row in group]
            # The STL tables hold 200 characters in a row, and an export drops the last spaces.
            texts = [str(part[heading] or "") for part in parts]
            width = 200 if max(map(len, texts)) <= 200 and "xid" in parts[0] else 0
            text = "".join(each + " " * (len(each.encode()) < width) for each in texts)
            yield parts[0] | {heading: text}
