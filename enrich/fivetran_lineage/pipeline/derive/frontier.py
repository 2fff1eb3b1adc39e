"""Derives the tables that have changed, and then their readers, until a result is as it was."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from json import dumps

from more_itertools import chunked

from fivetran_lineage.analysis.texts.subjects import CHOICES, Subject, TextKind
from fivetran_lineage.graph.fingerprint import digest, digest_of_rows
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import InheritedText
from fivetran_lineage.graph.model import Column, Graph, Table
from fivetran_lineage.graph.order import circles_in_order
from fivetran_lineage.graph.parts import parts_of, tables_read
from fivetran_lineage.graph.reach import Reach, extend_reach
from fivetran_lineage.pipeline.derive import stored as limits
from fivetran_lineage.pipeline.derive import tables
from fivetran_lineage.pipeline.derive.personal_data import candidates_in, save_personal_data
from fivetran_lineage.pipeline.derive.priority import Priority, save_priorities
from fivetran_lineage.pipeline.derive.stored import PassedOn, Shape, StoredGraph
from fivetran_lineage.pipeline.derive.tables import Deriver, Meaning
from fivetran_lineage.pipeline.derive.uses import save_uses
from fivetran_lineage.store.graph import load_tables
from fivetran_lineage.store.hashes import DERIVED, GRAPH, LOSSES
from fivetran_lineage.store.history import History
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import Draft, Suggestion, new_draft

_TABLES_AT_ONCE = 1_000


@dataclass
class Changes:
    """What has happened to the graph, as far as what follows from it is concerned."""

    tables: set[str] = field(default_factory=set)
    #: The tables and columns that have left.
    gone: set[str] = field(default_factory=set)
    #: The former fingerprint of each whose edges have changed, and whose meaning has not.
    same_meaning: dict[str, Meaning] = field(default_factory=dict)
    #: The tables and columns that something has begun or ceased to read.
    rewired: set[str] = field(default_factory=set)
    #: The tables that have begun or ceased to read another, or are of another kind now.
    relinked: set[str] = field(default_factory=set)
    #: False if only words have changed, so that personal data is where it was.
    is_of_lineage: bool = False
    #: True to trust no hash, and derive every table.
    is_everything: bool = False


def derive(graph: StoredGraph, changes: Changes) -> None:
    """Brings all that follows from the graph up to date, within the caller's `writing` block."""
    ids = Frontier(graph, changes).advance()
    if changes.is_of_lineage or changes.is_everything:
        ids |= save_personal_data(graph)
    if ids or changes.rewired or changes.is_everything:
        save_priorities(graph, ids, None if changes.is_everything else changes.rewired)
    changed = changes.tables | graph.table_ids_of(changes.rewired) if changes.is_of_lineage else ()
    save_uses(graph, changed, changes.relinked, changes.gone, changes.is_everything)
    graph.hashes.save()


def derive_decided(store: Store, ids: Collection[str], has_marks: bool) -> None:
    """After decisions that change which texts are wanted, or where personal data is."""
    if ids:
        index_if_needed(graph := StoredGraph(store))
        tables = graph.table_ids_of(ids)
        derive(graph, Changes(tables, is_of_lineage=has_marks))


def index_if_needed(graph: StoredGraph) -> None:
    """A stored graph without hashes gets them first, so that its next change can be told."""
    if graph.hashes[DERIVED] or not graph.outline.tables:
        return
    for ids in chunked(graph.outline.tables, _TABLES_AT_ONCE):
        shapes = map(shape_of, parts_of(load_tables(graph.store, ids)).values())
        graph.store.replace("table_shapes", Shape, shapes, ("table_id", ids))
    graph.forget()
    Frontier(graph, Changes(is_everything=True)).advance()
    graph.hashes.save()


def shape_of(part: Graph) -> Shape:
    (id,) = part.tables
    return Shape(id, dumps(tables_read(part)), len(part.columns), dumps(candidates_in(part)))


