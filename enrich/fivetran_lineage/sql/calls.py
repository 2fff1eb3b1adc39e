"""What each kind of function or operator does to its arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql import vocabulary as words
from fivetran_lineage.sql.names import dotted_path, function_name
from fivetran_lineage.sql.paths import keys_in, paths_taken
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.values import (
    AGGREGATION,
    CLEAR,
    CONDITIONAL,
    CONSTANT,
    COUNTED,
    HASHED,
    READ,
    TALLY,
    TRANSFORMATION,
    WINDOW,
    Columns,
    Field,
    Site,
    Step,
    Value,
)


class Reader(Protocol):
    """What a handler needs of the reader of an expression."""

    scope: Scope
    reads: list[tuple[Value, Step]]
    aggregates: bool
    windowed: bool

    def visit(self, root: Any, step: Step) -> None: ...

    def arguments(self, node: exp.Expr, step: Step) -> None: ...


Handler = Callable[[Reader, Any, Step], None]

_OVER_ROWS = (exp.Window, exp.Filter, exp.WithinGroup)
_MODIFIERS = (exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_SKETCHING = ("init", "merge")


def _tests(*keys: str, is_blind: bool = False) -> Handler:
    """The handler of a node that only tests the arguments with these keys."""

    def handle(reader: Reader, node: exp.Expr, step: Step) -> None:
        tested = step.through(CONDITIONAL)
        tested = tested.blind() if is_blind else tested
        for key, argument in node.args.items():
            if argument is not None:
                reader.visit(argument, tested if key in keys else step)

    return handle


_first_is_tested = _tests("this")


def _if(reader: Reader, node: exp.If, step: Step) -> None:
    if reader.scope.context.called_as(node) in words.REWRITTEN_AS_IF:
        reader.arguments(node, step)
    else:
        _first_is_tested(reader, node, step)


def _decode(reader: Reader, node: exp.Expr, step: Step) -> None:
    arguments = node.expressions
    last = len(arguments) - 1
    tested = step.through(CONDITIONAL)
    if all(map(_is_blank, arguments[1:last:2])):
        tested = tested.blind()
    for position, argument in enumerate(arguments):
        is_tested = position == 0 or (position % 2 == 1 and position < last)
        reader.visit(argument, tested if is_tested else step)


def _is_blank(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Null) or (node is not None and node.is_string and not node.name)


def _comparison(reader: Reader, node: exp.Expr, step: Step) -> None:
    """Whether a value is null or empty says nothing of what it is."""
    is_null_test = _is_blank(node.args.get("expression")) or _is_blank(node.args.get("this"))
    reader.arguments(node, step.blind() if is_null_test else step)


def _extract(reader: Reader, node: exp.Expr, step: Step) -> None:
    if isinstance(node, exp.Anonymous):
        document, *others = node.expressions
        keys = others
    else:
        document = node.this
        others = [each for each in node.iter_expressions() if each is not document]
        keys = [each for each in (node.expression, node.args.get("path")) if each]
        keys += node.expressions
    paths = paths_taken(node, keys)
    if paths is None:
        # Any key may be meant, and so those that follow it say nothing of the document.
        reader.visit(document, step._replace(path=()))
    for path in paths or ():
        reader.visit(document, step.into(path))
    reader.visit(others, step._replace(path=()))


def _step_into(reader: Reader, node: exp.Expr, step: Step) -> Step:
    name = function_name(node)
    mask = COUNTED if name in words.COUNTS else HASHED if name in words.HASHES else CLEAR
    if name in words.NAVIGATION:
        return step
    is_called_over_rows = node.arg_key == "this" and isinstance(node.parent, _OVER_ROWS)
    if isinstance(node, exp.AggFunc) or name in words.AGGREGATES or is_called_over_rows:
        if name in words.TALLIES and step.tells == READ:
            step = step._replace(tells=TALLY)
        return _aggregate(reader, node, step, mask)
    return step.through(TRANSFORMATION, mask) if mask else step


def _aggregate(reader: Reader, node: exp.Expr, step: Step, mask: int) -> Step:
    while isinstance(node.parent, _MODIFIERS):
        node = node.parent
    if isinstance(node.parent, exp.Window) and node.arg_key == "this":
        return step.through(AGGREGATION, mask)._replace(in_aggregate=step.in_aggregate)
    reader.aggregates = True
    return step.through(AGGREGATION, mask)


def _function(reader: Reader, node: exp.Expr, step: Step) -> None:
    step = _step_into(reader, node, step)
    if type(node) is exp.Count and _counts_rows(node.this, reader.scope):
        return
    reader.arguments(node, step)


def _counts_rows(argument: exp.Expr | None, scope: Scope) -> bool:
    # Snowflake's count(t.*) leaves out rows with a null, and so reads every column.
    if isinstance(argument, exp.Column) and argument.is_star:
        return scope.context.rules.name not in ("snowflake", "databricks")
    return isinstance(argument, exp.Star) and not any(argument.args.values())


def anonymous(reader: Reader, node: exp.Anonymous, step: Step) -> None:
    name = function_name(node)
    if name in words.SET_RETURNING:
        _set_returning(reader, node, step)
    elif name in words.EXTRACTORS and node.expressions:
        _extract(reader, node, step)
    else:
        step = step.blind() if name in words.NULL_TESTS else step
        step = _step_into(reader, node, step)
        for position, argument in enumerate(node.expressions):
            if not _is_date_word(argument, reader.scope):
                reader.visit(argument, step)
            elif words.DATE_PART_POSITION.get(name) != position:
                _column_or_date_part(reader, argument, step)


def _is_date_word(node: exp.Expr, scope: Scope) -> bool:
    if type(node) is not exp.Column or node.table or not scope.context.rules.bare_date_parts:
        return False
    return node.name.lower() in words.DATE_PARTS and not node.this.args.get("quoted")


def _column_or_date_part(reader: Reader, node: exp.Expr, step: Step) -> None:
    scope = reader.scope
    if scope.knows(node.name):
        reader.visit(node, step)
    elif any(enclosing.star().is_open for enclosing in scope.outwards()):
        reason = f"{node.name} could be a date part or a column of an unknown table"
        reader.reads.append((scope.context.gap(reason), step))


def _with_unit(reader: Reader, node: exp.Expr, step: Step) -> None:
    unit_key = "this" if isinstance(node, exp.Extract) else "unit"
    for key, argument in node.args.items():
        if key == unit_key and isinstance(argument, (exp.Column, exp.Var, exp.Literal)):
            _unit(reader, argument, step)
        elif argument is not None:
            reader.visit(argument, step)


def _unit(reader: Reader, node: exp.Expr, step: Step) -> None:
    """sqlglot takes a bare word in a unit's place for a date part, even where it is a column."""
    scope = reader.scope
    is_part = node.name.lower() in words.DATE_PARTS
    if isinstance(node, exp.Column):
        if not is_part or node.table or not scope.context.rules.bare_date_parts:
            reader.visit(node, step)
    elif not is_part and not isinstance(node.parent, exp.Interval) and _is_bare_name(node, scope):
        name = scope.context.rules.fold(node.name.lower())
        reader.reads.append((scope.read_name(name, step.in_aggregate), step))


