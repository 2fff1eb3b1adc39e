"""Traces one statement of a script, and remembers what it leaves for the next."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from sqlglot import exp

from fivetran_lineage.sql import definitions, movers, writes
from fivetran_lineage.sql.expressions import value_of
from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.namespace import Ledger, Namespace, Temporary
from fivetran_lineage.sql.report import report
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.values import CONSTANT, Columns, Field, Relation, Rows, Value, either

_MOVES_NO_DATA = re.compile(
    r"""(analy[sz]e|begin|checkpoint|comment|commit|describe|desc|end|endstatement|grant|install
    |lock|optimize|pragma|reset|revoke|rollback|savepoint|set|show|start|transaction|uncache|unset
    |vacuum|drop|truncate|attach|detach|use|explain(?!\s+\(?analy)|alter\s+(session|warehouse|user)
    |create\s+(or\s+replace\s+)?(unique\s+)?(schema|index|role|user|sequence|warehouse|extension))\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SEARCH_PATH = re.compile(
    r"""set\s+(?:session\s+|local\s+)?(?:search_path|schema)\s*(?:to\s|=)?\s*
    (?:["']?\$user["']?\s*,\s*)?["']?(\w+)""",
    re.IGNORECASE | re.VERBOSE,
)


def trace_statement(node: exp.Expr, scope: Scope) -> list[Statement]:
    if calls := movers.moving_calls(node):
        return [_written(write) for call in calls for write in movers.moves(call, scope)]
    if isinstance(node, (exp.Query, exp.Values, exp.Pivot)):
        return _query(node, scope)
    writer = _WRITERS.get(type(node))
    if writer:
        return [_written(write) for write in writer(node, scope)]
    handler = _HANDLERS.get(type(node), _other)
    return handler(node, scope) or []


def _query(node: exp.Expr, scope: Scope) -> list[Statement]:
    relation = scope.context.query(node, scope)
    first = node
    while isinstance(first, exp.SetOperation):
        first = first.this
    into = first.args.get("into") if isinstance(first, exp.Select) else None
    if not into:
        if scope.context.namespace.keeps_last_query:
            scope.context.namespace.last_query = Temporary(relation, scope.context.ledger)
        return [report(relation, scope.context)]
    path = writes.target_path(into.this, scope)
    return [definitions.define(path, relation, bool(into.args.get("temporary")), scope.context)]


def _written(write: writes.Write) -> Statement:
    context, relation = write.context, write.relation()
    namespace = context.namespace
    key = namespace.temporary_key(write.path)
    before = namespace.temporaries.get(key)
    if before is None:
        return report(relation, context, namespace.find(write.path).id)
    statement = report(relation, context, namespace.id_of(write.path), temporary=True)
    if write.empties:
        before = definitions.emptied(before)
    ledger = Ledger()
    ledger.reads += [before.ledger, context.ledger]
    columns = _after_write(before.relation.columns, relation.columns, write.overwrites)
    rows = Rows([before.relation.rows, relation.rows])
    definitions.refill(key, Temporary(Relation(columns, rows), ledger), context)
    return statement


def either_table(before: Temporary, after: Temporary) -> Temporary:
    """What a table holds after statements that may not have run."""
    ledger = Ledger()
    ledger.reads += [before.ledger, after.ledger]
    columns = _after_write(before.relation.columns, after.relation.columns, overwrites=False)
    return Temporary(Relation(columns, Rows([before.relation.rows, after.relation.rows])), ledger)


def keep_earlier(
    namespace: Namespace, tables: dict[str, Temporary], variables: dict[str, tuple[Value, Ledger]]
) -> None:
    """After a statement that may not have run, what it replaced may still be there."""
    for key, table in tables.items():
        if (now := namespace.temporaries.get(key, table)) is not table:
            namespace.temporaries[key] = either_table(table, now)
    for name, (value, ledger) in variables.items():
        if (latest := namespace.variables[name])[0] is not value:
            both = Ledger()
            both.reads += [ledger, latest[1]]
            namespace.variables[name] = (either([value, latest[0]]), both)
            namespace.strings.pop(name, None)


def _after_write(before: Columns, written: Columns, overwrites: bool) -> Columns:
    new = {field.name: field.value for field in written.fields}
    # Columns that were written but could not be placed may be any of them.
    doubts = [rest.value for rest in written.rests]
    fields = []
    for field in before.fields:
        values = [] if overwrites and field.name in new else [field.value]
        values += [new.pop(field.name)] if field.name in new else []
        fields.append(field._replace(value=either(values + doubts)))
    rests = tuple(rest._replace(value=either([rest.value, *doubts])) for rest in before.rests)
    for name, value in new.items():
        earlier = [] if overwrites else [definitions.unlisted(before, name)]
        fields.append(Field(name, either([value, *earlier])))
    return Columns(fields, rests, before.placed)


def _use(node: exp.Use, scope: Scope) -> None:
    namespace, kind = scope.context.namespace, node.text("kind").upper()
    path = namespace.path(node.this) if node.this else None
    if kind not in ("", "DATABASE", "SCHEMA", "CATALOG") or not node.this:
        return
    if not path:
        namespace.database = namespace.schema = None
    elif len(path) > 1:
        namespace.database, namespace.schema = path[-2:]
    elif kind == "SCHEMA" or (kind != "CATALOG" and _uses_schema(path[0], namespace)):
        namespace.schema = path[0]
    else:
        defaults = {"duckdb": "main", "databricks": "default", "tsql": "dbo"}
        namespace.database, namespace.schema = path[0], defaults.get(namespace.rules.name, "public")


def _uses_schema(name: str, namespace: Namespace) -> bool:
    """Whether `USE name` means a schema and not a database."""
    if namespace.rules.name == "duckdb":
        return name.lower() != (namespace.database or name).lower()
    return namespace.rules.name in ("databricks", "mysql")


def _set(node: exp.Set | exp.Declare, scope: Scope) -> None:
    namespace = scope.context.namespace
    for item in node.expressions:
        if isinstance(item.this, exp.EQ):
            names, source = [item.this.this], item.this.expression
        else:
            names, source = item.this, item.args.get("default")
        names = names if isinstance(names, list) else [names] if names else []
        names = [part for name in names for part in name.expressions or [name]]
        if source and names and names[0].name.lower() in ("search_path", "schema"):
            namespace.schema = source.name.split(",")[0].strip()
            continue
        values = _assigned_values(source, len(names), scope) if source else []
        for name, value in zip(names, values or [CONSTANT] * len(names), strict=True):
            namespace.variables[name.name.lower()] = (value, scope.context.ledger)
            namespace.strings[name.name.lower()] = (
                source.name if source and source.is_string else ""
            )


def _assigned_values(source: exp.Expr, count: int, scope: Scope) -> list[Value]:
    """`SET (a, b) = ...` gives each variable its own column of a row or of a query."""
    if count > 1 and isinstance(source, exp.Tuple) and len(source.expressions) == count:
        return [value_of(cell, scope) for cell in source.expressions]
    if count > 1 and isinstance(source, exp.Subquery):
        columns, rows = scope.context.query(source, scope.inner())
        if len(columns.fields) == count and not columns.rests:
            return [field.value.given(rows) for field in columns.fields]
    return [value_of(source, scope)] * count


def _other(node: exp.Expr, scope: Scope) -> None:
    if isinstance(node, exp.Command):
        text = f"{node.name} {node.text('expression').strip()}"
    else:
        text = node.key
    if match := _SEARCH_PATH.match(text):
        scope.context.namespace.schema = match[1]
    elif isinstance(node, (exp.Condition, exp.Alias)):
        raise UntraceableError("not traced: this is not a SQL statement")
    elif not _MOVES_NO_DATA.match(text):
        raise UntraceableError(
            f"not traced: this {text.split()[0].upper()} statement may move data"
        )


_WRITERS: dict[type, Callable[[Any, Scope], Iterable[writes.Write]]] = {
    exp.Insert: writes.insert,
    exp.MultitableInserts: writes.insert_many,
    exp.Update: writes.update,
    exp.Delete: writes.update,
    exp.Merge: writes.merge,
}
_HANDLERS: dict[type, Callable[[Any, Scope], list[Statement] | None]] = {
    exp.Create: definitions.create,
    exp.Cache: definitions.cache,
    exp.Alter: definitions.alter,
    exp.Drop: definitions.drop,
    exp.TruncateTable: definitions.truncate,
    exp.Use: _use,
    exp.Set: _set,
    exp.Declare: _set,
}
