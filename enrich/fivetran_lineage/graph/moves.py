"""What a sync found renamed or moved. A table or column keeps its `first_id` wherever it goes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, TypeVar

from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import NOT_IN_SQL, Column, Dependency, Edge, Gap, Graph

T = TypeVar("T")
#: Follows the id of a table or column whose place another has taken.
REPLACED = " (replaced)"
#: Ends the first id of what came while SQL was broken, and may yet prove to be one that went.
PROVISIONAL = "~provisional"
_VERSION = re.compile(r"^(model\.[^.]+\.[^.]+)\.v.+")


def unversioned(node_id: str) -> str:
    return _VERSION.sub(r"\1", node_id)


class Definition(NamedTuple):
    """Hashes of how a column is computed, or a table. No name or address enters them."""

    rows_hash: str | None = None
    exact_hash: str | None = None
    #: It does not tell the sides of a join apart, and so outlives a new join.
    loose_hash: str | None = None

    def is_same(self, other: "Definition") -> bool:
        if self.rows_hash == other.rows_hash:
            return bool(self.exact_hash) and self.exact_hash == other.exact_hash
        return bool(self.loose_hash) and self.loose_hash == other.loose_hash


class FormerId(NamedTuple):
    """An id that a table or column has left, with what it takes to know that one again."""

    subject_id: str
    #: Its own id if it is a table's. Otherwise the id that its table has now.
    table_id: str
    name: str
    first_id: str
    #: None if it is gone.
    moved_to: str | None = None
    node_id: str | None = None
    revision: str | None = None
    former_hash: str | None = None
    rows_hash: str | None = None
    exact_hash: str | None = None
    loose_hash: str | None = None
    left_at: datetime | None = None

    @property
    def is_table(self) -> bool:
        return self.subject_id == self.table_id

    @property
    def definition(self) -> Definition:
        return Definition(self.rows_hash, self.exact_hash, self.loose_hash)


class FormerNames:
    """The names that columns have left. A reader may be mended only in a later sync."""

    def __init__(self, former_ids: Iterable[FormerId] = ()) -> None:
        columns = (each for each in former_ids if not each.is_table)
        self._by_table = grouped(sorted(columns, key=str), lambda each: each.table_id)

    def added_to(self, names: list[str], table_id: str, sql: str) -> list[str]:
        """A table's column names, and those of its former ones that the SQL mentions."""
        if not (formers := self._by_table.get(table_id)):
            return names
        unknown = {each.name.lower() for each in formers} - set(map(str.lower, names))
        said = (x for x in unknown if re.search(rf"(?<!\w){re.escape(x)}(?!\w)", sql, re.I))
        return [*names, *sorted(said)]

    def first_id(self, table_id: str, name: str) -> str | None:
        formers = self._by_table.get(table_id, ())
        return next((each.first_id for each in formers if each.name.lower() == name.lower()), None)


@dataclass
class Moves:
    #: By its old id, the new id of each table and column that has one.
    new_ids: dict[str, str] = field(default_factory=dict)
    #: By its id now, the first id of each whose first id is another.
    first_ids: dict[str, str] = field(default_factory=dict)
    #: By its id now, each that an earlier sync found gone, and that is back unchanged.
    returned: dict[str, FormerId] = field(default_factory=dict)
    #: The rows of `former_ids` to write. None ends one.
    former_ids: dict[str, FormerId | None] = field(default_factory=dict)
    #: Old ids at which the data stays, besides going to the new ones.
    left_behind: set[str] = field(default_factory=set)
    #: A column that kept its name and not its computation, and the one that has that now.
    successors: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        """Whether there is anything to write."""
        return bool(self.new_ids or self.former_ids or self.successors)

    @cached_property
    def old_ids(self) -> dict[str, str]:
        return {new: old for old, new in self.new_ids.items()}

    def to(self, id: str) -> str:
        return self.new_ids.get(id, id)

    def by_new_id(self, by_old_id: Mapping[str, T]) -> dict[str, T]:
        moved = {self.new_ids[id]: each for id, each in by_old_id.items() if id in self.new_ids}
        stayed = self.left_behind
        return {k: v for k, v in by_old_id.items() if k not in self.new_ids or k in stayed} | moved

    def stamp(self, graph: Graph) -> None:
        """Gives the new rows their first ids, and those that are back the hashes that they had."""
        moved = self.first_ids or self.returned
        for id in (*graph.tables, *graph.columns) if moved else ():
            if id not in self.first_ids and id not in self.returned:
                continue
            fields = {"first_id": self.first_ids.get(id)}
            if former := self.returned.get(id):
                fields |= {"revision": former.revision, "former_hash": former.former_hash}
            if id in graph.columns:
                graph.columns[id] = graph.columns[id]._replace(**fields)  # type: ignore[arg-type]
            elif id in graph.tables:
                graph.tables[id] = graph.tables[id]._replace(**fields)  # type: ignore[arg-type]

    def of_edge(self, edge: Edge) -> Edge:
        return edge._replace(from_id=self.to(edge.from_id), to_id=self.to(edge.to_id))

    def of_graph(self, old: Graph) -> Graph:
        """The stored rows under the new ids. Their fingerprints are as they were."""
        if not self.new_ids:
            return old
        to = self.to
        return Graph(
            {
                id: each._replace(table_id=id, first_id=each.first_id or each.table_id)
                for id, each in self.by_new_id(old.tables).items()
            },
            {
                id: each._replace(
                    column_id=id,
                    table_id=to(each.table_id),
                    first_id=each.first_id or each.column_id,
                )
                for id, each in self.by_new_id(old.columns).items()
            },
            list(map(self.of_edge, old.edges)),
            [Dependency(to(read), to(reader)) for read, reader in old.dependencies],
            [Gap(to(id), reason) for id, reason in old.gaps],
        )


@dataclass
class Renaming:
    """The new rows, as both the new SQL and the old name them."""

    index: Index
    moves: Moves
    former: FormerNames = field(default_factory=FormerNames)

    def names(self, table_id: str) -> list[str]:
        return [column.name for column in self._columns(table_id)]

    def old_names(self, old_table_id: str, old_sql: str) -> list[str]:
        table_id = self.moves.to(old_table_id)
        names = {name.lower(): name for name in map(self.old_name, self._columns(table_id))}
        return self.former.added_to(list(names.values()), table_id, old_sql)

    def old_name(self, column: Column) -> str:
        old = self.moves.old_ids.get(column.column_id)
        return split_column_id(old)[1] if old else column.name

    def first_of_old(self, old_id: str) -> str:
        id, (table_id, name) = self.moves.to(old_id), split_column_id(old_id)
        if (first := self.index.first_id(id)) != id or id != old_id:
            return first
        return self.former.first_id(self.moves.to(table_id), name) or id

    def _columns(self, table_id: str) -> list[Column]:
        """Until the next build, the warehouse has a renamed column under its old name."""
        return [
            column
            for column in self.index.columns_of(table_id)
            if column.column_id not in self.moves.new_ids
            or all(gap.reason != NOT_IN_SQL for gap in self.index.gaps_of(column.column_id))
        ]
