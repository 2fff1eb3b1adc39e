"""Structs: the syntax that builds or passes one on, and the lineage of its fields."""

import re
from collections.abc import Sequence

from sqlglot import exp

from fivetran_lineage.sql.names import unwrapped
from fivetran_lineage.sql.values import TRANSFORMED, Columns, Field, Rest, Site, Value, derive

_ARRAY = re.compile(r"array\s*[<(](.*)[>)]|(.*)\[\d*\]", re.IGNORECASE | re.DOTALL)
_STRUCT = re.compile(r"(?:struct|row|object)\s*[<(](.*)[>)]", re.IGNORECASE | re.DOTALL)
_MEMBER = re.compile(r'\s*(?:"([^"]*)"|`([^`]*)`|([^\s:]+))\s*:?\s*(.*?)\s*', re.DOTALL)
#: Databricks lists only the first fields of a wide struct.
_CUT = re.compile(r",?\s*\.\.\. \d+ more fields?\s*\Z")


def element_type(sql_type: str) -> str:
    """The type of an array's elements. Empty if it is not known."""
    match = _ARRAY.fullmatch(sql_type.strip())
    return (match[1] or match[2] or "").strip() if match else ""


def members(sql_type: str) -> list[tuple[str, str]]:
    """The names and types of a struct's fields. Empty for any other type."""
    match = None if element_type(sql_type) else _STRUCT.fullmatch(sql_type.strip())
    if not match:
        return []
    found = (_MEMBER.fullmatch(member) for member in _split(_CUT.sub("", match[1])))
    return [(m[1] or m[2] or m[3], m[4]) for m in found if m]


def field_paths(sql_type: str) -> list[tuple[str, ...]]:
    """The way to each field of a struct, and of the structs and arrays inside it."""
    while element := element_type(sql_type):
        sql_type = element
    return [(name, *rest) for name, kind in members(sql_type) for rest in ((), *field_paths(kind))]


def _split(text: str) -> list[str]:
    pieces, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character in "<(") - (character in ">)")
        if character == "," and not depth:
            pieces.append(text[start:position])
            start = position + 1
    return [*pieces, text[start:]]


def part_of(value: Value, sql_type: str, site: Site, field: str = "") -> Value:
    """A field or an element of a value. Its lineage is that of the whole."""
    return derive([(value, TRANSFORMED.into([field] if field else []))], site).typed(sql_type)


def field_of(value: Value, names: Sequence[str], site: Site) -> Value:
    """The field `a.b.c` of a struct, with its type if that is known."""
    for name in names:
        types = {member.lower(): kind for member, kind in members(value.type)}
        value = part_of(value, types.get(name.lower(), ""), site, name)
    return value


def struct_columns(value: Value, label: str, site: Site) -> Columns:
    if value.members:
        return value.members
    fields = [Field(name, part_of(value, kind, site, name)) for name, kind in members(value.type)]
    rest = Rest(label, value=part_of(value, "", site), are_fields=True)
    is_whole = fields and not _CUT.search(value.type.strip()[:-1])
    return Columns(fields, () if is_whole else (rest,))


def is_struct(node: exp.Expr) -> bool:
    return type(node) is exp.Struct and not isinstance(node.parent, exp.ToMap)


def is_select_as_struct(node: exp.Expr) -> bool:
    while isinstance(node, (exp.Subquery, exp.SetOperation)):
        node = node.this
    return node.args.get("kind") == "STRUCT"


def field_name(node: exp.Expr) -> str | None:
    """The field in `x.a`, `x['a']` or `struct_extract(x, 'a')`."""
    if isinstance(node, exp.Dot):
        return node.expression.name if isinstance(node.expression, exp.Identifier) else None
    keys = [node.expression] if isinstance(node, exp.StructExtract) else []
    keys = node.expressions if isinstance(node, exp.Bracket) else keys
    return keys[0].name if len(keys) == 1 and keys[0].is_string else None


def keeps_fields(node: exp.Expr) -> bool:
    """Whether it has the fields of the first value that it reads."""
    while field_name(node):
        node = unwrapped(node.this)
    if isinstance(node, exp.Column):
        return not node.is_star
    return is_struct(node) or isinstance(node, exp.Query) or picks_one(node)


def picks_one(node: exp.Expr) -> bool:
    """`array_agg(t order by ...)[0]` or `any_value(t)`: how BigQuery removes duplicates."""
    if isinstance(node, exp.Bracket) and isinstance(node.this, exp.ArrayAgg):
        node = node.this
    elif not isinstance(node, exp.AnyValue):
        return False
    node = node.this
    while isinstance(node, (exp.Limit, exp.Order, exp.HavingMax, exp.IgnoreNulls)):
        node = node.this
    return isinstance(node, exp.Column)
