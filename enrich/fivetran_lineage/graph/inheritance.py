"""A column that only repeats another needs no words of its own."""

from collections.abc import Collection
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Kind, Status, Table
from fivetran_lineage.graph.order import edges_from_other_tables, upstream_first
from fivetran_lineage.graph.roles import Role

_DESCRIBED = (Kind.LANDED, Kind.SOURCE, Kind.SEED, Kind.MODEL, Kind.SNAPSHOT)


class Heir(NamedTuple):
    """A column that takes its text of this kind from another."""

    subject_id: str
    kind: str
    source_id: str


def is_ours_to_describe(table: Table) -> bool:
    return table.kind in _DESCRIBED and not table.is_foreign


class Chains:
    """Sorts columns into the heads of chains of copies, and the heirs that follow them."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._copied = {id: self._sources_of(id) for id in upstream_first(index)}

    def documentation(self) -> dict[str, str]:
        """For each undocumented copy, what a person wrote on the columns that it repeats."""
        columns = self._index.graph.columns
        texts: dict[str, str] = {}
        for id, sources in self._copied.items():
            found = {columns[each].description or texts.get(each) for each in sources}
            if not columns[id].description and len(found) == 1 and (text := found.pop()):
                texts[id] = text
        return texts

    def description_heirs(self, own: Collection[str]) -> dict[str, str]:
        """A documented column heads no chain: its first copy does, so that a steward sees it."""
        documented = {id for id, column in self._index.graph.columns.items() if column.description}
        return self._heirs(documented.union(own), documented)

    def term_heirs(self, own: Collection[str]) -> dict[str, str]:
        declared = {id for id, column in self._index.graph.columns.items() if column.glossary_term}
        return self._heirs(declared.union(own), ())

    def _heirs(self, own: Collection[str], barren: Collection[str]) -> dict[str, str]:
        heads: dict[str, str | None] = {}
        for id, sources in self._copied.items():
            before = {heads.get(each) for each in sources}
            if id not in own and len(before) == 1 and (head := before.pop()):
                heads[id] = head
            else:
                heads[id] = id if id not in barren and self._is_ours(id) else None
        return {id: head for id, head in heads.items() if head and head != id}

    def _is_ours(self, column_id: str) -> bool:
        return is_ours_to_describe(self._index.table_of(column_id))

    def _sources_of(self, column_id: str) -> list[str]:
        """The columns that it repeats. None, if there may be any more to it than that."""
        edges = edges_from_other_tables(self._index, column_id)
        is_copy = all(edge.role == Role.IDENTITY and not edge.masking for edge in edges)
        if is_copy and self._is_fully_traced(self._index.graph.columns[column_id]):
            return [edge.from_id for edge in edges]
        return []

    def _is_fully_traced(self, column: Column) -> bool:
        return column.status == Status.TRACED and not self._index.gaps_of(column.column_id)
