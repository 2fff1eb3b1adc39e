"""What is known of a table at one step of a Power Query."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import CONDITION, SAME, Uses, through
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node


class Untraced(str):
    """The reason for a gap, in the place of a column's id."""

    __slots__ = ()


#: Where a column's values come from. If it is empty, they are constants.
Cell = Uses


def untraced(reason: str) -> Cell:
    return [(Untraced(reason), SAME)]


UNKNOWN_COLUMNS = untraced("its query reads every column, and they are not all known")


def absent(name: str) -> Cell:
    return untraced(f"its query has no column {name}")


@dataclass(frozen=True, eq=False)
class Frame:
    named: Mapping[str, Cell] = field(default_factory=dict)
    #: Answers for any other name, since a source's columns are often unknown.
    rest: Callable[[str], Cell] = absent
    #: What the columns that are not named hold together. None if there are no others.
    others: Cell | None = None
    #: Those of the others that a step has mentioned, and how many columns its file has.
    seen: tuple[str, ...] = ()
    width: int | None = None
    gone: frozenset[str] = frozenset()
    #: The columns that decide its rows.
    rows: tuple[tuple[str, Role], ...] = ()
    nodes: tuple[Node, ...] = ()
    #: What it was last sorted by.
    order: Cell = field(default_factory=list)
    #: The value in each row of the columns that hold tables, records or files.
    nested: Mapping[str, Any] = field(default_factory=dict)
    #: A database's tables have a column for each related table, besides their own.
    has_links: bool = False
    #: Its file's columns, by the names that the first row gives.
    headed: "Frame | None" = None
    #: Its rows, while it is as it was typed.
    typed: list[dict[str, Any]] | None = None

    @property
    def is_open(self) -> bool:
        return self.others is not None

    @property
    def is_lost(self) -> bool:
        """Then it says why, which is worth more than any later reason."""
        doubts = {str(id) for id, _ in self.others or [] if isinstance(id, Untraced)}
        return bool(doubts - {UNKNOWN_COLUMNS[0][0]})

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(n for n in self.seen if n not in self.gone), *self.named]))

    @property
    def conditions(self) -> Cell:
        return [(id, CONDITION) for id, _ in self.rows]

    def key(self, name: str) -> str:
        """Our catalog may spell a name in another case than the connector does."""
        if name in self.named or name in self.gone or self.is_open:
            return name
        return next((each for each in self.named if each.lower() == name.lower()), name)

    def column(self, name: str) -> Cell:
        if (key := self.key(name)) in self.named:
            return self.named[key]
        return absent(name) if name in self.gone else self.rest(name)

    def may_have(self, name: str) -> bool:
        return self.key(name) in self.named or (self.is_open and name not in self.gone)

    def cells(self, names: Iterable[str]) -> Cell:
        return [use for name in names for use in self.column(name)]

    def everything(self) -> Cell:
        return through(self.cells(self.names) + (self.others or []), SAME)

    def put(self, cells: Mapping[str, Cell], nested: Mapping[str, Any] | None = None) -> "Frame":
        kept = {name: value for name, value in self.nested.items() if name not in cells}
        named = {**self.named, **cells}
        return replace(self, named=named, nested={**kept, **(nested or {})}, width=None, typed=None)

    def drop(self, names: Iterable[str]) -> "Frame":
        gone = frozenset(each for name in names for each in (name, self.key(name)))
        named = {name: cell for name, cell in self.named.items() if name not in gone}
        nested = {name: value for name, value in self.nested.items() if name not in gone}
        return replace(self.put({}), named=named, nested=nested, gone=self.gone | gone)

    def only(self, cells: Mapping[str, Cell]) -> "Frame":
        nested = {name: value for name, value in self.nested.items() if name in cells}
        return replace(self.put({}), named=cells, nested=nested, rest=absent, others=None, seen=())

    def mapped(self, change: Callable[[Cell], Cell]) -> "Frame":
        """Changes every column, known or not."""
        frame = self.put({name: change(cell) for name, cell in self.named.items()}, self.nested)
        return replace(frame, rest=cache(lambda name: change(self.rest(name))))

    def decided(self, cell: Cell, role: Role) -> "Frame":
        rows = tuple(dict.fromkeys([*self.rows, *((id, role) for id, _ in cell)]))
        return replace(self, rows=rows, typed=None)

    def beside(self, *others: "Frame") -> "Frame":
        frames = (self, *others)
        rows = tuple(dict.fromkeys(row for each in frames for row in each.rows))
        nodes = tuple(dict.fromkeys(node for each in frames for node in each.nodes))
        return replace(self, rows=rows, nodes=nodes, has_links=any(f.has_links for f in frames))


def frame_of(flows: Flows, node: Node, prefix: str = "") -> Frame:
    named = {name: [(id, SAME)] for name, id in node.columns.items() if node.is_complete}
    return Frame(
        named,
        lambda name: [(flows.column(node, prefix + name), SAME)],
        others=None if node.is_complete else UNKNOWN_COLUMNS,
        nodes=(node,),
    )


def filled(cell: Cell) -> Frame:
    """Each of its columns, whatever its name, comes from this."""
    return Frame(rest=lambda _: cell, others=cell)


def lost(reason: str, *inputs: Frame) -> Frame:
    """Its tables are known, but not its columns."""
    return filled(untraced(reason)).beside(*inputs)
