"""What changed in a period: at Fivetran, and in the lineage itself."""

from collections.abc import Container, Iterator
from datetime import datetime

from fivetran_lineage.analysis.reports.document import Request, Section, listing
from fivetran_lineage.fivetran.activity import author
from fivetran_lineage.workspace.records import Records


def changes_in(records: Records, request: Request, among: Container[str] | None) -> list[Section]:
    fields = ("detected_at", "connection_name", "change_type", "subject_id", "reported_by")
    at_fivetran = [
        (*(row[field] for field in fields), author(row["changed_by"], row["changed_via"]))
        for row in records.rows("lineage__schema_changes")
        if request.covers(row["detected_at"]) and (among is None or row["subject_id"] in among)
    ]
    ((first,),) = records.store.select("graph_edges", ["min(first_seen)"])
    of_edges = (row for row in _edge_changes(records, first) if request.covers(row[0]))
    return [
        listing(
            "Schema changes at Fivetran",
            "",
            ("When (UTC)", "Connection", "Change", "Of", "Seen in", "By"),
            sorted(at_fivetran, key=str),
        ),
        listing(
            "Changes to lineage",
            f"Known since the first sync, on {first:%Y-%m-%d}." if first else "",
            ("When (UTC)", "Change", "Of", "Detail"),
            sorted(row for row in of_edges if among is None or row[2] in among),
        ),
    ]


def _edge_changes(records: Records, first: datetime) -> Iterator[tuple[datetime, str, str, str]]:
    store = records.store
    fields = ["first_seen", "removed_at", "to_id", "from_id", "role"]
    later = (
        "removed_at is not null or first_seen > (select "
        f"min(first_seen) from {store.name('graph_edges')})"
    )
    for added, removed, to_id, from_id, role in store.select("graph_edges", fields, later):
        if added > first:
            yield added, "input added", to_id, f"{from_id} ({role})"
        if removed:
            yield removed, "input removed", to_id, f"{from_id} ({role})"
    for moment, id in store.select("edits", ["seen_at", "subject_id"]):
        yield moment, "logic edited", id, ""
