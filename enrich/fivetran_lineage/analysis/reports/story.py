"""The readable story of a table or a dashboard."""

from collections.abc import Iterator

from fivetran_lineage.analysis.find import find_node
from fivetran_lineage.analysis.reports.diagrams import diagram_of
from fivetran_lineage.analysis.reports.document import Body, Request, Section, joined, listing
from fivetran_lineage.analysis.texts.facts import FactFinder
from fivetran_lineage.analysis.texts.knowledge import learn_all
from fivetran_lineage.analysis.texts.rule_drafts import tell_story, tell_table
from fivetran_lineage.analysis.texts.subjects import TextKind
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.order import tables_in_order
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.workspace.records import Records
from fivetran_lineage.workspace.synced import read_origins, read_sql


def report(records: Records, request: Request) -> Body:
    index, tables = records.index, records.index.graph.tables
    ids = [index.table_id_of(find_node(index.graph, typed)) for typed in request.subjects]
    ids = ids or sorted(id for id, table in tables.items() if table.kind == Kind.EXPOSURE)
    if not ids:
        raise InputError("Name a table, as in `lineage report lineage orders`.")
    origins = read_origins(records.store)
    passed = {each for id in ids for each in index.upstream_tables(id)}
    sql, dialect = read_sql(records.store, passed), records.manifest.dialect
    knowledge = learn_all(index, passed, sql, records.claims, records.pii, dialect)
    finder = FactFinder(index, origins, records.pii, {}, {}, knowledge)
    return Body(
        f"The lineage of {joined(tables[id].name for id in ids)}",
        [section for id in ids for section in _sections(records, finder, origins, id)],
        passed,
    )


def _sections(
    records: Records, finder: FactFinder, origins: dict[str, list[str]], id: str
) -> Iterator[Section]:
    index, tables = records.index, records.index.graph.tables
    table, passed = tables[id], index.upstream_tables(id)

    def told(id: str, kind: str) -> str:
        if text := records.text(id, kind):
            return text
        return (
            tell_story(finder.story(id)) if kind == TextKind.STORY else tell_table(finder.table(id))
        )

    story = told(id, TextKind.STORY) if passed[1:] else "It reads no other table."
    owner, fresh = table.owner and f"Its owner is {table.owner}.", records.freshness.get(id)
    stale = fresh and fresh.reason and f"It is stale: {fresh.reason}."
    arrows = [(each, to) for to in passed for each in index.inputs_of(to) if each in tables]
    text = " ".join(filter(None, (table.description, story, owner, stale)))
    yield Section(table.name, text, diagram=diagram_of(index, arrows, [id]))
    steps = [
        tables[each]
        for each in tables_in_order(index, passed)
        if tables[each].kind not in (Kind.UPSTREAM, Kind.EXPOSURE)
    ]
    rows = [
        (t.name, t.materialization or t.kind, told(t.table_id, TextKind.TABLE), t.owner)
        for t in steps
    ]
    yield listing(
        f"{table.name}: step by step", "", ("Table", "Kind", "What it does", "Owner"), rows
    )
    shown = index.columns_used_by(table) if table.kind == Kind.EXPOSURE else index.columns_of(id)
    columns = [
        (
            index.name_of(c),
            records.text(c, TextKind.COLUMN),
            joined(origins.get(c, [])),
            joined(records.pii[c][1:3]) if c in records.pii else None,
        )
        for c in (column.column_id for column in shown)
    ]
    yield listing(
        f"{table.name}: columns", "", ("Column", "Meaning", "Sources", "Personal data"), columns
    )
