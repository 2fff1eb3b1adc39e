"""The rules on where personal data may be, and for how long."""

from collections.abc import Iterator

from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import REVERSE_ETL, Kind, Status, Table
from fivetran_lineage.graph.reach import ARROW
from fivetran_lineage.graph.walk import path_back, walk
from fivetran_lineage.pii import Pii, carries_data
from fivetran_lineage.pii.destinations import destinations, sent_to
from fivetran_lineage.pii.leftovers import rebuilding, remedy
from fivetran_lineage.policies.context import PolicyContext
from fivetran_lineage.policies.findings import Finding
from fivetran_lineage.policies.scopes import Covered, exposure_names, matches
from fivetran_lineage.settings.policies import AllowedDestinations, AllowedRegions, Scope
from fivetran_lineage.warehouses.snowflake.masking import masking_statements

_BUILT = (Kind.MODEL, Kind.SNAPSHOT, Kind.SEED)
_RETENTION_KEYS = ("retention", "retention_days")
_WHY_READABLE = {
    "unknown": ", and nothing shows that it is hashed",
    "blocked": ", and though Fivetran now blocks it, old values may remain",
}


def no_clear_pii(_: Scope, covered: Covered, context: PolicyContext) -> Iterator[Finding]:
    places: list[tuple[str | None, list[Table]]] = [(None, covered.in_schemas)]
    for exposure_id, tables in [*places, *covered.exposures.items()]:
        for table in tables:
            for pii in context.pii_of(table.table_id):
                users = [e.table_id for e in context.index.exposures_of(pii.column_id)]
                if exposure_id and exposure_id not in users:
                    continue
                # Only a hash is proof of protection, so any other handling counts as readable.
                if pii.pii_handling != "hashed":
                    yield from _unless_masked(context, table, pii, exposure_id)


def _unless_masked(
    context: PolicyContext, table: Table, pii: Pii, exposure_id: str | None
) -> Iterator[Finding]:
    relation = context.relation(table.table_id)
    column = relation and relation.columns_by_id().get(pii.column_id)
    masked = context.masked(relation.database) if relation else ()
    if relation and column and (relation.schema, relation.name, column.name) in (masked or ()):
        return
    finding = _readable(context, table, pii, exposure_id)
    doubt = " It is unknown whether a masking policy hides it." if masked is None else ""
    yield finding._replace(message=finding.message + doubt)


def _readable(context: PolicyContext, table: Table, pii: Pii, exposure_id: str | None) -> Finding:
    where = (
        f"The exposure {context.index.graph.tables[exposure_id].name} reads"
        if exposure_id
        else f"The schema {split_name(table.table_id)[-2]} holds"
    )
    path, sql = path_to(context, pii), _masking_sql(context, table, pii.column_id)
    hops = path.split(ARROW)
    if landed := next((id for id in hops if id in context.unhashed_with_values), None):
        what = f"personal data ({pii.pii_class}) that landed before Fivetran began to hash it"
        after = rebuilding(context.index, hops[hops.index(landed) + 1 :], context.never_refreshed)
        fix = (
            f"Run a historical re-sync of {context.table_id_of(landed)} in Fivetran, and delete "
            f"the soft-deleted and history rows that it leaves unhashed. {after}"
        ).strip()
    elif pii.column_id in context.old_rows:
        doubt = "may be" if pii.pii_handling == "unknown" else "is"
        what = f"personal data ({pii.pii_class}) that {doubt} readable in rows built earlier"
        fix = remedy(context.index, context.old_rows, [pii.column_id], context.never_refreshed)
    elif pii.pii_class == "unknown":
        what = "a column that is not traced, and may be personal data"
        fix = (
            "Fix the cause that lineage__gaps gives for it, or set `meta: {pii: false}` on the "
            "column."
        )
    else:
        what = f"personal data ({pii.pii_class}){_WHY_READABLE.get(pii.pii_handling, '')}"
        fix = f"{_remedy(table, pii)} If it is not personal, set `meta: {{pii: false}}` on it."
    return Finding(pii.column_id, f"{where} {what}.", fix, path, exposure_id, sql)


def _remedy(table: Table, pii: Pii) -> str:
    if table.source_system in REVERSE_ETL:
        return "Take the field out of its sync, or send it a hash."
    if table.kind in _BUILT:
        return f"Hash the column in {table.name}, or leave it out."
    if "://" in pii.origin_id:
        return "Hash the column in Fivetran's schema settings, then re-sync the table."
    return "Hash the column where it is loaded, or leave it out."


def _masking_sql(context: PolicyContext, table: Table, column_id: str) -> str | None:
    relation = context.relation(table.table_id) if context.is_snowflake else None
    column = relation.columns_by_id().get(column_id) if relation else None
    statements = masking_statements(relation, column) if relation and column else []
    return "\n".join(f"{statement};" for statement in statements) or None


def allowed_regions(
    rule: AllowedRegions, covered: Covered, context: PolicyContext
) -> Iterator[Finding]:
    graph = context.index.graph
    for table in covered.tables:
        yield from _outside_regions(rule, context, table, [table])
    for exposure_id, read in covered.exposures.items():
        yield from _outside_regions(rule, context, graph.tables[exposure_id], read)
    if not covered.is_everything:
        # A model is built where its inputs are, so the rule reaches back to where they landed.
        paths = (
            path_to(context, pii) for t in covered.tables for pii in context.pii_of(t.table_id)
        )
        passed = {context.table_id_of(id) for path in paths for id in path.split(ARROW)}
        for id in sorted(passed & graph.tables.keys()):
            yield from _outside_regions(rule, context, graph.tables[id], [graph.tables[id]])


