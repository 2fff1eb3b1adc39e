"""What follows from the graph and the stewards' decisions, and changes with either."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import column_fingerprints
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.inheritance import Chains, Heir, is_ours_to_describe
from fivetran_lineage.graph.model import Graph, Status
from fivetran_lineage.pii import Pii
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pii.leftovers import Leftover, OldRows, find_held_pii
from fivetran_lineage.pipeline.describe.suggested_edges import subject_of
from fivetran_lineage.pipeline.priority import Priority, priorities
from fivetran_lineage.pipeline.subjects import CHOICES, Subject, TextKind, subjects_of
from fivetran_lineage.store.graph import load_graph
from fivetran_lineage.store.history import History, decided_subjects
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import Draft, Suggestion, new_draft


class Derived(NamedTuple):
    pii: dict[str, Pii]
    old_rows: list[OldRows]
    heirs: list[Heir]
    subjects: list[Subject]


def _derive(
    index: Index, history: History, decided_columns: set[str], leftovers: list[Leftover]
) -> Derived:
    fingerprints, chains = column_fingerprints(index), Chains(index)
    pii, old_rows = find_held_pii(_with_overrides(index, history, fingerprints), leftovers)
    # Once a steward has decided on a column itself, it keeps a text of its own.
    of_text = chains.description_heirs(decided_columns)
    of_term = chains.term_heirs(history.decided(TextKind.GLOSSARY_TERM))
    heirs = [
        Heir(id, kind, head)
        for kind, found in ((TextKind.COLUMN, of_text), (TextKind.GLOSSARY_TERM, of_term))
        for id, head in found.items()
        if is_ours_to_describe(index.table_of(id))
        and (kind == TextKind.COLUMN or _has_term(index, history, head))
    ]
    wanted = subjects_of(index, pii, fingerprints, chains.documentation(), of_text)
    subjects = [subject for subject in wanted if not _is_in_yaml(index, history, subject)]
    has_term = of_term.keys() | {id for id, c in index.graph.columns.items() if c.glossary_term}
    subjects += [
        Subject(id, kind, fingerprints[id])
        for id, kind in history.latest
        if kind in CHOICES and id in fingerprints
        if kind == TextKind.PII_CLASS or (kind == TextKind.GLOSSARY_TERM and id not in has_term)
    ]
    subjects += [
        subject_of(id)
        for id, kind in history.latest
        if kind == TextKind.EDGE and (column := index.graph.columns.get(id))
        if column.status == Status.GAP or history.approval(id, kind)
    ]
    return Derived(pii, old_rows, heirs, subjects)


def derive(store: Store, graph: Graph) -> Derived:
    """What would follow, were this the graph. Nothing is saved."""
    history = History.where(store, f"kind <> '{TextKind.COLUMN}'")
    return _derive(
        Index(graph), history, _decided_columns(store), store.read("leftovers", Leftover)
    )


def save_derived(store: Store, index: Index | None = None) -> Derived:
    """Without an index, it works from the stored graph."""
    with store.writing():
        index = index or Index(load_graph(store))
        # Most drafts describe a column, and of those it only matters which were decided.
        history = History.where(store, f"kind <> '{TextKind.COLUMN}'")
        leftovers = store.read("leftovers", Leftover)
        derived = _derive(index, history, _decided_columns(store), leftovers)
        store.append("drafts", list(_texts_of_former_heirs(store, derived.subjects)))
        store.replace("pii_columns", Pii, derived.pii.values())
        store.replace("old_rows", OldRows, derived.old_rows)
        store.replace("heirs", Heir, derived.heirs)
        store.replace("subjects", Subject, derived.subjects)
        ids = {subject.subject_id for subject in derived.subjects}
        store.replace("priorities", Priority, priorities(index, ids, derived.pii))
    return derived


def _decided_columns(store: Store) -> set[str]:
    return decided_subjects(store, f"kind = '{TextKind.COLUMN}'")


def _is_in_yaml(index: Index, history: History, subject: Subject) -> bool:
    """A table's approved text, once it is in dbt's YAML, tells its logic already."""
    id = subject.subject_id
    approval = history.approval(id, TextKind.TABLE) if subject.kind == TextKind.LOGIC else None
    return bool(approval and approval.text == index.graph.tables[id].description)


def _has_term(index: Index, history: History, column_id: str) -> bool:
    is_drafted = (column_id, TextKind.GLOSSARY_TERM) in history.latest
    return is_drafted or bool(index.graph.columns[column_id].glossary_term)


def _with_overrides(index: Index, history: History, fingerprints: Mapping[str, str]) -> Index:
    """A steward's word outranks dbt's YAML. "None" holds only for the lineage that they saw."""
    columns = index.graph.columns
    overrides = {
        id: columns[id]._replace(declared_pii=approval.text)
        for id in history.decided(TextKind.PII_CLASS) & columns.keys()
        if (approval := history.approval(id, TextKind.PII_CLASS))
        and (approval.text != NONE or approval.lineage_hash == fingerprints[id])
    }
    # A mark is anchored at a landed column, and tells of the source's column too.
    for id, column in list(overrides.items()):
        for edge in filter(index.is_loaded, index.edges_into(id)):
            if column.declared_pii != NONE:
                source = columns[edge.from_id]._replace(declared_pii=column.declared_pii)
                overrides.setdefault(edge.from_id, source)
    return Index(replace(index.graph, columns=columns | overrides)) if overrides else index


def _texts_of_former_heirs(store: Store, subjects: list[Subject]) -> Iterator[Draft]:
    """A column that is a copy no longer takes the approved text with it, to be reviewed again."""
    sources = {heir[:2]: heir.source_id for heir in store.read("heirs", Heir)}
    former = {subject: source for subject in subjects if (source := sources.get(subject[:2]))}
    ids = sorted({subject.subject_id for subject in former}.union(former.values()))
    history = History.where(store, *store.warehouse.among("subject_id", ids))
    for (id, kind, lineage_hash), source in former.items():
        approval = history.approval(source, kind)
        if approval and not history.is_decided(id, kind):
            text = Suggestion(id, kind, lineage_hash, approval.text, approval.author)
            yield new_draft(text, history.next_version(id, kind))._replace(was_inherited=True)
