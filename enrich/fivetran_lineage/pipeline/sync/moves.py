"""Finds what was renamed or moved since the last sync, and what an old name means now."""

from collections.abc import Collection, Mapping
from itertools import chain

from fivetran_lineage.dbt.reader import DbtRead
from fivetran_lineage.dbt.sides import Sides, sides_in
from fivetran_lineage.graph.ids import column_ids, split_outside_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import (
    CONSUMERS,
    NO_LONGER_MADE,
    UNMATCHED,
    Dependency,
    Graph,
    Kind,
    Status,
    Table,
)
from fivetran_lineage.graph.moves import FormerId, Moves
from fivetran_lineage.integrations.readers.ingest.reading import Reading
from fivetran_lineage.pipeline.sync.matching import Version, match
from fivetran_lineage.store.graph import load_graph
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.workspace import Workspace


def find_moves(
    workspace: Workspace, read: DbtRead, earlier_sql: Mapping[str, str], sides: Mapping[str, Sides]
) -> Moves:
    """`read` has dbt's part of the graph and Fivetran's. Its rows get their first ids."""
    old, new = Index(load_graph(workspace.store)), Index(read.graph)
    if not old.graph.tables:
        return Moves()
    old_sql = {**earlier_sql, **{id: each.first_sql for id, each in sides.items()}}
    new_sql = read.sql | {each.table_id: each.first_sql for each in sides_in(workspace.manifest)}
    now = {id for id, table in new.graph.tables.items() if table.kind not in CONSUMERS}
    was = {id for id, table in old.graph.tables.items() if id in now or _is_followed(old, table)}
    same = {
        id
        for id in was & now
        if old_sql.get(id) == new_sql.get(id) and _outline(old, id) == _outline(new, id)
    }
    before = Version(_part(old, was - same), old_sql)
    after = Version(_part(new, now - same), new_sql)
    inputs = _part(old, same)
    former_ids = read_former_ids(workspace.store, before.graph, after.graph)
    moves = match(before, after, workspace.manifest.dialect, inputs, former_ids)
    for id in chain(inputs.tables, inputs.columns):
        if inputs_first := (inputs.columns.get(id) or inputs.tables[id]).first_id:
            moves.first_ids[id] = inputs_first
    moves.stamp(read.graph)
    return moves


def read_former_ids(store: Store, before: Graph, after: Graph) -> list[FormerId]:
    """Those that the tables and columns which came may have had, or may be taking."""
    old, new = Index(before), Index(after)

    def made(index: Index) -> set[str]:
        unmade = {id for id, reason in index.graph.gaps if reason in NO_LONGER_MADE}
        tables = {id for id, table in index.graph.tables.items() if table.kind != Kind.LEFTOVER}
        return tables | {c.column_id for id in tables for c in index.columns_of(id)} - unmade

    if not (came := made(new) - made(old)) and before.tables.keys() == after.tables.keys():
        return []
    is_gone_table = "subject_id = table_id and moved_to is null"
    gone = (
        store.select("former_ids", ["table_id"], is_gone_table)
        if came & after.tables.keys()
        else []
    )
    tables = {id for (id,) in gone} | before.tables.keys() | after.tables.keys()
    return store.read_among("former_ids", FormerId, "table_id", sorted(tables))


def _is_followed(index: Index, table: Table) -> bool:
    """Whether it is dbt's or Fivetran's, and not one that only another system tells of."""
    if table.kind == Kind.UPSTREAM:
        return any(column.pii_handling for column in index.columns_of(table.table_id))
    return table.kind == Kind.LANDED or bool(table.node_id and table.kind not in CONSUMERS)


def _outline(index: Index, id: str) -> object:
    columns = {
        column.column_id: (
            any(gap.reason in NO_LONGER_MADE for gap in index.gaps_of(column.column_id)),
            {edge[:4] for edge in index.edges_into(column.column_id)},
        )
        for column in index.columns_of(id)
    }
    return index.graph.tables[id][:4], columns


def _part(index: Index, table_ids: Collection[str]) -> Graph:
    graph = index.graph
    columns = {c.column_id: c for id in sorted(table_ids) for c in index.columns_of(id)}
    ids = {*table_ids, *columns}
    return Graph(
        {id: graph.tables[id] for id in sorted(table_ids)},
        columns,
        [edge for edge in graph.edges if edge.to_id in ids],
        [each for each in graph.dependencies if each.to_id in ids],
        [gap for gap in graph.gaps if gap.subject_id in ids],
    )


def follow_in_file(store: Store, reading: Reading, graph: Graph) -> bool:
    """Points what a file says at today's ids. Returns whether it named any old one."""
    part = reading.graph
    unmade = {id for id, reason in graph.gaps if reason in NO_LONGER_MADE}

    def is_known(id: str) -> bool:
        return (id in graph.columns or id in graph.tables) and id not in unmade

    said = (id for word in reading.words for id in (word.to_id, word.from_id) if id)
    if not (lost := {id for id in chain(part.tables, part.columns, said) if not is_known(id)}):
        return False
    moved = store.read("former_ids", FormerId, "moved_to is not null")
    forward = {column_ids(f.table_id, [f.name])[0]: f.moved_to for f in moved if not f.is_table}
    forward |= {each.subject_id: each.moved_to for each in moved}
    by_name = grouped(forward, lambda id: id.rpartition(".")[2])

    def follow(id: str | None) -> str | None:
        for _ in forward:
            if not id or is_known(id):
                break
            id = forward.get(id)
        return id if id and is_known(id) else None

    moves = Moves()
    for id in lost:
        name = _as_written(id)
        meant = (
            x for x in by_name.get(name.rpartition(".")[2], ()) if f".{x}".endswith(f".{name}")
        )
        if len(found := set(filter(None, map(follow, meant)))) == 1:
            moves.new_ids[id] = found.pop()
    if moves:
        _readdress(reading, moves, graph)
    return bool(moves)


def _as_written(id: str) -> str:
    """A column that its table lacks is set apart under an id of its own."""
    if not id.startswith(f"{UNMATCHED}://"):
        return id
    table, name = split_outside_id(id)
    return column_ids(split_outside_id(table)[1], [name])[0]


def _readdress(reading: Reading, moves: Moves, graph: Graph) -> None:
    old = reading.graph
    part = Graph(edges=list(map(moves.of_edge, old.edges)))
    for id, column in old.columns.items():
        if new := graph.columns.get(moves.new_ids.get(id, "")):
            status = Status.TRACED if any(e.to_id == new[0] for e in part.edges) else Status.ORIGIN
            column = column._replace(column_id=new[0], table_id=new[1], name=new[2], status=status)
        part.columns[column.column_id] = column
    index = Index(part)
    links = (Dependency(*map(index.table_id_of, edge[:2])) for edge in part.edges)
    part.dependencies = list(dict.fromkeys(links))
    for id in {c.table_id for c in part.columns.values()} | {d.to_id for d in part.dependencies}:
        part.tables[id] = old.tables.get(id) or Table(
            id, Kind.EXTERNAL, graph.tables[id].name, is_foreign=True
        )
    part.gaps = [gap for gap in old.gaps if gap[0] in part.columns or gap[0] in part.tables]
    reading.graph = part
    reading.candidates = [each for each in reading.candidates if each.column_id in part.columns]
    reading.words = [
        word._replace(to_id=moves.to(word.to_id), from_id=word.from_id and moves.to(word.from_id))
        for word in reading.words
    ]
