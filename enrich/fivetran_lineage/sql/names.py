"""The names in a piece of syntax, and the name that a warehouse gives an unnamed column."""

from sqlglot import exp

from fivetran_lineage.sql.context import Context


def unwrapped(node: exp.Expr) -> exp.Expr:
    while type(node) is exp.Paren:
        node = node.args["this"]
    return node


def function_name(node: exp.Expr | None) -> str:
    """The name under which the vocabulary lists a function."""
    return (node.name if isinstance(node, exp.Anonymous) else type(node).__name__).lower()


def column_path(node: exp.Expr, context: Context) -> list[str]:
    args = node.args
    name = context.name(args["this"])
    if not args.get("table"):
        return [name]
    return [*qualifier(node, context), name]


def qualifier(node: exp.Expr, context: Context) -> list[str]:
    args = node.args
    if not args.get("db"):
        return [context.name(args["table"])] if args.get("table") else []
    return [context.name(args[key]) for key in ("catalog", "db", "table") if args.get(key)]


def dotted_path(node: exp.Expr, context: Context) -> list[str] | None:
    """The parts of `a.b.c` or `(a).b`, or None if the node is more than a name."""
    tail: list[str] = []
    node = unwrapped(node)
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        tail.insert(0, context.name(node.expression))
        node = unwrapped(node.this)
    if isinstance(node, exp.Identifier):
        return [context.name(node), *tail]
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier):
        return column_path(node, context) + tail
    if tail and isinstance(node, exp.Column) and node.is_star:
        return qualifier(node, context) + tail
    return None


def alias_of(node: exp.Expr, context: Context) -> tuple[tuple[str, ...], list[str]]:
    """The alias of a FROM item, as a path, and the names in its column list."""
    alias = node.args.get("alias")
    if not isinstance(alias, exp.TableAlias):
        return ((context.name(alias),) if alias else ()), []
    path = (context.name(alias.this),) if alias.this else ()
    return path, [context.name(column) for column in alias.columns]


def implicit_name(node: exp.Expr, context: Context) -> str:
    """The name of a select item with no alias. Empty where BigQuery would number it."""
    dialect = context.rules.name
    inner = unwrapped(node)
    while dialect in ("postgres", "redshift", "databricks") and isinstance(inner, exp.Cast):
        inner = unwrapped(inner.this)
    if isinstance(inner, exp.Column) and isinstance(inner.this, exp.Identifier):
        return context.name(inner.this)
    if isinstance(inner, exp.Dot) and isinstance(inner.expression, exp.Identifier):
        return context.name(inner.expression)
    if isinstance(inner, exp.DynamicIdentifier) and (path := context.namespace.spelled_path(inner)):
        return path[-1]
    if dialect in ("postgres", "redshift"):
        return _postgres_name(inner, context)
    if dialect == "databricks" and isinstance(inner, exp.JSONExtract):
        keys = inner.expression.expressions
        if inner.args.get("variant_extract") and keys and isinstance(keys[-1].this, str):
            return str(keys[-1].name)
    return "" if dialect == "bigquery" else context.rules.fold(context.excerpt(node))


def _postgres_name(node: exp.Expr, context: Context) -> str:
    while isinstance(node, (exp.Window, exp.Filter, exp.WithinGroup, exp.Bracket, exp.Collate)):
        node = node.this
    if isinstance(node, exp.Column):
        return context.name(node)
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
        item = node.this.expressions[0]
        alias = item.args.get("alias")
        return context.name(alias) if alias else implicit_name(item, context)
    if isinstance(node, exp.Func) and not isinstance(node, exp.Binary):
        is_known = not isinstance(node, exp.Anonymous)
        return context.called_as(node) or (node.sql_name() if is_known else node.name).lower()
    return "?column?"
