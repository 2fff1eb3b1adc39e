"""Stars in all their forms: EXCLUDE, REPLACE, RENAME, ILIKE, and DuckDB's COLUMNS."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from sqlglot import exp

from fivetran_lineage.sql.names import column_path, dotted_path, qualifier, unwrapped
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.structs import field_of, struct_columns
from fivetran_lineage.sql.values import (
    Columns,
    Field,
    Site,
    Value,
    common_needs,
    labels,
    unknown_columns,
)

#: Reads an expression. Passed in because expressions contain stars too.
Evaluate = Callable[[exp.Expr, Scope, Site], Value]
NameTest = Callable[[str], bool]

_PATTERNS = (exp.Like, exp.ILike, exp.Glob, exp.SimilarTo, exp.RegexpFullMatch)


def is_star(node: exp.Expr) -> bool:
    if isinstance(node, exp.Column):
        return isinstance(node.this, exp.Star)
    if isinstance(node, exp.Dot):
        return isinstance(node.expression, exp.Star)
    if isinstance(node, exp.Not):
        return isinstance(node.this, _PATTERNS) and is_star(node.this)
    return isinstance(node, exp.Star) or (isinstance(node, _PATTERNS) and is_star(node.this))


def expand_star(node: exp.Expr, scope: Scope, evaluate: Evaluate) -> Columns:
    if isinstance(node, exp.Star):
        return _modified(scope.star(), node, scope, evaluate)
    if isinstance(node, exp.Column):
        columns = _qualified(qualifier(node, scope.context), node, scope)
        return _modified(columns, node.this, scope, evaluate)
    if isinstance(node, exp.Dot):
        path = dotted_path(node.this, scope.context)
        if path:
            columns = _qualified(path, node, scope)
        else:
            columns = struct_columns(evaluate(node.this, scope, node), "a struct", node)
        return _modified(columns, node.expression, scope, evaluate)
    star = node.this.this if isinstance(node, exp.Not) else node.this
    return _chosen(expand_star(star, scope, evaluate), _name_test(node), scope)


def _qualified(path: list[str], node: exp.Expr, scope: Scope) -> Columns:
    for enclosing in scope.outwards():
        columns = enclosing.find_range(path)
        if columns is not None:
            return columns
    value, depth = scope.read(path)
    return struct_columns(field_of(value, path[len(path) - depth :], node), ".".join(path), node)


def _modified(columns: Columns, star: exp.Expr, scope: Scope, evaluate: Evaluate) -> Columns:
    args, context = star.args, scope.context
    if args.get("ilike"):
        columns = _chosen(columns, _like(args["ilike"].name, re.IGNORECASE), scope)
    if args.get("except_"):
        columns = excluding(columns, args["except_"], scope)
    for item in args.get("replace") or ():
        name = context.name(item.args["alias"])
        new = Field(name, evaluate(item.this, scope, item), site=item)
        old = _mentioned(columns, [name], scope)
        columns = _swapped(
            columns, old, [new] if context.rules.name == "duckdb" else [new] * len(old)
        )
    renames = [
        (context.name(item.args["alias"]), _to_rename(columns, item.this, scope))
        for item in args.get("rename") or ()
    ]
    for name, old in renames:
        columns = _swapped(columns, old, [field._replace(name=name) for field in old])
    return columns


def _to_rename(columns: Columns, node: exp.Expr, scope: Scope) -> list[Field]:
    # DuckDB ignores the renaming of a column that is not there.
    required = scope.context.rules.name != "duckdb"
    return _mentioned(columns, column_path(node, scope.context), scope, required)


def excluding(columns: Columns, nodes: list[exp.Expr], scope: Scope) -> Columns:
    paths = [dotted_path(node, scope.context) or [node.name] for node in nodes]
    dropped = [field for path in paths for field in _mentioned(columns, path, scope)]
    identities = {id(field) for field in dropped}
    kept = [field for field in columns.fields if id(field) not in identities]
    return columns.with_fields(kept).hiding(field.name for field in dropped)


def _mentioned(
    columns: Columns, path: list[str], scope: Scope, required: bool = True
) -> list[Field]:
    """The fields that a star's modifier names."""
    context, name = scope.context, path[-1]
    if len(path) > 1:
        table = scope.find_range(path[:-1])
        if table is None:
            # Databricks can leave out one field of a struct. The column stays.
            scope.read(path)
            return []
        columns = table
    fields = context.matching(columns.index().get(name.lower(), []), name)
    if not fields and (found := context.find(columns, name)):
        fields = [found]
    if required:
        context.ledger.named |= common_needs(fields)
        if not fields:
            context.gap(f"column {name}, which a star modifies, is not in any table in scope")
    return fields


