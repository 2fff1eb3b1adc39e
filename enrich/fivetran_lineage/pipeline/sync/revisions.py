"""Notes which columns and tables an edit to a model's SQL has really changed.

Edges show only the last step of a computation, and nothing of a constant. So when SQL differs from
the last sync's, both are inspected whole. What differs gets a `revision`, which makes its approved
text stale, and loses it again if the edit is undone.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from fivetran_lineage.graph.fingerprint import digest, without_layout
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Edge, Graph, Table
from fivetran_lineage.graph.moves import Renaming
from fivetran_lineage.pipeline.sync.incremental_models import sides_at_last_sync
from fivetran_lineage.sql.secrets.looks import holds_hidden, is_same_excerpt
from fivetran_lineage.store.store import Store, now
from fivetran_lineage.warehouses.base import Row
from fivetran_lineage.workspace.synced import read_sql

#: A model's SQL before and after. One that has two sides of `is_incremental()` has two such pairs.
Edit = Sequence[tuple[str, str]]

_COMMENT = re.compile(r"('(?:[^']|'')*')|--[^\n]*|/\*.*?\*/", re.DOTALL)


class Revised(NamedTuple):
    #: The ids whose edges may have changed while their meaning has not.
    same_meaning: set[str]
    #: Those of them that have gained or lost a cast or the like, which is still an edit.
    recast: set[str]


def carry_revisions(before: Graph, after: Graph) -> None:
    """What earlier edits left on a table or a column stays with it. `before` has the new ids."""
    for id in before.tables.keys() & after.tables.keys():
        old, builds = before.tables[id], after.tables[id].build_hashes
        # A header, a hook or a function can change a model whose own SQL stays the same.
        first = (old.build_hashes or builds or "").partition(" ")[0]
        after.tables[id] = after.tables[id]._replace(
            revision=old.revision,
            rows_revision=old.rows_revision,
            former_hash=old.former_hash,
            build_hashes=f"{first} {builds.split()[1]}" if builds else old.build_hashes,
        )
    for id, column in before.columns.items():
        if column.revision or column.former_hash:
            _set(after, id, revision=column.revision, former_hash=column.former_hash)


def carry_first_ids(before: Graph, after: Graph) -> None:
    for subjects in (before.tables, before.columns):
        for id, each in subjects.items():
            if each.first_id:
                _set(after, id, first_id=each.first_id)


def revise(
    before: Graph,
    after: Graph,
    edits: Mapping[str, Edit],
    seen_whole: Collection[str],
    renaming: Renaming,
    dialect: str,
) -> Revised:
    """`seen_whole` are the models whose second side is known for the first time."""
    old, new = Index(before), Index(after)
    same = {id for table in seen_whole for id in (table, *(c[0] for c in new.columns_of(table)))}
    recast: set[str] = set()
    for id, edit in edits.items():
        signatures = dict(_signatures(renaming, id, edit, dialect, sees_recasts=True))
        is_edited = any(was != latest for was, latest in signatures.values())
        meanings = _signatures(renaming, id, edit, dialect, sees_recasts=False) if is_edited else ()
        unchanged = {subject for subject, (was, latest) in meanings if was == latest}
        for subject, (was, latest) in signatures.items():
            if was != latest and subject in unchanged:
                recast.add(subject)
            elif was != latest:
                first = (_revision(after, subject) or was).split()[0]
                _set(after, subject, revision=None if first == latest else f"{first} {latest}")
            elif _is_reworded(old.edges_into(subject), new.edges_into(subject)):
                same.add(subject)
    edges = (*before.edges, *after.edges) if before.edges else ()
    for id in {edge.to_id for edge in edges if holds_hidden(edge.expression or "")}:
        if _is_hidden_otherwise(old.edges_into(id), new.edges_into(id)):
            same.add(id)
    same = {id for id in same | recast if _revision(before, id) == _revision(after, id)}
    return Revised(same, recast)


def revised_tables(graph: Graph) -> set[str]:
    subjects: list[Table | Column] = [*graph.tables.values(), *graph.columns.values()]
    return {each.table_id for each in subjects if each.revision}


def stored_queries(store: Store, table_ids: Collection[str]) -> dict[str, list[str]]:
    """Each model's SQL: that of its first build, and that of a later one."""
    sql = read_sql(store, table_ids)
    sides = sides_at_last_sync(store, sql)
    return {id: [s.first_sql, s.later_sql] if (s := sides.get(id)) else [sql[id]] for id in sql}


