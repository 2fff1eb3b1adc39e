"""The FROM clause: puts its items in scope, and reads how they are joined."""

from typing import Self

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.expressions import value_of
from fivetran_lineage.sql.lookups import note_condition, note_shared_names
from fivetran_lineage.sql.names import alias_of
from fivetran_lineage.sql.pivots import pivot_clause
from fivetran_lineage.sql.renaming import renamed
from fivetran_lineage.sql.scope import Range, Scope
from fivetran_lineage.sql.tables import read_item
from fivetran_lineage.sql.values import (
    Columns,
    Field,
    Site,
    common_needs,
    labels,
    side_by_side,
    transformed,
    unknown_columns,
)

#: How many parts, and which ranges, a scope had at some point.
Mark = tuple[int, dict[str, list[Range]]]


class FromClause:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        #: Join conditions with what each can see. They wait, as Snowflake lets them read aliases.
        self._conditions: list[tuple[exp.Expr, Scope]] = []

    def read_clauses(self, node: exp.Expr) -> Self:
        args, start = node.args, self._mark()
        if args.get("from_"):
            self.read(args["from_"].this, args.get("joins") or [])
        for lateral in args.get("laterals") or ():
            self._item(lateral)
        self._pivot(args.get("pivots"), start)
        if args.get("match"):
            self._match_recognize(args["match"], start)
        return self

    def read(self, first: exp.Expr, joins: list[exp.Expr]) -> Self:
        start = self._mark()
        self._item(first)
        self._joins(joins, start)
        return self

    def finish(self) -> None:
        for condition, view in self._conditions:
            self.scope.rows.decide(value_of(condition, view), Role.JOIN, condition)

    def _mark(self) -> Mark:
        return len(self.scope.parts), dict(self.scope.ranges)

    def _replace(self, since: Mark, path: tuple[str, ...], columns: Columns) -> None:
        del self.scope.parts[since[0] :]
        self.scope.ranges = dict(since[1])
        self.scope.add(path, columns)

    def _item(self, node: exp.Expr) -> None:
        scope, start = self.scope, self._mark()
        node = node.this if isinstance(node, exp.Stream) else node
        if isinstance(node, exp.MatchRecognize):
            self._item(node.this)
            self._match_recognize(node, start)
        elif isinstance(node, exp.Subquery) and _is_bracketed_join(node.this):
            self._item(node.this)
            path, names = alias_of(node, scope.context)
            if path:
                joined = side_by_side(scope.parts[start[0] :])
                self._replace(start, path, renamed(joined, names, scope.context))
        else:
            read_item(node, scope)
        args = node.args
        if args.get("pivots"):
            self._pivot(args["pivots"], start)
        for lateral in args.get("laterals") or ():
            self._item(lateral)
        if args.get("joins"):
            self._joins(args["joins"], start)

    def _joins(self, joins: list[exp.Expr], start: Mark) -> None:
        scope = self.scope
        # A comma binds less tightly than JOIN.
        left = start[0]
        for join in joins:
            args, right = join.args, self._mark()
            self._item(join.this)
            note_condition(args.get("on"), scope)
            is_by_name = args.get("using") or join.text("method").upper() == "NATURAL"
            if is_by_name:
                note_shared_names([key.name for key in args.get("using") or ()] or None, scope)
            for key in ("on", "match_condition"):
                if args.get(key):
                    self._conditions.append((args[key], self._view()))
            is_semi = join.text("kind").upper() in ("SEMI", "ANTI")
            if is_by_name:
                self._join_by_name(join, left, right[0], is_semi)
            elif not any(args.get(key) for key in ("on", "kind", "side", "method")):
                left = right[0] if scope.context.rules.name in ("postgres", "duckdb") else left
            if is_semi:
                del scope.parts[right[0] :]
                scope.ranges = right[1]
            self._pivot(args.get("pivots"), start)
            left = min(left, len(scope.parts) - 1)

    def _view(self) -> Scope:
        view = self.scope.sibling()
        view.parts, view.ranges = list(self.scope.parts), dict(self.scope.ranges)
        view.aliases, view.keys, view.clause = self.scope.aliases, self.scope.keys, "on"
        return view

    def _join_by_name(self, join: exp.Expr, start: int, middle: int, is_semi: bool) -> None:
        scope, context = self.scope, self.scope.context
        left, right = side_by_side(scope.parts[start:middle]), side_by_side(scope.parts[middle:])
        context.spend(len(left.fields) + len(right.fields))
        pairs = _using(join, left, right, scope) if join.args.get("using") else None
        site = join.args["using"][0] if pairs else None
        pairs = pairs or _natural(left, right, scope)
        for pair in pairs:
            for field in pair:
                scope.rows.decide(field.value, Role.JOIN, site)
        if not is_semi:
            scope.parts[start:] = [_merged(left, right, pairs, join.text("side"), site, scope)]
            scope.joined.add(scope.parts[start])

    def _pivot(self, pivots: list[exp.Expr] | None, since: Mark) -> None:
        scope = self.scope
        for pivot in pivots or ():
            view = self._view()
            view.parts, view.clause, view.rows = scope.parts[since[0] :], "from", scope.rows
            if pivot.args.get("unpivot"):
                view.outer = None
            path, names = alias_of(pivot, scope.context)
            inner = [key for key in scope.ranges if key not in since[1]]
            self._replace(since, path or tuple(inner[:1]), pivot_clause(pivot, names, view))

    def _match_recognize(self, node: exp.Expr, since: Mark) -> None:
        context = self.scope.context
        columns = unknown_columns("MATCH_RECOGNIZE", context.gap("MATCH_RECOGNIZE is not traced"))
        self._replace(since, alias_of(node, context)[0], columns)


