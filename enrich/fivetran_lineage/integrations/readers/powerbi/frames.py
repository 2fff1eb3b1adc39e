"""What is known of a table at one step of a Power Query."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.formulas.ways import SAME, Uses
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node


class Untraced(str):
    """The reason for a gap, in the place of a column's id."""

    __slots__ = ()


#: Where a column's values come from. If it is empty, they are constants.
Cell = Uses


def untraced(reason: str) -> Cell:
    return [(Untraced(reason), SAME)]


def absent(name: str) -> Cell:
    return untraced(f"its query has no column {name}")


@dataclass(frozen=True)
class Frame:
    named: Mapping[str, Cell] = field(default_factory=dict)
    #: Answers for any other name, since a source's columns are often unknown.
    rest: Callable[[str], Cell] = absent
    #: Whether it may have columns other than the named ones.
    is_open: bool = True
    gone: frozenset[str] = frozenset()
    #: The columns that decide its rows.
    rows: tuple[tuple[str, Role], ...] = ()
    nodes: tuple[Node, ...] = ()
    #: What it was last sorted by.
    order: Cell = field(default_factory=list)
    #: The columns that hold the matching rows of a merge.
    nested: Mapping[str, "Frame"] = field(default_factory=dict)

    def column(self, name: str) -> Cell:
        if name in self.named:
            return self.named[name]
        return absent(name) if name in self.gone else self.rest(name)

    def may_have(self, name: str) -> bool:
        is_named = name.lower() in map(str.lower, self.named)
        return name in self.named or ((is_named or self.is_open) and name not in self.gone)

    def put(self, cells: Mapping[str, Cell]) -> "Frame":
        return replace(self, named={**self.named, **cells})

    def drop(self, names: Iterable[str]) -> "Frame":
        gone = frozenset(names)
        named = {name: cell for name, cell in self.named.items() if name not in gone}
        return replace(self, named=named, gone=self.gone | gone)

    def only(self, cells: Mapping[str, Cell]) -> "Frame":
        return replace(self, named=cells, rest=absent, is_open=False)

    def decided(self, cell: Cell, role: Role) -> "Frame":
        return replace(self, rows=tuple(dict.fromkeys([*self.rows, *((i, role) for i, _ in cell)])))

    def beside(self, *others: "Frame") -> "Frame":
        frames = (self, *others)
        rows = tuple(dict.fromkeys(row for each in frames for row in each.rows))
        nodes = tuple(dict.fromkeys(node for each in frames for node in each.nodes))
        return replace(self, rows=rows, nodes=nodes)

    def cells(self, names: Iterable[str]) -> Cell:
        return [use for name in names for use in self.column(name)]


def frame_of(flows: Flows, node: Node) -> Frame:
    named = {name: [(id, SAME)] for name, id in node.columns.items() if node.is_complete}
    return Frame(
        named,
        lambda name: [(flows.column(node, name), SAME)],
        is_open=not node.is_complete,
        nodes=(node,),
    )


def lost(reason: str, *inputs: Frame) -> Frame:
    """Its tables are known, but not its columns."""
    return Frame(rest=lambda _: untraced(reason)).beside(*inputs)


CONSTANTS = Frame(rest=lambda _: [])
