"""Writes approved text as comments, and lineage as tags. It sends only what differs."""

from collections.abc import Callable, Collection, Mapping
from contextlib import nullcontext
from functools import cached_property, partial
from itertools import chain, zip_longest

from more_itertools import chunked

from fivetran_lineage.graph.fingerprint import digest, digest_of_rows
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import InheritedText, is_ours_to_describe
from fivetran_lineage.graph.model import Column, Kind, Table
from fivetran_lineage.graph.relations import Catalog, Relation
from fivetran_lineage.pii import Pii
from fivetran_lineage.pipeline.apply.comments import (
    Comment,
    CommentPlanner,
    Written,
    claim_comments,
)
from fivetran_lineage.pipeline.apply.log import (
    Write,
    log_failures,
    log_withdrawn,
    log_writes,
)
from fivetran_lineage.pipeline.apply.object_tags import TagWriter
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.pipeline.apply.tags import Tag, policy_tags_for, tags_of_table
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.coverage import record_coverage
from fivetran_lineage.store.graph import load_columns
from fivetran_lineage.store.hashes import DERIVED, LOSSES, PII, code_version
from fivetran_lineage.store.history import Key, decided_subjects
from fivetran_lineage.store.projects import of_other_projects
from fivetran_lineage.store.store import Store
from fivetran_lineage.warehouses.base import ObjectTags
from fivetran_lineage.workspace.synced import read_origins

#: In place of a table's id, for the time of the last decision that was applied.
_DECISIONS = "decisions"
_Changes = list[tuple[Relation, list[Comment]]]


