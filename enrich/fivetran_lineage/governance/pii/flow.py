"""Finds personal data where it enters, and follows its value through the graph."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from fivetran_lineage.governance.pii.classes import NONE, PERSONAL, UNKNOWN, sensitivity
from fivetran_lineage.governance.pii.names import classify, is_named_as_hash
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import COMPUTED, CONSUMERS, Column, Edge, Kind, Status
from fivetran_lineage.graph.order import upstream_first
from fivetran_lineage.graph.roles import VALUE_ROLES, Role

#: From the least exposed to the most.
HANDLINGS = ("hashed", "blocked", "unknown", "clear")


class Pii(NamedTuple):
    column_id: str
    pii_class: str
    pii_handling: str
    origin_id: str
    #: True if old rows make it this exposed, and its definition would not.
    is_left_over: bool = False


def find_pii(index: Index) -> dict[str, Pii]:
    found: dict[str, Pii] = {}
    columns = index.graph.columns
    # Origins go first. What they leave is derived from something that did not look personal,
    # like an address taken out of a JSON document, and is followed from its earliest column.
    cleared: set[str] = set()
    for id in sorted(upstream_first(index), key=lambda id: bool(index.edges_into(id))):
        if _is_cleared(index, columns[id], cleared):
            cleared.add(id)
        elif _may_enter(index, id, found) and _class_of(index, columns[id]):
            spread(index, _entry(index, columns[id]), found)
    doubt_what_is_untraced(index, found)
    return found


def _may_enter(index: Index, column_id: str, found: dict[str, Pii]) -> bool:
    """A hash that reaches a column says nothing of its other inputs, which may be readable."""
    if column_id not in found:
        return True
    plain = (e for e in index.edges_into(column_id) if carries_data(e) and not e.masking)
    return found[column_id].pii_handling == "hashed" and any(e.from_id not in found for e in plain)


def doubt_what_is_untraced(index: Index, found: dict[str, Pii]) -> None:
    """Personal data may flow into any gap in a model that reads it. That is never "clean"."""
    columns = index.graph.columns
    holders = {columns[id].table_id: pii.origin_id for id, pii in sorted(found.items())}
    queue = deque(holders.items())
    while queue:
        table_id, origin_id = queue.popleft()
        reached = []
        for model in _models_that_read(index, table_id):
            for id in _untraced_columns(index, model):
                doubt = found.get(id, Pii(id, UNKNOWN, UNKNOWN, origin_id))
                changed = spread(index, doubt._replace(pii_handling=UNKNOWN), found)
                reached += [columns[each].table_id for each in changed]
            # If even its columns are unknown, the doubt passes on to the models after it.
            reached += [] if index.columns_of(model) else [model]
        for table in reached:
            if table not in holders:
                holders[table] = origin_id
                queue.append((table, origin_id))


def _models_that_read(index: Index, table_id: str) -> Iterator[str]:
    readers = index.all_readers(table_id)
    # What a job writes may be any kind of table.
    is_job = index.graph.tables[table_id].kind == Kind.JOB
    return (
        r.table_id for r in readers if r.kind in COMPUTED or (is_job and r.kind not in CONSUMERS)
    )


def _untraced_columns(index: Index, table_id: str) -> list[str]:
    return [
        column.column_id
        for column in index.columns_of(table_id)
        if column.status == Status.GAP or index.gaps_of(column.column_id)
    ]


def carries_data(edge: Edge) -> bool:
    """A filter or a condition does not spread personal data, and a count ends it."""
    return edge.role in VALUE_ROLES and not edge.counted


def _class_of(index: Index, column: Column) -> str | None:
    declared = column.declared_pii
    if declared and declared != PERSONAL:
        return declared
    by_name = classify(column.name, index.graph.tables[column.table_id].name, column.data_type)
    if declared:
        return by_name or declared
    edges = index.edges_into(column.column_id)
    holds_no_data = column.status == Status.CONSTANT or (
        column.status == Status.TRACED and not any(map(carries_data, edges))
    )
    return None if holds_no_data else by_name


def _is_cleared(index: Index, column: Column, cleared: set[str]) -> bool:
    """Whether a person marked this column, or all that it is made of, as free of personal data."""
    if column.declared_pii:
        return column.declared_pii == NONE
    inputs = {edge.from_id for edge in index.edges_into(column.column_id) if carries_data(edge)}
    return bool(inputs) and inputs <= cleared and not index.gaps_of(column.column_id)


def _copied_from(index: Index, column_id: str) -> list[Column]:
    """A column, then each column before it whose values it repeats."""
    chain = {column_id: index.graph.columns[column_id]}
    while True:
        edges = index.edges_into(column_id)
        is_copy = len(edges) == 1 and (edges[0].role == Role.IDENTITY or index.is_loaded(edges[0]))
        if not is_copy or edges[0].from_id in chain:
            return list(chain.values())
        column_id = edges[0].from_id
        chain[column_id] = index.graph.columns[column_id]


def _entry(index: Index, column: Column) -> Pii:
    """If a column holds personal data, then so does the one that it is a copy of."""
    pii_class = _class_of(index, column) or PERSONAL
    chain = _copied_from(index, column.column_id)
    first = next((c for c in reversed(chain) if c.declared_pii != NONE), column)
    inputs = [edge for edge in index.edges_into(first.column_id) if carries_data(edge)]
    is_hash = (inputs and all(edge.masking for edge in inputs)) or is_named_as_hash(first.name)
    # In its own system a value is readable, whatever Fivetran then does with it.
    return Pii(first.column_id, pii_class, "hashed" if is_hash else "clear", first.column_id)


def spread(index: Index, entry: Pii, found: dict[str, Pii]) -> list[str]:
    """Returns the columns that it changed."""
    columns = index.graph.columns
    queue, changed = deque([entry]), []
    while queue:
        pii = queue.popleft()
        known, declared = found.get(pii.column_id), columns[pii.column_id].declared_pii
        if declared and declared != PERSONAL:
            pii = pii._replace(pii_class=declared)
        pii = _merged(known, pii) if known else pii
        if declared == NONE or pii == known:
            continue
        found[pii.column_id] = pii
        changed.append(pii.column_id)
        for edge in filter(carries_data, index.edges_from(pii.column_id)):
            handling = _handling_after(index, edge, pii.pii_handling)
            queue.append(pii._replace(column_id=edge.to_id, pii_handling=handling))
    return changed


def _merged(known: Pii, new: Pii) -> Pii:
    """Where flows meet, the most sensitive class counts, and the most exposed handling."""

    def exposure(pii: Pii) -> int:
        return HANDLINGS.index(pii.pii_handling)

    worst = max(known, new, key=lambda pii: (sensitivity(pii.pii_class), exposure(pii)))
    exposed = max(known, new, key=exposure)
    is_left_over = worst.is_left_over or exposed.is_left_over
    return worst._replace(pii_handling=exposed.pii_handling, is_left_over=is_left_over)


def _handling_after(index: Index, edge: Edge, before: str) -> str:
    if edge.masking or before == "hashed":
        return "hashed"
    if index.is_loaded(edge):
        # Only Fivetran's source columns have a handling, and the landed column's is what counts.
        source, landed = (index.graph.columns[id] for id in (edge.from_id, edge.to_id))
        return (source.pii_handling and landed.pii_handling) or "unknown"
    return before
