"""PIVOT and UNPIVOT, as a clause and as DuckDB's statement."""

from itertools import product
from math import prod

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql import limits
from fivetran_lineage.sql.expressions import Reader, value_of
from fivetran_lineage.sql.names import unwrapped
from fivetran_lineage.sql.renaming import renamed
from fivetran_lineage.sql.scope import Scope, all_values
from fivetran_lineage.sql.stars import expand_star, is_star, match_columns
from fivetran_lineage.sql.values import (
    CONSTANT,
    PIVOTED,
    Columns,
    Field,
    Rest,
    Step,
    Value,
    derive,
    either,
    side_by_side,
    transformed,
    untraced,
)


def pivot_clause(node: exp.Expr, names: list[str], scope: Scope) -> Columns:
    """`scope` holds the input."""
    fields = node.args["fields"]
    if node.args.get("unpivot"):
        targets = [name for item in node.expressions for name in _members(item)]
        columns = _unpivot(node, fields[0].expressions, fields[0].this, targets, scope)
    else:
        columns = _pivot(node, fields, node.expressions, scope)
    return renamed(columns, names, scope.context)


def pivot_statement(node: exp.Expr, scope: Scope) -> Columns:
    if not node.args.get("unpivot"):
        return _pivot(node, node.expressions, node.args.get("using") or [], scope)
    into = node.args.get("into")
    label = into.this if into else exp.to_identifier("name")
    targets = into.expressions if into else [exp.to_identifier("value")]
    targets = [name for item in targets for name in _members(item)]
    return _unpivot(node, node.expressions, label, targets, scope)


def _members(node: exp.Expr) -> list[exp.Expr]:
    node = unwrapped(node)
    return node.expressions if isinstance(node, exp.Tuple) else [node]


def _remaining(used: list[exp.Expr], scope: Scope) -> Columns:
    """The input's columns that none of these expressions mentions."""
    columns = [column for node in used for column in node.find_all(exp.Column)]
    paths = [[part.name.lower() for part in column.parts] for column in columns]
    names = {path[len(path) > 1 and path[0] in scope.ranges] for path in paths}
    source = scope.star()
    kept = [field for field in source.fields if field.name.lower() not in names]
    return source.with_fields(kept).hiding(names)


def _pivot(
    node: exp.Expr, fields: list[exp.Expr], aggregates: list[exp.Expr], scope: Scope
) -> Columns:
    keys = [field.this if isinstance(field, exp.In) else field.unalias() for field in fields]
    tested = [(value_of(key, scope), PIVOTED) for key in keys]
    if node.args.get("default_on_null"):
        tested.append((value_of(node.args["default_on_null"], scope), Step()))
    groups = _groups(node, keys + aggregates, scope)
    values = [_cell(aggregate, tested, scope) for aggregate in aggregates]
    values = values or [derive(tested, keys[0])]
    choices = [_choices(field, scope) for field in fields]
    if not all(choices):
        # The names come from the data.
        rest = Rest("a PIVOT whose values are not listed", value=_any_cell(values))
        return side_by_side([groups, Columns([], (rest,))])
    if prod(map(len, choices)) * len(values) > limits.MAX_COLUMNS:
        raise limits.UntraceableError(
            f"not traced: a PIVOT has over {limits.MAX_COLUMNS:,} columns"
        )
    suffixes = [_suffix(aggregate, len(aggregates), scope) for aggregate in aggregates] or [""]
    cells = [
        Field(_cell_name(choice, suffix, scope), value)
        for choice in product(*choices)
        for suffix, value in zip(suffixes, values, strict=True)
    ]
    return side_by_side([groups, Columns(cells)])


def _any_cell(values: list[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    return untraced("the PIVOT's values are not listed, so its aggregates cannot be told apart")


def _groups(node: exp.Expr, used: list[exp.Expr], scope: Scope) -> Columns:
    group = node.args.get("group")
    if group:
        names = group.expressions
        groups = Columns([Field(scope.context.name(key), value_of(key, scope)) for key in names])
    else:
        groups = _remaining(used, scope)
    for value in all_values(groups):
        scope.rows.decide(value, Role.GROUP_BY, None)
    return groups


def _cell(aggregate: exp.Expr, tested: list[tuple[Value, Step]], scope: Scope) -> Value:
    reader = Reader(scope)
    reader.visit(aggregate, Step())
    return derive(reader.reads + tested, aggregate)


def _choices(field: exp.Expr, scope: Scope) -> list[str]:
    """The names of the values listed after IN. Empty if they are not listed."""
    items = field.expressions if isinstance(field, exp.In) else []
    query = field.args.get("query") or next((i for i in items if isinstance(i, exp.Query)), None)
    if query:
        scope.rows.decide(value_of(query, scope), Role.FILTER, query)
    if query or any(isinstance(item, exp.PivotAny) for item in items):
        return []
    return [_choice_name(item, scope) for item in items]


def _choice_name(item: exp.Expr, scope: Scope) -> str:
    context = scope.context
    if isinstance(item, exp.Alias):
        return context.name(item.args["alias"])
    if context.rules.name == "snowflake":
        return item.sql("snowflake", comments=False)
    parts = [part.name or part.sql() for part in _members(item)]
    if context.rules.name == "databricks" and len(parts) > 1:
        return "{" + ", ".join(parts) + "}"
    return context.rules.fold("_".join(parts))


def _suffix(aggregate: exp.Expr, count: int, scope: Scope) -> str:
    if count == 1 and scope.context.rules.name == "databricks":
        return ""
    if isinstance(aggregate, exp.Alias):
        return scope.context.name(aggregate.args["alias"])
    return "" if count == 1 else aggregate.sql(normalize_functions="lower", comments=False)


def _cell_name(choice: tuple[str, ...], suffix: str, scope: Scope) -> str:
    name = "_".join(choice)
    if scope.context.rules.name == "bigquery":
        return f"{suffix}_{name}" if suffix or name[:1].isdigit() else name
    return f"{name}_{suffix}" if suffix else name


def _unpivot(
    node: exp.Expr, items: list[exp.Expr], label: exp.Expr, targets: list[exp.Expr], scope: Scope
) -> Columns:
    context = scope.context
    rows: list[list[Value]] = []
    listed: list[exp.Expr] = []
    matched: set[str] = set()
    for item in items:
        item = item.this if isinstance(item, exp.Alias) else item
        if isinstance(item, exp.Columns) or is_star(item):
            columns = _matched(item, scope)
            matched.update(field.name.lower() for field in columns.fields)
            rows += [[value] for value in all_values(columns)]
        else:
            listed.append(item)
            rows.append([value_of(member, scope) for member in _members(item)])
    fields = [
        Field(
            context.name(name), transformed([v for row in rows for v in row[i : i + 1]], items[0])
        )
        for i, name in enumerate(targets)
    ]
    if not node.args.get("include_nulls"):
        scope.rows.decide(either([field.value for field in fields]), Role.FILTER, items[0])
    names = Field(context.name(label), CONSTANT)
    fields = [*fields, names] if context.rules.name == "bigquery" else [names, *fields]
    kept = _remaining(listed, scope)
    kept = kept.with_fields([field for field in kept.fields if field.name.lower() not in matched])
    return side_by_side([kept, Columns(fields)])


def _matched(item: exp.Expr, scope: Scope) -> Columns:
    if isinstance(item, exp.Columns):
        return match_columns(item, scope, value_of)
    return expand_star(item, scope, value_of)