def _outside_regions(
    rule: AllowedRegions, context: PolicyContext, place: Table, holders: list[Table]
) -> Iterator[Finding]:
    id = place.table_id
    pii = next((pii for table in holders for pii in context.pii_of(table.table_id)), None)
    if not pii:
        return
    declared = context.meta.get(id, {}).get("region") or []
    listed = declared if isinstance(declared, list) else [declared]
    regions = {*context.regions.get(id, ()), *map(str, listed)}
    exposure_id = id if place.kind == Kind.EXPOSURE else None
    found = Finding(id, "", "", path_to(context, pii), exposure_id)
    if not regions and place.kind in (Kind.SOURCE, Kind.LANDED):
        yield found._replace(
            message="Personal data lands here, in a region that is not known.",
            fix=f"{_declare(place, 'region: …')}, or sync the Platform table `destination`.",
        )
    for region in sorted(regions):
        if not any(matches(_plain(allowed), [_plain(region)]) for allowed in rule.regions):
            yield found._replace(
                message=f"Personal data is in {region}, which is not an allowed region.",
                fix=f"Move it to {' or '.join(rule.regions)}, or leave its personal columns out.",
                finding_id=region,
            )


def _plain(region: str) -> str:
    return region.strip().replace("-", "_")


def allowed_destinations(
    rule: AllowedDestinations, covered: Covered, context: PolicyContext
) -> Iterator[Finding]:
    index, within = context.index, {table.table_id for table in covered.in_schemas}
    for place in destinations(index):
        is_allowed = any(matches(each, exposure_names(place)) for each in rule.destinations)
        is_named = place.table_id in covered.exposures
        if is_allowed or not (is_named or within.intersection(index.upstream_tables(place[0]))):
            continue
        for pii in sent_to(index, place, context.pii):
            what = (
                "a column that is not traced, and may be personal data"
                if pii.pii_class == "unknown"
                else f"personal data ({pii.pii_class}, {pii.pii_handling})"
            )
            yield Finding(
                pii.column_id,
                f"{place.name} is not an allowed destination, and is sent {what}.",
                f"Take the field out of its sync, or list {place.name} under `destinations`.",
                path_to(context, pii),
                place.table_id,
            )


def retention_declared(_: Scope, covered: Covered, context: PolicyContext) -> Iterator[Finding]:
    for table in covered.tables:
        pii = context.pii_of(table.table_id)
        meta = context.meta.get(table.table_id, {})
        keeps_rows = table.materialization not in ("view", "ephemeral") and not table.is_foreign
        if table.kind == Kind.DATASET:
            continue  # It is another tool's, and has no `meta` in which to say.
        if pii and keeps_rows and not any(_is_given(meta.get(key)) for key in _RETENTION_KEYS):
            yield Finding(
                table.table_id,
                "It keeps personal data, and does not say for how long.",
                f"{_declare(table, 'retention: 2 years')}.",
                path_to(context, pii[0]),
            )


def _is_given(value: object) -> bool:
    return value is not None and not isinstance(value, bool) and bool(str(value).strip())


def _declare(table: Table, meta: str) -> str:
    if table.kind == Kind.LANDED:
        return f"Declare it as a dbt source, with `meta: {{{meta}}}`"
    return f"Set `meta: {{{meta}}}` on the {table.kind}"


def no_blocked_values(_: Scope, covered: Covered, context: PolicyContext) -> Iterator[Finding]:
    index, tables = context.index, {table.table_id for table in covered.tables}
    for id in context.blocked_with_values:
        if id not in index.graph.columns or context.table_id_of(id) not in tables:
            continue
        fix = "Empty or drop the column, and rebuild the snapshots and incremental models after it."
        if relation := context.relation(context.table_id_of(id)):
            name = ".".join(map(context.quote, relation[:3]))
            column = context.quote(index.graph.columns[id].name)
            # BigQuery takes no UPDATE without a WHERE.
            fix += f" To empty it: update {name} set {column} = null where {column} is not null;"
        origins = [edge.from_id for edge in index.edges_into(id)]
        message = (
            "Fivetran blocks this column, but the values that it synced before are still here."
        )
        yield Finding(id, message, fix, ARROW.join([*origins[:1], id]))


def path_to(context: PolicyContext, pii: Pii) -> str:
    """A shortest path from its origin. To readable data, it never leads through a hash."""
    through_hashes = pii.pii_handling == "hashed"
    following = walk([pii.column_id], lambda id: _parents(context, id, through_hashes))
    if pii.origin_id not in following:
        return ARROW.join((pii.origin_id, pii.column_id))
    return ARROW.join(path_back(following, pii.origin_id))


def _parents(context: PolicyContext, column_id: str, through_hashes: bool) -> Iterator[str]:
    index, column = context.index, context.index.graph.columns[column_id]
    edges = filter(carries_data, index.edges_into(column_id))
    ids = [edge.from_id for edge in edges if through_hashes or not edge.masking]
    if column.status == Status.GAP:  # It may hold anything that its model reads.
        ids += [p.column_id for id in index.inputs_of(column.table_id) for p in context.pii_of(id)]
    for id in ids:
        if id in context.pii and (through_hashes or context.pii[id].pii_handling != "hashed"):
            yield id