def _swapped(columns: Columns, old: list[Field], new: list[Field]) -> Columns:
    """Puts the new fields in the old ones' places, and drops the old ones that are left over."""
    identities = {id(field) for field in old}
    waiting = new[::-1]
    fields = []
    for field in columns.fields:
        if id(field) not in identities:
            fields.append(field)
        elif waiting:
            fields.append(waiting.pop())
    return columns.with_fields(fields + waiting).hiding(field.name for field in old)


def match_columns(node: exp.Columns, scope: Scope, evaluate: Evaluate) -> Columns:
    argument = unwrapped(node.this)
    if is_star(argument):
        columns = expand_star(argument, scope, evaluate)
        scope.context.ledger.named |= common_needs(columns.fields)
        return columns
    if isinstance(argument, exp.Array) and all(item.is_string for item in argument.expressions):
        names = [item.name for item in argument.expressions]
        listed = [field for name in names for field in _mentioned(scope.star(), [name], scope)]
        order = {id(field): position for position, field in enumerate(scope.star().fields)}
        return Columns(sorted(listed, key=lambda field: order.get(id(field), 0)))
    test = _regex(argument.name, search=True) if argument.is_string else None
    if isinstance(argument, exp.Lambda):
        test = _lambda_test(argument.this)
    return _chosen(scope.star(), test, scope)


def _chosen(columns: Columns, test: NameTest | None, scope: Scope) -> Columns:
    if test is None:
        reason = "the pattern that chooses columns is not understood"
        return unknown_columns("a column pattern", scope.context.gap(reason))
    fields = [field for field in columns.fields if test(field.name)]
    if not columns.is_open:
        scope.context.ledger.named |= common_needs(fields)
    return columns.with_fields(fields)


def _lambda_test(node: exp.Expr) -> NameTest | None:
    node = unwrapped(node)
    if isinstance(node, (exp.And, exp.Or)):
        left, right = _lambda_test(node.this), _lambda_test(node.expression)
        if left is None or right is None:
            return None
        combine = all if isinstance(node, exp.And) else any
        return lambda name: combine((left(name), right(name)))
    if isinstance(node, exp.Not):
        return _negated(_lambda_test(node.this))
    return _name_test(node) if isinstance(node.this, exp.Identifier) else None


def _name_test(node: exp.Expr) -> NameTest | None:
    if isinstance(node, exp.Not):
        return _negated(_name_test(node.this))
    if isinstance(node, exp.In) and node.expressions:
        names = {item.name for item in node.expressions}
        return names.__contains__ if all(item.is_string for item in node.expressions) else None
    if not isinstance(node.expression, exp.Literal):
        return None
    build = _TESTS.get(type(node))
    test = build(node.expression.name) if build else None
    return _negated(test) if node.args.get("negate") else test


def _negated(test: NameTest | None) -> NameTest | None:
    return None if test is None else lambda name: not test(name)


def _like(pattern: str, flags: int = 0) -> NameTest:
    # As a glob, since fnmatch does not backtrack without end on many wildcards.
    glob = "".join({"%": "*", "_": "?"}.get(c, f"[{c}]" if c in "*?[" else c) for c in pattern)
    if flags:
        return lambda name: fnmatchcase(name.lower(), glob.lower())
    return lambda name: fnmatchcase(name, glob)


def _regex(pattern: str, search: bool) -> NameTest | None:
    # Python would take exponential time over a repeated group, or misread a POSIX class.
    if re.search(r"\)[*+{]|\[\[:", pattern):
        return None
    try:
        compiled = re.compile(pattern)
    except re.error:
        return None
    match = compiled.search if search else compiled.fullmatch
    return lambda name: match(name) is not None


_TESTS: dict[type, Callable[[str], NameTest | None]] = {
    exp.Like: _like,
    exp.ILike: lambda text: _like(text, re.IGNORECASE),
    exp.Glob: lambda text: lambda name: fnmatchcase(name, text),
    exp.SimilarTo: lambda text: _regex(text, search=False),
    exp.RegexpFullMatch: lambda text: _regex(text, search=False),
    exp.RegexpLike: lambda text: _regex(text, search=True),
    exp.EQ: lambda text: lambda name: name == text,
    exp.NEQ: lambda text: lambda name: name != text,
    exp.StartsWith: lambda text: lambda name: name.startswith(text),
    exp.EndsWith: lambda text: lambda name: name.endswith(text),
    exp.Contains: lambda text: lambda name: text in name,
}


def at_position(columns: Columns, position: int, scope: Scope) -> Field:
    """The column that `$1`, `#1` or `GROUP BY 1` means."""
    context = scope.context
    if 0 < position <= columns.placed:
        context.require_width(columns, position)
        return columns.fields[position - 1]
    if columns.is_open:
        reason = f"column number {position} is among the unknown ones of {labels(columns.rests)}"
    else:
        reason = f"there is no column number {position}"
    return Field(f"${position}", context.gap(reason))
