"""On Postgres, dbt's `datediff` compiles to a page of arithmetic. This reads it back."""

from sqlglot import exp

#: For each unit, the next larger one and how many of it that has.
_LARGER = {"hour": ("day", "24"), "minute": ("hour", "60"), "second": ("minute", "60")}

_Difference = tuple[str, exp.Expr, exp.Expr]


def with_date_differences(tree: exp.Expr) -> exp.Expr:
    """Changes the tree. A difference of days is short, and stays."""
    for node in list(tree.find_all(exp.Sub)):
        if (found := _difference(node)) and found[0] != "day":
            unit, start, end = found
            arguments = [exp.var(unit), start.copy(), end.copy()]
            outer = node.parent if isinstance(node.parent, exp.Paren) else node
            place = node if outer is tree else outer
            place.replace(exp.Anonymous(this="datediff", expressions=arguments))
    return tree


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
