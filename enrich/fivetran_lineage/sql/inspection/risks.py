"""The ways in which a query that runs can still give wrong numbers."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from fivetran_lineage.sql.inspection.keys import Promises, Prover, conjuncts, sources_before
from fivetran_lineage.sql.inspection.qualified import Qualified, inspecting, scopes_of, short_sql
from fivetran_lineage.sql.pipes import STEP
from fivetran_lineage.sql.schema import TableSchema

_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_TOLERATES_NULL = (exp.Coalesce, exp.Case, exp.If, exp.Nvl2, exp.NullSafeEQ, exp.NullSafeNEQ)
_IsMarked = Callable[[exp.Column], bool]


class Risk(NamedTuple):
    #: fan_out, outer_join, nulls or division.
    kind: str
    message: str


def risks(query: Qualified) -> list[Risk]:
    with inspecting():
        prover = Prover(query, _keys_by_name)
        found = [_fan_out(query, *each) for each in prover.fan_outs]
        repeated, optional = _Marks(), _Marks()
        for scope in scopes_of(query.tree):
            if isinstance(select := scope.expression, exp.Select):
                is_repeated = repeated.within(scope, prover.repeated.get(id(select), ()))
                found += _inflated(query, scope, is_repeated)
                found += _undone_joins(query, scope, optional.within(scope, _padded(select)))
                found += (risk for node in scope.walk() for risk in _of_node(query, node))
        return list(dict.fromkeys(found))


class _Marks:
    """Follows a property of some sources' columns up through the CTEs that pass them on."""

    def __init__(self) -> None:
        self._outputs: dict[int, set[str]] = {}

    def within(self, scope: Scope, aliases: Collection[str]) -> _IsMarked:
        def is_marked(column: exp.Column) -> bool:
            source = scope.sources.get(column.table)
            names = (
                self._outputs.get(id(source.expression), ()) if isinstance(source, Scope) else ()
            )
            return column.table in aliases or column.name in names

        select = scope.expression
        if not select.args.get("group") and not select.args.get("distinct"):
            copies = ((item.alias_or_name, item.unalias()) for item in select.expressions)
            marked = {name for name, c in copies if isinstance(c, exp.Column) and is_marked(c)}
            self._outputs[id(select)] = marked
        return is_marked


def _keys_by_name(table: TableSchema) -> Promises:
    """With no tests to go by, `id` and `order_id` are taken for keys of `orders`."""
    noun = re.sub(r"^.*(\.|__)(stg_|dim_|fct_)?|^(stg|dim|fct)_", "", table.id)
    nouns = {noun, noun.removesuffix("s"), noun.removesuffix("es"), re.sub("ies$", "y", noun)}
    names = {"id", *(f"{each}_{ending}" for each in nouns for ending in ("id", "key", "code"))}
    return Promises(keys=frozenset(frozenset([name]) for name in names))


def _source(query: Qualified, node: exp.Expr) -> str:
    table = query.table_of(node) if isinstance(node, exp.Table) else None
    named = node.name if isinstance(node, exp.Table) else node.alias
    named = "" if named.startswith(STEP) else named
    return table.id.rpartition(".")[2] if table else named.lower() or "a subquery"


def _fan_out(query: Qualified, scope: Scope, join: exp.Join) -> Risk:
    before = " and ".join(_source(query, each) for each in sources_before(scope.expression, join))
    return Risk("fan_out", f"Joining {_source(query, join.this)} can repeat the rows of {before}.")


def _inflated(query: Qualified, scope: Scope, is_repeated: _IsMarked) -> Iterator[Risk]:
    for node in scope.find_all(exp.Sum, exp.Avg, exp.Count):
        columns = list(node.find_all(exp.Column))
        if columns and all(map(is_repeated, columns)) and not node.find(exp.Distinct):
            text = short_sql(node, query.dialect)
            yield Risk("fan_out", f"{text} counts a row once for each match that a join finds.")


def _padded(select: exp.Select) -> set[str]:
    """The aliases of the sources that an outer join fills with NULL."""
    joins = select.args.get("joins") or []
    right = (join.this for join in joins if join.side in ("LEFT", "FULL"))
    left = (s for j in joins if j.side in ("RIGHT", "FULL") for s in sources_before(select, j))
    return {source.alias_or_name for source in (*right, *left)}


