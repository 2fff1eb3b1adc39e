"""Replays statements in the order in which they ran, so that lineage ends with its table."""

import re
from collections import Counter
from collections.abc import Iterable

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.readers.ingest.flows import Flows
from fivetran_lineage.integrations.readers.sql.replay import (
    NAME,
    Connection,
    Fill,
    Head,
    Replay,
    path_of,
)
from fivetran_lineage.sql.results import Statement

_DROP = re.compile(
    rf"(drop|undrop)(?: \w+){{0,2}}? (table|view|schema|database)(?: if exists)? "
    rf"({NAME}(?: ?, ?{NAME})*)",
    re.I,
)


class History(Replay):
    def __init__(self, flows: Flows) -> None:
        super().__init__(flows)
        #: The number of statements so far, and what it was when each name last lost its table.
        self.turn = 0
        self._ended_at: dict[str, int] = {}
        self._dropped: dict[str, int] = {}
        #: The fills of each table whose name has gone to another, by that name and a number.
        self._former: dict[tuple[str, int], list[Fill]] = {}
        self._formers: Counter[str] = Counter()
        #: The number of each former table that a fill read.
        self._read: dict[Fill, dict[str, int]] = {}

    def stands(self, id: str, turn: int) -> bool:
        """Whether the table that had this name at that turn still has it."""
        return max(self._ended_at.get(id, 0), self._dropped.get(id, 0)) <= turn

    def drop(self, connection: Connection, sql: str) -> bool:
        """Returns whether the statement drops anything that lasts, or takes a drop back."""
        if not (found := _DROP.match(sql)):
            return False
        self.turn += 1
        paths = [path_of(name) for name in re.findall(NAME, found[3])]
        ids = self._tables_in(connection, found[2].lower(), paths)
        for id in ids:
            self._dropped[id] = self.turn
            if found[1].lower() == "undrop":
                del self._dropped[id]
        return bool(ids)

    def _tables_in(
        self, connection: Connection, kind: str, paths: list[tuple[str, ...]]
    ) -> list[str]:
        if kind in ("table", "view"):
            return [connection.id_of(path) for path in paths if not connection.is_temporary(path)]
        places = [
            path if kind == "database" else (connection.database, *path)[-2:] for path in paths
        ]
        starts = [[str(part).lower() for part in place] for place in places]
        return [id for id in self.fills if split_name(id)[: len(starts[0])] in starts]

    def before_fill(self, id: str, head: Head, sql: str, statements: list[Statement]) -> None:
        is_new = head.verb == "create" and " if not exists " not in sql[:60].lower()
        if id in self._dropped or (is_new and not any(id in each.tables for each in statements)):
            self.vacate(id)

    def vacate(self, id: str) -> None:
        self.turn += 1
        self._dropped.pop(id, None)
        self._ended_at[id] = self.turn
        if fills := self.fills.pop(id, None):
            self._formers[id] += 1
            self._former[id, self._formers[id]] = fills
            for reader in self._copies_of(id, (*self.fills.values(), *self._former.values())):
                self._read.setdefault(reader, {}).setdefault(id, self._formers[id])

    def _copies_of(self, id: str, among: Iterable[list[Fill]]) -> list[Fill]:
        """A view reads whichever table has the name."""
        return [f for fills in among for f in fills if id in f.statement.tables and not f.is_view]

    def finish(self) -> None:
        """What was copied from a former table still leads through it, to where that came from."""
        for id in list(self._dropped):
            is_taken = self.flows.matcher.match(split_name(id)).relation
            if is_taken or not self._copies_of(id, self.fills.values()):
                self.vacate(id)
        queue = [
            (fill, fill.connection.table(id)) for id, each in self.fills.items() for fill in each
        ]
        for fill, target in queue:
            former = {}
            for id, number in self._read.get(fill, {}).items():
                former[id] = self.flows.outside(
                    Kind.DATASET, "query-log", "dropped", id, str(number), name=f"{id} (dropped)"
                )
                queue += [(each, former[id]) for each in self._former.pop((id, number), [])]
            self.add(fill, target, former)
