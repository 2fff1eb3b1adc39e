"""Notes which columns and tables an edit to a model's SQL has really changed.

Edges show only the last step of a computation, and nothing of a constant. So when SQL differs from
the last sync's, both are inspected whole. What differs gets a `revision`, which makes its approved
text stale, and loses it again if the edit is undone. A table whose rows an edit decides, however
far upstream, gets a `rows_revision` in the same way.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from fivetran_lineage.graph.fingerprint import (
    column_fingerprints,
    digest,
    own_fingerprint,
    table_fingerprint,
    without_layout,
)
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Column, Edge, Graph, Table
from fivetran_lineage.graph.moves import Moves, Renaming
from fivetran_lineage.graph.order import edges_from_other_tables, tables_in_order, upstream_first
from fivetran_lineage.graph.roles import ROW_ROLES
from fivetran_lineage.sql.secrets.looks import (
    HIDDEN,
    HIDDEN_NUMBER,
    holds_hidden,
    is_same_excerpt,
)
from fivetran_lineage.store.graph import LIVE, load_graph
from fivetran_lineage.store.store import Store, now

#: A model's SQL before and after. One that has two sides of `is_incremental()` has two such pairs.
Edit = Sequence[tuple[str, str]]

_COMMENT = re.compile(r"('(?:[^']|'')*')|--[^\n]*|/\*.*?\*/", re.DOTALL)


def add_revisions(
    store: Store,
    graph: Graph,
    edits: Mapping[str, Edit],
    seen_whole: Collection[str],
    dialect: str,
    moves: Moves,
) -> None:
    """`seen_whole` are the models whose second side is known for the first time."""
    stored, index = moves.by_new_id(_stored(store, "revision")), Index(graph)
    revisions: dict[str, str | None] = dict(stored)
    unchanged, renaming = [], Renaming(index, moves)
    for id, edit in edits.items():
        for subject, (before, after) in _signatures(renaming, id, edit, dialect):
            if before == after:
                unchanged.append(subject)
            else:
                first = (revisions.get(subject) or before).split()[0]
                revisions[subject] = None if first == after else f"{first} {after}"
    for id, revision in revisions.items():
        _set(graph, id, revision=revision)
    for id, alias in moves.by_new_id(_stored(store, "former_hash")).items():
        _set(graph, id, former_hash=alias)
    columns = (column.column_id for id in seen_whole for column in index.columns_of(id))
    reworded = _reworded(store, index, unchanged, moves) | _hidden_otherwise(store, index)
    if kept := reworded.union(seen_whole, columns):
        _keep_hashes(Index(moves.of_graph(load_graph(store))), graph, kept)
    # Rows count as edited from the first edit that recorded what it replaced. Texts that were
    # approved before that were approved for the rows as they then stood.
    rows = store.select("edits", ["seen_at", "subject_id", "replaced"], "replaced is not null")
    baselines = stored | moves.by_new_id({id: was for _, id, was in sorted(rows, reverse=True)})
    edited = {
        id: revision or ""
        for id in revisions.keys() | baselines.keys()
        if ((revision := revisions.get(id)) or "") != baselines.get(id, "")
    }
    for id, revision in _rows_revisions(Index(graph), edited):
        _set(graph, id, rows_revision=revision)


def _reworded(store: Store, index: Index, ids: Collection[str], moves: Moves) -> set[str]:
    """Those whose edges are the stored ones in other words, such as with more brackets."""
    old_ids = [moves.old_ids.get(id, id) for id in ids]
    edges = map(moves.of_edge, store.read_among("graph_edges", Edge, "to_id", old_ids, LIVE))
    found = set()
    for id, stored in grouped(sorted(edges), lambda edge: edge.to_id).items():
        old, new = (
            sorted((*e[:4], without_layout(e.expression)) for e in each if e.evidence == "sql")
            for each in (stored, index.edges_into(id))
        )
        if old != new and [hop[:4] for hop in old] == [hop[:4] for hop in new]:
            found.add(id)
    return found


def _hidden_otherwise(store: Store, index: Index) -> set[str]:
    """Those whose edges are the stored ones, with more or less of their literals hidden."""
    hiding = f"(expression like '%{HIDDEN}%' or expression like '%{HIDDEN_NUMBER}%')"
    ids = {id for (id,) in store.select("graph_edges", ["to_id"], f"{LIVE} and {hiding}")}
    ids.update(edge.to_id for edge in index.graph.edges if holds_hidden(edge.expression or ""))
    conditions = store.warehouse.among("to_id", sorted(ids))
    edges = (
        e for where in conditions for e in store.read("graph_edges", Edge, f"{LIVE} and {where}")
    )
    found = set()
    for id, stored in grouped(edges, lambda edge: edge.to_id).items():
        old, new = (
            sorted((e[:4], e.expression or "") for e in each if e.evidence == "sql")
            for each in (stored, index.edges_into(id))
        )
        is_comparable = old != new and [hop for hop, _ in old] == [hop for hop, _ in new]
        if is_comparable and all(
            is_same_excerpt(a[1], b[1]) for a, b in zip(old, new, strict=True)
        ):
            found.add(id)
    return found


@contextmanager
def keeping_fingerprints(store: Store) -> Iterator[None]:
    """For striking secrets from the stored edges, which changes no text's meaning."""
    before = Index(load_graph(store))
    yield
    graph = load_graph(store)
    if ids := {edge.to_id for edge in set(graph.edges).difference(before.graph.edges)}:
        _keep_hashes(before, graph, ids)
        store.replace("graph_tables", Table, graph.tables.values())
        store.replace("graph_columns", Column, graph.columns.values())


