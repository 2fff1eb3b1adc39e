"""UNION, INTERSECT and EXCEPT, by position and by name."""

from collections import Counter

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.renaming import unplaced_reason, value_at
from fivetran_lineage.sql.scope import Scope, all_values
from fivetran_lineage.sql.values import (
    Columns,
    Field,
    Relation,
    Rest,
    Rows,
    Value,
    common_needs,
    either,
    labels,
    untraced,
)


class Chain:
    """A run of set operations, flattened: its tree is as deep as it has branches."""

    def __init__(self, node: exp.SetOperation) -> None:
        self._operations: list[exp.Expr] = []
        left: exp.Expr = node
        while isinstance(left, exp.SetOperation):
            self._operations.append(left)
            left = left.this
        self._operations.reverse()
        self._first = left

    def first(self, scope: Scope) -> Relation:
        return scope.context.query(self._first, scope.sibling())

    def resolve(self, first: Relation, scope: Scope) -> Relation:
        context = scope.context
        rows = Rows([first.rows])
        terms = self._terms(first, rows, scope)
        # Branches of like unions wait here, to be merged in one go.
        waiting = [terms[0][1]]
        by_name = False
        for operation, columns in terms[1:]:
            if by_name != _is_by_name(operation) or _has_own_columns(operation):
                waiting = [_merge(waiting, by_name, context)]
                by_name = _is_by_name(operation)
            if isinstance(operation, exp.Except):
                _require_same_width([waiting[0], columns], context)
                for value in all_values(columns):
                    rows.decide(value, Role.FILTER, None)
            elif _has_own_columns(operation):
                waiting = [_corresponding(waiting[0], columns, operation, context)]
            else:
                waiting.append(columns)
        self._note_comparisons(terms, rows)
        return Relation(_merge(waiting, by_name, context), rows)

    def _terms(self, first: Relation, rows: Rows, scope: Scope) -> list[tuple[exp.Expr, Columns]]:
        """The branches, with INTERSECT applied first: sqlglot does not give it precedence."""
        context = scope.context
        terms = [(self._first, first.columns)]
        for operation in self._operations:
            columns, branch_rows = context.query(operation.expression, scope.sibling())
            rows.inputs.append(branch_rows)
            if isinstance(operation, exp.Intersect):
                before, left = terms.pop()
                columns = _merge([left, columns], _is_by_name(operation), context)
                rows.implied += [(value, Role.FILTER, None) for value in all_values(columns)]
                terms.append((before, columns))
            else:
                terms.append((operation, columns))
        return terms

    def _note_comparisons(self, terms: list[tuple[exp.Expr, Columns]], rows: Rows) -> None:
        """An operation that compares rows reads every column of the branches up to it."""
        role = None
        for index in reversed(range(len(terms))):
            operation, columns = terms[index]
            if index and isinstance(operation, exp.Except):
                role = Role.FILTER
            elif index and operation.args.get("distinct"):
                role = Role.GROUP_BY
            if role:
                rows.implied += [(value, role, None) for value in all_values(columns)]


def _is_by_name(operation: exp.Expr) -> bool:
    return bool(operation.args.get("by_name"))


def _has_own_columns(operation: exp.Expr) -> bool:
    """Whether it is one of BigQuery's by-name modes that keep only some of the columns."""
    args = operation.args
    mode = f"{args.get('side') or ''} {args.get('kind') or ''}".lower()
    return bool(args.get("on")) or "left" in mode or "inner" in mode


def _corresponding(left: Columns, right: Columns, node: exp.Expr, context: Context) -> Columns:
    merged = _by_name([left, right], context)
    if node.args.get("on"):
        names = [context.name(column) for column in node.args["on"]]
    else:
        is_left = node.text("side").lower() == "left"
        names = [f.name for f in left.fields if is_left or f.name.lower() in right.index()]
    fields = [field for name in names if (field := context.find(merged, name))]
    return Columns(fields) if node.args.get("on") else merged.with_fields(fields)


def _merge(branches: list[Columns], by_name: bool, context: Context) -> Columns:
    if len(branches) == 1:
        return branches[0]
    context.spend(sum(len(field.value.edges) for branch in branches for field in branch.fields))
    return _by_name(branches, context) if by_name else _by_position(branches, context)


def _by_position(branches: list[Columns], context: Context) -> Columns:
    first = branches[0]
    _require_same_width(branches, context)
    doubt = untraced(unplaced_reason(next((b for b in branches[1:] if b.is_open), first)))
    fields = []
    for index, field in enumerate(first.fields):
        if index < first.placed:
            values = [value_at(branch, index, context) for branch in branches]
        else:
            values = [field.value, doubt]
        fields.append(Field(field.name, _one_of(values, context), field.needs))
    rests = tuple(rest._replace(value=either([rest.value, doubt])) for rest in first.rests)
    return Columns(fields, rests, first.placed)


def _require_same_width(branches: list[Columns], context: Context) -> None:
    """Dropping a column behind a star breaks the operation, unless every branch loses as many."""
    if any(branch.is_open for branch in branches):
        return
    widths = sorted({len(branch.fields) for branch in branches})
    if len(widths) > 1:
        context.gap(f"the branches of a set operation have {widths[0]} and {widths[-1]} columns")
    counts = [Counter(c for field in branch.fields for c in field.needs) for branch in branches]
    first = counts[0].items()
    for other in counts[1:]:
        context.ledger.named.update(column for column, _ in first ^ other.items())


def _by_name(branches: list[Columns], context: Context) -> Columns:
    groups: dict[str, list[Field]] = {}
    for branch in branches:
        for field in branch.fields:
            groups.setdefault(_key(field.name, context), []).append(field)
    unknown = [branch for branch in branches if branch.is_open]
    rests = [rest for branch in unknown for rest in branch.rests]
    doubt = untraced(f"matched by name with the columns of {labels(rests)}, which are not known")
    fields = []
    for group in groups.values():
        values = [field.value for field in group]
        if any(group[0].name.lower() not in branch.index() for branch in unknown):
            values.append(doubt)
        fields.append(Field(group[0].name, _one_of(values, context), common_needs(group)))
    return Columns(fields, (Rest(labels(rests), value=doubt),), 0) if rests else Columns(fields)


def _one_of(values: list[Value], context: Context) -> Value:
    """Structs keep their fields apart if all have the same ones in the same order."""
    value = either(values)
    if not values[0].members or value is values[0]:
        return value
    structs = [each.members for each in values if each.members and not each.members.rests]
    names = {tuple(field.name.lower() for field in struct.fields) for struct in structs}
    if len(structs) < len(values) or len(names) > 1:
        return value
    context.spend(sum(len(field.value.edges) + 1 for each in structs for field in each.fields))
    alike = zip(*(struct.fields for struct in structs), strict=True)
    fields = [
        Field(f[0].name, _one_of([x.value for x in f], context), common_needs(f)) for f in alike
    ]
    return value.with_members(Columns(fields))


def _key(name: str, context: Context) -> str:
    is_exact = context.rules.case_sensitive and not name.isupper()
    return name if is_exact else name.lower()