def undo_revisions(
    after: Graph, queries: Mapping[str, list[str]], renaming: Renaming, dialect: str
) -> None:
    """An edit that named what did not exist yet is none, once that proves to be a new name."""
    from fivetran_lineage.sql.inspection.identities import under_first_ids
    from fivetran_lineage.sql.inspection.qualified import Uninspectable
    from fivetran_lineage.sql.inspection.signatures import signature

    index = renaming.index
    for id, texts in queries.items():
        try:
            sides = [under_first_ids(sql, dialect, renaming.names, index.first_id) for sql in texts]
            exact, loose = ([signature(side, way) for side in sides] for way in (True, False))
        except Uninspectable:
            continue
        found = {id: {_joined([side.rows for side in exact])}}
        for column in index.columns_of(id):
            name = column.name.lower()
            ways = ([s.columns[name] for s in way if name in s.columns] for way in (exact, loose))
            found[column.column_id] = {_joined(each) for each in ways if each}
        for subject, signatures in found.items():
            first, _, latest = (_revision(after, subject) or "").partition(" ")
            if first in signatures and latest not in signatures:
                _set(after, subject, revision=None)


def record_edits(store: Store, before: Graph, after: Graph, recast: set[str]) -> None:
    subjects: list[Table | Column] = [*after.tables.values(), *after.columns.values()]
    edited = [each[0] for each in subjects if each.revision != _revision(before, each[0])]
    moment = now()
    rows: list[Row] = [(moment, id, _revision(before, id) or "") for id in edited]
    rows += [(moment, id, None) for id in sorted(recast)]
    store.insert("edits", ["seen_at", "subject_id", "replaced"], rows)


def _revision(graph: Graph, id: str) -> str | None:
    subject = graph.columns.get(id) or graph.tables.get(id)
    return subject.revision if subject else None


def _is_reworded(before: list[Edge], after: list[Edge]) -> bool:
    """Whether they are the same edges in other words, such as with more brackets."""
    old, new = (
        sorted((*e[:4], without_layout(e.expression)) for e in each if e.evidence == "sql")
        for each in (before, after)
    )
    return old != new and [hop[:4] for hop in old] == [hop[:4] for hop in new]


def _is_hidden_otherwise(before: list[Edge], after: list[Edge]) -> bool:
    """Whether they are the same edges, with more or less of their literals hidden."""
    old, new = (
        sorted((e[:4], e.expression or "") for e in each if e.evidence == "sql")
        for each in (before, after)
    )
    is_comparable = old != new and [hop for hop, _ in old] == [hop for hop, _ in new]
    return is_comparable and all(is_same_excerpt(a[1], b[1]) for a, b in zip(old, new, strict=True))


def _set(graph: Graph, id: str, **fields: str | None) -> None:
    if id in graph.columns:
        graph.columns[id] = graph.columns[id]._replace(**fields)  # type: ignore[arg-type]
    elif id in graph.tables:
        graph.tables[id] = graph.tables[id]._replace(**fields)  # type: ignore[arg-type]


def _signatures(
    renaming: Renaming, table_id: str, edit: Edit, dialect: str, sees_recasts: bool
) -> Iterator[tuple[str, tuple[str, str]]]:
    sides = [_signatures_of_side(renaming, table_id, *sql, dialect, sees_recasts) for sql in edit]
    for id in {id for side in sides for id in side}:
        before, after = zip(*(side[id] for side in sides if id in side), strict=True)
        yield id, (_joined(before), _joined(after))


def _joined(signatures: Sequence[str]) -> str:
    return signatures[0] if len(set(signatures)) == 1 else digest(*signatures)


def _signatures_of_side(
    renaming: Renaming, table_id: str, old: str, new: str, dialect: str, sees_recasts: bool
) -> dict[str, tuple[str, str]]:
    from fivetran_lineage.sql.inspection.identities import under_first_ids, with_first_tables
    from fivetran_lineage.sql.inspection.qualified import Uninspectable
    from fivetran_lineage.sql.inspection.signatures import comparable_signatures

    index = renaming.index
    try:
        was, after = comparable_signatures(
            under_first_ids(
                old, dialect, partial(renaming.old_names, old_sql=old), renaming.first_of_old
            ),
            under_first_ids(new, dialect, renaming.names, index.first_id),
            sees_recasts=sees_recasts,
        )
    except Uninspectable:  # Then any edit may have changed the rows.
        moved = with_first_tables(old, renaming.first_of_old)
        is_same = moved == with_first_tables(new, index.first_id)
        return {table_id: (_wording(old), _wording(old if is_same else new))}
    found = {
        column.column_id: (was.columns[before], after.columns[name])
        for column in index.columns_of(table_id)
        if (before := renaming.old_name(column).lower()) in was.columns
        and (name := column.name.lower()) in after.columns
    }
    return found | {table_id: (was.rows, after.rows)}


def _wording(sql: str) -> str:
    return digest(without_layout(_COMMENT.sub(lambda found: found[1] or " ", sql)))
