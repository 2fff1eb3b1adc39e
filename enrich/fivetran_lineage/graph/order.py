"""Columns and tables in the order in which values pass through them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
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
    """Each after those that it reads, unless they read one another."""
    groups = circles_in_order({id: index.inputs_of(id) for id in ids})
    return [id for group in groups for id in group]


def circles_in_order(inputs: Mapping[str, Collection[str]]) -> list[list[str]]:
    """Each table after those that it reads. Tables that read one another make one group."""
    groups: list[list[str]] = []
    # Tarjan's algorithm, on a stack of our own.
    number: dict[str, int] = {}
    lowest: dict[str, int] = {}
    waiting: list[str] = []
    for start in sorted(inputs):
        stack = [] if start in number else [(start, iter(inputs[start]))]
        while stack:
            id, unvisited = stack[-1]
            if id not in number:
                number[id] = lowest[id] = len(number)
                waiting.append(id)
            if each := next((i for i in unvisited if i in inputs and i not in number), None):
                stack.append((each, iter(inputs[each])))
                continue
            stack.pop()
            lowest[id] = min(lowest[i] for i in (id, *inputs[id]) if i in lowest)
            if lowest[id] == number[id]:
                group = [waiting.pop()]
                while group[-1] != id:
                    group.append(waiting.pop())
                groups.append(sorted(group))
                for member in group:
                    del lowest[member]
    return groups


def edges_from_other_tables(index: Index, column_id: str) -> list[Edge]:
    """Leaves out an incremental model's reads of itself, which its first build lacks."""
    columns = index.graph.columns
    table = columns[column_id].table_id
    return [e for e in index.edges_into(column_id) if columns[e.from_id].table_id != table]
