"""Resolves any query: its CTEs first, then its body."""

from sqlglot import exp

from fivetran_lineage.sql import limits
from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.joins import FromClause
from fivetran_lineage.sql.names import alias_of
from fivetran_lineage.sql.pipes import STEP_WITH_ALIASES
from fivetran_lineage.sql.pivots import pivot_statement
from fivetran_lineage.sql.renaming import renamed, without_repeats
from fivetran_lineage.sql.scope import Cte, Scope
from fivetran_lineage.sql.selects import order_result, resolve_select
from fivetran_lineage.sql.set_operations import Chain
from fivetran_lineage.sql.table_functions import values_list
from fivetran_lineage.sql.tables import cte_key
from fivetran_lineage.sql.values import Columns, Relation, Rows, Value, unknown_columns

# What resolving one query costs against the limit, besides its columns.
_STEPS_PER_QUERY = 100


def resolve_query(node: exp.Expr, scope: Scope) -> Relation:
    """`scope` is the query's own, and still empty."""
    define_ctes(node, scope)
    relation = _body(node, scope)
    width = len(relation.columns.fields)
    if width > limits.MAX_COLUMNS:
        raise limits.UntraceableError(
            f"not traced: a query has more than {limits.MAX_COLUMNS:,} columns"
        )
    scope.context.spend(_STEPS_PER_QUERY + width)
    return relation


def _body(node: exp.Expr, scope: Scope) -> Relation:
    if isinstance(node, exp.Select):
        return resolve_select(node, scope)
    if isinstance(node, exp.SetOperation):
        chain = Chain(node)
        return order_result(node, chain.resolve(chain.first(scope), scope), scope)
    if isinstance(node, (exp.Subquery, exp.Paren)):
        return order_result(node, resolve_query(node.this, scope.sibling()), scope)
    if isinstance(node, exp.Values):
        return Relation(values_list(node, scope), Rows())
    if isinstance(node, (exp.Pivot, exp.Table)):
        is_pivot = isinstance(node, exp.Pivot)
        FromClause(scope).read(node.this if is_pivot else node, []).finish()
        columns = pivot_statement(node, scope) if is_pivot else scope.star()
        return order_result(node, Relation(columns, scope.rows), scope)
    what = f"{node.key.upper()} inside a query"
    return Relation(unknown_columns(what, scope.context.gap(f"{what} is not traced")), Rows())


def define_ctes(node: exp.Expr, scope: Scope) -> None:
    """Resolves each CTE once, in order, so that a long chain needs no recursion."""
    clause = node.args.get("with_")
    if not clause:
        return
    context = scope.context
    scope.ctes = dict(scope.ctes)
    is_recursive = bool(clause.args.get("recursive"))
    definitions = clause.expressions
    if is_recursive and context.rules.name in ("postgres", "bigquery"):
        definitions = _dependencies_first(definitions)
    for definition in definitions:
        (name,), names = alias_of(definition, context)
        if name.lower() in context.namespace.stand_ins:
            continue
        cte, key = Cte(), cte_key(name, context)
        ledger, context.ledger = context.ledger, cte.ledger
        # Snowflake needs no RECURSIVE keyword.
        may_recurse = is_recursive or context.rules.name == "snowflake"
        body = definition.this
        while may_recurse and isinstance(body, exp.Subquery) and not body.args.get("limit"):
            body = body.this
        if may_recurse and isinstance(body, exp.Union):
            cte.relation = _fixed_point(body, key, names, scope.sibling())
        else:
            own = scope.sibling()
            cte.relation = _as_table(resolve_query(body, own), names, context)
            cte.aliases = own if name.startswith(STEP_WITH_ALIASES) else None
        context.ledger = ledger
        scope.ctes[key] = cte
        # DuckDB alone does not bind a CTE that nothing reads.
        if context.rules.name != "duckdb":
            ledger.reads.append(cte.ledger)


def _dependencies_first(definitions: list[exp.Expr]) -> list[exp.Expr]:
    """Under RECURSIVE a CTE may read one that is defined after it."""
    if len(definitions) == 1:
        return definitions
    waiting = {definition.alias.lower(): definition for definition in definitions}
    if len(waiting) < len(definitions):
        return definitions
    ordered = []
    pending: list[tuple[str, exp.Expr | None]] = [(name, None) for name in reversed(waiting)]
    while pending:
        name, ready = pending.pop()
        if ready is not None:
            ordered.append(ready)
        elif definition := waiting.pop(name, None):
            pending.append((name, definition))
            pending += [(t.name.lower(), None) for t in definition.find_all(exp.Table) if not t.db]
    return ordered


def _as_table(relation: Relation, names: list[str], context: Context) -> Relation:
    strict = context.rules.name != "duckdb"
    columns = without_repeats(renamed(relation.columns, names, context, strict), context)
    return Relation(columns, relation.rows)


def _fixed_point(body: exp.Union, key: str, names: list[str], scope: Scope) -> Relation:
    """Resolves a CTE that may read itself, again and again until its lineage stops growing."""
    context = scope.context
    define_ctes(body, scope)
    chain = Chain(body)
    anchor = chain.first(scope)
    # A union by name can have more columns than its first branch.
    width = None if anchor.columns.is_open else len(anchor.columns.fields)
    known = _as_table(anchor, names[:width], context)
    itself = Cte()
    scope.ctes = {**scope.ctes, key: itself}
    while True:
        itself.relation = known
        whole = order_result(body, chain.resolve(anchor, scope), scope)
        result = _as_table(whole, names, context)
        if not itself.was_read:
            return result
        if _signature(result.columns, context) == _signature(known.columns, context):
            return result
        known = result


def _signature(columns: Columns, context: Context) -> list[object]:
    def lineage(value: Value) -> object:
        edges = {key: edge[:2] for key, edge in value.edges.items()}
        members = value.members and _signature(value.members, context)
        return (
            edges,
            set(value.gaps),
            members,
            {s._replace(path=s.path[-1:]) for s in value.shown()},
        )

    context.spend(len(columns.fields))
    return [lineage(field.value) for field in columns.fields]
