"""Chosen figures traced to their sources, for SOX and BCBS 239."""

from collections.abc import Iterator
from dataclasses import replace

from fivetran_lineage.analysis.find import find_node
from fivetran_lineage.analysis.reports.changes import changes_in
from fivetran_lineage.analysis.reports.diagrams import diagram_of
from fivetran_lineage.analysis.reports.document import Body, Request, Section, joined, listing
from fivetran_lineage.analysis.trace import walk
from fivetran_lineage.dbt.manifest import meta_of, tags_of
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import Edge, Kind, Status
from fivetran_lineage.graph.roles import ROW_ROLES, Role
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.workspace.records import Records


def sox(records: Records, request: Request) -> Body:
    return _report(records, request, "sox", "SOX: lineage of financial figures")


def bcbs239(records: Records, request: Request) -> Body:
    body = _report(records, request, "bcbs239", "BCBS 239: lineage of risk data")
    fresh = ((id, records.freshness.get(id)) for id in sorted(body.scope or ()))
    tables = records.index.graph.tables
    rows = [(id, *each) for id, each in fresh if each and tables[id].kind == Kind.SOURCE]
    body.sections.append(
        listing("Timeliness", "", ("Source", "Last synced", "Stale since", "Why"), rows)
    )
    return body


def _report(records: Records, request: Request, mark: str, title: str) -> Body:
    index, figures = records.index, _figures(records, request, mark)
    paths = {id: [edge for step in walk(index, id, False) for edge in step.edges] for id in figures}
    columns = {*figures, *(edge.from_id for edges in paths.values() for edge in edges)}
    # A table that only filters or is joined decides the figure as much as one that feeds it.
    tables = {each for id in figures for each in index.upstream_tables(index.table_id_of(id))}
    deciding = [e for id in sorted(tables) for e in index.edges_into(id) if e.role in ROW_ROLES]
    columns |= {s.id for edge in deciding for s in walk(index, edge.from_id, False)}
    listed = [
        (id, records.text(id, "column"), index.table_of(id).owner, _origins(index, paths[id]))
        for id in figures
    ]
    rules = grouped(deciding, lambda edge: f"{edge.to_id} {edge.role} {edge.expression}").values()
    sections = [
        listing("Figures", "", ("Figure", "Definition", "Owner", "Sources"), listed),
        *(_path(index, id, edges) for id, edges in paths.items()),
        listing(
            "What decides the rows",
            "",
            ("Table", "Role", "Condition"),
            ((*e[1:3], e.expression) for e, *_ in rules),
        ),
        listing(
            "Owners and tests",
            "The tests are those on the columns above, or on a whole table.",
            ("Table", "Kind", "Owner", "Tests"),
            _controls(index, tables, columns),
        ),
        *changes_in(records, request, tables | columns),
    ]
    return Body(title, sections, tables, (request.since, request.until))


def _figures(records: Records, request: Request, mark: str) -> list[str]:
    """Those named, else those marked in dbt, else the aggregates that exposures read."""
    index = records.index
    named = [find_node(index.graph, typed) for typed in request.subjects] or list(
        _marked(records, mark)
    )
    exposures = [id for id, table in index.graph.tables.items() if table.kind == Kind.EXPOSURE]
    figures = []
    for id in named or exposures:
        is_exposure = id in exposures
        columns = (
            index.columns_used_by(index.graph.tables[id]) if is_exposure else index.columns_of(id)
        )
        ids = [column.column_id for column in columns]
        sums = [
            c for c in ids if any(edge.role == Role.AGGREGATION for edge in index.edges_into(c))
        ]
        figures += [id] if id in index.graph.columns else sums if is_exposure else ids
    if not figures:
        raise InputError(f"Name the figures, as in `lineage report {mark} table.column`.")
    return list(dict.fromkeys(figures))


def _marked(records: Records, mark: str) -> Iterator[str]:
    for id, node in sorted(records.nodes.items()):
        for column in records.index.columns_of(id):
            docs = node.documented_columns.get(column.name.lower(), {})
            if meta_of(docs).get(mark) or mark in tags_of(docs):
                yield column.column_id


def _origins(index: Index, edges: list[Edge]) -> str:
    firsts = (index.graph.columns[e.from_id] for e in edges if not index.edges_into(e.from_id))
    return joined(column.column_id for column in firsts if column.status != Status.CONSTANT)


def _path(index: Index, figure: str, edges: list[Edge]) -> Section:
    headings = ("Column", "Comes from", "Role", "Transformation", "Evidence", "Confidence")
    rows = [(e.to_id, e.from_id, e.role, e.expression, e.evidence, e.confidence) for e in edges]
    diagram = diagram_of(index, (edge[:2] for edge in edges), [index.table_id_of(figure)])
    return replace(listing(index.name_of(figure), "", headings, rows), diagram=diagram)


def _controls(index: Index, tables: set[str], columns: set[str]) -> Iterator[tuple[str, ...]]:
    for table in (index.graph.tables[id] for id in sorted(tables)):
        tests = [
            test.name
            for test in index.readers_of(table.table_id, Kind.TEST)
            if not (read := set(index.inputs_of(test.table_id)) - index.graph.tables.keys())
            or read & columns
        ]
        if table.kind != Kind.UPSTREAM:
            yield table.table_id, table.kind, table.owner or "none", joined(tests) or "none"
