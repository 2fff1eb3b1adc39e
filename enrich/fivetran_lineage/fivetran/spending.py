"""What Fivetran costs, and who uses what it brings."""

from collections.abc import Callable, Container, Iterable
from datetime import date
from typing import NamedTuple

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.graph.routes import is_end_product
from fivetran_lineage.store.store import Store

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


class UnusedLanding(NamedTuple):
    to_id: str
    connection_name: str
    source_schema: str | None
    source_table: str
    source_column: str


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


def is_idle(index: Index, table_id: str, unused: Container[str], queried: Container[str]) -> bool:
    """Whether nothing but tests reads a table, or only steps that lead nowhere."""
    own, *later = (index.graph.tables[id] for id in index.downstream_tables(table_id))
    later = [table for table in later if table.kind != Kind.TEST]
    if any(table.table_id in queried for table in (own, *later)):
        return False
    # A count of its rows needs no column.
    are_steps = all(table.kind == Kind.MODEL and not is_end_product(table) for table in later)
    return not later or (
        are_steps and all(c.column_id in unused for c in index.columns_of(table_id))
    )


def unused_landings(store: Store) -> list[UnusedLanding]:
    """The columns that Fivetran syncs for nothing and can block, which it cannot a primary key."""
    unused = f"(select column_id from {store.name('unused_columns')} where is_certain)"
    where = f"is_active and not coalesce(is_primary_key, false) and to_id in {unused}"
    found = store.read("lineage__fivetran_edges", UnusedLanding, f"{where} and from_id in {unused}")
    return sorted(found, key=str)