def _is_bare_name(unit: exp.Expr, scope: Scope) -> bool:
    if scope.context.rules.bare_date_parts or unit.parent is None:
        return scope.knows(unit.name)
    # The tree no longer says whether the unit was a string.
    pattern = rf"(?<!['\w]){re.escape(unit.name)}\"?\s*,"
    text = scope.context.excerpt(unit.parent)
    return scope.knows(unit.name) or re.search(pattern, text, re.IGNORECASE) is not None


def _set_returning(reader: Reader, node: exp.Expr, step: Step) -> None:
    start = len(reader.reads)
    reader.arguments(node, step)
    is_set = function_name(node) not in ("flatten", "regexp_matches")
    if is_set and not isinstance(node.parent, exp.In):
        for value, _ in reader.reads[start:]:
            reader.scope.rows.decide(value, Role.JOIN, node)


def _window(reader: Reader, node: exp.Window, step: Step) -> None:
    reader.windowed = True
    reader.visit(node.this, step)
    step = step.through(WINDOW)
    seen = set()
    window: exp.Window | None = node
    while window is not None:
        reader.visit([window.args.get(key) for key in ("partition_by", "order", "spec")], step)
        base = window.alias.lower()
        if not base or base in seen:
            return
        seen.add(base)
        window = reader.scope.windows.get(base)
        if window is None:
            reader.reads.append((reader.scope.context.gap(f"window {base} is not defined"), step))


def _order(reader: Reader, node: exp.Order, step: Step) -> None:
    reader.visit(node.this, step)
    gives_values = node.this is None and function_name(node.parent) in words.ORDERED_SET
    reader.visit(node.expressions, step if gives_values else step.through(WINDOW))


def _within_group(reader: Reader, node: exp.WithinGroup, step: Step) -> None:
    reader.visit(node.this, step)
    step = _step_into(reader, node.this, step)
    if function_name(node.this) in words.ORDERED_SET:
        reader.visit(node.expression.expressions, step)
    else:
        reader.visit(node.expression, step)


def _filter(reader: Reader, node: exp.Filter, step: Step) -> None:
    reader.visit(node.this, step)
    reader.visit(node.expression, step.through(CONDITIONAL).blind()._replace(in_aggregate=True))


