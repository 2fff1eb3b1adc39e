"""What a query does when some of its input columns get another type."""

import re
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types

from fivetran_lineage.sql.inspection.qualified import Qualified, data_type, inspecting, short_sql

_TEXT, _NUMBER, _TIME, _BOOLEAN = "text", "a number", "a date or time", "true or false"
#: These convert between text and other types by themselves, and fail only on a bad value.
_LENIENT = ("snowflake", "databricks", "redshift")
#: What each of sqlglot's nodes wants of its arguments, by the node's key.
_WANTS = {
    key: family
    for family, keys in {
        _TIME: """datetrunc timestamptrunc datetimetrunc extract dateadd datesub datediff year
            quarter month week day hour dayofweek dayofmonth dayofyear weekofyear lastday timetostr
            timestampadd timestampdiff datetimeadd datetimediff attimezone timetounix dayname
            monthname""",
        _NUMBER: """sum avg mul div intdiv mod neg abs round floor ceil pow sqrt ln log stddev
            stddevpop stddevsamp variance safedivide""",
        _TEXT: """lower upper initcap trim length substring left right pad like ilike replace split
            splitpart strposition startswith
            contains regexplike regexpreplace regexpextract md5 sha sha2""",
        _BOOLEAN: "and or not where having qualify",
    }.items()
    for key in keys.split()
}
_COMPARES = ("eq", "neq", "gt", "gte", "lt", "lte", "between", "in", "nullsafeeq", "nullif")
_ORDERS = ("gt", "gte", "lt", "lte", "between", "min", "max", "ordered")
#: These functions take any type, or are judged by what they are compared or merged with.
_TAKE_ANY = re.compile(
    "count|min|max|anyvalue|approxdistinct|arrayagg|groupconcat|argm..|first(value)?|last(value)?|"
    "lag|lead|cast|trycast|concat(ws)?|tochar|case|if|nullif|coalesce|greatest|least|exists"
)
_MERGES = ("coalesce", "greatest", "least")


class Retyped(NamedTuple):
    #: Each expression that would be refused, with the reason.
    failures: list[str]
    #: Each that would run, and fail on a value that does not convert, or sort otherwise.
    risks: list[str]
    #: Each of which it is not known whether it takes the new type.
    unjudged: list[str]
    #: The outputs that get another type, by lower-case name.
    types: dict[str, str]


def is_type(text: str, dialect: str) -> bool:
    return not data_type(text, dialect).is_type("unknown")


def retype(query: Qualified, types: dict[tuple[str, str], str]) -> Retyped:
    # Where the warehouse has the new type already, the old one is not known.
    has = {
        (t.id, n.lower(), x)
        for t in query.tables.values()
        for n, x in zip(t.columns, t.types, strict=False)
    }
    old_types = {key: "" for key, new in types.items() if (*key, new) in has}
    with inspecting():
        before, after = (
            annotate_types(query.tree.copy(), schema=query.schema(each), dialect=query.dialect)
            for each in (old_types, types)
        )
        found = Retyped([], [], [], _new_types(before, after, query.dialect))
        for old, new in zip(before.walk(), after.walk(), strict=True):
            if _family(new) not in (None, _family(old)) and not isinstance(new, exp.Paren):
                _judge(new, _family(old), query.dialect, found)
            elif _family(new) == _TIME and new.type != old.type and _counts_days(new):
                text = short_sql(new.parent or new, query.dialect)
                found.unjudged.append(f"{text} works differently on a date than on a time")
        failures, risks, unjudged = (list(dict.fromkeys(each)) for each in found[:3])
        return Retyped(failures, risks, unjudged, found.types)


def _new_types(before: exp.Expr, after: exp.Expr, dialect: str) -> dict[str, str]:
    assert isinstance(before, exp.Query) and isinstance(after, exp.Query)
    return {
        new.alias_or_name.lower(): new.type.sql(dialect)
        for old, new in zip(before.selects, after.selects, strict=True)
        if new.type and new.type != old.type and not new.is_type("unknown")
    }


def _family(node: exp.Expr) -> str | None:
    kind = node.type.this if node.type else None
    families = {
        _TEXT: exp.DataType.TEXT_TYPES,
        _BOOLEAN: {exp.DataType.Type.BOOLEAN},
        _NUMBER: exp.DataType.NUMERIC_TYPES,
        _TIME: exp.DataType.TEMPORAL_TYPES,
    }
    return next((name for name, kinds in families.items() if kind in kinds), None)


