"""Follows a Power Query from its result back to its sources, without running it."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from fivetran_lineage.integrations.readers.formulas.terms import FormulaError, Term, Terms, split
from fivetran_lineage.integrations.readers.powerbi.connectors import (
    Connectors,
    File,
    Place,
    file_of,
)
from fivetran_lineage.integrations.readers.powerbi.frames import CONSTANTS, Frame, lost
from fivetran_lineage.integrations.readers.powerbi.m_syntax import Function, parse_query, text_of
from fivetran_lineage.integrations.readers.powerbi.steps import STEPS, combine

Scope = Mapping[str, Callable[[], Any]]
#: Any value that comes from no data, such as a number, a date or a type.
_PLAIN = object()
#: The functions that reach no data but their arguments.
_PURE = re.compile(
    r"#\w+|(?:Table|List|Record|Text|Number|Date\w*|Time|Duration|Binary|Json|Splitter|Combiner"
    r"|Replacer|Comparer|Logical|Character|Int\d+|Currency|Decimal|Double|Value|Type|Uri)\.\w+"
)


class Queries:
    def __init__(self, texts: Mapping[str, str | Place], connectors: Connectors) -> None:
        self._connectors = connectors
        self._running: list[str] = []
        self._shared = {name: self._query(name, text) for name, text in texts.items()}

    def value(self, name: str) -> Any:
        return self._shared[name]() if name in self._shared else None

    def frame(self, name: str) -> Frame:
        try:
            return self._as_frame(self.value(name))
        except RecursionError:
            return lost("its query has too many steps")

    def _query(self, name: str, text: str | Place) -> Callable[[], Any]:
        def run() -> Any:
            self._running.append(name)
            try:
                return (
                    self._evaluate(parse_query(text), self._shared)
                    if isinstance(text, str)
                    else text
                )
            except FormulaError as error:
                return lost(str(error))
            finally:
                self._running.pop()

        return _once(run)

    def _as_frame(self, value: Any) -> Frame:
        if isinstance(value, File):
            return self._connectors.file(value)
        if isinstance(value, Frame):
            return value
        return CONSTANTS if value is _PLAIN else lost("its query gives no table that is known")

    def _evaluate(self, terms: Terms, scope: Scope) -> Any:
        if not terms:
            return lost("its query is cut short")
        first, words = terms[0], [term.word for term in terms]
        if first.text == "let" and first.kind == "word":
            return self._let(terms[1:], scope)
        if words[0] == "EACH" or (first.kind == "(" and "=>" in words[1:5]):
            return self._function(terms, scope)
        if "META" in words[1:]:
            return self._evaluate(terms[: words.index("META", 1)], scope)
        if "&" in words and words[0] != "IF":
            parts = [self._evaluate(part, scope) for part in split(terms, "&")]
            if all(isinstance(part, str) for part in parts):
                return "".join(parts)
            if all(isinstance(part, Frame) for part in parts):
                return combine(parts)
        if any(term.kind not in ("{", "field") and term.word != "?" for term in terms[1:]):
            return self._opaque(terms, scope, "its query has an expression that is not traced")
        value = self._primary(first, scope)
        for term in terms[1:]:
            value = value if term.word == "?" else self._select(value, term, scope)
        return value

    def _let(self, terms: Terms, scope: Scope) -> Any:
        steps: list[list[Term]] = [[]]
        depth, result = 0, list[Term]()
        for index, term in enumerate(terms):
            depth += {"let": 1, "in": -1}.get(term.text, 0) if term.kind == "word" else 0
            if depth < 0:
                result = list(terms[index + 1 :])
                break
            if term.word == "," and not depth:
                steps.append([])
            else:
                steps[-1].append(term)
        own: dict[str, Callable[[], Any]] = {}

        def bind(name: str, body: Terms) -> None:
            # A step does not see itself, so it may have the name of the query that it reads.
            own[name] = _once(lambda: self._evaluate(body, _without(own, name, scope)))

        for step in filter(None, steps):
            bind(text_of(step[0]), step[2:])
        return self._evaluate(result, _without(own, "", scope))

    def _function(self, terms: Terms, scope: Scope) -> Function:
        def is_data(name: str) -> bool:
            return name in scope and self._holds_data(scope[name]())

        if terms[0].word == "EACH":
            return Function(("_",), terms[1:], is_data)
        names = tuple(text_of(each[0]) for each in split(terms[0].inner) if each)
        return Function(names, terms[[t.word for t in terms].index("=>") + 1 :], is_data)

    def _holds_data(self, value: Any) -> bool:
        if isinstance(value, Function):
            return _reaches_data(value.body, value.is_data)
        if isinstance(value, list | dict):
            return any(map(self._holds_data, value.values() if isinstance(value, dict) else value))
        if isinstance(value, Frame):
            return bool(value.nodes) or value.rest is not CONSTANTS.rest
        return isinstance(value, Place | File)

    def _primary(self, term: Term, scope: Scope) -> Any:
        parts = split(term.inner)
        if term.kind == "string":
            return text_of(term)
        if term.kind == "word":
            if text_of(term) in scope:
                return scope[text_of(term)]()
            if re.fullmatch(r"true|false|#\w+|\w+\.[\w.]+|null", term.text):
                return None if term.text == "null" else _PLAIN
            return lost(f"it reads the query {text_of(term)}, which was not given")
        if term.kind == "{":
            return [self._evaluate(part, scope) for part in parts]
        if term.kind == "[":
            pairs = [(part, [t.word for t in part].index("=")) for part in parts if _is_pair(part)]
            return {
                " ".join(map(text_of, part[:at])): self._evaluate(part[at + 1 :], scope)
                for part, at in pairs
            }
        if term.kind == "(":
            return self._call(term, scope) if term.text else self._evaluate(term.inner, scope)
        return _PLAIN

    def _select(self, value: Any, term: Term, scope: Scope) -> Any:
        if term.kind == "field" and isinstance(value, dict):
            return value.get(text_of(term))
        if term.kind == "field" and text_of(term) == "Data" and not isinstance(value, list):
            return value
        key = self._evaluate(term.inner, scope) if term.kind == "{" else None
        if isinstance(value, Place) and isinstance(key, dict):
            return self._connectors.enter(value, key)
        if isinstance(value, File) and isinstance(key, dict):
            name = key.get("Item") or key.get("Name")
            return File((*value.path, name)) if isinstance(name, str) else value
        if not self._holds_data(value):
            return _PLAIN
        if isinstance(value, Frame) and not value.nodes:
            return value  # It already says why it is not traced.
        return lost("its query picks a value out of a table", self._as_frame(value))

    def _call(self, call: Term, scope: Scope) -> Any:
        name = text_of(call)
        arguments = [self._evaluate(part, scope) for part in split(call.inner)]
        first, rest = (arguments or [None])[0], arguments[1:]
        if found := self._connectors.connect(name, arguments, self._running[-1]):
            return found
        if name == "Value.NativeQuery" and isinstance(first, Place) and rest:
            return self._connectors.native(first, rest[0], self._running[-1])
        if name in ("File.Contents", "Web.Contents") and isinstance(first, str):
            return file_of(first, *rest[:1])
        if name in ("Csv.Document", "Excel.Workbook", "Parquet.Document", "Binary.Buffer") and (
            isinstance(first, File | Frame)
        ):
            return first
        # An argument of another shape than the usual one makes the step a gap.
        with suppress(TypeError, ValueError, AttributeError, IndexError, KeyError):
            if name == "Table.Combine" and isinstance(first, list):
                return combine([self._as_frame(each) for each in first])
            if name.startswith("Table.") and (step := STEPS.get(name.removeprefix("Table."))):
                is_join = name.endswith("Join")
                rest = [self._as_frame(v) if is_join and i == 1 else v for i, v in enumerate(rest)]
                return step(self._as_frame(first), *rest)
        return self._opaque([call], scope, f"its query uses {name}, which is not traced")

    def _opaque(self, terms: Terms, scope: Scope, reason: str) -> Any:
        """Keeps the tables that an expression reaches."""
        values = [scope[name]() for name in _words(terms) if name in scope]
        if not _reaches_data(terms, lambda name: name in scope and self._holds_data(scope[name]())):
            return _PLAIN
        frames = [self._as_frame(value) for value in values if isinstance(value, Frame | File)]
        return lost(reason, *frames)


def _is_pair(terms: Terms) -> bool:
    return any(term.word == "=" for term in terms)


def _words(terms: Terms) -> list[str]:
    own = [text_of(term) for term in terms if term.kind in ("word", "(")]
    return own + [word for term in terms for word in _words(term.inner)]


def _reaches_data(terms: Terms, is_data: Callable[[str], bool]) -> bool:
    return any(
        (term.kind == "(" and "." in term.text and not _PURE.fullmatch(term.text))
        or (term.kind in ("word", "(") and is_data(text_of(term)))
        or _reaches_data(term.inner, is_data)
        for term in terms
    )


def _without(own: Scope, name: str, outer: Scope) -> Scope:
    return {**outer, **{key: value for key, value in own.items() if key != name}}


def _once(compute: Callable[[], Any]) -> Callable[[], Any]:
    found: list[Any] = []

    def get() -> Any:
        if not found:
            found.append(lost("its query reads itself, or has too many steps"))
            found[0] = compute()
        return found[0]

    return get
