"""Works a Power Query out as far as it can be without its data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from fivetran_lineage.integrations.readers.formulas.terms import FormulaError
from fivetran_lineage.integrations.readers.powerbi import library
from fivetran_lineage.integrations.readers.powerbi.connectors import Connectors
from fivetran_lineage.integrations.readers.powerbi.frames import Frame, lost, untraced
from fivetran_lineage.integrations.readers.powerbi.m_syntax import Tree, parse_query
from fivetran_lineage.integrations.readers.powerbi.values import (
    ERROR,
    Data,
    File,
    Place,
    Row,
    Type,
    cell_of,
    either,
    frame_from,
    is_known,
    spread,
)
from fivetran_lineage.io.responses import WRONG_SHAPE

#: The most expressions that are worked out for one table, since a query can loop.
MAX_WORK = 500_000
_MAX_RANGE = 200
_MAX_RECURSION = 3


class _TooLong(Exception):
    pass


@dataclass
class _Scope:
    """A name is worked out when it is first used, and only once."""

    outer: "_Scope | None"
    values: dict[str, Any] = field(default_factory=dict)
    pending: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    #: A step does not see itself, so it may have the name of the query that it reads.
    hidden: str | None = None

    def holder(self, name: str, is_recursive: bool) -> "_Scope | None":
        scope: _Scope | None = self
        while scope:
            is_visible = is_recursive or name != scope.hidden
            if is_visible and (name in scope.values or name in scope.pending):
                break
            scope = scope.outer
        return scope

    def get(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = lost("its query reads itself")
            try:
                self.values[name] = self.pending[name]()
            except Exception:
                del self.values[name]
                raise
        return self.values[name]


class Queries:
    def __init__(self, texts: Mapping[str, str | Place], connectors: Connectors) -> None:
        self._connectors = connectors
        self._running: list[str] = []
        self._calls: list[int] = []
        self._work = 0
        pending = {name: partial(self._query, name, text) for name, text in texts.items()}
        self._shared = _Scope(None, pending=pending)

    def value(self, name: str) -> Any:
        self._work = 0
        try:
            return self._shared.get(name) if name in self._shared.pending else None
        except (_TooLong, RecursionError):
            return lost("its query has too many steps")
        except WRONG_SHAPE:
            return lost("its query gives a function a value of a kind that is not traced")

    def frame(self, name: str) -> Frame:
        return frame_from(self.value(name))

    def _query(self, name: str, text: str | Place) -> Any:
        self._running.append(name)
        try:
            return (
                self._evaluate(parse_query(text), self._shared) if isinstance(text, str) else text
            )
        except FormulaError as error:
            return lost(str(error))
        finally:
            self._running.pop()

    def _evaluate(self, tree: Tree, scope: _Scope) -> Any:
        self._spend(None)
        value = getattr(self, f"_{tree[0]}")(scope, *tree[1:])
        if tree[0] in ("list", "record"):
            self._spend(value)
        return value

    def _spend(self, value: Any) -> None:
        """A list counts with all its items, since lists of lists double in a step."""
        self._work += 1
        if self._work > MAX_WORK:
            raise _TooLong
        if isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._spend(item)

    def _value(self, _: _Scope, value: Any) -> Any:
        return value

    def _type(self, _: _Scope, columns: list[str]) -> Type:
        return Type(columns)

    def _name(self, scope: _Scope, name: str, is_recursive: bool) -> Any:
        if holder := scope.holder(name, is_recursive):
            return holder.get(name)
        if library.CONSTANT.fullmatch(name):
            return Data()
        if " " not in name and ("." in name or name.startswith("#")):
            return partial(self._built_in, name)
        return lost(f"it reads the query {name}, which was not given")

    def _built_in(self, name: str, *arguments: Any) -> Any:
        def call(*chosen: Any) -> Any:
            found = self._connectors.connect(name, list(chosen), self._running[-1])
            return found or library.call(name, *chosen)

        return spread(call, *arguments)

    def _bind(self, outer: _Scope, steps: dict[str, Tree]) -> _Scope:
        pending: dict[str, Callable[[], Any]] = {}
        scope = _Scope(outer, pending=pending)
        for name, tree in steps.items():
            pending[name] = partial(
                self._evaluate, tree, _Scope(outer, scope.values, pending, name)
            )
        return scope

    def _let(self, outer: _Scope, steps: dict[str, Tree], result: Tree) -> Any:
        scope, chain, tree = self._bind(outer, steps), dict[str, None](), result
        # Each step takes the one before. From the first on, no depth is needed for hundreds.
        while True:
            if tree[0] == "call" and tree[2]:
                tree = tree[2][0]
            elif tree[0] == "name" and tree[1] in steps and tree[1] not in chain:
                chain[tree[1]], tree = None, steps[tree[1]]
            else:
                break
        for name in reversed(chain):
            scope.get(name)
        return self._evaluate(result, scope)

    def _record(self, outer: _Scope, fields: dict[str, Tree]) -> dict[str, Any]:
        scope = self._bind(outer, fields)
        return {name: scope.get(name) for name in fields}

    def _list(self, scope: _Scope, trees: list[Tree]) -> Any:
        items: list[Any] = []
        for tree in trees:
            value = self._evaluate(tree, scope)
            if tree[0] == "range" and not isinstance(value, list):
                return Data(cell_of([self._evaluate(each, scope) for each in trees]))
            items += value if tree[0] == "range" else [value]
        return items

    def _range(self, scope: _Scope, *trees: Tree) -> Any:
        first, last = (self._evaluate(tree, scope) for tree in trees)
        if isinstance(first, float) and isinstance(last, float) and abs(last - first) < _MAX_RANGE:
            return [first + step for step in range(int(last - first) + 1)]
        return Data(cell_of([first, last]))

    def _function(self, scope: _Scope, names: list[str], body: Tree) -> Callable[..., Any]:
        def function(*arguments: Any) -> Any:
            if self._calls.count(id(body)) >= _MAX_RECURSION:
                return Data(untraced("its query has a function that calls itself"))
            given = dict.fromkeys(names) | dict(zip(names, arguments, strict=False))
            self._calls.append(id(body))
            try:
                return self._evaluate(body, _Scope(scope, given))
            finally:
                self._calls.pop()

        return function

    def _call(self, scope: _Scope, callee: Tree, trees: list[Tree]) -> Any:
        arguments = [self._evaluate(tree, scope) for tree in trees]

        def call(function: Any) -> Any:
            if callable(function):
                return function(*arguments)
            frames = [frame_from(each) for each in arguments if isinstance(each, Frame | File)]
            if isinstance(function, Frame):
                return function.beside(*frames)  # It says why it is not known.
            return lost("its query calls a function that is not known", *frames)

        return spread(call, self._evaluate(callee, scope))

    def _if(self, scope: _Scope, branches: list[tuple[Tree, Tree]], otherwise: Tree) -> Any:
        options, tests = [], []
        for condition, result in branches:
            test = self._evaluate(condition, scope)
            if test is True:
                otherwise = result
                break
            if test is not False:
                tests += cell_of(test)
                options.append(self._evaluate(result, scope))
        last = self._evaluate(otherwise, scope)
        return either([*options, last], tests) if options else last

    def _try(self, scope: _Scope, body: Tree, otherwise: Tree | None) -> Any:
        value = self._evaluate(body, scope)
        if not otherwise:
            failed = Data([] if isinstance(value, Frame | File) else cell_of([value]))
            return {"HasError": failed, "Value": value, "Error": failed}
        return value if is_known(value) else either([value, self._evaluate(otherwise, scope)], [])

    def _unary(self, scope: _Scope, sign: str, tree: Tree) -> Any:
        if sign == "error":
            return ERROR
        value = self._evaluate(tree, scope)
        if sign == "not":
            return spread(partial(library.operate, "="), value, False)
        return spread(partial(library.operate, sign), 0.0, value)

    def _chain(self, scope: _Scope, first: Tree, rest: list[tuple[str, Tree]]) -> Any:
        value = self._evaluate(first, scope)
        for sign, tree in rest:
            value = spread(partial(library.operate, sign), value, self._evaluate(tree, scope))
        return value

    def _field(self, scope: _Scope, tree: Tree, name: str, is_optional: bool) -> Any:
        return spread(library.field_of, self._evaluate(tree, scope), name, is_optional)

    def _projection(self, scope: _Scope, tree: Tree, names: list[str]) -> Any:
        value = self._evaluate(tree, scope)
        if isinstance(value, dict | Row):
            return {name: library.field_of(value, name) for name in names}
        return self._built_in("Table.SelectColumns", value, names)

    def _item(self, scope: _Scope, tree: Tree, key: Tree) -> Any:
        def item(value: Any, key: Any) -> Any:
            if not isinstance(key, dict) or not isinstance(value, Place | File):
                return library.item_of(value, key)
            found = spread(
                lambda *parts: self._connectors.enter(value, dict(zip(key, parts, strict=True))),
                *key.values(),
            )
            return {"Data": found, "Content": found, "Items": found}

        return spread(item, self._evaluate(tree, scope), self._evaluate(key, scope))