class WriteBack:
    """Takes the tables whose lineage, texts or comments have changed since they were written."""

    def __init__(
        self,
        store: Store,
        project: str,
        catalog: Catalog,
        dry_run: bool,
        may_write: Callable[[Table], bool],
        outdated: Collection[Key] = (),
        policy_tags: Mapping[str, str] | None = None,
    ) -> None:
        """The catalog gets the comments that are written, too."""
        self._store, self._project, self._catalog = store, project, catalog
        self._may_write, self._outdated = may_write, outdated
        self._policy_tags = policy_tags or {}
        self._graph, self._step = StoredGraph(store), f"apply {project}"
        self._report = ApplyReport(dry_run)
        home = store.place("tags")
        self._object_tags = store.warehouse.object_tags(home.database, home.schema)

    def run(self, everything: bool) -> ApplyReport:
        graph, store, report = self._graph, self._store, self._report
        ((decided_at,),) = store.select("reviews", ["max(decided_at)"])
        last_decision = str(decided_at) if decided_at else None
        ids = graph.of_one_sync(partial(self._due, everything, last_decision))
        applied = graph.hashes[self._step]
        # A sync has measured the coverage already, and only a steward can have changed it since.
        is_decided = applied.get(_DECISIONS) != last_decision or not ids <= applied.keys()
        # dbt wipes the tags on objects, and nothing in the catalog shows that.
        wanted = set[Tag]() if self._object_tags else None
        for batch in list(graph.batches(sorted(ids))):
            self._write(*graph.of_one_sync(partial(self._load, batch)), wanted)
        self._remove_what_has_left(everything)
        if self._object_tags and wanted is not None:
            self._set_tags(self._object_tags, wanted, ids)
        if not report.dry_run:
            log_failures(store, report)
            graph.hashes.update(self._step, {_DECISIONS: last_decision})
            with store.writing():
                graph.hashes.save()
            if is_decided:
                record_coverage(store)
        return report

    def _due(self, everything: bool, last_decision: str | None) -> set[str]:
        hashes = self._graph.hashes
        own = {id: self._hash(id) for id in hashes[DERIVED].keys() - self._others}
        if everything:
            return set(own)
        due, applied = hashes.differing(self._step, own), hashes[self._step].get(_DECISIONS)
        if applied != last_decision:
            due |= self._decided_since(applied) & own.keys()
        return due

    @cached_property
    def _others(self) -> set[str]:
        return of_other_projects(self._store, self._project)

    def _hash(self, id: str) -> str:
        hashes, relation = self._graph.hashes, self._catalog.get(id)
        table = self._graph.tables.get(id)
        is_writable = table and self._is_writable(table)
        listed = relation and digest(
            *relation[:5], digest_of_rows(relation.columns + relation.fields)
        )
        derived = (hashes[step].get(id) for step in (DERIVED, PII))
        return digest(code_version(), is_writable, listed, *derived)

    def _decided_since(self, moment: str | None) -> set[str]:
        """The tables with a text that was decided later, or with a copy of one."""
        later = f"decided_at > {self._store.warehouse.timestamp(moment)}" if moment else "true"
        ids = decided_subjects(self._store, later)
        inheritors = self._store.read_matching("inherited_texts", InheritedText, "source_id", ids)
        return self._graph.table_ids_of([*ids, *(inheritor.subject_id for inheritor in inheritors)])

    def _load(self, table_ids: list[str]) -> tuple[list[Table], set[str], CommentPlanner, set[Tag]]:
        graph, store = self._graph, self._store
        part = graph.slice()
        tables = [part.tables[id] for id in table_ids if id in part.tables]
        described = [table for table in tables if is_ours_to_describe(table)]
        # A masking policy may hang on the tags of a table that dbt has forgotten.
        tagged = [*described, *(table for table in tables if table.kind == Kind.LEFTOVER)]
        own = load_columns(
            store, "table_id", [table.table_id for table in tables if "://" not in table[0]]
        )
        part.columns |= own
        ids, relations = (
            {*table_ids, *own},
            [self._catalog[t[0]] for t in tagged if t[0] in self._catalog],
        )
        listed = {id for relation in relations for id in (relation.id, *relation.subjects_by_id())}
        subjects: list[Table | Column] = [*tables, *own.values()]
        planner = CommentPlanner(store, subjects, listed | ids, self._catalog, self._outdated)
        origins = read_origins(store, listed & own.keys())
        pii = {
            each.column_id: each
            for each in store.read_matching("pii_columns", Pii, "column_id", own)
        }
        index = Index(part)
        tags = (tag for each in relations for tag in tags_of_table(index, each.id, origins, pii))
        return tables, ids, planner, {tag for tag in tags if tag.subject_id in listed}

    def _write(
        self,
        tables: list[Table],
        ids: set[str],
        planner: CommentPlanner,
        tags: set[Tag],
        all_tags: set[Tag] | None,
    ) -> None:
        graph, report = self._graph, self._report
        relations = [self._catalog[t.table_id] for t in tables if self._is_writable(t)]
        store = self._store
        plans = [(each, changes) for each in relations if (changes := planner.changes(each))]
        # Recorded first: were we killed in between, a comment of ours must not pass for a person's.
        with nullcontext() if report.dry_run else store.writing():
            if not report.dry_run:
                _record_comments(store, planner, relations, plans, ids)
            counts = _list_tags(store, tags, ids, report)
        self._catalog |= _send_comments(store, planner, plans, report)
        if all_tags is None:
            report.tags_set, report.tags_removed = (
                report.tags_set + counts[0],
                report.tags_removed + counts[1],
            )
        else:
            all_tags |= tags
        # These are reported again by each run.
        unfinished = graph.table_ids_of([*planner.left_alone, *report.failures])
        done = {id: None if id in unfinished else self._hash(id) for id, *_ in tables}
        graph.hashes.update(self._step, done)

    def _is_writable(self, table: Table) -> bool:
        relation = self._catalog.get(table.table_id)
        return bool(
            relation
            and is_ours_to_describe(table)
            and not self._store.warehouse.is_read_only(relation.database)
            and self._may_write(table)
        )

    def _remove_what_has_left(self, everything: bool) -> None:
        """The rows of the tables and columns that the graph has lost since the last `apply`."""
        store, hashes, report = self._store, self._graph.hashes, self._report
        if not hashes.update(self._step, {LOSSES: hashes[LOSSES].get(LOSSES)}) and not everything:
            return
        known = " union all ".join(
            f"select {kind}_id from {store.name(f'graph_{kind}s')}" for kind in ("table", "column")
        )
        ids = {
            id
            for name in ("tags", "wanted_comments")
            for (id,) in store.select(name, ["distinct subject_id"], f"subject_id not in ({known})")
        }
        removed = _list_tags(store, set(), ids, report)[1]
        report.tags_removed += 0 if self._object_tags else removed
        if not report.dry_run:
            store.replace("wanted_comments", Written, (), ("subject_id", ids))

    def _set_tags(self, object_tags: ObjectTags, wanted: set[Tag], loaded: set[str]) -> None:
        tables = self._graph.outline.tables
        stored = self._store.read("tags", Tag)
        wanted.update(
            t for t in stored if loaded.isdisjoint((t.subject_id, parent_id(t.subject_id)))
        )
        relations = [
            self._catalog[id]
            for id, table in tables.items()
            if id not in self._others
            if self._is_writable(table)
            or (table.kind == Kind.LEFTOVER and id in self._catalog and self._may_write(table))
        ]
        wanted.update(policy_tags_for(wanted, self._policy_tags))
        TagWriter(self._store, object_tags, self._catalog, self._report).write(relations, wanted)


