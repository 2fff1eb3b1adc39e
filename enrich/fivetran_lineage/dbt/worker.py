"""Traces a request, here or in a worker process."""

import gc
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from fivetran_lineage.dbt.requests import Request, is_refused, schema_hash
from fivetran_lineage.dbt.trace_cache import Trace, encode
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import Lookup, TableSchema, table_in


def serve() -> None:
    """Takes tasks from stdin, and writes their encoded traces to stdout."""
    gc.disable()
    import_module("fivetran_lineage.sql.tracer")

    # Parse trees are cycles and must be collected, but what was imported need not be looked at.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    _answer(True)
    with suppress(EOFError):
        while True:
            requests, schemas = pickle.load(sys.stdin.buffer)
            _answer([encode(run_request(request, schemas)) for request in requests.values()])


def _answer(message: Any) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
        pickle.dump(message, pipe)


def run_request(request: Request, schemas: Mapping[str, TableSchema]) -> Trace:
    inputs: dict[str, str] = {}

    def lookup(id: str) -> TableSchema | None:
        found = table_in(schemas, id)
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