def _undone_joins(query: Qualified, scope: Scope, is_optional: _IsMarked) -> Iterator[Risk]:
    select = scope.expression
    joins, where = select.args.get("joins") or [], select.args.get("where")
    # An inner join before a right or full one drops nothing that this keeps.
    last = max((n for n, join in enumerate(joins) if join.side in ("RIGHT", "FULL")), default=0)
    conditions = [join.args.get("on") for join in joins[last:] if not join.side]
    for test in (t for each in (*conditions, where and where.this) for t in conjuncts(each)):
        if _rejects_null(test, is_optional):
            yield Risk(
                "outer_join",
                f"{short_sql(test, query.dialect)} drops the rows for which an outer join found no "
                "match, which undoes that join. Move it into the join's ON, or allow for NULL.",
            )


def _rejects_null(test: exp.Expr, is_optional: _IsMarked) -> bool:
    test = test.unnest()
    if isinstance(test, exp.Or | exp.And):
        sides = (_rejects_null(side, is_optional) for side in (test.left, test.right))
        return all(sides) if isinstance(test, exp.Or) else any(sides)
    if (
        isinstance(test, exp.Is)
        and isinstance(test.right, exp.Null)
        and not test.args.get("negate")
    ):
        return False
    return any(map(is_optional, _bare_columns(test)))


def _of_node(query: Qualified, node: exp.Expr) -> Iterator[Risk]:
    if isinstance(node, exp.Div | exp.Mod) and not _is_guarded(node):
        text = short_sql(node, query.dialect)
        yield Risk("division", f"{text} divides by what may be zero. Use nullif(…, 0).")
    elif what := _null_trap(node):
        yield Risk("nulls", f"{short_sql(node, query.dialect)} {what}")


def _null_trap(node: exp.Expr) -> str | None:
    inner = node.this.unnest() if isinstance(node.this, exp.Expr) else None
    if isinstance(node, exp.EQ | exp.NEQ) and isinstance(node.right, exp.Null):
        return "is never true. Use IS NULL or IS NOT NULL."
    if isinstance(node, exp.NEQ) and isinstance(node.right, exp.All):
        return "keeps no row at all if the subquery yields a NULL. Use NOT EXISTS."
    if isinstance(node, exp.Not) and isinstance(inner, exp.In) and inner.args.get("query"):
        return "keeps no row at all if the subquery yields a NULL. Use NOT EXISTS."
    is_exclusion = isinstance(node, exp.NEQ) or (
        isinstance(node, exp.Not) and isinstance(inner, exp.In)
    )
    if (
        is_exclusion
        and _bare_columns(node)
        and isinstance(node.find_ancestor(exp.Where, exp.Or, exp.Select), exp.Where)
    ):
        return "also drops the rows where it is NULL."
    if (
        isinstance(node, exp.Sum | exp.Avg)
        and isinstance(inner, _ARITHMETIC)
        and _bare_columns(inner)
    ):
        return "skips each row in which any of its columns is NULL."
    if (
        isinstance(node, exp.DPipe)
        and not isinstance(node.parent, exp.DPipe)
        and _bare_columns(node)
    ):
        return "is NULL if any of its parts is."
    return None


def _bare_columns(node: exp.Expr) -> list[exp.Column]:
    """Those whose NULL makes the whole of it NULL."""
    inside = node.walk(prune=lambda each: isinstance(each, (*_TOLERATES_NULL, exp.Query)))
    return [each for each in inside if isinstance(each, exp.Column)]


def _is_guarded(division: exp.Binary) -> bool:
    divisor = division.right.unnest()
    while isinstance(divisor, exp.Cast):
        divisor = divisor.this.unnest()
    if isinstance(divisor, exp.Literal):
        return not _is_zero(divisor)
    if isinstance(divisor, exp.Greatest):
        return any(each.is_number and not _is_zero(each) for each in divisor.iter_expressions())
    if isinstance(divisor, exp.Coalesce) and any(map(_is_zero, divisor.expressions)):
        return False
    columns = set(divisor.find_all(exp.Column))
    is_safe = isinstance(divisor, exp.Pow | exp.Case | exp.If) or divisor.find(exp.Nullif)
    is_constant = not columns and not divisor.find(exp.Count)
    return bool(is_safe or is_constant or columns & set(_compared_with_zero(division)))


def _compared_with_zero(division: exp.Expr) -> Iterator[exp.Column]:
    branch = division.find_ancestor(exp.Case) or division.find_ancestor(exp.If)
    select = division.find_ancestor(exp.Select)
    clauses = [select.args.get(key) for key in ("where", "having")] if select else []
    for place in filter(None, (branch, *clauses)):
        for test in place.find_all(exp.EQ, exp.NEQ, exp.GT, exp.LT, exp.LTE):
            if any(map(_is_zero, test.iter_expressions())):
                yield from test.find_all(exp.Column)


def _is_zero(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and not node.name.strip("0.")
