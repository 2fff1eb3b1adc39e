"""The expressions that hand a struct on whole: they choose one, or put some in or out of arrays."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.structs import element_type, field_name, field_of, members
from fivetran_lineage.sql.values import Columns, Field, Site, Step, Value, derive

#: By kind of node: the arguments that it hands on, and how many levels of array it adds.
CARRIERS: dict[type, tuple[tuple[str, ...], int]] = {
    **dict.fromkeys(
        (
            *(exp.Paren, exp.Cast, exp.Window, exp.Filter, exp.IgnoreNulls, exp.RespectNulls),
            *(exp.Order, exp.Limit, exp.HavingMax, exp.AnyValue, exp.ArgMax, exp.ArgMin),
            *(exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.NthValue),
            exp.ArrayConcatAgg,
        ),
        (("this",), 0),
    ),
    **dict.fromkeys((exp.Lag, exp.Lead), (("this", "default"), 0)),
    **dict.fromkeys((exp.Coalesce, exp.ArrayConcat), (("this", "expressions"), 0)),
    **dict.fromkeys((exp.If, exp.Nvl2), (("true", "false"), 0)),
    exp.Case: (("ifs", "default"), 0),
    exp.Array: (("expressions",), 1),
    exp.ArrayAgg: (("this",), 1),
    exp.Bracket: (("this",), -1),
    exp.Explode: (("this",), -1),
}


class Leaf(NamedTuple):
    node: exp.Expr
    #: How many levels of array the result has more than the leaf.
    depth: int
    #: The names that a cast gives its fields.
    names: Sequence[exp.Expr]


def leaves(root: exp.Expr) -> Iterator[Leaf]:
    """The expressions of which the result is one, or an array."""
    stack: list[tuple[Any, int, Sequence[exp.Expr]]] = [(root, 0, ())]
    while stack:
        node, depth, names = stack.pop()
        if type(node) is list:
            stack += [(each, depth, names) for each in reversed(node)]
        elif _carries(node):
            keys, added = CARRIERS[type(node)]
            names = names or (_declared(node.to) if type(node) is exp.Cast else None) or ()
            stack.append(([node.args.get(key) for key in keys], depth + added, names))
        elif node and type(node) is not exp.Null:
            yield Leaf(node, depth, names)


def _carries(node: Any) -> bool:
    if type(node) is exp.Cast:
        return bool(_declared(node.to))
    if type(node) is exp.Bracket:
        return field_name(node) is None and not isinstance(node.expressions[0], exp.Slice)
    # With a count, max_by gives an array.
    return type(node) in CARRIERS and not node.args.get("count")


def _declared(sql_type: exp.Expr) -> list[exp.Expr]:
    while sql_type.this is exp.DataType.Type.ARRAY and sql_type.expressions:
        sql_type = sql_type.expressions[0]
    return [each for each in sql_type.expressions if isinstance(each, exp.ColumnDef)]


def struct_in(value: Value) -> Columns | None:
    """The fields of a struct that the statement built, or of an array of them."""
    return value.element or value.members


def carried(
    whole: Value,
    reads: list[tuple[Value, Step]],
    places: dict[int, Leaf],
    context: Context,
    site: Site,
) -> Value:
    """`whole` with its fields, each of which reads only its own field of the leaves at `places`."""
    depths = {leaf.depth + bool(reads[i][0].element) for i, leaf in places.items()}
    columns = fields_of(reads, places, context)
    if columns is None:
        return _typed(whole, reads, places)
    fields = []
    for name, own in columns:
        context.spend(len(reads))
        swapped = [(own[i].value if i in own else v, step) for i, (v, step) in enumerate(reads)]
        needs = frozenset().union(*(field.needs for field in own.values()))
        fields.append(Field(name, derive(swapped, site), needs, next(iter(own.values())).site))
    if depths == {1}:
        return whole.with_element(Columns(fields))
    return whole.with_members(Columns(fields)) if depths == {0} else whole


def _typed(whole: Value, reads: list[tuple[Value, Step]], places: dict[int, Leaf]) -> Value:
    """A stored struct needs no fields, as its type lists them."""
    place = next(iter(places), None)
    if place is None or places[place].names:
        return whole
    value, step = reads[place]
    stored = field_of(value, step.path, None).type
    stored = {0: stored, -1: element_type(stored)}.get(places[place].depth, "")
    return whole.typed(stored) if members(stored) else whole


def fields_of(
    reads: list[tuple[Value, Step]], places: dict[int, Leaf], context: Context
) -> list[tuple[str, dict[int, Field]]] | None:
    """Each field's name, and what it is in each leaf. None if the leaves do not line up."""
    structs = {i: found for i in places if (found := struct_in(reads[i][0]))}
    if not structs or any(struct.rests for struct in structs.values()):
        return None
    first = next(iter(places))
    names = [context.name(name) for name in places[first].names]
    names = names or [field.name for field in structs.get(first, Columns([])).fields]
    if not all(names) or any(len(struct.fields) != len(names) for struct in structs.values()):
        return None
    if context.rules.name in ("duckdb", "snowflake"):
        # These match fields by name, where the others go by position.
        if any(set(s.index()) != set(map(str.lower, names)) for s in structs.values()):
            return None
        return [(n, {i: s.index()[n.lower()][0] for i, s in structs.items()}) for n in names]
    return [(n, {i: s.fields[at] for i, s in structs.items()}) for at, n in enumerate(names)]