def _judge(node: exp.Expr, was: str | None, dialect: str, found: Retyped) -> None:
    """`node` has become of another family. Does what it stands in take that?"""
    now, parent = _family(node), node.parent
    while isinstance(parent, exp.Paren | exp.Distinct):
        parent = parent.parent
    if parent is None:
        return
    text, may_fail = short_sql(parent, dialect), "fails on a value that does not convert"
    is_known = _TAKE_ANY.fullmatch(parent.key) or _WANTS.get(parent.key) == now
    if _is_refused(parent, node, was):
        if _converts(parent, {now, was or _WANTS.get(parent.key)}, dialect):
            found.risks.append(f"{text} {may_fail}")
        else:
            found.failures.append(f"{text} does not take {now}")
    elif type(parent) is exp.Cast and _family(parent) not in (now, _TEXT, None):
        if now == _TEXT:
            found.risks.append(f"{text} {may_fail}")
        elif _TIME in (now, _family(parent)):
            found.failures.append(f"{text} does not take {now}")
    elif now == _TEXT and parent.key in _ORDERS:
        found.risks.append(f"{text} goes by alphabetical order")
    elif isinstance(parent, exp.Func) and not is_known:
        found.unjudged.append(f"{text} may not take {now}")


def _converts(parent: exp.Expr, families: set[str | None], dialect: str) -> bool:
    """Whether the warehouse turns text into what is wanted, or the reverse, by itself."""
    if _TEXT not in families or _has_wrong_literal(parent, families):
        return False
    if "trunc" in parent.key or parent.key == "extract":
        return dialect == "databricks"
    return dialect in _LENIENT or (dialect == "duckdb" and parent.key in ("eq", "neq", "in"))


def _has_wrong_literal(parent: exp.Expr, families: set[str | None]) -> bool:
    """As in `status = 'paid'`, once that is a number or a date."""
    literals = [each.name for each in parent.iter_expressions() if each.is_string]
    is_compared = parent.key in (*_COMPARES, *_MERGES) and not families.isdisjoint((_NUMBER, _TIME))
    return is_compared and any(not re.search(r"\d", text) for text in literals)


def _counts_days(node: exp.Expr) -> bool:
    parent = node.parent
    return isinstance(parent, exp.Add | exp.Sub) and not parent.find(exp.Interval)


def _is_refused(parent: exp.Expr, node: exp.Expr, was: str | None) -> bool:
    now = _family(node)
    if wanted := _WANTS.get(parent.key):
        # In `left(name, size)` the size is meant to be a number.
        is_its_subject = was == wanted or (was is None and node.arg_key == "this")
        takes_flags = wanted in (_NUMBER, _BOOLEAN) and {now, wanted} == {_NUMBER, _BOOLEAN}
        return (
            now != wanted
            and (is_its_subject or parent.key in ("mul", "div", "extract"))
            and not takes_flags
        )
    if _has_wrong_literal(parent, {now}):
        return True
    if parent.key in ("add", "sub"):
        has_interval = any(isinstance(each, exp.Interval) for each in parent.iter_expressions())
        return now == _TEXT or (has_interval and now != _TIME)
    others = {_family(each) for each in _partners(parent, node) if not each.is_string}
    return bool(others - {now, None}) and {now, *others} != {_NUMBER, _BOOLEAN}


def _partners(parent: exp.Expr, node: exp.Expr) -> list[exp.Expr]:
    """The expressions that must be of one type with it."""
    if parent.key in (*_COMPARES, *_MERGES):
        return list(parent.iter_expressions())
    choice = parent.parent if isinstance(parent.parent, exp.Case) and parent.key == "if" else parent
    if choice.key in ("case", "if") and node.arg_key in ("true", "false", "default"):
        parts = [choice, *choice.args.get("ifs", [])]
        return [
            p.args[key] for p in parts for key in ("true", "false", "default") if p.args.get(key)
        ]
    return []


def output_types(query: Qualified) -> dict[str, str]:
    """By lower-case name, where the type can be told."""
    with inspecting():
        tree = annotate_types(query.tree.copy(), schema=query.schema(), dialect=query.dialect)
        assert isinstance(tree, exp.Query)
        return {
            item.alias_or_name.lower(): item.type.sql(query.dialect)
            for item in tree.selects
            if item.type and _family(item)
        }
