"""Columns and tables in the order in which values pass through them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from weakref import WeakKeyDictionary

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Edge

_ORDERS: WeakKeyDictionary[Index, list[str]] = WeakKeyDictionary()


def upstream_first(index: Index) -> Sequence[str]:
    """Each column after those that feed it. A cycle is cut at one of its edges."""
    if index not in _ORDERS:
        _ORDERS[index] = _upstream_first(index)
    return _ORDERS[index]


def _upstream_first(index: Index) -> list[str]:
    done: dict[str, None] = {}
    entered: set[str] = set()
    for start in sorted(index.graph.columns, key=index.first_id):
        # A stack of our own, since a chain of models can be deeper than Python's.
        stack = [start]
        while stack:
            id = stack[-1]
            if id in entered:
                done[stack.pop()] = None
                continue
            entered.add(id)
            inputs = (edge.from_id for edge in edges_from_other_tables(index, id))
            stack.extend(each for each in inputs if each not in entered)
    return list(done)


def tables_in_order(index: Index, ids: Iterable[str]) -> list[str]:
    """Each after those that it reads, unless there is a cycle."""
    inputs = {id: [i for i in index.inputs_of(id) if i in index.graph.tables] for id in sorted(ids)}
    with suppress(CycleError):
        return [id for id in TopologicalSorter(inputs).static_order() if id in inputs]
    return list(inputs)


def edges_from_other_tables(index: Index, column_id: str) -> list[Edge]:
    """Leaves out an incremental model's reads of itself, which its first build lacks."""
    columns = index.graph.columns
    table = columns[column_id].table_id
    return [e for e in index.edges_into(column_id) if columns[e.from_id].table_id != table]
