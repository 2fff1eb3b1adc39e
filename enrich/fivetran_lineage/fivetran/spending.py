"""What Fivetran costs, and who uses what it brings."""

from collections.abc import Callable, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Kind, Table

NO_EXPOSURE = "no exposure"


class Cost(NamedTuple):
    """A row of `lineage__cost`."""

    month: date
    connection_name: str | None
    schema_name: str | None
    table_name: str | None
    table_id: str | None
    paid_mar: int
    estimated_spend: float | None


class Total(NamedTuple):
    name: str
    paid_mar: int | float
    #: None if Fivetran reports no spend.
    estimated_spend: float | None


def totals(costs: Iterable[Cost], payers: Callable[[Cost], list[str]]) -> list[Total]:
    """Each cost is shared evenly among its payers, so that the totals add up to Fivetran's."""
    mar: dict[str, int | float] = {}
    spend: dict[str, float] = {}
    for cost in costs:
        names, rows = payers(cost), int(cost.paid_mar or 0)
        for name in names:
            mar[name] = mar.get(name, 0) + (rows / len(names) if names[1:] else rows)
            if cost.estimated_spend is not None:
                spend[name] = spend.get(name, 0) + float(cost.estimated_spend) / len(names)
    found = (
        Total(name, round(rows) if abs(rows - round(rows)) < 1e-6 else rows, spend.get(name))
        for name, rows in mar.items()
    )
    return sorted(
        found, key=lambda total: (-(total.estimated_spend or 0), -total.paid_mar, total.name)
    )


def consumers(index: Index, table_id: str | None) -> list[Table]:
    """The exposures that a landed table reaches."""
    known = table_id and table_id in index.graph.tables
    reached = index.downstream_tables(table_id) if table_id and known else []
    return [table for id in reached if (table := index.graph.tables[id]).kind == Kind.EXPOSURE]


def is_landed(index: Index, table: Table) -> bool:
    return any(
        index.graph.tables[id].kind == Kind.UPSTREAM
        for id in index.inputs_of(table.table_id)
        if id in index.graph.tables
    )


def real_readers(index: Index, id: str) -> list[Table]:
    return [reader for reader in index.all_readers(id) if reader.kind != Kind.TEST]


def unread_columns(index: Index, table_id: str) -> Iterator[Column]:
    """None, if an exposure or a gap may use any of them."""
    readers = real_readers(index, table_id)
    if any(r.kind == Kind.EXPOSURE or index.gaps_within(r.table_id) for r in readers):
        return
    for column in index.columns_of(table_id):
        is_read = index.edges_from(column.column_id) or real_readers(index, column.column_id)
        if not is_read and not column.name.lower().startswith("_fivetran"):
            yield column
