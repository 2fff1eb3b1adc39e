"""One SELECT: its clauses, in the order in which each can see the others' names."""

from collections.abc import Iterator

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.expressions import value_of
from fivetran_lineage.sql.joins import FromClause
from fivetran_lineage.sql.lookups import note_condition
from fivetran_lineage.sql.names import unwrapped
from fivetran_lineage.sql.scope import Scope, all_values
from fivetran_lineage.sql.select_items import SelectList, read_select_list
from fivetran_lineage.sql.stars import at_position, excluding
from fivetran_lineage.sql.structs import members, struct_columns
from fivetran_lineage.sql.values import (
    CONSTANT,
    Columns,
    Field,
    Relation,
    Site,
    Value,
    common_needs,
)

_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple, exp.Paren)
_ORDERING = ("order", "limit", "offset", "sort", "cluster", "distribute")
_TABLE_USERS = (exp.From, exp.Join, exp.CTE, exp.Create, exp.Insert, exp.Merge)
_STORED = (exp.Column, exp.Dot, exp.Bracket, exp.AnyValue)
_HIERARCHY = Columns(
    [Field(name, CONSTANT) for name in ("level", "connect_by_isleaf", "connect_by_iscycle")]
)


def resolve_select(node: exp.Select, scope: Scope) -> Relation:
    args = node.args
    tables = FromClause(scope).read_clauses(node)
    note_condition(args.get("where"), scope)
    if args.get("connect"):
        _connect_by(args["connect"], scope)
    for window in args.get("windows") or ():
        scope.windows[window.name.lower()] = window
    scope.clause, scope.items = "select", node.expressions
    if args.get("group"):
        scope.grouped = set()
    items = read_select_list(node.expressions, scope)
    columns = items.columns
    if args.get("exclude"):
        columns = excluding(columns, args["exclude"], scope)
    if args.get("kind") == "VALUE" and columns.fields:
        columns = _value_table(node, columns)
    if not columns.rests:
        # A select list cannot be empty.
        scope.context.ledger.named |= common_needs(columns.fields)
    tables.finish()
    filter_by(args.get("prewhere"), "where", scope)
    filter_by(args.get("where"), "where", scope)
    if args.get("group") or items.aggregates:
        _group(args.get("group"), items, scope)
    filter_by(args.get("having"), "having", scope)
    filter_by(args.get("qualify"), "qualify", scope)
    if args.get("distinct"):
        _distinct(args["distinct"], columns, scope)
    _order(node, columns, scope)
    return Relation(columns, scope.rows)


def _value_table(node: exp.Select, columns: Columns) -> Columns:
    """The rows of SELECT AS VALUE are structs, whose fields are the columns, or else scalars."""
    value, item = columns.fields[0].value, unwrapped(node.expressions[0].unalias())
    user = node.parent
    while isinstance(user, (exp.Subquery, exp.SetOperation)):
        user = user.parent
    is_table = user is None or isinstance(user, _TABLE_USERS)
    may_be_struct = not value.type and bool(value.edges) and isinstance(item, _STORED)
    if value.members or (is_table and (members(value.type) or may_be_struct)):
        return struct_columns(value, columns.fields[0].name or "a struct", None)
    return columns


def filter_by(clause: Site, name: str, scope: Scope) -> None:
    if clause:
        scope.clause = name
        scope.rows.decide(value_of(clause, scope), Role.FILTER, clause)


def _connect_by(node: exp.Expr, scope: Scope) -> None:
    outer = scope.sibling()
    outer.add((), _HIERARCHY)
    scope.outer = outer
    filter_by(node.args.get("start"), "from", scope)
    condition = node.args["connect"]
    scope.rows.decide(value_of(condition, scope), Role.JOIN, condition)


def _group(group: Site, items: SelectList, scope: Scope) -> None:
    scope.clause = "group"
    scope.grouped = scope.grouped or set()
    if group is None:
        return
    nodes = list(_group_keys(group))
    keys = [_key(node, items.columns, scope) for node in nodes]
    if group.args.get("all") and not nodes:
        keys = [(f.value, f.site) for f in items.columns.fields if f.value not in items.computed]
        keys += [(value, None) for value in all_values(Columns([], items.columns.rests))]
    for value, site in keys:
        scope.grouped.add(value)
        scope.rows.decide(value, Role.GROUP_BY, site)


