"""Traces the columns that are known to exist behind a star over an unknown table.

They are those that the warehouse lists and those that other SQL names. Tracing one may name a
column of the model before, so this goes on until nothing is left to ask.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from fivetran_lineage.dbt.built import not_among
from fivetran_lineage.dbt.manifest import quoted
from fivetran_lineage.dbt.requests import Request
from fivetran_lineage.dbt.snapshots import with_snapshot_rules
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.disclosures import combined
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.sql.results import InputColumn, Statement


def look_behind_stars(tracer: ProjectTracer, tested: Iterable[str]) -> None:
    """`tested` has the ids of the columns that tests read."""
    #: By the id of each model with such a star, the names that need no more asking.
    known = {
        id: [column.name for column in statement.columns]
        for id, statement in sorted(tracer.statements.items())
        if not statement.complete and tracer.is_traced(id)
    }
    if not known:
        return
    wanted = {id: not_among(tracer.built[id].columns, names) for id, names in known.items()}
    read = {*tested, *_columns_read(tracer.statements.values())}
    while True:
        for table, name in map(split_column_id, sorted(read)):
            if table in known:
                names = wanted.setdefault(table, [])
                names += not_among([tracer.rules.fold(name)], known[table] + names)
        wanted = {id: names for id, names in wanted.items() if names}
        if not wanted:
            return
        for id, names in wanted.items():
            known[id] += names
        read, wanted = set(_columns_read(_ask(tracer, wanted))), {}


def _ask(tracer: ProjectTracer, wanted: dict[str, list[str]]) -> Iterator[Statement]:
    """Selects the names from each model's SQL, and adds the outcome to its statement."""
    requests = {
        f"columns of {id}": (tracer.nodes[id], _selecting(tracer.request(tracer.nodes[id]), names))
        for id, names in wanted.items()
    }
    answers = tracer.trace_queries(requests)
    for key, (node, _) in requests.items():
        before, asked = tracer.statements[node.id], set(map(str.lower, wanted[node.id]))
        columns = tuple(column for column in answers[key].columns if column.name.lower() in asked)
        rows = _with_lookups(before.table_sources, answers[key].table_sources)
        after = replace(before, columns=before.columns + columns, table_sources=rows)
        is_snapshot = node.kind == "snapshot"
        tracer.statements[node.id] = with_snapshot_rules(node, after) if is_snapshot else after
        yield replace(before, columns=columns, table_sources=())


def _with_lookups(
    sources: tuple[InputColumn, ...], more: tuple[InputColumn, ...]
) -> tuple[InputColumn, ...]:
    """The joins are the same, but now look the new columns up too."""
    others = {source[:2]: source for source in more if source.discloses}
    return tuple(combined(s, others[s[:2]]) if s[:2] in others else s for s in sources)


def _selecting(request: Request, names: list[str]) -> Request:
    columns = (f"lineage_query.{quoted(name, request.dialect)}" for name in names)
    return request.selecting(", ".join(columns))


def _columns_read(statements: Iterable[Statement]) -> Iterator[str]:
    for statement in statements:
        for sources in (statement.table_sources, *(c.sources for c in statement.columns)):
            yield from (source.column for source in sources)
