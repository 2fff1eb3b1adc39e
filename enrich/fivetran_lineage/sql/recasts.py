"""What changes a value's form and keeps its meaning: a cast, a trim, another case or time zone."""

from sqlglot import exp

#: Each with the argument that holds the value.
RECASTS: dict[type[exp.Expr], str] = {
    **dict.fromkeys((exp.Cast, exp.TryCast, exp.Trim, exp.Lower, exp.Upper, exp.Initcap), "this"),
    **dict.fromkeys((exp.AtTimeZone, exp.FromTimeZone, exp.Collate, exp.Nullif), "this"),
    **dict.fromkeys((exp.Date, exp.Datetime, exp.Timestamp), "this"),
    **dict.fromkeys((exp.TsOrDsToDate, exp.TsOrDsToDatetime, exp.TsOrDsToTimestamp), "this"),
    exp.ConvertTimezone: "timestamp",
}
_FIXED = (exp.Literal, exp.DataType, exp.Var, exp.Identifier)


def without_recasts(node: exp.Expr, *, keeps_narrowing: bool = False) -> exp.Expr:
    """The expression within any number of them, and of brackets."""
    while inner := node.this if type(node) is exp.Paren else _recast_value(node):
        if keeps_narrowing and _may_narrow(node):
            break
        node = inner
    return node


def _may_narrow(node: exp.Expr) -> bool:
    """A moment's day or hour, or whether a number is zero, is another fact."""
    if isinstance(node, exp.Cast):
        return node.to.is_type("date", "time", "timetz", "boolean")
    return isinstance(node, exp.Date | exp.TsOrDsToDate)


def _recast_value(node: exp.Expr) -> exp.Expr | None:
    if not (key := RECASTS.get(type(node))) or not isinstance(
        value := node.args.get(key), exp.Expr
    ):
        return None
    others = [each for each in node.iter_expressions() if each is not value]
    if isinstance(node, exp.Nullif | exp.Trim):
        # Only an empty text is as good as none, and only white space says nothing.
        is_same = all(each.is_string and not each.name.strip() for each in others)
    else:
        is_same = not node.expressions and all(isinstance(each, _FIXED) for each in others)
    return value if is_same else None
