"""A row that is looked up by a value gives that value away, as a label does its code.

Both sides of a join are noted here. Which of them is a lookup table, SQL alone does not tell.
"""

from collections.abc import Iterator
from functools import lru_cache

from sqlglot import exp

from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.sql.expressions import value_of
from fivetran_lineage.sql.names import unwrapped
from fivetran_lineage.sql.namespace import Ledger
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.values import CLEAR, Columns, Field, Shown, Shows, Value, show

_COMPARISONS = (exp.EQ, exp.NullSafeEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.ILike)

#: A FROM item, its key, and the value from elsewhere that the key is compared with.
_Match = tuple[Columns, Value, Value]


def note_condition(condition: exp.Expr | None, scope: Scope) -> None:
    """Comes before the select list is read, since it replaces the columns in scope."""
    if condition is None or (len(scope.parts) < 2 and scope.outer is None):
        return
    matches = []
    for one, other in _compared(condition):
        ours, theirs = _owners(one, scope), _owners(other, scope)
        if not ours or not theirs or not {*ours}.isdisjoint(theirs):
            continue
        left, right = _peek(one, scope), _peek(other, scope)
        for owners, key, value in ((ours, left, right), (theirs, right, left)):
            if len(owners) == 1 and owners[0] is not None:
                matches.append((owners[0], key, value))
    _note(matches, scope)


def note_shared_names(names: list[str] | None, scope: Scope) -> None:
    """USING, or with no names a NATURAL JOIN, between the last item and those before it."""
    *earlier, last = scope.parts
    matches = []
    for name in list(last.index()) if names is None else map(str.lower, names):
        for part in earlier:
            if (ours := last.index().get(name)) and (theirs := part.index().get(name)):
                left, right = ours[0].value, theirs[0].value
                matches += [(last, left, right), (part, right, left)]
    _note(matches, scope)


def chosen_by(value: Value, condition: exp.Expr | None, scope: Scope) -> Value:
    """`SET label = 'a' WHERE code = 1` says of each row what a CASE would."""
    if condition is None or value.edges or condition.find(exp.Query):
        return value
    return value.showing(_looked_up(_peek(condition, scope), ""))


def _compared(condition: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    stack = [condition]
    while stack:
        node = unwrapped(stack.pop())
        if isinstance(node, (exp.And, exp.Or, exp.Where)):
            stack += node.iter_expressions()
        elif isinstance(node, _COMPARISONS):
            yield node.this, node.expression
        elif isinstance(node, exp.Between):
            yield node.this, node.args["low"]
            yield node.this, node.args["high"]


def _owners(node: exp.Expr, scope: Scope) -> list[Columns | None]:
    """The FROM items that an expression reads. None is one that lies further out."""
    if type(node) is exp.Column:
        return [_owner(node, scope)]
    if node.find(exp.Query):
        return []
    return list(dict.fromkeys(_owner(column, scope) for column in node.find_all(exp.Column)))


def _owner(column: exp.Column, scope: Scope) -> Columns | None:
    names = [part.name.lower() for part in column.parts]
    for name in names[:-1]:
        if ranges := scope.ranges.get(name):
            return ranges[0].columns
    return next((part for part in scope.parts if names[0] in part.index()), None)


def _peek(node: exp.Expr, scope: Scope) -> Value:
    """Reads without a trace: the clause is read in earnest later, when aliases are known."""
    found = scope.plain_column(node) if type(node) is exp.Column else None
    if found is not None:
        return found.value
    context, view = scope.context, scope.sibling()
    view.parts, view.ranges = scope.parts, scope.ranges
    ledger, proven = context.ledger, context.proven
    context.ledger, context.proven = Ledger(), set(proven)
    value = value_of(node, view)
    context.ledger, context.proven = ledger, proven
    return value


def _looked_up(value: Value, key: str) -> Shows:
    shows: Shows = {}
    for shown, mask in value.shown().items():
        # A row that is found by another looked-up row tells of the first key all the same.
        show(shows, Shown(shown.column, shown.path, True, shown.key or key), mask)
    return shows


def _note(matches: list[_Match], scope: Scope) -> None:
    """An item is looked up by the first condition that joins it. Later ones join to it."""
    notes: dict[Columns, dict[str, Shows]] = {}
    for part, key, value in matches:
        if part in scope.joined:
            continue
        by_table = notes.setdefault(part, {})
        keys = {s.column for s, mask in key.shown().items() if mask == CLEAR and not s.tested}
        for column in sorted(keys) if key.edges or key.gaps else [""]:
            shows = by_table.setdefault(_table(column), {})
            for shown, mask in _looked_up(value, column).items():
                if shown.column != column:
                    show(shows, shown, mask)
    for part, by_table in notes.items():
        fields = [Field(n, _noted(v, by_table), needs, site) for n, v, needs, site in part.fields]
        rests = tuple(
            rest._replace(value=rest.value.showing(by_table.get(rest.table or "", {})))
            for rest in part.rests
        )
        scope.replace(part, noted := Columns(fields, rests, part.placed))
        scope.joined.add(noted)


def _noted(value: Value, by_table: dict[str, Shows]) -> Value:
    """Only what comes from the key's own table is its label."""
    for table in {_table(column) for column, _ in value.edges} or {""}:
        value = value.showing(by_table.get(table, {}))
    return value


@lru_cache(maxsize=10_000)
def _table(column: str) -> str:
    return split_column_id(column)[0]
