"""Reads an expression: which columns it uses, and what it does to each."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from fivetran_lineage.sql import calls
from fivetran_lineage.sql.carriers import CARRIERS, Leaf, carried, fields_of, leaves, struct_in
from fivetran_lineage.sql.functions import find_call, inside
from fivetran_lineage.sql.keywords import is_bare_function
from fivetran_lineage.sql.names import column_path, dotted_path, unwrapped
from fivetran_lineage.sql.paths import keys_in
from fivetran_lineage.sql.recasts import RECASTS, without_recasts
from fivetran_lineage.sql.scope import Scope, all_values
from fivetran_lineage.sql.stars import at_position, expand_star, is_star, match_columns
from fivetran_lineage.sql.structs import (
    field_name,
    field_of,
    is_select_as_struct,
    is_struct,
    keeps_fields,
    picks_one,
)
from fivetran_lineage.sql.values import (
    CONSTANT,
    PASSED,
    TRANSFORMED,
    WINDOW,
    Columns,
    Field,
    Site,
    Step,
    Value,
    derive,
)

Handler = Callable[["Reader", Any, Step], None]
_NO_LEAVES: dict[int, Leaf] = {}


def value_of(node: exp.Expr, scope: Scope, site: Site = None) -> Value:
    return Reader(scope).value(node, site or node)


class Reader:
    __slots__ = (
        "aggregates",
        "builds",
        "chosen",
        "leaves",
        "matched",
        "places",
        "reads",
        "scope",
        "site",
        "windowed",
    )

    def __init__(self, scope: Scope, chosen: Field | None = None) -> None:
        self.scope = scope
        self.reads: list[tuple[Value, Step]] = []
        #: Whether the expression aggregates, which GROUP BY ALL needs to know.
        self.aggregates = False
        self.windowed = False
        #: The columns that DuckDB's COLUMNS(...) matched, and the one that it stands for now.
        self.matched: Columns | None = None
        self.chosen = chosen
        #: Whether the expression builds a struct.
        self.builds = False
        #: By `id`, the leaves that `carry` waits for, and by place in `reads`, those it has met.
        self.leaves = self.places = _NO_LEAVES
        self.site: Site = None

    def value(self, node: exp.Expr, site: Site) -> Value:
        node = unwrapped(node)
        if type(node) is exp.Column and type(node.args["this"]) is exp.Identifier:
            found = self.scope.plain_column(node)
            if found is not None:
                return self.scope.context.use(found)
            if is_bare_function(node, self.scope):
                return CONSTANT
            path = column_path(node, self.scope.context)
            value, depth = self.scope.read(path)
            return field_of(value, path[len(path) - depth :], site)
        if is_struct(node):
            return self.struct(node, site, TRANSFORMED)
        self.site = site
        self.visit(node, TRANSFORMED)
        reads = self.reads
        if not reads:
            return CONSTANT
        if len(reads) == 1 and self._passes_on(node):
            return reads[0][0]
        self.scope.context.spend(sum([len(value.edges) for value, _ in reads]))
        value = derive(reads, site)
        if type(node) in RECASTS and len(reads) == 1 and reads[0][0].is_copy():
            inner = without_recasts(node)
            value.is_recast = type(inner) is exp.Column and bool(self.scope.plain_column(inner))
        if type(node) in CARRIERS and (self.builds or any(_has_fields(v) for v, _ in reads)):
            again = Reader(self.scope, self.chosen)
            places = again.carry(node, TRANSFORMED, site)
            return carried(value, again.reads, places, self.scope.context, site)
        return value

    def carry(self, node: exp.Expr, step: Step, site: Site) -> dict[int, Leaf]:
        """Visits it, and gives the places in `reads` of the values that it hands on whole."""
        outer = self.leaves, self.places, self.site
        self.leaves, self.places = {id(leaf.node): leaf for leaf in leaves(node)}, {}
        self.site = site
        self.visit(node, step)
        places = self.places
        self.leaves, self.places, self.site = outer
        return places

    def _leaf(self, node: exp.Expr, step: Step) -> None:
        leaf, start = self.leaves.pop(id(node)), len(self.reads)
        if is_struct(node) or type(node) is exp.Tuple:
            built = self.struct(node, self.site, Step(in_aggregate=step.in_aggregate), True)
            self.reads[start:] = [(built, step)]
        elif keeps_fields(node):
            self.visit(node, step)
        else:
            # Any of its fields may come from any of its inputs.
            self.visit(node, step)
            self.reads.insert(start, (CONSTANT, step))
        if self.reads[start:]:
            self.places[start] = leaf

    def struct(self, node: exp.Expr, site: Site, step: Step, by_place: bool = False) -> Value:
        """`by_place` if fields with no name are of use, as a cast or another row may name them."""
        first = len(self.reads)
        fields = [
            Field(entry.name if isinstance(entry, _NAMED) else "", self._entry(entry, site, step))
            for entry in node.expressions
        ]
        is_named = all(
            (by_place or isinstance(entry, _NAMED))
            and not is_star(entry)
            and not (
                isinstance(entry, _NAMED) and isinstance(entry.this, exp.Column)
            )  # A data key.
            for entry in node.expressions
        )
        return derive(self.reads[first:], site).with_members(Columns(fields) if is_named else None)

    def _entry(self, entry: exp.Expr, site: Site, step: Step) -> Value:
        is_pair = isinstance(entry, exp.PropertyEQ) and not isinstance(entry.this, exp.Column)
        inner, start = unwrapped(entry.expression if is_pair else entry), len(self.reads)
        if is_struct(inner):
            return self.struct(inner, site, step)
        self.visit(entry, step)
        reads = self.reads[start:]
        members = reads[0][0].members if len(reads) == 1 and keeps_fields(inner) else None
        return derive(reads, site).with_members(None if picks_one(inner) else members)

    def _passes_on(self, node: exp.Expr) -> bool:
        if isinstance(node, exp.Dot):
            path = dotted_path(node, self.scope.context)
            return path is not None and len(path) == 2 and path[0].lower() in self.scope.ranges
        return type(node) in _REFERENCES

    def visit(self, root: Any, step: Step) -> None:
        """Operators are walked in a loop, since a chain of them can be thousands deep."""
        stack, functions = [root], self.scope.context.namespace.functions
        awaited = self.leaves
        while stack:
            node = stack.pop()
            if node is None or node is False:
                continue
            if awaited and id(node) in awaited:
                self._leaf(node, step)
                continue
            if functions and isinstance(node, (exp.Func, exp.Dot)) and _call(self, node, step):
                continue
            kind = type(node)
            handler = _HANDLERS.get(kind) or _classify(kind)
            if handler is _descend:
                stack += reversed(node.args.values())
            elif kind is list:
                stack += reversed(node)
            elif handler is not _skip:
                handler(self, node, step)

    def arguments(self, node: exp.Expr, step: Step) -> None:
        self.visit(list(node.args.values()), step)

    def read_all(self, columns: Columns, step: Step) -> None:
        self.reads += [(value, step) for value in all_values(columns)]


def _skip(reader: Reader, node: Any, step: Step) -> None:
    """A leaf that reads no column."""


def _descend(reader: Reader, node: exp.Expr, step: Step) -> None:
    reader.arguments(node, step)


def _call(reader: Reader, node: exp.Expr, step: Step) -> bool:
    """Reads the call of a function that the script has defined, if it is one."""
    scope = reader.scope
    call = find_call(node, scope)
    if call is None:
        return False
    if call.function.body is None:
        if call.function.gap:
            reader.reads.append((scope.context.gap(call.function.gap), step))
        return False

    def read(part: exp.Expr, where: Scope) -> Value:
        inner = Reader(where, reader.chosen)
        value = inner.value(part, node)
        reader.aggregates |= inner.aggregates
        reader.windowed |= inner.windowed
        reader.matched = inner.matched or reader.matched
        return value

    reader.reads.append((inside(call, scope, lambda argument: read(argument, scope), read), step))
    return True


def _column(reader: Reader, node: exp.Column, step: Step) -> None:
    scope = reader.scope
    this = node.args["this"]
    found = scope.plain_column(node)
    if found is not None:
        reader.reads.append((scope.context.use(found), step))
    elif is_bare_function(node, scope):
        reader.reads.append((CONSTANT, step))
    elif type(this) is exp.Identifier:
        reader.reads.append(scope.read_path(column_path(node, scope.context), step))
    elif isinstance(this, exp.Star):
        _star(reader, node, step)
    elif isinstance(this, exp.Parameter) and this.name.isdigit():
        columns = scope.find_range((node.table,)) or scope.star()
        reader.reads.append((at_position(columns, int(this.name), scope).value, step))
    else:
        reader.reads.append((scope.context.gap(f"column {node.sql()} is not understood"), step))


def _star(reader: Reader, node: exp.Expr, step: Step) -> None:
    reader.read_all(expand_star(node, reader.scope, value_of), step)


def _columns(reader: Reader, node: exp.Columns, step: Step) -> None:
    if reader.chosen is not None and not node.args.get("unpack"):
        reader.reads.append((reader.chosen.value, step))
        return
    columns = match_columns(node, reader.scope, value_of)
    if not node.args.get("unpack"):
        reader.matched = columns
    reader.read_all(columns, step)


def _parameter(reader: Reader, node: exp.Expr, step: Step) -> None:
    scope = reader.scope
    if not node.name.isdigit():
        reader.reads.append((scope.context.variable(node.name), step))
    elif scope.context.calls and not isinstance(node, exp.PositionalColumn):
        position = int(node.name)
        reader.reads += [(v, step) for v in scope.context.calls[-1][1][position - 1 : position]]
    elif isinstance(node, exp.PositionalColumn) or scope.context.rules.name == "snowflake":
        reader.reads.append((at_position(scope.star(), int(node.name), scope).value, step))


def _named_by_string(reader: Reader, node: exp.Expr, step: Step) -> None:
    context = reader.scope.context
    if isinstance(node, exp.DynamicIdentifier) and node.expressions:
        reader.visit(node.expressions, step)
        return
    path = context.namespace.spelled_path(node)
    if path:
        reader.reads.append((reader.scope.read(path, step.in_aggregate)[0], step))
    else:
        reason = "IDENTIFIER() names a column that is known only at run time"
        reader.reads.append((context.gap(reason), step))


def _anonymous(reader: Reader, node: exp.Anonymous, step: Step) -> None:
    name = node.name.lower()
    if name == "identifier" and node.expressions:
        _named_by_string(reader, node.expressions[0], step)
    elif name == "getvariable" and node.expressions:
        reader.reads.append((reader.scope.context.variable(node.expressions[0].name), step))
    else:
        calls.anonymous(reader, node, step)


def _dot(reader: Reader, node: exp.Dot, step: Step) -> None:
    context = reader.scope.context
    if is_star(node):
        _star(reader, node, step)
    elif isinstance(node.expression, exp.Func):
        calls.method(reader, node, step)
    elif path := dotted_path(node, context):
        reader.reads.append(reader.scope.read_path(path, step))
    elif field_name(node):
        _field(reader, node, step)
    else:
        reader.visit(node.this, step)


def _field(reader: Reader, node: exp.Expr, step: Step) -> None:
    """One field of a struct that the statement built has only its own sources."""
    name, whole = field_name(node), unwrapped(node.this)
    if name is None:
        reader.visit(node.this, step)
        indexes = [each for each in node.iter_expressions() if each is not node.this]
        reader.visit(indexes, step._replace(path=()))
        return
    if is_struct(whole):
        places = reader.carry(whole, step, node)
    else:
        places = reader.carry(whole, step.into(keys_in(name)), reader.site or node)
    reads, context = reader.reads, reader.scope.context
    if any(leaf.depth + bool(reads[i][0].element) for i, leaf in places.items()):
        return
    if len(places) == 1 and not places[min(places)].names:
        columns = struct_in(reads[min(places)][0])
        own = {min(places): found} if columns and (found := context.find(columns, name)) else {}
    else:
        named = fields_of(reads, places, context) or ()
        own = next((own for each, own in named if each.lower() == name.lower()), {})
    for place, field in own.items():
        reads[place] = (context.use(field), reads[place][1]._replace(path=step.path))


def _struct(reader: Reader, node: exp.Expr, step: Step) -> None:
    reader.builds = True
    reader.arguments(node, step)


def _has_fields(value: Value) -> bool:
    return bool(value.members or value.element) or "struct" in value.type[:12].lower()


def _subquery(reader: Reader, node: exp.Expr, step: Step) -> None:
    context = reader.scope.context
    reader.scope.in_aggregate = step.in_aggregate
    columns, rows = context.query(node, reader.scope.inner())
    reader.scope.in_aggregate = False
    if not isinstance(node.parent, exp.Array) and not node.args.get("kind"):
        context.require_width(columns, len(columns.fields))
    value = derive([(value, PASSED) for value in all_values(columns)], None)
    members = None
    if is_select_as_struct(node) and not columns.rests:
        members = columns
    elif len(columns.fields) == 1 and not columns.rests:
        members = columns.fields[0].value.members
    fields = [Field(f.name, f.value.given(rows)) for f in members.fields] if members else []
    members = Columns(fields) if members and not members.rests else None
    reader.reads.append((value.given(rows).with_members(members), step))
    if isinstance(node.parent, exp.Array):
        reader.reads += [(key, step.through(WINDOW)) for key in rows.order]


def _exists(reader: Reader, node: exp.Exists, step: Step) -> None:
    if isinstance(unwrapped(node.this), exp.Query | exp.Values):
        rows = reader.scope.context.query(unwrapped(node.this), reader.scope.inner()).rows
        # Whether a looked-up row passes a test tells of what it was looked up by.
        tested = (value.shown().items() for value, _, _ in rows.deciders)
        shows = {shown: mask for each in tested for shown, mask in each if shown.key is not None}
        reader.reads.append((Value({}, (), (rows,), shows=shows), step))
    else:
        reader.arguments(node, step)


def _placeholder(reader: Reader, node: exp.Placeholder, step: Step) -> None:
    """In Snowflake's procedures, `:name` is a variable."""
    context = reader.scope.context
    if context.namespace.in_procedure:
        reader.reads.append((context.variable(node.name), step))


