"""How much is traced and described, by schema and owner, and over time."""

from collections.abc import Callable, Iterator

from fivetran_lineage.analysis.reports.document import Body, Request, listing
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.store.coverage import Measure, history, measure
from fivetran_lineage.workspace.records import Records

_COUNTS = ("Columns", "Traced", "Traced, %", "Described", "Described, %")


def report(records: Records, request: Request) -> Body:
    today, past = measure(records.store), history(records.store)
    by_schema, by_owner = lambda m: m.schema_id, lambda m: m.owner or "no owner"
    return Body(
        "Coverage",
        [
            listing(
                "By schema",
                "A draft counts once it is approved.",
                ("Schema", *_COUNTS),
                _sums(today, by_schema),
            ),
            listing("By owner", "", ("Owner", *_COUNTS), _sums(today, by_owner)),
            listing(
                "Over time",
                "Only the days on which a run found a change are listed.",
                ("Day", *_COUNTS),
                _sums(past, lambda each: str(each.measured_on)),
            ),
            listing(
                "Over time, by schema and owner",
                "",
                ("Day", "Schema", "Owner", *_COUNTS),
                ((*each[:3], *_counts([each])) for each in sorted(past, key=str)),
            ),
        ],
    )


def _sums(measures: list[Measure], key: Callable[[Measure], str]) -> Iterator[tuple[object, ...]]:
    return ((name, *_counts(each)) for name, each in sorted(grouped(measures, key).items()))


def _counts(measures: list[Measure]) -> tuple[float, ...]:
    columns, traced, described = map(sum, zip(*(each[3:] for each in measures), strict=True))
    whole = columns or 1
    return columns, traced, 100 * traced / whole, described, 100 * described / whole
