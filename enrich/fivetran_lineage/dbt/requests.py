"""One query of a dbt project as the tracer needs it, and the tracing of that."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import NamedTuple

from fivetran_lineage.dbt.ephemerals import ephemerals_of, without_ctes
from fivetran_lineage.dbt.manifest import Manifest, Node
from fivetran_lineage.dbt.trace_cache import Trace
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import Lookup, Routine, TableSchema

#: Stands in rendered Jinja for what only a run knows.
RUN_TIME = "run_time_value"
#: SQL, or Jinja that makes SQL, which may put values into a table or define something.
WRITES = re.compile(
    rf"""\bupdate\s(?:(?!\bupdate\s).){{1,500}}?\bset\s|\binsert\s+(or\s+\w+\s+)?(into|overwrite|all|first)\b
    |\b(merge|copy)\s+(into\b|\S+\s+(\w+\s+){{0,2}}(using|from)\b)
    |\bcreate[\s_]+(or\s+replace\s+)?(\w+\s+){{0,2}}(table|view|macro|function)(\b|_as)
    |\bswap\s+with\b|\brename\s+(to|column)\b|\balter\s+column\s[^;]*\busing\s(?!\()
    |(^|;|\n)\s*((call|exec|execute)\s|do\s+\$)|(^|;)\s*{RUN_TIME}""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


class Hook(NamedTuple):
    #: How a gap names it.
    label: str
    sql: str
    #: False if only a run can tell whether this is the SQL that runs.
    is_certain: bool = True
    #: If False, `sql` is its Jinja and that of its macros.
    is_rendered: bool = True


class Hooks(NamedTuple):
    """What runs around a node's query."""

    table: tuple[str, ...]
    before: tuple[Hook, ...]
    after: tuple[Hook, ...]
    #: The functions that it may call: dbt's own, and the hooks that define others.
    routines: tuple[Routine, ...]
    definitions: tuple[Hook, ...]


class Request(NamedTuple):
    sql: str
    dialect: str
    database: str
    schema: str
    #: The name of each CTE that dbt injected, and the id of its ephemeral model.
    ephemerals: tuple[tuple[str, str], ...]
    #: The select lists of the queries to put around the SQL, from the inside out.
    around: tuple[str, ...] = ()
    hooks: Hooks | None = None

    def selecting(self, columns: str) -> "Request":
        return self._replace(around=(*self.around, columns))


def request_for(manifest: Manifest, node: Node, sql: str, with_sql: Container[str]) -> Request:
    """An ephemeral model whose id is in `with_sql` is read as a table, and not as its CTE."""
    ephemerals = ephemerals_of(manifest, node, with_sql)
    sql = without_ctes(sql, manifest, node, ephemerals)
    return Request(sql, manifest.dialect, node.database, node.schema, tuple(ephemerals.items()))


def schema_hash(schema: TableSchema | None) -> str:
    if not schema:
        return ""
    return digest(schema.id, schema.complete, "\0".join(schema.columns), *schema.types)


def is_refused(statement: Statement) -> bool:
    return not statement.columns and not statement.tables


def run_request(request: Request, schemas: Mapping[str, TableSchema]) -> Trace:
    inputs: dict[str, str] = {}

    def lookup(id: str) -> TableSchema | None:
        found = schemas.get(id)
        if id not in inputs:
            inputs[id] = schema_hash(found)
        return found

    statement = _trace(request, lookup)
    if request.around and is_refused(statement):
        # The SQL alone gives the true line and column, or shows that the fault is not its own.
        statement = _trace(request._replace(around=()), lookup)
        if not is_refused(statement):
            gap = "what dbt adds around its SQL does not parse"
            statement = replace(statement, gaps=(*statement.gaps, gap))
    elif request.dialect == "duckdb" and _repeats_a_name(statement):
        # DuckDB numbers a table's repeated names, as it does a subquery's.
        numbered = _trace(request.selecting("*"), lookup)
        statement = statement if is_refused(numbered) else numbered
    return Trace(statement, inputs)


def _trace(request: Request, lookup: Lookup) -> Statement:
    # A warm run may never need sqlglot.
    from fivetran_lineage.sql.parsing import is_dialect
    from fivetran_lineage.sql.tracer import trace

    sql = request.sql
    for columns in request.around:
        sql = f"select {columns} from ({sql.rstrip().rstrip(';')}\n) as lineage_query"
    stand_ins = {name: lookup(id) or TableSchema(id, (), False) for name, id in request.ephemerals}
    # An adapter that sqlglot does not know is read as standard SQL.
    dialect = request.dialect if is_dialect(request.dialect) else ""
    database, schema = request.database or None, request.schema or None
    if request.hooks:
        from fivetran_lineage.dbt.builds import Build

        build = Build(request.hooks, dialect, (database, schema), stand_ins)
        return build.trace(sql, lookup, _the_query)
    return _the_query(
        trace(sql, dialect, lookup, database=database, schema=schema, stand_ins=stand_ins)
    )


def _repeats_a_name(statement: Statement) -> bool:
    return len({column.name.lower() for column in statement.columns}) < len(statement.columns)


def _the_query(statements: list[Statement]) -> Statement:
    """A model is one query. Whatever else its file holds is reported."""
    queries = [statement for statement in statements if statement.target is None]
    if not queries:
        return Statement(None, (), (), (), ("its SQL holds no query",), complete=False)
    query = next((query for query in reversed(queries) if not is_refused(query)), queries[-1])
    if len(statements) == 1:
        return query
    gaps = [gap for statement in statements for gap in statement.gaps]
    gaps += [
        f"its SQL also writes to {s.target}" for s in statements if s.target and not s.temporary
    ]
    if sum(not is_refused(query) for query in queries) > 1:
        gaps.append("its SQL holds several queries, and only the last is traced")
    return replace(query, gaps=tuple(dict.fromkeys(gaps)))
