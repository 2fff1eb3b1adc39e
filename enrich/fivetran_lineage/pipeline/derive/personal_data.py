"""Follows personal data through the few columns that can hold it, without loading the others.

A name far downstream can show that an origin is personal, so no table can be judged by its inputs
alone. The search runs on the columns at which it may start, those that they copy, and all that
these flow into.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from fivetran_lineage.analysis.texts.narratives import narratives
from fivetran_lineage.analysis.texts.subjects import Subject, TextKind
from fivetran_lineage.graph.disclosures import disclosures_of
from fivetran_lineage.graph.fingerprint import digest, digest_of_rows
from fivetran_lineage.graph.ids import parent_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.inheritance import InheritedText, is_ours_to_describe
from fivetran_lineage.graph.model import COMPUTED, EARLIER_SQL, Column, Edge, Graph, Status, Table
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.pii import Pii, carries_data
from fivetran_lineage.pii.classes import NONE
from fivetran_lineage.pii.columns import classes_of
from fivetran_lineage.pii.leftovers import Leftover, OldRows, columns_named_by, find_held_pii
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.store.graph import load_columns, load_edges
from fivetran_lineage.store.hashes import PII
from fivetran_lineage.store.history import History

_NARRATIVE = TextKind.PII_NARRATIVE


def candidates_in(part: Graph) -> list[str]:
    """For one table's part, the columns that may be personal whatever flows into them."""
    (table,) = part.tables.values()
    gaps = {id for id, _ in part.gaps}
    is_outdated = any(reason.endswith(EARLIER_SQL) for _, reason in part.gaps)
    reads = table.kind in COMPUTED or bool(part.dependencies)
    found = {
        id
        for id, column in part.columns.items()
        if table.declared_pii
        or column.declared_pii
        or (reads and (is_outdated or id in gaps or column.status == Status.GAP))
        or "struct" in (column.data_type or "").lower()
    }
    found.update(classes_of(table, part.columns.values()))
    with_keys = (edge for edge in part.edges if edge.discloses)
    found.update(e.from_id for e in with_keys if any(each.path for each in disclosures_of(e)))
    return sorted(found)


def pii_slice(
    graph: StoredGraph, leftovers: Collection[Leftover], marked: Iterable[str] = ()
) -> Graph:
    """All that a search needs, if it starts from the candidates, old rows and these columns."""
    store, part = graph.store, graph.slice()
    starts = {id for shape in graph.shapes.values() for id in json.loads(shape.pii_candidates)}
    frontier, edges, lookups = starts.union(marked), set[Edge](), set[str]()
    entries = set[str]()
    # Only from where data may enter does it go upstream. From anywhere, it would reach all.
    while frontier:
        entries |= frontier
        edges.update(into := load_edges(store, "to_id", frontier))
        frontier = set(_copied(into)) - entries
    reached, frontier = set[str](), entries.union(row.column_id for row in leftovers)
    while frontier:
        reached |= frontier
        out = load_edges(store, "from_id", frontier)
        edges.update(out)
        following = {e.to_id for e in out if carries_data(e)}
        keyed = [(e.to_id, how) for e in out for how in disclosures_of(e) if how.key is not None]
        tables = {id for to, how in keyed for id in (to, parent_id(how.key or ""))} - lookups
        lookups |= tables
        part.columns |= load_columns(store, "table_id", tables & part.tables.keys())
        outputs = {(to, name) for to, how in keyed for name in how.outputs}
        columns = part.columns.values() if outputs else ()
        following.update(c.column_id for c in columns if (c.table_id, c.name.lower()) in outputs)
        frontier = following - reached - part.tables.keys()
    part.edges = list(edges.union(load_edges(store, "to_id", reached - entries)))
    ends = (id for edge in part.edges for id in edge[:2])
    graph.add_columns(part, reached.union(ends, columns_named_by(leftovers)))
    return part


def _copied(edges: list[Edge]) -> Iterator[str]:
    """The only input of a column may hold whatever that column is found to hold."""
    for inputs in grouped(edges, lambda edge: edge.to_id).values():
        if len(carrying := [edge.from_id for edge in inputs if carries_data(edge)]) == 1:
            yield carrying[0]


def without_columns(graph: StoredGraph) -> set[str]:
    return {id for id, shape in graph.shapes.items() if not shape.column_count}


