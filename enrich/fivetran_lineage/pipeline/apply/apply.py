"""Writes approved text as comments, and lineage as tags. It sends only what differs."""

from collections.abc import Collection
from contextlib import nullcontext

from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import is_ours_to_describe
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.pipeline.apply.comments import CommentPlanner, Written, read_written
from fivetran_lineage.pipeline.apply.log import (
    Write,
    log_failures,
    log_withdrawn,
    log_writes,
)
from fivetran_lineage.pipeline.apply.object_tags import TagWriter
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.pipeline.apply.tags import Tag, tags_of_table
from fivetran_lineage.store.coverage import record_coverage
from fivetran_lineage.store.history import Key
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.workspace.synced import Synced, read_synced


def write_back(
    store: Store, catalog: Catalog, dry_run: bool, on_sources: bool, outdated: Collection[Key] = ()
) -> ApplyReport:
    """The catalog gets the comments that are written, too."""
    synced = read_synced(store)
    graph = synced.graph
    built = [t for t in graph.tables.values() if is_ours_to_describe(t) and t.table_id in catalog]
    writable = [
        catalog[table.table_id]
        for table in built
        if (on_sources or table.kind not in (Kind.SOURCE, Kind.LANDED))
        and not store.warehouse.is_read_only(catalog[table.table_id].database)
    ]
    report = ApplyReport(dry_run)
    planner = CommentPlanner(store, graph, catalog, outdated)
    catalog |= _apply_comments(store, planner, writable, report)
    # A masking policy may hang on the tags of a table that dbt has forgotten.
    leftovers = [t.table_id for t in graph.tables.values() if t.kind == Kind.LEFTOVER]
    forgotten = [catalog[id] for id in leftovers if id in catalog]
    wanted = _wanted_tags(synced, [*(catalog[table.table_id] for table in built), *forgotten])
    del synced, graph, planner  # Saving the tags needs the memory.
    counts = _list_tags(store, wanted, report)
    home = store.relation("tags")
    if object_tags := store.warehouse.object_tags(home.database, home.schema):
        TagWriter(store, object_tags, catalog, report).write(writable + forgotten, wanted)
    else:
        report.tags_set, report.tags_removed = counts
    if not dry_run:
        log_failures(store, report)
        record_coverage(store)
    return report


def _apply_comments(
    store: Store, planner: CommentPlanner, relations: list[Relation], report: ApplyReport
) -> Catalog:
    """Returns the relations that it changed, as they now are."""
    changed = {}
    plans = [
        (relation, changes) for relation in relations if (changes := planner.changes(relation))
    ]
    if not report.dry_run:
        # Recorded first: were we killed in between, a comment of ours must not pass for a person's.
        new = {Written(c.subject_id, c.text) for _, changes in plans for c in changes if c.text}
        _record_comments(
            store, planner, new.union(planner.moved, *map(planner.unrecorded, relations))
        )
        writes = [(c.subject_id, "comment", c.text) for _, changes in plans for c in changes]
        log_writes(store, "comments", writes)
    # The catalog was read before the sync and the drafting, and a person may have written since.
    read = [relation for relation, _ in plans]
    current = read if report.dry_run else store.warehouse.reread(read)
    for (_, planned), relation in zip(plans, current, strict=True):
        changes = planner.still_due(planned, relation)
        log_withdrawn(store, {c.subject_id for c in planned} - {c.subject_id for c in changes})
        if not changes:
            changed[relation.id] = relation
            continue
        texts = {change.column: change.text for change in changes}
        statements = store.warehouse.comment_statements(relation, texts)
        report.statements += statements
        try:
            if not report.dry_run:
                store.warehouse.run_together(statements)
        except WarehouseError as error:
            report.fail(relation.id, store.warehouse.explain(error, relation))
            continue
        changed[relation.id] = relation if report.dry_run else relation.with_comments(texts)
        report.comments_written += sum(change.text is not None for change in changes)
        report.comments_removed += sum(change.text is None for change in changes)
    report.left_alone = list(dict.fromkeys(planner.left_alone))
    return changed


def _record_comments(store: Store, planner: CommentPlanner, new: set[Written]) -> None:
    """`wanted_comments` is what the post-hook puts back."""
    wanted = [Written(*each) for each in planner.wanted.items()]
    if new or not store.holds("wanted_comments", wanted):
        with store.writing():
            store.replace("written_comments", Written, read_written(store) | new)
            store.replace("wanted_comments", Written, wanted)


def _wanted_tags(synced: Synced, relations: list[Relation]) -> set[Tag]:
    index, origins, pii = Index(synced.graph), synced.origins, synced.pii
    wanted: set[Tag] = set()
    for relation in relations:
        built = {relation.id, *relation.columns_by_id()}
        tags = tags_of_table(index, relation.id, origins, pii)
        wanted.update(tag for tag in tags if tag.subject_id in built)
    return wanted


def _list_tags(store: Store, wanted: set[Tag], report: ApplyReport) -> tuple[int, int]:
    """Fills `lineage__tags`. Returns how many tags that sets, and how many it removes."""
    if report.dry_run:
        report.statements += store.replacement_sql("tags", Tag, sorted(wanted))
    with nullcontext() if report.dry_run else store.writing():
        missing, outdated = set(wanted), set()
        for tag in map(Tag._make, store.stream("tags", Tag._fields)):
            if tag in wanted:
                missing.discard(tag)
            else:
                outdated.add(tag[:2])
        removed = outdated.difference(tag[:2] for tag in missing)
        if (missing or outdated) and not report.dry_run:
            added = sorted(missing)
            store.replace("tags", Tag, wanted)
            writes: list[Write] = [*added, *((id, name, None) for id, name in sorted(removed))]
            log_writes(store, "lineage__tags", writes)
    return len(missing), len(removed)