_NAMED = (exp.PropertyEQ, exp.Column)
_REFERENCES = frozenset(
    {exp.Column, exp.Columns, exp.Parameter, exp.PositionalColumn, exp.Subquery}
    | {exp.DynamicIdentifier}
)
_HANDLERS: dict[type, Handler] = {
    exp.Column: _column,
    exp.Star: _star,
    exp.Columns: _columns,
    exp.Parameter: _parameter,
    exp.PositionalColumn: _parameter,
    exp.DynamicIdentifier: _named_by_string,
    exp.Placeholder: _placeholder,
    exp.Struct: _struct,
    exp.Tuple: _struct,
    exp.Dot: _dot,
    exp.Bracket: _field,
    exp.StructExtract: _field,
    exp.Anonymous: _anonymous,
    exp.Exists: _exists,
    **calls.HANDLERS,
    exp.NextValueFor: _skip,
    **dict.fromkeys((exp.Identifier, exp.Literal, exp.DataType, exp.Null, exp.Var), _skip),
}


def _classify(kind: type) -> Handler:
    handler: Handler
    if not issubclass(kind, exp.Expr):
        handler = _skip
    elif issubclass(kind, exp.Query):
        handler = _subquery
    else:
        handler = calls.handler_for(kind) or _descend
    _HANDLERS[kind] = handler
    return handler
