"""Every place where one person's data lands, and SQL that finds it."""

import re
from collections.abc import Iterator

from fivetran_lineage.analysis.reports.diagrams import diagram_of
from fivetran_lineage.analysis.reports.document import Body, Request, Section, joined, listing
from fivetran_lineage.analysis.reports.person_keys import PersonFinder
from fivetran_lineage.graph.model import Kind, Table
from fivetran_lineage.pii.destinations import destinations
from fivetran_lineage.workspace.records import Records

_UNFOLLOWED = (
    "These tables are joined to one of the places above, but not on that table's own key. Most "
    "describe things that people share, such as products. Search by hand any whose rows belong to "
    "one person."
)
_DELETED = ("_fivetran_deleted", "is_deleted", "dbt_is_deleted", "deleted_at")


def report(records: Records, request: Request) -> Body:
    finder = PersonFinder(records)
    rows, queries = [], []
    for table in finder.tables:
        id = table.table_id
        conditions = finder.conditions(id)
        classes = joined(
            p.pii_class for c in records.index.columns_of(id) if (p := records.pii.get(c[0]))
        )
        how = "the query below" if conditions and id in records.catalog else "a search by hand"
        traps = [*_traps(records, table), *(f"search {c.name} by hand" for c in finder.nested(id))]
        rows.append((id, classes or "linked by a key", joined(traps), how))
        if conditions and id in records.catalog:
            where = "\n   or ".join(conditions)
            queries.append(f"select * from {finder.name(id)}\nwhere {where};")
    ids = {table.table_id for table in finder.tables}
    arrows = [(each, id) for id in ids for each in records.index.inputs_of(id) if each in ids]
    places = listing(
        "Places",
        "Each table with personal data, or with rows that belong to a person through any number of "
        "keys. Erase at the source first, or the next sync brings the data back.",
        ("Table", "Holds", "Take care", "Found by"),
        rows,
    )
    places.diagram = diagram_of(records.index, arrows)
    parameters = joined(re.findall(r"= lower\((:\w+)\)", " ".join(queries)))
    about = (
        f"Bind {parameters or 'nothing'} as text, and NULL for any that you do not know. The "
        "queries also return old and deleted rows."
    )
    # Whatever is made from a person's rows may be about them, and a destination keeps it.
    sent = [t for t in destinations(records.index) if ids & {*records.index.upstream_tables(t[0])}]
    outside = [
        (t.name, t.source_system or "an exposure", t.owner)
        for t in sorted(records.index.graph.tables.values())
        if t in sent
        or (t.kind == Kind.EXPOSURE and ids.intersection(records.index.inputs_of(t.table_id)))
        or (
            t.kind == Kind.UPSTREAM
            and any(c[0] in records.pii for c in records.index.columns_of(t[0]))
        )
    ]
    return Body(
        "Where a person's data is",
        [
            places,
            Section("Queries", about, code="\n\n".join(queries), language="sql"),
            listing(
                "Joined, and not searched", _UNFOLLOWED, ("Table", "Joined to"), finder.beside()
            ),
            listing("Outside the warehouse", "", ("Name", "In", "Owner"), outside),
        ],
    )


def _traps(records: Records, table: Table) -> Iterator[str]:
    columns = records.index.columns_of(table.table_id)
    names = {column.name.lower() for column in columns}
    handlings = {
        records.pii[c.column_id].pii_handling for c in columns if c.column_id in records.pii
    }
    traps = {
        "history mode keeps every version": "_fivetran_start" in names,
        "a snapshot keeps every version": table.kind == Kind.SNAPSHOT,
        "soft-deleted rows stay": not names.isdisjoint(_DELETED),
        "incremental, so erased rows stay": table.materialization == "incremental",
        "a blocked column may hold old values": "blocked" in handlings,
        "holds hashes": "hashed" in handlings,
    }
    return (trap for trap, applies in traps.items() if applies)