def find_personal_data(
    graph: Graph,
    history: History,
    fingerprints: Mapping[str, str],
    leftovers: Collection[Leftover],
    empty: Collection[str] | None = None,
    confined: Collection[str] = (),
) -> tuple[dict[str, Pii], list[OldRows]]:
    """A steward's word outranks dbt's YAML. "None" holds only for the lineage that they saw."""
    columns = graph.columns
    overrides = {
        id: columns[id]._replace(declared_pii=approval.text)
        for id in history.decided(TextKind.PII_CLASS) & columns.keys()
        if (approval := history.approval(id, TextKind.PII_CLASS))
        and (approval.text != NONE or approval.lineage_hash == fingerprints[id])
    }
    own = {id for id in confined if id in overrides and overrides[id].declared_pii != NONE}
    others = {id: column for id, column in overrides.items() if id not in own}
    found, old_rows = _search(graph, others, leftovers, empty)
    if not own:
        return found, old_rows
    # A limited steward's mark enters at its column, and leaves all before it as it was.
    edges = [e for e in graph.edges if e.to_id not in own or e.role != Role.IDENTITY]
    marked, more_rows = _search(replace(graph, edges=edges), overrides, leftovers, empty)
    news = {}
    for id, pii in marked.items():
        # Lineage knows best where the data entered, and whether it was hashed on the way.
        is_known = pii.origin_id in own and {id, pii.origin_id} <= found.keys()
        news[id] = found[id]._replace(pii_class=pii.pii_class) if is_known else pii
    held = {row[0] for row in old_rows}
    return found | news, [*old_rows, *(row for row in more_rows if row[0] not in held)]


def _search(
    graph: Graph,
    overrides: Mapping[str, Column],
    leftovers: Collection[Leftover],
    empty: Collection[str] | None,
) -> tuple[dict[str, Pii], list[OldRows]]:
    columns, overrides = graph.columns, dict(overrides)
    # A mark is anchored at a landed column, and tells of the source's column too.
    marks = {id: each.declared_pii for id, each in overrides.items() if each.declared_pii != NONE}
    index = Index(graph)
    for edge in (e for id in sorted(marks) for e in index.edges_into(id) if index.is_loaded(e)):
        source = columns[edge.from_id]._replace(declared_pii=marks[edge.to_id])
        overrides.setdefault(edge.from_id, source)
    return find_held_pii(Index(replace(graph, columns=columns | overrides)), leftovers, empty)


def save_personal_data(graph: StoredGraph) -> set[str]:
    """Returns the tables whose personal data, or its flow, has changed."""
    store = graph.store
    reviewed = f"description_id in (select description_id from {store.name('reviews')})"
    history = History.where(
        store, f"(kind = '{TextKind.PII_CLASS}' or (kind = '{_NARRATIVE}' and {reviewed}))"
    )
    leftovers, marked = store.read("leftovers", Leftover), history.decided(TextKind.PII_CLASS)
    part = pii_slice(graph, leftovers, marked)
    fingerprints = graph.fingerprints(marked)
    pii, old_rows = find_personal_data(
        part,
        history,
        fingerprints,
        leftovers,
        without_columns(graph),
        history.confined_marks(store),
    )
    index = Index(part)
    narrated = {id for id in pii if is_ours_to_describe(index.table_of(id))}
    subjects, inheritors = narratives(index, pii, graph.fingerprints(narrated), history)
    of_heads = {subject.subject_id: subject.lineage_hash for subject in subjects}
    inherited = ((*each, of_heads[each.source_id]) for each in inheritors)
    rows = sorted([*pii.values(), *old_rows, *subjects, *inherited])
    by_table = grouped(rows, lambda row: part.columns[row[0]].table_id)
    hashes: dict[str, str | None] = dict.fromkeys(graph.hashes[PII])
    # A narrative's hash outlives a rename, and yet a draft of it names where the data flows.
    named: list[Table | Column] = [*(part.columns[id] for id in pii), *part.tables.values()]
    renamed = digest(*sorted(each[0] for each in named if each.first_id))
    hashes |= {id: digest(renamed, digest_of_rows(each)) for id, each in by_table.items()}
    store.replace("pii_columns", Pii, pii.values())
    store.replace("old_rows", OldRows, old_rows)
    store.replace("subjects", Subject, subjects, ("kind", [_NARRATIVE]))
    store.replace("inherited_texts", InheritedText, inheritors, ("kind", [_NARRATIVE]))
    return graph.hashes.update(PII, hashes) & graph.shapes.keys()