def _record_comments(
    store: Store, planner: CommentPlanner, relations: list[Relation], plans: _Changes, ids: set[str]
) -> None:
    planned = [change for _, changes in plans for change in changes]
    new = {Written(change.subject_id, change.text) for change in planned if change.text}
    claim_comments(store, new.union(planner.moved, *map(planner.unrecorded, relations)))
    wanted = map(Written._make, planner.wanted.items())  # The post-hook puts these back.
    store.replace("wanted_comments", Written, wanted, ("subject_id", ids))
    log_writes(store, "comments", [(each.subject_id, "comment", each.text) for each in planned])


def _send_comments(
    store: Store, planner: CommentPlanner, plans: _Changes, report: ApplyReport
) -> Catalog:
    """Returns the relations of the plans, as they now are."""
    warehouse, found = store.warehouse, {}
    # The catalog was read before the sync and the drafting, and a person may have written since.
    read = [relation for relation, _ in plans]
    current = read if report.dry_run else warehouse.reread(read)
    for batch in chunked(zip(plans, current, strict=True), warehouse.comment_batch):
        due = []
        for (_, planned), relation in batch:
            found[relation.id], changes = relation, planner.still_due(planned, relation)
            log_withdrawn(store, {c.subject_id for c in planned} - {c.subject_id for c in changes})
            due += [(relation, {c.column: c.text for c in changes})] if changes else []
        groups = [warehouse.comment_statements(*each) for each in due]
        report.statements += chain.from_iterable(groups)
        errors = warehouse.run_each(groups) if groups and not report.dry_run else ()
        for (relation, texts), error in zip_longest(due, errors):
            if error:
                report.fail(relation.id, warehouse.explain(error, relation))
                continue
            found[relation.id] = relation if report.dry_run else relation.with_comments(texts)
            report.comments_written += sum(text is not None for text in texts.values())
            report.comments_removed += sum(text is None for text in texts.values())
    report.left_alone += dict.fromkeys(planner.left_alone)
    for things in sorted(planner.without_comments):
        warning = (
            f"This warehouse takes no comments on {things}. Their texts are in "
            "lineage__descriptions."
        )
        report.warnings += [warning] * (warning not in report.warnings)
    return found


def _list_tags(
    store: Store, wanted: set[Tag], ids: set[str], report: ApplyReport
) -> tuple[int, int]:
    """Fills `lineage__tags` for these ids. Returns how many tags that sets, and removes."""
    if report.dry_run:
        report.statements += store.replacement_sql("tags", Tag, sorted(wanted), ("subject_id", ids))
    with nullcontext() if report.dry_run else store.writing():
        stored = set(store.read_matching("tags", Tag, "subject_id", ids))
        added = sorted(wanted - stored)
        removed = {tag[:2] for tag in stored - wanted}.difference(tag[:2] for tag in added)
        if stored != wanted and not report.dry_run:
            store.replace("tags", Tag, wanted, ("subject_id", {tag.subject_id for tag in stored}))
            writes: list[Write] = [*added, *((id, name, None) for id, name in sorted(removed))]
            log_writes(store, "lineage__tags", writes)
    return len(added), len(removed)
