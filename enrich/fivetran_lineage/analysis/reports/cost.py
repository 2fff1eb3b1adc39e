"""Paid MAR and estimated spend, and what is synced for nothing."""

from collections.abc import Callable
from functools import cache

from fivetran_lineage.analysis.reports.diagrams import diagram_of
from fivetran_lineage.analysis.reports.document import Body, Request, Section, joined, listing
from fivetran_lineage.fivetran import spending
from fivetran_lineage.fivetran.spending import NO_EXPOSURE, Cost, totals
from fivetran_lineage.workspace.records import Records

_SUMS = ("Paid MAR", "Estimated spend")


def report(records: Records, request: Request) -> Body:
    index, first = records.index, request.since.replace(day=1)
    costs = [cost for cost in records.costs if first <= cost.month <= request.until]
    users = cache(lambda table_id: spending.consumers(index, table_id))
    payers: dict[str, Callable[[Cost], list[str]]] = {
        "Connection": lambda c: [c.connection_name or "no connection"],
        "Table": lambda c: [c.table_id or ".".join(filter(None, c[1:4])) or "no table"],
        "Exposure": lambda c: [e.name for e in users(c.table_id)] or [NO_EXPOSURE],
        "Team": lambda c: [e.owner or "no owner" for e in users(c.table_id)] or [NO_EXPOSURE],
    }
    months = sorted(totals(costs, lambda cost: [f"{cost.month:%Y-%m}"]))
    about = (
        "Each destination's monthly spend is shared out by "
        "paid monthly active rows (MAR), and each "
        "table's evenly among the exposures that it reaches. "
        "Every section adds up to Fivetran's total."
    )
    sections = [
        listing(
            "By month", about, ("Month", *_SUMS), [*months, *totals(costs, lambda _: ["Total"])]
        ),
        *(
            listing(f"By {by.lower()}", "", (by, *_SUMS), totals(costs, p))
            for by, p in payers.items()
        ),
        *_unread(records, costs),
    ]
    arrows = [(c.table_id, e.table_id) for c in costs if c.table_id for e in users(c.table_id)]
    sections[3].diagram = diagram_of(index, arrows, [exposure for _, exposure in arrows])
    return Body("The cost of Fivetran", sections, None, (first, request.until))


def _unread(records: Records, costs: list[Cost]) -> list[Section]:
    index = records.index
    landed = sorted(
        id for id, table in index.graph.tables.items() if spending.is_landed(index, table)
    )
    spent = {total.name: total[1:] for total in totals(costs, lambda cost: [cost.table_id or ""])}
    store = records.store
    queried = {index.table_id_of(id) for (id,) in store.select("column_usage", ["column_id"])}
    unused = {id for (id,) in store.select("unused_columns", ["column_id"], "is_certain")}
    idle = {
        id: spent.get(id, (0, None))
        for id in landed
        if spending.is_idle(index, id, unused, queried)
    }
    columns: dict[tuple[str, str, str], list[str]] = {}
    for to_id, connection, schema, table, column in spending.unused_landings(store):
        if (id := index.table_id_of(to_id)) not in idle:
            source = ".".join(filter(None, (schema, table)))
            columns.setdefault((id, connection, source), []).append(column)
    return [
        listing(
            "Synced tables that nothing reads",
            "The lineage shows no use of these, except by steps that lead nowhere. People may "
            "still query them, so run `lineage ingest query-log` before you switch one off.",
            ("Table", *_SUMS),
            [(id, *sums) for id, sums in idle.items()],
        ),
        listing(
            "Columns that could be blocked in Fivetran",
            "They reach no mart, exposure, test, filter or join, and no gap can hide a use. A "
            "staging model may still name one, so check its impact before you drop it.",
            ("Table", "Connection", "Source table", "Columns"),
            [(*key, joined(names)) for key, names in sorted(columns.items())],
        ),
    ]
