"""How what a catalog should hold differs from what it was sent.

It is worked out in a temporary SQLite file, since a large company's items do not fit in memory.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby

from fivetran_lineage.integrations.catalogs.shared.catalog import Change, Item
from fivetran_lineage.integrations.catalogs.shared.memory import as_text
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.warehouses.base import Row

_BYTES_HELD = 20_000_000
_TABLES = """
    pragma journal_mode = off;
    pragma cache_size = -100000;
    create table sent (key text primary key, stage int, content text, is_in_doubt int);
    create table wanted (key text primary key, stage int, content text);
    create table unconfirmed (key text, stage int, content text);
"""
_WANT = """insert into wanted values (?, ?, ?)
    on conflict do update set stage = excluded.stage, content = excluded.content"""
_NEW = """select key, wanted.stage, wanted.content, sent.content, is_in_doubt
    from wanted left join sent using (key) where wanted.stage = ? order by wanted.rowid"""
_GONE = "from sent where key not in (select key from wanted)"
_STRAYS = """select wanted.key is null, iif(wanted.key is null, -stray.stage, stray.stage),
    row_number() over (partition by stray.key order by stray.content),
    stray.key, stray.stage, coalesce(wanted.content, 'null'), stray.content, false
    from unconfirmed as stray left join wanted on wanted.key = stray.key order by 1, 2, 3, 4"""


class Difference:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        ((self.sent,),) = database.execute("select count(*) from sent")
        ((self.retired,),) = database.execute(f"select count(*) {_GONE}")

    def parts(self) -> Iterator[list[Change]]:
        """The changes of one stage at a time. What is new comes before what it replaces goes."""
        rows = self._database.execute
        for (stage,) in rows("select distinct stage from wanted order by 1").fetchall():
            yield from _in_parts(rows(_NEW, [stage]))
        for (stage,) in rows(f"select distinct stage {_GONE} order by 1 desc").fetchall():
            gone = f"select key, stage, 'null', content, true {_GONE} and stage = ? order by key"
            yield from _in_parts(rows(gone, [stage]))

    def strays(self) -> Iterator[list[Change]]:
        """To follow `parts`: what takes back the content that a run sent before it was cut off."""
        for _, rows in groupby(self._database.execute(_STRAYS), key=lambda row: row[:3]):
            yield from _in_parts(row[3:] for row in rows)


@contextmanager
def difference(
    sent: Iterable[Row], unconfirmed: Iterable[Row], items: Iterable[Item]
) -> Iterator[Difference]:
    """`sent` has each item's key, stage and text, and whether it is in doubt."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(_TABLES)
            database.executemany("insert or replace into sent values (?, ?, ?, ?)", sent)
            database.executemany("insert into unconfirmed values (?, ?, ?)", unconfirmed)
            database.executemany(_WANT, ((i.key, i.stage, json.dumps(i.content)) for i in items))
            yield Difference(database)
    except sqlite3.OperationalError as error:
        fix = "Set TMPDIR to a folder that has room."
        raise LineageError(f"Cannot stage the plan in a temporary file: {error}. {fix}") from None


def _in_parts(rows: Iterable[Row]) -> Iterator[list[Change]]:
    part: list[Change] = []
    size = 0
    for key, stage, text, previous, is_in_doubt in rows:
        content = json.loads(text)
        if previous is None or is_in_doubt or previous != as_text(content):
            part.append(Change(key, stage, content, previous and json.loads(previous)))
            size += len(text) + len(previous or "")
        if size > _BYTES_HELD:
            yield part
            part, size = [], 0
    if part:
        yield part
