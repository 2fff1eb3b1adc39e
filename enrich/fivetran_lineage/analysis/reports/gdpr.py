"""A record of processing, as GDPR's Article 30 asks for."""

from collections.abc import Iterator

from fivetran_lineage.analysis.reports.diagrams import diagram_of, label
from fivetran_lineage.analysis.reports.document import Body, Request, Section, joined, listing
from fivetran_lineage.graph.index import grouped
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.pii import UNKNOWN, Pii, carries_data
from fivetran_lineage.pii.classes import SPECIAL
from fivetran_lineage.pii.destinations import destinations, sent_to
from fivetran_lineage.workspace.records import Records

_UNDECLARED = "not declared"


def report(records: Records, request: Request) -> Body:
    index = records.index
    by_table = grouped(records.pii.values(), lambda pii: index.table_id_of(pii.column_id))
    held = {
        id: each for id, each in by_table.items() if index.graph.tables[id].kind != Kind.UPSTREAM
    }
    readers = sorted(
        {(id, e.table_id) for id in held for pii in held[id] for e in index.exposures_of(pii[0])}
    )
    edges = (e for id in records.pii for e in index.edges_from(id) if carries_data(e))
    flows = [edge[:2] for edge in edges if edge.to_id in records.pii]
    inside = sum("://" not in id for id in records.pii)
    overview = Section(
        "Flows",
        f"{len(records.pii):,} columns hold personal data: {inside:,} in the warehouse, and "
        f"{len(records.pii) - inside:,} in other systems. "
        "Hashed data is still personal data. Unknown means that nothing shows it to be safe.",
        diagram=diagram_of(index, [*flows, *readers], [exposure for _, exposure in readers]),
    )
    places = (
        "Table",
        "Categories",
        "Handling",
        "Purpose",
        "Legal basis",
        "Region",
        "Retention",
        "Owner",
    )
    columns = ("Column", "Category", "Handling", "Entered at", "Approved narrative")
    return Body(
        "Record of processing activities",
        [
            overview,
            listing(
                "Where it enters",
                "",
                ("Source", "Fields", "Categories", "Special categories"),
                _sources(records),
            ),
            listing(
                "Where it is kept",
                "Purpose, legal basis, region and retention are meta keys in dbt.",
                places,
                (_place(records, id, each) for id, each in sorted(held.items())),
            ),
            listing(
                "Who receives it",
                "A dbt exposure is taken to read every column of its tables.",
                ("Recipient", *places[1:]),
                _recipients(records, readers, held),
            ),
            *_sent_out(records),
            listing(
                "Every column",
                "",
                columns,
                (_column(records, p) for id in sorted(held) for p in held[id]),
            ),
        ],
    )


def _sent_out(records: Records) -> list[Section]:
    index = records.index
    rows = [
        (place.name, place.source_system, index.name_of(pii.column_id), *pii[1:])
        for place in destinations(index)
        for pii in sent_to(index, place, records.pii)
    ]
    headings = ("Destination", "Sent by", "Field", "Category", "Handling", "Entered at")
    about = "Reverse ETL copies these fields to other systems, which keep them."
    return [listing("Where it is sent", about, headings, rows)] if destinations(index) else []


def _sources(records: Records) -> Iterator[tuple[str, ...]]:
    index = records.index
    entries = (
        p for p in records.pii.values() if p.column_id == p.origin_id and p.pii_class != UNKNOWN
    )
    for id, each in sorted(grouped(entries, lambda p: index.table_id_of(p.column_id)).items()):
        classes = {pii.pii_class for pii in each}
        fields = joined(index.graph.columns[pii.column_id].name for pii in each)
        yield label(index, id), fields, joined(classes), joined(classes & set(SPECIAL)) or "none"


def _place(records: Records, id: str, found: list[Pii]) -> tuple[str | None, ...]:
    table, meta = records.index.graph.tables[id], records.meta(id)
    days = meta.get("retention_days") and f"{meta['retention_days']} days"
    keeps_none = table.materialization in ("view", "ephemeral") and "keeps no rows"
    return (
        table.name if table.kind == Kind.EXPOSURE else id,
        joined(pii.pii_class for pii in found),
        joined(pii.pii_handling for pii in found),
        str(meta.get("purpose") or _UNDECLARED),
        str(meta.get("legal_basis") or _UNDECLARED),
        _region(records, id, found) or _UNDECLARED,
        str(meta.get("retention") or days or keeps_none or _UNDECLARED),
        table.owner,
    )


def _region(records: Records, id: str, found: list[Pii]) -> str:
    """A model is built where its data landed. An exposure or another system may be anywhere."""
    if declared := records.meta(id).get("region"):
        return joined(declared if isinstance(declared, list) else [declared])
    index = records.index
    if "://" in id:
        return ""
    landed = (edge.to_id for pii in found for edge in index.edges_from(pii.origin_id))
    tables = [id] if id in records.regions else map(index.table_id_of, landed)
    return joined(region for table in tables for region in records.regions.get(table, ()))


def _recipients(
    records: Records, readers: list[tuple[str, str]], held: dict[str, list[Pii]]
) -> Iterator[tuple[str | None, ...]]:
    for exposure, pairs in sorted(grouped(readers, lambda pair: pair[1]).items()):
        yield _place(records, exposure, [pii for table, _ in pairs for pii in held[table]])


def _column(records: Records, pii: Pii) -> tuple[str | None, ...]:
    return (*pii, records.text(pii.column_id, "pii_narrative"))