def _keep_hashes(before: Index, graph: Graph, ids: Collection[str]) -> None:
    """Their edges have changed and their meaning has not, so their fingerprints must stay."""
    after = Index(graph)
    fingerprints = column_fingerprints(before)
    for id in ids:
        was = before.graph.columns.get(id) or before.graph.tables.get(id)
        if was and was.revision == (graph.columns.get(id) or graph.tables[id]).revision:
            former = fingerprints.get(id) or table_fingerprint(before, id)
            if (new := own_fingerprint(after, id, fingerprints)) != former:
                _set(graph, id, former_hash=f"{new} {former}")


def record_edits(store: Store, graph: Graph, moves: Moves) -> None:
    """Call it before the graph is saved."""
    _keep_hashes_of_other_projects(store, graph)
    stored, moment = moves.by_new_id(_stored(store, "revision")), now()
    subjects: dict[str, Table | Column] = {**graph.tables, **graph.columns}
    edited = [id for id, each in subjects.items() if each.revision != stored.get(id)]
    rows = [(moment, id, stored.get(id, "")) for id in edited]
    store.insert("edits", ["seen_at", "subject_id", "replaced"], rows)


def _keep_hashes_of_other_projects(store: Store, graph: Graph) -> None:
    """They join the graph after `add_revisions`, and our columns' fingerprints include theirs."""
    if not (ids := {id for id, table in graph.tables.items() if table.is_foreign}):
        return
    ids.update([id for id, column in graph.columns.items() if column.table_id in ids])
    for id, alias in _stored(store, "former_hash").items():
        if id in ids:
            _set(graph, id, former_hash=alias)
    if kept := _hidden_otherwise(store, Index(graph)) & ids:
        _keep_hashes(Index(load_graph(store)), graph, kept)


def _set(graph: Graph, id: str, **fields: str | None) -> None:
    if id in graph.columns:
        graph.columns[id] = graph.columns[id]._replace(**fields)  # type: ignore[arg-type]
    elif id in graph.tables:
        graph.tables[id] = graph.tables[id]._replace(**fields)  # type: ignore[arg-type]


def _stored(store: Store, field: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for table, key in (("graph_tables", "table_id"), ("graph_columns", "column_id")):
        found |= dict(store.select(table, [key, field], f"{field} is not null"))
    return found


def _rows_revisions(index: Index, edited: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A table's rows follow its own SQL, its inputs' rows, and the columns that choose them."""
    reached: dict[str, str] = {}

    def pass_on(id: str, inputs: Collection[str]) -> None:
        upstream = sorted({reached[each] for each in inputs if each in reached})
        if id in edited or upstream:
            reached[id] = digest(edited.get(id), *upstream)

    for id in upstream_first(index) if edited.keys() & index.graph.columns.keys() else ():
        pass_on(id, [edge.from_id for edge in edges_from_other_tables(index, id)])
    for id in tables_in_order(index, index.graph.tables) if edited else ():
        choosers = [edge.from_id for edge in index.edges_into(id) if edge.role in ROW_ROLES]
        inputs = (each for each in index.inputs_of(id) if each in index.graph.tables)
        pass_on(id, [*inputs, *choosers])
        if id in reached:
            yield id, reached[id]


def _signatures(
    renaming: Renaming, table_id: str, edit: Edit, dialect: str
) -> Iterator[tuple[str, tuple[str, str]]]:
    sides = [_signatures_of_side(renaming, table_id, old, new, dialect) for old, new in edit]
    for id in {id for side in sides for id in side}:
        before, after = zip(*(side[id] for side in sides if id in side), strict=True)
        yield id, (_joined(before), _joined(after))


def _joined(signatures: Sequence[str]) -> str:
    return signatures[0] if len(set(signatures)) == 1 else digest(*signatures)


def _signatures_of_side(
    renaming: Renaming, table_id: str, old: str, new: str, dialect: str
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
