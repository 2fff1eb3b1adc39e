"""All that the server knows of a project after one compile. It holds no file and no connection."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.pii import Pii


class Break(NamedTuple):
    """A change, and one reader that it breaks or may break."""

    #: The column or the table that was changed. It is the reader's own id if nothing else was.
    changed: str
    #: Such as "orders.total is dropped".
    what: str
    #: The names of the columns that are nearest to the change, the best first.
    near: tuple[str, ...]
    #: The column or the table through which it reaches the reader.
    read: str
    #: The name by which the reader asks for that column.
    name: str
    reader: str
    reader_name: str
    reason: str
    is_sure: bool


@dataclass
class Knowledge:
    adapter: str
    #: With no more of each than the server needs.
    nodes: list[Node]
    index: Index
    pii: dict[str, Pii]
    #: What stewards approved, by column.
    texts: dict[str, str]
    #: By table id, the file that defines it, and the YAML that describes it.
    files: dict[str, Path]
    properties: dict[str, Path]
    #: The tables all of whose columns are known.
    listed: set[str]
    #: The columns that SQL names, and that their model does not make.
    lost: set[str]
    has_store: bool
    breaks: list[Break] = field(default_factory=list)
    #: What the project was compared with, and what may be out of date.
    log: list[str] = field(default_factory=list)
    #: What is not known.
    warnings: list[str] = field(default_factory=list)

    def losing(self, ids: Iterable[str]) -> "Knowledge":
        return replace(self, lost=self.lost.union(ids))

    def ready(self) -> "Knowledge":
        """With the graph's look-ups built, so that no request waits for one."""
        index = self.index
        for look_up in (index.edges_into, index.edges_from, index.columns_of, index.all_readers):
            look_up("")
        return self.losing(())

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest(self.adapter, {node.unique_id: node for node in self.nodes}, {})

    @cached_property
    def by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def by_file(self) -> dict[str, list[Node]]:
        return grouped(
            (n for n in self.nodes if n.id in self.files), lambda n: str(self.files[n.id])
        )

    @cached_property
    def _lost_by_table(self) -> dict[str, list[str]]:
        return grouped(sorted(self.lost), lambda id: split_column_id(id)[0])

    def columns_of(self, table_id: str) -> dict[str, str]:
        """Each one's id, by its name."""
        lost = {split_column_id(id)[1]: id for id in self._lost_by_table.get(table_id, ())}
        return lost | {column.name: column.column_id for column in self.index.columns_of(table_id)}

    def column(self, table_id: str, name: str) -> str | None:
        columns = self.columns_of(table_id)
        alike = (id for each, id in columns.items() if each.lower() == name.lower())
        return columns.get(name) or next(alike, None)

    def parts(self, id: str) -> tuple[str, str]:
        """The table and the name of a column, which may be lost. A table has the empty name."""
        if column := self.index.graph.columns.get(id):
            return column.table_id, column.name
        return split_column_id(id) if id in self.lost else (id, "")

    def name_of(self, id: str) -> str:
        if id in self.index.graph.columns or id in self.index.graph.tables:
            return self.index.name_of(id)
        table, name = self.parts(id)
        return f"{self.name_of(table)}.{name}" if name else id
