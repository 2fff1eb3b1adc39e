"""Keeps a text that is too long for one of the warehouse's values.

Its own column holds its beginning and its hash, which is what SQL shows. All of it is in the table
`long_texts`, in pieces, and the store's readers get it whole.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import md5
from typing import NamedTuple, Protocol

from more_itertools import sliced

from fivetran_lineage.graph.relations import Relation
from fivetran_lineage.io.errors import LineageError
from fivetran_lineage.store.layout import StoreTable
from fivetran_lineage.warehouses.base import Row, Warehouse

PIECES = "long_texts"
_MARK = " [cut: long text "
_ENDING = re.compile(rf"{re.escape(_MARK)}([0-9a-f]{{32}})]")
_ENDING_LENGTH = len(_MARK) + 33
#: The most bytes that a character takes.
_WIDEST = 4


class _Piece(NamedTuple):
    text_hash: str
    piece_number: int
    piece: str


class _Store(Protocol):
    warehouse: Warehouse

    def place(self, name: str) -> Relation: ...
    def query(self, sql: str) -> list[Row]: ...
    def select(self, name: str, columns: Iterable[str], where: str = ...) -> list[Row]: ...
    def append(self, name: str, records: Sequence[NamedTuple]) -> None: ...


class LongTexts:
    def __init__(self, store: _Store) -> None:
        self._store, self._limit = store, store.warehouse.longest_text or 0

    def as_stored(self, texts: Collection[str]) -> Collection[str]:
        return [self._cut(t) if self._is_long(t) else t for t in texts] if self._limit else texts

    def holds(self, column: str, text: str | None) -> str:
        """A condition. A steward may have inserted a long text whole, or copied it as it is cut."""
        warehouse = self._store.warehouse
        if text is None:
            return f"{column} is null"
        if self._limit and self._is_long(text):
            return f"{warehouse.md5(column)} in ('{_hash(text)}', '{_hash(self._cut(text))}')"
        return f"{column} = {warehouse.literal(text)}"

    def keep(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Stores the pieces of their long texts, and returns the rows with those cut."""
        if not self._limit or not (long := {v for row in rows for v in row if self._is_long(v)}):
            return rows
        new = {_hash(text): text for text in long}
        for condition in self._store.warehouse.in_conditions("text_hash", list(new)):
            for (known,) in self._store.select(PIECES, ["distinct text_hash"], condition):
                del new[known]
        pieces = [
            _Piece(text_hash, number, piece)
            for text_hash, text in new.items()
            for number, piece in enumerate(sliced(text, self._limit // _WIDEST))
        ]
        self._store.append(PIECES, pieces)
        cut = {text: self._cut(text) for text in long}
        return [tuple(cut.get(v, v) if isinstance(v, str) else v for v in row) for row in rows]

    def whole(self, rows: list[Row]) -> list[Row]:
        if not self._limit:
            return rows
        hashes = {
            value: found[1]
            for row in rows
            for value in row
            if self._is_long(value) and (found := _ENDING.fullmatch(value[-_ENDING_LENGTH:]))
        }
        if not hashes:
            return rows
        pieces: dict[str, dict[int, str]] = defaultdict(dict)
        for condition in self._store.warehouse.in_conditions("text_hash", set(hashes.values())):
            for hash, number, piece in self._store.select(PIECES, _Piece._fields, condition):
                pieces[hash][number] = piece
        texts = {hash: "".join(map(of.__getitem__, sorted(of))) for hash, of in pieces.items()}
        if texts.keys() != set(hashes.values()):
            raise LineageError("A long text left the store while it was being read. Run again.")
        return [tuple(texts[hashes[v]] if v in hashes else v for v in row) for row in rows]

    def unused(self, tables: Mapping[str, StoreTable]) -> Iterator[str]:
        """Conditions for the pieces that no row names. They may hold a secret that was struck."""
        store, warehouse = self._store, self._store.warehouse
        kept = store.select(PIECES, ["distinct text_hash"]) if self._limit else []
        texts: dict[str, set[str]] = defaultdict(set)
        for name, table in tables.items() if kept else ():
            columns = (column for column, kind in table.columns.items() if kind == "text")
            texts[warehouse.name(store.place(name))].update(columns)
        selects = (
            "select distinct "
            + " || ".join(f"coalesce(right({c}, {_ENDING_LENGTH}), '')" for c in sorted(columns))
            + f" from {path} where "
            + " or ".join(f"{c} like '%{_MARK}%'" for c in sorted(columns))
            for path, columns in texts.items()
            if columns
        )
        rows = store.query(" union all ".join(selects)) if kept else []
        used = {found for (endings,) in rows for found in _ENDING.findall(endings)}
        return warehouse.in_conditions("text_hash", {hash for (hash,) in kept} - used)

    def _is_long(self, value: object) -> bool:
        return (
            isinstance(value, str)
            and len(value) * _WIDEST > self._limit
            and len(value.encode(errors="replace")) > self._limit
        )

    def _cut(self, text: str) -> str:
        """It is long itself, so a text that only looks like it is cut too."""
        start = text.encode(errors="replace")[: self._limit].decode(errors="ignore")
        return f"{start}{_MARK}{_hash(text)}]"


def _hash(text: str) -> str:
    return md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()