def baselines(store: Store) -> dict[str, str]:
    """By id, the revision that each subject had before its first recorded edit."""
    rows = store.select("edits", ["seen_at", "subject_id", "replaced"], "replaced is not null")
    return {id: replaced for _, id, replaced in sorted(rows, reverse=True)}


def decisions_that_shape(store: Store, ids: Collection[str] | None = None) -> History:
    """Most drafts describe a column, and of those only the decided ones matter."""
    kinds = ", ".join(f"'{kind}'" for kind in (*CHOICES, TextKind.TABLE))
    reviewed = f"description_id in (select description_id from {store.name('reviews')})"
    parts = ["true"] if ids is None else store.warehouse.in_conditions("subject_id", ids)
    return History.where(
        store, *(f"{part} and (kind in ({kinds}) or {reviewed})" for part in parts)
    )


class Frontier:
    def __init__(self, graph: StoredGraph, changes: Changes) -> None:
        self._graph, self._store, self._changes = graph, graph.store, changes
        #: Those that may have gained or lost a text that is wanted.
        self._subjects: set[str] = set()

    def advance(self) -> set[str]:
        """Returns the ids whose wanted texts may have changed."""
        graph, changes = self._graph, self._changes
        self._remove(changes.gone)
        if not changes.tables and not changes.is_everything:
            return set()
        pending = {id for id in graph.shapes if changes.is_everything or id in changes.tables}
        order = circles_in_order(graph.inputs)
        while pending:
            groups = self._next_batch(order, pending)
            ids = {id for group in groups for id in group}
            changed = self._derive(groups, ids)
            pending.update(reader for id in changed for reader in graph.readers.get(id, ()))
            pending -= ids
        return self._subjects

    def _next_batch(self, order: list[list[str]], pending: set[str]) -> list[list[str]]:
        """None of its tables reads one that is left for later."""
        groups, size = list[list[str]](), 0
        taken, later = set[str](), set[str]()
        for group in order:
            inputs = [each for id in group for each in self._graph.inputs[id]]
            is_pending = not pending.isdisjoint(group)
            if not later.isdisjoint(inputs):
                later.update(group)
            elif is_pending or not taken.isdisjoint(inputs):
                if groups and size >= (
                    limits.BATCH_COLUMNS if is_pending else limits.AHEAD_COLUMNS
                ):
                    later.update(group)
                    continue
                groups.append(group)
                taken.update(group)
                size += sum(self._graph.shapes[id].column_count + 1 for id in group)
        return groups

    def _derive(self, groups: list[list[str]], table_ids: set[str]) -> set[str]:
        """Returns the tables whose results have changed."""
        graph, store = self._graph, self._store
        index = Index(loaded := graph.load(table_ids))
        ids = {id: [id, *(c.column_id for c in index.columns_of(id))] for id in table_ids}
        own = {id for each in ids.values() for id in each}
        as_stored = {id: loaded.tables.get(id) or loaded.columns[id] for id in own}
        lineage = graph.lineage(table_ids.union(*(graph.inputs[id] for id in table_ids)))
        new = set() if self._changes.is_everything else table_ids - lineage.keys()
        history = decisions_that_shape(store, own)
        deriver = Deriver(index, lineage, history, self._baselines, self._changes.same_meaning)
        reach: dict[str, list[Reach]] = {}
        outside = {edge.from_id for edge in loaded.edges if edge.to_id in loaded.columns} - own
        for row in store.read_matching("graph_reach", Reach, "column_id", outside):
            reach.setdefault(row.column_id, []).append(row)
        origins = {id for id in outside if id in lineage and lineage[id].is_origin}
        for group in groups:
            columns = deriver.derive(group)
            origins.update(id for id in columns if lineage[id].is_origin)
            extend_reach(index, columns, origins, reach)
        results, hashes = {}, {}
        for id in table_ids:
            passed_on = tables.as_json(id, {each: lineage[each] for each in ids[id]})
            subjects, inheritors = [*deriver.subjects(id)], [*deriver.inheritors(id)]
            paths = [(row.path, row.carries_value) for each in ids[id][1:] for row in reach[each]]
            results[id] = PassedOn(id, passed_on), subjects, inheritors
            rows = (graph.hashes[GRAPH].get(id), loaded.tables[id].rows_revision)
            hashes[id] = digest(
                *rows, passed_on, digest_of_rows(chain(subjects, inheritors, paths))
            )
        changed = graph.hashes.update(DERIVED, hashes)
        written = table_ids if self._changes.is_everything else changed
        # A new table has no rows to replace, and looking for them would scan the store.
        scope = [each for id in written - new for each in ids[id]]
        self._save_revisions([as_stored[id] for id in own], index)
        self._save(scope, [results[id] for id in written])
        rows_of_reach = (row for id in written for each in ids[id][1:] for row in reach[each])
        store.replace("graph_reach", Reach, rows_of_reach, ("column_id", scope))
        return changed

    def _save(
        self, ids: list[str], results: list[tuple[PassedOn, list[Subject], list[InheritedText]]]
    ) -> None:
        store = self._store
        subjects = [subject for _, subjects, _ in results for subject in subjects]
        store.append("drafts", list(_texts_of_former_heirs(store, subjects, ids)))
        passed_on = [each for each, _, _ in results]
        store.replace("table_lineage", PassedOn, passed_on, ("table_id", [p[0] for p in passed_on]))
        not_of_pii = f"kind <> '{TextKind.PII_NARRATIVE}'"
        store.replace("subjects", Subject, subjects, ("subject_id", ids), where=not_of_pii)
        inheritors = (inheritor for _, _, inheritors in results for inheritor in inheritors)
        store.replace(
            "inherited_texts", InheritedText, inheritors, ("subject_id", ids), where=not_of_pii
        )
        self._subjects.update(each.table_id for each in passed_on)

    def _save_revisions(self, as_stored: list[Table | Column], index: Index) -> None:
        graph = index.graph
        now = ((each, graph.tables.get(each[0]) or graph.columns[each[0]]) for each in as_stored)
        revised = [new for old, new in now if new != old]
        for name, record, key in (("tables", Table, "table_id"), ("columns", Column, "column_id")):
            rows = [each for each in revised if isinstance(each, record)]
            self._store.replace(f"graph_{name}", record, rows, (key, [row[0] for row in rows]))

    def _remove(self, ids: set[str]) -> None:
        store, hashes = self._store, self._graph.hashes
        if not ids:
            return
        hashes.update(LOSSES, {LOSSES: digest(hashes[LOSSES].get(LOSSES), *sorted(ids))})
        store.replace("suggestions", Suggestion, (), ("subject_id", ids))
        store.replace("graph_reach", Reach, (), ("column_id", ids))
        store.replace("table_lineage", PassedOn, (), ("table_id", ids))
        store.replace("subjects", Subject, (), ("subject_id", ids))
        store.replace("inherited_texts", InheritedText, (), ("subject_id", ids))
        store.replace("priorities", Priority, (), ("subject_id", ids))

    @cached_property
    def _baselines(self) -> dict[str, str]:
        return baselines(self._store)


def _texts_of_former_heirs(
    store: Store, subjects: list[Subject], ids: Collection[str]
) -> Iterator[Draft]:
    """A column that is a copy no longer takes the approved text with it, to be reviewed again."""
    wanted = {each.subject_id for each in subjects}.intersection(ids)
    inheritors = store.read_matching("inherited_texts", InheritedText, "subject_id", wanted)
    sources = {inheritor[:2]: inheritor.source_id for inheritor in inheritors}
    former = {subject: source for subject in subjects if (source := sources.get(subject[:2]))}
    ids = sorted({subject.subject_id for subject in former}.union(former.values()))
    history = History.where(store, *store.warehouse.in_conditions("subject_id", ids))
    for (id, kind, lineage_hash), source in former.items():
        approval = history.approval(source, kind)
        if approval and not history.is_decided(id, kind):
            text = Suggestion(id, kind, lineage_hash, approval.text, approval.author)
            yield new_draft(text, history.next_version(id, kind))._replace(was_inherited=True)