def _is_bracketed_join(node: exp.Expr) -> bool:
    if isinstance(node, exp.Subquery):
        return bool(node.args.get("joins") or node.alias) or _is_bracketed_join(node.this)
    return isinstance(node, (exp.Table, exp.Unnest, exp.Lateral)) or (
        isinstance(node, exp.Values) and bool(node.args.get("joins") or node.alias)
    )


def _using(
    join: exp.Expr, left: Columns, right: Columns, scope: Scope
) -> list[tuple[Field, Field]]:
    context = scope.context

    def key(columns: Columns, name: str) -> Field:
        earlier = [field for field in columns.index().get(name.lower(), ()) if field in scope.keys]
        field = earlier[0] if earlier else context.find(columns, name)
        if field is None:
            return Field(name, context.gap(f"column {name} in USING is missing from one side"))
        context.use(field)
        return field

    names = [context.name(node) for node in join.args["using"]]
    return [(key(left, name), key(right, name)) for name in names]


def _natural(left: Columns, right: Columns, scope: Scope) -> list[tuple[Field, Field]]:
    context = scope.context
    if left.is_open or right.is_open:
        unknown = labels(left.rests + right.rests)
        context.gap(f"a NATURAL JOIN may also compare the unknown columns of {unknown}")
    pairs = [
        (field, context.matching(others, field.name)[0])
        for field in left.fields
        if (others := right.index().get(field.name.lower()))
    ]
    if len(pairs) == 1 and context.rules.name == "duckdb":
        # DuckDB refuses a natural join with no column in common.
        context.ledger.named |= pairs[0][0].needs | pairs[0][1].needs
    return pairs


def _merged(
    left: Columns,
    right: Columns,
    pairs: list[tuple[Field, Field]],
    side: str,
    site: Site,
    scope: Scope,
) -> Columns:
    """Both sides' columns, with each pair of keys as one."""
    keys = {}
    for ours, theirs in pairs:
        value = theirs.value if side.upper() == "RIGHT" else ours.value
        if side.upper() == "FULL":
            value = transformed([ours.value, theirs.value], site)
        keys[id(ours)] = Field(ours.name, value, common_needs([ours, theirs]))
    paired = {id(theirs) for _, theirs in pairs}
    others = [field for field in right.fields if id(field) not in paired]
    if scope.context.rules.name == "duckdb":
        scope.keys = [*scope.keys, *keys.values()]
        # DuckDB leaves the keys where the left side has them; the standard moves them first.
        fields = [keys.pop(id(field), field) for field in left.fields] + list(keys.values())
    else:
        fields = [*keys.values(), *(field for field in left.fields if id(field) not in keys)]
    both = side_by_side([left, right])
    return both.with_fields(fields + others).hiding(ours.name for ours, _ in pairs)