def _lambda(reader: Reader, node: exp.Lambda, step: Step) -> None:
    scope = reader.scope
    function = function_name(node.parent)
    is_json_path = (
        scope.context.rules.name in ("duckdb", "postgres")
        and function not in words.TAKE_LAMBDAS
        and not node.args.get("colon")
        and len(node.expressions) == 1
    )
    if is_json_path:
        name = scope.context.name(node.expressions[0])
        keys = [
            key for text in node.this.find_all(exp.Literal, bfs=False) for key in keys_in(text.name)
        ]
        keys += [part.name for part in node.this.find_all(exp.JSONPathKey, bfs=False)]
        reader.reads.append((scope.read_name(name, step.in_aggregate), step.into(keys)))
        reader.visit(node.this, step)
        return
    if function in words.FILTER_BY_LAMBDA:
        step = step.through(CONDITIONAL)
    _visit_with_locals(reader, node.expressions, node.this, step)


def _comprehension(reader: Reader, node: exp.Comprehension, step: Step) -> None:
    names = [name for name in (node.expression, node.args.get("position")) if name]
    reader.visit(node.args["iterator"], step)
    _visit_with_locals(reader, names, node.this, step)
    _visit_with_locals(reader, names, node.args.get("condition"), step.through(CONDITIONAL))


def _visit_with_locals(reader: Reader, names: Sequence[exp.Expr], body: Site, step: Step) -> None:
    """The variables add no lineage: their values come from the function's other arguments."""
    scope = reader.scope
    reader.scope = scope.inner()
    reader.scope.add((), Columns([Field(scope.context.name(name), CONSTANT) for name in names]))
    reader.visit(body, step)
    reader.scope = scope


def _pair(reader: Reader, node: exp.PropertyEQ, step: Step) -> None:
    """The key of a struct's entry or a named argument is no column, but a map's is."""
    if isinstance(node.parent, exp.Struct) and isinstance(node.parent.parent, exp.ToMap):
        path = dotted_path(node.this, reader.scope.context)
        if path and reader.scope.knows(path[0]):
            reader.reads.append((reader.scope.read(path)[0], step))
    reader.arguments(node, step)


def method(reader: Reader, node: exp.Dot, step: Step) -> None:
    """`a.f(b)` is a function in the schema a or, in DuckDB, `f(a, b)`."""
    scope, function = reader.scope, node.expression
    if node.this.name.lower() in words.SKETCHES and function.name.lower().startswith(_SKETCHING):
        step = _aggregate(reader, node, step, CLEAR)
    reader.visit(function, step)
    step = _step_into(reader, function, step)
    path = dotted_path(node.this, scope.context)
    if path is None:
        reader.visit(node.this, step)
        if not isinstance(node.this, exp.Dot) and node.this.find(exp.Identifier):
            # sqlglot has made mere names of the columns before the dot.
            reason = f"what {function.name}() is called on is not understood"
            reader.reads.append((scope.context.gap(reason), step))
    elif scope.context.rules.name != "duckdb":
        return
    elif scope.knows(path[0]) or path[0].lower() in scope.ranges or not function.expressions:
        reader.reads.append((scope.read(path, step.in_aggregate)[0], step))
    elif scope.star().is_open:
        reason = f"{path[0]} in {path[0]}.{function.name}() could be a column or a schema"
        reader.reads.append((scope.context.gap(reason), step))


HANDLERS: dict[type, Handler] = {
    exp.Case: _first_is_tested,
    exp.Nvl2: _tests("this", is_blind=True),
    exp.Nullif: _tests("expression"),
    exp.HavingMax: _tests("expression", is_blind=True),
    exp.If: _if,
    **dict.fromkeys(
        (exp.Is, exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ, exp.EqualNull), _comparison
    ),
    exp.DecodeCase: _decode,
    exp.Extract: _with_unit,
    exp.Window: _window,
    exp.Order: _order,
    exp.WithinGroup: _within_group,
    exp.Filter: _filter,
    exp.Lambda: _lambda,
    exp.Comprehension: _comprehension,
    exp.PropertyEQ: _pair,
    exp.Collate: lambda reader, node, step: reader.visit(node.this, step),
}


def handler_for(kind: type[exp.Expr]) -> Handler | None:
    """The handler of a class that HANDLERS does not list, if it needs one."""
    name = kind.__name__.lower()
    if name in words.SET_RETURNING:
        return _set_returning
    if name in words.EXTRACTORS:
        return _extract
    if issubclass(kind, exp.AggFunc) or name in words.HASHES or name in words.AGGREGATES:
        return _function
    return _with_unit if "unit" in kind.arg_types else None
