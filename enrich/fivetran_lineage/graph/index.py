"""Look-ups over a finished graph, each built when it is first needed."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import TypeVar

from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.model import LOADED, Column, Dependency, Edge, Gap, Graph, Kind, Table
from fivetran_lineage.graph.walk import walk

T = TypeVar("T")
L = TypeVar("L", Edge, Dependency)


def grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


class Index:
    """Every list that it gives is in a fixed order, however the graph was read."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def first_id(self, id: str) -> str:
        """It stays through any rename, so hashes and the order of ties go by it."""
        row = self.graph.columns.get(id) or self.graph.tables.get(id)
        return (row and row.first_id) or id

    def edges_into(self, id: str) -> list[Edge]:
        return self._into.get(id, [])

    def edges_from(self, id: str) -> list[Edge]:
        return self._from.get(id, [])

    def columns_of(self, table_id: str) -> list[Column]:
        return self._columns.get(table_id, [])

    def table_of(self, column_id: str) -> Table:
        return self.graph.tables[self.graph.columns[column_id].table_id]

    def inputs_of(self, table_id: str) -> list[str]:
        """The other tables that a table reads."""
        return [id for id, _ in self._inputs.get(table_id, []) if id != table_id]

    def readers_of(self, id: str, kind: Kind) -> list[Table]:
        readers = (self.graph.tables[reader] for _, reader in self._readers.get(id, []))
        return [table for table in readers if table.kind == kind]

    def exposures_of(self, id: str) -> list[Table]:
        """Those that read a table, or may use a column."""
        table = self.table_id_of(id)
        return [
            exposure
            for exposure in self.readers_of(table, Kind.EXPOSURE)
            if id == table or not self.is_exact(exposure) or exposure in self.all_readers(id)
        ]

    def columns_used_by(self, exposure: Table) -> list[Column]:
        columns = (c for id in self.inputs_of(exposure.table_id) for c in self.columns_of(id))
        return [column for column in columns if exposure in self.exposures_of(column.column_id)]

    def is_exact(self, exposure: Table) -> bool:
        """A BI tool says which columns a dashboard uses, and dbt does not."""
        if exposure.node_id:
            return False
        id = exposure.table_id
        names_columns = any(read not in self.graph.tables for read in self.inputs_of(id))
        return names_columns and not self.gaps_of(id)

    def is_loaded(self, edge: Edge) -> bool:
        """Whether a loader such as Fivetran makes this copy, rather than a query or a formula."""
        return edge.evidence in LOADED and self.table_of(edge.from_id).kind == Kind.UPSTREAM

    def all_readers(self, id: str) -> list[Table]:
        return [
            self.graph.tables[reader] for _, reader in self._readers.get(id, []) if reader != id
        ]

    def table_id_of(self, id: str) -> str:
        """A table's own id, or that of a column's table."""
        if column := self.graph.columns.get(id):
            return column.table_id
        is_unloaded = id not in self.graph.tables and parent_id(id) in self.graph.tables
        return parent_id(id) if is_unloaded else id

    def name_of(self, id: str) -> str:
        """For people: a table's name, or `table.column`."""
        column, tables = self.graph.columns.get(id), self.graph.tables
        table = tables[self.table_id_of(id)]
        name = f"{table.name}.{column.name}" if column else table.name
        return f"{name} in {table.source_system}" if table.kind == Kind.UPSTREAM else name

    def upstream_tables(self, table_id: str) -> list[str]:
        """A table, and then all that it is built from, nearest first."""
        return list(
            walk([table_id], lambda id: (i for i in self.inputs_of(id) if i in self.graph.tables))
        )

    def downstream_tables(self, table_id: str) -> list[str]:
        return list(
            walk([table_id], lambda id: (reader.table_id for reader in self.all_readers(id)))
        )

    def gaps_within(self, table_id: str) -> list[Gap]:
        """Those of a table, and then those of its columns."""
        of_columns = (gap for c in self.columns_of(table_id) for gap in self.gaps_of(c.column_id))
        return [*self.gaps_of(table_id), *of_columns]

    def gaps_of(self, id: str) -> list[Gap]:
        return self._gaps.get(id, [])

    @cached_property
    def _sorted_edges(self) -> list[Edge]:
        return self._in_order(self.graph.edges)

    @cached_property
    def _sorted_dependencies(self) -> list[tuple[str, str]]:
        return [*self._in_order(self.graph.dependencies)]

    def _in_order(self, links: list[L]) -> list[L]:
        rows = chain(self.graph.tables.values(), self.graph.columns.values())
        if not any(map(attrgetter("first_id"), rows)):
            return sorted(links)
        return sorted(links, key=lambda x: (self.first_id(x[0]), self.first_id(x[1]), x))

    @cached_property
    def _into(self) -> dict[str, list[Edge]]:
        return grouped(self._sorted_edges, attrgetter("to_id"))

    @cached_property
    def _from(self) -> dict[str, list[Edge]]:
        return grouped(self._sorted_edges, attrgetter("from_id"))

    @cached_property
    def _columns(self) -> dict[str, list[Column]]:
        ordered = sorted(self.graph.columns.values(), key=lambda column: column.ordinal)
        return grouped(ordered, lambda column: column.table_id)

    @cached_property
    def _inputs(self) -> dict[str, list[tuple[str, str]]]:
        return grouped(self._sorted_dependencies, lambda dependency: dependency[1])

    @cached_property
    def _readers(self) -> dict[str, list[tuple[str, str]]]:
        return grouped(self._sorted_dependencies, lambda dependency: dependency[0])

    @cached_property
    def _gaps(self) -> dict[str, list[Gap]]:
        return grouped(sorted(self.graph.gaps), lambda gap: gap.subject_id)
