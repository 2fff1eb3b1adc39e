"""A column that only repeats another needs no words of its own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind, Status, Table
from fivetran_lineage.graph.order import edges_from_other_tables, upstream_first
from fivetran_lineage.graph.roles import Role

_DESCRIBED = (Kind.LANDED, Kind.SOURCE, Kind.SEED, Kind.MODEL, Kind.SNAPSHOT)


class InheritedText(NamedTuple):
    """A column that takes its text of this kind from another."""

    subject_id: str
    kind: str
    source_id: str


def is_ours_to_describe(table: Table) -> bool:
    return table.kind in _DESCRIBED and not table.is_foreign


def copied_by(index: Index, column_id: str) -> list[str]:
    """The columns that it repeats. None, if there may be any more to it than that."""
    edges = edges_from_other_tables(index, column_id)
    is_copy = all(edge.role == Role.IDENTITY and not edge.masking for edge in edges)
    is_traced = index.graph.columns[column_id].status == Status.TRACED
    return (
        [e.from_id for e in edges] if is_copy and is_traced and not index.gaps_of(column_id) else []
    )


def agreed(values: Iterable[str | None]) -> str | None:
    """What a copy takes from the columns that it repeats, if they all have the same."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def documentation_of(
    index: Index, column_id: str, copied: Sequence[str], upstream: Mapping[str, str | None]
) -> str | None:
    """For an undocumented copy, what a person wrote on the columns that it repeats."""
    columns = index.graph.columns
    if not copied or columns[column_id].description:
        return None
    return agreed(columns[id].description or upstream.get(id) for id in copied)


def all_documentation(index: Index) -> dict[str, str]:
    texts: dict[str, str] = {}
    for id in upstream_first(index):
        if text := documentation_of(index, id, copied_by(index, id), texts):
            texts[id] = text
    return texts