def _group_keys(node: exp.Expr) -> Iterator[exp.Expr]:
    for child in node.iter_expressions():
        if isinstance(child, _GROUPINGS):
            yield from _group_keys(child)
        else:
            yield child


def _key(node: exp.Expr, outputs: Columns, scope: Scope) -> tuple[Value, Site]:
    if isinstance(node, (exp.Literal, exp.PositionalColumn)) and node.name.isdigit():
        if node.is_string:
            return CONSTANT, None
        field = at_position(outputs, int(node.name), scope)
        return field.value, field.site
    return value_of(node, scope), node


def _sort_key(node: exp.Expr, outputs: Columns, scope: Scope) -> tuple[Value, Site]:
    """In every dialect a bare name in ORDER BY is an output column before it is an input."""
    node = unwrapped(node.this if isinstance(node, exp.Ordered) else node)
    bare = node.this if isinstance(node, exp.Collate) else node
    if isinstance(bare, exp.Column) and not bare.table and isinstance(bare.this, exp.Identifier):
        context, name = scope.context, scope.context.name(bare.this)
        fields = outputs.index().get(name.lower(), [])
        fields = context.exactly(fields, name) if context.rules.case_sensitive else fields
        if fields:
            alias = scope.aliases.get(name.lower())
            field = alias if alias in fields and alias else context.only(fields, name)
            return context.use(field), node
    return _key(node, outputs, scope)


def _distinct(node: exp.Expr, outputs: Columns, scope: Scope) -> None:
    scope.clause = "order"
    if node.args.get("on"):
        keys = [_sort_key(key, outputs, scope)[0] for key in _group_keys(node)]
    else:
        keys = all_values(outputs)
    for value in keys:
        scope.rows.decide(value, Role.GROUP_BY, None)


def _order(node: exp.Expr, outputs: Columns, scope: Scope) -> None:
    args = node.args
    if not any(map(args.get, _ORDERING)):
        return
    scope.clause = "order"
    for clause in (args.get("limit"), args.get("offset")):
        if clause:
            scope.rows.decide(value_of(clause, scope), Role.FILTER, clause)
    for name in ("order", "sort", "cluster", "distribute"):
        for key in args[name].expressions if args.get(name) else ():
            if isinstance(key.this, (exp.Var, exp.Column)) and _is_all(key.this):
                keys: list[tuple[Value, Site]] = [(value, None) for value in all_values(outputs)]
            else:
                keys = [_sort_key(key, outputs, scope)]
            scope.rows.order += [value for value, _ in keys]
            if name != "distribute" and _keeps_first_rows(node):
                for value, site in keys:
                    scope.rows.decide(value, Role.SORT, site)


def _is_all(node: exp.Expr) -> bool:
    is_quoted = isinstance(node.this, exp.Identifier) and node.this.quoted
    return node.name.lower() == "all" and not is_quoted and not node.args.get("table")


def _keeps_first_rows(node: exp.Expr) -> bool:
    distinct = node.args.get("distinct")
    if isinstance(distinct, exp.Distinct) and distinct.args.get("on"):
        return True
    limit = node.args.get("limit")
    count = limit.expression if limit else None
    is_unlimited = isinstance(count, exp.Null) or (count is not None and _is_all(count))
    if (limit and not is_unlimited) or node.args.get("offset"):
        return True
    # (SELECT ... ORDER BY a) LIMIT 1
    parent = node.parent
    is_wrapped = isinstance(parent, exp.Subquery) and not parent.args.get("order")
    return parent is not None and is_wrapped and _keeps_first_rows(parent)


def order_result(node: exp.Expr, relation: Relation, scope: Scope) -> Relation:
    """Applies an ORDER BY or LIMIT that follows a set operation or a bracket."""
    if not any(node.args.get(name) for name in ("order", "limit", "offset", "where")):
        return relation
    after = scope.sibling()
    after.add((), relation.columns)
    after.rows.inputs.append(relation.rows)
    filter_by(node.args.get("where"), "where", after)
    _order(node, relation.columns, after)
    return Relation(relation.columns, after.rows)
