"""Some common macros compile to a page of SQL. This reads each back as a call of the macro."""

from sqlglot import exp

#: For each unit, the next larger one and how many of it that has.
_LARGER = {"hour": ("day", "24"), "minute": ("hour", "60"), "second": ("minute", "60")}

_NULL_IN_KEY = "_dbt_utils_surrogate_key_null_"

_Difference = tuple[str, exp.Expr, exp.Expr]


def with_idioms(tree: exp.Paren) -> exp.Expr:
    """Changes the tree, and returns what is within its brackets."""
    for node in list(tree.find_all(exp.Sub, exp.MD5, exp.Case)):
        if call := _datediff(node) or _surrogate_key(node) or _json_parse(node):
            is_bracketed = isinstance(node.parent, exp.Paren) and node.parent is not tree
            (node.parent if node.parent and is_bracketed else node).replace(call)
    for case in tree.find_all(exp.Case):
        if isinstance(case.args.get("default"), exp.Null):
            case.set("default", None)
    for outer in list(tree.find_all(exp.Coalesce)):  # A default for what has one already.
        if isinstance(first := outer.this, exp.Coalesce) and first.expressions == outer.expressions:
            outer.set("this", first.this)
    for negation in list(tree.find_all(exp.Not)):  # sqlglot would write `not x is null`.
        if isinstance(test := negation.this, exp.Is) and not test.args.get("negate"):
            negation.replace(exp.Is(this=test.this, expression=exp.Not(this=test.expression)))
    inner: exp.Expr = tree.this
    return inner


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[each.copy() for each in arguments])


def _datediff(node: exp.Expr) -> exp.Expr | None:
    """dbt's, on Postgres."""
    found = _difference(node)
    return _call("datediff", exp.var(found[0]), *found[1:]) if found else None


def _surrogate_key(node: exp.Expr) -> exp.Expr | None:
    if not isinstance(node, exp.MD5):
        return None
    parts, pending = [], [node.this.this if isinstance(node.this, exp.Cast) else node.this]
    while pending:
        if isinstance(part := pending.pop(), exp.DPipe | exp.Concat):
            pending += reversed(list(part.iter_expressions()))
        else:
            parts.append(part)
    fields = parts[::2]
    is_key = all(part.is_string and part.name == "-" for part in parts[1::2]) and all(
        isinstance(field, exp.Coalesce)
        and isinstance(field.this, exp.Cast)
        and [each.name for each in field.expressions] == [_NULL_IN_KEY]
        for field in fields
    )
    return _call("generate_surrogate_key", *(f.this.this for f in fields)) if is_key else None


def _json_parse(node: exp.Expr) -> exp.Expr | None:
    """Fivetran's, on Postgres: a field of a text, if that looks like JSON."""
    if not isinstance(node, exp.Case) or len(node.args["ifs"]) != 1:
        return None
    test, field = node.args["ifs"][0].this, node.args["ifs"][0].args["true"]
    if not isinstance(test, exp.RegexpLike) or not isinstance(field, exp.JSONBExtractScalar):
        return None
    is_guard = test.expression.name == r"^\s*[\{].*[\}]?\s*$"
    is_same = isinstance(field.this, exp.Cast) and field.this.this == test.this
    is_whole = is_guard and is_same and isinstance(node.args.get("default"), exp.Null)
    return _call("json_parse", test.this, field.expression) if is_whole else None


def _difference(node: exp.Expr) -> _Difference | None:
    """As in `hours * 60 + date_part('minute', end) - date_part('minute', start)`."""
    if not isinstance(node := node.unnest(), exp.Sub):
        return None
    left, right = node.left, node.right
    if all(isinstance(each, exp.Cast) and each.to.is_type("date") for each in (left, right)):
        return "day", right.this.unnest(), left.this.unnest()
    if not isinstance(left, exp.Add) or not isinstance(product := left.left, exp.Mul):
        return None
    start, end, larger = _part(right), _part(left.right), _difference(product.left)
    if not start or not end or not larger or start[0] != end[0]:
        return None
    is_next = _LARGER.get(start[0]) == (larger[0], product.right.name)
    is_same = (start[1].sql(), end[1].sql()) == (larger[1].sql(), larger[2].sql())
    return (start[0], start[1], end[1]) if is_next and is_same else None


def _part(node: exp.Expr) -> tuple[str, exp.Expr] | None:
    node = node.this if isinstance(node, exp.Floor) else node
    if isinstance(node, exp.Extract):
        unit, value = node.this, node.expression
    elif isinstance(node, exp.Anonymous) and node.name.lower() == "date_part":
        unit, value = node.expressions[0], node.expressions[-1]
    else:
        return None
    return (unit.name.lower(), value.this.unnest()) if isinstance(value, exp.Cast) else None
