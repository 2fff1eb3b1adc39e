"""Functions and macros whose body we can see. A call has the lineage of that body."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from sqlglot import exp

from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.names import dotted_path
from fivetran_lineage.sql.namespace import Function, Namespace
from fivetran_lineage.sql.parsing import Script
from fivetran_lineage.sql.schema import Routine
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.values import CONSTANT, Columns, Field, Value

T = TypeVar("T")

_QUERY = re.compile(r"\bselect\b.*\bfrom\b", re.IGNORECASE | re.DOTALL)
_TEXTS = (exp.Literal, exp.Heredoc, exp.RawString)
_STEPS_PER_CALL = 100


class Call(NamedTuple):
    function: Function
    arguments: list[exp.Expr]


def define(node: exp.Create, context: Context) -> None:
    name, body = node.this.find(exp.Table), node.expression
    if name is None or body is None:
        return
    path = tuple(".".join(part.name for part in name.parts).lower().split("."))
    namespace = context.namespace
    returns, language = node.find(exp.ReturnsProperty), node.find(exp.LanguageProperty)
    is_table = bool(returns and returns.args.get("is_table"))
    listed = returns.find_all(exp.ColumnDef) if returns and is_table else ()
    columns = tuple(map(context.name, listed))
    if isinstance(body, exp.MacroOverloads):
        forms = [(each, each.this, bool(each.args.get("is_table"))) for each in body.expressions]
    else:
        forms = [(node.this, body.this if isinstance(body, exp.Return) else body, is_table)]
    for signature, body, is_table in forms:
        parameters = tuple(context.name(each) for each in signature.expressions)
        function = Function(path, parameters, body, None, is_table, columns)
        is_text = isinstance(body, _TEXTS) and namespace.rules.name not in ("duckdb", "databricks")
        if node.find(exp.ExternalProperty):  # Its text is the address of a service.
            function = function._replace(body=None)
        elif language and language.name.lower() != "sql":
            gap = f"the query inside {path[-1]}() is not traced"
            function = function._replace(body=None, gap=gap if _QUERY.search(body.name) else None)
        elif is_text:
            function = _with_body(function, body.name, namespace)
        _add(function, namespace)


def declare(routine: Routine, namespace: Namespace) -> None:
    path = tuple(part.lower() for part in routine.path)
    function = Function(
        path, tuple(map(namespace.rules.fold, routine.parameters)), None, routine.gap
    )
    _add(_with_body(function, routine.body, namespace) if routine.body else function, namespace)


def spoil(name: str, reason: str, namespace: Namespace) -> None:
    """A function whose definition cannot be read must not pass for one of its arguments."""
    gap = f"{name}() was defined by a statement that has a gap ({reason})"
    namespace.functions[name.lower()] = [Function((name.lower(),), (), None, gap)]


def _add(function: Function, namespace: Namespace) -> None:
    """It replaces one of the same name with as many parameters."""
    namesakes = namespace.functions.setdefault(function.path[-1], [])
    namesakes[:] = [
        other
        for other in namesakes
        if (other.path, len(other.parameters)) != (function.path, len(function.parameters))
    ]
    namesakes.insert(0, function)


def _with_body(function: Function, text: str, namespace: Namespace) -> Function:
    script = Script(text, namespace.rules.name)
    try:
        trees = [script.parse(tokens, codes) for tokens, codes in script.statements()]
    except UntraceableError:
        trees = []
    body = trees[0] if len(trees) == 1 and not script.fault else None
    if not isinstance(body, (exp.Query, exp.Condition, exp.Binary, exp.Subquery)):
        gap = f"the body of {function.path[-1]}() is not one expression or query that parses"
        return function._replace(body=None, gap=gap)
    namespace.earlier[id(body)] = (body, script.excerpts)
    return function._replace(body=body)


def find_call(node: exp.Expr, scope: Scope, qualifier: Sequence[str] = ()) -> Call | None:
    """The function that a node calls, if the script has defined it."""
    context, receiver = scope.context, []
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):
        qualifier = dotted_path(node.this, context) or []
        if context.rules.name == "duckdb" and (not qualifier or _is_column(qualifier, scope)):
            is_bare = isinstance(node.this, exp.Identifier)
            qualifier, receiver = [], [exp.Column(this=node.this.copy()) if is_bare else node.this]
        node = node.expression
    if not isinstance(node, exp.Func):
        return None
    is_anonymous = isinstance(node, exp.Anonymous)
    name = node.name if is_anonymous else context.called_as(node)
    path = tuple(".".join([*qualifier, name]).lower().split("."))
    namesakes = [f for f in context.namespace.functions.get(path[-1], ()) if _fits(path, f.path)]
    if not namesakes:
        return None
    arguments = [*receiver, *(node.expressions if is_anonymous else node.iter_expressions())]
    exact = (f for f in namesakes if len(f.parameters) == len(arguments))
    longer = (f for f in namesakes if len(f.parameters) > len(arguments) or f.body is None)
    function = next(exact, None) or next(longer, None)
    return Call(function, arguments) if function else None


def _is_column(path: Sequence[str], scope: Scope) -> bool:
    return scope.knows(path[0]) or (len(path) > 1 and path[0].lower() in scope.ranges)


def _fits(called: tuple[str, ...], defined: tuple[str, ...]) -> bool:
    shared = min(len(called), len(defined))
    return called[-shared:] == defined[-shared:]


def inside(
    call: Call,
    scope: Scope,
    argument: Callable[[exp.Expr], Value],
    read: Callable[[exp.Expr, Scope], T],
) -> T:
    """Reads the function's body in a scope that holds nothing but its parameters."""
    context, (function, arguments) = scope.context, call
    assert function.body is not None
    if any(function is active for active, _ in context.calls):
        raise UntraceableError(f"not traced: {function.path[-1]}() calls itself")
    context.spend(_STEPS_PER_CALL)
    names = [name.lower() for name in function.parameters]
    values = [CONSTANT] * len(names)
    for position, node in enumerate(arguments):
        if isinstance(node, (exp.Kwarg, exp.PropertyEQ)) and node.this.name.lower() in names:
            position, node = names.index(node.this.name.lower()), node.expression
        values[position] = argument(node)
    parameters = Scope(context, None, {})
    parameters.add(function.path[-1:], Columns(list(map(Field, function.parameters, values))))
    context.calls.append((function, values))
    result = read(function.body, parameters)
    context.calls.pop()
    return result
